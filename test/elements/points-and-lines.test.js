// What is particular to point clouds and lines. equivalents.test.js has their queries against compounds.
import * as carom from "carom";
import { describe, expect, test } from "vitest";
import { expectNear, expectNoFaults } from "../support/expectations.js";
import { gridMesh } from "../support/meshes.js";
import { POSES, transform } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { add, chunks, distance, dot, lerp, magnitudeOf, repeat, subtract } from "../support/vectors.js";

const { LinesShape, MeshShape, PointCloudShape, closestPoint, contacts, contains, raycast, timeOfImpact } = carom;
const refusal = (code, message) => expect.objectContaining({ code, message: expect.stringMatching(message) });
const [UP, DOWN] = [1, -1].map((y) => [0, y, 0]);

function distanceToSegment(point, [a, b = a]) {
  const along = subtract(b, a);
  const fraction = dot(subtract(point, a), along) / dot(along, along) || 0;
  return distance(point, lerp(a, b, Math.min(Math.max(fraction, 0), 1)));
}

describe.each([
  ["a point cloud", PointCloudShape, 1],
  ["a set of lines", LinesShape, 2],
])("%s", (_, Type, width) => {
  test.each(POSES)("without a radius has the nearest element that brute force finds, %s", (_name, poseOf) => {
    const random = seededRandom(1);
    const points = repeat(60, () => random.point());
    const pose = poseOf(random);
    const body = new Type({ positions: points.flat() }).at(pose);
    const posed = points.map((point) => transform(pose, point));
    const error = 1e-14 * magnitudeOf(posed);
    expectNoFaults(
      repeat(20, () => transform(pose, random.point(2))),
      (point) => {
        const distances = chunks(posed, width).map((ends) => distanceToSegment(point, ends));
        const found = closestPoint(body, point);
        const lengths = [found.distance, distances[found.triangle], distance(found.point, point)];
        return !lengths.every((length) => Math.abs(length - Math.min(...distances)) <= error);
      },
    );
  });

  test.each([0, 500000.123])("without a radius is touched at each of its vertices, %d from the origin", (far) => {
    const random = seededRandom(2);
    const points = repeat(40, () => add(random.point(), [far, far, far]));
    const shape = new Type({ positions: points.flat() });
    points.forEach((point, i) => {
      const id = Math.floor(i / width);
      expect(closestPoint(shape, point)).toMatchObject({ distance: 0, point, triangle: id });
      expect([contains(shape, point), contains(shape, add(point, [0, 1e-7, 0]))]).toEqual([true, false]);
      expect(raycast(shape, add(point, UP), DOWN).triangle).toBe(id);
      expect(carom.sweepSphere(shape, add(point, UP), add(point, DOWN), 0).b.triangle).toBe(id);
    });
  });

  test("gives a tie among copies to the lowest number", () => {
    const shape = new Type({ positions: [9, 9, 9, 9, 9, 9, ...repeat(150, () => 0)], radius: 1 });
    const ball = new carom.SphereShape({ radius: 1 });
    const found = [
      raycast(shape, [0, 3, 0], DOWN),
      closestPoint(shape, [0, 3, 0]),
      closestPoint(shape, [0, 0, 0]),
      carom.sweepSphere(shape, [0, 3, 0], DOWN, 0.5).b,
      carom.distance(ball.at({ position: [0, 3, 0] }), shape).b,
      carom.distance(new Type({ positions: [0, 3, 0, 0, 4, 0] }), shape).b,
    ];
    expect(found.map(({ triangle }) => triangle)).toEqual(found.map(() => 2 / width));
    expect(carom.raycastAll(shape, [0, 3, 0], DOWN)).toHaveLength(100 / width);
  });

  test("has bounds that include the radius, and follow an update", () => {
    const positions = [7, 0, 0, 0, 7, 1, 2, 3];
    const shape = new Type({ positions, stride: 4, offset: 1, radius: 0.5 });
    expect([shape.vertexCount, shape.radius, shape.bounds]).toEqual([
      2,
      0.5,
      { min: [-0.5, -0.5, -0.5], max: [1.5, 2.5, 3.5] },
    ]);
    shape.update(positions.with(6, -2));
    expect(shape.bounds).toEqual({ min: [-0.5, -2.5, -0.5], max: [1.5, 0.5, 3.5] });
    expect(new Type({ positions: [], radius: 1 }).bounds).toEqual({ min: [0, 0, 0], max: [0, 0, 0] });
  });

  test("is found in a World where a nearly uniform scale takes its radius beyond its posed bounds", () => {
    const world = new carom.World();
    world.add(new Type({ positions: [0, 0, 0, 0, 0, 0], radius: 1 }).at({ scale: [1 + 3e-6, 1, 1 + 3e-6] }));
    expect(contains(world, [0, 1 + 1e-6, 0])).toBe(true);
  });

  test("refuses bad input, and then has changed nothing", () => {
    const positions = [0, 0, 0, 1, 1, 1];
    const shape = new Type({ positions, radius: 1 });
    const before = [carom.memoryUsage().usedBytes, shape.bounds];
    for (const [job, message] of [
      [() => new Type(), /data/],
      [() => new Type({ positions: [1, 2] }), /positions/],
      [() => new Type({ positions: positions.with(4, NaN) }), /positions\[4\]/],
      [() => new Type({ positions, radius: -1 }), /radius/],
      [() => new Type({ positions, raduis: 1 }), /radius/],
      [() => shape.at({ scale: [1, 2, 1] }), /uniform/],
      [() => shape.update([0, 0, 0]), /number of vertices/],
      [() => shape.update(positions.with(3, Infinity)), /positions\[3\]/],
      [() => shape.update(positions, { vertices: [2] }), /vertices\[0\]/],
    ]) {
      expect(job).toThrow(refusal("INVALID_INPUT", message));
    }
    expect(carom.memoryUsage().usedBytes).toBeLessThanOrEqual(before[0]);
    expect(shape.bounds).toEqual(before[1]);
    const tooMany = new Array(3 * width * (2 ** 25 + 1));
    expect(() => new Type({ positions: width === 1 ? tooMany : [], indices: tooMany })).toThrow(
      refusal("TOO_LARGE", /33554432/),
    );
    shape.dispose();
    expect(() => shape.update(positions)).toThrow(refusal("DISPOSED", /shape/));
  });

  test("rests on a floor of many triangles with four contacts, and slides over it without catching", () => {
    const floor = new MeshShape(gridMesh(8, () => 0)).at({ quaternion: [-1, 0, 0, 1] });
    const { min, max } = new carom.CompoundShape([floor]).bounds;
    const size = (max[0] - min[0]) / 16;
    const positions = repeat(16, (i) => [size * (i % 4), 0, size * (i >> 2)]).flat();
    const shape = new Type({ positions, radius: size / 2 });
    const [from, to] = [0.1, 0.6].map((t) => ({ position: lerp(min, max, t).with(1, 0.49 * size) }));
    const found = contacts(shape.at(from), floor);
    expect(new Set(found.map(({ id }) => id)).size).toBe(4);
    for (const { normal, depth, pointA, a } of found) {
      expectNear([...normal], UP);
      expect(depth).toBeCloseTo(0.01 * size, 12);
      const ends = chunks(chunks(positions, 3), width)[a.triangle];
      expect(distanceToSegment(subtract(pointA, from.position), ends)).toBeCloseTo(size / 2, 12);
    }
    expect(contacts(floor, shape.at(from)).map(({ b, id }) => [b, id])).toEqual(found.map(({ a, id }) => [a, id]));
    expect(timeOfImpact(shape.moving(from, to), floor, { slide: true })).toBeNull();
    const sinking = shape.moving(from, { position: add(to.position, DOWN) });
    expectNear(timeOfImpact(sinking, floor, { slide: true }).normal, UP, 1e-9);
  });

  test("slides over the seams of a floor of boxes", () => {
    const tile = new carom.BoxShape({ halfExtents: [1, 1, 1] });
    const floor = new carom.CompoundShape(repeat(5, (i) => tile.at({ position: [2 * i, -1, 0] })));
    const shape = new Type({ positions: [0, 0, 0, 0.4, 0, 0.3, 0.1, 0, -0.4, 0.2, 0.5, 0], radius: 0.1 });
    const at = (x) => ({ position: [x, 0.08, 0] });
    expect(timeOfImpact(shape.moving(at(0), at(7)), floor, { slide: true })).toBeNull();
    for (const x of [0.57, 0.88, 1.03]) {
      for (const { normal } of contacts(shape.at(at(x)), floor)) expectNear(normal, UP);
    }
  });
});

