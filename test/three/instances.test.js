import { accelerateRaycast } from "carom/three";
import * as THREE from "three";
import { expect, test } from "vitest";
import { expectBothOutcomes, expectNoFaults } from "../support/expectations.js";
import { seededRandom } from "../support/random.js";
import { repeat } from "../support/vectors.js";
import {
  bytesLeftBy,
  callsOf,
  down,
  faultIn,
  LISTS_BATCHES,
  material,
  place,
  plainHits,
  randomRay,
  upload,
  withoutCulling,
} from "./scenes.js";

const COUNT = 80;
const matrixOf = (random) => place(random, new THREE.Object3D()).matrix;
const geometryOf = (random) =>
  random
    .pick([() => new THREE.BoxGeometry(0.4, 0.3, 0.5), () => new THREE.ConeGeometry(0.3, 0.5, 4)])()
    .translate(...random.point(0.3));

function instancedMesh(random) {
  const mesh = new THREE.InstancedMesh(geometryOf(random), material(random.integer(0, 2)), COUNT);
  for (let id = 0; id < COUNT; id++) mesh.setMatrixAt(id, matrixOf(random));
  mesh.count = 60;
  return mesh;
}

function writeMatrix(random, { instanceMatrix }, hasRange) {
  const id = random.integer(0, COUNT - 1);
  matrixOf(random).toArray(instanceMatrix.array, 16 * id);
  if (hasRange) instanceMatrix.addUpdateRange(16 * id, 16);
  instanceMatrix.needsUpdate = true;
}

const INSTANCE_EDITS = [
  (random, mesh) => place(random, mesh, 0.3),
  (random, mesh) =>
    repeat(random.pick([5, 50]), () => mesh.setMatrixAt(random.integer(0, COUNT - 1), matrixOf(random))),
  (random, mesh) => mesh.setMatrixAt(random.integer(0, COUNT - 1), new THREE.Matrix4().makeScale(0, 0, 0)),
  (random, mesh) => repeat(5, () => writeMatrix(random, mesh, true)),
  (random, mesh) => repeat(5, () => writeMatrix(random, mesh, false)),
  (_, mesh) => upload(mesh.instanceMatrix),
  (random, mesh) => Object.assign(mesh, { count: random.integer(20, COUNT) }),
  (random, mesh) => Object.assign(mesh, { instanceMatrix: instancedMesh(random).instanceMatrix }),
  (random, mesh) => mesh.geometry.translate(...random.point(0.3)),
  (random, mesh) => Object.assign(mesh, { geometry: geometryOf(random) }),
];

function batchedMesh(random) {
  const batch = new THREE.BatchedMesh(2 * COUNT, 3000, 3000, material(random.integer(0, 2)));
  const isIndexed = random.integer(0, 1);
  const next = () => (isIndexed ? geometryOf(random) : geometryOf(random).toNonIndexed());
  const geometries = repeat(4, () => batch.addGeometry(next(), 40, 40));
  const ids = new Set();
  const add = (geometry = random.pick(geometries)) => {
    const id = batch.addInstance(geometry);
    ids.add(id);
    if (random.integer(0, 9)) batch.setMatrixAt(id, matrixOf(random));
  };
  repeat(60, () => add());
  batch.userData = { next, geometries, ids, add, some: () => random.pick([...ids]) };
  return batch;
}

/** Each is given the random numbers, the batch, and its `userData`. */
const BATCH_EDITS = [
  (random, batch) => place(random, batch, 0.3),
  (random, batch, { some }) => repeat(random.pick([5, 50]), () => batch.setMatrixAt(some(), matrixOf(random))),
  (random, batch, { some }) => THREE.BatchedMesh.prototype.setMatrixAt.call(batch, some(), matrixOf(random)),
  (random, batch, { some }) => repeat(15, () => batch.setVisibleAt(some(), random.integer(0, 1) > 0)),
  (_, batch, { some, ids }) => {
    for (const id of new Set(repeat(5, some))) ids.delete(id) && batch.deleteInstance(id);
  },
  (_, __, { add }) => repeat(5, () => add()),
  (random, batch, { some, geometries }) => repeat(8, () => batch.setGeometryIdAt(some(), random.pick(geometries))),
  (random, batch, { next, geometries }) => batch.setGeometryAt(random.pick(geometries), next()),
  (random, batch, { next, geometries, ids, add }) => {
    const old = geometries.shift();
    for (const id of ids) if (batch.getGeometryIdAt(id) === old) ids.delete(id);
    batch.deleteGeometry(old);
    if (random.integer(0, 1)) batch.optimize();
    geometries.push(batch.addGeometry(next(), 40, 40));
    repeat(10, () => add(geometries[3]));
  },
  (_, batch) => batch.setInstanceCount(batch.maxInstanceCount + 100),
  (random, batch) => batch.setGeometrySize(random.integer(3000, 4000), 3000),
];

