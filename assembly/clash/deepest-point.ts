// The deepest overlap that the searches of one clash have found, and the tolerance that they work to.
import { greater } from "../math/scalar";
import { Vec3 } from "../math/vector";
import { take } from "../memory/scratch";

/** The least tolerance, in rounding errors. A search shifts patches by half of it, which must exceed rounding. */
export const MIN_TOLERANCE_ERRORS: f64 = 4;
/** Once there is an overlap, only one that is this many times as deep is looked for. */
const MIN_IMPROVEMENT: f64 = 1.25;

@unmanaged
export class DeepestPoint {
  tolerance: f64;
  /** The rounding error of a distance. The tolerance is several times as much. */
  rounding: f64;
  /** The deepest overlap, protrusion or cavity found. It is above the tolerance, or 0 if there is none. */
  depth: f64;
  /** No overlap of the two children that are being searched is deeper than this. Otherwise it is Infinity. */
  bound: f64;
  /** On the surfaces of A and of B. */
  pointA: Vec3;
  pointB: Vec3;
  /** Whether the source is B. */
  isSwapped: bool;

  /** What a better answer must exceed. */
  get limit(): f64 {
    return greater(this.tolerance, MIN_IMPROVEMENT * this.depth);
  }

  get isDone(): bool {
    return this.bound <= this.limit;
  }

  /** The depth of an overlap that was not measured: just above the tolerance. */
  get leastDepth(): f64 {
    return this.tolerance + this.rounding;
  }

  /** @noinline */
  offer(depth: f64, onSource: Vec3, onTarget: Vec3): void {
    if (!(depth > greater(this.tolerance, this.depth))) return;
    this.depth = depth;
    this.pointA.copy(this.isSwapped ? onTarget : onSource);
    this.pointB.copy(this.isSwapped ? onSource : onTarget);
  }
}

export function takeDeepestPoint(tolerance: f64, rounding: f64, pointA: Vec3, pointB: Vec3): DeepestPoint {
  const deepest = take<DeepestPoint>();
  deepest.tolerance = greater(tolerance, MIN_TOLERANCE_ERRORS * rounding);
  deepest.rounding = rounding;
  deepest.depth = 0;
  deepest.bound = Infinity;
  deepest.pointA = pointA;
  deepest.pointB = pointB;
  return deepest;
}
