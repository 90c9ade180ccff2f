// Contact manifolds between a body and a target.
import * as layout from "../../assembly/memory/results.js";
import { checkOptionalSize, checkOptions } from "../runtime/check.js";
import { type ContactFill, fillContacts } from "../runtime/list.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Vec3 } from "../runtime/types.js";
import { writeBody } from "../shapes/body.js";
import type { Body } from "../shapes/shape.js";
import type { Filter } from "../shared/base-world.js";
import { checkPair, type Target, writeTarget } from "./target.js";
import { readWhere, type Where } from "./where.js";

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

function readContact(scratch: Scratch, records: number, index: number): Contact {
  const first = index * layout.CONTACT_SLOTS;
  return {
    pointA: scratch.vector(records, first + layout.CONTACT_POINT_A),
    pointB: scratch.vector(records, first + layout.CONTACT_POINT_B),
    normal: scratch.vector(records, first + layout.CONTACT_NORMAL),
    depth: scratch.slot(records, first + layout.CONTACT_DEPTH),
    id: scratch.slot(records, first + layout.CONTACT_ID) | 0,
    a: readWhere(scratch, records, first + layout.CONTACT_A),
    b: readWhere(scratch, records, first + layout.CONTACT_B),
  };
}

/** @internal */
export function collectContacts(scratch: Scratch, fill: ContactFill): Contact[] {
  const { entries, count } = fillContacts(scratch, fill, layout.CONTACT_CAPACITY_BYTES);
  const found: Contact[] = new Array(count);
  for (let i = 0; i < count; i++) found[i] = readContact(scratch, entries, i);
  return found;
}

/**
 * The contact points of two bodies that touch, overlap or are within `margin`: deepest first, and up to four for each
 * face that rests on another. No normal comes from an internal (flat or concave) edge of a mesh.
 */
export function contacts(a: Body, b: Target, options?: Filter & { margin?: number }): Contact[] {
  const margin = checkOptionalSize("margin", checkOptions(options, "margin").margin, 0);
  return call((scratch, kernels) => {
    checkPair(a, b, options);
    const bodyB = writeTarget(scratch, "b", b, options);
    const bodyA = writeBody(scratch, "a", a);
    return collectContacts(scratch, (records, capacity) =>
      kernels.findContacts(bodyA, bodyB, margin, records, capacity),
    );
  });
}
