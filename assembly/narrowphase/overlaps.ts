// A sample of what overlaps when body A is moved by a translation: a few pairs of convex pieces, or else a point of one
// body that a solid mesh of the other encloses. push-out.ts searches with it.
//
// The moves at which two pieces overlap form a convex set, their Minkowski difference. For any unit direction n, that
// set lies in the half-space n · move ≤ -gap(n), where gap(n) is the pieces' gap along n before the move. The "skin" is
// a small gap that a move aims to leave. Pieces within a quarter of it count as overlapping.

import { MeshInstance, takeMeshInstance } from "../bvh/mesh-instance";
import { ConvexDistance, takeConvexDistance } from "../convex/distance";
import { gapAlong, Piece, takePiece } from "../convex/piece";
import { greater, lesser, ROUNDOFF } from "../math/scalar";
import { minus, plus, plusScaled, Triangle, times, Vec3, vector } from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { takeElementCursor } from "../mesh/element-cursor";
import { mayBeSurface } from "../mesh/joined-meshes";
import { visitNearPairs } from "../mesh/near-pairs";
import { Neighbours, noBody, noNeighbours } from "../mesh/neighbours";
import { encloses } from "../mesh/parity";
import { findEnclosure } from "../mesh/voxel-interior";
import { APART, intersectSegmentTriangle, SegmentHit } from "../primitives/segment-triangle";
import { hasCorner } from "../primitives/triangle-triangle";
import { Aabb } from "../shape/aabb";
import { Body, coordinateBoundOf, sizeOfBody, takeBody } from "../shape/shape";
import { takeStaticPairs } from "./body-pairs";
import { takeOrderedPair } from "./ordered-pair";

const MAX_PAIRS: u32 = 8;
/** The least skin, over the coordinates. A quarter of it is four times the error of a gap (convex/minkowski.ts). */
const SKIN_ERROR: f64 = 256 * ROUNDOFF;
/** The skin of points at the origin, whose coordinates give no scale. Its square does not underflow. */
const MIN_SKIN: f64 = 1e-150;
const MAX_NEWTON_STEPS = 8;
/** A point that would leave a solid through a hole moves on by this fraction of the solid's size. */
const HOLE_STEP: f64 = 1.0 / 16;

/** A copy of a body, translated. */
export function takeMovedBody(body: Body, move: Vec3): Body {
  const moved = takeBody().copy(body);
  moved.pose.translation.addScaled(move, 1);
  return moved;
}

/** As a Vec3, it is the translation of A's piece before any move. */
@unmanaged
export class OverlapPair extends Vec3 {
  skin: f64;
  a: Piece;
  b: Piece;

  /** A's piece after a move. */
  place(direction: Vec3, length: f64): Piece {
    this.a.pose.translation.copy(this).addScaled(direction, length);
    return this.a;
  }

  /** Any move whose height along the unit normal is at least this leaves the pieces a skin apart. */
  clearingHeight(normal: Vec3): f64 {
    return this.skin - gapAlong(this.place(normal, 0), this.b, normal);
  }

  /**
   * How far A must go along a unit direction to clear the pair, by Newton's method from the far side. Every iterate
   * clears it, so the search ends early once it is below `enough`.
   */
  exitLength(direction: Vec3, enough: f64, gap: ConvexDistance): f64 {
    let length = this.clearingHeight(direction);
    for (let step = 0; step < MAX_NEWTON_STEPS && length > enough; step++) {
      gap.measure(this.place(direction, length), this.b);
      const slope = gap.normal.dot(direction);
      if (!gap.coresApart || gap.distance < 2 * this.skin || !(slope > 0)) break;
      length = lesser(length, this.clearingHeight(gap.normal) / slope);
    }
    return length;
  }
}

@unmanaged
export class Overlaps {
  a: Body;
  b: Body;
  /** The meshes and flat-faced solids among these count as part of B. */
  neighbours: Neighbours;
  leastSkin: f64;
  countsInside: bool;
  gap: ConvexDistance;
  /** MAX_PAIRS addresses of OverlapPair records. */
  pairs: usize;
  count: u32;
  /** If there is no pair but this is set, `solid` encloses `point`. `solidIsA` tells which of them moves. */
  isEnclosed: bool;
  solidIsA: bool;
  solid: Body;
  point: Vec3;
  // The current move and pair of children.
  move: Vec3;
  origin: Vec3;
  skin: f64;
  meshA: MeshInstance;
  meshB: MeshInstance;

