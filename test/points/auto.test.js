import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import {
  CompoundShape,
  closestPoint,
  contains,
  containsBatch,
  MeshShape,
  memoryUsage,
  signedDistance,
  signedDistanceBatch,
  World,
} from "carom";
import { readModel } from "carom/io";
import { createPool } from "carom/parallel";
import { CapsuleGeometry, ConeGeometry, CylinderGeometry, SphereGeometry, TorusGeometry } from "three";
import { describe, expect, test } from "vitest";
import { dataPath, hasData, readObj } from "../support/data.js";
import { differs, expectBothOutcomes, expectNoFaults } from "../support/expectations.js";
import { windingNumber } from "../support/mesh-oracle.js";
import {
  baked,
  boxMesh,
  cubeMesh,
  gridMesh,
  inSinglePrecision,
  joined,
  mapFaces,
  mapVertices,
  soupOf,
  sphereMesh,
  trianglesOf,
  verticesOf,
} from "../support/meshes.js";
import { compose, IDENTITY, randomRigid, scaling, shifted, transform } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { add, boundsOf, lerp, repeat, subtract, times } from "../support/vectors.js";
import { boxDistance, boxesMesh, brickBox, cellOracle, inBox, insideOut, without } from "./untidy.js";

const OPEN_MESH = expect.objectContaining({ name: "CaromError", code: "OPEN_MESH" });
const cube = (low, high) => [repeat(3, () => low), repeat(3, () => high)];
const dataOf = (geometry) => ({ positions: geometry.attributes.position.array, indices: geometry.index.array });

/** A mesh as it is, and turned, scaled, mirrored and rounded. `error` bounds what that does to a distance. */
function placementsOf(random, mesh) {
  const turned = (scale) => compose(scaling(scale), randomRigid(random));
  const mirrored = compose(turned(3), scaling(1, -1, 1));
  const [tiny, huge, far] = [turned(1e-20), turned(1e20), shifted(turned(1), [3e6, -5e6, 1e5])];
  return [
    { form: "as it is", body: new MeshShape(mesh), pose: IDENTITY, scale: 1, error: 1e-12 },
    { form: "mirrored", body: new MeshShape(mesh).at(mirrored), pose: mirrored, scale: 3, error: 1e-12 },
    { form: "tiny", body: new MeshShape(baked(mesh, tiny)), pose: tiny, scale: 1e-20, error: 1e-12 },
    { form: "far", body: new MeshShape(baked(mesh, far)), pose: far, scale: 1, error: 1e-5 },
    { form: "f32", body: new MeshShape(inSinglePrecision(baked(mesh, huge))), pose: huge, scale: 1e20, error: 1e-4 },
  ];
}

/** Holds the single, batched and World queries to a signed distance, in every placement. Returns which are inside. */
function expectSolid(random, mesh, truthOf, points, isDistanceKnown = () => true) {
  const truths = points.map(truthOf);
  for (const { form, body, pose, scale, error } of placementsOf(random, mesh)) {
    expect((body.shape ?? body).solid, form).toBe(true);
    const world = new World();
    world.add(body);
    const placed = points.map((point) => transform(pose, point));
    const flags = containsBatch(body, placed.flat());
    const distances = signedDistanceBatch(body, placed.flat());
    const inWorld = signedDistanceBatch(world, placed.flat());
    expectNoFaults(points, (_, i) => {
      if (Math.abs(truths[i]) < error) return;
      const sides = [flags[i] === 1, contains(body, placed[i]), distances[i] < 0];
      if (sides.includes(truths[i] > 0)) return `${form}: ${sides} at ${truths[i]}`;
      if (inWorld[i] !== distances[i]) return `${form}: ${inWorld[i]} in a world, and ${distances[i]} alone`;
      return (
        isDistanceKnown(truths[i]) &&
        differs(distances[i] / scale, truths[i], error) &&
        `${form}: ${distances[i]} for ${truths[i]}`
      );
    });
    world.dispose();
  }
  return truths.map((truth) => truth < 0);
}

