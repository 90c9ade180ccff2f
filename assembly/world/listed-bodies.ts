// The broad phase of the queries on configurations. A configuration is a pose for each listed body of a world. The world
// is only read: copies of those bodies take the poses, and each pair with one of them in it is offered to a PairSearch.
// - The pair that was the last answer goes first. It is often a hit again, or nearly the nearest.
// - A small world has a table of the pairs that its filters allow. Each configuration culls the table by AABBs, with no
//   branch, and tries the rest in the order of their OBBs' gaps.
// - In a larger one, each listed body queries the world's dynamic tree for the others, and a tree of the copies, which
//   is refitted for each configuration, for the listed ones.

import { Filter } from "../broadphase/filter";
import { trapIfStopped } from "../bvh/stop-flag";
import { pairKey } from "../memory/list";
import { BODY_BYTES, COMPOSITE_BYTES, FILTER_BYTES } from "../memory/records";
import { LIST_ENTRY_BYTES } from "../memory/results";
import { take, takeBytes } from "../memory/scratch";
import { U32Array } from "../memory/u32-array";
import { Composite, DYNAMIC_NODE_BYTES, MAX_HEIGHT, NO_NODE } from "../scene/composite";
import { rebuildTree, refitTree, startComposite } from "../scene/dynamic-tree";
import { poseAt, slotAt, World } from "../scene/world";
import { Body } from "../shape/shape";
import { BoxedBody, squaredAabbGap } from "./boxed-body";
import { Candidate, NO_PAIR, PairSearch, takePairSearch } from "./pair-search";

/** A world of up to this many bodies gets a table. */
const MAX_TABLE_BODIES: u32 = 48;
/** The copies' tree is built again once its cost has grown by this factor. */
const REBUILD_COST_RATIO: f64 = 2;
const BOXED_BYTES: u32 = 144;
const CANDIDATE_BYTES: u32 = 40;
/** A row of the table is the addresses of two BoxedBody records, the lower id's first. */
const ROW_BYTES: u32 = 8;

/** The bytes of `takeListedBodies`' workspace. */
export function listedBodiesBytes(world: World, count: u32): u32 {
  const copies = count * (BODY_BYTES + BOXED_BYTES + 2 * FILTER_BYTES);
  if (world.count > MAX_TABLE_BODIES)
    return copies + 2 * BOXED_BYTES + count * 2 * (DYNAMIC_NODE_BYTES + LIST_ENTRY_BYTES);
  return copies + world.count * (BOXED_BYTES + count * (ROW_BYTES + CANDIDATE_BYTES));
}

@unmanaged
export class ListedBodies {
  builtCost: f64;
  /** Its query filter excludes the listed bodies. Of its arrays, only bodies, nodes, filters and `ignored` are read. */
  world: World;
  /** The listed bodies. It has nodes only if there is no table. */
  copies: Composite;
  search: PairSearch;
  /** A BoxedBody for each copy. Then one for each other body if there is a table, and otherwise two spare ones. */
  boxes: usize;
  table: usize;
  tableEnd: usize;
  /** Room for a Candidate for each row, or else for rebuilding the tree. */
  spare: usize;
  stack: U32Array;

  /** @inline */
  box(index: u32): BoxedBody {
    return changetype<BoxedBody>(this.boxes + index * BOXED_BYTES);
  }

  isIgnored(a: Body, b: Body): bool {
    return this.world.ignoredCount > 0 && this.world.ignored.has(pairKey(min(a.id, b.id), max(a.id, b.id)));
  }

  /** Adds a row for each of the first `count` copies that may collide with `other`. */
  addRows(other: BoxedBody, filter: Filter, count: u32): void {
    for (let i: u32 = 0; i < count; i++) {
      const box = this.box(i);
      if (!filter.passes(this.copies.filter(2 * i)) || this.isIgnored(box.body, other.body)) continue;
      store<BoxedBody>(this.tableEnd, box.body.id < other.body.id ? box : other);
      store<BoxedBody>(this.tableEnd, box.body.id < other.body.id ? other : box, 4);
      this.tableEnd += ROW_BYTES;
    }
  }

  writeTable(): void {
    const world = this.world;
    const count = this.copies.count;
    this.table = this.tableEnd = changetype<usize>(this.box(world.count));
    for (let i: u32 = 1; i < count; i++) this.addRows(this.box(i), this.copies.filter(2 * i), i);
    for (let slot: u32 = 0, next = count; slot < world.count; slot++) {
      if (!world.passesFilter(world.body(slot))) continue;
      this.addRows(this.box(next++).start(world.body(slot)).fit(), world.filter(2 * slot), count);
    }
    this.spare = this.tableEnd;
  }

  /** `tried` is the key of a pair that has been offered already. */
  searchTable(tried: u64): void {
    const search = this.search;
    const squaredReach = search.squaredReach;
    let end = this.spare;
    for (let row = this.table, tableEnd = this.tableEnd; row < tableEnd; row += ROW_BYTES) {
      const pair = changetype<Candidate>(end);
      const a = load<BoxedBody>(row);
      const b = load<BoxedBody>(row, 4);
      const squaredGap = squaredAabbGap(a, b);
      pair.a = a;
      pair.b = b;
      pair.gap = squaredGap;
      end += u32(squaredGap <= squaredReach) * CANDIDATE_BYTES;
    }
    for (let at = this.spare; at < end; at += CANDIDATE_BYTES) {
      const pair = changetype<Candidate>(at);
      pair.bound(pair.gap);
      if (pair.key === tried) pair.gap = Infinity;
    }
    // A selection sort, since few are needed. A pair that has been tested gets an infinite gap.
    while (!search.isDone) {
      let next: usize = 0;
      let least: f64 = Infinity;
      for (let at = this.spare; at < end; at += CANDIDATE_BYTES) {
        const gap = changetype<Candidate>(at).gap;
        next = select(at, next, gap < least);
        least = select(gap, least, gap < least);
      }
      if (next === 0 || least > search.reach) return;
      search.test(changetype<Candidate>(next));
      changetype<Candidate>(next).gap = Infinity;
    }
  }

