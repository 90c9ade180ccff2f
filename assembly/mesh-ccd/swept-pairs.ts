// The midphase of continuous collision detection (CCD) for two meshes, or for one mesh with itself, whose vertices move
// on lines. It opens pairs of swept AABBs earliest first, and drops those that can only touch after the deadline:
// the latest time, from 0 to 1 over the step, at which an impact still matters.

import { centreOf, MeshInstance, sizeOf } from "../bvh/mesh-instance";
import { ROOT_SLOT } from "../bvh/node";
import { PairVisitor, takePairTraversal, takeSelfTraversal, traversePairs, traverseSelf } from "../bvh/pair-traversal";
import { SweptAabbTest, SweptInstance, TIME_KEY_ERROR, takeSweptAabbTest } from "../bvh/swept-aabb";
import { SelfSweptAabbTest, takeSelfSweptAabbTest } from "../bvh/swept-aabb-self";
import { GAP_ERROR } from "../ccd/solver";
import { greater, lesser } from "../math/scalar";
import { minus } from "../math/vector";

/** A PairVisitor but for `visitLeaves`, which a subclass adds. */
@unmanaged
export class SweptMeshPair {
  a: SweptInstance;
  b: SweptInstance;
  // Only one of these is set.
  pairTest: SweptAabbTest;
  selfTest: SelfSweptAabbTest;
  deadline: f64;
  /** The deadline as a key of the test in use. A key is the earliest time of overlap, on that test's own scale. */
  keyBound: f32;
  /** Features that stay further apart than this are no hit. */
  margin: f64;
  /** Setting it ends the traversal. */
  isStopped: bool;

  /** The solver may call a hit at a gap of up to `hitGap`, plus its rounding. For one mesh, `a` is `b`. */
  setMeshes(a: SweptInstance, b: SweptInstance, hitGap: f64): void {
    // AABBs must touch whenever the solver may call a hit, or the answer would depend on the order of the traversal.
    const rounding = GAP_ERROR * greater(offsetBound(a.start, b.start), offsetBound(a.end, b.end));
    const separation = hitGap + rounding;
    // A second `rounding` is ample for the four roundings of an offset that is interpolated to the deadline.
    this.margin = separation + rounding;
    this.a = a;
    this.b = b;
    if (a === b) this.selfTest = takeSelfSweptAabbTest(a.start.shape, a.end.shape, separation);
    else this.pairTest = takeSweptAabbTest(a, b, separation);
    this.deadline = 1;
    this.keyBound = Infinity;
    this.isStopped = false;
  }

  get isSelf(): bool {
    return this.a === this.b;
  }

  /** From now on, culls what can only touch after `time`. */
  setDeadline(time: f64): void {
    this.deadline = lesser(time, 1);
    this.keyBound = this.isSelf ? f32(time) + TIME_KEY_ERROR : this.pairTest.keyFor(time);
  }

  /** @inline */
  isOrdered(): bool {
    return true;
  }

  isDone(): bool {
    return this.isStopped;
  }

  bound(): f32 {
    return this.keyBound;
  }

  children(nodeIsA: bool, slot: u32, node: u32, keys: usize): u32 {
    const slotSide = select(this.b, this.a, nodeIsA);
    const nodeSide = select(this.a, this.b, nodeIsA);
    const slotStart = slotSide.start.shape.nodes + slot;
    const slotEnd = slotSide.end.shape.nodes + slot;
    const nodeStart = nodeSide.start.shape.nodes + node;
    const nodeEnd = nodeSide.end.shape.nodes + node;
    const lanes = this.isSelf
      ? this.selfTest.children(slotStart, slotEnd, nodeStart, nodeEnd, this.keyBound)
      : this.pairTest.children(nodeIsA, slotStart, slotEnd, nodeStart, nodeEnd, this.keyBound);
    v128.store(keys, this.isSelf ? this.selfTest.before : this.pairTest.before);
    return lanes;
  }

  /** Visits every pair of leaves that can touch. V is the subclass, and `subtree` is one of A's BVH. */
  traverse<V extends PairVisitor>(subtree: u32 = ROOT_SLOT): void {
    const visitor = changetype<V>(this);
    const a = this.a.start.shape;
    const b = this.b.start.shape;
    if (a.elementCount === 0 || b.elementCount === 0) return;
    if (this.isSelf) traverseSelf<V>(visitor, takeSelfTraversal(a), a.nodeCount, subtree);
    else if (!this.pairTest.isEmpty)
      traversePairs<V>(visitor, takePairTraversal(a, b, this.pairTest.bToA.start.map), subtree);
  }
}

/** A bound on the coordinates of an offset between the two meshes. */
function offsetBound(a: MeshInstance, b: MeshInstance): f64 {
  return minus(centreOf(a), centreOf(b)).maxAbs() + 2 * (sizeOf(a) + sizeOf(b));
}
