import { intersections, MeshShape, raycastBatch, SphereShape, selfIntersections, selfTimeOfImpact, World } from "carom";
import { createPool } from "carom/parallel";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import {
  copiesOf,
  cubeMesh,
  inSinglePrecision,
  joined,
  randomSoup,
  soupOf,
  unbalancedSoup,
} from "../support/meshes.js";
import { runModule } from "../support/node-process.js";
import { seededRandom } from "../support/random.js";
import { bitsOf, makeScene, numbersOf, ONE_THREAD, sheets } from "./scenes.js";

const random = seededRandom(61);
const include = ["segments"];
let scene;
let expected;
let pool;

function disposedLater(handle) {
  onTestFinished(() => handle.dispose());
  return handle;
}

beforeAll(async () => {
  scene = makeScene(1);
  expected = await scene.ask(ONE_THREAD);
  pool = await createPool({ threads: 3 });
});

afterAll(() => {
  scene.dispose();
  pool.dispose();
});

test("every query of the scene finds something", () => {
  for (const [name, bits] of Object.entries(expected)) expect(bits, name).not.toMatch(/^null|count: 0|\(0\)/);
});

test.each([1, 2, 3, 8])(
  "%d threads give the bits of one, with every job in flight while meshes are built",
  async (threads) => {
    const own = disposedLater(await createPool({ threads }));
    expect(own.threads).toBe(threads);
    const answers = scene.ask(own);
    disposedLater(new MeshShape(randomSoup(random, 2000)));
    expect(await answers).toEqual(expected);
  },
);

// Other tests may have left this process too much memory to fill.
test("jobs give the same bits while the memory grows under them", () => {
  const printed = runModule(`
    import { memoryUsage, MeshShape } from "carom";
    import { createPool } from "carom/parallel";
    import { makeScene } from "./test/parallel/scenes.js";
    const answers = makeScene(1).ask(await createPool({ threads: 2 }));
    const { reservedBytes } = memoryUsage();
    const meshes = [1, 2, 3].map((i) => new MeshShape({ positions: new Float64Array(3e6 * i), indices: [0, 1, 2] }));
    console.log(JSON.stringify([await answers, memoryUsage().reservedBytes > reservedBytes + meshes[2].vertexCount]));`);
  expect(JSON.parse(printed)).toEqual([expected, true]);
});

test("jobs see their targets and inputs as they were at the call", async () => {
  const own = makeScene(1);
  const before = own.ask(pool);
  own.edit();
  const edited = own.ask(ONE_THREAD);
  const after = own.ask(pool);
  own.dispose();
  // These take whatever memory has been freed.
  disposedLater(makeScene(2));
  expect(await before).toEqual(expected);
  expect(await after).toEqual(await edited);
  expect(
    Object.entries(await edited)
      .filter(([name, bits]) => bits === expected[name])
      .map(([name]) => name),
  ).toEqual(["build", "tied impacts"]);
});

test("an update between two jobs reaches the workers", async () => {
  const data = randomSoup(random, 500);
  const mesh = disposedLater(new MeshShape(data));
  const rays = numbersOf(random, 6 * 500);
  for (const scale of [1, 0.7, 1.2]) {
    mesh.update(data.positions.map((value, i) => (i % 3 ? value : scale * value)));
    expect(await pool.raycastBatch(mesh, rays)).toEqual(raycastBatch(mesh, rays));
  }
});

test.each([
  ["many pieces in f32", () => inSinglePrecision(randomSoup(random, 30_000, 0.02))],
  ["triangles of every size", () => joined(unbalancedSoup(random), randomSoup(random, 5000, 0.02))],
  [
    "one triangle many times",
    () =>
      copiesOf(
        [
          [0, 0, 0],
          [1, 0, 0],
          [0, 1, 0],
        ],
        9000,
      ),
  ],
  [
    "one far triangle",
    () =>
      joined(
        randomSoup(random, 5000, 0.02),
        soupOf([
          [
            [900, 0, 0],
            [901, 0, 0],
            [900, 1, 0],
          ],
        ]),
      ),
  ],
  ["no indices", () => ({ positions: numbersOf(random, 9 * 4097) })],
  ["a few triangles", () => cubeMesh(0, 1)],
  ["no triangles", () => ({ positions: [] })],
])("a pool builds the same BVH over %s", async (_, make) => {
  const data = make();
  const rays = numbersOf(random, 6 * 50);
  const [pooled, serial] = [await pool.buildMesh(data), new MeshShape(data)];
  expect(raycastBatch(pooled, rays)).toEqual(raycastBatch(serial, rays));
  expect(bitsOf(pooled)).toBe(bitsOf(serial));
});

/** Small triangles along the x axis, enough for the root to be split in stripes, and not a whole number of blocks. */
function stripedSoup(placeOf) {
  const positions = new Float32Array(9 * (2 ** 18 + 77));
  for (let i = 0; 9 * i < positions.length; i++) {
    const x = placeOf(i);
    positions.set([x, 0, 0, x + 1, 0, 0, x, 1, 0], 9 * i);
  }
  return { positions };
}

