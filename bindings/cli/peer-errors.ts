// How far the meshes of IFC and STEP files are from the true parts. A peer computed them, so their digits tell nothing.

import type { Part } from "../io/index.js";
import { ANGULAR_DEFLECTION, DEFAULT_TOLERANCE } from "../step/read.js";
import { type Bounds, boundsOfPoints, coordinateBoundOf, dot, type Geometry, unionOf, vectorOf } from "./measure.js";

/** Two roundings to f32 of a vertex, and two where like elements share a mesh, on each of three axes. */
const IFC_ERROR = 4 * 2 ** -24 * Math.sqrt(3);

/** Placements are f64, however far they reach. Vertices are f32, about points within the element. */
export function ifcErrorOf({ matrix: m }: Part, local: Bounds): number {
  const stretch = Math.max(...vectorOf((i) => Math.hypot(m[4 * i], m[4 * i + 1], m[4 * i + 2])));
  return IFC_ERROR * coordinateBoundOf(local) * stretch;
}

/**
 * The sag of a welded mesh: how far its facets are from the curved faces that they stand for. Chords of length w that
 * turn by θ sag by wθ/8 from their circle. An edge that would give more than `limit` is a true edge of the part.
 */
function sagOf({ positions, indices }: Geometry, limit: number): number {
  const from = (origin: number, vertex: number): number[] =>
    vectorOf((axis) => positions[3 * vertex + axis] - positions[3 * origin + axis]);
  const apexes = new Map<number, number>();
  let sag = 0;
  for (let corner = 0; corner < indices.length; corner++) {
    const [start, end, apex] = vectorOf((i) => indices[corner - (corner % 3) + ((corner + i) % 3)]);
    const key = Math.min(start, end) * positions.length + Math.max(start, end);
    const other = apexes.get(key);
    if (other === undefined) {
      apexes.set(key, apex);
      continue;
    }
    apexes.delete(key);
    const edge = from(start, end);
    // From the edge to each apex, at right angles.
    const [u, v] = [from(start, apex), from(start, other)].map((side) =>
      vectorOf((axis) => side[axis] - (edge[axis] * dot(side, edge)) / dot(edge, edge)),
    );
    const [widthU, widthV] = [Math.hypot(...u), Math.hypot(...v)];
    // The chord between the unit vectors, which unlike the cosine keeps a small angle's digits.
    const angle = Math.hypot(...vectorOf((axis) => u[axis] / widthU + v[axis] / widthV));
    const estimate = (Math.min(widthU, widthV) * angle) / 8;
    if (angle <= ANGULAR_DEFLECTION && estimate <= limit) sag = Math.max(sag, estimate);
  }
  return sag;
}

/** Makes the function that gives the sag of a part of this STEP file. Its parts have no poses. */
export function stepSags(parts: Part[]): (part: Part) => number {
  const { min, max } = unionOf(parts.map(({ positions }) => boundsOfPoints(positions)));
  const meanSide = max.reduce((sum, most, axis) => sum + most - min[axis], 0) / 3;
  return (part) => sagOf(part, DEFAULT_TOLERANCE * meanSide);
}
