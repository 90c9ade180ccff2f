// Clash detection among a world's bodies. The broad phase lists candidate pairs, sorted by id, and one thread or a pool
// then classifies ranges of them.
import { FILTER_BYTES } from "../../assembly/memory/records.js";
import { CLASH_SLOTS, LIST_ENTRY_BYTES } from "../../assembly/memory/results.js";
import {
  type Clash,
  type ClashOptions,
  hasOpenMesh,
  prepareSearch,
  readClash,
  readClashOptions,
} from "../queries/clash.js";
import type { WorldStore } from "../queries/world-store.js";
import { checkOptions, countRecords, toTyped } from "../runtime/check.js";
import { invalid } from "../runtime/error.js";
import { ENTRY_WORDS } from "../runtime/list.js";
import { invoke, type KernelCall } from "../runtime/module.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Numbers } from "../runtime/types.js";
import { type Shape, TRAITS } from "../shapes/shape.js";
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
  /** Derives what the kernels need of the meshes in a range of pairs. */
  prepare(first: number, count: number): void;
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
  const isOpen = new Map<Shape, boolean>();
  // The exposed surface of several shells costs far more than most pairs, so it waits for a pair that is searched.
  const waiting = new Set<Shape>();
  const open = new Uint8Array(count);
  return {
    count,
    prepare(first, length) {
      for (let i = first; i < first + length; i++) {
        // An entry is a u64 key, and then the slots of A and B.
        const pair = [2, 3].map((word) => members[words[i * ENTRY_WORDS + word]]);
        for (const { id, shape } of pair) {
          if (!isOpen.has(shape)) {
            isOpen.set(shape, hasOpenMesh(scratch, `body ${id}`, shape));
            if (shape[TRAITS].stores.some((mesh) => kernels.shellCountOf(mesh.record) > 1)) waiting.add(shape);
            else prepareSearch(scratch, shape);
          }
          if (isOpen.get(shape)) open[i] = 1;
        }
        const [a, b] = pair.map(({ slot }) => kernels.worldBody(record, slot));
        if (pair.some(({ shape }) => waiting.has(shape)) && kernels.needsSearch(a, b, tolerance))
          for (const { shape } of pair) if (waiting.delete(shape)) prepareSearch(scratch, shape);
      }
    },
    kernel(world, first, length, out) {
      return ["classifyClashes", world, entries, first, length, tolerance, clearance, out];
    },
    read: (slots, first, length) =>
      Array.from({ length }, (_, i) => {
        // The high half of the key, the lower id, comes second in memory.
        const at = (first + i) * ENTRY_WORDS;
        return { a: words[at + 1], b: words[at], ...readClash(slots, i, open[first + i] > 0) };
      }).filter(({ relation }) => relation !== "apart"),
  };
}

/** `onProgress` is for the command, and must not edit the world. */
export function findClashes(
  scratch: Scratch,
  store: WorldStore,
  settings: Settings,
  onProgress?: (done: number, total: number) => void,
): BodyClash[] {
  const plan = planClashes(scratch, store, settings);
  const out = scratch.reserveSlots(PAIRS_PER_CALL * CLASH_SLOTS);
  const found: BodyClash[] = [];
  for (let first = 0; first < plan.count; first += PAIRS_PER_CALL) {
    const count = Math.min(PAIRS_PER_CALL, plan.count - first);
    plan.prepare(first, count);
    invoke(scratch.kernels, plan.kernel(store.record, first, count, out));
    found.push(...plan.read(scratch.view(Float64Array, out, count * CLASH_SLOTS), first, count));
    onProgress?.(first + count, plan.count);
  }
  return found;
}
