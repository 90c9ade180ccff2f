// `tessellate`: one kernel counts the mesh, and a second writes it. assembly/bezier/tessellate.ts has the algorithm.
import { MAX_PATCHES, MAX_TRIANGLES } from "../../assembly/memory/limits.js";
import { PATCH_PLAN_BYTES } from "../../assembly/memory/records.js";
import { NOT_FOUND } from "../../assembly/memory/results.js";
import { badNumber, checkObject, checkPositive, countRecords, newArray, toTyped } from "../runtime/check.js";
import { CaromError, tooLarge } from "../runtime/error.js";
import { call } from "../runtime/runtime.js";
import type { Numbers } from "../runtime/types.js";

/** 16 control points of x, y and z. */
const PATCH_NUMBERS = 48;

/**
 * Bicubic Bézier patches, each 4 by 4 points row by row, as a mesh that is within `tolerance` of them. Borders with the
 * same control points, in either direction, get the same vertices, so there are no cracks.
 *
 * - A patch's front is the side from which each row runs to the right and the next row lies above.
 * - The patches are within `tolerance` of the mesh too, apart from rounding. It must be finite and above 0.
 * - Each patch has its own copy of a border's vertices. A border that is collapsed to a point, as at a pole, becomes
 *   one vertex.
 * - The number of triangles grows as 1 / `tolerance`. Each patch gets a uniform grid, so one that bends sharply in a
 *   corner is fine all over. A flat, convex patch with straight borders is two triangles, unless a neighbour needs more
 *   vertices on a border.
 * @throws CaromError TOO_LARGE if the tolerance takes more triangles than a mesh may have.
 */
export function tessellate(
  patches: Numbers,
  options: { tolerance: number },
): { positions: Float64Array<ArrayBuffer>; indices: Uint32Array<ArrayBuffer> } {
  const tolerance = checkPositive("tolerance", checkObject("options", options, "tolerance").tolerance);
  const count = countRecords("patches", patches, PATCH_NUMBERS);
  if (count > MAX_PATCHES) throw tooLarge("patches", count, MAX_PATCHES, "patches");
  const numbers = toTyped("patches", patches, count * PATCH_NUMBERS);
  return call((scratch, kernels) => {
    const points = scratch.writeFloats(numbers);
    const bad = kernels.findBadCoordinate(points, numbers.length);
    if (bad !== NOT_FOUND) throw badNumber(`patches[${bad}]`, numbers[bad]);
    const plans = scratch.reserve(count * PATCH_PLAN_BYTES);
    const counts = scratch.reserveSlots(2);
    kernels.planPatches(points, count, tolerance, scratch.reserve(kernels.idTableBytes(4 * count)), plans, counts);
    // A triangle brings at most three vertices, so the vertices are within their limit too.
    if (scratch.slot(counts, 1) > MAX_TRIANGLES) {
      throw new CaromError("TOO_LARGE", `tolerance is ${tolerance}, which takes more than ${MAX_TRIANGLES} triangles`);
    }
    const positions = newArray(Float64Array, 3 * scratch.slot(counts, 0));
    const indices = newArray(Uint32Array, 3 * scratch.slot(counts, 1));
    const positionsAt = scratch.reserve(positions.byteLength);
    const indicesAt = scratch.reserve(indices.byteLength);
    kernels.writePatches(points, count, plans, positionsAt, indicesAt);
    positions.set(scratch.view(Float64Array, positionsAt, positions.length));
    indices.set(scratch.view(Uint32Array, indicesAt, indices.length));
    return { positions, indices } as ReturnType<typeof tessellate>;
  });
}
