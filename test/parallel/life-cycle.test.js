import { availableParallelism } from "node:os";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { MeshShape } from "carom";
import { createPool } from "carom/parallel";
import { afterAll, beforeAll, expect, test } from "vitest";
import { randomSoup } from "../support/meshes.js";
import { ROOT, runModule } from "../support/node-process.js";
import { seededRandom } from "../support/random.js";
import { bitsOf, numbersOf, ONE_THREAD } from "./scenes.js";

const random = seededRandom(62);
const data = randomSoup(random, 5000, 0.05);
const rays = numbersOf(random, 6 * 2000);
const workers = [];
let mesh;
let pool;

function createWorker() {
  workers.push(new Worker(join(ROOT, "dist/worker.js"), { execArgv: [] }));
  return workers.at(-1);
}

const expectUsable = async (own = pool) =>
  expect(bitsOf(await own.raycastBatch(mesh, rays))).toBe(bitsOf(ONE_THREAD.raycastBatch(mesh, rays)));

beforeAll(async () => {
  mesh = new MeshShape(data);
  pool = await createPool({ threads: 2, createWorker });
});

afterAll(() => {
  mesh.dispose();
  pool.dispose();
});

const JOBS = Object.entries({
  "a batch": (options) => pool.raycastBatch(mesh, rays, options),
  "a list": (options) => pool.selfIntersections(mesh, options),
  "an impact": (options) => pool.selfTimeOfImpact(mesh.deforming(data.positions), options),
  "every impact": (options) => pool.featureImpacts(mesh.deforming(data.positions), undefined, options),
  "a build": (options) => pool.buildMesh(data, options).then((built) => built.dispose()),
});

test.each(JOBS)("the progress of %s rises to its total", async (_, start) => {
  const fractions = [];
  await start({ onProgress: (done, total) => fractions.push(done / total) });
  expect(fractions.length).toBeGreaterThan(3);
  expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
  expect(fractions.at(-1)).toBe(1);
});

test.each(JOBS)("an abort rejects %s with its reason, and ends its progress", async (_, start) => {
  const controller = new AbortController();
  const reason = new Error("enough");
  let reports = 0;
  const onProgress = () => {
    reports++;
    controller.abort(reason);
  };
  await expect(start({ signal: controller.signal, onProgress })).rejects.toBe(reason);
  await expect(start({ signal: controller.signal, onProgress })).rejects.toBe(reason);
  await expectUsable();
  expect(reports).toBe(1);
});

test("after an abort, workers begin no more chunks", async () => {
  let chunks = 0;
  const count = (message) => "task" in message && chunks++;
  for (const worker of workers) worker.on("message", count);
  const controller = new AbortController();
  // Sixteen chunks, each far too slow to be done before the next line.
  const job = pool.sweepSphereBatch(mesh, numbersOf(random, 6 * 30_000), 0.1, { signal: controller.signal });
  controller.abort();
  await expect(job).rejects.toMatchObject({ name: "AbortError" });
  await Promise.all(workers.map(() => pool.occludedBatch(mesh, rays.subarray(0, 6))));
  for (const worker of workers) worker.off("message", count);
  expect(chunks).toBeLessThan(12);
});

test("an error in onProgress rejects the job", async () => {
  const error = new Error("from the caller");
  const onProgress = () => {
    throw error;
  };
  await expect(pool.raycastBatch(mesh, rays, { onProgress })).rejects.toBe(error);
  await expectUsable();
});

test("workers that die reject the job that they were at, and no other", async () => {
  const own = await createPool({ threads: 2, createWorker });
  const count = workers.length;
  for (const worker of workers.slice(-2)) worker.terminate();
  const lost = own.sweepSphereBatch(mesh, numbersOf(random, 6 * 30_000), 0.1);
  const next = expectUsable(own);
  await expect(lost).rejects.toMatchObject({ code: "WORKER_FAILED", message: expect.stringContaining("died") });
  await next;
  await expectUsable(own);
  own.dispose();
  expect(workers.splice(count - 2).length).toBeGreaterThan(2);
});

test("disposing of a pool rejects its pending jobs and later ones, and ends its workers", async () => {
  const own = await createPool({ threads: 1, createWorker });
  const worker = workers.pop();
  const ended = new Promise((resolve) => worker.on("exit", resolve));
  const jobs = [own.raycastBatch(mesh, rays), own.buildMesh(data)];
  own[Symbol.dispose]();
  own.dispose();
  const outcomes = await Promise.allSettled([...jobs, own.selfIntersections(mesh)]);
  expect(outcomes.map(({ reason }) => reason.code)).toEqual(["DISPOSED", "DISPOSED", "DISPOSED"]);
  await ended;
});

