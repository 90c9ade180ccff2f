// The contours in which a plane cuts a target.
import { CONTOUR_POINT_BYTES, LIST_ENTRY_BYTES, SECTION_BYTES } from "../../assembly/memory/results.js";
import { type ArrayType, checkOptions, checkPlainOut, readPlane, type TypedArray } from "../runtime/check.js";
import { checkListLength, ENTRY_WORDS, listArray } from "../runtime/list.js";
import { call } from "../runtime/runtime.js";
import type { PlaneLike } from "../runtime/types.js";
import type { Filter } from "../shared/base-world.js";
import { type Target, writeTarget } from "./target.js";

/** Sorted by body, then part, then first triangle. */
export interface Contours {
  count: number;
  /** Contour i has the points from `offsets[i]` up to `offsets[i + 1]`. A closed one does not repeat its first. */
  offsets: Uint32Array<ArrayBuffer>;
  /** Three numbers for each point. */
  points: Float64Array<ArrayBuffer>;
  /** For each point, the triangle or voxel that the contour goes on through, or -1. */
  triangle: Int32Array<ArrayBuffer>;
  /** For each contour, 1 if it is closed. */
  closed: Uint8Array<ArrayBuffer>;
  /** For each contour, its body of a World and its part of a compound, or -1. */
  body: Int32Array<ArrayBuffer>;
  part: Int32Array<ArrayBuffer>;
}

/** It fits the preallocated scratch space, and holds a cut through 6,000 triangles. */
const FIRST_CAPACITY = 12_000;
/** The words of a point that follow its coordinates (assembly/regions/contours.ts). */
const TRIANGLE = 6;
const HEADER = 7;

/**
 * Where a plane cuts the target's surfaces, as joined lines. A vertex in the plane counts as above it, so a mesh
 * without holes always gives closed contours. Seen from above, they run counter-clockwise round a solid. Curved sides
 * are followed to a thousandth of their radius. Half-spaces, clouds and lines give none.
 *
 * - A triangle's back is to the contour's left, also under a mirroring pose. A lone vertex gives no contour.
 * - Cracks and T-junctions are closed as for `MeshShape.solid`. Where that is needed, a vertex that is below the plane
 *   by no more than such a crack counts as in it.
 * - Convex shapes give only their corners. For them, what is within rounding of the plane is in it.
 * - Height fields and voxels are cut as the meshes of their surfaces are.
 */
export function section(
  target: Target,
  plane: PlaneLike,
  options?: Filter & {
    /** An earlier result, to fill again. Its arrays grow when they must, and may be longer than `count` needs. */
    out?: Contours;
  },
): Contours {
  const { out } = checkOptions(options, "out");
  const old: Record<string, unknown> = { ...checkPlainOut(out) };
  const numbers = readPlane(plane);
  const result = call((scratch, kernels): Contours => {
    const cut = scratch.writeFloats(numbers);
    const root = writeTarget(scratch, "target", target, options);
    let [count, capacity, room] = [-FIRST_CAPACITY, 0, 0];
    while (count < 0) {
      capacity = checkListLength("points in the section", -count);
      room = scratch.reserve(capacity * SECTION_BYTES);
      count = kernels.findSection(root, cut, room, capacity);
    }
    const { u32, f64 } = scratch.heap;
    // A contour's entry has its part and its body, each plus 1, its first triangle, and its first point.
    const entry = (contour: number, word: number): number => u32[(room >>> 2) + contour * ENTRY_WORDS + word];
    const firstWord = (contour: number): number =>
      (room + capacity * LIST_ENTRY_BYTES + entry(contour, 3) * CONTOUR_POINT_BYTES) >>> 2;
    const array = <T extends TypedArray>(name: string, type: ArrayType<T>, length: number) =>
      listArray(`out.${name}`, type, length, old[name]) as ReturnType<T["slice"]>;
    let total = 0;
    for (let i = 0; i < count; i++) total += u32[firstWord(i) + HEADER] >>> 1;
    const offsets = array("offsets", Uint32Array, count + 1);
    const points = array("points", Float64Array, 3 * total);
    const triangle = array("triangle", Int32Array, total);
    const closed = array("closed", Uint8Array, count);
    const body = array("body", Int32Array, count);
    const part = array("part", Int32Array, count);
    offsets[0] = 0;
    for (let i = 0, at = 0; i < count; offsets[++i] = at) {
      let word = firstWord(i);
      closed[i] = u32[word + HEADER] & 1;
      body[i] = entry(i, 1) - 1;
      part[i] = entry(i, 0) - 1;
      for (const end = at + (u32[word + HEADER] >>> 1); at < end; at++, word += CONTOUR_POINT_BYTES / 4) {
        points[3 * at] = f64[word >>> 1];
        points[3 * at + 1] = f64[(word >>> 1) + 1];
        points[3 * at + 2] = f64[(word >>> 1) + 2];
        triangle[at] = u32[word + TRIANGLE];
      }
    }
    return { count, offsets, points, triangle, closed, body, part };
  });
  return out ? Object.assign(out, result) : result;
}
