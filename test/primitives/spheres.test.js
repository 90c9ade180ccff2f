import { spheresOverlap } from "carom";
import { expect, test } from "vitest";
import { oneUlpOff, toIntegers } from "../support/exact.js";
import * as exact from "../support/exact-vectors.js";
import { expectBothOutcomes, expectNoFaults } from "../support/expectations.js";
import { seededRandom } from "../support/random.js";
import { add, distance, repeat } from "../support/vectors.js";

function expectExactAnswers(pairs) {
  const expected = pairs.map((pair) => {
    const [a, b] = toIntegers(pair).integers;
    const between = exact.subtract(a, b);
    return exact.dot(between, between) <= (a[3] + b[3]) ** 2n;
  });
  expectBothOutcomes(expected);
  expectNoFaults(pairs, ([a, b], i) => {
    if (spheresOverlap(a, b) !== expected[i] || spheresOverlap(b, a) !== expected[i]) return `should be ${expected[i]}`;
  });
}

test.each([
  ["small circles are apart", [2, -3, 0, 5], [4, 5, 0, 2], false],
  ["large circles overlap", [4, 3, 0, Math.sqrt(17)], [-2, 5, 0, Math.sqrt(33)], true],
  ["distant spheres are apart", [-2, -5, 1, Math.sqrt(5)], [9, 0, -3, Math.sqrt(7)], false],
  ["spheres that touch overlap", [0, 0, 0, 3], [2, 3, 6, 4], true],
  ["a sphere overlaps one inside it", [0, 0, 0, 10], [1, 1, 1, 1], true],
  ["a point overlaps itself", [1, 2, 3, 0], [1, 2, 3, 0], true],
  ["two points are apart however close", [0, 0, 0, 0], [0, 1e-200, 0, 0], false],
])("%s", (_, a, b, expected) => {
  expect([spheresOverlap(a, b), spheresOverlap(b, a)]).toEqual([expected, expected]);
});

test.each([2 ** -90, 1, 2 ** 90])("random spheres overlap as exact arithmetic says at scale %d", (scale) => {
  const random = seededRandom(6);
  expectExactAnswers(repeat(1000, () => repeat(2, () => [...random.point(scale), random.between(0, scale)])));
});

test.each([0, 2 ** 40])("spheres that touch, or are one ulp from it, get the exact answer at %d", (shift) => {
  const random = seededRandom(7);
  const wholeDiagonals = [
    [1, 2, 2, 3],
    [2, 3, 6, 7],
    [4, 4, 7, 9],
    [0, 3, 4, 5],
    [0, 0, 2, 2],
  ];
  const pairs = repeat(500, () => {
    const [x, y, z, diagonal] = random.pick(wholeDiagonals);
    const centre = add(random.gridPoint(3), [shift, shift, shift]);
    const radius = random.integer(1, diagonal - 1);
    return [
      [...centre, radius],
      [...add(centre, random.shuffled([x, y, z])), diagonal - radius],
    ];
  });
  expectExactAnswers([...pairs, ...pairs.map((pair) => oneUlpOff(random, pair))]);
});

test("spheres that touch but for rounding get the exact answer", () => {
  const random = seededRandom(8);
  const pairs = repeat(1000, () => {
    const [a, b, fraction] = [random.point(), random.point(), random.between(0, 1)];
    return [
      [...a, fraction * distance(a, b)],
      [...b, (1 - fraction) * distance(a, b)],
    ];
  });
  expectExactAnswers(pairs);
});
