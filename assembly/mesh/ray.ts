// Watertight ray casting against a mesh: f32 tests with error bounds only cull, and an exact test decides.
// 1. Map the ray into the BVH's frame, in which the mesh lies within the cube ±1. Scale the direction so that its
//    largest coordinate, on the axis called w, is ±1 to rounding, and advance the origin to the cube's face. So f32 has
//    to resolve only the cube, however far away the ray starts.
// 2. Traverse the BVH nearest first, with a slab test on four AABBs at a time.
// 3. Cull a leaf's four triangles by the test of Woop, Benthin and Wald (2013): shear them so that the ray becomes a
//    point, and compare the signs of their three edge functions. Reference: pbrt-v3, src/shapes/triangle.cpp.
// 4. Decide the rest in world coordinates, with exact signs (primitives/ray-triangle.ts).
// A batch runs these steps interleaved (bvh/interleaved-traversal.ts), and a single ray runs `trace`.
// U is one f32 rounding, 2^-24. The "margin" bounds the error of step 1. A "packet" is a leaf's corners as f32x4 rows.

import { CORNER_A, CORNER_B, CORNER_C, ElementSet } from "../bvh/element-set";
import { elementId, gather } from "../bvh/elements";
import { EMPTY, elementAt, isLeaf, LEAF_FLAG, lanesBefore, NO_ELEMENT, usedLanes } from "../bvh/link";
import { MAPPING_ERROR } from "../bvh/mesh-instance";
import { LANE_BYTES, LINKS, MAX_X, MIN_X, MIN_Y, MIN_Z, NODE_BYTES, ROOT_SLOT, ROW_BYTES } from "../bvh/node";
import { FRAME_SPAN } from "../bvh/relative-transform";
import {
  pruneStack,
  pushChildren,
  STACK_BYTES,
  STACK_ENTRY_BYTES,
  stackEntryAt,
  startStack,
  Traversal,
} from "../bvh/traversal-stack";
import { abs4, add4, loadSplat, max4, min4, mul4, roundToLanes, sub4 } from "../math/lanes";
import { dominantAxis, greater, lesser, maxAbs, nextMod3, ROUNDOFF_F32, unitScale } from "../math/scalar";
import { Vec3, vector } from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { crossingAlongX, STARTS_ON } from "../primitives/ray-crossing";
import { ExactRay } from "../primitives/ray-triangle";
import { FIND_ALL, FIND_ANY, FIND_PARITY, RayQuery } from "./ray-query";
import { solidityOf, weightOf } from "./solidity";

/** XOR with this turns an axis's row of minima into its row of maxima, and back. */
const OTHER_SIDE: u32 = MIN_X ^ MAX_X;
/** 2^-60. Giving a direction at least this on every axis avoids 0 × ∞, and bends it by less than MIN_FRAME_ERROR. */
const MIN_SLOPE: f32 = 8.673617379884035e-19;
/** A reported distance is good to 2^-40; this is four times that. */
const DISTANCE_ERROR: f64 = 3.637978807091713e-12;

/** V8 would build this mask anew for each `abs`. */
const MAGNITUDE_BITS = memory.data<i32>([0x7fffffff, 0x7fffffff, 0x7fffffff, 0x7fffffff], 16);

/** @inline */
function absSum(a: v128, b: v128, magnitudeBits: v128): v128 {
  return add4(v128.and(a, magnitudeBits), v128.and(b, magnitudeBits));
}

/** Reads a word from each cache line of a leaf or a node. WebAssembly has no other way to prefetch. @inline */
function prefetch(nodes: usize, leaves: usize, laneBytes: u32, link: u32): u32 {
  const child = select(leaves + lanesBefore(link) * laneBytes, nodes + link, isLeaf(link));
  return load<u32>(child) ^ load<u32>(child + (~link & LEAF_FLAG) * (NODE_BYTES / 2));
}

