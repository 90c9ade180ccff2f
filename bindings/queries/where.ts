// The triangle, part and body that a result refers to.
import { WHERE_BODY, WHERE_PART, WHERE_TRIANGLE } from "../../assembly/memory/results.js";
import { isObject } from "../runtime/check.js";
import type { Scratch } from "../runtime/scratch.js";

/** The place in a target that a result refers to. */
export interface Where {
  /** The number of a mesh's triangle, or of another element such as a cloud's point. It is -1 on a convex shape. */
  triangle: number;
  /** The index in a compound's `parts`, or -1 outside a compound. */
  part: number;
  /** The id in a World, or -1 outside one. */
  body: number;
}

/** Sets the three fields of a result, or of a `Where` of its own. @internal */
export function fillWhere<T extends Where>(scratch: Scratch, record: number, first: number, where: T): T {
  const { f64 } = scratch.heap;
  const at = (record >>> 3) + first;
  where.triangle = f64[at + WHERE_TRIANGLE] | 0;
  where.part = f64[at + WHERE_PART] | 0;
  where.body = f64[at + WHERE_BODY] | 0;
  return where;
}

/** It refills `old` if that is an object, such as an earlier result's. @internal */
export function readWhere(scratch: Scratch, record: number, first: number, old?: Where): Where {
  return fillWhere(scratch, record, first, isObject(old) ? old : { triangle: 0, part: 0, body: 0 });
}
