// A cursor over the flat faces near a point or a segment, of one body and its neighbours, as a convex piece sees them.
// A triangle is a face from either side. A solid has only the faces that the piece's centre is in front of, so one
// that surrounds the centre has none. Positions are those at `time`, relative to the pair's origin.
// It hands out the body's own faces first, from the mesh's BVH or the solid, and then those of each neighbour.
// A "crack" is the gap that rounding may open between flush faces (crack-width.ts).
import { elementSetOf } from "../bvh/element-set";
import { takeMeshInstance } from "../bvh/mesh-instance";
import { takeConvexDistance } from "../convex/distance";
import { takeFacet } from "../convex/facet";
import { MovingPiece, takeMovingPiece } from "../convex/moving-piece";
import { CORNERS, Piece, takePiece } from "../convex/piece";
import { Matrix } from "../math/matrix";
import { RigidMotion } from "../math/rigid-motion";
import { greater, lesser, ROUNDOFF } from "../math/scalar";
import {
  cross,
  lerpPoint,
  maxAbsDiff,
  minus,
  plus,
  reversed,
  Triangle,
  times,
  unitAxis,
  Vec3,
  vector,
  vectorAt,
} from "../math/vector";
import { KIND_BOX, KIND_CONE, KIND_CYLINDER, KIND_HALF_SPACE, KIND_HULL } from "../memory/records";
import { rewind, scratchMark, take } from "../memory/scratch";
import { NearestPoint, nearestOnTriangle } from "../primitives/point-triangle";
import { Aabb } from "../shape/aabb";
import { Body, coordinateBoundOf } from "../shape/shape";
import { F64_CRACK } from "./crack-width";
import { ElementCursor, takeElementCursor } from "./element-cursor";
import { MovingMesh, takeMovingMesh } from "./moving-mesh";
import { Neighbours, noBody, noNeighbours } from "./neighbours";

/** Normals within about this angle, in radians, of each other differ only by f64 rounding. */
export const SAME_ANGLE: f64 = 1e-9;

/** A triangle's normal on the side of a point, or along `fallback` if the point is in its plane. False if no area. */
export function normalTowards(triangle: Piece, point: Vec3, fallback: Vec3, out: Vec3): bool {
  if (!triangle.faceNormal(out)) return false;
  const offset = minus(point, triangle.corner(0));
  const height = out.dot(offset);
  if ((abs(height) > 16 * ROUNDOFF * offset.maxAbs() ? height : out.dot(fallback)) < 0) out.copy(reversed(out));
  return true;
}

function isAbove(corner: Vec3, point: Vec3, normal: Vec3, slack: f64): bool {
  const offset = minus(corner, point);
  return normal.dot(offset) > SAME_ANGLE * offset.maxAbs() + slack;
}

/** Whether a corner of a triangle lies above the plane through a point. */
export function triangleRisesAbove(triangle: Piece, point: Vec3, normal: Vec3, slack: f64): bool {
  for (let k: u32 = 0; k < 3; k++) if (isAbove(triangle.corner(k), point, normal, slack)) return true;
  return false;
}

/** A solid with a radius is rounded at every edge, so none of its faces can be flush with another. */
export function flatFaceCount(solid: Piece): u32 {
  if (solid.radius > 0) return 0;
  if (solid.kind === KIND_HULL) return solid.polytope.facetCount;
  return solid.kind === KIND_BOX ? 6 : solid.kind === KIND_CYLINDER ? 2 : solid.kind === KIND_CONE ? 1 : 0;
}

export function noMesh(): MovingMesh {
  return changetype<MovingMesh>(0);
}

@unmanaged
export class FaceCursor {
  /** The body: a mesh, or if that is `noMesh()`, a solid. Its neighbours share its motion. */
  ownMesh: MovingMesh;
  ownBody: Body;
  neighbours: Neighbours;
  motion: RigidMotion;
  origin: Vec3;
  time: f64;
  /** The centre of the piece, and the side that it sees if that lies in a triangle's plane. */
  centre: Vec3;
  side: Vec3;
  /** If the piece is a triangle of a mesh, the centre of that mesh, which stands in for its own. Otherwise 0. */
  meshCentre: Vec3;
  /** A point of the body, and where in the world it was at time 0, which is when the trees are valid. */
  anchor: Vec3;
  startAnchor: Vec3;
  /** The widest crack that the body's own rounding can open. */
  ownCrack: f64;

  // What `next` found: the piece that has the face, a point of the face, and its unit normal, which is zero if it has
  // no area. A triangle's normal is valid only after `findNormal`.
  piece: Piece;
  point: Vec3;
  normal: Vec3;
  crack: f64;
  isOwn: bool;
  /** A triangle's id in its mesh. */
  id: u32;

