// `World.predict`, for 2D and 3D: the first impact of each pair. assembly/scene/predict.ts has the steps.
import { LIST_ENTRY_BYTES, NOT_FOUND } from "../../assembly/memory/results.js";
import { collectList, type List } from "../runtime/list.js";
import type { Scratch } from "../runtime/scratch.js";
import type { BodyStore } from "./body-store.js";
import { findByLayers, type PairFinder } from "./pair-finder.js";
import { AABB_BYTES, sortList, writeArguments } from "./pair-tracker.js";
import type { WrittenPoses } from "./pose-batch.js";

interface Prediction {
  separation: number;
  tolerance: number;
  slide: boolean;
  limit: number;
}

/** Steps 1 and 2, for the `count` moving bodies in `slots`. */
function findCandidates(
  scratch: Scratch,
  store: BodyStore,
  finder: PairFinder,
  input: number,
  slots: number,
  count: number,
): List {
  const { kernels } = scratch;
  const { record, members } = store;
  const swept = scratch.reserve(count * AABB_BYTES);
  kernels.writeSweptAabbs(input, swept);
  const near = finder.find(scratch, swept, count, (out) => kernels.writeFilters(record, slots, count, 0, out));
  const list = collectList(scratch, "pairs of bodies that may collide", (entries, capacity) =>
    kernels.listSweptCandidates(input, near.address, near.count, entries, capacity),
  );
  if (list.count !== NOT_FOUND) return list;
  const aabbs = scratch.reserve(members.length * AABB_BYTES);
  kernels.writeAllSweptAabbs(input, swept, aabbs);
  const writeFilters = (out: number): void => kernels.writeFilters(record, 0, members.length, 1, out);
  const keys = findByLayers(scratch, aabbs, members.length, writeFilters);
  const entries = scratch.reserve(keys.count * LIST_ENTRY_BYTES);
  return { entries, count: kernels.listCandidates(record, keys.address, keys.count, 0, entries) };
}

export function findImpacts<Impact>(
  scratch: Scratch,
  store: BodyStore,
  finder: PairFinder,
  { slots, poses, count }: WrittenPoses,
  { separation, tolerance, slide, limit }: Prediction,
  reportBytes: number,
  readImpact: (scratch: Scratch, status: number, report: number) => Impact | null,
): Impact[] {
  const { kernels } = scratch;
  const { record } = store;
  store.updateTree(scratch);
  // The fields of `Prediction`, in assembly/scene/predict.ts.
  // A negative tolerance stands for the default.
  const lengths = [separation, tolerance, separation + Math.max(tolerance, 0)];
  const input = writeArguments(scratch, lengths, [record, slots, poses, count, Number(slide)]);
  kernels.markMovingBodies(record, slots, count, 1);
  try {
    const list = findCandidates(scratch, store, finder, input, slots, count);
    const reports = scratch.reserve(list.count * reportBytes);
    // Sorts by ids, and after `predictImpacts` by time. The sort is stable, so ties in time stay in the order of ids.
    sortList(scratch, list.entries, list.count);
    const found = kernels.predictImpacts(input, list.entries, list.count, reports);
    sortList(scratch, list.entries, found);
    // An entry is a u64 key, then the address of its report and its status.
    return Array.from({ length: Math.min(found, limit) }, (_, i) => {
      const entry = list.entries + i * LIST_ENTRY_BYTES;
      return readImpact(scratch, scratch.integer(entry + 12), scratch.integer(entry + 8) >>> 0) as Impact;
    });
  } finally {
    kernels.markMovingBodies(record, slots, count, 0);
  }
}
