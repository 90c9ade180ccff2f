import { MeshShape, sweepSphere, sweepSphereBatch } from "carom";
import { describe, expect, test } from "vitest";
import { nudge } from "../support/exact.js";
import { differs, expectBothOutcomes, expectNear, expectNoFaults } from "../support/expectations.js";
import { bare, formsOf, PLACES } from "../support/forms.js";
import {
  boxMesh,
  bumpySphere,
  copiesOf,
  gridMesh,
  joined,
  latticeSoup,
  randomSoup,
  soupOf,
  trianglesOf,
  verticesOf,
} from "../support/meshes.js";
import { nearbyPairs } from "../support/pair-oracle.js";
import { transform } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { contactInterval, gapAt, gapBetween } from "../support/simplex-oracle.js";
import {
  add,
  cross,
  distance,
  dot,
  length,
  lerp,
  magnitudeOf,
  repeat,
  sizeOf,
  subtract,
  times,
  unit,
  weightedSum,
} from "../support/vectors.js";

const still = (triangle) => ({ start: triangle, end: triangle });

/** Whether the sphere is in the triangle before `time`. If that is Infinity, whether it ever touches it. */
function touchesBefore({ from, to, radius }, triangle, time) {
  if (radius === 0) return (contactInterval([from], triangle, from, to)?.first ?? Infinity) < time;
  if (time === Infinity) return gapBetween([from, to], triangle) <= radius;
  // This simplex is the segment that the centre has covered so far. The oracle rounds its result, so allow for that.
  return gapAt({ start: [from, from], end: [from, to] }, still(triangle), time) < nudge(radius, -1);
}

function faultOfSweep(impact, sweep, triangles) {
  const { from, to, radius } = sweep;
  const time = impact?.time ?? Infinity;
  const covered = [from, lerp(from, to, Math.min(time + 1e-9, 1))];
  const near = nearbyPairs([covered], triangles, 1.01 * radius + 2 ** -48 * magnitudeOf([from, to]));
  const passed = time > 0 && near.find(([, t]) => touchesBefore(sweep, triangles[t], time));
  if (passed) return `it meets triangle ${passed[1]} earlier`;
  if (impact === null) return;

  const { status, point, normal } = impact;
  const triangle = triangles[impact.b.triangle];
  const rounding = 2 ** -43 * sizeOf([from, to, ...triangle]) + 2 ** -49 * magnitudeOf([from, to, ...triangle]);
  const maxGap = radius + 1e-6 * (radius || sizeOf(triangles.flat())) + rounding;
  if (!(time >= 0 && time <= 1)) return "the time is outside the step";
  if (status !== (time === 0 ? "initial" : "hit")) return "the wrong status";
  const gap = gapAt({ start: [from], end: [to] }, still(triangle), time);
  if (gap > maxGap) return `it is still ${gap} away`;
  const centre = lerp(from, to, time);
  if (gapBetween([point], triangle) > rounding) return "the point is not on the triangle";
  if (distance(point, centre) > maxGap + rounding) return "the point is not at the sphere";
  if (differs(length(normal), 1, 1e-12)) return "the normal is not a unit vector";
  // Pushed along the normal, the centre gains the whole push in distance only if that direction is right.
  const push = 1000 * (maxGap - radius);
  if (gapBetween([add(centre, times(normal, push))], triangle) < gap + 0.9 * push)
    return "the normal does not lead out";
}

/** Returns which of the sweeps hit. */
function expectSweeps({ form = "", body, triangles }, sweeps) {
  const paths = sweeps.flatMap(({ from, to }) => [...from, ...to]);
  const batch = sweepSphereBatch(
    body,
    paths,
    sweeps.map(({ radius }) => radius),
  );
  expectNoFaults(sweeps, (sweep, i) => {
    const impact = sweepSphere(body, sweep.from, sweep.to, sweep.radius);
    const fault = faultOfSweep(impact, sweep, triangles);
    if (fault) return `${form}: ${fault}, ${JSON.stringify(impact)}`;
    const vectors = [batch.point, batch.normal].map((numbers) => numbers.subarray(3 * i, 3 * i + 3));
    const expected = impact
      ? [impact.time, impact.b.triangle, impact.point, impact.normal]
      : [Infinity, -1, repeat(6, () => NaN)];
    return `${[batch.time[i], batch.triangle[i], vectors]}` !== `${expected}` && `${form}: the batch differs`;
  });
  expect([new Set(batch.body), new Set(batch.undecided)]).toEqual([new Set([-1]), new Set([0])]);
  return Array.from(batch.time, Number.isFinite);
}