for (const [name, create, edits] of [
  ["an InstancedMesh", instancedMesh, INSTANCE_EDITS],
  ...(LISTS_BATCHES ? [["a BatchedMesh", batchedMesh, BATCH_EDITS]] : []),
]) {
  test(`hits on ${name} of many instances equal three.js's in every field, also after edits`, () => {
    const outcomes = [];
    expectNoFaults(
      repeat(2, (seed) => seed),
      (seed) => {
        const random = seededRandom(seed);
        const mesh = create(random);
        const undo = accelerateRaycast(mesh);
        for (let round = 0; round < 2 * edits.length; round++) {
          mesh.updateMatrixWorld(true);
          withoutCulling([mesh]);
          if (mesh.isBatchedMesh) mesh.getBoundingBoxAt = (_, box) => mesh.boundingSphere.getBoundingBox(box);
          // The last rays come after the tree has caught up.
          for (let i = 0; i < 8; i++) {
            const raycaster = randomRay(random);
            if (i % 3 === 1) Object.assign(raycaster, { near: random.between(0, 4), far: random.between(3, 6) });
            let hits;
            const slow = callsOf(THREE.Mesh.prototype, "raycast", () => (hits = raycaster.intersectObject(mesh)));
            const fault = slow ? "three.js answered" : faultIn(hits, plainHits(raycaster, mesh));
            if (fault) return `round ${round}, ray ${i}: ${fault}`;
            outcomes.push(hits.length > 0);
          }
          edits[round % edits.length](random, mesh, mesh.userData);
          if (round >= edits.length) random.pick(edits)(random, mesh, mesh.userData);
        }
        undo();
      },
    );
    expectBothOutcomes(outcomes);
  });

  test(`a ray tries few instances of ${name}, sees one that has just moved, and the undo leaves nothing`, () => {
    const mesh = create(seededRandom(1));
    const keys = Reflect.ownKeys(mesh);
    const left = bytesLeftBy(() => {
      const undo = accelerateRaycast(mesh);
      withoutCulling([mesh]);
      mesh.setMatrixAt(7, new THREE.Matrix4().makeScale(9, 1, 9).setPosition(50, 0, 0));
      mesh.material.side = THREE.DoubleSide;
      const centre = new THREE.Box3()
        .setFromBufferAttribute(mesh.geometry.attributes.position)
        .getCenter(new THREE.Vector3());
      const raycaster = down(50 + 9 * centre.x, 9 * centre.z);
      const [expected] = plainHits(raycaster, mesh);
      // Without a tree, each of the others would have its matrix read, and give a hit once that is moved unannounced.
      const { array } = mesh.instanceMatrix ?? { array: mesh._matricesTexture.image.data };
      array.copyWithin(0, 7 * 16, 8 * 16);
      const hits = raycaster.intersectObject(mesh);
      expect(faultIn(hits.slice(0, 1), [expected])).toBe("");
      expect(new Set(hits.map((hit) => hit.instanceId ?? hit.batchId))).toEqual(new Set([7]));
      undo();
    });
    expect(left).toBe(0);
    expect(Reflect.ownKeys(mesh).filter((key) => !keys.includes(key) && key !== "getBoundingSphereAt")).toEqual([]);
  });
}

test.runIf(LISTS_BATCHES)("three.js answers for a batch that has a NaN vertex, until it is mended", () => {
  const batch = new THREE.BatchedMesh(1, 24, 36, material());
  const box = new THREE.BoxGeometry();
  const id = batch.addGeometry(box);
  batch.addInstance(id);
  withoutCulling([batch]);
  box.computeBoundingBox();
  const left = bytesLeftBy(() => {
    const undo = accelerateRaycast(batch);
    for (const x of [NaN, 0.5, NaN]) {
      box.attributes.position.setX(0, x);
      batch.setGeometryAt(id, box);
      const slow = callsOf(THREE.Mesh.prototype, "raycast", () => {
        expect(
          down()
            .intersectObject(batch)
            .map(({ distance }) => distance),
        ).toEqual(expect.arrayContaining([2.5, 3.5]));
      });
      expect(slow).toBe(Number(Number.isNaN(x)));
    }
    undo();
  });
  expect(left).toBe(0);
});
