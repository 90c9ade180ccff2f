// Finds points where the surface of one child, the source, meets that of another, the target, and offers the depth of
// the crossing at each (wall-crossing.ts). The points need not be exact, since the walks from them decide.
// - Against a mesh, they are the middles of the segments that the source's patches share with its triangles.
// - Against a convex shape, they are where the patches' edges enter it, by Newton's method on the distance.
import { Matrix } from "../math/matrix";
import { greater, lesser } from "../math/scalar";
import { cross, lerpPoint, minus, Triangle, Vec3, vector } from "../math/vector";
import { UNBOUNDED } from "../memory/records";
import { rewind, scratchMark, take } from "../memory/scratch";
import { unitNormal } from "../predicates/orientation";
import { sizeOfBody } from "../shape/shape";
import { DeepestPoint } from "./deepest-point";
import { boxOf } from "./overlap-bound";
import { Patch } from "./patch";
import { takeSharedSegments } from "./section";
import { SignedDistance } from "./signed-distance";
import { crossingDepthAt } from "./wall-crossing";

/** A patch of a curved surface is fine enough once it is within this fraction of the limit of that surface. */
const MAX_CHORD_ERROR: f64 = 1.0 / 8;
/** An edge has reached a convex shape once it is within this fraction of the limit. */
const ENTRY_DISTANCE: f64 = 1.0 / 1024;
/** Newton's method at least halves the distance in a step, so this is enough for all the digits of an f64. */
const MAX_ENTRY_STEPS = 64;
/** Two lines are alike if the cosine between them is above this. */
const LIKE_COSINE: f64 = 0.7;

@unmanaged
export class CrossingQuery {
  source: SignedDistance;
  target: SignedDistance;
  deepest: DeepestPoint;
  /** The OBBs of the two children. */
  sourceBox: Matrix;
  targetBox: Matrix;
  /** The longest side of the smaller child. */
  size: f64;
  /** The last point that was tried, and its line. Once there is an overlap, near points of like lines are skipped. */
  lastPoint: Vec3;
  lastLine: Vec3;

  /** Whether an OBB passes a plane by more than the limit on both sides, as a child must to cross a wall there. */
  straddles(box: Matrix, point: Vec3, normal: Vec3): bool {
    let reach = -abs(normal.dot(minus(box.translation, point)));
    for (let axis: u32 = 0; axis < 3; axis++) reach += abs(normal.dot(box.column(axis)));
    return reach > this.deepest.limit;
  }

  /** `isTargetFirst` says which child is likelier to end at the point. */
  tryPoint(point: Vec3, sourceNormal: Vec3, targetNormal: Vec3, isTargetFirst: bool): void {
    const deepest = this.deepest;
    const source = this.source;
    const target = this.target;
    const line = cross(sourceNormal, targetNormal);
    // At so small an angle, a child would end before it had risen by the limit. Its diagonal is under twice its side.
    if (2 * this.size * line.length() <= deepest.limit) return;
    line.normalize();
    if (minus(point, this.lastPoint).length() < deepest.depth / 2 && abs(line.dot(this.lastLine)) > LIKE_COSINE) return;
    this.lastLine.copy(line);
    this.lastPoint.copy(point);
    if (!this.straddles(this.sourceBox, point, targetNormal)) return;
    const depth = isTargetFirst
      ? crossingDepthAt(point, target, targetNormal, source, sourceNormal, deepest)
      : crossingDepthAt(point, source, sourceNormal, target, targetNormal, deepest);
    if (depth === 0) return;
    source.measure(point);
    target.measure(point);
    deepest.offer(lesser(depth, deepest.bound), source.nearest, target.nearest);
  }

  meetMesh(triangle: Triangle, normal: Vec3): void {
    const segments = takeSharedSegments(this.target.elements, triangle, normal, this.deepest.rounding);
    const own = segments.own;
    const theirs = segments.theirs;
    for (const mark = scratchMark(); !this.deepest.isDone && segments.next(); rewind(mark)) {
      const point = segments.pointAt((segments.low + segments.high) / 2);
      const isTargetFirst = lesser(theirs.above, theirs.below) < lesser(own.above, own.below);
      this.tryPoint(point, theirs.towardsEnd(normal), own.towardsEnd(segments.otherNormal), isTargetFirst);
    }
  }

  /** The distance to a convex shape is convex along the edge, so Newton's method never passes the entry. */
  meetConvex(from: Vec3, to: Vec3, normal: Vec3): void {
    const near = greater(ENTRY_DISTANCE * this.deepest.limit, this.deepest.rounding);
    const edge = minus(to, from);
    const point = take<Vec3>().copy(from);
    const outward = take<Vec3>();
    let time: f64 = 0;
    for (let step = 0, mark = scratchMark(); step < MAX_ENTRY_STEPS; step++, rewind(mark)) {
      const distance = this.target.measure(point);
      if (distance <= near) {
        if (step > 0) this.tryPoint(point, normal, outward, false);
        return;
      }
      outward.setDifference(point, this.target.nearest, 1 / distance);
      // It aims to stop just short, where the direction from the shape is still its normal.
      const speed = -outward.dot(edge);
      time += (distance - near / 2) / speed;
      if (!(speed > 0 && time <= 1)) return;
      point.copy(lerpPoint(from, to, time));
    }
  }

  /** The patch is within `chordError` of the source's surface. Returns false if a finer one is needed. */
  visit(patch: Patch, chordError: f64): bool {
    if (this.deepest.isDone) return true;
    if (chordError > MAX_CHORD_ERROR * this.deepest.limit) {
      const centre = patch.centre();
      return abs(this.target.measure(centre)) > patch.radiusAbout(centre) + chordError;
    }
    const triangle = take<Triangle>();
    const normal = take<Vec3>();
    for (let i: u32 = 0, mark = scratchMark(); i < patch.count - 2; i++, rewind(mark)) {
      if (!unitNormal(patch.fanTriangle(i, triangle), normal) || !this.straddles(this.targetBox, triangle.a, normal))
        continue;
      if (this.target.body.shape.isElementSet) this.meetMesh(triangle, normal);
      else for (let k: u32 = 0; k < 3; k++) this.meetConvex(triangle.corner(k), triangle.corner((k + 1) % 3), normal);
    }
    return true;
  }
}

export function takeCrossingQuery(
  source: SignedDistance,
  target: SignedDistance,
  deepest: DeepestPoint,
): CrossingQuery {
  const query = take<CrossingQuery>();
  query.source = source;
  query.target = target;
  query.deepest = deepest;
  query.sourceBox = boxOf(source.body);
  query.targetBox = boxOf(target.body);
  query.size = lesser(sizeOfBody(source.body), sizeOfBody(target.body));
  query.lastPoint = vector(UNBOUNDED, 0, 0);
  query.lastLine = vector(0, 0, 0);
  return query;
}
