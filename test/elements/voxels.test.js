// Voxels against the mesh of their exposed faces, and against a compound with a box for each.
import * as carom from "carom";
import { describe, expect, test } from "vitest";
import { BOUNDED_KINDS, RANDOM_SOLIDS, SETTINGS, scaledSolid, shapeOf } from "../narrowphase/solids.js";
import { differs, expectNoFaults } from "../support/expectations.js";
import { cubeMesh } from "../support/meshes.js";
import { compose, POSES, randomRotation, shifted, transform } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { add, repeat, subtract } from "../support/vectors.js";
import { boxAt, boxesOf, GRIDS, gridOf, isSolidIn, placeOf, surfaceOf } from "../support/voxels.js";

const { VoxelShape } = carom;
const somewhere = (random) => add(random.point(1.5), [1, 1, 1]);
const someCorner = (random, { size, cellSize }) => repeat(3, (k) => random.integer(0, size[k]) * cellSize[k]);

describe.each(GRIDS)("%s", (_, makeGrid) => {
  const random = seededRandom(19);
  const grid = makeGrid(random);
  const shape = new VoxelShape(grid);
  const { mesh, owners } = surfaceOf(grid);
  const boxes = boxesOf(grid);
  const boxOf = (number, pose) => {
    const part = boxAt(grid, number);
    return part.shape.at(compose(pose, part.matrix));
  };

  test("has the bounds of its solid voxels, and knows each", () => {
    expect(shape.bounds).toEqual(mesh.bounds);
    const places = repeat(300, () => grid.size.map((count) => random.integer(-1, count)));
    expectNoFaults(places, (place) => shape.isSolid(...place) !== isSolidIn(grid, place) && "isSolid");
  });

  test("gives the bits of its mesh for rays and points in any pose, through corners too", () => {
    for (const [name, makePose] of POSES) {
      const pose = makePose(random);
      const [own, other] = [shape.at(pose), mesh.at(pose)];
      const points = repeat(16, (i) => transform(pose, i % 2 ? somewhere(random) : someCorner(random, grid)));
      const rays = points.flatMap((point) => [...point, ...subtract(transform(pose, somewhere(random)), point)]);
      rays.push(...points.slice(2).flatMap((point, i) => [...points[i + 1], ...subtract(point, points[i + 1])]));
      for (const [query, input] of [
        [carom.raycastBatch, rays],
        [carom.closestPointBatch, points.flat()],
      ]) {
        const [found, expected] = [query(own, input), query(other, input)];
        expect(found.distance, name).toEqual(expected.distance);
        expect([...found.triangle], name).toEqual([...expected.triangle].map((triangle) => owners[triangle] ?? -1));
      }
      const parity = { rule: "parity" };
      expect(carom.containsBatch(own, points.flat()), name).toEqual(carom.containsBatch(other, points.flat(), parity));
      expect(carom.signedDistanceBatch(own, points.flat())).toEqual(
        carom.signedDistanceBatch(other, points.flat(), parity),
      );
      const hitsOf = (body) =>
        carom.raycastAll(body, rays.slice(6, 9), rays.slice(9, 12)).map(({ distance, normal }) => [distance, normal]);
      expect(hitsOf(own), name).toEqual(hitsOf(other));
    }
  });

  test("gives a ray through an edge the same normal alone and in a batch", () => {
    const rays = repeat(100, () => repeat(2, () => someCorner(random, grid))).map(([from, to]) => [
      subtract(from, subtract(to, from)),
      add(subtract(to, from), [0, 0, Number(`${to}` === `${from}`)]),
    ]);
    const { normal } = carom.raycastBatch(shape, rays.flat(2), { include: ["normal"] });
    expect(rays.flatMap((ray) => carom.raycast(shape, ...ray)?.normal ?? [NaN, NaN, NaN])).toEqual([...normal]);
  });

  test("meets every convex shape as its boxes do, from inside too", () => {
    const cases = SETTINGS.flatMap(([name, makeSetting]) =>
      BOUNDED_KINDS.map((kind) => ({
        name,
        ...makeSetting(random),
        solid: scaledSolid(RANDOM_SOLIDS[kind](random), random.pick([0.05, 0.3])),
        from: shifted(randomRotation(random), somewhere(random)),
        travel: random.point(1.5),
      })),
    );
    expectNoFaults(cases, ({ pose, scale, rounding, solid, from, travel }) => {
      const convex = shapeOf(solid);
      const start = compose(pose, from);
      const [body, own, other] = [convex.at(start), shape.at(pose), boxes.at(pose)];
      const error = (1e-7 + 10 * rounding) * scale;
      const [gap, expected] = [own, other].map((target) => carom.distance(body, target));
      if (differs(gap.distance, expected.distance, error)) return "distance";
      if (!grid.voxels[gap.b.triangle]) return "an empty voxel";
      if (differs(carom.distance(body, boxOf(gap.b.triangle, pose)).distance, gap.distance, error)) return "voxel";
      const overlaps = expected.distance === 0;
      if (carom.intersects(body, own) !== overlaps || carom.intersects(own, body) !== overlaps) return "intersects";
      if (carom.contacts(body, own).length > 0 !== overlaps) return "contacts";
      const move = carom.pushOut(body, own);
      if (!!move !== overlaps) return "pushOut";
      const isLeftIn = move && carom.contacts(convex.at(shifted(start, move)), other)[0]?.depth > error;
      if (isLeftIn) return "the move of pushOut";
      const motion = convex.moving(start, compose(pose, shifted(from, travel)));
      const [time, expectedTime] = [own, other].map((target) => carom.timeOfImpact(motion, target)?.time ?? 2);
      return differs(time, expectedTime, 1e-5) && "timeOfImpact";
    });
  });

  test("meets a mesh and other voxels as its boxes do, from inside too", () => {
    const small = new VoxelShape(gridOf([2, 2, 2], () => true, [0.04, 0.04, 0.04]));
    const pieces = [small, new carom.MeshShape(cubeMesh(0, 0.08))];
    const solid = new carom.HullShape(cubeMesh(0, 0.08));
    const cases = repeat(16, () => [shifted(randomRotation(random), somewhere(random)), random.point(1.5)]);
    expectNoFaults(cases, ([pose, travel], i) => {
      const body = pieces[i % 2].at(pose);
      const expected = carom.distance(solid.at(pose), boxes).distance;
      if (differs(carom.distance(shape, body).distance, expected, 1e-9)) return "distance";
      if (carom.intersects(body, shape) !== (expected === 0)) return "intersects";
      if (carom.contacts(body, shape).length > 0 !== (expected === 0)) return "contacts";
      const timeOf = (mover, target) =>
        carom.timeOfImpact(mover.moving(pose, shifted(pose, travel)), target)?.time ?? 2;
      return differs(timeOf(pieces[i % 2], shape), timeOf(solid, boxes), 1e-5) && "timeOfImpact";
    });
  });

  test("stops a swept sphere as its boxes do, and lists each voxel once", () => {
    const paths = repeat(20, () => repeat(2, () => somewhere(random)));
    const [found, expected] = [shape, boxes].map((target) => carom.sweepSphereBatch(target, paths.flat(2), 0.03));
    expectNoFaults(paths, (path, i) => {
      if (differs(Math.min(found.time[i], 2), Math.min(expected.time[i], 2), 1e-7)) return "time";
      const all = carom.sweepSphereAll(shape, ...path, 0.03);
      if ((all[0]?.time ?? Infinity) !== found.time[i]) return "the first of all";
      if (all[0]?.time === 0) return false;
      const touched = new Set(carom.sweepSphereAll(mesh, ...path, 0.03).map(({ b }) => owners[b.triangle]));
      return `${all.map(({ b }) => b.triangle)}` !== `${[...touched]}` && "the list";
    });
  });

  test("lists the voxels whose faces a body crosses", () => {
    const ball = new carom.SphereShape({ radius: 0.5 }).at({ position: [0.1, 0.2, 0.1] });
    const listOf = ({ count, pairs }) => repeat(count, (i) => pairs[2 * i + 1]);
    const expected = new Set(listOf(carom.intersections(ball, mesh)).map((triangle) => owners[triangle]));
    expect(listOf(carom.intersections(ball, shape))).toEqual([...expected]);
  });
});