/** The record is followed by its ExactRay, and then by its stack. */
@unmanaged
export class Ray extends Traversal {
  // As xyz vectors. The origin is moved forward and back by the margin, for where the ray enters and leaves a slab.
  entry: v128;
  exit: v128;
  inverse: v128;
  /** The limit, as a distance along the ray in the frame. */
  bound: f32;
  // The rows through which the ray enters an AABB. Choosing them once saves a minimum and a maximum on each axis.
  entryRowX: u32;
  entryRowY: u32;
  entryRowZ: u32;
  // Shearing u and v by w maps the ray to a point. These are a packet's rows, the shears, and that point.
  rowU: u32;
  rowV: u32;
  rowW: u32;
  shearU: f32;
  shearV: f32;
  pointU: f32;
  pointV: f32;
  shearError: f32;
  /** A distance in the world, times `scale`, plus `offset`, is at least the same distance in the frame. */
  scale: f64;
  offset: f64;
  /** The length of the ExactRay's direction. */
  length: f64;
  // The best hit so far. Until there is one, the distance is the limit.
  distance: f64;
  id: u32;
  element: u32;
  // The sum of the crossings so far, and the weighted sum of those with nested shells (shells.ts).
  winding: i32;
  carved: i32;
  query: RayQuery;

  /** The answer for FIND_PARITY and FIND_WINDING. @inline */
  get isInside(): bool {
    return this.query.goal === FIND_PARITY ? (this.winding & 1) !== 0 : abs(this.winding) > this.carved;
  }

  get line(): ExactRay {
    return changetype<ExactRay>(changetype<usize>(this) + LINE_OFFSET);
  }

  get stack(): usize {
    return changetype<usize>(this) + STACK_OFFSET;
  }

  /** @inline */
  setLimit(distance: f64): void {
    this.distance = distance;
    // With a scale of 0, Infinity gives NaN, and so no bound. The entry distances' own error is in the margin.
    // Adding 0 turns -0 into 0.
    this.bound = f32(lesser(f64(f32.MAX_VALUE), distance * this.scale + this.offset)) + 0;
  }

  /** The distances to the planes in one row of a node. `origin` is the offset of `entry` or of `exit`. @inline */
  slabDistances(row: usize, origin: usize, axis: u32): v128 {
    const lane = changetype<usize>(this) + axis * LANE_BYTES;
    return mul4(sub4(v128.load(row), loadSplat(lane + origin)), loadSplat(lane + offsetof<Ray>("inverse")));
  }

  /**
   * Where the ray enters each of a node's AABBs. Distances are compared as integers, which is quicker. That keeps the
   * order of those that are not negative, and puts the rest below 0. An exit of -0 is then a miss, and rightly: the
   * origin, moved back by more than its error, is already on the far plane.
   * @inline
   */
  entries(node: usize): v128 {
    const x = this.slabDistances(node + this.entryRowX, offsetof<Ray>("entry"), 0);
    const y = this.slabDistances(node + this.entryRowY, offsetof<Ray>("entry"), 1);
    const z = this.slabDistances(node + this.entryRowZ, offsetof<Ray>("entry"), 2);
    return i32x4.max_s(i32x4.max_s(f32x4.splat(0), x), i32x4.max_s(y, z));
  }

  /** Where the ray leaves each of a node's AABBs, or reaches its bound. @inline */
  exits(node: usize): v128 {
    const x = this.slabDistances((node + this.entryRowX) ^ OTHER_SIDE, offsetof<Ray>("exit"), 0);
    const y = this.slabDistances((node + this.entryRowY) ^ OTHER_SIDE, offsetof<Ray>("exit"), 1);
    const z = this.slabDistances((node + this.entryRowZ) ^ OTHER_SIDE, offsetof<Ray>("exit"), 2);
    return i32x4.min_s(i32x4.min_s(f32x4.splat(this.bound), x), i32x4.min_s(y, z));
  }

  /** @inline */
  stepNode(nodes: usize): void {
    const node = nodes + this.link;
    const entries = this.entries(node);
    this.top = pushChildren(node, i32x4.le_s(entries, this.exits(node)), entries, this.top);
  }

  /** @inline */
  shearedU(corner: usize): v128 {
    const shift = mul4(f32x4.splat(this.shearU), v128.load(corner + this.rowW));
    return sub4(sub4(v128.load(corner + this.rowU), shift), f32x4.splat(this.pointU));
  }

