// The contact manifold of two convex pieces, by clipping (Sutherland-Hodgman). Reference: Jolt,
// Physics/Collision/ManifoldBetweenTwoFaces.cpp and Geometry/ClipPoly.h.
// 1. Take each piece's supporting facet: the polygon, segment or point of it that faces the other piece. The facet
//    whose normal is nearer to the contact normal is the reference, and the other the incident facet.
// 2. Clip the incident facet by a plane through each edge of the reference, parallel to the normal. If the reference is
//    too steep or has no area, clip edge against edge instead.
// 3. Measure each point's depth against the reference plane, and keep those in range. Edges that are only nearly
//    parallel pass beside each other at their ends, so there a point of one is projected onto the other's piece.
// A point's feature code names the corner or the two edges that it comes from, so contact ids last between steps.
import { clampToUnit, greater, lesser } from "../math/scalar";
import { cross, minus, plusScaled, reversed, Vec3, vector } from "../math/vector";
import { KIND_BOX } from "../memory/records";
import { rewind, scratchMark, take } from "../memory/scratch";
import { clipBoxes } from "./box-box-manifold";
import { ContactList } from "./contact-list";
import { ConvexDistance } from "./distance";
import { Facet, MAX_POINTS, MIN_COSINE, takeFacet } from "./facet";
import { ManifoldPoints, takeManifoldPoints } from "./manifold-points";
import { Piece } from "./piece";
import { projectPoint } from "./project-point";

/** B's facet is the reference unless A's cosine is larger by this much, so that the choice does not flicker. */
const REFERENCE_BIAS: f64 = 1e-9;
/** Edges at a smaller sine than this count as parallel, and get two contact points. */
export const PARALLEL_SINE: f64 = 0.02;
/** If a clipped point is within this many rounding errors of the true depth, the pair's deepest point is not added. */
const DEPTH_ERRORS: f64 = 64;
/** How far a point of an edge contact may be off a surface, relative to the smaller piece's coordinates. */
const SURFACE_TOLERANCE: f64 = 1e-9;
/** The feature code of a pair's deepest point, where that is no corner of the clipped facet. */
const DEEPEST_CODE: u32 = 0;

@unmanaged
class FacetClipper {
  reference: Facet;
  /** The incident facet as clipped so far. Each clip writes to `spare`, and then the two swap. */
  incident: Facet;
  spare: Facet;
  /** A corner that is outside a clipping plane by only this rounding error is kept. */
  slack: f64;

  /** Keeps what is behind the plane through `tail` with normal (x, y, z), of any length. `edge` is the plane's code. */
  clipToPlane(tail: Vec3, x: f64, y: f64, z: f64, edge: u32): void {
    const from = this.incident;
    const to = this.spare;
    const count = from.count;
    const offset = tail.dotXyz(x, y, z);
    const slack = this.slack * (abs(x) + abs(y) + abs(z));
    let corner = from.corner(0);
    let height = corner.dotXyz(x, y, z) - offset;
    let kept: u32 = 0;
    for (let k: u32 = 0; k < count; k++) {
      const next = from.next(k);
      const nextHeight = next.dotXyz(x, y, z) - offset;
      const isBehind = height <= slack;
      // Each corner is written, and the next overwrites one that is not kept. That saves an unpredictable branch.
      to.corner(kept).copyCorner(corner);
      kept += u32(isBehind);
      // A segment has one edge, not two.
      if (isBehind !== nextHeight <= slack && (count > 2 || k === 0)) {
        const crossing = to.corner(kept++);
        const along = clampToUnit(height / (height - nextHeight));
        crossing.set(
          corner.x + along * (next.x - corner.x),
          corner.y + along * (next.y - corner.y),
          corner.z + along * (next.z - corner.z),
        );
        crossing.code = edge + corner.edge;
        crossing.edge = select(edge, corner.edge, u32(isBehind) & u32(count > 2));
      }
      // Only rounding can exceed the limit, and then the extra corners coincide.
      kept = min(kept, MAX_POINTS - 1);
      corner = next;
      height = nextHeight;
    }
    to.count = kept;
    this.spare = from;
    this.incident = to;
  }

