import {
  CompoundShape,
  closestPointBatch,
  containsBatch,
  decompose,
  HullShape,
  MeshShape,
  memoryUsage,
  signedDistance,
} from "carom";
import { expect, test } from "vitest";
import { hasData, readObj } from "../support/data.js";
import { toIntegers } from "../support/exact.js";
import * as exact from "../support/exact-vectors.js";
import {
  baked,
  boxMesh,
  copiesOf,
  cubeMesh,
  gridMesh,
  inSinglePrecision,
  joined,
  latticeSoup,
  mapFaces,
  mapVertices,
  randomSoup,
  soupOf,
  sphereMesh,
  trianglesOf,
  verticesOf,
} from "../support/meshes.js";
import { randomRigid } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import {
  add,
  boundsOf,
  chunks,
  dot,
  normalOf,
  repeat,
  sizeOf,
  subtract,
  times,
  weightedSum,
} from "../support/vectors.js";
import { blocks, torusMesh } from "./solids.js";

function hullsOf(data, options) {
  const mesh = new MeshShape(data);
  const compound = decompose(mesh, options);
  const hulls = compound.parts.map(({ shape }) => shape.toMeshData());
  compound.dispose();
  mesh.dispose();
  return hulls;
}

/** Tells exactly whether one of the hulls, which have volume, holds the mean of some points by whole weights. */
function coverOf(hulls) {
  const solids = hulls.map((hull) => ({ ...boundsOf(verticesOf(hull)), faces: trianglesOf(hull) }));
  function isBehind(face, points, weights, rough) {
    const [a, b, c] = face;
    const offsets = [subtract(b, a), subtract(c, a), subtract(rough, a)];
    const height = dot(normalOf(face), offsets[2]);
    const [first, second, third] = offsets.map((offset) => Math.hypot(...offset));
    if (Math.abs(height) > 1e-13 * first * second * (third + Math.hypot(...a))) return height < 0;
    const { integers } = toIntegers([...face, ...points]);
    const spokes = integers.slice(3).map((point) => exact.subtract(point, integers[0]));
    return (
      exact.dot(
        exact.normalOf(integers),
        exact.weightedSum(
          spokes,
          weights.map((weight) => BigInt(16 * weight)),
        ),
      ) <= 0n
    );
  }
  return (points, weights = [1]) => {
    const rough = weightedSum(points, weights);
    const slack = 1e-14 * Math.hypot(...rough);
    const isNear = ({ min, max }) => rough.every((value, i) => value >= min[i] - slack && value <= max[i] + slack);
    return solids.some((solid) => isNear(solid) && solid.faces.every((face) => isBehind(face, points, weights, rough)));
  };
}

/** The furthest that samples on and in the hulls are from the mesh, or from its solid. */
function concavityOf(mesh, hulls, random) {
  const samples = hulls.flatMap((hull) => {
    const [vertices, faces] = [verticesOf(hull), trianglesOf(hull)];
    const between = (count) =>
      weightedSum(
        repeat(count, () => random.pick(vertices)),
        random.weights(count),
      );
    const onFaces = faces.map((face) => weightedSum(face, random.weights(3)));
    return [...vertices, ...onFaces, ...repeat(200, (i) => between(2 + (i % 3)))].flat();
  });
  const inside = mesh.solid ? containsBatch(mesh, samples) : [];
  return closestPointBatch(mesh, samples).distance.reduce(
    (most, gap, i) => (inside[i] ? most : Math.max(most, gap)),
    0,
  );
}

/** Checks the cover, and the tolerance unless there are `maxParts`. Returns the hulls. */
function expectSound(data, options = {}) {
  const random = seededRandom(1);
  const { tolerance = 0.02 * sizeOf(verticesOf(data)), maxParts = 64 } = options;
  const hulls = hullsOf(data, options);
  const mesh = new MeshShape(data);
  const covers = coverOf(hulls);
  const triangles = trianglesOf(data);
  const onEdge = () => random.shuffled([...random.weights(2), 0]);
  const spots = repeat(400, (i) => [random.pick(triangles), i % 2 ? random.weights(3) : onEdge()]);
  expect(spots.filter(([triangle, weights]) => !covers(triangle, weights))).toEqual([]);
  if (mesh.solid) {
    const { min, max } = mesh.bounds;
    const points = repeat(600, () => min.map((low, axis) => random.between(low, max[axis])));
    const inside = containsBatch(mesh, points.flat());
    expect(points.filter((point, i) => inside[i] && !covers([point]))).toEqual([]);
  }
  expect(hulls.length).toBeLessThanOrEqual(maxParts);
  if (hulls.length < maxParts) expect(concavityOf(mesh, hulls, random)).toBeLessThanOrEqual(tolerance);
  mesh.dispose();
  return hulls;
}

