import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { accelerateRaycast } from "carom/three";
import * as THREE from "three";
import { expect, test, vi } from "vitest";
import { expectBothOutcomes, expectNoFaults } from "../support/expectations.js";
import { seededRandom } from "../support/random.js";
import { repeat } from "../support/vectors.js";
import {
  bytesLeftBy,
  down,
  ENCODINGS,
  encoded,
  faultIn,
  LISTS_BATCHES,
  material,
  place,
  plainHits,
  randomRay,
  randomScene,
  rayOf,
  refusal,
  skinned,
  vector,
  withoutCulling,
} from "./scenes.js";

const box = (materials = material()) => new THREE.Mesh(new THREE.BoxGeometry(), materials);
const distances = (raycaster, root) => raycaster.intersectObject(root).map(({ distance }) => distance);

/** Also asserts that carom gave the answers: three.js would have come through `_computeIntersections`. */
function acceleratedHits(raycaster, root) {
  const slow = [];
  const original = THREE.Mesh.prototype._computeIntersections;
  THREE.Mesh.prototype._computeIntersections = function (...rest) {
    slow.push(this.geometry.attributes);
    original.apply(this, rest);
  };
  try {
    const hits = raycaster.intersectObject(root);
    const batch = !LISTS_BATCHES && root.getObjectByProperty("isBatchedMesh", true);
    if (slow.some((attributes) => attributes !== batch?.geometry?.attributes)) throw new Error("three.js answered");
    return hits;
  } finally {
    THREE.Mesh.prototype._computeIntersections = original;
  }
}

const EDITS = [
  (random, mesh) => place(random, mesh),
  (_, mesh) => mesh.geometry.scale(0.9, 0.8, 0.95),
  (random, mesh) => encoded(mesh.geometry, random.pick([ENCODINGS.f32, ENCODINGS.interleaved])),
  (random, mesh) => mesh.geometry.setDrawRange(3 * random.integer(0, 5), 3 * random.integer(5, 50)),
  (random, mesh) => Object.assign(random.pick([mesh.material].flat()), { side: random.integer(0, 2) }),
  (_, mesh) => Object.assign(mesh, { material: Array.isArray(mesh.material) ? material() : repeat(6, material) }),
  (_, mesh) => Object.assign(mesh, { geometry: mesh.geometry.clone().rotateX(0.1) }),
  (_, mesh) => mesh.geometry.groups.pop(),
  (_, { geometry: { index } }) => index?.array.reverse() && Object.assign(index, { needsUpdate: true }),
];

test("hits equal three.js's in every field on random scenes, also after edits", () => {
  const outcomes = [];
  const types = new Set();
  expectNoFaults(
    repeat(20, (seed) => seed),
    (seed) => {
      const random = seededRandom(seed);
      const { scene, meshes } = randomScene(random);
      const [, , plain, instances, morph, skin] = meshes;
      const undo = accelerateRaycast(scene);
      plain.layers.set(1);
      for (let round = 0; round < 3; round++) {
        withoutCulling(meshes);
        for (let i = 0; i < 12; i++) {
          const raycaster = randomRay(random);
          if (i % 3 === 0) Object.assign(raycaster, { near: random.between(0, 3), far: random.between(3, 6) });
          if (i % 2 === 0) raycaster.layers.enableAll();
          const expected = plainHits(raycaster, scene);
          const fault = faultIn(acceleratedHits(raycaster, scene), expected);
          if (fault) return `round ${round}, ray ${i}: ${fault}`;
          outcomes.push(expected.length > 0);
          for (const { object } of expected) types.add(meshes.indexOf(object));
        }
        for (const mesh of meshes.slice(0, 6)) random.pick(EDITS)(random, mesh);
        instances.setMatrixAt(0, place(random, new THREE.Object3D()).matrix);
        morph.morphTargetInfluences[0] = random.between(0, 0.5);
        skin.skeleton.bones[0].rotation.x += 0.3;
        scene.updateMatrixWorld(true);
      }
      undo();
    },
  );
  expectBothOutcomes(outcomes);
  expect(types.size).toBe(7);
});

test("with three.js's own bounding spheres, no hit of its is lost, and firstHitOnly keeps the nearest", () => {
  const random = seededRandom(50);
  const { scene } = randomScene(random);
  const undo = accelerateRaycast(scene);
  const outcomes = [];
  expectNoFaults(
    repeat(100, () => randomRay(random)),
    (raycaster) => {
      const all = acceleratedHits(raycaster, scene);
      const lost = plainHits(raycaster, scene).find((hit) => all.every((own) => faultIn([own], [hit])));
      if (lost) return `lost the hit at ${lost.distance}`;
      raycaster.firstHitOnly = true;
      const first = acceleratedHits(raycaster, scene);
      outcomes.push(first.length < all.length);
      return faultIn(first.slice(0, 1), all.slice(0, 1));
    },
  );
  expectBothOutcomes(outcomes);
  undo();
});