  /** Clips to the prism that the reference facet sweeps along the normal. */
  clipToFace(normal: Vec3): void {
    const reference = this.reference;
    const first = reference.corner(0);
    // Two chords between corners that are well apart show which way the facet winds.
    const chord = minus(reference.corner(reference.count / 3), first);
    const winding = cross(chord, minus(reference.corner((reference.count * 2) / 3), first));
    const up = winding.dot(normal) < 0 ? reversed(normal) : normal;
    for (let k: u32 = 0; k < reference.count && this.incident.count > 0; k++) {
      const tail = reference.corner(k);
      const head = reference.next(k);
      const x = head.x - tail.x;
      const y = head.y - tail.y;
      const z = head.z - tail.z;
      this.clipToPlane(tail, y * up.z - z * up.y, z * up.x - x * up.z, x * up.y - y * up.x, tail.edge);
    }
    // A crossing of two reference edges is their common corner. It gets that code, whichever facet is the reference.
    const incident = this.incident;
    for (let k: u32 = 0; k < reference.count; k++) {
      const common = reference.next(k);
      const crossing = reference.corner(k).edge + common.edge;
      for (let i: u32 = 0; i < incident.count; i++)
        if (incident.corner(i).code === crossing) incident.corner(i).code = common.code;
    }
  }

  /** As `clipToFace`. An inscribed facet also gets its piece's support point `inward`, if that is below its corners. */
  clipInscribedToFace(normal: Vec3, inward: Vec3): void {
    const polygon = this.incident;
    const deepest = take<Vec3>();
    polygon.piece.support(inward.x, inward.y, inward.z, deepest);
    this.incident = takeFacet();
    this.incident.count = 0;
    // On a facet that lies flat, rounding picks the support point, which would jump about.
    if (inward.dot(deepest) > polygon.reach(inward) + DEPTH_ERRORS * this.slack) {
      this.incident.append(deepest, DEEPEST_CODE, 0);
      this.clipToFace(normal);
    }
    const isOverFace = this.incident.count > 0;
    this.incident = polygon;
    this.clipToFace(normal);
    if (isOverFace) this.incident.append(deepest, DEEPEST_CODE, 0);
  }

  /** Clips one segment to another's ends. Returns the reference plane's normal, or zero unless they are parallel. */
  clipToEdge(normal: Vec3): Vec3 {
    const reference = this.reference;
    const along = minus(reference.corner(1), reference.corner(0));
    const other = minus(this.incident.corner(1), this.incident.corner(0));
    if (!along.normalize() || !other.normalize()) return vector(0, 0, 0);
    if (abs(cross(along, other).dot(normal)) > PARALLEL_SINE) return vector(0, 0, 0);
    const tangent = take<Vec3>().copy(along).addScaled(normal, -along.dot(normal));
    this.clipToPlane(reference.corner(0), -tangent.x, -tangent.y, -tangent.z, reference.corner(0).code);
    this.clipToPlane(reference.corner(1), tangent.x, tangent.y, tangent.z, reference.corner(1).code);
    return cross(along, cross(normal, along)).toUnit();
  }
}

/**
 * For a point of A's core and one of B's that are not in line along the normal. Keeps one, and projects it onto the
 * other piece, whichever is deeper. Returns that depth, or -Infinity, and moves `onA` to the contact on A's surface.
 */
function alignPoints(a: Piece, b: Piece, onA: Vec3, onB: Vec3, normal: Vec3, minDepth: f64, tolerance: f64): f64 {
  onA.addScaled(normal, -a.radius);
  onB.addScaled(normal, b.radius);
  const fromA = projectPoint(onA, normal, b, minDepth, tolerance);
  const fromB = projectPoint(onB, reversed(normal), a, greater(minDepth, fromA), tolerance);
  if (fromB > fromA) onA.copy(onB).addScaled(normal, -fromB);
  return greater(fromA, fromB);
}

/**
 * Adds the clipped points whose depth along a unit normal, which pushes A out of B, is from `minDepth` to `maxDepth`.
 * `error` is the rounding error of a length.
 */
