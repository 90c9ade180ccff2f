// The manifold of a contact patch of two meshes (contact-patches.ts): the triangles in the patch's two planes, clipped
// against each other along its normal, as two convex pieces' facets are (convex/manifold.ts).
// A point's id hashes the vertex, edge or face of each mesh that it lies on, by the stored positions of the corners.
// So it does not depend on which triangle at a vertex or edge gave the point, or on which mesh comes first.

import { elementIdByCall, loadCornersByCall } from "../bvh/elements";
import { MeshInstance, sizeOf } from "../bvh/mesh-instance";
import { ContactList, takeContactList } from "../convex/contact-list";
import { hashCode } from "../convex/facet";
import { addClippedContacts } from "../convex/manifold";
import { HEIGHT_ERROR } from "../convex/minkowski";
import { Piece, takePiece } from "../convex/piece";
import { Matrix, takeMatrix } from "../math/matrix";
import { greater, lesser, nextMod3 } from "../math/scalar";
import {
  cross,
  distanceToSegment,
  lerpPoint,
  maxAbsDiff,
  perpendicularTo,
  plusScaled,
  Triangle,
  Vec3,
  vector,
} from "../math/vector";
import { hashCombine } from "../memory/id-table";
import { CONTACT_A, CONTACT_B, CONTACT_CAPACITY_BYTES } from "../memory/results";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { writeWhere } from "../shape/report";
import { ContactPatch } from "./contact-patches";
import { ElementCursor, takeElementCursor } from "./element-cursor";
import { FacePlane } from "./patch-side";

/** Two triangles clip to six points, and rounding may double one at each clipping plane. */
const MAX_CLIPPED: u32 = 16;
/** Points within this many rounding errors of each other, or of a corner or an edge, coincide with it. */
const SPACING_ERRORS: f64 = 64;

function positionCode(point: Vec3): u32 {
  let hash: u64 = 1;
  for (let axis: u32 = 0; axis < 3; axis++)
    hash = hashCombine(hash, rotl<u64>(reinterpret<u64>(point.at(axis) + 0), 32));
  return u32(hash >> 32);
}

/** The code of the corner, edge or face of a loaded triangle that a point lies on. */
function featureCode(mesh: MeshInstance, element: u32, triangle: Piece, point: Vec3, spacing: f64): u32 {
  const stored = take<Triangle>();
  loadCornersByCall(mesh.shape, element, stored);
  for (let k: u32 = 0; k < 3; k++) {
    if (maxAbsDiff(point, triangle.corner(k)) <= spacing) return positionCode(stored.corner(k));
  }
  for (let k: u32 = 0; k < 3; k++) {
    if (distanceToSegment(point, triangle.corner(k), triangle.corner(nextMod3(k))) <= spacing)
      return hashCode(positionCode(stored.corner(k)) + positionCode(stored.corner(nextMod3(k))));
  }
  return hashCode(positionCode(stored.a) + positionCode(stored.b) + positionCode(stored.c));
}

function liesIn(triangle: Piece, plane: FacePlane): bool {
  return plane.contains(triangle.corner(0)) && plane.contains(triangle.corner(1)) && plane.contains(triangle.corner(2));
}

/** Starts a cursor on a box that is given by its half axes and its centre, relative to `origin`. */
function aroundBox(cursor: ElementCursor, axes: Matrix, origin: Vec3, margin: f64): ElementCursor {
  const zero = vector(0, 0, 0);
  return cursor.aroundPiece(takePiece().setBox(axes, zero, vector(1, 1, 1), zero), origin, zero, margin, false);
}

@unmanaged
class PatchClipper {
  a: MeshInstance;
  b: MeshInstance;
  patch: ContactPatch;
  margin: f64;
  /** The rounding error of a length. */
  error: f64;
  deepest: f64;
  list: ContactList;
  /** Takes the points of one pair of triangles. */
  clipped: ContactList;
  corners: Triangle;
  triangleA: Piece;
  triangleB: Piece;

  loadA(element: u32): Piece {
    return this.a.loadPiece(element, this.list.origin, this.corners, this.triangleA);
  }

  loadB(element: u32): Piece {
    return this.b.loadPiece(element, this.list.origin, this.corners, this.triangleB);
  }

