// CCD for two bodies: the earliest time of impact over all pairs of their children. Each hit culls the later pairs.
// Time runs from 0 to 1. An impact after the query's `deadline`, which is the earliest hit so far, counts as a miss.

import { isTriangleSet } from "../bvh/element-set";
import { STATUS_MISS } from "../memory/results";
import { rewind, scratchMark, take } from "../memory/scratch";
import { Impact, takeReport } from "../shape/report";
import { SweptBody, takeBodyPairs } from "./body-pairs";
import { upperSideImpact } from "./field-impact";
import { ImpactQuery } from "./impact";
import { slidingMeshImpact } from "./mesh-slide";

export function takeImpactQuery(separation: f64, tolerance: f64, slides: bool): ImpactQuery {
  const query = take<ImpactQuery>();
  query.separation = separation;
  query.tolerance = tolerance;
  query.slides = slides;
  return query;
}

/** Returns a STATUS, and fills `out` unless that is a miss. */
export function firstBodyImpact(a: SweptBody, b: SweptBody, query: ImpactQuery, out: Impact): i32 {
  const start = scratchMark();
  const pairs = takeBodyPairs(a, b, query.separation + max<f64>(query.tolerance, 0), 1, false);
  const candidate = takeReport<Impact>();
  const mark = scratchMark();
  let status = STATUS_MISS;
  for (query.deadline = 1; pairs.next(); rewind(mark)) {
    const meshesSlide = query.slides && isTriangleSet(pairs.a.shape) && isTriangleSet(pairs.b.shape);
    const found = meshesSlide ? slidingMeshImpact(pairs, query, candidate) : upperSideImpact(pairs, query, candidate);
    if (found === STATUS_MISS) continue;
    candidate.setBodies(pairs.a, pairs.b);
    if (status !== STATUS_MISS && !candidate.precedes(out)) continue;
    status = found;
    out.copy(candidate);
    query.deadline = out.value;
    pairs.setBound(out.value);
  }
  rewind(start);
  return status;
}
