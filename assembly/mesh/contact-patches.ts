// Finds where two meshes touch or nearly touch: the local minima of their distance. Each becomes a "patch": a normal,
// and the plane of a face of each mesh, which patch-manifolds.ts then clips against each other.
// 1. Measure each nearby pair of triangles, for its closest points and their normal.
// 2. Find each mesh's triangles at its point, by position, so that soups and T-junctions work. If one of them rises
//    towards the other mesh, the normal comes from an internal (flat or concave) edge or is no minimum. Drop it.
// 3. Drop a pair that has another surface between its points.
// 4. Of the triangles at each point, take the one that faces the normal best. Pairs with the same normal on the same
//    two planes are one patch.
// Mesh A may have been "retracted": moved out of B by a short translation. Depths and planes are those before the move.
// Triangles that still cross give their own penetration normal, if it passes step 2.

import { MeshInstance, sizeOf, takeMeshInstance } from "../bvh/mesh-instance";
import { ConvexDistance, takeConvexDistance } from "../convex/distance";
import { gapAlong, Piece, takePiece } from "../convex/piece";
import { greater, lesser, ROUNDOFF } from "../math/scalar";
import { lerpPoint, maxAbsDiff, maxOffset, minus, plus, reversed, Triangle, Vec3, vector } from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { unitNormal } from "../predicates/orientation";
import { NearestPoint, nearestOnTriangle } from "../primitives/point-triangle";
import { Aabb } from "../shape/aabb";
import { Body, coordinateBoundOf, sizeOfBody } from "../shape/shape";
import { crackWidth } from "./crack-width";
import { ElementCursor, takeElementCursor } from "./element-cursor";
import { crackOf } from "./joined-meshes";
import { visitNearPairs } from "./near-pairs";
import { Neighbours, noBody, noNeighbours } from "./neighbours";
import { visitVoronoiPairs } from "./voronoi-pairs";

/** Beyond this many, a new patch replaces the shallowest. */
const MAX_PATCHES: u32 = 256;
/** The error of a normal between closest points, in radians. */
const NORMAL_ERROR: f64 = 1e-7;
/** Normals, and planes, within about this angle count as one. It covers a plane whose vertices are rounded to f32. */
const COPLANAR_ANGLE: f64 = 1e-4;
/**
 * The pairs within a distance grow as its fourth power. So a patch is left out if the retraction opens a gap there of
 * more than the margin and this many of the coarser mesh's triangles. The deepest patches have no gap.
 */
const REACH_TRIANGLES: f64 = 2;
/** A search that meets more pairs than MIN_PAIRS, plus this many for each triangle of A, goes on by Voronoi regions. */
const PAIRS_PER_TRIANGLE: f64 = 2;
const MIN_PAIRS: f64 = 1024;
/** The error of a point on a posed triangle, relative to the coordinates. */
const POINT_ERROR: f64 = 64 * ROUNDOFF;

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

const PLANE_BYTES: u32 = 64;

/** As a Vec3, it is the unit normal that pushes A out of B. The two planes follow its fields. */
@unmanaged
export class ContactPatch extends Vec3 {
  depth: f64;

  get a(): FacePlane {
    return changetype<FacePlane>(changetype<usize>(this) + offsetof<ContactPatch>());
  }

  get b(): FacePlane {
    return changetype<FacePlane>(changetype<usize>(this.a) + PLANE_BYTES);
  }
}
const PATCH_BYTES: u32 = 32 + 2 * PLANE_BYTES;

/** Roughly the width of a triangle, if they are alike and cover the bounds. */
function triangleSize(mesh: MeshInstance): f64 {
  return sizeOf(mesh) / sqrt(f64(mesh.shape.elementCount));
}

/** A segment less the fraction `end` at each end, as a triangle without area. */
function shortenedSegment(from: Vec3, to: Vec3, end: f64): Triangle {
  const segment = take<Triangle>();
  segment.a.copy(lerpPoint(from, to, end));
  segment.c.copy(segment.b.copy(lerpPoint(to, from, end)));
  return segment;
}

