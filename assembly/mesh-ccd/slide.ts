// The sliding rule for cloth: which contacts stop a step, if features that rest on each other may slide or part.
//
// Let F be separation - tolerance, r what storing the positions can change a gap by, and g the pair's gap at the start,
// less the solver's rounding. The pair stops the step only if its gap falls to max(min(g, F) - r, min(g, r)):
// - min(g, F): it may always come as near as F. If it starts nearer, it may keep its gap.
// - Less r: the stored end positions may seem to sink by that much, although they only slide.
// - At least min(g, r): below r, rounding could carry the features through each other, so no pair may sink there.
// If g is not positive, there is no gap to keep, and only passing through stops the step.
//
// A vertex that slides over a sheet at a height below F approaches each next triangle from afar, so by that limit every
// internal edge would stop it. So a contact on a feature's boundary is tested again, with g replaced by the clearance:
// the least starting gap of any pair that has one of its four vertices.

import { ROOT_SLOT } from "../bvh/node";
import { asMesh } from "../bvh/sources/mesh";
import { SweptInstance } from "../bvh/swept-aabb";
import { FeatureContact, MovingFeatures, takeFeatureContact } from "../ccd/features";
import { passThrough } from "../ccd/pass-through";
import { GAP_ERROR, ImpactSearch, takeImpactSearch } from "../ccd/solver";
import { greater, lesser } from "../math/scalar";
import { rewind, scratchMark, take } from "../memory/scratch";
import { getSlot, setSlot } from "../memory/slots";
import { FeaturePair } from "./feature-pair";
import { takeFeatureTraversal } from "./feature-pairs";

@unmanaged
export class SlideRule {
  mesh: SweptInstance;
  /** `floor` is F, and `allowance` is r. */
  floor: f64;
  allowance: f64;
  /** An f64 for each vertex. Vertex 0's is negative until `findClearances` has run. */
  clearances: usize;
  /** Pairs within a group are not tested, so they have no part in a clearance either. */
  groups: usize;
  search: ImpactSearch;
  contact: FeatureContact;

  /** Visits the close pairs at time 0. A gap above both F and r gives the same limit as any larger one. */
  findClearances(): void {
    const mark = scratchMark();
    const still = take<SweptInstance>();
    still.start = still.end = this.mesh.start;
    const vertexCount = asMesh(still.start.shape).vertexCount;
    for (let vertex: u32 = 0; vertex < vertexCount; vertex++) setSlot(this.clearances, vertex, Infinity);
    const gap = greater(this.floor, this.allowance);
    takeFeatureTraversal<SlideRule>(this).prepare(still, still, gap, this.groups).run(ROOT_SLOT);
    rewind(mark);
  }

  visit(pair: FeaturePair): void {
    const gap = this.contact.measure(pair.features, 0);
    for (let k: u32 = 0; k < 4; k++) {
      setSlot(this.clearances, pair.vertex(k), lesser(getSlot(this.clearances, pair.vertex(k)), gap));
    }
  }

  /** The time, 0 to 1, at which a starting `gap` falls to the limit above, or Infinity. 0 if touching and crossing. */
  sinkingTime(features: MovingFeatures, gap: f64): f64 {
    // The solver may report a hit up to 2 × GAP_ERROR × size above its separation.
    const safeGap = gap - 2 * GAP_ERROR * features.size();
    if (safeGap <= 0) return passThrough(features) ? 0 : Infinity;
    this.search.separation = greater(lesser(safeGap, this.floor) - this.allowance, lesser(safeGap, this.allowance));
    return features.impact(this.search);
  }

  stops(pair: FeaturePair): bool {
    const gap = this.contact.measure(pair.features, 0);
    const time = this.sinkingTime(pair.features, gap);
    if (time > 1) return false;
    this.contact.measure(pair.features, time);
    if (time === 0 || this.contact.isInterior) return true;
    if (getSlot(this.clearances, 0) < 0) this.findClearances();
    let clearance = gap;
    for (let k: u32 = 0; k < 4; k++) clearance = lesser(clearance, getSlot(this.clearances, pair.vertex(k)));
    return clearance === gap || this.sinkingTime(pair.features, clearance) <= 1;
  }
}

export function takeSlideRule(
  mesh: SweptInstance,
  floor: f64,
  allowance: f64,
  clearances: usize,
  groups: usize,
): SlideRule {
  const rule = take<SlideRule>();
  rule.mesh = mesh;
  rule.floor = floor;
  rule.allowance = allowance;
  rule.clearances = clearances;
  rule.groups = groups;
  rule.search = takeImpactSearch(0, 0);
  rule.contact = takeFeatureContact();
  return rule;
}
