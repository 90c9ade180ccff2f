// The exposed surface of a solid whose shells overlap or abut: its triangles, less the parts that bound nothing. A part
// is "buried" if it has the solid on both sides, and "stray" if on neither, as where two cavities cross. The bindings
// keep the rest as a second mesh, to which signed distances are measured.
// 1. All is exposed unless an edge has more than two triangles, or triangles of two shells come together.
// 2. For each triangle, list its cutters: the triangles that pass through it or end on it.
// 3. Split it by their planes into convex pieces, as a binary space partition does, until no piece is cut.
// 4. Such a piece is all of one sort, so test the two points just off its centre.

import { MeshInstance, takeMeshInstanceOn } from "../bvh/mesh-instance";
import { asMesh, Mesh } from "../bvh/sources/mesh";
import { greater, lesser, ROUNDOFF } from "../math/scalar";
import { cross, lerpPoint, plusScaled, Triangle, triangleAt, VEC3_BYTES, Vec3, vector, vectorAt } from "../math/vector";
import { hashCombine } from "../memory/id-table";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { U32Array } from "../memory/u32-array";
import { unitNormal } from "../predicates/orientation";
import { ElementCursor, takeElementCursor } from "./element-cursor";
import { takeNearestSearch } from "./nearest";
import { encloses } from "./parity";
import { shellsMayMeet } from "./shell-contact";
import { loadById, startNear, takeUnposed } from "./shells";
import { roundingOf, solidityOf } from "./solidity";

/** The pieces that may wait. Cuts are taken in a scrambled order, so their depth grows as the log of their number. */
const MAX_WAITING: u32 = 256;
/** A piece with this many corners is halved along a diagonal. */
const MAX_CORNERS: u32 = 12;
/** The budget of splits. A piece that is left unsplit counts as exposed, so a distance is never overstated. */
const BASE_SPLITS: u32 = 1 << 16;
const SPLITS_PER_TRIANGLE: u32 = 8;
/** The error of a height above a plane, or of a computed corner, as a fraction of the largest coordinate. */
const HEIGHT_ERROR: f64 = 256 * ROUNDOFF;

/** Step 1. */
export function mayHaveBuriedFaces(mesh: Mesh): bool {
  return solidityOf(mesh).isBranched || (solidityOf(mesh).shellCount > 1 && shellsMayMeet(mesh));
}

/** A convex polygon. Its corners follow the record. */
@unmanaged
class Piece {
  count: u32;
  /** All that cut it are among this many at the front of the list of cutters. */
  cutterCount: u32;

  /** @inline */
  corner(index: u32): Vec3 {
    return vectorAt(changetype<usize>(this) + offsetof<Piece>(), index);
  }

  append(point: Vec3): void {
    this.corner(this.count++).copy(point);
  }

  setTriangle(triangle: Triangle): void {
    this.count = 0;
    for (let k: u32 = 0; k < 3; k++) this.append(triangle.corner(k));
  }
}

/** Rounding can leave a piece not quite convex. Even so, a split at most doubles its corners. */
const PIECE_BYTES: u32 = u32(offsetof<Piece>()) + 2 * MAX_CORNERS * VEC3_BYTES;

/** The plane of a triangle. As a Vec3, it is its unit normal. */
@unmanaged
class Cutter extends Vec3 {
  offset: f64;
  /** Where the cutter meets the trimmed triangle's plane: an interval along the line that the two planes share. */
  from: f64;
  to: f64;
  hash: u64;

  /** 0 if it is within `flush`. @inline */
  height(point: Vec3, flush: f64): f64 {
    const height = this.dot(point) - this.offset;
    return abs(height) > flush ? height : 0;
  }
}

function haveOppositeSigns(a: f64, b: f64): bool {
  return lesser(a, b) < 0 && greater(a, b) > 0;
}

