// Pair traversals on a pool: each task takes one subtree of a BVH, or a range of the pairs of child bodies. Lists are
// sorted afterwards, so they do not depend on which worker took which task, unless one is cut short at `stopCount`
// pairs. An arena is a worker's fixed block of scratch space.
import { BVH_LEVELS } from "../../assembly/memory/records.js";
import { LIST_ENTRY_BYTES } from "../../assembly/memory/results.js";
import type { IntersectionOptions, Intersections, PairKernel, PairSearch } from "../queries/intersections.js";
import * as serial from "../queries/intersections.js";
import { ENTRY_WORDS, listArray, TOO_MANY } from "../runtime/list.js";
import type { KernelCall } from "../runtime/module.js";
import { call } from "../runtime/runtime.js";
import { ARENA_BYTES, type Scratch } from "../runtime/scratch.js";
import { placedOf, shapeOf } from "../shapes/body.js";
import { MeshShape } from "../shapes/mesh.js";
import type { Body } from "../shapes/shape.js";
import type { Job } from "./job.js";
import type { Region, TaskCall, TaskResult } from "./protocol.js";
import { shapeAt, snapshotBodies } from "./snapshot.js";
import { PER_TASK, type Task } from "./task-group.js";

/** The work may lie in a small part of a BVH, so there are many more tasks than threads. */
const TASKS_PER_THREAD = 8;
/** Fewer triangles than this are not worth a message. */
const MIN_TASK_TRIANGLES = 256;
/** The u32 of a list entry that holds the index of the pair's segment of intersection. */
const SEGMENT_WORD = 2;

export function subtreesOf(job: Job, body: number, { triangleCount }: MeshShape): number[] {
  const wanted = Math.min(job.threads * TASKS_PER_THREAD, Math.floor(triangleCount / MIN_TASK_TRIANGLES));
  if (wanted < 2) return [serial.WHOLE_BVH];
  return call((scratch, kernels) => {
    const subtrees = scratch.reserve(4 * wanted * BVH_LEVELS * Uint32Array.BYTES_PER_ELEMENT);
    return [...scratch.view(Uint32Array, subtrees, kernels.listSubtrees(shapeAt(job, body), wanted, subtrees))];
  });
}

/** A PairKernel that only concatenates the tasks' lists, and renumbers their segments. */
function concatenate(scratch: Scratch, results: TaskResult[], total: number): PairKernel {
  return (stopCount, entries, capacity, segments) => {
    const count = Math.min(total, stopCount);
    let filled = 0;
    for (const { returned, outputs } of count <= capacity ? results : []) {
      const taken = Math.min(returned, count - filled);
      const words = scratch.view(Uint32Array, entries + filled * LIST_ENTRY_BYTES, taken * ENTRY_WORDS);
      words.set(new Uint32Array(outputs[0], 0, words.length));
      for (let i = 0; i < taken; i++) words[i * ENTRY_WORDS + SEGMENT_WORD] += filled;
      if (segments) {
        const bytes = new Uint8Array(outputs[1], 0, taken * serial.SEGMENT_BYTES);
        scratch.view(Uint8Array, segments + filled * serial.SEGMENT_BYTES, bytes.length).set(bytes);
      }
      filled += taken;
    }
    return count;
  };
}

type ListKernel = (...list: Parameters<PairKernel>) => KernelCall;

async function listInParallel(
  job: Job,
  listOptions: serial.ListOptions,
  search: PairSearch,
  tasks: Task[],
  kernel: ListKernel,
): Promise<Intersections> {
  const stopCount = serial.stopCountFor(listOptions, search);
  const pairBytes = LIST_ENTRY_BYTES + (listOptions.hasSegments ? serial.SEGMENT_BYTES : 0);
  const callAt = (entries: number, capacity: number): TaskCall => {
    const segments = listOptions.hasSegments ? entries + capacity * LIST_ENTRY_BYTES : 0;
    const outputs: Region[] = [[entries, LIST_ENTRY_BYTES]];
    if (segments) outputs.push([segments, serial.SEGMENT_BYTES]);
    return { kernel: kernel(stopCount, entries, capacity, segments), outputs, capacity };
  };
  const capacity = Math.floor(ARENA_BYTES / pairBytes);
  const results: TaskResult[] = [];
  let total = 0;
  await job.run({
    tasks,
    callFor: ({ arena }) => callAt(arena, capacity),
    onResult(result) {
      if (total >= stopCount) return;
      results.push(result);
      total += result.returned;
      job.report(total >= stopCount ? tasks.length : results.length, tasks.length);
      return total >= stopCount;
    },
  });
  // A task that found more than an arena holds runs again, with a block of its own.
  const overflowed = Math.min(total, stopCount) < TOO_MANY ? results.filter(({ returned }) => returned > capacity) : [];
  await Promise.all(
    overflowed.map(async (result) => {
      const retry = callAt(job.reserveInParts(result.returned * pairBytes), result.returned);
      await job.run({
        tasks: [tasks[result.task]],
        callFor: () => retry,
        onResult: ({ outputs }) => Object.assign(result, { outputs }),
      });
    }),
  );
  results.sort((a, b) => a.task - b.task);
  return serial.listPairs(listOptions, (scratch) => ({ ...search, find: concatenate(scratch, results, total) }));
}

