// CCD for cloth: lists all vertex-face and edge-edge impacts of a step, which runs from time 0 to 1. One kernel finds
// the pairs, a subtree of A's BVH at a time. A second sorts them, and a third computes their times, normals and
// weights, a chunk at a time.
import { BVH_LEVELS } from "../../assembly/memory/records.js";
import { LIST_ENTRY_BYTES } from "../../assembly/memory/results.js";
import type { Fields } from "../runtime/batch.js";
import { checkIntact, checkListOut, checkOptions, checkOut, type TypedArray } from "../runtime/check.js";
import { STATE } from "../runtime/handle.js";
import { checkListLength, listArray, TOO_MANY } from "../runtime/list.js";
import { invoke, type KernelCall } from "../runtime/module.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import { type MovingBody, meshOf, writeMovingBody } from "../shapes/body.js";
import { Deformation, MeshShape, notAMesh } from "../shapes/mesh.js";
import { type Body, Motion } from "../shapes/shape.js";
import { type ImpactOptions, readImpactOptions } from "../shared/impact-options.js";
import { WHOLE_BVH } from "./intersections.js";
import { deriveFeatures, type FeatureFilter, writeVertexGroups } from "./mesh-features.js";

/** Pairs of features (vertices, edges or faces), sorted by `vertices`. With `out`, the arrays may have spare room. */
export interface FeaturePairs {
  count: number;
  /**
   * Four vertex indices for each pair: the vertex and the face's three corners, or the ends of A's edge and then of
   * B's. Each edge has its lower index first.
   */
  vertices: Uint32Array<ArrayBuffer>;
  /** From 0 to 1, and never later than the pair's true first contact. */
  time: Float64Array<ArrayBuffer>;
  /** 1 where the solver hit its iteration limit: `time` is still not late, but the gap may exceed the tolerance. */
  undecided: Uint8Array<ArrayBuffer>;
  /** The gap at `time`. */
  distance: Float64Array<ArrayBuffer>;
  /**
   * Three for each pair: the unit vector that pushes A's feature away from B's. Within one mesh, A's feature is the one
   * that comes first in `vertices`.
   */
  normal: Float64Array<ArrayBuffer>;
  /** Four for each pair, matching `vertices`: the barycentric weights of each feature's closest point. */
  weights: Float64Array<ArrayBuffer>;
}

export interface FeatureImpacts {
  /** `faceInA` is 1 where the vertex is B's and the face A's. Those pairs come last, sorted among themselves. */
  vertexFace: FeaturePairs & { faceInA: Uint8Array<ArrayBuffer> };
  edgeEdge: FeaturePairs;
}

type Field = Exclude<keyof FeatureImpacts["vertexFace"], "count">;
type Arrays = Partial<Record<Field, TypedArray>>;

/** @inline */
export type FeatureOptions = ImpactOptions & FeatureFilter & { out?: FeatureImpacts };

/** Each array's type and numbers per pair, in the order in which the kernel writes the arrays. */
const LAYOUTS: Fields<Field> = {
  vertices: [Uint32Array, 4],
  time: [Float64Array, 1],
  undecided: [Uint8Array, 1],
  distance: [Float64Array, 1],
  normal: [Float64Array, 3],
  weights: [Float64Array, 4],
  faceInA: [Uint8Array, 1],
};
/** The kernel leaves room in each array for a multiple of 8 pairs, which keeps the next one aligned. */
const roomFor = (count: number): number => (count + 7) & ~7;
/** What the kernel writes for some pairs. @internal */
export const describedBytes = (count: number): number => 90 * roomFor(count);
const LISTS = ["vertexFace", "edgeEdge"] as const;
const CHUNK_PAIRS = 4096;
/** A subtree of this many triangles seldom overflows the room for its list, and so is seldom searched twice. */
const SUBTREE_TRIANGLES = 1024;
const SUBTREE_LIST_BYTES = 1 << 20;

/** Some pairs of the sorted list, from the address `entries` on. */
interface Chunk {
  entries: number;
  count: number;
  /** Copies what `describe` wrote into the result. */
  read(buffer: ArrayBufferLike, offset: number): void;
}

/** A `featureImpacts` whose arguments have been written, for this thread or a pool to run. */
interface FeatureSearch {
  /** A, and B if there is one. */
  bodies: MovingBody[];
  /** Cuts A's BVH into at least about this many subtrees, if it can be cut. */
  subtrees(parts: number): number[];
  /** A call that returns the number of a subtree's pairs, and lists those that fit. It may stop at `enough`. */
  find(enough: number, subtree: number, entries: number, capacity: number): KernelCall;
  /** Sorts the whole list, and makes room for the result. */
  sort(entries: number, count: number): Chunk[];
  describe(entries: number, count: number, out: number): KernelCall;
  /** The result, once each chunk has been read. */
  finish(): FeatureImpacts;
}

function makeArrays(name: string, count: number, old: Arrays): Arrays {
  const entries = Object.entries(LAYOUTS)
    .filter(([field]) => field !== "faceInA" || name === "vertexFace")
    .map(([field, [type, width]]) => [
      field,
      listArray(`out.${name}.${field}`, type, count * width, old[field as Field]),
    ]);
  return Object.fromEntries(entries);
}

