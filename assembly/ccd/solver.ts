// Continuous collision detection (CCD): the time of impact (TOI) of two features, a vertex and a face or two edges,
// whose points move on straight lines over time 0 to 1. docs/continuous-collision.md has the contract.
//
// Provot's method, a containment test at the roots of a cubic, fails for coplanar motion (Ericson, "Coplanarity is the
// evil!"). This one is conservative advancement: time only moves forward, across spans proved free of contact.
// 1. If a coordinate axis separates the features throughout, they miss. Otherwise scale them to a size of about 1.
// 2. Contact needs the coplanarity cubic, the signed volume of the four points, to be within a band around 0
//    (cubic.ts). They miss if it never is, or if a fixed plane along an edge separates them throughout.
// 3. Advance while the cubic is outside the band.
// 4. Find the separating plane with the widest gap (feature-difference.ts). If that gap is small enough, it is a hit.
// 5. Advance for as long as that plane, fixed or rotating, keeps them apart, and go back to 3.
//
// "Size" is the largest coordinate difference between a point of one feature and a point of the other, and u is 2^-53.
// All errors are relative to differences, so they do not grow with the distance from the origin.
import { greatest2, highHalves, least2, lowHalves, max2, min2, sub2 } from "../math/lanes";
import { greater, nextMod3, ROUNDOFF, unitScale } from "../math/scalar";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { trianglesIntersect } from "../primitives/triangle-triangle";
import { Cubic } from "./cubic";
import { FeatureDifference, takeDifference } from "./feature-difference";
import { loadPaths, MovingTriangles, PATH_BYTES, Path, pathAt } from "./path";

/**
 * The margin by which a separating plane must clear the separation, as a fraction of the size. The roundings in a
 * plane's proof add up to under 120u. At least 5/8 of the margin applies (see `rotatingStep`), which is 160u.
 */
export const PLANE_ERROR: f64 = 256 * ROUNDOFF;
/** Covers underflow. The query is scaled to a size of about 1, so this is relative. */
const UNDERFLOW_ERROR: f64 = 1e-30;
/** The default tolerance, as a fraction of the edges' size. */
export const RELATIVE_TOLERANCE: f64 = 1e-9;
/** What rounding can add to the gap at a hit, as a fraction of the size: 2^-43. This bound is tested, not proved. */
export const GAP_ERROR: f64 = 1024 * ROUNDOFF;
/** A round is one pass through steps 3 to 5. */
export const MAX_ROUNDS = 1000;

@unmanaged
export class ImpactSearch {
  /** Coming this close counts as contact. */
  separation: f64;
  /** How much further apart than `separation` a hit may be. Negative for the default. */
  tolerance: f64;
  /** The time at which the search starts. An earlier impact goes unseen. */
  start: f64;
  /** A later impact counts as a miss. It cuts the search short, and changes no earlier answer. */
  deadline: f64;
  /** Whether the pairs have passed cull.ts. Most then hit, so the fixed plane of step 2 waits for a second round. */
  isCulled: bool;
  /** Whether the last impact was returned only because MAX_ROUNDS ran out. Its time is still safe. */
  undecided: bool;
}

/** @noinline */
export function takeImpactSearch(separation: f64, tolerance: f64): ImpactSearch {
  const search = take<ImpactSearch>();
  search.separation = separation;
  search.tolerance = tolerance;
  search.start = 0;
  search.deadline = 1;
  search.isCulled = false;
  search.undecided = false;
  return search;
}

/** How far the first feature's least coordinate is above the second's greatest, lane by lane. @inline */
export function gapAbove(edgeEdge: bool, a: v128, b: v128, c: v128, d: v128): v128 {
  return edgeEdge ? sub2(min2(a, b), max2(c, d)) : sub2(a, max2(max2(b, c), d));
}

/** @inline */
export function gapBelow(edgeEdge: bool, a: v128, b: v128, c: v128, d: v128): v128 {
  return edgeEdge ? sub2(min2(c, d), max2(a, b)) : sub2(min2(min2(b, c), d), a);
}

/**
 * The least gap on one axis during the step: the first feature above the second in one lane, and below it in the other.
 * A gap is a minimum of linear functions of time, so it is least at time 0 or 1. @inline
 */
function axisGaps(edgeEdge: bool, a: v128, b: v128, c: v128, d: v128): v128 {
  const above = gapAbove(edgeEdge, a, b, c, d);
  const below = gapBelow(edgeEdge, a, b, c, d);
  return min2(lowHalves(above, below), highHalves(above, below));
}

