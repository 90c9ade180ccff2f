// Clash detection among a world's bodies. The broad phase lists candidate pairs, sorted by id, and one thread or a pool
// then classifies ranges of them.
import { CLASH_SLOTS, LIST_ENTRY_BYTES } from "../../assembly/memory/results.js";
import { type Clash, type ClashOptions, hasOpenMesh, readClash } from "../queries/clash.js";
import type { WorldStore } from "../queries/world-store.js";
import { ENTRY_WORDS } from "../runtime/list.js";
import { invoke, type KernelCall } from "../runtime/module.js";
import type { Scratch } from "../runtime/scratch.js";
import { findOnce } from "../shared/pair-finder.js";
import { AABB_BYTES, sortList } from "../shared/pair-tracker.js";

export type BodyClash = Clash & { a: number; b: number };

export interface ClashPlan {
  /** The number of candidate pairs. */
  count: number;
  kernel(world: number, first: number, count: number, out: number): KernelCall;
  /** A range's results, less those that are "apart". It does not read the world, which may have changed. */
  read(slots: Float64Array, first: number, count: number): BodyClash[];
}

/** An engine swaps in optimised code only between kernel calls, so each call is kept short. */
const PAIRS_PER_CALL = 64;

export function planClashes(scratch: Scratch, store: WorldStore, options: Required<ClashOptions>): ClashPlan {
  const { tolerance, clearance } = options;
  const { kernels } = scratch;
  const { members, record } = store;
  store.checkHalfSpacePairs(() => true, true);
  store.refresh(scratch);
  const boxes = scratch.reserve(members.length * AABB_BYTES);
  kernels.writeClashAabbs(record, tolerance, clearance, boxes);
  const keys = findOnce(scratch, "auto", boxes, members.length, store.filterWriter(scratch, true));
  const entries = scratch.reserve(keys.count * LIST_ENTRY_BYTES);
  const count = kernels.listCandidates(record, keys.address, keys.count, 1, entries);
  sortList(scratch, entries, count);
  const words = scratch.view(Int32Array, entries, count * ENTRY_WORDS).slice();
  // An entry starts with a u64 key. Its high half, the lower id, comes second in memory.
  const paired = new Set(words.filter((_, i) => i % ENTRY_WORDS < 2));
  const open = new Set(
    members.filter(({ id, shape }) => paired.has(id) && hasOpenMesh(scratch, `body ${id}`, shape)).map(({ id }) => id),
  );
  return {
    count,
    kernel(world, first, length, out) {
      return ["classifyClashes", world, entries, first, length, tolerance, clearance, out];
    },
    read: (slots, first, length) =>
      Array.from({ length }, (_, i) => {
        const [b, a] = words.subarray((first + i) * ENTRY_WORDS);
        return { a, b, ...readClash(slots, i, open.has(a) || open.has(b)) };
      }).filter(({ relation }) => relation !== "apart"),
  };
}

export function findClashes(scratch: Scratch, store: WorldStore, options: Required<ClashOptions>): BodyClash[] {
  const plan = planClashes(scratch, store, options);
  const out = scratch.reserveSlots(PAIRS_PER_CALL * CLASH_SLOTS);
  const found: BodyClash[] = [];
  for (let first = 0; first < plan.count; first += PAIRS_PER_CALL) {
    const count = Math.min(PAIRS_PER_CALL, plan.count - first);
    invoke(scratch.kernels, plan.kernel(store.record, first, count, out));
    found.push(...plan.read(scratch.view(Float64Array, out, count * CLASH_SLOTS), first, count));
  }
  return found;
}
