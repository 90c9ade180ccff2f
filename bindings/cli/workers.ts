// Decides whether a command starts a pool of workers, and feeds that pool.
import { availableParallelism } from "node:os";
import type { ClashOptions, MeshShape, World } from "../index.js";
import { createPool, type Pool } from "../parallel/index.js";
import { hasOpenMesh } from "../queries/clash.js";
import { call } from "../runtime/runtime.js";
import { useWorld } from "../shared/base-world.js";
import { type Between, type BodyClash, findClashes, readWorldClashOptions } from "../world/clashes.js";
import type { Geometry } from "./measure.js";
import { startProgress } from "./terminal.js";

/** Below this much work, in triangles, starting workers takes more time than it saves. */
const LONG_WORK = 50_000;
/** The extra work of each part, in triangles: it has pairs to test, however small it is. */
const WORK_PER_PART = 100;

const trianglesIn = (all: Geometry[]): number => all.reduce((sum, { indices }) => sum + indices.length / 3, 0);

export async function poolFor(parts: Geometry[], threads?: number): Promise<Pool | undefined> {
  const isLong = trianglesIn(parts) + WORK_PER_PART * parts.length >= LONG_WORK;
  const isWanted = threads === undefined ? isLong && availableParallelism() > 1 : threads > 1;
  return isWanted ? createPool({ threads }) : undefined;
}

/** Works on each geometry under one progress bar, weighted by triangles, with enough in flight to fill the pool. */
export async function mapWithProgress<Result>(
  stage: string,
  pool: Pool | undefined,
  geometries: Geometry[],
  work: (geometry: Geometry, onProgress: (done: number, total: number) => void) => Promise<Result>,
): Promise<Map<Geometry, Result>> {
  const draw = startProgress(stage);
  const triangles = trianglesIn(geometries);
  const queue = geometries.values();
  const results = new Map<Geometry, Result>();
  let finished = 0;
  const drainQueue = async (): Promise<void> => {
    for (const geometry of queue) {
      let reported = 0;
      const onProgress = (done: number, total: number): void => {
        const fraction = total > 0 ? done / total : 0;
        finished += (fraction - reported) * trianglesIn([geometry]);
        reported = fraction;
        draw(finished, triangles);
      };
      results.set(geometry, await work(geometry, onProgress));
      onProgress(1, 1);
    }
  };
  await Promise.all(Array.from({ length: pool ? 2 * pool.threads : 1 }, drainQueue));
  return results;
}

/** Classifies the meshes under a progress bar. A pool would do that at the start of its job, and report nothing. */
export function prepareClashes(shapes: MeshShape[]): void {
  const draw = startProgress("Finding solids");
  const distinct = [...new Set(shapes)];
  for (const [i, shape] of distinct.entries()) {
    call((scratch) => hasOpenMesh(scratch, "the part", shape));
    draw(i + 1, distinct.length);
  }
}

/** `World.clashes`, with progress on one thread too. */
export async function clashesOf(
  world: World,
  pool: Pool | undefined,
  options: ClashOptions & Between,
  onProgress: (done: number, total: number) => void,
): Promise<BodyClash[]> {
  if (pool) return pool.clashes(world, { ...options, onProgress });
  const settings = readWorldClashOptions(options);
  return useWorld(world, (scratch, store) => findClashes(scratch, store, settings, onProgress));
}
