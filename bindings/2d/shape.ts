// The base class of 2D shapes, their poses and motions, and how a posed shape is written for the kernels.

import { MAX_COORDINATE } from "../../assembly/memory/limits.js";
import { BODY_BYTES, KIND_CONVEX, SHAPE_BYTES, VERTEX_BYTES } from "../../assembly/shape-2d/layout.js";
import { badNumber, checkObject, isWithin, readVector } from "../runtime/check.js";
import { CaromError, checkPosedSize, invalid, poseOutOfRange } from "../runtime/error.js";
import { CREATE, checkCreation, Resource, recordOf, STATE } from "../runtime/handle.js";
import { checkKeys, wrongKey } from "../runtime/keys.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Vec2, Vec2Like } from "./types.js";

/** Scale, then rotate by `angle` radians from x towards y, then translate. `Math.PI / 2` is an exact right angle. */
export interface Pose {
  position?: Vec2Like;
  angle?: number;
  /** A negative scale mirrors. Circles and capsules need x and y scales of equal magnitude, to 1 part in 1e5. */
  scale?: number | Vec2Like;
}

/** @internal */
export type PoseNumbers = readonly [x: number, y: number, angle: number, scaleX: number, scaleY: number];

const IDENTITY: PoseNumbers = [0, 0, 0, 1, 1];
const buffer = new Float64Array(4);

/** @internal */
export function readVec2(name: string, value: unknown): Vec2 {
  readVector(name, value, 2, MAX_COORDINATE, buffer);
  return [buffer[0], buffer[1]];
}

/** @internal */
export function readPose(shape: Shape, name: string, pose: Pose): PoseNumbers {
  const { position, angle = 0, scale = 1 } = checkObject(name, pose, "position, angle or scale");
  // A vector, a 3D pose, a matrix or a Placed would otherwise pass for the identity. `checkKeys` sees no getters.
  if (position === undefined) {
    for (const key of ["x", "translation", "elements", "pose"]) if (key in pose) throw wrongKey(name, key, "position");
  }
  const angleKey = "rotation" in pose ? "rotation" : "quaternion" in pose && "quaternion";
  if (angleKey && !("angle" in pose)) throw wrongKey(name, angleKey, "angle");
  for (const key in pose)
    if (key !== "position" && key !== "angle" && key !== "scale") checkKeys(name, pose, "position angle scale");
  const from = position === undefined ? IDENTITY : readVector(name, position, 2, MAX_COORDINATE, buffer, ".position");
  const x = from[0];
  const y = from[1];
  if (!isWithin(angle, MAX_COORDINATE)) throw badNumber(`${name}.angle`, angle);
  if (scale === 1) return [x, y, angle, 1, 1];
  const [scaleX, scaleY] = readVec2(`${name}.scale`, typeof scale === "number" ? [scale, scale] : scale);
  const ratio = Math.abs(scaleX / scaleY);
  if (scaleX * scaleY === 0) throw invalid(`${name}.scale`, "other than 0", `${scaleX}, ${scaleY}`);
  if ("radius" in shape && Math.abs(ratio - 1) > 1e-5) {
    throw invalid(`${name}.scale`, `of one size for a ${shape.kind}`, `${scaleX}, ${scaleY}`);
  }
  return [x, y, angle, scaleX, scaleY];
}

function poseFor(shape: Shape, name: string, pose: Pose): PoseNumbers {
  const numbers = readPose(shape, name, pose);
  recordOf("the shape", shape);
  return numbers;
}

/** Geometry in local coordinates. One shape can stand at any number of poses. */
export abstract class Shape extends Resource {
  abstract readonly kind: string;

  /** The AABB of the shape, in local coordinates. A tile map's AABB includes its empty tiles too. */
  get bounds(): { min: Vec2; max: Vec2 } {
    const record = recordOf("the shape", this);
    return call((scratch) => ({ min: scratch.vector(record, 0), max: scratch.vector(record, 2) }));
  }

  /** The shape at a pose. It is cheap, copies no geometry, and needs no disposal. */
  at(pose: Pose): Placed {
    return Placed[CREATE](this, poseFor(this, "pose", pose));
  }

  /**
   * The shape on its way from one pose to another of the same scale, over time 0 to 1. Its origin moves on a line, and
   * the angle runs linearly from one value to the other, even through several whole turns.
   */
  moving(from: Pose, to: Pose): Motion {
    const start = poseFor(this, "from", from);
    const end = poseFor(this, "to", to);
    if (Math.abs(end[3] / start[3] - 1) > 1e-5 || Math.abs(end[4] / start[4] - 1) > 1e-5) {
      throw new CaromError("INVALID_INPUT", "from and to must differ by a rigid motion, but differ in scale");
    }
    return Motion[CREATE](this, start, [end[0], end[1], end[2], start[3], start[4]]);
  }
}

