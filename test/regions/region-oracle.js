// What of a triangle, a segment or a point is in a region, by clipping in BigInt. Points are homogeneous, so nothing is
// ever divided: (x, y, z, w) in space, and (x, y, w) on a screen.
import { toIntegers } from "../support/exact.js";
import { cross } from "../support/exact-vectors.js";
import { chunks, repeat } from "../support/vectors.js";

const inner = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0n);
const negated = (form) => form.map((value) => -value);
const exactly = (numbers) => toIntegers([[...numbers]]).integers[0];

/** The part of a convex polygon on which a linear form is at most 0. */
function clip(corners, form) {
  const heights = corners.map((corner) => inner(form, corner));
  return corners.flatMap((corner, i) => {
    const next = (i + 1) % corners.length;
    const [own, other] = [heights[i], heights[next]];
    const sign = own < 0n ? 1n : -1n;
    const crossing = own * other < 0n ? [corner.map((x, k) => sign * (other * x - own * corners[next][k]))] : [];
    return [...(own <= 0n ? [corner] : []), ...crossing];
  });
}

function verdictOfForms(corners, forms) {
  const part = forms.reduce(clip, corners);
  const inside = forms.every((form) => corners.every((corner) => inner(form, corner) <= 0n));
  return { part, touching: part.length > 0, inside };
}

/** The part of a convex polygon that is on an edge of a lasso. */
function partOnEdge(corners, [a, b]) {
  const line = cross(a, b);
  const across = (end) => cross(end, [line[0], line[1], 0n]);
  const towards = (form, other) => (inner(form, other) <= 0n ? form : negated(form));
  return [line, negated(line), towards(across(a), b), towards(across(b), a)].reduce(clip, corners);
}

function isInPolygon(point, edges) {
  if (edges.some((edge) => partOnEdge([point], edge).length > 0)) return true;
  const isAbove = (end) => end[1] * point[2] > point[1] * end[2];
  const crossed = edges.filter(([a, b]) => isAbove(a) !== isAbove(b) && inner(cross(a, b), point) > 0n === isAbove(b));
  return crossed.length % 2 === 1;
}

/** Cuts the polygon along some edges, or across the ends of those in line with it. A cell is all in or all out. */
function cellsOf(corners, edges) {
  const cuts = edges.flatMap(([a, b]) => {
    const line = cross(a, b);
    const isInLine = corners.every((corner) => inner(line, corner) === 0n);
    return isInLine ? [a, b].map((end) => cross(end, [line[0], line[1], 0n])) : [line];
  });
  const split = (cell, line) =>
    [1n, -1n].every((sign) => cell.some((corner) => sign * inner(line, corner) > 0n))
      ? [clip(cell, line), clip(cell, negated(line))]
      : [cell];
  return cuts.reduce((cells, line) => cells.flatMap((cell) => split(cell, line)), [corners]);
}

/** Returns a function from an element's corners to { touching, inside }. */
export function oracleFor({ planes, viewProjection, zeroToOne, polygon }) {
  const lift = (corners) => corners.map((corner) => exactly([...corner, 1]));
  if (planes) {
    const forms = chunks(planes, 4).map(([a, b, c, d]) => exactly([a, b, c, -d]));
    return (corners) => verdictOfForms(lift(corners), forms);
  }
  const matrix = exactly(viewProjection);
  const [x, y, z, w] = repeat(4, (row) => repeat(4, (column) => matrix[4 * column + row]));
  const within = (row) => row.map((value, k) => value - w[k]);
  const forms = [...[x, negated(x), y, negated(y), z].map(within), zeroToOne ? negated(z) : within(negated(z))];
  const points = chunks(polygon ?? [], 2).map((point) => exactly([...point, 1]));
  const edges = points
    .map((a, i) => [a, points[(i + 1) % points.length]])
    .filter(([a, b]) => cross(a, b).some(Boolean));
  return (corners) => {
    const verdict = verdictOfForms(lift(corners), forms);
    if (!polygon || !verdict.touching) return verdict;
    const seen = verdict.part.map((corner) => [x, y, w].map((row) => inner(row, corner)));
    const met = edges.filter((edge) => partOnEdge(seen, edge).length > 0);
    const middleOf = (cell) => cell.reduce((sum, corner) => sum.map((value, k) => value + corner[k]));
    return {
      touching: met.length > 0 || isInPolygon(seen[0], edges),
      inside: verdict.inside && cellsOf(seen, met).every((cell) => isInPolygon(middleOf(cell), edges)),
    };
  };
}
