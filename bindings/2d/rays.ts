// `raycast` and `raycastBatch` in 2D.
import { MAX_COORDINATE } from "../../assembly/memory/limits.js";
import { RESULT_B, RESULT_BYTES, RESULT_NORMAL } from "../../assembly/shape-2d/layout.js";
import { type ChunkCheck, fieldOutputs, input, numberOrInput, runPlannedBatch } from "../runtime/batch.js";
import { badNumber, checkDistance, checkOptions, checkSingleOut, isWithin } from "../runtime/check.js";
import { CaromError } from "../runtime/error.js";
import type { Kernels } from "../runtime/module.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Numbers, Out } from "../runtime/types.js";
import { filterIn } from "../shared/base-world.js";
import type { ReachOptions } from "./pairs.js";
import { readPoint, readWhere, type Where } from "./results.js";
import { type Filter, type Target, writeTarget } from "./target.js";
import type { Vec2, Vec2Like } from "./types.js";

/** @inline */
export interface RayHit extends Where {
  distance: number;
  point: Vec2;
  /** Outward on a solid, and towards the ray on a polyline. */
  normal: Vec2;
}

/** One entry for each ray. A miss has the distance Infinity, a `part` and a `body` of -1, and a normal of NaN. */
export interface RayHits {
  distance: Float64Array<ArrayBuffer>;
  /** Two numbers for each ray. */
  normal: Float64Array<ArrayBuffer>;
  part: Int32Array<ArrayBuffer>;
  body: Int32Array<ArrayBuffer>;
}

/** @inline */
export interface RayBatchOptions extends Filter {
  /** One for all rays, or one for each. */
  maxDistance?: number | Numbers;
  /** An earlier result for the same number of rays, to fill again. */
  out?: RayHits;
}

function hasNoDirection(scratch: Scratch, ray: number): boolean {
  return scratch.slot(ray, 2) === 0 && scratch.slot(ray, 3) === 0;
}

/** The nearest hit. A ray that starts inside a solid hits where it leaves. The direction may have any length but 0. */
export function raycast(
  target: Target,
  origin: Vec2Like,
  direction: Vec2Like,
  options?: ReachOptions & Out<RayHit>,
): RayHit | null {
  return call(findNearestHit, target, origin, direction, options);
}

function findNearestHit(
  scratch: Scratch,
  kernels: Kernels,
  target: Target,
  origin: Vec2Like,
  direction: Vec2Like,
  options?: ReachOptions & Out<RayHit>,
): RayHit | null {
  const given = checkOptions(options, "maxDistance mask exclude out");
  const limit = checkDistance("maxDistance", given.maxDistance);
  const out = checkSingleOut(given.out);
  const result = scratch.reserve(RESULT_BYTES);
  const ray = scratch.putVector(scratch.reserveSlots(4), "origin", origin);
  scratch.putVector(ray + 16, "direction", direction, Number.MAX_VALUE);
  if (hasNoDirection(scratch, ray)) throw new CaromError("INVALID_INPUT", "direction is zero, but a ray needs one");
  if (!kernels.raycast(writeTarget(scratch, "target", target, filterIn(given)), ray, limit, result)) return null;
  const hit = readPoint(scratch, result, out);
  hit.normal = scratch.vector(result, RESULT_NORMAL, hit.normal);
  return readWhere(scratch, result, RESULT_B, hit);
}

const checkRays: ChunkCheck = (scratch, _, address, first, count) => {
  for (let i = 0; i < 4 * count; i++) {
    const value = scratch.slot(address, i);
    // `i & 2` picks out a ray's last two numbers, its direction, which may have any finite size.
    if (!isWithin(value, i & 2 ? Number.MAX_VALUE : MAX_COORDINATE)) throw badNumber(`rays[${4 * first + i}]`, value);
    if (i % 4 === 0 && hasNoDirection(scratch, address + 8 * i)) {
      throw new CaromError("INVALID_INPUT", `the direction of ray ${first + i / 4} is zero`);
    }
  }
};

/** `raycast` for four numbers a ray: the origin, then the direction. */
export function raycastBatch(target: Target, rays: Numbers, options?: RayBatchOptions): RayHits {
  const { maxDistance, out } = checkOptions(options, "maxDistance out");
  for (const key of ["invalid", "excludeEach"]) {
    if ((options as Record<string, unknown> | undefined)?.[key])
      throw new CaromError("UNSUPPORTED", `${key} is for 3D`);
  }
  const items = input("rays", rays, 4, checkRays);
  const [limit, limits] = numberOrInput(items, "maxDistance", maxDistance, Infinity, checkDistance);
  return runPlannedBatch<RayHits>({
    inputs: [items, limits],
    ...fieldOutputs(
      { distance: [Float64Array, 1], normal: [Float64Array, 2], part: [Int32Array, 1], body: [Int32Array, 1] },
      items,
      out,
    ),
    write: (scratch) => writeTarget(scratch, "target", target, options),
    kernel: (at, count, from, to) => ["raycastBatch", at, from[0], count, limit, from[1], to[0], to[1], to[2], to[3]],
  });
}
