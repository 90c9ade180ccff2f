// Bodies on a height field, in it and under it.
import * as carom from "carom";
import { describe, expect, test } from "vitest";
import { expectBothOutcomes, expectNear } from "../support/expectations.js";
import { fieldData, groundAt, meshDataOf } from "../support/height-fields.js";
import { cubeMesh } from "../support/meshes.js";
import { compose, IDENTITY, randomRigid, scaling, transform, translation } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { add, dot, length, repeat, subtract, times, unit } from "../support/vectors.js";

const { HeightFieldShape, MeshShape, World, contacts, moveCharacter, pushOut, timeOfImpact } = carom;
const UP = [0, 1, 0];
const ball = new carom.SphereShape({ radius: 0.5 });
const crate = new carom.BoxShape({ halfExtents: [0.5, 0.5, 0.5] });
const meshCrate = new MeshShape(cubeMesh(-0.5, 0.5));
const pill = new carom.CapsuleShape({ radius: 0.3, halfHeight: 0.5 });
const drum = new carom.CylinderShape({ radius: 0.5, halfHeight: 0.4 });

function hills(random, roughness) {
  const height = (x, z) => Math.sin(x / 3) + Math.cos(z / 2) / 2 + random.between(0, roughness);
  return fieldData(17, 17, height, 0.5);
}

