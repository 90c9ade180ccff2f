// Intersection tests, and lists of intersecting triangle pairs, between two bodies or within one mesh.
import { LIST_ENTRY_BYTES } from "../../assembly/memory/results.js";
import { checkInclude, checkLimit, checkListOut, checkOptions } from "../runtime/check.js";
import { collectList, listArray, TOO_MANY } from "../runtime/list.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import { WELDING } from "../shapes/adjacency.js";
import { placedOf, shapeOf, writeBody } from "../shapes/body.js";
import { MeshShape, meshStoreOf } from "../shapes/mesh.js";
import type { DerivedData } from "../shapes/mesh-store.js";
import { type Body, Placed } from "../shapes/shape.js";
import { deriveIfRoom, prepareThin, prepareVolumes } from "../shapes/volumes.js";
import type { Filter } from "../shared/base-world.js";
import { checkPair, Scene, storesOf, type Target, writeTarget } from "./target.js";

export interface IntersectionOptions<Field extends "segments" = "segments"> {
  /** The most pairs to return. */
  limit?: number;
  include?: readonly Field[];
  /** An earlier result, to fill again. Its arrays grow when they must, and may be longer than `count` needs. */
  out?: Intersections;
}

export interface Intersections {
  count: number;
  /** A's triangle and then B's, for each pair, sorted. A convex side has -1. */
  pairs: Int32Array<ArrayBuffer>;
  /**
   * Six numbers for each pair: the ends of the segment where they meet, in either order. If they share an area, a
   * segment within it.
   */
  segments?: Float64Array<ArrayBuffer>;
  /** Whether `limit` cut the list short. If so, which pairs came back is not specified. */
  truncated: boolean;
}

/** Lists pairs, and their segments unless that address is 0. Returns how many it found, up to `stopCount`. @internal */
export type PairKernel = (stopCount: number, entries: number, capacity: number, segments: number) => number;

/** A search whose bodies have been written, for this thread or a pool to run. @internal */
export interface PairSearch {
  /** The addresses of the two bodies, or of the one that is tested against itself. */
  bodies: number[];
  find: PairKernel;
  /** Whether different parts can give the same pair of triangle numbers. Sorting removes those duplicates. */
  canRepeat?: boolean;
}

/** @internal */
export const SEGMENT_BYTES = 6 * Float64Array.BYTES_PER_ELEMENT;
/** As a kernel's subtree argument: the root, and so the whole BVH. @internal */
export const WHOLE_BVH = 0;
/** As the end of a range of pairs of child bodies: the largest u32, and so past the last. @internal */
export const ALL_PAIRS = -1;

function isMesh(target: unknown): boolean {
  return (target instanceof Placed ? target.shape : target) instanceof MeshShape;
}

/** @internal */
export function preparePairSearch(scratch: Scratch, a: Body, b: Target, options?: Filter): PairSearch {
  const { kernels } = scratch;
  checkPair(a, b, options);
  const isExact = isMesh(a) && isMesh(b);
  const bodyB = writeTarget(scratch, "b", b, options, isExact);
  const bodyA = writeBody(scratch, "a", a, isExact);
  prepareVolumes(scratch, storesOf(a), storesOf(b));
  return {
    bodies: [bodyA, bodyB],
    find: (stopCount, list, capacity, segments) =>
      kernels.findIntersections(bodyA, bodyB, stopCount, list, capacity, segments, WHOLE_BVH, WHOLE_BVH, 0, ALL_PAIRS),
    canRepeat: shapeOf(a).kind === "compound" || b instanceof Scene || shapeOf(b).kind === "compound",
  };
}

/** For each part of the BVH that is a fan, its apex and its directions from there. The mesh must be welded. */
const FANS: DerivedData = {
  bytes: ({ kernels }, { record }) => kernels.nodeBytes(record) >>> 0,
  build: ({ kernels }, { record }, address) => kernels.fitFans(record, address),
};

