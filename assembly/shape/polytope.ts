// A convex hull as the queries read it, and its support function. It may be a point, a segment or a flat polygon, which
// has two faces. hull/record.ts builds it.
// A support vertex is the highest along a direction, where a vertex's height is its dot product with that direction.
// A table has a cell for each small range of directions (direction-grid.ts). Most cells list the at most four vertices
// that can be the highest there. Otherwise a small hull scans all vertices with SIMD, and a large one hill-climbs along
// its edges from the cell's seed vertex.
import { add2, dot2, high2, highHalves, low2, lowHalves, max2, mul2 } from "../math/lanes";
import { dot, greater, lengthSquared, lesser, ROUNDOFF } from "../math/scalar";
import { VEC3_BYTES, Vec3, vectorAt } from "../math/vector";
import { rewind, scratchMark, takeBytes } from "../memory/scratch";
import { NO_INDEX, U32Array } from "../memory/u32-array";
import { isFurther } from "../predicates/double-double";
import { UNDERFLOW_ERROR } from "../predicates/orientation";
import { cellCorner, cellOf } from "./direction-grid";

/** Up to this many vertices, a scan is quicker than hill climbing. */
export const MAX_SCANNED: u32 = 48;
/** A vertex with more neighbours than this is a hub, such as a cone's apex. Its neighbours are bisected. */
export const HUB_VALENCE: u32 = 48;
/** Relative error of a difference of heights: three roundings for each, and those of the bound itself. */
const RISE_ERROR: f64 = 8 * ROUNDOFF;

/** Up to this many vertices, a cell can list four, a byte each. No index is then 255, the top byte of SEED_CELL. */
export const MAX_LISTED: u32 = 255;
/** A cell from this value on has only a seed vertex, in its low 24 bits. NO_INDEX is a cell that is not filled yet. */
export const SEED_CELL: u32 = 0xff000000;
/** Relative to an edge's size. It is far above the rounding of `cellOf` and of a rise, for corners of up to 100. */
const CELL_ERROR: f64 = 1e-9;

/** The heights of two vertices, one in each lane, along the direction (x, y) and z. @inline */
function heightsOf(first: Vec3, second: Vec3, xy: v128, zz: v128): v128 {
  const ofFirst = mul2(v128.load(changetype<usize>(first)), xy);
  const ofSecond = mul2(v128.load(changetype<usize>(second)), xy);
  return add2(add2(lowHalves(ofFirst, ofSecond), highHalves(ofFirst, ofSecond)), mul2(f64x2(first.z, second.z), zz));
}

/** Lists of u32 in compressed sparse row form. A slot is an index into `items`, and list i starts at `starts[i]`. */
@unmanaged
export class PackedLists {
  starts: U32Array;
  items: U32Array;

  /** The slot of a list's first item. @inline */
  first(index: u32): u32 {
    return this.starts.at(index);
  }

  /** @inline */
  length(index: u32): u32 {
    return this.first(index + 1) - this.first(index);
  }

  /** @inline */
  item(slot: u32): u32 {
    return this.items.at(slot);
  }

  /** @inline */
  firstItem(index: u32): u32 {
    return this.item(this.first(index));
  }

  /** The next slot of a list, wrapping round at its end. */
  after(index: u32, slot: u32): u32 {
    return slot + 1 === this.first(index + 1) ? this.first(index) : slot + 1;
  }
}

@unmanaged
export class Polytope {
  /** Packed xyz. Each is a true corner. */
  vertices: usize;
  vertexCount: u32;
  /** For the scan, the vertices again, two by two: both x, both y, both z. An odd count repeats its last. */
  vertexPairs: usize;
  /** For each vertex, the lowest index of an input point that lies there. They ascend. */
  pointIndices: U32Array;
  /** A point inside. */
  centre: Vec3;
  /** For each vertex, the vertices that an edge of the exact hull joins it to, clockwise from outside. */
  neighbours: PackedLists;
  /** For each slot of `neighbours`, the face on the left of that edge. The next slot has the face on its right. */
  edgeFaces: U32Array;
  /** The faces are the exact ones: strictly convex polygons, no two in one plane but for the sides of a flat hull. */
  faceCount: u32;
  /** Packed outward unit normals. */
  faceNormals: usize;
  /** See face-planes.ts. The heights are scaled by `unitScale(coordinateBound)`. */
  facePlanes: usize;
  /** For each face, its vertices, counter-clockwise from outside. */
  faces: PackedLists;
  /** A facet is a group of neighbouring faces that are coplanar to about f32 rounding. Contact manifolds use facets. */
  facetCount: u32;
  /** Packed outward unit normals. */
  facetNormals: usize;
  /** For each facet, its boundary's vertices, counter-clockwise from outside. Nearly collinear ones are left out. */
  facetBoundaries: PackedLists;
  /** For each vertex, the facets that it belongs to. */
  vertexFacets: PackedLists;
  /**
   * An f32 for each slot of a hub's `neighbours`. Where that slot bisects a range, it bounds how far the range's unit
   * edge directions are from the chord between the first and the last.
   */
  bulges: usize;
  /**
   * The table of directions, with `gridWidth` cells a side, or none if that is 0. Up to MAX_LISTED vertices, a cell is
   * filled when it is first used. Its value depends on the hull alone, so threads that race for it store the same word.
   */
  cells: U32Array;
  gridWidth: u32;
  /** The largest magnitude of a coordinate. */
  coordinateBound: f64;

