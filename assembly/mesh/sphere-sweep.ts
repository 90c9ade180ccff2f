// Sphere cast against a mesh: the first triangle that a sphere touches as it moves on a line. The BVH is traversed
// earliest first, in the steps that bvh/interleaved-traversal.ts calls, and ccd/sphere-triangle.ts times each triangle
// that is not culled. Time runs from 0 at `from` to 1 at `to`. An impact after the "deadline" counts as a miss.
// A point or a segment is a collapsed triangle, whose radius is added to the sphere's.

import { CORNER_A, CORNER_B, CORNER_C, ElementSet } from "../bvh/element-set";
import { elementId } from "../bvh/elements";
import { elementAt, NO_ELEMENT, usedLanes } from "../bvh/link";
import { MeshInstance } from "../bvh/mesh-instance";
import { timeToClose } from "../bvh/shape-cast-culler";
import { leastLane, pruneStack } from "../bvh/traversal-stack";
import { takeFeatureContact, takeMovingFeatures } from "../ccd/features";
import { GAP_ERROR, ImpactSearch, takeImpactSearch } from "../ccd/solver";
import { sphereTriangleImpact } from "../ccd/sphere-triangle";
import { add4, max4, min4, mul4, sub4 } from "../math/lanes";
import { greater, ROUNDOFF, ROUNDOFF_F32 } from "../math/scalar";
import { vec3x4At } from "../math/vec3x4";
import { Triangle, Vec3 } from "../math/vector";
import { take } from "../memory/scratch";
import { ShapeCastTraversal, takeShapeCastTraversal } from "./shape-cast-traversal";

/** The caller's own lerp to the impact rounds each coordinate by up to 5 × ROUNDOFF. Stop short by twice that. */
const LERP_ERROR: f64 = 10 * ROUNDOFF;
/** A triangle is "small" if half the sum of its squared edges is under this many times the squared radius. */
const SMALL_SIZE: f32 = 8;
/** The error of a discriminant in `entryLength`, as a fraction of the greatest squared length of a corner. */
const DISCRIMINANT_ERROR: f32 = 32 * ROUNDOFF_F32;
/** Timing this many of a leaf's small triangles in f64 takes less than culling them again. */
const MAX_UNREFINED: u32 = 2;

/** The least s with s² - 2 s `ahead` + `product` ≤ `reach`, or NaN if there is none. @inline */
function entryLength(ahead: v128, product: v128, reach: v128): v128 {
  return sub4(ahead, f32x4.sqrt(add4(mul4(ahead, ahead), sub4(reach, product))));
}

@unmanaged
export class SphereSweep extends ShapeCastTraversal {
  search: ImpactSearch;
  from: Vec3;
  to: Vec3;
  corners: Triangle;
  // The earliest impact so far. Ties go to the lowest id.
  time: f64;
  id: u32;
  element: u32;
  undecided: bool;
  /** Whether `cullSmall` has taken every leaf so far. Large triangles seldom come alone, so it is not tried again. */
  isSmall: bool;

  consider(element: u32): void {
    const id = elementId(this.instance.shape, element);
    if (this.time === 0 && id > this.id) return;
    this.instance.loadCorners(element, this.corners);
    const time = sphereTriangleImpact(this.from, this.to, this.corners, this.search);
    if (time > this.search.deadline || (time === this.time && id > this.id)) return;
    this.time = time;
    this.id = id;
    this.element = element;
    this.undecided = this.search.undecided;
    this.search.deadline = time;
    this.culler.setDeadline(time);
  }

  /** @inline */
  stepNode(nodes: usize): void {
    this.top = this.open(nodes + this.link, this.top);
  }