test.each([1e-9, 1, 1e9])(
  "a crossing through an edge or a corner is one hit, and limits are inclusive, at size %d",
  (size) => {
    const scale = 2 ** Math.round(Math.log2(size));
    const mesh = box();
    mesh.scale.setScalar(scale);
    mesh.updateMatrixWorld();
    accelerateRaycast(mesh);
    const cast = (...limits) => distances(rayOf([0, 3 * scale, 0], [0, -1, 0], ...limits), mesh);
    expect(cast()).toEqual([2.5 * scale, 3.5 * scale]);
    expect(cast(-1, 2.5 * scale)).toEqual([2.5 * scale]);
    expect(cast(3.5 * scale)).toEqual([3.5 * scale]);
    // This one only grazes the box's bounding sphere.
    expect(distances(rayOf([-scale / 2, 1.5 * scale, scale / 2], [1, -1, 0]), mesh)).toHaveLength(1);
  },
);

test("an edge between two groups is hit once, if either's side counts", () => {
  const { FrontSide, BackSide, DoubleSide } = THREE;
  const mesh = new THREE.Mesh(new THREE.PlaneGeometry());
  mesh.geometry.addGroup(0, 3, 0);
  mesh.geometry.addGroup(3, 3, 1);
  accelerateRaycast(mesh);
  const materialsHit = (...sides) => {
    mesh.material = sides.map((side) => (side === null ? undefined : material(side)));
    return acceleratedHits(rayOf([0, 0, 1], [0, 0, -1]), mesh).map(({ face }) => face.materialIndex);
  };
  expect(materialsHit(BackSide, FrontSide)).toEqual([1]);
  expect(materialsHit(DoubleSide, FrontSide)).toEqual([0]);
  expect(materialsHit(null, DoubleSide)).toEqual([1]);
  expect(materialsHit(BackSide, BackSide)).toEqual([]);
});

test("a draw range that cuts triangles is read as three.js reads it", () => {
  const random = seededRandom(3);
  const soup = new THREE.BufferGeometry().setFromPoints(repeat(90, () => vector(random.point(1.5))));
  const mesh = new THREE.Mesh(soup, material());
  mesh.geometry.setDrawRange(4, 61);
  accelerateRaycast(mesh);
  const rays = repeat(200, () => randomRay(random));
  expectNoFaults(rays, (ray) => faultIn(acceleratedHits(ray, mesh), plainHits(ray, mesh)));
  expectBothOutcomes(rays.map((ray) => plainHits(ray, mesh).length));
});

test("a flattened mesh or instance is never hit", () => {
  const instances = new THREE.InstancedMesh(new THREE.BoxGeometry(), material(), 3);
  instances.setMatrixAt(0, new THREE.Matrix4().makeScale(0, 0, 0));
  instances.setMatrixAt(1, new THREE.Matrix4().makeScale(1, 0, 1));
  const flat = box();
  flat.scale.y = 0;
  instances.add(flat).updateMatrixWorld();
  accelerateRaycast(instances);
  expect(acceleratedHits(down(), instances).map(({ instanceId }) => instanceId)).toEqual([2, 2]);
});

test("three.js answers for a geometry that carom refuses, until it is mended", () => {
  const mesh = box();
  withoutCulling([mesh]);
  const { position } = mesh.geometry.attributes;
  const setX = (x) => Object.assign(position.setX(0, x), { needsUpdate: true });
  setX(NaN);
  accelerateRaycast(mesh);
  for (let round = 0; round < 2; round++) {
    expect(distances(down(), mesh)).toEqual(expect.arrayContaining([2.5, 3.5]));
    expect(() => acceleratedHits(down(), mesh)).toThrow("three.js answered");
    setX(0.5);
    expect(acceleratedHits(down(), mesh)).toHaveLength(2);
    setX(NaN);
  }
  setX(0.5);
  expect(distances(rayOf([0, 0, 0], [0, 0, 0]), mesh)).toEqual([]);
});