function clipFacets(
  a: Piece,
  b: Piece,
  normal: Vec3,
  minDepth: f64,
  maxDepth: f64,
  error: f64,
  out: ManifoldPoints,
): void {
  const mark = scratchMark();
  const facetA = takeFacet().set(a, 0, reversed(normal));
  const facetB = takeFacet().set(b, 1, normal);
  const isReferenceA = abs(facetA.normal.dot(normal)) > abs(facetB.normal.dot(normal)) + REFERENCE_BIAS;
  const clipper = take<FacetClipper>();
  clipper.reference = isReferenceA ? facetA : facetB;
  clipper.incident = isReferenceA ? facetB : facetA;
  clipper.spare = takeFacet();
  clipper.slack = error;
  let plane = clipper.reference.normal;
  // For two edges: the unit direction across the reference edge and the normal.
  let sideways = vector(0, 0, 0);
  let tolerance = error;
  if (abs(plane.dot(normal)) >= MIN_COSINE) {
    if (clipper.incident.isInscribed) clipper.clipInscribedToFace(normal, isReferenceA ? normal : reversed(normal));
    else clipper.clipToFace(normal);
  } else {
    facetA.keepSupportEdge(reversed(normal));
    facetB.keepSupportEdge(normal);
    plane = facetA.count === 2 && facetB.count === 2 ? clipper.clipToEdge(normal) : vector(0, 0, 0);
    sideways = cross(minus(clipper.reference.corner(1), clipper.reference.corner(0)), normal);
    sideways.normalize();
    tolerance = error + SURFACE_TOLERANCE * lesser(a.coordinateBound(), b.coordinateBound());
  }
  const cosine = plane.dot(normal);
  for (let k: u32 = 0; k < clipper.incident.count && abs(cosine) >= MIN_COSINE; k++) {
    const point = clipper.incident.corner(k);
    const offset = minus(point, clipper.reference.corner(0));
    const height = plane.dot(offset) / cosine;
    const aside = sideways.dot(offset);
    let depth = a.radius + b.radius + (isReferenceA ? height : -height);
    if (depth < minDepth - error) continue;
    if (abs(aside) > tolerance) {
      const onReference = plusScaled(point, normal, -height).addScaled(sideways, -aside);
      const onB = isReferenceA ? take<Vec3>().copy(point) : onReference;
      if (isReferenceA) point.copy(onReference);
      depth = alignPoints(a, b, point, onB, normal, minDepth - error, tolerance);
    } else point.addScaled(normal, isReferenceA ? -height - a.radius : -a.radius);
    if (depth < minDepth - error || depth > maxDepth) continue;
    out.add(depth, point.code).copy(point);
  }
  rewind(mark);
}

/** `clipFacets`, into a list. Returns the greatest depth that it adds, or -Infinity. */
export function addClippedContacts(
  a: Piece,
  b: Piece,
  normal: Vec3,
  minDepth: f64,
  maxDepth: f64,
  error: f64,
  list: ContactList,
): f64 {
  const mark = scratchMark();
  const manifold = takeManifoldPoints(MAX_POINTS);
  clipFacets(a, b, normal, minDepth, maxDepth, error, manifold);
  list.addEach(manifold, normal);
  rewind(mark);
  return manifold.deepest;
}

/**
 * Adds a measured pair's points with a gap of up to `margin`, and its deepest point if clipping misses that. If the
 * caller will next run `finishPair` on just these, `spacing` is the error that it will give, so they can be finished here.
 */
export function addManifold(pair: ConvexDistance, margin: f64, list: ContactList, spacing: f64 = 0): void {
  const a = pair.a;
  const b = pair.b;
  const depth = 0 - pair.distance;
  const tolerance = DEPTH_ERRORS * pair.roundingError;
  const mark = scratchMark();
  const manifold = takeManifoldPoints(MAX_POINTS + 1);
  const isClipped = a.kind === KIND_BOX && b.kind === KIND_BOX && clipBoxes(pair, -margin, depth + tolerance, manifold);
  if (!isClipped && !a.isSphere && !b.isSphere)
    clipFacets(a, b, pair.normal, -margin, depth + tolerance, pair.roundingError, manifold);
  if (manifold.deepest < depth - tolerance) {
    pair.findPoints();
    manifold.add(depth, DEEPEST_CODE).copy(pair.pointA);
  }
  if (!(spacing > 0 && list.addWholeManifold(manifold, pair.normal, spacing))) list.addEach(manifold, pair.normal);
  rewind(mark);
}
