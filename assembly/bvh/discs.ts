// Discs: a flat cylinder round each child of a BVH node. A tilted patch of surface leaves much of its AABB empty, but
// nearly fills its disc, so from afar the disc's distance is a much better lower bound. Its centre is a point of the
// surface, which gives an upper bound too. Discs are optional. A node's discs lie at the node's offset in their own
// array, with a lane for each child. An empty lane is NaN.
//
// An offset x from the centre has the "height" n · x along the normal n, and the "span" √(|x|² - (n · x)²) across it.
// For any n no longer than 1, two points are at least as far apart as their pairs (height, span) are in the plane. So
// a poor normal only costs tightness. U is f32's unit roundoff, 2^-24. Offsets and heights err by under 32U of the
// coordinates, which the queries' margin covers (HEIGHT_ERROR). A squared span errs by 12U |x|², so it is padded.
//
// To fit the disc of a slot, which is one child's place in a node, after those below it:
// 1. The centre is the midpoint of an edge, near the middle of the slot's AABB.
// 2. The normal is the sum of the triangles' area normals, each turned to agree with the others.
// 3. The sizes are the extreme spans and heights of the vertices.

import { add4, dot4, greatest4, least4, loadSplat, max4, min4, mul4, sub4, sumOfLanes } from "../math/lanes";
import { ROUNDOFF_F32 } from "../math/scalar";
import { takeVec3x4, Vec3x4, vec3x4At } from "../math/vec3x4";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { CORNER_A, CORNER_B, CORNER_C, ElementSet, PACKET_BYTES } from "./element-set";
import { gatherByCall } from "./elements";
import { EMPTY, isLeaf } from "./link";
import { centresOn, LANE_BYTES, LINKS, NODE_BYTES, ROOT_SLOT, ROW_BYTES } from "./node";
import { leastLane } from "./traversal-stack";
import { EMPTY_BYTE, enclose } from "./volumes";

/** Covers the error of a squared span, and that of a normal's length. */
const SPAN_ERROR: f32 = 16 * ROUNDOFF_F32;
/** Keeps sizes out of the denormals. The BVH's coordinates are within ±1, so this is relative. */
const MIN_SIZE: f32 = 1e-12;
/** A patch of more leaves is seldom flat. It skips step 3, and gets sizes that hold the whole BVH. */
const MAX_LEAVES: u32 = 64;
const WHOLE_SIZE: f32 = 16;
const ALL_LANES: u32 = 15;

/** The discs of a node's four children. */
@unmanaged
export class Discs {
  x: v128;
  y: v128;
  z: v128;
  normalX: v128;
  normalY: v128;
  normalZ: v128;
  radii: v128;
  /**
   * The high halves of two f32, rounded away from 0: the least height in the low bits, and the greatest in the high
   * bits. Read as one f32, it is the greatest height or a little more.
   */
  heights: v128;

  /** From points at given offsets from the centres, whose squared lengths are `squares`. @inline */
  squaredDistances(x: v128, y: v128, z: v128, squares: v128): v128 {
    const heights = dot4(x, y, z, this.normalX, this.normalY, this.normalZ);
    const along = sub4(heights, max4(min4(heights, this.heights), i32x4.shl(this.heights, 16)));
    const spans = f32x4.sqrt(sub4(mul4(squares, f32x4.splat(1 - SPAN_ERROR)), mul4(heights, heights)));
    // The root of a negative number is NaN, which the maximum ignores.
    const across = max4(f32x4.splat(0), sub4(spans, this.radii));
    return add4(mul4(along, along), mul4(across, across));
  }
}

export function discBytes(set: ElementSet): u32 {
  assert(offsetof<Discs>() <= usize(NODE_BYTES));
  return set.nodeCount * NODE_BYTES;
}

/** Copies one lane of three rows to every lane of `out`. */
function splatLane(out: Vec3x4, at: usize): Vec3x4 {
  return out.set(loadSplat(at), loadSplat(at + ROW_BYTES), loadSplat(at + 2 * ROW_BYTES));
}

/** Copies the first lane of `from` to one lane of three rows. */
function storeLane(at: usize, from: Vec3x4): void {
  v128.store32_lane(at, from.x, 0);
  v128.store32_lane(at, from.y, 0, ROW_BYTES);
  v128.store32_lane(at, from.z, 0, 2 * ROW_BYTES);
}

/** The high half of an f32, rounded away from 0. */
function highHalf(value: f32): u32 {
  return (reinterpret<u32>(value) >> 16) + 1;
}

@unmanaged
class DiscFitter {
  /** In step 1, the squared distances from `centre` to `middle`. */
  misses: v128;
  // In step 3, the extremes so far of the heights and of the squared spans.
  lows: v128;
  highs: v128;
  spans: v128;
  set: ElementSet;
  /** A leaf's corners, with a lane for each triangle. */
  packet: usize;
  middle: Vec3x4;
  centre: Vec3x4;
  normal: Vec3x4;

  /** Keeps, lane by lane, the points that are nearest to the middle. Returns their squared distances. */
  offerCentres(points: Vec3x4): v128 {
    const x = sub4(points.x, this.middle.x);
    const y = sub4(points.y, this.middle.y);
    const z = sub4(points.z, this.middle.z);
    const misses = min4(f32x4.splat(Infinity), dot4(x, y, z, x, y, z));
    this.centre.copyWhere(f32x4.lt(misses, this.misses), points);
    this.misses = min4(this.misses, misses);
    return misses;
  }

