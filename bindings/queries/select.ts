// What of a target is in a region: a convex solid, some planes, or what a camera sees through a lasso.
import { MAX_COORDINATE, MAX_REGION_SIDES } from "../../assembly/memory/limits.js";
import { SELECT_VERTICES } from "../../assembly/memory/records.js";
import { checkChoice, checkFlag, checkObject, checkOptions, checkPlainOut, countRecords } from "../runtime/check.js";
import { CaromError, invalid, tooLarge } from "../runtime/error.js";
import { checkKeys } from "../runtime/keys.js";
import { collectList, listArray } from "../runtime/list.js";
import { determinant } from "../runtime/matrix.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Numbers } from "../runtime/types.js";
import { shapeOf, writeBody } from "../shapes/body.js";
import { type Body, Placed, Shape, TRAITS } from "../shapes/shape.js";
import type { Filter } from "../shared/base-world.js";
import { Scene, type Target, writeTarget } from "./target.js";

/**
 * A convex solid, the space below some planes, or what a camera sees. The planes may bound a space that is infinite,
 * flat or empty.
 */
export type Region =
  | Body
  | {
      /** Four numbers for each plane. The region is where ax + by + cz ≤ d for all of them. */
      planes: Numbers;
    }
  | {
      /**
       * A camera's projection matrix times its view matrix, in column-major order. The camera may be orthographic, its
       * depth reversed, and its far plane at infinity. What crosses the near plane counts with the part that is in
       * view.
       */
      viewProjection: Numbers | { elements: Numbers };
      /** Whether depth runs from 0 to 1, as in WebGPU. By default it runs from -1 to 1. */
      zeroToOne?: boolean;
      /** A lasso: x and y for each point, where the screen runs from -1 to 1. The even-odd rule tells what is in it. */
      polygon?: Numbers;
    };

export interface Selected {
  count: number;
  /** In ascending order. */
  ids: Int32Array<ArrayBuffer>;
}

/** In the order of the kernels' SELECT codes. */
const MODES = ["touching", "inside", "bounds", "vertices"] as const;
/** A plane, or an edge of a lasso. */
const SIDE_BYTES = 32;

/** An address and a number of records. */
type Records = [address: number, count: number];
/** Planes, then the address of a lasso's rows or 0, and then its points. */
type Sides = [...Records, rows: number, ...Records];

function writeRecords(scratch: Scratch, name: string, value: unknown, width: number, limit: number): Records {
  const count = countRecords(name, value, width);
  if (count > MAX_REGION_SIDES) throw tooLarge(name, count, MAX_REGION_SIDES, width > 2 ? "planes" : "points");
  return [scratch.writeNumbers(name, value, count * width, limit), count];
}

function writeSides(
  scratch: Scratch,
  region: Partial<Extract<Region, { planes: unknown }> & Extract<Region, { viewProjection: unknown }>>,
): Sides {
  const { planes, viewProjection, zeroToOne, polygon } = checkObject("region", region, "planes or viewProjection");
  checkKeys("region", region, "planes viewProjection zeroToOne polygon");
  if (!planes === !viewProjection || (planes && polygon))
    throw invalid("region", "a convex body, { planes } or { viewProjection }", region);
  if (planes) {
    const [address, count] = writeRecords(scratch, "planes", planes, 4, Number.MAX_VALUE);
    for (let i = 0; i < count; i++) {
      if (![0, 1, 2].some((k) => scratch.slot(address, 4 * i + k)))
        throw invalid(`the normal of plane ${i}`, "not 0", 0);
    }
    return [address, count, 0, 0, 0];
  }
  const given = (viewProjection as { elements?: Numbers }).elements ?? viewProjection;
  const m = [...scratch.view(Float64Array, scratch.writeNumbers("viewProjection", given, 16), 16)];
  // x and y are independent of depth, or under perspective of w. An infinite far plane may leave depth constant.
  if (!determinant(m) && !determinant(m.map((_, i) => m[i + Number(i % 4 === 2)])))
    throw invalid("viewProjection", "an invertible matrix", given);
  // Each clip coordinate as the height over a plane. All are within ±w, or depth is at least 0.
  const [x, y, z, w] = [0, 1, 2, 3].map((row) => [m[row], m[row + 4], m[row + 8], -m[row + 12]]);
  const side = (row: number[], sign: number, reach = 1): number[] => row.map((value, k) => sign * value - reach * w[k]);
  const near = side(z, -1, checkFlag("zeroToOne", zeroToOne, false) ? 0 : 1);
  const frustum = scratch.writeFloats([side(x, 1), side(x, -1), side(y, 1), side(y, -1), side(z, 1), near].flat());
  if (polygon === undefined) return [frustum, 6, 0, 0, 0];
  const rows = scratch.writeFloats([x, y, w].flat());
  return [frustum, 6, rows, ...writeRecords(scratch, "polygon", polygon, 2, MAX_COORDINATE)];
}