describe("a body that crosses a height field", () => {
  const random = seededRandom(1);

  test.each([
    ["at the identity", IDENTITY, 1],
    ["turned and far away", randomRigid(random, 1e4), 1],
    ["upside down by a mirror", scaling(1, -1, 1), 1],
    ["in micrometres", compose(scaling(1e-6), randomRigid(random)), 1e-6],
  ])("has the depth and the normal of a slope's plane, however deep it is, %s", (_, pose, scale) => {
    for (const slope of [0, 3]) {
      const field = new HeightFieldShape(fieldData(15, 9, (x) => 0.8 * slope * x, 0.8)).at(pose);
      const local = unit([-slope, 1, 0]);
      const normal = unit(subtract(transform(pose, local), transform(pose, [0, 0, 0])));
      const ofCrate = (Math.abs(local[0]) + local[1]) / 2;
      for (const [shape, reach] of [
        [ball, 0.5],
        [crate, ofCrate],
        [meshCrate, ofCrate],
      ]) {
        for (const height of [0.9, -0.3, -0.9].map((fraction) => fraction * reach)) {
          const body = shape.at(compose(pose, translation(add([6.1, 6.1 * slope, 3.2], times(local, height)))));
          const [list, swapped] = [contacts(body, field), contacts(field, body)];
          expect(list[0].depth / scale).toBeCloseTo(reach - height, 6);
          expect(swapped[0].depth / scale).toBeCloseTo(reach - height, 6);
          for (const contact of list) expectNear(contact.normal, normal, 1e-6);
          for (const contact of swapped) expectNear(contact.normal, times(normal, -1), 1e-6);
          for (const { pointA, pointB, depth, normal } of [...list, ...swapped])
            expectNear(pointB, add(pointA, times(normal, depth)), 1e-9 * scale);
          expect(dot(subtract(list[0].pointB, transform(pose, [0, 0, 0])), normal) / scale).toBeCloseTo(0, 6);
          expectNear(pushOut(body, field), times(normal, scale * (reach - height)), 1e-4 * scale);
          expectNear(pushOut(field, body), times(normal, scale * (height - reach)), 1e-4 * scale);
        }
      }
    }
  });

  test.each([0, 0.4])(
    "is pushed out on the upper side of hills of roughness %d, as by the mesh if that does",
    (bumps) => {
      const data = hills(random, bumps);
      const [field, mesh] = [new HeightFieldShape(data), new MeshShape(meshDataOf(data))];
      const wasUpward = repeat(25, (i) => {
        const [x, z] = repeat(2, () => random.between(2.5, 5.5));
        const position = [x, groundAt(data, x, z) + random.between(-0.5, 0.7), z];
        const quaternion = [...random.point(), 1];
        const shape = i % 12 === 11 ? meshCrate : [ball, crate, pill, drum][i % 4];
        const body = shape.at({ position, quaternion });
        const [list, ofMesh] = [field, mesh].map((target) => contacts(body, target));
        if (ofMesh.length === 0) return expect([list, pushOut(body, field)]).toEqual([[], null]);
        expect(list[0].depth).toBeGreaterThan(0);
        for (const { normal, depth } of list) expect(Math.min(normal[1], depth)).toBeGreaterThan(-1e-9);
        const freed = add(position, pushOut(body, field));
        expect(freed[1]).toBeGreaterThan(groundAt(data, freed[0], freed[2]));
        const gap = carom.distance(shape.at({ position: freed, quaternion }), mesh).distance;
        expect([gap > 0, gap < 1e-3]).toEqual([true, true]);
        const isUpward = ofMesh.every(({ normal }) => normal[1] >= 0);
        // The contacts of two meshes that are deep in each other depend on the order of their BVHs.
        if (isUpward && shape !== meshCrate) expect(list[0].depth).toBeCloseTo(ofMesh[0].depth, 6);
        return isUpward;
      });
      expectBothOutcomes(wasUpward, 0.2);
    },
  );

  test("has an upward normal in a sweep, and may slide up or along but not down", () => {
    const field = new HeightFieldShape(fieldData(25, 9, (x) => Math.max(0, x - 16), 0.5));
    const from = [3.1, -0.3, 2.2];
    for (const target of [field, new carom.CompoundShape([field])]) {
      const ways = [
        (to, options) => carom.sweepSphere(target, from, to, 0.5, options),
        (to, options) => timeOfImpact(crate.moving({ position: from }, { position: to }), target, options),
      ];
      for (const sweep of ways) {
        const [stay, down, up, along, uphill] = [
          [0, 0, 0],
          [0, -2, 0],
          [0, 2, 0],
          [3, 0, 0],
          [6, 0, 0],
        ].map((move, i) => sweep(add(from, move), { slide: i > 0 }));
        expect([stay.status, up, along]).toEqual(["initial", null, null]);
        expect(down.time).toBeCloseTo(0, 9);
        for (const { normal } of [stay, down]) expectNear(normal, UP, 1e-6);
        expectNear(uphill.normal, unit([-2, 1, 0]), 1e-6);
      }
      expectNear(carom.sweepSphereBatch(target, [...from, 0, 0, 0], 0.5).normal, UP, 1e-6);
      expectNear(timeOfImpact(target, ball.at({ position: from })).normal, [0, -1, 0], 1e-6);
    }
  });

  test("ends up standing on it as a character, also where it is steep", () => {
    const data = hills(random, 0.2);
    const cliff = fieldData(17, 17, (x) => 2 * x, 0.5);
    for (let i = 0; i < 40; i++) {
      const ground = i % 4 ? data : cliff;
      const field = new HeightFieldShape(ground);
      const [x, z] = repeat(2, () => random.between(2.5, 5.5));
      const start = [x, groundAt(ground, x, z) + random.between(-0.45, 0.3), z];
      const shape = i % 3 ? pill : crate;
      const { position, stuck } = moveCharacter(field, shape, start, [0, -0.01, 0]);
      expect([stuck, carom.intersects(shape.at({ position }), field)]).toEqual([false, false]);
      expect(position[1]).toBeGreaterThan(groundAt(ground, position[0], position[2]));
      expect(carom.distance(shape.at({ position }), field).distance).toBeLessThan(0.3);
    }
  });
});

