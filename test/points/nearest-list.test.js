// `closestPointAll`, against a sorted list of the distances to everything.
import * as carom from "carom";
import { expect, test } from "vitest";
import { distanceToTriangle } from "../narrowphase/convex-oracle.js";
import { BOUNDED_KINDS, halfSpace, RANDOM_SOLIDS, SETTINGS, shapeOf } from "../narrowphase/solids.js";
import { expectNoFaults } from "../support/expectations.js";
import { bumpySphere, copiesOf, cubeMesh, trianglesOf } from "../support/meshes.js";
import { compose, POSES, randomRigid, scaling, transform } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import {
  add,
  chunks,
  distance,
  dot,
  length,
  lerp,
  magnitudeOf,
  normalOf,
  repeat,
  subtract,
  times,
  unit,
} from "../support/vectors.js";
import { gridOf, surfaceOf } from "../support/voxels.js";

const { CompoundShape, closestPoint, closestPointAll, MeshShape, World } = carom;

/**
 * `distances` are the oracle's, by element, and Infinity for one that is not there. The whole list must agree with
 * them, and each limit must cut it short.
 */
function expectList(target, query, distances, slack) {
  const all = closestPointAll(target, query, { maxDistance: Infinity });
  const present = [...distances.keys()].filter((id) => distances[id] < Infinity);
  expect(all.map(({ triangle }) => triangle).sort((a, b) => a - b)).toEqual(present);
  expectNoFaults(all, (found, i) => {
    const last = all[i - 1];
    if (last && (last.distance - found.distance || last.triangle - found.triangle) >= 0) return "not sorted";
    const errors = [distances[found.triangle], distance(found.point, query)].map((x) => Math.abs(x - found.distance));
    return !(Math.max(...errors) <= slack) && `off by ${errors}`;
  });
  expect(closestPoint(target, query)).toMatchObject(all[0]);
  for (const limit of [0, 1, 7, all.length + 1]) {
    expect(JSON.stringify(closestPointAll(target, query, { limit }))).toBe(JSON.stringify(all.slice(0, limit)));
  }
  const maxDistance = all[9].distance;
  const near = all.filter((found) => found.distance <= maxDistance);
  expect(closestPointAll(target, query, { maxDistance })).toEqual(near);
  expect(closestPointAll(target, query, { maxDistance, limit: 50 })).toEqual(near.slice(0, 50));
}

test.each(POSES)("it lists the triangles of a mesh %s", (_, makePose) => {
  const random = seededRandom(1920);
  const [mesh, pose] = [bumpySphere(random, 2), makePose(random)];
  const body = new MeshShape(mesh).at(pose);
  const triangles = trianglesOf(mesh, pose);
  for (const query of [transform(pose, random.point(1.5)), triangles[5][0]]) {
    const distances = triangles.map((triangle) => distanceToTriangle(query, triangle));
    expectList(body, query, distances, 1e-9 * magnitudeOf(triangles.flat()));
  }
});

test.each([
  ["points", 1, 0],
  ["balls", 1, 0.15],
  ["segments", 2, 0],
  ["capsules", 2, 0.15],
])("it lists %s by the distance to each one's surface, and the nearest has its normal", (_, corners, radius) => {
  const random = seededRandom(1922);
  const Type = corners === 1 ? carom.PointCloudShape : carom.LinesShape;
  for (const [, makeSetting] of SETTINGS) {
    const { pose, scale, rounding } = makeSetting(random);
    const vertices = repeat(60 * corners, () => random.point());
    const body = new Type({ positions: vertices.flat(), radius }).at(pose);
    const query = transform(pose, add(vertices[7], random.point(0.1)));
    const offsets = chunks(vertices, corners).map((ends) => {
      const [a, b] = [ends[0], ends.at(-1)].map((end) => subtract(query, transform(pose, end)));
      const along = subtract(a, b);
      return lerp(a, b, Math.min(1, Math.max(0, dot(a, along) / dot(along, along) || 0)));
    });
    const distances = offsets.map((offset) => Math.abs(length(offset) - scale * radius));
    expectList(body, query, distances, scale * (1e-12 + rounding));
    const { triangle, normal, barycentric } = closestPoint(body, query);
    expect(distance(normal, unit(offsets[triangle]))).toBeLessThan(1e-12 + 100 * rounding);
    expect(barycentric).toEqual([0, 0]);
    expect([...carom.closestPointBatch(new CompoundShape([body]), query, { include: ["normal"] }).normal]).toEqual(
      normal,
    );
  }
});

