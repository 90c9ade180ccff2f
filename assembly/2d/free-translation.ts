// Tests translations of a 2D body for push-out.ts, and keeps the shortest that is free: that leaves the body clear of
// the target. A piece is a convex shape or one edge, and the skin is a length just above the rounding error.
import { greater } from "../math/scalar";
import { rewind, scratchMark } from "../memory/scratch";
import { Body, ROUNDING_ERROR } from "../shape-2d/shape";
import { add, cosSin, length, times } from "../shape-2d/vector";
import { isNear, takeBodiesNear, takePiecePairs } from "./pairs";

export const TWO_PI: f64 = 6.283185307179586;

@unmanaged
export class FreeTranslation {
  /** The shortest free translation so far. */
  best: v128;
  /** The normal of the deepest pair that `depthAt` found. */
  normal: v128;
  /** The length of `best`, or until there is one, the range of the search. */
  range: f64;
  skin: f64;
  /** The distance that counts as free. It is less than the skin, and more than rounding. */
  clearance: f64;
  a: Body;
  /** A copy of A, at the translation under test. */
  moved: Body;
  target: Body;
  /** What is left of the budget. A pair of pieces costs 1, and an `attempt` 4. */
  work: i32;
  isFound: bool;
  /** Whether touching is free. Then A is tested eroded by the skin. */
  mayTouch: bool;

  /** Keeps a translation if it is free and the shortest yet. The sum rounds just as the caller's will. @noinline */
  attempt(move: v128): bool {
    const size = length(move);
    if (!(size < this.range)) return false;
    this.work -= 4;
    this.moved.position = add(this.a.position, move);
    this.moved.inset = this.mayTouch ? this.skin : 0;
    const isBlocked = isNear(this.moved, this.target, this.clearance);
    this.moved.inset = 0;
    if (isBlocked) return false;
    this.best = move;
    this.range = size;
    this.isFound = true;
    return true;
  }

  /**
   * The greatest penetration depth of any pair of pieces after a translation, or the first depth to reach `enough`.
   * Every translation within that distance of this one is blocked too. @noinline
   */
  depthAt(move: v128, enough: f64): f64 {
    const mark = scratchMark();
    let depth: f64 = 0;
    this.moved.position = add(this.a.position, move);
    for (const bodies = takeBodiesNear(this.moved, this.target, 0); depth < enough && bodies.next(); ) {
      const bodyMark = scratchMark();
      // The first call, which has no limit, also widens the skin for the bodies that A overlaps.
      if (enough === Infinity) this.skin = greater(this.skin, ROUNDING_ERROR * bodies.body.coordinateBound());
      for (const pairs = takePiecePairs(this.moved, bodies.body, 0); depth < enough && pairs.next(); this.work--) {
        if (-pairs.distance < depth) continue;
        depth = -pairs.distance;
        this.normal = pairs.normal;
      }
      rewind(bodyMark);
    }
    rewind(mark);
    return depth;
  }

  /** Tries evenly spread directions, and bisects those that are clear down to a gap of the skin. @noinline */
  tryDirections(directions: i32): void {
    for (let i = 0; i < directions; i++) {
      const direction = cosSin((TWO_PI * i) / directions);
      if (!this.attempt(times(direction, 0.999 * this.range))) continue;
      for (let blocked: f64 = 0; this.range - blocked > this.skin + ROUNDING_ERROR * this.range; ) {
        const middle = (blocked + this.range) / 2;
        if (!this.attempt(times(direction, middle))) blocked = middle;
      }
    }
  }
}
