// The minimum translation vector (MTV) that separates a 2D body from a target, concave shapes included. If the search
// runs out of budget, the result may be up to twice as long. A piece is a convex shape or one edge. A translation is
// free if it leaves the body clear of the target, or only touching it, as in a slot that it fits exactly. The skin is a
// length just above the rounding error.
//
// 1. Try the translation that separates the deepest pair of pieces, which is a lower bound and mostly enough.
// 2. Double the range until the exact search of obstacle-boundary.ts finds a free translation within it. The body may
//    touch, unless it has no area, since then it would fit between any two bodies that touch.
// 3. Look for a translation that is hardly longer and leaves a gap, so that the caller's `intersects` is false.
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { KIND_POLYLINE } from "../shape-2d/layout";
import { Body, ROUNDING_ERROR } from "../shape-2d/shape";
import { add, maxLane, neg, noMinusZero, splat, sub, times, unit } from "../shape-2d/vector";
import { distance } from "./distance";
import { QueryResult } from "./distance-convex";
import { BoundarySearch, Curve, MAX_CURVES } from "./obstacle-boundary";
import { intersects } from "./pairs";

/** The skin of points at the origin, whose coordinates give no scale. Its square does not underflow. */
const MIN_SKIN: f64 = 1e-150;
// Budgets of work, in pairs of pieces. A range gets a short search first. If that runs out, any free translation within
// the range will do, as it is at most twice the shortest. The long search follows only if `tryDirections` finds none.
const SHORT_WORK = 1 << 15;
const LONG_WORK = 1 << 18;
/** Step 3 may add this many skins to the length, which clears a wedge as sharp as 0.03°. */
const EXTRA_SKINS: f64 = 4096;
/** A body is eroded only if its AABB is this many skins wide. */
const MIN_WIDTH_SKINS: f64 = 16;
/** How many directions `tryDirections` gets when the short search has run out. */
const FAN_DIRECTIONS = 24;

/** Stores the translation of A at `out`. Returns false if the two do not intersect. @noinline */
export function pushOut(a: Body, target: Body, out: usize): bool {
  if (!intersects(a, target)) return false;
  const mark = scratchMark();
  const search = take<BoundarySearch>();
  search.curves = takeBytes(usize(MAX_CURVES) * offsetof<Curve>());
  search.a = a;
  search.moved = take<Body>().copy(a);
  search.target = target;
  search.isFound = search.mayTouch = false;
  search.skin = ROUNDING_ERROR * a.coordinateBound() + MIN_SKIN;
  // Step 1. No free translation is shorter than the depth of any one pair of pieces.
  search.normal = splat(0);
  let range = search.depthAt(splat(0), Infinity);
  // For a body that is wholly inside, it is at least the distance to the boundary.
  const nearest = take<QueryResult>();
  if (range === 0 && distance(a, target, Infinity, true, nearest)) range = nearest.value;
  const depth = range;
  range += search.skin;
  search.clearance = search.skin / 8;
  search.range = Infinity;
  if (!search.attempt(times(search.normal, range))) {
    // Step 2.
    const sides = f64x2.abs(f64x2.mul(sub(a.shape.high, a.shape.low), a.scale));
    const hasArea = a.shape.kind !== KIND_POLYLINE && -maxLane(neg(sides)) > MIN_WIDTH_SKINS * search.skin;
    search.mayTouch = hasArea;
    search.attempt(times(search.normal, depth));
    for (let work = LONG_WORK; !search.isFound; ) {
      range *= 2;
      search.range = range;
      const ranOut = search.search(SHORT_WORK) <= 0;
      search.mayTouch = false;
      // One direction ends the search for shapes that are mere points, and have no curves.
      search.tryDirections(ranOut ? FAN_DIRECTIONS : i32(!search.isFound));
      search.mayTouch = hasArea;
      if (ranOut && !search.isFound) work = search.search(work);
    }
    // Step 3. Mostly it is enough to go a skin farther.
    const move = search.best;
    search.mayTouch = false;
    search.range += EXTRA_SKINS * search.skin;
    if (!search.attempt(move) && !search.attempt(add(move, times(unit(move), search.skin)))) search.search(SHORT_WORK);
  }
  v128.store(out, noMinusZero(search.best));
  rewind(mark);
  return true;
}
