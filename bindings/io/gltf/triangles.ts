// Lists, strips and fans as triangles, over only the vertices that they use.
import { cached } from "./json.js";
import { triangleCountOf } from "./limits.js";
import { type Primitive, STRIP, type Surface, TRIANGLES } from "./plan.js";
import type { Accessor } from "./request.js";

/** Returns where its triangles end in `out`. */
function writeTriangles({ mode, indices, restarts }: Primitive, count: number, out: Uint32Array, at: number): number {
  if (mode === TRIANGLES) {
    const length = count - (count % 3);
    if (indices) out.set(indices.values.subarray(0, length), at);
    else for (let i = 0; i < length; i++) out[at + i] = i;
    return at + length;
  }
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

export function trianglesOf(surface: Surface, warnings: Set<string>): Uint32Array {
  const { positions, primitives } = surface;
  const vertexCount = positions.count;
  const length = 3 * primitives.reduce((sum, primitive) => sum + triangleCountOf(primitive, surface), 0);
  const out = new Uint32Array(length);
  let end = 0;
  for (const primitive of primitives) {
    const { count } = primitive.indices ?? positions;
    if (primitive.mode === TRIANGLES && count % 3 !== 0) warnings.add("Incomplete triangles were left out.");
    const start = end;
    end = writeTriangles(primitive, count, out, start);
    for (let i = start; i < end; i++)
      if (out[i] >= vertexCount) throw primitive.entry.fault(`refers to vertex ${out[i]} of only ${vertexCount}`);
  }
  return end < length ? out.slice(0, end) : out;
}

/** Many meshes may each use a little of one large accessor, so the work is in proportion to the triangles alone. */
export class Renumbering {
  /** For each vertex, its new number plus one. All zero between calls. */
  private readonly marks = new Map<Accessor, Uint32Array>();

  /** Returns the old numbers of the vertices in use, and renumbers `indices`; or does nothing if all are in use. */
  dropUnused(positions: Accessor, indices: Uint32Array): Uint32Array | undefined {
    const marks = cached(this.marks, positions, () => new Uint32Array(positions.count));
    const used = new Uint32Array(Math.min(positions.count, indices.length));
    let count = 0;
    for (let i = 0; i < indices.length; i++) {
      const vertex = indices[i];
      if (marks[vertex] !== 0) continue;
      used[count++] = vertex;
      marks[vertex] = count;
    }
    if (count === positions.count) {
      this.marks.delete(positions);
      return undefined;
    }
    for (let i = 0; i < indices.length; i++) indices[i] = marks[indices[i]] - 1;
    for (let i = 0; i < count; i++) marks[used[i]] = 0;
    return used.subarray(0, count);
  }
}
