// Contact manifolds between a body and a target.
import * as layout from "../../assembly/memory/results.js";
import { checkOptionalSize, checkOptions } from "../runtime/check.js";
import { type ContactFill, FIRST_CONTACTS, fillContacts } from "../runtime/list.js";
import type { Kernels } from "../runtime/module.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Vec3 } from "../runtime/types.js";
import { writeBody } from "../shapes/body.js";
import type { Body } from "../shapes/shape.js";
import { type Filter, filterIn } from "../shared/base-world.js";
import { checkPair, type Target, writeTarget } from "./target.js";
import type { Where } from "./where.js";

export interface Contact {
  /** On the two surfaces, a rounded shape's radius included. pointB = pointA + depth × normal. */
  pointA: Vec3;
  pointB: Vec3;
  /** The unit vector that pushes A out of B. */
  normal: Vec3;
  /** The penetration depth. It is negative for a gap within `margin`. */
  depth: number;
  /** Unique within the pair, and unchanged while the same features touch. */
  id: number;
  a: Where;
  b: Where;
}

/** Unlike `Scratch.vector` and `readWhere`, its readers refill nothing, so they are small enough to be inlined. */
function readContact({ heap: { f64 } }: Scratch, records: number, index: number): Contact {
  const at = (records >>> 3) + index * layout.CONTACT_SLOTS;
  return {
    pointA: vectorAt(f64, at + layout.CONTACT_POINT_A),
    pointB: vectorAt(f64, at + layout.CONTACT_POINT_B),
    normal: vectorAt(f64, at + layout.CONTACT_NORMAL),
    depth: f64[at + layout.CONTACT_DEPTH],
    id: f64[at + layout.CONTACT_ID] | 0,
    a: whereAt(f64, at + layout.CONTACT_A),
    b: whereAt(f64, at + layout.CONTACT_B),
  };
}

function vectorAt(f64: Float64Array, at: number): Vec3 {
  return [f64[at], f64[at + 1], f64[at + 2]];
}

function whereAt(f64: Float64Array, at: number): Where {
  return {
    triangle: f64[at + layout.WHERE_TRIANGLE] | 0,
    part: f64[at + layout.WHERE_PART] | 0,
    body: f64[at + layout.WHERE_BODY] | 0,
  };
}

function readContacts(scratch: Scratch, records: number, count: number): Contact[] {
  if (count < 2) return count ? [readContact(scratch, records, 0)] : [];
  const found: Contact[] = new Array(count);
  for (let i = 0; i < count; i++) found[i] = readContact(scratch, records, i);
  return found;
}

/** `expected` is a guess at their number. @internal */
export function collectContacts(scratch: Scratch, fill: ContactFill, expected?: number): Contact[] {
  const { entries, count } = fillContacts(scratch, fill, layout.CONTACT_CAPACITY_BYTES, expected);
  return readContacts(scratch, entries, count);
}

/**
 * The contact points of two bodies that touch, overlap or are within `margin`: deepest first, and up to four for each
 * face that rests on another. No normal comes from an internal (flat or concave) edge of a mesh.
 *
 * The four points are those that span the most, and include the deepest. A contact with a convex rim of a mesh is no
 * deeper than the shortest move that frees the shape from that rim. A body that the shape only reaches sideways, across
 * a seam, keeps one point on the seam, with the surface's normal and the depth of the overlap with that body.
 */
export function contacts(a: Body, b: Target, options?: Filter & { margin?: number }): Contact[] {
  return call(findContacts, a, b, options);
}

function findContacts(
  scratch: Scratch,
  kernels: Kernels,
  a: Body,
  b: Target,
  options?: Filter & { margin?: number },
): Contact[] {
  const given = checkOptions(options, "margin mask exclude");
  const margin = checkOptionalSize("margin", given.margin, 0);
  const filter = filterIn(given);
  checkPair(a, b, filter);
  const bodyB = writeTarget(scratch, "b", b, filter);
  const bodyA = writeBody(scratch, "a", a);
  const records = scratch.reserve(FIRST_CONTACTS * layout.CONTACT_CAPACITY_BYTES);
  const count = kernels.findContacts(bodyA, bodyB, margin, records, FIRST_CONTACTS);
  return count >= 0 ? readContacts(scratch, records, count) : findManyContacts(scratch, bodyA, bodyB, margin, -count);
}

function findManyContacts(scratch: Scratch, a: number, b: number, margin: number, expected: number): Contact[] {
  const fill: ContactFill = (records, capacity) => scratch.kernels.findContacts(a, b, margin, records, capacity);
  return collectContacts(scratch, fill, expected);
}