  /** @inline */
  shearedV(corner: usize): v128 {
    const shift = mul4(f32x4.splat(this.shearV), v128.load(corner + this.rowW));
    return sub4(sub4(v128.load(corner + this.rowV), shift), f32x4.splat(this.pointV));
  }

  /**
   * A bit for each triangle of a packet that the ray surely misses: it is outside one edge and inside another.
   * With each coordinate off by at most E, an edge function is off by E × size + 2E², and by less than E × size more
   * from its own rounding. `shearError` is 2E.
   * @inline
   */
  missedLanes(packet: usize): u32 {
    const au = this.shearedU(packet + CORNER_A);
    const av = this.shearedV(packet + CORNER_A);
    const bu = this.shearedU(packet + CORNER_B);
    const bv = this.shearedV(packet + CORNER_B);
    const cu = this.shearedU(packet + CORNER_C);
    const cv = this.shearedV(packet + CORNER_C);
    const edgeA = sub4(mul4(cu, bv), mul4(cv, bu));
    const edgeB = sub4(mul4(au, cv), mul4(av, cu));
    const edgeC = sub4(mul4(bu, av), mul4(bv, au));
    const bits = v128.load(MAGNITUDE_BITS);
    const size = add4(add4(absSum(au, av, bits), absSum(bu, bv, bits)), absSum(cu, cv, bits));
    const shearError = f32x4.splat(this.shearError);
    const error = mul4(add4(size, shearError), shearError);
    const someNegative = f32x4.lt(min4(min4(edgeA, edgeB), edgeC), f32x4.neg(error));
    const somePositive = f32x4.gt(max4(max4(edgeA, edgeB), edgeC), error);
    return i32x4.bitmask(v128.and(someNegative, somePositive));
  }

  /** @inline */
  gatherLeaf(set: ElementSet, packet: usize): void {
    gather(set, this.link, packet);
  }

  /** @inline */
  filterPacket(packet: usize): void {
    this.candidates = usedLanes(this.link) & ~this.missedLanes(packet);
  }

  /** @inline */
  filterLeaf(set: ElementSet): void {
    const packet = this.query.packet;
    this.gatherLeaf(set, packet);
    this.filterPacket(packet);
  }

  /** `decideCandidates` for FIND_PARITY and FIND_WINDING. */
  countCrossings(): usize {
    const query = this.query;
    const set = query.instance.shape;
    for (let lanes = this.candidates; lanes; lanes &= lanes - 1) {
      const element = elementAt(this.link, ctz(lanes));
      query.instance.loadTriangle(element, query.triangle);
      const crossing = crossingAlongX(this.line.origin, query.triangle);
      if (crossing === 0) continue;
      if (crossing === STARTS_ON) {
        // These counts are inside by either rule.
        this.winding = 1;
        this.carved = 0;
        return startStack(this.stack);
      }
      const weight = query.isWeighted ? weightOf(solidityOf(set), elementId(set, element)) : 0;
      if (weight === 0) this.winding += crossing;
      else this.carved += crossing * (query.instance.isMirrored ? -weight : weight);
    }
    return this.top;
  }

  /** Step 4. Returns the top of what is left of the stack. */
  decideCandidates(): usize {
    const query = this.query;
    if (query.goal >= FIND_PARITY) return this.countCrossings();
    let top = this.top;
    for (let lanes = this.candidates; lanes; lanes &= lanes - 1) {
      const element = elementAt(this.link, ctz(lanes));
      if (!query.intersects(this.line, element)) continue;
      const distance = query.hit.time * this.length;
      if (distance > this.distance || distance < query.minDistance || !query.acceptsSide()) continue;
      const id = elementId(query.instance.shape, element);
      if (query.goal === FIND_ALL) {
        query.hits.append(reinterpret<u64>(distance), id, element);
      } else if (distance < this.distance || id < this.id || (id === this.id && element < this.element)) {
        // The faces of a voxel share an id. Without the last test, the order of the traversal would choose among them.
        this.id = id;
        this.element = element;
        this.setLimit(distance);
        if (query.goal === FIND_ANY) return startStack(this.stack);
        top = pruneStack(this.stack, top, this.bound);
      }
    }
    return top;
  }

