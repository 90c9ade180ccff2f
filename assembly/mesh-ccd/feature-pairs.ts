// The candidate vertex-face and edge-edge pairs for cloth CCD, by representative triangles (Curtis, Tamstorf and
// Manocha, 2008; see `FmExteriorFace` in AMD FEMFX, Simulation/FEMFXTetMesh.h). Each feature is owned by just one of
// the triangles that share it (mesh/adjacency.ts), so each pair is found once, with no table of the pairs already seen.
// 1. Traverse the pairs of leaves whose swept AABBs touch (swept-pairs.ts).
// 2. List the features that each leaf's triangles own, each with its AABB (feature-sets.ts), and cache the lists.
// 3. Queue the pairs whose AABBs touch. Within one mesh, skip those that share a vertex.
// 4. Cull the queue four pairs at a time (ccd/cull.ts).
// 5. Visit the rest, unless they lie in one group, or are of one mesh and share a position at both times.

import { storeCorner } from "../bvh/element-set";
import { elementIdByCall } from "../bvh/elements";
import { elementAt, LEAF_STEP, leafSize, WIDTH } from "../bvh/link";
import { SweptInstance } from "../bvh/swept-aabb";
import { CULL_PAIRS, cullPairs, FOUR_PAIRS_BYTES, FourPairs, ROWS_BYTES } from "../ccd/cull";
import { sub4, swapHalves, zipLow4 } from "../math/lanes";
import { MAX_TRIANGLES } from "../memory/limits";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { FeaturePair, takeFeaturePair } from "./feature-pair";
import {
  FEATURE_BYTES,
  Feature,
  FeatureSet,
  FeatureSetBuilder,
  featureAt,
  MAX_SET_BYTES,
  takeFeatureSetBuilder,
} from "./feature-sets";
import { SweptMeshPair } from "./swept-pairs";

/** Takes each candidate pair. */
export interface FeatureVisitor {
  visit(pair: FeaturePair): void;
}

/** A leaf's set of features is cached, since a leaf is paired with about ten others, mostly in close succession. */
const CACHE_BYTES: u32 = 96 * 1024;
/** An entry of the cache's index is 8 bytes: a leaf's link (its name in the BVH), then the address of its set. */
const INDEX_ENTRIES: u32 = 256;
const INDEX_BYTES: u32 = INDEX_ENTRIES * 8;
/** Marks B's links in the index. No link has this bit. */
const OF_B: u32 = LEAF_STEP / 2;

/** A vertex or an edge, and then a face or an edge. */
@unmanaged
class Candidate {
  first: Feature;
  second: Feature;
  firstIsB: bool;
}
const CANDIDATE_BYTES: u32 = 12;
/** The queue is emptied once it has this many. Two more sets can add 12 × 12 pairs of edges and 2 × 12 × 4 others. */
const FULL_QUEUE: u32 = 64;
const QUEUE_BYTES: u32 = (FULL_QUEUE + 240) * CANDIDATE_BYTES;

/** Writes four successive candidates as FourPairs. The one at `last` stands in for any beyond it. */
function loadFour(candidates: usize, last: usize, pairs: usize): void {
  const mark = scratchMark();
  // Each of the six vectors, as xyz for each lane.
  const vectors = takeBytes(6 * 64);
  for (let lane: u32 = 0; lane < WIDTH; lane++) {
    const candidate = changetype<Candidate>(min(candidates + lane * CANDIDATE_BYTES, last));
    const first = candidate.first;
    const second = candidate.second;
    const edgeEdge = first.a !== first.b;
    const base = second.a;
    const head = select(first.a, second.c, edgeEdge);
    const tail = select(first.b, base, edgeEdge);
    const out = vectors + lane * sizeof<v128>();
    v128.store(out, sub4(base.first, first.a.first));
    v128.store(out, sub4(head.first, tail.first), 64);
    v128.store(out, sub4(second.b.first, base.first), 128);
    v128.store(out, sub4(base.last, first.a.last), 192);
    v128.store(out, sub4(head.last, tail.last), 256);
    v128.store(out, sub4(second.b.last, base.last), 320);
    store<i32>(pairs + lane * sizeof<i32>(), -i32(edgeEdge), offsetof<FourPairs>("edgeEdge"));
  }
  for (let from = vectors, to = pairs; from < vectors + 6 * 64; from += 64, to += ROWS_BYTES) {
    storeCorner(to, v128.load(from), v128.load(from, 16), v128.load(from, 32), v128.load(from, 48));
  }
  rewind(mark);
}

