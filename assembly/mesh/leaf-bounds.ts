// Culls the 16 triangle pairs of two BVH leaves, in f32 and in one BVH's coordinates, or "frame". It is a separating
// axis test (SAT) on five axes: x, y, z and the two triangles' normals.

import { MapRow, overlappingAabbs } from "../bvh/aabb-pairs";
import { CORNER_A, CORNER_B, CORNER_C, ElementSet, PACKET_BYTES } from "../bvh/element-set";
import { gather } from "../bvh/elements";
import { LEAF_STEP, WIDTH } from "../bvh/link";
import { BOX_SLACK, LANE_BYTES, ROW_BYTES } from "../bvh/node";
import { BATCH_PAIRS } from "../bvh/overlapping-leaves";
import { abs4, add4, dot4, max4, min4, mul4, sub4 } from "../math/lanes";
import { takeVec3x4, Vec3x4, vec3x4At } from "../math/vec3x4";
import { take, takeBytes } from "../memory/scratch";

// A leaf's bounds are f32x4 rows with a lane for each triangle: the nine rows of corners (the "packet"), the normals,
// and the triangles' intervals along x, y, z and those normals.
const NORMALS: u32 = PACKET_BYTES;
const INTERVALS: u32 = NORMALS + 3 * ROW_BYTES;
/** A row of lows and a row of highs. */
const INTERVAL_BYTES: u32 = 2 * ROW_BYTES;
const NORMAL_INTERVAL: u32 = INTERVALS + 3 * INTERVAL_BYTES;
const BOUNDS_BYTES: u32 = NORMAL_INTERVAL + INTERVAL_BYTES;

/** Keeps a normal's squared length out of the denormals. The frame lies within ±1, so this is relative. */
const MIN_SQUARE: f32 = 1e-30;

/**
 * How far rounding can shift two vertices relative to each other, on each axis. Unlike AABBs, vertices are not
 * padded, so they get 16U of both frames' extent, where U = 2^-24 is one f32 rounding. That covers 8 roundings in the
 * transform, and 4 in a projection onto a normal.
 */
function vertexMargin(row: MapRow): v128 {
  const halfSum = add4(add4(row.magnitudeX, row.magnitudeY), add4(row.magnitudeZ, f32x4.splat(0.5)));
  return add4(row.margin, mul4(halfSum, f32x4.splat(BOX_SLACK)));
}

/** Stores the interval of three values, grown by a margin. @inline */
function storeInterval(interval: usize, a: v128, b: v128, c: v128, margin: v128): void {
  v128.store(interval, sub4(min4(min4(a, b), c), margin));
  v128.store(interval, add4(max4(max4(a, b), c), margin), ROW_BYTES);
}

/** @inline */
function mapCorner(map: MapRow, corner: Vec3x4): void {
  const x = add4(corner.x, corner.x);
  const y = add4(corner.y, corner.y);
  const z = add4(corner.z, corner.z);
  corner.x = map.coordinates(x, y, z);
  corner.y = map.row(1).coordinates(x, y, z);
  corner.z = map.row(2).coordinates(x, y, z);
}

/** Writes the rest of a leaf's bounds from its packet. It keeps the corners in locals, which is twice as quick. @inline */
function fitBounds(bounds: usize, margins: Vec3x4): void {
  const ax = v128.load(bounds, CORNER_A);
  const bx = v128.load(bounds, CORNER_B);
  const cx = v128.load(bounds, CORNER_C);
  storeInterval(bounds + INTERVALS, ax, bx, cx, margins.x);
  const ay = v128.load(bounds, CORNER_A + ROW_BYTES);
  const by = v128.load(bounds, CORNER_B + ROW_BYTES);
  const cy = v128.load(bounds, CORNER_C + ROW_BYTES);
  storeInterval(bounds + INTERVALS + INTERVAL_BYTES, ay, by, cy, margins.y);
  const az = v128.load(bounds, CORNER_A + 2 * ROW_BYTES);
  const bz = v128.load(bounds, CORNER_B + 2 * ROW_BYTES);
  const cz = v128.load(bounds, CORNER_C + 2 * ROW_BYTES);
  storeInterval(bounds + INTERVALS + 2 * INTERVAL_BYTES, az, bz, cz, margins.z);
  const nx = sub4(mul4(sub4(by, ay), sub4(cz, az)), mul4(sub4(bz, az), sub4(cy, ay)));
  const ny = sub4(mul4(sub4(bz, az), sub4(cx, ax)), mul4(sub4(bx, ax), sub4(cz, az)));
  const nz = sub4(mul4(sub4(bx, ax), sub4(cy, ay)), mul4(sub4(by, ay), sub4(cx, ax)));
  // Any axis is valid for SAT, so a sliver's poor normal only culls less. At unit length, no projection overflows.
  const scale = f32x4.div(f32x4.splat(1), f32x4.sqrt(max4(f32x4.splat(MIN_SQUARE), dot4(nx, ny, nz, nx, ny, nz))));
  const x = mul4(nx, scale);
  const y = mul4(ny, scale);
  const z = mul4(nz, scale);
  vec3x4At(bounds + NORMALS).set(x, y, z);
  const thickness = dot4(abs4(x), abs4(y), abs4(z), margins.x, margins.y, margins.z);
  const first = dot4(x, y, z, ax, ay, az);
  storeInterval(bounds + NORMAL_INTERVAL, first, dot4(x, y, z, bx, by, bz), dot4(x, y, z, cx, cy, cz), thickness);
}

const CACHED_LEAVES: u32 = 3 * BATCH_PAIRS;
/** The size of a cache's index. It holds a leaf's place in a byte. */
const INDEX_SIZE: u32 = 256;