  /** @inline */
  decideLeaf(): void {
    this.top = this.decideCandidates();
  }

  /** Runs a started ray to its end. It prefetches the children that it enters, so that their cache misses overlap. */
  trace(): void {
    const set = this.query.instance.shape;
    const nodes = set.nodes;
    const leaves = set.leaves;
    const laneBytes = set.laneBytes;
    const keys = this.query.packet;
    let touched: u32 = 0;
    let top = this.top - STACK_ENTRY_BYTES;
    for (let link = stackEntryAt(top).link; link !== EMPTY; ) {
      if (isLeaf(link)) {
        this.link = link;
        this.top = top;
        this.filterLeaf(set);
        if (this.candidates) top = this.decideCandidates();
      } else {
        const node = nodes + link;
        const entries = this.entries(node);
        const wanted = i32x4.le_s(entries, this.exits(node));
        const lanes = i32x4.bitmask(wanted);
        const others = lanes & (lanes - 1);
        if (others & (others - 1)) {
          top = pushChildren(node, wanted, entries, top);
          for (let at = top - 3 * STACK_ENTRY_BYTES, i = 0; i < 3; i++, at += STACK_ENTRY_BYTES) {
            touched ^= prefetch(nodes, leaves, laneBytes, stackEntryAt(at).link);
          }
        } else if (lanes) {
          // One child or two need no sort. The nearer is next, and the farther is pushed unless it is the same one.
          v128.store(keys, entries);
          const first = ctz(lanes) * LANE_BYTES;
          const last = (31 - clz(lanes)) * LANE_BYTES;
          touched ^= prefetch(nodes, leaves, laneBytes, load<u32>(node + first, LINKS));
          touched ^= prefetch(nodes, leaves, laneBytes, load<u32>(node + last, LINKS));
          const near = select(first, last, load<u32>(keys + first) < load<u32>(keys + last));
          const far = first ^ last ^ near;
          link = load<u32>(node + near, LINKS);
          stackEntryAt(top).link = load<u32>(node + far, LINKS);
          stackEntryAt(top).key = load<f32>(keys + far);
          top += u32(others !== 0) * STACK_ENTRY_BYTES;
          continue;
        }
      }
      top -= STACK_ENTRY_BYTES;
      link = stackEntryAt(top).link;
    }
    // Storing the bits keeps the prefetching reads from being optimised away.
    this.candidates = touched;
  }

  /**
   * A slab distance has three roundings, which move the slab by 3U of its coordinate and 3U of the origin's. The AABB's
   * padding covers the former. The latter, with the rounding of the origin and of the direction, stays below 8U.
   * @inline
   */
  prepareSlabTest(origin: Vec3, direction: Vec3, margin: f64): void {
    const start = roundToLanes(origin.x, origin.y, origin.z);
    const heading = roundToLanes(direction.x, direction.y, direction.z);
    const signs = v128.xor(heading, abs4(heading));
    const padding = add4(mul4(abs4(start), f32x4.splat(8 * ROUNDOFF_F32)), f32x4.splat(f32(2 * margin)));
    this.entry = add4(start, v128.or(padding, signs));
    this.exit = sub4(start, v128.or(padding, signs));
    this.inverse = f32x4.div(f32x4.splat(1), v128.or(max4(abs4(heading), f32x4.splat(MIN_SLOPE)), signs));
    const backward = i32x4.bitmask(heading);
    this.entryRowX = MIN_X + OTHER_SIDE * (backward & 1);
    this.entryRowY = MIN_Y + OTHER_SIDE * ((backward >> 1) & 1);
    this.entryRowZ = MIN_Z + OTHER_SIDE * ((backward >> 2) & 1);
  }

