// The 2D queries on two bodies, or on a body and a point.
import {
  NO_CONTACTS,
  RESULT_B,
  RESULT_BYTES,
  RESULT_POINT_A,
  RESULT_POINT_B,
  RESULT_VALUE,
} from "../../assembly/shape-2d/layout.js";
import { checkDistance, checkOptionalSize, checkOptions, checkSingleOut, newResult } from "../runtime/check.js";
import { CaromError } from "../runtime/error.js";
import { checkListLength, FIRST_CONTACTS } from "../runtime/list.js";
import type { Kernels } from "../runtime/module.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Out } from "../runtime/types.js";
import { filterIn } from "../shared/base-world.js";
import { type Contact, readContact, readPoint, readSides, readWhere, type Where } from "./results.js";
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

/** The nearest point of the target's boundary, also from inside. */
export function closestPoint(
  target: Target,
  point: Vec2Like,
  options?: ReachOptions & Out<ClosestPoint>,
): ClosestPoint | null {
  return call(findClosestPoint, target, point, options);
}

function findClosestPoint(
  scratch: Scratch,
  kernels: Kernels,
  target: Target,
  point: Vec2Like,
  options?: ReachOptions & Out<ClosestPoint>,
): ClosestPoint | null {
  const given = checkOptions(options, "maxDistance mask exclude out");
  const limit = checkDistance("maxDistance", given.maxDistance);
  const out = checkSingleOut(given.out);
  const result = scratch.reserve(RESULT_BYTES);
  const from = writePoint(scratch, point);
  if (!kernels.distance(from, writeTarget(scratch, "target", target, filterIn(given)), limit, 1, result)) return null;
  return readWhere(scratch, result, RESULT_B, readPoint(scratch, result, out));
}

/** Whether the point is inside, or on the boundary. */
export function contains(target: Target, point: Vec2Like, options?: Filter): boolean {
  return call(
    (scratch, kernels) =>
      !!kernels.intersects(writePoint(scratch, point), writeTarget(scratch, "target", target, options)),
  );
}

/** Whether the two share a point. Touching counts, and so does lying wholly inside. */
export function intersects(a: Body, b: Target, options?: Filter): boolean {
  return call((scratch, kernels) => {
    const target = writeTarget(scratch, "b", b, options);
    return !!kernels.intersects(writeBody(scratch, "a", a), target);
  });
}

/** The distance is 0 if and only if the two intersect. The result is null beyond `maxDistance`. */
export function distance(a: Body, b: Target, options?: ReachOptions & Out<Distance>): Distance | null {
  return call(findDistance, a, b, options);
}

function findDistance(
  scratch: Scratch,
  kernels: Kernels,
  a: Body,
  b: Target,
  options?: ReachOptions & Out<Distance>,
): Distance | null {
  const given = checkOptions(options, "maxDistance mask exclude out");
  const limit = checkDistance("maxDistance", given.maxDistance);
  const gap = checkSingleOut(given.out) ?? newResult<Distance>();
  const result = scratch.reserve(RESULT_BYTES);
  const target = writeTarget(scratch, "b", b, filterIn(given));
  if (!kernels.distance(writeBody(scratch, "a", a), target, limit, 0, result)) return null;
  gap.distance = scratch.slot(result, RESULT_VALUE);
  gap.pointA = scratch.vector(result, RESULT_POINT_A, gap.pointA);
  gap.pointB = scratch.vector(result, RESULT_POINT_B, gap.pointB);
  return readSides(scratch, result, gap);
}

/**
 * The points at which two bodies touch or overlap, or are within `margin` of that, deepest first.
 *
 * A convex shape has a contact on each side that it touches. At a seam between a World's bodies, flush means to f32
 * rounding of the coordinates, and at most 1e-4 of the size of what touches them. The touched body must reach up to the
 * surface.
 * @throws CaromError UNSUPPORTED if both are polylines or tile maps.
 */
export function contacts(a: Body, b: Target, options?: Filter & { margin?: number }): Contact[] {
  return call(findContacts, a, b, options);
}

function findContacts(
  scratch: Scratch,
  _: Kernels,
  a: Body,
  b: Target,
  options?: Filter & { margin?: number },
): Contact[] {
  const given = checkOptions(options, "margin mask exclude");
  const margin = checkOptionalSize("margin", given.margin, 0);
  const target = writeTarget(scratch, "b", b, filterIn(given));
  return listContacts(scratch, writeBody(scratch, "a", a), target, margin, Infinity, []);
}

function compareContacts(p: Contact, q: Contact): number {
  return q.depth - p.depth || p.b.body - q.b.body;
}

/** Fills `list`, and the entries that it has, with the contacts that are no deeper than `deepest`. @internal */
export function listContacts(
  scratch: Scratch,
  first: number,
  second: number,
  margin: number,
  deepest: number,
  list: Contact[],
): Contact[] {
  let entries = 0;
  let count = FIRST_CONTACTS;
  // The kernel stores what fits, and returns the full count.
  for (let capacity = 0; count > capacity; ) {
    capacity = checkListLength("contacts", count);
    entries = scratch.reserve(capacity * RESULT_BYTES);
    count = scratch.kernels.contacts(first, second, margin, entries, capacity);
  }
  if (count === NO_CONTACTS) {
    throw new CaromError("UNSUPPORTED", "contacts needs a side that is neither a polyline nor a tile map");
  }
  let length = 0;
  for (let at = entries; at < entries + count * RESULT_BYTES; at += RESULT_BYTES) {
    if (scratch.slot(at, RESULT_VALUE) > deepest) continue;
    list[length] = readContact(scratch, at, list[length]);
    length++;
  }
  if (list.length > length) list.length = length;
  // Most lists are one pair's, and are in order already. Even so, `sort` would cost as much as the query.
  const isSorted = length < 2 || (length === 2 && compareContacts(list[0], list[1]) <= 0);
  return isSorted ? list : list.sort(compareContacts);
}

/**
 * A translation of A after which it no longer intersects B, concave shapes included, or null if they do not intersect.
 * It leaves a gap of about 1e-14 of the largest coordinate. Only in a slot that it fits exactly is A left touching, and
 * the move from there is [0, 0]. Anything without area, such as a polyline, is always moved clear.
 *
 * The move is the shortest, or after a search of 32,768 pairs of edges at most twice that. After another 262,144, it is
 * the best of 24 directions: still clear, but with no bound on its length.
 */
export function pushOut(a: Body, b: Target, options?: Filter): Vec2 | null {
  return call((scratch, kernels) => {
    const out = scratch.reserveSlots(2);
    const target = writeTarget(scratch, "b", b, options);
    return kernels.pushOut(writeBody(scratch, "a", a), target, out) ? scratch.vector(out, 0) : null;
  });
}