  /** Offers the pairs of copy `index` with the bodies under a node of the world or of the copies, nearest first. */
  searchTree(tree: Composite, root: u32, index: u32): void {
    const search = this.search;
    const stack = this.stack;
    const box = this.box(index);
    const filter = this.copies.filter(2 * index);
    let top: u32 = 0;
    if (root !== NO_NODE) stack.set(top++, root);
    while (top > 0 && !search.isDone) {
      const at = stack.at(--top);
      const node = tree.node(at);
      if (squaredAabbGap(box, node) > search.squaredReach || !filter.passes(tree.filter(at))) continue;
      if (node.left !== NO_NODE) {
        const isRightNearer =
          search.limit > 0 && squaredAabbGap(box, tree.node(node.right)) < squaredAabbGap(box, tree.node(node.left));
        stack.set(top++, isRightNearer ? node.left : node.right);
        stack.set(top++, isRightNearer ? node.right : node.left);
        continue;
      }
      const other = tree.body(at / 2);
      // Two copies find each other, so only the later one offers the pair.
      const isNew = tree === this.copies ? at / 2 < index : tree.passesFilter(other);
      if (!isNew || this.isIgnored(box.body, other)) continue;
      search.offer(box, tree === this.copies ? this.box(at / 2) : this.freeBox().start(other).fit());
    }
  }

  /** One of the two spare boxes, which the search's answer does not use. */
  freeBox(): BoxedBody {
    const box = this.box(this.copies.count);
    return this.search.a === box || this.search.b === box ? this.box(this.copies.count + 1) : box;
  }

  /** The summed cost of the inner nodes, over the root's. */
  refitCopies(): f64 {
    const copies = this.copies;
    refitTree(copies, copies.unboundedRoot);
    return copies.root === NO_NODE ? 0 : refitTree(copies, copies.root) / copies.node(copies.root).cost;
  }

  searchTrees(): void {
    const world = this.world;
    const copies = this.copies;
    for (let i: u32 = 0; i < copies.count; i++) copies.leaf(i).setUnion(this.box(i), this.box(i));
    if (this.builtCost < 0 || this.refitCopies() > REBUILD_COST_RATIO * this.builtCost) {
      rebuildTree(copies, this.spare);
      this.builtCost = this.refitCopies();
    }
    for (let i: u32 = 0; i < copies.count && !this.search.isDone; i++) {
      trapIfStopped();
      this.searchTree(copies, copies.root, i);
      this.searchTree(copies, copies.unboundedRoot, i);
      if (copies.count === world.count) continue;
      this.searchTree(world, world.root, i);
      this.searchTree(world, world.unboundedRoot, i);
    }
  }

  /** Searches configuration `index` of those at `poses`, and returns the key of the pair that it finds, or NO_PAIR. */
  find(poses: usize, index: u32, goal: u32, limit: f64): u64 {
    const search = this.search;
    const count = this.copies.count;
    const last = search.key;
    trapIfStopped();
    for (let i: u32 = 0; i < count; i++) {
      this.copies.body(i).pose.copy(poseAt(poses, index * count + i));
      this.box(i).fit();
    }
    search.start(goal, limit);
    if (last !== NO_PAIR) search.offer(search.a, search.b);
    if (search.isDone) return search.key;
    if (this.table) this.searchTable(last);
    else this.searchTrees();
    return search.key;
  }
}

export function takeListedBodies(world: World, slots: usize, count: u32, workspace: usize): ListedBodies {
  assert(offsetof<BoxedBody>() <= usize(BOXED_BYTES) && offsetof<Candidate>() <= usize(CANDIDATE_BYTES));
  const listed = take<ListedBodies>();
  const copies = changetype<Composite>(takeBytes(COMPOSITE_BYTES));
  startComposite(copies);
  copies.count = count;
  copies.bodies = workspace;
  copies.filters = copies.bodies + count * BODY_BYTES;
  listed.boxes = copies.filters + count * 2 * FILTER_BYTES;
  listed.world = world;
  listed.copies = copies;
  listed.search = takePairSearch();
  for (let i: u32 = 0; i < count; i++) {
    listed.box(i).start(copies.body(i).copy(world.body(slotAt(slots, i))));
    copies.filter(2 * i).bits = world.filter(2 * slotAt(slots, i)).bits;
  }
  if (world.count <= MAX_TABLE_BODIES) {
    listed.writeTable();
    return listed;
  }
  listed.table = 0;
  listed.builtCost = -1;
  listed.stack = changetype<U32Array>(takeBytes((MAX_HEIGHT + 3) * sizeof<u32>()));
  copies.nodes = changetype<usize>(listed.box(count + 2));
  listed.spare = copies.nodes + count * 2 * DYNAMIC_NODE_BYTES;
  return listed;
}
