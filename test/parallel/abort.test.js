import { once } from "node:events";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { closestPointBatch, MeshShape, memoryUsage } from "carom";
import { createPool } from "carom/parallel";
import { afterAll, beforeAll, expect, test } from "vitest";
import { copiesOf, sphereMesh } from "../support/meshes.js";
import { ROOT } from "../support/node-process.js";

let ball;
let pile;

beforeAll(() => {
  ball = new MeshShape(sphereMesh(6));
  // This fits the ball's discs, which would otherwise count as memory that the job has left behind.
  for (const count of [20_000, 1]) closestPointBatch(ball, repeated(count, [9, 9, 9]), { maxDistance: 1 });
  const triangle = [0, 1, 2].map((axis) => [0, 0, 0].with(axis, 1));
  pile = new MeshShape(copiesOf(triangle, 20_000));
});

afterAll(() => {
  ball.dispose();
  pile.dispose();
});

const repeated = (count, item) => Float64Array.from({ length: count * item.length }, (_, i) => item[i % item.length]);

// Each item has to test every triangle, so one chunk takes many seconds.
test.each([
  ["closest points", (pool, options) => pool.closestPointBatch(ball, repeated(20_000, [1e-9, 0, 0]), options)],
  ["rays", (pool, options) => pool.raycastBatch(pile, repeated(60_000, [0, 0, 0, 1, 1, 1]), options)],
  ["sweeps", (pool, options) => pool.sweepSphereBatch(pile, repeated(60_000, [0, 0, 0, 1, 1, 1]), 0.1, options)],
])("an abort frees a worker in the middle of a chunk of %s", async (_, start) => {
  let results = 0;
  const workers = [];
  const createWorker = () => {
    workers.push(new Worker(join(ROOT, "dist/worker.js"), { execArgv: [] }));
    return workers.at(-1).on("message", (message) => "task" in message && results++);
  };
  const { usedBytes } = memoryUsage();
  const pool = await createPool({ threads: 1, createWorker });
  await expect(start(pool, { signal: AbortSignal.timeout(50) })).rejects.toMatchObject({ name: "TimeoutError" });
  const { distance } = await pool.raycastBatch(pile, [1, 0, 3, 0, 0, -1]);
  expect([distance[0], results]).toEqual([3, 1]);
  workers.at(-1).ref();
  const ended = once(workers.at(-1), "exit");
  pool.dispose();
  await ended;
  expect(memoryUsage().usedBytes).toBeLessThanOrEqual(usedBytes);
});
