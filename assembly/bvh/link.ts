// Links, by which a BVH node names its children, and elements, by which a query names what is in a leaf.

/** The children of a node, the elements of a leaf, and the lanes of an f32x4. */
export const WIDTH: u32 = 4;
/** From one leaf's offset to the next one's. An offset is no address: how a leaf is stored is up to its source. */
export const LEAF_STEP: u32 = 64;

// A link is EMPTY, a node's offset from the first node, or a leaf's offset from the first leaf with its element count
// (less 1) in bits 1 and 2, and LEAF_FLAG in bit 0. No link leads to the first node, so 0 is free for EMPTY.
export const EMPTY: u32 = 0;
export const LEAF_FLAG: u32 = 1;

export function leafLink(offset: u32, count: u32): u32 {
  return offset | ((count - 1) << 1) | LEAF_FLAG;
}

export function isLeaf(link: u32): bool {
  return (link & LEAF_FLAG) !== 0;
}

export function leafOffset(link: u32): u32 {
  return link & ~(LEAF_STEP - 1);
}

export function leafSize(link: u32): u32 {
  return ((link >> 1) & 3) + 1;
}

/** How many lanes the leaves before a link's, or an element's, have. @inline */
export function lanesBefore(link: u32): u32 {
  return link / (LEAF_STEP / WIDTH);
}

/** The inverse of `lanesBefore` plus `laneOf`, for a loop over all lanes. */
export function elementInLane(lane: u32): u32 {
  return (lane / WIDTH) * LEAF_STEP + (lane % WIDTH);
}

/** A bit for each element that the leaf really has. */
export function usedLanes(link: u32): u32 {
  return (1 << leafSize(link)) - 1;
}

/**
 * An element is named by its leaf's offset plus its lane, so `leafOffset` works on it too. It is no address, since a
 * shape need not store its leaves, and it stays valid after the traversal has moved on.
 * @inline
 */
export function elementAt(link: u32, lane: u32): u32 {
  return leafOffset(link) | lane;
}

/** @inline */
export function laneOf(element: u32): u32 {
  return element & (WIDTH - 1);
}

/** The number that stands for no element. It is above every real one. */
export const NO_ELEMENT: u32 = 0xffffffff;
