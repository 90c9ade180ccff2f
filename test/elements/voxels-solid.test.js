// Voxels as one solid: bodies inside it come out, and nothing catches on the faces between voxels or between two shapes.
import * as carom from "carom";
import { describe, expect, test } from "vitest";
import { box, capsule, cone, cylinder, shapeOf, sphere } from "../narrowphase/solids.js";
import { differs, expectNear, expectNoFaults } from "../support/expectations.js";
import { cubeMesh, joined } from "../support/meshes.js";
import { compose, IDENTITY, randomRotation, scaling, transform, translation } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { distance, repeat } from "../support/vectors.js";
import { gridOf } from "../support/voxels.js";

const { VoxelShape, World, contacts } = carom;
const UP = [0, 1, 0];
/** Each reaches 0.3 below its origin. */
const BODIES = Object.entries({
  sphere: shapeOf(sphere(0.3)),
  box: shapeOf(box(0.3)),
  capsule: shapeOf(capsule(0.2, 0.1)),
  cylinder: shapeOf(cylinder(0.3, 0.3)),
  cone: shapeOf(cone(0.3, 0.3)),
  mesh: new carom.MeshShape(cubeMesh(-0.3, 0.3)),
});
/** 8 by 4 by 8, with its top at y = 4. */
const chunk = new VoxelShape(gridOf([16, 10, 16], (_, y) => y < 8, [0.5, 0.5, 0.5]));

function contactsIn(world) {
  const { current, contacts } = world.detect({ include: ["contacts"] });
  const contactAt = (i) => ({ normal: [...contacts.normal.subarray(3 * i, 3 * i + 3)], depth: contacts.depth[i] });
  return repeat(contacts.offsets[current.count], contactAt);
}

/** Two chunks that meet at x = 8. */
function level(pose = IDENTITY) {
  const world = new World();
  for (const x of [0, 8]) world.add(chunk.at(compose(pose, translation([x, 0, 0]))), { fixed: true });
  return world;
}

