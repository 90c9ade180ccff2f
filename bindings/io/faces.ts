// Collects the faces of an OBJ, text STL or PLY file corner by corner, and splits them into parts at the end.
import { type FloatArray, newArray } from "../runtime/check.js";
import { type CaromError, tooLarge } from "../runtime/error.js";
import { compactVertices, copyVertices } from "./compact.js";
import { NumberList } from "./list.js";
import { identityMatrix, MAX_PARTS, MAX_TRIANGLES, MAX_VERTICES, type Part } from "./model.js";
import { triangulate } from "./triangulate.js";

const MAX_CORNERS = 1 << 16;
const POLYGONS_PER_REPORT = 1 << 12;

/** The faces of one future part. `ranges` holds pairs of a start and an end in `Faces.indices`. */
export interface Group {
  name: string;
  path?: string[];
  ranges: number[];
}

export function addGroup<T extends Group>(groups: T[], group: T): void {
  if (groups.push(group) > MAX_PARTS) throw tooLarge("the file", groups.length, MAX_PARTS, "parts or more");
}

export function checkVertexCount(count: number): void {
  if (count > MAX_VERTICES) throw tooLarge("the file", count, MAX_VERTICES, "vertices or more");
}

/** A face may come before its vertices, so polygons are stored as triangle fans until `toParts` triangulates them. */
export class Faces {
  readonly indices = new NumberList<Uint32Array>(Uint32Array);
  /** Pairs, one for each face of more than three corners: its start in `indices`, and its corner count. */
  private readonly polygons = new NumberList<Uint32Array>(Uint32Array);
  /** Pairs, one for each vertex that is not finite: its number, and its byte offset in the file. */
  private readonly notFinite = new NumberList<Uint32Array>(Uint32Array);
  // The face that is being read: its number of corners so far, and the vertex numbers of its first and latest corner.
  private cornerCount = 0;
  private first = 0;
  private previous = 0;

  /** `placeOf` names the line or byte that is being read. */
  constructor(private readonly placeOf: () => string) {}

  addCorner(vertex: number): void {
    const count = ++this.cornerCount;
    if (count === 1) this.first = vertex;
    else if (count > MAX_CORNERS)
      throw tooLarge(`the face at ${this.placeOf()}`, count, MAX_CORNERS, "corners or more");
    else if (count > 2) this.addTriangle(this.first, this.previous, vertex);
    this.previous = vertex;
  }

  /** Returns the number of corners. With fewer than three, nothing was added. */
  endFace(): number {
    const count = this.cornerCount;
    this.cornerCount = 0;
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

  /** 3D scanners write NaN where they measured nothing, which does no harm unless a face uses the vertex. */
  noteNotFinite(vertex: number, at: number): void {
    this.notFinite.push(vertex);
    this.notFinite.push(at);
  }

  /** Throws for the first non-finite vertex that a face uses. */
  checkFinite(vertexCount: number, errorAt: (problem: string, at: number) => CaromError): void {
    const noted = this.notFinite.view();
    if (noted.length === 0) return;
    const isUsed = newArray(Uint8Array, vertexCount);
    for (const vertex of this.indices.view()) isUsed[vertex] = 1;
    for (let i = 0; i < noted.length; i += 2) {
      if (isUsed[noted[i]]) throw errorAt("a face uses this vertex, but it is not finite", noted[i + 1]);
    }
  }

  /** Each part gets the vertices that it uses, in the order of the file. */
  toParts(positions: FloatArray, groups: Group[], report?: (fraction: number) => void): Part[] {
    const all = this.indices.items;
    const polygons = this.polygons.view();
    for (let i = 0; i < polygons.length; i += 2) {
      triangulate(positions, all, polygons[i], polygons[i + 1]);
      if (i % POLYGONS_PER_REPORT === 0) report?.(i / polygons.length / 2);
    }
    const marks = newArray(Uint32Array, positions.length / 3);
    return groups.flatMap(({ name, path, ranges }, i) => {
      report?.(0.5 + i / groups.length / 2);
      const indices = concatRanges(all, ranges);
      if (indices.length === 0) return [];
      const used = compactVertices(indices, marks);
      return {
        name,
        ...(path && { path }),
        positions: copyVertices(positions, used),
        indices,
        matrix: identityMatrix(),
      };
    });
  }
}

function concatRanges(all: Uint32Array, ranges: number[]): Uint32Array {
  const length = ranges.reduce((sum, bound, i) => (i % 2 ? sum + bound : sum - bound), 0);
  const indices = newArray(Uint32Array, length);
  for (let i = 0, at = 0; i < ranges.length; at += ranges[i + 1] - ranges[i], i += 2) {
    indices.set(all.subarray(ranges[i], ranges[i + 1]), at);
  }
  return indices;
}
