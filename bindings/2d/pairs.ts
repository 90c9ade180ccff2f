// The 2D queries on two bodies, or on a body and a point.
import { NO_CONTACTS, RESULT_B, RESULT_BYTES, RESULT_POINT_B, RESULT_VALUE } from "../../assembly/shape-2d/layout.js";
import { checkDistance, checkOptionalSize, checkOptions } from "../runtime/check.js";
import { CaromError } from "../runtime/error.js";
import { collectList } from "../runtime/list.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import { type Contact, readContact, readWhere, type Where } from "./results.js";
import { type Body, writeBody, writePoint } from "./shape.js";
import { type Filter, type Target, writeTarget } from "./target.js";
import type { Vec2, Vec2Like } from "./types.js";

/** @inline */
export interface ReachOptions extends Filter {
  /** Inclusive. Beyond it the answer is null, and the query is quicker. */
  maxDistance?: number;
}

/** @inline */
export interface ClosestPoint extends Where {
  distance: number;
  point: Vec2;
}

/** @inline */
export interface Distance {
  distance: number;
  /** The nearest points. If the two intersect, both are one point that they share. */
  pointA: Vec2;
  pointB: Vec2;
  a: Where;
  b: Where;
}

/** @internal */
export function readMaxDistance(options: ReachOptions | undefined): number {
  return checkDistance("maxDistance", checkOptions(options, "maxDistance").maxDistance, Infinity);
}

/** The nearest point of the target's boundary, also from inside. */
export function closestPoint(target: Target, point: Vec2Like, options?: ReachOptions): ClosestPoint | null {
  const limit = readMaxDistance(options);
  return call((scratch, kernels) => {
    const out = scratch.reserve(RESULT_BYTES);
    const from = writePoint(scratch, point);
    if (!kernels.distance(from, writeTarget(scratch, "target", target, options), limit, 1, out)) return null;
    const { part, body } = readWhere(scratch, out, RESULT_B);
    return { distance: scratch.slot(out, RESULT_VALUE), point: scratch.vector(out, RESULT_POINT_B), part, body };
  });
}

/** Whether the point is inside, or on the boundary. */
export function contains(target: Target, point: Vec2Like, options?: Filter): boolean {
  return call(
    (scratch, kernels) =>
      !!kernels.intersects(writePoint(scratch, point), writeTarget(scratch, "target", target, options)),
  );
}

type PairJob<T> = (scratch: Scratch, a: number, b: number) => T;

function onPair<T>(a: Body, b: Target, options: Filter | undefined, job: PairJob<T>): T {
  return call((scratch) => {
    const target = writeTarget(scratch, "b", b, options);
    return job(scratch, writeBody(scratch, "a", a), target);
  });
}

/** Whether the two share a point. Touching counts, and so does lying wholly inside. */
export function intersects(a: Body, b: Target, options?: Filter): boolean {
  return onPair(a, b, options, (scratch, first, second) => !!scratch.kernels.intersects(first, second));
}

/** The distance is 0 if and only if the two intersect. The result is null beyond `maxDistance`. */
export function distance(a: Body, b: Target, options?: ReachOptions): Distance | null {
  const limit = readMaxDistance(options);
  return onPair(a, b, options, (scratch, first, second) => {
    const out = scratch.reserve(RESULT_BYTES);
    if (!scratch.kernels.distance(first, second, limit, 0, out)) return null;
    const { depth, pointA, pointB, a, b } = readContact(scratch, out);
    return { distance: depth, pointA, pointB, a, b };
  });
}

/**
 * The points at which two bodies touch or overlap, or are within `margin` of that, deepest first.
 * @throws CaromError UNSUPPORTED if both are polylines or tile maps.
 */
export function contacts(a: Body, b: Target, options?: Filter & { margin?: number }): Contact[] {
  const margin = checkOptionalSize("margin", checkOptions(options, "margin").margin, 0);
  return onPair(a, b, options, (scratch, first, second) => listContacts(scratch, first, second, margin));
}

/** @internal */
export function listContacts(scratch: Scratch, first: number, second: number, margin: number): Contact[] {
  const { entries, count } = collectList(
    scratch,
    "contacts",
    (out, capacity) => scratch.kernels.contacts(first, second, margin, out, capacity),
    RESULT_BYTES,
  );
  if (count === NO_CONTACTS) {
    throw new CaromError("UNSUPPORTED", "contacts needs a side that is neither a polyline nor a tile map");
  }
  const list: Contact[] = [];
  for (let i = 0; i < count; i++) list.push(readContact(scratch, entries + i * RESULT_BYTES));
  return list.sort((p, q) => q.depth - p.depth || p.b.body - q.b.body);
}

/**
 * A translation of A, at most twice as long as the shortest one, after which it no longer intersects B, concave shapes
 * included. Only in a slot that it fits exactly is it left touching. It is null if they do not intersect.
 */
export function pushOut(a: Body, b: Target, options?: Filter): Vec2 | null {
  return onPair(a, b, options, (scratch, first, second) => {
    const out = scratch.reserveSlots(2);
    return scratch.kernels.pushOut(first, second, out) ? scratch.vector(out, 0) : null;
  });
}
