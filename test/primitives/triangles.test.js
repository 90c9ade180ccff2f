import { CaromError, trianglesIntersect, trianglesIntersectBatch } from "carom";
import { expect, test } from "vitest";
import { toIntegers } from "../support/exact.js";
import * as exact from "../support/exact-vectors.js";
import { expectBothOutcomes, expectNoFaults } from "../support/expectations.js";
import { seededRandom } from "../support/random.js";
import { simplicesIntersect } from "../support/simplex-oracle.js";
import { chunks, repeat, times } from "../support/vectors.js";
import { FAMILIES, pairsOf } from "./triangle-pairs.js";

const PAIRS_PER_FAMILY = 7000;

function expectAnswers(pairs, expected) {
  const batch = trianglesIntersectBatch(pairs.flatMap(({ a, b }) => [...a, ...b].flat()));
  expect(batch.length).toBe(pairs.length);
  expectNoFaults(pairs, (pair, i) => {
    const [a, b] = [pair.a.flat(), pair.b.flat()];
    if (trianglesIntersect(a, b) !== expected[i]) return `should be ${expected[i]}`;
    if (trianglesIntersect(b, a) !== expected[i]) return `should be ${expected[i]} when swapped`;
    if (batch[i] !== Number(expected[i])) return `should be ${expected[i]} in a batch`;
  });
}

test.each(FAMILIES)("triangles %s get the exact answer, also one ulp off, at any scale and place", (_, family) => {
  const pairs = pairsOf(seededRandom(1), family, PAIRS_PER_FAMILY);
  const expected = pairs.map(({ a, b }) => simplicesIntersect(a, b));
  expectBothOutcomes(expected, 0.01);
  expectAnswers(pairs, expected);
});

/** Triangles in general position are apart if a plane through three of the six vertices has the rest on their sides. */
function someOfTwentyPlanesSeparates(a, b) {
  const points = toIntegers([...a, ...b]).integers;
  const triples = repeat(64, (bits) => repeat(6, (i) => i).filter((i) => (bits >> i) & 1)).filter(
    (t) => t.length === 3,
  );
  return triples.some((triple) => {
    const normal = exact.normalOf(triple.map((i) => points[i]));
    const sides = points.map(
      (point, i) => exact.dot(normal, exact.subtract(point, points[triple[0]])) * (i < 3 ? 1n : -1n),
    );
    return sides.every((side) => side >= 0n) || sides.every((side) => side <= 0n);
  });
}

test("triangles in general position intersect unless one of the twenty planes separates them", () => {
  const random = seededRandom(2);
  const pairs = repeat(3000, () => ({ a: repeat(3, () => random.point()), b: repeat(3, () => random.point()) }));
  const expected = pairs.map(({ a, b }) => !someOfTwentyPlanesSeparates(a, b));
  expectBothOutcomes(expected);
  expectAnswers(pairs, expected);
});

test.each([
  ["a touch at one point counts", [3, 3, 2, 1, 2, 1, 0, 2, 2], [2, 0, 2, 2, 3, 2, 0, 0, 3], true],
  ["a touch of two edges counts", [1, -2, 1, 2, 0, -1, -2, 1, -1], [0, 1, -2, 0, 0, 0, -1, 2, -2], true],
  [
    "a collapsed triangle beside another is apart",
    [-1, 0, 0, -1, -1, 0, -1, 1, 0],
    [-2, 1, -1, 2, -2, 1, 0, 1, -2],
    false,
  ],
  ["a triangle within another meets it", [0, 0, 0, 9, 0, 0, 0, 9, 0], [1, 1, 0, 2, 1, 0, 1, 2, 0], true],
  ["a triangle meets itself", [1, 2, 3, 4, 6, 5, 9, 7, 8], [1, 2, 3, 4, 6, 5, 9, 7, 8], true],
  ["a point meets itself", [1, 2, 3, 1, 2, 3, 1, 2, 3], [1, 2, 3, 1, 2, 3, 1, 2, 3], true],
  ["negative zero is zero", [0, 0, 0, 1, 0, 0, 0, 1, 0], [-0, -0, -0, -1, 0, 1, 0, -1, 1], true],
  ["the smallest subnormal is a gap", [0, 0, 0, 4, 0, 0, 0, 4, 0], [1, 1, Number.MIN_VALUE, 2, 1, 1, 1, 2, 1], false],
])("%s", (_, a, b, expected) => {
  expectAnswers([{ a: chunks(a, 3), b: chunks(b, 3) }], [expected]);
});

test.each([-300, -600, -1070, 300, 1000])("at a scale of 2^%d the answer is right or an error", (exponent) => {
  const random = seededRandom(3);
  const pairs = repeat(300, () =>
    chunks(
      repeat(6, () => times(random.gridPoint(2), 2 ** exponent)),
      3,
    ),
  );
  expectNoFaults(pairs, ([a, b]) => {
    try {
      if (trianglesIntersect(a.flat(), b.flat()) !== simplicesIntersect(a, b)) return "wrong";
    } catch (error) {
      if (!(error instanceof CaromError)) throw error;
    }
  });
});

test("a long batch of single-precision pairs overwrites all of `out`", () => {
  const random = seededRandom(4);
  const distinct = repeat(101, () => repeat(6, () => random.gridPoint(2)));
  const answers = distinct.map((points) => Number(simplicesIntersect(...chunks(points, 3))));
  const count = 60_000;
  const pairs = new Float32Array(18 * count);
  for (let i = 0; i < count; i++) pairs.set(distinct[i % distinct.length].flat(), 18 * i);
  const out = new Uint8Array(count).fill(9);
  expect(trianglesIntersectBatch(pairs, { out })).toBe(out);
  expect(out.findIndex((answer, i) => answer !== answers[i % answers.length])).toBe(-1);
});
