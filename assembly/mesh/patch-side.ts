// One mesh's side of a contact between two meshes (contact-patches.ts): a triangle, a point on it, and the tests of
// whether a direction is a normal of the surface there. It is if the point is locally extreme along it: nothing that has
// the point "rises", that is, reaches further along the direction. Triangles and neighbouring bodies at the point are
// found by position, so soups, T-junctions and tiles work alike.

import { MeshInstance, sizeOf, takeMeshInstance } from "../bvh/mesh-instance";
import { takeConvexDistance } from "../convex/distance";
import { Piece, takePiece } from "../convex/piece";
import { greater, ROUNDOFF } from "../math/scalar";
import { lerpPoint, maxAbsDiff, maxOffset, plus, Triangle, Vec3, vector } from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { unitNormal } from "../predicates/orientation";
import { NearestPoint, nearestOnTriangle } from "../primitives/point-triangle";
import { Aabb } from "../shape/aabb";
import { Body, coordinateBoundOf, sizeOfBody } from "../shape/shape";
import { crackWidth } from "./crack-width";
import { ElementCursor, takeElementCursor } from "./element-cursor";
import { crackOf } from "./joined-meshes";
import { Neighbours, noBody, noNeighbours } from "./neighbours";

/** The error of a normal between closest points, in radians. */
const NORMAL_ERROR: f64 = 1e-7;
/** Normals, and planes, within about this angle count as one. It covers a plane whose vertices are rounded to f32. */
export const COPLANAR_ANGLE: f64 = 1e-4;
/** The error of a point on a posed triangle, relative to the coordinates. */
export const POINT_ERROR: f64 = 64 * ROUNDOFF;

/** As a Vec3, it is the patch's deepest point on one mesh, relative to the pair's origin. */
@unmanaged
export class FacePlane extends Vec3 {
  /** How far off the plane rounding may have put a vertex. */
  crack: f64;
  normalX: f64;
  normalY: f64;
  normalZ: f64;
  element: u32;

  /** Zero if no triangle at the point has an area. */
  get normal(): Vec3 {
    return changetype<Vec3>(changetype<usize>(this) + offsetof<FacePlane>("normalX"));
  }

  /** How far off the plane a point at this distance may be, and still count as in it. */
  thicknessAt(distance: f64): f64 {
    return this.crack + COPLANAR_ANGLE * distance;
  }

  contains(point: Vec3): bool {
    const height = this.normal.dotXyz(point.x - this.x, point.y - this.y, point.z - this.z);
    return abs(height) <= this.thicknessAt(maxAbsDiff(point, this));
  }

  assign(from: FacePlane): void {
    this.copy(from);
    this.crack = from.crack;
    this.normal.copy(from.normal);
    this.element = from.element;
  }
}

/** A segment less the fraction `end` at each end, as a triangle without area. */
export function shortenedSegment(from: Vec3, to: Vec3, end: f64): Triangle {
  const segment = take<Triangle>();
  segment.a.copy(lerpPoint(from, to, end));
  segment.c.copy(segment.b.copy(lerpPoint(to, from, end)));
  return segment;
}

export function crosses(cursor: ElementCursor, segment: Triangle): bool {
  return cursor.aroundTriangle(segment).nextIntersecting(segment, take<Triangle>());
}

/** As a Vec3, it is the offset from a point to a corner of a triangle that the point lies on. */
@unmanaged
class CornerOffset extends Vec3 {
  /** The error of its height. */
  slack: f64;

  risesAlong(direction: Vec3): bool {
    return direction.dot(this) > this.slack;
  }
}
const MAX_SEEN: u32 = 24;

/** One mesh, with its triangle of the current pair. */
@unmanaged
export class PatchSide {
  mesh: MeshInstance;
  /** The bodies that continue its surface (joined-meshes.ts). */
  neighbours: Neighbours;
  cursor: ElementCursor;
  corners: Triangle;
  piece: Piece;
  /** The triangle's unit normal by its winding, or zero. */
  normal: Vec3;
  face: FacePlane;
  /** For triangles that meet: whether the face that `isExtreme` chose has the other mesh behind it, by its winding. */
  isFromBehind: bool;
  /** Corners that searches at the face's point have met. They refute most further normals without a search. */
  seen: usize;
  seenCount: u32;
  seenAt: Vec3;

  load(element: u32, origin: Vec3): Piece {
    this.face.element = element;
    return this.mesh.loadPiece(element, origin, this.corners, this.piece);
  }

  /** Sets the face's point to the triangle's nearest one. */
  setPoint(point: Vec3, origin: Vec3): void {
    const nearest = take<NearestPoint>();
    nearestOnTriangle(plus(point, origin), this.corners, nearest);
    const inWorld = nearest.pointOn(this.corners);
    this.face.crack = crackOf(this.mesh, maxOffset(inWorld, this.corners));
    this.face.setDifference(inWorld, origin);
    if (!this.face.equals(this.seenAt)) this.seenCount = 0;
    this.seenAt.copy(this.face);
  }

  seenCorner(index: u32): CornerOffset {
    return changetype<CornerOffset>(this.seen + index * offsetof<CornerOffset>());
  }

  isKnownToRise(outward: Vec3): bool {
    for (let i: u32 = 0; i < this.seenCount; i++) if (this.seenCorner(i).risesAlong(outward)) return true;
    return false;
  }

