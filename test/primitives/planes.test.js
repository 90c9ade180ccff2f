import { intersectLinePlane, pointPlaneDistance } from "carom";
import { describe, expect, test } from "vitest";
import { oneUlpOff, quotient, toIntegers } from "../support/exact.js";
import * as exact from "../support/exact-vectors.js";
import { differs, expectNear, expectNoFaults } from "../support/expectations.js";
import { seededRandom } from "../support/random.js";
import { add, cross, distance, dot, isZero, lerp, magnitudeOf, repeat, subtract, times } from "../support/vectors.js";

const SCALES_AND_NORMAL_LENGTHS = [
  [1, 1],
  [2 ** -90, 1],
  [2 ** 90, 1],
  [1, 1e-200],
  [1, 1e50],
];

describe("pointPlaneDistance", () => {
  test("is positive on the side that the normal points to, and zero on the plane", () => {
    const plane = [2, 3, 6, 14];
    expect(pointPlaneDistance([3, 5, 7], plane)).toBeCloseTo(7, 13);
    expect(pointPlaneDistance({ x: 0, y: 0, z: 0 }, plane)).toBeCloseTo(-2, 13);
    expect(Math.abs(pointPlaneDistance([1, 2, 1], plane))).toBe(0);
  });

  test.each(SCALES_AND_NORMAL_LENGTHS)("finds a planted height at scale %d with a normal %d long", (scale, size) => {
    const random = seededRandom(10);
    const cases = repeat(500, () => {
      const [foot, normal, height] = [random.point(scale), random.direction(), random.between(-scale, scale)];
      const plane = [...times(normal, size), dot(normal, foot) * size];
      return { point: add(foot, times(normal, height)), plane, height };
    });
    expectNoFaults(cases, ({ point, plane, height }) => {
      const actual = pointPlaneDistance(point, plane);
      if (differs(actual, height, 1e-14 * scale)) return `got ${actual}`;
    });
  });
});

describe("intersectLinePlane", () => {
  function exactCrossing(from, to, plane) {
    const { integers } = toIntegers([from, to, plane, [1]]);
    const [start, end, normal, [one]] = integers;
    const height = exact.dot(normal, start) - normal[3] * one;
    const descent = exact.dot(normal, exact.subtract(start, end));
    if (descent === 0n) return { kind: height === 0n ? "coincident" : "parallel" };
    return { kind: "point", time: quotient(height, descent) };
  }

  test("two lines of a plane cross at the textbook point", () => {
    const { kind, point, time } = intersectLinePlane([-1, 0, 0], [0, 1, 0], [2, 3, 0, 8]);
    expect(kind).toBe("point");
    expectNear(point, [1, 2, 0]);
    expect(time).toBeCloseTo(2, 14);
  });

  test("a line in the plane is coincident, and one beside it is parallel", () => {
    expect(intersectLinePlane([6, 0, 0], [2, 1, 0], [3, 12, 0, 18])).toEqual({ kind: "coincident" });
    expect(intersectLinePlane([3, 1, 0], [8, 3, 0], [-4, 10, 0, -6])).toEqual({ kind: "parallel" });
  });

  test.each(SCALES_AND_NORMAL_LENGTHS)("finds a planted crossing at scale %d with a normal %d long", (scale, size) => {
    const random = seededRandom(11);
    const cases = repeat(500, () => {
      const [from, normal, time] = [random.point(scale), random.direction(), random.between(-3, 4)];
      const to = add(from, times(add(normal, random.point(0.4)), random.pick([-scale, scale])));
      const point = lerp(from, to, time);
      return { from, to, plane: [...times(normal, size), dot(normal, point) * size], time, point };
    });
    expectNoFaults(cases, ({ from, to, plane, time, point }) => {
      const actual = intersectLinePlane(from, to, plane);
      if (actual.kind !== "point") return `got ${actual.kind}`;
      if (differs(actual.time, time, 1e-12)) return `got the time ${actual.time}`;
      if (differs(distance(actual.point, point), 0, 1e-12 * scale)) return `got the point ${actual.point}`;
    });
  });

  test("tells parallel, coincident and crossing apart exactly, also one ulp off", () => {
    const random = seededRandom(12);
    const level = repeat(600, () => {
      const [from, normal] = repeat(2, () => random.finePoint(1, 20));
      const along = cross(normal, random.finePoint(1, 20));
      return { ends: [from, add(from, along)], plane: [...normal, dot(normal, from) + random.pick([0, 2 ** -30])] };
    }).filter(({ ends }) => !isZero(subtract(...ends)));
    const cases = [...level, ...level.map(({ ends, plane }) => ({ ends: oneUlpOff(random, ends), plane }))];
    const expected = cases.map(({ ends, plane }) => exactCrossing(...ends, plane));
    expect(new Set(expected.map(({ kind }) => kind)).size).toBe(3);
    expectNoFaults(cases, ({ ends, plane }, i) => {
      const [actual, { kind, time }] = [intersectLinePlane(...ends, plane), expected[i]];
      if (actual.kind !== kind) return `got ${actual.kind} for ${kind}`;
      if (kind !== "point") return;
      const tolerance = 1e-12 * Math.max(1, Math.abs(time));
      if (differs(actual.time, time, tolerance)) return `got the time ${actual.time} for ${time}`;
      const error = distance(actual.point, lerp(...ends, time));
      if (differs(error, 0, 4 * tolerance * magnitudeOf(ends))) return `got the point ${actual.point}`;
    });
  });
});