const pointsIn = (random, [min, max], count) =>
  repeat(count, () => min.map((low, axis) => random.between(low, max[axis])));
const pointsAround = (random, boxes, count) =>
  boxes.flatMap(([min, max]) => pointsIn(random, [subtract(min, [0.2, 0.2, 0.2]), add(max, [0.2, 0.2, 0.2])], count));

describe("seams and T-junctions", () => {
  const GEOMETRIES = { SphereGeometry, CylinderGeometry, ConeGeometry, CapsuleGeometry, TorusGeometry };
  test.each(Object.entries(GEOMETRIES))("three.js's %s is a solid", (_, Geometry) => {
    const random = seededRandom(1400);
    const data = dataOf(new Geometry());
    const mesh = new MeshShape(data);
    expect([mesh.closed, mesh.solid]).toEqual([false, true]);
    expect(() => contains(mesh, [0, 0, 0], { rule: "parity" })).toThrow(OPEN_MESH);
    const triangles = trianglesOf(data);
    // The seams lie in the planes x = 0, y = 0 and z = 0.
    const points = repeat(40, (i) => random.point(1).with(i % 3, i % 2 ? random.between(-1, 1) : -1e-16));
    const truthOf = (point) => closestPoint(mesh, point).distance * (windingNumber(triangles, point) > 0.5 ? -1 : 1);
    expectBothOutcomes(expectSolid(random, data, truthOf, points));
  });

  test("a box of bricks is a solid, also inside out and with its faces flipped at random", () => {
    const random = seededRandom(1401);
    for (let trial = 0; trial < 4; trial++) {
      const box = [[-1, -2, -0.5], add([0.2, 0.2, 0.2], random.point().map(Math.abs))];
      const bricks = brickBox(random, box);
      for (const mesh of [bricks, insideOut(bricks), mapFaces(bricks, random.shuffled)]) {
        const points = pointsAround(random, [box], 30);
        expectBothOutcomes(expectSolid(random, mesh, (point) => boxDistance(box, point), points));
      }
    }
  });

  test("no ray from a point slips through the cracks of a soup whose corners are all a little off", () => {
    const random = seededRandom(1402);
    const triangles = trianglesOf(insideOut(sphereMesh(3)));
    const soup = new MeshShape(soupOf(triangles.map((corners) => corners.map((at) => add(at, random.point(5e-7))))));
    // Each is in line along x with an edge.
    const aimed = triangles.map(([a, b]) => lerp(a, b, 0.5)).filter(([x]) => x > 0.4);
    expect(
      containsBatch(
        soup,
        aimed.flatMap((point) => point.with(0, 0)),
      ),
    ).not.toContain(0);
    expect(
      containsBatch(
        soup,
        aimed.flatMap((point) => point.with(0, -2)),
      ),
    ).not.toContain(1);
    // From just under an edge, the crack fills a good part of the view.
    const under = triangles.map(([a, b]) => times(lerp(a, b, 0.5), 1 - 1e-5));
    expect(containsBatch(soup, under.flat())).not.toContain(0);
    expect(
      containsBatch(
        soup,
        under.flatMap((point) => times(point, 1 + 2e-5)),
      ),
    ).not.toContain(1);
    expect(containsBatch(soup, soup.toMeshData().positions)).not.toContain(0);
  });

  test.skipIf(!hasData("jobs/building")).each(["floor-design", "floor-precast"])(
    "every part of %s is a solid, and holds what its winding number says",
    async (name) => {
      const random = seededRandom(1403);
      const { parts } = await readModel(gunzipSync(readFileSync(dataPath(`jobs/building/${name}.obj.gz`))));
      expectNoFaults(parts, (part) => {
        const [mesh, triangles] = [new MeshShape(part), trianglesOf(part)];
        const points = pointsIn(random, [mesh.bounds.min, mesh.bounds.max], mesh.closed ? 4 : 60);
        return points.some((point) => contains(mesh, point) !== Math.abs(windingNumber(triangles, point)) > 0.5);
      });
    },
  );
});

