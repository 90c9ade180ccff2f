// Results whose length is known only afterwards.
import { LIST_ENTRY_BYTES, MAX_LIST_LENGTH } from "../../assembly/memory/layout.js";
import { type ArrayType, newArray, type TypedArray, typeName } from "./check.js";
import { CaromError, invalid } from "./error.js";
import type { Scratch } from "./scratch.js";

/** Fits the arena, and holds most lists. */
const FIRST_CAPACITY = 1 << 16;
/** A kernel should stop at this count: the list is then known to be too long. */
export const TOO_MANY = MAX_LIST_LENGTH + 1;

export interface List {
  entries: number;
  count: number;
}

/** `fill` stores what fits and returns the full count, so a long list takes a second run. */
export function collect(scratch: Scratch, things: string, fill: (entries: number, capacity: number) => number): List {
  let entries = scratch.reserve(FIRST_CAPACITY * LIST_ENTRY_BYTES);
  const count = fill(entries, FIRST_CAPACITY);
  if (count >= TOO_MANY) throw new CaromError("TOO_LARGE", `there are more than ${MAX_LIST_LENGTH} ${things}`);
  if (count > FIRST_CAPACITY) {
    entries = scratch.reserve(count * LIST_ENTRY_BYTES);
    fill(entries, count);
  }
  return { entries, count };
}

/** An array of at least `length`: the caller's if that is long enough, and otherwise one with room to spare. */
export function listArray<T extends TypedArray>(name: string, type: ArrayType<T>, length: number, given: unknown): T {
  if (given === undefined) return newArray(type, length);
  if (typeName(given) !== type.name) throw invalid(name, `a ${type.name}`, given);
  const old = given as T;
  return old.length >= length ? old : newArray(type, Math.max(length, 2 * old.length));
}
