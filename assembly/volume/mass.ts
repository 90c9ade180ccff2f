// The volume, area, centroid and inertia tensor of a body at density 1.
// 1. Integrate 1, x and x xᵀ over each shape, about the centre of its bounds and scaled to a fixed size. Round
//    shapes have closed forms. A polyhedron is the signed sum of the tetrahedra from that centre to its triangles.
// 2. Move x xᵀ to the centroid, which gives C. Under a pose with the linear part L, it becomes |det L| L C Lᵀ.
// 3. Join a compound's parts by the parallel axis theorem. The inertia tensor is trace(C) I - C.
// Translations touch only the centroid, so a body far from the origin keeps its digits.
import { NO_ELEMENT } from "../bvh/link";
import { Mesh } from "../bvh/sources/mesh";
import { Matrix, takeMatrix } from "../math/matrix";
import { greater, nextMod3, powerOfTwo, ROUNDOFF, unitScale } from "../math/scalar";
import { cross, maxAbsDiff, minus, Triangle, takeCentred, times, Vec3, vector, vectorAt } from "../math/vector";
import { KIND_BOX, KIND_CAPSULE, KIND_CONE, KIND_CYLINDER, KIND_HULL, KIND_SPHERE } from "../memory/records";
import { MASS_AREA, MASS_CENTROID, MASS_INERTIA, MASS_VOLUME } from "../memory/results";
import { rewind, scratchMark, take } from "../memory/scratch";
import { setSlot, slotAddress } from "../memory/slots";
import { facingOf } from "../mesh/facing";
import { Plane } from "../predicates/orientation";
import { Composite } from "../scene/composite";
import { Aabb } from "../shape/aabb";
import { Body, Shape } from "../shape/shape";
import { Solid, uniformScale } from "../shape/solid";
import { localCentre, visitBoundary } from "./boundary";
import { Integrals, takeIntegrals } from "./integrals";
import { Rounding } from "./rounding";

/**
 * Shapes are scaled to about 2^200 across. That is as large as a body can be, so a thin shape's integrals underflow no
 * sooner than its results do. And the fifth power, the order of x xᵀ over a volume, is still finite.
 */
const WORKING_EXPONENT: i32 = 200;

/** Sums over a shape whose points are taken as (point - centre) × scale. */
@unmanaged
class ShapeSums {
  shape: Shape;
  centre: Vec3;
  scale: f64;
  /** From those points to offsets in the world. */
  linear: Matrix;
  integrals: Integrals;
  /** Bounds the rounding of the volume. A volume below it is that of a flat shape. */
  volumeError: f64;
  /** In the world, since a shear changes each triangle's differently. */
  area: f64;

  wants(_aabb: Aabb): bool {
    return true;
  }

  add(triangle: Triangle, id: u32): void {
    const facing = id === NO_ELEMENT ? 1 : facingOf(changetype<Mesh>(this.shape), id);
    if (facing === 0) return;
    const mark = scratchMark();
    const corners = takeCentred(this.centre, triangle, this.scale);
    const a = corners.a;
    const plane = take<Plane>().through(a, corners.b, corners.c);
    this.integrals.addSimplex(corners, 4, (f64(facing) * plane.dot(a)) / 6);
    this.volumeError += plane.volumeError(a.x, a.y, a.z) / 6 + ROUNDOFF * abs(this.integrals.measure);
    const first = this.linear.transformVector(minus(corners.b, a));
    this.area += 0.5 * cross(first, this.linear.transformVector(minus(corners.c, a))).length();
    rewind(mark);
  }

  /** For a round shape, whose pose scales uniformly. */
  private addLocalArea(area: f64): void {
    const factor = uniformScale(this.linear);
    this.area += area * factor * factor;
  }

