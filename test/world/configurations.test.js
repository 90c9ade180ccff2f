// `intersectsBatch`, `firstIntersection` and `distanceBatch`, against `setPoseBatch` with `detect`, and `distance`.
import { BoxShape, distance, HalfSpaceShape, HullShape, MeshShape, SphereShape, World } from "carom";
import { createPool } from "carom/parallel";
import { afterAll, beforeAll, expect, test } from "vitest";
import { expectBothOutcomes } from "../support/expectations.js";
import { boxMesh, cubeMesh, joined, meshOf } from "../support/meshes.js";
import { compose, IDENTITY, randomRigid, scaling, shifted, translation } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { chunks, repeat, times } from "../support/vectors.js";
import { placed, Scene } from "./scenes.js";

const refusal = (code, text) => expect.objectContaining({ code, message: expect.stringContaining(text) });
const NO_POINT = [NaN, NaN, NaN];
let pool;

beforeAll(async () => {
  pool = await createPool({ threads: 2 });
});

afterAll(() => pool.dispose());

/** The lowest pair with a listed body that `detect` finds in each configuration. It moves the bodies. */
function pairsByDetect(world, ids, configurations, margin) {
  const listed = new Set(ids);
  return configurations.map((poses) => {
    world.setPoseBatch(ids, poses.flat());
    const { count, pairs } = world.detect({ margin }).current;
    return chunks(pairs.subarray(0, 2 * count), 2).find((pair) => pair.some((id) => listed.has(id)));
  });
}

/** `pairs` are sorted pairs of ids, and `bodyOf` gives an id's body. */
function nearestOf(pairs, bodyOf, maxDistance = Infinity) {
  let nearest = { bodyA: -1, bodyB: -1, distance: Infinity, pointA: NO_POINT, pointB: NO_POINT };
  for (const [bodyA, bodyB] of pairs) {
    const gap = distance(bodyOf(bodyA), bodyOf(bodyB), { maxDistance });
    if (gap?.distance < nearest.distance)
      nearest = { bodyA, bodyB, distance: gap.distance, pointA: gap.pointA, pointB: gap.pointB };
  }
  return nearest;
}

const rowsOf = ({ bodyA, bodyB, distance, pointA, pointB }) =>
  repeat(distance.length, (i) => ({
    bodyA: bodyA[i],
    bodyB: bodyB[i],
    distance: distance[i],
    pointA: [...pointA.subarray(3 * i, 3 * i + 3)],
    pointB: [...pointB.subarray(3 * i, 3 * i + 3)],
  }));

function firstOf(pairs, from = 0) {
  const index = pairs.slice(from).findIndex(Boolean);
  return index < 0 ? null : { index, a: pairs[from + index][0], b: pairs[from + index][1] };
}

function expectHits(world, ids, configurations, margin) {
  const hits = world.intersectsBatch(ids, configurations.flat(2), { margin });
  const starts = repeat(4, (i) => Math.floor((i * configurations.length) / 4));
  const firsts = starts.map((from) => world.firstIntersection(ids, configurations.slice(from).flat(2), { margin }));
  const expected = pairsByDetect(world, ids, configurations, margin);
  expect([...hits]).toEqual(expected.map((pair) => Number(pair !== undefined)));
  expect(firsts).toEqual(starts.map((from) => firstOf(expected, from)));
  return [...hits].map(Boolean);
}

/** An edited scene of every kind of shape, with a path of small steps and some jumps for a few of its bodies. */
function someJob(seed, count, listed, steps) {
  const random = seededRandom(seed);
  const scene = new Scene(random, { count, extent: 2.2 * Math.cbrt(count * listed) });
  repeat(12, () => scene.edit());
  // Half of all space is in the half-space, so it is let collide only now and then.
  if (seed % 3 > 0 && scene.bodies.has(0)) scene.world.setOptions(0, Object.assign(scene.bodies.get(0), { group: 0 }));
  const bodies = scene.some(listed);
  const others = [...scene.bodies.values()];
  let poses = bodies.map(({ pose }) => pose);
  const configurations = repeat(steps, (step) => {
    const jumper = random.integer(0, bodies.length - 1);
    poses = poses.map((pose) => scene.nudged({ pose }, 0.15));
    if (step % 6 === 0) {
      poses = poses.map(() => randomRigid(random, scene.extent));
      const beside = random.pick([random.pick(poses), random.pick(others).pose]);
      poses[jumper] = shifted(randomRigid(random, 1.5), beside.slice(12, 15));
    }
    return poses;
  });
  return { scene, ids: bodies.map(({ id }) => id), configurations };
}

