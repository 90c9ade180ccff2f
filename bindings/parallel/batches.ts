// Runs a batch on a pool, a chunk per task. Each worker streams its chunks through its own arena, a fixed block of
// scratch space, so the WebAssembly memory does not grow with the batch.
import type { Target } from "../queries/target.js";
import { type Batch, checkBatch, type Input, type Output } from "../runtime/batch.js";
import { checkIntact, type TypedArray, typeName } from "../runtime/check.js";
import { CaromError } from "../runtime/error.js";
import type { Heap } from "../runtime/heap.js";
import { ALIGNMENT } from "../runtime/scratch.js";
import type { Job } from "./job.js";
import type { InputColumn, Region, TaskCall } from "./protocol.js";
import { snapshotBodies } from "./snapshot.js";
import { PER_TASK, workerBuffer } from "./task-group.js";

/** In items. A few milliseconds of work, which dwarfs the message's cost. The widest query's chunk fits an arena. */
const LARGEST_CHUNK = 8192;
const SMALLEST_CHUNK = 64;
/** Spare chunks even out workers that run at different speeds. */
const CHUNKS_PER_THREAD = 8;
/** A kernel that sorts its points is faster on more of them, so its points go in fewer chunks. */
const SORTED_CHUNKS_PER_THREAD = 2;

/** The number of items in a chunk, such that each thread gets the same number of chunks. */
function chunkFor({ count, chunk }: Input, threads: number): number {
  const least = chunk ? SORTED_CHUNKS_PER_THREAD : CHUNKS_PER_THREAD;
  const each = Math.max(least, Math.ceil(count / (threads * (chunk ?? LARGEST_CHUNK))));
  return Math.max(Math.ceil(count / (threads * each)), SMALLEST_CHUNK);
}

/** A copy that workers can read, so that the caller may change the input while the job runs. */
export function copyOf(heap: Heap, input: Input): Input {
  const type = typeName(input.values) === "Float32Array" ? Float32Array : Float64Array;
  checkIntact(input.name, input.values, input.count * input.width);
  let values: TypedArray;
  try {
    values = new type(workerBuffer(heap, input.values.length * type.BYTES_PER_ELEMENT) as ArrayBuffer);
  } catch (cause) {
    throw new CaromError("TOO_LARGE", `there is no memory for a copy of ${input.name}`, { cause });
  }
  values.set(input.values);
  return { ...input, values, isCopy: true };
}

/** Places one chunk's inputs, its outputs and then the kernel's workspace in a worker's arena. */
function layOutArena(batch: Batch<unknown>, body: number, chunk: number, arena: number): TaskCall {
  let top = arena;
  const reserve = (bytes: number): number => {
    const address = top;
    top += Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;
    return address;
  };
  const inputs: InputColumn[] = [];
  const outputs: Region[] = [];
  const from = batch.inputs.map((column) => {
    if (!column) return 0;
    const stride = chunk * column.width;
    inputs.push({ address: top, values: column.values, stride });
    return reserve(stride * Float64Array.BYTES_PER_ELEMENT);
  });
  const to = batch.outputs.map((column) => {
    if (!column) return 0;
    const bytes = chunk * column.width * column.type.BYTES_PER_ELEMENT;
    outputs.push([top, bytes]);
    return reserve(bytes);
  });
  return {
    prelude: batch.prelude?.(body, from, top),
    kernel: batch.kernel(body, PER_TASK, from, to, top),
    inputs,
    outputs,
  };
}

export async function runInChunks<Result>(job: Job, target: Target, given: Batch<Result>): Promise<Result> {
  const { scratch } = job;
  const [items, ...others] = given.inputs;
  const inputs = [copyOf(scratch.heap, items), ...others.map((other) => other && copyOf(scratch.heap, other))] as const;
  const batch = { ...given, inputs };
  checkBatch(inputs);
  const body = batch.write?.(scratch) ?? 0;
  snapshotBodies(job, [body], [target]);

  const { count } = items;
  const chunk = chunkFor(items, job.threads);
  const sizeOf = (task: number): number => Math.min(chunk, count - task * chunk);
  const columns = batch.outputs.filter((column): column is Output => column !== undefined);
  let done = 0;
  await job.run({
    tasks: Array.from({ length: Math.ceil(count / chunk) }, (_, task) => ({ args: [sizeOf(task)] })),
    callFor: ({ arena }) => layOutArena(batch, body, chunk, arena),
    onResult({ task, outputs }) {
      columns.forEach(({ values, type, width }, i) => {
        checkIntact("out", values, count * width);
        values.set(new type(outputs[i], 0, sizeOf(task) * width), task * chunk * width);
      });
      batch.finish?.(task * chunk, sizeOf(task));
      done += sizeOf(task);
      job.report(done, count);
    },
  });
  return batch.result;
}
