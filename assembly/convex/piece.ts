// A convex shape or a triangle, as every pair query sees it: a support function. A piece is a core (a point, segment,
// triangle, box, cylinder, cone or hull) under an affine pose, grown by a radius. The local box, cylinder and cone span
// -1 to 1, with y as the axis. Positions are relative to an origin near the pair, so a distant scene keeps its digits.
import { add2, dot2, low2, mul2 } from "../math/lanes";
import { MATRIX_BYTES, Matrix, takeMatrix } from "../math/matrix";
import { greater, lesser, unitScale } from "../math/scalar";
import { cross, minus, perpendicularTo, plus, Triangle, VEC3_BYTES, Vec3, vectorAt } from "../math/vector";
import { KIND_BOX, KIND_CAPSULE, KIND_CONE, KIND_CYLINDER, KIND_HULL, KIND_SPHERE } from "../memory/records";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { unitNormalThrough } from "../predicates/orientation";
import { Polytope } from "../shape/polytope";
import { Body } from "../shape/shape";
import { Solid, uniformScale } from "../shape/solid";

/** The kind of a point, segment or triangle: the first `cornerCount` columns of its pose, plus the translation. */
export const CORNERS = -1;

/** @inline */
export function isCylinderOrCone(kind: i32): bool {
  return kind === KIND_CYLINDER || kind === KIND_CONE;
}

/** @inline */
export function xyOf(vector: Vec3): v128 {
  return v128.load(changetype<usize>(vector));
}

/** 1 or -1. A choice between two floats would be a branch, and this one is unpredictable. @inline */
export function signOf(isPositive: bool): f64 {
  return f64(2 * i32(isPositive) - 1);
}

@unmanaged
export class Piece {
  /** CORNERS, or the KIND of a box, a cylinder, a cone or a hull. */
  kind: i32;
  cornerCount: u32;
  radius: f64;
  pose: Matrix;
  /** A hull's record, and its core. */
  solid: Solid;
  polytope: Polytope;
  /** The last support vertex of a hull, from which the next hill climb may start. */
  hint: u32;
  /** Whether it is a box that stands in for a half-space. Its second column is then along the outward normal. */
  isHalfSpace: bool;
  /** For each axis, a bound on the core's local coordinates. */
  localBounds: Vec3;

  /** Writes the core's furthest point along a local direction, unposed. */
  localSupport(x: f64, y: f64, z: f64, out: Vec3): void {
    const kind = this.kind;
    if (kind === KIND_HULL) {
      this.hint = this.polytope.supportVertex(x, y, z, this.hint);
      out.copy(this.polytope.vertex(this.hint));
    } else if (kind === KIND_BOX) {
      out.set(signOf(x > 0), signOf(y > 0), signOf(z > 0));
    } else if (kind === CORNERS) {
      const second = u32(this.cornerCount > 1) & u32(y > x);
      const corner = select<u32>(2, second, u32(this.cornerCount > 2) & u32(z > greater(x, y)));
      out.set(f64(corner === 0), f64(corner === 1), f64(corner === 2));
    } else {
      assert(isCylinderOrCone(kind));
      const scale = unitScale(greater(abs(x), abs(z)));
      const across = sqrt(scale * x * (scale * x) + scale * z * (scale * z));
      // Along the direction, a cone's apex reaches y, and the rim of its base |(x, z)| - y.
      const isTop = kind === KIND_CONE ? 2 * y * scale > across : y > 0;
      if (across === 0 || (kind === KIND_CONE && isTop)) out.set(0, signOf(isTop), 0);
      else out.set((scale * x) / across, signOf(isTop), (scale * z) / across);
    }
  }

  /** The support point: the point of the core that is furthest along a direction. */
  support(x: f64, y: f64, z: f64, out: Vec3): void {
    const pose = this.pose;
    const localX = pose.columnDot(0, x, y, z);
    const localY = pose.columnDot(1, x, y, z);
    const localZ = pose.columnDot(2, x, y, z);
    let point = out;
    if (this.kind === KIND_HULL) {
      this.hint = this.polytope.supportVertex(localX, localY, localZ, this.hint);
      point = this.polytope.vertex(this.hint);
    } else this.localSupport(localX, localY, localZ, out);
    // As `transformPoint`, with x and y in one vector.
    const px = f64x2.splat(point.x);
    const py = f64x2.splat(point.y);
    const pz = f64x2.splat(point.z);
    out.z = pose.pointCoordinate(2, low2(px), low2(py), low2(pz));
    const turned = dot2(xyOf(pose.column(0)), xyOf(pose.column(1)), xyOf(pose.column(2)), px, py, pz);
    v128.store(changetype<usize>(out), add2(turned, xyOf(pose.translation)));
  }

