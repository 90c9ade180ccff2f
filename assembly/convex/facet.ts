// The supporting facet of a piece: the polygon, segment or point of its core that faces a direction. manifold.ts clips
// two of them against each other. Corners and edges carry feature codes, hashes from which contact ids are made.
// A piece is a convex core grown by a radius. A and B are the two pieces in contact.
import { add2, dot2, high2, low2, max2, mul2 } from "../math/lanes";
import { Matrix, takeMatrix } from "../math/matrix";
import { greater, nextMod3, unitScale } from "../math/scalar";
import { minus, Vec3, vector, vectorAt } from "../math/vector";
import { KIND_BOX, KIND_CONE, KIND_HULL } from "../memory/records";
import { take, takeBytes } from "../memory/scratch";
import { CORNERS, isCylinderOrCone, Piece, signOf, xyOf } from "./piece";

/** A facet at a smaller cosine than this to the normal is too steep to measure heights from. */
export const MIN_COSINE: f64 = 0.3;
/** A hull's facet with more corners is subsampled to this many. */
const MAX_FACET_CORNERS: u32 = 32;
/** Clipping by each edge of one facet can add a corner to the other, and the support point may follow. */
export const MAX_POINTS: u32 = 2 * MAX_FACET_CORNERS + 2;
/** A disc is replaced by a regular polygon. It is fixed in the shape's frame, so its corners keep their numbers. */
const DISC_CORNERS: u32 = 16;
/** The first of the two corner numbers for a line along a curved side. */
const SIDE_ENDS: u32 = 2 * DISC_CORNERS;

/** The sines of the disc's corners, for half a turn. */
const DISC_SINES = memory.data<f64>([
  0,
  0.3826834323650898,
  Math.SQRT1_2,
  0.9238795325112867,
  1,
  0.9238795325112867,
  Math.SQRT1_2,
  0.3826834323650898,
]);

/** @inline */
function discSine(corner: u32): f64 {
  return f64(1 - i32((corner >> 2) & 2)) * load<f64>(DISC_SINES + (corner & 7) * sizeof<f64>());
}

@unmanaged
export class Corner extends Vec3 {
  /** The feature code of the corner, or the sum of the codes of the two edges that cross here. */
  code: u32;
  /** The feature code of the edge that starts here. */
  edge: u32;

  /** @inline */
  copyCorner(from: Corner): void {
    this.copy(from);
    this.code = from.code;
    this.edge = from.edge;
  }
}
const CORNER_BYTES: u32 = 32;

/** An integer hash, so that sums of codes rarely collide. */
export function hashCode(value: u32): u32 {
  const mixed = (value ^ (value >> 15)) * 0x2c1b3c6d;
  return (mixed ^ (mixed >> 12)) * 0x297a2d39;
}

/** `hashCode` of each 32-bit lane. @inline */
export function hashCodes(values: v128): v128 {
  const mixed = i32x4.mul(v128.xor(values, i32x4.shr_u(values, 15)), i32x4.splat(0x2c1b3c6d));
  return i32x4.mul(v128.xor(mixed, i32x4.shr_u(mixed, 12)), i32x4.splat(0x297a2d39));
}

/** The feature code of a corner, from its number in its piece. `side` is 0 for A and 1 for B. @inline */
function cornerCode(index: u32, side: u32): u32 {
  return hashCode(2 * index + side + 1);
}

/** Corner k of a box face normal to `axis` through corner `top`. Bit i of a corner means +1 on axis i. @inline */
function faceCorner(top: u32, axis: u32, k: u32): u32 {
  // On the other two axes, k = 0 to 3 gives the bits 00, 10, 11, 01, which go round the face.
  return (top & (1 << axis)) | (((k ^ (k >> 1)) & 1) << nextMod3(axis)) | ((k >> 1) << nextMod3(nextMod3(axis)));
}

/** The `cornerCode` of each `faceCorner`, for k = 0 to 3. @inline */
export function faceCornerCodes(top: u32, axis: u32, side: u32): v128 {
  const along = i32x4.shl(i32x4(0, 2, 2, 0), nextMod3(axis));
  const across = i32x4.shl(i32x4(0, 0, 2, 2), nextMod3(nextMod3(axis)));
  return hashCodes(i32x4.add(i32x4.add(along, across), i32x4.splat(2 * (top & (1 << axis)) + side + 1)));
}

/** `rowDot` for a vector in each lane. @inline */
function rowDots(matrix: Matrix, row: u32, x: v128, y: v128, z: v128): v128 {
  return dot2(f64x2.splat(matrix.at(row, 0)), f64x2.splat(matrix.at(row, 1)), f64x2.splat(matrix.at(row, 2)), x, y, z);
}

/** The squared cosine between a unit direction and a normal of any length, or 0 if that has none. @inline */
function cosineSquared(normal: Vec3, direction: Vec3): f64 {
  const along = normal.dot(direction);
  return greater(0, (along * along) / normal.dot(normal));
}