function chunksOf(arrays: Arrays, entries: number, total: number): Chunk[] {
  return Array.from({ length: Math.ceil(total / CHUNK_PAIRS) }, (_, i) => {
    const first = i * CHUNK_PAIRS;
    const count = Math.min(CHUNK_PAIRS, total - first);
    const read: Chunk["read"] = (buffer, offset) => {
      let at = offset;
      for (const [field, [type, width]] of Object.entries(LAYOUTS)) {
        const array = arrays[field as Field];
        // While a pool works, the caller could detach or shrink an array of `out`.
        if (array) checkIntact("out", array, Math.max(array.length, total * width));
        array?.set(new type(buffer, at, count * width), first * width);
        at += roomFor(count) * width * type.BYTES_PER_ELEMENT;
      }
    };
    return { entries: entries + first * LIST_ENTRY_BYTES, count, read };
  });
}

/** @internal */
export function writeFeatureSearch(
  scratch: Scratch,
  a: Deformation | MeshShape,
  b: Motion | Deformation | Body | undefined,
  options: FeatureOptions | undefined,
): FeatureSearch {
  const { kernels } = scratch;
  const { separation, tolerance } = readImpactOptions(options);
  if (!(a instanceof Deformation || a instanceof MeshShape))
    throw notAMesh("a", "a mesh or mesh.deforming(endPositions)", a);
  const out = checkOut(checkOptions(options, "out").out);
  const lists = LISTS.map((name) => (out ? checkListOut(out[name] ?? null, `out.${name}`) : {}) as Arrays);
  // This checks the arrays of `out` before the work.
  let arrays = out ? LISTS.map((name, i) => makeArrays(name, 0, lists[i])) : lists;
  let counts: number[];
  const groups = writeVertexGroups(scratch, options, a, b);
  const movingA = writeMovingBody(scratch, "a", a);
  const movingB = b === undefined ? movingA : writeMovingBody(scratch, "b", b);
  const mesh = meshOf("a", a);
  deriveFeatures(scratch, mesh, b === undefined);
  if (b !== undefined) deriveFeatures(scratch, meshOf("b", b), false);
  const step = [movingA.start, movingA.end, movingB.start, movingB.end, separation, tolerance] as const;
  return {
    bodies: b === undefined ? [movingA] : [movingA, movingB],
    subtrees(parts) {
      const wanted = Math.max(parts, Math.ceil(mesh.triangleCount / SUBTREE_TRIANGLES));
      // The traversal against a mesh that rotates cannot be cut. The first 12 numbers of a pose are its linear part.
      const turns = b instanceof Motion && b[STATE].start.some((x, i) => i < 12 && x !== b[STATE].end[i]);
      if (turns || wanted < 2) return [WHOLE_BVH];
      const slots = scratch.reserve(4 * wanted * BVH_LEVELS * Uint32Array.BYTES_PER_ELEMENT);
      return [...scratch.view(Uint32Array, slots, kernels.listSubtrees(mesh.record, wanted, slots))];
    },
    find: (...list) => ["findFeatureImpacts", ...step, groups, ...list],
    sort(entries, count) {
      const faces = call((spare) => kernels.sortFeaturePairs(entries, count, spare.reserve(count * LIST_ENTRY_BYTES)));
      counts = [faces, count - faces];
      arrays = LISTS.map((name, i) => makeArrays(name, counts[i], arrays[i]));
      return counts.flatMap((length, i) => chunksOf(arrays[i], entries + i * faces * LIST_ENTRY_BYTES, length));
    },
    describe: (...chunk) => ["describeFeatureImpacts", ...step, ...chunk],
    finish() {
      const [vertexFace, edgeEdge] = lists.map((list, i) => Object.assign(list, { count: counts[i] }, arrays[i]));
      return (out ?? { vertexFace, edgeEdge }) as unknown as FeatureImpacts;
    },
  };
}

/**
 * Every vertex-face and edge-edge pair that collides during a step, once each, as a cloth solver needs them. A pair
 * collides when it comes within `separation`; the gap at its `time` may be up to `tolerance` wider, unless it is
 * `undecided`. Without `b`, it tests `a` against itself, and leaves out pairs with a vertex that coincides at both ends
 * of the step.
 *
 * Features go by index, and `b` may turn. For a bare mesh and a `separation`, it lists what is that close now.
 */
export function featureImpacts(
  a: Deformation | MeshShape,
  b?: Motion | Deformation | Body,
  options?: FeatureOptions,
): FeatureImpacts {
  return call((scratch, kernels) => {
    const search = writeFeatureSearch(scratch, a, b, options);
    const room = scratch.reserve(SUBTREE_LIST_BYTES);
    const capacity = SUBTREE_LIST_BYTES / LIST_ENTRY_BYTES;
    let total = 0;
    // A bare mesh may touch B in only a small part, which is found sooner than every subtree can be tried.
    const subtrees = b !== undefined && a instanceof MeshShape ? [WHOLE_BVH] : search.subtrees(1);
    const found = subtrees.map((subtree) => {
      const first = total;
      const count = invoke(kernels, search.find(TOO_MANY - total, subtree, room, capacity));
      total += count;
      checkListLength("pairs of features", total);
      const bytes = count <= capacity && scratch.copyOut(Uint8Array, room, count * LIST_ENTRY_BYTES);
      return { subtree, first, count, bytes };
    });
    const entries = scratch.reserve(total * LIST_ENTRY_BYTES);
    for (const { subtree, first, count, bytes } of found) {
      const address = entries + first * LIST_ENTRY_BYTES;
      if (bytes) scratch.view(Uint8Array, address, bytes.length).set(bytes);
      else invoke(kernels, search.find(count, subtree, address, count));
    }
    for (const chunk of search.sort(entries, total)) {
      invoke(kernels, search.describe(chunk.entries, chunk.count, room));
      chunk.read(scratch.heap.buffer, room);
    }
    return search.finish();
  });
}
