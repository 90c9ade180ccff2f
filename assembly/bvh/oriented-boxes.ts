// Oriented bounding boxes (OBBs): their memory layout, and the separating axis test (SAT) between those of two BVHs.
// It uses the six face normals of the full test (Jolt, Geometry/OrientedBox.cpp). Of the nine cross products it uses
// only that of the two longest axes, which come first: without it, no two slivers that pass each other are parted.
//
// A box is a centre c, three axes and three half sizes h. Its bound r is the sum of the magnitudes in c and h, which
// bounds the distance from the origin of any point in it. The stored axes are f32 roundings of an orthonormal basis,
// and on that exact basis the box holds its triangles.
//
// Each BVH has coordinates of its own, its frame, and M x + t maps Q's frame to P's. U is f32's unit roundoff, 2^-24.
// Along an axis u of a box P, a box Q with axes v is separated from P if
//
//   |u · (M cQ + t - cP)| > hP + Σ hQ |u · M v| + margin.
//
// No term of that has over 16 roundings, those of M, u and v included. P's terms add up to at most rP. Q's add up
// to at most √3 σ rQ, where σ is the most that M stretches, since |u|ᵀ |M| |v| is within M's Frobenius norm. So the
// error is under 16U rP + 28U σ rQ, which a slack of 32U r in each box covers. The margin above is those two slacks
// plus the map's own margin, which covers the error of t.

import { abs4, add4, dot4, loadSplat, max4, mul4, splatW, splatX, splatY, splatZ, sub4 } from "../math/lanes";
import { Matrix } from "../math/matrix";
import { nextMod3, ROUNDOFF_F32 } from "../math/scalar";
import { takeVec3x4, Vec3x4, vec3x4At } from "../math/vec3x4";
import { rewind, scratchMark } from "../memory/scratch";
import { ElementSet } from "./element-set";
import { ROW_BYTES } from "./node";
import { VolumeMap, volumeOffset } from "./volumes";

/** Three f32x4 rows, x, y and z, with a lane for each child. The offsets below are into a node's record of boxes. */
export const VECTOR_BYTES: u32 = 48;
export const CENTRE: u32 = 0;
export const AXES: u32 = 48;
export const HALF_SIZES: u32 = 192;
export const SLACK: u32 = 240;
export const ORIENTED_BYTES: u32 = 256;

/** The cross product is tried only for a box that is this many times as long as it is wide and thick together. */
const SLIVER_RATIO: f32 = 3;

export function orientedBoxBytes(set: ElementSet): u32 {
  return set.nodeCount * ORIENTED_BYTES;
}

/** The dot products of four vectors, stored as rows x, y and z, with four given by their coordinates. @inline */
export function dotRows(rows: usize, x: v128, y: v128, z: v128): v128 {
  return dot4(v128.load(rows), v128.load(rows, ROW_BYTES), v128.load(rows, 2 * ROW_BYTES), x, y, z);
}

/** The dot products of four vectors in rows with one xyz vector. @inline */
function dotVector(rows: usize, vector: v128): v128 {
  return dotRows(rows, splatX(vector), splatY(vector), splatZ(vector));
}

/** Half an edge of one box, in the other frame. @inline */
function mappedEdge(map: VolumeMap, box: usize, axis: u32): v128 {
  return mul4(map.mapVector(box + AXES + axis * VECTOR_BYTES), loadSplat(box + HALF_SIZES + axis * ROW_BYTES));
}

/** The sum of the magnitudes of the dot products of four vectors with three xyz vectors. @inline */
function radiusOf(rows: usize, edge0: v128, edge1: v128, edge2: v128): v128 {
  return add4(add4(abs4(dotVector(rows, edge0)), abs4(dotVector(rows, edge1))), abs4(dotVector(rows, edge2)));
}

/**
 * The lanes of `boxes` that are not separated from `box` on the axes of `boxes`, or across both longest axes. That
 * direction is at most about 1 long, and any such vector is a valid axis. Both boxes' terms are rounded, so it
 * takes the margin twice.
 * @inline
 */
