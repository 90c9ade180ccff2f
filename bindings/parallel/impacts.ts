// Cloth CCD on a pool: each task takes one subtree of the mesh's BVH. The first impact is a minimum, and a list is
// sorted afterwards, so neither depends on which worker took which task. An arena is a worker's block of scratch space.
import { LIST_ENTRY_BYTES, REPORT_SLOTS } from "../../assembly/memory/results.js";
import {
  describedBytes,
  type FeatureImpacts,
  type FeatureOptions,
  writeFeatureSearch,
} from "../queries/feature-impacts.js";
import { type Impact, type ImpactOptions, readImpact, type Slide, writeSelfImpactSearch } from "../queries/impacts.js";
import type { FeatureFilter } from "../queries/mesh-features.js";
import { checkListLength, TOO_MANY } from "../runtime/list.js";
import { call } from "../runtime/runtime.js";
import { ARENA_BYTES } from "../runtime/scratch.js";
import { shapeOf } from "../shapes/body.js";
import type { Deformation, MeshShape } from "../shapes/mesh.js";
import { type Body, Motion } from "../shapes/shape.js";
import type { Job } from "./job.js";
import { subtreesOf } from "./pairs.js";
import type { Region, TaskResult } from "./protocol.js";
import { snapshotBodies } from "./snapshot.js";
import { isShared, PER_TASK, type Task } from "./task-group.js";

function isBefore(one: Impact, other: Impact): boolean {
  return (one.time - other.time || one.a.triangle - other.a.triangle || one.b.triangle - other.b.triangle) < 0;
}

export async function findSelfImpact(
  job: Job,
  deformation: Deformation,
  options?: ImpactOptions & Slide & FeatureFilter,
): Promise<Impact | null> {
  const { start, forThread } = writeSelfImpactSearch(job.scratch, deformation, options);
  snapshotBodies(job, [start], [deformation]);
  // Workers with memories of their own can all have their workspace at one address.
  const kernels = Array.from({ length: isShared(job.scratch.heap) ? job.threads : 1 }, forThread);
  const tasks = subtreesOf(job, start, deformation.mesh).map((subtree) => ({ args: [subtree] }));
  let first: Impact | null = null;
  let done = 0;
  await job.run({
    tasks,
    callFor: ({ index, arena }) => ({
      kernel: kernels[index % kernels.length](PER_TASK, arena),
      outputs: [[arena, REPORT_SLOTS * Float64Array.BYTES_PER_ELEMENT]],
    }),
    onResult({ returned, outputs: [report] }) {
      const impact = call((scratch) => readImpact(scratch, returned, scratch.writeFloats(new Float64Array(report))));
      if (impact && (!first || isBefore(impact, first))) first = impact;
      job.report(++done, tasks.length);
    },
  });
  return first;
}

const regionOf = (entries: number, count: number): Region => [entries, count * LIST_ENTRY_BYTES];

export async function findFeatureImpacts(
  job: Job,
  a: Deformation | MeshShape,
  b?: Motion | Deformation | Body,
  options?: FeatureOptions,
): Promise<FeatureImpacts> {
  const search = writeFeatureSearch(job.scratch, a, b, options);
  const [movingA, movingB] = search.bodies;
  const subtrees = search.subtrees(job.threads);
  snapshotBodies(job, [movingA.start], [a]);
  if (b) {
    // The end of a deformation is the job's own already.
    const bodies = b instanceof Motion ? [movingB.start, movingB.end] : [movingB.start];
    snapshotBodies(job, bodies, [shapeOf(b)]);
  }

  const capacity = ARENA_BYTES / LIST_ENTRY_BYTES;
  const found: TaskResult[] = [];
  let total = 0;
  await job.run({
    tasks: subtrees.map((subtree) => ({ args: [subtree] })),
    callFor: ({ arena }) => ({
      kernel: search.find(TOO_MANY, PER_TASK, arena, capacity),
      outputs: [[arena, LIST_ENTRY_BYTES]],
      capacity,
    }),
    onResult(result) {
      total += result.returned;
      checkListLength("pairs of features", total);
      // Describing the pairs is the last step.
      job.report(found.push(result), subtrees.length + 1);
    },
  });

  // A task that found more than an arena holds runs again, straight into its part of the list.
  const entries = job.reserveInParts(total * LIST_ENTRY_BYTES);
  const retries: Task[] = [];
  let address = entries;
  for (const { task, returned, outputs } of found) {
    const region = regionOf(address, returned);
    if (returned > capacity) retries.push({ args: [subtrees[task], address, returned], writes: [region] });
    else job.scratch.view(Uint8Array, ...region).set(new Uint8Array(outputs[0]));
    address += returned * LIST_ENTRY_BYTES;
  }
  const retry = { kernel: search.find(TOO_MANY, PER_TASK, PER_TASK, PER_TASK) };
  if (retries.length > 0) await job.run({ tasks: retries, callFor: () => retry });

  const chunks = search.sort(entries, total);
  if (total > 0) {
    const bytes = describedBytes(Math.max(...chunks.map(({ count }) => count)));
    await job.run({
      tasks: chunks.map(({ entries, count }) => ({ args: [entries, count], reads: [regionOf(entries, count)] })),
      callFor: ({ arena }) => ({ kernel: search.describe(PER_TASK, PER_TASK, arena), outputs: [[arena, bytes]] }),
      onResult: ({ task, outputs }) => chunks[task].read(outputs[0], 0),
    });
  }
  job.report(subtrees.length + 1, subtrees.length + 1);
  return search.finish();
}
