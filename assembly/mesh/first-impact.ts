// The first impact of two meshes whose vertices move on lines. Pairs of boxes are opened earliest first, and dropped
// once they can only touch after the best impact so far.
import { describeContact } from "../impact/contact";
import { MovingTriangles, takeMovingTriangles } from "../impact/path";
import { GAP_ERROR, ImpactSearch, RELATIVE_TOLERANCE, takeImpactSearch, trianglesImpact } from "../impact/solver";
import { greater, lesser } from "../math/scalar";
import { minus, plus, times, Vec3, vectorAt } from "../math/vector";
import {
  IMPACT_NORMAL,
  IMPACT_POINT,
  IMPACT_TIME,
  IMPACT_TRIANGLE_A,
  IMPACT_TRIANGLE_B,
  STATUS_HIT,
  STATUS_INITIAL,
  STATUS_MISS,
  STATUS_UNDECIDED,
} from "../memory/layout";
import { take, takeBytes } from "../memory/scratch";
import { setSlot, slotAddress } from "../memory/slots";
import { gather, PACKET_BYTES } from "../tree/mesh";
import { LANE_BYTES, leafSize, liveLanes, NODE_BYTES, pairKey, triangleId, triangleIn } from "../tree/node";
import { takePairWalk, walkPairs } from "../tree/pairs";
import { Placement } from "../tree/placement";
import { fitTriangles } from "../tree/refit";
import { Sweep, Track, takeSweep } from "../tree/sweep";

@unmanaged
class ImpactFinder {
  a: Track;
  b: Track;
  sweep: Sweep;
  search: ImpactSearch;
  moving: MovingTriangles;
  packet: usize;
  /** The boxes of a leaf's triangles, at the start and then at the end of the step. */
  boxesA: usize;
  boxesB: usize;
  // The best impact so far.
  time: f64;
  key: u64;
  triangleA: usize;
  triangleB: usize;
  undecided: bool;
  keyBound: f32;

  /** @inline */
  isOrdered(): bool {
    return true;
  }

  isDone(): bool {
    return false;
  }

  bound(): f32 {
    return this.keyBound;
  }

  children(nodeIsA: bool, slot: u32, node: u32, keys: usize): u32 {
    const slotSide = select(this.b, this.a, nodeIsA);
    const nodeSide = select(this.a, this.b, nodeIsA);
    const lanes = this.sweep.children(
      nodeIsA,
      slotSide.start.mesh.nodes + slot,
      slotSide.end.mesh.nodes + slot,
      nodeSide.start.mesh.nodes + node,
      nodeSide.end.mesh.nodes + node,
      this.keyBound,
    );
    v128.store(keys, this.sweep.before);
    return lanes;
  }

  fitLeaf(track: Track, leaf: usize, boxes: usize): void {
    gather(track.start.mesh, leaf, this.packet);
    fitTriangles(this.packet, boxes);
    if (track.end.mesh !== track.start.mesh) gather(track.end.mesh, leaf, this.packet);
    fitTriangles(this.packet, boxes + NODE_BYTES);
  }

  loadPair(triangleA: usize, triangleB: usize): MovingTriangles {
    const moving = this.moving;
    this.a.start.loadTriangle(triangleA, moving.startA);
    this.a.end.loadTriangle(triangleA, moving.endA);
    this.b.start.loadTriangle(triangleB, moving.startB);
    this.b.end.loadTriangle(triangleB, moving.endB);
    return moving;
  }

  visitPair(triangleA: usize, triangleB: usize, key: u64): void {
    if (this.time === 0 && key > this.key) return;
    const time = trianglesImpact(this.loadPair(triangleA, triangleB), this.search);
    if (time > this.search.deadline || (time === this.time && key > this.key)) return;
    this.time = time;
    this.key = key;
    this.triangleA = triangleA;
    this.triangleB = triangleB;
    this.undecided = this.search.undecided;
    this.search.deadline = time;
    this.keyBound = this.sweep.keyFor(time);
  }

