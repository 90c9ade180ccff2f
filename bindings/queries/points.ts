// Point queries: closest point, containment and signed distance. A single call is a batch of one to the kernels.
import { LIST_ENTRY_BYTES } from "../../assembly/memory/results.js";
import { arrayOutput, type Batch, fieldOutputs, input, runPlannedBatch } from "../runtime/batch.js";
import { checkDistance, checkInclude, checkOptions, checkSingleOut, newResult } from "../runtime/check.js";
import type { Kernels } from "../runtime/module.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Numbers, Out, Vec3, Vec3Like } from "../runtime/types.js";
import { meshOf, shapeOf } from "../shapes/body.js";
import { prepareDiscs } from "../shapes/discs.js";
import { type Filter, filterIn } from "../shared/base-world.js";
import { type EntryOptions, withEntryOptions } from "./entry-options.js";
import { readRule, writeForContainment } from "./solid.js";
import { Scene, type Target, writeTarget } from "./target.js";
import type { Where } from "./where.js";

export interface PointOptions extends Filter {
  /** Anything further than this is left out. What is at exactly this distance counts. */
  maxDistance?: number;
}

export interface SolidOptions extends Filter {
  /**
   * How a mesh's inside is defined.
   * - "auto", the default, chooses for each mesh. It allows for seams, T-junctions, shells that overlap and small holes,
   *   and throws OPEN_MESH unless the mesh is `solid`.
   * - "parity" asks for an odd number of crossings, and throws OPEN_MESH unless the mesh is closed.
   * - "winding" asks for a winding number of at least 1/2 in magnitude.
   * - "side" asks that the point be behind the nearest face, edge or vertex. It suits sheets, terrain and scans.
   *
   * By "side", an edge or a vertex faces along the sum of its triangles' normals, weighted by their angles. That inside
   * has no bound, so in a World or a compound every body is asked. What a rule needs to know of a mesh is found by the
   * first query, and again after an `update`.
   */
  rule?: "auto" | "parity" | "winding" | "side";
}

/** The result of {@link closestPoint}. */
export interface ClosestPoint extends Where {
  distance: number;
  point: Vec3;
  /**
   * The unit normal of the triangle's front, whichever side the point is on. On a solid it points outward. Off a
   * solid's edge or corner, or a triangle without area, it leads to the query point.
   */
  normal: Vec3;
  /** The weights of the triangle's second and third vertex. They are 0 for a shape that has no triangles. */
  barycentric: [number, number];
}

/** One entry for each point. A miss has the distance Infinity, the indices -1, and vectors of NaN. */
export interface ClosestPoints {
  distance: Float64Array<ArrayBuffer>;
  /** Three numbers for each point. */
  point: Float64Array<ArrayBuffer>;
  triangle: Int32Array<ArrayBuffer>;
  body: Int32Array<ArrayBuffer>;
  /** Three numbers for each point. */
  normal?: Float64Array<ArrayBuffer>;
  /** Two numbers for each point: the weights of the triangle's second and third vertex. */
  barycentric?: Float64Array<ArrayBuffer>;
}

/** @inline */
export type PointField = "normal" | "barycentric";

/** @inline */
export interface PointFields<Field extends PointField = PointField> {
  /** The optional fields to compute. */
  include?: readonly Field[];
  /** An earlier result for as many points, to fill again. All the fields that it has are filled. */
  out?: ClosestPoints;
}

const CLOSEST_FIELDS = {
  distance: [Float64Array, 1],
  point: [Float64Array, 3],
  triangle: [Int32Array, 1],
  body: [Int32Array, 1],
  normal: [Float64Array, 3],
  barycentric: [Float64Array, 2],
} as const;

/** @internal */
export function readMaxDistance(options: PointOptions | undefined): number {
  return checkDistance("maxDistance", checkOptions(options, "maxDistance").maxDistance);
}

/** The kernel sorts a chunk in Morton order, so a larger chunk is more coherent. This size fits the scratch arena. */
const SORTED_CHUNK = 20480;

/** The kernel's workspace for that sort. */
function sortBytes(count: number): number {
  return 2 * count * LIST_ENTRY_BYTES;
}

