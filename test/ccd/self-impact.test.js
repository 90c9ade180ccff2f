import { MeshShape, selfIntersections, selfTimeOfImpact } from "carom";
import { describe, expect, test } from "vitest";
import { BENCHMARK_CLOTH, cloth } from "../../bench/workloads/cloth.ts";
import { differs, expectBothOutcomes, expectNear, expectNoFaults } from "../support/expectations.js";
import { PLACES } from "../support/forms.js";
import { pointsAt, roundingGap, sweptPointsOf } from "../support/impact-oracle.js";
import { selfIntersectingPairs } from "../support/mesh-oracle.js";
import { baked, gridMesh, joined, mapVertices, soupOf, trianglesOf, verticesOf } from "../support/meshes.js";
import { compose, IDENTITY, randomRigid, scaling, shifted, translation } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { gapAt, gapBetween, widestGap } from "../support/simplex-oracle.js";
import { add, chunks, length, magnitudeOf, repeat, sizeOf, times } from "../support/vectors.js";
import { bakedStep, compareLists, deformationOf, featurePairs, foldedSheet, shaken, stepOf } from "./feature-pairs.js";

const TYPES = [
  ["f64", Float64Array],
  ["f32", Float32Array],
];
const allPairs = (step, margin) => Object.values(featurePairs(step, undefined, margin)).flat();
const earliest = (times) => times.reduce((first, time) => Math.min(first, time), Infinity);
/** The positions at a time, rounded to the type of those at the start. */
const cutAt = (start, end, time) => start.map((value, i) => value + time * (end[i] - value));

function faultOfImpact(step, { separation, tolerance }, isDefault) {
  const impact = selfTimeOfImpact(deformationOf(step), isDefault ? { separation } : { separation, tolerance });
  const contact = earliest(allPairs(step, separation).map(({ timeOf }) => timeOf({ separation, tolerance: 0 })));
  if (impact === null) return contact === Infinity ? undefined : `missed the contact at ${contact}`;
  const { time, status, point, normal, a, b } = impact;
  // With no tolerance the bare solver stops within rounding of the contact.
  if (!(time >= 0 && time <= Math.min(contact + 1e-9, 1))) return `${time} is later than the contact at ${contact}`;
  if (status !== (time === 0 ? "initial" : "hit")) return `${status} at ${time}`;
  if (!(a.triangle < b.triangle)) return "a is not the lower triangle";
  if (differs(length(normal), 1, 1e-12)) return "the normal is not a unit vector";

  const [starts, ends] = [step.positions, step.end].map((positions) => trianglesOf({ ...step, positions }));
  const movingSimplices = [a, b].map(({ triangle }) => ({ start: starts[triangle], end: ends[triangle] }));
  const rounding = roundingGap(...movingSimplices) + 2 ** -49 * magnitudeOf(movingSimplices.flatMap(sweptPointsOf));
  const maxGap = separation + tolerance + rounding;
  // Neighbours are always 0 apart, so it is their features that must be close.
  const isOf = ({ triangle }, { vertices }) =>
    vertices.every((v) => step.indices.subarray(3 * triangle, 3 * triangle + 3).includes(v));
  const isReported = ({ movingSimplices: [p, q] }) => (isOf(a, p) && isOf(b, q)) || (isOf(a, q) && isOf(b, p));
  const gap = earliest(
    allPairs(step, maxGap)
      .filter(isReported)
      .map((pair) => gapAt(...pair.movingSimplices, time)),
  );
  if (gap > maxGap) return `the features of its triangles are still ${gap} apart at ${time}`;
  const [ofA, ofB] = movingSimplices.map((movingSimplex) => pointsAt(movingSimplex, time));
  if (gapBetween([point], ofB) > rounding) return "the point is not on b's triangle";
  if (gapBetween([point], ofA) > maxGap + rounding) return "the point is not at a's triangle";
}

test.each(PLACES)("the first impact of a cloth %s is that of the first of its feature pairs", (_, makePose) => {
  const random = seededRandom(360);
  const pose = makePose(random);
  const steps = repeat(6, (i) => {
    const sheet = foldedSheet(random, 3);
    const ends = [sheet, shaken(random, sheet, i === 0 ? 0.01 : 0.4)];
    return bakedStep(
      stepOf(...(i === 5 ? ends.map((mesh) => soupOf(trianglesOf(mesh))) : ends)),
      pose,
      TYPES[i % 2][1],
    );
  });
  expectNoFaults(steps, (step, i) => {
    const points = verticesOf(step);
    const size = sizeOf(points);
    const separation = i % 3 === 2 ? 0.01 * size : 0;
    if (i > 1) return faultOfImpact(step, { separation, tolerance: 1e-9 * size }, false);
    // The default leaves room for the stored coordinates to round: a few units in their last place.
    const rounding = 16 * (i % 2 ? 2 ** -23 : 2 ** -52) * magnitudeOf([...points, ...chunks(step.end, 3)]);
    return faultOfImpact(step, { separation, tolerance: Math.max(1e-6 * size, rounding) }, true);
  });
});