  /**
   * Culls a gathered leaf if its triangles are small, and returns whether they are. A triangle's squared distance is at
   * least the least dot product of two corners (nearest.ts). Along the path, each of those six is a quadratic, and the
   * first to reach the squared radius gives the key. That is exact at a corner, and close where edges are short.
   * @inline
   */
  cullSmall(key: f32): bool {
    const culler = this.culler;
    const a = vec3x4At(culler.packet + CORNER_A);
    const b = vec3x4At(culler.packet + CORNER_B);
    const c = vec3x4At(culler.packet + CORNER_C);
    const aa = a.dot(a);
    const bb = b.dot(b);
    const cc = c.dot(c);
    const ab = a.dot(b);
    const bc = b.dot(c);
    const ca = c.dot(a);
    const squared = mul4(culler.radius, culler.radius);
    const sizes = sub4(add4(add4(aa, bb), cc), add4(add4(ab, bc), ca));
    if (!i32x4.all_true(f32x4.lt(sizes, mul4(squared, f32x4.splat(SMALL_SIZE))))) return false;
    const reach = add4(squared, mul4(max4(max4(aa, bb), cc), f32x4.splat(DISCRIMINANT_ERROR)));
    const half = f32x4.splat(0.5);
    const aheadA = a.dot(culler.heading);
    const aheadB = b.dot(culler.heading);
    const aheadC = c.dot(culler.heading);
    let least = min4(f32x4.splat(Infinity), entryLength(aheadA, aa, reach));
    least = min4(least, entryLength(aheadB, bb, reach));
    least = min4(least, entryLength(aheadC, cc, reach));
    least = min4(least, entryLength(mul4(half, add4(aheadA, aheadB)), ab, reach));
    least = min4(least, entryLength(mul4(half, add4(aheadB, aheadC)), bc, reach));
    least = min4(least, entryLength(mul4(half, add4(aheadC, aheadA)), ca, reach));
    culler.keys = add4(f32x4.splat(key), timeToClose(least, culler.heading.dot(culler.velocity)));
    this.candidates = usedLanes(this.link) & i32x4.bitmask(f32x4.le(culler.keys, culler.bound));
    return true;
  }

  /** @inline */
  gatherLeaf(_set: ElementSet, _packet: usize): void {
    this.culler.gatherLeaf(this.link, this.poppedKey());
  }

  /** The culler has the packet, which `decideLeaf` needs again. @inline */
  filterPacket(_packet: usize): void {
    const key = this.poppedKey();
    this.isSmall = this.isSmall && this.cullSmall(key);
    if (!this.isSmall) this.candidates = this.culler.cullLeafCoarse(this.link, key);
  }

  /** The lanes of the leaf that are worth timing. @inline */
  refineCandidates(): u32 {
    if (this.isSmall && popcnt(this.candidates) <= MAX_UNREFINED) return this.candidates;
    return this.culler.cullLeafFine(this.candidates, this.poppedKey(), this.isSmall ? 1 : this.culler.steps);
  }

  /** Earliest first, since one impact often rules out the others. */
  decideLeaf(): void {
    const culler = this.culler;
    const time = this.time;
    let lanes = this.refineCandidates();
    while (lanes) {
      const lane = leastLane(culler.keys, lanes);
      this.consider(elementAt(this.link, lane));
      lanes &= ~(1 << lane) & i32x4.bitmask(f32x4.le(culler.keys, culler.bound));
    }
    if (this.time < time) this.top = pruneStack(this.stack, this.top, f32x4.extract_lane(culler.bound, 0));
  }

  start(from: Vec3, to: Vec3, radius: f64): void {
    const farthest = greater(from.maxAbs(), to.maxAbs());
    this.time = Infinity;
    this.id = NO_ELEMENT;
    this.undecided = false;
    const ownRadius = radius + LERP_ERROR * farthest;
    this.search.separation = ownRadius + this.instance.radius;
    this.search.deadline = 1;
    this.from = from;
    this.to = to;
    const rounding = GAP_ERROR * (farthest + this.instance.coordinateBound);
    this.beginCast(from, to, ownRadius + rounding, false);
    this.isSmall = this.culler.isPlainSphere;
  }

  /** The point on the mesh and the normal of the impact that was found. */
  describe(point: Vec3, normal: Vec3): void {
    const corners = this.corners;
    const features = takeMovingFeatures(false);
    const contact = takeFeatureContact();
    this.instance.loadCorners(this.element, corners);
    features.a.set(this.from, this.to);
    for (let k: u32 = 0; k < 3; k++) features.path(k + 1).set(corners.corner(k), corners.corner(k));
    normal.copy(contact.findNormal(features, this.time));
    point.copy(corners.pointAt(contact.closest.uB, contact.closest.vB));
    if (this.instance.radius > 0) point.addScaled(normal, this.instance.radius);
  }
}

export function takeSphereSweep(instance: MeshInstance): SphereSweep {
  const sweep = takeShapeCastTraversal<SphereSweep>(instance);
  // A wider tolerance would let a neighbour's edge hit before the face that the sphere lands on, and tilt the normal.
  sweep.search = takeImpactSearch(0, 0);
  sweep.corners = take<Triangle>();
  return sweep;
}