test("meshes share a BVH, calls stack, and the last undo leaves nothing behind", () => {
  const [first, second] = [box(), box()];
  second.geometry = first.geometry;
  const left = bytesLeftBy(() => {
    let undoFirst;
    let undoBoth;
    expect(
      bytesLeftBy(() => {
        undoFirst = accelerateRaycast(first);
      }),
    ).toBeGreaterThan(0);
    expect(
      bytesLeftBy(() => {
        undoBoth = accelerateRaycast(first.add(second));
      }),
    ).toBe(0);
    undoFirst();
    undoFirst();
    first.geometry.setDrawRange(0, 18);
    expect(acceleratedHits(down(), first)).toHaveLength(2);
    undoBoth();
  });
  expect(left).toBe(0);
  expect([first, second].map((mesh) => Object.hasOwn(mesh, "raycast"))).toEqual([false, false]);
  expect(distances(down(), first)).toEqual([2.5, 2.5]);
});

test("a raycast or vertices of the caller's own are respected, before the call and after it", () => {
  class Raised extends THREE.Mesh {
    raycast(_, hits) {
      hits.push({ distance: 7 });
    }
  }
  const [silent, displaced, later] = repeat(3, () => box());
  silent.raycast = () => {};
  displaced.getVertexPosition = THREE.Mesh.prototype.getVertexPosition;
  const root = new THREE.Group().add(silent, displaced, later, new Raised());
  const undo = accelerateRaycast(root);
  expect(Object.hasOwn(displaced, "raycast")).toBe(false);
  const wrapper = vi.fn(later.raycast);
  later.raycast = wrapper;
  undo();
  expect(distances(down(), root)).toEqual([2.5, 2.5, 3.5, 3.5, 7]);
  expect(wrapper).toHaveBeenCalledOnce();
  expect(() => accelerateRaycast(null)).toThrow(refusal("INVALID_INPUT", /root/));
});

test("meshes from a second copy of three.js are accelerated too", async () => {
  const folder = dirname(createRequire(import.meta.url).resolve("three"));
  const load = (name) => import(pathToFileURL(join(folder, "..", "src", "objects", `${name}.js`)));
  const [{ Mesh }, { InstancedMesh }] = await Promise.all(["Mesh", "InstancedMesh"].map(load));
  expect(Mesh).not.toBe(THREE.Mesh);
  class Silent extends Mesh {
    raycast() {}
  }
  const parts = [new THREE.BoxGeometry(), material(THREE.FrontSide), 1];
  const root = new THREE.Group().add(new Mesh(...parts), new InstancedMesh(...parts), new Silent(...parts));
  accelerateRaycast(root);
  // three.js would find the top's diagonal twice.
  expect(distances(down(0, 0), root)).toEqual([2.5, 2.5]);
});

test.each(["uv", "uv1", "normal"])("a morph of only %s gives three.js's hits", (name) => {
  const random = seededRandom(2);
  const outcomes = [];
  for (const isRelative of [false, true]) {
    const geometry = new THREE.BoxGeometry(3, 3, 3);
    geometry.setAttribute("uv1", geometry.attributes.uv.clone());
    const target = geometry.attributes[name].clone();
    target.array.set(target.array.map(() => random.between(-1, 1)));
    Object.assign(geometry, { morphAttributes: { [name]: [target] }, morphTargetsRelative: isRelative });
    const meshes = [new THREE.Mesh(geometry, material()), new THREE.InstancedMesh(geometry, material(), 1)];
    for (const mesh of meshes) {
      const undo = accelerateRaycast(mesh);
      expectNoFaults(
        repeat(15, () => randomRay(random)),
        (raycaster) => {
          mesh.morphTargetInfluences = [random.between(0, 1)];
          const expected = plainHits(raycaster, mesh);
          outcomes.push(expected.length > 0);
          return faultIn(acceleratedHits(raycaster, mesh), expected);
        },
      );
      undo();
    }
  }
  expect(outcomes).toContain(true);
});

test.each(["instanced", "skinned"])("near and far do not cull by the stale sphere of a mesh that is %s", (kind) => {
  const geometry = new THREE.BoxGeometry();
  const mesh =
    kind === "skinned" ? skinned(seededRandom(1), geometry) : new THREE.InstancedMesh(geometry, material(), 1);
  mesh.updateMatrixWorld(true);
  const undo = accelerateRaycast(mesh);
  for (const y of [-20, 20]) {
    mesh.boundingSphere = new THREE.Sphere(new THREE.Vector3(0, y, 0), 2);
    const origin = new THREE.Vector3(0.1, 30, 0.2);
    const raycaster = new THREE.Raycaster(origin, new THREE.Vector3(0, -1, 0), 25, 35);
    const expected = plainHits(raycaster, mesh);
    expect(expected.length).toBeGreaterThan(0);
    expect(faultIn(acceleratedHits(raycaster, mesh), expected)).toBeFalsy();
  }
  undo();
});