/**
 * The bodies of a World, the parts of a compound or the elements of a shape that are in a region. A convex shape is its
 * own element 0. What is within rounding of the region's boundary counts as in it.
 *
 * - Rounding is about 1e-14 of a thing's own coordinates. A cylinder or a cone is inside a curved solid or a hull if it
 *   sticks out by under 1e-7 of its radius.
 * - Points and segments count with their radius, and solid voxels count even if they have no exposed face.
 * - A vertex that no triangle or segment uses is never selected.
 * @throws CaromError UNSUPPORTED if the region is a shape that is not convex, or for "vertices" of a target that is no
 * mesh, cloud or lines.
 */
export function select(
  target: Target,
  region: Region,
  options?: Filter & {
    /**
     * "touching", the default: it has a point in the region. "inside": it has none outside. "bounds", for culling: all
     * that touch, and perhaps others whose boxes come near. "vertices": the vertices of a mesh, a cloud or lines.
     */
    mode?: "touching" | "inside" | "bounds" | "vertices";
    /** An earlier result, to fill again. Its array grows when it must, and may be longer than `count`. */
    out?: Selected;
  },
): Selected {
  const { mode = "touching", out } = checkOptions(options, "mode out");
  const code = MODES.indexOf(checkChoice("mode", mode, MODES));
  const old = checkPlainOut(out)?.ids;
  const isSolid = region instanceof Shape || region instanceof Placed;
  if (isSolid && (shapeOf(region).kind === "compound" || !shapeOf(region)[TRAITS].isConvex))
    throw new CaromError("UNSUPPORTED", `a region must be convex, but its kind is ${shapeOf(region).kind}`);
  const result = call((scratch, kernels): Selected => {
    const sides: Sides = isSolid ? [0, 0, 0, 0, 0] : writeSides(scratch, region);
    const body = writeTarget(scratch, "target", target, options);
    const solid = isSolid ? writeBody(scratch, "region", region) : 0;
    const isWorld = target instanceof Scene;
    if (code === SELECT_VERTICES && (isWorld || !["mesh", "pointCloud", "lines"].includes(shapeOf(target).kind)))
      throw new CaromError("UNSUPPORTED", "only a mesh, a point cloud or lines have vertices to select");
    const room = scratch.reserve(SIDE_BYTES * (2 * (sides[1] + 10) + sides[4] + 1));
    const marks = scratch.reserve(kernels.selectionMarkBytes(body, code));
    const fill = (ids: number, capacity: number): number =>
      kernels.selectInRegion(body, code, solid, ...sides, room, marks, ids, capacity);
    const { entries, count } = collectList(scratch, "ids in the region", fill, Int32Array.BYTES_PER_ELEMENT);
    const ids = listArray("out.ids", Int32Array, count, old) as Int32Array<ArrayBuffer>;
    ids.set(scratch.view(Int32Array, entries, count));
    if (isWorld) ids.subarray(0, count).sort();
    return { count, ids };
  });
  return out ? Object.assign(out, result) : result;
}