/** Where a polygon meets a plane, as the interval from x to y along a line in that plane. */
function traceOf(piece: Piece, plane: Cutter, flush: f64, along: Vec3): Vec3 {
  const interval = vector(Infinity, -Infinity, 0);
  let tail = piece.corner(piece.count - 1);
  for (let k: u32 = 0; k < piece.count; tail = piece.corner(k++)) {
    const start = plane.height(tail, flush);
    const end = plane.height(piece.corner(k), flush);
    if (start !== 0 && !haveOppositeSigns(start, end)) continue;
    let place = along.dot(tail);
    if (start !== 0) place += (along.dot(piece.corner(k)) - place) * (start / (start - end));
    interval.set(lesser(interval.x, place), greater(interval.y, place), 0);
  }
  return interval;
}

@unmanaged
class Trimmer {
  /** Faces that are this close are flush. */
  rounding: f64;
  noise: f64;
  instance: MeshInstance;
  cursor: ElementCursor;
  /** The plane of the triangle that is being trimmed, and its id. */
  plane: Cutter;
  id: u32;
  cutters: usize;
  /** A stack of pieces. */
  waiting: usize;
  waitingCount: u32;
  splitsLeft: u32;
  out: usize;
  capacity: u32;
  count: u32;

  /** @inline */
  cutter(index: u32): Cutter {
    return changetype<Cutter>(this.cutters + index * offsetof<Cutter>());
  }

  /** Step 2. Lists the triangles near one that meet its plane in a segment, and returns how many there are. */
  listCutters(triangle: Triangle): u32 {
    const near = changetype<Piece>(takeBytes(PIECE_BYTES));
    const corners = changetype<Triangle>(near.corner(0));
    const mark = scratchMark();
    let count: u32 = 0;
    near.count = 3;
    startNear(this.cursor, triangle, this.rounding);
    // The tests below cost less than the fine culling that might spare them.
    for (this.cursor.culler.steps = 0; this.cursor.next(); rewind(mark)) {
      const cutter = this.cutter(count);
      this.instance.loadTriangle(this.cursor.element, corners);
      let low: f64 = Infinity;
      let high: f64 = -Infinity;
      for (let k: u32 = 0; k < 3; k++) {
        const height = this.plane.height(near.corner(k), this.rounding);
        low = lesser(low, height);
        high = greater(high, height);
      }
      if (low > 0 || high < 0 || low === high || !unitNormal(corners, cutter)) continue;
      const along = cross(this.plane, cutter);
      if (!along.normalize()) continue;
      const trace = traceOf(near, this.plane, this.rounding, along);
      cutter.offset = cutter.dot(corners.a);
      cutter.from = trace.x;
      cutter.to = trace.y;
      cutter.hash = hashCombine(0, this.cursor.id);
      count += u32(trace.y - trace.x > this.noise);
    }
    return count;
  }

  cuts(cutter: Cutter, piece: Piece): bool {
    let low: f64 = 0;
    let high: f64 = 0;
    for (let k: u32 = 0; k < piece.count; k++) {
      const height = cutter.height(piece.corner(k), this.noise);
      low = lesser(low, height);
      high = greater(high, height);
    }
    if (low === 0 || high === 0) return false;
    const trace = traceOf(piece, cutter, this.noise, cross(this.plane, cutter).toUnit());
    return lesser(trace.y, cutter.to) - greater(trace.x, cutter.from) > this.noise;
  }

  /**
   * Moves a piece's cutters to the front of the list, and returns the one of the least hash. That only reorders the
   * cutters of the pieces that wait, since each of those has at least as many.
   */
  narrowCutters(piece: Piece): Cutter | null {
    const spare = take<Cutter>();
    const mark = scratchMark();
    let best: Cutter | null = null;
    let count: u32 = 0;
    for (let index: u32 = 0; index < piece.cutterCount; index++, rewind(mark)) {
      const cutter = this.cutter(index);
      if (!this.cuts(cutter, piece)) continue;
      const front = this.cutter(count++);
      copyCutter(spare, front);
      copyCutter(front, cutter);
      copyCutter(cutter, spare);
      if (!best || front.hash < best.hash) best = front;
    }
    piece.cutterCount = count;
    return best;
  }

