// Every pair of features that meets during a step. An entry holds the four vertex numbers, below two flags.

import { takeMovingPiece } from "../convex/moving-piece";
import { takeTouch } from "../impact/features";
import { ImpactSearch, RELATIVE_TOLERANCE } from "../impact/solver";
import { greater } from "../math/scalar";
import { reversed, vectorAt } from "../math/vector";
import { entryAt, List, pairKey, sortEntriesFully } from "../memory/list";
import { rewind, scratchMark, take } from "../memory/scratch";
import { sizeOf } from "../tree/placement";
import { Track } from "../tree/sweep";
import { takeChase, takeQuarry } from "./chase";
import { Encounter, takeEncounter } from "./encounter";
import { FeaturePair, takeFeaturePair, walkFeatures } from "./feature-pairs";
import { takeMovingMesh } from "./moving-mesh";
import { TurningFeatures } from "./turning-features";

const EDGE_EDGE: u32 = 1 << 31;
const FACE_IN_A: u32 = 1 << 30;

@unmanaged
class FeatureLister {
  search: ImpactSearch;
  list: List;
  enough: u32;

  isDone(): bool {
    return this.list.count >= this.enough;
  }

  /** @inline */
  visit(pair: FeaturePair): void {
    if (pair.features.impact(this.search) <= 1) this.add(pair);
  }

  add(pair: FeaturePair): void {
    const flags = pair.features.edgeEdge ? EDGE_EDGE : pair.isSwapped && !pair.encounter.isSelf ? FACE_IN_A : 0;
    this.list.append(pairKey(flags | pair.vertex(0), pair.vertex(1)), pair.vertex(2), pair.vertex(3));
  }
}

/** The same walk for a B that turns. */
function chaseFeatures(lister: FeatureLister, encounter: Encounter, turning: TurningFeatures, reach: f64): void {
  const a = takeMovingMesh(encounter.a.start, encounter.a.end, turning.still, turning.origin);
  const b = takeMovingMesh(encounter.b.start, encounter.b.start, turning.mover, turning.origin);
  if (a.start.mesh.triangleCount === 0 || b.start.mesh.triangleCount === 0) return;
  const chase = takeChase(takeQuarry(takeMovingPiece()).forMesh(a), takeQuarry(takeMovingPiece()).forMesh(b), reach);
  const pair = takeFeaturePair(encounter);
  while (!lister.isDone() && chase.next()) {
    for (
      let bits = pair.openTriangles(chase.a.triangle, chase.a.id, chase.b.triangle, chase.b.id);
      bits;
      bits &= bits - 1
    ) {
      pair.choose(ctz(bits));
      if (turning.impact(pair.features, pair.isSwapped, lister.search) <= 1) lister.add(pair);
    }
  }
}

/** Appends pairs until there are no more, or `enough`. For one mesh, `a` and `b` are the same. */
export function findFeaturePairs(
  a: Track,
  b: Track,
  turning: TurningFeatures,
  search: ImpactSearch,
  list: List,
  enough: u32,
): void {
  const lister = take<FeatureLister>();
  lister.search = search;
  lister.list = list;
  lister.enough = enough;
  // No edge is longer on an axis than three sides of its mesh's bounds.
  const longest = 3 * greater(greater(sizeOf(a.start), sizeOf(a.end)), greater(sizeOf(b.start), sizeOf(b.end)));
  const tolerance = search.tolerance < 0 ? RELATIVE_TOLERANCE * longest : search.tolerance;
  const encounter = takeEncounter(a, b, search.separation + tolerance);
  if (turning.mover.angle > 0) chaseFeatures(lister, encounter, turning, search.separation + tolerance);
  else walkFeatures<FeatureLister>(lister, encounter);
}

/** Sorts that list, and returns how many of its entries, which come first, are of a vertex and a face. */
export function sortFeaturePairs(entries: usize, count: u32, spare: usize): u32 {
  sortEntriesFully(entries, count, spare);
  let faces: u32 = 0;
  while (faces < count && !(u32(entryAt(entries, faces).key >> 32) & EDGE_EDGE)) faces++;
  return faces;
}

/** The arrays of the result, in the order in which the bindings write their addresses. */
@unmanaged
export class FeatureColumns {
  vertices: usize;
  times: usize;
  undecided: usize;
  distances: usize;
  normals: usize;
  weights: usize;
  faceInA: usize;
}

/** Fills the columns for some entries. */
export function describeFeatures(
  a: Track,
  b: Track,
  turning: TurningFeatures,
  search: ImpactSearch,
  entries: usize,
  count: u32,
  out: FeatureColumns,
): void {
  const pair = takeFeaturePair(takeEncounter(a, b, 0));
  const features = pair.features;
  const touch = takeTouch();
  const mark = scratchMark();
  for (let i: u32 = 0; i < count; i++) {
    const entry = entryAt(entries, i);
    const first = u32(entry.key >> 32);
    const edgeEdge = (first & EDGE_EDGE) !== 0;
    const faceInA = (first & FACE_IN_A) !== 0;
    const second = faceInA ? a : b;
    pair.loadCorner(0, faceInA ? b : a, first & ~(EDGE_EDGE | FACE_IN_A));
    pair.loadCorner(1, edgeEdge ? a : second, u32(entry.key));
    pair.loadCorner(2, second, entry.first);
    pair.loadCorner(3, second, entry.second);
    pair.use(edgeEdge, 0, 1, 2, 3);
    const turns = turning.mover.angle > 0;
    const time = turns ? turning.impact(features, faceInA, search) : features.impact(search);
    if (turns) turning.straighten(features, faceInA, time);
    const normal = touch.findNormal(features, time);
    v128.store(out.vertices + i * sizeof<v128>(), v128.load(pair.vertices));
    store<f64>(out.times + i * sizeof<f64>(), time);
    store<u8>(out.undecided + i, u8(search.undecided));
    store<f64>(out.distances + i * sizeof<f64>(), touch.distance);
    vectorAt(out.normals, i).copy(faceInA ? reversed(normal) : normal);
    for (let k: u32 = 0; k < 4; k++) store<f64>(out.weights + (i * 4 + k) * sizeof<f64>(), touch.weight(features, k));
    store<u8>(out.faceInA + i, u8(faceInA));
    rewind(mark);
  }
}
