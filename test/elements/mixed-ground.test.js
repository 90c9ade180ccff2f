// One level floor of height fields and voxels side by side, and bodies that have sunk into it.
import * as carom from "carom";
import { expect, test } from "vitest";
import { box, capsule, cylinder, shapeOf, sphere } from "../narrowphase/solids.js";
import { differs, expectNear, expectNoFaults } from "../support/expectations.js";
import { cubeMesh } from "../support/meshes.js";
import { compose, IDENTITY, randomRotation, transform, translation } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { distance, repeat } from "../support/vectors.js";
import { gridOf } from "../support/voxels.js";

const { HeightFieldShape, VoxelShape, World, contacts } = carom;
/** Each is 4 by 4, with its top at y = 2. */
const field = new HeightFieldShape({ columns: 5, rows: 5, heights: repeat(25, () => 2) });
const chunk = new VoxelShape(gridOf([8, 6, 8], (_, y) => y < 4, [0.5, 0.5, 0.5]));
/** Each reaches 0.3 below its origin. */
const BODIES = {
  sphere: shapeOf(sphere(0.3)),
  box: shapeOf(box(0.3)),
  capsule: shapeOf(capsule(0.2, 0.1)),
  cylinder: shapeOf(cylinder(0.3, 0.3)),
  mesh: new carom.MeshShape(cubeMesh(-0.3, 0.3)),
};

function level(pose) {
  const world = new World();
  for (const [i, shape] of [field, field, chunk, chunk].entries())
    world.add(shape.at(compose(pose, translation([4 * i, 0, 0]))), { fixed: true });
  return world;
}

test.each(Object.entries(BODIES))("a %s on a seam gets only the floor's normal, however deep it is", (_, shape) => {
  const places = [4.1, 7.9, 8, 8.1, 11.9].flatMap((x) => [0.01, 0.28, 0.4].map((depth) => [x, depth]));
  for (const pose of [IDENTITY, randomRotation(seededRandom(5))]) {
    const world = level(pose);
    expectNoFaults(places, ([x, depth]) => {
      const found = contacts(shape.at(compose(pose, translation([x, 2.3 - depth, 2.1]))), world);
      if (found.some(({ normal }) => distance(normal, transform(pose, [0, 1, 0])) > 1e-4)) return "normal";
      return differs(found[0].depth, depth, 1e-6) && "depth";
    });
  }
});

test.each(["box", "mesh"])("detect does not push a buried %s into the next chunk, until that is removed", (name) => {
  const world = level(IDENTITY);
  world.add(BODIES[name].at({ position: [11.5, 1.1, 2] }));
  const expectWayOut = (normal, depth) => {
    const found = world.detect({ include: ["contacts"] }).contacts;
    expectNear(found.normal.subarray(0, 3), normal, 1e-5);
    expect(found.depth[0]).toBeCloseTo(depth, 5);
  };
  // The chunk has the lower id, so it is what the normal pushes.
  expectWayOut([0, -1, 0], 1.2);
  world.remove(3);
  expectWayOut([-1, 0, 0], 0.8);
});

test("a character walks from terrain onto voxels without losing way or ground", () => {
  const world = level(IDENTITY);
  let move = { position: [7, 2.3, 2] };
  for (let step = 0; step < 20; step++) {
    move = carom.moveCharacter(world, BODIES.capsule, move.position, [0.1, -0.05, 0]);
    expect(move.grounded).toBe(true);
  }
  expectNear(move.position, [9, 2.3, 2], 0.02);
});

test.each([1.9, 1.4])("a box with its centre at a height of %d in voxels has a contact at each lower corner", (y) => {
  const found = contacts(BODIES.box.at({ position: [2.1, y, 1.8] }), chunk);
  expect(found.length).toBe(4);
  for (const { pointA, pointB, depth } of found) {
    expectNear([Math.abs(pointA[0] - 2.1), pointA[1], Math.abs(pointA[2] - 1.8)], [0.3, y - 0.3, 0.3], 1e-6);
    expectNear(pointB, pointA.with(1, 2), 1e-6);
    expect(depth).toBeCloseTo(2.3 - y, 6);
  }
});

test("a character in noisy voxels comes free, also with its centre in an empty one", () => {
  const random = seededRandom(8);
  const grid = gridOf([12, 12, 12], () => random.integer(0, 1), [0.125, 0.125, 0.125]);
  const noise = new VoxelShape(grid);
  const starts = repeat(12, () => repeat(3, () => random.between(0.5, 1)));
  expect(starts.some((start) => !carom.contains(noise, start))).toBe(true);
  expectNoFaults(starts, (start) => {
    const { position, stuck } = carom.moveCharacter(noise, BODIES.sphere, start, [0, 0, 0]);
    return (stuck || carom.intersects(BODIES.sphere.at({ position }), noise)) && "stuck";
  });
});

test("a point is inside a World or a compound exactly if it is under one of its fields, each with its own up", () => {
  const random = seededRandom(9);
  const fields = repeat(12, () => field.at(compose(translation(random.point(6)), randomRotation(random))));
  const [direct, nested] = [new World(), new World()];
  const compound = new carom.CompoundShape(fields);
  const pose = compose(translation([3, 1, 2]), randomRotation(random));
  for (const body of fields) direct.add(body);
  nested.add(compound.at(pose));
  const points = repeat(200, () => random.point(12));
  const expected = points.map((point) => Number(fields.some((body) => carom.contains(body, point))));
  const posed = points.flatMap((point) => transform(pose, point));
  expect(new Set(expected).size).toBe(2);
  expect([...carom.containsBatch(direct, points.flat())]).toEqual(expected);
  for (const target of [compound.at(pose), nested]) expect([...carom.containsBatch(target, posed)]).toEqual(expected);
});

test("a mesh is pushed clear of a field that is thinner than its own rounding", () => {
  const heights = [4, 0, 3, 0, 0, 2, -4, 0].map((height) => height * 2 ** 39);
  const sliver = new HeightFieldShape({ columns: 4, rows: 2, heights, cellSize: [2 ** -22, 2 ** 40] });
  const mesh = new carom.MeshShape(cubeMesh(-2, 2));
  const sheared = [2, 0, -2, 0, 1, 2, 0, 0, -1, 2, -1, 0, -1, 0.5, 0, 1];
  const random = seededRandom(4);
  const poses = repeat(4, () => randomRotation(random));
  expectNoFaults(poses, (pose) => {
    const move = carom.pushOut(mesh.at(sheared), sliver.at(pose));
    return carom.intersects(mesh.at(compose(translation(move), sheared)), sliver.at(pose)) && "not free";
  });
});