test.each([1, 2, 3])("of many contacts at time 0, that of the lowest triangles is reported, for seed %d", (seed) => {
  const random = seededRandom(seed);
  const triangles = repeat(150, () => {
    const centre = random.point();
    return repeat(3, () => add(centre, random.point(0.1)));
  });
  const mesh = soupOf(triangles);
  const options = { separation: 0.03, tolerance: 0 };
  const touching = allPairs(stepOf(mesh, mesh), options.separation)
    .filter(({ timeOf }) => timeOf(options) === 0)
    .map(({ key }) => [key[1], key[4]].map((vertex) => Math.floor(vertex / 3)).sort((i, j) => i - j))
    .sort(compareLists);
  const { time, a, b } = selfTimeOfImpact(deformationOf(stepOf(mesh, shaken(random, mesh, 0.2))), options);
  expect([time, a.triangle, b.triangle]).toEqual([0, ...touching[0]]);
});

describe("known answers", () => {
  const floor = soupOf([chunks([0, 0, 0, 4, 0, 0, 0, 4, 0], 3)]);
  const dartAt = (z) => soupOf([chunks([1, 2, z, 1, 2, z + 9, 1.5, 2, z + 9], 3)]);

  test("the benchmark's cloth first meets itself at 0.34542722", () => {
    const deformation = deformationOf(cloth(BENCHMARK_CLOTH.side));
    const { time } = selfTimeOfImpact(deformation, { tolerance: 1e-13 });
    expect(time).toBeCloseTo(0.34542722, 8);
    expect(selfTimeOfImpact(deformation).time).toBeLessThanOrEqual(time);
    expect(selfTimeOfImpact(deformation).time).toBeCloseTo(time, 4);
  });

  test.each([
    ["face", (dart) => joined(floor, dart), -1],
    ["dart", (dart) => joined(dart, floor), 1],
  ])("the normal pushes the lower triangle out when that is the %s", (_, sceneWith, up) => {
    const impact = selfTimeOfImpact(deformationOf(stepOf(sceneWith(dartAt(1)), sceneWith(dartAt(-3)))));
    expect(impact).toMatchObject({ status: "hit", a: { triangle: 0, part: -1, body: -1 }, b: { triangle: 1 } });
    expect(impact.time).toBeCloseTo(0.25, 5);
    expectNear(impact.normal, [0, 0, up]);
    expectNear(impact.point, [1, 2, 0], 1e-4);
  });

  test("a triangle that folds through its neighbour is stopped", () => {
    const hingeAt = (z) => ({ positions: [0, 0, 0, 4, 0, 0, 0, 4, 0, 1, 1, z], indices: [0, 1, 2, 1, 0, 3] });
    expect(selfTimeOfImpact(deformationOf(stepOf(hingeAt(3), hingeAt(-1)))).time).toBeCloseTo(0.75, 5);
  });

  test("a flat cloth that moves and stretches in its own plane meets nothing, welded or as a soup", () => {
    for (const sheet of [gridMesh(32), soupOf(trianglesOf(gridMesh(16)))]) {
      const end = baked(sheet, shifted(scaling(1.5, 0.75, 1), [3, -2, 0]));
      expect(selfTimeOfImpact(deformationOf(stepOf(sheet, end)))).toBeNull();
    }
  });

  test("a crossing that was there before is not reported, and an empty mesh meets nothing", () => {
    expect(selfTimeOfImpact(deformationOf(stepOf(joined(floor, dartAt(-1)), joined(floor, dartAt(-2)))))).toBeNull();
    expect(selfTimeOfImpact(new MeshShape({ positions: [] }).deforming([]))).toBeNull();
  });
});

const WORLDS = [
  ["at unit size", (random) => randomRigid(random)],
  ["at 1e-6", (random) => compose(scaling(1e-6), randomRigid(random))],
  ["at 1e6", (random) => compose(scaling(1e6), randomRigid(random))],
  ["1000 from the origin", (random) => shifted(randomRigid(random), [1000, -1000, 1000])],
];

