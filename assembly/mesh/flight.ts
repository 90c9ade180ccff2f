// Many rays in flight at once. Each gets one step a round, so that their cache misses overlap, and rays that need the
// same kind of step are queued together, so that no branch has to guess which it is.
import { take, takeBytes } from "../memory/scratch";
import { touchVertices } from "../tree/mesh";
import { EMPTY, isLeaf, LEAF_FLAG, LINKS, leafOffset } from "../tree/node";
import { RAY_BYTES, Ray } from "./ray";
import { RayQuery } from "./raycast";

const RAYS_IN_FLIGHT: u32 = 64;
const POINTER_BYTES: u32 = 4;
/** A queue has a spare place, since `enqueue` writes before it decides. */
const QUEUE_BYTES: u32 = (RAYS_IN_FLIGHT + 1) * POINTER_BYTES;
/** The index of a ray that has not been started. */
const UNUSED: u32 = 0xffffffff;

/** The loop is compiled anew for each class that has these members. */
export interface RaySource {
  start(ray: Ray): void;
  finish(ray: Ray): void;
}

/** Appends the ray if it `belongs`, without a branch. Returns the queue's new end. @inline */
function enqueue(end: usize, ray: Ray, belongs: bool): usize {
  store<Ray>(end, ray);
  return end + usize(belongs) * POINTER_BYTES;
}

/** Every ray waits in one of three queues. */
@unmanaged
class Flight {
  query: RayQuery;
  atNode: usize;
  atNodeEnd: usize;
  atLeaf: usize;
  atLeafEnd: usize;
  landed: usize;
  landedEnd: usize;
  touched: u32;

  /** Sends each ray of a queue, which has just been marked empty, to the queue that its next link calls for. @inline */
  requeue(start: usize, end: usize): void {
    let atNodeEnd = this.atNodeEnd;
    let atLeafEnd = this.atLeafEnd;
    let landedEnd = this.landedEnd;
    for (let at = start; at < end; at += POINTER_BYTES) {
      const ray = load<Ray>(at);
      const link = ray.link;
      atNodeEnd = enqueue(atNodeEnd, ray, (link & LEAF_FLAG) === u32(link === EMPTY));
      atLeafEnd = enqueue(atLeafEnd, ray, isLeaf(link));
      landedEnd = enqueue(landedEnd, ray, link === EMPTY);
    }
    this.atNodeEnd = atNodeEnd;
    this.atLeafEnd = atLeafEnd;
    this.landedEnd = landedEnd;
  }

  /**
   * WebAssembly has no prefetch, so this reads both cache lines of every node, and stores the result to keep the reads.
   * A step is too long for the processor to see more than two rays ahead; this loop is short enough for a dozen.
   * @inline
   */
  touchNodes(nodes: usize, end: usize): void {
    let touched: u32 = 0;
    for (let at = this.atNode; at < end; at += POINTER_BYTES) {
      const node = nodes + load<Ray>(at).link;
      touched ^= load<u32>(node) ^ load<u32>(node, LINKS);
    }
    this.touched = touched;
  }

  stepNodes(): void {
    const nodes = this.query.placement.mesh.nodes;
    const end = this.atNodeEnd;
    this.touchNodes(nodes, end);
    for (let at = this.atNode; at < end; at += POINTER_BYTES) load<Ray>(at).stepNode(nodes);
    // A loop of its own: its stores depend on the links, and would hold up the next ray's loads.
    this.atNodeEnd = this.atNode;
    this.requeue(this.atNode, end);
  }

  /** The same for every leaf, and then for its vertices. @inline */
  touchLeaves(end: usize): void {
    const mesh = this.query.placement.mesh;
    const leaves = mesh.leaves;
    const positions = mesh.positions;
    const vertexBytes = mesh.vertexBytes;
    let touched: u32 = 0;
    for (let at = this.atLeaf; at < end; at += POINTER_BYTES)
      touched ^= load<u32>(leaves + leafOffset(load<Ray>(at).link));
    for (let at = this.atLeaf; at < end; at += POINTER_BYTES) {
      touched ^= touchVertices(positions, vertexBytes, leaves + leafOffset(load<Ray>(at).link));
    }
    this.touched = touched;
  }

  stepLeaves(): void {
    const query = this.query;
    const end = this.atLeafEnd;
    this.touchLeaves(end);
    for (let at = this.atLeaf; at < end; at += POINTER_BYTES) query.filterLeaf(load<Ray>(at));
    for (let at = this.atLeaf; at < end; at += POINTER_BYTES) query.finishLeaf(load<Ray>(at));
    this.atLeafEnd = this.atLeaf;
    this.requeue(this.atLeaf, end);
  }

  get isOver(): bool {
    return this.atNodeEnd === this.atNode && this.atLeafEnd === this.atLeaf && this.landedEnd === this.landed;
  }
}

function takeFlight(query: RayQuery): Flight {
  const flight = take<Flight>();
  flight.query = query;
  flight.atNode = flight.atNodeEnd = takeBytes(QUEUE_BYTES);
  flight.atLeaf = flight.atLeafEnd = takeBytes(QUEUE_BYTES);
  flight.landed = flight.landedEnd = takeBytes(QUEUE_BYTES);
  const rays = (takeBytes(RAYS_IN_FLIGHT * RAY_BYTES + 63) + 63) & ~63;
  for (let i: u32 = 0; i < RAYS_IN_FLIGHT; i++) {
    const ray = changetype<Ray>(rays + i * RAY_BYTES);
    ray.index = UNUSED;
    flight.landedEnd = enqueue(flight.landedEnd, ray, true);
  }
  return flight;
}

/** Finishes the rays that have landed, and starts new ones in their place. Returns the index of the next to start. */
function relaunch<S extends RaySource>(flight: Flight, source: S, first: u32, count: u32): u32 {
  let next = first;
  let started = flight.landed;
  for (let at = flight.landed; at < flight.landedEnd; at += POINTER_BYTES) {
    const ray = load<Ray>(at);
    if (ray.index !== UNUSED) source.finish(ray);
    if (next === count) continue;
    ray.index = next++;
    source.start(ray);
    started = enqueue(started, ray, true);
  }
  flight.landedEnd = flight.landed;
  flight.requeue(flight.landed, started);
  return next;
}

/** Traces `count` rays, in no particular order. */
export function fly<S extends RaySource>(query: RayQuery, source: S, count: u32): void {
  const flight = takeFlight(query);
  let next: u32 = 0;
  while (!flight.isOver) {
    next = relaunch<S>(flight, source, next, count);
    // A ray visits more nodes than leaves. Two steps to one keep the queue of leaves usefully long.
    flight.stepNodes();
    flight.stepNodes();
    flight.stepLeaves();
  }
}
