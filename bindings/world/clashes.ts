// Clash detection among a world's bodies. The broad phase lists candidate pairs, sorted by id, and one thread or a pool
// then classifies ranges of them.
import { FILTER_BYTES } from "../../assembly/memory/records.js";
import { CLASH_SLOTS, LIST_ENTRY_BYTES } from "../../assembly/memory/results.js";
import { type Clash, type ClashOptions, hasOpenMesh, readClash, readClashOptions } from "../queries/clash.js";
import type { WorldStore } from "../queries/world-store.js";
import { checkOptions, countRecords, toTyped } from "../runtime/check.js";
import { invalid } from "../runtime/error.js";
import { ENTRY_WORDS } from "../runtime/list.js";
import { invoke, type KernelCall } from "../runtime/module.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Numbers } from "../runtime/types.js";
import { findByLayers, findOnce } from "../shared/pair-finder.js";
import { AABB_BYTES, sortList } from "../shared/pair-tracker.js";

export type BodyClash = Clash & { a: number; b: number };

/** @inline */
export interface Between {
  /** Two lists of ids, which may overlap. Only pairs with a body in each are tested. */
  between?: readonly [Numbers, Numbers];
}

interface Settings extends Required<ClashOptions> {
  between?: number[][];
}

interface ClashPlan {
  /** The number of candidate pairs. */
  count: number;
  kernel(world: number, first: number, count: number, out: number): KernelCall;
  /** A range's results, less those that are "apart". It does not read the world, which may have changed. */
  read(slots: Float64Array, first: number, count: number): BodyClash[];
}

/** An engine swaps in optimised code only between kernel calls, so each call is kept short. */
const PAIRS_PER_CALL = 64;
/** As in assembly/broadphase/filter.ts. */
const BOTH_ROLES = 3;

/** It copies the lists, so that none of the caller's code runs later. */
export function readWorldClashOptions(options: (ClashOptions & Between) | undefined): Settings {
  const { between } = checkOptions(options, "between");
  if (between !== undefined && !(Array.isArray(between) && between.length === 2))
    throw invalid("between", "two lists of ids", between);
  const copy = (name: string, ids: Numbers): number[] => [...toTyped(name, ids, countRecords(name, ids, 1))];
  return { ...readClashOptions(options), between: between && [0, 1].map((i) => copy(`between[${i}]`, between[i])) };
}

export function planClashes(scratch: Scratch, store: WorldStore, settings: Settings): ClashPlan {
  const { tolerance, clearance, between } = settings;
  const { kernels } = scratch;
  const { members, record } = store;
  // A collision filter passes a pair that has both roles between them. Here a role is a place in one of the lists.
  const roles = new Uint8Array(members.length).fill(between ? 0 : BOTH_ROLES);
  between?.forEach((ids, list) => {
    for (let i = 0; i < ids.length; i++) roles[store.member(`between[${list}]`, ids[i], i).slot] |= 1 << list;
  });
  store.checkHalfSpacePairs((a, b) => roles[a.slot] & 1 && roles[b.slot] & 2, true);
  store.refresh(scratch);
  const boxes = scratch.reserve(members.length * AABB_BYTES);
  kernels.writeClashAabbs(record, tolerance, clearance, boxes);
  const writeFilters = (out: number): void => {
    // The bits of a filter are its roles, group and mask. A body in neither list is in no group.
    for (const { slot, group, mask } of members)
      scratch.heap.u32.set([roles[slot], roles[slot] && group, mask, 0], (out + slot * FILTER_BYTES) >>> 2);
  };
  const keys = between
    ? findByLayers(scratch, boxes, members.length, writeFilters)
    : findOnce(scratch, "auto", boxes, members.length, writeFilters);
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

export function findClashes(scratch: Scratch, store: WorldStore, settings: Settings): BodyClash[] {
  const plan = planClashes(scratch, store, settings);
  const out = scratch.reserveSlots(PAIRS_PER_CALL * CLASH_SLOTS);
  const found: BodyClash[] = [];
  for (let first = 0; first < plan.count; first += PAIRS_PER_CALL) {
    const count = Math.min(PAIRS_PER_CALL, plan.count - first);
    invoke(scratch.kernels, plan.kernel(store.record, first, count, out));
    found.push(...plan.read(scratch.view(Float64Array, out, count * CLASH_SLOTS), first, count));
  }
  return found;
}
