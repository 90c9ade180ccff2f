// The contacts of a convex piece with an element set, such as a mesh, whose elements are its triangles.
// 1. Measure the signed distance to each nearby element, which the BVH finds.
// 2. If the normal is active, add the element's manifold. A normal from a seam is not active
//    (seams.ts): replace it with a face normal, and defer the contact. The piece may have seams too, with its
//    neighbours (solid-seams.ts). On those, clip the element along the normal of their surface.
// 3. Add the deferred contacts, clipped along their replacement normals. The depth along those can far exceed the
//    overlap: a box that has sunk into a table top is also deep behind the table's side. So leave out a contact if the
//    deepest active one resolves it, and if a shorter move frees the piece (local-penetration.ts), add that instead.
//    If the seam filter cuts its searches short (fan-cache.ts), the deepest element of all still gets a full one.
// 4. If there is still no contact, add a single point for the deepest deferred one.
import { elementIdByCall } from "../bvh/elements";
import { ContactList, takeContactList } from "../convex/contact-list";
import { ConvexDistance, takeConvexDistance } from "../convex/distance";
import { addClippedContacts, addManifold } from "../convex/manifold";
import { HEIGHT_ERROR } from "../convex/minkowski";
import { MovingPiece, takeMovingPiece } from "../convex/moving-piece";
import { gapAlong, Piece } from "../convex/piece";
import { greater, unitScale } from "../math/scalar";
import { minus, plus, reversed, Vec3, vector } from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { takeElementCursor } from "./element-cursor";
import { takeLocalPenetration } from "./local-penetration";
import { addLowestPoint, isClearOfBoundary } from "./lowest-point";
import { MovingMesh } from "./moving-mesh";
import { noNeighbours } from "./neighbours";
import { SeamFilter, takeMeshSeamFilter } from "./seams";
import { noSolidSeams, SolidSeams } from "./solid-seams";

/** A contact on a seam. As a Vec3, it is the face normal that replaces the contact's. */
@unmanaged
class DeferredContact extends Vec3 {
  /** How far the piece reaches below the plane, and the greatest depth of the clipped points, if that matters. */
  depth: f64;
  clippedDepth: f64;
  error: f64;
  element: u32;
  id: u32;
  isApart: bool;
  isResolved: bool;
}
const DEFERRED_BYTES: u32 = 64;
const MAX_DEFERRED: u32 = 256;
const MAX_SHORTER_MOVES = 8;
/** Depths within this fraction of each other count as equal. That covers a plane whose vertices are rounded to f32. */
const SAME_DEPTH: f64 = 1e-3;

@unmanaged
class MeshContacts {
  piece: Piece;
  mesh: MovingMesh;
  element: MovingPiece;
  seams: SeamFilter;
  solidSeams: SolidSeams;
  gap: ConvexDistance;
  margin: f64;
  list: ContactList;
  /** The deepest active contact so far. */
  depth: f64;
  normal: Vec3;
  deferred: usize;
  deferredCount: u32;
  /** For step 4. Its depth is the true penetration, not the depth along the replacement normal. */
  fallback: DeferredContact;
  fallbackPoint: Vec3;
  hasVisitedDeepest: bool;

  deferredAt(index: u32): DeferredContact {
    return changetype<DeferredContact>(this.deferred + index * DEFERRED_BYTES);
  }

  /** Marks the deferred contacts that are deeper than a push which takes the piece off their triangles. */
  resolveBy(normal: Vec3, depth: f64): void {
    for (let i: u32 = 0; depth > -Infinity && i < this.deferredCount; i++) {
      const contact = this.deferredAt(i);
      const resolved = depth + SAME_DEPTH * abs(depth) + contact.error;
      if (contact.isResolved || contact.depth <= resolved) continue;
      const triangle = this.mesh.loadElement(contact.element, this.element).piece;
      contact.isResolved = -gapAlong(this.piece, triangle, normal) <= resolved;
    }
  }

  /** The unresolved contact with the deepest point, if that is deeper than every active one. Otherwise -1. */
  findDeepest(): i32 {
    const uncounted = takeContactList(0, 0);
    let deepest = -1;
    let depth = greater(0, this.depth) * (1 + SAME_DEPTH);
    for (let i: u32 = 0; i < this.deferredCount; i++) {
      const contact = this.deferredAt(i);
      if (contact.isResolved || contact.isApart || contact.depth <= depth + contact.error) continue;
      if (Number.isNaN(contact.clippedDepth)) {
        const triangle = this.mesh.loadElement(contact.element, this.element).piece;
        contact.clippedDepth = addClippedContacts(this.piece, triangle, contact, 0, Infinity, contact.error, uncounted);
      }
      if (contact.clippedDepth <= depth + contact.error) continue;
      deepest = i;
      depth = contact.clippedDepth;
    }
    return deepest;
  }