  visitLeaves(linkA: u32, linkB: u32): void {
    const leafA = this.a.start.mesh.leaf(linkA);
    const leafB = this.b.start.mesh.leaf(linkB);
    const boxesA = this.boxesA;
    this.fitLeaf(this.a, leafA, boxesA);
    this.fitLeaf(this.b, leafB, this.boxesB);
    for (let laneB: u32 = 0; laneB < leafSize(linkB); laneB++) {
      const slot = this.boxesB + laneB * LANE_BYTES;
      const near = this.sweep.children(true, slot, slot + NODE_BYTES, boxesA, boxesA + NODE_BYTES, this.keyBound);
      for (let lanes = near & liveLanes(linkA); lanes; lanes &= lanes - 1) {
        const key = pairKey(triangleId(leafA, ctz(lanes)), triangleId(leafB, laneB));
        this.visitPair(triangleIn(leafA, ctz(lanes)), triangleIn(leafB, laneB), key);
      }
    }
  }
}

/** The middle of the mesh's bounds, in the world. */
function centreOf(placement: Placement): Vec3 {
  const centre = times(plus(placement.mesh.min, placement.mesh.max), 0.5);
  placement.poseVertex(centre);
  return centre;
}

/** The length in the world of the longest side of the mesh's bounds. */
function sizeOf(placement: Placement): f64 {
  const sides = minus(placement.mesh.max, placement.mesh.min);
  let size: f64 = 0;
  for (let axis: u32 = 0; axis < 3; axis++) size = greater(size, sides.at(axis) * placement.pose.column(axis).length());
  return size;
}

/** A bound on the coordinates of an offset between the two meshes. */
function spanOf(a: Placement, b: Placement): f64 {
  return minus(centreOf(a), centreOf(b)).magnitude() + 2 * (sizeOf(a) + sizeOf(b));
}

function takeImpactFinder(a: Track, b: Track, sweep: Sweep, search: ImpactSearch): ImpactFinder {
  const finder = take<ImpactFinder>();
  finder.a = a;
  finder.b = b;
  finder.sweep = sweep;
  finder.search = search;
  finder.moving = takeMovingTriangles();
  finder.packet = takeBytes(PACKET_BYTES);
  finder.boxesA = takeBytes(2 * NODE_BYTES);
  finder.boxesB = takeBytes(2 * NODE_BYTES);
  finder.time = Infinity;
  finder.keyBound = Infinity;
  return finder;
}

/** Fills the IMPACT slots of `out`, and returns a STATUS. A negative tolerance asks for the default. */
export function firstImpact(a: Track, b: Track, separation: f64, tolerance: f64, out: usize): i32 {
  if (a.start.mesh.triangleCount === 0 || b.start.mesh.triangleCount === 0) return STATUS_MISS;
  const fine = RELATIVE_TOLERANCE * lesser(sizeOf(a.start), sizeOf(b.start));
  const search = takeImpactSearch(separation, tolerance < 0 ? fine : tolerance);
  // Boxes must touch whenever the solver may call a hit, or the answer would depend on the order of the walk.
  const rounding = GAP_ERROR * greater(spanOf(a.start, b.start), spanOf(a.end, b.end));
  const sweep = takeSweep(a, b, separation + search.tolerance + rounding);
  if (sweep.isEmpty) return STATUS_MISS;
  const finder = takeImpactFinder(a, b, sweep, search);
  walkPairs<ImpactFinder>(finder, takePairWalk(a.start.mesh, b.start.mesh, sweep.bToA.start.map));
  if (finder.time > 1) return STATUS_MISS;

  setSlot(out, IMPACT_TIME, finder.time);
  setSlot(out, IMPACT_TRIANGLE_A, f64(u32(finder.key >> 32)));
  setSlot(out, IMPACT_TRIANGLE_B, f64(u32(finder.key)));
  const moving = finder.loadPair(finder.triangleA, finder.triangleB);
  const towardsB = minus(centreOf(b.start), centreOf(a.start));
  const point = vectorAt(slotAddress(out, IMPACT_POINT));
  describeContact(moving, finder.time, towardsB, fine, point, vectorAt(slotAddress(out, IMPACT_NORMAL)));
  return finder.undecided ? STATUS_UNDECIDED : finder.time === 0 ? STATUS_INITIAL : STATUS_HIT;
}
