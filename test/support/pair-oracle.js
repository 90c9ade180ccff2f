import { simplicesIntersect } from "./simplex-oracle.js";
import { boundsOf } from "./vectors.js";

/** Every [i, j] for which the AABB round the points `a[i]` is within `margin` of that round `b[j]`, in order. */
export function nearbyPairs(a, b, margin = 0) {
  const boxesOfB = b.map(boundsOf);
  const pairs = [];
  a.map(boundsOf).forEach(({ min, max }, i) => {
    const isNear = (box, axis) => min[axis] <= box.max[axis] + margin && box.min[axis] <= max[axis] + margin;
    for (let j = 0; j < boxesOfB.length; j++) {
      if (isNear(boxesOfB[j], 0) && isNear(boxesOfB[j], 1) && isNear(boxesOfB[j], 2)) pairs.push([i, j]);
    }
  });
  return pairs;
}

/** Every [i, j] for which triangle `a[i]` intersects triangle `b[j]`, exactly and in order. */
export const intersectingPairs = (a, b) => nearbyPairs(a, b).filter(([i, j]) => simplicesIntersect(a[i], b[j]));
