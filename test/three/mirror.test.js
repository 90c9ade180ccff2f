import { contains, SphereShape } from "carom";
import { worldFromObject } from "carom/three";
import * as THREE from "three";
import { expect, test } from "vitest";
import { expectBothOutcomes, expectNoFaults } from "../support/expectations.js";
import { seededRandom } from "../support/random.js";
import { repeat } from "../support/vectors.js";
import {
  bytesLeftBy,
  down,
  faultIn,
  LISTS_BATCHES,
  material,
  place,
  plainHits,
  randomRay,
  randomScene,
  refusal,
  vector,
  withoutCulling,
} from "./scenes.js";

test.runIf(LISTS_BATCHES)("raycast gives three.js's hits in every field, whatever stands for the meshes", () => {
  const outcomes = [];
  const left = bytesLeftBy(() =>
    expectNoFaults(
      repeat(7, (seed) => seed),
      (seed) => {
        const random = seededRandom(seed);
        const { scene, meshes } = randomScene(random);
        const [, , plain, instances, morph, skin] = meshes;
        const mirror = worldFromObject(scene, { shapeOf: () => random.pick(["mesh", undefined, "hull", "box"]) });
        plain.layers.set(1);
        for (let round = 0; round < 3; round++) {
          withoutCulling(meshes);
          for (let i = 0; i < 10; i++) {
            const raycaster = randomRay(random);
            if (i % 3 === 0) Object.assign(raycaster, { near: random.between(0, 3), far: random.between(3, 6) });
            if (i % 2 === 0) raycaster.layers.enableAll();
            const expected = plainHits(raycaster, scene);
            const hits = mirror.raycast(raycaster);
            const first = mirror.raycast(Object.assign(raycaster, { firstHitOnly: true }));
            const fault = faultIn(hits, expected) || (first[0]?.distance !== hits[0]?.distance && "the first differs");
            if (fault) return `round ${round}, ray ${i}: ${fault}`;
            outcomes.push(expected.length > 0);
          }
          place(random, random.pick(meshes));
          random.pick(meshes.slice(0, 6)).geometry.scale(0.9, 0.8, 0.95);
          instances.setMatrixAt(0, place(random, new THREE.Object3D()).matrix);
          morph.morphTargetInfluences[0] = random.between(0, 0.5);
          skin.skeleton.bones[0].rotation.x += 0.3;
          mirror.sync();
        }
        mirror.dispose();
      },
    ),
  );
  expectBothOutcomes(outcomes);
  expect(left).toBe(0);
});

test("raycast answers as of the last sync, passes over other bodies, and respects a raycast of the caller's", () => {
  const [mesh, silent, small] = repeat(3, () => new THREE.Mesh(new THREE.BoxGeometry(), material(THREE.FrontSide)));
  silent.raycast = () => {};
  small.position.y = -5;
  const ball = new SphereShape({ radius: 0.01 });
  const root = new THREE.Group().add(mesh, silent, small);
  const mirror = worldFromObject(root, { shapeOf: (object) => (object === small ? ball : undefined) });
  mirror.world.add(ball.at({ position: [0.1, 2, 0.2] }));
  const distances = () => mirror.raycast(down()).map(({ distance }) => distance);
  mesh.position.y = 1;
  mesh.geometry.scale(1, 2, 1);
  root.remove(small).updateMatrixWorld();
  expect(distances()).toEqual([2.5, 7.5]);
  mirror.sync();
  expect(distances()).toEqual([1]);
  expect(() => mirror.raycast({})).toThrow(refusal("INVALID_INPUT", /raycaster/));
  mirror.dispose();
  expect(distances).toThrow(refusal("DISPOSED", /world/));
});

test("shapeOf gives solid hulls and boxes that follow the mesh, and a body keeps its id", () => {
  const random = seededRandom(3);
  // Off its origin, and with a last vertex that no triangle has.
  const geometry = new THREE.OctahedronGeometry(1).translate(2, 0, 0);
  geometry.setAttribute(
    "position",
    new THREE.Float32BufferAttribute([...geometry.attributes.position.array, 9, 9, 9], 3),
  );
  const [mesh, twin] = repeat(2, () => new THREE.Mesh(geometry));
  twin.position.x = 100;
  const ball = new SphereShape({ radius: 2.5 });
  const INSIDE = [
    ["hull", "hull", ([x, y, z], size) => Math.abs(x - 2 * size) + Math.abs(y) + Math.abs(z) < size],
    ["box", "box", ([x, y, z], size) => Math.max(Math.abs(x - 2 * size), Math.abs(y), Math.abs(z)) < size],
    [ball, "sphere", (point) => Math.hypot(...point) < 2.5],
  ];
  let choice = "mesh";
  let size = 1;
  const outcomes = [];
  const left = bytesLeftBy(() => {
    const mirror = worldFromObject(new THREE.Group().add(mesh, twin), { shapeOf: () => choice });
    const body = mirror.bodyOf(mesh);
    for (const [chosen, kind, isInside] of [...INSIDE, ...INSIDE]) {
      choice = chosen;
      for (const factor of [1, size > 1 ? 0.5 : 2]) {
        place(random, mesh);
        if (chosen === ball) mesh.scale.setScalar(1.5);
        if (factor !== 1) geometry.scale(factor, factor, factor);
        size *= factor;
        mirror.sync();
        const { shape } = mirror.world.get(body);
        expect([mirror.bodyOf(mesh), shape.kind]).toEqual([body, kind]);
        expect(mirror.world.get(mirror.bodyOf(twin)).shape).toBe(shape);
        expectNoFaults(
          repeat(20, () => random.point(1.2 * size)),
          ([x, y, z]) => {
            const point = [x + 2 * size, y, z];
            outcomes.push(isInside(point, size));
            return contains(mirror.world, mesh.localToWorld(vector(point))) !== isInside(point, size) && "wrong side";
          },
        );
      }
    }
    mirror.dispose();
  });
  expectBothOutcomes(outcomes);
  expect([left, ball.bounds.max[0]]).toEqual([0, 2.5]);
});

test("a shape that will not do is refused by the object's name, and the world stays as it was", () => {
  const [first, second] = repeat(2, () => new THREE.Mesh(new THREE.BoxGeometry()));
  second.name = "wheel";
  second.scale.x = 2;
  const root = new THREE.Group().add(first, second);
  let choice;
  const mirror = worldFromObject(root, { shapeOf: (object) => (object === second ? choice : choice && "hull") });
  const [ball, gone] = repeat(2, () => new SphereShape({ radius: 1 }));
  gone.dispose();
  for (const [bad, code] of [
    ["cube", "INVALID_INPUT"],
    [ball.at({}), "INVALID_INPUT"],
    [ball, "INVALID_INPUT"],
    [gone, "DISPOSED"],
  ]) {
    choice = bad;
    expect(bytesLeftBy(() => expect(() => mirror.sync()).toThrow(refusal(code, /"wheel"/)))).toBe(0);
    expect([...mirror.world.ids()].map((id) => mirror.world.get(id).shape.kind)).toEqual(["mesh", "mesh"]);
  }
  expect(() => worldFromObject(root, { shapeOf: "hull" })).toThrow(refusal("INVALID_INPUT", /shapeOf/));
  mirror.dispose();
});
