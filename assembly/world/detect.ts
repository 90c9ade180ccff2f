// The 3D narrow phase of `World.detect`: which candidate pairs are within the margin, and their contacts. A pair that
// has not moved keeps its result, and one that cannot have closed its cached distance is skipped (temporal coherence).
// scene/nearby-edits.ts makes a body count as moved if a fixed body near it has been edited.
import { CONTACT_BYTES } from "../convex/contact";
import { ContactList, takeContactList } from "../convex/contact-list";
import { ConvexDistance, takeConvexDistance } from "../convex/distance";
import { Piece, takePiece } from "../convex/piece";
import { greater, lesser } from "../math/scalar";
import { MAX_CONTACTS } from "../memory/limits";
import { entryAt } from "../memory/list";
import { rewind, scratchMark, take } from "../memory/scratch";
import { noNeighbours } from "../mesh/neighbours";
import { addBodyContacts } from "../narrowphase/contacts";
import { findBodyDistance } from "../narrowphase/distance";
import { takeOrderedPair } from "../narrowphase/ordered-pair";
import { CachedPair, cachedPairAt, DetectInput } from "../scene/pair-cache";
import { World } from "../scene/world";
import { GapReport, takeReport } from "../shape/report";
import { Body } from "../shape/shape";
import { BoxedBody, BoxedPair, obbGap } from "./boxed-body";
import { FixedNeighbours, takeFixedNeighbours } from "./fixed-neighbours";
import { takeHullBody } from "./inner-hulls";
import { bodiesIntersect, LIMIT_SLACK } from "./pair-search";

/** A non-convex pair is measured to this many times its last travel beyond the margin, so later calls can skip it. */
const LOOKAHEAD_MOVES: f64 = 8;
/** But no further than this fraction of the smaller body's size, since the search slows as it widens. */
const LOOKAHEAD_FRACTION: f64 = 0.02;
/** The pairs whose cache misses a CPU can have under way at once, roughly. */
const PREFETCH_PAIRS: u32 = 32;
/** In bytes. Every shape has a record that is longer than this. */
const CACHE_LINE = 64;

/** Loads a little of what a test of this body will read. @inline */
function prefetchBody(world: World, slot: u32): f64 {
  const body = world.body(slot);
  const shapeLines = body.shape.minX + load<f64>(changetype<usize>(body.shape), CACHE_LINE);
  return body.pose.at(0, 0) + body.pose.at(0, 2) + shapeLines + world.state(slot).travel;
}

@unmanaged
class PairTester {
  margin: f64;
  wantsContacts: bool;
  list: ContactList;
  gap: ConvexDistance;
  first: Piece;
  second: Piece;
  fixed: FixedNeighbours;
  /** WebAssembly has no prefetch instruction. Plain loads stand in, and this sum keeps the optimiser off them. */
  prefetchSum: f64;

  /** Reads ahead for a range of candidates, so that their cache misses overlap. */
  prefetch(world: World, entries: usize, from: u32, end: u32): void {
    for (let i = from; i < end; i++) {
      const entry = entryAt(entries, i);
      this.prefetchSum += prefetchBody(world, entry.first) + prefetchBody(world, entry.second);
    }
  }

  /** GJK is warm-started from the last separating axis, which is the pair's inherited vector, and often ends there. */
  measureConvex(a: Body, b: Body, pair: CachedPair): void {
    const gap = this.gap;
    const ordered = takeOrderedPair(a, b);
    const first = ordered.loadPiece(ordered.first, this.margin, this.first);
    const second = ordered.loadPiece(ordered.second, this.margin, this.second);
    if (pair.maxAbs() > 0) gap.measureFrom(first, second, pair, this.margin);
    else gap.measure(first, second, this.margin);
    pair.copy(gap.normal);
    pair.gap = gap.distance - gap.roundingError;
    pair.isTouching = pair.gap <= this.margin;
  }

  /** A lower bound on the distance, by SAT on the OBBs and GJK on the convex hulls. Any above `limit` is enough. */
  boundGap(boxes: BoxedPair, limit: f64): f64 {
    if (!boxes.a.hasObb || !boxes.b.hasObb) return 0;
    const boxGap = obbGap(boxes) / LIMIT_SLACK;
    if (boxGap > limit) return boxGap;
    const hullA = takeHullBody(boxes.a.body);
    const hullB = takeHullBody(boxes.b.body);
    if (hullA === null || hullB === null) return greater(0, boxGap);
    const slack = boxes.a.slack + boxes.b.slack;
    const ordered = takeOrderedPair(hullA, hullB);
    const first = ordered.loadPiece(ordered.first, 0, this.first);
    const second = ordered.loadPiece(ordered.second, 0, this.second);
    this.gap.measureFrom(first, second, boxes.takeAxis(ordered.isSwapped), limit + slack);
    return greater(0, (this.gap.distance - slack) / LIMIT_SLACK);
  }

