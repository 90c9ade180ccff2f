// The points of one manifold, as clipping finds them. They share a normal, and go into a ContactList together.
import { greater } from "../math/scalar";
import { Vec3 } from "../math/vector";
import { take, takeBytes } from "../memory/scratch";

/** The inherited vector is the point on the first body. */
@unmanaged
export class ManifoldPoint extends Vec3 {
  depth: f64;
  /** A hash of the corner or the two edges that it comes from. */
  code: u32;
  /** For `addWholeManifold`: its id, and how many of the manifold's points come before it. */
  id: u32;
  rank: u32;
}
export const MANIFOLD_POINT_BYTES: u32 = 48;

@unmanaged
export class ManifoldPoints {
  /** The greatest depth, or -Infinity. */
  deepest: f64;
  points: usize;
  count: u32;

  /** @inline */
  point(index: u32): ManifoldPoint {
    return changetype<ManifoldPoint>(this.points + index * MANIFOLD_POINT_BYTES);
  }

  /** Returns the new point, for the caller to set. @inline */
  add(depth: f64, code: u32): Vec3 {
    const point = this.point(this.count++);
    point.depth = depth;
    point.code = code;
    this.deepest = greater(this.deepest, depth);
    return point;
  }
}

/** @inline */
export function takeManifoldPoints(capacity: u32): ManifoldPoints {
  const manifold = take<ManifoldPoints>();
  manifold.deepest = -Infinity;
  manifold.points = takeBytes(capacity * MANIFOLD_POINT_BYTES);
  manifold.count = 0;
  return manifold;
}
