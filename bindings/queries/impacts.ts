// Continuous collision detection (CCD): the time of impact of two moving things, or of a deforming mesh with itself.

import { DEFAULT_TOLERANCE } from "../../assembly/memory/records.js";
import * as layout from "../../assembly/memory/results.js";
import { checkFlag, checkOptionalSize, checkOptions, checkSingleOut, newResult } from "../runtime/check.js";
import { invalid } from "../runtime/error.js";
import { invoke, type KernelCall, type Kernels } from "../runtime/module.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Out, Vec3 } from "../runtime/types.js";
import { meshOf, writeMovingBody } from "../shapes/body.js";
import type { ElementStore } from "../shapes/element-store.js";
import { Deformation } from "../shapes/mesh.js";
import type { Body, Motion } from "../shapes/shape.js";
import { prepareThin } from "../shapes/volumes.js";
import { type Filter, filterIn, STORE } from "../shared/base-world.js";
import { type ImpactOptions, readImpactOptions, readSlide, type Slide, statusName } from "../shared/impact-options.js";
import { WHOLE_BVH } from "./intersections.js";
import { deriveFeatures, type FeatureFilter, writeVertexGroups } from "./mesh-features.js";
import { checkPair, Scene, storesOf, type Target, writeMovingTarget } from "./target.js";
import { readWhere, type Where } from "./where.js";

export type { ImpactOptions, Slide };

export interface Impact {
  /** From 0 to 1, and never later than the true first contact. */
  time: number;
  /**
   * "initial": in contact, or within the tolerance, at time 0. "undecided": the solver hit its iteration limit, so
   * `time` is still not late, but the gap then may exceed the tolerance.
   */
  status: "hit" | "initial" | "undecided";
  /** On B, at `time`. */
  point: Vec3;
  /** The unit vector that pushes A out of B. */
  normal: Vec3;
  a: Where;
  b: Where;
}

/** @internal */
export function readImpact(scratch: Scratch, status: number, report: number, out?: Impact): Impact | null {
  if (status === layout.STATUS_MISS) return null;
  const impact = out ?? newResult<Impact>();
  impact.time = scratch.slot(report, layout.REPORT_VALUE);
  impact.status = statusName(status);
  impact.point = scratch.vector(report, layout.REPORT_FIRST_VECTOR, impact.point);
  impact.normal = scratch.vector(report, layout.REPORT_SECOND_VECTOR, impact.normal);
  impact.a = readWhere(scratch, report, layout.REPORT_A, impact.a);
  impact.b = readWhere(scratch, report, layout.REPORT_B, impact.b);
  return impact;
}

/**
 * The first contact, over time 0 to 1, of two things that translate, rotate, deform or stand still, or null. It never
 * misses one, however thin or fast they are.
 *
 * A turn below 1.2e-7 radians, which is what f32 leaves in a matrix, is followed along its chord. The result can be
 * "undecided" for a cylinder or a cone that rolls within a millionth of its size of contact, about an axis that is
 * nearly but not quite its own.
 */
export function timeOfImpact(
  a: Motion | Deformation | Body,
  b: Motion | Deformation | Target,
  options?: ImpactOptions & Slide & Filter & Out<Impact>,
): Impact | null {
  return call(findImpact, a, b, options);
}

/** A body starts with its pose. */
function rotates(kernels: Kernels, start: number, end: number): boolean {
  return kernels.classifyMotion(start, end) === layout.MOTION_ROTATES;
}

function prepareThinMeshes(scratch: Scratch, target: unknown): void {
  const prepare = (store: ElementStore): unknown => prepareThin(scratch, store);
  if (target instanceof Scene) target[STORE].prepareStores(prepareThin, prepare);
  else storesOf(target).forEach(prepare);
}

/** Reused, so that a call with `out` makes no garbage. */
const written = { start: 0, end: 0 };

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
  checkPair(a, b, filter);
  const { start: startB, end: endB } = writeMovingTarget(scratch, "b", b, filter, written);
  const { start: startA, end: endA } = writeMovingBody(scratch, "a", a, written);
  if (
    storesOf(a).length > 0 &&
    storesOf(b).length > 0 &&
    (rotates(kernels, startA, endA) || rotates(kernels, startB, endB))
  ) {
    prepareThinMeshes(scratch, a);
    prepareThinMeshes(scratch, b);
  }
  const report = scratch.reserveSlots(layout.REPORT_SLOTS);
  const status = kernels.timeOfImpact(startA, endA, startB, endB, separation, tolerance, slide, report);
  return readImpact(scratch, status, report, out);
}

/** A `selfTimeOfImpact` whose arguments have been written, for this thread or a pool to run. */
interface SelfImpactSearch {
  /** The mesh's body at the start of the step. */
  start: number;
  /** Reserves one thread's workspace, and returns that thread's call for a subtree of the BVH. */
  forThread(): (subtree: number, report: number) => KernelCall;
}

/** @internal */
export function writeSelfImpactSearch(
  scratch: Scratch,
  deformation: Deformation,
  options?: ImpactOptions & Slide & FeatureFilter,
): SelfImpactSearch {
  const { separation, tolerance } = readImpactOptions(options);
  const slide = readSlide(options);
  if (!(deformation instanceof Deformation)) throw invalid("deformation", "mesh.deforming(endPositions)", deformation);
  const groups = writeVertexGroups(scratch, options, deformation.mesh);
  const { start, end } = writeMovingBody(scratch, "deformation", deformation);
  const mesh = meshOf("deformation", deformation);
  deriveFeatures(scratch, mesh, true);
  // What is left to search, at first the time 1. All threads lower it as they find impacts.
  const bound = scratch.reserveSlots(1);
  scratch.view(Float32Array, bound, 1)[0] = 1;
  const step = [start, end, separation, tolerance, groups] as const;
  const forThread: SelfImpactSearch["forThread"] = () => {
    // `slide` needs each vertex's clearance. A negative first entry tells the kernel that it has yet to compute them.
    const clearances = slide ? scratch.reserveSlots(mesh.vertexCount + 1) : 0;
    if (slide) scratch.heap.f64[clearances >>> 3] = -1;
    return (subtree, report) => ["selfTimeOfImpact", ...step, clearances, subtree, bound, report];
  };
  return { start, forThread };
}

/**
 * The first contact of a deforming mesh with itself, or null. Features that share a position at both times are left
 * out, and an intersection already there at time 0 is not reported. `a` is the triangle with the lower index.
 *
 * A mesh that starts clear of itself is still clear at `start + time * (end - start)`, as its own type stores that. For
 * this the time stops short by the rounding of the coordinates, so the default tolerance is at least twice that: 5e-7
 * of the largest coordinate for f32.
 */
export function selfTimeOfImpact(
  deformation: Deformation,
  options?: ImpactOptions & Slide & FeatureFilter,
): Impact | null {
  return call((scratch, kernels) => {
    const kernel = writeSelfImpactSearch(scratch, deformation, options).forThread();
    const impact = scratch.reserveSlots(layout.REPORT_SLOTS);
    return readImpact(scratch, invoke(kernels, kernel(WHOLE_BVH, impact)), impact);
  });
}
