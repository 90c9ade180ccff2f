// Watertight ray casting against a mesh: f32 tests with error bounds only cull, and an exact test decides.
// 1. Map the ray into the BVH's frame (frame-ray.ts).
// 2. Traverse the BVH nearest first, with a slab test on four AABBs at a time.
// 3. Cull a leaf's four triangles in f32.
// 4. Decide the rest in world coordinates, with exact signs (primitives/ray-triangle.ts).
// A batch runs these steps interleaved (bvh/interleaved-traversal.ts), and a single ray runs `trace`.

import { ElementSet } from "../bvh/element-set";
import { elementId } from "../bvh/elements";
import { EMPTY, elementAt, isLeaf, LEAF_FLAG, lanesBefore, NO_ELEMENT } from "../bvh/link";
import { LANE_BYTES, LINKS, NODE_BYTES, ROOT_SLOT } from "../bvh/node";
import {
  pruneStack,
  pushChildren,
  STACK_BYTES,
  STACK_ENTRY_BYTES,
  stackEntryAt,
  startStack,
} from "../bvh/traversal-stack";
import { unitScale } from "../math/scalar";
import { Vec3 } from "../math/vector";
import { takeBytes } from "../memory/scratch";
import { crossingAlongX, STARTS_ON } from "../primitives/ray-crossing";
import { ExactRay } from "../primitives/ray-triangle";
import { FrameRay, mapRays } from "./frame-ray";
import { FIND_ALL, FIND_ANY, FIND_PARITY, RayQuery } from "./ray-query";
import { solidityOf, weightOf } from "./solidity";

/** Reads a word from each cache line of a leaf or a node. WebAssembly has no other way to prefetch. @inline */
function prefetch(nodes: usize, leaves: usize, laneBytes: u32, link: u32): u32 {
  const child = select(leaves + lanesBefore(link) * laneBytes, nodes + link, isLeaf(link));
  return load<u32>(child) ^ load<u32>(child + (~link & LEAF_FLAG) * (NODE_BYTES / 2));
}

/** The record is followed by its ExactRay, and then by its stack. */
@unmanaged
export class Ray extends FrameRay {
  // The best hit so far, which is at `distance`.
  id: u32;
  element: u32;
  // The sum of the crossings so far, and the weighted sum of those with nested shells (shells.ts).
  winding: i32;
  carved: i32;
  query: RayQuery;

  /** The answer for FIND_PARITY and FIND_WINDING. @inline */
  get isInside(): bool {
    return this.query.goal === FIND_PARITY ? (this.winding & 1) !== 0 : abs(this.winding) > this.carved;
  }

  get line(): ExactRay {
    return changetype<ExactRay>(changetype<usize>(this) + LINE_OFFSET);
  }

  get stack(): usize {
    return changetype<usize>(this) + STACK_OFFSET;
  }

  /** @inline */
  filterLeaf(set: ElementSet): void {
    const packet = this.query.packet;
    this.gatherLeaf(set, packet);
    this.filterPacket(packet);
  }

  /** `decideCandidates` for FIND_PARITY and FIND_WINDING. */
  countCrossings(): usize {
    const query = this.query;
    const set = query.instance.shape;
    for (let lanes = this.candidates; lanes; lanes &= lanes - 1) {
      const element = elementAt(this.link, ctz(lanes));
      query.instance.loadTriangle(element, query.triangle);
      const crossing = crossingAlongX(this.line.origin, query.triangle);
      if (crossing === 0) continue;
      if (crossing === STARTS_ON) {
        // These counts are inside by either rule.
        this.winding = 1;
        this.carved = 0;
        return startStack(this.stack);
      }
      const weight = query.isWeighted ? weightOf(solidityOf(set), elementId(set, element)) : 0;
      if (weight === 0) this.winding += crossing;
      else this.carved += crossing * (query.instance.isMirrored ? -weight : weight);
    }
    return this.top;
  }

  /** Step 4. Returns the top of what is left of the stack. */
  decideCandidates(): usize {
    const query = this.query;
    if (query.goal >= FIND_PARITY) return this.countCrossings();
    let top = this.top;
    for (let lanes = this.candidates; lanes; lanes &= lanes - 1) {
      const element = elementAt(this.link, ctz(lanes));
      if (!query.intersects(this.line, element)) continue;
      const distance = query.hit.time * this.length;
      if (distance > this.distance || distance < query.minDistance || !query.acceptsSide()) continue;
      const id = elementId(query.instance.shape, element);
      if (query.goal === FIND_ALL) {
        query.hits.append(reinterpret<u64>(distance), id, element);
      } else if (distance < this.distance || id < this.id || (id === this.id && element < this.element)) {
        // The faces of a voxel share an id. Without the last test, the order of the traversal would choose among them.
        this.id = id;
        this.element = element;
        this.setLimit(distance);
        if (query.goal === FIND_ANY) return startStack(this.stack);
        top = pruneStack(this.stack, top, this.bound);
      }
    }
    return top;
  }