test.each([
  ["in no order", (i) => (i * 7919) % 2 ** 18],
  ["in one place but for the first", (i) => (i ? 5 : 1e6)],
])("a pool builds the same BVH over very many triangles %s", async (_, placeOf) => {
  const data = stripedSoup(placeOf);
  const [pooled, serial] = [await pool.buildMesh(data), new MeshShape(data)].map(disposedLater);
  const saved = pooled.serialize();
  expect(Buffer.from(saved).equals(Buffer.from(serial.serialize()))).toBe(true);
  // Opening checks that the BVH holds each triangle once.
  const opened = disposedLater(MeshShape.deserialize(saved));
  expect([...raycastBatch(opened, [placeOf(0) + 0.25, 0.25, 2, 0, 0, -1]).triangle]).toEqual([0]);
});

test("a batch that starts before all of it is copied is still read and checked at the call", async () => {
  const cube = disposedLater(new MeshShape(cubeMesh(0, 1)));
  const rays = Float32Array.from({ length: 6 * 100_001 }, () => random.between(-1, 2));
  const limits = Float64Array.from({ length: rays.length / 6 }, () => random.between(0, 2));
  const hits = raycastBatch(cube, rays, { maxDistance: limits });
  const hitBits = bitsOf(hits);

  const bad = rays.slice().fill(NaN, -1);
  const reversed = pool.raycastBatch(
    cube,
    bad.map((value) => -value),
    { out: hits },
  );
  await expect(reversed).rejects.toThrow(`rays[${rays.length - 1}]`);
  const tolerant = await pool.raycastBatch(cube, bad, { invalid: "miss" });
  expect(bitsOf(tolerant)).toBe(bitsOf(raycastBatch(cube, bad, { invalid: "miss" })));

  const jobs = [0, 1].map(() => pool.raycastBatch(cube, rays, { maxDistance: limits }));
  rays.fill(NaN);
  limits.fill(0);
  expect([hits, ...(await Promise.all(jobs))].map(bitsOf)).toEqual([hitBits, hitBits, hitBits]);
});

test("a task with more pairs than a worker has room for loses none", async () => {
  const mesh = disposedLater(
    new MeshShape(
      copiesOf(
        [
          [0, 0, 0],
          [1, 0, 0],
          [0, 1, 0],
        ],
        190,
      ),
    ),
  );
  const other = mesh.at({ position: [0.25, 0.25, -0.5], quaternion: [1, 0, 0, 1] });
  const found = await pool.intersections(mesh, other, { include });
  expect(found.count).toBe(190 * 190);
  expect(bitsOf(found)).toBe(bitsOf(intersections(mesh, other, { include })));
});

test("a limit gives that many true pairs, and says whether there are more", async () => {
  const mesh = disposedLater(new MeshShape(randomSoup(random, 2000, 0.08)));
  const all = selfIntersections(mesh);
  const keysOf = ({ pairs, count }) => Array.from({ length: count }, (_, i) => `${pairs[2 * i]} ${pairs[2 * i + 1]}`);
  const some = await pool.selfIntersections(mesh, { limit: 20 });
  expect(some).toMatchObject({ count: 20, truncated: true });
  expect(new Set(keysOf(all).filter((key) => keysOf(some).includes(key))).size).toBe(20);
  expect(await pool.selfIntersections(mesh, { limit: all.count })).toEqual(all);
});

test("a cloth that misses itself has no impact", async () => {
  const { data } = sheets(random, 0.1);
  const step = disposedLater(new MeshShape(data)).deforming(data.positions.map((value) => value + 1));
  expect([await pool.selfTimeOfImpact(step), selfTimeOfImpact(step)]).toEqual([null, null]);
});

test("`out` is filled and returned, and the largest chunks fit", async () => {
  const own = disposedLater(await createPool({ threads: 1 }));
  const mesh = disposedLater(new MeshShape({ positions: [-1, -1, 0, 1, -1, 0, 0, 1, 0] }));
  const values = numbersOf(random, 6 * 65_536);
  for (const [name, input, options] of [
    ["raycastBatch", values, { include: ["point", "normal", "barycentric", "part"] }],
    ["closestPointBatch", values.subarray(0, 3 * 2 * 20_480), {}],
  ]) {
    const out = ONE_THREAD[name](mesh, input, options);
    const bits = bitsOf(out);
    for (const column of Object.values(out)) column.fill(7);
    expect(await own[name](mesh, input, { out })).toBe(out);
    expect(bitsOf(out)).toBe(bits);
  }
});

test("empty batches, meshes and worlds give what one thread gives", async () => {
  const [mesh, world, ball] = [new MeshShape({ positions: [] }), new World(), new SphereShape({ radius: 1 })].map(
    disposedLater,
  );
  const ray = [0, 0, 0, 1, 0, 0];
  const ask = (api) =>
    Promise.all([
      api.raycastBatch(ball, []),
      api.raycastBatch(mesh, ray),
      api.raycastBatch(world, ray),
      api.selfIntersections(mesh),
      api.intersections(mesh, mesh),
      api.intersections(ball, ball, { include }),
      api.selfTimeOfImpact(mesh.deforming([])),
      api.featureImpacts(mesh.deforming([])),
    ]);
  expect(await ask(pool)).toEqual(await ask(ONE_THREAD));
});
