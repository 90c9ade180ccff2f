// The descent of several closest-point searches (nearest.ts) through a BVH that has discs (bvh/discs.ts). A disc's
// centre bounds the distance from above, so a search's radius shrinks on the way down in any order. The searches can
// therefore go together and breadth first, in short loops whose steps neither branch nor wait for each other.
// 1. Take a block of nodes off the stack. Bound the distance to each of their children by its AABB and by its disc.
// 2. Shrink each search's radius to the nearest centre that it has seen.
// 3. Of the children that are within the radius, push the nodes, and hand the leaves to their searches.

import { Discs } from "../bvh/discs";
import { squaredDistancesToAabbs } from "../bvh/distance-bounds";
import { isLeaf, WIDTH } from "../bvh/link";
import { LINKS, MAX_DEPTH, ROOT_SLOT } from "../bvh/node";
import { trapIfStopped } from "../bvh/stop-flag";
import { dot4, max4, min4, sub4 } from "../math/lanes";
import { rewind, scratchMark, takeBytes } from "../memory/scratch";
import { NearestSearch } from "./nearest";

const BLOCK_SIZE: u32 = 64;

/** A node or a leaf, and the search that has reached it. */
@unmanaged
class Visit {
  link: u32;
  search: NearestSearch;
}
const VISIT_BYTES: u32 = 8;

/** A node of the block. */
@unmanaged
class OpenNode {
  /** Lower bounds on its children's squared distances. */
  squares: v128;
  node: usize;
  search: NearestSearch;
  /** A bit for each child that is within the radius. */
  near: u32;
}
const OPEN_NODE_BYTES: u32 = 32;

function visitAt(address: usize): Visit {
  return changetype<Visit>(address);
}

export function searchAt(searches: usize, index: u32): NearestSearch {
  return load<NearestSearch>(searches + index * sizeof<usize>());
}

/** Writes a visit at a list's end, and keeps it if the lowest bit of `keep` is set. Returns the new end. @inline */
function append(end: usize, link: u32, search: NearestSearch, keep: u32): usize {
  visitAt(end).link = link;
  visitAt(end).search = search;
  return end + (keep & 1) * VISIT_BYTES;
}

/** Lists the children that are within their search's radius, and returns the list's end. */
function listNear(block: usize, blockEnd: usize, list: usize): usize {
  // This is a loop of its own, since a store whose address waits for a comparison holds up the loads after it.
  for (let at = block; at < blockEnd; at += OPEN_NODE_BYTES) {
    const open = changetype<OpenNode>(at);
    open.near = open.search.lanesWithin(open.squares);
  }
  let end = list;
  for (let at = block; at < blockEnd; at += OPEN_NODE_BYTES) {
    const near = changetype<OpenNode>(at).near;
    const search = changetype<OpenNode>(at).search;
    const links = v128.load(changetype<OpenNode>(at).node, LINKS);
    end = append(end, i32x4.extract_lane(links, 0), search, near);
    end = append(end, i32x4.extract_lane(links, 1), search, near >> 1);
    end = append(end, i32x4.extract_lane(links, 2), search, near >> 2);
    end = append(end, i32x4.extract_lane(links, 3), search, near >> 3);
  }
  return end;
}

/** Stands for `descend` of each of `count` searches of one instance, whose scale is uniform. */
export function descendByDiscs(searches: usize, count: u32): void {
  const mark = scratchMark();
  const set = searchAt(searches, 0).bounds.instance.shape;
  const nodes = set.nodes;
  const allDiscs = set.discs;
  // Deeper nodes lie higher on the stack, so it has no more of a level than one block can push.
  const stack = takeBytes((MAX_DEPTH + 1) * WIDTH * BLOCK_SIZE * VISIT_BYTES);
  const block = takeBytes(BLOCK_SIZE * OPEN_NODE_BYTES);
  const children = takeBytes(WIDTH * BLOCK_SIZE * VISIT_BYTES);
  const root = load<u32>(nodes + ROOT_SLOT, LINKS);
  let top = stack;
  for (let i: u32 = 0; i < count; i++) top = append(top, isLeaf(root) ? ROOT_SLOT : root, searchAt(searches, i), 1);
  while (top > stack) {
    trapIfStopped();
    const start = top - min(top - stack, BLOCK_SIZE * VISIT_BYTES);
    let blockEnd = block;
    for (let at = start; at < top; at += VISIT_BYTES, blockEnd += OPEN_NODE_BYTES) {
      const node = nodes + visitAt(at).link;
      const discs = changetype<Discs>(allDiscs + visitAt(at).link);
      const search = visitAt(at).search;
      const point = search.pointLanes;
      const x = sub4(point.x, discs.x);
      const y = sub4(point.y, discs.y);
      const z = sub4(point.z, discs.z);
      const toCentres = dot4(x, y, z, x, y, z);
      const open = changetype<OpenNode>(blockEnd);
      open.squares = max4(squaredDistancesToAabbs(node, point), discs.squaredDistances(x, y, z, toCentres));
      open.node = node;
      open.search = search;
      search.toSurface = min4(search.toSurface, toCentres);
    }
    for (let i: u32 = 0; i < count; i++) searchAt(searches, i).shrinkToSurface();
    top = start;
    let leavesEnd = children;
    for (let at = children, end = listNear(block, blockEnd, children); at < end; at += VISIT_BYTES) {
      const link = visitAt(at).link;
      const search = visitAt(at).search;
      top = append(top, link, search, u32(!isLeaf(link)));
      leavesEnd = append(leavesEnd, link, search, u32(isLeaf(link)));
    }
    for (let at = children; at < leavesEnd; at += VISIT_BYTES) visitAt(at).search.boundLeaf(visitAt(at).link);
  }
  rewind(mark);
}
