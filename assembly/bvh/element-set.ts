// An element set is a shape made of many small convex pieces under a BVH, such as a mesh's triangles. This is the part
// of its record that holds for any way of storing the elements. Each way, a "source", extends it (elements.ts).
//
// The BVH's f32 AABBs are in a frame of their own, (point - origin) × scale, in which the elements' corners lie within
// ±1. So they are as tight for a shape that is tiny, huge or far away as for any other.

import { highHalves, lowHalves, roundToLanes, zipHigh4, zipLow4 } from "../math/lanes";
import { greater, lesser, unitScale } from "../math/scalar";
import { Vec3 } from "../math/vector";
import { Body, Shape } from "../shape/shape";
import { AXIS_BYTES, MAX_X, MIN_X, ROW_BYTES } from "./node";

// The sources of elements. Points and lines are stored as meshes.
export const SOURCE_MESH_F32: u8 = 0;
export const SOURCE_MESH_F64: u8 = 1;
export const SOURCE_HEIGHT_FIELD: u8 = 2;
export const SOURCE_VOXELS: u8 = 5;

/** 2^100, which f32 can hold. A shape under 2^-100 across only fills less of its frame. */
const MAX_SCALE: f64 = 1.2676506002282294e30;
/** Beyond this in the frame, squares could overflow f32. */
export const MAX_FRAME_COORDINATE: f64 = 1e15;

@unmanaged
export class ElementSet extends Shape {
  originX: f64;
  originY: f64;
  originZ: f64;
  /** A power of two. */
  scale: f64;
  /** Each element is grown by this, which needs a uniform scale. The shape's bounds include it; the BVH does not. */
  radius: f64;
  /** The origin and the scale in f32, which for f32 vertices is exact. */
  originLanes: v128;
  scaleLanes: v128;
  nodes: usize;
  /** Traversals prefetch from `leaves + lanesBefore(link) × laneBytes`. A source that stores no leaves keeps both at 0. */
  leaves: usize;
  laneBytes: u32;
  elementCount: u32;
  nodeCount: u32;
  leafCount: u32;
  /** The least `traversalCost` (refit.ts) that the BVH has had since it was built. */
  bestCost: f32;
  /** One of the SOURCE codes. */
  source: u8;
  /** 1 for points, 2 for segments and 3 for triangles. */
  cornerCount: u8;
  /** If not, coordinates were rounded to f32, and tests for flush neighbours allow for that rounding. */
  isF64: bool;
  // Derived data, which is there only once the bindings have asked for it since the last update.
  isClosed: bool;
  /** Whether the rule "auto" gives it an inside. */
  isSolid: bool;
  dipoles: usize;
  /** Oriented boxes, spheres and discs for each node's children, or 0 if none have been fitted to these positions. */
  orientedBoxes: usize;
  spheres: usize;
  discs: usize;
  /** Its convex hull, or 0. */
  hull: Shape;

  /** Writes a child's AABB in the shape's coordinates. `slot` is its byte offset in the nodes. @inline */
  loadSlotAabb(slot: u32, centre: Vec3, half: Vec3): void {
    for (let axis: u32 = 0; axis < 3; axis++) {
      const low = f64(load<f32>(this.nodes + slot + axis * AXIS_BYTES, MIN_X)) / this.scale;
      const high = f64(load<f32>(this.nodes + slot + axis * AXIS_BYTES, MAX_X)) / this.scale;
      centre.setAt(axis, 0.5 * (low + high) + this.origin.at(axis));
      half.setAt(axis, 0.5 * (high - low));
    }
  }

  get origin(): Vec3 {
    return changetype<Vec3>(changetype<usize>(this) + offsetof<ElementSet>("originX"));
  }

  /** Whether the exact triangle tests apply. Other elements are known only as convex pieces. @inline */
  get hasTriangles(): bool {
    return this.cornerCount === 3;
  }

  /** The origin is the point of the bounds nearest to zero, so that detail near zero keeps all its digits. */
  chooseFrame(): void {
    let extent: f64 = 0;
    for (let axis: u32 = 0; axis < 3; axis++) {
      const origin = lesser(greater(0, this.min.at(axis)), this.max.at(axis));
      this.origin.setAt(axis, origin);
      extent = greater(extent, greater(origin - this.min.at(axis), this.max.at(axis) - origin));
    }
    this.scale = frameScale(extent);
    this.originLanes = roundToLanes(this.originX, this.originY, this.originZ);
    this.scaleLanes = f32x4.splat(f32(this.scale));
    this.discs = 0;
  }
}

/** The scale of a frame for corners that are up to `extent` from its origin on any axis. */
export function frameScale(extent: f64): f64 {
  return lesser(unitScale(extent), MAX_SCALE);
}

/** @inline */
export function elementSetOf(body: Body): ElementSet {
  assert(body.shape.isElementSet);
  return changetype<ElementSet>(body.shape);
}

/** Whether a shape is an element set to which the exact triangle tests apply. @inline */
export function isTriangleSet(shape: Shape): bool {
  return shape.isElementSet && changetype<ElementSet>(shape).hasTriangles;
}

export function isEmptySet(shape: Shape): bool {
  return shape.isElementSet && changetype<ElementSet>(shape).elementCount === 0;
}

// A packet is a leaf's corners in the BVH's frame, with a lane for each element: rows x, y and z of each corner.
export const CORNER_A: u32 = 0;
export const CORNER_B: u32 = 48;
export const CORNER_C: u32 = 96;
export const PACKET_BYTES: u32 = 144;

/** Stores one corner of four elements, given as xyz vectors, in its three rows. @inline */
export function storeCorner(out: usize, v0: v128, v1: v128, v2: v128, v3: v128): void {
  const xy01 = zipLow4(v0, v1);
  const xy23 = zipLow4(v2, v3);
  v128.store(out, lowHalves(xy01, xy23));
  v128.store(out, highHalves(xy01, xy23), ROW_BYTES);
  v128.store(out, lowHalves(zipHigh4(v0, v1), zipHigh4(v2, v3)), 2 * ROW_BYTES);
}
