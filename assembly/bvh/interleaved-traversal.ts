// Interleaved traversal: many queries descend one BVH at once, a step each in turn, so that their cache misses overlap.
// Traversals that need the same kind of step wait in the same queue, so that no branch has to guess the kind. A round:
// 1. Finishes the traversals that have ended, and starts new queries in their place.
// 2. Prefetches the nodes that traversals are at, and tests their children. This is done twice.
// 3. Prefetches the leaves that traversals are at, gathers and filters them in f32, and tests what is left in full.

import { take, takeBytes } from "../memory/scratch";
import { ElementSet, PACKET_BYTES } from "./element-set";
import { EMPTY, isLeaf, LEAF_FLAG, lanesBefore, WIDTH } from "./link";
import { LINKS } from "./node";
import { trapIfStopped } from "./stop-flag";
import { Traversal } from "./traversal-stack";

/** A BVH of up to this many nodes, with its leaves and vertices, is about half a megabyte, and needs no prefetching. */
const CACHED_NODES: u32 = 2048;
const POINTER_BYTES: u32 = 4;
/** The index of a traversal that has not been started. */
const UNUSED: u32 = 0xffffffff;

/** A batch of queries. The loop is compiled anew for each class that has these members. */
export interface QueryBatch<T> {
  takeTraversal(): T;
  /** For the queries that their `index` names. Two fill the lanes of an f64x2. An odd one is given twice. */
  start(first: T, second: T): void;
  finish(traversal: T): void;
}

/** The steps of a `Traversal`. Each step leaves what is to be visited next on top of the traversal's stack. */
export interface Steppable {
  index: u32;
  stepNode(nodes: usize): void;
  /** Fetches the leaf's corners, to `packet` or to room of its own. */
  gatherLeaf(set: ElementSet, packet: usize): void;
  /** Sets `candidates`, a bit for each element that needs the full test, best without a branch. */
  filterPacket(packet: usize): void;
  decideLeaf(): void;
}

/** Appends the traversal if it `belongs`, without a branch. Returns the queue's new end. @inline */
function enqueue(end: usize, traversal: Traversal, belongs: bool): usize {
  store<Traversal>(end, traversal);
  return end + usize(belongs) * POINTER_BYTES;
}

/** Every traversal waits in one of three queues of pointers: at a node, at a leaf, or done. */
@unmanaged
class TraversalQueues {
  set: ElementSet;
  atNode: usize;
  atNodeEnd: usize;
  atLeaf: usize;
  atLeafEnd: usize;
  done: usize;
  doneEnd: usize;
  /** Room to list the traversals at a leaf that have candidates. */
  deciding: usize;
  /** A packet for each place in the queue of leaves. */
  packets: usize;
  /** What the prefetches read, stored only so that the reads are not optimised away. */
  touched: u32;
  /** The next query to start. */
  nextIndex: u32;

  /**
   * Takes a queue that has just been marked empty, and queues each traversal by the link it pops: a node, a leaf, or
   * EMPTY for done. It is a loop of its own, since it waits for the steps' results, and would hold up the next loads.
   */
  requeue(start: usize, end: usize): void {
    let atNodeEnd = this.atNodeEnd;
    let atLeafEnd = this.atLeafEnd;
    let doneEnd = this.doneEnd;
    for (let at = start; at < end; at += POINTER_BYTES) {
      const traversal = load<Traversal>(at);
      const link = traversal.pop();
      // The two sides are equal only if both are 0: the link is neither a leaf nor EMPTY.
      atNodeEnd = enqueue(atNodeEnd, traversal, (link & LEAF_FLAG) === u32(link === EMPTY));
      atLeafEnd = enqueue(atLeafEnd, traversal, isLeaf(link));
      doneEnd = enqueue(doneEnd, traversal, link === EMPTY);
    }
    this.atNodeEnd = atNodeEnd;
    this.atLeafEnd = atLeafEnd;
    this.doneEnd = doneEnd;
  }

  /**
   * WebAssembly has no prefetch, so this reads both cache lines of every node, and stores the result to keep the reads.
   * A step is too long for the processor to see more than two traversals ahead; in this loop it sees a dozen.
   */
  prefetchNodes(nodes: usize, end: usize): void {
    let touched: u32 = 0;
    for (let at = this.atNode; at < end; at += POINTER_BYTES) {
      const node = nodes + load<Traversal>(at).link;
      touched ^= load<u32>(node) ^ load<u32>(node, LINKS);
    }
    this.touched = touched;
  }

