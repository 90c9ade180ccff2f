// Least distances, insides and self-intersections of meshes, from exact answers about pairs of simplices.
import { toIntegers } from "./exact.js";
import * as exact from "./exact-vectors.js";
import { nearbyPairs } from "./pair-oracle.js";
import { rayOracle } from "./ray-oracle.js";
import { coplanar, gapBetween, simplicesIntersect } from "./simplex-oracle.js";
import { boundsOf, cross, dot, isZero, length, repeat, subtract } from "./vectors.js";

const gapOfBoxes = (p, q) => length(repeat(3, (k) => Math.max(p.min[k] - q.max[k], q.min[k] - p.max[k], 0)));

/** Returns a function from simplices to their least distance from these, and the first pair that is so close. */
export function distanceOracle(targets) {
  const boxes = targets.map(boundsOf);
  return (simplices) => {
    const pairs = simplices
      .map(boundsOf)
      .flatMap((box, a) => boxes.map((other, b) => ({ a, b, atLeast: (1 - 1e-14) * gapOfBoxes(box, other) })));
    let best = { distance: Infinity };
    for (const { a, b, atLeast } of pairs.sort((p, q) => p.atLeast - q.atLeast)) {
      if (atLeast > best.distance || best.distance === 0) break;
      const [first, second] = [simplices[a], targets[b]];
      const distance =
        atLeast === 0 && simplicesIntersect(first, second) ? 0 : Math.max(gapBetween(first, second), Number.MIN_VALUE);
      if (distance < best.distance) best = { distance, a, b };
    }
    return best;
  };
}

/**
 * Returns a function from a point to its winding number about a closed mesh, or "surface". It tries directions until
 * a ray meets no edge and no vertex. Whichever way the triangles face, the number is odd just if the crossings are.
 */
export function crossingOracle(random, triangles) {
  const cast = rayOracle(triangles);
  const boxes = triangles.map(boundsOf);
  return (point) => {
    const isIn = ({ min, max }) => point.every((value, axis) => min[axis] <= value && value <= max[axis]);
    if (triangles.some((triangle, t) => isIn(boxes[t]) && simplicesIntersect([point], triangle))) return "surface";
    for (;;) {
      const hits = cast(point, random.direction());
      if (hits.some(({ through }) => through.length < 3)) continue;
      return hits.reduce((sum, { side }) => sum + (side === "back" ? 1 : -1), 0);
    }
  };
}

/** For any mesh, as a sum of solid angles in floating point. The point must be well off the surface. */
export function windingNumber(triangles, point) {
  let sum = 0;
  for (const triangle of triangles) {
    const [a, b, c] = triangle.map((corner) => subtract(corner, point));
    const [la, lb, lc] = [a, b, c].map(length);
    sum += Math.atan2(dot(a, cross(b, c)), la * lb * lc + dot(a, b) * lc + dot(b, c) * la + dot(c, a) * lb);
  }
  return sum / (2 * Math.PI);
}

const hasArea = (triangle) => !exact.isZero(exact.normalOf(toIntegers(triangle).integers));
const isCornerOf = (triangle, point) => triangle.some((corner) => isZero(subtract(corner, point)));
export const sharedCorners = (a, b) => a.filter((corner) => isCornerOf(b, corner));

function intersectBeyondSharedCorners(a, b) {
  const shared = sharedCorners(a, b);
  const [restOfA, restOfB] = [a, b].map((triangle) => triangle.filter((corner) => !isCornerOf(shared, corner)));
  if (shared.length === 0) return simplicesIntersect(a, b);
  // A ray from the shared corner through another common point leaves one of them by its far edge, inside the other.
  if (shared.length === 1) return simplicesIntersect(restOfA, b) || simplicesIntersect(restOfB, a);
  if (shared.length === 3) return true;
  const corners = [...shared, ...restOfA, ...restOfB];
  const [p, q, tipOfA, tipOfB] = toIntegers(corners).integers;
  return coplanar(corners) && exact.dot(exact.normalOf([p, q, tipOfA]), exact.normalOf([p, q, tipOfB])) > 0n;
}

/** Every [i, j] with i < j that `selfIntersections` must list, in order. */
export function selfIntersectingPairs(triangles) {
  const counts = triangles.map(hasArea);
  return nearbyPairs(triangles, triangles).filter(
    ([i, j]) => i < j && counts[i] && counts[j] && intersectBeyondSharedCorners(triangles[i], triangles[j]),
  );
}