describe.each(TYPES)("a step of an %s cloth, cut to the reported time, never crosses itself", (_, Type) => {
  /** Moves a cloth as far towards each target as it may go, and returns the times. */
  function simulate(mesh, targets, options) {
    let positions = Type.from(mesh.positions);
    const shape = new MeshShape({ positions, indices: mesh.indices });
    const times = repeat(targets.count, (i) => {
      const end = targets.from(positions, i);
      const time = selfTimeOfImpact(shape.deforming(end), options)?.time ?? 1;
      const before = positions;
      positions = cutAt(positions, end, time);
      shape.update(positions);
      if (selfIntersections(shape).count > 0) expect.fail(`crossed at ${time} from [${before}] to [${end}]`);
      return time;
    });
    shape.dispose();
    return { times, triangles: trianglesOf({ positions, indices: mesh.indices }) };
  }

  test.each(WORLDS)("%s, also when it is pushed on again and again", (_, makePose) => {
    const random = seededRandom(361);
    const runs = repeat(60, () => {
      const [pose, sheet] = [makePose(random), foldedSheet(random, 4)];
      const target = () => baked(shaken(random, sheet, 10 ** random.between(-1, 0.5)), pose).positions;
      const ends = [target(), Type.from(target())];
      return simulate(baked(sheet, pose), { count: 6, from: (_, i) => ends[Math.floor(i / 3)] });
    });
    expect(runs.filter(({ times: [time] }) => time > 0 && time < 1).length).toBeGreaterThan(40);
    for (const { triangles } of runs.slice(0, 2)) expect(selfIntersectingPairs(triangles)).toEqual([]);
  });

  test.each([false, true])("with slide %s, when it is flat and folds within its own plane or on a lattice", (slide) => {
    const random = seededRandom(365);
    const times = repeat(80, (run) => {
      const isMoved = (i) => (run % 2 === 0 || i % 3 < 2) && random.integer(0, 3) === 0;
      const from = (positions) =>
        positions.map((value, i) => (isMoved(i) ? Math.round(value) + random.integer(-1, 1) : value));
      return simulate(gridMesh(2), { count: 3, from }, { slide }).times;
    }).flat();
    expectBothOutcomes(times.map((time) => time > 0 && time < 1));
  });

  test("with slide, when a layer creeps down by less than rounding in each step", () => {
    const ulp = Type === Float32Array ? 2 ** -23 : 2 ** -52;
    const random = seededRandom(366);
    for (const separation of [0, 200 * ulp]) {
      const pose = shifted(randomRigid(random, 0), [1, 1, 1]);
      const layers = joined(gridMesh(1), baked(gridMesh(1), translation([0.3, 0.2, 300 * ulp])));
      const from = (positions) => positions.map((value, i) => (i < 12 ? value : value - 2 * ulp * pose[8 + (i % 3)]));
      expect(
        simulate(baked(layers, pose), { count: 400, from }, { separation, slide: true }).times.at(-1),
      ).toBeLessThan(1);
    }
  });

  test.each([0, 0.01])("with slide and a separation of %d, over long runs", (separation) => {
    const random = seededRandom(362);
    const times = repeat(6, () => {
      const squeezed = (value, i) => (i % 3 === 2 ? 0.8 : 1) * value + random.between(-0.03, 0.03);
      const targets = { count: 80, from: (positions) => positions.map(squeezed) };
      return simulate(foldedSheet(random, 3), targets, { separation, slide: true }).times;
    }).flat();
    expectBothOutcomes(times.map((time) => time < 1));
  });
});

