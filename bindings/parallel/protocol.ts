// The messages between a pool and its workers. A worker knows nothing of queries: it copies in, calls and copies out.
import type { TypedArray } from "../runtime/check.js";
import type { KernelCall } from "../runtime/module.js";

/** A worker's first message. It replies with an Ack. */
export interface Setup {
  module: WebAssembly.Module;
  /** Absent if memory cannot be shared. The worker then makes its own, and gets blocks copied to the same addresses. */
  memory?: WebAssembly.Memory;
  kernelScratch: number;
}

export type Region = [address: number, bytes: number];
export type Copy = [address: number, content: Uint8Array];

/** Task i has the `stride` numbers from i × `stride` on, which are written at `address` as f64. */
export interface InputColumn {
  address: number;
  values: TypedArray;
  stride: number;
}

/** How one worker is to call the kernel for a group of tasks. */
export interface TaskCall {
  /** Each PER_TASK (NaN) among its arguments stands for the task's next number in `taskArgs`. */
  kernel: KernelCall;
  /** A call to make before each task's. */
  prelude?: KernelCall | undefined;
  inputs?: InputColumn[];
  /** What to send back after each task. */
  outputs?: Region[];
  /** If given, the kernel returns an item count, and output sizes are per item. A count above this sends no items. */
  capacity?: number;
}

/** Has a worker make the call once for each task that it can claim. It replies with a TaskResult each, then an Ack. */
export interface TaskMessage extends TaskCall {
  /** The arguments of all tasks, equally many for each. */
  taskArgs: Float64Array;
  taskCount: number;
  /** The next unclaimed task. Workers claim one with `Atomics.add`. */
  counter: Int32Array;
  /** The address of a word that is set if the job fails, and then stops the kernel. It is 0 without shared memory. */
  stopFlag: number;
  /** The size of the calling thread's memory, to which the worker's must grow. */
  memoryBytes: number;
  // Without shared memory: what to write into the worker's memory first, and what to send back as `written`.
  copiesIn: Copy[];
  copiesOut: Region[];
}

export interface TaskResult {
  task: number;
  // The kernel's return value, and the contents of the message's `outputs` and `copiesOut`.
  returned: number;
  outputs: ArrayBuffer[];
  written: ArrayBuffer[];
}

/** A worker's last reply to each message. */
export interface Ack {
  failure?: string;
}
