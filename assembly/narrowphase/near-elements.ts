// For two element sets that are not both of triangles: a cursor over the first set's elements that may be near the
// second set. The caller then takes each as a convex piece against the second, as it would a part of a compound.
// It goes down the first BVH, and opens an AABB only if a search of the second BVH finds some element near that.

import { elementId } from "../bvh/elements";
import { EMPTY, elementAt, isLeaf, usedLanes, WIDTH } from "../bvh/link";
import { MeshInstance, takeMeshInstance } from "../bvh/mesh-instance";
import { LANE_BYTES, LINKS, ROOT_SLOT } from "../bvh/node";
import { STACK_BYTES } from "../bvh/traversal-stack";
import { Piece, takePiece } from "../convex/piece";
import { Triangle, Vec3, vector } from "../math/vector";
import { take, takeBytes } from "../memory/scratch";
import { U32Array } from "../memory/u32-array";
import { ElementCursor, takeElementCursor } from "../mesh/element-cursor";
import { setToAabb } from "../mesh/moving-mesh";
import { OrderedPair } from "./ordered-pair";

@unmanaged
export class NearElements {
  // What `next` found, relative to the pair's origin.
  piece: Piece;
  id: u32;
  instance: MeshInstance;
  /** Over the second set. The caller may use it between calls. */
  others: ElementCursor;
  origin: Vec3;
  margin: f64;
  /** The stack of slots that are yet to be tested. A slot is one child's place in a node. */
  slots: U32Array;
  slotCount: u32;
  // The current leaf, and its lanes that are still to come.
  link: u32;
  lanes: u32;

  /** The caller frees the scratch space that it takes. */
  next(): bool {
    const set = this.instance.shape;
    const zero = vector(0, 0, 0);
    while (!this.lanes) {
      if (this.slotCount === 0) return false;
      const slot = this.slots.at(--this.slotCount);
      const link = load<u32>(set.nodes + slot, LINKS);
      if (link === EMPTY) continue;
      setToAabb(this.piece, this.instance, slot, this.origin);
      if (!this.others.aroundPiece(this.piece, this.origin, zero, this.margin, false).next()) continue;
      this.link = link;
      if (isLeaf(link)) this.lanes = usedLanes(link);
      else for (let lane: u32 = 0; lane < WIDTH; lane++) this.slots.set(this.slotCount++, link + lane * LANE_BYTES);
    }
    const element = elementAt(this.link, ctz(this.lanes));
    this.lanes &= this.lanes - 1;
    this.id = elementId(set, element);
    this.instance.loadPiece(element, this.origin, take<Triangle>(), this.piece);
    return true;
  }
}

/** It moves the pair's origin, so nothing may have been loaded about that yet. */
export function takeNearElements(pair: OrderedPair, margin: f64): NearElements {
  const near = take<NearElements>();
  near.piece = takePiece();
  near.instance = takeMeshInstance(pair.first);
  near.others = takeElementCursor(takeMeshInstance(pair.second));
  // One stray point far away would take the centre of the bounds with it, and cost all the others their digits.
  near.origin = near.instance.loadOrigin(pair.origin);
  near.margin = margin;
  near.slots = changetype<U32Array>(takeBytes(STACK_BYTES));
  near.slots.set(0, ROOT_SLOT);
  near.slotCount = 1;
  near.lanes = 0;
  return near;
}
