import { closestPoint, closestPointBatch, MeshShape } from "carom";
import { describe, expect, test } from "vitest";
import { nudge } from "../support/exact.js";
import { differs, expectNear, expectNoFaults } from "../support/expectations.js";
import { bare, formsOf, PLACES } from "../support/forms.js";
import { distanceOracle } from "../support/mesh-oracle.js";
import {
  bumpySphere,
  copiesOf,
  cubeMesh,
  gridMesh,
  joined,
  latticeSoup,
  randomSoup,
  soupOf,
  trianglesOf,
  unbalancedSoup,
} from "../support/meshes.js";
import { probesOf } from "../support/probes.js";
import { seededRandom } from "../support/random.js";
import { gapBetween } from "../support/simplex-oracle.js";
import { add, distance, lerp, magnitudeOf, repeat, sizeOf, times } from "../support/vectors.js";

function faultOfClosest(found, point, triangles, truth) {
  if (found === null) return "nothing was found";
  if ((found.distance === 0) !== (truth.distance === 0)) return `${found.distance} for ${truth.distance}`;
  if (truth.distance === 0 && found.triangle !== truth.b) return `triangle ${found.triangle} for ${truth.b}`;
  const triangle = triangles[found.triangle];
  const tolerance = 1e-12 * sizeOf([point, ...triangle]);
  const rounding = tolerance + 2 ** -50 * magnitudeOf(triangle);
  if (differs(found.distance, truth.distance, tolerance)) return `${found.distance} for ${truth.distance}`;
  if (gapBetween([found.point], triangle) > rounding) return `[${found.point}] is not on triangle ${found.triangle}`;
  if (differs(distance(found.point, point), truth.distance, rounding)) return `[${found.point}] is not the nearest`;
}

function expectClosest({ form = "", body, triangles }, points) {
  const oracle = distanceOracle(triangles);
  const batch = closestPointBatch(body, points.flat());
  expectNoFaults(points, (point, i) => {
    const found = closestPoint(body, point);
    const fault = faultOfClosest(found, point, triangles, oracle([[point]]));
    if (fault) return `${form}: ${fault}`;
    const ofBatch = [batch.distance[i], batch.triangle[i], batch.body[i], ...batch.point.subarray(3 * i, 3 * i + 3)];
    if (`${ofBatch}` !== `${[found.distance, found.triangle, -1, ...found.point]}`) return `${form}: the batch differs`;
  });
}

describe("against exact brute force", () => {
  test.each(PLACES)("the closest point is right on a mesh %s, collapsed triangles included", (_, makePose) => {
    const random = seededRandom(300);
    const pose = makePose(random);
    for (const mesh of [bumpySphere(random, 1), joined(latticeSoup(random, 20), randomSoup(random, 10))]) {
      for (const form of formsOf(mesh, pose)) expectClosest(form, probesOf(random, form.triangles, pose, 1));
    }
  });

  test("it is right in the middle of a shell, where hundreds of leaves are about equally near", () => {
    const random = seededRandom(309);
    const onShell = (point) => times(point, 1 / Math.hypot(...point));
    const triangles = repeat(1000, () => {
      const middle = onShell(random.point());
      return repeat(3, () => onShell(add(middle, times(random.point(), 0.01))));
    });
    const body = new MeshShape({ positions: Float64Array.from(triangles.flat(2)) });
    expectClosest({ body, triangles }, [[0, 0, 0], times(random.point(), 1e-6), times(random.point(), 1e-3)]);
  });

  test("it is right over needles and slivers, whose normals are mostly rounding", () => {
    const random = seededRandom(301);
    for (let trial = 0; trial < 120; trial++) {
      const [a, b] = [random.point(), random.point()];
      const width = 10 ** -random.between(2, 17);
      const c = add(lerp(a, b, random.pick([0, 1, random.between(0, 1)])), random.point(width));
      const near = (extent) => add(lerp(lerp(a, b, random.between(0, 1)), c, 0.3), random.point(extent));
      expectClosest(bare(soupOf([random.shuffled([a, b, c])])), [width, Math.sqrt(width), 1].map(near));
    }
  });

  test("it is right among triangles from 2^-80 to 2^80 in size", () => {
    const random = seededRandom(302);
    const points = repeat(40, (i) => random.point(2 ** (4 * i - 80)));
    expectClosest(bare(unbalancedSoup(random)), points);
  });

  test("it is right at the centre of a sphere and very far away, where nothing can be pruned", () => {
    const random = seededRandom(303);
    const points = [0, 1e-9, 1e6, 1e12, 1e20, 1e40].map((extent) => random.point(extent));
    expectClosest(bare(bumpySphere(random, 2)), points);
  });
});