test("lines name the index that is wrong, and leave out the vertices that no segment has", () => {
  const positions = [0, 0, 0, NaN, NaN, NaN, 1, 0, 0];
  for (const [data, message] of [
    [{ positions }, /multiple of 2/],
    [{ positions, indices: [0, 2, 0] }, /indices/],
    [{ positions, indices: [0, 2, 2, 0, 0, 3] }, /indices\[5\].* is 3/],
    [{ positions, indices: [0, 2, -1, 0] }, /indices\[2\].* is -1/],
    [{ positions, indices: [0, 0.5] }, /indices\[1\]/],
  ]) {
    expect(() => new LinesShape(data)).toThrow(refusal("INVALID_INPUT", message));
  }
  expect(new LinesShape({ positions, indices: [2, 0] }).bounds).toEqual({ min: [0, 0, 0], max: [1, 0, 0] });
});

test("a large cloud is compact, and right after its points have all changed places", () => {
  const random = seededRandom(3);
  const count = 70_000;
  const scatter = () => Float32Array.from({ length: 3 * count }, () => random.between(-1, 1));
  const before = carom.memoryUsage().usedBytes;
  const cloud = new PointCloudShape({ positions: scatter() });
  expect((carom.memoryUsage().usedBytes - before) / count).toBeLessThan(31);
  const positions = scatter();
  cloud.update(positions);
  const { triangle } = carom.closestPointBatch(cloud, positions.subarray(-3000));
  expect([...triangle]).toEqual(repeat(1000, (i) => count - 1000 + i));
});

test.each([1e12, 1e30])("a stray point at %d does not make two clouds touch", (far) => {
  const cloud = new PointCloudShape({ positions: [0, 0, 0, 1, 0, 0, 0, 0, far], radius: 1e-6 });
  for (const gap of [1e-6, -1e-6]) {
    const other = cloud.at({ position: [0, 2e-6 + gap, 0], quaternion: [1, 0, 0, 1] });
    expect([carom.intersects(other, cloud), carom.intersects(cloud, other)]).toEqual([gap < 0, gap < 0]);
    const depths = contacts(other, cloud).map(({ depth }) => depth);
    expect(Math.max(0, ...depths)).toBeCloseTo(Math.max(0, -gap), 12);
  }
});
