// The point of one solid's surface that is nearest to a query point, from outside or inside, and their signed distance.
// Half-spaces, capsules and unsheared boxes have closed forms, and hulls use GJK. A cylinder or a cone compares its
// caps with the nearest ruling (a straight line along its side), which takes a root search if the side is elliptic.
// The solid's frame is the basis in which it is axis-aligned, with y as its axis. Its core is the solid less any
// rounding radius. A height is a signed distance above a plane.
import { takeMatrix } from "../math/matrix";
import { clampSymmetric, clampToUnit, greater, lengthSquared, lesser, unitScale } from "../math/scalar";
import {
  cross,
  lerpPoint,
  minus,
  orthogonalize,
  perpendicularTo,
  plusScaled,
  times,
  Vec3,
  vector,
} from "../math/vector";
import { KIND_BOX, KIND_CAPSULE, KIND_CONE, KIND_HALF_SPACE, KIND_HULL } from "../memory/records";
import { rewind, scratchMark, take } from "../memory/scratch";
import { takeConvexDistance } from "./distance";
import { isCylinderOrCone, takePointPiece } from "./piece";
import { PosedSolid, SURFACE_ERROR } from "./posed-solid";

/** An elliptic side can have two locally nearest points, so it is searched in this many arcs. */
const ARCS = 16;
/** The cosine and the sine of one arc's angle, 2π / ARCS. */
const ARC_COSINE: f64 = 0.9238795325112867;
const ARC_SINE: f64 = 0.3826834323650898;
/** For the Illinois method (false position with halving), whose correct digits grow about 1.4 times a step. */
const MAX_ITERATIONS = 24;

@unmanaged
export class SurfacePoint {
  solid: PosedSolid;
  /** The query point and the answer, as offsets from the solid's origin. */
  offset: Vec3;
  nearest: Vec3;
  /** Whether only the distance's sign is wanted. */
  signOnly: bool;
  /** The unsigned distance of the best candidate so far. */
  distance: f64;
  /** For `writeNormal`: an outward normal at `nearest`, of unit length in the world, or of any in the solid's frame. */
  normal: Vec3;
  isNormalInFrame: bool;

  get roundingError(): f64 {
    return SURFACE_ERROR * (this.offset.maxAbs() + this.solid.boundingRadius);
  }

  /** The signed distance. It is 0 for a point that is on the surface to rounding. */
  measure(solid: PosedSolid, point: Vec3, signOnly: bool): f64 {
    const mark = scratchMark();
    const kind = solid.kind;
    this.solid = solid;
    this.signOnly = signOnly;
    this.isNormalInFrame = false;
    this.offset.copy(minus(point, solid.origin));
    let distance: f64;
    if (kind === KIND_HALF_SPACE) distance = this.toPlane();
    else if (kind === KIND_CAPSULE) distance = this.toCapsule();
    else if (kind === KIND_BOX && solid.isRigid) distance = this.toBox();
    else if (kind === KIND_BOX || kind === KIND_HULL) distance = this.toHull();
    else distance = this.toCylinderOrCone();
    rewind(mark);
    return distance;
  }

  /** The outward unit normal at `nearest`, given what `measure` returned. Off an edge, it leads to the query point. */
  writeNormal(distance: f64, out: Vec3): void {
    const mark = scratchMark();
    const normal = this.normal;
    const solid = this.solid;
    out.copy(normal);
    if (this.isNormalInFrame) {
      for (let axis: u32 = 0; axis < 3; axis++)
        out.setAt(axis, solid.inverse.columnDot(axis, normal.x, normal.y, normal.z));
      // A cone that is a point has no side.
      if (!out.normalize()) out.y = 1;
      // Beyond a rim or an apex, the offset gives the normal. A short one has few digits, so its part along the rim goes.
      const away = minus(this.offset, this.nearest);
      if (distance > 0 && plusScaled(away, out, -distance).length() > this.roundingError)
        out.copy(orthogonalize(away, solid.fromFrame(-normal.z, 0, normal.x))).normalize();
    }
    // Adding 0 turns -0 into 0.
    out.set(out.x + 0, out.y + 0, out.z + 0);
    rewind(mark);
  }

  /** Sets `nearest` from a signed distance and the outward unit normal. Returns the distance. */
  project(normal: Vec3, distance: f64): f64 {
    this.nearest.copy(this.offset).addScaled(this.normal.copy(normal), -distance);
    return distance;
  }

  toPlane(): f64 {
    const solid = this.solid;
    const height = solid.normal.dot(this.offset) - solid.level;
    return this.project(solid.normal, abs(height) <= solid.planeError(this.offset) ? 0 : height);
  }

