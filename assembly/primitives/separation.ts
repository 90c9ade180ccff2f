// Directions that part two triangles. The candidates include every direction in which closest points can lie, and each
// is square to its edges to within rounding, so the widest gap among them is the distance, to rounding.
import { greater, lesser, unitScale } from "../math/scalar";
import {
  cross,
  minus,
  nextCorner,
  reachFrom,
  Triangle,
  takeCentred,
  times,
  unitAxis,
  Vec3,
  vector,
} from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";

/** A unit direction. The gap is how far the lowest corner of A lies above the highest of B. */
@unmanaged
class Candidate {
  x: f64;
  y: f64;
  z: f64;
  gap: f64;

  get direction(): Vec3 {
    return changetype<Vec3>(this);
  }
}

/** Both signs of 2 face normals, 9 edge pairs, 18 edges with a corner, 9 corner pairs, 18 edges with an axis, an axis. */
const MAX_CANDIDATES: u32 = 2 * 57;

function lowest(triangle: Triangle, direction: Vec3): f64 {
  return lesser(lesser(direction.dot(triangle.a), direction.dot(triangle.b)), direction.dot(triangle.c));
}

function highest(triangle: Triangle, direction: Vec3): f64 {
  return greater(greater(direction.dot(triangle.a), direction.dot(triangle.b)), direction.dot(triangle.c));
}

function edgeOf(triangle: Triangle, tail: u32): Vec3 {
  return minus(triangle.corner(nextCorner(tail)), triangle.corner(tail));
}

/** The part of `other` that is square to a unit vector. Twice, since the first pass may leave nothing but noise. */
function squareTo(unit: Vec3, other: Vec3): Vec3 {
  const once = minus(other, times(unit, unit.dot(other)));
  return minus(once, times(unit, unit.dot(once)));
}

/** Two triangles, moved next to the origin and scaled to about 1, and the directions that may part them. */
@unmanaged
export class Separation {
  a: Triangle;
  b: Triangle;
  /** A length of the original triangles times this is a length here. */
  scale: f64;
  candidates: usize;
  count: u32;
  /** The face normals come first. */
  faceCount: u32;

  candidate(index: u32): Candidate {
    return changetype<Candidate>(this.candidates + index * offsetof<Candidate>());
  }

  add(direction: Vec3): void {
    if (!direction.normalize()) return;
    const forward = this.candidate(this.count++);
    forward.direction.copy(direction);
    forward.gap = lowest(this.a, direction) - highest(this.b, direction);
    const backward = this.candidate(this.count++);
    backward.direction.set(0 - direction.x, 0 - direction.y, 0 - direction.z);
    backward.gap = lowest(this.b, direction) - highest(this.a, direction);
  }

  addSquareToBoth(edge: Vec3, other: Vec3): void {
    const mark = scratchMark();
    const unit = take<Vec3>().copy(edge);
    if (unit.normalize()) this.add(cross(unit, squareTo(unit, other)));
    rewind(mark);
  }

  addAroundEdges(edges: Triangle, corners: Triangle): void {
    for (let tail: u32 = 0; tail < 3; tail++) {
      const mark = scratchMark();
      const unit = edgeOf(edges, tail);
      for (let k: u32 = 0; k < 3 && unit.normalize(); k++) {
        this.add(squareTo(unit, minus(corners.corner(k), edges.corner(tail))));
        // For a corner that is on the edge's line to within rounding, any direction square to the edge will do.
        this.addSquareToBoth(unit, unitAxis(k));
      }
      rewind(mark);
    }
  }

  widest(): Candidate {
    let best = this.candidate(0);
    for (let i: u32 = 1; i < this.count; i++) {
      if (this.candidate(i).gap > best.gap) best = this.candidate(i);
    }
    return best;
  }

  /**
   * The normal of a contact, from B to A. At edges and corners many directions are within `slack` of the widest gap.
   * Of those that `approach` runs against, this prefers a face's own normal, and then the one most nearly head on.
   */
  contactNormal(approach: Vec3, slack: f64): Vec3 {
    let best = this.widest();
    const enough = best.gap - slack * this.scale;
    let bestScore: f64 = 0;
    const heading = vector(approach.x, approach.y, approach.z);
    heading.normalize();
    for (let i: u32 = 0; i < this.count; i++) {
      const candidate = this.candidate(i);
      const closing = -heading.dot(candidate.direction);
      const score = closing + f64(i < this.faceCount);
      if (candidate.gap < enough || closing <= GLANCING || score <= bestScore) continue;
      bestScore = score;
      best = candidate;
    }
    return best.direction;
  }
}

/** A cosine this small is rounding: the motion runs along the plane, not into it. */
const GLANCING: f64 = 1e-9;

/** The origin of the result is the first corner of `a`. */
export function takeSeparation(a: Triangle, b: Triangle): Separation {
  const pair = take<Separation>();
  pair.scale = unitScale(greater(reachFrom(a.a, a), reachFrom(a.a, b)));
  pair.a = takeCentred(a.a, a, pair.scale);
  pair.b = takeCentred(a.a, b, pair.scale);
  pair.candidates = takeBytes(MAX_CANDIDATES * offsetof<Candidate>());
  pair.count = 0;
  pair.addSquareToBoth(edgeOf(pair.b, 0), edgeOf(pair.b, 1));
  pair.addSquareToBoth(edgeOf(pair.a, 0), edgeOf(pair.a, 1));
  pair.faceCount = pair.count;
  for (let i: u32 = 0; i < 3; i++) {
    for (let j: u32 = 0; j < 3; j++) {
      pair.addSquareToBoth(edgeOf(pair.a, i), edgeOf(pair.b, j));
      pair.add(minus(pair.a.corner(i), pair.b.corner(j)));
    }
  }
  pair.addAroundEdges(pair.a, pair.b);
  pair.addAroundEdges(pair.b, pair.a);
  // Six points at one place leave no other candidate.
  pair.add(unitAxis(1));
  return pair;
}

/** For triangles that do not meet: the plane midway across their widest gap, as four f64, with A below. */
export function planeBetween(a: Triangle, b: Triangle, plane: usize): void {
  const mark = scratchMark();
  const pair = takeSeparation(a, b);
  const towardsA = pair.widest().direction;
  const normal = changetype<Vec3>(plane).set(0 - towardsA.x, 0 - towardsA.y, 0 - towardsA.z);
  const middle = (0.5 * (highest(pair.a, normal) + lowest(pair.b, normal))) / pair.scale;
  store<f64>(plane, normal.dot(a.a) + middle, offsetof<Vec3>());
  rewind(mark);
}
