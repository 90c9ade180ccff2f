// The traversal of a target by a region, for selections, sections and wireframes. It goes down a composite's dynamic
// tree to its bodies, and down an element set's BVH to its leaves, and hands each to a visitor with its state
// (region.ts). In a BVH, the region's planes and a lasso's rows are mapped into its f32 frame, and test four AABBs or
// four elements at once. That errs towards "undecided", which leaves the last word to f64. A section's one plane
// needs no states, and has a leaner loop over a BVH (section.ts).

import { CORNER_A, CORNER_B, CORNER_C, isEmptySet, PACKET_BYTES } from "../bvh/element-set";
import { gatherByCall } from "../bvh/elements";
import { isLeaf, usedLanes, WIDTH } from "../bvh/link";
import { MeshInstance, takeMeshInstance } from "../bvh/mesh-instance";
import { centresOn, filledSlots, LANE_BYTES, LINKS, MAX_DEPTH, sizesOn } from "../bvh/node";
import { Piece, takePiece } from "../convex/piece";
import { Bounds } from "../math/bounds";
import { abs4, add4, dot4, loadSplat, max4, min4, mul4, sub4 } from "../math/lanes";
import { Matrix } from "../math/matrix";
import { unitScale } from "../math/scalar";
import { Vec3x4, vec3x4At } from "../math/vec3x4";
import { lerpPoint, minus, Triangle, times, Vec3, vector } from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { Composite, NO_NODE } from "../scene/composite";
import { Body, takeBody } from "../shape/shape";
import { LANE_ERROR, VEC3X4_BYTES } from "./lasso";
import { HEIGHT_ERROR, heightOver, PLANE_BYTES, planeAt } from "./polyhedron";
import { CROSSING, INSIDE, OUTSIDE, Region, TEST_LASSO, TEST_PLANES, TEST_SOLID } from "./region";

// A plane in a BVH's frame is five f32: a normal, the height of the frame's origin, and a margin for the elements'
// radius and every error.
const OFFSET: u32 = 12;
export const MARGIN: u32 = 16;
/** The states of four lanes are packed into a word, a byte each. */
const EACH_LANE: u32 = 0x01010101;

/** @inline */
export function stateOfLane(states: u32, lane: u32): u32 {
  return (states >> (8 * lane)) & 255;
}

/** Moves bit k of a mask to bit 8k. @inline */
function spread(lanes: u32): u32 {
  return ((lanes & 15) * 0x204081) & EACH_LANE;
}

/** A BVH's slot on the stack. */
@unmanaged
class Pending {
  slot: u32;
  edgesEnd: usize;
  state: u8;
}
const PENDING_BYTES: u32 = 16;

/** Writes a lane of a node at `top`, and keeps it if it is among `lanes`. Returns the new top. @inline */
function push(top: usize, link: u32, lane: u32, lanes: u32, states: u32, edgesEnd: usize): usize {
  const pending = changetype<Pending>(top);
  pending.slot = link + lane * LANE_BYTES;
  pending.edgesEnd = edgesEnd;
  pending.state = u8(states >> (8 * lane));
  return top + ((lanes >> lane) & 1) * PENDING_BYTES;
}

/** @inline */
function halved(lanes: v128): v128 {
  return mul4(lanes, f32x4.splat(0.5));
}

/** The centres and the half sizes of a node's four AABBs. @inline */
export function loadAabbs(node: usize, centres: Vec3x4, halves: Vec3x4): void {
  centres.set(halved(centresOn(node, 0, false)), halved(centresOn(node, 1, false)), halved(centresOn(node, 2, false)));
  halves.set(halved(sizesOn(node, 0, false)), halved(sizesOn(node, 1, false)), halved(sizesOn(node, 2, false)));
}

/** @inline */
export function heightsOver(plane: usize, at: Vec3x4): v128 {
  return add4(
    dot4(loadSplat(plane), loadSplat(plane + 4), loadSplat(plane + 8), at.x, at.y, at.z),
    loadSplat(plane + OFFSET),
  );
}

/** How far above or below their centres boxes of these half sizes may reach. @inline */
export function reachOver(plane: usize, half: Vec3x4): v128 {
  const x = abs4(loadSplat(plane));
  const extent = dot4(x, abs4(loadSplat(plane + 4)), abs4(loadSplat(plane + 8)), half.x, half.y, half.z);
  return add4(extent, loadSplat(plane + MARGIN));
}

/** @noinline */
export function takeBoxPiece(pose: Matrix, centre: Vec3, half: Vec3): Piece {
  return takePiece().setBox(pose, centre, half, vector(0, 0, 0));
}

/** @noinline */
export function takeBoundsPiece(pose: Matrix, bounds: Bounds): Piece {
  const centre = lerpPoint(bounds.min, bounds.max, 0.5);
  return takeBoxPiece(pose, centre, minus(bounds.max, centre));
}

