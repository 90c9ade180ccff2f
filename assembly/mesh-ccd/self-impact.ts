// Cloth self-collision: the first time of impact of a deforming mesh with itself. It is the least over the vertex-face
// and edge-edge pairs from feature-pairs.ts, and each impact found becomes the deadline: the latest time searched.
// Ties go to the lowest triangle, so after an impact at time 0 only that triangle and lower ones are searched.

import { sizeOf } from "../bvh/mesh-instance";
import { SweptInstance } from "../bvh/swept-aabb";
import { MovingFeatures, takeFeatureContact, takeMovingFeatures } from "../ccd/features";
import { ImpactSearch, RELATIVE_TOLERANCE, takeImpactSearch } from "../ccd/solver";
import { greater, lesser, ROUNDOFF, ROUNDOFF_F32 } from "../math/scalar";
import { reversed } from "../math/vector";
import { MAX_TRIANGLES } from "../memory/limits";
import { STATUS_MISS } from "../memory/results";
import { take } from "../memory/scratch";
import { Impact } from "../shape/report";
import { FeaturePair } from "./feature-pair";
import { FeatureTraversal, takeFeatureTraversal } from "./feature-pairs";
import { SlideRule, takeSlideRule } from "./slide";

@unmanaged
class SelfImpactFinder {
  search: ImpactSearch;
  traversal: FeatureTraversal;
  /**
   * The address of an i32 that only falls, and says what is left to search: the bits of an f32 that is no earlier than
   * the first impact or, for one at time 0, its lower triangle less MAX_TRIANGLES. The calls for all subtrees share it.
   * Threads may race for it: a word is written whole, and a lost write costs only time.
   */
  bound: usize;
  /** Null unless the mesh may slide on itself. */
  slide: SlideRule | null;
  // The earliest impact so far, at a time of 0 to 1, with a copy of its vertices' paths. Ties go to the lowest key (the
  // two triangles' ids), and then to the lowest rank (which of their feature pairs it is).
  time: f64;
  key: u64;
  rank: u32;
  features: MovingFeatures;
  isSwapped: bool;
  undecided: bool;

  keep(pair: FeaturePair, time: f64): void {
    const key = pair.key;
    if (time === this.time && (key === this.key ? pair.rank > this.rank : key > this.key)) return;
    const slide = this.slide;
    if (slide && !slide.stops(pair)) return;
    this.time = time;
    this.key = key;
    this.rank = pair.rank;
    this.isSwapped = pair.isSwapped;
    this.undecided = this.search.undecided;
    this.features.edgeEdge = pair.features.edgeEdge;
    for (let k: u32 = 0; k < 4; k++) this.features.path(k).copy(pair.features.path(k));
    this.search.deadline = time;
    // Floats that are not negative order as their bits do, so adding 1 gives the next f32 above the rounded time.
    const bound = time > 0 ? reinterpret<i32>(f32(time)) + 1 : i32(key >> 32) - MAX_TRIANGLES;
    store<i32>(this.bound, min(load<i32>(this.bound), bound));
  }

  readBound(): void {
    const bound = load<i32>(this.bound);
    if (bound < 0) this.traversal.maxTriangle = bound + MAX_TRIANGLES;
    this.search.deadline = lesser(this.search.deadline, f64(reinterpret<f32>(max(bound, 0))));
    this.traversal.setDeadline(this.search.deadline);
  }

  visit(pair: FeaturePair): void {
    const time = pair.features.impact(this.search);
    if (time <= this.search.deadline) this.keep(pair, time);
    this.readBound();
  }
}

/**
 * What a gap can lose when the caller cuts the step and stores the positions. Each of two points moves by √3 times its
 * coordinates' error, which is one rounding in f32, or up to five in f64 for the lerp itself. 2√3 is rounded up to 4.
 */
function storageError(mesh: SweptInstance): f64 {
  const relative = mesh.start.shape.isF64 && mesh.end.shape.isF64 ? 20 * ROUNDOFF : 4 * f64(ROUNDOFF_F32);
  return greater(mesh.start.coordinateBound, mesh.end.coordinateBound) * relative;
}

/**
 * Returns a STATUS. A negative tolerance asks for the default. `clearances` is 0, or as in `SlideRule` if the mesh
 * slides. `groups` is 0, or an f64 for each vertex. `bound` is as in `SelfImpactFinder`, and starts as the f32 1.
 */
export function selfImpact(
  mesh: SweptInstance,
  separation: f64,
  givenTolerance: f64,
  groups: usize,
  clearances: usize,
  subtree: u32,
  bound: usize,
  out: Impact,
): i32 {
  const error = storageError(mesh);
  const tolerance = givenTolerance < 0 ? greater(RELATIVE_TOLERANCE * sizeOf(mesh.start), 2 * error) : givenTolerance;
  // Stopping a little short keeps the stored positions apart. A sliding mesh stops shorter, to have a gap to keep.
  const allowance = lesser(error, 0.5 * tolerance);
  const standoff = clearances ? 0.5 * tolerance : allowance;
  const finder = take<SelfImpactFinder>();
  finder.search = takeImpactSearch(separation + standoff, tolerance - standoff);
  finder.search.isCulled = true;
  finder.slide = clearances ? takeSlideRule(mesh, separation - tolerance, allowance, clearances, groups) : null;
  finder.time = Infinity;
  finder.features = takeMovingFeatures(false);
  finder.bound = bound;
  finder.traversal = takeFeatureTraversal<SelfImpactFinder>(finder).prepare(mesh, mesh, separation + tolerance, groups);
  finder.readBound();
  finder.traversal.run(subtree);
  if (finder.time > 1) return STATUS_MISS;

  const contact = takeFeatureContact();
  const normal = contact.findNormal(finder.features, finder.time);
  out.normal.copy(finder.isSwapped ? reversed(normal) : normal);
  out.point.copy(contact.point(finder.features, finder.time, finder.isSwapped));
  return out.finish(finder.time, finder.key, finder.undecided);
}
