// The entry points of CCD: times of impact of bare features, of two bodies, and of a mesh with itself.
// A feature is a vertex, an edge or a face. Time runs from 0 to 1. An impact is where a gap closes to `separation`.

import { takeSweptInstance } from "../bvh/swept-aabb";
import { solveBatch } from "../ccd/batch";
import { MovingTriangles } from "../ccd/path";
import { takeImpactSearch, trianglesImpact } from "../ccd/solver";
import { takeRigidMotion } from "../math/rigid-motion";
import { TRIANGLE_BYTES } from "../math/vector";
import { takeList } from "../memory/list";
import { QUERY_EDGE_EDGE, QUERY_TRIANGLES } from "../memory/records";
import { rewind, scratchMark } from "../memory/scratch";
import { setSlot } from "../memory/slots";
import { describeFeatures, findFeaturePairs } from "../mesh-ccd/feature-impacts";
import { RotatingFeatures, takeRotatingFeatures } from "../mesh-ccd/rotating-features";
import { selfImpact } from "../mesh-ccd/self-impact";
import { takeSweptBody } from "../narrowphase/body-pairs";
import { firstBodyImpact, takeImpactQuery } from "../narrowphase/first-impact";
import { Impact } from "../shape/report";
import { Body } from "../shape/shape";

/** Writes a time, or Infinity, for each of `count` queries of one QUERY kind: start points, then end points. */
export function primitiveImpacts(
  kind: i32,
  queries: usize,
  count: u32,
  separation: f64,
  tolerance: f64,
  times: usize,
): void {
  const mark = scratchMark();
  const search = takeImpactSearch(separation, tolerance);
  if (kind === QUERY_TRIANGLES) {
    for (let i: u32 = 0; i < count; i++) {
      setSlot(times, i, trianglesImpact(changetype<MovingTriangles>(queries + i * 4 * TRIANGLE_BYTES), search));
    }
  } else {
    solveBatch(kind === QUERY_EDGE_EDGE, queries, count, search, times);
  }
  rewind(mark);
}

/** Each body is given at the start and at the end of the step. Returns a STATUS. */
export function timeOfImpact(
  startA: Body,
  endA: Body,
  startB: Body,
  endB: Body,
  separation: f64,
  tolerance: f64,
  slides: bool,
  out: Impact,
): i32 {
  const mark = scratchMark();
  const query = takeImpactQuery(separation, tolerance, slides);
  const status = firstBodyImpact(takeSweptBody(startA, endA), takeSweptBody(startB, endB), query, out);
  rewind(mark);
  return status;
}

/** `timeOfImpact` for a mesh against itself. See `selfImpact` for the arguments. */
export function selfTimeOfImpact(
  start: Body,
  end: Body,
  separation: f64,
  tolerance: f64,
  groups: usize,
  clearances: usize,
  subtree: u32,
  bound: usize,
  out: Impact,
): i32 {
  const mark = scratchMark();
  const status = selfImpact(
    takeSweptInstance(start, end),
    separation,
    tolerance,
    groups,
    clearances,
    subtree,
    bound,
    out,
  );
  rewind(mark);
  return status;
}

/** In a query for features, A is at the identity pose throughout, whether it deforms or not. */
function rotationOf(startA: Body, startB: Body, endB: Body): RotatingFeatures {
  return takeRotatingFeatures(takeRigidMotion(startA.pose, startA.pose), takeRigidMotion(startB.pose, endB.pose));
}

/** Lists the pairs of features that touch, and returns their count. See `findFeaturePairs` for the arguments. */
export function findFeatureImpacts(
  startA: Body,
  endA: Body,
  startB: Body,
  endB: Body,
  separation: f64,
  tolerance: f64,
  groups: usize,
  enough: u32,
  subtree: u32,
  entries: usize,
  capacity: u32,
): u32 {
  const mark = scratchMark();
  const a = takeSweptInstance(startA, endA);
  const b = startB === startA ? a : takeSweptInstance(startB, endB);
  const list = takeList(entries, capacity);
  const search = takeImpactSearch(separation, tolerance);
  findFeaturePairs(a, b, rotationOf(startA, startB, endB), search, groups, subtree, list, enough);
  rewind(mark);
  return list.count;
}

/** Fills the result's arrays for some of the entries that `findFeatureImpacts` listed. */
export function describeFeatureImpacts(
  startA: Body,
  endA: Body,
  startB: Body,
  endB: Body,
  separation: f64,
  tolerance: f64,
  entries: usize,
  count: u32,
  out: usize,
): void {
  const mark = scratchMark();
  const search = takeImpactSearch(separation, tolerance);
  const a = takeSweptInstance(startA, endA);
  const b = takeSweptInstance(startB, endB);
  describeFeatures(a, b, rotationOf(startA, startB, endB), search, entries, count, out);
  rewind(mark);
}
