// Solves a batch of vertex-face or edge-edge pairs, given as bare coordinates: four points at time 0, then at time 1.
// Which pairs pass a test is unpredictable, so each step runs over many, and takes no branch on a result.
// 1. List the pairs that no coordinate axis separates.
// 2. Cull those, four at a time (cull.ts).
// 3. Solve the rest (solver.ts).
import { highHalves, lowHalves, max2, min2, sub2, zipLow4 } from "../math/lanes";
import { greater } from "../math/scalar";
import { VEC3_BYTES } from "../math/vector";
import { takeBytes } from "../memory/scratch";
import { setSlot } from "../memory/slots";
import { CULL_PAIRS, cullPairs, FOUR_PAIRS_BYTES, FourPairs, ROWS_BYTES } from "./cull";
import { takeMovingFeatures } from "./features";
import { loadPaths } from "./path";
import { gapAbove, gapBelow, ImpactSearch } from "./solver";

/** From a point at time 0 to the same one at time 1. */
const END: u32 = 4 * VEC3_BYTES;
const QUERY_BYTES: u32 = 2 * END;

/** The gap that lasts for the whole step, on each of two axes. `at` is the first of those coordinates. @inline */
function lastingGaps(edgeEdge: bool, at: usize): v128 {
  const a = v128.load(at);
  const b = v128.load(at, VEC3_BYTES);
  const c = v128.load(at, 2 * VEC3_BYTES);
  const d = v128.load(at, 3 * VEC3_BYTES);
  const a1 = v128.load(at, END);
  const b1 = v128.load(at, END + VEC3_BYTES);
  const c1 = v128.load(at, END + 2 * VEC3_BYTES);
  const d1 = v128.load(at, END + 3 * VEC3_BYTES);
  const above = min2(gapAbove(edgeEdge, a, b, c, d), gapAbove(edgeEdge, a1, b1, c1, d1));
  return max2(above, min2(gapBelow(edgeEdge, a, b, c, d), gapBelow(edgeEdge, a1, b1, c1, d1)));
}

/** @inline */
function axisGaps(edgeEdge: bool, query: usize): v128 {
  return max2(lastingGaps(edgeEdge, query), lastingGaps(edgeEdge, query + sizeof<f64>()));
}

/** The x and y of an offset, in two f32 lanes. Subtracting first keeps precision far from the origin. @inline */
function offsetXY(query: usize, head: u32, tail: u32): v128 {
  return f32x4.demote_f64x2_zero(sub2(v128.load(query + head), v128.load(query + tail)));
}

/** The z of two queries' offsets. @inline */
function offsetsZ(query: usize, other: usize, head: u32, tail: u32): v128 {
  const heads = v128.load64_lane(other + head, v128.load64_zero(query + head, 16), 1, 16);
  return f32x4.demote_f64x2_zero(
    sub2(heads, v128.load64_lane(other + tail, v128.load64_zero(query + tail, 16), 1, 16)),
  );
}

/** Writes the rows of four queries' offsets from one of their points to another. @inline */
function storeOffsets(rows: usize, p: usize, q: usize, r: usize, s: usize, head: u32, tail: u32): void {
  const xy01 = zipLow4(offsetXY(p, head, tail), offsetXY(q, head, tail));
  const xy23 = zipLow4(offsetXY(r, head, tail), offsetXY(s, head, tail));
  v128.store(rows, lowHalves(xy01, xy23));
  v128.store(rows, highHalves(xy01, xy23), 16);
  v128.store(rows, lowHalves(offsetsZ(p, q, head, tail), offsetsZ(r, s, head, tail)), 32);
}

/** Writes four queries as FourPairs, given a list of their addresses. */
function loadFour(edgeEdge: bool, list: usize, pairs: usize): void {
  const head = edgeEdge ? 0 : VEC3_BYTES;
  for (let time: u32 = 0; time < 2; time++) {
    const p = load<usize>(list) + time * END;
    const q = load<usize>(list, 4) + time * END;
    const r = load<usize>(list, 8) + time * END;
    const s = load<usize>(list, 12) + time * END;
    // The offsets from the first feature to the second are (c - a) + u (a - b or b - c) + v (d - c).
    const rows = pairs + time * 3 * ROWS_BYTES;
    storeOffsets(rows, p, q, r, s, 2 * VEC3_BYTES, 0);
    storeOffsets(rows + ROWS_BYTES, p, q, r, s, head, head + VEC3_BYTES);
    storeOffsets(rows + 2 * ROWS_BYTES, p, q, r, s, 3 * VEC3_BYTES, 2 * VEC3_BYTES);
  }
  changetype<FourPairs>(pairs).edgeEdge = i32x4.splat(-i32(edgeEdge));
}

/** Writes a time, or Infinity, for each query. */
export function solveBatch(edgeEdge: bool, queries: usize, count: u32, search: ImpactSearch, times: usize): void {
  const features = takeMovingFeatures(edgeEdge);
  const list = takeBytes(CULL_PAIRS * sizeof<usize>());
  const pairs = takeBytes((CULL_PAIRS / 4) * FOUR_PAIRS_BYTES);
  // The default tolerance and the solver's rounding are relative to a pair's size, and far below the cull's slack.
  const margin = f32(search.separation + greater(0, search.tolerance));
  const separation = f64x2.splat(search.separation);
  search.isCulled = true;
  for (let index: u32 = 0; index < count; ) {
    let length: u32 = 0;
    for (; index < count && length < CULL_PAIRS; index++) {
      const query = queries + index * QUERY_BYTES;
      const gaps = edgeEdge ? axisGaps(true, query) : axisGaps(false, query);
      setSlot(times, index, Infinity);
      store<usize>(list + length * sizeof<usize>(), query);
      length += u32(!v128.any_true(f64x2.gt(gaps, separation)));
    }
    let end = pairs;
    for (let k: u32 = 0; k + 4 <= length; k += 4, end += FOUR_PAIRS_BYTES)
      loadFour(edgeEdge, list + k * sizeof<usize>(), end);
    // The last few go straight to the solver.
    const lastFew: u32 = ((1 << (length % 4)) - 1) << (length & ~3);
    for (let kept = cullPairs(pairs, end, margin) | lastFew; kept; kept &= kept - 1) {
      const query = load<usize>(list + ctz(kept) * sizeof<usize>());
      loadPaths(query, 4, changetype<usize>(features.a));
      setSlot(times, u32(query - queries) / QUERY_BYTES, features.impact(search));
    }
  }
}
