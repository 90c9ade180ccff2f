// Searches the surface of one body, the source, patch by patch for an overlap with another, the target, or for proof
// that the target does not contain the source. A patch is a flat convex polygon. The overlap at a point in both bodies
// is the sum of its distances to the two surfaces. A cavity is a hollow that a body's surface encloses.
// 1. Search each patch for a point beyond the tolerance t in the target, or outside it (patch-search.ts).
// 2. Step off the patch to both sides, and from a point in both solids maximise the overlap by gradient ascent.
// Step 2 also finds the overlaps that step 1 cannot, as of two copies of one body. Say that neither surface gets more
// than t into the other solid. Each connected region of a solid that is more than t deep is then wholly in the other or
// wholly outside it, and elsewhere the overlap is at most 2t. A region that is in both has both surfaces close around
// it, so a step off a patch leads to it. A cavity is found in the same way.
import { Matrix } from "../math/matrix";
import { greater } from "../math/scalar";
import { minus, plusScaled, reversed, Triangle, times, Vec3, vector } from "../math/vector";
import { UNBOUNDED } from "../memory/records";
import { rewind, scratchMark, take } from "../memory/scratch";
import { unitNormal } from "../predicates/orientation";
import { Aabb } from "../shape/aabb";
import { DeepestPoint } from "./deepest-point";
import { boxOf, sideNormalOf } from "./overlap-bound";
import { Patch, takePatch } from "./patch";
import { INWARD, OUTWARD, PatchSearch, takePatchSearch } from "./patch-search";
import { isSurface, SignedDistance } from "./signed-distance";

/** The goals of a query. OVERLAP asks how deep the source and the target overlap. */
export const OVERLAP = 0;
/** Whether the source protrudes from the target. */
export const PROTRUSION = 1;
/** Whether the target fills a cavity of the source. */
export const CAVITY = 2;

/** The fraction of the limit that a patch search may miss. */
const SLACK: f64 = 1.0 / 1024;
/** The length of a step off a patch, as a fraction of the limit. */
const STEP_OFF: f64 = 0.6;
/** Enough for steps that double to grow from rounding error to the size of a body, and then to converge. */
const MAX_ASCENT_STEPS = 80;
/** An ascent ends when its step is below this fraction of its value, or its gradient's length is below this. */
const ASCENT_TOLERANCE: f64 = 1.0 / 128;

@unmanaged
export class SurfaceQuery {
  goal: i32;
  source: SignedDistance;
  target: SignedDistance;
  search: PatchSearch;
  deepest: DeepestPoint;
  /** Where the last step off a patch began, or the last crossing was. Nearby ones are skipped. */
  lastStart: Vec3;
  /** The target's OBB, and the unit normals of its sides. */
  box: Matrix;
  sideNormals: Triangle;

  get isDone(): bool {
    return this.goal !== OVERLAP && this.deepest.depth > 0;
  }

  /** Offers and returns the overlap at a point, or its depth in a cavity, and writes the gradient. -1 is none. */
  valueAt(point: Vec3, gradient: Vec3): f64 {
    const inTarget = -this.target.measure(point);
    if (!(inTarget > 0)) return -1;
    const offSource = this.goal === CAVITY ? this.source.measure(point) : -this.source.measure(point);
    if (!(offSource > 0)) return -1;
    const weight = f64(this.goal === OVERLAP);
    gradient.copy(times(minus(point, this.source.nearest), 1 / offSource));
    gradient.addScaled(minus(point, this.target.nearest), weight / inTarget);
    this.deepest.offer(offSource + weight * inTarget, this.source.nearest, this.target.nearest);
    return offSource + weight * inTarget;
  }

  /** Gradient ascent. After a step that gains nothing, the mean of the two gradients leads along their ridge. */
  ascend(point: Vec3): void {
    const direction = take<Vec3>();
    const gradient = take<Vec3>();
    const mark = scratchMark();
    const known = this.deepest.depth;
    const limit = this.deepest.limit;
    let best = this.valueAt(point, direction);
    let step = best;
    for (let round = 0; round < MAX_ASCENT_STEPS && best > 0 && !this.isDone; round++, rewind(mark)) {
      if (!(step > ASCENT_TOLERANCE * best) || direction.length() < ASCENT_TOLERANCE) break;
      // A value changes at most twice as fast as its point moves. Most ascents only find the known overlap again.
      if (best <= (1 + ASCENT_TOLERANCE) * known && best + 2 * step <= limit) break;
      const next = plusScaled(point, direction, step / direction.length());
      const value = this.valueAt(next, gradient);
      if (value > best) {
        best = value;
        point.copy(next);
        direction.copy(gradient);
        step *= 2;
      } else {
        if (value > 0) direction.addScaled(minus(gradient, direction), 0.5);
        step /= 2;
      }
    }
  }