  // The search: a segment in the world at time 0.
  from: Vec3;
  to: Vec3;
  /** How much further than the crack from the segment the body's own triangles are wanted. */
  radius: f64;
  /** The most triangles, or BVH leaves, that one search has met. While that is above `maxFaces`, searches end at once. */
  mostFaces: u32;
  maxFaces: u32;
  faceCount: u32;
  /** The fraction of the segment along which neighbours have been sought. */
  searched: f64;
  /** Whether the next face comes from a solid, and not from a mesh. */
  isSolid: bool;
  index: u32;
  moving: MovingPiece;
  mesh: MovingMesh;
  elements: ElementCursor;
  cofactors: Matrix;
  /** The scratch marks below and above the records of the current body. */
  searchMark: usize;
  bodyMark: usize;

  toStart(point: Vec3): Vec3 {
    const offset = minus(point, this.anchor);
    const motion = this.motion;
    return plus(this.startAnchor, motion.angle > 0 ? motion.rotationAt(this.time).transposeTimes(offset) : offset);
  }

  /** Starts on the faces near a segment. `next` frees all that is taken after this call. */
  start(from: Vec3, to: Vec3): FaceCursor {
    const mesh = this.ownMesh;
    this.from = this.toStart(from);
    this.to = from === to ? this.from : this.toStart(to);
    this.faceCount = 0;
    this.isOwn = true;
    this.crack = this.ownCrack;
    this.searchMark = scratchMark();
    if (mesh === noMesh()) this.openSolid(this.ownBody);
    else this.openMesh(mesh);
    this.bodyMark = scratchMark();
    return this;
  }

  openMesh(mesh: MovingMesh): void {
    this.isSolid = false;
    this.mesh = mesh;
    this.elements = takeElementCursor(mesh.start).aroundSegment(
      this.from,
      this.to,
      this.crack + (this.isOwn ? this.radius : 0),
    );
    this.elements.maxLeaves = this.maxFaces;
  }

  openSolid(body: Body): void {
    const piece = this.moving.piece;
    if (body.shape.kind === KIND_HALF_SPACE) {
      const centre = minus(this.toStart(this.centre), this.origin);
      piece.setHalfSpace(body, this.origin, centre, 2 * minus(this.from, this.toStart(this.centre)).length());
    } else piece.setSolid(body, this.origin);
    const facet = takeFacet();
    facet.piece = this.piece = this.moving.setMotion(this.motion, this.origin).setTime(this.time);
    this.cofactors = facet.takeCofactors();
    this.isSolid = true;
    this.index = 0;
  }

  /**
   * A face of another body counts only if it is flush with this body, and either the segment crosses it, or it lies
   * right over the segment's start, and so within this body's diameter of that. So the search takes the segment's AABB
   * only that far, and then the rest of the segment itself. The whole AABB could hold most tiles of a floor.
   */
  startNeighbours(): void {
    const bounds = take<Aabb>();
    const reach =
      this.from === this.to ? 0 : minus(bounds.setAround(this.ownBody).grow(this.ownCrack).max, bounds.min).length();
    for (let axis: u32 = 0; axis < 3; axis++) {
      bounds.min.setAt(axis, greater(lesser(this.from.at(axis), this.to.at(axis)), this.from.at(axis) - reach));
      bounds.max.setAt(axis, lesser(greater(this.from.at(axis), this.to.at(axis)), this.from.at(axis) + reach));
    }
    this.neighbours.start(this.neighbours, bounds.grow(this.ownCrack), vector(0, 0, 0));
    this.searched = this.from === this.to ? 1 : reach / maxAbsDiff(this.from, this.to);
  }

  nextNeighbour(): Body {
    const neighbours = this.neighbours;
    const body = neighbours.next(neighbours);
    if (body !== noBody() || !(this.searched < 1)) return body;
    const rest = lerpPoint(this.from, this.to, this.searched);
    neighbours.start(neighbours, take<Aabb>().set(rest, rest).grow(this.ownCrack), minus(this.to, rest));
    this.searched = 1;
    return neighbours.next(neighbours);
  }

  openNeighbour(): bool {
    if (this.neighbours === noNeighbours()) return false;
    rewind(this.searchMark);
    if (this.isOwn) this.startNeighbours();
    this.isOwn = false;
    for (let body = this.nextNeighbour(); body !== noBody(); body = this.nextNeighbour()) {
      if (body.coincidesWith(this.ownBody)) continue;
      if (body.shape.isElementSet && !elementSetOf(body).hasTriangles) continue;
      this.crack = greater(this.ownCrack, F64_CRACK * coordinateBoundOf(body));
      if (body.shape.isConvex) this.openSolid(body);
      else {
        const instance = takeMeshInstance(body);
        this.openMesh(takeMovingMesh(instance, instance, this.motion, this.origin));
      }
      this.bodyMark = scratchMark();
      return true;
    }
    return false;
  }

