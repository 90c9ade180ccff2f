// The affine map from one BVH's frame to another's.
// The f32 map has a margin that makes culling conservative. Rounding errors that grow with an AABB's coordinates are
// covered by its own slack (BOX_SLACK), and the margin covers the rest. A frame is a BVH's own coordinates, in which
// its shape lies within ±1.

import { dot4, loadSplat, roundToLanes } from "../math/lanes";
import { Matrix, takeMatrix } from "../math/matrix";
import { greater } from "../math/scalar";
import { Vec3x4, vec3x4At } from "../math/vec3x4";
import { Vec3 } from "../math/vector";
import { take } from "../memory/scratch";
import { CORNER_B, PACKET_BYTES } from "./element-set";
import { MAPPING_ERROR, MeshInstance } from "./mesh-instance";
import { BOX_SLACK, LANE_BYTES } from "./node";

/** A map with larger numbers could overflow f32, so it is replaced by one that culls nothing. */
const MAX_MAGNITUDE: f64 = 1e18;
/** Any two points of a frame lie within this of each other, on every axis. */
export const FRAME_SPAN: f64 = 4;

/** The map in f64. A point common to both meshes lands within `margin` of its place in the target's frame. */
@unmanaged
export class RelativeTransform {
  map: Matrix;
  margin: f64;

  /** How far from the target's origin the source's origin can land, on one axis, while the frames still overlap. */
  overlapLimit(axis: u32): f64 {
    return (1 + 2 * f64(BOX_SLACK)) * (this.map.absRowDot(axis, 1, 1, 1) + 1 + this.margin);
  }

  framesOverlap(): bool {
    for (let axis: u32 = 0; axis < 3; axis++) {
      if (abs(this.map.translation.at(axis)) > this.overlapLimit(axis)) return false;
    }
    return true;
  }

  /** While the frames overlap, this bounds the translation too. */
  fitsF32(): bool {
    return greater(this.map.coordinateBound(1, 1, 1), this.margin) < MAX_MAGNITUDE;
  }
}

/** Points within `separation` of each other, in the world, count as common. */
export function takeRelativeTransform(source: MeshInstance, target: MeshInstance, separation: f64): RelativeTransform {
  const transform = take<RelativeTransform>();
  const map = takeMatrix();
  map.setProduct(target.toFrame, source.pose, 1 / source.shape.scale);
  target.mapPoint(source.loadOrigin(map.translation), map.translation);
  transform.map = map;
  transform.margin =
    target.frameError + target.gain * (MAPPING_ERROR * (source.coordinateBound + target.coordinateBound) + separation);
  return transform;
}

/**
 * The map in f32, as xyz vectors. AABB tests work with doubled centres and whole sizes, which saves halving either, so
 * the translation and the margin are doubled too.
 */
@unmanaged
export class RelativeTransformF32 {
  column0: v128;
  column1: v128;
  column2: v128;
  magnitudes0: v128;
  magnitudes1: v128;
  magnitudes2: v128;
  shift: v128;
  margin: v128;

  /** @noinline */
  setLinear(map: Matrix): RelativeTransformF32 {
    this.column0 = columnLanes(map.column(0));
    this.column1 = columnLanes(map.column(1));
    this.column2 = columnLanes(map.column(2));
    this.magnitudes0 = f32x4.abs(this.column0);
    this.magnitudes1 = f32x4.abs(this.column1);
    this.magnitudes2 = f32x4.abs(this.column2);
    return this;
  }

  /** The translation is rounded like an AABB's coordinates, and gets the same slack. @noinline */
  setShift(x: f64, y: f64, z: f64, margin: f64): void {
    const slack = f64(BOX_SLACK);
    const wide = (1 + slack) * margin;
    this.shift = roundToLanes(2 * x, 2 * y, 2 * z);
    this.margin = roundToLanes(2 * (wide + slack * abs(x)), 2 * (wide + slack * abs(y)), 2 * (wide + slack * abs(z)));
  }

  /** Makes every AABB overlap every other. */
  disableCulling(): void {
    memory.fill(changetype<usize>(this), 0, offsetof<RelativeTransformF32>());
    this.setShift(0, 0, 0, FRAME_SPAN);
  }

  /** One coordinate of the xyz vector in a field, in every lane. @inline */
  entry(field: usize, axis: u32): v128 {
    return loadSplat(changetype<usize>(this) + field + axis * LANE_BYTES);
  }

  /** One coordinate of four mapped directions. @inline */
  rowDot(axis: u32, x: v128, y: v128, z: v128): v128 {
    const first = this.entry(offsetof<RelativeTransformF32>("column0"), axis);
    const second = this.entry(offsetof<RelativeTransformF32>("column1"), axis);
    return dot4(first, second, this.entry(offsetof<RelativeTransformF32>("column2"), axis), x, y, z);
  }

  /** Four mapped directions. `out` may be `vectors`. */
  transformVectors(vectors: Vec3x4, out: Vec3x4): Vec3x4 {
    const x = vectors.x;
    const y = vectors.y;
    const z = vectors.z;
    return out.set(this.rowDot(0, x, y, z), this.rowDot(1, x, y, z), this.rowDot(2, x, y, z));
  }

  /** Maps a packet, which is the corners of a leaf's four triangles, as directions and in place. */
  transformPacket(packet: usize): void {
    for (let at = packet; at < packet + PACKET_BYTES; at += CORNER_B) this.transformVectors(vec3x4At(at), vec3x4At(at));
  }

  /** The size on one axis of four mapped AABBs. @inline */
  sizeOn(axis: u32, x: v128, y: v128, z: v128): v128 {
    const first = this.entry(offsetof<RelativeTransformF32>("magnitudes0"), axis);
    const second = this.entry(offsetof<RelativeTransformF32>("magnitudes1"), axis);
    return dot4(first, second, this.entry(offsetof<RelativeTransformF32>("magnitudes2"), axis), x, y, z);
  }

  /** @inline */
  shiftOn(axis: u32): v128 {
    return this.entry(offsetof<RelativeTransformF32>("shift"), axis);
  }

  /** @inline */
  marginOn(axis: u32): v128 {
    return this.entry(offsetof<RelativeTransformF32>("margin"), axis);
  }
}

export function columnLanes(column: Vec3): v128 {
  return roundToLanes(column.x, column.y, column.z);
}

/** Rounds the map to f32. The frames must overlap. */
export function takeRelativeTransformF32(transform: RelativeTransform): RelativeTransformF32 {
  const rounded = take<RelativeTransformF32>();
  if (transform.fitsF32()) {
    const shift = transform.map.translation;
    rounded.setLinear(transform.map).setShift(shift.x, shift.y, shift.z, transform.margin);
  } else {
    rounded.disableCulling();
  }
  return rounded;
}

/** How much a map lengthens the three axes, on average. */
export function meanStretchOf(map: Matrix): f32 {
  return f32((map.column(0).length() + map.column(1).length() + map.column(2).length()) / 3);
}
