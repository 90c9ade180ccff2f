// A camera's frustum, narrowed to a polygon on its screen by the even-odd rule.
//
// A point p has the screen coordinates (X(p), Y(p)) / W(p), for three rows of the camera's matrix. Only points in the
// frustum are ever projected, so what is behind the camera or across its plane needs no case of its own:
// - The part of a piece in the frustum is convex. So it touches the lasso if any one point of it is in the polygon, or
//   if it meets a "wall": the part of the frustum that projects to an edge. A wall is a polyhedron too.
// - A box or a piece that is wholly in front of the camera has a bounding rectangle on the screen. If no edge is near
//   that, its centre decides for all of it. The edges that a ray along +x from the rectangle can cross are moved to
//   the front of the list, and only those are read for what is inside it.

import { greater, lesser } from "../math/scalar";
import { plusScaled, times, Vec3 } from "../math/vector";
import { rewind, scratchMark } from "../memory/scratch";
import { Vec4 } from "../primitives/sphere-aabb-plane";
import { HEIGHT_ERROR, heightOver, Polyhedron, planeAt, setPlane } from "./polyhedron";

export const EDGE_BYTES: u32 = 32;
/** In tolerances: how far a piece must reach to both sides of a wall to cross it, and how far from the wall's ends. */
const CROSSING_DEPTH: f64 = 4;
const CROSSING_INSET: f64 = 256;

/** From a to b. */
@unmanaged
class Edge {
  ax: f64;
  ay: f64;
  bx: f64;
  by: f64;

  /** Twice the area of the triangle that a point makes with it, positive on its left. @inline */
  areaTo(x: f64, y: f64): f64 {
    return (this.bx - this.ax) * (y - this.ay) - (this.by - this.ay) * (x - this.ax);
  }
}

@unmanaged
export class Lasso extends Polyhedron {
  /** X, Y and W, as heights over planes, and the lengths of their normals. */
  rows: usize;
  rowLengths: Vec3;
  edges: usize;
  /** The end of the edges that still matter. A traversal restores it on its way back up. */
  edgesEnd: usize;
  /** The centre and the half sizes of the piece's heights on the rows, and then of its rectangle. */
  centre: Vec3;
  half: Vec3;

  /** Whether an edge may meet the rectangle: no axis separates them, nor does its line. @noinline */
  isNear(edge: Edge): bool {
    const centre = this.centre;
    const half = this.half;
    const reach = abs(edge.bx - edge.ax) * half.y + abs(edge.by - edge.ay) * half.x;
    return !(lesser(edge.ax, edge.bx) > centre.x + half.x || abs(edge.areaTo(centre.x, centre.y)) > reach);
  }

  /** Finds the piece's rectangle, and drops the edges that cannot matter in it. Returns whether any is near it. */
  narrowEdges(): bool {
    const centre = this.centre;
    const half = this.half;
    for (let axis: u32 = 0; axis < 3; axis++) {
      const row = planeAt(this.rows, axis);
      const length = this.rowLengths.at(axis);
      this.measure(row, length);
      centre.setAt(axis, (this.low + this.high) / 2);
      half.setAt(axis, (this.high - this.low) / 2 + 4 * (length * this.tolerance + HEIGHT_ERROR * abs(row.w)));
    }
    const nearest = centre.z - half.z;
    for (let axis: u32 = 0; axis < 2; axis++) {
      // For c = X / W at the centre, (X + dX) / (W + dW) - c = (dX - c dW) / (W + dW).
      const at = centre.at(axis) / centre.z;
      centre.setAt(axis, at);
      half.setAt(axis, nearest > 0 ? (half.at(axis) + abs(at) * half.z) / nearest + HEIGHT_ERROR : Infinity);
    }
    let kept = this.edges;
    let isAnyNear = false;
    for (let at = kept; at < this.edgesEnd; at += EDGE_BYTES) {
      const edge = changetype<Edge>(at);
      const isPassed = lesser(edge.ay, edge.by) > centre.y + half.y || greater(edge.ay, edge.by) < centre.y - half.y;
      if (isPassed || greater(edge.ax, edge.bx) < centre.x - half.x) continue;
      isAnyNear = isAnyNear || this.isNear(edge);
      const tail = v128.load(at);
      const head = v128.load(at, 16);
      v128.store(at, v128.load(kept));
      v128.store(at, v128.load(kept, 16), 16);
      v128.store(kept, tail);
      v128.store(kept, head, 16);
      kept += EDGE_BYTES;
    }
    this.edgesEnd = kept;
    return isAnyNear;
  }

