// Continuous collision detection (CCD): the time of impact of a vertex and a face, or of two edges, whose four points
// move on straight lines. This is conservative advancement: time only moves across spans that are proved free of
// contact, by the cubic that is zero when the points are coplanar, and where that says nothing, by a separating plane.
// It mirrors assembly/ccd/solver.ts, cubic.ts and cull.ts.
import * as featureDifference from "./feature-difference.js";

// Local copies, which V8 folds into the code.
const { firstRoot, END_OFFSET, maxAbs, FeatureDifference } = featureDifference;
const { abs, max, min } = Math;

/** Bounds the rounding error of the cubic's coefficients, as a fraction of the sum of their terms' sizes. */
const COEFFICIENT_ERROR = 16 * 2 ** -53;
/** Bounds the rounding error of a step along the cubic, as a fraction of its largest coefficient. */
const STEP_ERROR = 512 * 2 ** -53;
const MAX_CUBIC_STEPS = 8;
/** After this many, the time reached is reported as a hit: early, but safe. */
const MAX_ROUNDS = 1000;

/** A kind of query, as differences between its points: the offset of a head, then that of a tail. */
interface Features {
  /** From one feature to the other, and then along two edges. The cubic is their triple product. */
  spans: Int32Array;
  differenceCorners: Int32Array;
}
const VERTEX_FACE: Features = {
  spans: Int32Array.of(0, 3, 6, 3, 9, 3),
  differenceCorners: Int32Array.of(0, 3, 0, 6, 0, 9),
};
const EDGE_EDGE: Features = {
  spans: Int32Array.of(0, 6, 3, 0, 9, 6),
  differenceCorners: Int32Array.of(0, 6, 3, 6, 3, 9, 0, 9),
};

const difference = new FeatureDifference();
/** Four Bernstein coefficients, then the band round zero in which the cubic's sign means nothing. */
const cubic = new Float64Array(5);

/** Whether, along some axis, one feature is wholly beyond the other at both ends of the step. */
function separatedOnAnAxis(queries: Float64Array, query: number, secondFeature: number): boolean {
  // The second point goes with whichever feature it belongs to. Bits, not branches: these outcomes are unpredictable.
  const withFirst = secondFeature === 3 ? 0 : 3;
  for (let axis = query; axis < query + 3; axis++) {
    let above = 1;
    let below = 1;
    for (let at = axis; at <= axis + END_OFFSET; at += END_OFFSET) {
      const p = queries[at];
      const q = queries[at + withFirst];
      const r = queries[at + secondFeature];
      const s = queries[at + 6];
      const t = queries[at + 9];
      above &= +(p > r) & +(q > s) & +(p > t) & +(q > t);
      below &= +(p < r) & +(q < s) & +(p < t) & +(q < t);
    }
    if (above | below) return true;
  }
  return false;
}

