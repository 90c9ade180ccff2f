import { oneUlpOff } from "./exact.js";
import { transform } from "./poses.js";
import { lerp, repeat, times, weightedSum } from "./vectors.js";

/** Points round a posed mesh of about unit size: anywhere, far off, on a lattice, and on or a hair off its features. */
export function probesOf(random, triangles, pose, rounds) {
  const onEdge = ([a, b]) => lerp(a, b, 0.5);
  const onFace = (triangle) => weightedSum(triangle, random.weights(3));
  // Next to 0 the neighbouring double is a subnormal, which is far beyond the range of sizes that must work.
  const nudged = (point) => oneUlpOff(random, [point])[0].map((value, k) => (point[k] === 0 ? 0 : value));
  return repeat(rounds, () => [
    transform(pose, random.point(1.3)),
    transform(pose, random.point(0.7)),
    transform(pose, random.point(10 ** random.between(0, 3))),
    transform(pose, times(random.gridPoint(3), 0.5)),
    ...[random.pick, onEdge, onFace].flatMap((pointOf) => {
      const point = pointOf(random.shuffled(random.pick(triangles)));
      return [point, nudged(point)];
    }),
  ]).flat();
}
