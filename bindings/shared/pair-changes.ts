// Turns sorted lists of pair keys into the caller's results: the current pairs, and those that began and ended. A key
// is a u64: lower id << 32 | higher id.
import { PAIR_KEY_BYTES } from "../../assembly/memory/records.js";
import { checkIntact, checkListOut, checkOut, typeName } from "../runtime/check.js";
import { CaromError, invalid } from "../runtime/error.js";
import type { OwnedBlocks } from "../runtime/handle.js";
import { listArray } from "../runtime/list.js";
import type { Scratch } from "../runtime/scratch.js";
import { isGoodFit, type Keys, roomFor } from "./pair-finder.js";

export interface Pairs {
  count: number;
  /** Two ids for each pair, the lower first. The pairs are sorted. With `out`, the array may have spare room. */
  pairs: Int32Array<ArrayBuffer>;
}

export interface PairChanges {
  current: Pairs;
  /** The current pairs that the last call did not have. */
  began: Pairs;
  /** The last call's pairs that are gone. */
  ended: Pairs;
}

/**
 * Where a list is to go: the caller's object and its array, each read once, or a new object.
 * @internal
 */
export interface PairsOut {
  result: Pairs;
  array: Int32Array<ArrayBuffer> | undefined;
}

/** @internal */
export interface ChangesOut {
  result: PairChanges;
  current: PairsOut;
  began: PairsOut;
  ended: PairsOut;
}

/** @internal */
export function readPairsOut(name: string, out: unknown, isReused: boolean = out !== undefined): PairsOut {
  if (!isReused) return { result: {} as Pairs, array: undefined };
  const result = checkListOut(out, name) as Pairs | undefined;
  if (!result) throw invalid(name, "an earlier result that can be changed", out);
  const array = result.pairs;
  if (typeName(array) !== "Int32Array") throw invalid(`${name}.pairs`, "an Int32Array", array);
  return { result, array: checkIntact(`${name}.pairs`, array, array.length) };
}

function sharesMemory(a: PairsOut, b: PairsOut): boolean {
  if (!a.array || !b.array) return false;
  if (a.result === b.result) return true;
  if (a.array.buffer !== b.array.buffer) return false;
  const start = Math.max(a.array.byteOffset, b.array.byteOffset);
  return start < Math.min(a.array.byteOffset + a.array.byteLength, b.array.byteOffset + b.array.byteLength);
}

/**
 * Checks `out`, which may be undefined. Call it before anything changes.
 * @internal
 */
export function readChangesOut(out: unknown): ChangesOut {
  const given = checkOut(out);
  const current = readPairsOut("out.current", given?.current, !!given);
  const began = readPairsOut("out.began", given?.began, !!given);
  const ended = readPairsOut("out.ended", given?.ended, !!given);
  if (sharesMemory(current, began) || sharesMemory(current, ended) || sharesMemory(began, ended)) {
    throw new CaromError("INVALID_INPUT", "out.current, out.began and out.ended must each have an array of their own");
  }
  const result = out ?? { current: current.result, began: began.result, ended: ended.result };
  return { result: result as PairChanges, current, began, ended };
}

function arrayFor({ count }: Keys, { array }: PairsOut): Int32Array<ArrayBuffer> {
  return listArray("out.pairs", Int32Array, 2 * count, array) as Int32Array<ArrayBuffer>;
}

/** The lower id is a key's high word, which comes second in memory. */
function fill(scratch: Scratch, { address, count }: Keys, pairs: Int32Array<ArrayBuffer>, { result }: PairsOut): Pairs {
  const { u32 } = scratch.heap;
  const first = address >>> 2;
  for (let i = 0; i < 2 * count; i += 2) {
    pairs[i] = u32[first + i + 1];
    pairs[i + 1] = u32[first + i];
  }
  result.count = count;
  result.pairs = pairs;
  return result;
}

/** @internal */
export function toPairs(scratch: Scratch, keys: Keys, out: PairsOut): Pairs {
  return fill(scratch, keys, arrayFor(keys, out), out);
}

function subtract(scratch: Scratch, keys: Keys, others: Keys): Keys {
  const address = scratch.reserve(keys.count * PAIR_KEY_BYTES);
  const count = scratch.kernels.subtractPairKeys(keys.address, keys.count, others.address, others.count, address);
  return { address, count };
}

/** Keeps the last call's pairs, to tell which began and which ended. @internal */
export class PairHistory {
  readonly #blocks: OwnedBlocks;
  readonly #last: Keys = { address: 0, count: 0 };
  #capacity = 0;

  constructor(blocks: OwnedBlocks) {
    this.#blocks = blocks;
  }

  /** Reports the changes, and keeps a copy of `current`. If memory runs out, the history and `out` are unchanged. */
  advance(scratch: Scratch, current: Keys, out: ChangesOut): PairChanges {
    const last = this.#last;
    const began = subtract(scratch, current, last);
    const ended = subtract(scratch, last, current);
    const arrays = [arrayFor(current, out.current), arrayFor(began, out.began), arrayFor(ended, out.ended)];
    if (!isGoodFit(this.#capacity, current.count)) {
      const block = this.#blocks.allocate(roomFor(current.count) * PAIR_KEY_BYTES);
      if (last.address) this.#blocks.free(last.address);
      last.address = block;
      this.#capacity = roomFor(current.count);
    }
    scratch.copy(last.address, current.address, current.count * PAIR_KEY_BYTES);
    last.count = current.count;
    fill(scratch, current, arrays[0], out.current);
    fill(scratch, began, arrays[1], out.began);
    fill(scratch, ended, arrays[2], out.ended);
    return out.result;
  }
}
