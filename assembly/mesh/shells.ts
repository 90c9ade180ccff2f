// Nested shells: finds which connected components ("shells") of a closed, oriented mesh are cavities. A shell is nested
// if it lies within another and does not meet it. A ray from a point gives two sums of signed crossings: `winding`, over
// the shells that are not nested, and `carved`, over the nested ones, each times its shell's `weight`. The point is
// inside if |winding| > carved. The weights are chosen so that:
//   - Shells that cross are their union, and so are cavities that cross.
//   - A shell that is nested in the solid is a cavity: its weight takes off all that the shells round it give.
//   - A shell that is nested in a cavity is solid again.
//
// 1. Measure each shell's volume and AABB, and go through the shells from the largest down.
// 2. Cast a ray from just inside the shell, and count its crossings with each larger one whose AABB holds this one's.
// 3. Only if some count is not 0, find the larger shells that it meets. A nested shell that meets a cavity is counted
//    as that is, if the cavity faces as it should. So a block that stands in such a cavity stays solid.

import { elementIdByCall } from "../bvh/elements";
import { elementInLane, NO_ELEMENT, WIDTH } from "../bvh/link";
import { MAPPING_ERROR, MeshInstance, takeMeshInstanceOn } from "../bvh/mesh-instance";
import { asMesh, Mesh } from "../bvh/sources/mesh";
import { Bounds } from "../math/bounds";
import { takeMatrix } from "../math/matrix";
import { greater, unitScale } from "../math/scalar";
import { cross, lerpPoint, maxAbsDiff, minus, Triangle, takeCentred, times, unitAxis, Vec3 } from "../math/vector";
import { entryAt, orderedBits, sortEntries } from "../memory/list";
import { LIST_ENTRY_BYTES } from "../memory/results";
import { rewind, scratchMark, take } from "../memory/scratch";
import { Arena, NO_INDEX, U32Array } from "../memory/u32-array";
import { unitNormal } from "../predicates/orientation";
import { NearestPoint, nearestOnTriangle } from "../primitives/point-triangle";
import { trianglesIntersect } from "../primitives/triangle-triangle";
import { ElementCursor, takeElementCursor } from "./element-cursor";
import { shellsMayMeet } from "./shell-contact";
import { SKEW_DIRECTIONS, takeSkewRay } from "./skew-ray";
import { roundingOf, shellCode, solidityOf } from "./solidity";

@unmanaged
class Shell extends Bounds {
  /** Six times its signed volume, with the mesh scaled to a size of about 1. */
  volume: f64;
  /** Its largest triangle's area, in the same scale, and that triangle. */
  largestArea: f64;
  largest: u32;
  /** The head of its list of elements. */
  first: u32;
  /** 0 unless it is nested. */
  weight: i32;
  /** Whether its triangles face into the solid. */
  isReversed: bool;
  /** Whether it has been placed, as all larger shells have. */
  isDone: bool;
  // About the shell that is being placed: whether this one is in the list of those crossed, and its count.
  isListed: bool;
  count: i32;
  /** The last shell that was found to meet it. */
  metBy: u32;

  /** 1 if it faces outward, and -1 if inward. */
  get orientation(): i32 {
    return this.volume < 0 ? -1 : 1;
  }
}

const SHELL_BYTES: u32 = u32(offsetof<Shell>() + 7) & ~7;

/** What `weighShells` takes from its arena. */
export function shellBytes(triangleCount: u32, shellCount: u32): f64 {
  return 4 * f64(triangleCount) + f64(shellCount) * f64(SHELL_BYTES + 2 * LIST_ENTRY_BYTES + 4) + 64;
}

/** A mesh in its own coordinates. */
export function takeUnposed(mesh: Mesh): MeshInstance {
  const identity = takeMatrix();
  for (let axis: u32 = 0; axis < 3; axis++) identity.column(axis).copy(unitAxis(axis));
  identity.translation.set(0, 0, 0);
  return takeMeshInstanceOn(mesh, identity, identity);
}

/** Loads a triangle from the indices in their given order. */
export function loadById(mesh: Mesh, indices: U32Array, id: u32, out: Triangle): void {
  mesh.loadTriangle(changetype<usize>(indices) + 3 * id * sizeof<u32>(), out);
}

/** Starts a cursor on the elements within a margin of a triangle, which is taken as half of a parallelogram. */
export function startNear(cursor: ElementCursor, triangle: Triangle, margin: f64): void {
  const mark = scratchMark();
  const middle = lerpPoint(triangle.b, triangle.c, 0.5);
  cursor.culler.axisCount = 0;
  for (let k: u32 = 1; k < 3; k++) cursor.culler.addAxis(times(minus(triangle.corner(k), triangle.a), 0.5));
  cursor.beginCast(middle, middle, margin + MAPPING_ERROR * cursor.instance.coordinateBound, false);
  rewind(mark);
}

