// The distance and the closest points between a body and a target.
import * as layout from "../../assembly/memory/results.js";
import { checkDistance, checkOptions, checkSingleOut, newResult } from "../runtime/check.js";
import type { Kernels } from "../runtime/module.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Out, Vec3 } from "../runtime/types.js";
import { writeBody } from "../shapes/body.js";
import type { Body } from "../shapes/shape.js";
import { filterIn } from "../shared/base-world.js";
import type { PointOptions } from "./points.js";
import { checkPair, type Target, writeTarget } from "./target.js";
import { readWhere, type Where } from "./where.js";

export interface Gap {
  /** 0 exactly when the bodies intersect. Then `pointA` and `pointB` are the same point, common to both. */
  distance: number;
  pointA: Vec3;
  pointB: Vec3;
  a: Where;
  b: Where;
}

/** The closest points of two bodies, or null if they are further apart than `maxDistance`, or if one is empty. */
export function distance(a: Body, b: Target, options?: PointOptions & Out<Gap>): Gap | null {
  return call(findGap, a, b, options);
}

function findGap(
  scratch: Scratch,
  kernels: Kernels,
  a: Body,
  b: Target,
  options?: PointOptions & Out<Gap>,
): Gap | null {
  const given = checkOptions(options, "maxDistance mask exclude out");
  const max = checkDistance("maxDistance", given.maxDistance);
  const out = checkSingleOut(given.out);
  const filter = filterIn(given);
  checkPair(a, b, filter);
  const report = scratch.reserveSlots(layout.REPORT_SLOTS);
  const bodyB = writeTarget(scratch, "b", b, filter);
  if (!kernels.findBodyDistance(writeBody(scratch, "a", a), bodyB, max, 0, report)) return null;
  const gap = out ?? newResult<Gap>();
  gap.distance = scratch.slot(report, layout.REPORT_VALUE);
  gap.pointA = scratch.vector(report, layout.REPORT_FIRST_VECTOR, gap.pointA);
  gap.pointB = scratch.vector(report, layout.REPORT_SECOND_VECTOR, gap.pointB);
  gap.a = readWhere(scratch, report, layout.REPORT_A, gap.a);
  gap.b = readWhere(scratch, report, layout.REPORT_B, gap.b);
  return gap;
}
