// What the bindings need to know of a shape that is a BVH over many elements.
// Compounds, worlds and pools see only this interface. Code that needs triangles or topology asks for a MeshStore.
import { EditLog } from "../shared/edit-log.js";

/** Where a shape has changed: an AABB in its frame, or null if its bounds have changed too. */
export type PartEdit = Float64Array | null;
export const AABB_SLOTS = 6;
export const KEPT_PART_EDITS = 64;

export interface ElementStore {
  /** The address of the kernels' record, and its size. A pool's job works on a copy of these bytes. */
  readonly record: number;
  readonly recordBytes: number;
  /** The heap blocks that a query may read. While a job has them pinned, only the record may change in place. */
  readonly blocks: readonly number[];
  /** Goes up with each edit. An edit must add its `record` to `allEdits` too. */
  readonly version: number;
  /** Where its latest edits were. It may start at any edit, and without it a world takes all of the shape as changed. */
  readonly edits?: EditLog<PartEdit>;
  /** A height field has an inside beyond its bounds, so a world lists the bodies that have one. */
  readonly isHeightField?: boolean;
}

/** The records of the stores that have been edited. */
export const allEdits = new EditLog<number>();

/** A store in a compound or a world, with the version of it that they have caught up with. */
export interface StoreUse {
  readonly store: ElementStore;
  version: number;
}

/**
 * The uses, given by record, whose stores have a newer version. `editsSeen` is an `allEdits.count` at which none had.
 * The cost follows the edits since then, or the uses if those are fewer.
 */
export function staleUses<Use extends StoreUse>(uses: ReadonlyMap<number, Use>, editsSeen: number): Use[] {
  const edited = allEdits.since(editsSeen, uses.size);
  const suspects = edited ? Array.from(new Set(edited), (record) => uses.get(record)) : [...uses.values()];
  return suspects.filter((use): use is Use => use !== undefined && use.version !== use.store.version);
}
