// The neighbours of a fixed body in `detect` and `predict`: the fixed bodies that stay where they are, and that the
// other body of the pair, the mover, may collide with. A slot is a body's index in the world.
// They are found in the dynamic tree, which need only be up to date for the fixed bodies. They are returned in batches,
// by descending id, so that no answer depends on the order of the edits that shaped the tree.
import { overlap } from "../broadphase/aabb";
import { FIXED } from "../broadphase/filter";
import { BodyCursor, takeAabbQuery, takeBodyCursor } from "../compound/body-cursor";
import { Vec3 } from "../math/vector";
import { take, takeBytes } from "../memory/scratch";
import { U32Array } from "../memory/u32-array";
import { Neighbours, noBody } from "../mesh/neighbours";
import { MARGIN_SLACK } from "../scene/candidates";
import { NO_NODE } from "../scene/composite";
import { World } from "../scene/world";
import { Aabb } from "../shape/aabb";
import { Body, takeBodyAtOrigin } from "../shape/shape";

/** Each batch takes one traversal of the tree. Most searches fit in one. */
const BATCH_SIZE: u32 = 64;

@unmanaged
export class FixedNeighbours extends Neighbours {
  world: World;
  mover: u32;
  /** In `detect`, only the bodies that overlap this count: the mover's AABB, grown by the margin. Unless it has sunk in. */
  reach: Aabb;
  hasReach: bool;
  /** Over the parts of the current fixed body, if `hasBody`. Its query is that of the whole search. */
  parts: BodyCursor;
  hasBody: bool;
  /** The slots of the current batch, of which `returned` have been returned. Their ids are all under `idLimit`. */
  batch: U32Array;
  count: u32;
  returned: u32;
  idLimit: u32;

  /** Returns false if neither body is fixed. */
  setPair(first: u32, second: u32): bool {
    const isFirstFixed = this.world.state(first).isFixed;
    this.mover = isFirstFixed ? second : first;
    return isFirstFixed || this.world.state(second).isFixed;
  }

  /** `setPair` for `detect`. Returns whether the pair has a fixed body, and another is within the mover's reach. */
  setStaticPair(first: u32, second: u32, margin: f64): bool {
    const world = this.world;
    if (!this.setPair(first, second)) return false;
    this.reach.setUnion(world.leaf(this.mover), world.leaf(this.mover)).grow(margin * MARGIN_SLACK);
    this.hasReach = true;
    const own = first === this.mover ? second : first;
    return this.hasOtherUnder(world.root, own) || this.hasOtherUnder(world.unboundedRoot, own);
  }

  /** Whether node `index` may have a neighbour under it. @inline */
  mayHaveAny(index: u32): bool {
    if (index === NO_NODE || !(this.world.filter(index).roles & FIXED)) return false;
    return !this.hasReach || overlap<Aabb>(changetype<usize>(this.reach), changetype<usize>(this.world.node(index)));
  }

  /** Among many movers, most nodes have fixed bodies under only one child. Those take no call and no overlap test. */
  hasOtherUnder(start: u32, own: u32): bool {
    if (!this.mayHaveAny(start)) return false;
    const world = this.world;
    let index = start;
    for (let node = world.node(index); node.left !== NO_NODE; node = world.node(index)) {
      if (!(world.filter(node.left).roles & FIXED)) index = node.right;
      else if (!(world.filter(node.right).roles & FIXED)) index = node.left;
      else return this.hasOtherUnder(node.left, own) || this.hasOtherUnder(node.right, own);
    }
    return index / 2 !== own && this.mayHaveAny(index) && world.shouldTest(this.mover, index / 2, false);
  }

  idAt(place: u32): u32 {
    return this.world.body(this.batch.at(place)).id;
  }

  /** Adds the neighbours under node `index` to the batch, by an insertion sort that keeps the highest ids. */
  collectUnder(index: u32): void {
    const world = this.world;
    const query = this.parts.query;
    if (!this.mayHaveAny(index) || !(query.keyOf(world.node(index)) <= query.bound)) return;
    if (world.node(index).left !== NO_NODE) {
      this.collectUnder(world.node(index).right);
      this.collectUnder(world.node(index).left);
      return;
    }
    const slot = index / 2;
    const id: u32 = world.body(slot).id;
    if (id >= this.idLimit || world.state(slot).movingIndex > 0 || !world.shouldTest(this.mover, slot, false)) return;
    let place = this.count;
    for (; place > 0 && this.idAt(place - 1) < id; place--) this.batch.set(place, this.batch.at(place - 1));
    this.batch.set(place, slot);
    this.count = min(this.count + 1, BATCH_SIZE);
  }

  collectBatch(idLimit: u32): void {
    this.idLimit = idLimit;
    this.count = this.returned = 0;
    this.collectUnder(this.world.root);
    this.collectUnder(this.world.unboundedRoot);
  }
}

function startFixed(self: Neighbours, bounds: Aabb, sweep: Vec3): void {
  const fixed = changetype<FixedNeighbours>(self);
  fixed.parts.query.setSweep(bounds, sweep);
  fixed.hasBody = false;
  fixed.collectBatch(u32.MAX_VALUE);
}

function nextFixed(self: Neighbours): Body {
  const fixed = changetype<FixedNeighbours>(self);
  const parts = fixed.parts;
  while (!(fixed.hasBody && parts.next())) {
    if (fixed.returned === BATCH_SIZE) fixed.collectBatch(fixed.idAt(BATCH_SIZE - 1));
    if (fixed.returned === fixed.count) return noBody();
    parts.target = fixed.world.body(fixed.batch.at(fixed.returned++));
    parts.start();
    fixed.hasBody = true;
  }
  return parts.body;
}

export function takeFixedNeighbours(world: World): FixedNeighbours {
  const fixed = take<FixedNeighbours>();
  fixed.start = startFixed;
  fixed.next = nextFixed;
  fixed.world = world;
  fixed.reach = take<Aabb>();
  fixed.hasReach = false;
  fixed.parts = takeBodyCursor(takeBodyAtOrigin(world), takeAabbQuery()).inner;
  // One more takes the slot that drops out of a full batch.
  fixed.batch = changetype<U32Array>(takeBytes((BATCH_SIZE + 1) * sizeof<u32>()));
  return fixed;
}
