import { boxesOverlap } from "carom";
import { expect, test } from "vitest";
import { expectBothOutcomes, expectNoFaults } from "../support/expectations.js";
import { seededRandom } from "../support/random.js";
import { repeat } from "../support/vectors.js";

test.each([
  ["rectangles that share a corner region overlap", [-1, -3, 0, 3, 5, 0], [2, -4, 0, 8, 10, 0], true],
  ["rectangles given by other corners are apart", [-3, 1, 0, 5, -2, 0], [8, 3, 0, 4, 5, 0], false],
  ["boxes with flush sides overlap", [2, 5, 7, 4, 9, 8], [-1, 5, 4, 3, 6, 8], true],
  ["boxes that touch at a corner overlap", [0, 0, 0, 1, 1, 1], [1, 1, 1, 2, 2, 2], true],
  ["boxes one ulp apart are apart", [0, 0, 0, 1, 1, 1], [0, 1 + Number.EPSILON, 0, 1, 2, 1], false],
  ["boxes a subnormal apart are apart", [0, 0, -1, 1, 1, 0], [0, 0, Number.MIN_VALUE, 1, 1, 1], false],
  ["a box overlaps a point inside it", [0, 0, 0, 2, 2, 2], [1, 1, 1, 1, 1, 1], true],
])("%s", (_, a, b, expected) => {
  expect([boxesOverlap(a, b), boxesOverlap(b, a)]).toEqual([expected, expected]);
});

test.each([
  [1, 0],
  [2 ** -90, 0],
  [2 ** 90, 0],
  [1, 2 ** 52],
])("grid boxes overlap when they share a grid point, at scale %d and %d from the origin", (scale, shift) => {
  const random = seededRandom(9);
  const pairs = repeat(2000, () => repeat(2, () => [...random.gridPoint(2), ...random.gridPoint(2)]));
  const holds = (box, axis, value) => (box[axis] - value) * (box[axis + 3] - value) <= 0;
  const expected = pairs.map((pair) =>
    [0, 1, 2].every((axis) => [-2, -1, 0, 1, 2].some((value) => pair.every((box) => holds(box, axis, value)))),
  );
  expectBothOutcomes(expected);
  expectNoFaults(pairs, (pair, i) => {
    const [a, b] = pair.map((box) => box.map((value) => value * scale + shift));
    if (boxesOverlap(a, b) !== expected[i]) return `should be ${expected[i]}`;
  });
});
