// GJK's simplex: up to four points of the Minkowski difference A - B, and the direction from the origin to their hull.
// Each face, edge and vertex proposes a direction. The one with the widest gap wins, never the one with the least
// distance: near contact, distances tie to rounding while their directions are far apart. Each direction is built
// perpendicular to its edge or face, since the nearest point itself is then mostly rounding error.
// A point's height is its dot product with a direction. The direction's gap is the least height of any vertex.
import { greater, lengthSquared, lesser, ROUNDOFF } from "../math/scalar";
import { addScaledOffset, faceNormal, Triangle, VEC3_BYTES, Vec3, vector, vectorAt } from "../math/vector";
import { take, takeBytes } from "../memory/scratch";
import { NearestPoint, nearestOnTriangle } from "../primitives/point-triangle";

/** The points are scaled to a size of about 1, so this is relative. It keeps squares within the range of f64. */
const MIN_LENGTH_SQUARED: f64 = 1e-290;
/** Gaps that differ by less, a height's rounding error, are equal. */
const TIED_GAP: f64 = 16 * ROUNDOFF;

/** A point of the Minkowski difference, scaled. */
@unmanaged
export class SimplexVertex extends Vec3 {
  // The support points of A and B that it comes from, and its barycentric weight.
  ax: f64;
  ay: f64;
  az: f64;
  bx: f64;
  by: f64;
  bz: f64;
  weight: f64;

  get onA(): Vec3 {
    return changetype<Vec3>(changetype<usize>(this) + offsetof<SimplexVertex>("ax"));
  }

  get onB(): Vec3 {
    return changetype<Vec3>(changetype<usize>(this) + offsetof<SimplexVertex>("bx"));
  }

  /** `onA` for side 0, and `onB` for 1. */
  on(side: u32): Vec3 {
    return vectorAt(changetype<usize>(this.onA), side);
  }

  copyVertex(from: SimplexVertex): void {
    for (let at: usize = 0; at < offsetof<SimplexVertex>(); at += sizeof<v128>()) {
      v128.store(changetype<usize>(this) + at, v128.load(changetype<usize>(from) + at));
    }
  }
}

/** For the origin's projection on a triangle: the unnormalised barycentric weight of the vertex opposite pq. @inline */
export function weightOpposite(p: Vec3, q: Vec3, normal: Vec3): f64 {
  const ex = q.x - p.x;
  const ey = q.y - p.y;
  const ez = q.z - p.z;
  return normal.dotXyz(p.y * ez - p.z * ey, p.z * ex - p.x * ez, p.x * ey - p.y * ex);
}

@unmanaged
export class Simplex {
  // The newest is the last.
  v0: SimplexVertex;
  v1: SimplexVertex;
  v2: SimplexVertex;
  v3: SimplexVertex;
  count: u32;
  /** The best unit direction, and the height along it of the lowest point: the distance from the origin. */
  direction: Vec3;
  gap: f64;
  /** Bit i is set if vertex i belongs to the face, edge or vertex that gave the direction. */
  kept: u32;
  /** Working space for a face's normal. */
  normal: Vec3;

  vertex(index: u32): SimplexVertex {
    return load<SimplexVertex>(changetype<usize>(this) + index * sizeof<usize>());
  }

  swap(index: u32, other: u32): void {
    const vertex = this.vertex(index);
    store<SimplexVertex>(changetype<usize>(this) + index * sizeof<usize>(), this.vertex(other));
    store<SimplexVertex>(changetype<usize>(this) + other * sizeof<usize>(), vertex);
  }

  /** Keeps a direction with the widest gap yet. Returns whether the lowest vertex is in the mask `members`. @inline */
  tryDirection(x: f64, y: f64, z: f64, members: u32): bool {
    let ofMembers: f64 = Infinity;
    let others: f64 = Infinity;
    for (let i: u32 = 0; i < this.count; i++) {
      const height = this.vertex(i).dotXyz(x, y, z);
      if ((members >> i) & 1) ofMembers = lesser(ofMembers, height);
      else others = lesser(others, height);
    }
    const squared = lengthSquared(x, y, z);
    if (!(squared > MIN_LENGTH_SQUARED)) return false;
    const inverse = 1 / sqrt(squared);
    const gap = lesser(ofMembers, others) * inverse;
    if (gap > this.gap) {
      this.gap = gap;
      this.kept = members;
      this.direction.set(x * inverse, y * inverse, z * inverse);
    }
    return others >= ofMembers;
  }

  /** Tries the face of the newest vertex and two others. Returns whether it has the simplex's nearest point. */
  tryFace(first: u32, second: u32): bool {
    const newest = this.count - 1;
    const a = this.vertex(newest);
    const b = this.vertex(first);
    const c = this.vertex(second);
    const normal = faceNormal(a, b, c, this.normal);
    const side = copysign<f64>(1, a.dot(normal));
    const members = (1 << newest) | (1 << first) | (1 << second);
    if (!this.tryDirection(side * normal.x, side * normal.y, side * normal.z, members)) return false;
    if (!(weightOpposite(a, b, normal) >= 0 && weightOpposite(c, a, normal) >= 0 && weightOpposite(b, c, normal) >= 0))
      return false;
    // The faces of a flat tetrahedron tie in their gaps. An earlier one may have won without having the nearest point.
    if (this.kept !== members && abs(a.dot(normal)) >= (this.gap - TIED_GAP) * normal.length()) this.kept = members;
    return true;
  }