describe("shells", () => {
  const inAny = (boxes) => (point) => boxes.some((box) => inBox(box, point));

  test("a column set in its footing is one solid, and parity still leaves their overlap hollow", () => {
    const element = new MeshShape(joined(cubeMesh(0, 1), boxMesh([0.2, 0.2, 0.5], [0.8, 0.8, 4])));
    expect(contains(element, [0.4, 0.4, 0.6])).toBe(true);
    expect(contains(element, [0.4, 0.4, 0.6], { rule: "parity" })).toBe(false);
    expect(signedDistance(element, [0.5, 0.5, 0.5])).toBe(-0.5);
    expect(signedDistance(element, [0.5, 0.5, 0.5], { maxDistance: 0.25 })).toBe(-0.25);
    expect(signedDistance(new CompoundShape([element]), [0.5, 0.5, 0.5], { maxDistance: 0.25 })).toBe(-0.25);
    expect(signedDistance(element, [0.5, 0.5, 0.9])).toBeCloseTo(-Math.hypot(0.3, 0.1), 14);
    expect(signedDistance(element, [0.1, 0.3, 1])).toBe(0);
  });

  test("boxes that cross, abut or repeat are their union, and their buried faces are no surface", () => {
    const random = seededRandom(1404);
    const outcomes = repeat(8, (trial) => {
      // Each box is the longest on one axis, so none is nested. Whole numbers make many faces flush.
      const size = () => (trial % 2 ? random.integer(1, 2) : random.between(0.1, 2));
      const boxes = repeat(3, (axis) => [repeat(3, () => -size()).with(axis, -3), repeat(3, size)]);
      if (trial % 4 === 1) boxes.push(boxes[0], [boxes[1][0].with(1, -4), boxes[1][1].with(1, -3)]);
      const mesh = trial % 4 === 3 ? joined(...boxes.map((box) => brickBox(random, box))) : boxesMesh(boxes);
      const points = pointsAround(random, boxes, 10);
      return expectSolid(random, trial % 3 ? mesh : insideOut(mesh), cellOracle(boxes, inAny(boxes)), points);
    });
    expectBothOutcomes(outcomes.flat());
  });

  test("between two balls, the depth is the distance to the circle where they cross", () => {
    const ball = sphereMesh(4);
    const balls = new MeshShape(joined(...[-0.6, 0.6].map((x) => mapVertices(ball, (at) => add(at, [x, 0, 0])))));
    // The triangles are within 0.005 of their spheres.
    for (const y of [0, 0.3, 0.7]) expect(differs(signedDistance(balls, [0, y, 0]), y - 0.8, 0.007)).toBe(false);
  });

  test("nested shells are hollow and solid in turn, whichever way each faces", () => {
    const random = seededRandom(1405);
    const boxes = [cube(-4, 4), cube(-3, 3.5), cube(-2, 1.5), cube(-1, 1)];
    const truthOf = cellOracle(boxes, (point) => boxes.filter((box) => inBox(box, point)).length % 2 === 1);
    for (let flips = 0; flips < 16; flips++) {
      const shells = boxes.map((box) => (flips % 5 ? boxMesh(...box) : brickBox(random, box)));
      const mesh = joined(...random.shuffled(shells.map((shell, i) => ((flips >> i) & 1 ? insideOut(shell) : shell))));
      expectBothOutcomes(expectSolid(random, mesh, truthOf, pointsAround(random, boxes, 5)));
    }
  });

  const [outer, inner, beside] = [cube(-4, 4), cube(-2, 2), cube(-1, 3)];
  const box = (x0, y0, z0, x1, y1, z1) => [
    [x0, y0, z0],
    [x1, y1, z1],
  ];
  const [rod, block] = [box(-5, -1, -1, 5, 1, 1), box(-1, -2, -1, 1, 0, 1)];
  const [flush, wide] = [box(-1, -1, 0, 1, 1, 4), box(-5, -3, -3, 3, 3, 3)];
  // Each has the boxes that face outward, those that face inward, and the solid, by which of them hold a point.
  test.each([
    ["a rod through a hollow box", [outer, inner, rod], [], ([a, b, c]) => c || (a && !b)],
    ["cavities that cross", [outer], [inner, beside], ([a, b, c]) => a && !b && !c],
    ["outward cavities that cross", [outer, inner, beside], [], ([a, b, c]) => a && !b && !c],
    ["a cavity in the overlap of two shells", [outer, wide], [inner], ([a, b, c]) => (a || b) && !c],
    ["a block that stands in a cavity", [outer, block], [inner], ([a, b, c]) => b || (a && !c)],
    ["a shell that meets the outer one from within", [outer, flush], [], ([a]) => a],
    ["an inward shell that does", [outer], [flush], ([a, b]) => a && !b],
  ])("%s", (_, outward, inward, solidOf) => {
    const random = seededRandom(1406);
    const boxes = [...outward, ...inward];
    const mesh = joined(boxesMesh(outward), ...inward.map((shell) => insideOut(boxMesh(...shell))));
    const truthOf = cellOracle(boxes, (point) => solidOf(boxes.map((shell) => inBox(shell, point))));
    const points = [...pointsAround(random, boxes, 20), ...pointsIn(random, cube(-6, 6), 20)];
    expectBothOutcomes(expectSolid(random, mesh, truthOf, points));
  });

  test("faces that have the solid on neither side are no surface, but a wall without thickness is", () => {
    const random = seededRandom(1411);
    const fin = box(5, -1, -1, 5, 1, 1);
    const mesh = joined(boxesMesh([outer, fin]), insideOut(boxesMesh([inner, beside])));
    for (const pose of [IDENTITY, randomRigid(random), randomRigid(random, 1e3)]) {
      const shape = new MeshShape(baked(mesh, pose));
      for (const target of [shape, new CompoundShape([shape])]) {
        const distanceAt = (...point) => signedDistance(target, transform(pose, point));
        expect(distanceAt(1.75, 0, 0)).toBeCloseTo(Math.hypot(1, 0.25), 9);
        expect(distanceAt(5.25, 0, 0)).toBeCloseTo(0.25, 9);
        // Exactly on such a face, `contains` is true, and the point must not get a depth.
        expect(distanceAt(2, 0.5, 0.5)).toBeGreaterThan(-1e-9);
      }
    }
  });
});

