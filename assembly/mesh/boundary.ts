// The boundary of a mesh: the directed edges that are left when each edge has cancelled one that runs the other way.
// 1. Sort the edges by their lower vertex, with a counting sort.
// 2. For each vertex, sum its edges' directions in a table that is indexed by their higher vertex.
// The vertices that edges join are also merged into sets, which become the shells: the connected components.

import { take } from "../memory/scratch";
import { Arena, U32Array } from "../memory/u32-array";

/** A union-find forest, with path halving. A set's root is its lowest member. */
@unmanaged
export class DisjointSets extends U32Array {
  separate(count: u32): DisjointSets {
    for (let i: u32 = 0; i < count; i++) this.set(i, i);
    return this;
  }

  /** @inline */
  find(member: u32): u32 {
    while (this.at(member) !== member) {
      const grandparent = this.at(this.at(member));
      this.set(member, grandparent);
      member = grandparent;
    }
    return member;
  }

  join(a: u32, b: u32): void {
    const rootA = this.find(a);
    const rootB = this.find(b);
    this.set(max(rootA, rootB), min(rootA, rootB));
  }
}

@unmanaged
export class EdgeList {
  tails: U32Array;
  heads: U32Array;
  count: u32;

  /** @inline */
  append(tail: u32, head: u32): void {
    this.tails.set(this.count, tail);
    this.heads.set(this.count++, head);
  }
}

export function takeEdgeList(arena: Arena, capacity: u32): EdgeList {
  const list = take<EdgeList>();
  list.tails = arena.u32Array(capacity);
  list.heads = arena.u32Array(capacity);
  list.count = 0;
  return list;
}

/** The edges, and what `cancel` needs and finds. */
@unmanaged
export class Boundary extends EdgeList {
  vertexCount: u32;
  shells: DisjointSets;
  // A u32 for each vertex. `cancel` overwrites them, and others may between its calls.
  ends: U32Array;
  sums: U32Array;
  uses: U32Array;
  /** Whether every edge had an even number of triangles. */
  isEven: bool;
  /** Whether some edge has had more than two. */
  isBranched: bool;

  /** Step 1. An entry of `sorted` is the higher vertex, doubled, plus 1 if the edge runs from it. */
  sortInto(sorted: U32Array): void {
    const tails = this.tails;
    const heads = this.heads;
    const ends = this.ends.zero(this.vertexCount);
    for (let i: u32 = 0, count = this.count; i < count; i++) ends.increment(min(tails.at(i), heads.at(i)));
    ends.prefixSum(this.vertexCount);
    for (let i: u32 = 0, count = this.count; i < count; i++) {
      const tail = tails.at(i);
      const head = heads.at(i);
      sorted.set(ends.increment(min(tail, head)), (max(tail, head) << 1) | u32(tail > head));
    }
  }

  /** Leaves only the edges that do not cancel, each as often as it is in excess. `sorted` has a u32 for each edge. */
  cancel(sorted: U32Array): void {
    this.sortInto(sorted);
    const sums = this.sums.zero(this.vertexCount);
    const uses = this.uses.zero(this.vertexCount);
    this.count = 0;
    this.isEven = true;
    for (let low: u32 = 0, start: u32 = 0; low < this.vertexCount; start = this.ends.at(low++)) {
      const end = this.ends.at(low);
      for (let i = start; i < end; i++) {
        const high = sorted.at(i) >> 1;
        sums.set(high, sums.at(high) + 1 - 2 * (sorted.at(i) & 1));
        uses.increment(high);
      }
      for (let i = start; i < end; i++) {
        const high = sorted.at(i) >> 1;
        if (uses.at(high) === 0) continue;
        if (high !== low) this.keepExcess(low, high, i32(sums.at(high)), uses.at(high));
        sums.set(high, 0);
        uses.set(high, 0);
      }
    }
  }

  /** `sum` is how many more of an edge's `uses` run from low to high than back. @inline */
  keepExcess(low: u32, high: u32, sum: i32, uses: u32): void {
    this.shells.join(low, high);
    if (uses > 2) this.isBranched = true;
    if (sum & 1) this.isEven = false;
    for (let left = abs(sum); left > 0; left--) this.append(sum > 0 ? low : high, sum > 0 ? high : low);
  }
}
