// The default tolerance: a fraction of the parts' size, raised to cover the rounding of their files and the facets of STEP.
import type { PlacedPart } from "./assembly.js";
import { formatLength } from "./format.js";
import { coordinateBoundOf, vectorOf } from "./measure.js";

/** As in the default of `clash`. */
export const SIZE_FRACTION = 1e-5;
/** Relative to the largest coordinate. `clash` takes a smaller overlap for touching under any tolerance. */
const F64_ERROR = 64 * 2 ** -53;
/** Rounding beyond this fraction of a part's diagonal would hide clashes that matter. */
const MAX_ROUNDING_FRACTION = 0.02;
/** A circle has 25 facets or more, which sag by 0.4% of its diameter. A larger part's coarser facets lie elsewhere. */
const MAX_FACETING_FRACTION = 0.01;

/** How far apart rounding can put two copies of one face of this part. */
export const roundingOf = ({ error, bounds }: PlacedPart): number =>
  Math.max(2 * error, F64_ERROR * coordinateBoundOf(bounds));

/** Of the longest side of the part's own AABB, scaled to the world, as `clash` measures it. */
export function sizeToleranceOf({ localBounds: { min, max }, body: { matrix: m } }: PlacedPart): number {
  const sides = vectorOf((i) => (max[i] - min[i]) * Math.hypot(m[4 * i], m[4 * i + 1], m[4 * i + 2]));
  return SIZE_FRACTION * Math.max(...sides);
}

/**
 * How far the facets of `part` can overlap a face that fits it, of a part with the diagonal `size`. A pin and its hole
 * are cut into different facets. A face that curves both ways sags in each.
 */
const facetingOf = (part: PlacedPart, size: number): number =>
  Math.min(2 * part.sag, MAX_FACETING_FRACTION * Math.min(size, part.size));

export function pairToleranceOf(a: PlacedPart, b: PlacedPart): number {
  const bySize = Math.min(sizeToleranceOf(a), sizeToleranceOf(b));
  return Math.max(bySize, roundingOf(a), roundingOf(b), facetingOf(a, b.size), facetingOf(b, a.size));
}

/** The most that rounding and facets can do to a pair. */
export const largestRoundingOf = (parts: PlacedPart[]): number =>
  parts.reduce((most, part) => Math.max(most, roundingOf(part), facetingOf(part, part.size)), 0);

/** The largest default of any pair. The smaller part of a pair is at most the second largest of all. */
export function largestToleranceOf(parts: PlacedPart[]): number {
  return Math.max(Float64Array.from(parts, sizeToleranceOf).sort().at(-2) ?? 0, largestRoundingOf(parts));
}

/** Throws if the rounding of `source`, which may be the part itself, is too coarse to test `part`. */
export function checkPrecision(source: PlacedPart, part: PlacedPart): void {
  const rounding = roundingOf(source);
  if (rounding <= MAX_ROUNDING_FRACTION * part.size) return;
  throw new Error(
    `the coordinates of ${source.id.file} are too coarse for ${part.label}, which is ${formatLength(part.size, 3)} ` +
      `across: their rounding can hide an overlap of ${formatLength(rounding, 2)}. ` +
      "Export the model nearer to the origin or with more digits, or give --tolerance",
  );
}
