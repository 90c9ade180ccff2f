// Fits an oriented bounding box (OBB) to every slot of a BVH by principal component analysis, as an OBB tree does (VTK,
// Filters/General/vtkOBBTree.h). For each slot, children first:
// 1. Sum the area-weighted moments of the triangles below it.
// 2. Take the eigenvectors of their covariance as the axes. For a nearly flat patch, one of them is its normal.
// 3. Project every vertex below it onto the axes, for the centre and sizes. Enclosing child OBBs would be looser.
// A slot is one child's place in a node. A packet is a leaf's corners in f32, with a lane for each triangle.

import { abs4, greatest4, least4, loadSplat, max4, min4, roundToLanes, splatX, sumOfLanes } from "../math/lanes";
import { Matrix, takeMatrix } from "../math/matrix";
import { Moments, principalAxes, takeMoments } from "../math/principal-axes";
import { dominantAxis, lengthSquared, nextMod3 } from "../math/scalar";
import { takeVec3x4, Vec3x4, vec3x4At } from "../math/vec3x4";
import { Vec3 } from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { CORNER_A, CORNER_B, CORNER_C, ElementSet, PACKET_BYTES } from "./element-set";
import { gatherByCall } from "./elements";
import { EMPTY, isLeaf, leafSize } from "./link";
import { BOX_SLACK, LANE_BYTES, LINKS, NODE_BYTES, ROOT_SLOT, ROW_BYTES, sizesOn } from "./node";
import * as obb from "./oriented-boxes";
import { EMPTY_BYTE, enclose, volumeOffset } from "./volumes";

/** A triangle weighs its area plus this fraction of its squared edges, so that a degenerate one has a direction. */
const LINE_WEIGHT: f64 = 1e-6;

/** @inline */
function coordinate(corner: usize, axis: u32): f64 {
  return f64(load<f32>(corner + axis * ROW_BYTES));
}

/** Adds the triangle in one lane of a packet. Its edge midpoints have exactly the moments of its surface. */
function addTriangle(moments: Moments, lane: usize): void {
  const x = coordinate(lane + CORNER_A, 0);
  const y = coordinate(lane + CORNER_A, 1);
  const z = coordinate(lane + CORNER_A, 2);
  const ux = 0.5 * (coordinate(lane + CORNER_B, 0) - x);
  const uy = 0.5 * (coordinate(lane + CORNER_B, 1) - y);
  const uz = 0.5 * (coordinate(lane + CORNER_B, 2) - z);
  const vx = 0.5 * (coordinate(lane + CORNER_C, 0) - x);
  const vy = 0.5 * (coordinate(lane + CORNER_C, 1) - y);
  const vz = 0.5 * (coordinate(lane + CORNER_C, 2) - z);
  const area = sqrt(lengthSquared(uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx));
  const weight = area + LINE_WEIGHT * (lengthSquared(ux, uy, uz) + lengthSquared(vx, vy, vz));
  moments.addPoint(weight, x + ux, y + uy, z + uz);
  moments.addPoint(weight, x + vx, y + vy, z + vz);
  moments.addPoint(weight, x + ux + vx, y + uy + vy, z + uz + vz);
}

@unmanaged
class Fitter {
  set: ElementSet;
  packet: usize;
  axes: Matrix;
  /** The box that is being sized, and for each of its axes a row of the least and of the greatest projections. */
  box: usize;
  lows: Vec3x4;
  highs: Vec3x4;

  /** @inline */
  include(packet: usize): void {
    for (let index: u32 = 0; index < 3; index++) {
      const axis = this.box + obb.AXES + index * obb.VECTOR_BYTES;
      const x = loadSplat(axis);
      const y = loadSplat(axis + ROW_BYTES);
      const z = loadSplat(axis + 2 * ROW_BYTES);
      const a = obb.dotRows(packet + CORNER_A, x, y, z);
      const b = obb.dotRows(packet + CORNER_B, x, y, z);
      const c = obb.dotRows(packet + CORNER_C, x, y, z);
      this.lows.setRow(index, min4(this.lows.row(index), min4(min4(a, b), c)));
      this.highs.setRow(index, max4(this.highs.row(index), max4(max4(a, b), c)));
    }
  }

  /**
   * Let U be 2^-24, and r the sum of the magnitudes in the box's centre and half sizes.
   * A projection is off by 5U r: the vertex and the axis are rounded, and a dot product rounds thrice.
   * Rounding the centre and a size adds 2U r. So sizes with a slack of 32U r hold the triangles.
   */
  fitBox(box: usize, link: u32): void {
    for (let axis: u32 = 0; axis < 3; axis++) {
      storeVector(box + obb.AXES + axis * obb.VECTOR_BYTES, this.axes.column(axis));
      this.lows.setRow(axis, f32x4.splat(Infinity));
      this.highs.setRow(axis, f32x4.splat(-Infinity));
    }
    this.box = box;
    enclose<Fitter>(this, this.set, link, this.packet);
    const half = take<Vec3>();
    const middle = take<Vec3>();
    for (let axis: u32 = 0; axis < 3; axis++) {
      const low = f64(least4(this.lows.row(axis)));
      half.setAt(axis, 0.5 * (f64(greatest4(this.highs.row(axis))) - low));
      middle.setAt(axis, low + half.at(axis));
    }
    const centre = this.axes.transformVector(middle);
    const slack = f64(BOX_SLACK) * (abs(centre.x) + abs(centre.y) + abs(centre.z) + half.x + half.y + half.z);
    storeVector(box + obb.CENTRE, centre);
    // The longest axis goes first.
    for (let place: u32 = 0, axis = dominantAxis(half.x, half.y, half.z); place < 3; place++, axis = nextMod3(axis)) {
      storeVector(box + obb.AXES + place * obb.VECTOR_BYTES, this.axes.column(axis));
      store<f32>(box + place * ROW_BYTES, f32(half.at(axis) + slack), obb.HALF_SIZES);
    }
    store<f32>(box, f32(slack), obb.SLACK);
  }