  pair(index: u32): OverlapPair {
    return load<OverlapPair>(this.pairs + index * sizeof<usize>());
  }

  /** Keeps the next free pair, whose pieces are loaded, if they overlap. Returns whether there is room for another. */
  keepIfOverlapping(): bool {
    const pair = this.pair(this.count);
    pair.skin = greater(this.skin, SKIN_ERROR * (pair.a.coordinateBound() + pair.b.coordinateBound()));
    if (this.gap.measure(pair.a, pair.b, pair.skin) > 0.25 * pair.skin) return true;
    pair.setDifference(pair.a.pose.translation, this.move);
    return ++this.count < MAX_PAIRS;
  }

  visitPair(elementA: u32, elementB: u32): bool {
    const corners = take<Triangle>();
    const pair = this.pair(this.count);
    this.meshA.loadPiece(elementA, this.origin, corners, pair.a).isHalfSpace = false;
    this.meshB.loadPiece(elementB, this.origin, corners, pair.b).isHalfSpace = false;
    return this.keepIfOverlapping();
  }

  testPoint(point: Vec3, solid: Body, instance: MeshInstance, solidIsA: bool): void {
    if (!this.isEnclosed && encloses(instance, point)) this.setEnclosed(point, solid, solidIsA);
  }

  setEnclosed(point: Vec3, solid: Body, solidIsA: bool): void {
    this.isEnclosed = true;
    this.solidIsA = solidIsA;
    this.solid.copy(solid);
    this.point.copy(point);
  }

  /** The surfaces are apart, so each shell of `mesh` is wholly inside `solid` or wholly outside. */
  testShells(mesh: MeshInstance, solid: Body, instance: MeshInstance, solidIsA: bool): void {
    const shape = instance.shape;
    if (!shape.isSolid) return;
    const half = times(minus(shape.max, shape.min), 0.5);
    const bounds = takePiece().setBox(solid.pose, plus(shape.min, half), half, this.origin);
    const cursor = takeElementCursor(mesh).aroundPiece(bounds, this.origin, vector(0, 0, 0), 0, false);
    const corners = take<Triangle>();
    const tested = vector(NaN, NaN, NaN);
    while (!this.isEnclosed && cursor.next()) {
      mesh.loadCorners(cursor.element, corners);
      if (!hasCorner(corners, tested)) this.testPoint(tested.copy(corners.a), solid, instance, solidIsA);
    }
  }

  /** Voxels always count with their inside. */
  addChildren(a: Body, b: Body, travel: f64): void {
    this.addPairs(a, b, travel);
    if (this.count > 0 || this.isEnclosed) return;
    const enclosure = findEnclosure(a, b);
    if (enclosure !== null) this.setEnclosed(enclosure, enclosure.isInA ? a : b, enclosure.isInA);
  }

  addPairs(a: Body, b: Body, travel: f64): void {
    const ordered = takeOrderedPair(a, b);
    const origin = ordered.origin;
    this.origin = origin;
    this.skin = greater(this.leastSkin, SKIN_ERROR * (coordinateBoundOf(a) + this.move.maxAbs()) + MIN_SKIN);
    if (ordered.hasTwoSets) {
      this.meshA = takeMeshInstance(a);
      this.meshB = takeMeshInstance(b);
      visitNearPairs<Overlaps>(this, this.meshA, this.meshB, 0.25 * this.skin);
      if (this.count > 0 || !this.countsInside) return;
      this.testShells(this.meshA, b, this.meshB, false);
      this.testShells(this.meshB, a, this.meshA, true);
    } else if (ordered.hasSet) {
      const mesh = takeMeshInstance(ordered.second);
      const convex = ordered.loadPiece(ordered.first, travel, takePiece());
      const cursor = takeElementCursor(mesh).aroundPiece(convex, origin, vector(0, 0, 0), this.skin, false);
      const corners = take<Triangle>();
      while (this.count < MAX_PAIRS && cursor.next()) {
        const pair = this.pair(this.count);
        ordered.loadPiece(ordered.first, travel, ordered.isSwapped ? pair.b : pair.a);
        mesh.loadPiece(cursor.element, origin, corners, ordered.isSwapped ? pair.a : pair.b).isHalfSpace = false;
        this.keepIfOverlapping();
      }
      if (this.count > 0 || !this.countsInside || convex.isHalfSpace) return;
      this.testPoint(plus(convex.centre(), origin), ordered.second, mesh, ordered.isSwapped);
    } else {
      ordered.loadPiece(a, travel, this.pair(this.count).a);
      ordered.loadPiece(b, travel, this.pair(this.count).b);
      this.keepIfOverlapping();
    }
  }