describe("ties", () => {
  test("they go to the lowest of the triangles that give that distance on their own", () => {
    const random = seededRandom(304);
    const triangles = random.shuffled([...trianglesOf(gridMesh(4)), ...trianglesOf(latticeSoup(random, 60))]);
    const points = repeat(300, () => times(random.gridPoint(8), 0.5));
    const alone = triangles.map((triangle) => closestPointBatch(new MeshShape(soupOf([triangle])), points.flat()));
    const together = closestPointBatch(new MeshShape(soupOf(triangles)), points.flat());
    expectNoFaults(points, (_, i) => {
      const distances = alone.map((result) => result.distance[i]);
      const lowest = distances.indexOf(Math.min(...distances));
      return together.triangle[i] !== lowest && `triangle ${together.triangle[i]} for ${lowest}`;
    });
  });

  test("the first of many copies wins", () => {
    const copies = new MeshShape(copiesOf(trianglesOf(gridMesh(1))[0], 500));
    expect(closestPoint(copies, [0.75, 0.25, 2])).toEqual({
      distance: 2,
      point: [0.75, 0.25, 0],
      normal: [0, 0, 1],
      barycentric: [0.5, 0.25],
      triangle: 0,
      part: -1,
      body: -1,
    });
  });
});

describe("limits", () => {
  test("the centre of the unit cube has nothing within 0.1", () => {
    expect(closestPoint(new MeshShape(cubeMesh(0, 1)), [0.5, 0.5, 0.5], { maxDistance: 0.1 })).toBeNull();
  });

  test.each(PLACES)("maxDistance is inclusive, to the last bit, for a mesh %s", (_, makePose) => {
    const random = seededRandom(305);
    const pose = makePose(random);
    for (const { body, triangles } of formsOf(bumpySphere(random, 2), pose)) {
      expectNoFaults(probesOf(random, triangles, pose, 3), (point) => {
        const found = closestPoint(body, point);
        const within = (maxDistance) => closestPoint(body, point, { maxDistance });
        if (JSON.stringify(within(found.distance)) !== JSON.stringify(found)) return "it changes at the limit";
        return found.distance > 0 && within(nudge(found.distance, -1)) !== null && "it is found past the limit";
      });
    }
  });

  test("a point that is off the surface by less than any double is at the least distance", () => {
    const slope = new MeshShape({ positions: [-1, -1, -0.25, 1, -1, 0.25, 0, 1, 0] });
    expect(closestPoint(slope, [Number.MIN_VALUE, 0, 0]).distance).toBe(Number.MIN_VALUE);
    expect(closestPoint(slope, [Number.MIN_VALUE, 0, 0], { maxDistance: 0 })).toBeNull();
    expect(closestPoint(slope, [0, 0, 0], { maxDistance: 0 }).distance).toBe(0);
  });

  test("an empty mesh has no closest point", () => {
    const empty = new MeshShape({ positions: [] });
    expect(closestPoint(empty, [0, 0, 0])).toBeNull();
    expect(closestPointBatch(empty, [0, 0, 0]).distance).toEqual(Float64Array.of(Infinity));
  });
});

test("distances are in world units under non-uniform scale", () => {
  const found = closestPoint(new MeshShape(cubeMesh(-1, 1)).at({ scale: [10, 1, 1] }), { x: 8, y: 0, z: 0 });
  expect(found.distance).toBe(1);
  expectNear(found.point, [8, -1, 0]);
});

describe("batches", () => {
  test("a miss is Infinity, -1 and NaN, also over an earlier hit in out", () => {
    const floor = new MeshShape(gridMesh(1));
    const out = closestPointBatch(floor, [0, 0, 1, 0, 0, 1]);
    expect(closestPointBatch(floor, Float32Array.of(0.25, 0.75, 2, 0, 0, 9), { maxDistance: 3, out })).toBe(out);
    expect(out).toEqual({
      distance: Float64Array.of(2, Infinity),
      point: Float64Array.of(0.25, 0.75, 0, NaN, NaN, NaN),
      triangle: Int32Array.of(1, -1),
      body: Int32Array.of(-1, -1),
    });
    expect(closestPointBatch(floor, []).distance).toHaveLength(0);
  });

  test("a long one keeps every answer in its place", () => {
    const random = seededRandom(306);
    const points = repeat(40_001, () => add(random.finePoint(16, 12), [16, 16, 0]));
    const found = closestPointBatch(new MeshShape(gridMesh(32)), Float32Array.from(points.flat()));
    expectNoFaults(points, ([x, y, z], i) => {
      const offset = distance(found.point.subarray(3 * i, 3 * i + 3), [x, y, 0]);
      return (differs(found.distance[i], Math.abs(z), 1e-13) || differs(offset, 0, 1e-13)) && "not straight below";
    });
  });
});