/** `fans` is the kernel's last argument. @internal */
export function prepareSelfSearch(scratch: Scratch, mesh: MeshShape): PairSearch & { fans: number } {
  const store = meshStoreOf("mesh", mesh);
  store.derive(scratch, WELDING);
  const fans = prepareThin(scratch, store) ? deriveIfRoom(scratch, store, FANS) : 0;
  const body = writeBody(scratch, "mesh", mesh, true);
  const find: PairKernel = (...list) => scratch.kernels.findSelfIntersections(body, ...list, WHOLE_BVH, fans);
  return { bodies: [body], find, fans };
}

/** Whether two bodies have a common point. Touching counts. Exact for two meshes, which are surfaces, not solids. */
export function intersects(a: Body, b: Target, options?: Filter): boolean {
  return call((scratch) => preparePairSearch(scratch, a, b, options).find(1, 0, 0, 0) > 0);
}

/** IntersectionOptions, checked. `old` has the arrays of `out`, read once. @internal */
export interface ListOptions {
  maxCount: number;
  hasSegments: boolean;
  out?: Intersections;
  old: Partial<Intersections>;
}

/** @internal */
export function readListOptions(options: IntersectionOptions | undefined): ListOptions {
  const { limit, include, out } = checkOptions(options, "limit include out");
  const maxCount = checkLimit(limit);
  const hasSegments = checkInclude(include, checkListOut(out), ["segments"]).length > 0;
  return { maxCount, hasSegments, out, old: { pairs: out?.pairs, segments: out?.segments } };
}

/** One pair beyond the limit shows that the list is truncated. With duplicates, all must be found. @internal */
export function stopCountFor({ maxCount }: ListOptions, { canRepeat }: PairSearch): number {
  return canRepeat ? TOO_MANY : Math.min(maxCount + 1, TOO_MANY);
}

/** Runs a search, sorts its pairs, and copies them out as `Intersections`. @internal */
export function listPairs<Result>(listOptions: ListOptions, prepare: (scratch: Scratch) => PairSearch): Result {
  const { maxCount, hasSegments, out, old } = listOptions;
  const result = call((scratch, kernels): Intersections => {
    const search = prepare(scratch);
    const stopCount = stopCountFor(listOptions, search);
    let unsorted = 0;
    const found = collectList(scratch, "intersecting pairs; set a limit", (entries, capacity) => {
      unsorted = hasSegments ? scratch.reserve(capacity * SEGMENT_BYTES) : 0;
      return search.find(stopCount, entries, capacity, unsorted);
    });
    const spare = scratch.reserve(found.count * (hasSegments ? SEGMENT_BYTES : LIST_ENTRY_BYTES));
    const total = kernels.sortPairs(found.entries, found.count, spare);
    const count = Math.min(total, maxCount);
    const pairs = listArray("out.pairs", Int32Array, 2 * count, old.pairs) as Int32Array<ArrayBuffer>;
    const segments =
      hasSegments && (listArray("out.segments", Float64Array, 6 * count, old.segments) as Float64Array<ArrayBuffer>);
    kernels.writePairs(found.entries, count, spare);
    pairs.set(scratch.view(Int32Array, spare, 2 * count));
    if (segments) {
      kernels.writeSegments(found.entries, count, unsorted, spare);
      segments.set(scratch.view(Float64Array, spare, 6 * count));
    }
    return { count, pairs, ...(segments && { segments }), truncated: total > count };
  });
  return (out ? Object.assign(out, result) : result) as Result;
}

/** Every pair of triangles with a common point. It is exact, for coplanar and degenerate triangles too. */
export function intersections<Field extends "segments" = never>(
  a: Body,
  b: Body,
  options?: IntersectionOptions<Field>,
): Intersections & Required<Pick<Intersections, Field>> {
  return listPairs(readListOptions(options), (scratch) => preparePairSearch(scratch, a, placedOf("b", b)));
}

/**
 * Every pair of a mesh's triangles with a common point beyond the vertex or edge that they share, the lower index
 * first. It is exact. Vertices at one position count as one, and triangles without area are left out. Neighbours that
 * fold into each other are a pair, and so is the same triangle twice.
 */
export function selfIntersections<Field extends "segments" = never>(
  mesh: MeshShape,
  options?: IntersectionOptions<Field>,
): Intersections & Required<Pick<Intersections, Field>> {
  return listPairs(readListOptions(options), (scratch) => prepareSelfSearch(scratch, mesh));
}
