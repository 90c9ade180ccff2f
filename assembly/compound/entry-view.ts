// `excludeEach`: a world as the entries of a batch see it, each without one body. The view is a copy of the query's
// body and world record, so that each thread can have its own. The batch's loop says which entry is next.
//
//   | Body | the world's record | EntryFilter |
import { BODY_BYTES, BODY_SHAPE, COMPOSITE_BYTES } from "../memory/records";
import { Composite } from "../scene/composite";
import { Body } from "../shape/shape";

@unmanaged
class EntryFilter {
  /** An f64 for each entry. */
  ids: usize;
  /** That of the current entry. */
  id: i32;
}

/** @inline */
function filterOf(view: Composite): EntryFilter {
  return changetype<EntryFilter>(changetype<usize>(view) + COMPOSITE_BYTES);
}

/** Writes ENTRY_VIEW_BYTES at `to`, which is then a target. Any target but a world is only copied. */
export function writeEntryView(target: Body, ids: usize, to: usize): void {
  memory.copy(to, changetype<usize>(target), BODY_BYTES);
  if (!target.shape.isComposite || !changetype<Composite>(target.shape).isWorld) return;
  const view = changetype<Composite>(to + BODY_BYTES);
  memory.copy(changetype<usize>(view), changetype<usize>(target.shape), COMPOSITE_BYTES);
  store<Composite>(to, view, BODY_SHAPE);
  view.isEntryView = true;
  filterOf(view).ids = ids;
}

/** Call it before each entry of a batch. It does nothing to a target that is no view. @inline */
export function selectEntry(target: Body, index: u32): void {
  const view = changetype<Composite>(target.shape);
  if (target.shape.isComposite && view.isEntryView)
    filterOf(view).id = i32(load<f64>(filterOf(view).ids + index * sizeof<f64>()));
}

/** @inline */
export function isExcludedByEntry(composite: Composite, child: Body): bool {
  return composite.isEntryView && child.id === filterOf(composite).id;
}