test("an empty grid meets nothing", () => {
  const shape = new VoxelShape(gridOf([9, 3, 20], () => false));
  const ball = new carom.SphereShape({ radius: 5 });
  expect(shape.bounds).toEqual({ min: [0, 0, 0], max: [0, 0, 0] });
  for (const other of [ball, shape, new carom.MeshShape(cubeMesh(-1, 1))]) {
    const found = [carom.distance, carom.pushOut, carom.timeOfImpact, carom.intersects, carom.contacts];
    expect(found.map((query) => query(other, shape))).toEqual([null, null, null, false, []]);
  }
  const point = [1, 1, 1];
  const found = [carom.raycast(shape, point, point), carom.closestPoint(shape, point), carom.contains(shape, point)];
  expect(found).toEqual([null, null, false]);
});

test.each([
  [
    [8192, 1, 2],
    [0.1, 0.1, 0.1],
  ],
  [
    [1, 2, 8192],
    [1e-20, 1, 1e20],
  ],
  [
    [3, 8192, 1],
    [1e40, 1e-40, 1],
  ],
])("the last voxel of a grid of %j with cells of %j is where its number says", (size, cellSize) => {
  const last = size[0] * size[1] * size[2] - 1;
  const grid = gridOf(size, () => false, cellSize);
  grid.voxels[last] = 1;
  const shape = new VoxelShape(grid);
  const centre = placeOf(grid, last).map((value, k) => (value + 0.5) * cellSize[k]);
  expect(shape.bounds.max).toEqual(surfaceOf(grid).mesh.bounds.max);
  expect(carom.raycast(shape, centre.with(0, -cellSize[0]), [1, 0, 0]).triangle).toBe(last);
  const beside = repeat(3, (k) => centre.with(k, centre[k] - cellSize[k]));
  expect([...carom.containsBatch(shape, [centre, ...beside].flat())]).toEqual([1, 0, 0, 0]);
});
