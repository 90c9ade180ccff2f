import { mergeParts } from "carom/io";
import { expect, test } from "vitest";
import { cubeMesh, inSinglePrecision, trianglesOf, verticesOf } from "../support/meshes.js";
import { volumeOf } from "./writers.js";

const cube = inSinglePrecision(cubeMesh(0, 1));
const partAt = ([x, y, z], shift = 0) => ({
  ...cube,
  name: "",
  matrix: Float64Array.of(0, x, 0, 0, 0, 0, y, 0, z, 0, 0, 0, shift, 0, 0, 1),
});
const unmoved = { ...cube, name: "", matrix: Float64Array.of(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1) };
const merge = (...parts) => mergeParts({ parts, warnings: [] });

test("parts are placed in f64, in their order", () => {
  const far = partAt([1, 2, 3], 1e9 + 0.1);
  expect(trianglesOf(merge(unmoved, far))).toEqual([...trianglesOf(cube), ...trianglesOf(cube, [...far.matrix])]);
});

test.each([
  [-1, 2, 3],
  [-1, -2, 3],
  [-1, -2, -3],
])("the outside stays outside under the scale %d, %d, %d", (...scale) => {
  expect(volumeOf(trianglesOf(merge(unmoved, partAt(scale, 5))))).toBeCloseTo(7, 12);
});

test("unmoved f32 stays f32, in arrays of its own", () => {
  const merged = merge(unmoved);
  expect(merged.positions).toBeInstanceOf(Float32Array);
  expect(merged.positions.buffer).not.toBe(cube.positions.buffer);
  expect(verticesOf(merged)).toEqual(verticesOf(cube));
  expect(merge().indices.length).toBe(0);
});

test.each([
  [{ indices: [0, 1, 8] }, /parts\[1\].indices\[2\]/],
  [{ positions: [0, 1] }, /parts\[1\].positions.length/],
  [{ matrix: [1] }, /parts\[1\].matrix must be 16/],
  [{ matrix: new Float64Array(16).fill(Number.NaN) }, /parts\[1\].matrix\[0\]/],
])("a part with %j is refused", (fields, message) => {
  expect(() => merge(unmoved, { ...unmoved, ...fields })).toThrow(message);
});

test("instances past the limit are refused before memory is taken", () => {
  const large = { ...unmoved, indices: new Uint32Array(3 << 16) };
  expect(() => merge(...Array(5000).fill(large))).toThrow(expect.objectContaining({ code: "TOO_LARGE" }));
});
