// Iterates over the pairs of pieces that may touch during a step, under any motion, rotation included. B is an element
// set, and A is another or a single piece. An AABB is loaded as a convex piece too, so one routine serves all levels.
// 1. Pop a pair. If both sides are elements, hand it out. Otherwise open the larger AABB.
// 2. For each child, a few iterations of conservative advancement give a lower bound on the time of impact (TOI).
// 3. Push the pairs whose bound is within the deadline (the latest time searched, 0 to 1), the earliest on top.
// Where a mesh has OBBs, advancement on those may drop a pair before it is opened. Only the AABBs give times, so no
// result depends on whether the OBBs have been fitted.
// An element set is a shape of many convex pieces, its elements, under a BVH. A slot is one child's place in a node.

import { elementIdByCall } from "../bvh/elements";
import { EMPTY, elementAt, isLeaf, leafSize, WIDTH } from "../bvh/link";
import { LANE_BYTES, LINKS, MAX_DEPTH, ROOT_SLOT } from "../bvh/node";
import { loadOrientedBox } from "../bvh/oriented-boxes";
import { GAP_ERROR } from "../ccd/solver";
import { ConservativeAdvancement, takeConservativeAdvancement } from "../convex/conservative-advancement";
import { MovingPiece } from "../convex/moving-piece";
import { takeMatrix } from "../math/matrix";
import { greater, lesser } from "../math/scalar";
import { vector } from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { MovingMesh } from "../mesh/moving-mesh";

const AABB_ITERATIONS = 4;
/** AABBs that come within this fraction of their size are opened. */
const AABB_TOLERANCE: f64 = 0.05;
/** OBBs lie so close to their surfaces that they are worth following past each other, which takes more steps. */
const OBB_ITERATIONS = 16;

// A part of a BVH is a slot, or one element of that slot's leaf, with its lane in two bits that a slot leaves free.
const IS_ELEMENT: u32 = 64;
const LANE_SHIFT: u32 = 4;
const SLOT_BITS: u32 = ~(IS_ELEMENT | (3 << LANE_SHIFT));

@unmanaged
export class ToiOperand {
  /** Valid only if `isSet`, which means an element set. A single piece has no mesh, and its part is IS_ELEMENT. */
  mesh: MovingMesh;
  isSet: bool;
  piece: MovingPiece;
  part: u32;

  get link(): u32 {
    return load<u32>(this.mesh.start.shape.nodes + (this.part & SLOT_BITS), LINKS);
  }

  get element(): u32 {
    return elementAt(this.link, (this.part >> LANE_SHIFT) & 3);
  }

  get id(): u32 {
    return elementIdByCall(this.mesh.start.shape, this.element);
  }

  /** From now on, `load` sets the piece to a part of this mesh. */
  forMesh(mesh: MovingMesh): ToiOperand {
    this.mesh = mesh;
    this.isSet = true;
    return this;
  }

  load(part: u32): void {
    this.part = part;
    if (!this.isSet) return;
    if (part & IS_ELEMENT) this.mesh.loadElement(this.element, this.piece);
    else this.mesh.loadAabb(part, this.piece);
  }

  /** Replaces a loaded AABB by the slot's OBB, if there is one. Returns half its thickness, or else Infinity. */
  loadObb(): f64 {
    if (this.part & IS_ELEMENT || this.mesh.deforms || !this.mesh.start.shape.orientedBoxes) return Infinity;
    const mark = scratchMark();
    const instance = this.mesh.start;
    const box = loadOrientedBox(instance.shape, this.part, takeMatrix());
    const piece = this.piece.piece.setBox(instance.pose, box.translation, vector(0, 0, 0), this.mesh.origin);
    const pose = piece.pose;
    pose.setProduct(instance.pose, box, 1);
    piece.radius = instance.radius;
    this.mesh.setMoving(this.piece);
    rewind(mark);
    return lesser(lesser(pose.column(0).length(), pose.column(1).length()), pose.column(2).length());
  }

  /** An AABB's size, or -1 for an element, which cannot be opened. */
  get size(): f64 {
    return this.part & IS_ELEMENT ? -1 : this.piece.piece.coordinateBoundUnder(this.piece.piece.pose);
  }
}

export function takeToiOperand(piece: MovingPiece): ToiOperand {
  const operand = take<ToiOperand>();
  operand.piece = piece;
  operand.isSet = false;
  return operand;
}