test.each([
  ["raycastBatch", () => [mesh, [...rays, 0, 0, 0, 0, 0, 0]]],
  ["raycastBatch", () => [mesh, rays, { maxDistance: [1] }]],
  ["occludedBatch", () => [{}, rays]],
  ["closestPointBatch", () => [mesh, [0, NaN, 0]]],
  ["containsBatch", () => [mesh, [0, 0, 0]]],
  ["signedDistanceBatch", () => [mesh, [0, 0, 0], { out: new Float32Array(1) }]],
  ["sweepSphereBatch", () => [mesh, rays, -1]],
  ["intersections", () => [mesh, mesh, { out: { pairs: [] } }]],
  ["selfIntersections", () => [mesh, { limit: -1 }]],
  ["selfTimeOfImpact", () => [mesh]],
  ["featureImpacts", () => [mesh, undefined, { vertexGroups: [1] }]],
  ["featureImpacts", () => [mesh, mesh, { out: { vertexFace: { time: [] }, edgeEdge: {} } }]],
  ["buildMesh", () => [{ ...data, indices: [...data.indices, 0, 1, 1e6] }]],
])("%s rejects bad input with the error of one thread", async (name, argumentsOf) => {
  const { code, message } = await (async () => ONE_THREAD[name](...argumentsOf()))().catch((error) => error);
  expect(code).toBeDefined();
  await expect(pool[name](...argumentsOf())).rejects.toMatchObject({ code, message });
});

test.each([
  [() => pool.raycastBatch(mesh, rays, { signal: {} }), "INVALID_INPUT", "signal"],
  [() => pool.raycastBatch(mesh, rays, { onProgress: 1 }), "INVALID_INPUT", "onProgress"],
  [() => createPool({ threads: 0 }), "INVALID_INPUT", "threads"],
  [() => createPool({ threads: 257 }), "TOO_LARGE", "257 threads"],
  [() => createPool({ createWorker: "worker.js" }), "INVALID_INPUT", "createWorker"],
  [() => createPool({ createWorker: () => ({}) }), "INVALID_INPUT", "createWorker"],
  [
    () => createPool({ threads: 1, createWorker: () => new Worker("throw new Error('no')", { eval: true }) }),
    "WORKER_FAILED",
    "could not start: Error: no",
  ],
])("a bad option is named (%#)", async (start, code, words) => {
  await expect(start()).rejects.toMatchObject({ code, message: expect.stringContaining(words) });
});

test("a pool has a thread for each core, gives all memory back, and lets Node end while it is idle", () => {
  const printed = runModule(`
    import { memoryUsage, MeshShape } from "carom";
    import { createPool } from "carom/parallel";
    const first = await createPool({ threads: 1 });
    const data = { positions: Float32Array.from({ length: 9 * 5000 }, (_, i) => Math.floor(i / 9) + Math.sin(i)) };
    const idle = memoryUsage().usedBytes;
    const mesh = await first.buildMesh(data);
    const controller = new AbortController();
    const jobs = [
      first.buildMesh(data, { signal: controller.signal, onProgress: () => controller.abort() }),
      first.buildMesh({ positions: data.positions.map((value, i) => (i ? value : NaN)) }),
      first.containsBatch(mesh, [0, 0, 0]),
      first.selfIntersections(mesh),
      first.selfTimeOfImpact(mesh.deforming(data.positions), { slide: true }),
    ];
    mesh.update(data.positions);
    mesh.dispose();
    const outcomes = await Promise.allSettled(jobs);
    const empty = new MeshShape({ positions: [] });
    await first.selfIntersections(empty);
    empty.dispose();
    const left = memoryUsage().usedBytes - idle;
    first.dispose();
    console.log(outcomes.map(({ status }) => status).join(), left, memoryUsage().usedBytes, (await createPool()).threads);`);
  expect(printed).toBe(`rejected,rejected,rejected,fulfilled,fulfilled 0 0 ${availableParallelism()}`);
});

test("a pool starts where another library has made Node's Worker a global", () => {
  const printed = runModule(`
    import { Worker } from "node:worker_threads";
    import { createPool } from "carom/parallel";
    globalThis.Worker = Worker;
    const pool = await createPool({ threads: 1 });
    console.log((await pool.buildMesh({ positions: [0, 0, 0, 1, 0, 0, 0, 1, 0] })).triangleCount);`);
  expect(printed).toBe("1");
});
