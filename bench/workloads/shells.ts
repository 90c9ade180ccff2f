import type { Mesh } from "./meshes.js";

/** A sphere of 12 × cells² triangles about the origin: the six faces of a cube, each a grid, blown up. */
export function shell(radius: number, cells: number): Mesh {
  const row = cells + 1;
  const positions: number[] = [];
  const indices: number[] = [];
  const slope = (step: number): number => Math.tan((step / cells - 0.5) * (Math.PI / 2));
  for (let face = 0; face < 6; face++) {
    for (let i = 0; i < row * row; i++) {
      const [u, v] = [i % row, Math.floor(i / row)];
      const point = [face < 3 ? 1 : -1, slope(u), slope(v)];
      const scale = radius / Math.hypot(...point);
      positions.push(...point.map((_, axis) => scale * point[(axis + face) % 3]));
      const corner = face * row * row + i;
      if (u < cells && v < cells)
        indices.push(corner, corner + 1, corner + row + 1, corner, corner + row + 1, corner + row);
    }
  }
  return { positions: Float32Array.from(positions), indices: Uint32Array.from(indices) };
}