/** Steps 3 to 5, after the fixed plane of step 2. */
function advance(difference: FeatureDifference, cubic: Cubic, size: f64, scale: f64, search: ImpactSearch): f64 {
  const separation = scale * search.separation;
  const tolerance = search.tolerance < 0 ? RELATIVE_TOLERANCE * cubic.edgeSize : scale * search.tolerance;
  const margin = PLANE_ERROR * scale * size + UNDERFLOW_ERROR;
  // Steps aim at `targetGap`, and a hit is called at least a margin short of it, so that every round makes progress.
  const targetGap = separation + margin;
  const hitGap = separation + greater(2 * margin, tolerance);
  let time = search.start;
  for (let round = 1; time <= search.deadline; round++) {
    if (round === 1 + i32(search.isCulled) && difference.staysSeparated(hitGap)) break;
    time = cubic.advance(time);
    if (time > search.deadline) break;
    difference.moveTo(time);
    // No plane's gap is above the distance by as much as the margin, so this is a hit that `findPlane` would call too.
    if (difference.facePassesWithin(hitGap - margin)) {
      search.undecided = false;
      return time;
    }
    difference.findPlane();
    if (difference.gap <= hitGap || round === MAX_ROUNDS) {
      search.undecided = difference.gap > hitGap;
      return time;
    }
    const step = difference.fixedStep(targetGap);
    if (time + step > search.deadline) break;
    time += greater(step, difference.followingStep(targetGap));
  }
  return Infinity;
}

/** @inline */
function featureImpact(edgeEdge: bool, a: Path, b: Path, c: Path, d: Path, search: ImpactSearch): f64 {
  const onX = axisGaps(edgeEdge, a.x, b.x, c.x, d.x);
  const onY = axisGaps(edgeEdge, a.y, b.y, c.y, d.y);
  const onZ = axisGaps(edgeEdge, a.z, b.z, c.z, d.z);
  // Step 1. Rounding is monotone, so this needs no margin.
  if (greatest2(max2(max2(onX, onY), onZ)) > search.separation) return Infinity;

  // The most negative gap is the size. Scaling by a power of two is exact, so the answer is the same at every scale.
  const size = abs(least2(min2(min2(onX, onY), onZ)));
  const scale = unitScale(size);
  const mark = scratchMark();
  const cubic = take<Cubic>();
  cubic.loadFeatures(edgeEdge, a, b, c, d, scale, scale * search.separation);
  let time: f64 = Infinity;
  if (!cubic.staysClear()) time = advance(takeDifference(edgeEdge, a, b, c, d, scale), cubic, size, scale, search);
  rewind(mark);
  return time;
}

/** When the vertex a hits the face bcd, or Infinity. Never later than the first contact from `search.start` on. */
export function vertexFaceImpact(a: Path, b: Path, c: Path, d: Path, search: ImpactSearch): f64 {
  return featureImpact(false, a, b, c, d, search);
}

/** As `vertexFaceImpact`, for the edges ab and cd. */
export function edgeEdgeImpact(a: Path, b: Path, c: Path, d: Path, search: ImpactSearch): f64 {
  return featureImpact(true, a, b, c, d, search);
}

/** Triangles that start apart first touch at one of 9 edge-edge and 6 vertex-face pairs. Ignores `search.start`. */
export function trianglesImpact(moving: MovingTriangles, search: ImpactSearch): f64 {
  search.undecided = false;
  if (trianglesIntersect(moving.startA, moving.startB)) return 0;
  const mark = scratchMark();
  const a = takeBytes(6 * PATH_BYTES);
  const b = a + 3 * PATH_BYTES;
  loadPaths(changetype<usize>(moving), 6, a);
  const inner = takeImpactSearch(search.separation, search.tolerance);
  inner.deadline = search.deadline;
  let first: f64 = Infinity;
  for (let pair: u32 = 0; pair < 15; pair++) {
    const i = pair % 3;
    const j = pair / 3;
    let time: f64;
    if (j < 3) {
      time = edgeEdgeImpact(pathAt(a, i), pathAt(a, nextMod3(i)), pathAt(b, j), pathAt(b, nextMod3(j)), inner);
    } else {
      const face = j === 3 ? b : a;
      time = vertexFaceImpact(pathAt(j === 3 ? a : b, i), pathAt(face, 0), pathAt(face, 1), pathAt(face, 2), inner);
    }
    if (time >= first) continue;
    first = time;
    inner.deadline = time;
    search.undecided = inner.undecided;
  }
  rewind(mark);
  return first;
}
