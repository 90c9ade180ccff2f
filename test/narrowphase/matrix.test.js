// Every query on every shape, or pair of shapes, against values that can be read off their sizes.
import * as carom from "carom";
import { describe, expect, test } from "vitest";
import { expectNear } from "../support/expectations.js";
import { boxMesh } from "../support/meshes.js";
import { box, capsule, cone, cylinder, halfSpace, hull, ring, shapeOf, sphere } from "./solids.js";

const {
  CompoundShape,
  HeightFieldShape,
  LinesShape,
  MeshShape,
  PointCloudShape,
  VoxelShape,
  contacts,
  distance,
  intersections,
  intersects,
  timeOfImpact,
} = carom;
const frustum = [...ring(5, 0.9, -0.4), ...ring(5, 0.6, 0.4)];
const slab = new MeshShape(boxMesh([-1, -0.6, -1.5], [2, 0.6, 1]));
const ends = [3, 0, 0, 4, 0.1, 1, 0, -0.4, 0, 0, 0.4, 0];
const heights = [0, 0, 0, 0, 0, 0.5, 0.5, 0, 0, 0.5, 0.5, 0, 0, 0, 0, 0];
const plateau = new HeightFieldShape({ columns: 4, rows: 4, heights, cellSize: 0.8 });
const block = new VoxelShape({ size: [3, 4, 2], voxels: Array(24).fill(1), cellSize: [1, 0.25, 0.75] });
const beside = (shape) => new CompoundShape([shapeOf(sphere(0.1)).at({ position: [5, 0, 0] }), shape]);

/** Each reaches from y = -reach to y = reach on the y axis. The half-space and the height field have no lower end. */
const SHAPES = [
  { name: "sphere", shape: shapeOf(sphere(0.7)), halfHeight: 0.7 },
  { name: "box", shape: shapeOf(box(0.8, 0.5, 0.6)), halfHeight: 0.5 },
  { name: "capsule", shape: shapeOf(capsule(0.3, 0.6)), halfHeight: 0.9 },
  { name: "cylinder", shape: shapeOf(cylinder(0.6, 0.45)), halfHeight: 0.45 },
  { name: "cone", shape: shapeOf(cone(0.7, 0.8)), halfHeight: 0.8 },
  { name: "hull", shape: shapeOf(hull(frustum)), halfHeight: 0.4 },
  { name: "rounded hull", shape: shapeOf(hull(frustum, 0.25)), halfHeight: 0.65 },
  { name: "half-space", shape: shapeOf(halfSpace([0, 2, 0, 0.6])), halfHeight: 0.3 },
  { name: "mesh", shape: slab, halfHeight: 0.6, hasElements: true },
  {
    name: "point cloud",
    shape: new PointCloudShape({ positions: ends, radius: 0.3 }),
    halfHeight: 0.7,
    hasElements: true,
  },
  {
    name: "set of lines",
    shape: new LinesShape({ positions: ends, radius: 0.35 }),
    halfHeight: 0.75,
    hasElements: true,
  },
  {
    name: "height field",
    shape: beside(plateau.at({ position: [-1.1, 0, -1.25] })),
    halfHeight: 0.5,
    part: 1,
    hasElements: true,
  },
  { name: "compound", shape: beside(shapeOf(box(0.55))), halfHeight: 0.55, part: 1 },
  { name: "compound with a mesh", shape: beside(slab), halfHeight: 0.6, part: 1, hasElements: true },
  {
    name: "compound with voxels",
    shape: beside(block.at({ position: [-1, -0.5, -0.75] })),
    halfHeight: 0.5,
    part: 1,
    hasElements: true,
  },
];

const UP = [0, 1, 0];
const DOWN = [0, -1, 0];
const expectUnsupported = (job) => expect(job).toThrow(expect.objectContaining({ code: "UNSUPPORTED" }));

function expectWhere(where, { hasElements = false, part = -1 }) {
  expect([where.triangle >= 0, where.part, where.body]).toEqual([hasElements, part, -1]);
}