function overlapOnAxesOfFour(oneToFour: VolumeMap, box: usize, boxes: usize): v128 {
  const centre = add4(oneToFour.mapVector(box + CENTRE), oneToFour.shift);
  const x = sub4(splatX(centre), v128.load(boxes, CENTRE));
  const y = sub4(splatY(centre), v128.load(boxes, CENTRE + ROW_BYTES));
  const z = sub4(splatZ(centre), v128.load(boxes, CENTRE + 2 * ROW_BYTES));
  const edge0 = mappedEdge(oneToFour, box, 0);
  const edge1 = mappedEdge(oneToFour, box, 1);
  const edge2 = mappedEdge(oneToFour, box, 2);
  const margin = add4(add4(oneToFour.margin, v128.load(boxes, SLACK)), mul4(oneToFour.stretch, loadSplat(box + SLACK)));
  let overlaps = i32x4.splat(-1);
  for (let index: u32 = 0; index < 3; index++) {
    const axis = boxes + AXES + index * VECTOR_BYTES;
    const own = add4(v128.load(boxes + index * ROW_BYTES, HALF_SIZES), margin);
    const other = radiusOf(axis, edge0, edge1, edge2);
    overlaps = v128.and(overlaps, f32x4.le(abs4(dotRows(axis, x, y, z)), add4(own, other)));
  }
  const width = load<f32>(box, HALF_SIZES + ROW_BYTES) + load<f32>(box, HALF_SIZES + 2 * ROW_BYTES);
  if (load<f32>(box, HALF_SIZES) < SLIVER_RATIO * width) return overlaps;
  const mark = scratchMark();
  const across = takeVec3x4().set(splatX(edge0), splatY(edge0), splatZ(edge0));
  across.setCross(across, vec3x4At(boxes + AXES)).normalize();
  let reach = add4(radiusOf(changetype<usize>(across), edge0, edge1, edge2), add4(margin, margin));
  for (let index: u32 = 0; index < 3; index++) {
    const cosine = abs4(across.dot(vec3x4At(boxes + AXES + index * VECTOR_BYTES)));
    reach = add4(reach, mul4(cosine, v128.load(boxes + index * ROW_BYTES, HALF_SIZES)));
  }
  const height = abs4(dotRows(changetype<usize>(across), x, y, z));
  rewind(mark);
  return v128.and(overlaps, f32x4.le(height, reach));
}

/** What one axis of each of four boxes adds to its radius, projected onto a normal. @inline */
function radiusTerm(boxes: usize, axis: u32, normal: v128): v128 {
  const halfSizes = v128.load(boxes + axis * ROW_BYTES, HALF_SIZES);
  return mul4(abs4(dotVector(boxes + AXES + axis * VECTOR_BYTES, normal)), halfSizes);
}

/** The lanes of `boxes` that are not separated from `box` on the axes of `box`. @inline */
function overlapOnAxesOfOne(fourToOne: VolumeMap, box: usize, boxes: usize): v128 {
  const x = loadSplat(box + CENTRE);
  const y = loadSplat(box + CENTRE + ROW_BYTES);
  const z = loadSplat(box + CENTRE + 2 * ROW_BYTES);
  const margin = add4(add4(fourToOne.margin, loadSplat(box + SLACK)), mul4(fourToOne.stretch, v128.load(boxes, SLACK)));
  let overlaps = i32x4.splat(-1);
  for (let index: u32 = 0; index < 3; index++) {
    const axis = box + AXES + index * VECTOR_BYTES;
    // Mᵀu, with u · t in its fourth lane.
    const normal = fourToOne.pullBack(axis);
    const centreOnAxis = dot4(loadSplat(axis), loadSplat(axis + ROW_BYTES), loadSplat(axis + 2 * ROW_BYTES), x, y, z);
    const offset = add4(dotVector(boxes + CENTRE, normal), sub4(splatW(normal), centreOnAxis));
    const own = add4(loadSplat(box + HALF_SIZES + index * ROW_BYTES), margin);
    const other = add4(add4(radiusTerm(boxes, 0, normal), radiusTerm(boxes, 1, normal)), radiusTerm(boxes, 2, normal));
    overlaps = v128.and(overlaps, f32x4.le(abs4(offset), add4(own, other)));
  }
  return overlaps;
}