  addNeighbours(moved: Body): void {
    const neighbours = this.neighbours;
    neighbours.start(neighbours, take<Aabb>().setAround(moved).grow(this.leastSkin), vector(0, 0, 0));
    for (const mark = scratchMark(); this.count < MAX_PAIRS; rewind(mark)) {
      const body = neighbours.next(neighbours);
      if (body === noBody()) return;
      if (mayBeSurface(body, this.a)) this.addChildren(moved, body, 0);
    }
  }

  /** Samples the overlaps after a move, and returns whether there is any. The pairs hold for moves up to `reach` long. */
  find(move: Vec3, reach: f64): bool {
    const start = scratchMark();
    const moved = takeMovedBody(this.a, move);
    const pairs = takeStaticPairs(moved, this.b, this.leastSkin, 0, false);
    this.move = move;
    this.count = 0;
    this.isEnclosed = false;
    for (const mark = scratchMark(); this.count < MAX_PAIRS && pairs.next(); rewind(mark)) {
      this.addChildren(pairs.a, pairs.b, reach + move.length());
    }
    if (this.neighbours !== noNeighbours()) this.addNeighbours(moved);
    rewind(start);
    return this.count > 0 || this.isEnclosed;
  }

  /** How far the enclosed point can go on, as A moves along a unit direction, before it meets the solid's surface. */
  lengthInside(direction: Vec3): f64 {
    const mark = scratchMark();
    const size = sizeOfBody(this.solid);
    const mesh = takeMeshInstance(this.solid);
    // No chord is longer than the three sides of the bounds together.
    const travel = times(direction, this.solidIsA ? -3 * size : 3 * size);
    const end = plusScaled(this.point, travel, 1);
    const corners = take<Triangle>();
    const hit = take<SegmentHit>();
    const cursor = takeElementCursor(mesh).aroundSegment(this.point, end, SKIN_ERROR * mesh.coordinateBound);
    let time: f64 = Infinity;
    while (cursor.next()) {
      mesh.loadTriangle(cursor.element, corners);
      if (intersectSegmentTriangle(this.point, end, corners, hit) !== APART) time = lesser(time, hit.time);
    }
    rewind(mark);
    return size * (time <= 1 ? 3 * time : HOLE_STEP) + SKIN_ERROR * mesh.coordinateBound;
  }

  /** The sample is of the move of `length` along a unit direction. Returns the next length that may be free. */
  nextLength(direction: Vec3, length: f64): f64 {
    if (this.count === 0) return length + this.lengthInside(direction);
    let next = length;
    for (let i: u32 = 0; i < this.count; i++) {
      const pair = this.pair(i);
      next = greater(greater(next, length + pair.skin), pair.exitLength(direction, next, this.gap));
    }
    return next;
  }
}

/** With `countsInside`, the bindings must have found out which meshes are solid. */
export function takeOverlaps(a: Body, b: Body, leastSkin: f64, countsInside: bool): Overlaps {
  const overlaps = take<Overlaps>();
  overlaps.a = a;
  overlaps.b = b;
  overlaps.neighbours = noNeighbours();
  overlaps.leastSkin = leastSkin;
  overlaps.countsInside = countsInside;
  overlaps.gap = takeConvexDistance();
  overlaps.solid = takeBody();
  overlaps.point = take<Vec3>();
  overlaps.pairs = takeBytes(MAX_PAIRS * sizeof<usize>());
  for (let i: u32 = 0; i < MAX_PAIRS; i++) {
    const pair = take<OverlapPair>();
    pair.a = takePiece();
    pair.b = takePiece();
    store<OverlapPair>(overlaps.pairs + i * sizeof<usize>(), pair);
  }
  return overlaps;
}
