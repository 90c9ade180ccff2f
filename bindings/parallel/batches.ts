// Runs a batch on a pool, a chunk per task. Each worker streams its chunks through its own arena, a fixed block of
// scratch space, so the WebAssembly memory does not grow with the batch.
// The input is copied and checked before the call returns, but in growing parts, so that workers start on the first.
import type { Target } from "../queries/target.js";
import { type Batch, checkBatch, chunkOf, type Input, type Output } from "../runtime/batch.js";
import { checkIntact, typeName } from "../runtime/check.js";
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
/** Each part of the input is this many times the last. Workers take far longer over a part than its copy does. */
const PART_GROWTH = 3;

/** The number of items in a chunk, such that each thread gets the same number of chunks. */
function chunkFor({ count, chunk }: Input, threads: number): number {
  const least = chunk ? SORTED_CHUNKS_PER_THREAD : CHUNKS_PER_THREAD;
  const each = Math.max(least, Math.ceil(count / (threads * (chunk ?? LARGEST_CHUNK))));
  return Math.max(Math.ceil(count / (threads * each)), SMALLEST_CHUNK);
}

/** The buffer of the last batch's copy, until it is collected. New memory takes longer to touch than to fill. */
let spare: WeakRef<ArrayBufferLike> | undefined;

/** Room for a copy that workers can read, so that the caller may change the input while the job runs. */
function roomFor(heap: Heap, input: Input): Input {
  const type = typeName(input.values) === "Float32Array" ? Float32Array : Float64Array;
  const length = input.count * input.width;
  const bytes = length * type.BYTES_PER_ELEMENT;
  let buffer = spare?.deref();
  spare = undefined;
  try {
    if (!buffer || buffer.byteLength < bytes) buffer = workerBuffer(heap, bytes);
  } catch (cause) {
    throw new CaromError("TOO_LARGE", `there is no memory for a copy of ${input.name}`, { cause });
  }
  return { ...input, values: new type(buffer as ArrayBuffer, 0, length), isCopy: true };
}

function copyItems(copy: Input, { name, values, width, count }: Input, first: number, end: number): Input {
  checkIntact(name, values, count * width);
  copy.values.set(values.subarray(first * width, end * width), first * width);
  return copy;
}

export function copyOf(heap: Heap, input: Input): Input {
  return copyItems(roomFor(heap, input), input, 0, input.count);
}

/** Places one chunk's inputs, its outputs and the kernel's workspace in an arena. Task 0 starts at item `first`. */
function layOutArena(batch: Batch<unknown>, body: number, first: number, chunk: number, arena: number): TaskCall {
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
    inputs.push({ address: top, values: column.values.subarray(first * column.width), stride });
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
  const inputs = [
    roomFor(scratch.heap, items),
    ...others.map((other) => other && roomFor(scratch.heap, other)),
  ] as const;
  const batch = { ...given, inputs };
  const { count } = items;
  let ready = 0;
  /** Copies and checks up to an item, in the chunks of one thread, so that the first error is the same. */
  function prepare(wanted: number): void {
    const unit = chunkOf(items);
    while (ready < wanted) {
      const end = Math.min(ready + unit, count);
      for (const [i, copy] of inputs.entries()) if (copy) copyItems(copy, given.inputs[i] as Input, ready, end);
      checkBatch(inputs, ready / unit, end);
      ready = end;
    }
  }
  if (batch.derivesData) prepare(count);
  const body = batch.write?.(scratch) ?? 0;
  snapshotBodies(job, [body], [target]);

  const chunk = chunkFor(items, job.threads);
  const sizeAt = (first: number): number => Math.min(chunk, count - first);
  const columns = batch.outputs.filter((column): column is Output => column !== undefined);
  let done = 0;
  function runPart(start: number, end: number): Promise<void> {
    return job.run({
      tasks: Array.from({ length: Math.ceil((end - start) / chunk) }, (_, i) => ({
        args: [sizeAt(start + i * chunk)],
      })),
      callFor: ({ arena }) => layOutArena(batch, body, start, chunk, arena),
      onResult({ task, outputs }) {
        const first = start + task * chunk;
        columns.forEach(({ values, type, width }, i) => {
          checkIntact("out", values, count * width);
          values.set(new type(outputs[i], 0, sizeAt(first) * width), first * width);
        });
        batch.finish?.(first, sizeAt(first));
        done += sizeAt(first);
        job.report(done, count);
      },
    });
  }

  // No result arrives before the first await, so bad input in a later part leaves `out` as it was.
  const parts: Promise<void>[] = [];
  try {
    for (let start = 0, end = 0; start < count; start = end) {
      // A batch too small for large chunks is copied sooner than more messages are sent.
      end =
        ready === count || chunk < LARGEST_CHUNK / 2
          ? count
          : Math.min(PART_GROWTH * start + job.threads * chunk, count);
      prepare(end);
      parts.push(runPart(start, end));
    }
  } catch (error) {
    job.fail(error);
  }
  await Promise.all(parts);
  job.check();
  spare = globalThis.WeakRef && new WeakRef(inputs[0].values.buffer);
  return batch.result;
}
