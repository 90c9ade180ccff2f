// A cursor over the bodies of a target that pass an AABB query, each posed in the world. For a composite (a compound
// or a world) it traverses the dynamic AABB tree depth first, nearer node first. For any other target it yields the
// target itself, so one loop serves all targets.

import { isEmptySet } from "../bvh/element-set";
import { trapIfStopped } from "../bvh/stop-flag";
import { greater, lesser } from "../math/scalar";
import { Vec3 } from "../math/vector";
import { take, takeBytes } from "../memory/scratch";
import { Composite, KEY_ERROR, MAX_HEIGHT, NO_NODE, PENDING_BYTES, PendingNode } from "../scene/composite";
import { Aabb } from "../shape/aabb";
import { Body, takeBody } from "../shape/shape";
import { isExcludedByEntry } from "./entry-view";

/** An AABB in the world, moving or not. It gives each node a key: a lower bound on the time or distance to it. */
@unmanaged
export class AabbQuery extends Aabb {
  velocityX: f64;
  velocityY: f64;
  velocityZ: f64;
  /** Nodes with a larger key are culled. The caller may lower it between steps. */
  bound: f64;
  /** A point of a rotating target leaves its straight path by at most this fraction of its distance from `pivot`. */
  displacementPerRadius: f64;
  pivot: Vec3;
  /** Whether a key is a distance. If not, it is the time at which this AABB, at its velocity, reaches the node. */
  byDistance: bool;

  get velocity(): Vec3 {
    return changetype<Vec3>(changetype<usize>(this) + offsetof<AabbQuery>("velocityX"));
  }

  /** Makes it a query for what `bounds` meets as it moves by `sweep`. */
  setSweep(bounds: Aabb, sweep: Vec3): void {
    this.set(bounds.min, bounds.max);
    this.velocity.copy(sweep);
    this.bound = 1;
  }

  /** How far rotation can move a point of an AABB. The 1-norm bounds its distance from the pivot. */
  rotationMargin(aabb: Aabb): f64 {
    let radius: f64 = 0;
    for (let axis: u32 = 0; axis < 3; axis++) {
      radius += greater(aabb.max.at(axis) - this.pivot.at(axis), this.pivot.at(axis) - aabb.min.at(axis));
    }
    return this.displacementPerRadius * radius;
  }

  /** The slab test. The key is NaN for an AABB that is never reached, so no bound admits it. @inline */
  keyOf(aabb: Aabb): f64 {
    const margin = this.displacementPerRadius > 0 ? this.rotationMargin(aabb) : 0;
    let entry: f64 = 0;
    let exit: f64 = Infinity;
    let squares: f64 = 0;
    for (let axis: u32 = 0; axis < 3; axis++) {
      const ahead = aabb.min.at(axis) - this.max.at(axis) - margin;
      const beyond = aabb.max.at(axis) - this.min.at(axis) + margin;
      const speed = this.velocity.at(axis);
      if (speed !== 0) {
        entry = greater(entry, (speed > 0 ? ahead : beyond) / speed);
        exit = lesser(exit, (speed > 0 ? beyond : ahead) / speed);
      } else if (ahead > 0 || beyond < 0) {
        if (!this.byDistance) return NaN;
        squares += greater(ahead, -beyond) * greater(ahead, -beyond);
      }
    }
    const key = (1 - KEY_ERROR) * (this.byDistance ? sqrt(squares) : entry);
    return key <= exit ? key : NaN;
  }
}

/** An overlap query. Give it a velocity and a bound for a sweep or a ray. */
export function takeAabbQuery(): AabbQuery {
  const query = take<AabbQuery>();
  query.velocity.set(0, 0, 0);
  query.bound = 0;
  query.displacementPerRadius = 0;
  query.byDistance = false;
  return query;
}

/** A query for what is within `bound` of its AABB. */
export function takeDistanceQuery(bound: f64): AabbQuery {
  const query = takeAabbQuery();
  query.byDistance = true;
  query.bound = bound;
  return query;
}

@unmanaged
export class BodyCursor {
  /** What `next` found. It is valid until the next call. */
  body: Body;
  target: Body;
  query: AabbQuery;
  /** Whether `body` is a target without children that `next` has yet to return. */
  isPending: bool;
  // For a composite. If it `isPosed`, `aabb` and `child` hold a node and a body in world coordinates.
  isPosed: bool;
  stack: usize;
  top: usize;
  aabb: Aabb;
  child: Body;
  /** The index in the composite of the current child. */
  index: u32;
  /** Only for a world: the cursor over the current child, if that is a compound. */
  inner: BodyCursor;
  hasInner: bool;

