// The results of 2D queries, and how each is read from `QueryResult`, the one record in which the kernels answer.
import { STATUS_MISS } from "../../assembly/memory/results.js";
import * as layout from "../../assembly/shape-2d/layout.js";
import { isObject, newResult } from "../runtime/check.js";
import type { Scratch } from "../runtime/scratch.js";
import type { ContactLayout } from "../shared/contact-columns.js";
import { statusName } from "../shared/impact-options.js";
import type { PairChanges } from "../shared/pair-changes.js";
import type { Vec2 } from "./types.js";

/** Which piece of which body a result lies on. */
export interface Where {
  /** A polygon's edge, a polyline's segment, or a tile as `row * columns + column`. Otherwise -1. */
  part: number;
  /** The id in a World, or -1. */
  body: number;
}

export interface Contact {
  /** On the two surfaces, `depth` apart along the normal. */
  pointA: Vec2;
  pointB: Vec2;
  /** The unit vector that pushes A out of B. */
  normal: Vec2;
  /** The penetration depth. It is negative across a gap. */
  depth: number;
  /** Unique within the pair, and the same for as long as the same features touch. */
  id: number;
  a: Where;
  b: Where;
}

/** An earlier result, or a part of one, to fill again; or else a new object. */
function reuse<T>(old: T | undefined): T {
  return isObject(old) ? old : newResult();
}

/** @internal */
export function readWhere<T extends Where>(scratch: Scratch, result: number, slot: number, old?: T): T {
  const where = reuse(old);
  where.part = scratch.slot(result, slot) | 0;
  where.body = scratch.slot(result, slot + 1) | 0;
  return where;
}

/** Reads the `distance` and the `point` on B of a query by a ray or a point. @internal */
export function readPoint<T extends { distance: number; point: Vec2 }>(scratch: Scratch, result: number, old?: T): T {
  const found = reuse(old);
  found.distance = scratch.slot(result, layout.RESULT_VALUE);
  found.point = scratch.vector(result, layout.RESULT_POINT_B, found.point);
  return found;
}

/** Reads the `a` and `b` of a pair's result. @internal */
export function readSides<T extends { a: Where; b: Where }>(scratch: Scratch, result: number, pair: T): T {
  pair.a = readWhere(scratch, result, layout.RESULT_A, pair.a);
  pair.b = readWhere(scratch, result, layout.RESULT_B, pair.b);
  return pair;
}

/** @internal */
export function readContact(scratch: Scratch, result: number, old?: Contact): Contact {
  const contact = reuse(old);
  contact.pointA = scratch.vector(result, layout.RESULT_POINT_A, contact.pointA);
  contact.pointB = scratch.vector(result, layout.RESULT_POINT_B, contact.pointB);
  contact.normal = scratch.vector(result, layout.RESULT_NORMAL, contact.normal);
  contact.depth = scratch.slot(result, layout.RESULT_VALUE);
  contact.id = scratch.slot(result, layout.RESULT_ID);
  return readSides(scratch, result, contact);
}

export interface Impact {
  /** From 0 to 1, and never later than the true first contact. */
  time: number;
  /** "initial": in contact at time 0. "undecided": the search gave up. `time` is safe, but a gap may remain. */
  status: "hit" | "initial" | "undecided";
  /** On B, at `time`. */
  point: Vec2;
  /** The unit vector that pushes A out of B. */
  normal: Vec2;
  a: Where;
  b: Where;
}

/** @internal */
export function readImpact(scratch: Scratch, status: number, result: number, old?: Impact): Impact | null {
  if (status === STATUS_MISS) return null;
  const impact = reuse(old);
  impact.time = scratch.slot(result, layout.RESULT_VALUE);
  impact.status = statusName(status);
  impact.point = scratch.vector(result, layout.RESULT_POINT_B, impact.point);
  impact.normal = scratch.vector(result, layout.RESULT_NORMAL, impact.normal);
  return readSides(scratch, result, impact);
}

export interface Detection extends PairChanges {
  /**
   * Contact k belongs to the current pair i if offsets[i] <= k < offsets[i + 1]. A is the lower id, and a pair in which
   * both are polylines or tile maps has none. With `out`, the arrays may be longer than they need.
   */
  contacts?: Record<"pointA" | "pointB" | "normal" | "depth", Float64Array<ArrayBuffer>> &
    Record<"offsets" | "id", Uint32Array<ArrayBuffer>> &
    Record<"partA" | "partB", Int32Array<ArrayBuffer>>;
}

/** @internal */
export const CONTACT_LAYOUT: ContactLayout = {
  bytes: layout.RESULT_BYTES,
  roomBytes: layout.RESULT_BYTES,
  columns: [
    ["pointA", Float64Array, layout.RESULT_POINT_A, 2],
    ["pointB", Float64Array, layout.RESULT_POINT_B, 2],
    ["normal", Float64Array, layout.RESULT_NORMAL, 2],
    ["depth", Float64Array, layout.RESULT_VALUE, 1],
    ["id", Uint32Array, layout.RESULT_ID, 1],
    ["partA", Int32Array, layout.RESULT_A, 1],
    ["partB", Int32Array, layout.RESULT_B, 1],
  ],
};