@unmanaged
export class Facet {
  corners: usize;
  count: u32;
  /** A unit normal, inward or outward, or zero if there is no area. */
  normal: Vec3;
  piece: Piece;
  /** 0 for A and 1 for B, so that their codes differ. */
  side: u32;
  /** Whether the polygon is only inscribed in the real facet, and so may lack the piece's support point. */
  isInscribed: bool;

  corner(index: u32): Corner {
    return changetype<Corner>(this.corners + index * CORNER_BYTES);
  }

  next(index: u32): Corner {
    return this.corner(select(0, index + 1, index + 1 === this.count));
  }

  append(point: Vec3, code: u32, edge: u32): void {
    const corner = this.corner(this.count++);
    corner.copy(point);
    corner.code = code;
    corner.edge = edge;
  }

  /** Adds a corner from its local coordinates and its number in the piece. */
  add(x: f64, y: f64, z: f64, index: u32): void {
    const corner = this.corner(this.count++);
    const pose = this.piece.pose;
    const turned = dot2(
      xyOf(pose.column(0)),
      xyOf(pose.column(1)),
      xyOf(pose.column(2)),
      f64x2.splat(x),
      f64x2.splat(y),
      f64x2.splat(z),
    );
    v128.store(changetype<usize>(corner), add2(turned, f64x2(pose.translation.x, pose.translation.y)));
    corner.z = pose.pointCoordinate(2, x, y, z);
    corner.code = cornerCode(index, this.side);
  }

  /** The pose's cofactor matrix, scaled. It maps local normals to posed ones, reversed if the pose mirrors. */
  takeCofactors(): Matrix {
    const pose = this.piece.pose;
    const scale = unitScale(pose.coordinateBound(1, 1, 1));
    const cofactors = takeMatrix();
    for (let axis: u32 = 0; axis < 3; axis++) {
      const first = pose.column(nextMod3(axis));
      const second = pose.column(nextMod3(nextMod3(axis)));
      const x = scale * scale * first.x;
      const y = scale * scale * first.y;
      const z = scale * scale * first.z;
      cofactors.column(axis).set(y * second.z - z * second.y, z * second.x - x * second.z, x * second.y - y * second.x);
    }
    return cofactors;
  }

  setBoxFace(direction: Vec3): void {
    const pose = this.piece.pose;
    const cofactors = this.takeCofactors();
    let axis: u32 = 0;
    let best: f64 = 0;
    for (let index: u32 = 0; index < 3; index++) {
      const cosine = cosineSquared(cofactors.column(index), direction);
      axis = select(index, axis, cosine > best);
      best = greater(best, cosine);
    }
    if (best > 0) this.normal.copy(cofactors.column(axis)).normalize();
    // A box that has shrunk to a segment has no normal, and any face with that segment will do.
    else if (pose.column(0).maxAbs() > 0) axis = 1;
    const top = u32(pose.column(axis).dot(direction) > 0) << axis;
    for (let k: u32 = 0; k < 4; k++) {
      const bits = faceCorner(top, axis, k);
      this.add(signOf((bits & 1) > 0), signOf((bits & 2) > 0), signOf((bits & 4) > 0), bits);
    }
  }

  /** Of the facets at the support vertex, takes the one whose normal is nearest to the direction. */
  setHullFacet(direction: Vec3): void {
    const polytope = this.piece.polytope;
    this.piece.support(direction.x, direction.y, direction.z, take<Vec3>());
    const top = this.piece.hint;
    const cofactors = this.takeCofactors();
    const handedness: f64 = cofactors.column(0).dot(this.piece.pose.column(0)) < 0 ? -1 : 1;
    let best = polytope.facetCount;
    let bestCosine: f64 = -Infinity;
    const facets = polytope.vertexFacets;
    const end = polytope.facetCount > 0 ? facets.first(top + 1) : 0;
    // Two facets at a time. The last of an odd count fills both lanes.
    for (let slot = facets.first(top); slot < end; slot += 2) {
      const first = facets.item(slot);
      const second = facets.item(min(slot + 1, end - 1));
      const a = vectorAt(polytope.facetNormals, first);
      const b = vectorAt(polytope.facetNormals, second);
      const localX = f64x2(a.x, b.x);
      const localY = f64x2(a.y, b.y);
      const localZ = f64x2(a.z, b.z);
      const x = rowDots(cofactors, 0, localX, localY, localZ);
      const y = rowDots(cofactors, 1, localX, localY, localZ);
      const z = rowDots(cofactors, 2, localX, localY, localZ);
      const along = dot2(f64x2.splat(direction.x), f64x2.splat(direction.y), f64x2.splat(direction.z), x, y, z);
      // The signed square of the cosine has the same order, and needs no root.
      const square = mul2(mul2(f64x2.splat(handedness), along), f64x2.abs(along));
      const cosines = f64x2.div(square, max2(dot2(x, y, z, x, y, z), f64x2.splat(f64.MIN_NORMAL_VALUE)));
      best = select(first, best, low2(cosines) > bestCosine);
      bestCosine = greater(bestCosine, low2(cosines));
      best = select(second, best, high2(cosines) > bestCosine);
      bestCosine = greater(bestCosine, high2(cosines));
    }
    if (best === polytope.facetCount) {
      for (let index: u32 = 0; index < min<u32>(polytope.vertexCount, 2); index++) this.addHullVertex(index);
      return;
    }
    this.normal.copy(cofactors.transformVector(vectorAt(polytope.facetNormals, best))).normalize();
    const start = polytope.facetBoundaries.first(best);
    const length = polytope.facetBoundaries.length(best);
    const kept = min(length, MAX_FACET_CORNERS);
    this.isInscribed = kept < length;
    for (let k: u32 = 0; k < kept; k++)
      this.addHullVertex(polytope.facetBoundaries.item(start + (kept < length ? (k * length) / kept : k)));
  }

