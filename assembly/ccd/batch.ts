// Solves a batch of vertex-face or edge-edge pairs, given as bare coordinates: four points at time 0, then at time 1.
// cull.ts rules out most misses, four at a time, and solver.ts decides the rest.
import { highHalves, lowHalves, sub2, zipLow4 } from "../math/lanes";
import { greater } from "../math/scalar";
import { VEC3_BYTES } from "../math/vector";
import { takeBytes } from "../memory/scratch";
import { setSlot } from "../memory/slots";
import { CULL_PAIRS, cullPairs, FOUR_PAIRS_BYTES, FourPairs, ROWS_BYTES } from "./cull";
import { takeMovingFeatures } from "./features";
import { loadPaths } from "./path";
import { ImpactSearch } from "./solver";

const QUERY_BYTES: u32 = 8 * VEC3_BYTES;

/** The x and y of an offset, in two f32 lanes. Subtracting first keeps precision far from the origin. @inline */
function offsetXY(head: usize, tail: usize): v128 {
  return f32x4.demote_f64x2_zero(sub2(v128.load(head), v128.load(tail)));
}

/** @inline */
function bothZ(point: usize): v128 {
  return v128.load64_lane(point + QUERY_BYTES, v128.load64_zero(point, 16), 1, 16);
}

/** Writes the rows of the offsets between two points of four queries, given those of the first. @inline */
function storeOffsets(rows: usize, head: usize, tail: usize): void {
  const head2 = head + 2 * QUERY_BYTES;
  const tail2 = tail + 2 * QUERY_BYTES;
  const xy01 = zipLow4(offsetXY(head, tail), offsetXY(head + QUERY_BYTES, tail + QUERY_BYTES));
  const xy23 = zipLow4(offsetXY(head2, tail2), offsetXY(head2 + QUERY_BYTES, tail2 + QUERY_BYTES));
  const z01 = f32x4.demote_f64x2_zero(sub2(bothZ(head), bothZ(tail)));
  const z23 = f32x4.demote_f64x2_zero(sub2(bothZ(head2), bothZ(tail2)));
  v128.store(rows, lowHalves(xy01, xy23));
  v128.store(rows, highHalves(xy01, xy23), 16);
  v128.store(rows, lowHalves(z01, z23), 32);
}

/** Writes four successive queries as FourPairs. */
function loadFour(edgeEdge: bool, queries: usize, pairs: usize): void {
  for (let a = queries, rows = pairs; rows < pairs + 6 * ROWS_BYTES; a += 4 * VEC3_BYTES, rows += 3 * ROWS_BYTES) {
    // The offsets from the first feature to the second are (c - a) + u (a - b or b - c) + v (d - c).
    const c = a + 2 * VEC3_BYTES;
    const head = select(a, a + VEC3_BYTES, edgeEdge);
    storeOffsets(rows, c, a);
    storeOffsets(rows + ROWS_BYTES, head, head + VEC3_BYTES);
    storeOffsets(rows + 2 * ROWS_BYTES, c + VEC3_BYTES, c);
  }
  changetype<FourPairs>(pairs).edgeEdge = i32x4.splat(-i32(edgeEdge));
}

/** Writes a time, or Infinity, for each query. */
export function solveBatch(edgeEdge: bool, queries: usize, count: u32, search: ImpactSearch, times: usize): void {
  const features = takeMovingFeatures(edgeEdge);
  const pairs = takeBytes((CULL_PAIRS / 4) * FOUR_PAIRS_BYTES);
  // The default tolerance and the solver's rounding are relative to a pair's size, and far below the cull's slack.
  const margin = f32(search.separation + greater(0, search.tolerance));
  search.isCulled = true;
  for (let first: u32 = 0; first < count; first += CULL_PAIRS) {
    const length = min(CULL_PAIRS, count - first);
    let end = pairs;
    for (let index = first; index + 4 <= first + length; index += 4, end += FOUR_PAIRS_BYTES) {
      loadFour(edgeEdge, queries + index * QUERY_BYTES, end);
      v128.store(times + index * sizeof<f64>(), f64x2.splat(Infinity));
      v128.store(times + index * sizeof<f64>(), f64x2.splat(Infinity), 16);
    }
    // The last few go straight to the solver.
    let lanes = cullPairs(pairs, end, margin) | (((1 << (length % 4)) - 1) << (length & ~3));
    for (; lanes; lanes &= lanes - 1) {
      const index = first + ctz(lanes);
      loadPaths(queries + index * QUERY_BYTES, 4, changetype<usize>(features.a));
      setSlot(times, index, features.impact(search));
    }
  }
}