  /** For meshes and compounds: a lower bound, then an intersection test, and then a bounded distance query. */
  measureOther(a: Body, b: Body, travel: f64, pair: CachedPair): void {
    const boxes = take<BoxedPair>();
    boxes.a = take<BoxedBody>().start(a).fit();
    boxes.b = take<BoxedBody>().start(b).fit();
    const furthest = LOOKAHEAD_FRACTION * lesser(boxes.a.size, boxes.b.size);
    // A gap that one more such move would close saves no test.
    const limit = this.margin + (travel < furthest ? lesser(LOOKAHEAD_MOVES * travel, furthest) : 0);
    pair.isSunken = false;
    pair.gap = this.boundGap(boxes, limit);
    pair.isTouching = pair.gap === 0 && bodiesIntersect(a, b);
    if (pair.isTouching || pair.gap > limit || limit === 0) return;
    const report = takeReport<GapReport>();
    const found = findBodyDistance(a, b, limit, false, report);
    pair.gap = found ? report.value : limit;
    pair.isTouching = found && report.value <= this.margin;
  }

  addContacts(world: World, pair: CachedPair): void {
    const start = this.list.count;
    this.addContactsAmong(
      world,
      pair,
      world.hasSeams && this.fixed.setStaticPair(pair.first, pair.second, this.margin),
    );
    if (!pair.isSunken || !world.hasSeams || !this.fixed.setPair(pair.first, pair.second)) return;
    // The way out of one chunk must not end in the next, however far off that is.
    this.list.count = start;
    this.fixed.hasReach = false;
    this.addContactsAmong(world, pair, true);
  }

  addContactsAmong(world: World, pair: CachedPair, hasSeams: bool): void {
    const aroundA = hasSeams && pair.first !== this.fixed.mover ? this.fixed : noNeighbours();
    const aroundB = hasSeams && pair.second !== this.fixed.mover ? this.fixed : noNeighbours();
    this.list.isSunken = false;
    addBodyContacts(world.body(pair.first), world.body(pair.second), this.margin, this.list, aroundA, aroundB);
    pair.isSunken = this.list.isSunken;
  }

  /** Updates a pair, and appends its contacts. A body's travel bounds how far it has moved since the last `detect`. */
  test(input: DetectInput, pair: CachedPair): void {
    const list = this.list;
    const travel = input.world.state(pair.first).travel + input.world.state(pair.second).travel;
    // A sunken body's contacts may depend on any fixed body.
    const isSame = pair.isKnown && travel === 0 && input.hasSameMargin && !(pair.isSunken && input.world.hasFixedEdits);
    const start = list.count;
    pair.gap -= travel;
    if (pair.isKnown && !pair.isTouching && (isSame || pair.gap > this.margin)) return;
    if (isSame && !this.wantsContacts) return;
    if (isSame && input.oldContacts) {
      list.appendFinished(input.oldContacts + pair.firstContact * CONTACT_BYTES, pair.contactCount);
      return;
    }
    const a = input.world.body(pair.first);
    const b = input.world.body(pair.second);
    const isConvex = a.shape.isConvex && b.shape.isConvex;
    // Convex bodies that were touching most likely still are, and then their contacts say so.
    const isLikely = isConvex && this.wantsContacts && pair.isTouching;
    if (isLikely) this.addContacts(input.world, pair);
    if (list.count === start) {
      if (isConvex) this.measureConvex(a, b, pair);
      else this.measureOther(a, b, travel, pair);
      if (pair.isTouching && this.wantsContacts && !isLikely) this.addContacts(input.world, pair);
    }
    list.finish(start);
  }
}

/**
 * Writes a CachedPair for each of the `count` sorted candidates, and their contacts to `out`, unless `out` is 0.
 * Returns the number of contacts, or minus that number if it exceeds `room`.
 */
export function testPairs(input: DetectInput, entries: usize, count: u32, pairs: usize, out: usize, room: u32): i32 {
  const start = scratchMark();
  const tester = take<PairTester>();
  const list = takeContactList(out, room);
  tester.margin = input.margin;
  tester.wantsContacts = out !== 0;
  tester.prefetchSum = 0;
  tester.list = list;
  tester.gap = takeConvexDistance();
  tester.first = takePiece();
  tester.second = takePiece();
  tester.fixed = takeFixedNeighbours(input.world);
  const mark = scratchMark();
  for (let i: u32 = 0, old = input.oldPairs; i < count && list.needed <= u32(MAX_CONTACTS); i++, rewind(mark)) {
    const pair = cachedPairAt(pairs, i);
    const firstContact = list.count;
    old = input.startPair(pair, entryAt(entries, i), old);
    if (i % PREFETCH_PAIRS === 0) tester.prefetch(input.world, entries, i, min(count, i + PREFETCH_PAIRS));
    tester.test(input, pair);
    pair.firstContact = firstContact;
    pair.contactCount = list.count - firstContact;
  }
  rewind(start);
  return list.needed > room ? -i32(list.needed) : list.count;
}
