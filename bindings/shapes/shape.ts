// The base class of all 3D shapes, and a shape at a pose (Placed) or between two poses (Motion).

import { UNBOUNDED } from "../../assembly/memory/records.js";
import { MOTION_NOT_RIGID } from "../../assembly/memory/results.js";
import { CaromError, invalid } from "../runtime/error.js";
import { CREATE, checkCreation, Resource, recordOf, STATE } from "../runtime/handle.js";
import { call } from "../runtime/runtime.js";
import type { Numbers, Vec3 } from "../runtime/types.js";
import type { ElementStore } from "./element-store.js";
import { type Matrix, type Pose, readPose } from "./pose.js";

/** What the bindings ask of a shape instead of its kind. A compound combines those of its parts. @internal */
export interface Traits {
  /** The shape's own state. Shapes are of many classes, which makes their fields slow to read; these are of one. */
  readonly state: Resource[typeof STATE];
  /** It has a radius, which non-uniform scale or shear would distort. */
  needsUniformScale: boolean;
  hasHalfSpace: boolean;
  /** It is convex, or a compound of convex parts. */
  isConvex: boolean;
  /** The kind of an element set in it that is no mesh, if it has any. Some queries refuse those. */
  nonMeshKind?: string;
  /** The data of the element sets in it, which can be edited after it is made. */
  stores: readonly ElementStore[];
  /** Refits a compound after edits of its stores. */
  refresh?: () => void;
}

/** @internal */
export const TRAITS: unique symbol = Symbol("traits");

const NO_STORES: readonly ElementStore[] = [];

/** Brings a shape's record (its struct in WebAssembly memory) up to date, and returns its address. @internal */
export function freshRecord(name: string, shape: Shape, traits: Traits = shape[TRAITS]): number {
  const { owned, record } = traits.state;
  owned.check(name);
  if (!record) throw invalid(name, "one of carom's own shapes", shape);
  traits.refresh?.();
  return record;
}

/** @internal */
export function poseFor(shape: Shape, name: string, pose: Pose): Matrix {
  return readPose(name, pose, shape[TRAITS].needsUniformScale);
}

function withInfinities(corner: Vec3): Vec3 {
  return corner.map((value) => (Math.abs(value) < UNBOUNDED ? value : value * Infinity)) as Vec3;
}

/** Geometry in local coordinates. One shape can stand at any number of poses. */
export abstract class Shape extends Resource {
  abstract readonly kind: string;
  /** @internal */
  readonly [TRAITS]: Traits = {
    state: this[STATE],
    needsUniformScale: false,
    hasHalfSpace: false,
    isConvex: true,
    nonMeshKind: undefined,
    stores: NO_STORES,
    refresh: undefined,
  };

  /** The axis-aligned bounding box in local coordinates: zeros if the shape is empty, infinite for a half-space. */
  get bounds(): { min: Vec3; max: Vec3 } {
    const record = freshRecord("the shape", this);
    return call((scratch) => ({
      min: withInfinities(scratch.vector(record, 0)),
      max: withInfinities(scratch.vector(record, 3)),
    }));
  }

  /** The shape at a pose. It is cheap, copies no geometry, and needs no disposal. */
  at(pose: Pose): Placed {
    const traits = this[TRAITS];
    traits.state.owned.check("the shape");
    return Placed[CREATE](this, readPose("pose", pose, traits.needsUniformScale), traits);
  }

  /**
   * The shape moving from one pose to another, over time 0 to 1. Its origin moves on a line, and it rotates at a
   * constant rate by the shortest arc. The poses must differ by a rigid motion, to 1e-5 relative.
   */
  moving(from: Pose, to: Pose): Motion {
    recordOf("the shape", this);
    const start = poseFor(this, "from", from);
    const end = readPose("to", to);
    const kind = call((scratch, kernels) =>
      kernels.classifyMotion(scratch.writeNumbers("from", start, 16), scratch.writeNumbers("to", end, 16)),
    );
    if (kind === MOTION_NOT_RIGID) {
      throw new CaromError("INVALID_INPUT", "from and to must differ by a rigid motion, but differ in scale or shear");
    }
    return Motion[CREATE](this, { start, end });
  }
}

/** any-shape.ts adds the union of the classes of shapes, which this file cannot import without a cycle. */
// biome-ignore lint/suspicious/noEmptyInterface: only an interface can be added to
export interface ShapeTypes {}
type AnyShape = ShapeTypes extends { union: infer Union } ? Union : Shape;

/** A shape at a pose, from {@link Shape.at}. */
export class Placed {
  // Declared, not defined: an engine runs field definitions as an extra call, and each frame makes thousands of Placed.
  declare readonly shape: AnyShape;
  /** @internal */
  declare readonly [STATE]: Matrix;
  /** The shape's. @internal */
  declare readonly [TRAITS]: Traits;
  /** Makes the type nominal, so that an object with the same fields does not type-check as one. */
  declare private readonly isPlaced: true;

  private constructor(shape: Shape, matrix: Matrix, traits: Traits, key: symbol) {
    checkCreation(key, "shape.at(pose)");
    this.shape = shape as AnyShape;
    this[STATE] = matrix;
    this[TRAITS] = traits;
  }

  /** A field: V8 keeps a class with a computed static method in a form that slows `instanceof`. @internal */
  static readonly [CREATE] = (shape: Shape, matrix: Matrix, traits: Traits = shape[TRAITS]): Placed =>
    new Placed(shape, matrix, traits, CREATE);

  /** A copy of the pose, as 16 numbers in column-major order. */
  get matrix(): Numbers {
    return [...this[STATE]];
  }
}

interface MotionPoses {
  start: Matrix;
  end: Matrix;
}

/** A shape that moves rigidly over a step, from {@link Shape.moving}. */
export class Motion {
  readonly shape: AnyShape;
  readonly #poses: MotionPoses;

  private constructor(shape: Shape, poses: MotionPoses, key: symbol) {
    checkCreation(key, "shape.moving(from, to)");
    this.shape = shape as AnyShape;
    this.#poses = poses;
  }

  /** @internal */
  static readonly [CREATE] = (shape: Shape, poses: MotionPoses): Motion => new Motion(shape, poses, CREATE);

  /** @internal */
  get [STATE](): MotionPoses {
    return this.#poses;
  }

  /** The shape where it is at a time from 0 to 1. */
  at(time: number): Placed {
    if (typeof time !== "number" || !(time >= 0 && time <= 1)) throw invalid("time", "a number from 0 to 1", time);
    recordOf("the shape", this.shape);
    const { start, end } = this.#poses;
    if (time === 0 || time === 1) return Placed[CREATE](this.shape, time === 0 ? start : end);
    const matrix = call((scratch, kernels) => {
      const pose = scratch.writeNumbers("from", start, 16);
      kernels.blendPoses(scratch.writeNumbers("from", start, 16), scratch.writeNumbers("to", end, 16), time, pose);
      return start.map((_, i) => scratch.slot(pose, i) + 0);
    });
    return Placed[CREATE](this.shape, matrix);
  }
}

/** A shape at a pose. A bare shape has the identity pose. */
export type Body = Shape | Placed;
