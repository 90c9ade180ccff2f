// How far two bodies are from each other.
import { rewind, scratchMark } from "../memory/scratch";
import { findGap } from "../mesh/distance";
import { Body } from "../shape/shape";
import { takePlacement } from "../tree/placement";

/** Fills the GAP slots, and returns whether the bodies are within `maxDistance`. */
export function distance(a: Body, b: Body, maxDistance: f64, gap: usize): bool {
  const mark = scratchMark();
  const found = findGap(takePlacement(a), takePlacement(b), maxDistance, gap);
  rewind(mark);
  return found;
}