  push(index: u32, key: f64): void {
    if (!(key <= this.query.bound)) return;
    changetype<PendingNode>(this.top).key = key;
    changetype<PendingNode>(this.top).node = index;
    this.top += PENDING_BYTES;
  }

  keyOf(index: u32): f64 {
    const node = changetype<Composite>(this.target.shape).node(index);
    return this.query.keyOf(this.isPosed ? this.aabb.setPosed(node, this.target.pose) : node);
  }

  /** Restarts the traversal, for the query as it is now. */
  start(): BodyCursor {
    const shape = this.target.shape;
    this.top = this.stack;
    this.body = this.target;
    this.isPending = !shape.isComposite && !isEmptySet(shape);
    if (!shape.isComposite) return this;
    trapIfStopped();
    const composite = changetype<Composite>(shape);
    this.isPosed = this.target.id >= 0 || !this.target.pose.isIdentity();
    if (this.hasInner) {
      this.inner.top = this.inner.stack;
      this.inner.isPending = false;
    }
    if (composite.root !== NO_NODE) this.push(composite.root, this.keyOf(composite.root));
    if (composite.unboundedRoot !== NO_NODE) this.push(composite.unboundedRoot, this.keyOf(composite.unboundedRoot));
    return this;
  }

  /** Restarts a distance query, for the bodies within `bound` of a point. */
  startAround(point: Vec3, bound: f64): BodyCursor {
    this.query.set(point, point);
    this.query.bound = bound;
    return this.start();
  }

  /** Advances to the next body that is no composite and passes the filter. Returns false at the end. */
  next(): bool {
    if (this.isPending) {
      this.isPending = false;
      return true;
    }
    const composite = changetype<Composite>(this.target.shape);
    while (!(this.hasInner && this.inner.next())) {
      if (!this.nextChild()) return false;
      const child = composite.body(this.index);
      if (!composite.passesFilter(child) || isExcludedByEntry(composite, child) || isEmptySet(child.shape)) continue;
      if (!child.shape.isComposite) {
        this.body = this.isPosed ? this.child.compose(this.target, child) : child;
        return true;
      }
      this.inner.target = child;
      this.inner.start();
    }
    this.body = this.inner.body;
    return true;
  }

  /** Advances to a composite's next direct child, whole and unfiltered. It sets only `index`. */
  nextChild(): bool {
    const composite = changetype<Composite>(this.target.shape);
    while (this.top > this.stack) {
      this.top -= PENDING_BYTES;
      const pending = changetype<PendingNode>(this.top);
      if (pending.key > this.query.bound) continue;
      const node = composite.node(pending.node);
      if (node.left === NO_NODE) {
        // Child i has the leaf node 2i.
        this.index = pending.node / 2;
        return true;
      }
      const left = this.keyOf(node.left);
      const right = this.keyOf(node.right);
      const isLeftFirst = !(right < left);
      this.push(isLeftFirst ? node.right : node.left, isLeftFirst ? right : left);
      this.push(isLeftFirst ? node.left : node.right, isLeftFirst ? left : right);
    }
    return false;
  }
}

function takeCursor(target: Body, query: AabbQuery, isComposite: bool): BodyCursor {
  const cursor = take<BodyCursor>();
  cursor.target = target;
  cursor.query = query;
  cursor.stack = 0;
  cursor.hasInner = false;
  if (isComposite) {
    cursor.stack = takeBytes((MAX_HEIGHT + 3) * PENDING_BYTES);
    cursor.aabb = take<Aabb>();
    cursor.child = takeBody();
  }
  return cursor;
}

/** Call `start` once the query is ready. The cursor skips empty element sets. */
export function takeBodyCursor(target: Body, query: AabbQuery): BodyCursor {
  const isComposite = target.shape.isComposite;
  const cursor = takeCursor(target, query, isComposite);
  cursor.hasInner = isComposite && changetype<Composite>(target.shape).isWorld;
  if (cursor.hasInner) cursor.inner = takeCursor(target, query, true);
  return cursor;
}