  get isSphere(): bool {
    return this.kind === CORNERS && this.cornerCount === 1;
  }

  /** The unit normal of three CORNERS. Returns false, and writes zero, if they have no area. */
  faceNormal(out: Vec3): bool {
    return unitNormalThrough(this.pose.column(0), this.pose.column(1), this.pose.column(2), out);
  }

  /** A lower bound on the radius of the largest sphere that fits inside. */
  inradius(): f64 {
    if (this.kind === CORNERS) return this.radius;
    const mark = scratchMark();
    const inverse = takeMatrix();
    let localRadius: f64 = 0.5;
    if (this.kind === KIND_HULL) {
      const polytope = this.polytope;
      localRadius = polytope.facetCount > 0 ? Infinity : 0;
      for (let facet: u32 = 0; facet < polytope.facetCount; facet++) {
        const corner = polytope.vertex(polytope.facetBoundaries.firstItem(facet));
        const normal = vectorAt(polytope.facetNormals, facet);
        localRadius = lesser(localRadius, normal.dot(corner) - normal.dot(polytope.centre));
      }
    } else assert(this.kind === KIND_BOX || isCylinderOrCone(this.kind));
    inverse.setInverse(this.pose, 1);
    // The inverse stretches no length by more than √3 < 2 times its largest row sum. A flat core gives NaN, and so 0.
    const core = greater(0, localRadius / (2 * inverse.coordinateBound(1, 1, 1)));
    rewind(mark);
    return core + this.radius;
  }

  /** One of the CORNERS. */
  corner(index: u32): Vec3 {
    return plus(this.pose.column(index), this.pose.translation);
  }

  /** A bound on the coordinates of the core, less its translation, under any matrix. @inline */
  coordinateBoundUnder(matrix: Matrix): f64 {
    if (this.kind !== CORNERS)
      return matrix.coordinateBound(this.localBounds.x, this.localBounds.y, this.localBounds.z);
    return greater(greater(matrix.column(0).maxAbs(), matrix.column(1).maxAbs()), matrix.column(2).maxAbs());
  }

  /** A bound on the piece's coordinates, to which its rounding is relative. */
  coordinateBound(): f64 {
    return this.coordinateBoundUnder(this.pose) + this.pose.translation.maxAbs() + this.radius;
  }

  /** A point inside the core. */
  centre(): Vec3 {
    const centre = take<Vec3>();
    if (this.kind === KIND_HULL) centre.copy(this.polytope.centre);
    else if (this.kind !== CORNERS) centre.set(0, 0, 0);
    else if (this.cornerCount === 2) centre.set(0.5, 0.5, 0);
    else centre.set(1.0 / 3, 1.0 / 3, 1.0 / 3);
    return this.pose.transformPoint(centre);
  }

  /** Loads a body whose shape is convex. A sphere becomes a point with a radius, and a capsule a segment with one. */
  setSolid(body: Body, origin: Vec3): Piece {
    const solid = changetype<Solid>(body.shape);
    const from = body.pose;
    const pose = this.pose;
    const kind = solid.kind;
    this.kind = kind;
    this.isHalfSpace = false;
    this.radius = solid.radius > 0 ? solid.radius * uniformScale(from) : 0;
    this.localBounds.set(1, 1, 1);
    pose.translation.setDifference(from.translation, origin);
    for (let axis: u32 = 0; axis < 3; axis++) {
      const size = kind === KIND_HULL ? 1 : solid.size.at(axis);
      v128.store(changetype<usize>(pose.column(axis)), mul2(f64x2.splat(size), xyOf(from.column(axis))));
      pose.column(axis).z = size * from.column(axis).z;
    }
    if (kind === KIND_HULL) {
      this.solid = solid;
      this.polytope = solid.polytope;
      this.hint = 0;
      this.localBounds.set(solid.extent(0), solid.extent(1), solid.extent(2));
    } else if (kind === KIND_SPHERE || kind === KIND_CAPSULE) {
      this.kind = CORNERS;
      this.cornerCount = solid.sizeY > 0 ? 2 : 1;
      pose.column(0).setScaled(pose.column(1), -1);
    } else assert(kind === KIND_BOX || isCylinderOrCone(kind));
    return this;
  }

