// Runs a broad phase on AABBs that are already in the kernels' memory, for 2D and 3D, and sorts the pairs.
import { Space } from "#kernels";
import { MAX_LIST_LENGTH } from "../../assembly/memory/limits.js";
import * as records from "../../assembly/memory/records.js";
import { checkChoice } from "../runtime/check.js";
import { CaromError } from "../runtime/error.js";
import type { OwnedBlocks } from "../runtime/handle.js";
import type { Kernels } from "../runtime/module.js";
import type { Scratch } from "../runtime/scratch.js";

/**
 * How overlapping boxes are found. Every method gives the same pairs. Between searches, "tree" and "auto" keep about
 * 200 bytes a box, "sweep" about 24, and the others none. A search borrows up to about 370 bytes a box, and about 24
 * are kept for each pair. If there are more than eight pairs a box, and far more than last time, they are searched for
 * twice.
 */
export type BroadPhaseMethod = "auto" | "sweep" | "tree" | "grid" | "octree";

const CODES: Record<BroadPhaseMethod, number> = {
  auto: records.METHOD_AUTO,
  sweep: records.METHOD_SWEEP,
  tree: records.METHOD_TREE,
  grid: records.METHOD_GRID,
  octree: records.METHOD_OCTREE,
};
const METHODS = Object.keys(CODES) as BroadPhaseMethod[];
// 2D has no octree.
if (Space.Dimensions < 3) METHODS.pop();
/** Sizes the first output buffer. A search that finds more pairs runs again. */
const EXPECTED_PAIRS_PER_BOX = 8;
/** Up to this many, finding all overlapping pairs and then filtering them is quicker than a search by layers. */
const UNFILTERED_PAIRS_PER_BOX = 32;

/** Writes a collision filter for each box, at an address. @internal */
export type FilterWriter = (out: number) => void;

/** @internal */
export function readMethod(name: string, value: unknown): BroadPhaseMethod {
  return value === undefined ? "auto" : checkChoice(name, value, METHODS);
}

/** `count` sorted, distinct pairs of box indices, each a u64 key: `lower << 32 | higher`. @internal */
export interface Keys {
  address: number;
  count: number;
}

/** The capacity for a list that may go on growing: half as much again, plus 64. @internal */
export function roomFor(count: number): number {
  return count + (count >>> 1) + 64;
}

/** Whether a list fits a capacity that is at most four times what `roomFor` would give it. @internal */
export function isGoodFit(capacity: number, count: number): boolean {
  return count <= capacity && capacity <= 4 * roomFor(count);
}

/** A broad-phase kernel, and what it needs. */
interface Searcher {
  find: Kernels["findBoxPairs"];
  /** Its first argument: the address of a finder, or for a search by layers, of the filters. */
  address: number;
  /** The method whose workspace it needs. */
  code: number;
}

/** The keys, in scratch space, unless there are more than `limit`. */
function trySearch(
  scratch: Scratch,
  searcher: Searcher,
  boxes: number,
  count: number,
  expected: number,
  limit: number,
): Keys | undefined {
  const { kernels } = scratch;
  const workspace = scratch.reserve(kernels.pairSearchBytes(searcher.code, count));
  const capacity = Math.min(Math.max(expected, EXPECTED_PAIRS_PER_BOX * count), limit);
  let address = scratch.reserve(capacity * records.PAIR_KEY_BYTES);
  const found = searcher.find(searcher.address, boxes, count, workspace, address, capacity, limit);
  if (found > limit) return undefined;
  if (found > capacity) {
    address = scratch.reserve(found * records.PAIR_KEY_BYTES);
    searcher.find(searcher.address, boxes, count, workspace, address, found, limit);
  }
  kernels.sortPairKeys(address, found, scratch.reserve(found * records.PAIR_KEY_BYTES), workspace, count);
  return { address, count: found };
}

