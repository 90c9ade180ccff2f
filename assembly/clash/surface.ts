// Tessellates the surface of a child (a body without parts) into flat patches for a `PatchVisitor`. A curved surface is
// subdivided wherever the query asks for a finer patch. A rounded shape is a core grown by a radius. Some patches may
// lie inside it, which does no harm, since every query is about the whole solid.

import { takeMeshInstance } from "../bvh/mesh-instance";
import { CORNERS, isCylinderOrCone, Piece, takePiece } from "../convex/piece";
import { takeMatrix } from "../math/matrix";
import { greater, lerp, lesser } from "../math/scalar";
import { cross, minus, perpendicularTo, plus, plusScaled, Triangle, times, Vec3, vector } from "../math/vector";
import { KIND_BOX, KIND_CONE, KIND_HALF_SPACE, KIND_HULL } from "../memory/records";
import { rewind, scratchMark, take } from "../memory/scratch";
import { Aabb } from "../shape/aabb";
import { PackedLists } from "../shape/polytope";
import { Body } from "../shape/shape";
import { capCountOf, isBuriedCap, loadCap, takeExposed } from "./mesh-boundary";
import { takeCursorNear } from "./overlap-bound";
import { takePatch } from "./patch";
import { PatchVisitor } from "./patch-visitor";

/** An arc of this many radians is within 1e-7 radii of its chord, and counts as flat. */
const FINEST_ANGLE: f64 = 8e-4;
/**
 * So does an arc that is within this fraction of a distance's rounding error, which is as far as its ends may be off.
 * Finer patches would collapse to points, and a query that weighs the chord error against their size would accept none.
 */
const FINEST_ERROR: f64 = 1.0 / 4;
/** In rounding errors. A wall meets a mesh only along a segment that is longer than one. */
const LEAST_RADIUS_ERRORS: f64 = 32;

/** A surface of revolution: a sphere, or a band between two circles, such as a disc or the side of a cone. */
@unmanaged
class RevolvedSurface {
  query: PatchVisitor;
  centre: Vec3;
  /** The two semi-axes of a circle of radius 1, in the world. */
  first: Vec3;
  second: Vec3;
  axis: Vec3;
  isSphere: bool;
  // A band's radii, and its heights along the axis.
  fromRadius: f64;
  toRadius: f64;
  fromHeight: f64;
  toHeight: f64;

  /** `along` runs from 0 to π, pole to pole or across the band. `around` is the angle about the axis, in radians. */
  pointAt(along: f64, around: f64): Vec3 {
    const radius = this.isSphere ? Math.sin(along) : lerp(this.fromRadius, this.toRadius, along / Math.PI);
    const height = this.isSphere ? Math.cos(along) : lerp(this.fromHeight, this.toHeight, along / Math.PI);
    const offset = times(this.axis, height).addScaled(this.first, radius * Math.cos(around));
    return plus(this.centre, offset.addScaled(this.second, radius * Math.sin(around)));
  }

  /** Subdivides as needed. An arc of angle a is within a² / 8 radii of its chord, and a sphere curves both ways. */
  visitPatch(along: f64, around: f64, angle: f64): void {
    const mark = scratchMark();
    const end = this.isSphere ? along + angle : Math.PI;
    const patch = takePatch().add(this.pointAt(along, around));
    // A corner on the axis is there only once.
    if (this.isSphere ? along > 0 : this.fromRadius > 0) patch.add(this.pointAt(along, around + angle));
    patch.add(this.pointAt(end, around + angle)).add(this.pointAt(end, around));
    const radius = greater(this.first.length(), this.second.length());
    const sagitta = (radius * angle * angle) / (this.isSphere ? 4 : 8);
    const chordError = angle > FINEST_ANGLE && sagitta > FINEST_ERROR * this.query.deepest.rounding ? sagitta : 0;
    const isDone = this.query.visit(patch, chordError) || chordError === 0;
    rewind(mark);
    for (let part = 0; part < (this.isSphere ? 4 : 2) && !isDone; part++) {
      this.visitPatch(along + (f64(part >> 1) * angle) / 2, around + (f64(part & 1) * angle) / 2, angle / 2);
    }
  }

  visitAll(): void {
    for (let part = 0; part < (this.isSphere ? 8 : 4); part++) {
      this.visitPatch((f64(part >> 2) * Math.PI) / 2, (f64(part & 3) * Math.PI) / 2, Math.PI / 2);
    }
  }

  visitBand(fromRadius: f64, fromHeight: f64, toRadius: f64, toHeight: f64): void {
    this.isSphere = false;
    this.fromRadius = fromRadius;
    this.fromHeight = fromHeight;
    this.toRadius = toRadius;
    this.toHeight = toHeight;
    this.visitAll();
  }

  /** The cylinder of a radius round a segment, without its caps, or the sphere round a point if the ends are equal. */
  visitRounding(from: Vec3, to: Vec3, radius: f64): void {
    this.isSphere = from.equals(to);
    this.centre = from;
    this.axis = this.isSphere ? vector(0, radius, 0) : minus(to, from);
    const across = perpendicularTo(this.axis);
    this.first = times(across, radius);
    const along = take<Vec3>().copy(this.axis);
    along.normalize();
    this.second = times(cross(across, along), radius);
    if (this.isSphere) this.visitAll();
    else this.visitBand(1, 0, 1, 1);
  }
}

/** The number of corners of the core of a hull, a capsule or a sphere, or of a box. */
export function cornerCountOf(piece: Piece): u32 {
  if (piece.kind === KIND_HULL) return piece.polytope.vertexCount;
  assert(piece.kind === CORNERS || piece.kind === KIND_BOX);
  return piece.kind === CORNERS ? piece.cornerCount : 8;
}

