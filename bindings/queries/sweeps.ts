// Sphere casts: CCD of a sphere that moves on a line against a target at rest.
import { MAX_COORDINATE } from "../../assembly/memory/limits.js";
import { REPORT_SLOTS } from "../../assembly/memory/results.js";
import { type Batch, fieldOutputs, input, numberOrInput, runPlannedBatch } from "../runtime/batch.js";
import { checkFlag, checkOptions, checkSingleOut, checkSize } from "../runtime/check.js";
import type { Kernels } from "../runtime/module.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Numbers, Out, Vec3Like } from "../runtime/types.js";
import { type Filter, filterIn } from "../shared/base-world.js";
import { readSlide, type Slide } from "../shared/impact-options.js";
import { type EntryOptions, withEntryOptions } from "./entry-options.js";
import { type Impact, readImpact } from "./impacts.js";
import { type Target, writeTarget } from "./target.js";

/** One entry for each path. A miss has the time Infinity, the indices -1, and vectors of NaN. */
export interface Sweeps {
  /** From 0 at the path's start to 1 at its end, and never later than the true first contact. */
  time: Float64Array<ArrayBuffer>;
  /** Three numbers for each path. */
  point: Float64Array<ArrayBuffer>;
  /** Three numbers for each path. */
  normal: Float64Array<ArrayBuffer>;
  triangle: Int32Array<ArrayBuffer>;
  body: Int32Array<ArrayBuffer>;
  /** 1 where the solver hit its iteration limit: `time` is still not late, but the sphere may not touch yet. */
  undecided: Uint8Array<ArrayBuffer>;
}

const SWEEP_FIELDS = {
  time: [Float64Array, 1],
  point: [Float64Array, 3],
  normal: [Float64Array, 3],
  triangle: [Int32Array, 1],
  body: [Int32Array, 1],
  undecided: [Uint8Array, 1],
} as const;

/**
 * The first contact of a sphere that moves on a line, or null. The radius may be 0. It never tunnels. `point` is on the
 * target. The tolerance is what rounding allows, or with `slide` the default of `timeOfImpact`.
 */
export function sweepSphere(
  target: Target,
  from: Vec3Like,
  to: Vec3Like,
  radius: number,
  options?: Filter & Slide & Out<Impact>,
): Impact | null {
  return call(findSphereImpact, target, from, to, radius, options);
}

function findSphereImpact(
  scratch: Scratch,
  kernels: Kernels,
  target: Target,
  from: Vec3Like,
  to: Vec3Like,
  radius: number,
  options?: Filter & Slide & Out<Impact>,
): Impact | null {
  const given = checkOptions(options, "slide mask exclude out");
  const slide = Number(checkFlag("slide", given.slide, false));
  const out = checkSingleOut(given.out);
  checkSize("radius", radius);
  const path = scratch.reserveSlots(6);
  scratch.putVector(path, "from", from);
  scratch.putVector(path + 3 * Float64Array.BYTES_PER_ELEMENT, "to", to);
  const impact = scratch.reserveSlots(REPORT_SLOTS);
  const body = writeTarget(scratch, "target", target, filterIn(given));
  const status = kernels.sweepSphereBatch(body, path, 1, radius, 0, slide, impact, 0, 0, 0, 0, 0, 0);
  return readImpact(scratch, status, impact, out);
}

/** {@link sweepSphere} for many paths, each six numbers: from and to. There is one radius for all, or one for each. */
export function sweepSphereBatch(
  target: Target,
  paths: Numbers,
  radius: number | Numbers,
  options?: Filter & Slide & EntryOptions & { out?: Sweeps },
): Sweeps {
  return runPlannedBatch(planSweeps(target, paths, radius, options));
}

/** @internal */
export function planSweeps(...[target, paths, radius, options]: Parameters<typeof sweepSphereBatch>): Batch<Sweeps> {
  const slide = Number(readSlide(options));
  const items = input("paths", paths, 6);
  const [size, radii] = numberOrInput(items, "radius", radius, MAX_COORDINATE, checkSize);
  return withEntryOptions(options, {
    inputs: [items, radii],
    ...fieldOutputs(SWEEP_FIELDS, items, checkOptions(options, "out").out),
    write: (scratch) => writeTarget(scratch, "target", target, options),
    workspaceBytes: () => REPORT_SLOTS * Float64Array.BYTES_PER_ELEMENT,
    kernel(address, count, [from, sizes], [time, point, normal, triangle, body, undecided], impact) {
      const outputs = [time, point, normal, triangle, body, undecided] as const;
      return ["sweepSphereBatch", address, from, count, size, sizes, slide, impact, ...outputs];
    },
  });
}