  private addBox(half: Vec3): void {
    const volume = 8 * half.x * half.y * half.z;
    const third = volume / 3;
    this.integrals.measure = volume;
    this.integrals.addDiagonal(third * half.x * half.x, third * half.y * half.y, third * half.z * half.z);
    for (let axis: u32 = 0; axis < 3; axis++) {
      const other = nextMod3(axis);
      const first = times(this.linear.column(axis), half.at(axis));
      this.area += 8 * cross(first, times(this.linear.column(other), half.at(other))).length();
    }
  }

  private addCylinder(radius: f64, half: f64): void {
    const volume = 2 * Math.PI * radius * radius * half;
    const across = (volume * radius * radius) / 4;
    this.integrals.measure = volume;
    this.integrals.addDiagonal(across, (volume * half * half) / 3, across);
    this.addLocalArea(2 * Math.PI * radius * (radius + 2 * half));
  }

  private addCone(radius: f64, half: f64): void {
    const volume = (2 * Math.PI * radius * radius * half) / 3;
    const across = (3 * volume * radius * radius) / 20;
    this.integrals.measure = volume;
    this.integrals.first.y = (-volume * half) / 2;
    this.integrals.addDiagonal(across, (2 * volume * half * half) / 5, across);
    this.addLocalArea(Math.PI * radius * (radius + sqrt(radius * radius + 4 * half * half)));
  }

  /** The radius of a sphere, a capsule or a hull. */
  private addRounding(solid: Solid): void {
    assert(solid.kind === KIND_SPHERE || solid.kind === KIND_CAPSULE || solid.kind === KIND_HULL);
    const rounding = take<Rounding>();
    const half = solid.sizeY * this.scale;
    rounding.sum = this.integrals;
    rounding.radius = solid.radius * this.scale;
    rounding.area = 0;
    if (solid.kind === KIND_HULL) rounding.addPolytope(solid.polytope, this.centre, this.scale);
    else rounding.addSegment(vector(0, -half, 0), vector(0, half, 0));
    rounding.addBall();
    this.addLocalArea(rounding.area);
  }

  addShape(shape: Shape): void {
    this.shape = shape;
    if (shape.isElementSet || shape.kind === KIND_HULL) visitBoundary<ShapeSums>(shape, this);
    if (shape.isElementSet) return;
    const solid = changetype<Solid>(shape);
    const size = times(solid.size, this.scale);
    if (shape.kind === KIND_BOX) this.addBox(size);
    else if (shape.kind === KIND_CYLINDER) this.addCylinder(size.x, size.y);
    else if (shape.kind === KIND_CONE) this.addCone(size.x, size.y);
    else if (solid.radius > 0) this.addRounding(solid);
  }
}

@unmanaged
class Mass {
  volume: f64;
  /** Always in the world, whatever frame the rest is in. */
  area: f64;
  centroid: Vec3;
  /** Its `second` is C. */
  central: Integrals;

  /** Applies a linear map to the volume and to C. Its scale goes in last, since its fifth power may underflow. */
  stretch(linear: Matrix): void {
    const largest = greater(greater(linear.column(0).maxAbs(), linear.column(1).maxAbs()), linear.column(2).maxAbs());
    const scale = unitScale(largest);
    const unit = takeScaledLinear(linear, scale);
    const factor = abs(cross(unit.column(0), unit.column(1)).dot(unit.column(2)));
    const second = this.central.second;
    const product = takeMatrix();
    product.setProduct(unit, second, 1);
    second.setProduct(product, unit.transpose(), factor);
    for (let power = 0; power < 5; power++) second.copy(takeScaledLinear(second, 1 / scale));
    this.volume = (this.volume * factor) / scale / scale / scale;
  }

  /** The parallel axis theorem. The volumes and C are for points multiplied by `scale`, and the centroids are not. */
  join(part: Mass, scale: f64): void {
    this.area += part.area;
    if (part.volume === 0) return;
    if (this.volume === 0) this.centroid.copy(part.centroid);
    const offset = minus(part.centroid, this.centroid);
    const share = part.volume / (this.volume + part.volume);
    for (let axis: u32 = 0; axis < 3; axis++) {
      this.central.second.column(axis).addScaled(part.central.second.column(axis), 1);
    }
    const arm = times(offset, scale);
    this.central.addOuter(arm, arm, this.volume * share);
    this.centroid.addScaled(offset, share);
    this.volume += part.volume;
  }
}

