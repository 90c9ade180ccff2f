// The pairs of triangles in which a mesh intersects itself. A shared vertex or edge does not count, as in CGAL,
// Polygon_mesh_processing/self_intersections.h. Vertices at one position share a "welded" number.
// 1. Traverse the BVH against itself, for the pairs of leaves, and then of triangles, whose AABBs overlap. In a mesh
//    of thin triangles, cull by OBBs too, and the parts of one fan by their directions from its apex (fan-bounds.ts).
// 2. Nearly all of those are neighbours. Project them along a coordinate axis, and cull a pair if an edge of one has
//    the other outside it, but for shared corners. This is a 2D separating axis test in f32, four pairs at a time.
// 3. Decide the rest with the exact test in primitives/neighbours.ts.

import { overlapWithSlot } from "../bvh/aabb-pairs";
import { CORNER_A, CORNER_B, CORNER_C, PACKET_BYTES } from "../bvh/element-set";
import { gather } from "../bvh/elements";
import { EMPTY, elementAt, LEAF_STEP, leafSize, NO_ELEMENT, usedLanes } from "../bvh/link";
import { MeshInstance } from "../bvh/mesh-instance";
import { LANE_BYTES, NODE_BYTES, ROW_BYTES, sizesOn } from "../bvh/node";
import { ORIENTED_BYTES, overlappingOrientedBoxes } from "../bvh/oriented-boxes";
import { takeSelfTraversal, traverseSelf } from "../bvh/pair-traversal";
import { fitTriangleAabbs } from "../bvh/refit";
import { takeRelativeTransform } from "../bvh/relative-transform";
import { asMesh, Mesh } from "../bvh/sources/mesh";
import { takeVolumeMap, VolumeMap, volumeOffset } from "../bvh/volumes";
import { abs4, add4, loadSplat, max4, mul4, sub4, sumOfLanes } from "../math/lanes";
import { dominantAxis, nextMod3, ROUNDOFF_F32 } from "../math/scalar";
import { takeVec3x4, vec3x4At } from "../math/vec3x4";
import { List, pairKey } from "../memory/list";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { neighboursIntersect } from "../primitives/neighbours";
import { APEXES, NO_APEX } from "./fan-bounds";
import { PairCollector } from "./intersections";

/**
 * U is one f32 rounding, 2^-24.
 * With coordinates up to R and differences up to L ≤ 2R, a difference is off by at most 4UR. An area of two products
 * is then off by 16URL + 32U²R², and by 12URL more from its own three roundings. This is the multiple of R (L + UR).
 */
const AREA_ERROR: f32 = 32 * ROUNDOFF_F32;
/** Covers underflow. The BVH's coordinates lie within ±1, so this is relative. */
const UNDERFLOW_ERROR: f32 = 1e-30;

/** A bit for each child of `node` that overlaps the AABB at `slot`. @inline */
function overlappingChildren(slot: usize, node: usize): u32 {
  return i32x4.bitmask(overlapWithSlot(node, slot));
}

/** The 2D cross product. @inline */
function area(firstU: v128, firstV: v128, secondU: v128, secondV: v128): v128 {
  return sub4(mul4(firstU, secondV), mul4(firstV, secondU));
}

/** What steps 1 and 2 need of a leaf, with a lane for each triangle. */
@unmanaged
class CachedLeaf {
  // The welded numbers of the three corners.
  vertexA: v128;
  vertexB: v128;
  vertexC: v128;
  link: u32;
  /** The axis along which the leaf's projected area is largest. */
  axis: u32;
  /** The corners, as nine f32x4 rows: x, y and z of each. */
  packet: usize;
  aabbs: usize;

  /** @inline */
  weldedRow(mesh: Mesh, corner: u32): v128 {
    const leaf = mesh.leaf(this.link);
    return i32x4(
      mesh.weldedVertex(mesh.unpackVertex(leaf, corner)),
      mesh.weldedVertex(mesh.unpackVertex(leaf + mesh.laneBytes, corner)),
      mesh.weldedVertex(mesh.unpackVertex(leaf + 2 * mesh.laneBytes, corner)),
      mesh.weldedVertex(mesh.unpackVertex(leaf + 3 * mesh.laneBytes, corner)),
    );
  }

  fill(mesh: Mesh, link: u32): void {
    const mark = scratchMark();
    const packet = this.packet;
    this.link = link;
    this.vertexA = this.weldedRow(mesh, 0);
    this.vertexB = this.weldedRow(mesh, 1);
    this.vertexC = this.weldedRow(mesh, 2);
    gather(mesh, link, packet);
    fitTriangleAabbs(packet, this.aabbs);
    const side = takeVec3x4().setDifference(vec3x4At(packet + CORNER_B), vec3x4At(packet + CORNER_A));
    const otherSide = takeVec3x4().setDifference(vec3x4At(packet + CORNER_C), vec3x4At(packet + CORNER_A));
    const normal = takeVec3x4().setCross(side, otherSide);
    this.axis = dominantAxis(sumOfLanes(abs4(normal.x)), sumOfLanes(abs4(normal.y)), sumOfLanes(abs4(normal.z)));
    rewind(mark);
  }
}

