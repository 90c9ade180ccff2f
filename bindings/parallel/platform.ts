// Starts workers and listens to them, hiding the differences between Web Workers and Node's.
import { WORKER_SOURCE } from "../../build/worker.js";
import { isObject } from "../runtime/check.js";
import { invalid } from "../runtime/error.js";

/** A Web Worker, or a `Worker` of `node:worker_threads`. @inline */
export interface WorkerLike {
  /** Sends it a message. */
  postMessage(message: unknown): void;
  /** Called when the pool is disposed of. */
  terminate(): unknown;
}

/** @internal */
export interface WorkerPort extends WorkerLike {
  postMessage(message: unknown, transfer?: ArrayBuffer[]): void;
  on?(type: string, listener: (value: never) => void): void;
  addEventListener?(type: string, listener: (event: never) => void): void;
  ref?(): void;
  unref?(): void;
}

let sourceUrl: string | undefined;

function createWebWorker(): WorkerLike {
  sourceUrl ??= URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }));
  return new Worker(sourceUrl);
}

/** @internal */
export async function findPlatform(): Promise<{ cores: number; createWorker(): WorkerLike }> {
  // Modules made by Emscripten put Node's Worker in this global.
  const hasWebWorkers = typeof Worker === "function" && "addEventListener" in Worker.prototype;
  const { node, deno, bun } = globalThis.process?.versions ?? {};
  // Deno and Bun have both kinds. Node's say when they exit, and can let the program end while they are idle.
  if (!node || (hasWebWorkers && !deno && !bun)) {
    return { cores: globalThis.navigator?.hardwareConcurrency || 1, createWorker: createWebWorker };
  }
  // The module names are in variables, so that bundlers do not resolve them.
  const [threads, os] = await Promise.all(
    ["node:worker_threads", "node:os"].map((name) => import(/* @vite-ignore */ /* webpackIgnore: true */ name)),
  );
  // The program's own flags, such as loaders, are not meant for this script.
  const createWorker = (): WorkerLike => new threads.Worker(WORKER_SOURCE, { eval: true, execArgv: [] });
  return { cores: os.availableParallelism(), createWorker };
}

/** Listens to a worker of either kind. `onDeath` may be called more than once. @internal */
export function connect<Message>(
  worker: WorkerLike,
  onMessage: (message: Message) => void,
  onDeath: (reason: string) => void,
): WorkerPort {
  const port = worker as WorkerPort;
  if (!isObject(worker) || !(port.on ?? port.addEventListener)) {
    throw invalid("what createWorker returns", "a Web Worker or a Node worker", worker);
  }
  // The lost reply may be the one that a job waits for.
  const onLostReply = (): void => onDeath("its reply could not be read");
  if (port.on) {
    let cause: unknown;
    port.on("message", onMessage);
    port.on("messageerror", onLostReply);
    port.on("error", (error) => {
      cause = error;
    });
    port.on("exit", (code) => onDeath(String(cause ?? `it exited with code ${code}`)));
  } else {
    port.addEventListener?.("message", ({ data }: MessageEvent) => onMessage(data));
    port.addEventListener?.("messageerror", onLostReply);
    port.addEventListener?.("error", ({ message }: ErrorEvent) => onDeath(message ?? "its script could not be loaded"));
  }
  return port;
}