describe("holes", () => {
  test("a cube less any one triangle is a solid, unless it faces inward", () => {
    const random = seededRandom(1407);
    const points = [...pointsIn(random, cube(1.5, 2.5), 10), ...repeat(10, () => random.point(9).with(0, 5))];
    for (let id = 0; id < 12; id++) {
      const mesh = without(cubeMesh(0, 4), id);
      expectSolid(
        random,
        mesh,
        (point) => boxDistance(cube(0, 4), point),
        points,
        () => false,
      );
      expect(new MeshShape(insideOut(mesh)).solid).toBe(false);
    }
  });

  test("a ball is a solid while its hole is smaller than its mean cross-section", () => {
    const random = seededRandom(1408);
    for (const cut of [0.3, 0.7, 0.74, 0.78, 0.82, 1.2, 2]) {
      const data = dataOf(new SphereGeometry(1, 48, 24, 0, 2 * Math.PI, cut, Math.PI - cut));
      const depth = 1 + Math.cos(cut);
      const volume = (Math.PI * depth ** 2 * (3 - depth)) / 3;
      const area = Math.PI * Math.sin(cut) ** 2;
      const diameter = depth >= 1 ? 2 : 2 * Math.sin(cut);
      expect(new MeshShape(baked(data, randomRigid(random))).solid, `${cut}`).toBe(area < volume / diameter);
    }
  });

  const tube = (arc, length, radius = 1) => dataOf(new CylinderGeometry(1, radius, length, 24, 2, true, 0, arc));
  test.each([
    ["an open tube", tube(2 * Math.PI, 20)],
    ["a tube with a slit", tube(6.28, 20)],
    ["a tapered tube with a slit", tube(6.28, 20, 1.1)],
    ["a cup", without(boxMesh([-1, -1, -1], [1, 1, 1]), 10, 11)],
    ["a deep cup", without(boxMesh([-1, -1, -50], [1, 1, 50]), 10, 11)],
    ["a sheet", gridMesh(4, (x, y) => (x * y) % 3)],
    ["a hair-thin strip", mapVertices(gridMesh(1), ([x, y]) => [x, 2e-6 * y, 1])],
    ["a room with a door", without(insideOut(brickBox(seededRandom(3), cube(-2, 2))), 0)],
  ])("%s is a surface, which throws alone and contains nothing in a world", (_, data) => {
    for (const { form, body, pose } of placementsOf(seededRandom(1409), data)) {
      const point = transform(pose, [0.1, 0.1, 0.1]);
      const world = new World();
      world.add(body);
      expect([(body.shape ?? body).solid, contains(world, point)], form).toEqual([false, false]);
      expect(signedDistance(world, point)).toBe(closestPoint(body, point).distance);
      expect(() => signedDistance(body, point)).toThrow(OPEN_MESH);
      expect(() => contains(new CompoundShape([body]), point)).toThrow(OPEN_MESH);
    }
  });

  test.skipIf(!hasData("jobs/level/dungeon.obj"))("a game level is a surface", () => {
    const level = readObj("jobs/level/dungeon.obj");
    const world = new World();
    world.add(new MeshShape(level));
    const { min, max } = boundsOf(verticesOf(level));
    expect(new MeshShape(level).solid).toBe(false);
    expect(containsBatch(world, pointsIn(seededRandom(1410), [min, max], 200).flat())).not.toContain(1);
  });
});