  /** Replaces a deferred contact by a shorter move that frees the piece, if there is one. Returns whether there is. */
  replaceByShorterMove(contact: DeferredContact): bool {
    const seams = this.seams;
    const triangle = this.mesh.loadElement(contact.element, this.element).piece;
    this.gap.measureSigned(this.piece, triangle);
    seams.loadAtRest(this.gap, false);
    if (isClearOfBoundary(seams, contact)) return false;
    const local = takeLocalPenetration();
    const gap = local.gap;
    const limit = contact.clippedDepth * (1 - SAME_DEPTH);
    if (!local.find(this.piece, this.mesh, triangle, contact.element, limit, seams.faces.ownCrack)) return false;
    // The move is free of this mesh, but another body may continue it.
    if (this.mesh.neighbours !== noNeighbours() && seams.continuesBeyond(gap)) return false;
    contact.isResolved = true;
    this.resolveBy(gap.normal, -gap.distance);
    if (-gap.distance > this.depth + SAME_DEPTH * abs(this.depth) || this.depth === -Infinity) {
      this.depth = -gap.distance;
      this.normal.copy(gap.normal);
      this.list.triangle = elementIdByCall(this.mesh.start.shape, local.nearestElement(gap.pointB));
      this.list.add(gap.pointA, gap.normal, this.depth, 0);
    }
    return true;
  }

  /** Step 3. Unless it `maySearch` the mesh, it only clips. The caller frees the scratch space. */
  addDeferred(maySearch: bool): void {
    const mark = scratchMark();
    this.resolveBy(this.normal, this.depth);
    for (let moves = 0; maySearch && this.deferredCount > 0 && moves < MAX_SHORTER_MOVES; moves++, rewind(mark)) {
      const index = this.findDeepest();
      if (index < 0 || !this.replaceByShorterMove(this.deferredAt(index))) break;
    }
    let deepest = this.depth;
    // Of the contacts that give points, the one whose plane the piece reaches furthest below.
    let lowest = -1;
    for (let i: u32 = 0; i < this.deferredCount; i++) {
      const contact = this.deferredAt(i);
      if (contact.isResolved) continue;
      const triangle = this.mesh.loadElement(contact.element, this.element).piece;
      this.list.triangle = contact.id;
      const maxDepth: f64 = contact.isApart ? 0 : Infinity;
      const depth = addClippedContacts(this.piece, triangle, contact, -this.margin, maxDepth, contact.error, this.list);
      deepest = greater(deepest, depth);
      if (contact.isApart || depth === -Infinity) continue;
      if (lowest < 0 || contact.depth > this.deferredAt(lowest).depth) lowest = i;
    }
    this.deferredCount = 0;
    if (lowest < 0 || !maySearch) return;
    const contact = this.deferredAt(lowest);
    if (contact.depth <= deepest + contact.error) return;
    this.gap.measureSigned(this.piece, this.mesh.loadElement(contact.element, this.element).piece);
    this.list.triangle = contact.id;
    addLowestPoint(this.seams, this.gap, false, contact, this.list);
  }

  /** A half-space has only its own normal, and touches an element at its corners. */
  addCorners(element: Piece, id: u32): void {
    const mark = scratchMark();
    const pose = this.piece.pose;
    const inward = reversed(pose.column(1));
    const top = plus(pose.translation, pose.column(1));
    const error = HEIGHT_ERROR / unitScale(this.piece.coordinateBound() + element.coordinateBound());
    inward.normalize();
    this.list.triangle = id;
    for (let k: u32 = 0; k < element.cornerCount; k++) {
      const below = inward.dot(minus(element.corner(k), top));
      const depth = element.radius > 0 ? below + element.radius : below;
      if (depth >= -this.margin - error) this.list.add(element.corner(k).addScaled(inward, -below), inward, depth, k);
    }
    rewind(mark);
  }

  /** Makes the measured pair the fallback, if it is the deepest. */
  offerFallback(normal: Vec3, id: u32): void {
    const gap = this.gap;
    if (-gap.distance <= this.fallback.depth) return;
    gap.findPoints();
    this.fallbackPoint.copy(gap.pointB).addScaled(normal, gap.distance);
    this.fallback.copy(normal);
    this.fallback.depth = -gap.distance;
    this.fallback.id = id;
  }

