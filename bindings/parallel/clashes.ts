// `World.clashes` on a pool: the broad phase runs on this thread, and each task classifies a range of the pairs found.
import { CLASH_SLOTS } from "../../assembly/memory/results.js";
import type { ClashOptions } from "../queries/clash.js";
import { Scene, writeTarget } from "../queries/target.js";
import { invalid } from "../runtime/error.js";
import { storeOfWorld } from "../shared/base-world.js";
import { type Between, type BodyClash, planClashes, readWorldClashOptions } from "../world/clashes.js";
import type { Job } from "./job.js";
import { shapeAt, snapshotBodies } from "./snapshot.js";
import { PER_TASK } from "./task-group.js";

/** One pair can take a thousand times as long as another, so tasks are small. */
const TASKS_PER_THREAD = 32;
const MAX_TASK_PAIRS = 128;

export async function findClashes(job: Job, world: unknown, options?: ClashOptions & Between): Promise<BodyClash[]> {
  const settings = readWorldClashOptions(options);
  if (!(world instanceof Scene)) throw invalid("world", "a World", world);
  const plan = planClashes(job.scratch, storeOfWorld("world", world), settings);
  plan.prepare(0, plan.count);
  const body = writeTarget(job.scratch, "world", world);
  snapshotBodies(job, [body], [world]);
  const length = Math.min(MAX_TASK_PAIRS, Math.ceil(plan.count / (job.threads * TASKS_PER_THREAD)) || 1);
  const tasks = Array.from({ length: Math.ceil(plan.count / length) }, (_, task) => ({
    args: [task * length, Math.min(length, plan.count - task * length)],
  }));
  const found: BodyClash[][] = tasks.map(() => []);
  let done = 0;
  await job.run({
    tasks,
    callFor: ({ arena }) => ({
      kernel: plan.kernel(shapeAt(job, body), PER_TASK, PER_TASK, arena),
      outputs: [[arena, length * CLASH_SLOTS * Float64Array.BYTES_PER_ELEMENT]],
    }),
    onResult({ task, outputs }) {
      const [first, count] = tasks[task].args;
      found[task] = plan.read(new Float64Array(outputs[0]), first, count);
      done += count;
      job.report(done, plan.count);
    },
  });
  return found.flat();
}
