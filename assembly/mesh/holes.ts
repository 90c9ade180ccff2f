// Spans the holes of a mesh with triangles, its "caps", and decides whether the holes are small.
// 1. Walk the boundary's edges (boundary.ts), and cut off a loop whenever the walk meets itself.
// 2. Triangulate each loop by clipping ears, small ones first. That zips up a slit, where a fan would cross the mesh.
// 3. Compare the loops' area with the mean cross-section: the capped mesh's volume over its diameter.
// Lengths are scaled so that the mesh's size is about 1.

import { Mesh } from "../bvh/sources/mesh";
import { greater, lesser, unitScale } from "../math/scalar";
import { cross, maxAbsDiff, minus, Vec3, vector } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { Arena, NO_INDEX, U32Array } from "../memory/u32-array";
import { Boundary } from "./boundary";

/** A loop is flat if it is within this fraction of the root of its area from a plane. */
const FLATNESS: f64 = 0.01;

/** What `spanHoles` takes from its arena: a link and a cap for each edge, and the path. */
export function holeBytes(edgeCount: u32): f64 {
  return 20 * f64(edgeCount) + 64;
}

@unmanaged
export class Holes {
  scale: f64;
  /** The sum of the loops' areas. */
  span: f64;
  mesh: Mesh;
  /** Three vertex numbers for each cap. Caps face as the triangles beside them do. */
  caps: U32Array;
  capCount: u32;
  // Each vertex's neighbours in what is left of the loop.
  before: U32Array;
  after: U32Array;

  /** A vertex, relative to the corner of the mesh's bounds. */
  point(vertex: u32): Vec3 {
    const point = take<Vec3>();
    this.mesh.loadVertex(vertex, point);
    return point.setDifference(point, this.mesh.min, this.scale);
  }

  /** Twice the area of a triangle, times its normal. */
  areaVector(a: u32, b: u32, c: u32): Vec3 {
    const corner = this.point(a);
    return cross(minus(this.point(b), corner), minus(this.point(c), corner));
  }

  /** The area of a flat loop, or -1. Caps would overstate it where the loop is not convex. */
  flatArea(loop: U32Array, count: u32): f64 {
    const normal = vector(0, 0, 0);
    const first = this.point(loop.at(0));
    const mark = scratchMark();
    for (let i: u32 = 2; i < count; i++, rewind(mark))
      normal.addScaled(this.areaVector(loop.at(0), loop.at(i - 1), loop.at(i)), 0.5);
    const area = normal.length();
    if (!normal.normalize()) return -1;
    for (let i: u32 = 1; i < count; i++, rewind(mark)) {
      if (abs(normal.dot(minus(this.point(loop.at(i)), first))) > FLATNESS * sqrt(area)) return -1;
    }
    return area;
  }

  /**
   * Step 2. An ear is the triangle of a vertex and its two neighbours, and is clipped if its area is within a limit.
   * Each lap that finds none raises the limit to twice the least area. Returns the caps' area.
   */
  clipEars(loop: U32Array, count: u32): f64 {
    const mark = scratchMark();
    for (let i: u32 = 0; i < count; i++) {
      this.after.set(loop.at(i), loop.at((i + 1) % count));
      this.before.set(loop.at((i + 1) % count), loop.at(i));
    }
    let total: f64 = 0;
    let limit: f64 = 0;
    let least: f64 = Infinity;
    for (let tip = loop.at(0), left = count, passed: u32 = 0; left > 2; rewind(mark)) {
      const before = this.before.at(tip);
      const after = this.after.at(tip);
      const area = this.areaVector(before, tip, after).length() / 2;
      if (area > limit) {
        least = lesser(least, area);
        if (++passed >= left) limit = 2 * least;
        tip = after;
        continue;
      }
      this.caps.set(3 * this.capCount, after);
      this.caps.set(3 * this.capCount + 1, tip);
      this.caps.set(3 * this.capCount++ + 2, before);
      this.after.set(before, after);
      this.before.set(after, before);
      total += area;
      least = Infinity;
      passed = 0;
      tip = before;
      left--;
    }
    return total;
  }

