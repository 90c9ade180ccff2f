// An instance: an element set at a pose, with the map from the world into its BVH's frame, and that map's error.
// An element set is a shape of many convex pieces, such as a mesh. The frame is the BVH's coordinates, within ±1.
//
// Results are decided on posed vertices, as f64 rounds them. Culling happens in the BVH's frame, through a computed
// inverse N of the pose's linear part M. N need not be accurate, since its error is measured: a posed point
// M x + t + e comes back as x + (N M - I) x + N e, where the rounding e is at most 4u (|M||x| + |t|), for u = 2^-53.

import { Piece } from "../convex/piece";
import { add2, dot2, low2 } from "../math/lanes";
import { Matrix, takeMatrix } from "../math/matrix";
import { dot, greater, ROUNDOFF } from "../math/scalar";
import { Triangle, VEC3_BYTES, Vec3 } from "../math/vector";
import { take } from "../memory/scratch";
import { Body, posedCentre, posedCoordinateBound, posedSize } from "../shape/shape";
import { uniformScale } from "../shape/solid";
import { ElementSet, elementSetOf } from "./element-set";
import { loadCorners } from "./elements";
import { asMesh } from "./sources/mesh";

/** Covers e, the rounding of the residual N M - I, and that of mapping a point or a direction: under 8u each. */
export const MAPPING_ERROR: f64 = 32 * ROUNDOFF;
/** 2^-50 of the frame covers whatever underflows in f32. */
export const MIN_FRAME_ERROR: f64 = 8 * ROUNDOFF;

@unmanaged
export class MeshInstance {
  shape: ElementSet;
  pose: Matrix;
  /** N times the frame's scale. It maps a point less the pose's translation t, and subtracts the scaled origin. */
  toFrame: Matrix;
  /** The infinity norm of `toFrame`: the most that it multiplies a coordinate by. */
  gain: f64;
  /** A bound on the world coordinates of the mesh. */
  coordinateBound: f64;
  /** How far, in the frame and on any axis, a point of a posed triangle can land from the stored triangle. */
  frameError: f64;
  /** The radius of each element, in the world. */
  radius: f64;
  isMirrored: bool;
  isIdentity: bool;

  /** @inline */
  poseVertex(point: Vec3): void {
    this.pose.transformPoint(point);
  }

  /** From the world into the frame. @inline */
  mapPoint(point: Vec3, out: Vec3): Vec3 {
    const toFrame = this.toFrame;
    const x = point.x - this.pose.translation.x;
    const y = point.y - this.pose.translation.y;
    const z = point.z - this.pose.translation.z;
    return out.set(
      toFrame.pointCoordinate(0, x, y, z),
      toFrame.pointCoordinate(1, x, y, z),
      toFrame.pointCoordinate(2, x, y, z),
    );
  }

  /** The frame's origin, in the world. @inline */
  loadOrigin(out: Vec3): Vec3 {
    return this.pose.transformPoint(out.copy(this.shape.origin));
  }

  /** A vertex of a mesh, in the world. @inline */
  loadVertex(vertex: u32, out: Vec3): void {
    asMesh(this.shape).loadVertex(vertex, out);
    if (!this.isIdentity) this.poseVertex(out);
  }

  /** An element's corners, in the world. */
  loadCorners(element: u32, out: Triangle): void {
    loadCorners(this.shape, element, out);
    if (this.isIdentity) return;
    // `transformPoint`, with x and y in two lanes and the pose read once.
    const pose = changetype<usize>(this.pose);
    const first = v128.load(pose);
    const second = v128.load(pose, 32);
    const third = v128.load(pose, 64);
    const shift = v128.load(pose, 96);
    const firstZ = this.pose.at(2, 0);
    const secondZ = this.pose.at(2, 1);
    const thirdZ = this.pose.at(2, 2);
    const shiftZ = this.pose.at(2, 3);
    for (let at = changetype<usize>(out), end = at + 3 * VEC3_BYTES; at < end; at += VEC3_BYTES) {
      const x = v128.load64_splat(at);
      const y = v128.load64_splat(at, 8);
      const z = v128.load64_splat(at, 16);
      v128.store(at, add2(dot2(first, second, third, x, y, z), shift));
      store<f64>(at, dot(firstZ, secondZ, thirdZ, low2(x), low2(y), low2(z)) + shiftZ, 16);
    }
  }

  /** `loadCorners`, for code that is right only for triangles. @inline */
  loadTriangle(element: u32, out: Triangle): void {
    assert(this.shape.hasTriangles, "this query has no arm for points and segments");
    this.loadCorners(element, out);
  }

  /** Any element as a convex piece about `origin`. It leaves the corners, in the world, in `corners`. @inline */
  loadPiece(element: u32, origin: Vec3, corners: Triangle, out: Piece): Piece {
    this.loadCorners(element, corners);
    out.setCorners(corners, this.shape.cornerCount, origin).radius = this.radius;
    return out;
  }
}

/** N is the inverse of `basis`. `basis` is the pose itself, unless two instances have to share their axes. */
export function takeMeshInstanceOn(set: ElementSet, pose: Matrix, basis: Matrix): MeshInstance {
  const instance = take<MeshInstance>();
  const toFrame = takeMatrix();
  const scale = set.scale;
  instance.shape = set;
  instance.pose = pose;
  instance.radius = set.radius > 0 ? set.radius * uniformScale(pose) : 0;
  instance.toFrame = toFrame;
  instance.isIdentity = pose.isIdentity();
  let mismatch: f64 = 0;
  if (instance.isIdentity && basis === pose) {
    instance.isMirrored = false;
    toFrame.column(0).set(scale, 0, 0);
    toFrame.column(1).set(0, scale, 0);
    toFrame.column(2).set(0, 0, scale);
    instance.gain = scale;
    instance.coordinateBound = greater(greater(set.extent(0), set.extent(1)), set.extent(2));
  } else {
    instance.isMirrored = toFrame.setInverse(basis, scale) < 0;
    const residual = takeMatrix();
    residual.setProduct(toFrame, pose, 1);
    residual.column(0).x -= scale;
    residual.column(1).y -= scale;
    residual.column(2).z -= scale;
    mismatch = residual.coordinateBound(set.extent(0), set.extent(1), set.extent(2));
    instance.gain = toFrame.coordinateBound(1, 1, 1);
    instance.coordinateBound = posedCoordinateBound(set, pose);
  }
  toFrame.translation.set(-scale * set.originX, -scale * set.originY, -scale * set.originZ);
  instance.frameError = mismatch + MAPPING_ERROR * instance.gain * instance.coordinateBound + MIN_FRAME_ERROR;
  return instance;
}

export function takeMeshInstance(body: Body): MeshInstance {
  return takeMeshInstanceOn(elementSetOf(body), body.pose, body.pose);
}

export function centreOf(instance: MeshInstance): Vec3 {
  return posedCentre(instance.shape, instance.pose);
}

export function sizeOf(instance: MeshInstance): f64 {
  return posedSize(instance.shape, instance.pose);
}
