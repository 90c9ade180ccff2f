// When to use all cores, and how to keep them busy.
import { availableParallelism } from "node:os";
import { createPool, type Pool } from "../parallel/index.js";
import { startProgress } from "./terminal.js";

/** Below this much work, in triangles, starting workers takes longer than they save. */
const LONG_WORK = 50_000;
/** A part has pairs to decide, however few its triangles. */
const WORK_PER_PART = 100;

export async function poolFor(triangles: number, parts: number, threads?: number): Promise<Pool | undefined> {
  const isLong = triangles + WORK_PER_PART * parts >= LONG_WORK;
  const isWanted = threads === undefined ? isLong && availableParallelism() > 1 : threads > 1;
  return isWanted ? createPool({ threads }) : undefined;
}

/** Does the work on each item under one progress bar, with enough items in flight to fill the pool. */
export async function workThrough<Item>(
  stage: string,
  pool: Pool | undefined,
  weights: Map<Item, number>,
  work: (item: Item, onProgress: (done: number, total: number) => void) => Promise<void>,
): Promise<void> {
  const draw = startProgress(stage);
  const whole = [...weights.values()].reduce((sum, weight) => sum + weight, 0);
  const queue = weights.entries();
  let finished = 0;
  const serve = async (): Promise<void> => {
    for (const [item, weight] of queue) {
      let counted = 0;
      const onProgress = (done: number, total: number): void => {
        const share = total > 0 ? done / total : 0;
        finished += (share - counted) * weight;
        counted = share;
        draw(finished, whole);
      };
      await work(item, onProgress);
      onProgress(1, 1);
    }
  };
  await Promise.all(Array.from({ length: pool ? 2 * pool.threads : 1 }, serve));
}
