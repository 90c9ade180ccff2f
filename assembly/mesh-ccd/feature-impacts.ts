// Lists every vertex-face and edge-edge pair that touches during a step, and describes each contact. A list entry holds
// the pair's four vertex numbers, with two flags in the top bits of number 0, so that vertex-face pairs sort first.

import { sizeOf } from "../bvh/mesh-instance";
import { SweptInstance } from "../bvh/swept-aabb";
import { takeFeatureContact } from "../ccd/features";
import { ImpactSearch, RELATIVE_TOLERANCE } from "../ccd/solver";
import { takeMovingPiece } from "../convex/moving-piece";
import { greater } from "../math/scalar";
import { reversed, vectorAt } from "../math/vector";
import { entryAt, List, pairKey, sortEntriesFully } from "../memory/list";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { setSlot } from "../memory/slots";
import { takeMovingMesh } from "../mesh/moving-mesh";
import { FeaturePair, takeFeaturePair } from "./feature-pair";
import { FeatureTraversal, takeFeatureTraversal } from "./feature-pairs";
import { FeatureSet, MAX_SET_BYTES } from "./feature-sets";
import { takeRigidToiTraversal, takeToiOperand } from "./rigid-traversal";
import { RotatingFeatures } from "./rotating-features";

const EDGE_EDGE: u32 = 1 << 31;
const FACE_IN_A: u32 = 1 << 30;

/** The time of impact, 0 to 1 over the step, or above 1 for none. */
function impactOf(pair: FeaturePair, rotating: RotatingFeatures, search: ImpactSearch): f64 {
  return rotating.motion.angle > 0
    ? rotating.impact(pair.features, pair.firstIsB, search)
    : pair.features.impact(search);
}

@unmanaged
class FeatureLister {
  traversal: FeatureTraversal;
  search: ImpactSearch;
  list: List;
  enough: u32;
  rotating: RotatingFeatures;

  visit(pair: FeaturePair): void {
    if (impactOf(pair, this.rotating, this.search) > 1) return;
    const flags = pair.features.edgeEdge ? EDGE_EDGE : pair.firstIsB ? FACE_IN_A : 0;
    this.list.append(pairKey(flags | pair.vertex(0), pair.vertex(1)), pair.vertex(2), pair.vertex(3));
    this.traversal.isStopped = this.list.count >= this.enough;
  }
}

/** Swept AABBs do not bound a B that rotates, so conservative advancement finds the triangle pairs. */
function traverseRotating(traversal: FeatureTraversal, rotating: RotatingFeatures, hitGap: f64): void {
  const meshA = takeMovingMesh(traversal.a.start, traversal.a.end, rotating.still, rotating.motion.pivot);
  const meshB = takeMovingMesh(traversal.b.start, traversal.b.start, rotating.motion, rotating.motion.pivot);
  if (meshA.start.shape.elementCount === 0 || meshB.start.shape.elementCount === 0) return;
  const a = takeToiOperand(takeMovingPiece()).forMesh(meshA);
  const b = takeToiOperand(takeMovingPiece()).forMesh(meshB);
  // An infinite margin keeps the tests that take paths to be straight from culling.
  const builder = traversal.builder;
  builder.margin = Infinity;
  const setA = changetype<FeatureSet>(takeBytes(MAX_SET_BYTES));
  const setB = changetype<FeatureSet>(takeBytes(MAX_SET_BYTES));
  for (const pairs = takeRigidToiTraversal(a, b, hitGap); !traversal.isStopped && pairs.next(); ) {
    traversal.queueSets(builder.fill(setA, traversal.a, a.element, 1), builder.fill(setB, traversal.b, b.element, 1));
    traversal.emptyQueue();
  }
}

/**
 * Appends the pairs of a subtree of A until there are no more, or the list has `enough`. For one mesh, `a` and `b` are
 * the same. If B rotates, the subtree must be the whole BVH. `groups` is 0, or an f64 for each vertex of A and then B.
 */
export function findFeaturePairs(
  a: SweptInstance,
  b: SweptInstance,
  rotating: RotatingFeatures,
  search: ImpactSearch,
  groups: usize,
  subtree: u32,
  list: List,
  enough: u32,
): void {
  const lister = take<FeatureLister>();
  search.isCulled = true;
  lister.search = search;
  lister.list = list;
  lister.rotating = rotating;
  lister.enough = enough;
  // No edge is longer on an axis than three sides of its mesh's bounds.
  const longest = 3 * greater(greater(sizeOf(a.start), sizeOf(a.end)), greater(sizeOf(b.start), sizeOf(b.end)));
  const tolerance = search.tolerance < 0 ? RELATIVE_TOLERANCE * longest : search.tolerance;
  const hitGap = search.separation + tolerance;
  lister.traversal = takeFeatureTraversal<FeatureLister>(lister).prepare(a, b, hitGap, groups);
  if (rotating.motion.angle > 0) traverseRotating(lister.traversal, rotating, hitGap);
  else lister.traversal.run(subtree);
}

/** Sorts the list from `findFeaturePairs`. Returns the number of vertex-face entries, which come first. */
export function sortFeaturePairs(entries: usize, count: u32, spare: usize): u32 {
  sortEntriesFully(entries, count, spare);
  let faces: u32 = 0;
  while (faces < count && !(u32(entryAt(entries, faces).key >> 32) & EDGE_EDGE)) faces++;
  return faces;
}

/** Solves each entry's pair again, and writes its contact. `out` has the result's arrays, end to end in the order below. */
export function describeFeatures(
  a: SweptInstance,
  b: SweptInstance,
  rotating: RotatingFeatures,
  search: ImpactSearch,
  entries: usize,
  count: u32,
  out: usize,
): void {
  // A multiple of 8 keeps each array aligned.
  const room = (count + 7) & ~7;
  const vertices = out;
  const times = vertices + room * sizeof<v128>();
  const undecided = times + room * sizeof<f64>();
  const distances = undecided + room;
  const normals = distances + room * sizeof<f64>();
  const weights = normals + room * 3 * sizeof<f64>();
  const facesInA = weights + room * 4 * sizeof<f64>();
  search.isCulled = true;
  const pair = takeFeaturePair(a, b);
  const features = pair.features;
  const contact = takeFeatureContact();
  const mark = scratchMark();
  for (let i: u32 = 0; i < count; i++) {
    const entry = entryAt(entries, i);
    const first = u32(entry.key >> 32);
    const faceInA = (first & FACE_IN_A) !== 0;
    pair.vertices = i32x4(first & ~(EDGE_EDGE | FACE_IN_A), u32(entry.key), entry.first, entry.second);
    pair.firstIsB = faceInA;
    features.edgeEdge = (first & EDGE_EDGE) !== 0;
    pair.loadPaths();
    const time = impactOf(pair, rotating, search);
    if (rotating.motion.angle > 0) rotating.linearize(features, faceInA, time);
    const normal = contact.findNormal(features, time);
    v128.store(vertices + i * sizeof<v128>(), pair.vertices);
    setSlot(times, i, time);
    setSlot(distances, i, contact.distance);
    vectorAt(normals, i).copy(faceInA ? reversed(normal) : normal);
    for (let k: u32 = 0; k < 4; k++) setSlot(weights, i * 4 + k, contact.weight(features, k));
    store<u8>(undecided + i, u8(search.undecided));
    store<u8>(facesInA + i, u8(faceInA));
    rewind(mark);
  }
}