/** Sets up x · (y × z), one component of x at a time. Returns false if it stays clear of zero all along. */
function loadCubic(queries: Float64Array, query: number, spans: Int32Array): boolean {
  const xHead = query + spans[0];
  const xTail = query + spans[1];
  const yHead = query + spans[2];
  const yTail = query + spans[3];
  const zHead = query + spans[4];
  const zTail = query + spans[5];
  let b0 = 0;
  let b1 = 0;
  let b2 = 0;
  let b3 = 0;
  let terms = 0;
  let edgeSize = 0;
  // The other two components, i and j, of y and z; each j is the next iteration's i. A digit is the time.
  let yi0 = queries[yHead + 1] - queries[yTail + 1];
  let zi0 = queries[zHead + 1] - queries[zTail + 1];
  let yi1 = queries[yHead + 1 + END_OFFSET] - queries[yTail + 1 + END_OFFSET];
  let zi1 = queries[zHead + 1 + END_OFFSET] - queries[zTail + 1 + END_OFFSET];
  let yiSize = maxAbs(yi0, yi1);
  let ziSize = maxAbs(zi0, zi1);
  for (let axis = 0, j = 2; axis < 3; j = axis++) {
    const x0 = queries[xHead + axis] - queries[xTail + axis];
    const x1 = queries[xHead + axis + END_OFFSET] - queries[xTail + axis + END_OFFSET];
    const yj0 = queries[yHead + j] - queries[yTail + j];
    const zj0 = queries[zHead + j] - queries[zTail + j];
    const yj1 = queries[yHead + j + END_OFFSET] - queries[yTail + j + END_OFFSET];
    const zj1 = queries[zHead + j + END_OFFSET] - queries[zTail + j + END_OFFSET];
    const early = yi0 * zj0 - yj0 * zi0;
    const mixed = yi0 * zj1 - yj0 * zi1 + (yi1 * zj0 - yj1 * zi0);
    const late = yi1 * zj1 - yj1 * zi1;
    b0 += x0 * early;
    b1 += x0 * mixed + x1 * early;
    b2 += x1 * mixed + x0 * late;
    b3 += x1 * late;
    const yjSize = maxAbs(yj0, yj1);
    const zjSize = maxAbs(zj0, zj1);
    terms += maxAbs(x0, x1) * (yiSize * zjSize + yjSize * ziSize);
    edgeSize = maxAbs(edgeSize, maxAbs(yjSize, zjSize));
    yi0 = yj0;
    zi0 = zj0;
    yi1 = yj1;
    zi1 = zj1;
    yiSize = yjSize;
    ziSize = zjSize;
  }
  b1 /= 3;
  b2 /= 3;
  const band = COEFFICIENT_ERROR * terms + 1e-140;
  const sign = b0 < 0 ? -1 : 1;
  if (sign * b0 > band && sign * b3 > band && sign * b1 > band && sign * b2 > band) return false;
  cubic[0] = b0;
  cubic[1] = b1;
  cubic[2] = b2;
  cubic[3] = b3;
  cubic[4] = band;
  difference.edgeSize = edgeSize;
  // Bézier clipping: the cubic strays from its chord by at most 3/4 of what its inner coefficients do.
  const slope = b3 - b0;
  const first = b1 - b0 - slope / 3;
  const second = b2 - b3 + slope / 3;
  const centre = -b0 / slope;
  const reach = (0.75 * maxAbs(first, second) + 4 * band) / abs(slope);
  // A level chord gives NaN, which leaves the whole step.
  difference.early = max(0, centre - reach) || 0;
  difference.late = min(1, centre + reach) || 1;
  return true;
}

/** Moves `difference.time` towards the cubic's next root, along parabolas that stay between the cubic and its band. */
function advanceAlongCubic(): void {
  const b0 = cubic[0];
  const b1 = cubic[1];
  const b2 = cubic[2];
  const b3 = cubic[3];
  const slack = STEP_ERROR * maxAbs(maxAbs(b0, b1), maxAbs(b2, b3));
  let time = difference.time;
  for (let steps = 0; steps < MAX_CUBIC_STEPS && time <= 1; steps++) {
    // The levels of de Casteljau's triangle give the derivatives too.
    const rest = 1 - time;
    const first = rest * b0 + time * b1;
    const middle = rest * b1 + time * b2;
    const last = rest * b2 + time * b3;
    const before = rest * first + time * middle;
    const after = rest * middle + time * last;
    const value = rest * before + time * after;
    const clearance = abs(value) - cubic[4] - slack;
    if (!(clearance > slack)) break;
    const away = value < 0 ? -1 : 1;
    const linear = 3 * away * (after - before);
    const quadratic = 3 * away * (last - middle - (middle - first));
    const cubed = away * (b3 - b0 - 3 * (b2 - b1));
    const step = firstRoot(clearance, linear, quadratic);
    time += cubed < 0 ? min(step, firstRoot(clearance, linear, quadratic + cubed * min(step, rest))) : step;
  }
  difference.time = time;
}

/** Whether the features collide. If so, `difference.time` says when. */
function featureImpact(queries: Float64Array, query: number, { spans, differenceCorners }: Features): boolean {
  if (separatedOnAnAxis(queries, query, spans[1]) || !loadCubic(queries, query, spans)) return false;
  difference.load(queries, query, differenceCorners);
  if (difference.staysSeparated()) return false;
  difference.time = 0;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    advanceAlongCubic();
    if (difference.time > 1 || !difference.advance() || difference.time > 1) break;
  }
  return difference.time <= 1;
}

function solveAll(queries: Float64Array, features: Features): Float64Array {
  const times = new Float64Array(queries.length / (2 * END_OFFSET));
  for (let i = 0; i < times.length; i++)
    times[i] = featureImpact(queries, 2 * END_OFFSET * i, features) ? difference.time : Infinity;
  return times;
}

/**
 * 24 numbers a query: the vertex and the face's corners at time 0, then at time 1. Gives a time that is never later
 * than the first contact, or Infinity. Its floors against underflow suit features from about 1e-15 to 1e30 across.
 */
export function vertexFaceImpacts(queries: Float64Array): Float64Array {
  return solveAll(queries, VERTEX_FACE);
}

/** The same for the two ends of one edge and then of the other. */
export function edgeEdgeImpacts(queries: Float64Array): Float64Array {
  return solveAll(queries, EDGE_EDGE);
}