function hasCornerNear(triangle: Triangle, other: Triangle, distance: f64): bool {
  const mark = scratchMark();
  const nearest = take<NearestPoint>();
  let isNear = false;
  for (let k: u32 = 0; k < 3 && !isNear; k++) {
    nearestOnTriangle(triangle.corner(k), other, nearest);
    isNear = nearest.distance <= distance;
  }
  rewind(mark);
  return isNear;
}

@unmanaged
class ShellNesting {
  /** Shells that come this close meet, so that flush ones do at any orientation. */
  rounding: f64;
  instance: MeshInstance;
  shells: usize;
  /** By triangle id: its shell's number, and the next element of that shell. */
  numbers: U32Array;
  nextElements: U32Array;
  /** The shells that the ray has crossed. */
  crossed: U32Array;
  crossedCount: u32;
  // The answer of `shellsMayMeet`, once a shell has been found within another.
  isContactKnown: bool;
  mayMeet: bool;

  shell(number: u32): Shell {
    return changetype<Shell>(this.shells + number * SHELL_BYTES);
  }

  /** Step 1. Volumes are taken about a vertex of the shell, so that a small one keeps its digits. */
  measure(shellCount: u32): void {
    const mesh = asMesh(this.instance.shape);
    const scale = unitScale(maxAbsDiff(mesh.max, mesh.min));
    const corners = take<Triangle>();
    const apexes = this.crossed.clear(shellCount);
    const apex = take<Vec3>();
    const mark = scratchMark();
    memory.fill(this.shells, 0, shellCount * SHELL_BYTES);
    for (let lane: u32 = 0; lane < mesh.leafCount * WIDTH; lane++, rewind(mark)) {
      const element = elementInLane(lane);
      const id = mesh.triangleId(element);
      // A short leaf repeats its last triangle.
      if (lane % WIDTH > 0 && id === mesh.triangleId(element - 1)) continue;
      const number = this.numbers.at(id);
      const shell = this.shell(number);
      this.instance.loadTriangle(element, corners);
      if (apexes.at(number) === NO_INDEX) {
        apexes.set(number, mesh.vertexAt(element, 0));
        shell.min.copy(corners.a);
        shell.max.copy(corners.a);
        shell.first = NO_ELEMENT;
        shell.metBy = NO_INDEX;
      }
      this.nextElements.set(id, shell.first);
      shell.first = element;
      for (let k: u32 = 0; k < 3; k++) shell.include(corners.corner(k));
      mesh.loadVertex(apexes.at(number), apex);
      const offsets = takeCentred(apex, corners, scale);
      const normal = cross(minus(offsets.b, offsets.a), minus(offsets.c, offsets.a));
      shell.volume += normal.dot(offsets.a);
      if (normal.length() > shell.largestArea) shell.largest = element;
      shell.largestArea = greater(shell.largestArea, normal.length());
    }
  }

  /** Whether a shell is larger than another, and its AABB holds the other's. */
  mayHold(outer: Shell, inner: Shell): bool {
    for (let axis: u32 = 0; axis < 3; axis++) {
      const excess = greater(outer.min.at(axis) - inner.min.at(axis), inner.max.at(axis) - outer.max.at(axis));
      if (excess > this.rounding) return false;
    }
    return outer.isDone;
  }

  forgetCrossings(): void {
    while (this.crossedCount > 0) {
      const other = this.shell(this.crossed.at(--this.crossedCount));
      other.isListed = false;
      other.count = 0;
    }
  }

  /** Step 2. No shell that this one does not meet comes between it and the ray's origin. */
  countCrossings(shell: Shell): void {
    const corners = take<Triangle>();
    const normal = take<Vec3>();
    this.instance.loadTriangle(shell.largest, corners);
    unitNormal(corners, normal);
    const origin = corners.pointAt(1.0 / 3, 1.0 / 3).addScaled(normal, -0.5 * this.rounding * shell.orientation);
    const ray = takeSkewRay(this.instance);
    for (let attempt: u32 = 0; attempt === 0 || (ray.isDoubtful && attempt < SKEW_DIRECTIONS); attempt++) {
      this.forgetCrossings();
      for (ray.start(origin, attempt); ray.next(); ) {
        const other = this.shell(this.numbers.at(ray.id));
        if (!this.mayHold(other, shell)) continue;
        if (!other.isListed) this.crossed.set(this.crossedCount++, this.numbers.at(ray.id));
        other.isListed = true;
        other.count += ray.crossing;
      }
    }
  }

