// `timeOfImpact` in 2D: continuous collision detection (CCD) of two bodies.

import { DEFAULT_TOLERANCE } from "../../assembly/memory/records.js";
import { RESULT_BYTES } from "../../assembly/shape-2d/layout.js";
import { checkFlag, checkOptionalSize, checkOptions, checkSingleOut } from "../runtime/check.js";
import { recordOf, STATE } from "../runtime/handle.js";
import type { Kernels } from "../runtime/module.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Out } from "../runtime/types.js";
import { filterIn, readFilter } from "../shared/base-world.js";
import type { ImpactOptions, Slide } from "../shared/impact-options.js";
import { type Impact, readImpact } from "./results.js";
import { type Body, Motion, writeBody, writePosed } from "./shape.js";
import { type Filter, type Target, writeTarget } from "./target.js";

/** Writes a motion at its start (0) or its end (1). It gives 0 for a side that is static. */
function writeEnd(scratch: Scratch, name: string, side: unknown, end: number): number {
  return side instanceof Motion ? writePosed(scratch, name, recordOf(name, side.shape), side[STATE][end]) : 0;
}

/**
 * The first contact, over time 0 to 1, of two things that move, rotate or stand still, or null. It never misses a
 * contact, however thin or fast they are. A one-way polyline stops only what comes from the side that `oneWay` points
 * to.
 *
 * - A body that starts deep inside a solid gets "initial", with the normal of `pushOut`. With `slide` it may move any
 *   way but deeper, if it does not turn.
 * - The gap at a hit may exceed the tolerance by 2^-48 of the coordinates, plus 2^-45 of the sizes and of the way that
 *   a point travels.
 * - The result is "undecided" after 1,000 rounds for a pair of edges or convex shapes. That takes hundreds of near
 *   misses, or tens of turns while they slide or pass one way.
 */
export function timeOfImpact(
  a: Motion | Body,
  b: Motion | Target,
  options?: ImpactOptions & Slide & Filter & Out<Impact>,
): Impact | null {
  return call(findImpact, a, b, options);
}

function findImpact(
  scratch: Scratch,
  kernels: Kernels,
  a: unknown,
  b: unknown,
  options?: ImpactOptions & Slide & Filter & Out<Impact>,
): Impact | null {
  const given = checkOptions(options, "separation tolerance slide mask exclude out");
  const separation = checkOptionalSize("separation", given.separation, 0);
  const tolerance = checkOptionalSize("tolerance", given.tolerance, DEFAULT_TOLERANCE);
  const slide = Number(checkFlag("slide", given.slide, false));
  const out = checkSingleOut(given.out);
  const filter = filterIn(given);
  if (b instanceof Motion) readFilter(filter);
  const startB = writeEnd(scratch, "b", b, 0) || writeTarget(scratch, "b", b, filter);
  const startA = writeEnd(scratch, "a", a, 0) || writeBody(scratch, "a", a);
  // A static side uses one record as both start and end. The equal addresses tell the kernel that it is static.
  const endB = writeEnd(scratch, "b", b, 1) || startB;
  const endA = writeEnd(scratch, "a", a, 1) || startA;
  const result = scratch.reserve(RESULT_BYTES);
  const status = kernels.timeOfImpact(startA, endA, startB, endB, separation, tolerance, slide, result);
  return readImpact(scratch, status, result, out);
}