  /** @inline */
  decideLeaf(): void {
    this.top = this.decideCandidates();
  }

  /** Runs a started ray to its end. It prefetches the children that it enters, so that their cache misses overlap. */
  trace(): void {
    const set = this.query.instance.shape;
    const nodes = set.nodes;
    const leaves = set.leaves;
    const laneBytes = set.laneBytes;
    const keys = this.query.packet;
    let touched: u32 = 0;
    let top = this.top - STACK_ENTRY_BYTES;
    for (let link = stackEntryAt(top).link; link !== EMPTY; ) {
      if (isLeaf(link)) {
        this.link = link;
        this.top = top;
        this.filterLeaf(set);
        if (this.candidates) top = this.decideCandidates();
      } else {
        const node = nodes + link;
        const entries = this.entries(node);
        const wanted = i32x4.le_s(entries, this.exits(node));
        const lanes = i32x4.bitmask(wanted);
        const others = lanes & (lanes - 1);
        if (others & (others - 1)) {
          top = pushChildren(node, wanted, entries, top);
          for (let at = top - 3 * STACK_ENTRY_BYTES, i = 0; i < 3; i++, at += STACK_ENTRY_BYTES) {
            touched ^= prefetch(nodes, leaves, laneBytes, stackEntryAt(at).link);
          }
        } else if (lanes) {
          // One child or two need no sort. The nearer is next, and the farther is pushed unless it is the same one.
          v128.store(keys, entries);
          const first = ctz(lanes) * LANE_BYTES;
          const last = (31 - clz(lanes)) * LANE_BYTES;
          touched ^= prefetch(nodes, leaves, laneBytes, load<u32>(node + first, LINKS));
          touched ^= prefetch(nodes, leaves, laneBytes, load<u32>(node + last, LINKS));
          const near = select(first, last, load<u32>(keys + first) < load<u32>(keys + last));
          const far = first ^ last ^ near;
          link = load<u32>(node + near, LINKS);
          stackEntryAt(top).link = load<u32>(node + far, LINKS);
          stackEntryAt(top).key = load<f32>(keys + far);
          top += u32(others !== 0) * STACK_ENTRY_BYTES;
          continue;
        }
      }
      top -= STACK_ENTRY_BYTES;
      link = stackEntryAt(top).link;
    }
    // Storing the bits keeps the prefetching reads from being optimised away.
    this.candidates = touched;
  }

  /** Sets the ray in the world, for `startRays`. `origin` and `direction` must outlive it. @inline */
  aim(origin: Vec3, direction: Vec3, maxDistance: f64): void {
    this.line.along(origin, direction, unitScale(direction.maxAbs()));
    this.distance = maxDistance;
    this.id = NO_ELEMENT;
    this.winding = 0;
    this.carved = 0;
  }

  start(origin: Vec3, direction: Vec3, maxDistance: f64): void {
    this.aim(origin, direction, maxDistance);
    startRays(this, this);
  }
}

/** Step 1, for two aimed rays of one query, or the same one twice. */
export function startRays(a: Ray, b: Ray): void {
  const instance = a.query.instance;
  const canHit = mapRays(instance, a.query.minDistance, a, a.line, b, b.line);
  const root = load<u32>(instance.shape.nodes + ROOT_SLOT, LINKS);
  a.begin(a.stack, select(root, EMPTY, canHit & 1));
  if (b !== a) b.begin(b.stack, select(root, EMPTY, canHit & 2));
}

const LINE_OFFSET: u32 = u32(offsetof<Ray>() + 7) & ~7;
const STACK_OFFSET: u32 = u32(LINE_OFFSET + offsetof<ExactRay>() + 7) & ~7;
/** An odd number of 64-byte cache lines, so that the rays of a batch do not compete for the same cache sets. */
const RAY_BYTES: u32 = ((STACK_OFFSET + STACK_BYTES + 63) & ~63) | 64;
export const INTERLEAVED_RAYS: u32 = 64;

export function takeRay(query: RayQuery): Ray {
  const ray = changetype<Ray>(takeBytes(RAY_BYTES));
  ray.query = query;
  return ray;
}
