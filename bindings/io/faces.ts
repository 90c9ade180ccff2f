import { type FloatArray, newArray } from "../runtime/check.js";
import { type CaromError, tooLarge } from "../runtime/error.js";
import { NumberList } from "./list.js";
import { identityMatrix, MAX_PARTS, MAX_TRIANGLES, MAX_VERTICES, type Part } from "./model.js";
import { triangulate } from "./triangulate.js";

const MAX_CORNERS = 1 << 16;

/** A part to be: its name, and the start and end of each of its stretches of `Faces.indices`. */
export interface Group {
  name: string;
  ranges: number[];
}

export function addGroup<T extends Group>(groups: T[], group: T): void {
  if (groups.push(group) > MAX_PARTS) throw tooLarge("the file", groups.length, MAX_PARTS, "parts or more");
}

export function checkVertexCount(count: number): void {
  if (count > MAX_VERTICES) throw tooLarge("the file", count, MAX_VERTICES, "vertices or more");
}

/** The faces of a file. Their vertices may come later, so polygons are kept as fans until the end. */
export class Faces {
  readonly indices = new NumberList<Uint32Array>(Uint32Array);
  /** Where each face of more than three corners starts in `indices`, and how many it has. */
  private readonly polygons = new NumberList<Uint32Array>(Uint32Array);
  /** Each vertex that is not finite, and where the file has it. */
  private readonly notFinite = new NumberList<Uint32Array>(Uint32Array);
  private corners = 0;
  private first = 0;
  private latest = 0;

  /** `placeOf` names the line or byte that is being read. */
  constructor(private readonly placeOf: () => string) {}

  addCorner(vertex: number): void {
    const count = ++this.corners;
    if (count === 1) this.first = vertex;
    else if (count > MAX_CORNERS)
      throw tooLarge(`the face at ${this.placeOf()}`, count, MAX_CORNERS, "corners or more");
    else if (count > 2) this.addTriangle(this.first, this.latest, vertex);
    this.latest = vertex;
  }

  /** Returns the number of corners. With fewer than three, nothing was added. */
  endFace(): number {
    const count = this.corners;
    this.corners = 0;
    if (count > 3) {
      this.polygons.push(this.indices.length - 3 * (count - 2));
      this.polygons.push(count);
    }
    return count;
  }

  addTriangle(a: number, b: number, c: number): void {
    const { indices } = this;
    const at = indices.length;
    if (at === 3 * MAX_TRIANGLES) throw tooLarge("the file", MAX_TRIANGLES + 1, MAX_TRIANGLES, "triangles or more");
    indices.reserve(3);
    indices.items[at] = a;
    indices.items[at + 1] = b;
    indices.items[at + 2] = c;
    indices.length = at + 3;
  }

  /** Scanners write NaN where they saw nothing, which does no harm unless a face uses it. */
  noteNotFinite(vertex: number, at: number): void {
    this.notFinite.push(vertex);
    this.notFinite.push(at);
  }

  /** Throws the fault of the first such vertex that a face uses. */
  checkFinite(vertexCount: number, faultAt: (fault: string, at: number) => CaromError): void {
    const noted = this.notFinite.view();
    if (noted.length === 0) return;
    const isUsed = newArray(Uint8Array, vertexCount);
    for (const vertex of this.indices.view()) isUsed[vertex] = 1;
    for (let i = 0; i < noted.length; i += 2) {
      if (isUsed[noted[i]]) throw faultAt("a face uses this vertex, but it is not finite", noted[i + 1]);
    }
  }

  /** Each part gets the vertices that it uses, in the order of the file. */
  toParts(positions: FloatArray, groups: Group[]): Part[] {
    const all = this.indices.items;
    const polygons = this.polygons.view();
    for (let i = 0; i < polygons.length; i += 2) triangulate(positions, all, polygons[i], polygons[i + 1]);
    const numbers = newArray(Uint32Array, positions.length / 3);
    return groups.flatMap(({ name, ranges }) => {
      const indices = gathered(all, ranges);
      if (indices.length === 0) return [];
      return { name, positions: takeVertices(positions, indices, numbers), indices, matrix: identityMatrix() };
    });
  }
}

function gathered(all: Uint32Array, ranges: number[]): Uint32Array {
  const length = ranges.reduce((sum, bound, i) => (i % 2 ? sum + bound : sum - bound), 0);
  const indices = newArray(Uint32Array, length);
  for (let i = 0, at = 0; i < ranges.length; at += ranges[i + 1] - ranges[i], i += 2) {
    indices.set(all.subarray(ranges[i], ranges[i + 1]), at);
  }
  return indices;
}

/** The distinct vertices of `indices` in rising order. It sets their `marks`, which must be 0 before. */
function usedVertices(indices: Uint32Array, marks: Uint32Array): Uint32Array {
  const used = newArray(Uint32Array, Math.min(indices.length, marks.length));
  let count = 0;
  let lowest = marks.length;
  let highest = 0;
  for (let i = 0; i < indices.length; i++) {
    const vertex = indices[i];
    if (marks[vertex] !== 0) continue;
    marks[vertex] = 1;
    used[count++] = vertex;
    if (vertex < lowest) lowest = vertex;
    if (vertex > highest) highest = vertex;
  }
  // A scan of the range for each of many scattered parts would take quadratic time.
  if (highest - lowest > 16 * count) return used.subarray(0, count).sort();
  for (let vertex = lowest, at = 0; vertex <= highest; vertex++) if (marks[vertex] !== 0) used[at++] = vertex;
  return used.subarray(0, count);
}

/** Copies the vertices that `indices` uses, and renumbers it to match. `numbers` is all 0 before and after. */
function takeVertices(positions: FloatArray, indices: Uint32Array, numbers: Uint32Array): FloatArray {
  const used = usedVertices(indices, numbers);
  const taken = newArray<FloatArray>(positions instanceof Float32Array ? Float32Array : Float64Array, 3 * used.length);
  for (let i = 0; i < used.length; i++) {
    numbers[used[i]] = i;
    for (let axis = 0; axis < 3; axis++) taken[3 * i + axis] = positions[3 * used[i] + axis];
  }
  if (used[used.length - 1] >= used.length) for (let i = 0; i < indices.length; i++) indices[i] = numbers[indices[i]];
  for (let i = 0; i < used.length; i++) numbers[used[i]] = 0;
  return taken;
}
