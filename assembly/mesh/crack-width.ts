// Rounding opens cracks between faces that are meant to be flush. This bounds their width.
import { greater, lesser, ROUNDOFF, ROUNDOFF_F32 } from "../math/scalar";

/** However coarse the coordinates are, a crack wider than this fraction of a part's size is a real gap. */
export const MAX_CRACK: f64 = 1e-4;
/** How far apart f64 rounding can leave posed faces, relative to their coordinates. */
export const F64_CRACK: f64 = 64 * ROUNDOFF;

/** The widest crack beside a part of this size, whose coordinates are at most `bound`. */
export function crackWidth(bound: f64, size: f64, isF64: bool): f64 {
  return greater(F64_CRACK * bound, isF64 ? 0 : lesser(4 * f64(ROUNDOFF_F32) * bound, MAX_CRACK * size));
}
