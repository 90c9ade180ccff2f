// The time of impact (TOI) of two 2D bodies. docs/continuous-collision.md has the contract. Time runs from 0 to 1. A
// piece is a convex shape or one edge. A hit is a gap of `separation`, give or take the tolerance.
//
// 1. For each pair of convex pieces that may collide, find the first contact by conservative advancement.
// 2. Keep the earliest, but skip contacts that a one-way edge lets through, or with `slides`, that never go deeper.
// 3. A body that starts deep inside a polygon or a tile map touches no edge from outside, so test for that separately.
import { greater, lesser } from "../math/scalar";
import { STATUS_HIT, STATUS_INITIAL, STATUS_MISS, STATUS_UNDECIDED } from "../memory/results";
import { rewind, scratchMark, take } from "../memory/scratch";
import { Body } from "../shape-2d/shape";
import { dot, isZero, length, noMinusZero, sub, unit } from "../shape-2d/vector";
import { COS_OPPOSITE, ConservativeAdvancement, takeConservativeAdvancement } from "./conservative-advancement";
import { QueryResult, reportNearest } from "./distance-convex";
import { isNested, takeBodiesNear, takePiecePairs } from "./pairs";
import { separationAlong } from "./piece";
import { pushOut } from "./push-out";
import { RigidMotion, SweptPairs, takeSweptPairs } from "./rigid-motion";
import { NO_SEAMS, Seams } from "./seams";

/** The default tolerance, as a fraction of the smaller shape's AABB diagonal. */
const RELATIVE_TOLERANCE: f64 = 1e-9;
/** In a step, a sliding piece may sink by this many rounding errors, more than the 2 at which a hit is declared. */
const PENETRATION_ERRORS: f64 = 3;
/** The least tolerance for sliding, in rounding errors. Steps aim at a quarter of it, above PENETRATION_ERRORS. */
export const SLIDING_ERRORS: f64 = 16;
/** A pair let through one-way is retested after moving this fraction of the smaller piece, or its depth if more. */
const PASSING_FRACTION: f64 = 1.0 / 32;

/** The diagonal of the posed shape's AABB. */
function sizeOf(body: Body): f64 {
  return length(body.worldExtents(sub(body.shape.high, body.shape.low)));
}

/** The pairs of pieces that may be within `margin`, with neither body moving. Iterate with `nextContact`. */
export function takeInitialPairs(a: Body, target: Body, margin: f64): ConservativeAdvancement {
  return takeConservativeAdvancement(takeSweptPairs(a, a, target, target, margin));
}

/** Moves to the next pair within the margin that is neither let through one-way nor touched from inside. @noinline */
export function nextContact(initial: ConservativeAdvancement, tolerance: f64): bool {
  while (initial.pairs.next()) {
    initial.measure(0);
    const isNear = initial.rawDistance <= initial.pairs.margin + initial.error;
    if (isNear && !initial.isFromWithin && !initial.passesOneWay(tolerance)) return true;
  }
  return false;
}

/**
 * Whether two bodies overlap although no edges touch from outside, because one is deep in the other. If so, `out` gets
 * the direction of the push-out as its normal, and the push-out's length as its value. @noinline
 */
export function isEmbedded(a: Body, b: Body, out: QueryResult): bool {
  if (!(a.shape.isSolidOutline || b.shape.isSolidOutline) || !isZero(a.shape.oneWay) || !isZero(b.shape.oneWay))
    return false;
  const mark = scratchMark();
  const overlaps = !nextContact(takeInitialPairs(a, b, 0), 0) && pushOut(a, b, changetype<usize>(out));
  if (overlaps) {
    const push = out.pointA;
    const pairs = takePiecePairs(a, b, 0);
    if (pairs.next()) reportNearest(pairs.a, pairs.b, pairs.normal, out);
    else isNested(a, b, out);
    out.normal = noMinusZero(unit(push));
    out.value = length(push);
    out.bodyA = a.id;
    out.bodyB = b.id;
  }
  rewind(mark);
  return overlaps;
}

/**
 * For bodies that `isEmbedded` has found: whether its push goes through a seam, as when the corner of a floor tile lies
 * within the sunk tip of a polygon. If so, `push` gets the surface's normal.
 */