  toCapsule(): f64 {
    const solid = this.solid;
    const axis = solid.axis;
    const along = clampSymmetric(this.offset.dot(axis), solid.size.y);
    let away = plusScaled(this.offset, axis, -along);
    // Near the core, a rounding error along the axis would tilt the normal.
    const left = away.dot(axis);
    if (abs(along) < solid.size.y || left * along < 0) away.addScaled(axis, -left);
    const length = away.length();
    if (length <= this.roundingError) away = perpendicularTo(axis);
    this.normal.copy(away.toUnit());
    this.nearest.setScaled(axis, along).addScaled(away, solid.radius);
    return abs(length - solid.radius) <= this.roundingError ? 0 : length - solid.radius;
  }

  toBox(): f64 {
    const solid = this.solid;
    const point = solid.toFrame(this.offset);
    const projected = take<Vec3>();
    let isOutside = false;
    let face: u32 = 0;
    let highest: f64 = -Infinity;
    for (let axis: u32 = 0; axis < 3; axis++) {
      const height = abs(point.at(axis)) - solid.size.at(axis);
      isOutside = isOutside || height > solid.axisError(axis, this.offset);
      face = height > highest ? axis : face;
      highest = greater(highest, height);
      projected.setAt(axis, clampSymmetric(point.at(axis), solid.size.at(axis)));
    }
    projected.setAt(face, copysign(solid.size.at(face), point.at(face)));
    this.normal.set(0, 0, 0).setAt(face, copysign<f64>(1, point.at(face)));
    this.isNormalInFrame = true;
    this.nearest.copy(solid.fromFrame(projected.x, projected.y, projected.z));
    if (isOutside) return this.normal.copy(minus(point, projected)).length();
    return highest < -solid.axisError(face, this.offset) ? highest : 0;
  }

  toHull(): f64 {
    const solid = this.solid;
    const pair = takeConvexDistance();
    const piece = solid.piece;
    const point = takePointPiece(this.offset);
    const hasFaces = piece.kind === KIND_HULL && piece.polytope.faceCount > 0;
    let distance = this.signOnly || hasFaces ? pair.measure(point, piece) : pair.measureSigned(point, piece);
    if (!this.signOnly && hasFaces && !pair.coresApart) distance += this.heightInCore(pair.normal);
    this.normal.copy(pair.normal);
    if (abs(distance) <= pair.roundingError) return 0;
    if (this.signOnly || distance < 0) return this.project(pair.normal, distance);
    pair.findPoints();
    this.nearest.copy(pair.pointB);
    return distance;
  }

  /** The height above a hull's nearest face, and its normal. Deep inside a round hull, no search beats this scan. */
  heightInCore(normal: Vec3): f64 {
    const polytope = this.solid.piece.polytope;
    const pose = this.solid.piece.pose;
    const inverse = takeMatrix();
    inverse.setInverse(pose, pose.coordinateBound(1, 1, 1));
    let highest: f64 = -Infinity;
    for (let face: u32 = 0; face < polytope.faceCount; face++) {
      const local = polytope.faceNormal(face);
      const x = inverse.columnDot(0, local.x, local.y, local.z);
      const y = inverse.columnDot(1, local.x, local.y, local.z);
      const z = inverse.columnDot(2, local.x, local.y, local.z);
      const corner = polytope.vertex(polytope.faces.firstItem(face));
      const level = corner.dotXyz(pose.columnDot(0, x, y, z), pose.columnDot(1, x, y, z), pose.columnDot(2, x, y, z));
      const height = (this.offset.dotXyz(x, y, z) - level) / sqrt(lengthSquared(x, y, z));
      if (!(height > highest)) continue;
      highest = height;
      normal.set(x, y, z);
    }
    normal.normalize();
    return lesser(highest, 0);
  }

  /** x, y and z are the candidate's normal in the frame. */
  consider(candidate: Vec3, x: f64, y: f64, z: f64): void {
    const distance = minus(this.offset, candidate).length();
    if (distance > this.distance) return;
    this.distance = distance;
    this.nearest.copy(candidate);
    this.normal.set(x, y, z);
  }

  considerRuling(outward: Vec3): void {
    const solid = this.solid;
    const isCone = solid.kind === KIND_CONE;
    const across = isCone ? solid.normal.x : 1;
    this.consider(this.onRuling(outward), across * outward.x, isCone ? solid.normal.y : 0, across * outward.z);
  }

