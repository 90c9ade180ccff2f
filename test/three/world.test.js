import { BoxShape, raycastAll } from "carom";
import { worldFromObject } from "carom/three";
import * as THREE from "three";
import { Line2 } from "three/addons/lines/Line2.js";
import { LineSegments2 } from "three/addons/lines/LineSegments2.js";
import { Wireframe } from "three/addons/lines/Wireframe.js";
import { expect, test } from "vitest";
import { expectBothOutcomes, expectNoFaults } from "../support/expectations.js";
import { seededRandom } from "../support/random.js";
import { repeat } from "../support/vectors.js";
import {
  batched,
  bytesLeftBy,
  faultIn,
  LISTS_BATCHES,
  material,
  morphed,
  place,
  plainHits,
  randomRay,
  randomScene,
  refusal,
  skinned,
  withoutCulling,
} from "./scenes.js";

const box = (name = "") => Object.assign(new THREE.Mesh(new THREE.BoxGeometry(), material()), { name });
const drops = (world) => raycastAll(world, [0.1, 3, 0.2], [0, -1, 0]).map(({ distance }) => distance);

function faultOfRay(mirror, root, raycaster, outcomes) {
  const expected = plainHits(raycaster, root).map(({ distance, object, instanceId, batchId }) => {
    const id = instanceId ?? batchId;
    return id === undefined ? { distance, object } : { distance, object, instanceId: id };
  });
  const hits = raycastAll(mirror.world, raycaster.ray.origin, raycaster.ray.direction);
  const actual = hits.map(({ distance, body }) => ({ distance, ...mirror.objectOf(body) }));
  outcomes.push(expected.length > 0);
  if (actual.some(({ object, instanceId }, i) => mirror.bodyOf(object, instanceId) !== hits[i].body)) return "bodyOf";
  return faultIn(actual, expected);
}

test("a world is where three.js's rays find the scene, through every kind of change, and leaks nothing", () => {
  const outcomes = [];
  expectNoFaults(
    repeat(8, (seed) => seed),
    (seed) => {
      const random = seededRandom(seed);
      const { scene, meshes } = randomScene(random, true);
      const [first, second, third, instances, morph, skin] = meshes;
      const changes = [
        () => {},
        () => {
          for (const object of [scene.children[0], first, skin.skeleton.bones[1]]) place(random, object, 0.5);
          morph.morphTargetInfluences[1] = 0.9;
          instances.setMatrixAt(1, place(random, new THREE.Object3D()).matrix);
          first.geometry.scale(0.9, 0.7, 0.8);
        },
        () => {
          second.removeFromParent();
          scene.add(place(random, box()));
          third.geometry.setDrawRange(6, 27);
          first.geometry = new THREE.ConeGeometry(1, 2, 5);
          instances.count = random.pick([1, 4]);
        },
      ];
      let fault = "";
      const left = bytesLeftBy(() => {
        const mirror = worldFromObject(scene);
        for (const change of changes) {
          change();
          mirror.sync();
          withoutCulling(scene.getObjectsByProperty("isMesh", true));
          for (let i = 0; i < 15; i++) fault ||= faultOfRay(mirror, scene, randomRay(random), outcomes);
        }
        mirror.dispose();
      });
      return fault || (left && `${left} bytes are left`);
    },
  );
  expectBothOutcomes(outcomes);
});

test("bodies keep their ids as they move and deform, share shapes, and change only at sync", () => {
  const { scene, meshes } = randomScene(seededRandom(1), true);
  const [first, second, , instances, morph, skin] = meshes;
  const { world, sync, bodyOf } = worldFromObject(scene);
  const ids = world.ids();
  const shapes = [bodyOf(first), bodyOf(second), bodyOf(instances, 2)].map((id) => world.get(id).shape);
  expect(new Set(shapes).size).toBe(1);
  expect([bodyOf(instances), bodyOf(instances, 3), bodyOf(scene)]).toEqual([undefined, undefined, undefined]);
  const { matrix } = world.get(bodyOf(first));
  scene.position.x = 5;
  first.geometry.scale(0.5, 0.5, 0.5);
  morph.morphTargetInfluences[0] = 1;
  skin.skeleton.bones[0].position.y = 1;
  expect(world.get(bodyOf(first)).matrix).toEqual(matrix);
  sync();
  expect(world.get(bodyOf(first)).matrix[12]).toBeCloseTo(matrix[12] + 5, 12);
  expect(world.ids()).toEqual(ids);
});

