// The kernels (the WebAssembly module's functions) and the memory that this thread uses, started on first use.

import { Space } from "#kernels";
import { KERNEL_SCRATCH_BYTES } from "../../assembly/memory/limits.js";
import { BODY_BYTES, KEPT_RAY_BYTES } from "../../assembly/memory/records.js";
import { Heap } from "./heap.js";
import { type Instance, instantiate, type Kernels, resetKernelScratch } from "./module.js";
import { Scratch } from "./scratch.js";

interface Runtime extends Instance {
  heap: Heap;
  scratch: Scratch;
  /** The address of the kernels' own scratch stack. */
  kernelScratch: number;
  /** In 3D, the address of a body that outlasts calls (shapes/body.ts). */
  keptBody?: number;
}

let running: Runtime | undefined;

/** Does nothing once an instance is running. */
export function start(given?: WebAssembly.Module): Runtime {
  if (running) return running;
  const { kernels, memory } = instantiate(given);
  const heap = new Heap(memory, kernels.heapStart());
  const kernelScratch = heap.allocate(KERNEL_SCRATCH_BYTES);
  resetKernelScratch(kernels, kernelScratch);
  running = { memory, kernels, heap, scratch: new Scratch(heap, kernels), kernelScratch };
  if (Space.Dimensions > 2) running.keptBody = running.scratch.reserve(BODY_BYTES + KEPT_RAY_BYTES);
  return running;
}

export function isRunning(): boolean {
  return running !== undefined;
}

/**
 * Runs `job`, which calls kernels, and then frees the scratch space that it reserved, however it ends. Calls may nest.
 * A small query gives a plain function and its `values`: a new closure would add a tenth to its time.
 */
export function call<T, Values extends unknown[]>(
  job: (scratch: Scratch, kernels: Kernels, ...values: Values) => T,
  ...values: Values
): T {
  const { scratch, kernels, kernelScratch } = running ?? start();
  const { top } = scratch;
  const blockCount = scratch.blocks.length;
  try {
    return job(scratch, kernels, ...values);
  } catch (error) {
    // The engine's call stack can overflow inside a kernel, which then cannot rewind the kernels' scratch stack.
    resetKernelScratch(kernels, kernelScratch);
    throw error;
  } finally {
    scratch.rewind(top, blockCount);
  }
}
