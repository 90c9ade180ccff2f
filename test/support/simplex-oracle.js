// Exact answers about two simplices: lists of one, two or three points, which may coincide or be collinear.
// Everything here projects on axes. Nothing branches on orientations, as the library does.
import { quotient, rootOfQuotient, toIntegers } from "./exact.js";
import { cross, dot, isZero, normalOf, subtract, times } from "./exact-vectors.js";
import { repeat } from "./vectors.js";

const COORDINATE_AXES = repeat(3, (axis) => repeat(3, (k) => (k === axis ? 1n : 0n)));

/** Each unordered pair of the items, combined, less the zero vectors. */
function pairwise(items, combine) {
  const results = [];
  for (let i = 0; i < items.length; i++) {
    for (let j = 0; j < i; j++) {
      const result = combine(items[i], items[j]);
      if (!isZero(result)) results.push(result);
    }
  }
  return results;
}

export const edgeVectorsOf = (simplex) => pairwise(simplex, subtract);

/** Each of the first vectors crossed with each of the second, less the zero vectors. */
function crosses(firsts, seconds) {
  const results = [];
  for (const first of firsts) for (const second of seconds) results.push(cross(first, second));
  return results.filter((result) => !isZero(result));
}

function extentAlong(axis, points) {
  let low = dot(axis, points[0]);
  let high = low;
  for (let i = 1; i < points.length; i++) {
    const height = dot(axis, points[i]);
    if (height < low) low = height;
    else if (height > high) high = height;
  }
  return { low, high };
}

/** The set of differences b - a covers this range along the axis. */
function differenceAlong(axis, a, b) {
  const ofA = extentAlong(axis, a);
  const ofB = extentAlong(axis, b);
  return { low: ofB.low - ofA.high, high: ofB.high - ofA.low };
}

/**
 * Axes whose slabs cut out the set of differences b - a. Each facet of that set is spanned by two edges. Where the
 * set is flat, the coordinate axes join the edges, as if it had been grown by a vanishingly small cube.
 */
function boundingAxes(a, b) {
  const [ofA, ofB] = [edgeVectorsOf(a), edgeVectorsOf(b)];
  const axes = [
    ...crosses(ofA.slice(0, 1), ofA.slice(1, 2)),
    ...crosses(ofB.slice(0, 1), ofB.slice(1, 2)),
    ...crosses(ofA, ofB),
  ];
  const edges = [...ofA, ...ofB];
  if (axes.length > 0 && edges.some((edge) => dot(edge, axes[0]) !== 0n)) return axes;
  return [...COORDINATE_AXES, ...axes.slice(0, 1), ...crosses(COORDINATE_AXES, edges)];
}

function integerPair(a, b) {
  const { integers, exponent } = toIntegers([...a, ...b]);
  return [integers.slice(0, a.length), integers.slice(a.length), exponent];
}

/** Whether they have a point in common. */
export function simplicesIntersect(simplexA, simplexB) {
  if (simplexA.some((point) => simplexB.some((other) => isZero(subtract(point, other))))) return true;
  const [a, b] = integerPair(simplexA, simplexB);
  return boundingAxes(a, b).every((axis) => {
    const { low, high } = differenceAlong(axis, a, b);
    return low <= 0n && high >= 0n;
  });
}

/** Whether one plane holds all the points. */
export function coplanar(points) {
  const [first, ...others] = toIntegers(points).integers;
  const spokes = others.map((point) => subtract(point, first));
  const [normal] = pairwise(spokes, cross);
  return normal === undefined || spokes.every((spoke) => dot(spoke, normal) === 0n);
}

/** The first and last time in [0, 1] at which they meet while A is shifted evenly by `to - from`, or null. */
export function contactInterval(simplexA, simplexB, from, to) {
  const [a, [start, end, ...b]] = integerPair(simplexA, [from, to, ...simplexB]);
  const velocity = subtract(end, start);
  const isBefore = (p, q) => p[0] * q[1] < q[0] * p[1];
  let first = [0n, 1n];
  let last = [1n, 1n];
  for (const axis of boundingAxes(a, b)) {
    const { low, high } = differenceAlong(axis, a, b);
    const rate = dot(axis, velocity);
    if (rate === 0n) {
      if (low > 0n || high < 0n) return null;
      continue;
    }
    const enter = rate > 0n ? [low, rate] : [-high, -rate];
    const leave = rate > 0n ? [high, rate] : [-low, -rate];
    if (isBefore(first, enter)) first = enter;
    if (isBefore(leave, last)) last = leave;
    if (isBefore(last, first)) return null;
  }
  return { first: quotient(...first), last: quotient(...last) };
}

/** The shortest segment from one simplex to the other runs along one of these, whichever features are closest. */
function closestFeatureAxes(a, b) {
  const axes = [a, b].filter((simplex) => simplex.length === 3).map(normalOf);
  axes.push(...crosses(edgeVectorsOf(a), edgeVectorsOf(b)));
  for (const point of a) for (const other of b) axes.push(subtract(point, other));
  const addPerpendiculars = (points, simplex) => {
    for (const point of points) {
      const perpendicular = (p, q) => cross(subtract(q, p), cross(subtract(point, p), subtract(q, p)));
      axes.push(...pairwise(simplex, perpendicular));
    }
  };
  addPerpendiculars(a, b);
  addPerpendiculars(b, a);
  return axes;
}

/**
 * The axis, from A towards B, along which they are furthest apart, or null if they meet. Their distance is
 * width / sqrt(lengthSq). Takes BigInts, or numbers of moderate size.
 */
export function widestGap(a, b) {
  let best = null;
  for (const axis of closestFeatureAxes(a, b)) {
    const { low, high } = differenceAlong(axis, a, b);
    const width = low > 0 ? low : -high;
    if (width <= 0) continue;
    const lengthSq = dot(axis, axis);
    if (best === null || width * width * best.lengthSq > best.width * best.width * lengthSq) {
      best = { axis: low > 0 ? axis : axis.map((value) => -value), width, lengthSq };
    }
  }
  return best;
}

function integerGap(a, b, exponent) {
  const gap = widestGap(a, b);
  return gap === null ? 0 : rootOfQuotient(gap.width ** 2n, gap.lengthSq, exponent);
}

/** Their distance, rounded only at the end. */
export const gapBetween = (a, b) => integerGap(...integerPair(a, b));

/** The distance at `time` between two moving simplices, whose points go straight from `start` to `end`. */
export function gapAt(movingA, movingB, time) {
  const clock = toIntegers([[time, 1]]);
  const [[now, whole]] = clock.integers;
  const [starts, ends, exponent] = integerPair([...movingA.start, ...movingB.start], [...movingA.end, ...movingB.end]);
  const points = starts.map((start, i) => subtract(times(ends[i], now), times(start, now - whole)));
  const sizeOfA = movingA.start.length;
  return integerGap(points.slice(0, sizeOfA), points.slice(sizeOfA), exponent + clock.exponent);
}
