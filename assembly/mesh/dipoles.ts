// The far-field data for fast winding numbers (winding.ts). The triangles below a slot (one of a BVH node's four
// children) are a cluster. A cluster's dipole holds the first two Taylor terms of its solid angle about its
// area-weighted centre, in the BVH's frame: the coordinates in which the mesh lies within ±1.

import { ElementSet } from "../bvh/element-set";
import { loadCornersByCall } from "../bvh/elements";
import { EMPTY, elementAt, isLeaf, leafSize, WIDTH } from "../bvh/link";
import { AXIS_BYTES, LANE_BYTES, LINKS, MAX_X, MIN_X, NODE_BYTES, ROW_BYTES } from "../bvh/node";
import { greater, lesser } from "../math/scalar";
import { cross, lerpPoint, minus, plus, Triangle, times, Vec3, vector } from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";

// A node's dipoles are f32x4 rows with a lane for each child. These are the rows' byte offsets.
export const CENTRE: u32 = 0;
/** The sum of the triangles' areas times their normals. */
export const VECTOR_AREA: u32 = 3 * ROW_BYTES;
/** Three vectors: the VECTOR_AREA sum, weighted by the offset from the centre on each axis. */
export const MOMENTS: u32 = 6 * ROW_BYTES;
export const RADIUS: u32 = 15 * ROW_BYTES;
const AREA: u32 = 16 * ROW_BYTES;
/** The integral of the squared distance from the centre. It sets the size of the truncation error. */
export const SPREAD: u32 = 17 * ROW_BYTES;
const DIPOLE_BYTES: u32 = 18 * ROW_BYTES;
export const VECTOR_ROWS_BYTES: u32 = 3 * ROW_BYTES;

export function dipoleBytes(set: ElementSet): u32 {
  return set.nodeCount * DIPOLE_BYTES;
}

/** @inline */
export function dipolesOf(set: ElementSet, node: u32): usize {
  return set.dipoles + (node / NODE_BYTES) * DIPOLE_BYTES;
}

/** One child's lane of a node's dipoles. */
@unmanaged
class Dipole {
  at(row: u32): f64 {
    return f64(load<f32>(changetype<usize>(this) + row));
  }

  put(row: u32, value: f64): void {
    store<f32>(changetype<usize>(this) + row, f32(value));
  }

  vectorAt(row: u32): Vec3 {
    return vector(this.at(row), this.at(row + ROW_BYTES), this.at(row + 2 * ROW_BYTES));
  }

  add(row: u32, value: Vec3): void {
    for (let axis: u32 = 0; axis < 3; axis++) {
      this.put(row + axis * ROW_BYTES, this.at(row + axis * ROW_BYTES) + value.at(axis));
    }
  }
}

function dipoleAt(dipoles: usize, lane: u32): Dipole {
  return changetype<Dipole>(dipoles + lane * LANE_BYTES);
}

function fitTriangle(set: ElementSet, element: u32, out: Dipole): void {
  const corners = take<Triangle>();
  loadCornersByCall(set, element, corners);
  for (let k: u32 = 0; k < 3; k++) corners.corner(k).copy(times(minus(corners.corner(k), set.origin), set.scale));
  const vectorArea = times(cross(minus(corners.b, corners.a), minus(corners.c, corners.a)), 0.5);
  const centre = corners.pointAt(1.0 / 3, 1.0 / 3);
  let farthest: f64 = 0;
  let squares: f64 = 0;
  for (let k: u32 = 0; k < 3; k++) {
    const offset = minus(corners.corner(k), centre);
    farthest = greater(farthest, offset.dot(offset));
    squares += offset.dot(offset);
  }
  const area = sqrt(vectorArea.dot(vectorArea));
  out.add(CENTRE, centre);
  out.add(VECTOR_AREA, vectorArea);
  out.put(RADIUS, sqrt(farthest));
  out.put(AREA, area);
  // Over a triangle, the mean squared distance from the centroid is 1/12 of the sum over its corners.
  out.put(SPREAD, (area * squares) / 12);
}

/** The radius about a centre that holds a slot's whole AABB. */
function aabbRadius(slot: usize, centre: Vec3): f64 {
  const farthest = take<Vec3>();
  for (let axis: u32 = 0; axis < 3; axis++) {
    const rows = slot + axis * AXIS_BYTES;
    farthest.setAt(axis, greater(centre.at(axis) - load<f32>(rows, MIN_X), load<f32>(rows, MAX_X) - centre.at(axis)));
  }
  return farthest.length();
}

/** Sums the four dipoles at `parts`, each shifted to their common centre. A part without area has no weight. */
function merge(parts: usize, slot: usize, out: Dipole): void {
  let area: f64 = 0;
  let centre = dipoleAt(parts, 0).vectorAt(CENTRE);
  for (let lane: u32 = 0; lane < WIDTH; lane++) {
    const part = dipoleAt(parts, lane);
    area += part.at(AREA);
    if (area > 0) centre = lerpPoint(centre, part.vectorAt(CENTRE), part.at(AREA) / area);
  }
  let radius: f64 = 0;
  for (let lane: u32 = 0; lane < WIDTH; lane++) {
    const part = dipoleAt(parts, lane);
    if (lane > 0 && part.at(RADIUS) === 0) continue;
    const offset = minus(part.vectorAt(CENTRE), centre);
    const vectorArea = part.vectorAt(VECTOR_AREA);
    out.add(VECTOR_AREA, vectorArea);
    for (let axis: u32 = 0; axis < 3; axis++) {
      const row = MOMENTS + axis * VECTOR_ROWS_BYTES;
      out.add(row, plus(part.vectorAt(row), times(vectorArea, offset.at(axis))));
    }
    out.put(SPREAD, out.at(SPREAD) + part.at(SPREAD) + part.at(AREA) * offset.dot(offset));
    radius = greater(radius, sqrt(offset.dot(offset)) + part.at(RADIUS));
  }
  out.add(CENTRE, centre);
  out.put(RADIUS, lesser(radius, aabbRadius(slot, centre)));
  out.put(AREA, area);
}

function fillSlot(set: ElementSet, node: u32, lane: u32): void {
  const slot = set.nodes + node + lane * LANE_BYTES;
  const link = load<u32>(slot, LINKS);
  if (link === EMPTY) return;
  const mark = scratchMark();
  const parts = isLeaf(link) ? takeBytes(DIPOLE_BYTES) : dipolesOf(set, link);
  if (isLeaf(link)) {
    memory.fill(parts, 0, DIPOLE_BYTES);
    for (let k: u32 = 0; k < leafSize(link); k++) fitTriangle(set, elementAt(link, k), dipoleAt(parts, k));
  }
  merge(parts, slot, dipoleAt(dipolesOf(set, node), lane));
  rewind(mark);
}

/** Fills the `dipoleBytes` at `dipoles`. Reverse preorder visits children before their parent. */
export function buildDipoles(set: ElementSet, dipoles: usize): void {
  set.dipoles = dipoles;
  memory.fill(dipoles, 0, dipoleBytes(set));
  for (let slot = i32(set.nodeCount * WIDTH) - 1; slot >= 0; slot--) {
    fillSlot(set, (u32(slot) / WIDTH) * NODE_BYTES, u32(slot) % WIDTH);
  }
}
