import { BoxShape, CompoundShape, MeshShape, SphereShape, sweepSphere, sweepSphereAll, World } from "carom";
import { expect, test } from "vitest";
import { expectNear } from "../support/expectations.js";
import { copiesOf, cubeMesh, randomSoup, soupOf, trianglesOf } from "../support/meshes.js";
import { seededRandom } from "../support/random.js";
import { repeat } from "../support/vectors.js";

/** Expects the list to be the first contacts with the `pieces`, each asked alone. Returns its length. */
function expectEach(list, field, pieces, sweep) {
  const alone = pieces.map((piece) => piece && sweepSphere(piece, ...sweep));
  expect(list.map(({ b }) => b[field]).sort((a, b) => a - b)).toEqual(alone.flatMap((hit, i) => (hit ? [i] : [])));
  for (const { time, status, b } of list) {
    expect(time).toBeCloseTo(alone[b[field]].time, 9);
    expect(status).toBe(alone[b[field]].status);
  }
  expect(list).toEqual(list.toSorted((a, b) => a.time - b.time || a.b[field] - b.b[field]));
  return list.length;
}

function sweepsOf(random, scale) {
  const point = () => repeat(3, () => scale * random.between(-1.2, 1.2));
  return repeat(30, (i) => {
    const from = point();
    return [from, i % 10 === 1 ? from : point(), i % 4 ? scale * random.between(0, 0.4) : 0];
  });
}

test.each([1e-6, 1, 1e6])("it lists each triangle of a mesh that is hit, at scale %d", (scale) => {
  const random = seededRandom(5);
  const soup = randomSoup(random, 120);
  const pose = { quaternion: [1, 2, 3, 4], scale: [scale, -scale, 1.5 * scale] };
  const mesh = new MeshShape(soup).at(pose);
  const pieces = trianglesOf(soup).map((triangle) => new MeshShape(soupOf([triangle])).at(pose));
  let total = 0;
  for (const sweep of sweepsOf(random, scale)) {
    const list = sweepSphereAll(mesh, ...sweep);
    total += expectEach(list, "triangle", pieces, sweep);
    expect(list[0] ?? null).toEqual(sweepSphere(mesh, ...sweep));
  }
  expect(total).toBeGreaterThan(60);
});

test.each([1e-6, 1, 1e6])("it lists each part of a compound, and each body of a World once, at scale %d", (scale) => {
  const random = seededRandom(6);
  const size = 0.2 * scale;
  const place = (shape) => shape.at({ position: repeat(3, () => scale * random.between(-0.8, 0.8)) });
  const shapes = [
    new SphereShape({ radius: size }),
    new BoxShape({ halfExtents: [size, size / 9, size] }),
    new MeshShape(cubeMesh(-size, size)),
  ];
  const parts = repeat(15, (i) => place(shapes[i % 3]));
  const compound = new CompoundShape(parts);
  const bodies = repeat(16, (i) => place([...shapes, compound][i % 4]));
  const world = new World();
  for (const body of bodies) world.add(body);
  let total = 0;
  for (const sweep of sweepsOf(random, scale)) {
    total += expectEach(sweepSphereAll(compound, ...sweep), "part", parts, sweep);
    total += expectEach(sweepSphereAll(world, ...sweep, { exclude: [3] }), "body", bodies.with(3, null), sweep);
    expect(sweepSphereAll(bodies[0], ...sweep)).toEqual([sweepSphere(bodies[0], ...sweep)].filter(Boolean));
  }
  expect(total).toBeGreaterThan(60);
});

test("a row of balls is met where the closed form says", () => {
  const world = new World();
  for (const x of [8, 2, 5]) world.add(new SphereShape({ radius: 1 }).at({ position: [x, 0, 0] }));
  const list = sweepSphereAll(world, [0, 0, 0], [10, 0, 0], 0.5);
  expect(list.map(({ b }) => b.body)).toEqual([1, 2, 0]);
  list.forEach(({ time, point, normal }, i) => {
    expect(time).toBeCloseTo(0.05 + 0.3 * i, 12);
    expectNear(point, [1 + 3 * i, 0, 0]);
    expectNear(normal, [-1, 0, 0]);
  });
});

test("a list may be empty, or longer than the first guess", () => {
  const triangle = repeat(3, (i) => [Number(i === 1), Number(i === 2), 0]);
  const list = sweepSphereAll(new MeshShape(copiesOf(triangle, 10000)), [0.2, 0.2, 1], [0.2, 0.2, -1], 0.1);
  expect(list.length).toBe(10000);
  expect(list.every(({ b }, i) => b.triangle === i)).toBe(true);
  for (const empty of [new World(), new MeshShape({ positions: [] })])
    expect(sweepSphereAll(empty, [0, 0, 0], [1, 0, 0], 1)).toEqual([]);
});