  /** The first `count` corners of a triangle in the world. The others must repeat one of those. */
  setCorners(triangle: Triangle, count: u32, origin: Vec3): Piece {
    this.kind = CORNERS;
    this.cornerCount = count;
    this.radius = 0;
    this.pose.translation.set(0, 0, 0);
    for (let k: u32 = 0; k < 3; k++) this.pose.column(k).setDifference(triangle.corner(k), origin);
    return this;
  }

  /** The box with a centre and half sizes in a frame that `pose` takes to the world. */
  setBox(pose: Matrix, centre: Vec3, half: Vec3, origin: Vec3): Piece {
    this.kind = KIND_BOX;
    this.radius = 0;
    this.localBounds.set(1, 1, 1);
    for (let axis: u32 = 0; axis < 3; axis++) {
      const shift = pose.translation.at(axis) - origin.at(axis);
      this.pose.column(axis).setScaled(pose.column(axis), half.at(axis));
      this.pose.translation.setAt(axis, pose.rowDot(axis, centre.x, centre.y, centre.z) + shift);
    }
    return this;
  }

  /**
   * Loads a half-space, for a query whose other shape stays within `radius` of `centre`. It becomes a box with its top
   * in the plane, so wide and deep that no other face can matter. So no query needs a case for it.
   */
  setHalfSpace(body: Body, origin: Vec3, centre: Vec3, radius: f64): Piece {
    const mark = scratchMark();
    const normal = take<Vec3>();
    const height = heightAbove(body, origin, centre, normal);
    // A point on the plane has no size of its own, and any will do.
    const size = radius + abs(height) > 0 ? 2 / unitScale(radius + abs(height)) : 1;
    const tangent = perpendicularTo(normal);
    this.isHalfSpace = true;
    this.kind = KIND_BOX;
    this.radius = 0;
    this.localBounds.set(1, 1, 1);
    this.pose.column(0).setScaled(tangent, size);
    this.pose.column(1).setScaled(normal, size);
    this.pose.column(2).setScaled(cross(tangent, normal), size);
    this.pose.translation.copy(centre).addScaled(normal, -(height + size));
    rewind(mark);
    return this;
  }
}

/** The height of `origin + offset` above a posed half-space. It writes the outward unit normal. */
export function heightAbove(body: Body, origin: Vec3, offset: Vec3, normal: Vec3): f64 {
  const mark = scratchMark();
  const solid = changetype<Solid>(body.shape);
  const scale = unitScale(solid.normal.maxAbs());
  const inverse = takeMatrix();
  inverse.setInverse(body.pose, 1);
  const posed = inverse.transposeTimes(normal.setScaled(solid.normal, scale));
  normal.set(posed.x + 0, posed.y + 0, posed.z + 0);
  const length = normal.length();
  normal.normalize();
  const height =
    normal.dot(minus(origin, body.pose.translation)) - (scale * solid.offset) / length + normal.dot(offset);
  rewind(mark);
  return height;
}

/** How far A lies beyond B along a unit direction. It is negative if they overlap along it. */
export function gapAlong(a: Piece, b: Piece, normal: Vec3): f64 {
  const mark = scratchMark();
  const onA = take<Vec3>();
  const onB = take<Vec3>();
  a.support(-normal.x, -normal.y, -normal.z, onA);
  b.support(normal.x, normal.y, normal.z, onB);
  const gap = normal.dot(onA.addScaled(onB, -1)) - (a.radius + b.radius);
  rewind(mark);
  return gap;
}

/** @noinline */
export function takePiece(): Piece {
  // One block, since each `take` has to wait for the last.
  const block = takeBytes(MATRIX_BYTES + VEC3_BYTES + offsetof<Piece>());
  const piece = changetype<Piece>(block + MATRIX_BYTES + VEC3_BYTES);
  piece.pose = changetype<Matrix>(block);
  piece.isHalfSpace = false;
  piece.localBounds = vectorAt(block + MATRIX_BYTES);
  return piece;
}

export function takePointPiece(point: Vec3): Piece {
  const piece = takePiece();
  piece.kind = CORNERS;
  piece.cornerCount = 1;
  piece.radius = 0;
  for (let axis: u32 = 0; axis < 3; axis++) piece.pose.column(axis).set(0, 0, 0);
  piece.pose.translation.copy(point);
  return piece;
}
