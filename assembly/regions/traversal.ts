// The traversal of a target by a region, for selections, sections and wireframes. It goes down a composite's dynamic
// tree to its bodies, and down an element set's BVH to its leaves, and hands each to a visitor with its state
// (region.ts). In a BVH, the planes are tested in its f32 frame, against the four AABBs of a node at once.

import { isEmptySet } from "../bvh/element-set";
import { isLeaf } from "../bvh/link";
import { MeshInstance, takeMeshInstance } from "../bvh/mesh-instance";
import { centresOn, filledSlots, LANE_BYTES, LINKS, sizesOn } from "../bvh/node";
import { Piece, takePiece } from "../convex/piece";
import { Bounds } from "../math/bounds";
import { abs4, add4, dot4, loadSplat, sub4 } from "../math/lanes";
import { Matrix } from "../math/matrix";
import { ROUNDOFF_F32, unitScale } from "../math/scalar";
import { lerpPoint, minus, Triangle, times, Vec3, vector } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { Composite, NO_NODE } from "../scene/composite";
import { Body, takeBody } from "../shape/shape";
import { HEIGHT_ERROR, heightOver, PLANE_BYTES, planeAt } from "./polyhedron";
import { INSIDE, OUTSIDE, Region, TEST_PLANES } from "./region";

/** A plane in a BVH's frame. It takes doubled centres and whole sizes, and is scaled to numbers of at most 1. */
@unmanaged
class FramePlane {
  x: f32;
  y: f32;
  z: f32;
  offset: f32;
  /** The elements' radius, and every error. */
  margin: f32;
}
/** Any term of a height is rounded 7 times at most: in the plane, the centre, the product and four sums. */
const FRAME_ERROR: f64 = 16 * f64(ROUNDOFF_F32);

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
  /** Room for the region's planes in a frame, PLANE_BYTES each. */
  framePlanes: usize;
  /** Gets each body that is not empty, composites too. It goes on with `visitChildren` or `visitElements`. */
  onBody: (self: RegionTraversal, body: Body, state: u32) => void;
  onLeaf: (self: RegionTraversal, link: u32, state: u32) => void;
  /** The state of the parts of a BVH that the visitor has no use for: OUTSIDE or INSIDE. */
  skipped: u32;
  /** The visitor sets it to leave a BVH early. */
  isDone: bool;
  // The current element set, and room for an element.
  instance: MeshInstance;
  corners: Triangle;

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
    if (state !== INSIDE && !node.isUnbounded) state = region.narrow(takeBoundsPiece(parent.pose, node), state, true);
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
    this.instance = takeMeshInstance(body);
    return this.instance;
  }

  /** Visits the leaves of the element set that was started last. @noinline */
  visitElements(state: u32): void {
    const instance = this.instance;
    const origin = instance.loadOrigin(take<Vec3>());
    for (let i: u32 = 0; i < this.region.planeCount; i++) {
      const mark = scratchMark();
      const plane = planeAt(this.region.planes, i);
      const normal = times(instance.pose.transposeTimes(plane), 0.5 / instance.shape.scale);
      const offset = heightOver(plane, origin);
      const margin = instance.radius + 2 * HEIGHT_ERROR * instance.coordinateBound;
      // A doubled centre is within ±2 on each axis, but for slack.
      const size = 6 * normal.length() + abs(offset) + margin;
      const scale = unitScale(size);
      const inFrame = changetype<FramePlane>(this.framePlanes + i * PLANE_BYTES);
      inFrame.x = f32(scale * normal.x);
      inFrame.y = f32(scale * normal.y);
      inFrame.z = f32(scale * normal.z);
      inFrame.offset = f32(scale * offset);
      inFrame.margin = f32(scale * margin + FRAME_ERROR);
      rewind(mark);
    }
    this.isDone = false;
    this.visitNode(0, state);
  }

  /** The AABB in a slot of the BVH, in the world and with the elements' radius. @noinline */
  takeSlotPiece(slot: u32): Piece {
    this.instance.shape.loadSlotAabb(slot, this.corners.a, this.corners.b);
    const piece = takeBoxPiece(this.instance.pose, this.corners.a, this.corners.b);
    piece.radius = this.instance.radius;
    return piece;
  }

  visitNode(link: u32, state: u32): void {
    const mark = scratchMark();
    const region = this.region;
    const node = this.instance.shape.nodes + link;
    // Bits for the children that are wholly above some plane, and for those that reach above one.
    let outside: u32 = 0;
    let cut: u32 = 0;
    if (state & TEST_PLANES) {
      const centreX = centresOn(node, 0, false);
      const centreY = centresOn(node, 1, false);
      const centreZ = centresOn(node, 2, false);
      const sizeX = sizesOn(node, 0, false);
      const sizeY = sizesOn(node, 1, false);
      const sizeZ = sizesOn(node, 2, false);
      for (let at = this.framePlanes, end = at + region.planeCount * PLANE_BYTES; at < end; at += PLANE_BYTES) {
        const x = loadSplat(at + offsetof<FramePlane>("x"));
        const y = loadSplat(at + offsetof<FramePlane>("y"));
        const z = loadSplat(at + offsetof<FramePlane>("z"));
        const height = add4(dot4(x, y, z, centreX, centreY, centreZ), loadSplat(at + offsetof<FramePlane>("offset")));
        const extent = dot4(abs4(x), abs4(y), abs4(z), sizeX, sizeY, sizeZ);
        const reach = add4(extent, loadSplat(at + offsetof<FramePlane>("margin")));
        // These read the signs.
        outside |= i32x4.bitmask(sub4(reach, height));
        cut |= ~i32x4.bitmask(add4(reach, height));
      }
    }
    const edgesEnd = region.edgesEnd;
    let lanes = i32x4.bitmask(filledSlots(node)) & ~(this.skipped === OUTSIDE ? outside : 0);
    for (; lanes && !this.isDone; lanes &= lanes - 1) {
      const lane = ctz(lanes);
      const slot = link + lane * LANE_BYTES;
      let own = (outside >> lane) & 1 ? OUTSIDE : (state & ~TEST_PLANES) | (((cut >> lane) & 1) * TEST_PLANES);
      if (own & ~(TEST_PLANES | OUTSIDE)) own = region.narrow(this.takeSlotPiece(slot), own, false);
      if (own !== this.skipped) {
        const child = load<u32>(node + lane * LANE_BYTES, LINKS);
        if (isLeaf(child)) this.onLeaf(this, child, own);
        else this.visitNode(child, own);
      }
      region.edgesEnd = edgesEnd;
      rewind(mark);
    }
  }
}