describe("against exact brute force", () => {
  test.each(PLACES)("a sweep is never late and never misses a mesh %s", (_, makePose) => {
    const random = seededRandom(340);
    const pose = makePose(random);
    const mesh = joined(bumpySphere(random, 0), latticeSoup(random, 10), randomSoup(random, 4));
    const size = sizeOf(verticesOf(mesh, pose));
    const outcomes = formsOf(mesh, pose).flatMap((form) => {
      const sweeps = repeat(12, (i) => ({
        from: transform(pose, random.point(2)),
        // Every fourth ends on a corner.
        to: i % 4 ? transform(pose, random.point(2)) : random.pick(random.pick(form.triangles)),
        radius: size * [0, 10 ** -random.between(3, 12), random.between(0, 0.05)][i % 3],
      }));
      return expectSweeps(form, sweeps);
    });
    expectBothOutcomes(outcomes);
  });

  test("it is right where spheres graze, run along edges and in planes, stand still or end on touching", () => {
    const random = seededRandom(341);
    const outcomes = repeat(150, () => {
      const sweeps = repeat(8, (i) => {
        const from = random.gridPoint(2);
        const to = [from, from.with(i % 3, random.integer(-2, 2)), random.gridPoint(2), random.gridPoint(2)][i % 4];
        return { from, to, radius: random.pick([0, 0, 0.5, 1, 1]) };
      });
      return expectSweeps(bare(soupOf([repeat(3, () => random.gridPoint(1))])), sweeps);
    });
    expectBothOutcomes(outcomes.flat());
  });

  test("it is right for spheres far larger than the mesh, and for meshes far larger than the path", () => {
    const random = seededRandom(345);
    const outcomes = repeat(60, (i) => {
      const mesh = bare(randomSoup(random, 2));
      const centre = weightedSum(mesh.triangles[0], random.weights(3));
      const radius = 10 ** (i % 2 ? random.between(1, 12) : -random.between(3, 12));
      const around = (radii) => add(centre, times(random.direction(), radii * radius));
      return expectSweeps(
        mesh,
        repeat(4, () => ({ from: around(3), to: around(random.between(0, 3)), radius })),
      );
    });
    expectBothOutcomes(outcomes.flat());
  });

  test.each(PLACES)("it is right where a sphere just touches or just misses small triangles %s", (_, makePose) => {
    const random = seededRandom(349);
    const pose = makePose(random);
    const mesh = bumpySphere(random, 1);
    const size = sizeOf(verticesOf(mesh, pose));
    for (const form of formsOf(mesh, pose)) {
      const sweeps = repeat(3, () => {
        // The path runs across a direction, at about the radius above the farthest corner along it.
        const up = unit(random.point());
        const top = form.triangles.flat().reduce((a, b) => (dot(subtract(b, a), up) > 0 ? b : a));
        const radius = size * random.pick([0.3, 1, 30]);
        const middle = add(top, times(up, radius * (1 + random.pick([-0.01, -1e-7, 1e-7]))));
        const across = times(unit(cross(up, random.point())), radius * random.pick([1, 100]));
        return { from: subtract(middle, across), to: add(middle, across), radius };
      });
      expectSweeps(form, sweeps);
    }
  });

  test("it is right for needles and slivers", () => {
    const random = seededRandom(342);
    const outcomes = repeat(100, () => {
      const [a, b, width] = [random.point(), random.point(), 10 ** -random.between(2, 17)];
      const c = add(lerp(a, b, random.pick([0, random.between(0, 1)])), random.point(width));
      const sweeps = [0, width, 0.01].map((radius) => {
        const [aim, direction] = [add(lerp(lerp(a, b, 0.5), c, 0.3), random.point(2 * radius)), random.point()];
        return { from: subtract(aim, direction), to: add(aim, direction), radius };
      });
      return expectSweeps(bare(soupOf([[a, b, c]])), sweeps);
    });
    expectBothOutcomes(outcomes.flat());
  });
});