export function cornerOf(piece: Piece, index: u32): Vec3 {
  if (piece.kind === CORNERS) return piece.corner(index);
  if (piece.kind === KIND_HULL) return piece.pose.transformPoint(take<Vec3>().copy(piece.polytope.vertex(index)));
  assert(piece.kind === KIND_BOX);
  return piece.pose.transformPoint(vector(index & 1 ? 1 : -1, index & 2 ? 1 : -1, index & 4 ? 1 : -1));
}

/** Each face of a box, as an octal digit for each of its corners. A digit's bits 0, 1 and 2 mean +x, +y and +z. */
const BOX_FACES = memory.data<u16>([0o2310, 0o6754, 0o4510, 0o6732, 0o4620, 0o5731]);

/** The faces of a box or a hull as fans of triangles, moved outward by the radius. */
function visitFaces(query: PatchVisitor, piece: Piece): void {
  const isBox = piece.kind === KIND_BOX;
  const faces = isBox ? changetype<PackedLists>(0) : piece.polytope.faces;
  const inverse = takeMatrix();
  const faceCount: u32 = isBox ? 6 : piece.polytope.faceCount;
  const mark = scratchMark();
  inverse.setInverse(piece.pose, 1);
  for (let face: u32 = 0; face < faceCount; face++) {
    const cornerCount: u32 = isBox ? 4 : faces.length(face);
    for (let k: u32 = 2; k < cornerCount; k++, rewind(mark)) {
      const outward = isBox ? vector(0, 0, 0) : inverse.transposeTimes(piece.polytope.faceNormal(face));
      const patch = takePatch();
      outward.normalize();
      for (let i: u32 = 0; i < 3; i++) {
        const place = i === 0 ? 0 : k + i - 2;
        const index = isBox
          ? (u32(load<u16>(BOX_FACES + 2 * face)) >> (3 * place)) & 7
          : faces.item(faces.first(face) + place);
        patch.add(plusScaled(cornerOf(piece, index), outward, piece.radius));
      }
      query.visit(patch, 0);
    }
  }
}

/** The spheres round a core's corners, and the cylinders round its edges. A core without faces has no other surface. */
function visitRoundings(surface: RevolvedSurface, piece: Piece): void {
  const count = cornerCountOf(piece);
  const mark = scratchMark();
  for (let index: u32 = 0; index < count; index++, rewind(mark)) {
    const corner = cornerOf(piece, index);
    surface.visitRounding(corner, corner, piece.radius);
    const edges = count > 2 ? piece.polytope.neighbours.length(index) : 1;
    const inner = scratchMark();
    for (let k: u32 = 0; k < edges; k++, rewind(inner)) {
      const other = count > 2 ? piece.polytope.neighbours.item(piece.polytope.neighbours.first(index) + k) : 0;
      if (other < index) surface.visitRounding(corner, cornerOf(piece, other), piece.radius);
    }
  }
}

function visitConvex(query: PatchVisitor, child: Body): void {
  const piece = takePiece().setSolid(child, vector(0, 0, 0));
  const surface = take<RevolvedSurface>();
  const hasFaces = piece.kind === KIND_BOX || (piece.kind === KIND_HULL && piece.polytope.faceCount > 0);
  surface.query = query;
  if (hasFaces) visitFaces(query, piece);
  if (piece.kind === CORNERS || piece.kind === KIND_HULL) {
    // A bare segment has no wall that could cross another, so it gets a radius that is above rounding.
    const leastRadius = lesser(LEAST_RADIUS_ERRORS * query.deepest.rounding, query.deepest.tolerance / 8);
    if (!hasFaces) piece.radius = greater(piece.radius, leastRadius);
    if (piece.radius > 0) visitRoundings(surface, piece);
  } else if (!hasFaces) {
    assert(isCylinderOrCone(piece.kind));
    surface.centre = piece.pose.translation;
    surface.first = piece.pose.column(0);
    surface.axis = piece.pose.column(1);
    surface.second = piece.pose.column(2);
    surface.visitBand(0, -1, 1, -1);
    surface.visitBand(1, -1, f64(piece.kind !== KIND_CONE), 1);
    if (piece.kind !== KIND_CONE) surface.visitBand(0, 1, 1, 1);
  }
}

/** A mesh skips the triangles that are not near the bounds of `around`. A half-space has no patches. */
export function visitSurface(query: PatchVisitor, child: Body, around: Body): void {
  const mark = scratchMark();
  if (child.shape.isElementSet) {
    const bounded = changetype<Aabb>(around.shape).isUnbounded ? child : around;
    const instance = takeMeshInstance(child);
    const cursor = takeCursorNear(takeExposed(instance), bounded, query.limit);
    const corners = take<Triangle>();
    for (const inner = scratchMark(); !query.isDone && cursor.next(); rewind(inner)) {
      cursor.instance.loadTriangle(cursor.element, corners);
      query.visit(takePatch().add(corners.a).add(corners.b).add(corners.c), 0);
    }
    for (let cap: u32 = 0, inner = scratchMark(); !query.isDone && cap < capCountOf(instance); cap++, rewind(inner)) {
      if (isBuriedCap(instance, loadCap(instance, cap, corners))) continue;
      query.visit(takePatch().add(corners.a).add(corners.b).add(corners.c), 0);
    }
  } else if (child.shape.kind !== KIND_HALF_SPACE) {
    visitConvex(query, child);
  }
  rewind(mark);
}
