// A part of a convex decomposition: what lies of the mesh in a cell, which is an intersection of half-spaces.
// The mesh itself is never split. A part lists the triangles that overlap its cell, and clips them whenever it is used.

import { cross, lerpPoint, minus, perpendicularTo, Triangle, times, VEC3_BYTES, Vec3, vectorAt } from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { U32Array } from "../memory/u32-array";
import { DecomposeInput } from "./input";

/** Clipping a polygon by this many cuts counts as one step of the budget. */
const CUTS_PER_STEP: f64 = 12;
/** What a hull costs however few points it has. */
const STEPS_PER_HULL: f64 = 32;

/** The half-space normal · x <= offset. A cell is a list of cuts, held by its last cut. 0 is all of space. */
@unmanaged
export class Cut {
  x: f64;
  y: f64;
  z: f64;
  offset: f64;
  earlier: Cut;
  /** The number of cuts, this one included. */
  depth: u32;

  get normal(): Vec3 {
    return changetype<Vec3>(this);
  }

  /** @inline */
  height(point: Vec3): f64 {
    return this.normal.dot(point) - this.offset;
  }
}

export function depthOf(cell: Cut): u32 {
  return changetype<usize>(cell) ? cell.depth : 0;
}

/** Three vertex numbers for each of its triangles follow the record. */
@unmanaged
export class Part {
  /** The point of its hull that was found furthest from the mesh, and that distance. */
  witnessX: f64;
  witnessY: f64;
  witnessZ: f64;
  concavity: f64;
  cell: Cut;
  /** The next in the list of loose parts (those too concave to keep), or 0. */
  older: Part;
  triangleCount: u32;

  get witness(): Vec3 {
    return changetype<Vec3>(this);
  }

  get indices(): U32Array {
    return changetype<U32Array>(changetype<usize>(this) + offsetof<Part>());
  }

  loadTriangle(input: DecomposeInput, triangle: u32, out: Triangle): void {
    for (let i: u32 = 0; i < 3; i++) input.mesh.loadVertex(this.indices.at(3 * triangle + i), out.corner(i));
  }

  append(from: Part, triangle: u32): void {
    for (let i: u32 = 0; i < 3; i++) this.indices.set(3 * this.triangleCount + i, from.indices.at(3 * triangle + i));
    this.triangleCount++;
  }
}

export function partBytes(triangleCount: u32): usize {
  return offsetof<Part>() + 3 * triangleCount * sizeof<u32>();
}

/** Returns the address at which its vertex numbers go. */
export function startPart(part: Part, cell: Cut, triangleCount: u32): usize {
  part.cell = cell;
  part.triangleCount = triangleCount;
  return changetype<usize>(part.indices);
}

/** A convex polygon that is clipped by one plane at a time (Sutherland-Hodgman). Each clip may add one corner. */
@unmanaged
export class Polygon {
  corners: usize;
  spare: usize;
  count: u32;
  isUnclipped: bool;

  corner(index: u32): Vec3 {
    return vectorAt(this.corners, index % this.count);
  }

  /** Removes only the run of outside corners around the furthest out. Others are outside by rounding, and stay. */
  clip(cut: Cut): void {
    const count = this.count;
    let top: u32 = 0;
    let highest: f64 = 0;
    for (let i: u32 = 0; i < count; i++) {
      const height = cut.height(vectorAt(this.corners, i));
      top = select(i, top, height > highest);
      highest = select(height, highest, height > highest);
    }
    if (highest === 0) return;
    this.isUnclipped = false;
    let first = top + 1;
    let last = top + count - 1;
    while (first <= last && cut.height(this.corner(first)) > 0) first++;
    if (first > last) {
      this.count = 0;
      return;
    }
    while (cut.height(this.corner(last)) > 0) last--;
    const clipped = this.spare;
    const kept = last - first + 1;
    for (let i: u32 = 0; i < kept; i++) vectorAt(clipped, i).copy(this.corner(first + i));
    writeCrossing(cut, this.corner(last), this.corner(last + 1), vectorAt(clipped, kept));
    writeCrossing(cut, this.corner(first), this.corner(first - 1), vectorAt(clipped, kept + 1));
    this.spare = this.corners;
    this.corners = clipped;
    this.count = kept + 2;
  }

  /** Clips by every cut of the cell but the one at the address `skipped`. */
  clipTo(cell: Cut, skipped: usize): void {
    for (let cut = cell; changetype<usize>(cut) && this.count > 0; cut = cut.earlier) {
      if (changetype<usize>(cut) !== skipped) this.clip(cut);
    }
  }

  setTriangle(input: DecomposeInput, part: Part, triangle: u32, cell: Cut): void {
    part.loadTriangle(input, triangle, changetype<Triangle>(this.corners));
    this.count = 3;
    this.isUnclipped = true;
    this.clipTo(cell, 0);
  }

