// The broad phase of the queries on configurations. A configuration is a pose for each listed body of a world. The world
// is only read: copies of those bodies take the poses, and each pair with one of them in it is offered to a PairSearch.
// - The pair that was the last answer goes first. It is often a hit again, or nearly the nearest.
// - In a small world, each listed body's AABB is tested against all others, four at a time in f32, and a bit mask holds
//   the pairs that the filters allow. The pairs that are left are tried in the order of their OBBs' gaps.
// - In a larger one, each listed body queries the world's dynamic tree for the others, and a tree of the copies, which
//   is refitted for each configuration, for the listed ones.

import { Filter } from "../broadphase/filter";
import { trapIfStopped } from "../bvh/stop-flag";
import { greater, lesser } from "../math/scalar";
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

/** A small world has at most this many bodies, a multiple of 4 up to 64. */
const MAX_SMALL_BODIES: u32 = 48;
/** The copies' tree is built again once its cost has grown by this factor. */
const REBUILD_COST_RATIO: f64 = 2;
/** Two listed bodies, such as links of an arm, often have OBBs that overlap for good. Their depth counts for less. */
const LISTED_DEPTH_WEIGHT: f64 = 0.125;
const BOXED_BYTES: u32 = 144;
const CANDIDATE_BYTES: u32 = 24;
/** A small world's AABBs are in six rows of f32: the minima on x, y and z, and then the maxima. */
const ROW_BYTES: u32 = 4 * MAX_SMALL_BODIES;

/** The bytes of `takeListedBodies`' workspace. */
export function listedBodiesBytes(world: World, count: u32): u32 {
  const copies = count * (BODY_BYTES + BOXED_BYTES + 2 * FILTER_BYTES);
  if (world.count > MAX_SMALL_BODIES)
    return copies + 2 * BOXED_BYTES + count * 2 * (DYNAMIC_NODE_BYTES + LIST_ENTRY_BYTES);
  return copies + world.count * (BOXED_BYTES + count * CANDIDATE_BYTES);
}

@unmanaged
export class ListedBodies {
  builtCost: f64;
  /** Its query filter excludes the listed bodies. Of its arrays, only bodies, nodes, filters and `ignored` are read. */
  world: World;
  /** The listed bodies. It has nodes only in a large world. */
  copies: Composite;
  search: PairSearch;
  /** A BoxedBody for each copy. Then one for each other body of a small world, or two spare ones. */
  boxes: usize;
  /** In a small world: how many boxes there are, their AABBs, and for each copy a u64 of the later boxes to test. */
  boxCount: u32;
  rows: usize;
  masks: usize;
  /** Room for a Candidate for each pair of a small world, or else for rebuilding the tree. */
  spare: usize;
  stack: U32Array;

  /** @inline */
  box(index: u32): BoxedBody {
    return changetype<BoxedBody>(this.boxes + index * BOXED_BYTES);
  }

  isIgnored(a: Body, b: Body): bool {
    return this.world.ignoredCount > 0 && this.world.ignored.has(pairKey(min(a.id, b.id), max(a.id, b.id)));
  }

  /** Lets each earlier copy be tested against a box, if the rules allow. */
  addToMasks(index: u32, filter: Filter): void {
    const other = this.box(index).body;
    for (let i: u32 = 0; i < min(index, this.copies.count); i++) {
      if (!filter.passes(this.copies.filter(2 * i)) || this.isIgnored(this.box(i).body, other)) continue;
      const mask = this.masks + i * sizeof<u64>();
      store<u64>(mask, load<u64>(mask) | (u64(1) << u64(index)));
    }
  }

  /** Rounding is monotonic, so AABBs that overlap in f64 still do in f32, at any magnitude. @inline */
  writeAabb(index: u32): void {
    const box = this.box(index);
    const at = this.rows + index * sizeof<f32>();
    store<f32>(at, f32(box.minX));
    store<f32>(at, f32(box.minY), ROW_BYTES);
    store<f32>(at, f32(box.minZ), 2 * ROW_BYTES);
    store<f32>(at, f32(box.maxX), 3 * ROW_BYTES);
    store<f32>(at, f32(box.maxY), 4 * ROW_BYTES);
    store<f32>(at, f32(box.maxZ), 5 * ROW_BYTES);
  }

