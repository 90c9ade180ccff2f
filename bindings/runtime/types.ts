// The public types of vectors and arrays.
/** An array or a typed array of numbers. A typed array whose buffer has been detached is INVALID_INPUT. */
export type Numbers = ArrayLike<number>;

export type Vec3 = [x: number, y: number, z: number];

/** Three numbers, or an object such as a three.js `Vector3`. */
export type Vec3Like = Numbers | { x: number; y: number; z: number };

/** A rotation as x, y, z and w. Any length but 0 will do: it is normalised. */
export type QuatLike = Numbers | { x: number; y: number; z: number; w: number };

/**
 * `[a, b, c, d]` for ax + by + cz = d, where the normal may have any length but 0. A `Plane` of three.js, Babylon.js or
 * PlayCanvas is the same plane here, facing the same way.
 */
export type PlaneLike =
  | Numbers
  | { normal: Vec3Like; constant: number }
  | { normal: Vec3Like; d: number; signedDistanceTo: unknown }
  | { normal: Vec3Like; distance: number; intersectsRay: unknown };

/** The option of a single call that spares it making a result. @inline */
export interface Out<Result> {
  /** An earlier result to fill again, its vectors included, and return. A miss gives null, and leaves it as it was. */
  out?: Result | null;
}