const TORUS = torusMesh(0.3, 24, 10);
const SPHERE = sphereMesh(3);
const L = blocks(["#..", "#..", "###"]);

test("a convex mesh is one hull of its own vertices, however fine the tolerance", () => {
  const tilt = randomRigid(seededRandom(2));
  for (const data of [cubeMesh(0, 1), baked(boxMesh([0, 0, 0], [9, 1, 0.01]), tilt), sphereMesh(4)]) {
    for (const tolerance of [undefined, 1e-8]) {
      const hulls = hullsOf(data, { tolerance });
      expect(hulls.map((hull) => verticesOf(hull).sort())).toEqual([verticesOf(data).sort()]);
    }
  }
  expect(hullsOf(baked(gridMesh(6), tilt), { tolerance: 1e-8 })).toHaveLength(1);
  expect(hullsOf(gridMesh(100))).toHaveLength(1);
});

test.each([
  ["an L", L, 2],
  ["a U", blocks(["#..#", "#..#", "####"]), 3],
  ["a T", blocks(["#####", "..#..", "..#.."]), 2],
  ["a frame", blocks(["####", "#..#", "#..#", "####"]), 4],
  ["a thin U", mapVertices(blocks(["#..#", "#..#", "####"]), ([x, y, z]) => [x, y, z / 8]), 3],
  ["a stair", blocks(["#..", "##.", "###"]), 3],
  ["two boxes apart", joined(cubeMesh(0, 1), cubeMesh(2, 4)), 2],
  ["a box with a sealed hollow off its centre", joined(cubeMesh(0, 9), cubeMesh(1, 3)), 6],
])("%s falls into its boxes, also when it is rotated and rounded to f32", (_, data, count) => {
  const rotated = inSinglePrecision(baked(data, randomRigid(seededRandom(count))));
  expect(expectSound(data)).toHaveLength(count);
  expect(expectSound(rotated, { tolerance: 1e-3 })).toHaveLength(count);
});

test("a table takes at most one part more than its top and its legs", () => {
  expect(expectSound(blocks(["###", "###", "###"], ["#.#", "...", "#.#"])).length).toBeLessThanOrEqual(6);
});

test("a torus keeps its hole, and gets more parts for a finer tolerance", () => {
  const [coarse, fine] = [0.2, 0.05].map((tolerance) => expectSound(TORUS, { tolerance }));
  expect(coverOf(coarse)([[0, 0, 0]])).toBe(false);
  expect(coarse.length).toBeLessThanOrEqual(8);
  expect(fine.length).toBeGreaterThan(coarse.length);
  expect(fine.length).toBeLessThanOrEqual(16);
});

test("maxParts stops the cutting, and the cover holds all the same", () => {
  for (const maxParts of [1, 2, 5]) expect(expectSound(TORUS, { tolerance: 1e-300, maxParts })).toHaveLength(maxParts);
});