const WORLDS = [
  { count: 14, listed: 4 },
  { count: 12, listed: 12 },
  { count: 90, listed: 3 },
  { count: 70, listed: 60 },
];

test.each(WORLDS)("the hits of $listed among $count bodies are those of detect", ({ count, listed }) => {
  const outcomes = repeat(listed > 50 ? 4 : 9, (seed) => {
    const { scene, ids, configurations } = someJob(seed + count, count, listed, 36);
    return expectHits(scene.world, ids, configurations, [0, 0.3][seed % 2]);
  });
  expectBothOutcomes(outcomes.flat());
});

test.each(WORLDS)("the gaps of $listed among $count bodies are those of distance, to the bit", ({ count, listed }) => {
  for (let seed = 0; seed < 3; seed++) {
    const { scene, ids, configurations } = someJob(seed, count, listed, listed > 50 ? 2 : 12);
    const pairs = scene.pairs().map((pair) => pair.map(({ id }) => id));
    const tested = pairs.filter((pair) => pair.some((id) => ids.includes(id)));
    const maxDistance = seed === 1 ? 0.5 : undefined;
    const expected = configurations.map((poses) => {
      const bodyOf = (id) =>
        placed({ ...scene.bodies.get(id), pose: poses[ids.indexOf(id)] ?? scene.bodies.get(id).pose });
      return nearestOf(tested, bodyOf, maxDistance);
    });
    expect(rowsOf(scene.world.distanceBatch(ids, configurations.flat(2), { maxDistance }))).toEqual(expected);
  }
});

test.each([
  [1e-25, 0],
  [1e25, 0],
  [1, 1e12],
])("sheared and mirrored bodies of size %d, %d from the origin, answer as their pairs do", (size, far) => {
  const random = seededRandom(5);
  const offCentre = boxMesh([99, -0.5, -0.1], [101, 0.5, 0.1]);
  const shapes = [new BoxShape({ halfExtents: [1, 0.1, 0.5] }), new HullShape(offCentre), new MeshShape(offCentre)];
  const poseOf = (id) => {
    const stretch = compose(scaling(-size, 2 * size, 0.3 * size), randomRigid(random, 0));
    const pose = compose(compose(randomRigid(random, 2 * size), stretch), translation([id > 0 ? -100 : 0, 0, 0]));
    return shifted(pose, [far, -far, far]);
  };
  const world = new World();
  const ids = shapes.map((shape) => world.add(shape));
  const configurations = repeat(150, () => ids.map(poseOf));
  const pairs = chunks([0, 1, 0, 2, 1, 2], 2);
  const expected = configurations.map((poses) => nearestOf(pairs, (id) => shapes[id].at(poses[id])));
  expect(rowsOf(world.distanceBatch(ids, configurations.flat(2)))).toEqual(expected);
  expectBothOutcomes(expectHits(world, ids, configurations, 0));
});

test("a gap of exactly the margin is a hit in any order, and a tie goes to the lowest pair", () => {
  const world = new World();
  const shapes = [
    new BoxShape({ halfExtents: [1, 1, 1] }),
    new MeshShape(cubeMesh(-1, 1)),
    new SphereShape({ radius: 1 }),
  ];
  const ids = repeat(6, (i) => world.add(shapes[i % 3])).reverse();
  const random = seededRandom(8);
  const configurations = repeat(60, () =>
    random.shuffled(repeat(6, (i) => translation([2.5 * i, 0, random.pick([0, 9 * i])]))),
  );
  const pairs = repeat(6, (a) => repeat(5 - a, (k) => [a, a + k + 1])).flat();
  const expected = configurations.map((poses) => nearestOf(pairs, (id) => shapes[id % 3].at(poses[5 - id])));
  expect(rowsOf(world.distanceBatch(ids, configurations.flat(2)))).toEqual(expected);
  expectBothOutcomes(expectHits(world, ids, configurations, 0.5));
  expect(expectHits(world, ids, configurations, 0.5 - 1e-12)).not.toContain(true);
});

