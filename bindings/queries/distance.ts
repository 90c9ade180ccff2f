import {
  GAP_DISTANCE,
  GAP_POINT_A,
  GAP_POINT_B,
  GAP_SLOTS,
  GAP_TRIANGLE_A,
  GAP_TRIANGLE_B,
} from "../../assembly/memory/layout.js";
import { call } from "../runtime/runtime.js";
import type { Vec3 } from "../runtime/types.js";
import { writeBody } from "../shapes/body.js";
import type { Body, Target } from "../shapes/shape.js";
import { type PointOptions, readMaxDistance } from "./points.js";
import { onTriangle, type Where } from "./where.js";

export interface Gap {
  /** 0 exactly when the two intersect. Then both points are one that they have in common. */
  distance: number;
  pointA: Vec3;
  pointB: Vec3;
  a: Where;
  b: Where;
}

/** The closest points of two bodies, or null if they are further apart than `maxDistance`, or if one is empty. */
export function distance(a: Body, b: Target, options?: PointOptions): Gap | null {
  const max = readMaxDistance(options);
  return call((scratch, kernels) => {
    const gap = scratch.reserveSlots(GAP_SLOTS);
    if (!kernels.distance(writeBody(scratch, "a", a), writeBody(scratch, "b", b), max, gap)) return null;
    return {
      distance: scratch.slot(gap, GAP_DISTANCE),
      pointA: scratch.vector(gap, GAP_POINT_A),
      pointB: scratch.vector(gap, GAP_POINT_B),
      a: onTriangle(scratch.slot(gap, GAP_TRIANGLE_A)),
      b: onTriangle(scratch.slot(gap, GAP_TRIANGLE_B)),
    };
  });
}