test.each([
  ["a bowl", mapFaces(SPHERE, (face) => (face.every((i) => SPHERE.positions[3 * i + 2] <= 0) ? face : []))],
  ["an open box", mapFaces(cubeMesh(0, 1), (face, i) => (i < 10 ? face : []))],
  ["a wavy sheet", gridMesh(10, (x, y) => Math.sin(x) + Math.cos(y))],
  ["a flat ring", mapFaces(gridMesh(3), (face, i) => (i >> 1 === 4 ? [] : face))],
  [
    "a tilted flat L",
    baked(
      mapFaces(gridMesh(2), (face, i) => (i < 6 ? face : [])),
      randomRigid(seededRandom(3)),
    ),
  ],
  ["a soup", randomSoup(seededRandom(4), 12)],
  ["a soup with collapsed triangles", latticeSoup(seededRandom(5), 14)],
  ["two dashes on a line", soupOf([0, 5].map((x) => repeat(3, (i) => [x + i, x + i, 0])))],
  ["two points", soupOf([0, 1].map((x) => repeat(3, () => [x, 0, 0])))],
  ["a torus with its faces flipped at random", mapFaces(TORUS, (face, i) => (i % 3 ? face : face.reverse()))],
])("%s is covered within the tolerance", (_, data) => {
  const hulls = expectSound(data, { tolerance: 0.04 * sizeOf(verticesOf(data)), maxParts: 200 });
  expect(hulls.length).toBeGreaterThan(1);
  expect(hulls.length).toBeLessThan(60);
});

test("a point, a segment or a triangle is its own hull, and an empty mesh has none", () => {
  for (const corners of [
    [[0, 0, 0]],
    [[1, 2, 3]],
    chunks([0, 0, 0, 1, 2, 3], 3),
    chunks([0, 0, 0, 1, 2, 3, 4, 0, 1], 3),
  ]) {
    const triangle = repeat(3, (i) => corners[i % corners.length]);
    for (const copies of [1, 2]) {
      const hulls = hullsOf(copiesOf(triangle, copies), { tolerance: 1e-6 });
      expect(hulls.map((hull) => verticesOf(hull))).toEqual([corners]);
    }
  }
  expect(hullsOf({ positions: [] })).toEqual([]);
});

test("the hulls are the same on every run and at every scale, and sound far from the origin", () => {
  const ring = torusMesh(0.3, 8, 4);
  const hulls = hullsOf(ring);
  for (const scale of [1, 2 ** -90, 2 ** 90]) {
    const scaled = (data) => mapVertices(data, (point) => times(point, scale));
    expect(hullsOf(scaled(ring))).toEqual(hulls.map(scaled));
  }
  expect(expectSound(mapVertices(ring, (point) => add(point, [5e5, -1e8, 0]))).length).toBeLessThanOrEqual(16);
});

test.skipIf(!hasData("meshes/spot.obj"))("spot is covered within the default tolerance", () => {
  expect(expectSound(readObj("meshes/spot.obj")).length).toBeLessThan(40);
});

test("the hulls can be used, and disposing of the compound frees them unless another compound has them", () => {
  const mesh = new MeshShape(L);
  expect(signedDistance(mesh, [0.5, 0.5, 0.5])).toBeLessThan(0);
  const before = memoryUsage().usedBytes;
  const compound = decompose(mesh);
  const [{ shape }] = compound.parts;
  expect(compound).toBeInstanceOf(CompoundShape);
  expect(shape).toBeInstanceOf(HullShape);
  const other = new CompoundShape([shape.at({ scale: [1, 2, 3] })]);
  compound.dispose();
  expect(() => shape.bounds).toThrow(expect.objectContaining({ code: "DISPOSED" }));
  expect(memoryUsage().usedBytes).toBeGreaterThan(before);
  other.dispose();
  expect(memoryUsage().usedBytes).toBe(before);
  mesh.dispose();
});

test("bad arguments are refused", () => {
  const mesh = new MeshShape(L);
  const refusal = (code, words) => expect.objectContaining({ code, message: expect.stringContaining(words) });
  for (const tolerance of [0, -1, NaN, Infinity, "1", null]) {
    expect(() => decompose(mesh, { tolerance })).toThrow(refusal("INVALID_INPUT", "tolerance"));
  }
  for (const maxParts of [0, -1, 1.5, NaN, Infinity, "1"]) {
    expect(() => decompose(mesh, { maxParts })).toThrow(refusal("INVALID_INPUT", "maxParts"));
  }
  expect(() => decompose(mesh, 3)).toThrow(refusal("INVALID_INPUT", "options"));
  for (const other of [L, mesh.at({}), undefined])
    expect(() => decompose(other)).toThrow(refusal("INVALID_INPUT", "mesh"));
  mesh.dispose();
  expect(() => decompose(mesh)).toThrow(refusal("DISPOSED", "mesh"));
});