  addHullVertex(index: u32): void {
    const vertex = this.piece.polytope.vertex(index);
    this.add(vertex.x, vertex.y, vertex.z, index);
  }

  /** A cap of a cylinder or a cone, or else a line along its side. */
  setRoundFacet(direction: Vec3): void {
    const pose = this.piece.pose;
    const kind = this.piece.kind;
    assert(isCylinderOrCone(kind));
    const isCone = kind === KIND_CONE;
    const outward = pose.transposeTimes(direction);
    const cofactors = this.takeCofactors();
    outward.y = 0;
    if (!outward.normalize()) outward.x = 1;
    // The local cone has radius 1 and height 2, so the normal of its side rises by 0.5.
    const side = cofactors.transformVector(vector(outward.x, isCone ? 0.5 : 0, outward.z));
    const end = signOf(direction.dot(pose.column(1)) > 0);
    const facesApex = isCone && end > 0;
    if (!facesApex && cosineSquared(cofactors.column(1), direction) > cosineSquared(side, direction)) {
      this.normal.copy(cofactors.column(1)).normalize();
      this.isInscribed = true;
      for (let k: u32 = 0; k < DISC_CORNERS; k++)
        this.add(discSine(k + DISC_CORNERS / 4), end, discSine(k), k + u32(end > 0) * DISC_CORNERS);
      return;
    }
    this.add(outward.x, -1, outward.z, SIDE_ENDS);
    this.add(isCone ? 0 : outward.x, 1, isCone ? 0 : outward.z, SIDE_ENDS + 1);
  }

  set(piece: Piece, side: u32, direction: Vec3): Facet {
    this.piece = piece;
    this.side = side;
    this.count = 0;
    this.isInscribed = false;
    this.normal = vector(0, 0, 0);
    if (piece.kind === KIND_BOX) {
      this.setBoxFace(direction);
    } else if (piece.kind === KIND_HULL) {
      this.setHullFacet(direction);
    } else if (piece.kind !== CORNERS) {
      this.setRoundFacet(direction);
    } else {
      for (let k: u32 = 0; k < piece.cornerCount; k++) this.add(f64(k === 0), f64(k === 1), f64(k === 2), k);
      if (piece.cornerCount === 3) piece.faceNormal(this.normal);
    }
    for (let k: u32 = 0; k < this.count; k++) this.corner(k).edge = hashCode(this.corner(k).code + this.next(k).code);
    return this;
  }

  /** The height of the furthest corner along a direction. */
  reach(direction: Vec3): f64 {
    let height: f64 = -Infinity;
    for (let k: u32 = 0; k < this.count; k++) height = greater(height, direction.dot(this.corner(k)));
    return height;
  }

  /** Reduces a polygon to the edge at its support corner that is more nearly perpendicular to the direction. */
  keepSupportEdge(direction: Vec3): void {
    if (this.count <= 2) return;
    let top: u32 = 0;
    for (let k: u32 = 1; k < this.count; k++)
      if (direction.dot(this.corner(k)) > direction.dot(this.corner(top))) top = k;
    const before = (top + this.count - 1) % this.count;
    const back = minus(this.corner(before), this.corner(top));
    const forth = minus(this.next(top), this.corner(top));
    const tail = back.normalize() && (!forth.normalize() || back.dot(direction) > forth.dot(direction)) ? before : top;
    const head = take<Vec3>().copy(this.next(tail));
    const code = this.next(tail).code;
    const from = this.corner(tail);
    this.count = 0;
    this.append(from, from.code, from.edge);
    this.append(head, code, this.corner(0).edge);
  }
}

export function takeFacet(): Facet {
  const facet = take<Facet>();
  // Clipping writes one more before it applies the limit.
  facet.corners = takeBytes((MAX_POINTS + 1) * CORNER_BYTES);
  return facet;
}
