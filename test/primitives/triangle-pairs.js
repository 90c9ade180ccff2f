// Pairs of triangles that floating point gets wrong, as six points.
import { oneUlpOff } from "../support/exact.js";
import { randomIntegerMap, randomRigid, transform } from "../support/poses.js";
import { add, lerp, repeat, subtract, times, weightedSum } from "../support/vectors.js";

const onGrid = (random, count) => repeat(count, () => random.gridPoint(2));
const fine = (random, count) => repeat(count, () => random.finePoint());
const flat = (random, count) => repeat(count, () => [random.integer(-3, 3), random.integer(-3, 3), 0]);
const mapped = (pose, points) => points.map((point) => transform(pose, point));
const onLine = (random, [from, to], count) => repeat(count, () => lerp(from, to, random.integer(-4, 8) / 4));
const within = (random, points) => weightedSum(points, random.weights(points.length));

/** A triangle, and a second one made from it. */
const given = (makeFirst, makeSecond) => (random) => {
  const first = makeFirst(random, 3);
  return [...first, ...makeSecond(random, first)];
};

export const FAMILIES = Object.entries({
  "on a small grid": (random) => onGrid(random, 6),
  "in a coordinate plane": (random) => flat(random, 6),
  "in a tilted plane": (random) => mapped(randomIntegerMap(random), flat(random, 6)),
  "coplanar but for rounding": (random) => mapped(randomRigid(random), flat(random, 6)),
  "with a shared vertex": given(onGrid, (random, [a]) => [a, ...onGrid(random, 2)]),
  "with a shared or nearly shared edge": given(onGrid, (random, [a, b]) => {
    // While one end is shared they always meet, so half of the time both ends are an ulp off.
    const ends = random.pick([
      [a, b],
      [...oneUlpOff(random, [a]), ...oneUlpOff(random, [b])],
    ]);
    return [...ends, random.gridPoint(2)];
  }),
  "with a vertex on a face": given(fine, (random, face) => [within(random, face), ...fine(random, 2)]),
  "with a vertex on an edge": given(fine, (random, [a, b]) => [within(random, [a, b]), ...fine(random, 2)]),
  "with edges that cross": given(fine, (random, [a, b]) => {
    const [crossing, half] = [within(random, [a, b]), random.finePoint()];
    return [add(crossing, half), subtract(crossing, half), random.finePoint()];
  }),
  "with edges on one line": given(fine, (random, edge) => [...onLine(random, edge, 2), random.finePoint()]),
  "that are slivers": (random) => {
    const sliver = ([a, b]) => [a, b, add(lerp(a, b, 0.5), random.point(2 ** -random.integer(20, 52)))];
    return [...sliver(flat(random, 2)), ...sliver(flat(random, 2))];
  },
  "with one collapsed to a segment": given(onGrid, (random) => onLine(random, onGrid(random, 2), 3)),
  "with one collapsed to a point": given(onGrid, (random, face) => {
    const point = lerp(face[0], within(random, face.slice(1)), random.integer(0, 6) / 4);
    return [point, point, point];
  }),
  "with both collapsed": (random) => {
    const line = flat(random, 2);
    const points = [...onLine(random, line, 3), ...onLine(random, random.pick([line, flat(random, 2)]), 3)];
    return mapped(randomIntegerMap(random), points);
  },
  "of very unequal size": given(onGrid, (random, face) => {
    const [centre, size] = [within(random, face.slice(random.integer(0, 2))), 2 ** -random.integer(20, 45)];
    return onGrid(random, 3).map((point) => add(centre, times(point, size)));
  }),
});

/** [scale, shift]. Powers of two keep a pair as it is; the other numbers round it into a nearby one. */
const PLACEMENTS = [
  [1, 0],
  [2 ** -30, 0],
  [2 ** -90, 0],
  [2 ** 30, 0],
  [2 ** 90, 0],
  [2 ** 190, 0],
  [1e-3, 0],
  [1, 2 ** 24],
  [1, -(2 ** 48)],
  [1, 500000.123],
];

/** `count` pairs { a, b } at all scales and places, with corners in any order. Every second one is one ulp off. */
export function pairsOf(random, family, count) {
  return repeat(count / 2, (i) => {
    const [scale, shift] = PLACEMENTS[i % PLACEMENTS.length];
    const points = family(random).map((point) => point.map((value) => value * scale + shift));
    return [points, oneUlpOff(random, points)];
  })
    .flat()
    .map((points) => ({ a: random.shuffled(points.slice(0, 3)), b: random.shuffled(points.slice(3)) }));
}
