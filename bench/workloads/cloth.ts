import { seededRandom } from "./random.js";

/** A mesh whose vertices move on straight lines from `positions` to `end`. */
export interface Cloth {
  positions: Float64Array;
  end: Float64Array;
  indices: Uint32Array;
}

/** The size that the rows use, and what exact arithmetic finds in its step. */
export const BENCHMARK_CLOTH = {
  side: 161,
  firstImpact: 0.34542722,
  vertexFaceImpacts: 5_250,
  edgeEdgeImpacts: 23_660,
};

/**
 * One step of a sheet of `side` by `side` vertices, folded into four wrinkled layers. It starts free of contact,
 * and its top layer is pushed through the one below.
 */
export function cloth(side: number): Cloth {
  const random = seededRandom(4);
  const jitter = (): number => (0.004 / side) * (random() - 0.5);
  const positions = new Float64Array(3 * side * side);
  const end = new Float64Array(positions.length);
  const indices: number[] = [];
  const gap = 3 / side;
  for (let row = 0; row < side; row++) {
    for (let column = 0; column < side; column++) {
      const v = row * side + column;
      const u = column / (side - 1);
      const x = 0.125 * Math.acos(Math.cos(4 * Math.PI * u)) * (2 / Math.PI);
      const z = row / (side - 1);
      const y = 4 * gap * u + 0.004 * Math.sin(40 * x) * Math.sin(23 * z);
      const push = u > 0.75 ? 1.6 * gap * Math.sin(Math.PI * z) * Math.sin(4 * Math.PI * (u - 0.75)) : 0;
      positions.set([x + jitter(), y + jitter(), z + jitter()], 3 * v);
      end.set([x + 0.3 / side + jitter(), y - push + jitter(), z + 0.2 / side + jitter()], 3 * v);
      if (row > 0 && column > 0) indices.push(v - side - 1, v - side, v, v - side - 1, v, v - 1);
    }
  }
  return { positions, end, indices: Uint32Array.from(indices) };
}
