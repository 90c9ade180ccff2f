// Seeded three.js scenes, and the comparison of two lists of hits.
import { memoryUsage } from "carom";
import * as THREE from "three";
import { expect } from "vitest";
import { repeat } from "../support/vectors.js";

const SIDES = [THREE.FrontSide, THREE.BackSide, THREE.DoubleSide];
export const material = (side = THREE.DoubleSide) => new THREE.MeshBasicMaterial({ side });
export const vector = (numbers) => new THREE.Vector3(...numbers);
export const rayOf = (origin, direction, ...limits) =>
  new THREE.Raycaster(vector(origin), vector(direction).normalize(), ...limits);
export const down = (x = 0.1, z = 0.2) => rayOf([x, 3, z], [0, -1, 0]);

const interleaved = (type, count, isNormalised) =>
  new THREE.InterleavedBufferAttribute(new THREE.InterleavedBuffer(new type(5 * count), 5), 3, 2, isNormalised);

export const ENCODINGS = {
  f32: (count) => new THREE.BufferAttribute(new Float32Array(3 * count), 3),
  f64: (count) => new THREE.BufferAttribute(new Float64Array(3 * count), 3),
  "four to a vertex": (count) => new THREE.BufferAttribute(new Float32Array(4 * count), 4),
  "half floats": (count) => new THREE.Float16BufferAttribute(new Uint16Array(3 * count), 3),
  "normalised Int8": (count) => new THREE.BufferAttribute(new Int8Array(3 * count), 3, true),
  interleaved: (count) => interleaved(Float32Array, count, false),
  "interleaved, normalised Int16": (count) => interleaved(Int16Array, count, true),
};

export function encoded(geometry, encoding) {
  const { position } = geometry.attributes;
  const copy = encoding(position.count);
  for (let i = 0; i < position.count; i++) copy.setXYZ(i, position.getX(i), position.getY(i), position.getZ(i));
  return geometry.setAttribute("position", copy);
}

const randomAttribute = (random, count, width, bound) =>
  new THREE.Float32BufferAttribute(
    repeat(count * width, () => random.between(-bound, bound)),
    width,
  );

function randomGeometry(random) {
  let geometry = random.pick([
    () => new THREE.BoxGeometry(1, 1.5, 0.7, 2, 1, 1),
    () => new THREE.TorusGeometry(0.6, 0.3, 4, 7),
    () => new THREE.SphereGeometry(0.9, 6, 4),
    () => new THREE.CylinderGeometry(0.3, 0.8, 1.5, 6),
  ])();
  if (random.integer(0, 2) === 0) geometry = geometry.toNonIndexed();
  encoded(geometry, random.pick(Object.values(ENCODINGS)));
  const { count } = geometry.attributes.position;
  if (random.integer(0, 1)) geometry.setAttribute("uv1", randomAttribute(random, count, 2, 1));
  if (random.integer(0, 3) === 0) geometry.deleteAttribute(random.pick(["uv", "normal"]));
  const triangles = (geometry.index?.count ?? count) / 3;
  const someTriangles = () => 3 * random.integer(0, triangles / 2);
  if (random.integer(0, 2) === 0) geometry.setDrawRange(someTriangles(), random.pick([Infinity, 30]));
  // These may overlap, or leave gaps.
  while (geometry.groups.length < 3) geometry.addGroup(someTriangles(), someTriangles(), random.integer(0, 5));
  return geometry;
}

export function place(random, object, bound = 1.5) {
  object.position.fromArray(random.point(bound));
  object.rotation.set(...random.point(3));
  object.scale.fromArray(repeat(3, () => random.between(0.6, 1.5) * random.pick([1, 1, -1])));
  object.updateMatrix();
  return object;
}

export function morphed(random, geometry, materials = material()) {
  geometry.morphTargetsRelative = true;
  geometry.morphAttributes.position = repeat(2, () =>
    randomAttribute(random, geometry.attributes.position.count, 3, 0.2),
  );
  const mesh = new THREE.Mesh(geometry, materials);
  mesh.morphTargetInfluences = repeat(2, () => random.between(0, 0.5));
  return mesh;
}

export function skinned(random, geometry, materials = material()) {
  const { count } = geometry.attributes.position;
  const weights = repeat(count, () => [...random.weights(2), 0, 0]).flat();
  geometry.setAttribute("skinIndex", new THREE.Uint16BufferAttribute(repeat(count, () => [0, 1, 0, 0]).flat(), 4));
  geometry.setAttribute("skinWeight", new THREE.Float32BufferAttribute(weights, 4));
  const mesh = new THREE.SkinnedMesh(geometry, materials);
  const bones = repeat(2, () => new THREE.Bone());
  mesh.add(...bones).bind(new THREE.Skeleton(bones));
  bones[1].rotation.set(...random.point(0.5));
  return mesh;
}

export function instanced(random, geometry, materials = material()) {
  const mesh = new THREE.InstancedMesh(geometry, materials, 4);
  for (let i = 0; i < 4; i++) mesh.setMatrixAt(i, place(random, new THREE.Object3D()).matrix);
  mesh.count = 3;
  return mesh;
}

/** Before it had instances, a batch placed each geometry once. */
export const LISTS_BATCHES = "instanceCount" in THREE.BatchedMesh.prototype;