describe("a cave under a hole", () => {
  const field = new HeightFieldShape(
    fieldData(
      6,
      6,
      () => 0,
      2,
      (x, z) => x === 2 && z === 2,
    ),
  );

  test("has a ceiling, which stops what comes from below, and does not lift what only touches it", () => {
    for (const shape of [ball, crate, meshCrate]) {
      const impact = timeOfImpact(shape.moving({ position: [2, -2.5, 2] }, { position: [2, 1.5, 2] }), field);
      expect(impact.time).toBeCloseTo(0.5, 6);
      const touching = shape.at({ position: [2.3, -0.5, 2.1] });
      for (const normal of [impact.normal, contacts(touching, field, { margin: 0.1 })[0].normal])
        expectNear(normal, [0, -1, 0], 1e-6);
      expect(length(pushOut(touching, field))).toBeLessThan(1e-9);
      expect([
        contacts(shape.at({ position: [2, -1, 2] }), field),
        pushOut(shape.at({ position: [2, -1, 2] }), field),
      ]).toEqual([[], null]);
    }
    // A slide may sink by less than its tolerance.
    const [from, to] = [
      [2, -0.5, 2],
      [3, 1e-10 - 0.5, 2],
    ].map((position) => ({ position }));
    expect(timeOfImpact(ball.moving(from, to), field, { slide: true })).toBeNull();
    expectNear(contacts(ball.at(to), field)[0].normal, [0, -1, 0], 1e-6);
    expect(moveCharacter(field, pill, [2, -3, 2], [0, 5, 0]).position[1]).toBeCloseTo(-0.8, 1);
  });

  test("takes what falls in, and its rim pushes sideways", () => {
    expect(moveCharacter(field, pill, [5, 2, 5], [0, -5, 0]).position).toEqual([5, -3, 5]);
    const grazing = ball.at({ position: [4.45, -0.1, 5] });
    expectNear(contacts(grazing, field)[0].normal, unit([0.45, -0.1, 0]), 1e-9);
    expectNear(unit(pushOut(grazing, field)), unit([0.45, -0.1, 0]), 1e-4);
  });
});

describe.each([0, 2])("two fixed fields side by side, with a slope of %d,", (slope) => {
  const normal = unit([-slope, 1, 0]);
  const tile = new HeightFieldShape(fieldData(8, 12, (x) => 0.7 * slope * x, 0.7));
  const placeAt = (x, height) => add([x, slope * x, 3.3], times(normal, height));
  const quaternion = [0, 0, slope, 1 + Math.hypot(1, slope)];
  function tiles() {
    const world = new World();
    for (const x of [0, 4.9]) world.add(tile.at({ position: [x, slope * x, 0] }), { fixed: true });
    return world;
  }

  test("give no normal from their seam or an internal edge, at any depth", () => {
    for (const shape of [ball, crate, meshCrate]) {
      const world = tiles();
      const id = world.add(shape);
      for (const [i, x] of repeat(12, (k) => 4.3 + k / 9).entries()) {
        const height = [0.49, 0.49, 0.3, -0.2][i % 4];
        const pose = { position: placeAt(x, height), quaternion };
        world.setPose(id, pose);
        const found = world.detect({ include: ["contacts"] }).contacts;
        for (let k = 0; k < found.depth.length; k++)
          expectNear(found.normal.subarray(3 * k, 3 * k + 3), times(normal, -1), 1e-6);
        expect(Math.max(...found.depth)).toBeCloseTo(0.5 - height, 6);
        expectNear(pushOut(shape.at(pose), world, { exclude: [id] }), times(normal, 0.5 - height), 1e-4);
      }
    }
  });

  test("let a body slide across", () => {
    for (const shape of [ball, crate, meshCrate]) {
      const [from, to] = [2, 8].map((x) => ({ position: placeAt(x, 0.499), quaternion }));
      expect(timeOfImpact(shape.moving(from, to), tiles(), { slide: true })).toBeNull();
    }
  });
});

test("a character walks over hills as it does over their mesh", () => {
  const data = hills(seededRandom(2), 0.05);
  const [onField, onMesh] = [new HeightFieldShape(data), new MeshShape(meshDataOf(data))].map((ground) => {
    let position = [1, 4, 1];
    for (let step = 0; step < 100; step++) ({ position } = moveCharacter(ground, pill, position, [0.05, -0.2, 0.04]));
    return position;
  });
  expectNear(onField, onMesh, 1e-4);
  expect(onField[0]).toBeGreaterThan(4);
});

test("a compound of boxes rests on a field with the contacts that it has on the mesh", () => {
  const data = fieldData(
    6,
    5,
    () => 0,
    1,
    (x, z) => x + z === 0,
  );
  const bench = new carom.CompoundShape([0, 1].map((x) => crate.at({ position: [x, 0, 0] }))).at({
    position: [2.2, 0.49, 2.1],
  });
  const [list, ofMesh] = [new HeightFieldShape(data), new MeshShape(meshDataOf(data))].map((to) => contacts(bench, to));
  expect(list.length).toBe(ofMesh.length);
  for (const { normal, depth } of list) expectNear([...normal.slice(0, 2), depth], [...UP.slice(0, 2), 0.01]);
});