  pushEmpty(cutterCount: u32): Piece {
    const piece = changetype<Piece>(this.waiting + PIECE_BYTES * this.waitingCount++);
    piece.count = 0;
    piece.cutterCount = cutterCount;
    return piece;
  }

  /** Step 3, by Sutherland-Hodgman clipping to either side. */
  split(piece: Piece, cutter: Cutter): void {
    const above = this.pushEmpty(piece.cutterCount);
    const below = this.pushEmpty(piece.cutterCount);
    if (piece.count >= MAX_CORNERS) {
      for (let k: u32 = 0; k <= piece.count / 2; k++) above.append(piece.corner(k));
      for (let k = piece.count / 2; k <= piece.count; k++) below.append(piece.corner(k % piece.count));
      return;
    }
    let tail = piece.corner(piece.count - 1);
    for (let k: u32 = 0; k < piece.count; tail = piece.corner(k++)) {
      const start = cutter.height(tail, this.noise);
      const end = cutter.height(piece.corner(k), this.noise);
      if (start >= 0) above.append(tail);
      if (start <= 0) below.append(tail);
      if (!haveOppositeSigns(start, end)) continue;
      const crossing = lerpPoint(tail, piece.corner(k), start / (start - end));
      above.append(crossing);
      below.append(crossing);
    }
  }

  /** Whether the shell of the trimmed triangle has a face back to back with it at a point: it is a thin wall there. */
  isThinWall(point: Vec3): bool {
    const solidity = solidityOf(this.instance.shape);
    const corners = take<Triangle>();
    const normal = take<Vec3>();
    for (const cursor = this.cursor.aroundPoint(point, 2 * this.rounding); cursor.next(); ) {
      if (solidity.shells.at(cursor.id) !== solidity.shells.at(this.id)) continue;
      this.instance.loadTriangle(cursor.element, corners);
      if (unitNormal(corners, normal) && normal.dot(this.plane) < 0) return true;
    }
    return false;
  }

  /** Step 4. The two points are far enough off to bridge the gap that rounding leaves between flush faces. */
  isExposed(piece: Piece): bool {
    const centre = take<Vec3>().copy(piece.corner(0));
    for (let k: u32 = 1; k < piece.count; k++) centre.copy(lerpPoint(centre, piece.corner(k), 1 / f64(k + 1)));
    const solidity = solidityOf(this.instance.shape);
    const isFrontInside = encloses(this.instance, plusScaled(centre, this.plane, this.rounding));
    if (!isFrontInside && !solidity.hasHollowShells) return true;
    if (isFrontInside !== encloses(this.instance, plusScaled(centre, this.plane, -this.rounding))) return true;
    if (isFrontInside) return false;
    if (this.isThinWall(centre)) return true;
    solidity.hasStrayFaces = true;
    return false;
  }

  writeFan(piece: Piece): void {
    for (let k: u32 = 2; k < piece.count; k++) {
      if (this.count++ >= this.capacity) continue;
      const triangle = triangleAt(this.out, this.count - 1);
      triangle.a.copy(piece.corner(0));
      triangle.b.copy(piece.corner(k - 1));
      triangle.c.copy(piece.corner(k));
    }
  }

  /** Writes what is exposed of a triangle, and returns whether that is all of it. */
  trim(triangle: Triangle): bool {
    // A triangle without area lies along the edges of others.
    if (!unitNormal(triangle, this.plane)) return true;
    this.plane.offset = this.plane.dot(triangle.a);
    this.pushEmpty(this.listCutters(triangle)).setTriangle(triangle);
    const piece = changetype<Piece>(takeBytes(PIECE_BYTES));
    const firstWritten = this.count;
    let isWhole = true;
    for (const mark = scratchMark(); this.waitingCount > 0; rewind(mark)) {
      memory.copy(changetype<usize>(piece), this.waiting + PIECE_BYTES * --this.waitingCount, PIECE_BYTES);
      const cutter = this.narrowCutters(piece);
      if (cutter && this.splitsLeft > 0 && this.waitingCount + 2 <= MAX_WAITING) {
        this.splitsLeft--;
        this.split(piece, cutter);
      } else if (cutter || this.isExposed(piece)) {
        this.writeFan(piece);
      } else {
        isWhole = false;
      }
    }
    if (isWhole) {
      this.count = firstWritten;
      piece.setTriangle(triangle);
      this.writeFan(piece);
    }
    return isWhole;
  }
}