function pushesThroughSeam(a: Body, b: Body, seams: Seams, push: QueryResult): bool {
  const mark = scratchMark();
  const toi = takeInitialPairs(a, b, push.value);
  toi.pairs.seams = seams;
  let isOnSeam: bool = false;
  while (!isOnSeam && toi.pairs.next()) {
    toi.measure(0);
    isOnSeam = toi.rawDistance <= push.value && toi.useSeam(push.normal, false);
  }
  if (isOnSeam) push.normal = toi.normal;
  rewind(mark);
  return isOnSeam;
}

function rotationSpeed(motion: RigidMotion): f64 {
  return abs(motion.spin) * motion.radius;
}

/** Whether the pair comes into contact, other than by passing through a one-way edge. */
function comesIntoContact(toi: ConservativeAdvancement, separation: f64, tolerance: f64): bool {
  const a = toi.pairs.a;
  const b = toi.pairs.b;
  for (; toi.advanceTo(separation, tolerance); toi.iterations++) {
    if (toi.isUndecided || !toi.passesOneWay(tolerance)) return true;
    // Only rotation can bring them together a second time.
    if (a.spin === 0 && b.spin === 0) break;
    const piece = toi.pairs.cursorA.piece;
    const other = toi.pairs.cursorB.piece;
    const sizeA = length(sub(piece.high, piece.low));
    const sizeB = length(sub(other.high, other.low));
    const size = lesser(sizeA, sizeB) > 0 ? lesser(sizeA, sizeB) : sizeA + sizeB;
    const skip = greater(separation - toi.rawDistance, PASSING_FRACTION * size);
    const time = toi.time + skip / (length(sub(a.velocity, b.velocity)) + rotationSpeed(a) + rotationSpeed(b));
    if (time > toi.pairs.maxTime) break;
    toi.measure(time);
  }
  return false;
}

/**
 * Whether the pair stays separated by a line that A already rests on. If so, B's piece continues that surface, and A
 * may come as near to it as it is to that line.
 */
function continuesSurface(toi: ConservativeAdvancement, normal: v128, minGap: f64, tolerance: f64): bool {
  const mark = scratchMark();
  const initial = takeInitialPairs(toi.pairs.a.body, toi.pairs.target, greater(minGap, 0));
  let continues = false;
  toi.measure(0);
  while (!continues && nextContact(initial, tolerance)) {
    // Thin pieces that touch lie on both sides of a line.
    const axis = initial.normal;
    if (dot(axis, normal) < COS_OPPOSITE || initial.isPastBend) continue;
    const gap = lesser(initial.distance, minGap) - PENETRATION_ERRORS * toi.error;
    // Neither piece may stand out beyond the one that rests. A step is no floor, even for a high edge of a sunk polygon.
    if (separationAlong(toi.a, initial.b, axis) < gap || separationAlong(initial.a, toi.b, axis) < gap) continue;
    continues = toi.safeStep(axis, gap) >= 1;
  }
  rewind(mark);
  return continues;
}

/** With `slides`: whether a pair that has just come into contact goes on to penetrate, and so counts as a hit. */
function blocksSlide(toi: ConservativeAdvancement, separation: f64, tolerance: f64): bool {
  const minGap = separation - tolerance;
  const normal = toi.normal;
  if (toi.isFromWithin || !toi.penetrates(lesser(toi.distance, minGap) - PENETRATION_ERRORS * toi.error)) return false;
  return !continuesSurface(toi, normal, minGap, tolerance);
}