  /** Step 1: follows the nearest centres down to a leaf, which it leaves in `packet`. */
  chooseCentre(slot: u32): void {
    const set = this.set;
    const half = f32x4.splat(0.5);
    for (let axis: u32 = 0; axis < 3; axis++)
      this.middle.setRow(axis, mul4(half, centresOn(set.nodes + slot, axis, true)));
    this.misses = f32x4.splat(Infinity);
    let link = load<u32>(set.nodes + slot, LINKS);
    while (!isLeaf(link)) {
      const lane = leastLane(this.offerCentres(vec3x4At(set.discs + link)), ALL_LANES);
      link = load<u32>(set.nodes + link + lane * LANE_BYTES, LINKS);
    }
    gatherByCall(set, link, this.packet);
    let tail = vec3x4At(this.packet + CORNER_C);
    for (let corner = this.packet; corner < this.packet + PACKET_BYTES; corner += CORNER_B) {
      const head = vec3x4At(corner);
      this.offerCentres(this.normal.set(add4(head.x, tail.x), add4(head.y, tail.y), add4(head.z, tail.z)).scale(half));
      tail = head;
    }
    splatLane(this.centre, changetype<usize>(this.centre) + leastLane(this.misses, ALL_LANES) * LANE_BYTES);
  }

  /** Step 3, for one leaf. */
  include(packet: usize): void {
    const normal = this.normal;
    for (let corner = packet; corner < packet + PACKET_BYTES; corner += CORNER_B) {
      const x = sub4(vec3x4At(corner).x, this.centre.x);
      const y = sub4(vec3x4At(corner).y, this.centre.y);
      const z = sub4(vec3x4At(corner).z, this.centre.z);
      const heights = dot4(x, y, z, normal.x, normal.y, normal.z);
      const squares = mul4(dot4(x, y, z, x, y, z), f32x4.splat(1 + SPAN_ERROR));
      this.lows = min4(this.lows, heights);
      this.highs = max4(this.highs, heights);
      this.spans = max4(this.spans, sub4(squares, mul4(heights, heights)));
    }
  }

  /** Fits the discs of a slot and of all below it, and adds its area normal to `total`. Returns its count of leaves. */
  fitSlot(slot: u32, total: Vec3x4): u32 {
    const set = this.set;
    const link = load<u32>(set.nodes + slot, LINKS);
    if (link === EMPTY) return 0;
    const mark = scratchMark();
    const sum = takeZeros();
    let leaves = u32(isLeaf(link));
    if (!isLeaf(link)) for (let at = link; at < link + ROW_BYTES; at += LANE_BYTES) leaves += this.fitSlot(at, sum);
    this.chooseCentre(slot);
    if (isLeaf(link)) {
      const a = vec3x4At(this.packet + CORNER_A);
      const edge = this.middle.setDifference(vec3x4At(this.packet + CORNER_B), a);
      sum.setCross(edge, this.normal.setDifference(vec3x4At(this.packet + CORNER_C), a));
      sum.flipTowards(splatLane(this.middle, changetype<usize>(sum)));
      for (let axis: u32 = 0; axis < 3; axis++) sum.setRow(axis, f32x4.splat(sumOfLanes(sum.row(axis))));
    }
    total.setAlong(total, sum.flipTowards(total), f32x4.splat(1));
    this.normal.copy(sum.normalize()).scale(f32x4.splat(1 - SPAN_ERROR));
    this.spans = this.highs = f32x4.splat(leaves > MAX_LEAVES ? WHOLE_SIZE : MIN_SIZE);
    this.lows = f32x4.neg(this.highs);
    if (isLeaf(link)) this.include(this.packet);
    else if (leaves <= MAX_LEAVES) enclose<DiscFitter>(this, set, link, this.packet);
    const disc = set.discs + slot;
    storeLane(disc, this.centre);
    storeLane(disc + offsetof<Discs>("normalX"), this.normal);
    store<f32>(disc, sqrt(greatest4(this.spans)), offsetof<Discs>("radii"));
    store<u32>(disc, (highHalf(greatest4(this.highs)) << 16) | highHalf(least4(this.lows)), offsetof<Discs>("heights"));
    rewind(mark);
    return leaves;
  }
}

function takeZeros(): Vec3x4 {
  const zero = f32x4.splat(0);
  return takeVec3x4().set(zero, zero, zero);
}

/** `discs` has room for `discBytes`. The set uses them until its positions change. */
export function fitDiscs(set: ElementSet, discs: usize): void {
  memory.fill(discs, EMPTY_BYTE, discBytes(set));
  set.discs = discs;
  const mark = scratchMark();
  const fitter = take<DiscFitter>();
  fitter.set = set;
  fitter.packet = takeBytes(PACKET_BYTES);
  fitter.middle = takeVec3x4();
  fitter.centre = takeVec3x4();
  fitter.normal = takeVec3x4();
  fitter.fitSlot(ROOT_SLOT, takeZeros());
  rewind(mark);
}
