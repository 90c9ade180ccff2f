import {
  DEFAULT_TOLERANCE,
  IMPACT_NORMAL,
  IMPACT_POINT,
  IMPACT_SLOTS,
  IMPACT_TIME,
  IMPACT_TRIANGLE_A,
  IMPACT_TRIANGLE_B,
  STATUS_INITIAL,
  STATUS_MISS,
  STATUS_UNDECIDED,
} from "../../assembly/memory/layout.js";
import { checkLength, checkOptions } from "../runtime/check.js";
import { CaromError, invalid } from "../runtime/error.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Vec3 } from "../runtime/types.js";
import { OWNERS } from "../shapes/adjacency.js";
import { meshOf, writeTrack } from "../shapes/body.js";
import { Deformation } from "../shapes/mesh.js";
import type { Body, Motion, Target } from "../shapes/shape.js";
import { onTriangle, type Where } from "./where.js";

export interface ImpactOptions {
  /** Coming this close counts as contact. The default is 0. */
  separation?: number;
  /**
   * At the reported time the gap is at most `separation + tolerance`, or as near to that as rounding allows. The
   * default is 1e-9 of the longest edge for bare coordinates, and 1e-9 of the smaller shape for shapes.
   */
  tolerance?: number;
}

export interface Slide {
  /**
   * Lets things slide along each other, or part. A piece that starts at the gap g counts only if it would be passed
   * through, or if the gap would fall below both g and `separation - tolerance` by more than rounding. The time is then
   * that of the first contact with it.
   */
  slide?: boolean;
}

export interface Impact {
  /** From 0 to 1, and never later than the true first contact. */
  time: number;
  /** "initial": in contact at time 0. "undecided": the work limit ran out. `time` is still safe, but the gap may be wider. */
  status: "hit" | "initial" | "undecided";
  /** On B, at `time`. */
  point: Vec3;
  /** The unit vector that pushes A out of B. */
  normal: Vec3;
  a: Where;
  b: Where;
}

/** @internal */
export function readImpactOptions(options: ImpactOptions | undefined): Required<ImpactOptions> {
  const { separation, tolerance } = checkOptions(options);
  return {
    separation: checkLength("separation", separation, 0),
    tolerance: checkLength("tolerance", tolerance, DEFAULT_TOLERANCE),
  };
}

/** @internal */
export function readSlide(options: Slide | undefined): boolean {
  const { slide = false } = checkOptions(options);
  if (typeof slide !== "boolean") throw invalid("slide", "true or false", slide);
  return slide;
}

function readImpact(scratch: Scratch, status: number, impact: number): Impact | null {
  if (status === STATUS_MISS) return null;
  return {
    time: scratch.slot(impact, IMPACT_TIME),
    status: status === STATUS_UNDECIDED ? "undecided" : status === STATUS_INITIAL ? "initial" : "hit",
    point: scratch.vector(impact, IMPACT_POINT),
    normal: scratch.vector(impact, IMPACT_NORMAL),
    a: onTriangle(scratch.slot(impact, IMPACT_TRIANGLE_A)),
    b: onTriangle(scratch.slot(impact, IMPACT_TRIANGLE_B)),
  };
}

/**
 * The first contact, over time 0 to 1, of two meshes that translate, deform or stand still, or null. It never misses
 * one, however thin or fast they are.
 * @throws CaromError UNSUPPORTED if a mesh turns.
 */
export function timeOfImpact(
  a: Motion | Deformation | Body,
  b: Motion | Deformation | Target,
  options?: ImpactOptions,
): Impact | null {
  const { separation, tolerance } = readImpactOptions(options);
  if (readSlide(options as Slide)) {
    throw new CaromError("UNSUPPORTED", "slide is not supported when a is a mesh");
  }
  return call((scratch, kernels) => {
    const trackA = writeTrack(scratch, "a", a);
    const trackB = writeTrack(scratch, "b", b);
    const impact = scratch.reserveSlots(IMPACT_SLOTS);
    const status = kernels.timeOfImpact(
      trackA.start,
      trackA.end,
      trackB.start,
      trackB.end,
      separation,
      tolerance,
      impact,
    );
    return readImpact(scratch, status, impact);
  });
}

/**
 * The first contact of a deforming mesh with itself, or null. Features that share a position at both times are left out,
 * and a crossing that was there before is not reported. `a` is the lower triangle.
 */
export function selfTimeOfImpact(deformation: Deformation, options?: ImpactOptions & Slide): Impact | null {
  const { separation, tolerance } = readImpactOptions(options);
  const slide = readSlide(options);
  if (!(deformation instanceof Deformation)) throw invalid("deformation", "mesh.deforming(endPositions)", deformation);
  return call((scratch, kernels) => {
    const { start, end } = writeTrack(scratch, "deformation", deformation);
    const mesh = meshOf("deformation", deformation);
    mesh.derive(scratch, OWNERS);
    const clearances = slide ? scratch.reserveSlots(mesh.vertexCount) : 0;
    const impact = scratch.reserveSlots(IMPACT_SLOTS);
    return readImpact(scratch, kernels.selfTimeOfImpact(start, end, separation, tolerance, clearances, impact), impact);
  });
}
