// Cuts a polygon of n corners into exactly n - 2 triangles with its winding. Every corner is kept, also one in the middle
// of a straight edge: the neighbouring faces meet there, and the surface would not be closed without it.
import earcut from "earcut";
import type { FloatArray } from "../runtime/check.js";

type Triangle = [number, number, number];

/** A polygon seen along the axis nearest to its normal, as x and y of each corner. */
type Outline = Float64Array;

function turn(xy: Outline, a: number, b: number, c: number): number {
  const x = xy[2 * a];
  const y = xy[2 * a + 1];
  return (xy[2 * b] - x) * (xy[2 * c + 1] - y) - (xy[2 * b + 1] - y) * (xy[2 * c] - x);
}

/** For three corners in a line. */
function liesBetween(xy: Outline, a: number, middle: number, b: number): boolean {
  const along = (axis: number): number =>
    (xy[2 * a + axis] - xy[2 * middle + axis]) * (xy[2 * b + axis] - xy[2 * middle + axis]);
  return along(0) + along(1) < 0;
}

const MAX_UNCHECKED_CORNERS = 128;

/**
 * Whether more than one in a hundred sampled pairs of edges cross. Such a scribble has no inside, and earcut would
 * search for one in cubic time.
 */
function isTangled(xy: Outline, count: number): boolean {
  const separates = (a: number, b: number): boolean => turn(xy, a, a + 1, b) * Math.sign(turn(xy, a, a + 1, b + 1)) < 0;
  const samples = 8 * count;
  let crossings = 0;
  for (let i = 0; i < samples; i++) {
    const a = i % (count - 1);
    // Steps of the golden ratio spread the other edge evenly.
    const b = Math.floor(((i * 0.6180339887498949) % 1) * (count - 1));
    if (separates(a, b) && separates(b, a)) crossings++;
  }
  return 100 * crossings > samples;
}

/**
 * earcut drops corners that are in line with their neighbours, and more of a polygon that crosses itself. So its
 * triangles are cut off the ring again, innermost first, and what it has passed over is cut off before each.
 */
function withEveryCorner(xy: Outline, count: number, found: number[]): Triangle[] {
  const ears = Array.from({ length: found.length / 3 }, (_, i) => found.slice(3 * i, 3 * i + 3).sort((a, b) => a - b));
  ears.sort((a, b) => a[2] - a[0] - (b[2] - b[0]));
  const CUT = -1;
  const next = Int32Array.from({ length: count }, (_, i) => i + 1);
  const triangles: Triangle[] = [];
  const cutAfter = (a: number): void => {
    const b = next[a];
    triangles.push([a, b, next[b]]);
    next[a] = next[b];
    next[b] = CUT;
  };
  const join = (from: number, to: number): void => {
    // Triangles without area go first, so that none is laid across a bent slit.
    const passed = [from];
    for (let a = from; next[a] !== to; a = passed[passed.length - 1]) {
      if (turn(xy, a, next[a], next[next[a]]) !== 0) passed.push(next[a]);
      else {
        cutAfter(a);
        if (a !== from) passed.pop();
      }
    }
    while (next[from] !== to) cutAfter(from);
  };
  for (const [a, b, c] of ears) {
    if (a === b || b === c || next[a] === CUT || next[b] === CUT || next[c] === CUT) continue;
    join(a, b);
    join(b, c);
    cutAfter(a);
  }
  join(0, count - 1);
  return triangles;
}

