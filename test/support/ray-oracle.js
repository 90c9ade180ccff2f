// Rays against every triangle in turn, by Cramer's rule on BigInts.
import { quotient, rootOfQuotient, toIntegers } from "./exact.js";
import * as exact from "./exact-vectors.js";
import { cross, distance, dot, subtract, unit } from "./vectors.js";

function exactHit(triangle, origin, direction, mirrored) {
  const { integers, exponent } = toIntegers([origin, ...triangle]);
  const [from, ...corners] = integers;
  const [a, b, c] = corners;
  const normal = exact.normalOf(corners);
  const approach = -exact.dot(direction, normal);
  if (approach === 0n) return null;

  const sign = approach > 0n ? 1n : -1n;
  const whole = sign * approach;
  const offset = exact.subtract(from, a);
  const moment = exact.cross(offset, direction);
  const ofB = sign * exact.dot(exact.subtract(c, a), moment);
  const ofC = -sign * exact.dot(exact.subtract(b, a), moment);
  const weights = [whole - ofB - ofC, ofB, ofC];
  const travel = sign * exact.dot(offset, normal);
  if (travel < 0n || weights.some((weight) => weight < 0n)) return null;

  const outward = mirrored ? exact.times(normal, -1n) : normal;
  const normalSq = exact.dot(normal, normal);
  return {
    distance: rootOfQuotient(travel * travel * exact.dot(direction, direction), whole * whole, exponent),
    point: exact.weightedSum(corners, weights).map((value) => quotient(value, whole, exponent)),
    normal: outward.map((value) => (value < 0n ? -1 : 1) * rootOfQuotient(value * value, normalSq)),
    side: exact.dot(direction, outward) < 0n ? "front" : "back",
    corners: triangle,
    /** The corners of the vertex, edge or face that the ray goes through. */
    through: triangle.filter((_, i) => weights[i] > 0n),
  };
}

/** Returns a function that lists every triangle a ray meets, lowest number first. */
export function rayOracle(triangles, mirrored = false) {
  const radii = triangles.map(([a, b, c]) => Math.max(distance(a, b), distance(a, c)));
  return (origin, direction) => {
    const [exactDirection] = toIntegers([direction]).integers;
    const heading = unit(direction);
    const hits = [];
    triangles.forEach((corners, triangle) => {
      // To save time, skip a triangle whose first corner is plainly too far from the line.
      const offset = subtract(corners[0], origin);
      const aside = cross(offset, heading);
      if (Math.sqrt(dot(aside, aside)) > 1.01 * radii[triangle] + 1e-12 * Math.sqrt(dot(offset, offset))) return;
      const hit = exactHit(corners, origin, exactDirection, mirrored);
      if (hit !== null) hits.push({ triangle, ...hit });
    });
    return hits;
  };
}

/** A ray meets a line once, so hits on an edge and on another edge or vertex of that line are at one point. */
function areOneCrossing(p, q) {
  if (p.through.length === 3 || q.through.length === 3) return false;
  const [longer, shorter] = p.through.length > q.through.length ? [p, q] : [q, p];
  const [first, second, ...others] = toIntegers([...longer.through, ...shorter.through]).integers;
  if (others.length === 0) return exact.isZero(exact.subtract(first, second));
  return others.every((other) => exact.isZero(exact.normalOf([first, second, other])));
}

/** Of the hits through one vertex or edge, by position and at T-junctions too, keeps the first. */
export function crossingsOf(hits) {
  const kept = [];
  for (const hit of hits) if (!kept.some((earlier) => areOneCrossing(earlier, hit))) kept.push(hit);
  return kept;
}
