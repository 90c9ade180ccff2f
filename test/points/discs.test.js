import { closestPoint, closestPointBatch, MeshShape, memoryUsage, signedDistanceBatch } from "carom";
import { expect, onTestFinished, test } from "vitest";
import { nudge } from "../support/exact.js";
import { expectNoFaults } from "../support/expectations.js";
import { formsOf, PLACES } from "../support/forms.js";
import {
  baked,
  bumpySphere,
  copiesOf,
  gridMesh,
  joined,
  latticeSoup,
  mapVertices,
  soupOf,
  sphereMesh,
  trianglesOf,
  unbalancedSoup,
} from "../support/meshes.js";
import { randomRotation } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { add, lerp, repeat, sizeOf, times } from "../support/vectors.js";

/** Points at any distance from the corners, edges and faces of triangles. */
function pointsAround(random, triangles, count) {
  const size = sizeOf(triangles.flat());
  const fraction = () => random.pick([0, 0.5, random.between(0, 1)]);
  return repeat(count, () => {
    const [a, b, c] = random.pick(triangles);
    const offset = random.point(size * random.pick([0, 1e-12, 1e-6, 1e-3, 0.1, 1, 1e3, 1e9]));
    return add(lerp(lerp(a, b, fraction()), c, fraction()), offset);
  });
}

/** A second batch uses discs. Single calls never do, and closest.test.js holds them to brute force. */
function expectSameAsSingle(body, points, options) {
  closestPointBatch(body, points.flat(), options);
  const batch = closestPointBatch(body, points.flat(), options);
  expectNoFaults(points, (point, i) => {
    const found = closestPoint(body, point, options);
    const expected = found ? [found.distance, found.triangle, found.point] : [Infinity, -1, NaN, NaN, NaN];
    const actual = [batch.distance[i], batch.triangle[i], ...batch.point.subarray(3 * i, 3 * i + 3)];
    return `${actual}` !== `${expected}` && `${actual} for ${expected}`;
  });
}

test.each(PLACES)("discs change no answer on a mesh %s", (_, makePose) => {
  const random = seededRandom(310);
  const pose = makePose(random);
  const floor = mapVertices(gridMesh(8), (point) => times(point, 0.25));
  for (const { body, triangles } of formsOf(joined(bumpySphere(random, 2), floor, latticeSoup(random, 20)), pose))
    expectSameAsSingle(body, pointsAround(random, triangles, 61));
});

const onTube = (i, height) => [Math.cos(i / 100), Math.sin(i / 100), height];

test.each([
  ["a tilted plane", (random) => baked(gridMesh(24), randomRotation(random))],
  ["slivers round a tube", () => soupOf(repeat(628, (i) => [onTube(i, 0), onTube(i + 1, 0), onTube(i, 20)]))],
  ["triangles of every size", unbalancedSoup],
  ["triangles that are points", (random) => soupOf(repeat(200, () => Array(3).fill(random.point())))],
  ["copies of one triangle", () => copiesOf(trianglesOf(gridMesh(1))[0], 300)],
  ["a single leaf", () => gridMesh(1)],
])("discs change no answer on %s", (_, make) => {
  const random = seededRandom(311);
  const mesh = make(random);
  expectSameAsSingle(new MeshShape(mesh), pointsAround(random, trianglesOf(mesh), 301));
});

test("discs lose nothing in the middle of a sphere, where every node is opened, or at exactly maxDistance", () => {
  const random = seededRandom(312);
  const ball = new MeshShape(sphereMesh(4));
  closestPointBatch(
    ball,
    repeat(3 * ball.triangleCount, () => 2),
  );
  expectSameAsSingle(
    ball,
    repeat(9, () => random.point(1e-9)),
  );
  for (const point of repeat(40, () => random.point(3))) {
    const { distance } = closestPoint(ball, point);
    const within = (maxDistance) => closestPointBatch(ball, [...point, ...point], { maxDistance }).distance[1];
    expect([within(distance), within(nudge(distance, -1))]).toEqual([distance, Infinity]);
  }
});

test("discs take memory only once batches would pay for them, and until the next update", () => {
  const random = seededRandom(313);
  const data = bumpySphere(random, 3);
  const mesh = new MeshShape(data);
  onTestFinished(() => mesh.dispose());
  const points = repeat(mesh.triangleCount, () => random.point(2));
  const addedBy = (work) => {
    const before = memoryUsage().usedBytes;
    work();
    return memoryUsage().usedBytes - before;
  };
  const ask = (count, options) => addedBy(() => closestPointBatch(mesh, points.slice(0, count).flat(), options));
  const update = () => addedBy(() => mesh.update(data.positions));

  expect(addedBy(() => expect(() => closestPointBatch(mesh, [...points.flat(), NaN, 0, 0])).toThrow())).toBe(0);
  expect([ask(10), ask(points.length / 4)]).toEqual([0, 0]);
  const bytes = ask(10);
  expect(bytes).toBeGreaterThan(0);
  expect([ask(10), update(), ask(points.length, { maxDistance: 0.1 }), update()]).toEqual([0, -bytes, 0, 0]);
  expect(addedBy(() => signedDistanceBatch(mesh, points.flat(), { rule: "side" }))).toBeGreaterThanOrEqual(bytes);

  const positions = data.positions.map((value, i) => (i % 3 ? value : 0.5 - value));
  mesh.update(positions);
  const fresh = new MeshShape({ ...data, positions });
  const few = points.slice(0, 20).flat();
  expect(closestPointBatch(mesh, few)).toEqual(closestPointBatch(fresh, few));
});
