// 2D contact manifolds. Each pair of convex pieces within the margin gives one or two points, by edge clipping. A piece
// is a convex shape or a single edge, and its core is the piece without its radius.
//
// An edge of a polygon, a polyline or a tile map knows its adjacent edges, and gives only normals that the whole
// outline has there. That prevents ghost collisions at internal vertices (see "Ghost Collisions", box2d.org, 2020).
// seams.ts does the same for the seams between a World's bodies.
// Bodies that overlap too deeply for their edges to tell get the contacts that they would have once pushed out.
import { greater } from "../math/scalar";
import { rewind, scratchMark, take } from "../memory/scratch";
import { KIND_TILES, NO_CONTACTS, RESULT_BYTES } from "../shape-2d/layout";
import { Body, ROUNDING_ERROR } from "../shape-2d/shape";
import { add, dot, isZero, length, maxLane, neg, noMinusZero, over, splat, sub, times } from "../shape-2d/vector";
import { ClippedEdges, QueryResult, SupportEdge, takeClippedEdges } from "./distance-convex";
import { OUTSIDE, partContaining, takeBodiesNear, takePiecePairs } from "./pairs";
import { Piece, SAME_ANGLE, takePiece } from "./piece";
import { pushOut } from "./push-out";
import { innerPoint, NO_SEAMS, Seams, takeTargetSeams } from "./seams";

/** A prime near 2^32 over the golden ratio, whose multiples stay far apart. It hashes two features to one id. */
const GOLDEN: u32 = 0x9e3779b1;

/** @noinline */
function centreOf(piece: Piece): v128 {
  let sum = splat(0);
  for (let i = 0; i < piece.count; i++) sum = add(sum, piece.corner(i).point);
  return over(sum, piece.count);
}

/**
 * The normal with which `piece` pushes `other`, given the one that would separate the two if they were alone. An edge
 * keeps it within the normal cone of a convex vertex, and otherwise uses its face normal. It is zero if the contact
 * belongs to another edge, or is on the open side of a one-way edge. `isApart` means disjoint cores. @noinline
 */
function filterNormal(piece: Piece, other: Piece, normal: v128, isApart: bool): v128 {
  if (!piece.isEdge) return normal;
  const edge = piece.corner(0);
  const shape = piece.body.shape;
  let face = over(edge.outward, edge.length);
  const height = dot(isApart || other.isEdge ? normal : sub(centreOf(other), edge.point), face);
  if (!shape.isSolidOutline && height < 0) face = neg(face);
  const ahead = dot(normal, edge.along);
  const adjacent = ahead > 0 ? piece.after : piece.before;
  const isConvex =
    dot(adjacent, face) < -SAME_ANGLE || (dot(adjacent, edge.along) * ahead < 0 && dot(adjacent, face) <= SAME_ANGLE);
  if (abs(ahead) > SAME_ANGLE && isConvex) {
    if (dot(normal, adjacent) > SAME_ANGLE) return splat(0);
  } else {
    if (shape.isSolidOutline && height < 0 && dot(normal, face) < 1 - SAME_ANGLE) return splat(0);
    normal = face;
  }
  if (isZero(shape.oneWay)) return normal;
  const side = piece.blockingNormal;
  return dot(side, face) > 0 && dot(side, normal) > SAME_ANGLE ? normal : splat(0);
}

// A feature's number is FEATURE_KINDS times its lowest vertex id, plus its kind: VERTEX, EDGE, or EDGE + 1 for an edge
// whose vertex ids are not consecutive, since two edges can share their lowest.
const VERTEX = 0;
const EDGE = 1;
const FEATURE_KINDS = 3;
/** A vertex at which the outline runs straight on. Its number is this, minus the vertex's usual number. */
const INTERNAL_VERTEX = -1;

/** The number of the feature (vertex or edge) at the coordinate `across` along a support edge. @noinline */
function featureAt(piece: Piece, edge: SupportEdge, across: f64, slack: f64, normal: v128): i32 {
  const first = edge.first.vertexId;
  const last = edge.last.vertexId;
  const isFirst = across - edge.from <= slack;
  if (isFirst || edge.to - across <= slack) {
    const vertexId = isFirst ? first : last;
    if (!piece.isEdge) return vertexId * FEATURE_KINDS + VERTEX;
    const isStart = vertexId === piece.corner(0).vertexId;
    const adjacent = isStart ? piece.before : piece.after;
    const rise = dot(adjacent, normal);
    const isOnward = dot(adjacent, piece.corner(0).along) < 0 === isStart;
    if (abs(rise) <= SAME_ANGLE && isOnward && first !== last) return INTERNAL_VERTEX - vertexId * FEATURE_KINDS;
    // In a concave corner each edge has a contact of its own.
    if (rise <= SAME_ANGLE) return vertexId * FEATURE_KINDS + VERTEX;
  }
  return min(first, last) * FEATURE_KINDS + EDGE + i32(abs(first - last) > 1);
}