function copyCutter(to: Cutter, from: Cutter): void {
  memory.copy(changetype<usize>(to), changetype<usize>(from), offsetof<Cutter>());
}

/** The stack of pieces, and a cutter for each triangle. */
export function exposedWorkspaceBytes(mesh: Mesh): f64 {
  return f64(MAX_WAITING * PIECE_BYTES) + f64(mesh.triangleCount) * f64(offsetof<Cutter>());
}

/** Steps 2 to 4. Writes up to `capacity` triangles in f64, and returns how many there are, or 0 if all is exposed. */
export function findExposed(mesh: Mesh, indices: U32Array, workspace: usize, out: usize, capacity: u32): u32 {
  const mark = scratchMark();
  const trimmer = take<Trimmer>();
  trimmer.rounding = roundingOf(mesh);
  trimmer.noise = HEIGHT_ERROR * greater(mesh.min.maxAbs(), mesh.max.maxAbs());
  trimmer.instance = takeUnposed(mesh);
  trimmer.cursor = takeElementCursor(trimmer.instance);
  trimmer.plane = take<Cutter>();
  trimmer.waiting = workspace;
  trimmer.cutters = workspace + MAX_WAITING * PIECE_BYTES;
  trimmer.waitingCount = 0;
  trimmer.splitsLeft = BASE_SPLITS + SPLITS_PER_TRIANGLE * mesh.triangleCount;
  trimmer.out = out;
  trimmer.capacity = capacity;
  trimmer.count = 0;
  const triangle = take<Triangle>();
  const loopMark = scratchMark();
  let isAllExposed = true;
  for (trimmer.id = 0; trimmer.id < mesh.triangleCount; trimmer.id++, rewind(loopMark)) {
    loadById(mesh, indices, trimmer.id, triangle);
    if (!trimmer.trim(triangle)) isAllExposed = false;
  }
  rewind(mark);
  return isAllExposed ? 0 : trimmer.count;
}

export function setExposed(mesh: Mesh, exposed: Mesh): void {
  mesh.exposed = changetype<usize>(exposed);
}

/**
 * A point's distance from the exposed surface, or Infinity if that is over `limit`. `distance` is that from any face,
 * and stands if the two agree to rounding, since the exposed mesh has computed corners.
 */
export function exposedDistance(instance: MeshInstance, point: Vec3, isInside: bool, distance: f64, limit: f64): f64 {
  const exposed = asMesh(instance.shape).exposed;
  if (!exposed) return distance;
  const hasStrayFaces = solidityOf(instance.shape).hasStrayFaces;
  // From outside, a buried face is never the nearest.
  if (!isInside && !hasStrayFaces) return distance;
  const mark = scratchMark();
  const noise = HEIGHT_ERROR * instance.coordinateBound;
  const search = takeNearestSearch(takeMeshInstanceOn(changetype<Mesh>(exposed), instance.pose, instance.pose));
  const depth = search.run(point, limit + noise) ? search.distance : Infinity;
  let stands = depth <= distance + noise;
  // A point on a stray face counts as inside, but has no depth. The ball of radius `depth` about it is all outside, so
  // any point of that tells. This one is in a direction that no model's face is likely to contain.
  if (!stands && isInside && hasStrayFaces)
    stands = !encloses(instance, plusScaled(point, vector(0.31, 0.43, 0.59), lesser(depth, limit)));
  rewind(mark);
  return stands ? distance : depth;
}
