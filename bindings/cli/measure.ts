// Sizes and flaws of a part's triangles.
import { type Numbers, trianglesIntersect, type Vec3 } from "../index.js";
import type { Part } from "../io/index.js";

export type Geometry = Pick<Part, "positions" | "indices">;
export interface Bounds {
  min: Vec3;
  max: Vec3;
}

export const IDENTITY = Float64Array.of(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1);
/** Each product carries three roundings of half an epsilon, so a larger difference between two is real. */
const PRODUCT_ERROR = 2 * Number.EPSILON;

export const dot = (a: Numbers, b: Numbers): number => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const vectorOf = (component: (axis: number) => number): Vec3 => [component(0), component(1), component(2)];
export const vertexOf = (positions: Numbers, vertex: number): Vec3 => vectorOf((axis) => positions[3 * vertex + axis]);
export const diagonalOf = ({ min, max }: Bounds): number => Math.hypot(...vectorOf((axis) => max[axis] - min[axis]));
export const reachOf = ({ min, max }: Bounds): number => Math.max(...[...min, ...max].map(Math.abs));

/** One coordinate of a posed vertex, summed in the library's order. */
function posed(positions: Numbers, at: number, m: Numbers, axis: number): number {
  return m[axis] * positions[at] + m[4 + axis] * positions[at + 1] + m[8 + axis] * positions[at + 2] + m[12 + axis];
}

export function posedPositions(positions: Numbers, matrix: Numbers): Float64Array {
  return new Float64Array(positions.length).map((_, i) => posed(positions, i - (i % 3), matrix, i % 3));
}

/** The tight box of the vertices in use. */
export function boundsOf({ positions, indices }: Geometry, matrix: Numbers = IDENTITY): Bounds {
  const min = vectorOf(() => Infinity);
  const max = vectorOf(() => -Infinity);
  for (let corner = 0; corner < indices.length; corner++) {
    for (let axis = 0; axis < 3; axis++) {
      const value = posed(positions, 3 * indices[corner], matrix, axis);
      if (value < min[axis]) min[axis] = value;
      if (value > max[axis]) max[axis] = value;
    }
  }
  return { min, max };
}

export function unionOf(boxes: Bounds[]): Bounds {
  return {
    min: vectorOf((axis) => boxes.reduce((least, { min }) => Math.min(least, min[axis]), Infinity)),
    max: vectorOf((axis) => boxes.reduce((most, { max }) => Math.max(most, max[axis]), -Infinity)),
  };
}

/** The quick check: some component of the normal is more than its rounding. */
function plainlyHasArea(p: Numbers, a: number, b: number, c: number): boolean {
  for (let u = 0, v = 2; u < 3; v = u++) {
    const forward = (p[b + u] - p[a + u]) * (p[c + v] - p[a + v]);
    const backward = (p[b + v] - p[a + v]) * (p[c + u] - p[a + u]);
    if (Math.abs(forward - backward) > PRODUCT_ERROR * (Math.abs(forward) + Math.abs(backward))) return true;
  }
  return false;
}

/** The triangles without area, exactly: those with a corner on the opposite edge. */
export function countDegenerate({ positions, indices }: Geometry): number {
  const liesBetween = (point: Vec3, from: Vec3, to: Vec3): boolean =>
    trianglesIntersect([...point, ...point, ...point], [...from, ...to, ...to]);
  let count = 0;
  for (let i = 0; i < indices.length; i += 3) {
    if (plainlyHasArea(positions, 3 * indices[i], 3 * indices[i + 1], 3 * indices[i + 2])) continue;
    const [a, b, c] = [0, 1, 2].map((corner) => vertexOf(positions, indices[i + corner]));
    if (liesBetween(a, b, c) || liesBetween(b, c, a) || liesBetween(c, a, b)) count++;
  }
  return count;
}