@unmanaged
class ContactList {
  /** How far A has been pushed out. It comes first, since `pushOut` writes to the record's address. */
  shift: v128;
  margin: f64;
  /** Extra margin for the small gap that the push leaves, and for its rounding. It is 0 without a push. */
  skin: f64;
  seams: Seams;
  items: usize;
  capacity: i32;
  count: i32;
  /** The greatest depth of a contact. */
  depth: f64;
  /** The greatest depth beyond rounding, of a contact or of two pieces. Outlines can overlap with no edges crossing. */
  overlap: f64;
  /** The flush tolerance of a contact on a seam, or -Infinity if there is none. */
  seamTolerance: f64;

  /** @inline */
  at(index: i32): QueryResult {
    return changetype<QueryResult>(this.items + usize(index) * RESULT_BYTES);
  }

  /** Keeps the deepest first, and one of each id. @noinline */
  insert(contact: QueryResult): void {
    let index = this.count;
    if (index < this.capacity) {
      for (let i = 0; i < index; i++) if (this.at(i).id === contact.id) return;
      for (; index > 0 && this.at(index - 1).value < contact.value; index--) this.at(index).copy(this.at(index - 1));
      this.at(index).copy(contact);
    }
    this.count++;
  }

  /**
   * Adds a pair's points, up to two, and returns whether it has any. `depth` is minus its distance, or NaN if its
   * normal was replaced. A point may be `extra` beyond the margin. @noinline
   */
  addPoints(clipped: ClippedEdges, depth: f64, slack: f64, extra: f64, contact: QueryResult): bool {
    const a = clipped.a;
    const b = clipped.b;
    const normal = clipped.normal;
    const width = clipped.to - clipped.from;
    if (width < -slack && Number.isNaN(depth)) return false;
    let hasPoints = false;
    const isWide = width > slack;
    for (let end = 0; end <= i32(isWide); end++) {
      const across = end ? clipped.to : clipped.from;
      clipped.report(across, contact);
      // With this, a contact exists exactly when the distance is within the margin, whatever the rounding.
      if (contact.value >= depth - slack) contact.value = depth;
      // After a push the bodies are apart, so a point that is still behind an edge's line is not in that solid.
      if (this.skin > 0 && contact.value > this.skin + extra) continue;
      contact.value += dot(this.shift, normal);
      if (contact.value < -this.margin - this.skin - extra) continue;
      contact.value = max(contact.value, 0 - this.margin);
      const featureA = featureAt(a, clipped.edgeA, across, slack, neg(normal));
      const featureB = featureAt(b, clipped.edgeB, across, slack, normal);
      const isOnEdge = featureA % FEATURE_KINDS > VERTEX || featureB % FEATURE_KINDS > VERTEX;
      // An internal vertex against an edge is in the middle of a longer flat contact, which only needs its ends.
      if ((featureA | featureB) < 0 && isOnEdge) continue;
      if (!isZero(this.shift)) {
        contact.pointA = sub(contact.pointA, this.shift);
        contact.pointB = add(contact.pointA, times(normal, contact.value));
      }
      // f ^ (f >> 31) turns an internal vertex's negative number into the usual one.
      contact.id = u32(featureA ^ (featureA >> 31)) * GOLDEN + u32(featureB ^ (featureB >> 31));
      this.depth = greater(this.depth, contact.value);
      this.overlap = greater(this.overlap, contact.value - slack);
      this.insert(contact);
      hasPoints = true;
    }
    return hasPoints;
  }

