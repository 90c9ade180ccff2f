// The contours of a section, as they are written: each has consecutive points, and a list entry for the first.

import { Vec3 } from "../math/vector";
import { List } from "../memory/list";
import { CONTOUR_POINT_BYTES } from "../memory/results";

@unmanaged
class ContourPoint extends Vec3 {
  /** The triangle that the contour goes on through, or -1. */
  triangle: i32;
  /** In a contour's first point: twice its number of points, plus 1 if it is closed. */
  header: u32;
}

/** An entry's key is its body's rank, `first` is its first triangle, and `second` the index of its first point. */
@unmanaged
export class Contours extends List {
  /** Room for `capacity` points. Beyond that, they are only counted. */
  points: usize;
  pointCount: u32;
  /** The index of the current contour's first point. */
  start: u32;

  /** @inline */
  point(index: u32): ContourPoint {
    return changetype<ContourPoint>(this.points + min(index, this.capacity - 1) * CONTOUR_POINT_BYTES);
  }

  /** Adds a point to the current contour, in place of the last if that is the same. @noinline */
  add(point: Vec3, triangle: i32): void {
    if (this.pointCount > this.start && point.equals(this.point(this.pointCount - 1))) this.pointCount--;
    const added = this.point(this.pointCount++);
    added.copy(point);
    added.triangle = triangle;
  }

  /** Ends the current contour. One that is a single point is dropped. @noinline */
  finish(rank: u64, isClosed: bool): void {
    const first = this.point(this.start);
    // Once it is full, the count must not fall, so that the caller learns of it.
    if (this.pointCount >= this.capacity) {
      this.start = this.pointCount;
      return;
    }
    if (isClosed && this.pointCount > this.start && first.equals(this.point(this.pointCount - 1))) this.pointCount--;
    if (this.pointCount > this.start + 1) {
      first.header = 2 * (this.pointCount - this.start) + u32(isClosed);
      this.append(rank, first.triangle, this.start);
      this.start = this.pointCount;
    }
    this.pointCount = this.start;
  }
}
