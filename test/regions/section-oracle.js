// A mesh's section by brute force, with the sides of its vertices in BigInt.
import { quotient, toIntegers } from "../support/exact.js";
import * as exact from "../support/exact-vectors.js";
import { chunks, cross, dot, lerp, repeat, subtract, unit } from "../support/vectors.js";

/** The result of `section` as a list of plain contours. */
export const contoursOf = ({ count, offsets, points, triangle, closed, body, part }) =>
  repeat(count, (i) => ({
    points: chunks(points.subarray(3 * offsets[i], 3 * offsets[i + 1]), 3),
    triangles: [...triangle.subarray(offsets[i], offsets[i + 1])],
    closed: closed[i] === 1,
    body: body[i],
    part: part[i],
  }));

/** Each has its triangle, its start and its end. */
export const segmentsIn = (contours) =>
  contours.flatMap(({ points, triangles, closed }) =>
    repeat(points.length - Number(!closed), (i) => [triangles[i], points[i], points[(i + 1) % points.length]]),
  );

/** Positive for segments that run counter-clockwise, seen from above. They must form loops. */
export function areaOf(segments, plane) {
  const origin = segments[0]?.[1];
  const doubled = ([, from, to]) => dot(unit(plane.slice(0, 3)), cross(subtract(from, origin), subtract(to, origin)));
  return segments.reduce((sum, segment) => sum + doubled(segment) / 2, 0);
}

/** The segment of each triangle that has one, and how many contours of some length they join into by their edges. */
export function cutByBruteForce(triangles, plane) {
  const { integers } = toIntegers([plane, [1], ...triangles.flat()]);
  const [[a, b, c, d], [one]] = integers;
  const heights = integers.slice(2).map((point) => exact.dot([a, b, c], point) - d * one);
  const parents = new Map();
  const rootOf = (edge) => (parents.has(edge) ? rootOf(parents.get(edge)) : edge);
  const cuts = triangles.flatMap((corners, id) => {
    const height = (k) => heights[3 * id + (k % 3)];
    const [down, up] = [true, false].map((isDown) =>
      [0, 1, 2].find((k) => height(k) >= 0n === isDown && height(k + 1) < 0n === isDown),
    );
    if (down === undefined) return [];
    const ends = [
      [down, (down + 1) % 3],
      [(up + 1) % 3, up],
    ];
    const edges = ends.map((pair) => pair.map((k) => corners[k]).join());
    if (rootOf(edges[0]) !== rootOf(edges[1])) parents.set(rootOf(edges[0]), rootOf(edges[1]));
    const points = ends.map(([i, j]) => lerp(corners[i], corners[j], quotient(height(i), height(i) - height(j))));
    return `${points[0]}` === `${points[1]}` ? [] : [{ edge: edges[0], segment: [id, ...points] }];
  });
  return { segments: cuts.map(({ segment }) => segment), count: new Set(cuts.map(({ edge }) => rootOf(edge))).size };
}