@unmanaged
class TimedPair {
  time: f64;
  partA: u32;
  partB: u32;
}
const PAIR_BYTES: u32 = 16;
/** Each step takes one pair and leaves up to four, one level further down one of the BVHs. */
const PAIR_STACK_BYTES: u32 = (2 * (MAX_DEPTH + 2) * (WIDTH - 1) + WIDTH) * PAIR_BYTES;

@unmanaged
export class RigidToiTraversal {
  /** After `next`, the pieces of `a` and `b` are the pair, which cannot touch before `time`. */
  a: ToiOperand;
  b: ToiOperand;
  time: f64;
  /** The caller may lower `aabbAdvancement.deadline` between calls of `next`. */
  aabbAdvancement: ConservativeAdvancement;
  margin: f64;
  stack: usize;
  top: usize;

  /** Pushes the loaded pair. An insertion sort keeps the entries above `base` in order, the earliest on top. */
  push(time: f64, base: usize): void {
    if (time > this.aabbAdvancement.deadline) return;
    let at = this.top;
    for (; at > base && changetype<TimedPair>(at - PAIR_BYTES).time < time; at -= PAIR_BYTES) {
      v128.store(at, v128.load(at - PAIR_BYTES));
    }
    changetype<TimedPair>(at).time = time;
    changetype<TimedPair>(at).partA = this.a.part;
    changetype<TimedPair>(at).partB = this.b.part;
    this.top += PAIR_BYTES;
  }

  open(side: ToiOperand, time: f64): void {
    const base = this.top;
    const slot = side.part;
    const link = side.link;
    for (let lane: u32 = 0; lane < (isLeaf(link) ? leafSize(link) : WIDTH); lane++) {
      const part = isLeaf(link) ? slot | IS_ELEMENT | (lane << LANE_SHIFT) : link + lane * LANE_BYTES;
      if (!isLeaf(link) && load<u32>(side.mesh.start.shape.nodes + part, LINKS) === EMPTY) continue;
      side.load(part);
      const size = greater(this.a.size, this.b.size);
      this.push(size < 0 ? time : this.aabbAdvancement.run(this.margin, AABB_TOLERANCE * size, time), base);
    }
  }

  /** Whether the OBBs of the loaded pair stay apart. Those that come within their thickness are opened. */
  obbsMiss(): bool {
    const tolerance = lesser(this.a.loadObb(), this.b.loadObb());
    if (tolerance === Infinity) return false;
    const advancement = this.aabbAdvancement;
    advancement.maxIterations = OBB_ITERATIONS;
    const time = advancement.run(this.margin, AABB_TOLERANCE * tolerance, this.time);
    advancement.maxIterations = AABB_ITERATIONS;
    if (time > advancement.deadline) return true;
    this.a.load(this.a.part);
    this.b.load(this.b.part);
    return false;
  }

  /** Moves on to the next pair, if there is one. */
  next(): bool {
    while (this.top > this.stack) {
      this.top -= PAIR_BYTES;
      const pair = changetype<TimedPair>(this.top);
      this.time = pair.time;
      if (this.time > this.aabbAdvancement.deadline) continue;
      this.a.load(pair.partA);
      this.b.load(pair.partB);
      if (this.a.part & this.b.part & IS_ELEMENT) return true;
      if (!this.obbsMiss()) this.open(this.a.size > this.b.size ? this.a : this.b, this.time);
    }
    return false;
  }
}

/** Pieces within `margin` of each other count as touching. No element set may be empty. */
export function takeRigidToiTraversal(a: ToiOperand, b: ToiOperand, margin: f64): RigidToiTraversal {
  const traversal = take<RigidToiTraversal>();
  traversal.a = a;
  traversal.b = b;
  traversal.aabbAdvancement = takeConservativeAdvancement(a.piece, b.piece, b.mesh.origin);
  traversal.aabbAdvancement.maxIterations = AABB_ITERATIONS;
  // An AABB's slack does not cover the rounding of the pose.
  traversal.margin = margin + GAP_ERROR * (b.mesh.start.coordinateBound + (a.isSet ? a.mesh.start.coordinateBound : 0));
  traversal.stack = traversal.top = takeBytes(PAIR_STACK_BYTES);
  a.part = a.isSet ? ROOT_SLOT : IS_ELEMENT;
  b.part = ROOT_SLOT;
  traversal.push(0, traversal.stack);
  return traversal;
}