/** Trades each triangle without area, and the proper one beyond its long edge, for two proper ones. */
function flipFlatTriangles(xy: Outline, count: number, triangles: Triangle[]): void {
  const isFlat = (t: number): boolean => turn(xy, ...triangles[t]) === 0;
  const pending = [...triangles.keys()].filter(isFlat);
  if (pending.length === 0) return;
  const owners = new Map<number, number>();
  const edgesOf = ([a, b, c]: Triangle): Triangle[] => [
    [a, b, c],
    [b, c, a],
    [c, a, b],
  ];
  const place = (t: number, triangle: Triangle): void => {
    triangles[t] = triangle;
    for (const [a, b] of edgesOf(triangle)) owners.set(a * count + b, t);
  };
  for (const [t, triangle] of triangles.entries()) place(t, triangle);
  // Each flip leaves one flat triangle fewer, so this ends.
  for (const t of pending) {
    const longEdge = isFlat(t) && edgesOf(triangles[t]).find(([a, b, c]) => liesBetween(xy, a, c, b));
    if (!longEdge) continue;
    const [a, b, middle] = longEdge;
    const other = owners.get(b * count + a);
    if (other === undefined) continue;
    const apex = triangles[other].reduce((sum, corner) => sum + corner) - a - b;
    if (isFlat(other) || turn(xy, middle, a, apex) === 0 || turn(xy, b, middle, apex) === 0) continue;
    place(t, [middle, a, apex]);
    place(other, [b, middle, apex]);
    for (const edge of [a * count + middle, middle * count + b]) {
      const neighbour = owners.get(edge);
      if (neighbour !== undefined) pending.push(neighbour);
    }
  }
}

const normal = /* @__PURE__ */ new Float64Array(3);

/**
 * Whether all triangles of a fan face the way of their sum, which is left in `normal`. Then they do not overlap. The
 * fan is `triangles` triangles of `indices` from `start` on.
 */
function isProperFan(positions: FloatArray, indices: Uint32Array, start: number, triangles: number): boolean {
  const a = 3 * indices[start];
  let x = 0;
  let y = 0;
  let z = 0;
  for (let pass = 0; pass < 2; pass++) {
    for (let at = start; at < start + 3 * triangles; at += 3) {
      const b = 3 * indices[at + 1];
      const c = 3 * indices[at + 2];
      const ux = positions[b] - positions[a];
      const uy = positions[b + 1] - positions[a + 1];
      const uz = positions[b + 2] - positions[a + 2];
      const vx = positions[c] - positions[a];
      const vy = positions[c + 1] - positions[a + 1];
      const vz = positions[c + 2] - positions[a + 2];
      const nx = uy * vz - uz * vy;
      const ny = uz * vx - ux * vz;
      const nz = ux * vy - uy * vx;
      if (pass === 0) {
        x += nx;
        y += ny;
        z += nz;
      } else if (!(nx * x + ny * y + nz * z > 0)) {
        normal[0] = x;
        normal[1] = y;
        normal[2] = z;
        return false;
      }
    }
  }
  return true;
}

/** From a b c, a c d to b c d, b d a. */
function flipQuad(indices: Uint32Array, start: number): void {
  const a = indices[start];
  const b = indices[start + 1];
  indices[start] = indices[start + 3] = b;
  indices[start + 1] = indices[start + 2];
  indices[start + 2] = indices[start + 4] = indices[start + 5];
  indices[start + 5] = a;
}

/** The polygon of `count` corners is in `indices` from `start` on, as a fan. If that is wrong for it, it is replaced. */
export function triangulate(positions: FloatArray, indices: Uint32Array, start: number, count: number): void {
  if (isProperFan(positions, indices, start, count - 2)) return;
  if (count === 4) {
    flipQuad(indices, start);
    if (isProperFan(positions, indices, start, 2)) return;
  }
  const [x, y, z] = normal.map(Math.abs);
  const axis = x > y && x > z ? 0 : y > z ? 1 : 2;
  const corners = new Uint32Array(count);
  const xy = new Float64Array(2 * count);
  for (let i = 0; i < count; i++) {
    corners[i] = indices[start + (i < 2 ? i : 3 * i - 4)];
    xy[2 * i] = positions[3 * corners[i] + ((axis + 1) % 3)];
    xy[2 * i + 1] = positions[3 * corners[i] + ((axis + 2) % 3)];
  }
  if (count > MAX_UNCHECKED_CORNERS && isTangled(xy, count)) return;
  const triangles = withEveryCorner(xy, count, earcut(xy));
  flipFlatTriangles(xy, count, triangles);
  let at = start;
  for (const triangle of triangles) for (const corner of triangle) indices[at++] = corners[corner];
}