function tooManyPairs(): never {
  throw new CaromError("TOO_LARGE", `there are more than ${MAX_LIST_LENGTH} pairs of overlapping boxes`);
}

/**
 * Just the overlapping pairs that the filters pass, by assembly/broadphase/layers.ts.
 * @internal
 */
export function findByLayers(
  scratch: Scratch,
  boxes: number,
  count: number,
  writeFilters: FilterWriter,
  expected = 0,
): Keys {
  const address = scratch.reserve(count * records.FILTER_BYTES);
  writeFilters(address);
  const searcher: Searcher = { find: scratch.kernels.findFilteredPairs, address, code: records.METHOD_GRID };
  return trySearch(scratch, searcher, boxes, count, expected, MAX_LIST_LENGTH) ?? tooManyPairs();
}

/** With filters, the keys may still have pairs that those reject, but only a few for each box. */
function search(
  scratch: Scratch,
  code: number,
  finder: number,
  boxes: number,
  count: number,
  lastCount: number,
  writeFilters?: FilterWriter,
): Keys {
  const searcher: Searcher = { find: scratch.kernels.findBoxPairs, address: finder, code };
  const expected = roomFor(lastCount);
  if (!writeFilters) return trySearch(scratch, searcher, boxes, count, expected, MAX_LIST_LENGTH) ?? tooManyPairs();
  const limit = Math.min(UNFILTERED_PAIRS_PER_BOX * count, MAX_LIST_LENGTH);
  const keys = lastCount <= limit ? trySearch(scratch, searcher, boxes, count, expected, limit) : undefined;
  return keys ?? findByLayers(scratch, boxes, count, writeFilters, expected);
}

/**
 * A search that keeps nothing. The keys last as long as the scratch space.
 * @internal
 */
export function findOnce(
  scratch: Scratch,
  method: BroadPhaseMethod,
  boxes: number,
  count: number,
  writeFilters?: FilterWriter,
): Keys {
  const finder = scratch.reserve(scratch.kernels.pairFinderBytes(CODES[method], count));
  scratch.kernels.startPairFinder(finder, CODES[method], count);
  return search(scratch, CODES[method], finder, boxes, count, 0, writeFilters);
}

/**
 * A broad phase that keeps its structure between searches, for speed. No result depends on the kept structure, so a
 * search that throws does no harm.
 * @internal
 */
export class PairFinder {
  readonly #blocks: OwnedBlocks;
  readonly #code: number;
  #finder = 0;
  #capacity = 0;
  /** The last search's keys. Only their count outlasts the call, and sizes the next output. */
  #keys: Keys = { address: 0, count: 0 };

  constructor(blocks: OwnedBlocks, method: BroadPhaseMethod) {
    this.#blocks = blocks;
    this.#code = CODES[method];
  }

  /**
   * The overlapping pairs, in scratch space, among up to MAX_BOXES f64 AABBs with min ≤ max, all within ±UNBOUNDED.
   * Pairs that the filters reject may be left out.
   */
  find(scratch: Scratch, boxes: number, count: number, writeFilters?: FilterWriter): Keys {
    if (this.#finder && isGoodFit(this.#capacity, count))
      return this.#search(scratch, this.#finder, boxes, count, writeFilters);
    const capacity = roomFor(count);
    const finder = this.#blocks.allocateFilled(scratch.kernels.pairFinderBytes(this.#code, capacity), (address) => {
      scratch.kernels.startPairFinder(address, this.#code, capacity);
      this.#search(scratch, address, boxes, count, writeFilters);
    });
    if (this.#finder) this.#blocks.free(this.#finder);
    this.#finder = finder;
    this.#capacity = capacity;
    return this.#keys;
  }

  #search(scratch: Scratch, finder: number, boxes: number, count: number, writeFilters?: FilterWriter): Keys {
    this.#keys = search(scratch, this.#code, finder, boxes, count, this.#keys.count, writeFilters);
    return this.#keys;
  }
}
