// The triangle of a placed mesh that is nearest to a point. Boxes are opened nearest first.
import { max4, mul4 } from "../math/lanes";
import { Lanes3, lanesAt, takeLanes } from "../math/lanes3";
import { lesser } from "../math/scalar";
import { Triangle, Vec3 } from "../math/vector";
import { take, takeBytes } from "../memory/scratch";
import { findNearest, Nearest } from "../primitives/point-triangle";
import { Gauge, lowestHeights, squaredDistancesToBoxes, takeGauge, triangleHeights } from "../tree/gauge";
import { CORNER_A, Mesh, PACKET_BYTES } from "../tree/mesh";
import {
  CROWN,
  EMPTY,
  filledSlots,
  LANE_BYTES,
  LINKS,
  leafSlots,
  liveLanes,
  NO_TRIANGLE,
  triangleId,
  triangleIn,
} from "../tree/node";
import { Placement } from "../tree/placement";
import { KEY_ERROR, leastLane, pushChildren, startStack, VISIT_BYTES, VISIT_STACK_BYTES, visitAt } from "../tree/stack";

@unmanaged
export class NearestSearch {
  gauge: Gauge;
  point: Vec3;
  framed: Vec3;
  probe: Lanes3;
  margin: f64;
  direction: Lanes3;
  packet: usize;
  stack: usize;
  corners: Triangle;
  nearest: Nearest;
  // The best so far. Until there is one, the distance is the limit.
  distance: f64;
  id: u32;
  triangle: usize;
  /** Nothing higher than this above the point matters. Its square is finite, so that empty slots fail. */
  reach: f32;
  reachSquared: f32;

  /** @inline */
  setLimit(distance: f64): void {
    // The factor covers the error of a key, and more than the rounding of the reach.
    const reach = lesser(1e18, (distance / this.gauge.unit + this.margin) * (1 + f64(KEY_ERROR)));
    this.distance = distance;
    this.reach = f32(reach);
    this.reachSquared = f32(reach * reach);
  }

  /** Leaves the details in `corners` and `nearest`. @inline */
  measure(triangle: usize): f64 {
    this.gauge.placement.loadTriangle(triangle, this.corners);
    findNearest(this.point, this.corners, this.nearest);
    return this.nearest.distance;
  }

  consider(triangle: usize, id: u32): void {
    if (id === this.id || (this.distance === 0 && id > this.id)) return;
    const distance = this.measure(triangle);
    if (distance > this.distance || (distance === this.distance && id > this.id)) return;
    this.id = id;
    this.triangle = triangle;
    this.setLimit(distance);
  }

  /** For a leaf whose packet has been gathered round the point. */
  searchPacket(link: u32): void {
    const leaf = this.gauge.placement.mesh.leaf(link);
    const heights = triangleHeights(this.packet, this.direction);
    for (let lanes = liveLanes(link); ; ) {
      lanes &= i32x4.bitmask(f32x4.le(heights, f32x4.splat(this.reach)));
      if (!lanes) return;
      const lane = leastLane(max4(f32x4.splat(0), heights), lanes);
      lanes &= ~(1 << lane);
      this.consider(triangleIn(leaf, lane), triangleId(leaf, lane));
    }
  }

  /** Whether a leaf is worth a closer look. The way to one corner is cheap, and already far tighter than a box. @inline */
  isWithinReach(mesh: Mesh, link: u32): bool {
    const packet = this.packet;
    this.gauge.gatherAround(mesh.leaf(link), this.probe, packet);
    const corner = lanesAt(packet + CORNER_A);
    const heights = max4(f32x4.splat(0), lowestHeights(packet, corner));
    return !i32x4.all_true(f32x4.gt(mul4(heights, heights), mul4(corner.dot(corner), f32x4.splat(this.reachSquared))));
  }

  /** The squared heights of a node's boxes, and Infinity for an empty slot. */
  unevenKeys(node: usize): v128 {
    const heights = max4(f32x4.splat(0), this.gauge.boxHeights(node, this.probe, this.direction));
    return v128.bitselect(mul4(heights, heights), f32x4.splat(Infinity), filledSlots(node));
  }

  /**
   * Opens a node, and looks at its leaves at once: that spares them the stack, and lets their reads overlap. It pushes the
   * other children that are within reach, and returns the new top.
   * @inline
   */
  open(mesh: Mesh, node: usize, top: usize): usize {
    const keys = this.gauge.isEven ? squaredDistancesToBoxes(node, this.probe) : this.unevenKeys(node);
    const leaves = leafSlots(node);
    const near = i32x4.bitmask(v128.and(leaves, f32x4.le(keys, f32x4.splat(this.reachSquared))));
    for (let lanes = near; lanes; lanes &= lanes - 1) {
      const link = load<u32>(node + ctz(lanes) * LANE_BYTES, LINKS);
      if (this.isWithinReach(mesh, link)) this.searchPacket(link);
    }
    const wanted = v128.andnot(f32x4.le(keys, f32x4.splat(this.reachSquared)), leaves);
    return v128.any_true(wanted) ? pushChildren(node, wanted, keys, top) : top;
  }

  /** Returns whether any triangle is within the limit. The last answer is tried first, since it is often nearly right. */
  run(point: Vec3, maxDistance: f64): bool {
    const lastId = this.id;
    this.point = point;
    this.margin = this.gauge.place(point, this.framed);
    this.probe.spread(this.framed);
    this.id = NO_TRIANGLE;
    this.setLimit(maxDistance);
    if (lastId !== NO_TRIANGLE) this.consider(this.triangle, lastId);
    const mesh = this.gauge.placement.mesh;
    let top = startStack(this.stack);
    let link = CROWN;
    do {
      top = this.open(mesh, mesh.nodes + link, top);
      do top -= VISIT_BYTES;
      while (visitAt(top).key > this.reachSquared);
      link = visitAt(top).link;
    } while (link !== EMPTY);
    return this.id !== NO_TRIANGLE;
  }

  /** The point that `run` found. */
  writePoint(out: Vec3): void {
    out.copy(this.measure(this.triangle) === 0 ? this.point : this.nearest.pointOn(this.corners));
  }
}

export function takeNearestSearch(placement: Placement): NearestSearch {
  const search = take<NearestSearch>();
  search.gauge = takeGauge(placement);
  search.framed = take<Vec3>();
  search.probe = takeLanes();
  search.direction = takeLanes();
  search.packet = takeBytes(PACKET_BYTES);
  search.stack = takeBytes(VISIT_STACK_BYTES);
  search.corners = take<Triangle>();
  search.nearest = take<Nearest>();
  search.id = NO_TRIANGLE;
  return search;
}