/** Steps 1 and 2, on pairs whose margin covers the separation and the `requested` tolerance. @noinline */
export function sweep(pairs: SweptPairs, separation: f64, requested: f64, slides: bool, out: QueryResult): i32 {
  const mark = scratchMark();
  const toi = takeConservativeAdvancement(pairs);
  const found = take<QueryResult>();
  let status = STATUS_MISS;
  let bestGap = Infinity;
  while (pairs.next()) {
    toi.iterations = 0;
    toi.measure(0);
    let tolerance = requested < 0 ? RELATIVE_TOLERANCE * lesser(sizeOf(pairs.a.body), sizeOf(pairs.b.body)) : requested;
    if (slides) tolerance = greater(tolerance, SLIDING_ERRORS * toi.error);
    // For two circles, an iteration or two more give the time to within rounding.
    else if (toi.a.count + toi.b.count === 2 && toi.rawDistance > separation + tolerance) tolerance = 0;
    if (!comesIntoContact(toi, separation, tolerance)) continue;
    const time = toi.time;
    const gap = toi.isFromWithin ? Infinity : toi.rawDistance;
    reportNearest(toi.a, toi.b, toi.normal, found);
    if (status !== STATUS_MISS && time === out.value) {
      // Of two hits at one time, the deeper has the surface's normal. The other may have an internal vertex's.
      const isDeeper = (slides || found.bodyB === out.bodyB) && abs(gap - bestGap) > toi.error;
      const order = found.bodyB !== out.bodyB ? found.bodyB - out.bodyB : found.partB - out.partB;
      if (!(isDeeper ? gap < bestGap : order < 0)) continue;
    }
    if (slides && !toi.isUndecided) {
      let blocks = blocksSlide(toi, separation, tolerance);
      // Only now is a mere touch tested for a seam, so that resting on a floor costs nothing more. A sunk tip that
      // crosses a seam meets the next edge from within.
      if (pairs.seams && (blocks || gap === Infinity) && !toi.isUndecided) {
        toi.seeksSeams = true;
        toi.measure(time);
        found.normal = toi.normal;
        if (toi.isOnSeam) blocks = blocksSlide(toi, separation, tolerance);
        toi.seeksSeams = false;
      }
      if (!blocks) continue;
    }
    out.copy(found);
    out.value = pairs.maxTime = time;
    bestGap = gap;
    status = toi.isUndecided ? STATUS_UNDECIDED : time === 0 ? STATUS_INITIAL : STATUS_HIT;
  }
  rewind(mark);
  return status;
}

/** `timeOfImpact`, with the seams of the world that both bodies are in, or NO_SEAMS. @noinline */
export function pairImpact(
  startA: Body,
  endA: Body,
  startB: Body,
  endB: Body,
  separation: f64,
  tolerance: f64,
  slides: bool,
  out: QueryResult,
  seams: Seams,
): i32 {
  const mark = scratchMark();
  const found = take<QueryResult>();
  const margin = separation + (tolerance < 0 ? RELATIVE_TOLERANCE * sizeOf(startA) : tolerance);
  const pairs = takeSweptPairs(startA, endA, startB, endB, margin);
  if (seams) pairs.seams = seams;
  const velocity = sub(pairs.a.velocity, pairs.b.velocity);
  const canSlide = slides && pairs.a.spin === 0 && pairs.b.spin === 0;
  let status = sweep(pairs, separation, tolerance, slides, out);
  for (const bodies = takeBodiesNear(startA, startB, 0); bodies.next(); ) {
    if ((status === STATUS_INITIAL && out.bodyB < bodies.body.id) || !isEmbedded(startA, bodies.body, found)) continue;
    // A body that is only sunk in a surface slides as its edges do, which `sweep` has tested.
    if (pairs.seams && pushesThroughSeam(startA, bodies.body, pairs.seams, found) && slides) continue;
    // An embedded body slides only if it goes no deeper, and nothing rotates.
    if (canSlide && dot(found.normal, velocity) >= -PENETRATION_ERRORS * pairs.a.error) continue;
    out.copy(found);
    out.value = 0;
    status = STATUS_INITIAL;
  }
  rewind(mark);
  return status;
}

/**
 * Returns a STATUS, and gives `out` the time as its value. A static body has its start as its end. B may be a world. A
 * negative tolerance asks for the default.
 */
export function timeOfImpact(
  startA: Body,
  endA: Body,
  startB: Body,
  endB: Body,
  separation: f64,
  tolerance: f64,
  slides: bool,
  out: QueryResult,
): i32 {
  return pairImpact(startA, endA, startB, endB, separation, tolerance, slides, out, NO_SEAMS);
}