  /** Step 3. Marks the larger shells that one meets. Returns the first that is nested or hollow, or NO_INDEX. */
  findMet(number: u32): u32 {
    if (!this.isContactKnown) this.mayMeet = shellsMayMeet(asMesh(this.instance.shape));
    this.isContactKnown = true;
    if (!this.mayMeet) return NO_INDEX;
    const cursor = takeElementCursor(this.instance);
    const own = take<Triangle>();
    const near = take<Triangle>();
    let model = NO_INDEX;
    for (let element = this.shell(number).first; element !== NO_ELEMENT; ) {
      this.instance.loadTriangle(element, own);
      for (startNear(cursor, own, this.rounding); cursor.next(); ) {
        const other = this.shell(this.numbers.at(cursor.id));
        if (!other.isDone || other.metBy === number) continue;
        this.instance.loadTriangle(cursor.element, near);
        const isFlush = hasCornerNear(own, near, this.rounding) || hasCornerNear(near, own, this.rounding);
        if (!isFlush && !trianglesIntersect(own, near)) continue;
        other.metBy = number;
        const isHollow = other.isReversed === other.volume > 0;
        if (other.weight !== 0 || isHollow) model = min(model, this.numbers.at(cursor.id));
      }
      element = this.nextElements.at(elementIdByCall(this.instance.shape, element));
    }
    return model;
  }

  /** Gives a shell its weight, and finds whether it faces into the solid. */
  place(number: u32): void {
    const shell = this.shell(number);
    this.countCrossings(shell);
    let isWithin = false;
    for (let i: u32 = 0; i < this.crossedCount; i++) isWithin = isWithin || this.shell(this.crossed.at(i)).count !== 0;
    const model = isWithin ? this.findMet(number) : NO_INDEX;
    // The two counts of the shells that it is nested in, and the winding number of those that it lies in and meets.
    let winding = 0;
    let carved = 0;
    let touched = 0;
    let isNested = false;
    for (let i: u32 = 0; i < this.crossedCount; i++) {
      const other = this.shell(this.crossed.at(i));
      if (other.metBy === number) touched += other.weight === 0 ? other.count : 0;
      else if (other.weight === 0) winding += other.count;
      else carved += other.count * other.weight;
      isNested = isNested || (other.metBy !== number && other.count !== 0);
    }
    // `model` is a cavity, or a shell in one, that this shell meets. The two are then one union, and count alike.
    if (isNested && model !== NO_INDEX && this.shell(model).isReversed === winding < 0) {
      shell.weight = this.shell(model).weight;
      shell.isReversed = this.shell(model).isReversed;
    } else if (isNested) {
      // Within the shell, the weight brings a positive excess down to 0, which is empty, and any other up to 1.
      const excess = abs(winding) - carved;
      shell.weight = (excess > 0 ? excess : excess - 1) * shell.orientation;
      shell.isReversed = shell.weight > 0;
    } else {
      // It faces out of the solid if the winding number behind it is positive.
      shell.isReversed = touched + i32(shell.volume > 0) <= 0;
    }
    shell.isDone = true;
  }
}

/** Fills the mesh's `shellCodes`. */
export function weighShells(mesh: Mesh, arena: Arena): void {
  const mark = scratchMark();
  const solidity = solidityOf(mesh);
  const count = solidity.shellCount;
  const nesting = take<ShellNesting>();
  nesting.rounding = roundingOf(mesh);
  nesting.instance = takeUnposed(mesh);
  nesting.shells = arena.bytes(count * SHELL_BYTES);
  nesting.numbers = solidity.shells;
  nesting.nextElements = arena.u32Array(mesh.triangleCount);
  nesting.crossed = arena.u32Array(count);
  nesting.crossedCount = 0;
  nesting.isContactKnown = false;
  nesting.measure(count);
  const order = arena.bytes(2 * count * LIST_ENTRY_BYTES);
  for (let i: u32 = 0; i < count; i++) {
    entryAt(order, i).key = orderedBits(-abs(nesting.shell(i).volume));
    entryAt(order, i).first = i;
  }
  sortEntries(order, count, order + count * LIST_ENTRY_BYTES);
  const loopMark = scratchMark();
  for (let i: u32 = 0; i < count; i++, rewind(loopMark)) {
    if (nesting.shell(entryAt(order, i).first).volume !== 0) nesting.place(entryAt(order, i).first);
  }
  for (let i: u32 = 0; i < count; i++) {
    const shell = nesting.shell(i);
    solidity.shellCodes.set(i, shellCode(shell.weight, shell.isReversed));
    if (shell.weight !== 0) solidity.hasNestedShells = true;
    if (shell.weight !== 0 || shell.volume < 0) solidity.hasHollowShells = true;
  }
  rewind(mark);
}