test("it lists the triangles of a height field, but for its holes, and each exposed voxel once", () => {
  const random = seededRandom(1923);
  const pose = compose(randomRigid(random), scaling(1, -2, 0.5));
  const holes = repeat(42, (cell) => Number(cell % 5 === 0));
  const field = new carom.HeightFieldShape({
    columns: 8,
    rows: 7,
    heights: repeat(56, () => random.between(0, 2)),
    holes,
  });
  const cells = [...holes.keys()].filter((cell) => !holes[cell]);
  const grid = gridOf([9, 4, 4], () => random.integer(0, 5) > 0, [0.5, 1, 0.25]);
  const surface = surfaceOf(grid);
  for (const [shape, mesh, ids] of [
    [field, field.toMeshData(), cells.flatMap((cell) => [2 * cell, 2 * cell + 1])],
    [new carom.VoxelShape(grid), surface.mesh.toMeshData(), surface.owners],
  ]) {
    const triangles = trianglesOf(mesh, pose);
    const same = new MeshShape(mesh).at(pose);
    for (const query of repeat(4, () => transform(pose, add([2, 2, 1], random.point(2))))) {
      const distances = repeat(Math.max(...ids) + 1, () => Infinity);
      for (const [i, id] of ids.entries())
        distances[id] = Math.min(distances[id], distanceToTriangle(query, triangles[i]));
      expectList(shape.at(pose), query, distances, 1e-12);
      const { normal, point } = closestPoint(shape.at(pose), query);
      const touched = closestPointAll(same, point, { maxDistance: 1e-12 }).map(({ triangle }) => triangles[triangle]);
      // The pose is a mirror, so the front is on the clockwise side.
      expect(touched.some((triangle) => distance(normal, times(unit(normalOf(triangle)), -1)) < 1e-12)).toBe(true);
    }
  }
});

test("a list that is longer than the first guess is whole, and ties go by number", () => {
  const [triangle] = trianglesOf(cubeMesh(0, 1));
  const pile = new MeshShape(copiesOf(triangle, 17_000));
  for (const [options, count] of [
    [{ maxDistance: 9 }, 17_000],
    [{ limit: 16_500 }, 16_500],
    [{ limit: 3 }, 3],
  ]) {
    const list = closestPointAll(pile, [2, 3, 4], options);
    expect([list.length, list.every((found, i) => found.triangle === i)]).toEqual([count, true]);
  }
});

test("it lists each part of a compound once, and each body of a World that passes the filter", () => {
  const random = seededRandom(1921);
  const somewhere = (shape) => shape.at(randomRigid(random, 3));
  const solids = () => BOUNDED_KINDS.map((kind) => somewhere(shapeOf(RANDOM_SOLIDS[kind](random))));
  const mesh = new MeshShape(bumpySphere(random, 1));
  const empty = new MeshShape({ positions: [] });
  const nested = new CompoundShape([...solids(), somewhere(mesh)]);
  const bodies = [nested, empty, ...solids(), somewhere(mesh), somewhere(nested), shapeOf(halfSpace())];
  const compound = new CompoundShape(bodies);
  const world = new World();
  for (const [id, body] of bodies.entries()) world.add(body, { group: id === 3 ? 2 : 1 });
  for (const query of repeat(8, () => random.point(3))) {
    const each = bodies
      .flatMap((body, id) => (body === empty ? [] : { ...closestPoint(body, query), id }))
      .sort((a, b) => a.distance - b.distance);
    const summary = (list, key) => list.map((found) => [found[key], found.triangle, found.distance.toFixed(9)]);
    for (const limit of [1, 3, 99]) {
      expect(summary(closestPointAll(compound, query, { limit }), "part")).toEqual(summary(each.slice(0, limit), "id"));
      const listed = closestPointAll(world, query, { limit, mask: 1, exclude: [4] });
      const expected = each.filter(({ id }) => id !== 3 && id !== 4).slice(0, limit);
      expect(summary(listed, "body")).toEqual(summary(expected, "id"));
      expectNoFaults(
        listed,
        ({ part, point }, i) => part !== expected[i].part || !(distance(point, expected[i].point) < 1e-9),
      );
    }
  }
  expect(closestPointAll(shapeOf(halfSpace()), [1, 2, 3], { limit: 5 })).toEqual([
    { distance: 2, point: [1, 0, 3], triangle: -1, part: -1, body: -1 },
  ]);
  for (const nothing of [empty, new World(), new CompoundShape([])])
    expect(closestPointAll(nothing, [0, 0, 0], { limit: 5 })).toEqual([]);
});

test.each([
  [undefined, /maxDistance or a limit/],
  [{ mask: 1 }, /maxDistance or a limit/],
  [{ limit: 1.5 }, /limit/],
  [{ maxDistance: NaN }, /maxDistance/],
  [{ maxDistance: 1, maxCount: 3 }, /limit/],
])("the options %j are refused", (options, message) => {
  const ask = () => closestPointAll(new MeshShape(cubeMesh(0, 1)), [0, 0, 0], options);
  expect(ask).toThrow(expect.objectContaining({ code: "INVALID_INPUT", message: expect.stringMatching(message) }));
});