@unmanaged
export class FeatureTraversal extends SweptMeshPair {
  /** Few pairs get as far as the visitor, so it is called indirectly, and the traversal is compiled only once. */
  visit: (visitor: usize, pair: FeaturePair) => void;
  visitor: usize;
  pair: FeaturePair;
  builder: FeatureSetBuilder;
  /** Two leaves are skipped if all their triangles have higher ids than this. */
  maxTriangle: u32;
  /** The cache is its index, followed by the sets. */
  index: usize;
  nextSet: usize;
  queue: usize;
  queueEnd: usize;

  /** `subtree` is one of A's BVH. */
  run(subtree: u32): void {
    this.traverse<FeatureTraversal>(subtree);
    this.emptyQueue();
  }

  /** Step 5. */
  offer(candidate: Candidate): void {
    const pair = this.pair;
    const first = candidate.first;
    const second = candidate.second;
    const edgeEdge = first.a !== first.b;
    const a = first.a.vertex;
    const b = first.b.vertex;
    const c = second.a.vertex;
    const d = second.b.vertex;
    const vertices = edgeEdge ? i32x4(min(a, b), max(a, b), min(c, d), max(c, d)) : i32x4(a, c, d, second.c.vertex);
    // Edges of one mesh have no vertex in common, so their lower numbers order them.
    const swap = edgeEdge && this.isSelf && min(a, b) > min(c, d);
    pair.vertices = swap ? swapHalves(vertices) : vertices;
    pair.firstOwner = select(second, first, swap).a.owner;
    pair.secondOwner = select(first, second, swap).a.owner;
    pair.firstIsB = candidate.firstIsB;
    pair.features.edgeEdge = edgeEdge;
    if (this.builder.groups) {
      const group = this.builder.groupOf(pair.meshOf(0), pair.vertex(0));
      let k: u32 = 1;
      while (k < 4 && this.builder.groupOf(pair.meshOf(k), pair.vertex(k)) === group) k++;
      if (k === 4 && group !== 0) return;
    }
    pair.loadPaths();
    if (!(this.isSelf && pair.features.sharesPath())) this.visit(this.visitor, pair);
  }

  /** Step 4. */
  emptyQueue(): void {
    const mark = scratchMark();
    const pairs = takeBytes((CULL_PAIRS / WIDTH) * FOUR_PAIRS_BYTES);
    for (let first = this.queue; first < this.queueEnd; first += CULL_PAIRS * CANDIDATE_BYTES) {
      const count = min(CULL_PAIRS, u32(this.queueEnd - first) / CANDIDATE_BYTES);
      let end = pairs;
      for (let k: u32 = 0; k < count; k += WIDTH, end += FOUR_PAIRS_BYTES) {
        loadFour(first + k * CANDIDATE_BYTES, this.queueEnd - CANDIDATE_BYTES, end);
      }
      for (let kept = cullPairs(pairs, end, this.builder.margin); kept && ctz(kept) < count; kept &= kept - 1) {
        this.offer(changetype<Candidate>(first + ctz(kept) * CANDIDATE_BYTES));
      }
    }
    this.queueEnd = this.queue;
    rewind(mark);
  }

  /** Pairs the features in [from, to) with those of `set`: edges with edges if `edgeEdge`, else vertices with faces. */
  queueLists(edgeEdge: bool, from: usize, to: usize, set: FeatureSet, firstIsB: bool): void {
    const others = select(set.edges, set.faces, edgeEdge);
    const end = select(set.faces, set.end, edgeEdge);
    const isSelf = i32x4.splat(-i32(this.isSelf));
    // Which pairs touch is unpredictable, so neither loop takes a branch on it.
    let near: u32 = 0;
    for (let at = to; at > from; ) {
      at -= FEATURE_BYTES;
      near =
        2 * near + u32(!v128.any_true(featureAt(at).apartFrom(set.firstLow, set.firstHigh, set.lastLow, set.lastHigh)));
    }
    let queueEnd = this.queueEnd;
    for (; near; near &= near - 1) {
      const at = from + ctz(near) * FEATURE_BYTES;
      const feature = featureAt(at);
      // An edge's a, a, b, b meets another's c, d, c, d in every combination, so one comparison finds a shared vertex.
      const aliases = zipLow4(feature.aliases, feature.aliases);
      const firstLow = feature.firstLow;
      const firstHigh = feature.firstHigh;
      const lastLow = feature.lastLow;
      const lastHigh = feature.lastHigh;
      // A list that is paired with itself gives each pair once.
      for (let next = others, last = select(at, end, from === others && edgeEdge); next < last; next += FEATURE_BYTES) {
        const other = featureAt(next);
        const shared = v128.and(isSelf, i32x4.eq(aliases, other.aliases));
        const candidate = changetype<Candidate>(queueEnd);
        candidate.first = feature;
        candidate.second = other;
        candidate.firstIsB = firstIsB;
        const apart = other.apartFrom(firstLow, firstHigh, lastLow, lastHigh);
        queueEnd += u32(!v128.any_true(v128.or(shared, apart))) * CANDIDATE_BYTES;
      }
    }
    this.queueEnd = queueEnd;
  }

