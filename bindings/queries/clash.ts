// Clash detection between two bodies: classifies them as apart, touching, crossing or nested, under a tolerance.

import { DEFAULT_TOLERANCE } from "../../assembly/memory/records.js";
import * as layout from "../../assembly/memory/results.js";
import { checkOptionalSize, checkOptions } from "../runtime/check.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Vec3 } from "../runtime/types.js";
import { isClosed, isSolid } from "../shapes/adjacency.js";
import { shapeOf, writeBody } from "../shapes/body.js";
import { refuseNonMeshes } from "../shapes/element-shape.js";
import { EXPOSED } from "../shapes/exposed.js";
import { MeshStore } from "../shapes/mesh-store.js";
import { type Body, type Shape, TRAITS } from "../shapes/shape.js";
import { prepareThin } from "../shapes/volumes.js";
import { checkPair } from "./target.js";

export interface ClashOptions {
  /**
   * Gaps and overlaps up to this distance are "touching". The default is 1e-5 of the smaller body's longest side,
   * raised if need be to cover the rounding of the coordinates.
   */
  tolerance?: number;
  /** A gap above the tolerance but below this is "near". The default is 0. */
  clearance?: number;
}

export interface Clash {
  /**
   * "touching" is a gap or an overlap of at most the tolerance, and an overlap of up to twice that may go either way.
   * With more overlap, A is "inside" if none of its points is more than the tolerance outside B. "contains" is the
   * reverse, "same" is both, and "crossing" is neither. Copies of a thin or open part are "same" too.
   */
  relation: "apart" | "near" | "touching" | "crossing" | "inside" | "contains" | "same";
  /** The gap. It is Infinity for "apart". */
  distance: number;
  /**
   * A lower bound on the overlap, good enough to rank by. It is above the tolerance, or else 0. The overlap is the
   * largest sum of the distances to the two surfaces, over the points that are in both solids, or how far a wall of one
   * passes on both sides of a wall of the other, if that is more.
   */
  depth: number;
  /** Where to look, on each surface: at the gap, or nearest to the deepest point that was found. Null for "apart". */
  pointA: Vec3 | null;
  pointB: Vec3 | null;
  /** The AABB of the overlap, or where there is none, of the two points. Null for "apart". */
  bounds: { min: Vec3; max: Vec3 } | null;
  /** Whether either body has a mesh that is not `closed`. Unless that is `solid` all the same, it contains nothing. */
  open: boolean;
}

/** Indexed by the kernels' RELATION codes. */
const RELATIONS = ["apart", "near", "touching", "crossing", "inside", "contains", "same"] as const;

/** @internal */
export function readClashOptions(options: ClashOptions | undefined): Required<ClashOptions> {
  const { tolerance, clearance } = checkOptions(options, "tolerance clearance");
  return {
    tolerance: checkOptionalSize("tolerance", tolerance, DEFAULT_TOLERANCE),
    clearance: checkOptionalSize("clearance", clearance, 0),
  };
}

/** Derives what the kernels need of a mesh for any pair, and returns whether it is closed. */
function prepareMesh(scratch: Scratch, mesh: MeshStore): boolean {
  prepareThin(scratch, mesh);
  return (isSolid(scratch, mesh) && scratch.kernels.isSolidAsGiven(mesh.record) !== 0) || isClosed(scratch, mesh);
}

/** It must not stop at the first open mesh, since it prepares each for the kernels. @internal */
export function hasOpenMesh(scratch: Scratch, name: string, shape: Shape): boolean {
  refuseNonMeshes(name, shape);
  return shape[TRAITS].stores.filter((store) => store instanceof MeshStore && !prepareMesh(scratch, store)).length > 0;
}

/** After `hasOpenMesh`: derives what the kernels need to search a shape's surface. @internal */
export function prepareSearch(scratch: Scratch, shape: Shape): void {
  for (const mesh of shape[TRAITS].stores as MeshStore[]) if (isSolid(scratch, mesh)) mesh.derive(scratch, EXPOSED);
}

/** @internal */
export function readClash(slots: Float64Array, index: number, open: boolean): Clash {
  const first = index * layout.CLASH_SLOTS;
  const relation = RELATIONS[slots[first + layout.CLASH_RELATION]];
  const pointAt = (at: number): Vec3 | null =>
    relation === "apart" ? null : [slots[at], slots[at + 1], slots[at + 2]];
  const min = pointAt(first + layout.CLASH_BOUNDS);
  return {
    relation,
    distance: slots[first + layout.CLASH_DISTANCE],
    depth: slots[first + layout.CLASH_DEPTH],
    pointA: pointAt(first + layout.CLASH_POINT_A),
    pointB: pointAt(first + layout.CLASH_POINT_B),
    bounds: min && { min, max: pointAt(first + layout.CLASH_BOUNDS + 3) as Vec3 },
    open,
  };
}

/**
 * Tells touching from crossing, contained and duplicated, under a tolerance. A `solid` mesh has an inside.
 * @throws CaromError UNSUPPORTED for a shape made of elements that is no mesh.
 */
export function clash(a: Body, b: Body, options?: ClashOptions): Clash {
  const { tolerance, clearance } = readClashOptions(options);
  return call((scratch, kernels) => {
    checkPair(a, b, undefined);
    const [bodyA, bodyB] = [writeBody(scratch, "a", a), writeBody(scratch, "b", b)];
    const [isOpenA, isOpenB] = [hasOpenMesh(scratch, "a", shapeOf(a)), hasOpenMesh(scratch, "b", shapeOf(b))];
    for (const body of [a, b]) prepareSearch(scratch, shapeOf(body));
    const out = scratch.reserveSlots(layout.CLASH_SLOTS);
    kernels.findClash(bodyA, bodyB, tolerance, clearance, out);
    return readClash(scratch.view(Float64Array, out, layout.CLASH_SLOTS), 0, isOpenA || isOpenB);
  });
}
