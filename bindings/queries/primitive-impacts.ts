// CCD on bare coordinates: vertex-face, edge-edge and triangle-triangle. Every point moves on a line, over time 0 to 1.

import { QUERY_EDGE_EDGE, QUERY_TRIANGLES, QUERY_VERTEX_FACE } from "../../assembly/memory/records.js";
import { arrayOutput, input, runPlannedBatch } from "../runtime/batch.js";
import { checkOptions } from "../runtime/check.js";
import { call } from "../runtime/runtime.js";
import type { Numbers } from "../runtime/types.js";
import { type ImpactOptions, readImpactOptions } from "../shared/impact-options.js";

/** @inline */
type BatchOptions = ImpactOptions & { out?: Float64Array };

function widthOf(kind: number): number {
  return kind === QUERY_TRIANGLES ? 36 : 24;
}

function solveOne(kind: number, query: Numbers, options?: ImpactOptions): number | null {
  const { separation, tolerance } = readImpactOptions(options);
  return call((scratch, kernels) => {
    const result = scratch.reserveSlots(1);
    const points = scratch.writeNumbers("query", query, widthOf(kind));
    kernels.primitiveImpacts(kind, points, 1, separation, tolerance, result);
    const time = scratch.slot(result, 0);
    return time === Infinity ? null : time;
  });
}

function solveBatch(kind: number, queries: Numbers, options?: BatchOptions): Float64Array<ArrayBuffer> {
  const { separation, tolerance } = readImpactOptions(options);
  const items = input("queries", queries, widthOf(kind));
  return runPlannedBatch({
    inputs: [items],
    ...arrayOutput(Float64Array, items, checkOptions(options, "out").out),
    kernel: (_, count, [from], [to]) => ["primitiveImpacts", kind, from, count, separation, tolerance, to],
  });
}

/**
 * When a vertex first touches a face, or null. The time is never later than the true one.
 * @param query 24 numbers: the vertex and the face's three corners at time 0, then the same four at time 1.
 */
export function vertexFaceImpact(query: Numbers, options?: ImpactOptions): number | null {
  return solveOne(QUERY_VERTEX_FACE, query, options);
}

/** {@link vertexFaceImpact} for many queries. A miss is Infinity. */
export function vertexFaceImpactBatch(queries: Numbers, options?: BatchOptions): Float64Array<ArrayBuffer> {
  return solveBatch(QUERY_VERTEX_FACE, queries, options);
}

/**
 * When two edges first touch, or null. The time is never later than the true one.
 * @param query 24 numbers: both ends of edge A and of edge B at time 0, then the same four at time 1.
 */
export function edgeEdgeImpact(query: Numbers, options?: ImpactOptions): number | null {
  return solveOne(QUERY_EDGE_EDGE, query, options);
}

/** {@link edgeEdgeImpact} for many queries. A miss is Infinity. */
export function edgeEdgeImpactBatch(queries: Numbers, options?: BatchOptions): Float64Array<ArrayBuffer> {
  return solveBatch(QUERY_EDGE_EDGE, queries, options);
}

/**
 * When two triangles first touch, or null. Triangles that intersect at the start give 0.
 * @param query 36 numbers: triangles A and B at time 0, then both at time 1.
 */
export function trianglesImpact(query: Numbers, options?: ImpactOptions): number | null {
  return solveOne(QUERY_TRIANGLES, query, options);
}

/** {@link trianglesImpact} for many queries. A miss is Infinity. */
export function trianglesImpactBatch(queries: Numbers, options?: BatchOptions): Float64Array<ArrayBuffer> {
  return solveBatch(QUERY_TRIANGLES, queries, options);
}
