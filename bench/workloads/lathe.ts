// Turned parts as a CAD program exports them: each side is a strip of long slivers, and each cap a fan.
import type { Mesh } from "./meshes.js";

/** Revolves a closed outline of radii and heights about the y axis. */
function lathe(facets: number, outline: [radius: number, y: number][]): Mesh {
  const positions: number[] = [];
  const indices: number[] = [];
  for (let facet = 0; facet < facets; facet++) {
    const angle = (2 * Math.PI * facet) / facets;
    const [own, next] = [facet, (facet + 1) % facets].map((index) => index * outline.length);
    outline.forEach(([radius, y], k) => {
      const after = (k + 1) % outline.length;
      positions.push(radius * Math.cos(angle), y, radius * Math.sin(angle));
      if (radius > 0) indices.push(own + k, own + after, next + k);
      if (outline[after][0] > 0) indices.push(next + k, own + after, next + after);
    });
  }
  return { positions: Float64Array.from(positions), indices: Uint32Array.from(indices) };
}

/** A tube, or a solid cylinder if `inner` is 0. */
export const tube = (facets: number, inner: number, outer: number, halfHeight: number): Mesh =>
  lathe(facets, [
    [inner, -halfHeight],
    [outer, -halfHeight],
    [outer, halfHeight],
    [inner, halfHeight],
  ]);