/** The bounds of the leaves of one BVH that were asked for last, since each is paired with a few others in succession. */
@unmanaged
export class LeafCache {
  margins: Vec3x4;
  set: ElementSet;
  /** It leads into the common frame, and is null if that is the set's own. */
  map: MapRow | null;
  /** How many leaves it holds, and how many of those have their bounds. */
  count: u32;
  fitted: u32;
  /** Neither array is ever cleared: an entry of the index counts only if `links` bears it out. */
  index: usize;
  links: usize;
  bounds: usize;

  /** Empties it, unless it has room for so many more leaves. @inline */
  reserve(count: u32): void {
    if (this.count + count > CACHED_LEAVES) this.count = this.fitted = 0;
  }

  /** A leaf's place, at which `fit` will put its bounds. A miss is unpredictable, so this takes no branch. @inline */
  find(link: u32): u32 {
    const entry = this.index + ((link / LEAF_STEP) % INDEX_SIZE);
    const count = this.count;
    const old = u32(load<u8>(entry));
    const isHeld = u32(old < count) & u32(load<u32>(this.links + old * LANE_BYTES) === link);
    const place = select(old, count, isHeld !== 0);
    store<u8>(entry, place);
    store<u32>(this.links + count * LANE_BYTES, link);
    this.count = count + (isHeld ^ 1);
    return place;
  }

  /** @inline */
  boundsAt(place: u32): usize {
    return this.bounds + place * BOUNDS_BYTES;
  }

  /** The gathers have a loop of their own, so that their cache misses overlap. */
  fit(): void {
    for (let place = this.fitted; place < this.count; place++) {
      gather(this.set, load<u32>(this.links + place * LANE_BYTES), this.boundsAt(place));
    }
    const map = this.map;
    for (let at = this.boundsAt(this.fitted), end = this.boundsAt(this.count); at < end; at += BOUNDS_BYTES) {
      if (map) {
        mapCorner(map, vec3x4At(at + CORNER_A));
        mapCorner(map, vec3x4At(at + CORNER_B));
        mapCorner(map, vec3x4At(at + CORNER_C));
      }
      fitBounds(at, this.margins);
    }
    this.fitted = this.count;
  }
}

/** The bounds are in A's frame. */
export function takeLeafCache(set: ElementSet, bToA: MapRow, isB: bool): LeafCache {
  const cache = take<LeafCache>();
  cache.set = set;
  cache.map = isB ? bToA : null;
  cache.margins = takeVec3x4();
  for (let axis: u32 = 0; axis < 3; axis++) cache.margins.setRow(axis, vertexMargin(bToA.row(axis)));
  cache.count = cache.fitted = 0;
  cache.index = takeBytes(INDEX_SIZE);
  cache.links = takeBytes(INDEX_SIZE * LANE_BYTES);
  cache.bounds = takeBytes(CACHED_LEAVES * BOUNDS_BYTES);
  return cache;
}

/** Transposes a 4 × 4 matrix of bits. @inline */
function transposed(bits: u32): u32 {
  // Swap the off-diagonal bits of each 2 × 2 block, 3 places apart, and then the off-diagonal blocks, 6 apart.
  const near = (bits ^ (bits >> 3)) & 0x0a0a;
  const halfway = bits ^ near ^ (near << 3);
  const far = (halfway ^ (halfway >> 6)) & 0x00cc;
  return halfway ^ far ^ (far << 6);
}

/** Bit WIDTH × laneB + laneA is set where the triangle of `a` touches the plane of the triangle of `b`. */
function touchPlanes(a: usize, b: usize): u32 {
  const ax = v128.load(a, CORNER_A);
  const ay = v128.load(a, CORNER_A + ROW_BYTES);
  const az = v128.load(a, CORNER_A + 2 * ROW_BYTES);
  const bx = v128.load(a, CORNER_B);
  const by = v128.load(a, CORNER_B + ROW_BYTES);
  const bz = v128.load(a, CORNER_B + 2 * ROW_BYTES);
  const cx = v128.load(a, CORNER_C);
  const cy = v128.load(a, CORNER_C + ROW_BYTES);
  const cz = v128.load(a, CORNER_C + 2 * ROW_BYTES);
  let pairs: u32 = 0;
  for (let lane = b + ROW_BYTES; lane > b; ) {
    lane -= LANE_BYTES;
    const x = v128.load32_splat(lane, NORMALS);
    const y = v128.load32_splat(lane, NORMALS + ROW_BYTES);
    const z = v128.load32_splat(lane, NORMALS + 2 * ROW_BYTES);
    const first = dot4(x, y, z, ax, ay, az);
    const second = dot4(x, y, z, bx, by, bz);
    const third = dot4(x, y, z, cx, cy, cz);
    const reachesLow = f32x4.le(v128.load32_splat(lane, NORMAL_INTERVAL), max4(max4(first, second), third));
    const reachesHigh = f32x4.le(
      min4(min4(first, second), third),
      v128.load32_splat(lane, NORMAL_INTERVAL + ROW_BYTES),
    );
    pairs = (pairs << WIDTH) | i32x4.bitmask(v128.and(reachesLow, reachesHigh));
  }
  return pairs;
}

/** The pairs of triangles of two leaves' bounds whose AABBs overlap. A pair's bit is WIDTH × laneB + laneA. @inline */
export function pairsByAabbs(a: usize, b: usize): u32 {
  return overlappingAabbs(a + INTERVALS, b + INTERVALS);
}

/** The pairs in which each triangle touches the other's plane. @inline */
export function pairsByPlanes(a: usize, b: usize): u32 {
  return touchPlanes(a, b) & transposed(touchPlanes(b, a));
}
