// The caller's vertices, however they are laid out, as the kernels want them.
import { MAX_COORDINATE, MAX_VERTICES, MESH_BYTES, NOT_FOUND } from "../../assembly/memory/layout.js";
import {
  badNumber,
  checkCount,
  checkRecords,
  type FloatArray,
  isWithin,
  newArray,
  toTyped,
  typeName,
} from "../runtime/check.js";
import { invalid, tooLarge } from "../runtime/error.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Numbers } from "../runtime/types.js";

export interface Points {
  /** A `Float32Array` is stored as f32, and anything else as f64. Nothing is rounded. */
  positions: Numbers;
  /** For interleaved data: the elements from one vertex to the next. The default is 3. */
  stride?: number;
  /** The element at which the first vertex starts. The default is 0. */
  offset?: number;
}

/** @internal */
export interface Layout {
  stride: number;
  offset: number;
}

/**
 * Packed xyz, and what an error needs to point into the caller's own array.
 * @internal
 */
export interface Vertices extends Layout {
  name: string;
  values: FloatArray;
  count: number;
}

/** The kernels read a vertex as 16 bytes, and so past the last one. */
const PADDING_BYTES = 8;

/** @internal */
export function readLayout({ stride, offset }: Points): Layout {
  return { stride: checkCount("stride", stride, 3, 3), offset: checkCount("offset", offset, 0, 0) };
}

/**
 * The values may be the caller's own array.
 * @internal
 */
export function readVertices(name: string, positions: Numbers, { stride, offset }: Layout): Vertices {
  const isPacked = stride === 3 && offset === 0;
  const length = isPacked ? 3 * checkRecords(name, positions, 3) : checkRecords(name, positions, 1);
  if (length > 0 && offset + 3 > length)
    throw invalid("offset", `the start of a vertex among ${length} ${name}`, offset);
  const count = length === 0 ? 0 : Math.floor((length - offset - 3) / stride) + 1;
  if (count > MAX_VERTICES) throw tooLarge(name, count, MAX_VERTICES, "vertices");
  const source = toTyped(name, positions);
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

/** @internal */
export function vertexBytes({ values }: Vertices): number {
  return values.byteLength + PADDING_BYTES;
}

/**
 * Copies the vertices to `address`, checks those that are used, and makes them the mesh's. Its tree is not refitted.
 * @internal
 */
export function attachVertices(scratch: Scratch, mesh: number, vertices: Vertices, address: number): void {
  const { name, values, stride, offset } = vertices;
  const isWide = values.BYTES_PER_ELEMENT === Float64Array.BYTES_PER_ELEMENT;
  const copy = scratch.view<FloatArray>(isWide ? Float64Array : Float32Array, address, values.length);
  copy.set(values);
  const bad = scratch.kernels.setPositions(mesh, address, Number(isWide));
  if (bad === NOT_FOUND) return;
  const axis = copy.subarray(3 * bad, 3 * bad + 3).findIndex((value) => !isWithin(value, MAX_COORDINATE));
  throw badNumber(`${name}[${offset + bad * stride + axis}]`, copy[3 * bad + axis]);
}

/**
 * A mesh's record with other vertices, for the length of the call. It shares the tree, whose boxes do not fit it.
 * @internal
 */
export function withVertices(scratch: Scratch, mesh: number, vertices: Vertices): number {
  const copy = scratch.reserve(MESH_BYTES);
  scratch.heap.u32.copyWithin(copy >>> 2, mesh >>> 2, (mesh + MESH_BYTES) >>> 2);
  attachVertices(scratch, copy, vertices, scratch.reserve(vertexBytes(vertices)));
  return copy;
}
