// The pairs of triangles in which two placed meshes meet.
import { add4, mul4, spread4, sub4 } from "../math/lanes";
import { Triangle } from "../math/vector";
import { List, pairKey } from "../memory/list";
import { take, takeBytes } from "../memory/scratch";
import { trianglesMeet } from "../primitives/triangle-triangle";
import { Mapping, overlappingChildren, Relation, takeMapping, takeRelation } from "../tree/mapping";
import { CORNER_A, CORNER_B, CORNER_C, gather, PACKET_BYTES } from "../tree/mesh";
import {
  AXIS_BYTES,
  BOX_SLACK,
  CROWN,
  LANE_BYTES,
  leafSize,
  liveLanes,
  MAX_X,
  MIN_X,
  NODE_BYTES,
  ROW_BYTES,
  triangleId,
  triangleIn,
  WIDTH,
} from "../tree/node";
import { ORIENTED_BYTES, overlappingOrientedBoxes } from "../tree/oriented-boxes";
import { takePairWalk, walkPairs } from "../tree/pairs";
import { Placement } from "../tree/placement";
import { highestCorner, lowestCorner } from "../tree/refit";
import { overlappingSpheres, SPHERES_BYTES } from "../tree/spheres";
import { stretchOf, takeVolumeMap, VolumeMap, volumeOffset } from "../tree/volumes";

/** @inline */
function turnCorner(mapping: Mapping, corner: usize): void {
  const x = v128.load(corner);
  const y = v128.load(corner, ROW_BYTES);
  const z = v128.load(corner, 2 * ROW_BYTES);
  v128.store(corner, mapping.turn(0, x, y, z));
  v128.store(corner, mapping.turn(1, x, y, z), ROW_BYTES);
  v128.store(corner, mapping.turn(2, x, y, z), 2 * ROW_BYTES);
}

/** @inline */
function overlapOnAxis(low: v128, high: v128, slot: usize): v128 {
  return v128.and(f32x4.le(spread4(slot + MIN_X), high), f32x4.le(low, spread4(slot + MAX_X)));
}

@unmanaged
class PairFinder {
  /** What B's triangles' boxes need on each axis to be safe in A's frame: B's shift, less and plus a margin. */
  lowShift: v128;
  highShift: v128;
  a: Placement;
  b: Placement;
  nodesA: usize;
  nodesB: usize;
  aToB: Mapping;
  bToA: Mapping;
  /** An entry is the pair's key and the addresses of its two triangles. */
  pairs: List;
  enough: u32;
  packetA: usize;
  packetB: usize;
  boxesB: usize;
  triangleA: Triangle;
  triangleB: Triangle;

  /** @inline */
  isOrdered(): bool {
    return false;
  }

  isDone(): bool {
    return this.pairs.count >= this.enough;
  }

  bound(): f32 {
    return Infinity;
  }

  /** @inline */
  children(nodeIsA: bool, slot: u32, node: u32, _keys: usize): u32 {
    return overlappingChildren(
      select(this.bToA, this.aToB, nodeIsA),
      select(this.aToB, this.bToA, nodeIsA),
      select(this.nodesB, this.nodesA, nodeIsA) + slot,
      select(this.nodesA, this.nodesB, nodeIsA) + node,
    );
  }

  /** @inline */
  storeBoxesB(axis: u32): void {
    const row = this.packetB + axis * ROW_BYTES;
    const shifts = changetype<usize>(this) + axis * LANE_BYTES;
    const boxes = this.boxesB + axis * AXIS_BYTES;
    v128.store(boxes, add4(lowestCorner(row), spread4(shifts + offsetof<PairFinder>("lowShift"))), MIN_X);
    v128.store(boxes, add4(highestCorner(row), spread4(shifts + offsetof<PairFinder>("highShift"))), MAX_X);
  }

  /** Bit WIDTH × laneB + laneA is set where the two triangles' boxes meet in A's frame. @inline */
  candidates(linkA: u32, linkB: u32): u32 {
    const packetA = this.packetA;
    gather(this.a.mesh, this.a.mesh.leaf(linkA), packetA);
    gather(this.b.mesh, this.b.mesh.leaf(linkB), this.packetB);
    turnCorner(this.bToA, this.packetB + CORNER_A);
    turnCorner(this.bToA, this.packetB + CORNER_B);
    turnCorner(this.bToA, this.packetB + CORNER_C);
    this.storeBoxesB(0);
    this.storeBoxesB(1);
    this.storeBoxesB(2);
    const lowX = lowestCorner(packetA);
    const lowY = lowestCorner(packetA + ROW_BYTES);
    const lowZ = lowestCorner(packetA + 2 * ROW_BYTES);
    const highX = highestCorner(packetA);
    const highY = highestCorner(packetA + ROW_BYTES);
    const highZ = highestCorner(packetA + 2 * ROW_BYTES);
    let candidates: u32 = 0;
    for (let laneB: u32 = 0; laneB < WIDTH; laneB++) {
      const slot = this.boxesB + laneB * LANE_BYTES;
      const onXY = v128.and(overlapOnAxis(lowX, highX, slot), overlapOnAxis(lowY, highY, slot + AXIS_BYTES));
      candidates |= i32x4.bitmask(v128.and(onXY, overlapOnAxis(lowZ, highZ, slot + 2 * AXIS_BYTES))) << (WIDTH * laneB);
    }
    return candidates & (liveLanes(linkA) * 0x1111) & ((1 << (WIDTH * leafSize(linkB))) - 1);
  }