test("a configuration's answer does not depend on those before it, even within rounding of touching", () => {
  const random = seededRandom(9);
  const hull = new HullShape({ positions: repeat(60, () => random.direction()).flat() });
  const world = new World();
  const ids = [world.add(hull), world.add(hull)].slice(1);
  const configurations = repeat(40, () => {
    const pose = shifted(randomRigid(random, 0), times(random.direction(), 3));
    const { pointA, pointB } = distance(hull, hull.at(pose));
    const toContact = pointA.map((value, k) => value - pointB[k]);
    return [0.9, 1 - 8e-15, 1 - 4e-15, 1 - 2e-15, 1].map((part) => shifted(pose, times(toContact, part)));
  }).flat();
  const alone = configurations.map((pose) => world.intersectsBatch(ids, pose)[0]);
  expect([...world.intersectsBatch(ids, configurations.flat())]).toEqual(alone);
  expectBothOutcomes(alone.map(Boolean));
});

test.each([0, 0.2])(
  "concave meshes answer alike with their convex hulls and after updates, at margin %d",
  async (margin) => {
    const random = seededRandom(12);
    const data = joined(boxMesh([-2, 0, 0], [2, 0.3, 0.3]), boxMesh([0, -2, 0.1], [0.2, 1, 0.2]));
    // The last vertex is in no triangle.
    const positionsAt = (factor) => [...data.positions.map((value) => factor * value), NaN, NaN, NaN];
    const mesh = new MeshShape({ positions: positionsAt(0.5), indices: data.indices });
    const shapes = [mesh, mesh, new SphereShape({ radius: 0.3 })];
    const world = new World();
    const ids = shapes.map((shape) => world.add(shape));
    const pairs = chunks([0, 1, 0, 2, 1, 2], 2);
    for (const factor of [0.5, 1]) {
      mesh.update(positionsAt(factor));
      const configurations = repeat(150, () => ids.map(() => randomRigid(random, 1.8 * factor)));
      const expected = configurations.map((poses) => nearestOf(pairs, (id) => shapes[id].at(poses[id])));
      expect(rowsOf(await pool.distanceBatch(world, ids, configurations.flat(2)))).toEqual(expected);
      const hits = expectHits(world, ids, configurations, margin);
      expect(hits).toEqual(expected.map((gap) => gap.distance <= margin));
      expectBothOutcomes(hits);
    }
  },
);

function ballAndBeam() {
  const world = new World();
  const ids = [new SphereShape({ radius: 1 }), new BoxShape({ halfExtents: [1e3, 1, 1] })].map((shape, i) =>
    world.add(shape.at({ position: [0, 5 * i, 0] })),
  );
  return { world, ids };
}

test("nothing moves, and detect compares with its own last call", () => {
  const { world, ids } = ballAndBeam();
  world.detect();
  const matrices = [...IDENTITY, ...IDENTITY];
  expect([...world.intersectsBatch(ids, matrices)]).toEqual([1]);
  expect(world.firstIntersection(ids, matrices)).toEqual({ index: 0, a: 0, b: 1 });
  expect([...world.distanceBatch(ids, matrices).distance]).toEqual([0]);
  expect([...world.get(1).matrix]).toEqual(translation([0, 5, 0]));
  expect(Object.values(world.detect()).map(({ count }) => count)).toEqual([0, 0, 0]);
});

test("no configurations, an empty mesh and a lone body give no pairs", () => {
  const world = new World();
  const ids = [world.add(new SphereShape({ radius: 1 }))];
  expect([world.intersectsBatch(ids, []).length, world.firstIntersection(ids, [])]).toEqual([0, null]);
  expect(rowsOf(world.distanceBatch(ids, IDENTITY))).toEqual([nearestOf([])]);
  ids.push(world.add(new MeshShape(meshOf([], []))));
  expect(rowsOf(world.distanceBatch(ids, [...IDENTITY, ...IDENTITY]))).toEqual([nearestOf([])]);
  expect([...world.intersectsBatch(ids, [...IDENTITY, ...IDENTITY], { margin: 1 })]).toEqual([0]);
});