function crosses(cursor: ElementCursor, segment: Triangle): bool {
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
class PatchSide {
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
    neighbours.start(neighbours, take<Aabb>().set(point, point).grow(this.face.crack));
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

  /** Steps 2 and 4: whether no triangle at the face's point rises along `outward`. It sets the face's normal. */
  isExtreme(outward: Vec3, origin: Vec3, isApart: bool): bool {
    const normal = this.face.normal.copy(this.normal);
    // Across a gap, a triangle's own normal is never that of an edge.
    if (isApart && abs(normal.dot(outward)) >= 1 - 8 * ROUNDOFF) return true;
    const point = plus(this.face, origin);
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
    const bounds = take<Aabb>().set(point, point);
    neighbours.start(neighbours, bounds.setUnion(bounds, take<Aabb>().set(other, other)));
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

function takePatchSide(mesh: MeshInstance, neighbours: Neighbours): PatchSide {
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

@unmanaged
export class ContactPatches {
  margin: f64;
  /** The widest gap, after the retraction, at which patches are looked for. */
  reach: f64;
  origin: Vec3;
  retraction: Vec3;
  a: PatchSide;
  b: PatchSide;
  gap: ConvexDistance;
  records: usize;
  count: u32;
  /** How many more pairs the plain search may visit. */
  pairsLeft: f64;
  /** Whether a patch of triangles that meet has one mesh behind the other's face, by its winding. */
  hasPatchFromBehind: bool;

  patch(index: u32): ContactPatch {
    return changetype<ContactPatch>(this.records + index * PATCH_BYTES);
  }

  /** The patch that the current pair's points lie on, or `count`. */
  findPatch(normal: Vec3): u32 {
    const onA = minus(this.a.face, this.retraction);
    for (let i: u32 = 0; i < this.count; i++) {
      const patch = this.patch(i);
      if (maxAbsDiff(patch, normal) <= COPLANAR_ANGLE && patch.a.contains(onA) && patch.b.contains(this.b.face))
        return i;
    }
    return this.count;
  }

  shallowest(): u32 {
    let index: u32 = 0;
    for (let i: u32 = 1; i < this.count; i++) if (this.patch(i).depth < this.patch(index).depth) index = i;
    return index;
  }

  /** Leaves one patch, without faces: the deepest point, with another normal. */
  keepDeepestPoint(normal: Vec3): void {
    const kept = this.patch(0);
    for (let i: u32 = 1; i < this.count; i++) {
      if (this.patch(i).depth > kept.depth) memory.copy(this.records, changetype<usize>(this.patch(i)), PATCH_BYTES);
    }
    this.count = min(this.count, 1);
    kept.copy(normal);
    kept.a.normal.set(0, 0, 0);
  }

  /** Step 3. */
  isHidden(): bool {
    const from = plus(this.a.face, this.origin);
    const to = plus(this.b.face, this.origin);
    // The segment stops short of its own two triangles.
    const end = (POINT_ERROR * (this.a.mesh.coordinateBound + this.b.mesh.coordinateBound)) / maxAbsDiff(from, to);
    if (!(end < 0.5)) return false;
    const segment = shortenedSegment(from, to, end);
    return crosses(this.a.cursor, segment) || crosses(this.b.cursor, segment) || this.b.isUnderNeighbour(to, from);
  }

  isRefuted(normal: Vec3): bool {
    return this.a.isKnownToRise(reversed(normal)) || this.b.isKnownToRise(normal);
  }

  areExtreme(normal: Vec3, isApart: bool): bool {
    if (!isApart && this.isRefuted(normal)) return false;
    // B first, since the Voronoi regions have already filtered for A.
    return this.b.isExtreme(normal, this.origin, isApart) && this.a.isExtreme(reversed(normal), this.origin, isApart);
  }

  /** Steps 2 to 4, for the measured pair and a normal along which its gap is its distance. */
  offer(normal: Vec3, isApart: bool): bool {
    const error = this.gap.roundingError;
    const depth = normal.dot(this.retraction) - gapAlong(this.a.piece, this.b.piece, normal);
    if (depth < -this.margin - error) return false;
    let index = this.findPatch(normal);
    if (index === MAX_PATCHES) index = this.shallowest();
    if (index < this.count && depth <= this.patch(index).depth + error) return true;
    // Where two flat faces coincide, either side would do, so the rims of the common area must decide.
    if (!isApart && (this.isRefuted(normal) || this.areExtreme(reversed(normal), false))) return false;
    if (!this.areExtreme(normal, isApart) || (isApart && this.isHidden())) return false;
    const patch = this.patch(index);
    if (index === this.count) this.count++;
    patch.copy(normal);
    patch.depth = depth;
    patch.a.assign(this.a.face);
    patch.a.addScaled(this.retraction, -1);
    patch.b.assign(this.b.face);
    if (!isApart && (this.a.isFromBehind || this.b.isFromBehind)) this.hasPatchFromBehind = true;
    return true;
  }

  visitPair(elementA: u32, elementB: u32): bool {
    this.measurePair(elementA, elementB);
    return --this.pairsLeft > 0;
  }

  /** Step 1. */
  measurePair(elementA: u32, elementB: u32): void {
    const gap = this.gap;
    const a = this.a.load(elementA, this.origin);
    const b = this.b.load(elementB, this.origin);
    if (gap.measureSigned(a, b, this.reach) > this.reach + gap.roundingError) return;
    const isApart = gap.distance > 4 * gap.roundingError;
    gap.findPoints();
    this.a.setPoint(gap.pointA, this.origin);
    this.b.setPoint(gap.pointB, this.origin);
    a.faceNormal(this.a.normal);
    b.faceNormal(this.b.normal);
    // A face normal that does as well is more accurate. Triangles that only touch have many normals, so try each.
    for (let k = 0; k < 4; k++) {
      const face = k < 2 ? this.b.normal : this.a.normal;
      const normal = k & 1 ? reversed(face) : face;
      if (normal.maxAbs() === 0 || gapAlong(a, b, normal) < gap.distance - 4 * gap.roundingError) continue;
      if (isApart && normal.dot(gap.normal) < 0.5) continue;
      if (this.offer(normal, isApart) || isApart) return;
    }
    this.offer(gap.normal, isApart);
  }

  /** Finds the patches with a gap of up to `margin`. Mesh `a` has been moved by `retraction`. `neighbours` are B's. */
  find(a: MeshInstance, b: MeshInstance, neighbours: Neighbours, retraction: Vec3, margin: f64): void {
    const mark = scratchMark();
    const rounding = POINT_ERROR * (a.coordinateBound + b.coordinateBound);
    this.a = takePatchSide(a, noNeighbours());
    this.b = takePatchSide(b, neighbours);
    this.retraction = retraction;
    this.margin = margin;
    this.reach = margin + lesser(retraction.length(), REACH_TRIANGLES * greater(triangleSize(a), triangleSize(b)));
    this.count = 0;
    this.hasPatchFromBehind = false;
    // Within the width of a triangle, those regions leave out little.
    this.pairsLeft =
      this.reach > triangleSize(b) ? MIN_PAIRS + PAIRS_PER_TRIANGLE * f64(a.shape.elementCount) : Infinity;
    visitNearPairs<ContactPatches>(this, a, b, this.reach + rounding);
    if (this.pairsLeft <= 0) visitVoronoiPairs<ContactPatches>(this, a, b, this.reach + rounding);
    rewind(mark);
  }
}

export function takeContactPatches(origin: Vec3): ContactPatches {
  const patches = take<ContactPatches>();
  patches.origin = origin;
  patches.gap = takeConvexDistance();
  patches.records = takeBytes(MAX_PATCHES * PATCH_BYTES);
  patches.count = 0;
  return patches;
}