  addLoop(loop: U32Array, count: u32): void {
    const mark = scratchMark();
    const capArea = this.clipEars(loop, count);
    const flatArea = this.flatArea(loop, count);
    this.span += flatArea >= 0 ? flatArea : capArea;
    rewind(mark);
  }

  /** The signed volume between some triangles and the corner of the bounds. */
  volumeOf(indices: U32Array, triangleCount: u32): f64 {
    const mark = scratchMark();
    let sum: f64 = 0;
    for (let i: u32 = 0; i < triangleCount * 3; i += 3, rewind(mark))
      sum += this.point(indices.at(i)).dot(this.areaVector(indices.at(i), indices.at(i + 1), indices.at(i + 2)));
    return sum / 6;
  }

  /** Moves a point to the vertex that is farthest from it, and returns that distance. */
  moveToFarthest(point: Vec3): f64 {
    const mark = scratchMark();
    let farthest: u32 = 0;
    let squared: f64 = -1;
    for (let vertex: u32 = 0; vertex < this.mesh.vertexCount; vertex++, rewind(mark)) {
      if (!this.mesh.isUsed(vertex)) continue;
      const offset = minus(this.point(vertex), point);
      if (offset.dot(offset) > squared) farthest = vertex;
      squared = greater(squared, offset.dot(offset));
    }
    point.copy(this.point(farthest));
    rewind(mark);
    return sqrt(squared);
  }

  /** The greatest distance between vertices that is found by going to the farthest one, from four sides. */
  diameter(): f64 {
    let diameter: f64 = 0;
    for (let side = 0; side < 4; side++) {
      const point = vector(f64(side & 1), f64(side >> 1), f64((side & 1) ^ (side >> 1)));
      this.moveToFarthest(point);
      this.moveToFarthest(point);
      diameter = greater(diameter, this.moveToFarthest(point));
    }
    return diameter;
  }

  /** Step 3. It is false for a mesh that faces inward, whose volume is negative. */
  areSmall(indices: U32Array): bool {
    const volume = this.volumeOf(indices, this.mesh.triangleCount) + this.volumeOf(this.caps, this.capCount);
    return volume > 0 && this.span * this.diameter() < volume;
  }
}

/** Steps 1 and 2. `firstEdges` has a u32 for each vertex. */
export function spanHoles(mesh: Mesh, boundary: Boundary, firstEdges: U32Array, arena: Arena): Holes {
  const holes = take<Holes>();
  holes.scale = unitScale(maxAbsDiff(mesh.max, mesh.min));
  holes.span = 0;
  holes.mesh = mesh;
  holes.caps = arena.u32Array(3 * boundary.count);
  holes.capCount = 0;
  holes.before = boundary.sums;
  holes.after = boundary.uses;
  const nextEdges = arena.u32Array(boundary.count);
  const path = arena.u32Array(boundary.count);
  // Each vertex's index in `path`, while it is in it.
  const places = boundary.ends.clear(mesh.vertexCount);
  firstEdges.clear(mesh.vertexCount);
  for (let edge: u32 = 0; edge < boundary.count; edge++) {
    nextEdges.set(edge, firstEdges.at(boundary.tails.at(edge)));
    firstEdges.set(boundary.tails.at(edge), edge);
  }
  // As many edges leave a vertex as reach it, so a walk can only end where it began, with an empty path.
  for (let i: u32 = 0, length: u32 = 0; i < boundary.count; i++) {
    for (let vertex = boundary.tails.at(i); firstEdges.at(vertex) !== NO_INDEX; ) {
      const edge = firstEdges.at(vertex);
      firstEdges.set(vertex, nextEdges.at(edge));
      places.set(vertex, length);
      path.set(length++, vertex);
      vertex = boundary.heads.at(edge);
      const start = places.at(vertex);
      if (start === NO_INDEX) continue;
      holes.addLoop(changetype<U32Array>(changetype<usize>(path) + start * sizeof<u32>()), length - start);
      while (length > start) places.set(path.at(--length), NO_INDEX);
    }
  }
  return holes;
}