  visitLeaves(linkA: u32, linkB: u32): void {
    const leafA = this.a.mesh.leaf(linkA);
    const leafB = this.b.mesh.leaf(linkB);
    for (let pairs = this.candidates(linkA, linkB); pairs; pairs &= pairs - 1) {
      const laneA = ctz(pairs) % WIDTH;
      const laneB = ctz(pairs) / WIDTH;
      this.a.loadTriangle(triangleIn(leafA, laneA), this.triangleA);
      this.b.loadTriangle(triangleIn(leafB, laneB), this.triangleB);
      if (!trianglesMeet(this.triangleA, this.triangleB)) continue;
      const key = pairKey(triangleId(leafA, laneA), triangleId(leafB, laneB));
      this.pairs.append(key, u32(triangleIn(leafA, laneA)), u32(triangleIn(leafB, laneB)));
      if (this.isDone()) return;
    }
  }
}

/** Prunes with oriented boxes or with spheres, and leaves the rest to a PairFinder. */
@unmanaged
class VolumeFinder {
  finder: PairFinder;
  volumesA: usize;
  volumesB: usize;
  aToB: VolumeMap;
  bToA: VolumeMap;
  hasSpheres: bool;

  /** @inline */
  isOrdered(): bool {
    return false;
  }

  isDone(): bool {
    return this.finder.isDone();
  }

  bound(): f32 {
    return Infinity;
  }

  /** @inline */
  children(nodeIsA: bool, slot: u32, node: u32, keys: usize): u32 {
    const toNode = select(this.bToA, this.aToB, nodeIsA);
    const ofSlot = select(this.volumesB, this.volumesA, nodeIsA);
    const ofNode = select(this.volumesA, this.volumesB, nodeIsA);
    if (this.hasSpheres) {
      const sphere = ofSlot + volumeOffset(slot, SPHERES_BYTES);
      return overlappingSpheres(toNode, sphere, ofNode + volumeOffset(node, SPHERES_BYTES));
    }
    // The tree's own boxes are cheaper, and are the tighter ones where the surface folds.
    const lanes = this.finder.children(nodeIsA, slot, node, keys);
    if (lanes === 0) return 0;
    const toSlot = select(this.aToB, this.bToA, nodeIsA);
    const box = ofSlot + volumeOffset(slot, ORIENTED_BYTES);
    return lanes & overlappingOrientedBoxes(toNode, toSlot, box, ofNode + volumeOffset(node, ORIENTED_BYTES));
  }

  visitLeaves(linkA: u32, linkB: u32): void {
    this.finder.visitLeaves(linkA, linkB);
  }
}

/** A sphere from the other frame grows by the longest way that it is stretched. Beyond this ratio, boxes prune. */
const MAX_SPHERE_DISTORTION: f64 = 4;

/** Null unless both meshes have the same other volumes, and the maps suit them. */
function takeVolumeFinder(finder: PairFinder, aToB: Relation, bToA: Relation): VolumeFinder | null {
  const a = finder.a.mesh;
  const b = finder.b.mesh;
  const hasSpheres = a.spheres !== 0;
  const volumesA = hasSpheres ? a.spheres : a.orientedBoxes;
  const volumesB = hasSpheres ? b.spheres : b.orientedBoxes;
  if (volumesA === 0 || volumesB === 0 || !aToB.fitsF32() || !bToA.fitsF32()) return null;
  if (hasSpheres && stretchOf(aToB.map) * stretchOf(bToA.map) > MAX_SPHERE_DISTORTION) return null;
  const result = take<VolumeFinder>();
  result.finder = finder;
  result.volumesA = volumesA;
  result.volumesB = volumesB;
  result.aToB = takeVolumeMap(aToB);
  result.bToA = takeVolumeMap(bToA);
  result.hasSpheres = hasSpheres;
  return result;
}

/** Appends pairs until there are no more, or `enough`. */
export function findPairs(a: Placement, b: Placement, pairs: List, enough: u32, shareA: u32, shareB: u32): void {
  if (a.mesh.triangleCount === 0 || b.mesh.triangleCount === 0) return;
  const aToB = takeRelation(a, b, 0);
  const bToA = takeRelation(b, a, 0);
  if (!aToB.framesOverlap() || !bToA.framesOverlap()) return;
  const finder = take<PairFinder>();
  const mapping = takeMapping(bToA);
  finder.a = a;
  finder.b = b;
  finder.nodesA = a.mesh.nodes;
  finder.nodesB = b.mesh.nodes;
  finder.aToB = takeMapping(aToB);
  finder.bToA = mapping;
  finder.pairs = pairs;
  finder.enough = enough;
  finder.packetA = takeBytes(PACKET_BYTES);
  finder.packetB = takeBytes(PACKET_BYTES);
  finder.boxesB = takeBytes(NODE_BYTES);
  finder.triangleA = take<Triangle>();
  finder.triangleB = take<Triangle>();

  // Vertices have no slack of their own, so they get 16U of the whole of both frames, for their 7 roundings.
  const rowSums = add4(add4(mapping.magnitudes0, mapping.magnitudes1), add4(mapping.magnitudes2, f32x4.splat(1)));
  const margin = add4(mapping.margin, mul4(rowSums, f32x4.splat(BOX_SLACK)));
  finder.lowShift = mul4(sub4(mapping.shift, margin), f32x4.splat(0.5));
  finder.highShift = mul4(add4(mapping.shift, margin), f32x4.splat(0.5));
  const walk = takePairWalk(a.mesh, b.mesh, bToA.map);
  const volumeFinder = takeVolumeFinder(finder, aToB, bToA);
  if (!volumeFinder) walkPairs<PairFinder>(finder, walk, shareA, shareB);
  // The walk does not test the roots, and for a round mesh no sphere is tighter than the root's.
  else if (volumeFinder.children(true, CROWN, CROWN, walk.keys))
    walkPairs<VolumeFinder>(volumeFinder, walk, shareA, shareB);
}