test.each([
  [3001, IDENTITY.with(13, NaN), `matrices[${16 * 3001 + 13}]`],
  [3001, IDENTITY.with(5, Infinity), `matrices[${16 * 3001 + 5}]`],
  [3000, IDENTITY.with(7, 1), `matrices[${16 * 3000 + 7}]`],
  [0, IDENTITY.with(15, 2), "matrices[15]"],
  [3001, scaling(1, 0, 1), "matrix 3001 of matrices is singular"],
  [3000, scaling(1, 2, 1), "matrix 3000 of matrices scales"],
  [3001, scaling(1e58), "body 1 at matrix 3001 of matrices", "TOO_LARGE"],
])(
  "a bad matrix %d is named, also after a hit, and leaves `out` as it was",
  async (index, matrix, text, code = "INVALID_INPUT") => {
    const { world, ids } = ballAndBeam();
    const matrices = Float64Array.from(repeat(3004, () => IDENTITY).flat());
    const gaps = world.distanceBatch(ids, matrices);
    const out = new Uint8Array(1502).fill(7);
    gaps.distance.fill(7);
    matrices.set(matrix, 16 * index);
    const error = refusal(code, text);
    expect(() => world.intersectsBatch(ids, matrices, { out })).toThrow(error);
    expect(() => world.firstIntersection(ids, matrices)).toThrow(error);
    expect(() => world.distanceBatch(ids, matrices, { out: gaps })).toThrow(error);
    await expect(pool.intersectsBatch(world, ids, matrices, { out })).rejects.toEqual(error);
    expect(new Set([...out, ...gaps.distance])).toEqual(new Set([7]));
  },
);

test("unusual poses that setPoseBatch takes are taken", () => {
  const { world, ids } = ballAndBeam();
  const poses = [scaling(1e-35), scaling(1e35), IDENTITY.with(15, 1 + 1e-7), IDENTITY.with(4, 1).with(5, 1e-9)];
  const configurations = poses.flatMap((pose) => [0, 1e37].map((y) => [translation([0, y, 0]), pose]));
  expectBothOutcomes(expectHits(world, ids, configurations, 0));
});

test("bad ids, lengths and options are refused", () => {
  const { world, ids } = ballAndBeam();
  const two = [...IDENTITY, ...IDENTITY];
  expect(() => world.intersectsBatch([], [])).toThrow(refusal("INVALID_INPUT", "ids.length"));
  expect(() => world.intersectsBatch([0, 9], two)).toThrow(refusal("INVALID_INPUT", "ids[1]"));
  expect(() => world.distanceBatch([1, 1], two)).toThrow(refusal("INVALID_INPUT", "twice"));
  expect(() => world.firstIntersection(ids, IDENTITY)).toThrow(refusal("INVALID_INPUT", "matrices"));
  expect(() => world.firstIntersection(ids, two, { margin: -1 })).toThrow(refusal("INVALID_INPUT", "margin"));
  expect(() => world.intersectsBatch(ids, two, { out: new Uint8Array(2) })).toThrow(refusal("INVALID_INPUT", "out"));
  const grounds = repeat(2, () => world.add(new HalfSpaceShape({ plane: [0, 1, 0, 0] })));
  expect(() => world.intersectsBatch(grounds, two)).toThrow(refusal("UNSUPPORTED", "half-space"));
  expect([...world.intersectsBatch(ids, two)]).toEqual([1]);
});

test.each(WORLDS)(
  "a pool answers as one thread for $listed among $count bodies, as they were",
  async ({ count, listed }) => {
    const { scene, ids, configurations } = someJob(4, count, listed, 120);
    const { world } = scene;
    const matrices = Float32Array.from(configurations.flat(2));
    const asks = [["intersectsBatch", { margin: 0.1 }], ["firstIntersection"], ["distanceBatch", { maxDistance: 2 }]];
    const expected = asks.map(([name, options]) => world[name](ids, matrices, options));
    const answers = Promise.all(asks.map(([name, options]) => pool[name](world, ids, matrices, options)));
    matrices.fill(0);
    for (const id of ids.slice(1)) world.ignorePair(ids[0], id);
    for (const id of ids) world.setOptions(id, { mask: 0 });
    world.dispose();
    expect(await answers).toEqual(expected);
  },
);

test("a pool finds the first hit among many, and takes more listed bodies than fit a worker's arena", async () => {
  const world = new World();
  const ball = new SphereShape({ radius: 1 });
  const home = (i) => translation([3 * i, 0, 0]);
  const ids = repeat(5000, (i) => world.add(ball.at(home(i))));
  const path = repeat(4000, (i) => translation([30, i < 2345 ? 5 : 1, 0])).flat();
  expect(await pool.firstIntersection(world, [77], path)).toEqual({ index: 2345, a: 10, b: 77 });
  const matrices = [ids.map(home), ids.map(home).with(4321, home(7.25))].flat(2);
  expect(await pool.firstIntersection(world, ids, matrices)).toEqual({ index: 1, a: 7, b: 4321 });
  expect([...(await pool.distanceBatch(world, ids, matrices)).distance]).toEqual([1, 0]);
});
