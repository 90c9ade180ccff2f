// Lists the elements that may lie within a radius of a ray, for a caller that decides each one by a rule of its own, as
// three.js's Raycaster does. The elements are points, or segments from their first corner to their second.
// 1. Traverse the BVH nearest first, with a slab test in f32 on AABBs that are grown by the radius.
// 2. Test the AABBs of a leaf's elements likewise. That is all if each segment stands for the box that it spans.
// 3. Otherwise measure the element's distance from the ray's line in f64, and drop it if it is surely too far.
// All is in the shape's own coordinates. U is one f32 rounding, 2^-24.

import { ElementSet, MAX_FRAME_COORDINATE, PACKET_BYTES } from "../bvh/element-set";
import { elementId, gather, loadCorners } from "../bvh/elements";
import { EMPTY, elementAt, usedLanes } from "../bvh/link";
import { AXIS_BYTES, filledSlots, LANE_BYTES, MAX_X, MIN_X, NODE_BYTES } from "../bvh/node";
import { fitTriangleAabbs } from "../bvh/refit";
import { KEY_ERROR, nextLeaf, pushChildren, STACK_BYTES, startStack } from "../bvh/traversal-stack";
import { abs4, loadSplat, max4, min4, mul4, roundToLanes, sub4 } from "../math/lanes";
import { clampToUnit, greater, lesser, ROUNDOFF_F32 } from "../math/scalar";
import { Triangle, Vec3, vectorAt } from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";

/** 2^-60. Giving the direction at least this on every axis avoids 0 × ∞. */
const MIN_SLOPE: f32 = 8.673617379884035e-19;
/**
 * 2^-22. A caller that expands a squared distance into terms of size L² is off by some 2^-50 L², and so by at most
 * 2^-25 L in the distance. Distances from the ray are in doubt by this fraction of those from its origin.
 */
const DOUBT: f64 = 2.384185791015625e-7;

@unmanaged
class ThickRay {
  // As xyz vectors in the frame. Moving the origin by the radius, either way, is the same as growing the AABBs.
  above: v128;
  below: v128;
  inverse: v128;
  near: f32;
  far: f32;
  top: usize;

  /** The margin covers the rounding to f32, and the error of a key. */
  setFar(far: f64): void {
    this.far = f32(far) * (1 + 2 * KEY_ERROR) + f32.MIN_NORMAL_VALUE;
  }

  /** Where the ray enters each of a node's AABBs, or -1 if it misses. */
  entries(node: usize): v128 {
    let entry = f32x4.splat(this.near);
    let exit = f32x4.splat(this.far);
    for (let axis: u32 = 0; axis < 3; axis++) {
      const lane = changetype<usize>(this) + axis * LANE_BYTES;
      const rows = node + axis * AXIS_BYTES;
      const inverse = loadSplat(lane + offsetof<ThickRay>("inverse"));
      const low = mul4(sub4(v128.load(rows, MIN_X), loadSplat(lane + offsetof<ThickRay>("above"))), inverse);
      const high = mul4(sub4(v128.load(rows, MAX_X), loadSplat(lane + offsetof<ThickRay>("below"))), inverse);
      entry = max4(entry, min4(low, high));
      exit = min4(exit, max4(low, high));
    }
    return v128.bitselect(abs4(entry), f32x4.splat(-1), f32x4.le(entry, exit));
  }

  /** @inline */
  isCulled(key: f32): bool {
    return key > this.far;
  }

  /** @inline */
  open(node: usize, top: usize): usize {
    const entries = this.entries(node);
    return pushChildren(node, v128.and(filledSlots(node), f32x4.ge(entries, f32x4.splat(0))), entries, top);
  }
}