  vertex(index: u32): Vec3 {
    return vectorAt(this.vertices, index);
  }

  faceNormal(face: u32): Vec3 {
    return vectorAt(this.faceNormals, face);
  }

  /** The vertex that is furthest along a direction, to rounding. `start` is a guess, such as the last one. @inline */
  supportVertex(x: f64, y: f64, z: f64, start: u32): u32 {
    if (this.gridWidth === 0) return this.scan(x, y, z);
    const cell = cellOf(x, y, z, this.gridWidth);
    let listed = this.cells.at(cell);
    if (listed === NO_INDEX) listed = this.fillCell(cell);
    if (listed >= SEED_CELL) return this.searchFrom(listed - SEED_CELL, x, y, z, start);
    const xy = f64x2(x, y);
    const zz = f64x2.splat(z);
    const even = heightsOf(this.vertex(listed & 255), this.vertex((listed >> 16) & 255), xy, zz);
    const odd = heightsOf(this.vertex((listed >> 8) & 255), this.vertex(listed >> 24), xy, zz);
    const higher = max2(even, odd);
    const half = u32(high2(higher) > low2(higher));
    return (listed >> (16 * half + 8 * ((i64x2.bitmask(f64x2.gt(odd, even)) >> half) & 1))) & 255;
  }

  /** @noinline */
  private searchFrom(seed: u32, x: f64, y: f64, z: f64, start: u32): u32 {
    if (this.vertexCount <= MAX_SCANNED) return this.scan(x, y, z);
    return this.climb(x, y, z, this.vertex(seed).dotXyz(x, y, z) > this.vertex(start).dotXyz(x, y, z) ? seed : start);
  }

  /** The vertices that are highest somewhere in a cell are joined by edges, so a flood fill finds all. @noinline */
  private fillCell(cell: u32): u32 {
    const mark = scratchMark();
    const neighbours = this.neighbours;
    const corners = takeBytes(4 * VEC3_BYTES);
    for (let k: u32 = 0; k < 4; k++) cellCorner(cell, k, this.gridWidth, vectorAt(corners, k));
    const corner = vectorAt(corners);
    const seed = this.climb(corner.x, corner.y, corner.z, 0);
    // Places that stay unused repeat the seed.
    let listed = seed * 0x01010101;
    let count: u32 = 1;
    for (let place: u32 = 0; place < count && count <= 4; place++) {
      const from = (listed >> (8 * place)) & 255;
      for (let slot = neighbours.first(from); slot < neighbours.first(from + 1) && count <= 4; slot++) {
        const other = neighbours.item(slot);
        let isNeeded = !v128.any_true(i8x16.eq(i32x4.splat(listed), i8x16.splat(i8(other))));
        for (let k: u32 = 0; k < count && isNeeded; k++)
          isNeeded = !this.isAbove((listed >> (8 * k)) & 255, other, corners);
        for (let k = neighbours.first(other); k < neighbours.first(other + 1) && isNeeded; k++)
          isNeeded = !this.isAbove(neighbours.item(k), other, corners);
        if (isNeeded) listed ^= (seed ^ other) << (8 * count++);
      }
    }
    rewind(mark);
    if (count > 4) listed = SEED_CELL + seed;
    this.cells.set(cell, listed);
    return listed;
  }

  /** Whether one vertex is clearly higher than another at a cell's four corners, and so in all of it. */
  private isAbove(high: u32, low: u32, corners: usize): bool {
    const x = this.vertex(high).x - this.vertex(low).x;
    const y = this.vertex(high).y - this.vertex(low).y;
    const z = this.vertex(high).z - this.vertex(low).z;
    let least: f64 = Infinity;
    for (let k: u32 = 0; k < 4; k++) least = lesser(least, vectorAt(corners, k).dotXyz(x, y, z));
    return least > CELL_ERROR * (abs(x) + abs(y) + abs(z));
  }

  writeVertexPairs(): void {
    for (let i: u32 = 0; i < this.vertexCount + (this.vertexCount & 1); i++) {
      const vertex = this.vertex(min(i, this.vertexCount - 1));
      const first = this.vertexPairs + (i & ~1) * VEC3_BYTES + (i & 1) * sizeof<f64>();
      for (let axis: u32 = 0; axis < 3; axis++) store<f64>(first + axis * sizeof<v128>(), vertex.at(axis));
    }
  }