describe.each(SHAPES)("a $name", (entry) => {
  const { name, shape, halfHeight } = entry;
  const target = shape.at({ position: [0, -halfHeight, 0] });
  const [above, within] = [
    [0, 2, 0],
    [0, -0.1, 0],
  ];

  test("takes every ray query", () => {
    const hit = carom.raycast(target, above, DOWN);
    expect(hit.distance).toBeCloseTo(2, 11);
    expectWhere(hit, entry);
    expect(carom.raycastAll(target, above, DOWN)[0]).toEqual(hit);
    expect([...carom.raycastBatch(target, [...above, ...DOWN, ...above, ...UP]).distance]).toEqual([
      hit.distance,
      Infinity,
    ]);
    expect([DOWN, UP].map((direction) => carom.occluded(target, above, direction))).toEqual([true, false]);
    expect([...carom.occludedBatch(target, [...above, ...DOWN, ...above, ...UP])]).toEqual([1, 0]);
  });

  test("takes every point query", () => {
    const closest = carom.closestPoint(target, above);
    expectNear([closest.distance, 0, 0], [2, 0, 0]);
    expectNear(closest.point, [0, 0, 0]);
    expectWhere(closest, entry);
    expect([...carom.closestPointBatch(target, above).distance]).toEqual([closest.distance]);
    expect([above, within].map((point) => carom.contains(target, point))).toEqual([false, true]);
    expect([...carom.containsBatch(target, [...above, ...within])]).toEqual([0, 1]);
    const depth = name === "cone" ? (0.1 * 0.7) / Math.hypot(0.7, 1.6) : 0.1;
    expect(carom.signedDistance(target, within)).toBeCloseTo(-depth, 11);
    expect(carom.signedDistanceBatch(target, above)[0]).toBeCloseTo(2, 11);
  });

  test.each([0, 0.5])("stops a swept sphere of radius %d, with or without slide", (radius) => {
    for (const slide of [false, true]) {
      const impact = carom.sweepSphere(target, above, [0, -2, 0], radius, { slide });
      expect(impact.time).toBeCloseTo((2 - radius) / 4, 8);
      expectNear(impact.point, [0, 0, 0], 1e-6);
      expectWhere(impact.b, entry);
      const { time } = carom.sweepSphereBatch(target, [...above, 0, -2, 0, ...above, 0, 1, 0], radius, { slide });
      expect([...time]).toEqual([impact.time, Infinity]);
    }
  });

  test("is taken by featureImpacts and selfIntersections only if it is a mesh", () => {
    const jobs = [
      () => carom.selfIntersections(shape).count,
      () => carom.featureImpacts(shape).edgeEdge.count,
      () => carom.featureImpacts(slab, shape.at({ position: [0, -9, 0] })).edgeEdge.count,
    ];
    for (const job of jobs) {
      if (name === "mesh") expect(job()).toBe(0);
      else if (entry.hasElements && !name.includes("mesh")) expectUnsupported(job);
      else
        expect(job).toThrow(expect.objectContaining({ name: "CaromError", message: expect.stringMatching(/mesh/i) }));
    }
  });

  test.each(SHAPES)("above a $name has the gap, depth and time of impact that their sizes give", (lower) => {
    const b = lower.shape.at({ position: [0, -lower.halfHeight, 0] });
    // What has no lower end is turned over.
    const poseAt = (gap) => ({
      position: [0, halfHeight + gap, 0],
      quaternion: name === "half-space" || name === "height field" ? [1, 0, 0, 0] : [0, 0, 0, 1],
    });
    const [apart, sunk] = [0.25, -0.01].map((gap) => shape.at(poseAt(gap)));
    const falling = shape.moving(poseAt(1), poseAt(-3));
    if (name === "half-space" && lower.name === name) {
      for (const query of [intersects, intersections, distance, contacts, timeOfImpact])
        expectUnsupported(() => query(apart, b));
      return;
    }

    expect([intersects(apart, b), intersects(sunk, b)]).toEqual([false, true]);
    expect([intersections(apart, b).count, intersections(sunk, b).count > 0]).toEqual([0, true]);
    expect([...intersections(sunk, b).pairs.subarray(0, 2)].map((triangle) => triangle >= 0)).toEqual([
      !!entry.hasElements,
      !!lower.hasElements,
    ]);

    const gap = distance(apart, b);
    expectNear([gap.distance, gap.pointA[1], gap.pointB[1]], [0.25, 0.25, 0], 2e-12);
    expect([distance(sunk, b).distance, distance(apart, b, { maxDistance: 0.24 })]).toEqual([0, null]);

    const impact = timeOfImpact(falling, b);
    expect(impact.status).toBe("hit");
    expect(impact.time).toBeLessThanOrEqual(0.25 + 1e-15);
    expect(impact.time).toBeGreaterThan(0.25 - 1e-8);
    expectNear(impact.normal, UP, 1e-6);
    expect(timeOfImpact(falling, b, { separation: 0.5 }).time).toBeCloseTo(0.125, 7);
    expect([timeOfImpact(apart, b), timeOfImpact(sunk, b).status]).toEqual([null, "initial"]);
    expect(timeOfImpact(falling, b, { slide: true }).time).toBeCloseTo(0.25, 7);

    const answers = [gap, impact];
    const [[deepest], [nearest]] = [contacts(sunk, b), contacts(apart, b, { margin: 0.26 })];
    expectNear([deepest.depth, nearest.depth, 0], [0.01, -0.25, 0], 2e-12);
    for (const { normal } of [deepest, nearest]) expectNear(normal, UP, 1e-7);
    expect(contacts(apart, b, { margin: 0.24 })).toEqual([]);
    answers.push(deepest, nearest);
    for (const answer of answers) {
      expectWhere(answer.a, entry);
      expectWhere(answer.b, lower);
    }
  });
});
