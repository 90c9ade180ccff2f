// What height fields and voxels share: the checks of a grid's numbers, and a store with one block that is edited in place.
import { badNumber, countRecords, newArray, type TypedArray, toTyped } from "../runtime/check.js";
import { invalid } from "../runtime/error.js";
import type { OwnedBlocks } from "../runtime/handle.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Numbers } from "../runtime/types.js";
import { EditLog } from "../shared/edit-log.js";
import { AABB_SLOTS, allEdits, type ElementStore, KEPT_PART_EDITS, type PartEdit } from "./element-store.js";

/** A size of a grid, or a place in one. */
export function checkWhole(name: string, value: number, least: number, most = Infinity): number {
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw invalid(name, `a whole number${most < Infinity ? ` from ${least} to ${most}` : `, ${least} or more`}`, value);
}

/** An array with a number for each place of a grid. It may be the caller's own. */
export function readGrid(name: string, values: Numbers, size: number[]): TypedArray {
  const length = countRecords(name, values, 1);
  if (length !== size.reduce((count, side) => count * side)) throw invalid(`${name}.length`, size.join(" * "), length);
  return toTyped(name, values, length);
}

/** As `readGrid`, where all that matters of a number is whether it is 0. */
export function readFlags(name: string, given: Numbers, size: number[]): Uint8Array {
  const values = readGrid(name, given, size);
  if (values instanceof Uint8Array) return values;
  const flags = newArray(Uint8Array, values.length);
  for (let i = 0; i < flags.length; i++) {
    if (!Number.isFinite(values[i])) throw badNumber(`${name}[${i}]`, values[i]);
    flags[i] = Number(values[i] !== 0);
  }
  return flags;
}

export abstract class GridStore implements ElementStore {
  readonly record: number;
  readonly recordBytes: number;
  readonly edits = new EditLog<PartEdit>(KEPT_PART_EDITS);
  version = 0;
  protected readonly owned: OwnedBlocks;
  protected block = 0;

  constructor(owned: OwnedBlocks, recordBytes: number) {
    this.owned = owned;
    this.recordBytes = recordBytes;
    this.record = owned.allocate(recordBytes);
  }

  get blocks(): number[] {
    return [this.record, this.block];
  }

  /** The record starts with them: min, then max. */
  protected bounds(scratch: Scratch): Float64Array {
    return scratch.copyOut(Float64Array, this.record, AABB_SLOTS);
  }

  /** Tells compounds and worlds of an edit within the AABB `region`. `before` is what the bounds were. */
  protected noteEdit(scratch: Scratch, before: Float64Array, region: number[]): void {
    const keepsBounds = before.every((value, i) => value === scratch.slot(this.record, i));
    this.edits.add(keepsBounds ? Float64Array.from(region) : null);
    this.version++;
    allEdits.add(this.record);
  }
}
