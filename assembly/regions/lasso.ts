// A camera's frustum, narrowed to a polygon on its screen by the even-odd rule.
//
// A point p has the screen coordinates (X(p), Y(p)) / W(p), for three rows of the camera's matrix. Only points in
// front of the camera are ever judged by those, so what is behind it or across its plane needs no case of its own:
// - The part of a piece in the frustum is convex. So it touches the lasso if any one point of it is in the polygon, or
//   if it meets a "wall": the part of the frustum that projects to an edge. A wall is a polyhedron too.
// - Boxes and elements that are wholly in front of the camera are first tested on the screen, four at a time in f32. If
//   no edge is near one, any point of it decides for all of it. The edges that a ray along +x from them can cross are
//   moved to the front of the list, and only those are read for what is inside them.

import { abs4, add4, max4, min4, mul4, splatX, splatY, sub4 } from "../math/lanes";
import { greater, ROUNDOFF_F32, unitScale } from "../math/scalar";
import { takeVec3x4, Vec3x4, vec3x4At } from "../math/vec3x4";
import { plusScaled, times, Vec3 } from "../math/vector";
import { rewind, scratchMark } from "../memory/scratch";
import { Vec4 } from "../primitives/sphere-aabb-plane";
import { HEIGHT_ERROR, heightOver, Polyhedron, planeAt, setPlane } from "./polyhedron";

/** Relative to its terms, an f32 height or area is rounded at most 8 times. This covers a parent's and a child's. */
export const LANE_ERROR: f64 = 16 * f64(ROUNDOFF_F32);
export const VEC3X4_BYTES: u32 = 48;
const POINT_BYTES: u32 = 16;
/** In a list entry, beside an edge's address: it was near what was tested last. */
const NEAR: usize = 1;
/** In tolerances: how far a piece must reach to both sides of a wall to cross it, and how far from the wall's ends. */
const CROSSING_DEPTH: f64 = 4;
const CROSSING_INSET: f64 = 256;

/** Two successive points of the polygon. */
@unmanaged
class Edge {
  ax: f64;
  ay: f64;
  bx: f64;
  by: f64;

  /** Twice the area of the triangle that a point makes with it, positive on its left. @noinline */
  areaTo(x: f64, y: f64): f64 {
    return (this.bx - this.ax) * (y - this.ay) - (this.by - this.ay) * (x - this.ax);
  }
}

/** @inline */
function edgeAt(entry: usize): Edge {
  return changetype<Edge>(load<usize>(entry) & ~NEAR);
}

@unmanaged
export class Lasso extends Polyhedron {
  /** X, Y and W, as heights over planes. */
  rows: usize;
  /** The list of edges, and the end of those that still matter. A traversal restores that on its way back up. */
  edges: usize;
  edgesEnd: usize;
  /** LANE_ERROR of the polygon's coordinates. */
  screenError: f32;
  // What `testOnScreen` found, with a bit for each lane: those that are outside, and those that surely cross an edge.
  outsideLanes: u32;
  crossingLanes: u32;

  /** The polygon is copied to `room`, which has 20 bytes for each point and 16 more. */
  setPolygon(rows: usize, polygon: usize, count: u32, room: usize): void {
    let bound: f64 = 1;
    this.rows = rows;
    this.edges = room + (count + 1) * POINT_BYTES;
    this.edgesEnd = this.edges + count * sizeof<usize>();
    memory.copy(room, polygon, count * POINT_BYTES);
    v128.store(room + count * POINT_BYTES, v128.load(room));
    for (let at = this.edges; at < this.edgesEnd; at += sizeof<usize>(), room += POINT_BYTES) {
      store<usize>(at, room);
      bound = greater(bound, abs(load<f64>(room)) + abs(load<f64>(room, 8)));
    }
    this.screenError = f32(LANE_ERROR * bound);
  }

