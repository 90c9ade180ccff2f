// What a world remembers of a candidate pair from one `detect` to the next. Memos are sorted by key.
import { Vec3 } from "../math/vector";
import { MEMO_BYTES } from "../memory/layout";

@unmanaged
export class Memo extends Vec3 {
  // The vector is the direction that last parted two convex bodies, or zero.
  key: u64;
  /** A lower bound on the gap, unless they are touching. */
  gap: f64;
  first: u32;
  second: u32;
  firstContact: u32;
  contactCount: u32;
  isTouching: bool;
}

export function memoAt(memos: usize, index: u32): Memo {
  return changetype<Memo>(memos + index * MEMO_BYTES);
}