describe("slide", () => {
  const GAP = 0.125;
  const options = { separation: GAP, slide: true };
  const layers = (shift) => joined(gridMesh(4), baked(gridMesh(2), translation(add(shift, [0, 0, GAP]))));
  const stepBetween = (from, to, pose = IDENTITY, Type) => bakedStep(stepOf(layers(from), layers(to)), pose, Type);

  describe.each(TYPES)("a layer of an %s mesh that rests on another", (_, Type) => {
    test.each([["level", () => IDENTITY], ...WORLDS])("slides over it and its edge and parts, %s", (_, makePose) => {
      const random = seededRandom(363);
      const pose = makePose(random);
      const separation = GAP * length(pose.slice(0, 3));
      const stops = [
        ...repeat(30, (i) => add(i % 2 ? random.point(3) : random.gridPoint(3), [1, 1, 0]).with(2, 0)),
        [1, 1, 2],
      ];
      const shape = new MeshShape(stepBetween(stops[0], stops[0], pose, Type));
      expectNoFaults(stops.slice(1), (to, i) => {
        const { positions, end } = stepBetween(stops[i], to, pose, Type);
        shape.update(positions);
        const impact = selfTimeOfImpact(shape.deforming(end), { separation, slide: true });
        return impact !== null && `stopped by ${JSON.stringify(impact)}`;
      });
    });

    test("cannot be pressed through it by many small steps", () => {
      let { positions, indices } = stepBetween([0.3, 0.4, 0], [0, 0, 0], IDENTITY, Type);
      const shape = new MeshShape({ positions, indices });
      const tolerance = 1e-3;
      for (let step = 0; step < 300; step++) {
        const end = positions.map((value, i) => (i < 75 ? value : value + [0.003, 0.002, -1e-5][i % 3]));
        positions = cutAt(positions, end, selfTimeOfImpact(shape.deforming(end), { ...options, tolerance })?.time ?? 1);
        shape.update(positions);
      }
      expect(positions.at(-1)).toBeGreaterThan(GAP - 1.1 * tolerance);
      expect(positions.at(-1)).toBeLessThan(GAP - 0.9 * tolerance);
    });
  });

  test("without it a resting layer is in contact from the start, and with it only when pressed", () => {
    const timeOf = (from, to, given) => selfTimeOfImpact(deformationOf(stepBetween(from, to)), given)?.time;
    expect(timeOf([1, 1, 0], [1.5, 1, 1], { separation: GAP })).toBe(0);
    expect(timeOf([1, 1, 0], [1.5, 1, -0.01], options)).toBe(0);
    expect(timeOf([1, 1, 1], [1.5, 1, -3], options)).toBeCloseTo(0.25, 5);
  });

  test("a layer that starts too close may slide and part, but come no closer", () => {
    const impactOf = (to) => selfTimeOfImpact(deformationOf(stepBetween([0.3, 0.4, -0.0625], to)), options);
    expect(impactOf([0.3, 0.4, -0.05])).toBeNull();
    expect(impactOf([0.3, 0.4, -0.0625])).toBeNull();
    expect(impactOf([2.9, 1.7, -0.0625])).toBeNull();
    expect(impactOf([0.3, 0.4, -0.063])).toMatchObject({ time: 0 });
  });

  test.each([0, 2 ** -30, GAP])(
    "a dart %d above a floor slides along it and lifts off, but a wall stops it",
    (height) => {
      const room = mapVertices(gridMesh(4), ([x, y]) => (x === 4 ? [3, y, 5] : [x, y, 0]));
      const sceneAt = (x, z = height) =>
        joined(room, soupOf([chunks([x, 1.3, z, x - 1, 1, z + 2, x - 1, 2, z + 2], 3)]));
      const timeTo = (...tip) => selfTimeOfImpact(deformationOf(stepOf(sceneAt(0.5), sceneAt(...tip))), options)?.time;
      expect([timeTo(2.5), timeTo(2.5, 1)]).toEqual([undefined, undefined]);
      expect(timeTo(4.5)).toBeCloseTo((2.5 - GAP) / 4, 5);
      // A dart that already touches the floor has no side to stay on, but its edges would pass through the floor's.
      expect(timeTo(2.5, -1)).toBeLessThan(height === 0 ? 1 : 1e-9);
    },
  );

  test("a step is stopped only by a pair that would sink below its floor, and before the layers come any closer", () => {
    const random = seededRandom(364);
    const [separation, tolerance] = [0.05, 1e-3];
    const steps = repeat(150, () => {
      const start = shaken(random, joined(gridMesh(1), baked(gridMesh(1), translation([0.3, 0.2, 0.07]))), 0.03);
      const lift = random.between(-0.02, 0.05);
      return stepOf(
        start,
        mapVertices(shaken(random, start, 0.03), (point, v) => add(point, times([0, 0, lift], v >> 2))),
      );
    });
    const impacts = steps.map((step) => selfTimeOfImpact(deformationOf(step), { separation, tolerance, slide: true }));
    expectBothOutcomes(impacts);
    expectNoFaults(steps, (step, i) => {
      const pairs = allPairs(step, separation).map(({ movingSimplices, timeOf }) => {
        const { width, lengthSq } = widestGap(movingSimplices[0].start, movingSimplices[1].start);
        return { gap: width / Math.sqrt(lengthSq), timeAt: (level) => timeOf({ separation: level, tolerance: 0 }) };
      });
      const sinkingTime = ({ timeAt }, gap) => timeAt(Math.min(gap, separation - tolerance) - 1e-10);
      const mayStop = pairs.filter((pair) => sinkingTime(pair, pair.gap) <= 1);
      const first = earliest(mayStop.map(({ timeAt }) => timeAt(separation + 1.001 * tolerance)));
      // Layers that start too close may slide from one face to the next, so only a new least gap is bound to stop them.
      const least = Math.min(...pairs.map(({ gap }) => gap));
      const mustStop = pairs.filter((pair) => sinkingTime(pair, least) <= 1);
      const last = earliest(
        mustStop.map((pair) => (pair.gap > separation ? pair.timeAt(separation) : sinkingTime(pair, least))),
      );
      const time = impacts[i]?.time ?? Infinity;
      return !(time >= first && time <= last + 1e-9) && `${time} is not from ${first} to ${last}`;
    });
  });
});