test("an update decides anew, in a world too, and what was derived goes with the mesh", () => {
  const withInner = (low, high) => joined(cubeMesh(-4, 4), cubeMesh(low, high));
  const mesh = new MeshShape(withInner(-1, 1));
  const world = new World();
  world.add(mesh);
  const usedBytes = repeat(3, () => {
    for (const [low, high, distance] of [
      [-1, 1, 1],
      [-1, 5, -4],
      [6, 7, -4],
    ]) {
      mesh.update(withInner(low, high).positions);
      expect([signedDistance(world, [0, 0, 0]), signedDistance(mesh, [0, 0, 0])]).toEqual([distance, distance]);
    }
    return memoryUsage().usedBytes;
  });
  expect(usedBytes[2]).toBeLessThanOrEqual(usedBytes[0]);
});

test("a pool answers as one thread does, also after more has been derived", async () => {
  const random = seededRandom(1411);
  const pool = await createPool({ threads: 2 });
  const world = new World();
  const meshes = [
    joined(cubeMesh(-2, 1), cubeMesh(0, 2), cubeMesh(-1.5, -0.5)),
    brickBox(random, cube(-1, 1)),
    without(cubeMesh(-1, 1), 3),
  ].map((data) => new MeshShape(data));
  for (const mesh of meshes) world.add(mesh.at(randomRigid(random, 2)));
  const points = repeat(400, () => random.point(2)).flat();
  for (const target of [...meshes, world]) {
    for (const rule of ["auto", "side"]) {
      const flags = await pool.containsBatch(target, points, { rule });
      const distances = await pool.signedDistanceBatch(target, points, { rule });
      expect(flags.join()).toBe(containsBatch(target, points, { rule }).join());
      expect(distances.join()).toBe(signedDistanceBatch(target, points, { rule }).join());
    }
  }
  pool.dispose();
});
