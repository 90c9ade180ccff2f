// Copies and checks the data of a mesh that a pool builds (assembly/bvh/sources/mesh-input.ts). Only this thread can read
// the caller's arrays, and it must do so at the call. So it copies them a piece at a time, and workers check each piece
// of the indices while it copies the next. Then they check and bound the vertices.
import { NOT_FOUND } from "../../assembly/memory/results.js";
import { type FloatArray, typeName } from "../runtime/check.js";
import { AABB_SLOTS } from "../shapes/element-store.js";
import { badIndex, badPosition, type MeshSource, type MeshStore, typeOf } from "../shapes/mesh-store.js";
import type { Job } from "./job.js";

/** Indices to a piece. Checking them takes about 0.2 ms, which is several times what the messages take. */
const PIECE_INDICES = 1 << 18;
/** Vertices to a task, for as long. It is a multiple of 8, so that no two tasks write the same byte of bits. */
const TASK_VERTICES = 1 << 16;
const AABB_BYTES = AABB_SLOTS * Float64Array.BYTES_PER_ELEMENT;

function rangesOf(count: number, size: number): [first: number, end: number][] {
  return Array.from({ length: Math.ceil(count / size) }, (_, i) => [i * size, Math.min(count, (i + 1) * size)]);
}

/** Tasks are in order, so this is the fault that one thread would find. */
const firstFault = (returned: number[]): number | undefined => returned.find((place) => place !== NOT_FOUND);

/** Fills the store's positions, bounds and frame, and the indices at `corners`. */
export async function takeInput(job: Job, store: MeshStore, source: MeshSource, corners: number): Promise<void> {
  const { scratch } = job;
  const { kernels } = scratch;
  const { record, vertexCount } = store;
  const { indices, vertices } = source;
  const indexCount = 3 * store.triangleCount;
  const positions = store.viewPositionBytes(scratch).byteOffset;
  const viewPositions = (): FloatArray => scratch.view<FloatArray>(typeOf(vertices), positions, 3 * vertexCount);
  const vertexRanges = rangesOf(vertexCount, TASK_VERTICES);
  const boxes = job.reserveInParts(vertexRanges.length * AABB_BYTES);
  const flags = job.reserveInParts(vertexCount + 7);
  scratch.view(Uint8Array, flags, vertexCount + 7).fill(0);
  kernels.placePositions(record, positions, Number(typeOf(vertices) === Float64Array));

  if (!indices) kernels.writeSequentialIndices(corners, indexCount);
  const flagged = rangesOf(indexCount, PIECE_INDICES).map((range) => {
    if (indices) scratch.heap.u32.set(indices.subarray(...range), (corners >>> 2) + range[0]);
    return job.runInPlace([range], (first, end) => ["flagVertices", record, corners, first, end, flags]);
  });
  viewPositions().set(vertices.values);
  const place = firstFault((await Promise.all(flagged)).flat());
  if (place !== undefined) {
    // The caller's array may have changed by now.
    const copy = scratch.view(Uint32Array, corners, indexCount);
    throw badIndex(typeName(indices)?.startsWith("Int") ? copy[place] | 0 : copy[place], place, vertexCount);
  }

  const bounded = await job.runInPlace(
    vertexRanges.map((range, i) => [...range, boxes + i * AABB_BYTES]),
    (first, end, box) => ["boundFlaggedVertices", record, flags, first, end, box],
  );
  const vertex = firstFault(bounded);
  if (vertex !== undefined) throw badPosition(vertices, viewPositions(), vertex);
  kernels.joinBounds(record, boxes, vertexRanges.length);
}
