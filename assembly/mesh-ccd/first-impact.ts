// The time of impact (TOI) of two meshes whose vertices move on lines, over a step from time 0 to 1.
// 1. Traverse the pairs of swept AABBs, earliest first (swept-pairs.ts), up to the deadline: the best TOI so far.
// 2. For two leaves, cull the triangle pairs by their own swept AABBs, and give the rest to ccd/solver.ts.

import { PACKET_BYTES } from "../bvh/element-set";
import { elementIdByCall, gatherByCall } from "../bvh/elements";
import { elementAt, leafSize, usedLanes } from "../bvh/link";
import { centreOf, sizeOf } from "../bvh/mesh-instance";
import { LANE_BYTES, NODE_BYTES } from "../bvh/node";
import { fitTriangleAabbs } from "../bvh/refit";
import { SweptInstance } from "../bvh/swept-aabb";
import { describeContact } from "../ccd/contact";
import { MovingTriangles, takeMovingTriangles } from "../ccd/path";
import { ImpactSearch, RELATIVE_TOLERANCE, takeImpactSearch, trianglesImpact } from "../ccd/solver";
import { lesser } from "../math/scalar";
import { minus } from "../math/vector";
import { pairKey } from "../memory/list";
import { STATUS_MISS } from "../memory/results";
import { take, takeBytes } from "../memory/scratch";
import { Impact } from "../shape/report";
import { SweptMeshPair } from "./swept-pairs";

@unmanaged
class ImpactFinder extends SweptMeshPair {
  search: ImpactSearch;
  moving: MovingTriangles;
  packet: usize;
  // The AABBs of a leaf's triangles, laid out as two nodes: at the start and at the end of the step.
  aabbsA: usize;
  aabbsB: usize;
  // The earliest impact so far. Ties go to the lowest key, which packs the ids of A's triangle and of B's.
  time: f64;
  key: u64;
  elementA: u32;
  elementB: u32;
  undecided: bool;

  loadPair(elementA: u32, elementB: u32): MovingTriangles {
    this.a.start.loadTriangle(elementA, this.moving.startA);
    this.a.end.loadTriangle(elementA, this.moving.endA);
    this.b.start.loadTriangle(elementB, this.moving.startB);
    this.b.end.loadTriangle(elementB, this.moving.endB);
    return this.moving;
  }

  consider(elementA: u32, elementB: u32): void {
    const key = pairKey(elementIdByCall(this.a.start.shape, elementA), elementIdByCall(this.b.start.shape, elementB));
    if (this.time === 0 && key > this.key) return;
    const time = trianglesImpact(this.loadPair(elementA, elementB), this.search);
    if (time > this.search.deadline || (time === this.time && key > this.key)) return;
    this.time = time;
    this.key = key;
    this.elementA = elementA;
    this.elementB = elementB;
    this.undecided = this.search.undecided;
    this.search.deadline = time;
    this.setDeadline(time);
  }

  fitAabbs(mesh: SweptInstance, link: u32, aabbs: usize): void {
    gatherByCall(mesh.start.shape, link, this.packet);
    fitTriangleAabbs(this.packet, aabbs);
    if (mesh.end.shape !== mesh.start.shape) gatherByCall(mesh.end.shape, link, this.packet);
    fitTriangleAabbs(this.packet, aabbs + NODE_BYTES);
  }

  visitLeaves(linkA: u32, linkB: u32): void {
    const aabbsA = this.aabbsA;
    const bound = this.keyBound;
    this.fitAabbs(this.a, linkA, aabbsA);
    this.fitAabbs(this.b, linkB, this.aabbsB);
    for (let laneB: u32 = 0; laneB < leafSize(linkB); laneB++) {
      const slot = this.aabbsB + laneB * LANE_BYTES;
      let lanes = this.pairTest.children(true, slot, slot + NODE_BYTES, aabbsA, aabbsA + NODE_BYTES, bound);
      for (lanes &= usedLanes(linkA); lanes; lanes &= lanes - 1) {
        this.consider(elementAt(linkA, ctz(lanes)), elementAt(linkB, laneB));
      }
    }
  }
}

/** Returns a STATUS. `a` and `b` must be distinct records. A negative tolerance asks for the default. */
export function firstMeshImpact(
  a: SweptInstance,
  b: SweptInstance,
  separation: f64,
  tolerance: f64,
  deadline: f64,
  out: Impact,
): i32 {
  const precision = RELATIVE_TOLERANCE * lesser(sizeOf(a.start), sizeOf(b.start));
  const finder = take<ImpactFinder>();
  finder.search = takeImpactSearch(separation, tolerance < 0 ? precision : tolerance);
  finder.setMeshes(a, b, separation + finder.search.tolerance);
  finder.search.deadline = deadline;
  finder.setDeadline(deadline);
  finder.moving = takeMovingTriangles();
  finder.packet = takeBytes(PACKET_BYTES);
  finder.aabbsA = takeBytes(2 * NODE_BYTES);
  finder.aabbsB = takeBytes(2 * NODE_BYTES);
  finder.time = Infinity;
  finder.traverse<ImpactFinder>();
  if (finder.time > 1) return STATUS_MISS;
  const moving = finder.loadPair(finder.elementA, finder.elementB);
  describeContact(moving, finder.time, minus(centreOf(b.start), centreOf(a.start)), precision, out.point, out.normal);
  return out.finish(finder.time, finder.key, finder.undecided);
}