  /** @noinline */
  addPairs(a: Body, b: Body): void {
    const mark = scratchMark();
    const seams = this.seams;
    const clipped = takeClippedEdges();
    const contact = take<QueryResult>();
    const pairs = takePiecePairs(a, b, this.margin + this.skin + length(this.shift));
    while (pairs.next()) {
      const farthest = f64x2.pmax(f64x2.pmax(pairs.a.high, pairs.b.high), neg(f64x2.pmin(pairs.a.low, pairs.b.low)));
      const slack = ROUNDING_ERROR * maxLane(farthest);
      this.overlap = greater(this.overlap, -pairs.distance - slack);
      let normal = pairs.normal;
      let depth = 0 - pairs.distance;
      if (pairs.a.isEdge || pairs.b.isEdge) {
        const isApart = depth < pairs.a.radius + pairs.b.radius;
        normal = filterNormal(pairs.b, pairs.a, normal, isApart);
        const ofA = isZero(normal) ? normal : neg(filterNormal(pairs.a, pairs.b, neg(normal), isApart));
        normal = pairs.b.isEdge && dot(ofA, normal) < 1 - SAME_ANGLE ? splat(0) : ofA;
        if (dot(normal, pairs.normal) < 1 - SAME_ANGLE) depth = NaN;
      }
      // What an edge leaves to its neighbours is tested too, since at a seam it has none in its own body.
      const tested = isZero(normal) ? pairs.normal : normal;
      if (seams !== NO_SEAMS && seams.find(pairs.a, pairs.b, tested, innerPoint(seams.isSwapped ? b : a), false)) {
        clipped.set(seams.isSwapped ? seams.surface : pairs.a, seams.isSwapped ? pairs.b : seams.surface, seams.normal);
        if (this.addPoints(clipped, NaN, slack, seams.tolerance, contact)) {
          this.seamTolerance = seams.tolerance;
          continue;
        }
      }
      if (!isZero(normal)) this.addPoints(clipped.set(pairs.a, pairs.b, noMinusZero(normal)), depth, slack, 0, contact);
    }
    rewind(mark);
  }
}

/** Whether the centre of a convex body is inside another, where the edges that it touches may not show the way out. */
function hasCentreInside(convex: Body, other: Body): bool {
  if (!convex.shape.isConvex || !other.shape.isSolidOutline) return false;
  const mark = scratchMark();
  const isInside = partContaining(other, centreOf(takePiece().setConvex(convex))) !== OUTSIDE;
  rewind(mark);
  return isInside;
}

/** Whether the last `pairContacts` called `pushOut`, which may read any part of either outline. */
export let triedPush: bool = false;

/**
 * Writes the contacts of two bodies, neither of them a World, deepest first, and returns their count, or NO_CONTACTS. A
 * count above `capacity` is enough room for a second call. @noinline
 */
export function pairContacts(a: Body, b: Body, margin: f64, out: usize, capacity: i32, seams: Seams): i32 {
  if (a.shape.kind >= KIND_TILES && b.shape.kind >= KIND_TILES) return NO_CONTACTS;
  const mark = scratchMark();
  const list = take<ContactList>();
  list.shift = splat(0);
  list.margin = margin;
  list.skin = 0;
  list.seams = seams;
  if (seams) seams.withOneWay = true;
  list.items = out;
  list.capacity = capacity;
  list.count = 0;
  list.depth = list.overlap = list.seamTolerance = -Infinity;
  list.addPairs(a, b);
  // Edges alone do not tell how deep two outlines are in each other. Then A is pushed out, and the contacts are those
  // that it has there. But a body may rightly have no contact with a one-way polyline that it overlaps.
  let needsPush: bool = !(a.shape.isConvex && b.shape.isConvex);
  if (list.depth < 0) needsPush = needsPush && isZero(a.shape.oneWay) && isZero(b.shape.oneWay);
  else if (a.shape.isConvex || b.shape.isConvex)
    needsPush = needsPush && (hasCentreInside(a, b) || hasCentreInside(b, a));
  // The push out of this one body might go through a seam, so contacts on a seam stand if they cover the overlap.
  else needsPush = list.overlap > greater(0, list.depth + list.seamTolerance);
  triedPush = needsPush;
  if (needsPush && pushOut(a, b, changetype<usize>(list))) {
    const moved = take<Body>().copy(a);
    moved.position = add(a.position, list.shift);
    list.count = 0;
    list.skin = 8 * ROUNDING_ERROR * (moved.coordinateBound() + a.coordinateBound() + b.coordinateBound());
    // If A is the fixed body, its neighbours go with it, and stay flush.
    if (seams !== NO_SEAMS && seams.isSwapped) seams.offset = list.shift;
    list.addPairs(moved, b);
  }
  rewind(mark);
  return list.count;
}

/** `pairContacts` for any target. A World's contacts are deepest first only within each of its bodies. */
export function contacts(a: Body, target: Body, margin: f64, out: usize, capacity: i32): i32 {
  const mark = scratchMark();
  const seams = takeTargetSeams(target);
  let count = 0;
  for (const bodies = takeBodiesNear(a, target, margin); count >= 0 && bodies.next(); ) {
    const more = pairContacts(a, bodies.body, margin, out + usize(count) * RESULT_BYTES, capacity - count, seams);
    count = more < 0 ? more : count + more;
  }
  rewind(mark);
  return count;
}
