// Terrain on the unit square, as a height field, and lines of sight across it.
import { seededRandom } from "./random.js";

export interface Hills {
  columns: number;
  rows: number;
  cellSize: number;
  heights: Float32Array;
}

/** Fractal hills by midpoint displacement, about a tenth as high as they are wide. `side` is 1 over a power of two. */
export function hills(side: number): Hills {
  const random = seededRandom(19);
  const heights = new Float32Array(side * side);
  for (let step = (side - 1) / 4; step >= 1; step /= 2) {
    const amplitude = 0.3 * (step / side) ** 0.9;
    for (let row = 0; row < side; row += step) {
      for (let column = 0; column < side; column += step) {
        const [at, x, z] = [row * side + column, column % (2 * step), side * (row % (2 * step))];
        if (x + z === 0) continue;
        const mean = (heights[at - x - z] + heights[at + x - z] + heights[at - x + z] + heights[at + x + z]) / 4;
        heights[at] = mean + amplitude * (random() - 0.5);
      }
    }
  }
  return { columns: side, rows: side, cellSize: 1 / (side - 1), heights };
}

/** The height of the triangles over a point of the square. */
export function groundAt({ columns, cellSize, heights }: Hills, x: number, z: number): number {
  const [column, row] = [x, z].map((value) => Math.max(0, Math.min(Math.floor(value / cellSize), columns - 2)));
  const [u, v, at] = [x / cellSize - column, z / cellSize - row, row * columns + column];
  const [along, down] = [heights[at + 1], heights[at + columns]];
  if (u + v <= 1) return (1 - u - v) * heights[at] + u * along + v * down;
  return (u + v - 1) * heights[at + columns + 1] + (1 - v) * along + (1 - u) * down;
}

/** Incoherent rays (origin, unit direction), each from some height over the ground to a point on it anywhere else. */
export function raysOver(terrain: Hills, count: number): Float32Array {
  const random = seededRandom(20);
  const numbers = new Float32Array(6 * count);
  function somewhere(height: number): number[] {
    const [x, z] = [random(), random()];
    return [x, groundAt(terrain, x, z) + height, z];
  }
  for (let ray = 0; ray < count; ray++) {
    const origin = somewhere(0.001 * 300 ** random());
    const toward = somewhere(0).map((value, axis) => value - origin[axis]);
    const length = Math.hypot(...toward);
    numbers.set([...origin, ...toward.map((value) => value / length)], 6 * ray);
  }
  return numbers;
}