  /** Adds the measured pair's points along the normal of the surface that the piece is part of. */
  addOnSolidSurface(id: u32): void {
    const gap = this.gap;
    const filter = this.solidSeams.filter;
    const normal = reversed(filter.normal);
    const maxDepth: f64 = gap.distance > gap.roundingError ? 0 : Infinity;
    this.list.triangle = id;
    if (-filter.gap > this.depth) this.normal.copy(normal);
    this.depth = greater(this.depth, -filter.gap);
    addClippedContacts(gap.a, gap.b, normal, -this.margin, maxDepth, gap.roundingError, this.list);
    this.offerFallback(normal, id);
  }

  /** Visits the deepest element with a new seam filter, whose search is not cut short. */
  visitDeepest(): void {
    const mark = scratchMark();
    const mesh = this.mesh;
    const cursor = takeElementCursor(mesh.start).aroundPiece(
      this.piece,
      mesh.origin,
      vector(0, 0, 0),
      this.margin,
      false,
    );
    let least: f64 = Infinity;
    let element: u32 = 0;
    let id: u32 = 0;
    while (cursor.next()) {
      const distance = this.gap.measureSigned(
        this.piece,
        mesh.loadElement(cursor.element, this.element).piece,
        this.margin,
      );
      if (distance > least || (distance === least && cursor.id > id)) continue;
      least = distance;
      element = cursor.element;
      id = cursor.id;
    }
    const seams = this.seams;
    this.hasVisitedDeepest = true;
    this.seams = takeMeshSeamFilter(mesh);
    this.visit(element, id);
    this.seams = seams;
    rewind(mark);
  }

  visit(element: u32, id: u32): void {
    const gap = this.gap;
    const other = this.mesh.loadElement(element, this.element).piece;
    if (this.piece.isHalfSpace) {
      this.addCorners(other, id);
      return;
    }
    if (gap.measureSigned(this.piece, other, this.margin) > this.margin + gap.roundingError) return;
    const mark = scratchMark();
    const isActive = this.seams.isActiveNormal(gap, 0);
    if (this.solidSeams !== noSolidSeams() && this.solidSeams.overrides(gap, isActive)) {
      this.addOnSolidSurface(id);
    } else if (isActive) {
      this.list.triangle = id;
      if (-gap.distance > this.depth) this.normal.copy(gap.normal);
      this.depth = greater(this.depth, -gap.distance);
      addManifold(gap, this.margin, this.list);
    } else if (this.seams.gap > -Infinity) {
      const contact = this.deferredAt(this.deferredCount++);
      contact.copy(this.seams.normal);
      contact.depth = -this.seams.gap;
      contact.clippedDepth = NaN;
      contact.isResolved = false;
      contact.error = gap.roundingError;
      contact.element = element;
      contact.id = id;
      contact.isApart = gap.distance > gap.roundingError;
      this.offerFallback(contact, id);
      if (this.deferredCount === MAX_DEFERRED) this.addDeferred(!this.hasVisitedDeepest);
    }
    rewind(mark);
    // In a fan, only the deepest contact can resolve the deferred ones, so it must come before they are added.
    const isDue = this.deferredCount === MAX_DEFERRED - 1 && this.seams.fan.longSearches > 0;
    if (!this.hasVisitedDeepest && (isDue || this.seams.wasCutShort)) this.visitDeepest();
  }
}

/** Adds the contacts at the start of the mesh's motion. The piece is the list's body A. */
export function addMeshContacts(
  piece: Piece,
  mesh: MovingMesh,
  margin: f64,
  list: ContactList,
  solidSeams: SolidSeams = noSolidSeams(),
): void {
  const contacts = take<MeshContacts>();
  const start = list.count;
  contacts.piece = piece;
  contacts.mesh = mesh;
  contacts.element = takeMovingPiece();
  contacts.seams = takeMeshSeamFilter(mesh);
  contacts.solidSeams = solidSeams;
  contacts.gap = takeConvexDistance();
  contacts.margin = margin;
  contacts.list = list;
  contacts.depth = -Infinity;
  contacts.normal = take<Vec3>();
  contacts.deferred = takeBytes(MAX_DEFERRED * DEFERRED_BYTES);
  contacts.deferredCount = 0;
  contacts.hasVisitedDeepest = false;
  contacts.fallback = take<DeferredContact>();
  contacts.fallback.depth = -Infinity;
  contacts.fallbackPoint = take<Vec3>();
  const cursor = takeElementCursor(mesh.start).aroundPiece(piece, mesh.origin, vector(0, 0, 0), margin, false);
  while (cursor.next()) contacts.visit(cursor.element, cursor.id);
  contacts.addDeferred(true);
  if (list.count > start || contacts.fallback.depth === -Infinity) return;
  list.triangle = contacts.fallback.id;
  list.add(contacts.fallbackPoint, contacts.fallback, contacts.fallback.depth, 0);
}