  /** Adds a point of A's loaded triangle. */
  add(point: Vec3, depth: f64, elementA: u32, elementB: u32): void {
    const list = this.list;
    const spacing = SPACING_ERRORS * this.error;
    const codeA = featureCode(this.a, elementA, this.triangleA, point, spacing);
    const codeB = featureCode(this.b, elementB, this.triangleB, plusScaled(point, this.patch, depth), spacing);
    this.deepest = greater(this.deepest, depth);
    list.add(point, this.patch, depth, codeA + codeB);
    if (list.count > list.capacity) return;
    const record = changetype<usize>(list.contact(list.count - 1));
    writeWhere(record, list.isSwapped ? CONTACT_B : CONTACT_A, list.first, elementIdByCall(this.a.shape, elementA));
    writeWhere(record, list.isSwapped ? CONTACT_A : CONTACT_B, list.second, elementIdByCall(this.b.shape, elementB));
  }

  /** Clips A's loaded triangle against those of B's plane that it meets when it is swept along the normal. */
  clipTriangle(elementA: u32, cursor: ElementCursor): void {
    const patch = this.patch;
    const clipped = this.clipped;
    const slack = SPACING_ERRORS * this.error + patch.a.crack + patch.b.crack;
    const triangle = this.triangleA;
    // The swept triangle is half of a slanted box, whose base is centred on the midpoint of its second edge.
    const axes = takeMatrix();
    axes.column(0).setDifference(triangle.corner(1), triangle.corner(0), 0.5);
    axes.column(1).setDifference(triangle.corner(2), triangle.corner(0), 0.5);
    axes.column(2).setScaled(patch, 0.5 * (patch.depth + this.margin));
    axes.translation.copy(lerpPoint(triangle.corner(1), triangle.corner(2), 0.5));
    axes.translation.addScaled(patch, 0.5 * (patch.depth - this.margin));
    aroundBox(cursor, axes, this.list.origin, slack);
    for (const mark = scratchMark(); cursor.next(); rewind(mark)) {
      if (!liesIn(this.loadB(cursor.element), patch.b)) continue;
      clipped.count = 0;
      addClippedContacts(this.triangleA, this.triangleB, patch, -this.margin, patch.depth + slack, this.error, clipped);
      for (let i: u32 = 0; i < min(clipped.count, MAX_CLIPPED); i++) {
        this.add(clipped.contact(i).point, clipped.contact(i).depth, elementA, cursor.element);
      }
    }
  }

  /** Finds A's triangles in its plane with a square in that plane, which spans the smaller mesh. */
  clipFaces(): void {
    const plane = this.patch.a;
    if (plane.normal.maxAbs() === 0) return;
    // No chord of a mesh is longer than the three sides of its bounds together.
    const half = 3 * lesser(sizeOf(this.a), sizeOf(this.b)) + this.margin + abs(this.patch.depth);
    const axes = takeMatrix();
    const tangent = perpendicularTo(plane.normal);
    axes.column(0).setScaled(tangent, half);
    axes.column(1).setScaled(cross(tangent, plane.normal), half);
    axes.column(2).setScaled(plane.normal, plane.thicknessAt(half));
    axes.translation.copy(plane);
    const cursorA = aroundBox(takeElementCursor(this.a), axes, this.list.origin, 0);
    const cursorB = takeElementCursor(this.b);
    for (const mark = scratchMark(); cursorA.next(); rewind(mark)) {
      if (liesIn(this.loadA(cursorA.element), plane)) this.clipTriangle(cursorA.element, cursorB);
    }
  }
}

/** Adds up to four points. `a` and `b` are the list's `first` and `second`, and `a` is not retracted. */
export function addPatchManifold(
  a: MeshInstance,
  b: MeshInstance,
  patch: ContactPatch,
  margin: f64,
  list: ContactList,
): void {
  const mark = scratchMark();
  const start = list.count;
  const clipper = take<PatchClipper>();
  const clipped = takeContactList(takeBytes(MAX_CLIPPED * CONTACT_CAPACITY_BYTES), MAX_CLIPPED);
  clipped.first = list.first;
  clipped.second = list.second;
  clipped.isSwapped = false;
  clipped.origin = list.origin;
  clipped.triangle = -1;
  clipper.a = a;
  clipper.b = b;
  clipper.patch = patch;
  clipper.margin = margin;
  clipper.error = HEIGHT_ERROR * (a.coordinateBound + b.coordinateBound);
  clipper.deepest = -Infinity;
  clipper.list = list;
  clipper.clipped = clipped;
  clipper.corners = take<Triangle>();
  clipper.triangleA = takePiece();
  clipper.triangleB = takePiece();
  const spacing = SPACING_ERRORS * clipper.error;
  clipper.clipFaces();
  // Clipping misses the deepest point where two edges or corners meet.
  if (clipper.deepest < patch.depth - spacing - patch.a.crack - patch.b.crack) {
    clipper.loadA(patch.a.element);
    clipper.loadB(patch.b.element);
    clipper.add(patch.a, patch.depth, patch.a.element, patch.b.element);
  }
  list.finishPair(start, spacing);
  rewind(mark);
}
