// A World's queries on many configurations, on a pool: each task takes a chunk of them, against a snapshot of the world.
import { NOT_FOUND } from "../../assembly/memory/results.js";
import { Scene } from "../queries/target.js";
import type { BatchOutput } from "../runtime/batch.js";
import { checkIntact } from "../runtime/check.js";
import { invalid } from "../runtime/error.js";
import { ALIGNMENT, ARENA_BYTES } from "../runtime/scratch.js";
import {
  type ConfigurationQuery,
  type FirstIntersection,
  forEachChunk,
  writeListedBodies,
} from "../world/configurations.js";
import { copyOf } from "./batches.js";
import type { Job } from "./job.js";
import type { Region, TaskResult } from "./protocol.js";
import { shapeAt, snapshotBodies } from "./snapshot.js";
import { PER_TASK } from "./task-group.js";

/** The numbers in a chunk: half an arena. */
const LARGEST_CHUNK = ARENA_BYTES / 16;
/** Spare chunks even out workers that run at different speeds. */
const CHUNKS_PER_THREAD = 8;
/** In poses. Fewer would cost less than their message. */
const SMALLEST_CHUNK = 64;

const align = (bytes: number): number => Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;

/**
 * Runs the query's kernel on each chunk, until `onChunk` returns true. `outputBytes` gives the sizes of the kernel's
 * outputs for a chunk of some length.
 */
async function runChunks(
  job: Job,
  world: unknown,
  given: ConfigurationQuery,
  outputBytes: (length: number) => number[],
  onChunk: (result: TaskResult, first: number, length: number) => unknown,
): Promise<void> {
  if (!(world instanceof Scene)) throw invalid("world", "a World", world);
  const { scratch, threads } = job;
  const query = { ...given, matrices: copyOf(scratch.heap, given.matrices) };
  const bodies = writeListedBodies(scratch, world, query);
  forEachChunk(query, bodies);
  snapshotBodies(job, [bodies.target], [world]);
  const snapshot = shapeAt(job, bodies.target);
  scratch.kernels.copyPairRules(snapshot, scratch.reserve(scratch.kernels.pairRuleBytes(snapshot) >>> 0));

  const { count, width, values } = query.matrices;
  const even = Math.max(count / (threads * CHUNKS_PER_THREAD), SMALLEST_CHUNK / query.ids.length);
  const chunk = Math.ceil(Math.min(even, LARGEST_CHUNK / width));
  const sizeOf = (task: number): number => Math.min(chunk, count - task * chunk);
  const tasks = Array.from({ length: Math.ceil(count / chunk) }, (_, task) => ({ args: [sizeOf(task)] }));
  // A worker's space holds the poses, the workspace and the outputs. With very many listed bodies, no arena is enough.
  const sizes = [chunk * width * Float64Array.BYTES_PER_ELEMENT, bodies.workspaceBytes, ...outputBytes(chunk)];
  const offsets = [0];
  for (const [i, bytes] of sizes.entries()) offsets.push(offsets[i] + align(bytes));
  const total = offsets[sizes.length];
  const spaces = total > ARENA_BYTES ? Array.from({ length: threads }, () => job.reserveInParts(total)) : undefined;
  let done = 0;
  await job.run({
    tasks,
    callFor({ index, arena }) {
      const [poses, workspace, ...outputs] = sizes.map((_, i) => (spaces?.[index] ?? arena) + offsets[i]);
      return {
        kernel: bodies.callFor(poses, PER_TASK, workspace, outputs),
        inputs: [{ address: poses, values, stride: chunk * width }],
        outputs: outputs.map((address, i): Region => [address, sizes[2 + i]]),
      };
    },
    onResult(result) {
      const isEnough = onChunk(result, result.task * chunk, sizeOf(result.task)) === true;
      if (done === count) return true;
      done = isEnough ? count : done + sizeOf(result.task);
      job.report(done, count);
      return isEnough;
    },
  });
}

export async function testConfigurations<Result>(
  job: Job,
  world: unknown,
  query: ConfigurationQuery & BatchOutput<Result>,
): Promise<Result> {
  const columns = query.outputs.filter((column) => column !== undefined);
  const outputBytes = (length: number): number[] =>
    columns.map(({ type, width }) => length * width * type.BYTES_PER_ELEMENT);
  await runChunks(job, world, query, outputBytes, ({ outputs }, first, length) => {
    for (const [i, { values, type, width }] of columns.entries()) {
      checkIntact("out", values, query.matrices.count * width);
      values.set(new type(outputs[i], 0, length * width), first * width);
    }
  });
  return query.result;
}

/** Chunks end in any order, so a hit is the first only once all the chunks before it have ended. */
export async function findFirstIntersection(
  job: Job,
  world: unknown,
  query: ConfigurationQuery,
): Promise<FirstIntersection> {
  let found = null as FirstIntersection;
  // The lengths of the chunks that have ended, by their first configuration. All those below `tested` have.
  const ended = new Map<number, number>();
  let tested = 0;
  const outputBytes = (): number[] => [2 * Int32Array.BYTES_PER_ELEMENT];
  await runChunks(job, world, query, outputBytes, ({ returned, outputs }, first, length) => {
    if (returned !== NOT_FOUND && (!found || first < found.index)) {
      const [a, b] = new Int32Array(outputs[0]);
      found = { index: first + returned, a, b };
    }
    ended.set(first, length);
    while (ended.has(tested)) tested += ended.get(tested) as number;
    return found !== null && found.index < tested;
  });
  return found;
}
