/** Holds two vertices at a distance. `stiffness` is the part of the error that one pass removes. */
interface Thread {
  a: number;
  b: number;
  length: number;
  stiffness: number;
}

/** Columns across, rows down and stiffness: warp and weft hardly stretch, but the sheet shears and bends easily. */
const PATTERN = [
  [1, 0, 1],
  [0, 1, 1],
  [1, 1, 0.03],
  [-1, 1, 0.03],
  [2, 0, 0.015],
  [0, 2, 0.015],
];

/** A square grid of vertices, its triangles, and the threads that keep it in shape. */
export class Weave {
  readonly indices: number[] = [];
  /** Each vertex's place in the sheet, from 0 to 1 both ways. */
  readonly uv: number[] = [];
  readonly #threads: Thread[] = [];
  readonly #side: number;

  constructor(side: number, width: number) {
    this.#side = side;
    for (let row = 0; row < side; row++) {
      for (let column = 0; column < side; column++) {
        const a = row * side + column;
        this.uv.push(column / (side - 1), row / (side - 1));
        for (const [across, down, stiffness] of PATTERN) {
          if (column + across < 0 || column + across >= side || row + down >= side) continue;
          const length = (Math.hypot(across, down) * width) / (side - 1);
          this.#threads.push({ a: 3 * a, b: 3 * (a + down * side + across), length, stiffness });
        }
        if (row === side - 1 || column === side - 1) continue;
        // The diagonals alternate, so that the sheet folds as easily one way as the other.
        const [b, c, d] = [a + side, a + side + 1, a + 1];
        this.indices.push(...((row + column) % 2 ? [a, b, c, a, c, d] : [a, b, d, b, c, d]));
      }
    }
  }

  /** The block of three by three vertices that is nearest to this one. */
  around(vertex: number): number[] {
    const side = this.#side;
    const inward = (place: number): number => Math.min(Math.max(place, 1), side - 2);
    const middle = inward(Math.floor(vertex / side)) * side + inward(vertex % side);
    return [middle - side, middle, middle + side].flatMap((row) => [row - 1, row, row + 1]);
  }

  /** One pass of position-based dynamics over the threads. */
  tighten(positions: Float64Array): void {
    for (const { a, b, length, stiffness } of this.#threads) {
      const x = positions[b] - positions[a];
      const y = positions[b + 1] - positions[a + 1];
      const z = positions[b + 2] - positions[a + 2];
      // To first order this is half of 1 - length / distance, with no square root and no division by 0.
      const pull = stiffness * (0.5 - (length * length) / (length * length + x * x + y * y + z * z));
      positions[a] += pull * x;
      positions[a + 1] += pull * y;
      positions[a + 2] += pull * z;
      positions[b] -= pull * x;
      positions[b + 1] -= pull * y;
      positions[b + 2] -= pull * z;
    }
  }
}