  startSmall(): void {
    const world = this.world;
    const bytes = 6 * ROW_BYTES + MAX_SMALL_BODIES * u32(sizeof<u64>());
    this.rows = takeBytes(bytes);
    this.masks = this.rows + 6 * ROW_BYTES;
    memory.fill(this.rows, 0, bytes);
    let count: u32 = 0;
    for (; count < this.copies.count; count++) this.addToMasks(count, this.copies.filter(2 * count));
    for (let slot: u32 = 0; slot < world.count; slot++) {
      if (!world.passesFilter(world.body(slot))) continue;
      this.box(count).start(world.body(slot)).fit();
      this.writeAabb(count);
      this.addToMasks(count++, world.filter(2 * slot));
    }
    this.boxCount = count;
    this.spare = changetype<usize>(this.box(count));
  }

  /** A bit for each box that copy `index` is to be tested against, and whose AABB is within `reach` on each axis. @inline */
  nearBoxes(index: u32, reach: f64): u64 {
    const box = this.box(index);
    const minX = f32x4.splat(f32(box.minX - reach));
    const minY = f32x4.splat(f32(box.minY - reach));
    const minZ = f32x4.splat(f32(box.minZ - reach));
    const maxX = f32x4.splat(f32(box.maxX + reach));
    const maxY = f32x4.splat(f32(box.maxY + reach));
    const maxZ = f32x4.splat(f32(box.maxZ + reach));
    const allowed = load<u64>(this.masks + index * sizeof<u64>());
    let near: u64 = 0;
    for (let first = u32(ctz(allowed)) & ~3; first < this.boxCount; first += 4) {
      const at = this.rows + first * sizeof<f32>();
      const x = v128.and(f32x4.le(v128.load(at), maxX), f32x4.le(minX, v128.load(at, 3 * ROW_BYTES)));
      const y = v128.and(f32x4.le(v128.load(at, ROW_BYTES), maxY), f32x4.le(minY, v128.load(at, 4 * ROW_BYTES)));
      const z = v128.and(f32x4.le(v128.load(at, 2 * ROW_BYTES), maxZ), f32x4.le(minZ, v128.load(at, 5 * ROW_BYTES)));
      near |= u64(i32x4.bitmask(v128.and(v128.and(x, y), z))) << u64(first);
    }
    return near & allowed;
  }

  /** `tried` is the key of a pair that has been offered already. */
  searchSmall(tried: u64): void {
    const search = this.search;
    const count = this.copies.count;
    let end = this.spare;
    for (let i: u32 = 0; i < count; i++) this.writeAabb(i);
    for (let i: u32 = 0; i < count; i++) {
      for (let near = this.nearBoxes(i, search.reach); near !== 0; near &= near - 1) {
        const pair = changetype<Candidate>(end);
        const other = u32(ctz(near));
        const isNear = search.bound(this.box(i), this.box(other), pair);
        if (other < count) pair.gap = greater(pair.gap, LISTED_DEPTH_WEIGHT * pair.gap);
        end += (u32(isNear) & u32(pair.key !== tried)) * CANDIDATE_BYTES;
      }
    }
    // A selection sort, since few are needed. The last candidate takes the place of one that has been tested.
    while (end > this.spare && !search.isDone) {
      let next = this.spare;
      let least = changetype<Candidate>(next).gap;
      for (let at = next + CANDIDATE_BYTES; at < end; at += CANDIDATE_BYTES) {
        const gap = changetype<Candidate>(at).gap;
        next = select(at, next, gap < least);
        least = lesser(least, gap);
      }
      if (least > search.reach) return;
      search.test(changetype<Candidate>(next));
      end -= CANDIDATE_BYTES;
      v128.store(next, v128.load(end));
      store<u64>(next, load<u64>(end, 16), 16);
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
    if (this.rows) this.searchSmall(last);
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
  if (world.count <= MAX_SMALL_BODIES) {
    listed.startSmall();
    return listed;
  }
  listed.rows = 0;
  listed.builtCost = -1;
  listed.stack = changetype<U32Array>(takeBytes((MAX_HEIGHT + 3) * sizeof<u32>()));
  copies.nodes = changetype<usize>(listed.box(count + 2));
  listed.spare = copies.nodes + count * 2 * DYNAMIC_NODE_BYTES;
  return listed;
}
