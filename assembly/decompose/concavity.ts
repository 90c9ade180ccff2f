// Tries to prove, by branch and bound, that a part's concavity is small. That is the greatest distance from a point of
// its hull to the mesh, where a point inside a solid mesh counts as 0. What is stored is the largest sample.
//
// 1. Sample the centre of each face. A far sample shows that the hull stands out, but samples cannot show that it does
//    not.
// 2. So fill the hull with simplices, a tetrahedron from each face to the centre, and split each until one of two upper
//    bounds is within the allowance, the greatest concavity that passes. The signed distance is 1-Lipschitz, so it is
//    at most its value at the simplex's centre plus the simplex's radius. And the distance to one triangle is convex,
//    so it is greatest at a corner.

import { takeMeshInstance } from "../bvh/mesh-instance";
import { nextMod3 } from "../math/scalar";
import { cross, lerpPoint, maxOffset, minus, Triangle, VEC3_BYTES, Vec3, vectorAt } from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { NearestSearch, takeNearestSearch } from "../mesh/nearest";
import { nearestOnTriangle } from "../primitives/point-triangle";
import { Part } from "./cell";
import { DecomposeInput } from "./input";
import { PartHull } from "./part-hull";

/** A point beyond this fraction of the allowance may fail the hull. Otherwise simplices could shrink forever. */
const GIVE_UP_FRACTION: f64 = 0.9;
/** Bounds the depth of recursion. A search that only halves edges ends well before this. */
const MAX_SPLITS: u32 = 200;
/** The point queries that one hull may take, and more for each of its points. A hull that needs more is cut instead. */
const BASE_QUERIES: i32 = 1 << 17;
const QUERIES_PER_POINT: i32 = 64;
/** The last steps of the budget are kept for cuts, so that a search with a modest `maxParts` still ends in an answer. */
const RESERVED_STEPS: f64 = 1.25e6;
const SIMPLEX_BYTES: u32 = 4 * VEC3_BYTES;

@unmanaged
class ConcavitySearch {
  /** The greatest distance that passes. */
  allowance: f64;
  /** Its `concavity` and `witness` hold the furthest point so far. */
  part: Part;
  input: DecomposeInput;
  closest: NearestSearch;
  /** Corners per simplex: 4, or 3 for a thin hull, of which only the faces are searched. */
  cornerCount: u32;
  queriesLeft: i32;

  get hasFarPoint(): bool {
    return this.part.concavity > GIVE_UP_FRACTION * this.allowance;
  }

  /** The distance to the mesh, negative inside. Up to `unsignedUpTo` it stays positive, to save the inside test. */
  distanceAt(point: Vec3, unsignedUpTo: f64): f64 {
    this.queriesLeft--;
    this.closest.run(point, Infinity);
    const distance = this.closest.distance;
    if (distance <= unsignedUpTo) return distance;
    if (this.input.contains(point)) return -distance;
    if (distance > this.part.concavity) {
      this.part.concavity = distance;
      this.part.witness.copy(point);
    }
    return distance;
  }

  centreOf(simplex: usize): Vec3 {
    const centre = lerpPoint(vectorAt(simplex), vectorAt(simplex, 1), 0.5);
    for (let i: u32 = 2; i < this.cornerCount; i++)
      centre.copy(lerpPoint(centre, vectorAt(simplex, i), 1 / f64(i + 1)));
    return centre;
  }

  /** Whether an upper bound is within the allowance. If not, `closest.corners` is the triangle nearest the centre. */
  isBounded(simplex: usize): bool {
    const closest = this.closest;
    const centre = this.centreOf(simplex);
    let radius: f64 = 0;
    for (let i: u32 = 0; i < this.cornerCount; i++) radius = max(radius, minus(vectorAt(simplex, i), centre).length());
    if (this.distanceAt(centre, this.allowance - radius) + radius <= this.allowance) return true;
    for (let i: u32 = 0; i < this.cornerCount; i++) {
      nearestOnTriangle(vectorAt(simplex, i), closest.corners, closest.nearest);
      if (closest.nearest.distance > this.allowance) return false;
    }
    return true;
  }

  /** Makes `simplex` and `other` the two pieces on either side of a point on an edge. */
  splitAt(simplex: usize, tail: u32, head: u32, fraction: f64, other: usize): void {
    const point = lerpPoint(vectorAt(simplex, tail), vectorAt(simplex, head), fraction);
    memory.copy(other, simplex, SIMPLEX_BYTES);
    vectorAt(simplex, head).copy(point);
    vectorAt(other, tail).copy(point);
  }

