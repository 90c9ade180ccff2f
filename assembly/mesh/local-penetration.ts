// The penetration depth of a convex piece in the part of a mesh round one triangle: the shortest move that frees it.
// Where triangles meet at a convex edge or corner, that move need not be the shortest for any one of them, nor along
// any face normal.
// 1. Start a set of triangles with that one. Measure the piece against the set's convex hull, by EPA.
// 2. Move the piece out by that much. If it overlaps no triangle that touches the hull, that is the move.
// 3. Otherwise add those triangles to the set, and repeat. The depth only grows, so stop once it reaches the limit.
import { ConvexDistance, takeConvexDistance } from "../convex/distance";
import { takeMovingPiece } from "../convex/moving-piece";
import { Piece, takePiece } from "../convex/piece";
import { greater, lesser } from "../math/scalar";
import { TRIANGLE_BYTES, triangleAt, unitAxis, VEC3_BYTES, Vec3, vector } from "../math/vector";
import { KIND_HULL } from "../memory/records";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { NearestPoint, nearestOnTriangle } from "../primitives/point-triangle";
import { Polytope } from "../shape/polytope";
import { takeElementCursor } from "./element-cursor";
import { MovingMesh } from "./moving-mesh";

const MAX_TRIANGLES: u32 = 64;
const MAX_ROUNDS = 8;
/** The piece is moved out by this fraction more than its depth, which is more than EPA's error on a curved piece. */
const OVERSHOOT: f64 = 1e-4;

@unmanaged
export class LocalPenetration {
  /** The piece against the set's hull, with its points found, once `find` has succeeded. */
  gap: ConvexDistance;
  /** The set: the triangles' corners, which are all that the hull's support function needs, and their elements. */
  hull: Piece;
  elements: usize;
  count: u32;

  has(element: u32): bool {
    for (let i: u32 = 0; i < this.count; i++) if (load<u32>(this.elements + i * sizeof<u32>()) === element) return true;
    return false;
  }

  add(triangle: Piece, element: u32): void {
    const bounds = this.hull.localBounds;
    for (let k: u32 = 0; k < 3; k++) {
      const corner = this.hull.polytope.vertex(3 * this.count + k).copy(triangle.corner(k));
      for (let axis: u32 = 0; axis < 3; axis++) bounds.setAt(axis, greater(bounds.at(axis), abs(corner.at(axis))));
    }
    store<u32>(this.elements + this.count++ * sizeof<u32>(), element);
  }

  /** The set's element that is nearest to a point. */
  nearestElement(point: Vec3): u32 {
    const nearest = take<NearestPoint>();
    let best: u32 = 0;
    let least: f64 = Infinity;
    for (let i: u32 = 0; i < this.count; i++) {
      nearestOnTriangle(point, triangleAt(this.hull.polytope.vertices, i), nearest);
      if (nearest.distance < least) best = i;
      least = lesser(least, nearest.distance);
    }
    return load<u32>(this.elements + best * sizeof<u32>());
  }

  /** Step 3. Triangles within `crack` of the set touch it. Returns false if there are too many. */
  grow(piece: Piece, mesh: MovingMesh, crack: f64): bool {
    const gap = takeConvexDistance();
    const element = takeMovingPiece();
    const cursor = takeElementCursor(mesh.start).aroundPiece(piece, mesh.origin, vector(0, 0, 0), 0, false);
    for (const mark = scratchMark(); cursor.next(); rewind(mark)) {
      if (this.has(cursor.element)) continue;
      const triangle = mesh.loadElement(cursor.element, element).piece;
      if (gap.measure(piece, triangle, 0) > gap.roundingError || gap.measure(this.hull, triangle, crack) > crack)
        continue;
      if (this.count === MAX_TRIANGLES) return false;
      this.add(triangle, cursor.element);
    }
    return true;
  }

  /** Returns whether it found a move that is shorter than `limit`. */
  find(piece: Piece, mesh: MovingMesh, triangle: Piece, element: u32, limit: f64, crack: f64): bool {
    const gap = this.gap;
    const polytope = this.hull.polytope;
    const position = piece.pose.translation;
    const start = take<Vec3>().copy(position);
    this.count = 0;
    this.hull.localBounds.set(0, 0, 0);
    this.add(triangle, element);
    polytope.centre.copy(triangle.centre());
    for (let round = 0, mark = scratchMark(); round < MAX_ROUNDS; round++, rewind(mark)) {
      const count = this.count;
      polytope.vertexCount = 3 * count;
      polytope.writeVertexPairs();
      this.hull.hint = 0;
      const depth = -gap.measureSigned(piece, this.hull);
      if (depth >= limit) return false;
      position.addScaled(gap.normal, depth + OVERSHOOT * limit);
      const fits = this.grow(piece, mesh, crack);
      position.copy(start);
      if (!fits) return false;
      if (this.count > count) continue;
      gap.findPoints();
      return true;
    }
    return false;
  }
}

export function takeLocalPenetration(): LocalPenetration {
  const record = take<LocalPenetration>();
  const hull = takePiece();
  const polytope = take<Polytope>();
  polytope.vertices = takeBytes(MAX_TRIANGLES * TRIANGLE_BYTES);
  polytope.vertexPairs = takeBytes(MAX_TRIANGLES * TRIANGLE_BYTES + VEC3_BYTES);
  polytope.centre = take<Vec3>();
  polytope.gridWidth = polytope.facetCount = 0;
  hull.kind = KIND_HULL;
  hull.polytope = polytope;
  hull.radius = 0;
  hull.pose.translation.set(0, 0, 0);
  for (let axis: u32 = 0; axis < 3; axis++) hull.pose.column(axis).copy(unitAxis(axis));
  record.gap = takeConvexDistance();
  record.hull = hull;
  record.elements = takeBytes(MAX_TRIANGLES * sizeof<u32>());
  return record;
}