/** any-shape.ts adds the union of the classes of shapes, which this file cannot import without a cycle. */
// biome-ignore lint/suspicious/noEmptyInterface: only an interface can be added to
export interface ShapeTypes {}
type AnyShape = ShapeTypes extends { union: infer Union } ? Union : Shape;

/** A shape at a pose, from {@link Shape.at}. */
export class Placed {
  declare readonly shape: AnyShape;
  /** @internal */
  declare readonly [STATE]: PoseNumbers;
  /** Makes the type nominal, so that no look-alike type-checks as one. */
  declare private readonly isPlaced: true;

  private constructor(shape: Shape, pose: PoseNumbers, key: symbol) {
    checkCreation(key, "shape.at(pose)");
    this.shape = shape as AnyShape;
    this[STATE] = pose;
  }

  /** A field: V8 keeps a class with a computed static method in a form that slows `instanceof`. @internal */
  static readonly [CREATE] = (shape: Shape, pose: PoseNumbers): Placed => new Placed(shape, pose, CREATE);

  /** A copy of the pose. */
  get pose(): { position: Vec2; angle: number; scale: Vec2 } {
    const [x, y, angle, scaleX, scaleY] = this[STATE];
    return { position: [x, y], angle, scale: [scaleX, scaleY] };
  }
}

/** A shape that moves rigidly over a step, from {@link Shape.moving}. */
export class Motion {
  declare readonly shape: AnyShape;
  /** @internal */
  declare readonly [STATE]: readonly [start: PoseNumbers, end: PoseNumbers];
  /** Makes the type nominal, so that no look-alike type-checks as one. */
  declare private readonly isMotion: true;

  private constructor(shape: Shape, start: PoseNumbers, end: PoseNumbers, key: symbol) {
    checkCreation(key, "shape.moving(from, to)");
    this.shape = shape as AnyShape;
    this[STATE] = [start, end];
  }

  /** @internal */
  static readonly [CREATE] = (shape: Shape, start: PoseNumbers, end: PoseNumbers): Motion =>
    new Motion(shape, start, end, CREATE);

  /** The shape where it is at a time from 0 to 1. */
  at(time: number): Placed {
    if (typeof time !== "number" || !(time >= 0 && time <= 1)) throw invalid("time", "a number from 0 to 1", time);
    recordOf("the shape", this.shape);
    const [start, end] = this[STATE];
    const blend = (i: number): number => (time === 1 ? end[i] : start[i] + time * (end[i] - start[i]));
    return Placed[CREATE](this.shape, [blend(0), blend(1), blend(2), start[3], start[4]]);
  }
}

/** A bare shape stands at the identity pose. */
export type Body = Shape | Placed;

/** @internal */
export function shapeOf(name: string, body: unknown): Shape {
  if (body instanceof Placed) return body.shape;
  if (body instanceof Shape) return body;
  throw invalid(name, "a shape of carom/2d or shape.at(pose)", body);
}

/**
 * Returns the address of a body record. Read all other arguments first: their getters could dispose of the shape.
 * @internal
 */
export function writeBody(scratch: Scratch, name: string, body: unknown): number {
  return writePosed(
    scratch,
    name,
    recordOf(name, shapeOf(name, body)),
    body instanceof Placed ? body[STATE] : IDENTITY,
  );
}

/** @internal */
export function writePosed(scratch: Scratch, name: string, record: number, pose: PoseNumbers): number {
  if (!record) throw new CaromError("INVALID_INPUT", `${name} is not one of carom's own kinds of shape`);
  // A shape record starts with its AABB, as four f64: min x, min y, max x, max y.
  const width = scratch.slot(record, 2) - scratch.slot(record, 0) + (scratch.slot(record, 3) - scratch.slot(record, 1));
  checkPosedSize(name, width, Math.min(Math.abs(pose[3]), Math.abs(pose[4])));
  const address = scratch.reserve(BODY_BYTES);
  if (scratch.kernels.startBody(address, record, pose[0], pose[1], pose[2], pose[3], pose[4]) > MAX_COORDINATE) {
    throw poseOutOfRange(name);
  }
  return address;
}

/** Writes a point as a body: a circle of radius 0. @internal */
export function writePoint(scratch: Scratch, point: Vec2Like): number {
  readVector("point", point, 2, MAX_COORDINATE, buffer);
  const body = scratch.reserve(BODY_BYTES + SHAPE_BYTES + VERTEX_BYTES);
  const shape = body + BODY_BYTES;
  const vertex = (shape + SHAPE_BYTES) >>> 3;
  scratch.heap.f64.fill(0, vertex, vertex + VERTEX_BYTES / 8);
  scratch.kernels.startShape(shape, KIND_CONVEX, 1, 1, 0, 0, 0, 0, 0);
  scratch.kernels.startBody(body, shape, buffer[0], buffer[1], 0, 1, 1);
  return body;
}