  /** Two vertices at a time, and without a branch. @noinline */
  private scan(x: f64, y: f64, z: f64): u32 {
    const xx = f64x2.splat(x);
    const yy = f64x2.splat(y);
    const zz = f64x2.splat(z);
    const two = i32x4.splat(2);
    let highest = f64x2.splat(-Infinity);
    let indices = i32x4(0, 0, 1, 1);
    let best = i32x4.splat(0);
    const end = this.vertexPairs + this.vertexCount * VEC3_BYTES;
    for (let at = this.vertexPairs; at < end; at += 2 * VEC3_BYTES) {
      const heights = dot2(v128.load(at), v128.load(at, 16), v128.load(at, 32), xx, yy, zz);
      // An index fills both i32 halves of its f64 lane, and is masked to 0 unless its vertex is the highest yet. Later
      // indices are larger, so a maximum selects it.
      best = i32x4.max_s(best, v128.and(indices, f64x2.gt(heights, highest)));
      highest = max2(highest, heights);
      indices = i32x4.add(indices, two);
    }
    return select<u32>(i32x4.extract_lane(best, 2), i32x4.extract_lane(best, 0), high2(highest) > low2(highest));
  }

  /** Hill climbing. The hull is exactly convex and each step exactly upwards, so this ends, and only at the top. */
  climb(x: f64, y: f64, z: f64, start: u32): u32 {
    let top = start;
    for (let next = start; next !== NO_INDEX; next = this.higherNeighbour(top, x, y, z)) top = next;
    return top;
  }

  /** A neighbour that is further along a direction, exactly, or NO_INDEX if there is none. */
  higherNeighbour(index: u32, x: f64, y: f64, z: f64): u32 {
    const neighbours = this.neighbours;
    const first = neighbours.first(index);
    const end = neighbours.first(index + 1);
    if (end - first > HUB_VALENCE) return this.higherAtHub(index, x, y, z);
    let best = index;
    let highest: f64 = -Infinity;
    for (let slot = first; slot < end; slot++) {
      const other = neighbours.item(slot);
      const height = this.vertex(other).dotXyz(x, y, z);
      best = select(other, best, height > highest);
      highest = greater(highest, height);
    }
    const current = this.vertex(index).dotXyz(x, y, z);
    const error = RISE_ERROR * this.coordinateBound * (abs(x) + abs(y) + abs(z)) + UNDERFLOW_ERROR;
    if (highest - current > error) return best;
    if (highest - current < -error) return NO_INDEX;
    // Too close to call in f64, so the exact predicate decides.
    for (let slot = first; slot < end; slot++) {
      const other = neighbours.item(slot);
      if (this.vertex(other).dotXyz(x, y, z) - current >= -error && this.isHigher(index, slot, x, y, z)) return other;
    }
    return NO_INDEX;
  }

  private isHigher(index: u32, slot: u32, x: f64, y: f64, z: f64): bool {
    return isFurther(this.vertex(this.neighbours.item(slot)), this.vertex(index), x, y, z);
  }

  /** The direction dotted with an edge's unit vector. It is NaN if a square underflows, and then prunes nothing. */
  private slope(index: u32, slot: u32, x: f64, y: f64, z: f64): f64 {
    const from = this.vertex(index);
    const to = this.vertex(this.neighbours.item(slot));
    const squared = lengthSquared(to.x - from.x, to.y - from.y, to.z - from.z);
    return squared > UNDERFLOW_ERROR ? dot(to.x - from.x, to.y - from.y, to.z - from.z, x, y, z) / sqrt(squared) : NaN;
  }

  private higherAtHub(index: u32, x: f64, y: f64, z: f64): u32 {
    const first = this.neighbours.first(index);
    const last = this.neighbours.first(index + 1) - 1;
    if (this.isHigher(index, first, x, y, z)) return this.neighbours.item(first);
    if (this.isHigher(index, last, x, y, z)) return this.neighbours.item(last);
    return this.higherBetween(index, first, last, x, y, z);
  }

  /** A higher neighbour strictly between a hub's slots `low` and `high`, or NO_INDEX. */
  private higherBetween(index: u32, low: u32, high: u32, x: f64, y: f64, z: f64): u32 {
    if (high - low < 2) return NO_INDEX;
    const middle = (low + high) >> 1;
    const bulge = f64(load<f32>(this.bulges + middle * sizeof<f32>()));
    const ends = max(this.slope(index, low, x, y, z), this.slope(index, high, x, y, z));
    // No point of the chord is steeper than both its ends, and no edge of the range is further than `bulge` from it.
    if (ends + bulge * (abs(x) + abs(y) + abs(z)) < -UNDERFLOW_ERROR) return NO_INDEX;
    if (this.isHigher(index, middle, x, y, z)) return this.neighbours.item(middle);
    const found = this.higherBetween(index, low, middle, x, y, z);
    return found !== NO_INDEX ? found : this.higherBetween(index, middle, high, x, y, z);
  }
}