  /** Likewise, for both ends of every leaf that is stored. */
  prefetchLeaves(end: usize): void {
    const leaves = this.set.leaves;
    const laneBytes = this.set.laneBytes;
    let touched: u32 = 0;
    for (let at = this.atLeaf; at < end; at += POINTER_BYTES) {
      const leaf = leaves + lanesBefore(load<Traversal>(at).link) * laneBytes;
      touched ^= load<u32>(leaf) ^ load<u32>(leaf + (WIDTH - 1) * laneBytes, 4);
    }
    this.touched = touched;
  }
}

function takeQueues(set: ElementSet, size: u32): TraversalQueues {
  // A queue has a spare place, since `enqueue` writes before it decides.
  const bytes = (size + 1) * POINTER_BYTES;
  const queues = take<TraversalQueues>();
  queues.set = set;
  queues.atNode = queues.atNodeEnd = takeBytes(bytes);
  queues.atLeaf = queues.atLeafEnd = takeBytes(bytes);
  queues.done = queues.doneEnd = takeBytes(bytes);
  queues.deciding = takeBytes(bytes);
  queues.packets = takeBytes(size * PACKET_BYTES);
  queues.nextIndex = 0;
  return queues;
}

function stepNodes<T extends Steppable>(queues: TraversalQueues): void {
  const nodes = queues.set.nodes;
  const end = queues.atNodeEnd;
  if (queues.set.nodeCount > CACHED_NODES) queues.prefetchNodes(nodes, end);
  for (let at = queues.atNode; at < end; at += POINTER_BYTES) load<T>(at).stepNode(nodes);
  queues.atNodeEnd = queues.atNode;
  queues.requeue(queues.atNode, end);
}

function stepLeaves<T extends Steppable>(queues: TraversalQueues): void {
  const set = queues.set;
  const end = queues.atLeafEnd;
  if (set.nodeCount > CACHED_NODES) queues.prefetchLeaves(end);
  // Gathering has a loop of its own, short enough for the misses on several leaves' vertices to overlap.
  for (let at = queues.atLeaf, packet = queues.packets; at < end; at += POINTER_BYTES, packet += PACKET_BYTES)
    load<T>(at).gatherLeaf(set, packet);
  for (let at = queues.atLeaf, packet = queues.packets; at < end; at += POINTER_BYTES, packet += PACKET_BYTES)
    load<T>(at).filterPacket(packet);
  let decidingEnd = queues.deciding;
  for (let at = queues.atLeaf; at < end; at += POINTER_BYTES) {
    decidingEnd = enqueue(decidingEnd, load<Traversal>(at), load<Traversal>(at).candidates !== 0);
  }
  for (let at = queues.deciding; at < decidingEnd; at += POINTER_BYTES) load<T>(at).decideLeaf();
  queues.atLeafEnd = queues.atLeaf;
  queues.requeue(queues.atLeaf, end);
}

/** Finishes the traversals that are done, and reuses them for the next of the `count` queries. */
function refill<T extends Steppable, B extends QueryBatch<T>>(queues: TraversalQueues, batch: B, count: u32): void {
  let started = queues.done;
  for (let at = queues.done; at < queues.doneEnd; at += POINTER_BYTES) {
    const traversal = load<T>(at);
    if (traversal.index !== UNUSED) batch.finish(traversal);
    if (queues.nextIndex === count) continue;
    traversal.index = queues.nextIndex++;
    started = enqueue(started, changetype<Traversal>(traversal), true);
  }
  for (let at = queues.done; at < started; at += 2 * POINTER_BYTES)
    batch.start(load<T>(at), load<T>(min(at + POINTER_BYTES, started - POINTER_BYTES)));
  queues.doneEnd = queues.done;
  queues.requeue(queues.done, started);
}

/** Runs `count` queries, up to `width` at once, and finishes them in no particular order. */
export function traverseInterleaved<T extends Steppable, B extends QueryBatch<T>>(
  set: ElementSet,
  batch: B,
  count: u32,
  width: u32,
): void {
  const size = min(count, width);
  const queues = takeQueues(set, size);
  for (let i: u32 = 0; i < size; i++) {
    const traversal = batch.takeTraversal();
    traversal.index = UNUSED;
    queues.doneEnd = enqueue(queues.doneEnd, changetype<Traversal>(traversal), true);
  }
  while (queues.atNodeEnd !== queues.atNode || queues.atLeafEnd !== queues.atLeaf || queues.doneEnd !== queues.done) {
    trapIfStopped();
    refill<T, B>(queues, batch, count);
    // A traversal visits more nodes than leaves. Two steps to one keep the queue of leaves usefully long.
    stepNodes<T>(queues);
    stepNodes<T>(queues);
    stepLeaves<T>(queues);
  }
}