function takeThickRay(set: ElementSet, origin: Vec3, direction: Vec3, radius: f64, near: f64, far: f64): ThickRay {
  const ray = take<ThickRay>();
  const start = take<Vec3>().setDifference(origin, set.origin, set.scale);
  // As in mesh/ray.ts, an AABB's slack covers the errors that grow with its coordinates. The rest are below 8U of the
  // origin and the radius.
  let reach = radius * set.scale;
  reach += 8 * f64(ROUNDOFF_F32) * (start.maxAbs() + reach) + f64(f32.MIN_NORMAL_VALUE);
  ray.near = f32(near * set.scale) * (1 - KEY_ERROR);
  if (!(reach + start.maxAbs() < MAX_FRAME_COORDINATE)) {
    // f32 could overflow, so every AABB is entered at 0.
    start.set(0, 0, 0);
    reach = 2;
    ray.near = 0;
  }
  ray.above = roundToLanes(start.x + reach, start.y + reach, start.z + reach);
  ray.below = roundToLanes(start.x - reach, start.y - reach, start.z - reach);
  const heading = roundToLanes(direction.x, direction.y, direction.z);
  const signs = v128.xor(heading, abs4(heading));
  ray.inverse = f32x4.div(f32x4.splat(1), v128.or(max4(abs4(heading), f32x4.splat(MIN_SLOPE)), signs));
  ray.setFar(far * set.scale);
  const top = startStack(takeBytes(STACK_BYTES));
  ray.top = ray.open(set.nodes, top);
  return ray;
}

/**
 * Writes the ids, in no order, and returns their count, which may be above `capacity`. Only ids from `first` to just
 * before `end` count. `input` is the origin and a unit direction, and the ray runs from `near`, at least 0, to `far`.
 * With `isNearestOnly`, elements are left out that lie beyond one that is surely within `radius - slack`.
 * `slack` bounds the error of the ray.
 */
export function listElementsNearRay(
  set: ElementSet,
  input: usize,
  radius: f64,
  slack: f64,
  near: f64,
  far: f64,
  first: u32,
  end: u32,
  areBoxes: bool,
  isNearestOnly: bool,
  ids: usize,
  capacity: u32,
): u32 {
  const mark = scratchMark();
  const origin = vectorAt(input, 0);
  const direction = vectorAt(input, 1);
  const ray = takeThickRay(set, origin, direction, radius + slack, near, far);
  const packet = takeBytes(PACKET_BYTES);
  const aabbs = takeBytes(NODE_BYTES);
  const corners = take<Triangle>();
  let count: u32 = 0;
  for (let link = nextLeaf<ThickRay>(ray, set.nodes); link !== EMPTY; link = nextLeaf<ThickRay>(ray, set.nodes)) {
    gather(set, link, packet);
    fitTriangleAabbs(packet, aabbs);
    for (let lanes = usedLanes(link) & ~i32x4.bitmask(ray.entries(aabbs)); lanes; lanes &= lanes - 1) {
      const element = elementAt(link, ctz(lanes));
      const id = elementId(set, element);
      if (id < first || id >= end) continue;
      if (!areBoxes) {
        loadCorners(set, element, corners);
        const a = corners.a.setDifference(corners.a, origin);
        const b = corners.b.setDifference(corners.b, origin);
        const doubt = slack + DOUBT * (a.maxAbs() + b.maxAbs());
        // Seen along the ray, the line is the point 0, and the segment runs from a to a + edge.
        const alongA = a.dot(direction);
        const alongB = b.dot(direction);
        const edge = b.setDifference(b.addScaled(direction, -alongB), a.addScaled(direction, -alongA));
        const lengthSquared = edge.dot(edge);
        if (lengthSquared > 0) a.addScaled(edge, clampToUnit(-a.dot(edge) / lengthSquared));
        const distance = sqrt(a.dot(a));
        if (distance > radius + doubt) continue;
        if (isNearestOnly && distance < radius - doubt && lesser(alongA, alongB) > near + 2 * slack + doubt) {
          far = lesser(far, greater(alongA, alongB) + doubt);
          ray.setFar(far * set.scale);
        }
      }
      if (count < capacity) store<u32>(ids + count * sizeof<u32>(), id);
      count++;
    }
  }
  rewind(mark);
  return count;
}