  /** The even-odd rule, by a ray along +x from a point of the rectangle. @noinline */
  encloses(x: f64, y: f64): bool {
    let isOdd = false;
    for (let at = this.edges; at < this.edgesEnd; at += EDGE_BYTES) {
      const edge = changetype<Edge>(at);
      const rises = edge.by > y;
      if (edge.ay > y !== rises && edge.areaTo(x, y) > 0 === rises) isOdd = !isOdd;
    }
    return isOdd;
  }

  /** @noinline */
  screenCoordinate(point: Vec3, axis: u32): f64 {
    return heightOver(planeAt(this.rows, axis), point) / heightOver(planeAt(this.rows, 2), point);
  }

  /** For a point of the piece in the frustum. @noinline */
  enclosesPoint(point: Vec3): bool {
    return this.encloses(this.screenCoordinate(point, 0), this.screenCoordinate(point, 1));
  }

  /** Appends the plane below which points project to the side of (x, y) that (dx, dy) points away from. @noinline */
  addScreenPlane(x: f64, y: f64, dx: f64, dy: f64, shift: f64): Vec4 {
    const rowX = planeAt(this.rows, 0);
    const rowY = planeAt(this.rows, 1);
    const rowW = planeAt(this.rows, 2);
    const offset = -(dx * x + dy * y);
    const normal = plusScaled(plusScaled(times(rowX, dx), rowY, dy), rowW, offset);
    const plane = setPlane(
      planeAt(this.planes, this.planeCount++),
      normal,
      dx * rowX.w + dy * rowY.w + offset * rowW.w,
    );
    plane.w += shift * this.tolerance;
    return plane;
  }

  /** Whether the piece meets an edge's wall, if that is moved sideways and shortened by so many tolerances. @noinline */
  meetsWall(edge: Edge, shift: f64, inset: f64): bool {
    const planeCount = this.planeCount;
    const dx = edge.bx - edge.ax;
    const dy = edge.by - edge.ay;
    this.measure(this.addScreenPlane(edge.ax, edge.ay, dy, -dx, shift), 1);
    let meets = greater(this.low, -this.high) <= this.tolerance;
    if (meets) {
      this.addScreenPlane(edge.ax, edge.ay, -dy, dx, -shift);
      this.addScreenPlane(edge.ax, edge.ay, -dx, -dy, -inset);
      this.addScreenPlane(edge.bx, edge.by, dx, dy, -inset);
      meets = this.findCommonPoint();
    }
    this.planeCount = planeCount;
    return meets;
  }

  /** Whether an odd number of edges run along one at `point`. A path that is retraced, as to a hole, bounds nothing. */
  isBoundary(edge: Edge): bool {
    const x = this.screenCoordinate(this.point, 0);
    const y = this.screenCoordinate(this.point, 1);
    let isOdd = true;
    for (let at = this.edges; at < this.edgesEnd; at += EDGE_BYTES) {
      const other = changetype<Edge>(at);
      const isInLine = edge.areaTo(other.ax, other.ay) === 0 && edge.areaTo(other.bx, other.by) === 0;
      if (other !== edge && isInLine && (other.ax - x) * (other.bx - x) + (other.ay - y) * (other.by - y) < 0)
        isOdd = !isOdd;
    }
    return isOdd;
  }

  /** After `narrowEdges`: whether the piece meets any wall, or if it `mustCross`, passes out through any. @noinline */
  meetsWalls(mustCross: bool): bool {
    const mark = scratchMark();
    for (let at = this.edges; at < this.edgesEnd; at += EDGE_BYTES, rewind(mark)) {
      const edge = changetype<Edge>(at);
      if (!this.isNear(edge)) continue;
      const meets = mustCross
        ? this.meetsWall(edge, CROSSING_DEPTH, CROSSING_INSET) &&
          this.meetsWall(edge, -CROSSING_DEPTH, CROSSING_INSET) &&
          this.isBoundary(edge)
        : this.meetsWall(edge, 0, 0);
      if (meets) return true;
    }
    return false;
  }
}