/** A bad `out` is refused at the call, not after the work. */
function readListOptionsEarly(options: IntersectionOptions | undefined): serial.ListOptions {
  const listOptions = serial.readListOptions(options);
  listArray("out.pairs", Int32Array, 0, listOptions.old.pairs);
  if (listOptions.hasSegments) listArray("out.segments", Float64Array, 0, listOptions.old.segments);
  return listOptions;
}

/** The last arguments of `findIntersections`: a subtree of A and of B, and a range of the pairs of child bodies. */
function pairTask({ a = serial.WHOLE_BVH, b = serial.WHOLE_BVH, first = 0, end = serial.ALL_PAIRS }): Task {
  return { args: [a, b, first, end] };
}

/** Splits the pairs of child bodies into ranges, in order: of two equal pairs, the first one's segment is kept. */
async function rangesOfBodyPairs(job: Job, a: number, b: number): Promise<Task[]> {
  let count = 0;
  await job.run({
    tasks: [{ args: [] }],
    callFor: () => ({ kernel: ["countBodyPairs", a, b] }),
    onResult({ returned }) {
      count = returned >>> 0;
    },
  });
  const length = Math.max(1, Math.min(count, job.threads * TASKS_PER_THREAD));
  const startOf = (task: number): number => (task === length ? serial.ALL_PAIRS : Math.floor((count * task) / length));
  return Array.from({ length }, (_, task) => pairTask({ first: startOf(task), end: startOf(task + 1) }));
}

export async function findIntersections(
  job: Job,
  a: Body,
  b: Body,
  options?: IntersectionOptions,
): Promise<Intersections> {
  const listOptions = readListOptionsEarly(options);
  const search = serial.preparePairSearch(job.scratch, a, placedOf("b", b));
  const [bodyA, bodyB] = search.bodies;
  snapshotBodies(job, search.bodies, [a, b]);
  const [shapeA, shapeB] = [shapeOf(a), shapeOf(b)];
  let tasks: Task[];
  if (!(shapeA instanceof MeshShape && shapeB instanceof MeshShape)) {
    tasks = await rangesOfBodyPairs(job, bodyA, bodyB);
  } else if (shapeA.triangleCount >= shapeB.triangleCount) {
    tasks = subtreesOf(job, bodyA, shapeA).map((subtree) => pairTask({ a: subtree }));
  } else {
    tasks = subtreesOf(job, bodyB, shapeB).map((subtree) => pairTask({ b: subtree }));
  }
  const args = [PER_TASK, PER_TASK, PER_TASK, PER_TASK] as const;
  const kernel: ListKernel = (...list) => ["findIntersections", bodyA, bodyB, ...list, ...args];
  return listInParallel(job, listOptions, search, tasks, kernel);
}

export function findSelfIntersections(
  job: Job,
  mesh: MeshShape,
  options?: IntersectionOptions,
): Promise<Intersections> {
  const listOptions = readListOptionsEarly(options);
  const search = serial.prepareSelfSearch(job.scratch, mesh);
  const [body] = search.bodies;
  snapshotBodies(job, [body], [mesh]);
  const tasks = subtreesOf(job, body, mesh).map((subtree) => ({ args: [subtree] }));
  const kernel: ListKernel = (...list) => ["findSelfIntersections", body, ...list, PER_TASK, search.fans];
  return listInParallel(job, listOptions, search, tasks, kernel);
}
