// An implicit k-d tree over some of a mesh's vertices, which finds those near a segment. A range of `vertices` is a
// subtree: its middle is the median on its widest axis, with no greater coordinate before it and no lesser one after.

import { Mesh } from "../bvh/sources/mesh";
import { Bounds } from "../math/bounds";
import { dominantAxis, greater, lesser } from "../math/scalar";
import { distanceToSegment, Vec3 } from "../math/vector";
import { List } from "../memory/list";
import { rewind, scratchMark, take } from "../memory/scratch";
import { U32Array } from "../memory/u32-array";

@unmanaged
export class VertexTree {
  /** How far from the segment a vertex may be. */
  radius: f64;
  mesh: Mesh;
  vertices: U32Array;
  /** A byte for each vertex: the axis on which it splits its range. */
  axes: usize;
  count: u32;
  point: Vec3;
  from: Vec3;
  to: Vec3;
  /** What `findNear` found. An entry's `first` is the vertex, and its key holds the bits of the distance. */
  found: List;

  pointAt(index: i32): Vec3 {
    this.mesh.loadVertex(this.vertices.at(index), this.point);
    return this.point;
  }

  widestAxis(start: i32, end: i32): u32 {
    const mark = scratchMark();
    const bounds = take<Bounds>();
    bounds.max.copy(bounds.min.copy(this.pointAt(start)));
    for (let i = start + 1; i < end; i++) bounds.include(this.pointAt(i));
    rewind(mark);
    return dominantAxis(bounds.maxX - bounds.minX, bounds.maxY - bounds.minY, bounds.maxZ - bounds.minZ);
  }

  /** Hoare's selection. Pivots come from a fixed pseudo-random sequence, since vertices are often in some order. */
  select(first: i32, last: i32, middle: i32, axis: u32): void {
    const vertices = this.vertices;
    for (let state = u32(middle); first < last; ) {
      state = state * 1664525 + 1013904223;
      const pivot = this.pointAt(first + i32((u64(state) * u64(last - first + 1)) >> 32)).at(axis);
      let i = first;
      let j = last;
      while (i <= j) {
        while (this.pointAt(i).at(axis) < pivot) i++;
        while (this.pointAt(j).at(axis) > pivot) j--;
        if (i > j) break;
        const vertex = vertices.at(i);
        vertices.set(i++, vertices.at(j));
        vertices.set(j--, vertex);
      }
      if (j < middle) first = i;
      if (middle < i) last = j;
    }
  }

  build(start: i32, end: i32): void {
    if (start >= end) return;
    const middle = (start + end) >> 1;
    const axis = this.widestAxis(start, end);
    this.select(start, end - 1, middle, axis);
    store<u8>(this.axes + middle, axis);
    this.build(start, middle);
    this.build(middle + 1, end);
  }

  /** Searches a range for the part of the segment between the fractions `enter` and `exit`. */
  search(start: i32, end: i32, enter: f64, exit: f64): void {
    if (start >= end || enter > exit) return;
    const middle = (start + end) >> 1;
    const axis = u32(load<u8>(this.axes + middle));
    const offset = this.pointAt(middle).at(axis) - this.from.at(axis);
    const travel = this.to.at(axis) - this.from.at(axis);
    // Twice the radius leaves room for rounding, which is far smaller.
    const reach = 2 * this.radius;
    if (travel === 0) {
      if (abs(offset) <= reach) this.offer(middle);
      if (offset >= -reach) this.search(start, middle, enter, exit);
      if (offset <= reach) this.search(middle + 1, end, enter, exit);
      return;
    }
    // The segment is within reach of the splitting plane between these fractions.
    const arrives = greater(enter, (offset - copysign(reach, travel)) / travel);
    const leaves = lesser(exit, (offset + copysign(reach, travel)) / travel);
    if (arrives <= leaves) this.offer(middle);
    this.search(start, middle, travel > 0 ? enter : arrives, travel > 0 ? leaves : exit);
    this.search(middle + 1, end, travel > 0 ? arrives : enter, travel > 0 ? exit : leaves);
  }

  offer(index: i32): void {
    const distance = distanceToSegment(this.pointAt(index), this.from, this.to);
    if (distance <= this.radius) this.found.append(reinterpret<u64>(distance), this.vertices.at(index), 0);
  }

  /** Lists the vertices within the radius of the segment between two vertices of the mesh, which may be one. */
  findNear(tail: u32, head: u32): List {
    this.mesh.loadVertex(tail, this.from);
    this.mesh.loadVertex(head, this.to);
    this.found.count = 0;
    this.search(0, this.count, 0, 1);
    return this.found;
  }
}
