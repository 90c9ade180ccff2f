// The arguments of `update(positions, { vertices })`. Only the listed vertices are read from the caller's array.
import { MAX_VERTICES } from "../../assembly/memory/limits.js";
import { badNumber, countRecords, type FloatArray, newArray, toTyped, typeName } from "../runtime/check.js";
import { tooLarge } from "../runtime/error.js";
import type { Numbers } from "../runtime/types.js";
import { badVertex, checkVertexCount, countVertices, type VertexLayout } from "./points.js";

/** @inline */
export interface UpdateOptions {
  /**
   * The numbers of the vertices that have moved, in any order. Only those are read from `positions`, and the cost follows
   * their number. The others keep their values, so a shape that is stored as f64 stays so.
   *
   * The first such call builds an index of about 18 bytes a triangle, which a whole update frees. Vertices that lie
   * together cost far less than scattered ones. It costs a whole update if more than one vertex in 24 is listed, each
   * time that the shape doubles in size, and when it has shrunk to about an eighth.
   */
  vertices?: Numbers;
}

/** Copies, whose coordinates are numbers but may be out of range. @internal */
export interface MovedVertices extends VertexLayout {
  ids: Uint32Array;
  /** Packed xyz for each of `ids`. They are f32 if the caller's array is. */
  values: FloatArray;
}

/** @internal */
export function readMovedVertices(
  positions: Numbers,
  layout: VertexLayout,
  vertexCount: number,
  vertices: Numbers,
): MovedVertices {
  const { stride, offset } = layout;
  checkVertexCount("positions", countVertices("positions", positions, layout)[1], vertexCount);
  const count = countRecords("vertices", vertices, 1);
  if (count > MAX_VERTICES) throw tooLarge("vertices", count, MAX_VERTICES, "entries");
  const listed = toTyped("vertices", vertices, count);
  const ids = newArray(Uint32Array, listed);
  const values = newArray<FloatArray>(typeName(positions) === "Float32Array" ? Float32Array : Float64Array, 3 * count);
  for (let i = 0; i < count; i++) {
    if (ids[i] !== listed[i] || ids[i] >= vertexCount) throw badVertex(`vertices[${i}]`, vertexCount, listed[i]);
    for (let axis = 0, from = offset + ids[i] * stride; axis < 3; axis++, from++) {
      const value = positions[from];
      if (typeof value !== "number") throw badNumber(`positions[${from}]`, value);
      values[3 * i + axis] = value;
    }
  }
  return { stride, offset, ids, values };
}

/** Writes the vertices to their places among packed `positions`. @internal */
export function writeMovedVertices({ ids, values }: MovedVertices, positions: FloatArray): void {
  for (let i = 0; i < ids.length; i++) {
    for (let axis = 0; axis < 3; axis++) positions[3 * ids[i] + axis] = values[3 * i + axis];
  }
}