  /** Fits the boxes of a slot and of all below it, and adds their triangles to `total`. */
  fitSlot(slot: u32, total: Moments): void {
    const set = this.set;
    const link = load<u32>(set.nodes + slot, LINKS);
    if (link === EMPTY) return;
    const mark = scratchMark();
    const moments = takeMoments();
    if (isLeaf(link)) {
      gatherByCall(set, link, this.packet);
      for (let lane: u32 = 0; lane < leafSize(link); lane++) addTriangle(moments, this.packet + lane * LANE_BYTES);
    } else {
      for (let child = link; child < link + ROW_BYTES; child += LANE_BYTES) this.fitSlot(child, moments);
    }
    principalAxes(moments, this.axes);
    this.fitBox(set.orientedBoxes + volumeOffset(slot, obb.ORIENTED_BYTES), link);
    total.add(moments);
    rewind(mark);
  }
}

/** Stores a vector in one lane of three rows. @inline */
function storeVector(at: usize, vector: Vec3): void {
  const lanes = roundToLanes(vector.x, vector.y, vector.z);
  v128.store32_lane(at, lanes, 0);
  v128.store32_lane(at, lanes, 1, ROW_BYTES);
  v128.store32_lane(at, lanes, 2, 2 * ROW_BYTES);
}

/** `boxes` has room for `orientedBoxBytes`. The set uses the boxes until its positions change. */
export function fitOrientedBoxes(set: ElementSet, boxes: usize): void {
  memory.fill(boxes, EMPTY_BYTE, obb.orientedBoxBytes(set));
  set.orientedBoxes = boxes;
  const mark = scratchMark();
  const fitter = take<Fitter>();
  fitter.set = set;
  fitter.packet = takeBytes(PACKET_BYTES);
  fitter.axes = takeMatrix();
  fitter.lows = takeVec3x4();
  fitter.highs = takeVec3x4();
  fitter.fitSlot(ROOT_SLOT, takeMoments());
  rewind(mark);
}

/** `hasThinTriangles` looks at the leaves of about this many nodes. */
const SAMPLED_NODES: u32 = 128;
/** Above this mean aspect ratio of the leaves, OBBs save more than they cost. A leaf of even triangles has 2 to 5. */
const MAX_MEAN_ASPECT: f32 = 16;
/** The slivers of a leaf lie side by side if the cosines between them are above this. */
const MIN_ALIGNMENT: f32 = 0.9;

/**
 * Whether a mesh has enough long, thin triangles to need OBBs. A leaf's aspect ratio, its squared diagonal over its
 * area, is about how many leaves like it fit side by side in its AABB. That is at most as many as the mesh has. A
 * leaf whose slivers point every way has no tight OBB, and counts against.
 */
export function hasThinTriangles(set: ElementSet): bool {
  const mark = scratchMark();
  const packet = takeBytes(PACKET_BYTES);
  const side = takeVec3x4();
  const other = takeVec3x4();
  const spare = takeVec3x4();
  let excess: f32 = 0;
  for (let index: u32 = 0; index < set.nodeCount; index += (set.nodeCount / SAMPLED_NODES) | 1) {
    const node = set.nodes + index * NODE_BYTES;
    for (let slot = node; slot < node + ROW_BYTES; slot += LANE_BYTES) {
      const link = load<u32>(slot, LINKS);
      if (!isLeaf(link)) continue;
      gatherByCall(set, link, packet);
      side.setDifference(vec3x4At(packet + CORNER_B), vec3x4At(packet + CORNER_A));
      other.setDifference(vec3x4At(packet + CORNER_C), vec3x4At(packet + CORNER_A));
      const area = sumOfLanes(spare.setCross(side, other).lengths()) / 2;
      spare.set(sizesOn(slot, 0, true), sizesOn(slot, 1, true), sizesOn(slot, 2, true));
      const aspect = min(f32x4.extract_lane(spare.dot(spare), 0) / area, f32(set.leafCount));
      // The sum of two sides of a sliver runs along it.
      side.setAlong(side, other.flipTowards(side), f32x4.splat(1)).normalize();
      const cosines = abs4(side.dot(spare.set(splatX(side.x), splatX(side.y), splatX(side.z))));
      excess += (least4(cosines) > MIN_ALIGNMENT ? aspect : -aspect) - MAX_MEAN_ASPECT;
    }
  }
  rewind(mark);
  return excess > 0;
}