/** The size of a direct-mapped cache. Each leaf is paired with about ten others, mostly in close succession. */
const CACHED_LEAVES: u32 = 64;
const CACHED_LEAF_BYTES: u32 = u32(offsetof<CachedLeaf>()) + PACKET_BYTES + NODE_BYTES;

/** Four projected triangles, laid out like a packet. A corner's rows are u, v and its welded number. */
@unmanaged
class Projection {
  u(corner: u32): v128 {
    return v128.load(changetype<usize>(this) + corner * CORNER_B);
  }

  v(corner: u32): v128 {
    return v128.load(changetype<usize>(this) + corner * CORNER_B, ROW_BYTES);
  }

  vertex(corner: u32): v128 {
    return v128.load(changetype<usize>(this) + corner * CORNER_B, 2 * ROW_BYTES);
  }

  /** @inline */
  setCorner(corner: u32, u: v128, v: v128, vertex: v128): void {
    vec3x4At(changetype<usize>(this) + corner * CORNER_B).set(u, v, vertex);
  }

  /** Where a corner of `other` is surely outside an edge, or is one of its ends. Outside is positive. @inline */
  cornerIsClear(tail: u32, head: u32, edgeU: v128, edgeV: v128, other: Projection, corner: u32, error: v128): v128 {
    const vertex = other.vertex(corner);
    const isEnd = v128.or(i32x4.eq(vertex, this.vertex(tail)), i32x4.eq(vertex, this.vertex(head)));
    const side = area(sub4(other.u(corner), this.u(tail)), sub4(other.v(corner), this.v(tail)), edgeU, edgeV);
    return v128.or(f32x4.gt(side, error), isEnd);
  }

  /** `signs` reverses the edge where the triangle is clockwise. @inline */
  separates(tail: u32, head: u32, signs: v128, other: Projection, error: v128): v128 {
    const edgeU = v128.xor(sub4(this.u(head), this.u(tail)), signs);
    const edgeV = v128.xor(sub4(this.v(head), this.v(tail)), signs);
    const first = this.cornerIsClear(tail, head, edgeU, edgeV, other, 0, error);
    const second = this.cornerIsClear(tail, head, edgeU, edgeV, other, 1, error);
    return v128.and(v128.and(first, second), this.cornerIsClear(tail, head, edgeU, edgeV, other, 2, error));
  }

  /**
   * A bit for each lane in which an edge has all of `other` outside it, but for shared corners. This projection must
   * have area: then it is one to one, so the two triangles have nothing but those corners in common.
   */
  separatedLanes(other: Projection, error: v128): u32 {
    const u = this.u(0);
    const v = this.v(0);
    const whole = area(sub4(this.u(1), u), sub4(this.v(1), v), sub4(this.u(2), u), sub4(this.v(2), v));
    const signs = v128.xor(whole, abs4(whole));
    const firstTwo = v128.or(this.separates(0, 1, signs, other, error), this.separates(1, 2, signs, other, error));
    const some = v128.or(firstTwo, this.separates(2, 0, signs, other, error));
    return i32x4.bitmask(v128.and(some, f32x4.gt(abs4(whole), error)));
  }
}

@unmanaged
class SelfPairFinder extends PairCollector {
  mesh: Mesh;
  /** For a mesh of thin triangles: its fans, and the identity as a map for its OBBs. Otherwise `fans` is 0. */
  fans: usize;
  map: VolumeMap;
  cache: usize;
  projectionA: Projection;
  projectionB: Projection;

  /** @inline */
  isOrdered(): bool {
    return false;
  }

  bound(): f32 {
    return Infinity;
  }

  /** @inline */
  children(_nodeIsA: bool, slot: u32, node: u32, _keys: usize): u32 {
    const lanes = overlappingChildren(this.mesh.nodes + slot, this.mesh.nodes + node);
    return this.fans && lanes ? this.cullThin(slot, node, lanes) : lanes;
  }

  /** Those of the `lanes` that neither the directions from a common apex nor the OBBs rule out. */
  cullThin(slot: u32, node: u32, lanes: u32): u32 {
    const fans = this.fans;
    const apex = load<u32>(fans + slot, APEXES);
    const sharesApex = i32x4.eq(v128.load(fans + node, APEXES), i32x4.splat(apex));
    const apart = i32x4.bitmask(v128.andnot(sharesApex, overlapWithSlot(fans + node, fans + slot)));
    const kept = apex === NO_APEX ? lanes : lanes & ~apart;
    const boxes = this.mesh.orientedBoxes;
    const box = boxes + volumeOffset(slot, ORIENTED_BYTES);
    return kept
      ? kept & overlappingOrientedBoxes(this.map, this.map, box, boxes + volumeOffset(node, ORIENTED_BYTES))
      : 0;
  }