  /**
   * A sheared coordinate u - shear × w - point has terms of at most 1, 1 and |point|, and an error below
   * (10 + 2|point|)U. The margin can move both u and w.
   * @inline
   */
  prepareShearTest(origin: Vec3, direction: Vec3, w: u32, margin: f64): void {
    const u = nextMod3(w);
    const v = nextMod3(u);
    const shearU = direction.at(u) * direction.at(w);
    const shearV = direction.at(v) * direction.at(w);
    const pointU = origin.at(u) - shearU * origin.at(w);
    const pointV = origin.at(v) - shearV * origin.at(w);
    this.rowU = u * ROW_BYTES;
    this.rowV = v * ROW_BYTES;
    this.rowW = w * ROW_BYTES;
    this.shearU = f32(shearU);
    this.shearV = f32(shearV);
    this.pointU = f32(pointU);
    this.pointV = f32(pointV);
    this.shearError = f32(2 * (f64(ROUNDOFF_F32) * (10 + 2 * (abs(pointU) + abs(pointV))) + 2 * margin));
  }

  /** `origin` and `direction` are in the world, and must outlive the ray. */
  start(origin: Vec3, direction: Vec3, maxDistance: f64): void {
    const instance = this.query.instance;
    const minDistance = this.query.minDistance;
    const line = this.line.along(origin, direction, unitScale(direction.maxAbs()));
    this.length = sqrt(line.x * line.x + line.y * line.y + line.z * line.z);
    this.id = NO_ELEMENT;
    this.winding = 0;
    this.carved = 0;

    const mark = scratchMark();
    const toFrame = instance.toFrame;
    const x = origin.x - instance.pose.translation.x;
    const y = origin.y - instance.pose.translation.y;
    const z = origin.z - instance.pose.translation.z;
    const start = instance.mapPoint(origin, take<Vec3>());
    const heading = vector(
      toFrame.rowDot(0, line.x, line.y, line.z),
      toFrame.rowDot(1, line.x, line.y, line.z),
      toFrame.rowDot(2, line.x, line.y, line.z),
    );
    // The direction's error grows over the distance to a hit, which is at most |(x, y, z)| + coordinate bound.
    let margin = instance.frameError + MAPPING_ERROR * instance.gain * (maxAbs(x, y, z) + instance.coordinateBound);
    const w = dominantAxis(heading.x, heading.y, heading.z);
    const speed = heading.maxAbs();
    if (margin < 1 && speed > 0) {
      const inverse = 1 / speed;
      heading.set(inverse * heading.x, inverse * heading.y, inverse * heading.z);
      const scale = speed / this.length;
      const toFace = -start.at(w) * heading.at(w) - 1 - margin;
      let skipped = greater(0, toFace);
      if (minDistance > 0) skipped = greater(skipped, (1 - DISTANCE_ERROR) * minDistance * scale);
      start.addScaled(heading, skipped);
      this.scale = (1 + DISTANCE_ERROR) * scale;
      this.offset = -skipped;
    } else {
      // f64 cannot place the ray in the frame, so every triangle has to be tried.
      margin = FRAME_SPAN;
      start.set(0, 0, 0);
      heading.set(1, 1, 1);
      this.scale = 0;
      // Every AABB is entered at 0, which the bound must lie beyond.
      this.offset = FRAME_SPAN;
    }
    this.prepareSlabTest(start, heading, margin);
    this.prepareShearTest(start, heading, w, margin);
    this.setLimit(maxDistance);
    // From the face, the ray crosses the frame in 2 + 2 margin, and moves no further than that on any axis.
    const canHit = start.maxAbs() <= 3 * (1 + 2 * margin);
    this.begin(this.stack, canHit ? load<u32>(instance.shape.nodes + ROOT_SLOT, LINKS) : EMPTY);
    rewind(mark);
  }
}

const LINE_OFFSET: u32 = u32(offsetof<Ray>() + 7) & ~7;
const STACK_OFFSET: u32 = u32(LINE_OFFSET + offsetof<ExactRay>() + 7) & ~7;
/** An odd number of 64-byte cache lines, so that the rays of a batch do not compete for the same cache sets. */
const RAY_BYTES: u32 = ((STACK_OFFSET + STACK_BYTES + 63) & ~63) | 64;
export const INTERLEAVED_RAYS: u32 = 64;

export function takeRay(query: RayQuery): Ray {
  const ray = changetype<Ray>(takeBytes(RAY_BYTES));
  ray.query = query;
  return ray;
}