  /** Step 2. The patch's normal may point in or out, so it tries both sides. */
  stepOff(point: Vec3, length: f64): void {
    if (isSurface(this.source.body)) return;
    this.lastStart.copy(point);
    for (let side: f64 = -1; side <= 1; side += 2) {
      const start = plusScaled(point, this.search.normal, side * length);
      if (this.target.contains(start) && this.source.contains(start) === (this.goal === OVERLAP)) this.ascend(start);
    }
  }

  /** Keeps what is `depth` inside the target's OBB, as a point that deep in it is. Of a thin target nothing is left. */
  clipToTarget(patch: Patch, depth: f64): void {
    const body = this.target.body;
    if (changetype<Aabb>(body.shape).isUnbounded) return;
    const spare = takePatch();
    for (let side: u32 = 0; side < 6 && patch.count > 0; side++) {
      const axis = side >> 1;
      const normal = this.sideNormals.corner(axis);
      const half = abs(normal.dot(this.box.column(axis)));
      if (half <= depth) patch.count = 0;
      else patch.clip(this.box.translation, side & 1 ? reversed(normal) : normal, half - depth, spare);
    }
  }

  /** Step 1, repeated until nothing is beyond the limit. Returns false if `chordError` (see `visit`) leaves doubt. */
  searchPatch(patch: Patch, chordError: f64): bool {
    const search = this.search;
    const deepest = this.deepest;
    for (const mark = scratchMark(); !this.isDone; rewind(mark)) {
      const copy = takePatch();
      for (let i: u32 = 0; i < patch.count; i++) copy.add(patch.corner(i));
      const limit = deepest.limit;
      search.slack = greater(SLACK * limit, deepest.rounding);
      if (this.goal === OVERLAP) this.clipToTarget(copy, limit - chordError - deepest.rounding);
      if (!search.find(copy, limit - chordError)) break;
      if (search.gaveUp) deepest.offer(deepest.leastDepth, search.point, this.target.nearest);
      if (search.value <= limit) return search.gaveUp;
      deepest.offer(search.value, search.point, this.target.nearest);
      if (this.goal === OVERLAP) this.stepOff(search.point, ASCENT_TOLERANCE * search.value);
    }
    return true;
  }

  /** The patch lies in the source, within `chordError` of its surface. Returns false if a finer one is needed. */
  visit(patch: Patch, chordError: f64): bool {
    const search = this.search;
    const limit = this.deepest.limit;
    // An overlap or a cavity needs a patch within one step of the target, and a protrusion a patch past the limit.
    const floor = this.goal === PROTRUSION ? limit : -STEP_OFF * limit;
    if (this.isDone || search.upperBound(patch) + chordError <= floor) return true;
    const centre = patch.centre();
    const isNew = this.goal !== PROTRUSION && minus(centre, this.lastStart).length() > limit / 2 + this.deepest.depth;
    if (isNew || chordError > 0) search.measure(centre);
    unitNormal(patch.fanTriangle(0, take<Triangle>()), search.normal);
    if (isNew && search.value > floor) this.stepOff(centre, chordError + STEP_OFF * limit);
    // A step off a patch clears a chord error that is small beside the patch, or beside the step.
    if (this.goal === CAVITY) return chordError < greater(patch.radiusAbout(centre), limit / 8) / 8;
    if (search.upperBound(patch) + chordError <= limit) return true;
    if (chordError <= limit / 2) return this.searchPatch(patch, chordError);
    this.deepest.offer(search.measure(centre), centre, this.target.nearest);
    return false;
  }
}

export function takeSurfaceQuery(
  goal: i32,
  source: SignedDistance,
  target: SignedDistance,
  deepest: DeepestPoint,
): SurfaceQuery {
  const query = take<SurfaceQuery>();
  query.goal = goal;
  query.source = source;
  query.target = target;
  query.search = takePatchSearch(target, goal === PROTRUSION ? OUTWARD : INWARD);
  query.deepest = deepest;
  query.lastStart = vector(UNBOUNDED, 0, 0);
  query.box = boxOf(target.body);
  query.sideNormals = take<Triangle>();
  for (let axis: u32 = 0; axis < 3; axis++) query.sideNormals.corner(axis).copy(sideNormalOf(target.body, axis));
  return query;
}
