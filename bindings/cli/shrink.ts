// Offsets a part's surface inwards, so that what was flush with it no longer touches.
import { intersections, type Numbers, SphereShape, type Vec3 } from "../index.js";
import type { PlacedPart } from "./assembly.js";
import { dot, type Geometry, posedPositions, vectorOf } from "./measure.js";

/** A sliver is a triangle this many times longer than wide. Its normal is mostly the rounding error of its corners. */
const SLIVER_RATIO = 1e5;
/** Enough for `inwardOffsets` at a tip of a few degrees. A vertex with no inward direction would never converge. */
const MAX_PASSES = 64;
const CONVERGED_DEPTH = 0.99;

const cross = (a: Vec3, b: Vec3): Vec3 => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];

/** The vector from vertex `a` of one array to vertex `b` of another. */
const between = (from: Numbers, a: number, to: Numbers, b: number): Vec3 =>
  vectorOf((axis) => to[3 * b + axis] - from[3 * a + axis]);

/** New indices, in which all vertices at one position have one number, so that shrinking opens no seam. */
function weld({ positions: p, indices }: Geometry): Uint32Array {
  const compare = (a: number, b: number): number =>
    p[3 * a] - p[3 * b] || p[3 * a + 1] - p[3 * b + 1] || p[3 * a + 2] - p[3 * b + 2];
  const first = new Uint32Array(p.length / 3);
  const order = first.map((_, vertex) => vertex).sort(compare);
  order.forEach((vertex, i) => {
    first[vertex] = i > 0 && compare(order[i - 1], vertex) === 0 ? first[order[i - 1]] : vertex;
  });
  return indices.map((vertex) => first[vertex]);
}

/** A unit vector per triangle, or zeros for a sliver. The signed volume tells the inside, also of a mirrored part. */
function inwardNormals({ positions, indices }: Geometry): Float64Array {
  const normals = new Float64Array(indices.length);
  const edge = (from: number, to: number): Vec3 => between(positions, indices[from], positions, indices[to]);
  let volume = 0;
  for (let i = 0; i < indices.length; i += 3) {
    const u = edge(i, i + 1);
    const v = edge(i, i + 2);
    const normal = cross(u, v);
    const length = Math.sqrt(dot(normal, normal));
    volume += dot(normal, edge(0, i));
    if (length * SLIVER_RATIO <= Math.max(dot(u, u), dot(v, v))) continue;
    for (let axis = 0; axis < 3; axis++) normals[i + axis] = normal[axis] / length;
  }
  return volume < 0 ? normals : normals.map((component) => -component);
}

/**
 * Pairs of a triangle and a vertex that lies on it. Across a solid's seam or T-junction, that is more than the
 * corners: it is every vertex within `gap`.
 */
function incidencesOf({ body }: PlacedPart, { positions, indices }: Geometry, gap: number): number[] {
  const pairs: number[] = [];
  for (const [corner, vertex] of indices.entries()) pairs.push(Math.floor(corner / 3), vertex);
  if (body.shape.closed || !body.shape.solid) return pairs;
  const ball = new SphereShape({ radius: gap });
  for (const vertex of new Set(indices)) {
    const position = vectorOf((axis) => positions[3 * vertex + axis]);
    const found = intersections(body, ball.at({ position }));
    for (let i = 0; i < found.count; i++) pairs.push(found.pairs[2 * i], vertex);
  }
  ball.dispose();
  return pairs;
}

/**
 * For each vertex, a short offset that takes it 1 behind each of its faces, by cyclic projection: each face in turn
 * pushes the offset along its normal. It stops once every depth is `CONVERGED_DEPTH` or more, or after `MAX_PASSES`.
 */
function inwardOffsets(geometry: Geometry, incidences: number[]): Float64Array {
  const normals = inwardNormals(geometry);
  const offsets = new Float64Array(geometry.positions.length);
  for (let pass = 0, hasConverged = false; pass < MAX_PASSES && !hasConverged; pass++) {
    hasConverged = true;
    for (let pair = 0; pair < incidences.length; pair += 2) {
      const n = 3 * incidences[pair];
      const s = 3 * incidences[pair + 1];
      const depth = normals[n] * offsets[s] + normals[n + 1] * offsets[s + 1] + normals[n + 2] * offsets[s + 2];
      if (depth >= CONVERGED_DEPTH || !(normals[n] || normals[n + 1] || normals[n + 2])) continue;
      for (let axis = 0; axis < 3; axis++) offsets[s + axis] += (1 - depth) * normals[n + axis];
      hasConverged = false;
    }
  }
  return offsets;
}

export interface Shrunk extends Geometry {
  /** How far shrinking moved the triangle's nearest corner from a plane whose unit `normal` points at the triangle. */
  retreat(triangle: number, normal: Vec3): number;
}

/** The part in world space, `depth` inwards (outwards if negative). Every triangle keeps its number. */
export function shrink(part: PlacedPart, depth: number): Shrunk {
  const indices = weld(part.geometry);
  const before = posedPositions(part.geometry.positions, part.body.matrix);
  const posed = { positions: before, indices };
  const offsets = inwardOffsets(posed, incidencesOf(part, posed, Math.abs(depth) / 2));
  const positions = offsets.map((offset, i) => before[i] + depth * offset);
  const retreat = (triangle: number, normal: Vec3): number => {
    const corners = [...indices.subarray(3 * triangle, 3 * triangle + 3)];
    const heightOf = (from: Numbers, vertex: number): number => dot(normal, between(before, corners[0], from, vertex));
    const lowest = (from: Numbers): number => Math.min(...corners.map((vertex) => heightOf(from, vertex)));
    return lowest(positions) - lowest(before);
  };
  return { positions, indices, retreat };
}