  /**
   * For a flat simplex that lies on the nearest triangle: splits it along an edge of that triangle, if the triangle is
   * large and both pieces are. One piece may then pass whole, where halving would go on down to the allowance.
   */
  trySplitAlongTriangle(simplex: usize, other: usize): bool {
    const triangle = this.closest.corners;
    const span = maxOffset(vectorAt(simplex), changetype<Triangle>(simplex));
    if (maxOffset(triangle.a, triangle) < max(span, 8 * this.allowance)) return false;
    const normal = cross(minus(triangle.b, triangle.a), minus(triangle.c, triangle.a));
    // Each of the triangle's edges against each of the simplex's.
    for (let pair: u32 = 0; pair < 9; pair++) {
      const start = triangle.corner(pair / 3);
      const edgeNormal = cross(minus(triangle.corner(nextMod3(pair / 3)), start), normal);
      const tail = pair % 3;
      if (!edgeNormal.normalize()) return false;
      const from = edgeNormal.dot(minus(vectorAt(simplex, tail), start));
      const to = edgeNormal.dot(minus(vectorAt(simplex, nextMod3(tail)), start));
      if (min(max(from, to), -min(from, to)) <= this.allowance / 4) continue;
      this.splitAt(simplex, tail, nextMod3(tail), from / (from - to), other);
      return true;
    }
    return false;
  }

  splitLongestEdge(simplex: usize, other: usize): void {
    let longest: f64 = -1;
    // The longest edge's two corners, packed as 4 × head + tail.
    let pair: u32 = 0;
    for (let head: u32 = 1; head < this.cornerCount; head++) {
      for (let tail: u32 = 0; tail < head; tail++) {
        const length = minus(vectorAt(simplex, head), vectorAt(simplex, tail)).length();
        if (length > longest) pair = head * 4 + tail;
        longest = max(longest, length);
      }
    }
    this.splitAt(simplex, pair & 3, pair >> 2, 0.5, other);
  }

  /** Whether all of a simplex is shown to be within the allowance. The simplex is overwritten. */
  proves(simplex: usize, splits: u32): bool {
    const mark = scratchMark();
    const other = takeBytes(SIMPLEX_BYTES);
    const otherMark = scratchMark();
    let isWithin: bool = true;
    for (; isWithin && !this.isBounded(simplex); splits++) {
      const isOnTriangle = this.cornerCount === 3 && this.closest.distance <= this.allowance / 4;
      if (!isOnTriangle || !this.trySplitAlongTriangle(simplex, other)) this.splitLongestEdge(simplex, other);
      rewind(otherMark);
      isWithin = !this.hasFarPoint && this.queriesLeft > 0 && splits < MAX_SPLITS && this.proves(other, splits + 1);
    }
    rewind(mark);
    return isWithin;
  }
}

function takeSimplex(hull: PartHull, face: u32): usize {
  const simplex = takeBytes(SIMPLEX_BYTES);
  for (let i: u32 = 0; i < 3; i++) vectorAt(simplex, i).copy(hull.corner(face, i));
  vectorAt(simplex, 3).copy(hull.centre);
  return simplex;
}

/** Whether all of a part's hull is shown to be within the allowance. It sets the part's `concavity` and `witness`. */
export function provesTight(input: DecomposeInput, part: Part, hull: PartHull): bool {
  const mark = scratchMark();
  // A hull no thicker than the margin by which hulls are grown is searched by its faces, with its depth taken off.
  const isThin = hull.maxDepth <= input.growth;
  const search = take<ConcavitySearch>();
  search.allowance = input.allowance - input.roundingError - (isThin ? hull.maxDepth : 0);
  search.part = part;
  search.input = input;
  search.closest = takeNearestSearch(takeMeshInstance(input.surface));
  search.cornerCount = isThin ? 3 : 4;
  part.concavity = 0;
  part.witness.copy(hull.centre);
  const loopMark = scratchMark();
  // A segment or a point has no faces, and is searched as one collapsed face.
  const faceCount = max(hull.faceCount, 1);
  // The vertices are on the mesh or in it, so a hull that is narrower than the allowance needs no search.
  const isSmall = 2 * hull.radius <= search.allowance;
  for (let face: u32 = 0; face < faceCount && !isSmall; face++, rewind(loopMark)) {
    const midpoint = lerpPoint(hull.corner(face, 0), hull.corner(face, 1), 0.5);
    search.distanceAt(lerpPoint(midpoint, hull.corner(face, 2), 1.0 / 3), part.concavity);
  }
  const spareSteps = max(input.stepsLeft - RESERVED_STEPS, 0);
  const maxQueries = i32(min(f64(BASE_QUERIES), spareSteps)) + QUERIES_PER_POINT * i32(hull.pointCount);
  search.queriesLeft = maxQueries;
  let isTight: bool = !search.hasFarPoint;
  for (let face: u32 = 0; face < faceCount && isTight && !isSmall; face++, rewind(loopMark)) {
    isTight = search.proves(takeSimplex(hull, face), 0);
  }
  // Charges the queries to the whole decomposition's work limit.
  input.stepsLeft -= f64(maxQueries - search.queriesLeft + faceCount);
  rewind(mark);
  return isTight;
}
