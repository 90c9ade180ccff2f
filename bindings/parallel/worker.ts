// The script of a pool's worker, on the web or in Node. It is bundled on its own, so that it can start from a string.
import { createMemory, PAGE_BYTES } from "../runtime/memory.js";
import type { Kernels } from "../runtime/module.js";
import type { Ack, Region, Setup, TaskMessage, TaskResult } from "./protocol.js";

interface Port {
  postMessage(message: TaskResult | Ack, transfer?: ArrayBuffer[]): void;
  addEventListener(type: "message" | "messageerror", listener: (event: { data: Setup | TaskMessage }) => void): void;
}

let memory: WebAssembly.Memory;
let isShared: boolean;
let kernels: Kernels & Record<string, (...numbers: number[]) => number>;
let kernelScratch: number;

function abort(): never {
  throw new Error("an assertion failed");
}

function setUp(setup: Setup): void {
  isShared = setup.memory !== undefined;
  memory = setup.memory ?? createMemory(false);
  kernels = new WebAssembly.Instance(setup.module, { env: { memory, abort } }).exports as typeof kernels;
  kernelScratch = setup.kernelScratch;
}

function copyOut([address, bytes]: Region): ArrayBuffer {
  return new Uint8Array(memory.buffer, address, bytes).slice().buffer;
}

function runTask(message: TaskMessage, task: number): TaskResult {
  const { prelude, kernel, taskArgs, taskCount, inputs = [], outputs = [], capacity, copiesOut } = message;
  for (const { address, values, stride } of inputs) {
    const chunk = values.subarray(task * stride, (task + 1) * stride);
    new Float64Array(memory.buffer, address, chunk.length).set(chunk);
  }
  if (prelude) kernels[prelude[0] as string](...(prelude.slice(1) as number[]));
  const [name, ...template] = kernel;
  // Each NaN among the kernel's arguments stands for the task's next number in `taskArgs`.
  let next = task * (taskArgs.length / taskCount);
  const returned = kernels[name as string](
    ...template.map((number) => (Number.isNaN(number) ? taskArgs[next++] : number)),
  );
  // With a capacity, output sizes are per item and the kernel returns the count. On overflow, no items are sent.
  const times = capacity === undefined ? 1 : returned <= capacity ? returned : 0;
  const filled = outputs.map(([address, bytes]) => copyOut([address, times * bytes]));
  return { task, returned, outputs: filled, written: copiesOut.map(copyOut) };
}

function runTasks(port: Port, message: TaskMessage): void {
  const { memoryBytes, copiesIn, counter, taskCount } = message;
  const missing = memoryBytes - memory.buffer.byteLength;
  // Growing a shared memory by 0 pages updates this thread's view of its size.
  if (missing > 0) memory.grow(isShared ? 0 : missing / PAGE_BYTES);
  for (const [address, content] of copiesIn) new Uint8Array(memory.buffer, address, content.length).set(content);
  kernels.useScratch(kernelScratch);
  // A stopped kernel traps. That is reported as a failure, of a job that has failed already.
  kernels.useStopFlag(message.stopFlag);
  for (let task = Atomics.add(counter, 0, 1); task < taskCount; task = Atomics.add(counter, 0, 1)) {
    const result = runTask(message, task);
    port.postMessage(result, [...result.outputs, ...result.written]);
  }
}

function listen(port: Port): void {
  port.addEventListener("message", ({ data }) => {
    try {
      if ("module" in data) setUp(data);
      else runTasks(port, data);
      port.postMessage({});
    } catch (error) {
      port.postMessage({ failure: String(error) });
    }
  });
  // The pool waits for a reply to each message, also to one that did not arrive whole.
  port.addEventListener("messageerror", () => port.postMessage({ failure: "a message to it could not be read" }));
}

if (typeof postMessage === "function") {
  listen(globalThis as unknown as Port);
} else {
  // The module name is in a variable, so that bundlers do not resolve it.
  const threads = "node:worker_threads";
  import(/* @vite-ignore */ /* webpackIgnore: true */ threads).then(({ parentPort }) => listen(parentPort));
}
