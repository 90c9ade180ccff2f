// The first triangle of a placed mesh that a moving ball touches.

import { ballImpact } from "../impact/ball";
import { takeFeatures, takeTouch } from "../impact/features";
import { GAP_ERROR, ImpactSearch, takeImpactSearch } from "../impact/solver";
import { greater, ROUNDOFF } from "../math/scalar";
import { Triangle, Vec3 } from "../math/vector";
import { take, takeBytes } from "../memory/scratch";
import { Course, takeCourse } from "../tree/course";
import { Mesh, touchVertices } from "../tree/mesh";
import { CROWN, EMPTY, isLeaf, LINKS, leafOffset, NO_TRIANGLE, triangleId, triangleIn } from "../tree/node";
import { Placement } from "../tree/placement";
import { KEY_ERROR, leastLane, pushChildren, startStack, VISIT_BYTES, VISIT_STACK_BYTES, visitAt } from "../tree/stack";

/** The caller's own blend of the two ends rounds each coordinate by up to 5u. Stopping this short keeps it on its side. */
const BLEND_ERROR: f64 = 10 * ROUNDOFF;

@unmanaged
export class SphereSweep {
  placement: Placement;
  course: Course;
  search: ImpactSearch;
  from: Vec3;
  to: Vec3;
  corners: Triangle;
  stack: usize;
  top: usize;
  /** What to visit next, which is EMPTY at the end, and its key. */
  link: u32;
  key: f32;
  /** The sweep's place in its batch. */
  index: u32;
  touched: u32;
  // The best impact so far.
  time: f64;
  id: u32;
  triangle: usize;
  undecided: bool;

  consider(triangle: usize, id: u32): void {
    if (this.time === 0 && id > this.id) return;
    this.placement.loadTriangle(triangle, this.corners);
    const time = ballImpact(this.from, this.to, this.corners, this.search);
    if (time > this.search.deadline || (time === this.time && id > this.id)) return;
    this.time = time;
    this.id = id;
    this.triangle = triangle;
    this.undecided = this.search.undecided;
    this.search.deadline = time;
    this.course.setDeadline(time);
  }

  /** Earliest first, since one impact often rules out the others. */
  visitLeaf(link: u32, key: f32): void {
    const course = this.course;
    const leaf = this.placement.mesh.leaf(link);
    for (let lanes = course.triangles(link, key); lanes; lanes &= i32x4.bitmask(f32x4.le(course.keys, course.bound))) {
      const lane = leastLane(course.keys, lanes);
      lanes &= ~(1 << lane);
      this.consider(triangleIn(leaf, lane), triangleId(leaf, lane));
    }
  }

  start(from: Vec3, to: Vec3, radius: f64): void {
    const farthest = greater(from.magnitude(), to.magnitude());
    this.time = Infinity;
    this.id = NO_TRIANGLE;
    this.undecided = false;
    this.search.separation = radius + BLEND_ERROR * farthest;
    this.search.deadline = 1;
    this.from = from;
    this.to = to;
    const isNear = this.course.aim(
      from,
      to,
      this.search.separation + GAP_ERROR * (farthest + this.placement.reach),
      false,
    );
    this.link = isNear ? load<u32>(this.placement.mesh.nodes + CROWN, LINKS) : EMPTY;
    this.key = 0;
    this.top = startStack(this.stack);
  }

  /** Reads the next node or leaf, so that the cache misses of several sweeps overlap. @inline */
  touchNext(mesh: Mesh): void {
    const next = select(mesh.leaves, mesh.nodes, isLeaf(this.link)) + leafOffset(this.link);
    this.touched = load<u32>(next) ^ load<u32>(next + select<u32>(0, LINKS, isLeaf(this.link)));
  }

  /** The same for that leaf's vertices. @inline */
  touchNextVertices(mesh: Mesh): void {
    if (isLeaf(this.link)) this.touched = touchVertices(mesh.positions, mesh.vertexBytes, mesh.leaf(this.link));
  }

  step(): void {
    const course = this.course;
    let top = this.top;
    if (isLeaf(this.link)) {
      this.visitLeaf(this.link, this.key * (1 - KEY_ERROR));
    } else {
      const node = this.placement.mesh.nodes + this.link;
      const wanted = course.children(node);
      top = pushChildren(node, wanted, course.keys, top);
    }
    do top -= VISIT_BYTES;
    while (visitAt(top).key > f32x4.extract_lane(course.bound, 0));
    this.top = top;
    this.link = visitAt(top).link;
    this.key = visitAt(top).key;
  }

  /** The point on the mesh and the normal of the impact that was found. */
  describe(point: Vec3, normal: Vec3): void {
    const corners = this.corners;
    const features = takeFeatures(false);
    const touch = takeTouch();
    this.placement.loadTriangle(this.triangle, corners);
    features.a.set(this.from, this.to);
    for (let k: u32 = 0; k < 3; k++) features.path(k + 1).set(corners.corner(k), corners.corner(k));
    normal.copy(touch.findNormal(features, this.time));
    point.copy(corners.pointAt(touch.closest.uB, touch.closest.vB));
  }
}

export function takeSphereSweep(placement: Placement): SphereSweep {
  const sweep = take<SphereSweep>();
  sweep.placement = placement;
  sweep.course = takeCourse(placement);
  // A wider tolerance would let a neighbour's edge report before the face that the ball lands on, and tilt the normal.
  sweep.search = takeImpactSearch(0, 0);
  sweep.corners = take<Triangle>();
  sweep.stack = takeBytes(VISIT_STACK_BYTES);
  return sweep;
}
