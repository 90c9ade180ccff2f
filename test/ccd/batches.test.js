import { describe, expect, test } from "vitest";
import { expectBothOutcomes } from "../support/expectations.js";
import { queryOf } from "../support/impact-oracle.js";
import { randomRigid, transform } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { add, repeat, times, weightedSum } from "../support/vectors.js";
import { KINDS, randomMovingSimplices } from "./feature-checks.js";

describe.each(KINDS)("a batch of %s", (_, { sizes, impact, batch }) => {
  function makeQueries(options) {
    const random = seededRandom(64);
    const queries = repeat(211, () => queryOf(randomMovingSimplices(random, sizes)).map(Math.fround));
    const singles = Float64Array.from(queries, (query) => impact(query, options) ?? Infinity);
    expectBothOutcomes([...singles].map(Number.isFinite));
    return { queries, singles };
  }

  test.each([{}, { separation: 0.1, tolerance: 1e-3 }])("gives the bits of single queries, given %j", (options) => {
    const { queries, singles } = makeQueries(options);
    expect(batch(queries.flat(), options)).toEqual(singles);
    expect(batch(Float32Array.from(queries.flat()), options)).toEqual(singles);
  });

  test("overwrites all of `out`, however long it is", () => {
    const { queries, singles } = makeQueries({});
    const out = new Float64Array(30_000).fill(-1);
    const stride = queries[0].length;
    const many = new Float64Array(stride * out.length);
    for (let i = 0; i < out.length; i++) many.set(queries[i % queries.length], stride * i);
    expect(batch(many, { out })).toBe(out);
    expect(out.findIndex((time, i) => time !== singles[i % singles.length])).toBe(-1);
  });
});

// A batch culls its queries in f32, and a single call does not, so a wrong cull shows as a difference.
describe.each(KINDS.slice(0, 2))("a batch of %s", (_, { sizes, impact, batch }) => {
  /** Features that meet at some time, often at an end or a corner, but for an offset of about `gap`. */
  function grazing(random, gap) {
    const time = random.pick([0, 1, random.between(0, 1), random.between(0, 1)]);
    const [thickness, speed] = [random.pick([1, 1, 1e-3, 1e-6, 0]), random.pick([1, 1, 1e-4, 1e3])];
    const squeeze = [1, random.pick([1, 1, thickness]), thickness];
    const velocity = random.point(random.pick([0, speed]));
    const pose = randomRigid(random, random.pick([0, 1e3]));
    const somePoint = () => random.point().map((value, axis) => value * squeeze[axis]);
    return sizes.map((size, side) => {
      const points = repeat(size, somePoint);
      const weights = points.map((_, k) => (k === 0 ? 1 : random.pick([0, random.between(0, 2)])));
      const centre = times(weightedSum(points, weights), -1 / weights.reduce((sum, weight) => sum + weight));
      const shift = add(centre, random.point(gap));
      const rates = points.map(() => add(times(velocity, side), times(somePoint(), speed)));
      const at = (t) => points.map((point, k) => transform(pose, add(add(point, shift), times(rates[k], t - time))));
      return { start: at(0), end: at(1) };
    });
  }

  test.each([1e-40, 1e-20, 1, 1e20, 1e40])("decides grazing contacts as single calls do, at scale %d", (scale) => {
    const random = seededRandom(65);
    for (const [gap, separation, tolerance] of [
      [0, 0, undefined],
      [1e-7, 0, 1e-7],
      [1e-4, 1e-4, 0],
      [0.1, 0.1, 0.01],
    ]) {
      const options = { separation: separation * scale, tolerance: tolerance && tolerance * scale };
      const queries = repeat(200, () => queryOf(grazing(random, gap)).map((value) => value * scale));
      const singles = Float64Array.from(queries, (query) => impact(query, options) ?? Infinity);
      expect(singles.filter(Number.isFinite).length).toBeGreaterThan(50);
      expect(batch(queries.flat(), options)).toEqual(singles);
    }
  });
});
