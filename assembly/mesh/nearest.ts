// The triangle of a placed mesh that is nearest to a point. Boxes are opened nearest first.
import { max4, mul4 } from "../math/lanes";
import { Lanes3, lanesAt, takeLanes } from "../math/lanes3";
import { lesser } from "../math/scalar";
import { Triangle, Vec3 } from "../math/vector";
import { take, takeBytes } from "../memory/scratch";
import { findNearest, Nearest } from "../primitives/point-triangle";
import { Gauge, lowestHeights, offsetsToBoxes, takeGauge, triangleHeights } from "../tree/gauge";
import { CORNER_A, PACKET_BYTES } from "../tree/mesh";
import { CROWN, EMPTY, filledSlots, isLeaf, LINKS, liveLanes, NO_TRIANGLE, triangleId, triangleIn } from "../tree/node";
import { Placement } from "../tree/placement";
import { KEY_ERROR, pushChildren, startStack, VISIT_BYTES, VISIT_STACK_BYTES, visitAt } from "../tree/stack";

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

  /** @inline */
  visitLeaf(link: u32): void {
    const leaf = this.gauge.placement.mesh.leaf(link);
    const packet = this.packet;
    this.gauge.gatherAround(leaf, this.probe, packet);
    // The way to one corner is cheap, and already far tighter than a box.
    const corner = lanesAt(packet + CORNER_A);
    const rough = max4(f32x4.splat(0), lowestHeights(packet, corner));
    const limit = mul4(corner.dot(corner), f32x4.splat(this.reachSquared));
    if (!(liveLanes(link) & ~i32x4.bitmask(f32x4.gt(mul4(rough, rough), limit)))) return;
    const heights = triangleHeights(packet, this.direction);
    for (let lanes = liveLanes(link); ; lanes &= lanes - 1) {
      lanes &= i32x4.bitmask(f32x4.le(heights, f32x4.splat(this.reach)));
      if (!lanes) return;
      this.consider(triangleIn(leaf, ctz(lanes)), triangleId(leaf, ctz(lanes)));
    }
  }

  /** Pushes the children that are within reach, keyed by their squared heights. Returns the new top. @inline */
  open(node: usize, top: usize): usize {
    let keys: v128;
    if (this.gauge.isEven) {
      keys = offsetsToBoxes(node, this.probe, this.direction).dot(this.direction);
    } else {
      const heights = max4(f32x4.splat(0), this.gauge.boxHeights(node, this.probe, this.direction));
      keys = v128.bitselect(mul4(heights, heights), f32x4.splat(Infinity), filledSlots(node));
    }
    return pushChildren(node, f32x4.le(keys, f32x4.splat(this.reachSquared)), keys, top);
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
    const nodes = this.gauge.placement.mesh.nodes;
    let top = startStack(this.stack);
    for (let link = load<u32>(nodes + CROWN, LINKS); link !== EMPTY; link = visitAt(top).link) {
      if (isLeaf(link)) this.visitLeaf(link);
      else top = this.open(nodes + link, top);
      do top -= VISIT_BYTES;
      while (visitAt(top).key > this.reachSquared);
    }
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