/** For a batch of `count` points and a target that has been written. Only a mesh on its own uses discs. */
function prepareForPoints(scratch: Scratch, target: Target, count: number, maxDistance: number): void {
  if (!(target instanceof Scene) && shapeOf(target).kind === "mesh")
    prepareDiscs(scratch, meshOf("target", target), count, maxDistance);
}

/**
 * The nearest point of the target's surface, also from inside, or null if there is none within `maxDistance`. In a
 * compound, each part's surface counts on its own. Where many points tie, as from a sphere's centre, it is one of them.
 * Distances are in world units, also under non-uniform scale and shear. From inside a hull, this and `signedDistance`
 * look at every face.
 */
export function closestPoint(
  target: Target,
  point: Vec3Like,
  options?: PointOptions & Out<ClosestPoint>,
): ClosestPoint | null {
  return call(findClosestPoint, target, point, options);
}

function findClosestPoint(
  scratch: Scratch,
  kernels: Kernels,
  target: Target,
  point: Vec3Like,
  options?: PointOptions & Out<ClosestPoint>,
): ClosestPoint | null {
  const given = checkOptions(options, "maxDistance mask exclude out");
  const max = checkDistance("maxDistance", given.maxDistance);
  const out = checkSingleOut(given.out);
  const from = scratch.writeVector("point", point);
  const length = scratch.reserveSlots(1);
  const nearest = scratch.reserveSlots(3);
  const triangle = scratch.reserveSlots(1);
  const part = scratch.reserveSlots(1);
  const body = scratch.reserveSlots(1);
  const normal = scratch.reserveSlots(3);
  const weights = scratch.reserveSlots(2);
  const address = writeTarget(scratch, "target", target, filterIn(given));
  kernels.closestPointBatch(address, from, 1, max, 0, length, nearest, triangle, part, body, normal, weights);
  if (scratch.slot(length, 0) === Infinity) return null;
  const closest = out ?? newResult<ClosestPoint>();
  closest.distance = scratch.slot(length, 0);
  closest.point = scratch.vector(nearest, 0, closest.point);
  closest.normal = scratch.vector(normal, 0, closest.normal);
  if (!Array.isArray(closest.barycentric)) closest.barycentric = [NaN, NaN];
  closest.barycentric[0] = scratch.slot(weights, 0);
  closest.barycentric[1] = scratch.slot(weights, 1);
  closest.triangle = scratch.integer(triangle);
  closest.part = scratch.integer(part);
  closest.body = scratch.integer(body);
  return closest;
}

/**
 * {@link closestPoint} for many points, three numbers each.
 *
 * A mesh that gets many points in batches keeps extra bounds, which make far points quicker and change no answer. They
 * take as much memory as the BVH's nodes, until the next `update`. A mesh in a compound or a World, or under a
 * non-uniform scale, does not use them.
 */
export function closestPointBatch<Field extends PointField = never>(
  target: Target,
  points: Numbers,
  options?: PointOptions & EntryOptions & PointFields<Field>,
): ClosestPoints & Required<Pick<ClosestPoints, Field>> {
  return runPlannedBatch(planClosestPoint(target, points, options)) as ClosestPoints &
    Required<Pick<ClosestPoints, Field>>;
}

/** @internal */
export function planClosestPoint(
  target: Target,
  points: Numbers,
  options?: PointOptions & EntryOptions & PointFields,
): Batch<ClosestPoints> {
  const max = readMaxDistance(options);
  const { include, out } = checkOptions(options, "include out");
  const extras = checkInclude(include, out, ["normal", "barycentric"]);
  // With the optional fields, only half a chunk fits the arena.
  const items = { ...input("points", points, 3), chunk: extras.length > 0 ? SORTED_CHUNK / 2 : SORTED_CHUNK };
  return withEntryOptions(options, {
    inputs: [items],
    ...fieldOutputs(CLOSEST_FIELDS, items, out, ["distance", "point", "triangle", "body", ...extras]),
    derivesData: true,
    write(scratch) {
      const address = writeTarget(scratch, "target", target, options);
      prepareForPoints(scratch, target, items.count, max);
      return address;
    },
    workspaceBytes: sortBytes,
    kernel(address, count, [from], [distance, point, triangle, body, normal, weights], workspace) {
      return [
        "closestPointBatch",
        address,
        from,
        count,
        max,
        workspace,
        distance,
        point,
        triangle,
        0,
        body,
        normal,
        weights,
      ];
    },
  });
}