  /** Whether a triangle of a mesh at a point rises along `outward`. If `picksFace`, the best facing sets the normal. */
  rises(cursor: ElementCursor, point: Vec3, outward: Vec3, picksFace: bool): bool {
    const face = this.face;
    const mesh = cursor.instance;
    const triangle = take<Triangle>();
    const nearest = take<NearestPoint>();
    const normal = take<Vec3>();
    cursor.aroundPoint(point, face.crack);
    for (const mark = scratchMark(); cursor.next(); rewind(mark)) {
      mesh.loadTriangle(cursor.element, triangle);
      nearestOnTriangle(point, triangle, nearest);
      if (nearest.distance > face.crack) continue;
      const slack = nearest.distance + POINT_ERROR * mesh.coordinateBound;
      for (let k: u32 = 0; k < 3; k++) {
        // Once the list is full, its last entry is reused.
        this.seenCount = min(this.seenCount + 1, MAX_SEEN);
        const offset = this.seenCorner(this.seenCount - 1);
        offset.setDifference(triangle.corner(k), point);
        offset.slack = slack + NORMAL_ERROR * offset.maxAbs();
        if (offset.risesAlong(outward)) return true;
      }
      if (picksFace && unitNormal(triangle, normal) && abs(normal.dot(outward)) > abs(face.normal.dot(outward)))
        face.normal.copy(normal);
    }
    return false;
  }

  /** A solid is convex, so if it has the point and rises anywhere, it rises there. */
  solidRises(body: Body, point: Vec3, outward: Vec3): bool {
    const solid = takePiece().setSolid(body, point);
    const crack = greater(this.face.crack, crackWidth(coordinateBoundOf(body), sizeOfBody(body), false));
    const top = take<Vec3>();
    solid.support(outward.x, outward.y, outward.z, top);
    if (outward.dot(top) <= crack + NORMAL_ERROR * top.maxAbs()) return false;
    const corners = take<Triangle>();
    for (let k: u32 = 0; k < 3; k++) corners.corner(k).copy(point);
    return takeConvexDistance().measure(takePiece().setCorners(corners, 1, point), solid, crack) <= crack;
  }

  neighbourRises(point: Vec3, outward: Vec3): bool {
    const neighbours = this.neighbours;
    if (neighbours === noNeighbours()) return false;
    neighbours.start(neighbours, take<Aabb>().set(point, point).grow(this.face.crack), vector(0, 0, 0));
    for (const mark = scratchMark(); ; rewind(mark)) {
      const body = neighbours.next(neighbours);
      if (body === noBody()) break;
      const rises = body.shape.isConvex
        ? this.solidRises(body, point, outward)
        : this.rises(takeElementCursor(takeMeshInstance(body)), point, outward, false);
      if (rises) return true;
    }
    return false;
  }

  /** Whether no triangle at the face's point rises along `outward`. It sets the face's normal. */
  isExtreme(outward: Vec3, origin: Vec3, isApart: bool): bool {
    const normal = this.face.normal.copy(this.normal);
    const point = plus(this.face, origin);
    // Across a gap, a triangle's own normal is never that of an edge, but the triangle may be buried.
    if (isApart && abs(normal.dot(outward)) >= 1 - 8 * ROUNDOFF) return !this.neighbourRises(point, outward);
    if (this.rises(this.cursor, point, outward, true) || this.neighbourRises(point, outward)) return false;
    this.isFromBehind = normal.dot(outward) * (this.mesh.isMirrored ? -1 : 1) < -COPLANAR_ANGLE;
    return true;
  }

  /** Whether a neighbour lies between the face's point and another, as it does over a buried face. */
  isUnderNeighbour(point: Vec3, other: Vec3): bool {
    const neighbours = this.neighbours;
    // A neighbour that is flush with the face may stand out by a crack, even if that is of f32 and this mesh is not.
    const end = crackWidth(this.mesh.coordinateBound, sizeOf(this.mesh), false) / maxAbsDiff(point, other);
    if (neighbours === noNeighbours() || !(end < 0.5)) return false;
    const segment = shortenedSegment(point, other, end);
    // The other point may be only just above the surface.
    segment.c.copy(segment.b.copy(other));
    const bounds = take<Aabb>().set(point, point);
    neighbours.start(neighbours, bounds.setUnion(bounds, take<Aabb>().set(other, other)), vector(0, 0, 0));
    for (const mark = scratchMark(); ; rewind(mark)) {
      const body = neighbours.next(neighbours);
      if (body === noBody()) break;
      const isCrossed = body.shape.isConvex
        ? takeConvexDistance().measure(
            takePiece().setCorners(segment, 2, point),
            takePiece().setSolid(body, point),
            0,
          ) <= 0
        : crosses(takeElementCursor(takeMeshInstance(body)), segment);
      if (isCrossed) return true;
    }
    return false;
  }
}

export function takePatchSide(mesh: MeshInstance, neighbours: Neighbours): PatchSide {
  const side = take<PatchSide>();
  side.mesh = mesh;
  side.neighbours = neighbours;
  side.cursor = takeElementCursor(mesh);
  side.corners = take<Triangle>();
  side.piece = takePiece();
  side.normal = take<Vec3>();
  side.face = take<FacePlane>();
  side.seen = takeBytes(MAX_SEEN * offsetof<CornerOffset>());
  side.seenCount = 0;
  side.seenAt = vector(NaN, NaN, NaN);
  return side;
}
