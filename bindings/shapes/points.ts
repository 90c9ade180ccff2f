// Reads the caller's vertices, packed or interleaved, into the packed xyz that the kernels take.
import { MAX_VERTICES } from "../../assembly/memory/limits.js";
import { checkCount, countRecords, type FloatArray, newArray, toTyped, typeName } from "../runtime/check.js";
import { type CaromError, invalid, tooLarge } from "../runtime/error.js";
import type { Numbers } from "../runtime/types.js";

export interface Points {
  /** A `Float32Array` is stored as f32, and anything else as f64. Nothing is rounded. */
  positions: Numbers;
  /** For interleaved data: the number of array elements from one vertex to the next. The default is 3. */
  stride?: number;
  /** The array index at which the first vertex starts. The default is 0. */
  offset?: number;
}

/** @internal */
export interface VertexLayout {
  stride: number;
  offset: number;
}

/** Packed xyz, with the name and layout by which an error points into the caller's array. @internal */
export interface Vertices extends VertexLayout {
  name: string;
  values: FloatArray;
  count: number;
}

/** @internal */
export function readLayout({ stride, offset }: Points): VertexLayout {
  return { stride: checkCount("stride", stride, 3, 3), offset: checkCount("offset", offset, 0, 0) };
}

/** @internal */
export function badVertex(name: string, vertexCount: number, value: number): CaromError {
  return invalid(name, `the number of one of the ${vertexCount} vertices`, value);
}

/** The length of `positions`, and the number of vertices in it. @internal */
export function countVertices(name: string, positions: Numbers, { stride, offset }: VertexLayout): [number, number] {
  const length = stride === 3 && offset === 0 ? 3 * countRecords(name, positions, 3) : countRecords(name, positions, 1);
  if (length > 0 && offset + 3 > length)
    throw invalid("offset", `the start of a vertex among ${length} ${name}`, offset);
  return [length, length === 0 ? 0 : Math.floor((length - offset - 3) / stride) + 1];
}

/** For the new positions of a shape that has `expected` vertices. @internal */
export function checkVertexCount(name: string, count: number, expected: number): void {
  if (count !== expected) throw invalid(`the number of vertices in ${name}`, `the shape's, ${expected}`, count);
}

/** The returned values may be the caller's own array. @internal */
export function readVertices(name: string, positions: Numbers, layout: VertexLayout, limit = MAX_VERTICES): Vertices {
  const { stride, offset } = layout;
  const isPacked = stride === 3 && offset === 0;
  const [length, count] = countVertices(name, positions, layout);
  if (count > limit) throw tooLarge(name, count, limit, "vertices");
  const source = toTyped(name, positions, length);
  const type = typeName(source) === "Float32Array" ? Float32Array : Float64Array;
  if (isPacked && typeName(source) === type.name) return { name, stride, offset, count, values: source as FloatArray };
  const values = newArray<FloatArray>(type, 3 * count);
  for (let to = 0, from = offset; to < values.length; to += 3, from += stride) {
    values[to] = source[from];
    values[to + 1] = source[from + 1];
    values[to + 2] = source[from + 2];
  }
  return { name, stride, offset, count, values };
}