  cachedLeaf(index: u32): CachedLeaf {
    return changetype<CachedLeaf>(this.cache + index * CACHED_LEAF_BYTES);
  }

  /** Finds or fills a cache entry. Rather than evict the leaf `inUse`, it takes the spare one at the end. @inline */
  prepare(link: u32, inUse: u32): CachedLeaf {
    let leaf = this.cachedLeaf((link / LEAF_STEP) % CACHED_LEAVES);
    if (leaf.link === link) return leaf;
    if (leaf.link === inUse) leaf = this.cachedLeaf(CACHED_LEAVES);
    leaf.fill(this.mesh, link);
    return leaf;
  }

  decide(a: CachedLeaf, laneA: u32, b: CachedLeaf, laneB: u32): void {
    const first = elementAt(a.link, laneA);
    const second = elementAt(b.link, laneB);
    this.mesh.loadElement(first, this.triangleA);
    this.mesh.loadElement(second, this.triangleB);
    if (this.isDone() || !neighboursIntersect(this.triangleA, this.triangleB)) return;
    const idA = this.mesh.triangleId(first);
    const idB = this.mesh.triangleId(second);
    if (idA < idB) this.pairs.append(pairKey(idA, idB), first, second);
    else this.pairs.append(pairKey(idB, idA), second, first);
  }

  visitLeaves(linkA: u32, linkB: u32): void {
    const a = this.prepare(linkA, NO_ELEMENT);
    const b = this.prepare(linkB, linkA);
    const u = nextMod3(a.axis);
    const v = nextMod3(u);
    const projectionA = this.projectionA;
    const projectionB = this.projectionB;
    for (let corner: u32 = 0; corner < 3; corner++) {
      const rows = a.packet + corner * CORNER_B;
      const vertices = v128.load(changetype<usize>(a) + corner * ROW_BYTES);
      projectionA.setCorner(corner, v128.load(rows + u * ROW_BYTES), v128.load(rows + v * ROW_BYTES), vertices);
    }
    const sizes = max4(sizesOn(a.aabbs, u, false), sizesOn(a.aabbs, v, false));
    const extent = max4(abs4(projectionA.u(0)), abs4(projectionA.v(0)));
    for (let laneB: u32 = 0; laneB < leafSize(linkB); laneB++) {
      const slot = b.aabbs + laneB * LANE_BYTES;
      let lanes = overlappingChildren(slot, a.aabbs) & (linkA === linkB ? (1 << laneB) - 1 : usedLanes(linkA));
      if (!lanes) continue;
      for (let corner: u32 = 0; corner < 3; corner++) {
        const rows = b.packet + corner * CORNER_B + laneB * LANE_BYTES;
        const vertex = loadSplat(changetype<usize>(b) + corner * ROW_BYTES + laneB * LANE_BYTES);
        projectionB.setCorner(corner, loadSplat(rows + u * ROW_BYTES), loadSplat(rows + v * ROW_BYTES), vertex);
      }
      // The AABBs overlap, so their two sizes bound the L of AREA_ERROR. Their padding stands for the UR.
      const span = add4(sizes, max4(sizesOn(slot, u, true), sizesOn(slot, v, true)));
      const error = add4(mul4(mul4(add4(extent, span), span), f32x4.splat(AREA_ERROR)), f32x4.splat(UNDERFLOW_ERROR));
      lanes &= ~projectionA.separatedLanes(projectionB, error);
      if (lanes) lanes &= ~projectionB.separatedLanes(projectionA, error);
      for (; lanes; lanes &= lanes - 1) this.decide(a, ctz(lanes), b, laneB);
    }
  }
}

/**
 * Appends a subtree's pairs (see `traverseSelf`), until there are no more or `enough`. The mesh must be welded, and
 * unless `fans` is 0 it must have OBBs.
 */
export function findSelfPairs(instance: MeshInstance, fans: usize, pairs: List, enough: u32, subtree: u32): void {
  const mesh = asMesh(instance.shape);
  const finder = take<SelfPairFinder>();
  finder.mesh = mesh;
  finder.fans = fans;
  if (fans) finder.map = takeVolumeMap(takeRelativeTransform(instance, instance, 0));
  finder.collectInto(pairs, enough);
  finder.cache = takeBytes((CACHED_LEAVES + 1) * CACHED_LEAF_BYTES);
  for (let index: u32 = 0; index <= CACHED_LEAVES; index++) {
    const leaf = finder.cachedLeaf(index);
    leaf.link = EMPTY;
    leaf.packet = changetype<usize>(leaf) + offsetof<CachedLeaf>();
    leaf.aabbs = leaf.packet + PACKET_BYTES;
  }
  finder.projectionA = changetype<Projection>(takeBytes(PACKET_BYTES));
  finder.projectionB = changetype<Projection>(takeBytes(PACKET_BYTES));
  traverseSelf<SelfPairFinder>(finder, takeSelfTraversal(mesh), mesh.nodeCount, subtree);
}