@unmanaged
export class RegionTraversal {
  region: Region;
  /** Room for a lasso's three rows and then the region's planes in a frame, PLANE_BYTES each. */
  framePlanes: usize;
  /** Gets each body that is not empty, composites too. It goes on with `visitChildren` or `visitElements`. */
  onBody: (self: RegionTraversal, body: Body, state: u32) => void;
  /** Gets a bit for each element that may be of use, and their packed states. */
  onLeaf: (self: RegionTraversal, link: u32, lanes: u32, states: u32) => void;
  /** The state of the parts of a BVH that the visitor has no use for: OUTSIDE or INSIDE. */
  skipped: u32;
  /** The visitor sets it to have `onLeaf` get a node that is INSIDE, in place of its leaves. */
  takesSubtrees: bool;
  /** The visitor sets it to leave a BVH early. */
  isDone: bool;
  // The current element set, and room for an element.
  instance: MeshInstance;
  corners: Triangle;
  /** The half sizes of four AABBs, and then their centres, or a packet. */
  halves: Vec3x4;

  /** @noinline */
  visitBody(body: Body, state: u32): void {
    const mark = scratchMark();
    if (!isEmptySet(body.shape)) this.onBody(this, body, state);
    rewind(mark);
  }

  /** Visits those of a composite's children that pass its filter, and whose AABBs may touch the region. @noinline */
  visitChildren(parent: Body, state: u32): void {
    const composite = changetype<Composite>(parent.shape);
    this.visitTree(parent, composite.root, state);
    this.visitTree(parent, composite.unboundedRoot, state);
  }

  visitTree(parent: Body, index: u32, state: u32): void {
    if (index === NO_NODE) return;
    const mark = scratchMark();
    const region = this.region;
    const composite = changetype<Composite>(parent.shape);
    const node = composite.node(index);
    // A BVH's AABBs have slack, and so need not lie within these. They must start with all of a lasso's edges.
    const edgesEnd = region.edgesEnd;
    if (state !== INSIDE && !node.isUnbounded) state = region.narrow(takeBoundsPiece(parent.pose, node), state);
    region.edgesEnd = edgesEnd;
    rewind(mark);
    if (state === OUTSIDE) return;
    if (node.left !== NO_NODE) {
      this.visitTree(parent, node.left, state);
      this.visitTree(parent, node.right, state);
    } else if (composite.passesFilter(composite.body(index / 2))) {
      this.visitBody(takeBody().compose(parent, composite.body(index / 2)), state);
      rewind(mark);
    }
  }

  /** @noinline */
  startElements(body: Body): MeshInstance {
    this.corners = take<Triangle>();
    this.halves = vec3x4At(takeBytes(2 * (VEC3X4_BYTES + PACKET_BYTES)));
    this.isDone = this.takesSubtrees = false;
    this.instance = takeMeshInstance(body);
    return this.instance;
  }

  /** Writes `framePlanes` for the element set that was started last. @noinline */
  mapPlanes(state: u32): void {
    const instance = this.instance;
    const region = this.region;
    const origin = instance.loadOrigin(take<Vec3>());
    const mark = scratchMark();
    let scale: f64 = 1;
    for (let i = i32(region.planeCount) + 2; i >= (state & TEST_LASSO ? 0 : 3); i--, rewind(mark)) {
      const plane = i < 3 ? planeAt(region.rows, i) : planeAt(region.planes, i - 3);
      const normal = times(instance.pose.transposeTimes(plane), 1 / instance.shape.scale);
      const offset = heightOver(plane, origin);
      const margin = plane.length() * (instance.radius + 2 * HEIGHT_ERROR * instance.coordinateBound);
      // The frame is within ±1, but for slack, so this bounds the terms of a height. The rows share the scale of W.
      const size = 2 * normal.length() + abs(offset) + margin;
      if (i >= 2) scale = unitScale(size);
      const inFrame = this.framePlanes + i * PLANE_BYTES;
      for (let axis: u32 = 0; axis < 3; axis++)
        store<f32>(inFrame + axis * sizeof<f32>(), f32(scale * normal.at(axis)));
      store<f32>(inFrame, f32(scale * offset), OFFSET);
      store<f32>(inFrame, f32(scale * (margin + LANE_ERROR * size)), MARGIN);
    }
  }

  /** The AABB in a slot of the BVH, in the world and with the elements' radius. @noinline */
  takeSlotPiece(slot: u32): Piece {
    this.instance.shape.loadSlotAabb(slot, this.corners.a, this.corners.b);
    const piece = takeBoxPiece(this.instance.pose, this.corners.a, this.corners.b);
    piece.radius = this.instance.radius;
    return piece;
  }

