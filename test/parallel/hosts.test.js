import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { SphereShape } from "carom";
import { createPool } from "carom/parallel";
import { expect, onTestFinished, test } from "vitest";
import { ROOT, runModule } from "../support/node-process.js";

const RAY = [0, 5, 0, 0, -1, 0];
const FAILURE = { code: "WORKER_FAILED", message: expect.stringContaining("could not be read") };

/** A real worker, behind the interface of Node or of the web. Its replies are lost while `isLost()`. */
function losingReplies(listen, isLost) {
  const worker = new Worker(join(ROOT, "dist/worker.js"), { execArgv: [] });
  const listeners = {};
  worker.on("message", (data) => listeners[isLost() ? "messageerror" : "message"]?.(listen === "on" ? data : { data }));
  return {
    postMessage: (...args) => worker.postMessage(...args),
    terminate: () => worker.terminate(),
    [listen]: (type, listener) => Object.assign(listeners, { [type]: listener }),
  };
}

test.each(["on", "addEventListener"])("a messageerror fails the start or the job, and no more (%s)", async (listen) => {
  let isLost = true;
  const options = { threads: 1, createWorker: () => losingReplies(listen, () => isLost) };
  await expect(createPool(options)).rejects.toMatchObject(FAILURE);
  isLost = false;
  const pool = await createPool(options);
  const ball = new SphereShape({ radius: 1 });
  onTestFinished(() => {
    pool.dispose();
    ball.dispose();
  });
  isLost = true;
  await expect(pool.raycastBatch(ball, RAY)).rejects.toMatchObject(FAILURE);
  isLost = false;
  expect((await pool.raycastBatch(ball, RAY)).distance[0]).toBe(4);
});

test("a messageerror inside a worker is reported", async () => {
  const source = `
    globalThis.postMessage = (reply) => port.postMessage(reply);
    globalThis.addEventListener = (type, listener) => type === "messageerror" && port.on("message", listener);
    const port = require("node:worker_threads").parentPort;
    import(${JSON.stringify(new URL("../../dist/worker.js", import.meta.url))});`;
  const createWorker = () => new Worker(source, { eval: true, execArgv: [] });
  await expect(createPool({ threads: 1, createWorker })).rejects.toMatchObject(FAILURE);
});

test("a pool starts in Deno, whose Web Workers cannot be classic ones", () => {
  const printed = runModule(`
    import { createPool } from "carom/parallel";
    process.versions.deno = "2.0.0";
    globalThis.Worker = class extends EventTarget {
      constructor() {
        throw new Error("Classic workers are not supported");
      }
    };
    const pool = await createPool({ threads: 1 });
    console.log((await pool.buildMesh({ positions: [0, 0, 0, 1, 0, 0, 0, 1, 0] })).triangleCount);`);
  expect(printed).toBe("1");
});