  /** Tries the edge from the newest vertex to another. Returns whether it has the simplex's nearest point. */
  tryEdge(other: u32): bool {
    const newest = this.count - 1;
    const a = this.vertex(newest);
    const b = this.vertex(other);
    const ex = b.x - a.x;
    const ey = b.y - a.y;
    const ez = b.z - a.z;
    if (a.dotXyz(ex, ey, ez) >= 0) return false;
    if (b.dotXyz(ex, ey, ez) <= 0) return this.tryDirection(b.x, b.y, b.z, 1 << other);
    // e × (a × e) is the part of a that is perpendicular to the edge e, times |e|².
    const mx = a.y * ez - a.z * ey;
    const my = a.z * ex - a.x * ez;
    const mz = a.x * ey - a.y * ex;
    return this.tryDirection(ey * mz - ez * my, ez * mx - ex * mz, ex * my - ey * mx, (1 << newest) | (1 << other));
  }

  /** Finds `direction` from the newest vertex and its edges and faces. Returns `gap`: ≤ 0 if the origin is inside. */
  solve(): f64 {
    const newest = this.count - 1;
    this.gap = -Infinity;
    if (newest >= 2 && this.tryFace(0, 1)) return this.gap;
    if (newest === 3 && (this.tryFace(0, 2) || this.tryFace(1, 2))) return this.gap;
    for (let other: u32 = 0; other < newest; other++) if (this.tryEdge(other)) return this.gap;
    const a = this.vertex(newest);
    this.tryDirection(a.x, a.y, a.z, 1 << newest);
    return this.gap;
  }

  /** Drops the vertices that are not in `kept`. */
  reduce(): void {
    let count: u32 = 0;
    for (let kept = this.kept; kept; kept &= kept - 1) this.swap(count++, ctz(kept));
    this.count = count;
  }

  /** Sets the weights to those of one face's nearest point to the origin. Returns its distance. */
  setFaceWeights(first: u32, second: u32, third: u32): f64 {
    const face = take<Triangle>();
    const nearest = take<NearestPoint>();
    face.a.copy(this.vertex(first));
    face.b.copy(this.vertex(second));
    face.c.copy(this.vertex(third));
    nearestOnTriangle(vector(0, 0, 0), face, nearest);
    for (let i: u32 = 0; i < this.count; i++) this.vertex(i).weight = 0;
    this.vertex(first).weight = nearest.edge === 1 ? 0 : greater(0, 1 - nearest.u - nearest.v);
    this.vertex(second).weight += nearest.u;
    this.vertex(third).weight += nearest.v;
    return nearest.distance;
  }

  /** Sets the origin's weights. Returns false unless it is inside all four faces by more than `error`. */
  setTetrahedronWeights(error: f64): bool {
    for (let i: u32 = 0; i < 4; i++) {
      const base = this.vertex((i + 1) & 3);
      const normal = faceNormal(base, this.vertex((i + 2) & 3), this.vertex((i + 3) & 3), this.normal);
      const depth = normal.normalize() ? -normal.dot(base) : 0;
      const height = normal.dot(this.vertex(i)) + depth;
      if (!(depth * copysign<f64>(1, height) > error)) return false;
      this.vertex(i).weight = depth / height;
    }
    return true;
  }

  /** Weights the vertices to give the nearest point to the origin, and drops those of weight 0. Takes scratch space. */
  setWeights(error: f64): void {
    const last = this.count - 1;
    if (last === 0) {
      this.v0.weight = 1;
    } else if (last < 3) {
      this.setFaceWeights(0, 1, last);
    } else if (!this.setTetrahedronWeights(error)) {
      let best: u32 = 0;
      let least: f64 = Infinity;
      for (let i: u32 = 0; i < 4; i++) {
        const distance = this.setFaceWeights(i, (i + 1) & 3, (i + 2) & 3);
        if (distance < least) best = i;
        least = lesser(least, distance);
      }
      this.setFaceWeights(best, (best + 1) & 3, (best + 2) & 3);
    }
    this.kept = 0;
    for (let i: u32 = 0; i <= last; i++) this.kept |= u32(this.vertex(i).weight > 0) << i;
    this.reduce();
  }

  /** The witness points: weighted means of the support points. A coordinate that all vertices share is kept exactly. */
  writePoints(onA: Vec3, onB: Vec3): void {
    const first = this.v0;
    onA.copy(first.onA);
    onB.copy(first.onB);
    for (let i: u32 = 1; i < this.count; i++) {
      const vertex = this.vertex(i);
      addScaledOffset(onA, first.onA, vertex.onA, vertex.weight);
      addScaledOffset(onB, first.onB, vertex.onB, vertex.weight);
    }
  }
}

/** @noinline */
export function takeSimplex(): Simplex {
  // One block, since each `take` has to wait for the last.
  const bytes = offsetof<SimplexVertex>();
  const block = takeBytes(4 * bytes + 2 * VEC3_BYTES + offsetof<Simplex>());
  const simplex = changetype<Simplex>(block + 4 * bytes + 2 * VEC3_BYTES);
  simplex.v0 = changetype<SimplexVertex>(block);
  simplex.v1 = changetype<SimplexVertex>(block + bytes);
  simplex.v2 = changetype<SimplexVertex>(block + 2 * bytes);
  simplex.v3 = changetype<SimplexVertex>(block + 3 * bytes);
  simplex.direction = vectorAt(block + 4 * bytes);
  simplex.normal = vectorAt(block + 4 * bytes, 1);
  return simplex;
}
