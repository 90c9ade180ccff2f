// Two children in a canonical order, with a local origin, for a pair query. The order makes the answer the same to the
// bit when A and B are swapped, and puts an element set (such as a mesh) after a convex shape. A child is a body that
// has no parts.
import { elementSetOf, isTriangleSet } from "../bvh/element-set";
import { ContactList } from "../convex/contact-list";
import { Piece } from "../convex/piece";
import { minus, Vec3 } from "../math/vector";
import { KIND_HALF_SPACE, KIND_HULL } from "../memory/records";
import { take } from "../memory/scratch";
import { Body, centreOfBody, sizeOfBody } from "../shape/shape";
import { Solid } from "../shape/solid";

/** Compares two arrays of f64 lexicographically. The sign of the result gives their order. */
function compare(a: usize, b: usize, count: u32): f64 {
  for (let at: u32 = 0; at < count * 8; at += 8) {
    if (load<f64>(a + at) !== load<f64>(b + at)) return load<f64>(a + at) - load<f64>(b + at);
  }
  return 0;
}

/**
 * Orders by kind, and then by bounds (6 f64), radius, vertices and pose. Addresses vary by run. Points and segments come
 * before triangles, since only a second set's seams are filtered. Two sets of triangles stay as they are.
 */
function belongsAfter(a: Body, b: Body): bool {
  const kind = a.shape.kind;
  if (kind !== b.shape.kind) return kind > b.shape.kind;
  const isSet = a.shape.isElementSet;
  if (isSet) {
    const extraCorners = i32(elementSetOf(a).cornerCount) - i32(elementSetOf(b).cornerCount);
    if (extraCorners !== 0 || elementSetOf(a).hasTriangles) return extraCorners > 0;
  }
  const solidA = changetype<Solid>(a.shape);
  const solidB = changetype<Solid>(b.shape);
  let order = solidA === solidB ? 0 : compare(changetype<usize>(solidA), changetype<usize>(solidB), 6);
  if (order === 0 && !isSet) order = solidA.radius - solidB.radius;
  if (order === 0 && kind === KIND_HULL && solidA !== solidB) {
    const count = solidA.polytope.vertexCount;
    order = f64(count) - f64(solidB.polytope.vertexCount);
    if (order === 0) order = compare(solidA.polytope.vertices, solidB.polytope.vertices, count * 3);
  }
  for (let column = 3; column >= 0 && order === 0; column--) {
    order = compare(changetype<usize>(a.pose.column(column)), changetype<usize>(b.pose.column(column)), 3);
  }
  return order > 0;
}

@unmanaged
export class OrderedPair {
  first: Body;
  second: Body;
  /** Whether `first` is B. */
  isSwapped: bool;
  /** A point of the world near the pair. Pieces are relative to it, to keep their digits. */
  origin: Vec3;

  get hasSet(): bool {
    return this.second.shape.isElementSet;
  }

  get hasTwoSets(): bool {
    return this.first.shape.isElementSet;
  }

  /** Whether the exact tests of two triangles apply. If not, the first set's elements are taken as convex pieces. */
  get hasTwoTriangleSets(): bool {
    return isTriangleSet(this.first.shape) && isTriangleSet(this.second.shape);
  }

  /** Makes this the pair whose contacts a list is given next. @inline */
  startContacts(list: ContactList): void {
    list.first = this.first;
    list.second = this.second;
    list.isSwapped = this.isSwapped;
    list.origin = this.origin;
    list.triangle = -1;
  }

  /** Loads a convex `first` or `second`. A half-space is sized for a partner that moves by up to `travel`. */
  loadPiece(body: Body, travel: f64, out: Piece): Piece {
    if (body.shape.kind !== KIND_HALF_SPACE) return out.setSolid(body, this.origin);
    const partner = body === this.first ? this.second : this.first;
    const centre = minus(centreOfBody(partner), this.origin);
    return out.setHalfSpace(body, this.origin, centre, 2 * sizeOfBody(partner) + travel);
  }
}

/** No more than one may be a half-space. */
export function takeOrderedPair(a: Body, b: Body): OrderedPair {
  const pair = take<OrderedPair>();
  pair.isSwapped = belongsAfter(a, b);
  pair.first = pair.isSwapped ? b : a;
  pair.second = pair.isSwapped ? a : b;
  const anchor = pair.first.shape.kind === KIND_HALF_SPACE ? pair.second : pair.first;
  const mayBeOffCentre = anchor.shape.isElementSet || anchor.shape.kind === KIND_HULL;
  pair.origin = mayBeOffCentre ? centreOfBody(anchor) : anchor.pose.translation;
  return pair;
}
