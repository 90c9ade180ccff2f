// How far two bodies are from each other.
import { rewind, scratchMark } from "../memory/scratch";
import { findLeafGap } from "../pair/distance";
import { takeStillPairs } from "../pair/leaf-pairs";
import { GapReport, takeReport } from "../shape/report";
import { Body } from "../shape/shape";

/** Fills the report, and returns whether the bodies are within `maxDistance`. */
export function distance(a: Body, b: Body, maxDistance: f64, out: GapReport): bool {
  const start = scratchMark();
  const pairs = takeStillPairs(a, b, 0, maxDistance, true);
  const candidate = takeReport<GapReport>();
  let found = false;
  for (const mark = scratchMark(); pairs.next(); rewind(mark)) {
    if (!findLeafGap(pairs.a, pairs.b, found ? out.value : maxDistance, candidate)) continue;
    candidate.setBodies(pairs.a, pairs.b);
    if (found && !candidate.precedes(out)) continue;
    found = true;
    out.copy(candidate);
    pairs.setBound(out.value);
  }
  rewind(start);
  return found;
}
