// Lists the elements of a posed element set that may meet an AABB of the world. It is the cheapest traversal: it keeps
// no order, and tests only AABBs, and at a leaf each triangle's plane. The frame is the BVH's own coordinates.

import { add4, dot4, max4, min4, mul4, sub4 } from "../math/lanes";
import { clampSymmetric } from "../math/scalar";
import { takeVec3x4, Vec3x4, vec3x4At } from "../math/vec3x4";
import { lerpPoint, Vec3 } from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { Aabb } from "../shape/aabb";
import { HEIGHT_ERROR } from "./distance-bounds";
import { CORNER_A, CORNER_B, CORNER_C, PACKET_BYTES } from "./element-set";
import { gather } from "./elements";
import { EMPTY, elementAt, isLeaf, usedLanes } from "./link";
import { MAPPING_ERROR, MeshInstance } from "./mesh-instance";
import { AXIS_BYTES, LANE_BYTES, LINKS, MAX_X, MIN_X, ROOT_SLOT, ROW_BYTES } from "./node";
import { STACK_BYTES } from "./traversal-stack";

/** The elements lie within ±1 in the frame, so the query is cut to this, and its f32 rounding is bounded. */
const FRAME_LIMIT: f64 = 2;

/** A mask of the lanes whose extent on one axis meets the query's. @inline */
function meetsOnAxis(min: v128, max: v128, low: Vec3x4, high: Vec3x4, axis: u32): v128 {
  return v128.and(f32x4.le(min, high.row(axis)), f32x4.ge(max, low.row(axis)));
}

/** @inline */
function childrenMeet(node: usize, low: Vec3x4, high: Vec3x4, axis: u32): v128 {
  const rows = node + axis * AXIS_BYTES;
  return meetsOnAxis(v128.load(rows, MIN_X), v128.load(rows, MAX_X), low, high, axis);
}

/** A bit for each element of a packet that no axis, nor its own normal, separates from the box. */
function cullPacket(packet: usize, low: Vec3x4, high: Vec3x4): u32 {
  let meets = i32x4.splat(-1);
  for (let axis: u32 = 0; axis < 3; axis++) {
    const a = v128.load(packet + axis * ROW_BYTES, CORNER_A);
    const b = v128.load(packet + axis * ROW_BYTES, CORNER_B);
    const c = v128.load(packet + axis * ROW_BYTES, CORNER_C);
    meets = v128.and(meets, meetsOnAxis(min4(a, min4(b, c)), max4(a, max4(b, c)), low, high, axis));
  }
  if (!v128.any_true(meets)) return 0;
  // Any direction separates or not, so the normal need not be accurate. All three corners are projected for that.
  const mark = scratchMark();
  const a = vec3x4At(packet + CORNER_A);
  const b = vec3x4At(packet + CORNER_B);
  const c = vec3x4At(packet + CORNER_C);
  const normal = takeVec3x4().setCross(takeVec3x4().setDifference(b, a), takeVec3x4().setDifference(c, a));
  const x = f32x4.abs(normal.x);
  const y = f32x4.abs(normal.y);
  const z = f32x4.abs(normal.z);
  const half = f32x4.splat(0.5);
  const centre = mul4(half, add4(normal.dot(low), normal.dot(high)));
  const sizes = dot4(x, y, z, sub4(high.x, low.x), sub4(high.y, low.y), sub4(high.z, low.z));
  // The least normal f32 covers what underflows.
  const radius = add4(mul4(half, sizes), f32x4.splat(f32.MIN_NORMAL_VALUE));
  const isAbove = f32x4.gt(min4(normal.dot(a), min4(normal.dot(b), normal.dot(c))), add4(centre, radius));
  const isBelow = f32x4.lt(max4(normal.dot(a), max4(normal.dot(b), normal.dot(c))), sub4(centre, radius));
  rewind(mark);
  return i32x4.bitmask(v128.andnot(meets, v128.or(isAbove, isBelow)));
}

/** Writes the elements to `out` as u32, and returns their number. It stops at `capacity`. */
export function listElementsIn(instance: MeshInstance, aabb: Aabb, out: usize, capacity: u32): u32 {
  const mark = scratchMark();
  const set = instance.shape;
  const low = takeVec3x4();
  const high = takeVec3x4();
  const middle = lerpPoint(aabb.min, aabb.max, 0.5);
  const centre = instance.mapPoint(middle, take<Vec3>());
  const rounding = MAPPING_ERROR * (aabb.min.maxAbs() + aabb.max.maxAbs() + instance.coordinateBound);
  for (let axis: u32 = 0; axis < 3; axis++) {
    let half = instance.frameError + FRAME_LIMIT * HEIGHT_ERROR;
    for (let k: u32 = 0; k < 3; k++)
      half += abs(instance.toFrame.at(axis, k)) * (aabb.max.at(k) - middle.at(k) + instance.radius + rounding);
    low.setRow(axis, f32x4.splat(f32(clampSymmetric(centre.at(axis) - half, FRAME_LIMIT))));
    high.setRow(axis, f32x4.splat(f32(clampSymmetric(centre.at(axis) + half, FRAME_LIMIT))));
  }
  const packet = takeBytes(PACKET_BYTES);
  let top = takeBytes(STACK_BYTES);
  let count: u32 = 0;
  store<u32>(top, EMPTY);
  for (let link = load<u32>(set.nodes + ROOT_SLOT, LINKS); link !== EMPTY && count < capacity; top -= sizeof<u32>()) {
    if (isLeaf(link)) {
      gather(set, link, packet);
      for (let lanes = usedLanes(link) & cullPacket(packet, low, high); lanes && count < capacity; lanes &= lanes - 1)
        store<u32>(out + count++ * sizeof<u32>(), elementAt(link, ctz(lanes)));
    } else {
      const node = set.nodes + link;
      const inPlane = v128.and(childrenMeet(node, low, high, 0), childrenMeet(node, low, high, 1));
      for (let lanes = i32x4.bitmask(v128.and(inPlane, childrenMeet(node, low, high, 2))); lanes; lanes &= lanes - 1) {
        top += sizeof<u32>();
        store<u32>(top, load<u32>(node + ctz(lanes) * LANE_BYTES, LINKS));
      }
    }
    link = load<u32>(top);
  }
  rewind(mark);
  return count;
}
