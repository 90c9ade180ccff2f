// Expands triangle lists, strips and fans into three indices per triangle, as "Topology and Connectivity" in the
// glTF 2.0 specification defines them. Every second triangle of a strip is reversed, so that all have one winding.
import { triangleCountOf } from "./limits.js";
import { type Primitive, type PrimitiveGroup, STRIP, TRIANGLES } from "./plan.js";

/** Writes a primitive's triangles to `out` from `at` on, and returns where they end. */
function writeTriangles({ mode, indices, restarts }: Primitive, count: number, out: Uint32Array, at: number): number {
  if (mode === TRIANGLES) {
    const length = count - (count % 3);
    if (indices) out.set(indices.values.subarray(0, length), at);
    else for (let i = 0; i < length; i++) out[at + i] = i;
    return at + length;
  }
  // The largest value of the index type begins a new strip or fan. `first` is where the current one began.
  const restart = indices && restarts ? 256 ** indices.values.BYTES_PER_ELEMENT - 1 : -1;
  const vertexAt = (i: number): number => (indices ? indices.values[i] : i);
  for (let i = 0, first = 0; i < count; i++) {
    if (vertexAt(i) === restart) first = i + 1;
    if (i < first + 2) continue;
    const isOdd = mode === STRIP && (i - first) % 2 === 1;
    out[at++] = vertexAt(mode === STRIP ? i - 2 : first);
    out[at++] = vertexAt(isOdd ? i : i - 1);
    out[at++] = vertexAt(isOdd ? i - 1 : i);
  }
  return at;
}

/** Where the indices of a primitive lie among those of its group. `order` is the primitive's. */
export interface Span {
  order: number;
  start: number;
  end: number;
}

export function trianglesOf(group: PrimitiveGroup, warnings: Set<string>): { indices: Uint32Array; spans: Span[] } {
  const { positions, primitives } = group;
  const vertexCount = positions.count;
  const length = 3 * primitives.reduce((sum, primitive) => sum + triangleCountOf(primitive, group), 0);
  const out = new Uint32Array(length);
  const spans: Span[] = [];
  let end = 0;
  for (const primitive of primitives) {
    const { count } = primitive.indices ?? positions;
    if (primitive.mode === TRIANGLES && count % 3 !== 0) warnings.add("Incomplete triangles were left out.");
    const start = end;
    end = writeTriangles(primitive, count, out, start);
    spans.push({ order: primitive.order, start, end });
    for (let i = start; i < end; i++)
      if (out[i] >= vertexCount) throw primitive.json.error(`refers to vertex ${out[i]} of only ${vertexCount}`);
  }
  return { indices: end < length ? out.slice(0, end) : out, spans };
}
