// A composite is a shape made of bodies: a compound or a world. This is its record, with the nodes of the dynamic AABB
// tree over those bodies. dynamic-tree.ts edits the tree, and each dimension's body-cursor.ts traverses it.
import { Aabb, BODY_BYTES, Body, Shape } from "#space";
import { Filter, filterAt } from "../broadphase/filter";

/** The `left` of a leaf, the `parent` of a root, and the root of an empty tree. */
export const NO_NODE: u32 = 0xffffffff;
/** An AVL tree over MAX_BODIES leaves has a height under 34, so a traversal's stack needs no checks. */
export const MAX_HEIGHT: u32 = 48;

@unmanaged
export class DynamicTreeNode extends Aabb {
  left: u32;
  right: u32;
  parent: u32;
  /** 0 for a leaf, and -1 for one that is not in the tree. */
  height: i32;
}
export const DYNAMIC_NODE_BYTES: u32 = u32(offsetof<DynamicTreeNode>());

/** 2^-36. A `PendingNode`'s key is lowered by this fraction, which exceeds the relative error of a query's result. */
export const KEY_ERROR: f64 = 1.4551915228366852e-11;

/** A node on a traversal's stack. The key is a lower bound on the distance or the time to anything under it. */
@unmanaged
export class PendingNode {
  key: f64;
  node: u32;
}
export const PENDING_BYTES: u32 = 16;

@unmanaged
export class Composite extends Shape {
  // The query filter: a body counts if its group has a bit of the mask, and its id is not in the sorted `excluded`.
  mask: u32;
  excluded: usize;
  excludedCount: u32;
  bodies: usize;
  count: u32;
  /** Body i has node 2i for its leaf. The odd nodes are the inner ones. */
  nodes: usize;
  /** For each node, the union of the collision filters of the bodies under it. A compound has none, and this is 0. */
  filters: usize;
  root: u32;
  /** Unbounded bodies, such as half-spaces, have a tree of their own, since their ancestors would cull nothing. */
  unboundedRoot: u32;
  /** The first inner node that has never been used, and the head of the free list, which is linked by `left`. */
  unusedNode: u32;
  freeNode: u32;
  /** Only a world's bodies may be composites themselves. */
  isWorld: bool;
  /** Whether this is a copy that leaves out one more body for each entry of a batch (compound/entry-view.ts). */
  isEntryView: bool;

  body(index: u32): Body {
    return changetype<Body>(this.bodies + index * BODY_BYTES);
  }

  node(index: u32): DynamicTreeNode {
    return changetype<DynamicTreeNode>(this.nodes + index * DYNAMIC_NODE_BYTES);
  }

  leaf(index: u32): DynamicTreeNode {
    return this.node(index * 2);
  }

  /** The union of the filters under node `index`. @inline */
  filter(index: u32): Filter {
    return filterAt(this.filters, index);
  }

  /** Adds an id to `excluded`, which has room for one more. */
  exclude(id: i32): void {
    if (hasSorted(this.excluded, this.excludedCount, id)) return;
    let at = this.excluded + this.excludedCount++ * sizeof<i32>();
    for (; at > this.excluded && load<i32>(at - sizeof<i32>()) > id; at -= sizeof<i32>())
      store<i32>(at, load<i32>(at - sizeof<i32>()));
    store<i32>(at, id);
  }

  passesFilter(body: Body): bool {
    if (!(body.group & this.mask)) return false;
    return !hasSorted(this.excluded, this.excludedCount, body.id);
  }
}

/** Binary search in an ascending array. @inline */
function hasSorted(items: usize, count: u32, wanted: i32): bool {
  for (let low: u32 = 0, high = count; low < high; ) {
    const middle = (low + high) >> 1;
    const item = load<i32>(items + middle * sizeof<i32>());
    if (item === wanted) return true;
    if (item < wanted) low = middle + 1;
    else high = middle;
  }
  return false;
}