/** A bit for each of a node's four `boxes` that `box`, the address of one lane of another node, may overlap. */
export function overlappingOrientedBoxes(oneToFour: VolumeMap, fourToOne: VolumeMap, box: usize, boxes: usize): u32 {
  return i32x4.bitmask(v128.and(overlapOnAxesOfFour(oneToFour, box, boxes), overlapOnAxesOfOne(fourToOne, box, boxes)));
}

/**
 * Lower bounds on the squared distances from a point to a node's four `boxes`, in their frame. Each of the three gaps
 * is off by under 8U of the point's distance from the origin, which the caller must allow for.
 */
export function squaredDistancesToBoxes(boxes: usize, point: Vec3x4): v128 {
  const x = sub4(point.x, v128.load(boxes, CENTRE));
  const y = sub4(point.y, v128.load(boxes, CENTRE + ROW_BYTES));
  const z = sub4(point.z, v128.load(boxes, CENTRE + 2 * ROW_BYTES));
  let sum = f32x4.splat(0);
  for (let index: u32 = 0; index < 3; index++) {
    const height = abs4(dotRows(boxes + AXES + index * VECTOR_BYTES, x, y, z));
    const gap = max4(f32x4.splat(0), sub4(height, v128.load(boxes + index * ROW_BYTES, HALF_SIZES)));
    sum = add4(sum, mul4(gap, gap));
  }
  return sum;
}

/**
 * A bit for each of a node's four `boxes` that a line may meet, by SAT across the line and each axis. `direction` is a
 * unit vector, and `margin` covers the line's own error. On a box's axes, the offset d of `point` is off by 5U |d| and
 * the direction by 5U. So their cross product is off by under 20U |d|, and the box's reach by under 8U r.
 */
export function boxesOnLine(boxes: usize, point: Vec3x4, direction: Vec3x4, margin: f32): u32 {
  const mark = scratchMark();
  const offset = takeVec3x4().setDifference(point, vec3x4At(boxes + CENTRE));
  const start = takeVec3x4();
  const heading = takeVec3x4();
  for (let index: u32 = 0; index < 3; index++) {
    start.setRow(index, offset.dot(vec3x4At(boxes + AXES + index * VECTOR_BYTES)));
    heading.setRow(index, direction.dot(vec3x4At(boxes + AXES + index * VECTOR_BYTES)));
  }
  const rounding = add4(
    mul4(offset.lengths(), f32x4.splat(20 * ROUNDOFF_F32)),
    mul4(v128.load(boxes, SLACK), f32x4.splat(0.25)),
  );
  offset.setCross(start, heading);
  const halves = vec3x4At(boxes + HALF_SIZES);
  let meets = i32x4.splat(-1);
  for (let u: u32 = 0; u < 3; u++) {
    const v = nextMod3(u);
    const reach = add4(mul4(halves.row(u), abs4(heading.row(v))), mul4(halves.row(v), abs4(heading.row(u))));
    meets = v128.and(meets, f32x4.le(abs4(offset.row(nextMod3(v))), add4(reach, add4(rounding, f32x4.splat(margin)))));
  }
  rewind(mark);
  return i32x4.bitmask(meets);
}

/** The map from the cube within ±1 onto a slot's box, in the shape's coordinates. */
export function loadOrientedBox(set: ElementSet, slot: u32, out: Matrix): Matrix {
  const box = set.orientedBoxes + volumeOffset(slot, ORIENTED_BYTES);
  for (let row: u32 = 0; row < 3; row++) {
    const at = box + row * ROW_BYTES;
    out.translation.setAt(row, f64(load<f32>(at, CENTRE)) / set.scale + set.origin.at(row));
    for (let axis: u32 = 0; axis < 3; axis++) {
      const half = f64(load<f32>(box + axis * ROW_BYTES, HALF_SIZES)) / set.scale;
      out.column(axis).setAt(row, half * f64(load<f32>(at + axis * VECTOR_BYTES, AXES)));
    }
  }
  return out;
}
