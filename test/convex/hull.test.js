import { HullShape, memoryUsage } from "carom";
import { expect, test } from "vitest";
import { toIntegers } from "../support/exact.js";
import { add, cross, dot, isZero, normalOf, subtract } from "../support/exact-vectors.js";
import { expectNoFaults } from "../support/expectations.js";
import { seededRandom } from "../support/random.js";
import { chunks, repeat, times } from "../support/vectors.js";
import { CLOUDS } from "./clouds.js";

function meshOfHull(points) {
  const hull = new HullShape({ positions: points.flat() });
  const { positions, indices } = hull.toMeshData();
  hull.dispose();
  return { corners: chunks(positions, 3), triangles: chunks(indices, 3) };
}

function segmentFault(points, [a, b = a, extra]) {
  if (extra) return "three corners have no triangle";
  const along = subtract(b, a);
  const isOn = (p) => isZero(cross(subtract(p, a), along)) && dot(subtract(p, a), subtract(p, b)) <= 0n;
  return points.every(isOn) ? undefined : "a point is off the segment";
}

function closureFault(cornerCount, triangles) {
  const edges = new Set(triangles.flatMap((t) => t.map((from, k) => from * cornerCount + t[(k + 1) % 3])));
  if (triangles.length !== 2 * cornerCount - 4) return "it is no sphere";
  if (edges.size !== 3 * triangles.length) return "an edge is used twice";
  const hasTwin = (edge) => edges.has((edge % cornerCount) * cornerCount + Math.floor(edge / cornerCount));
  return [...edges].every(hasTwin) ? undefined : "it is open";
}

/** Each corner must be the only point that is furthest along the sum of the normals round it. */
function solidFault(points, corners, triangles) {
  const normals = triangles.map((triangle) => normalOf(triangle.map((i) => corners[i])));
  if (normals.some(isZero)) return "a triangle has no area";
  const walls = triangles.map((triangle, t) => ({ normal: normals[t], on: triangle }));
  if (points.every((p) => dot(normals[0], subtract(p, corners[triangles[0][0]])) === 0n)) {
    // The edges that only one triangle of a side has are the boundary.
    const side = triangles.filter((_, t) => dot(normals[t], normals[0]) > 0n);
    const edges = side.flatMap((t) => t.map((from, k) => [from, t[(k + 1) % 3]]));
    const boundary = edges.filter(([a, b]) => !edges.some(([c, d]) => a === d && b === c));
    walls.length = 0;
    for (const [a, b] of boundary)
      walls.push({ normal: cross(subtract(corners[b], corners[a]), normals[0]), on: [a, b] });
  }
  const outwards = corners.map(() => [0n, 0n, 0n]);
  for (const { normal, on } of walls) {
    const top = dot(normal, corners[on[0]]);
    if (points.some((p) => dot(normal, p) > top)) return "a point is outside";
    for (const i of on) outwards[i] = add(outwards[i], normal);
  }
  const isCorner = (c, i) => corners.every((other, k) => k === i || dot(outwards[i], subtract(other, c)) < 0n);
  return corners.every(isCorner) ? undefined : "a vertex is no corner";
}

function hullFault(points) {
  const { corners, triangles } = meshOfHull(points);
  const numbers = corners.map((corner) => points.findIndex((point) => isZero(subtract(point, corner))));
  if (numbers.some((number, i) => number <= (numbers[i - 1] ?? -1))) return "the corners are not in the points' order";
  const { integers } = toIntegers(points);
  const exactCorners = numbers.map((number) => integers[number]);
  if (triangles.length === 0) return segmentFault(integers, exactCorners);
  return closureFault(corners.length, triangles) ?? solidFault(integers, exactCorners, triangles);
}

test.each(CLOUDS)("the hull of points %s is exact, and has only true corners", (_, make) => {
  const random = seededRandom(1);
  const clouds = [1, 2, 3, 4, 5, 6, 8, 12, 20, 30, 60, 90].map((count) => random.shuffled(make(random, count)));
  expectNoFaults(clouds, hullFault);
});

test.each([2 ** -1000, 2 ** -300, 2 ** -90, 2 ** 90, 2 ** 190])("hulls are exact at scale %d", (scale) => {
  const random = seededRandom(2);
  expectNoFaults(
    CLOUDS.map(([, make]) => make(random, 24).map((point) => times(point, scale))),
    hullFault,
  );
});

test("hulls are exact far from the origin", () => {
  const random = seededRandom(3);
  expectNoFaults(
    CLOUDS.map(([, make]) => make(random, 40).map((point) => add(point, [500000.123, -(2 ** 40), 7]))),
    hullFault,
  );
});

test("a grid of 27,000 points has eight corners, and every point of a paraboloid is one", () => {
  const grid = repeat(27000, (i) => [i % 30, Math.floor(i / 30) % 30, Math.floor(i / 900)]);
  expect(meshOfHull(grid).corners).toEqual(grid.filter((point) => point.every((value) => value % 29 === 0)));
  const bowl = grid.slice(0, 900).map(([x, y]) => [x, y, x * x + y * y]);
  const { corners, triangles } = meshOfHull(bowl);
  expect(corners).toEqual(bowl);
  expect(closureFault(900, triangles)).toBeUndefined();
});

test("a hull shows its kind and radius, and its bounds include the radius", () => {
  const hull = new HullShape({ positions: Float32Array.of(9, 1, 2, 3, 9, 4, 0, 5), stride: 4, offset: 1, radius: 0.5 });
  expect(hull).toMatchObject({ kind: "hull", radius: 0.5, bounds: { min: [0.5, -0.5, 2.5], max: [4.5, 2.5, 5.5] } });
  expect(hull.toMeshData()).toEqual({ positions: Float64Array.of(1, 2, 3, 4, 0, 5), indices: new Uint32Array(0) });
  expect(() => hull.at({ scale: [1, 2, 1] })).toThrow(/uniform scale/);
  expect(new HullShape({ positions: [1, 2, 3] }).at({ scale: [1, 2, 1] }).shape.radius).toBe(0);
  hull.dispose();
  expect(() => hull.toMeshData()).toThrow(expect.objectContaining({ code: "DISPOSED" }));
});

test.each([
  [undefined, "INVALID_INPUT", /data/],
  [{ positions: [] }, "INVALID_INPUT", /one point/],
  [{ positions: [1, 2] }, "INVALID_INPUT", /multiple of 3/],
  [{ positions: [0, 0, 0, 0, 0, 0, NaN, 0], stride: 4, offset: 1 }, "INVALID_INPUT", /positions\[6\].*NaN/],
  [{ positions: [0, 1e61, 0] }, "TOO_LARGE", /positions\[1\]/],
  [{ positions: [0, 0, 0], radius: -1 }, "INVALID_INPUT", /radius/],
  [{ positions: { length: 3 * (2 ** 22 + 1) } }, "TOO_LARGE", /positions/],
])("a hull of %j is refused, and leaks nothing", (data, code, message) => {
  const before = memoryUsage().usedBytes;
  expect(() => new HullShape(data)).toThrow(expect.objectContaining({ code, message: expect.stringMatching(message) }));
  expect(memoryUsage().usedBytes).toBe(before);
});