export function batched(random) {
  const mesh = new THREE.BatchedMesh(6, 500, 1000, material());
  for (const geometry of [new THREE.BoxGeometry(), new THREE.SphereGeometry(0.8, 6, 4)]) {
    const id = mesh.addGeometry(geometry);
    for (const instance of LISTS_BATCHES ? repeat(2, () => mesh.addInstance(id)) : [id]) {
      mesh.setMatrixAt(instance, place(random, new THREE.Object3D()).matrix);
    }
  }
  return mesh;
}

/** Nested, so that non-uniform scales shear. `isPlain` gives every mesh one two-sided material. */
export function randomScene(random, isPlain = false) {
  const scene = new THREE.Scene();
  const parents = [scene, place(random, new THREE.Group(), 0.5)];
  scene.add(parents[1]);
  const materials = () => {
    if (isPlain) return material();
    const side = random.pick(SIDES);
    return random.pick([
      () => material(side),
      () => repeat(6, () => material(side)),
      () => repeat(6, () => material(random.pick(SIDES))),
    ])();
  };
  const shared = randomGeometry(random);
  const meshes = [
    ...[shared, shared, randomGeometry(random)].map((geometry) => new THREE.Mesh(geometry, materials())),
    instanced(random, shared, materials()),
    morphed(random, randomGeometry(random), materials()),
    skinned(random, randomGeometry(random), materials()),
    ...(LISTS_BATCHES || !isPlain ? [batched(random)] : []),
  ];
  for (const mesh of meshes) random.pick(parents).add(place(random, mesh));
  scene.updateMatrixWorld(true);
  return { scene, meshes };
}

/** three.js's spheres go stale and are too small under shear, and it then misses. These cull nothing. */
export function withoutCulling(meshes) {
  for (const mesh of meshes) {
    mesh.geometry.boundingSphere = new THREE.Sphere(new THREE.Vector3(), 1e3);
    if ("boundingSphere" in mesh) mesh.boundingSphere = mesh.geometry.boundingSphere.clone();
    if (mesh.isBatchedMesh) mesh.getBoundingSphereAt = (_, target) => target.copy(mesh.geometry.boundingSphere);
  }
}

export function randomRay(random) {
  const origin = random.point(4);
  const direction = random.point(1.5).map((value, axis) => value - origin[axis]);
  return rayOf(origin, direction);
}

function differenceOf(actual, expected, path) {
  if (typeof expected === "number") return Math.abs(actual - expected) <= 1e-9 ? "" : `${path}: ${actual}, ${expected}`;
  if (expected === null) return actual === null ? "" : `${path} should be null`;
  if (expected.isObject3D) return actual === expected ? "" : `${path} is another object`;
  if (actual?.constructor !== expected.constructor) return `${path} is of another class`;
  // Early releases have no `barycoord`, and have `uv2` as an old name of `uv1`.
  const keys = new Set([...Object.keys(expected), ...Object.keys(actual)]);
  keys.delete("uv2");
  if (!expected.barycoord) keys.delete("barycoord");
  for (const key of keys) {
    if (!(key in expected)) return `${path}.${key} should not be there`;
    const fault = differenceOf(actual[key], expected[key], `${path}.${key}`);
    if (fault) return fault;
  }
  return "";
}

/** Hits on overlapping groups are at one distance, so the order among those is not compared. */
const inOrder = (hits) =>
  hits.toSorted((a, b) =>
    Math.abs(a.distance - b.distance) > 1e-9
      ? a.distance - b.distance
      : a.object.id - b.object.id ||
        (a.instanceId ?? a.batchId ?? a.index) - (b.instanceId ?? b.batchId ?? b.index) ||
        a.faceIndex - b.faceIndex ||
        a.face?.materialIndex - b.face?.materialIndex,
  );

/** What differs between two lists of hits, in any field. */
export function faultIn(actual, expected) {
  if (actual.length !== expected.length) return `${actual.length} hits for ${expected.length}`;
  return differenceOf(inOrder(actual), inOrder(expected), "hits");
}

/** The hits of three.js's own code, whatever has been put on the objects. */
export function plainHits(raycaster, root) {
  const hits = [];
  root.traverse((object) => {
    if (object.layers.test(raycaster.layers)) Object.getPrototypeOf(object).raycast.call(object, raycaster, hits);
  });
  return hits.sort((a, b) => a.distance - b.distance);
}

/** What `job` leaves allocated. The collector frees only between tasks, so nothing else changes meanwhile. */
export function bytesLeftBy(job) {
  const before = memoryUsage().usedBytes;
  job();
  return memoryUsage().usedBytes - before;
}

export const refusal = (code, message) => expect.objectContaining({ code, message: expect.stringMatching(message) });

/** What three.js's renderer does to an attribute that it uploads. */
export function upload(attribute) {
  const buffer = attribute.data ?? attribute;
  if (buffer.updateRanges.length > 0) buffer.clearUpdateRanges();
}

/** Moves `count` vertices from `first` on, and tells three.js of just those. */
export function moveVertices(attribute, first, count, positionOf) {
  const buffer = attribute.data ?? attribute;
  const stride = buffer.stride ?? buffer.itemSize;
  for (let i = first; i < first + count; i++) attribute.setXYZ(i, ...positionOf(i));
  buffer.addUpdateRange(first * stride + (attribute.offset ?? 0), (count - 1) * stride + 3);
  attribute.needsUpdate = true;
}

/** How often `job` calls a method. Unlike a mock, it keeps no arguments. */
export function callsOf(prototype, name, job) {
  const original = prototype[name];
  let calls = 0;
  prototype[name] = function (...values) {
    calls++;
    return original.apply(this, values);
  };
  try {
    job();
  } finally {
    prototype[name] = original;
  }
  return calls;
}