test("an object at zero scale has no body until it grows again", () => {
  const instances = new THREE.InstancedMesh(new THREE.BoxGeometry(), material(), 2);
  instances.setMatrixAt(0, new THREE.Matrix4().makeScale(0, 0, 0));
  const root = new THREE.Group().add(instances, box(), skinned(seededRandom(1), new THREE.BoxGeometry()));
  root.children[1].rotation.set(0.3, 0.4, 0.5);
  root.rotation.set(1, 2, 3);
  const { world, sync, bodyOf } = worldFromObject(root);
  expect(bodyOf(instances, 0)).toBeUndefined();
  for (const [y, count] of [
    [0, 0],
    [1, 3],
  ]) {
    root.scale.y = y;
    sync();
    expect(world.ids()).toHaveLength(count);
  }
});

test("the filter is asked about each mesh at each sync, and a removed body can still be named", () => {
  const [parent, child] = [box(), box()];
  const mirror = worldFromObject(parent.add(child), { filter: (object) => object.visible });
  const body = mirror.bodyOf(parent);
  expect(mirror.world.detect().began.count).toBe(1);
  parent.visible = false;
  mirror.sync();
  expect([...mirror.world.ids()]).toEqual([mirror.bodyOf(child)]);
  expect(mirror.world.detect().ended.pairs).toContain(body);
  expect(mirror.objectOf(body).object).toBe(parent);
  mirror.sync();
  expect(() => mirror.objectOf(body)).toThrow(refusal("INVALID_INPUT", /body/));
});

test("sync leaves the caller's own bodies alone, and puts back one that the caller removed", () => {
  const mesh = box();
  const { world, sync, bodyOf } = worldFromObject(mesh);
  const own = world.add(new BoxShape({ halfExtents: [1, 1, 1] }));
  world.remove(bodyOf(mesh));
  sync();
  expect([...world.ids()]).toEqual([own, bodyOf(mesh)]);
});

test("the root's ancestors count, and so do bones outside it", () => {
  const mesh = skinned(seededRandom(1), new THREE.BoxGeometry());
  const { bones } = mesh.skeleton;
  bones[1].rotation.set(0, 0, 0);
  const rig = new THREE.Group().add(...bones);
  const parent = new THREE.Group().add(box());
  const mirrors = [worldFromObject(mesh), worldFromObject(parent.children[0])];
  rig.position.y = parent.position.y = 1;
  for (const { sync, world } of mirrors) {
    sync();
    expect(drops(world)).toEqual([1.5, 2.5]);
  }
});

test.runIf(THREE.InstancedMesh.prototype.setMorphAt)("each instance is morphed by its own weights", () => {
  const model = morphed(seededRandom(1), new THREE.BoxGeometry());
  for (let i = 0; i < 24; i++) model.geometry.morphAttributes.position[0].setXYZ(i, 0, 2, 0);
  const instances = new THREE.InstancedMesh(model.geometry, material(), 2);
  const setWeight = (id, weight) => instances.setMorphAt(id, { morphTargetInfluences: [weight, 0] });
  setWeight(0, 0);
  setWeight(1, 1);
  const { world, sync } = worldFromObject(instances);
  expect(drops(world)).toEqual([0.5, 1.5, 2.5, 3.5]);
  setWeight(0, -1);
  sync();
  expect(drops(world)).toEqual([0.5, 1.5, 4.5, 5.5]);
});

test("a batch has a body for each visible instance, with only its own vertices, if three.js can list them", () => {
  const batch = batched(seededRandom(1));
  if (!LISTS_BATCHES) return expect(() => worldFromObject(batch)).toThrow(refusal("UNSUPPORTED", /batch/));
  batch.deleteInstance(0).setVisibleAt(2, false);
  const { world, bodyOf } = worldFromObject(batch);
  expect(repeat(4, (id) => bodyOf(batch, id))).toEqual([undefined, 0, undefined, 1]);
  expect([0, 1].map((body) => world.get(body).shape.vertexCount)).toEqual([24, 5 * 7]);
});