describe.each(BODIES)("a %s", (name, shape) => {
  const random = seededRandom(3);
  const mirrored = compose(randomRotation(random), scaling(-1, 1, 1));

  test.each([
    ["upright", IDENTITY],
    ["turned and mirrored", mirrored],
  ])("gets only the normal of a floor that is %s, and slides over it and its seam", (_, pose) => {
    const world = level(pose);
    const up = transform(pose, UP);
    const at = (...position) => compose(pose, translation(position));
    const id = world.add(shape);
    const places = [7.7, 7.75, 7.9, 8, 8.29, 4, random.between(2, 6)].map((x, i) => [x, random.pick([4, 3.9]), i % 2]);
    expectNoFaults(places, ([x, z, isSunk]) => {
      const depth = isSunk ? 0.05 : 0.001;
      world.setPose(id, at(x, 4.3 - depth, z));
      const found = contactsIn(world);
      // The level has the lower ids, so it is what the normals push.
      if (found.some(({ normal }) => distance(normal, transform(pose, [0, -1, 0])) > 1e-5)) return "normal";
      return differs(Math.max(...found.map((contact) => contact.depth)), depth, 1e-6) && "depth";
    });
    world.remove(id);
    for (const y of [4.3, 4.299]) {
      expect(carom.timeOfImpact(shape.moving(at(6.1, y, 3), at(9.3, y, 4.4)), world, { slide: true })).toBe(null);
      expect(carom.timeOfImpact(shape.moving(at(9, y, 4), at(7, y, 4)), world, { slide: true })).toBe(null);
    }
    expectNear(carom.timeOfImpact(shape.moving(at(8, 5, 4), at(8, 3, 4)), world, { slide: true }).normal, up, 1e-6);
  });

  test.each([4, 3.9, 3.2])("with its centre at a height of %d in a floor of 4 is in it, and is pushed up", (y) => {
    const body = shape.at({ position: [4.1, y, 3.8] });
    const depth = 4.3 - y;
    expect([carom.intersects(body, chunk), carom.distance(chunk, body).distance]).toEqual([true, 0]);
    expectNear(carom.pushOut(body, chunk), [0, depth, 0], 1e-6);
    const found = contacts(body, chunk);
    for (const { normal } of found) expectNear(normal, UP, 1e-5);
    expect(found[0].depth).toBeCloseTo(depth, 5);
    expectNear(contacts(chunk, body)[0].normal, [0, -1, 0], 1e-5);
    const to = (end, slide) => carom.timeOfImpact(shape.moving(body.matrix, { position: end }), chunk, { slide });
    expect([to([4.1, 9, 3.8], false).status, to([4.1, 9, 3.8], true)]).toEqual(["initial", null]);
    // A sliding mesh may sink by its tolerance.
    expect(to([4.1, 1, 3.8], true).time).toBeLessThanOrEqual(name === "mesh" ? 1e-4 : 0);
  });

  test("inside a World's chunks is found by every query, and is not pushed from one into the next", () => {
    const world = level();
    const body = shape.at({ position: [7.9, 3, 4] });
    expect([...world.overlapping(shape.at({ position: [3, 2, 4] }))]).toEqual([0]);
    expectNear(carom.pushOut(body, world), [0, 1.3, 0], 1e-6);
    for (const { normal } of contacts(body, world)) expectNear(normal, UP, 1e-5);
    const id = world.add(shape.at({ position: [12, 2, 4] }));
    const { count, pairs } = world.detect().current;
    expect([count, pairs[0], pairs[1]]).toEqual([1, 1, id]);
    expect(contactsIn(world)[0].depth).toBeCloseTo(2.3, 5);
    expect([...world.intersectsBatch([id], [...translation([3, 2, 4]), ...translation([3, 9, 4])])]).toEqual([1, 0]);
  });

  if (name === "mesh") return;

  test("walks over a floor and its seam without losing any way", () => {
    const world = level();
    let position = [6, 4.3, 3];
    for (let step = 0; step < 40; step++)
      ({ position } = carom.moveCharacter(world, shape, position, [0.1, -0.05, 0.03]));
    expectNear(position, [10, 4.3, 4.2], 0.02);
  });

  test.each([4, 7.9, 8])("that is buried at x = %d comes up as a character", (x) => {
    const { position, stuck } = carom.moveCharacter(level(), shape, [x, 2.9, 4], [0, 0, 0]);
    expect(stuck).toBe(false);
    expectNear(position, [x, 4.3, 4], 0.02);
  });
});

test("one shell of a mesh inside voxels is enough", () => {
  const apart = repeat(30, (i) => cubeMesh(5 + i, 5.5 + i));
  expect(carom.intersects(new carom.MeshShape(joined(...apart)), chunk)).toBe(false);
  const { count, pairs } = carom.intersections(new carom.MeshShape(joined(...apart, cubeMesh(1.1, 1.2))), chunk);
  expect([count, pairs[0] >= 360, pairs[1]]).toEqual([1, true, 2 + 16 * (2 + 10 * 2)]);
});

test("voxels that lie on a floor of boxes get only its normal", () => {
  const world = new World();
  for (let i = 0; i < 4; i++) world.add(shapeOf(box(1)).at({ position: [2 * (i % 2), -1, i & 2] }), { fixed: true });
  world.add(new VoxelShape(gridOf([20, 9, 20], (x) => x > 9, [0.1, 0.1, 0.1])).at({ position: [-0.03, -0.05, 0] }));
  const found = contactsIn(world);
  expectNoFaults(found, ({ normal }) => distance(normal, [0, -1, 0]) > 1e-9 && "normal");
});

test("a character that is buried under a crack too narrow for it comes up through that", () => {
  const shape = new VoxelShape(gridOf([20, 10, 20], (_, y) => y < 9 && y !== 7, [0.5, 0.2, 0.5]));
  const { position, stuck } = carom.moveCharacter(shape, shapeOf(sphere(0.15)), [5, 1.1, 5], [0, 0, 0]);
  expect(stuck).toBe(false);
  expectNear(position, [5, 1.95, 5], 0.02);
});