  /** Step 3. The sets must last until the queue has been emptied. */
  queueSets(a: FeatureSet, b: FeatureSet): void {
    if (
      (a.group !== 0 && a.group === b.group) ||
      v128.any_true(a.apartFrom(b.firstLow, b.firstHigh, b.lastLow, b.lastHigh))
    )
      return;
    this.queueLists(true, a.edges, a.faces, b, false);
    this.queueLists(false, a.vertices, a.edges, b, false);
    if (a !== b) this.queueLists(false, b.vertices, b.edges, a, !this.isSelf);
    if (this.queueEnd >= this.queue + FULL_QUEUE * CANDIDATE_BYTES) this.emptyQueue();
  }

  /** A leaf's set, built if it is not cached. `side` is 0 or OF_B, and 4 × OF_B moves an entry by half the index. */
  setOf(link: u32, side: u32): FeatureSet {
    const entry = this.index + (((link / LEAF_STEP) ^ (side * 4)) % INDEX_ENTRIES) * 8;
    if (load<u32>(entry) !== (link | side)) {
      const set = changetype<FeatureSet>(this.nextSet);
      store<u32>(entry, link | side);
      store<FeatureSet>(entry, set, 4);
      this.nextSet = this.builder.fill(set, side ? this.b : this.a, elementAt(link, 0), leafSize(link)).end;
    }
    return load<FeatureSet>(entry, 4);
  }

  isWanted(link: u32): bool {
    for (let lane: u32 = 0; lane < leafSize(link); lane++) {
      if (elementIdByCall(this.a.start.shape, elementAt(link, lane)) <= this.maxTriangle) return true;
    }
    return false;
  }

  visitLeaves(linkA: u32, linkB: u32): void {
    if (this.maxTriangle !== MAX_TRIANGLES && !this.isWanted(linkA) && !this.isWanted(linkB)) return;
    // AABBs for different deadlines cannot be compared.
    if (this.nextSet > this.index + CACHE_BYTES - 2 * MAX_SET_BYTES || this.builder.deadline !== this.deadline) {
      this.emptyQueue();
      this.builder.deadline = this.deadline;
      memory.fill(this.index, 0, INDEX_BYTES);
      this.nextSet = this.index + INDEX_BYTES;
    }
    this.queueSets(this.setOf(linkA, 0), this.setOf(linkB, this.isSelf ? 0 : OF_B));
  }

  prepare(a: SweptInstance, b: SweptInstance, hitGap: f64, groups: usize): FeatureTraversal {
    this.setMeshes(a, b, hitGap);
    this.pair = takeFeaturePair(a, b);
    this.builder = takeFeatureSetBuilder(a, a === b, this.margin, groups);
    this.maxTriangle = MAX_TRIANGLES;
    this.index = takeBytes(CACHE_BYTES);
    // The cache starts out full, so that its first use clears it.
    this.nextSet = this.index + CACHE_BYTES;
    this.queue = this.queueEnd = takeBytes(QUEUE_BYTES);
    return this;
  }
}

/** Call `prepare` next, with the arguments of `setMeshes` and the builder's groups. Both meshes need their owners. */
export function takeFeatureTraversal<V extends FeatureVisitor>(visitor: V): FeatureTraversal {
  const traversal = take<FeatureTraversal>();
  traversal.visitor = changetype<usize>(visitor);
  traversal.visit = (address: usize, pair: FeaturePair): void => changetype<V>(address).visit(pair);
  return traversal;
}
