// Batches of rays. `raycastBatch` and `occludedBatch` share one kernel, and differ in the outputs that they ask for.
import { MAX_COORDINATE } from "../../assembly/memory/limits.js";
import { NOT_FOUND } from "../../assembly/memory/results.js";
import type { Batch, BatchOutput, ChunkCheck, Fields, Input } from "../runtime/batch.js";
import { arrayOutput, fieldOutputs, input, numberOrInput, runPlannedBatch } from "../runtime/batch.js";
import { badNumber, checkDistance, checkInclude, checkOptions, isWithin } from "../runtime/check.js";
import { CaromError } from "../runtime/error.js";
import type { Numbers } from "../runtime/types.js";
import { type EntryOptions, withEntryOptions } from "./entry-options.js";
import { type RayOptions, readSide } from "./rays.js";
import { type Target, writeTarget } from "./target.js";

/** One entry for each ray. A miss has the distance Infinity, the indices -1, and vectors of NaN. */
export interface RayHits {
  distance: Float64Array<ArrayBuffer>;
  triangle: Int32Array<ArrayBuffer>;
  body: Int32Array<ArrayBuffer>;
  part?: Int32Array<ArrayBuffer>;
  /** Three numbers for each ray. */
  point?: Float64Array<ArrayBuffer>;
  /** Three numbers for each ray. */
  normal?: Float64Array<ArrayBuffer>;
  /** Two numbers for each ray: the weights of the triangle's second and third vertex. */
  barycentric?: Float64Array<ArrayBuffer>;
}

export interface RayBatchOptions extends Omit<RayOptions, "maxDistance">, EntryOptions {
  /** One for all rays, or one for each. */
  maxDistance?: number | Numbers;
}

/** @inline */
export type RayField = "point" | "normal" | "barycentric" | "part";

export interface RayFields<Field extends RayField = RayField> {
  /** The optional fields to compute. */
  include?: readonly Field[];
  /** An earlier result for as many rays, to fill again. All the fields that it has are filled. */
  out?: RayHits;
}

const OPTIONAL_FIELDS = ["point", "normal", "barycentric", "part"] as const;
const LAYOUTS: Fields<keyof RayHits> = {
  distance: [Float64Array, 1],
  triangle: [Int32Array, 1],
  point: [Float64Array, 3],
  normal: [Float64Array, 3],
  barycentric: [Float64Array, 2],
  part: [Int32Array, 1],
  body: [Int32Array, 1],
};

const checkRays: ChunkCheck = (scratch, { name }, address, first, count) => {
  const bad = scratch.kernels.findBadRay(address, count);
  if (bad === NOT_FOUND) return;
  const start = 6 * (first + bad);
  for (let i = 0; i < 6; i++) {
    const value = scratch.slot(address, 6 * bad + i);
    if (!isWithin(value, i < 3 ? MAX_COORDINATE : Number.MAX_VALUE)) throw badNumber(`${name}[${start + i}]`, value);
  }
  throw new CaromError("INVALID_INPUT", `the direction of ray ${first + bad}, from ${name}[${start + 3}], is zero`);
};

/** The kernel's outputs: whether each ray hits anything, and then the fields of LAYOUTS. */
type OutputAddresses = [occluded: number, number, number, number, number, number, number, number];

function planCast<Result>(
  target: Target,
  rays: Input,
  options: RayBatchOptions,
  output: BatchOutput<Result>,
): Batch<Result> {
  const { minDistance, maxDistance } = options;
  const min = checkDistance("minDistance", minDistance, 0);
  const [max, limits] = numberOrInput(rays, "maxDistance", maxDistance, Infinity, checkDistance);
  const side = readSide(options.side);
  return withEntryOptions(options, {
    inputs: [rays, limits],
    ...output,
    write: (scratch) => writeTarget(scratch, "target", target, options),
    kernel(body, count, [from, maxima], to) {
      return ["raycastBatch", body, from, count, min, max, maxima, side, ...(to as OutputAddresses)];
    },
  });
}

/** @internal */
export function planRaycast(target: Target, rays: Numbers, options?: RayBatchOptions & RayFields): Batch<RayHits> {
  const settings = checkOptions(options, "minDistance maxDistance side mask exclude include out");
  const { include, out } = settings;
  const fields = ["distance", "triangle", "body", ...checkInclude(include, out, OPTIONAL_FIELDS)] as const;
  const items = input("rays", rays, 6, checkRays);
  const output: BatchOutput<RayHits> = fieldOutputs(LAYOUTS, items, out, fields);
  return planCast(target, items, settings, { ...output, outputs: [undefined, ...output.outputs] });
}

/** {@link raycast} for many rays, each six numbers: its origin and its direction. */
export function raycastBatch<Field extends RayField = never>(
  target: Target,
  rays: Numbers,
  options?: RayBatchOptions & RayFields<Field>,
): RayHits & Required<Pick<RayHits, Field>> {
  return runPlannedBatch(planRaycast(target, rays, options)) as RayHits & Required<Pick<RayHits, Field>>;
}

/** @internal */
export function planOccluded(
  ...[target, rays, options]: Parameters<typeof occludedBatch>
): Batch<Uint8Array<ArrayBuffer>> {
  const settings = checkOptions(options, "minDistance maxDistance side mask exclude out");
  const items = input("rays", rays, 6, checkRays);
  return planCast(target, items, settings, arrayOutput(Uint8Array, items, settings.out));
}

/** {@link occluded} for many rays: 1 for each that hits, and 0 for the others. */
export function occludedBatch(
  target: Target,
  rays: Numbers,
  options?: RayBatchOptions & { out?: Uint8Array },
): Uint8Array<ArrayBuffer> {
  return runPlannedBatch(planOccluded(target, rays, options));
}