/** A shape without volume has the centre of its bounds for a centroid. */
function takeEmptyMass(shape: Shape): Mass {
  const mass = take<Mass>();
  mass.volume = mass.area = 0;
  mass.centroid = localCentre(shape);
  mass.central = takeIntegrals();
  return mass;
}

/** The linear part of a matrix, times a factor. */
function takeScaledLinear(matrix: Matrix, factor: f64): Matrix {
  const linear = takeMatrix();
  for (let axis: u32 = 0; axis < 3; axis++) linear.column(axis).setScaled(matrix.column(axis), factor);
  return linear;
}

function workingScale(shape: Shape): f64 {
  const size = maxAbsDiff(shape.min, shape.max);
  return size > 0 ? unitScale(size * powerOfTwo(-WORKING_EXPONENT)) : 1;
}

/**
 * For a body that is no compound, in the frame that its pose leads to. The volume and C are for that frame's points
 * multiplied by `scale`. `toWorld` is the whole way, for the area.
 */
function takeSimpleMass(body: Body, toWorld: Matrix, scale: f64): Mass {
  const shape = body.shape;
  const mass = takeEmptyMass(shape);
  const sums = take<ShapeSums>();
  const local = takeIntegrals();
  sums.centre = localCentre(shape);
  sums.scale = workingScale(shape);
  sums.linear = takeScaledLinear(toWorld, 1 / sums.scale);
  sums.integrals = local;
  sums.volumeError = sums.area = 0;
  sums.addShape(shape);
  mass.area = sums.area;
  if (local.measure > sums.volumeError) {
    // The reciprocal of a subnormal volume would overflow.
    const centroid = vector(
      local.first.x / local.measure,
      local.first.y / local.measure,
      local.first.z / local.measure,
    );
    local.addOuter(centroid, centroid, -local.measure);
    mass.volume = local.measure;
    mass.centroid.addScaled(centroid, 1 / sums.scale);
    mass.central = local;
    mass.stretch(takeScaledLinear(body.pose, scale / sums.scale));
  }
  body.pose.transformPoint(mass.centroid);
  return mass;
}

function takeCompoundMass(body: Body): Mass {
  const compound = changetype<Composite>(body.shape);
  const mass = takeEmptyMass(compound);
  const scale = workingScale(compound);
  const toWorld = takeMatrix();
  const mark = scratchMark();
  for (let index: u32 = 0; index < compound.count; index++) {
    toWorld.setProduct(body.pose, compound.body(index).pose, 1);
    mass.join(takeSimpleMass(compound.body(index), toWorld, scale), scale);
    rewind(mark);
  }
  mass.stretch(takeScaledLinear(body.pose, 1 / scale));
  body.pose.transformPoint(mass.centroid);
  return mass;
}

/** For a body without a half-space, whose meshes are solid. Writes the MASS slots. */
export function findMassProperties(body: Body, out: usize): void {
  const mark = scratchMark();
  const mass = body.shape.isComposite ? takeCompoundMass(body) : takeSimpleMass(body, body.pose, 1);
  const second = mass.central.second;
  setSlot(out, MASS_VOLUME, mass.volume);
  setSlot(out, MASS_AREA, mass.area);
  vectorAt(slotAddress(out, MASS_CENTROID)).copy(mass.centroid);
  for (let i: u32 = 0; i < 3; i++) {
    const j = nextMod3(i);
    const k = nextMod3(j);
    setSlot(out, MASS_INERTIA + 4 * i, greater(0, second.at(j, j) + second.at(k, k)));
    // Subtracting from 0 gives no -0.
    setSlot(out, MASS_INERTIA + 3 * i + j, 0 - second.at(i, j));
    setSlot(out, MASS_INERTIA + 3 * j + i, 0 - second.at(i, j));
  }
  rewind(mark);
}