test.runIf(LISTS_BATCHES).each([true, false])(
  "a batch's instances keep their bodies as it is edited (indexed: %s)",
  (isIndexed) => {
    const random = seededRandom(5);
    const outcomes = [];
    const prepared = (geometry) => (isIndexed ? geometry : geometry.toNonIndexed());
    const cuboid = () => prepared(new THREE.BoxGeometry(...repeat(3, () => random.between(1, 2))));
    const batch = new THREE.BatchedMesh(20, 400, 400, material());
    const add = (geometryId) =>
      batch.setMatrixAt(batch.addInstance(geometryId), place(random, new THREE.Object3D()).matrix);
    for (let i = 0; i < 4; i++) batch.addGeometry(cuboid(), 60, 60);
    for (const geometryId of [0, 1, 2, 3, 1, 2]) add(geometryId);
    // Each edit, with the instances that it gives a new body or none.
    const edits = [
      [() => add(batch.addGeometry(cuboid())), [6]],
      [() => batch.deleteInstance(3), [3]],
      [() => batch.deleteGeometry(0), [0]],
      [() => batch.optimize() && add(2), [0]],
      [() => batch.setGeometryAt(1, cuboid()), []],
      [() => batch.setGeometryAt(2, prepared(new THREE.ConeGeometry(1, 2, 4))), [0, 2, 5]],
      [() => batch.setGeometrySize(600, 600), []],
      [() => batch.setGeometryIdAt(1, 3), [1]],
      [() => batch.setInstanceCount(30), []],
    ];
    const left = bytesLeftBy(() => {
      const mirror = worldFromObject(batch);
      const bodies = () => repeat(8, (id) => mirror.bodyOf(batch, id));
      for (const [edit, replaced] of edits) {
        const before = bodies();
        edit();
        mirror.sync();
        expect(bodies().flatMap((body, id) => (body === before[id] ? [] : [id]))).toEqual(replaced);
        expectNoFaults(
          repeat(25, () => randomRay(random)),
          (ray) => faultOfRay(mirror, batch, ray, outcomes),
        );
      }
      expect(mirror.world.get(bodies()[0]).shape).toBe(mirror.world.get(bodies()[2]).shape);
      mirror.dispose();
    });
    expect(left).toBe(0);
    expectBothOutcomes(outcomes);
  },
);

test("an LOD has the bodies of its finest accepted level, and wide lines have none", () => {
  const inner = new THREE.LOD().addLevel(box("inner coarse"), 9).addLevel(box("inner fine"), 1);
  const outer = new THREE.LOD().addLevel(box("coarse").add(box("detail")), 50);
  outer.addLevel(new THREE.Group().add(inner, box("fine")), 0).addLevel(box("middle"), 20);
  outer.add(box("no level"), new Wireframe().add(box("on a wire")), new Line2(), new LineSegments2());
  let accepted = /./;
  const { world, sync, objectOf } = worldFromObject(outer, { filter: ({ name }) => !name || accepted.test(name) });
  const names = () => {
    sync();
    return [...world.ids()].map((body) => objectOf(body).object.name).sort();
  };
  const camera = new THREE.PerspectiveCamera().translateZ(100);
  camera.updateMatrixWorld();
  outer.update(camera);
  expect(names()).toEqual(["fine", "inner fine", "no level", "on a wire"]);
  outer.levels[0].distance = 30;
  expect(names()).toEqual(["middle", "no level", "on a wire"]);
  accepted = /^coarse/;
  expect(names()).toEqual(["coarse"]);
});

test.each([
  ["pose", (mesh, x) => mesh.position.setX(x)],
  ["vertex", ({ geometry }, x) => Object.assign(geometry.attributes.position.setX(0, x), { needsUpdate: true })],
])("a bad %s is refused by its object's name, with nothing changed", (_, setX) => {
  const [good, bad] = [box(), box("door")];
  const root = new THREE.Group().add(good, bad);
  const { world, sync } = worldFromObject(root);
  good.geometry.translate(0, 1, 0);
  good.add(box()).position.y = 1;
  setX(bad, NaN);
  for (const job of [sync, () => worldFromObject(root)]) {
    expect(bytesLeftBy(() => expect(job).toThrow(refusal("INVALID_INPUT", /Mesh "door".*NaN/)))).toBe(0);
  }
  expect(drops(world)).toEqual([2.5, 2.5, 3.5, 3.5]);
  setX(bad, 0.5);
  sync();
  expect(drops(world)).toEqual([0.5, 1.5, 1.5, 2.5, 2.5, 3.5]);
});

test("disposal can be repeated and ends every use, and bad arguments are refused", () => {
  const mesh = box();
  const mirror = worldFromObject(mesh);
  mirror[Symbol.dispose]();
  for (const use of [mirror.sync, () => mirror.objectOf(0), () => mirror.bodyOf(mesh), () => mirror.world.ids()]) {
    expect(use).toThrow(refusal("DISPOSED", /world/));
  }
  expect(bytesLeftBy(mirror.dispose)).toBe(0);
  expect(() => worldFromObject(mesh.geometry)).toThrow(refusal("INVALID_INPUT", /root/));
  expect(() => worldFromObject(mesh, { filter: true })).toThrow(refusal("INVALID_INPUT", /filter/));
});