/**
 * Whether a point is inside the target or any of its parts, or on the surface. A point exactly on any face of a mesh is
 * inside. One that is on a convex shape's surface to rounding, about 1e-14 of its size, is inside and has the
 * distance 0. A mesh with cracks takes a few times as long.
 */
export function contains(target: Target, point: Vec3Like, options?: SolidOptions): boolean {
  const rule = readRule(checkOptions(options, "rule").rule);
  return call((scratch, kernels) => {
    const from = scratch.writeVector("point", point);
    const inside = scratch.reserveSlots(1);
    kernels.containsBatch(writeForContainment(scratch, target, rule, options), from, 1, rule, inside);
    return (scratch.integer(inside) & 0xff) !== 0; // The kernel writes one byte.
  });
}

/** {@link contains} for many points: 1 for each that is inside, and 0 for the others. */
export function containsBatch(
  target: Target,
  points: Numbers,
  options?: SolidOptions & EntryOptions & { out?: Uint8Array },
): Uint8Array<ArrayBuffer> {
  return runPlannedBatch(planContains(target, points, options));
}

/** @internal */
export function planContains(
  ...[target, points, options]: Parameters<typeof containsBatch>
): Batch<Uint8Array<ArrayBuffer>> {
  const rule = readRule(checkOptions(options, "rule").rule);
  const items = input("points", points, 3);
  return withEntryOptions(options, {
    inputs: [items],
    ...arrayOutput(Uint8Array, items, checkOptions(options, "out").out),
    derivesData: true,
    write: (scratch) => writeForContainment(scratch, target, rule, options),
    kernel: (body, count, [from], [to]) => ["containsBatch", body, from, count, rule, to],
  });
}

/**
 * The distance to the target's surface, negative inside, and clamped to ±`maxDistance`. By the rule "auto", a face that
 * is buried where a mesh's shells overlap is no surface. Nor is a face with the solid on neither side, as where
 * cavities cross or one opens through a flush face. The first such query trims the triangles, to rounding.
 */
export function signedDistance(target: Target, point: Vec3Like, options?: SolidOptions & PointOptions): number {
  const max = readMaxDistance(options);
  const rule = readRule(checkOptions(options, "rule").rule);
  return call((scratch, kernels) => {
    const from = scratch.writeVector("point", point);
    const distance = scratch.reserveSlots(1);
    const body = writeForContainment(scratch, target, rule, options, true);
    kernels.signedDistanceBatch(body, from, 1, max, rule, scratch.reserve(sortBytes(1)), distance);
    return scratch.slot(distance, 0);
  });
}

/** {@link signedDistance} for many points. */
export function signedDistanceBatch(
  target: Target,
  points: Numbers,
  options?: SolidOptions & PointOptions & EntryOptions & { out?: Float64Array },
): Float64Array<ArrayBuffer> {
  return runPlannedBatch(planSignedDistance(target, points, options));
}

/** @internal */
export function planSignedDistance(
  ...[target, points, options]: Parameters<typeof signedDistanceBatch>
): Batch<Float64Array<ArrayBuffer>> {
  const max = readMaxDistance(options);
  const rule = readRule(checkOptions(options, "rule").rule);
  const items = { ...input("points", points, 3), chunk: SORTED_CHUNK };
  return withEntryOptions(
    options,
    {
      inputs: [items],
      ...arrayOutput(Float64Array, items, checkOptions(options, "out").out),
      derivesData: true,
      write(scratch) {
        const address = writeForContainment(scratch, target, rule, options, true);
        prepareForPoints(scratch, target, items.count, max);
        return address;
      },
      workspaceBytes: sortBytes,
      kernel: (body, count, [from], [to], sort) => ["signedDistanceBatch", body, from, count, max, rule, sort, to],
    },
    NaN,
  );
}