  nextOfSolid(): bool {
    const solid = this.piece;
    const handedness: f64 = this.cofactors.column(0).dot(solid.pose.column(0)) < 0 ? -1 : 1;
    for (const count = flatFaceCount(solid); this.index < count; rewind(this.bodyMark)) {
      const face = this.index++;
      const isHull = solid.kind === KIND_HULL;
      const polytope = solid.polytope;
      // The faces of the other solids are at -y, +y, -z, +z, -x and +x, in this order.
      const local = isHull
        ? vectorAt(polytope.facetNormals, face)
        : times(unitAxis((1 + face / 2) % 3), face & 1 ? 1 : -1);
      this.point.copy(isHull ? polytope.vertex(polytope.facetBoundaries.firstItem(face)) : local);
      solid.pose.transformPoint(this.point);
      this.normal.setScaled(this.cofactors.transformVector(local), handedness);
      if (this.normal.dot(minus(this.centre, this.point)) > 0 && this.normal.normalize()) return true;
    }
    return false;
  }

  /** The thin triangles of a fan have AABBs that overlap, so a search may open many leaves and meet few of them. */
  nextElement(): bool {
    const isFound = this.elements.next();
    this.mostFaces = max(this.mostFaces, this.elements.leafCount);
    return isFound;
  }

  countFace(): bool {
    this.mostFaces = max(this.mostFaces, ++this.faceCount);
    return this.mostFaces <= this.maxFaces;
  }

  next(): bool {
    do {
      rewind(this.bodyMark);
      if (this.isSolid) {
        if (this.nextOfSolid()) return true;
      } else if (this.nextElement()) {
        this.id = this.elements.id;
        this.piece = this.mesh.loadElement(this.elements.element, this.moving).setTime(this.time);
        return this.countFace();
      }
    } while (this.openNeighbour());
    return false;
  }

  /** Makes `normal` and `point` valid. Returns false for a triangle without area. */
  findNormal(): bool {
    if (this.isSolid) return true;
    this.point.copy(this.piece.corner(0));
    return normalTowards(this.piece, this.centre, this.side, this.normal);
  }

  /** About the least width of the face, or Infinity for a solid, whose faces rounding does not tilt by much. */
  faceSize(): f64 {
    if (this.piece.kind !== CORNERS) return this.piece.kind === KIND_HULL ? this.piece.inradius() : Infinity;
    const first = minus(this.piece.corner(1), this.piece.corner(0));
    const second = minus(this.piece.corner(2), this.piece.corner(0));
    const isFirstLonger = first.maxAbs() > second.maxAbs();
    return cross(isFirstLonger ? second : first, (isFirstLonger ? first : second).toUnit()).length();
  }

  /** The distance from the face to a point, to within a factor of 2 for a solid. */
  distanceTo(point: Vec3): f64 {
    const corners = take<Triangle>();
    if (this.piece.kind === CORNERS) {
      const nearest = take<NearestPoint>();
      for (let k: u32 = 0; k < 3; k++) corners.corner(k).copy(this.piece.corner(k));
      nearestOnTriangle(point, corners, nearest);
      return nearest.distance;
    }
    const height = abs(this.normal.dot(minus(point, this.point)));
    if (height > this.crack) return height;
    for (let k: u32 = 0; k < 3; k++) corners.corner(k).copy(point);
    const gap = takeConvexDistance();
    gap.measure(takePiece().setCorners(corners, 1, vector(0, 0, 0)), this.piece, this.crack);
    return greater(height, gap.distance - gap.roundingError);
  }

  /** Whether a corner of the face lies above the plane through a point. */
  risesAbove(point: Vec3, normal: Vec3, slack: f64): bool {
    if (this.piece.kind === CORNERS) return triangleRisesAbove(this.piece, point, normal, slack);
    const facet = takeFacet().set(this.piece, 1, this.normal);
    for (let k: u32 = 0; k < facet.count; k++) if (isAbove(facet.corner(k), point, normal, slack)) return true;
    return false;
  }
}

export function takeFaceCursor(body: Body, neighbours: Neighbours, motion: RigidMotion, origin: Vec3): FaceCursor {
  const cursor = take<FaceCursor>();
  cursor.ownMesh = noMesh();
  cursor.ownBody = body;
  cursor.neighbours = neighbours;
  cursor.motion = motion;
  cursor.origin = origin;
  cursor.radius = 0;
  cursor.meshCentre = changetype<Vec3>(0);
  cursor.mostFaces = 0;
  cursor.maxFaces = u32.MAX_VALUE;
  cursor.point = take<Vec3>();
  cursor.normal = take<Vec3>();
  cursor.moving = takeMovingPiece();
  return cursor;
}
