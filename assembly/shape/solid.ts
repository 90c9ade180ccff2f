// The records of the convex shapes and of the half-space. A convex shape is every point within `radius` of a core: a
// point, segment, box, cylinder, cone or hull.
import { add2, dot2, sub2 } from "../math/lanes";
import { Matrix } from "../math/matrix";
import { Vec3 } from "../math/vector";
import { KIND_HALF_SPACE, SOLID_BYTES, UNBOUNDED } from "../memory/records";
import { Polytope } from "./polytope";
import { Shape } from "./shape";

@unmanaged
export class Solid extends Shape {
  // The half sizes of the core: all 0 for a sphere. A cylinder or a cone has the radius of its base in x and z. A
  // half-space has its plane in these four fields.
  sizeX: f64;
  sizeY: f64;
  sizeZ: f64;
  radius: f64;
  /** A hull's core. */
  polytope: Polytope;

  get size(): Vec3 {
    return changetype<Vec3>(changetype<usize>(this) + offsetof<Solid>("sizeX"));
  }

  /** A half-space is the points x with normal·x ≤ offset. The normal may have any length. */
  get normal(): Vec3 {
    return this.size;
  }

  get offset(): f64 {
    return this.radius;
  }
}

/** The scale of a pose that scales uniformly: the mean length of its columns. */
export function uniformScale(pose: Matrix): f64 {
  // Scales lie within 1e±120, even for a compound's parts, so their squares need no care.
  const first = sqrt(pose.column(0).dot(pose.column(0)));
  const second = sqrt(pose.column(1).dot(pose.column(1)));
  const third = sqrt(pose.column(2).dot(pose.column(2)));
  // This mean is exact for three equal lengths.
  return first + (second - first + (third - first)) / 3;
}

/** `uniformScale` of two poses, one in each lane. @inline */
export function uniformScales(a: Matrix, b: Matrix): v128 {
  const first = columnLengths(a.column(0), b.column(0));
  const spread = add2(
    sub2(columnLengths(a.column(1), b.column(1)), first),
    sub2(columnLengths(a.column(2), b.column(2)), first),
  );
  return add2(first, f64x2.div(spread, f64x2.splat(3)));
}

/** @inline */
function columnLengths(a: Vec3, b: Vec3): v128 {
  const x = f64x2(a.x, b.x);
  const y = f64x2(a.y, b.y);
  const z = f64x2(a.z, b.z);
  return f64x2.sqrt(dot2(x, y, z, x, y, z));
}

/** The AABB is unbounded, except on one side if the normal is along an axis. */
function boundHalfSpace(solid: Solid): void {
  const normal = solid.normal;
  solid.min.set(-UNBOUNDED, -UNBOUNDED, -UNBOUNDED);
  solid.max.set(UNBOUNDED, UNBOUNDED, UNBOUNDED);
  for (let axis: u32 = 0; axis < 3; axis++) {
    if (normal.at((axis + 1) % 3) !== 0 || normal.at((axis + 2) % 3) !== 0) continue;
    (normal.at(axis) > 0 ? solid.max : solid.min).setAt(axis, solid.offset / normal.at(axis) + 0);
  }
}

/** Fills the record of a sphere, capsule, box, cylinder, cone or half-space. hull/record.ts writes that of a hull. */
export function startSolid(solid: Solid, kind: i32, x: f64, y: f64, z: f64, radius: f64): void {
  assert(offsetof<Solid>() <= usize(SOLID_BYTES));
  solid.kind = kind;
  solid.size.set(x, y, z);
  solid.radius = radius;
  solid.max.set(x + radius, y + radius, z + radius);
  solid.min.set(0 - solid.maxX, 0 - solid.maxY, 0 - solid.maxZ);
  if (kind === KIND_HALF_SPACE) boundHalfSpace(solid);
}
