// Vertex compaction: drops the vertices that a list of triangles does not use. Many parts may each use a little of one
// large vertex array, so the time depends on the number of indices, and not on the size of that array.
import { type FloatArray, newArray } from "../runtime/check.js";

/** Sorts the distinct vertices `used`, which are exactly those whose entry in `marks` is not 0. */
function sortUsed(used: Uint32Array, marks: Uint32Array): void {
  let lowest = marks.length;
  let highest = 0;
  for (let i = 0; i < used.length; i++) {
    if (used[i] < lowest) lowest = used[i];
    if (used[i] > highest) highest = used[i];
  }
  // Scan the marks if they are dense (1 in 16), else sort. For many scattered parts, scans would take quadratic time.
  if (highest - lowest > 16 * used.length) used.sort();
  else for (let vertex = lowest, at = 0; vertex <= highest; vertex++) if (marks[vertex] !== 0) used[at++] = vertex;
}

/**
 * Renumbers `indices` in place, and returns the old number of each vertex that is kept. If every vertex is used, it
 * changes nothing and returns undefined. `marks` is scratch space with one entry per vertex, all 0 before and after.
 */
export function compactVertices(indices: Uint32Array, marks: Uint32Array): Uint32Array | undefined {
  const found = newArray(Uint32Array, Math.min(indices.length, marks.length));
  let count = 0;
  for (let i = 0; i < indices.length; i++) {
    const vertex = indices[i];
    if (marks[vertex] !== 0) continue;
    marks[vertex] = 1;
    found[count++] = vertex;
  }
  if (count === marks.length) {
    marks.fill(0);
    return undefined;
  }
  const used = found.subarray(0, count);
  sortUsed(used, marks);
  for (let i = 0; i < count; i++) marks[used[i]] = i;
  for (let i = 0; i < indices.length; i++) indices[i] = marks[indices[i]];
  for (let i = 0; i < count; i++) marks[used[i]] = 0;
  return used;
}

/** Copies the `used` vertices, or all of them. */
export function copyVertices(positions: FloatArray, used: Uint32Array | undefined): FloatArray {
  const type = positions instanceof Float32Array ? Float32Array : Float64Array;
  const copy = newArray<FloatArray>(type, used ? 3 * used.length : positions.length);
  if (!used) copy.set(positions);
  else for (let i = 0; i < used.length; i++) for (let k = 0; k < 3; k++) copy[3 * i + k] = positions[3 * used[i] + k];
  return copy;
}