  /** The cell's face on one of its cuts, clipped from a square that extends well beyond the mesh. */
  setFace(input: DecomposeInput, cut: Cut, cell: Cut): void {
    const centre = lerpPoint(input.mesh.min, input.mesh.max, 0.5);
    centre.addScaled(cut.normal, -cut.height(centre));
    let toCorner = times(perpendicularTo(cut.normal), input.diagonal);
    for (let i: u32 = 0; i < 4; i++, toCorner = cross(cut.normal, toCorner))
      vectorAt(this.corners, i).copy(centre).addScaled(toCorner, 1);
    this.count = 4;
    this.clipTo(cell, changetype<usize>(cut));
  }
}

function writeCrossing(cut: Cut, inner: Vec3, outer: Vec3, out: Vec3): void {
  const mark = scratchMark();
  out.copy(lerpPoint(inner, outer, cut.height(inner) / (cut.height(inner) - cut.height(outer))));
  rewind(mark);
}

/** @noinline */
export function takePolygon(cell: Cut): Polygon {
  const polygon = take<Polygon>();
  polygon.corners = takeBytes((depthOf(cell) + 4) * VEC3_BYTES);
  polygon.spare = takeBytes((depthOf(cell) + 4) * VEC3_BYTES);
  return polygon;
}

/** Makes `out` the part of `parent` that lies in a smaller cell, and returns its number of triangles. */
export function clipPart(input: DecomposeInput, parent: Part, cell: Cut, out: Part): u32 {
  const mark = scratchMark();
  const polygon = takePolygon(cell);
  input.stepsLeft -= f64(parent.triangleCount);
  startPart(out, cell, 0);
  for (let triangle: u32 = 0; triangle < parent.triangleCount; triangle++) {
    polygon.setTriangle(input, parent, triangle, cell);
    if (polygon.count > 0) out.append(parent, triangle);
  }
  rewind(mark);
  return out.triangleCount;
}

/**
 * Gives `out` at most about `wanted` of a part's triangles, evenly spaced by their clipped perimeters, so that no large
 * triangle is left out. The first pass only sums the perimeters.
 */
export function samplePart(input: DecomposeInput, part: Part, wanted: u32, out: Part): void {
  input.stepsLeft -= f64(part.triangleCount);
  if (part.triangleCount <= wanted) {
    memory.copy(changetype<usize>(out), changetype<usize>(part), partBytes(part.triangleCount));
    return;
  }
  const mark = scratchMark();
  const polygon = takePolygon(part.cell);
  const loopMark = scratchMark();
  let spacing = Infinity;
  startPart(out, part.cell, 0);
  for (let pass = 0; pass < 2; pass++) {
    let sum: f64 = 0;
    for (let triangle: u32 = 0; triangle < part.triangleCount; triangle++, rewind(loopMark)) {
      polygon.setTriangle(input, part, triangle, part.cell);
      for (let i: u32 = 0; i < polygon.count; i++) sum += minus(polygon.corner(i + 1), polygon.corner(i)).maxAbs();
      if (sum <= spacing) continue;
      sum = 0;
      out.append(part, triangle);
    }
    spacing = sum / f64(wanted);
  }
  rewind(mark);
}

/**
 * Writes points whose hull is the part's hull: the corners of its clipped triangles and, for a solid, the corners of
 * its cell that are inside. Returns how many there are. If that is over `capacity`, call it again with more room.
 */
export function gatherPartPoints(input: DecomposeInput, part: Part, points: usize, capacity: u32): u32 {
  const mark = scratchMark();
  const cell = part.cell;
  const polygon = takePolygon(cell);
  const loopMark = scratchMark();
  let found: u32 = 0;
  input.stamp++;
  for (let triangle: u32 = 0; triangle < part.triangleCount; triangle++) {
    polygon.setTriangle(input, part, triangle, cell);
    for (let i: u32 = 0; i < polygon.count; i++) {
      if (polygon.isUnclipped && !input.isFirstVisit(part.indices.at(3 * triangle + i))) continue;
      if (found++ < capacity) vectorAt(points, found - 1).copy(vectorAt(polygon.corners, i));
    }
  }
  for (let cut = cell; input.isSolid && changetype<usize>(cut); cut = cut.earlier, rewind(loopMark)) {
    polygon.setFace(input, cut, cell);
    for (let i: u32 = 0; i < polygon.count; i++) {
      if (input.contains(polygon.corner(i)) && found++ < capacity) vectorAt(points, found - 1).copy(polygon.corner(i));
    }
  }
  const depth = f64(depthOf(cell));
  const clipSteps = (f64(part.triangleCount) + depth) * max(1, depth / CUTS_PER_STEP);
  if (found <= capacity) input.stepsLeft -= STEPS_PER_HULL + clipSteps + f64(found);
  rewind(mark);
  return found;
}
