// Results of unknown length: run the kernel with a guess at the capacity, and again if it needs more.
import { MAX_CONTACTS, MAX_LIST_LENGTH } from "../../assembly/memory/limits.js";
import { LIST_ENTRY_BYTES } from "../../assembly/memory/results.js";
import { type ArrayType, checkIntact, newArray, type TypedArray, typeName } from "./check.js";
import { CaromError, invalid } from "./error.js";
import type { Scratch } from "./scratch.js";

/** The first guess. It fits the preallocated scratch space, and holds most lists. */
const FIRST_BYTES = 1 << 20;
/** A kernel should stop at this count: the list is then known to be too long. */
export const TOO_MANY = MAX_LIST_LENGTH + 1;
export const ENTRY_WORDS = LIST_ENTRY_BYTES / Uint32Array.BYTES_PER_ELEMENT;

export interface List {
  /** The address of the first entry. */
  entries: number;
  count: number;
}

export function checkListLength(things: string, count: number): number {
  if (count >= TOO_MANY) throw new CaromError("TOO_LARGE", `there are more than ${MAX_LIST_LENGTH} ${things}`);
  return count;
}

/** `fill` stores what fits and returns the full count. `things` names the entries in an error. */
export function collectList(
  scratch: Scratch,
  things: string,
  fill: (entries: number, capacity: number) => number,
  entryBytes: number = LIST_ENTRY_BYTES,
): List {
  const capacity = Math.floor(FIRST_BYTES / entryBytes);
  const first = scratch.reserve(FIRST_BYTES);
  const count = checkListLength(things, fill(first, capacity));
  if (count <= capacity) return { entries: first, count };
  const entries = scratch.reserve(count * entryBytes);
  return { entries, count: fill(entries, count) };
}

/** Fits the preallocated scratch space, and holds most pairs' contacts before each manifold is cut to four points. */
export const FIRST_CONTACTS = 2048;

/** A kernel that returns the number of contacts, or minus the capacity that it needs. */
export type ContactFill = (records: number, capacity: number) => number;

/** `roomBytes` is the space that the kernel needs for each contact. `expected` is a guess at their number. */
export function fillContacts(scratch: Scratch, fill: ContactFill, roomBytes: number, expected = 0): List {
  for (let capacity = Math.max(FIRST_CONTACTS, Math.min(expected, MAX_CONTACTS)); ; ) {
    const entries = scratch.reserve(capacity * roomBytes);
    const count = fill(entries, capacity);
    if (count >= 0) return { entries, count };
    capacity = -count;
    if (capacity > MAX_CONTACTS) throw new CaromError("TOO_LARGE", `more than ${MAX_CONTACTS} points are in contact`);
  }
}

/** An array of at least `length`: the caller's if that is long enough, and otherwise one with room to spare. */
export function listArray<T extends TypedArray>(name: string, type: ArrayType<T>, length: number, given: unknown): T {
  if (given === undefined) return newArray(type, length);
  if (typeName(given) !== type.name) throw invalid(name, `a ${type.name}`, given);
  const old = checkIntact(name, given as T, (given as T).length);
  return old.length >= length ? old : newArray(type, Math.max(length, 2 * old.length));
}
