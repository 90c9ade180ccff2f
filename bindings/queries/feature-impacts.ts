// CCD for cloth: lists all vertex-face and edge-edge impacts of a step, which runs from time 0 to 1. One kernel finds
// the pairs, a second sorts them, and a third computes their times, normals and weights, a chunk at a time.
import { LIST_ENTRY_BYTES } from "../../assembly/memory/results.js";
import type { Fields } from "../runtime/batch.js";
import { checkListOut, checkOptions, checkOut, type TypedArray } from "../runtime/check.js";
import { invalid } from "../runtime/error.js";
import { collectList, listArray, TOO_MANY } from "../runtime/list.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import { OWNERS } from "../shapes/adjacency.js";
import { meshOf, writeMovingBody } from "../shapes/body.js";
import { Deformation, MeshShape } from "../shapes/mesh.js";
import type { Body, Motion } from "../shapes/shape.js";
import { type ImpactOptions, readImpactOptions } from "../shared/impact-options.js";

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

/** Each array's type and numbers per pair, in the order in which the kernel takes the arrays' addresses. */
const LAYOUTS: Fields<Field> = {
  vertices: [Uint32Array, 4],
  time: [Float64Array, 1],
  undecided: [Uint8Array, 1],
  distance: [Float64Array, 1],
  normal: [Float64Array, 3],
  weights: [Float64Array, 4],
  faceInA: [Uint8Array, 1],
};
const FIELDS = Object.keys(LAYOUTS) as Field[];
const EDGE_FIELDS = FIELDS.filter((field) => field !== "faceInA");
const CHUNK_PAIRS = 4096;

function makeArrays(name: string, fields: Field[], count: number, old: Arrays): Arrays {
  const entries = fields.map((field) => {
    const [type, width] = LAYOUTS[field];
    return [field, listArray(`out.${name}.${field}`, type, count * width, old[field])];
  });
  return Object.fromEntries(entries);
}

/** The kernels' first arguments: the addresses of the two bodies at times 0 and 1, and the options. */
type Step = [startA: number, endA: number, startB: number, endB: number, separation: number, tolerance: number];

function fillArrays(scratch: Scratch, arrays: Arrays, entries: number, count: number, step: Step): void {
  const addresses = Object.values(LAYOUTS).map(([type, width]) =>
    scratch.reserve(Math.min(count, CHUNK_PAIRS) * width * type.BYTES_PER_ELEMENT),
  );
  const columns = scratch.reserve(addresses.length * Uint32Array.BYTES_PER_ELEMENT);
  scratch.heap.u32.set(addresses, columns >>> 2);
  for (let first = 0; first < count; first += CHUNK_PAIRS) {
    const length = Math.min(CHUNK_PAIRS, count - first);
    scratch.kernels.describeFeatureImpacts(...step, entries + first * LIST_ENTRY_BYTES, length, columns);
    FIELDS.forEach((field, i) => {
      const [type, width] = LAYOUTS[field];
      arrays[field]?.set(scratch.view(type, addresses[i], length * width), first * width);
    });
  }
}

/**
 * Every vertex-face and edge-edge pair that collides during a step, once each, as a cloth solver needs them. A pair
 * collides when it comes within `separation`; the gap at its `time` may be up to `tolerance` wider, unless it is
 * `undecided`. Without `b`, it tests `a` against itself, and leaves out pairs with a vertex that coincides at both ends
 * of the step.
 */
export function featureImpacts(
  a: Deformation | MeshShape,
  b?: Motion | Deformation | Body,
  options?: ImpactOptions & { out?: FeatureImpacts },
): FeatureImpacts {
  const { separation, tolerance } = readImpactOptions(options);
  if (!(a instanceof Deformation || a instanceof MeshShape))
    throw invalid("a", "a mesh or mesh.deforming(endPositions)", a);
  const out = checkOut(checkOptions(options, "out").out);
  const faceList = out && checkListOut(out.vertexFace ?? null, "out.vertexFace");
  const edgeList = out && checkListOut(out.edgeEdge ?? null, "out.edgeEdge");
  const [oldFaces, oldEdges] = [{ ...faceList }, { ...edgeList }];
  const [vertexFace, edgeEdge] = call((scratch, kernels) => {
    const movingA = writeMovingBody(scratch, "a", a);
    const movingB = b === undefined ? movingA : writeMovingBody(scratch, "b", b);
    // Assigns each shared vertex and edge to one of its triangles, so that no pair is found twice.
    meshOf("a", a).derive(scratch, OWNERS);
    if (b !== undefined) meshOf("b", b).derive(scratch, OWNERS);
    const step: Step = [movingA.start, movingA.end, movingB.start, movingB.end, separation, tolerance];
    // The kernel stops at TOO_MANY pairs, one more than a list may hold, and `collectList` then throws.
    const { entries, count } = collectList(scratch, "pairs of features", (list, capacity) =>
      kernels.findFeatureImpacts(...step, TOO_MANY, list, capacity),
    );
    const faceCount = kernels.sortFeaturePairs(entries, count, scratch.reserve(count * LIST_ENTRY_BYTES));
    const faces = makeArrays("vertexFace", FIELDS, faceCount, oldFaces);
    const edges = makeArrays("edgeEdge", EDGE_FIELDS, count - faceCount, oldEdges);
    fillArrays(scratch, faces, entries, faceCount, step);
    fillArrays(scratch, edges, entries + faceCount * LIST_ENTRY_BYTES, count - faceCount, step);
    return [
      Object.assign(faceList ?? {}, { count: faceCount }, faces),
      Object.assign(edgeList ?? {}, { count: count - faceCount }, edges),
    ];
  });
  return (out ?? { vertexFace, edgeEdge }) as unknown as FeatureImpacts;
}