describe("no bullet gets through", () => {
  test.each(PLACES)("a closed mesh %s, though it is aimed at a vertex or an edge", (_, makePose) => {
    const random = seededRandom(343);
    const pose = makePose(random);
    const from = transform(pose, [0, 0, 0]);
    for (const { form, body, triangles } of formsOf(bumpySphere(random, 2), pose).slice(0, 3)) {
      const aims = triangles.flatMap(([a, b]) => [a, lerp(a, b, 0.5)]);
      const paths = aims.flatMap((aim) => [...from, ...lerp(from, aim, 10 ** random.between(0.1, 9))]);
      for (const radius of [0, 1e-14 * distance(from, aims[0])]) {
        expect(sweepSphereBatch(body, paths, radius).time.includes(Infinity), `${form}, ${radius}`).toBe(false);
      }
    }
  });

  test.each([0, 1e-9, 0.25])("a wall of no thickness, at radius %d and any speed", (radius) => {
    const speeds = [1, 1e3, 1e9, 1e15, 1e30];
    const sweeps = speeds.map((speed) => ({ from: [1, 1, 0.5], to: [1, 1, -speed], radius }));
    const fromAfar = speeds.map((speed) => ({ from: [1, 1, speed], to: [1, 1, -speed], radius }));
    expect(expectSweeps(bare(gridMesh(2)), [...sweeps, ...fromAfar])).not.toContain(false);
  });
});

describe("known answers", () => {
  const floor = () => new MeshShape(gridMesh(4));

  test("the error does not grow with the target", () => {
    const slab = new MeshShape(boxMesh([-5000, -1, -5000], [5000, 0, 5000]));
    const impact = sweepSphere(slab, [0.3, 3, 0.7], [0.3, -7, 0.7], 0.4);
    expect(Math.abs(10 * impact.time - 2.6)).toBeLessThan(1e-6);
    expectNear(impact.point, [0.3, 0, 0.7], 1e-9);
    expectNear(impact.normal, [0, 1, 0]);
    expect(impact).toMatchObject({ status: "hit", a: { triangle: -1, part: -1, body: -1 }, b: { part: -1, body: -1 } });
  });

  test.each([1, -1])("a point is pushed back to the side %d that it came from", (side) => {
    const impact = sweepSphere(floor(), [0.75, 0.25, side], { x: 0.75, y: 0.25, z: -3 * side }, 0);
    expect(impact.time).toBeCloseTo(0.25, 6);
    expectNear(impact.normal, [0, 0, side]);
  });

  test("a sphere that skims the floor at its own radius stops at the edge", () => {
    const { time, normal } = sweepSphere(floor(), [-1, 1.5, 0.5], [3, 1.5, 0.5], 0.5);
    expect(time).toBeLessThanOrEqual(0.25);
    expect(time).toBeGreaterThan(0.2498);
    expect(dot(normal, [0, 0, 1])).toBeCloseTo(1, 5);
    expect(sweepSphere(floor(), [-1, 1.5, 0.50001], [3, 1.5, 0.50001], 0.5)).toBeNull();
  });

  test("a sphere that starts touching is initial, whether it stays or leaves", () => {
    for (const [height, radius] of [
      [0.5, 0.5],
      [0.25, 0.5],
      [0, 0.5],
      [0, 0],
    ]) {
      for (const rise of [0, 5]) {
        const impact = sweepSphere(floor(), [1.75, 1.25, height], [1.75, 1.25, height + rise], radius);
        expect(impact).toMatchObject({ time: 0, status: "initial" });
      }
    }
  });

  test("the first of many copies is hit, and an empty mesh is missed", () => {
    const copies = new MeshShape(copiesOf(trianglesOf(gridMesh(1))[0], 300));
    for (const radius of [0, 0.1, 2])
      expect(sweepSphere(copies, [0.7, 0.2, 1], [0.7, 0.2, -1], radius).b.triangle).toBe(0);
    expect(sweepSphere(new MeshShape({ positions: [] }), [0, 0, 1], [0, 0, -1], 9)).toBeNull();
  });

  test("a long batch fills out, with each path's own radius", () => {
    const random = seededRandom(344);
    const radii = Float32Array.from(repeat(20_001, () => random.between(0, 1)));
    const pathsTo = (z) =>
      Float32Array.from({ length: 6 * radii.length }, (_, i) => [1.75, 1.25, 2, 1.75, 1.25, z][i % 6]);
    const out = sweepSphereBatch(floor(), pathsTo(-2), 0);
    expect(sweepSphereBatch(floor(), pathsTo(0.5), radii, { out })).toBe(out);
    expectNoFaults([...radii], (radius, i) => {
      if (radius < 0.499999) return (out.time[i] !== Infinity || out.triangle[i] !== -1) && "not a miss";
      return radius >= 0.5 && differs(out.time[i], (2 - radius) / 1.5, 1e-6) && `${out.time[i]} is the wrong time`;
    });
  });
});
