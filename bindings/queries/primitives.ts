// Static intersection tests on bare coordinates. Every yes or no is exact, and touching counts. A plane is four numbers
// [nx, ny, nz, d]: the points p with n · p = d.
import * as layout from "../../assembly/memory/results.js";
import { arrayOutput, input, runPlannedBatch } from "../runtime/batch.js";
import { checkOptions, readPlane } from "../runtime/check.js";
import { CaromError, invalid } from "../runtime/error.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Numbers, PlaneLike, Vec3, Vec3Like } from "../runtime/types.js";

function writeSphere(scratch: Scratch, name: string, sphere: Numbers): number {
  const address = scratch.writeNumbers(name, sphere, 4);
  const radius = scratch.slot(address, 3);
  if (radius < 0) throw invalid(`the radius, ${name}[3],`, "0 or more", radius);
  return address;
}

function checkRepresentable(what: string, values: number[]): void {
  if (!values.every(Number.isFinite)) throw new CaromError("TOO_LARGE", `${what} is beyond the range of a number`);
}

/** Whether two triangles, nine numbers each, have a common point. They may be coplanar or degenerate. */
export function trianglesIntersect(a: Numbers, b: Numbers): boolean {
  return call(
    (scratch, kernels) =>
      kernels.trianglesIntersect(scratch.writeNumbers("a", a, 9), scratch.writeNumbers("b", b, 9)) !== 0,
  );
}

/** {@link trianglesIntersect} for many pairs, eighteen numbers each: 1 for each that intersects, or else 0. */
export function trianglesIntersectBatch(pairs: Numbers, options?: { out?: Uint8Array }): Uint8Array<ArrayBuffer> {
  const { out } = checkOptions(options, "out");
  const items = input("pairs", pairs, 18);
  return runPlannedBatch({
    inputs: [items],
    ...arrayOutput(Uint8Array, items, out),
    kernel: (_, count, [from], [to]) => ["trianglesIntersectBatch", from, count, to],
  });
}

/**
 * Null exactly when triangles `a` and `b` intersect. Otherwise the plane n · p = d, as [nx, ny, nz, d], midway between
 * their closest points. The unit normal n points from `a` towards `b`. The plane is computed in floating point, so it
 * may not strictly separate triangles whose gap is as small as the rounding error.
 */
export function separatingPlane(a: Numbers, b: Numbers): [a: number, b: number, c: number, d: number] | null {
  return call((scratch, kernels) => {
    const first = scratch.writeNumbers("a", a, 9);
    const second = scratch.writeNumbers("b", b, 9);
    if (kernels.trianglesIntersect(first, second)) return null;
    const plane = scratch.reserveSlots(4);
    kernels.planeBetween(first, second, plane);
    return [...scratch.vector(plane, 0), scratch.slot(plane, 3)];
  });
}

/** Whether two solid spheres, each x, y, z and a radius, have a common point. */
export function spheresOverlap(a: Numbers, b: Numbers): boolean {
  return call(
    (scratch, kernels) => kernels.spheresOverlap(writeSphere(scratch, "a", a), writeSphere(scratch, "b", b)) !== 0,
  );
}

/** Whether two axis-aligned boxes have a common point. Each is two opposite corners, in either order. */
export function boxesOverlap(a: Numbers, b: Numbers): boolean {
  return call(
    (scratch, kernels) => kernels.boxesOverlap(scratch.writeNumbers("a", a, 6), scratch.writeNumbers("b", b, 6)) !== 0,
  );
}

/**
 * The distance from the plane n · p = d, given as [nx, ny, nz, d], positive on the side that n points to. The normal n
 * may have any length but 0. The sign is exact.
 */
export function pointPlaneDistance(point: Vec3Like, plane: PlaneLike): number {
  const distance = call((scratch, kernels) =>
    kernels.pointPlaneDistance(scratch.writeVector("point", point), scratch.writeFloats(readPlane(plane))),
  );
  checkRepresentable("the distance from point to plane", [distance]);
  return distance;
}

/**
 * Where the infinite line through two points intersects a plane, given as for {@link pointPlaneDistance}. `time` is 0
 * at `from`, 1 at `to`, and unbounded.
 */
export function intersectLinePlane(
  from: Vec3Like,
  to: Vec3Like,
  plane: PlaneLike,
): { kind: "point"; point: Vec3; time: number } | { kind: "parallel" } | { kind: "coincident" } {
  return call((scratch, kernels) => {
    const start = scratch.writeVector("from", from);
    const end = scratch.writeVector("to", to);
    if (scratch.vector(start, 0).every((value, axis) => value === scratch.slot(end, axis))) {
      throw new CaromError("INVALID_INPUT", "from and to are the same point, but a line needs two");
    }
    const out = scratch.reserveSlots(layout.INTERSECTION_SLOTS);
    const kind = kernels.intersectLinePlane(start, end, scratch.writeFloats(readPlane(plane)), out);
    if (kind !== layout.LINE_CROSSES) return { kind: kind === layout.LINE_PARALLEL ? "parallel" : "coincident" };
    const point = scratch.vector(out, layout.INTERSECTION_POINT);
    const time = scratch.slot(out, layout.INTERSECTION_TIME);
    checkRepresentable("the crossing of the line and the plane", [...point, time]);
    return { kind: "point", point, time };
  });
}

/**
 * The point nearest `from` where a segment meets a triangle, or null. The segment may lie in the triangle's plane, and
 * either may be degenerate. `time` is 0 at `from` and 1 at `to`. `barycentric` has the weights of the second and third
 * corner.
 */
export function intersectSegmentTriangle(
  from: Vec3Like,
  to: Vec3Like,
  triangle: Numbers,
): { point: Vec3; time: number; barycentric: [number, number] } | null {
  return call((scratch, kernels) => {
    const start = scratch.writeVector("from", from);
    const end = scratch.writeVector("to", to);
    const out = scratch.reserveSlots(layout.INTERSECTION_SLOTS);
    if (!kernels.intersectSegmentTriangle(start, end, scratch.writeNumbers("triangle", triangle, 9), out)) return null;
    const weights = layout.INTERSECTION_BARYCENTRIC;
    return {
      point: scratch.vector(out, layout.INTERSECTION_POINT),
      time: scratch.slot(out, layout.INTERSECTION_TIME),
      barycentric: [scratch.slot(out, weights), scratch.slot(out, weights + 1)],
    };
  });
}
