// The convex primitives. Except for the half-space, each is centred on the origin, with its axis along y.
import { MAX_COORDINATE } from "../../assembly/memory/limits.js";
import * as layout from "../../assembly/memory/records.js";
import { checkObject, checkSize, readPlane, readVector } from "../runtime/check.js";
import { CaromError } from "../runtime/error.js";
import { STATE } from "../runtime/handle.js";
import { call } from "../runtime/runtime.js";
import type { Numbers, PlaneLike, Vec3, Vec3Like } from "../runtime/types.js";
import { Shape, TRAITS } from "./shape.js";

/**
 * Writes a shape for the kernels: half extents x, y and z, grown by `radius`. A half-space passes its plane in them.
 */
function startSolid(shape: Shape, kind: number, [x, y, z]: Numbers & Iterable<number>, radius: number): void {
  const state = shape[STATE];
  state.record = state.owned.allocate(layout.SOLID_BYTES);
  call((_, kernels) => kernels.startSolid(state.record, kind, x, y, z, radius));
  shape[TRAITS].needsUniformScale = kind !== layout.KIND_BOX && kind !== layout.KIND_HALF_SPACE;
  shape[TRAITS].hasHalfSpace = kind === layout.KIND_HALF_SPACE;
}

/** Checks the size of a capsule, a cylinder or a cone, writes its record, and returns the radius and half height. */
function startAxial(shape: Shape, kind: number, size: { radius: number; halfHeight: number }): [number, number] {
  const { radius, halfHeight } = checkObject("size", size, "radius and halfHeight");
  checkSize("radius", radius);
  checkSize("halfHeight", halfHeight);
  if (kind === layout.KIND_CAPSULE) startSolid(shape, kind, [0, halfHeight, 0], radius);
  else startSolid(shape, kind, [radius, halfHeight, radius], 0);
  return [radius, halfHeight];
}

/** A solid sphere. */
export class SphereShape extends Shape {
  readonly kind = "sphere";
  readonly radius: number;

  constructor(size: { radius: number }) {
    super();
    this.radius = checkSize("radius", checkObject("size", size, "radius").radius);
    startSolid(this, layout.KIND_SPHERE, [0, 0, 0], this.radius);
  }
}

/** A solid box. It takes any pose, non-uniform scale and shear included. */
export class BoxShape extends Shape {
  readonly kind = "box";
  readonly halfExtents: Readonly<Vec3>;

  constructor(size: { halfExtents: Vec3Like }) {
    super();
    const { halfExtents } = checkObject("size", size, "halfExtents");
    const [x, y, z] = readVector("halfExtents", halfExtents, 3, MAX_COORDINATE, new Float64Array(4));
    this.halfExtents = Object.freeze([x, y, z].map((half, axis) => checkSize(`halfExtents[${axis}]`, half)) as Vec3);
    startSolid(this, layout.KIND_BOX, this.halfExtents, 0);
  }
}

/** Every point within `radius` of the segment from y = -halfHeight to y = halfHeight. */
export class CapsuleShape extends Shape {
  readonly kind = "capsule";
  readonly radius: number;
  readonly halfHeight: number;

  constructor(size: { radius: number; halfHeight: number }) {
    super();
    [this.radius, this.halfHeight] = startAxial(this, layout.KIND_CAPSULE, size);
  }
}

/** A solid cylinder with flat ends at y = ±halfHeight. */
export class CylinderShape extends Shape {
  readonly kind = "cylinder";
  readonly radius: number;
  readonly halfHeight: number;

  constructor(size: { radius: number; halfHeight: number }) {
    super();
    [this.radius, this.halfHeight] = startAxial(this, layout.KIND_CYLINDER, size);
  }
}

/** A solid cone with its base at y = -halfHeight and its apex at y = halfHeight. */
export class ConeShape extends Shape {
  readonly kind = "cone";
  readonly radius: number;
  readonly halfHeight: number;

  constructor(size: { radius: number; halfHeight: number }) {
    super();
    [this.radius, this.halfHeight] = startAxial(this, layout.KIND_CONE, size);
  }
}

/** The points with ax + by + cz ≤ d, for the plane [a, b, c, d]. It takes any pose. */
export class HalfSpaceShape extends Shape {
  readonly kind = "halfSpace";
  readonly plane: readonly [a: number, b: number, c: number, d: number];

  constructor(size: { plane: PlaneLike }) {
    super();
    const [a, b, c, d] = readPlane(checkObject("size", size, "plane").plane);
    if (!(Math.abs(d) <= MAX_COORDINATE * Math.max(Math.abs(a), Math.abs(b), Math.abs(c)))) {
      throw new CaromError("TOO_LARGE", `plane is further from the origin than the limit of ${MAX_COORDINATE}`);
    }
    this.plane = Object.freeze([a, b, c, d] as const);
    startSolid(this, layout.KIND_HALF_SPACE, [a, b, c], d);
  }
}