  /** Tests a node's AABBs or a leaf's elements. Returns their packed states. @inline */
  testLanes(link: u32, lanes: u32, state: u32): u32 {
    const region = this.region;
    const halves = this.halves;
    const points = changetype<usize>(halves) + VEC3X4_BYTES;
    let end = points + PACKET_BYTES;
    // Bits for the lanes that are wholly above some plane, and for those that may reach above one. They are signs.
    let outside: u32 = 0;
    let cut: u32 = 0;
    let plane = this.framePlanes + 3 * PLANE_BYTES;
    const planesEnd = plane + (state & TEST_PLANES) * region.planeCount * PLANE_BYTES;
    if (isLeaf(link)) {
      gatherByCall(this.instance.shape, link, points);
      for (; plane < planesEnd; plane += PLANE_BYTES) {
        const a = heightsOver(plane, vec3x4At(points + CORNER_A));
        const b = heightsOver(plane, vec3x4At(points + CORNER_B));
        const c = heightsOver(plane, vec3x4At(points + CORNER_C));
        outside |= i32x4.bitmask(sub4(loadSplat(plane + MARGIN), min4(min4(a, b), c)));
        cut |= ~i32x4.bitmask(add4(loadSplat(plane + MARGIN), max4(max4(a, b), c)));
      }
    } else {
      end = points + VEC3X4_BYTES;
      loadAabbs(this.instance.shape.nodes + link, vec3x4At(points), halves);
      for (; plane < planesEnd; plane += PLANE_BYTES) {
        const height = heightsOver(plane, vec3x4At(points));
        const reach = reachOver(plane, halves);
        outside |= i32x4.bitmask(sub4(reach, height));
        cut |= ~i32x4.bitmask(add4(reach, height));
      }
    }
    let states = spread(cut) * TEST_PLANES + (state & TEST_SOLID) * EACH_LANE;
    if (state & TEST_LASSO) {
      // The same layout again, in clip coordinates.
      const shift = VEC3X4_BYTES + PACKET_BYTES;
      const reach = vec3x4At(changetype<usize>(halves) + shift);
      for (let axis: u32 = 0; axis < 3; axis++) {
        const row = this.framePlanes + axis * PLANE_BYTES;
        reach.setRow(axis, isLeaf(link) ? loadSplat(row + MARGIN) : reachOver(row, halves));
        for (let at = points; at < end; at += VEC3X4_BYTES)
          vec3x4At(at + shift).setRow(axis, heightsOver(row, vec3x4At(at)));
      }
      states += spread(region.testOnScreen(points + shift, end + shift, reach, lanes & ~outside)) * TEST_LASSO;
      states += spread(region.crossingLanes & ~cut) * CROSSING;
      outside |= region.outsideLanes;
    }
    return (states & ~(spread(outside) * 255)) + spread(outside) * OUTSIDE;
  }

  /**
   * Visits the leaves of the element set that was started last: depth first, and in the order of memory. A push takes
   * no branch, since none could be predicted.
   */
  visitElements(rootState: u32): void {
    this.mapPlanes(rootState);
    const region = this.region;
    const nodes = this.instance.shape.nodes;
    const allEdges = region.edgesEnd;
    const stack = takeBytes((MAX_DEPTH * (WIDTH - 1) + WIDTH + 1) * PENDING_BYTES);
    const mark = scratchMark();
    let top = stack + PENDING_BYTES;
    let link: u32 = 0;
    for (let state = rootState; ; rewind(mark)) {
      if (state !== this.skipped) {
        let lanes = isLeaf(link) ? usedLanes(link) : i32x4.bitmask(filledSlots(nodes + link));
        let states = state * EACH_LANE;
        if (state & (TEST_PLANES | TEST_LASSO)) {
          states = this.testLanes(link, lanes, state);
          lanes &= ~i8x16.bitmask(i8x16.eq(i32x4.splat(states), i8x16.splat(i8(this.skipped))));
        }
        if (isLeaf(link) || (state === INSIDE && this.takesSubtrees)) this.onLeaf(this, link, lanes, states);
        else {
          const edgesEnd = region.edgesEnd;
          top = push(top, link, 3, lanes, states, edgesEnd);
          top = push(top, link, 2, lanes, states, edgesEnd);
          top = push(top, link, 1, lanes, states, edgesEnd);
          top = push(top, link, 0, lanes, states, edgesEnd);
        }
      }
      top -= PENDING_BYTES;
      if (top === stack || this.isDone) break;
      const pending = changetype<Pending>(top);
      link = load<u32>(nodes + pending.slot, LINKS);
      state = pending.state;
      region.edgesEnd = pending.edgesEnd;
      if (state & TEST_SOLID) state = region.narrow(this.takeSlotPiece(pending.slot), state);
    }
    region.edgesEnd = allEdges;
  }
}