  /** The nearest point of the ruling in the direction `outward`, a unit vector in the frame's xz plane. */
  onRuling(outward: Vec3): Vec3 {
    const solid = this.solid;
    const size = solid.size;
    const topRadius = solid.kind === KIND_CONE ? 0.0 : size.x;
    const bottom = solid.fromFrame(size.x * outward.x, -size.y, size.x * outward.z);
    const top = solid.fromFrame(topRadius * outward.x, size.y, topRadius * outward.z);
    const ruling = minus(top, bottom);
    const scaled = times(ruling, unitScale(ruling.maxAbs()));
    return lerpPoint(bottom, top, clampToUnit(minus(this.offset, bottom).dot(scaled) / ruling.dot(scaled)));
  }

  /** The tangential part of the offset from a ruling: positive if rotating `outward` from x to z brings it nearer. */
  tangential(outward: Vec3): f64 {
    const mark = scratchMark();
    const value = minus(this.offset, this.onRuling(outward)).dot(this.solid.fromFrame(-outward.z, 0, outward.x));
    rewind(mark);
    return value;
  }

  /** Considers the ruling of an arc at which `tangential` goes from positive to negative. */
  searchArc(from: Vec3, to: Vec3, valueFrom: f64, valueTo: f64): void {
    const mark = scratchMark();
    const low = take<Vec3>().copy(from);
    const high = take<Vec3>().copy(to);
    let outward = low;
    for (let iteration = 0, last: f64 = 0; iteration < MAX_ITERATIONS; iteration++) {
      outward = lerpPoint(low, high, valueFrom / (valueFrom - valueTo)).toUnit();
      const value = this.tangential(outward);
      if (abs(value) <= this.roundingError / 8) break;
      // The Illinois rule: an end of the arc that is kept twice running has its value halved, or it would never move.
      const factor = value > 0 === last > 0 && iteration > 0 ? 0.5 : 1.0;
      (value > 0 ? low : high).copy(outward);
      valueFrom = value > 0 ? value : factor * valueFrom;
      valueTo = value > 0 ? factor * valueTo : value;
      last = value;
    }
    this.considerRuling(outward);
    rewind(mark);
  }

  searchSide(outward: Vec3): void {
    let value = this.tangential(outward);
    const first = value;
    for (let arc = 1; arc <= ARCS; arc++) {
      const x = outward.x;
      const z = outward.z;
      const next = vector(ARC_COSINE * x - ARC_SINE * z, 0, ARC_SINE * x + ARC_COSINE * z);
      const nextValue = arc === ARCS ? first : this.tangential(next);
      if (value > 0 && nextValue <= 0) this.searchArc(outward, next, value, nextValue);
      outward = next;
      value = nextValue;
    }
  }

  toCylinderOrCone(): f64 {
    const solid = this.solid;
    const size = solid.size;
    assert(isCylinderOrCone(solid.kind));
    const isCone = solid.kind === KIND_CONE;
    const point = solid.toFrame(this.offset);
    const outward = vector(point.x, 0, point.z);
    const width = isCone && size.y > 0 ? size.x * ((size.y - point.y) / (2 * size.y)) : size.x;
    const isInside = abs(point.y) <= size.y && outward.length() <= width;
    if (isInside && this.signOnly) return 0;

    this.distance = Infinity;
    this.isNormalInFrame = true;
    if (!outward.normalize()) outward.x = 1;
    if (!solid.isRigid) this.searchSide(outward);
    if (this.distance === Infinity) this.considerRuling(outward);
    const up = cross(solid.frame.column(2), solid.frame.column(0)).toUnit();
    if (up.dot(solid.axis) < 0) up.setScaled(up, -1);
    for (let side: f64 = -1; side <= (isCone ? -1.0 : 1.0); side += 2) {
      const height = this.offset.dot(up) - side * size.y * solid.axis.dot(up);
      const projected = solid.toFrame(plusScaled(this.offset, up, -height));
      if (vector(projected.x, 0, projected.z).length() > size.x) continue;
      // Straight above a cap nothing is nearer, though its edge may tie with it to rounding.
      if (side * height > 0) this.distance = Infinity;
      // A flat solid's cap faces both ways.
      const facing = size.y > 0 ? side : copysign<f64>(1, height);
      this.consider(solid.fromFrame(projected.x, side * size.y, projected.z), 0, facing, 0);
    }
    return this.distance <= this.roundingError ? 0 : isInside ? -this.distance : this.distance;
  }
}

export function takeSurfacePoint(): SurfacePoint {
  const surface = take<SurfacePoint>();
  surface.offset = take<Vec3>();
  surface.nearest = take<Vec3>();
  surface.normal = take<Vec3>();
  return surface;
}