  /**
   * Each of `lanes` is all that is within `reach` of the hull of some points, with X, Y and W for coordinates. Drops
   * the edges that cannot matter to them, and returns the lanes that an edge may meet. The points are overwritten.
   */
  testOnScreen(points: usize, end: usize, reach: Vec3x4, lanes: u32): u32 {
    const zero = f32x4.splat(0);
    let minX = f32x4.splat(Infinity);
    let minY = minX;
    let maxX = f32x4.neg(minX);
    let maxY = maxX;
    let nearest = minX;
    for (let at = points; at < end; at += VEC3X4_BYTES) {
      const point = vec3x4At(at);
      const x = f32x4.div(point.x, point.z);
      const y = f32x4.div(point.y, point.z);
      nearest = min4(nearest, point.z);
      minX = min4(minX, x);
      maxX = max4(maxX, x);
      minY = min4(minY, y);
      maxY = max4(maxY, y);
      point.x = x;
      point.y = y;
    }
    // For c = X / W, (X + dX) / (W + dW) - c = (dX - c dW) / (W + dW).
    nearest = sub4(nearest, reach.z);
    const furthest = max4(max4(maxX, maxY), f32x4.neg(min4(minX, minY)));
    const spread = f32x4.div(add4(max4(reach.x, reach.y), mul4(furthest, reach.z)), nearest);
    const half = add4(spread, f32x4.splat(this.screenError));
    // Every edge is near what reaches behind the camera, or so far off the screen that its areas could overflow.
    const unseen = ~i32x4.bitmask(v128.and(f32x4.gt(nearest, zero), f32x4.lt(spread, f32x4.splat(1e9))));
    let kept = this.edges;
    let near = unseen;
    // Four bits for each point: whether it is in the polygon. And the lanes that have a point close to an edge.
    let odd: u32 = 0;
    let unsure = unseen;
    for (let entry = kept, last = this.edgesEnd; entry < last; entry += sizeof<usize>()) {
      const edge = changetype<usize>(edgeAt(entry));
      const a = f32x4.demote_f64x2_zero(v128.load(edge));
      const b = f32x4.demote_f64x2_zero(v128.load(edge, POINT_BYTES));
      const low = min4(a, b);
      const high = max4(a, b);
      const isAside = v128.or(f32x4.gt(splatY(low), add4(maxY, half)), f32x4.lt(splatY(high), sub4(minY, half)));
      const matters = ~i32x4.bitmask(v128.or(isAside, f32x4.lt(splatX(high), sub4(minX, half))));
      if (!((matters | unseen) & lanes)) continue;
      const dx = splatX(sub4(b, a));
      const dy = splatY(sub4(b, a));
      const margin = mul4(add4(abs4(dx), abs4(dy)), half);
      let left: u32 = 15;
      let right: u32 = 15;
      let close: u32 = 0;
      for (let at = points, shift: u32 = 0; at < end; at += VEC3X4_BYTES, shift += 4) {
        const y = vec3x4At(at).y;
        const area = sub4(mul4(dx, sub4(y, splatY(a))), mul4(dy, sub4(vec3x4At(at).x, splatX(a))));
        const isLeft = i32x4.bitmask(f32x4.gt(area, margin));
        const isRight = i32x4.bitmask(f32x4.lt(area, f32x4.neg(margin)));
        const rises = f32x4.gt(splatY(b), y);
        const isAhead = v128.xor(f32x4.le(area, zero), rises);
        odd ^= i32x4.bitmask(v128.and(v128.xor(f32x4.gt(splatY(a), y), rises), isAhead)) << shift;
        left &= isLeft;
        right &= isRight;
        close |= ~(isLeft | isRight);
      }
      const overlaps = matters & ~i32x4.bitmask(f32x4.gt(splatX(low), add4(maxX, half)));
      const own = (overlaps & ~(left | right)) | unseen;
      near |= own;
      unsure |= overlaps & close;
      store<usize>(entry, load<usize>(kept));
      store<usize>(kept, edge | (usize(own) & NEAR));
      kept += sizeof<usize>();
    }
    this.edgesEnd = kept;
    this.outsideLanes = ~(odd | near) & 15;
    // Three points differ just if the first differs from one of the others.
    this.crossingLanes = end - points > VEC3X4_BYTES ? ((odd ^ (odd >> 4)) | (odd ^ (odd >> 8))) & ~unsure & 15 : 0;
    return near & 15;
  }

  /** `testOnScreen` for the piece, in the first lane. */
  testPieceOnScreen(): bool {
    const centre = takeVec3x4();
    const reach = takeVec3x4();
    let scale: f64 = 1;
    for (let axis = 2; axis >= 0; axis--) {
      const row = planeAt(this.rows, axis);
      const length = row.length();
      this.measure(row, length);
      const size = greater(this.high, -this.low);
      const error = 4 * (length * this.tolerance + HEIGHT_ERROR * abs(row.w)) + LANE_ERROR * size;
      if (axis === 2) scale = unitScale(size);
      centre.setRow(axis, f32x4.splat(f32((scale * (this.low + this.high)) / 2)));
      reach.setRow(axis, f32x4.splat(f32(scale * ((this.high - this.low) / 2 + error))));
    }
    return this.testOnScreen(changetype<usize>(centre), changetype<usize>(reach), reach, 1) !== 0;
  }

  /** The even-odd rule, by a ray along +x from a point of what was tested last. @noinline */
  encloses(x: f64, y: f64): bool {
    let isOdd = false;
    for (let at = this.edges; at < this.edgesEnd; at += sizeof<usize>()) {
      const edge = edgeAt(at);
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

  /** Appends the plane for the line through (x, y) on the screen, with the outward normal (dx, dy). @noinline */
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

  /** Whether the piece meets an edge's wall, moved sideways and shortened by so many tolerances. @noinline */
  meetsWall(edge: Edge, shift: f64, inset: f64): bool {
    const planeCount = this.planeCount;
    const dx = edge.bx - edge.ax;
    const dy = edge.by - edge.ay;
    this.measure(this.addScreenPlane(edge.ax, edge.ay, dy, -dx, shift), 1);
    let meets: bool = greater(this.low, -this.high) <= this.tolerance;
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
    for (let at = this.edges; at < this.edgesEnd; at += sizeof<usize>()) {
      const other = edgeAt(at);
      const isInLine = edge.areaTo(other.ax, other.ay) === 0 && edge.areaTo(other.bx, other.by) === 0;
      if (other !== edge && isInLine && (other.ax - x) * (other.bx - x) + (other.ay - y) * (other.by - y) < 0)
        isOdd = !isOdd;
    }
    return isOdd;
  }

  /** After `testPieceOnScreen`: whether the piece meets a wall, or if it `mustCross`, leaves by one. @noinline */
  meetsWalls(mustCross: bool): bool {
    const mark = scratchMark();
    for (let at = this.edges; at < this.edgesEnd; at += sizeof<usize>(), rewind(mark)) {
      const edge = edgeAt(at);
      if (!(load<usize>(at) & NEAR)) continue;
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
