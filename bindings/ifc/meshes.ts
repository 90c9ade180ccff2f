// Turns the items that web-ifc gives for an element into one mesh, and shares meshes that are alike.
// An item's vertices are f32 about its own centre, and its matrix is f64. They are never multiplied out into the world,
// so a distant site loses no digits: an element's frame is that of its first item.
import { type Mesh, mixed, weld } from "../exchange/weld.js";
import { mergeParts } from "../io/merge.js";
import { determinant, multiply } from "../runtime/matrix.js";

/** A position and a normal. */
const VERTEX_STRIDE = 6;
/** Items that lie alike to within this fraction of their size, which is their own rounding, are one arrangement. */
const F32_ROUNDOFF = 2 ** -24;

export interface Item extends Mesh<Float32Array> {
  /** Tells it from every other item's mesh. */
  key: number;
  /** The largest magnitude of a coordinate. */
  bound: number;
}

export interface PlacedItem {
  item: Item;
  matrix: Float64Array;
}

const areEqual = (a: ArrayLike<number>, b: ArrayLike<number>): boolean => {
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return a.length === b.length;
};

/** The inverse of the linear part, by cofactors. */
function inverseLinear(m: Float64Array): number[] {
  const scale = 1 / determinant(m);
  const at = (row: number, column: number): number => m[4 * (column % 3) + (row % 3)];
  return Array.from({ length: 16 }, (_, i) => {
    const [row, column] = [i % 4, i >> 2];
    if (row === 3 || column === 3) return Number(row === column);
    return (
      scale * (at(column + 1, row + 1) * at(column + 2, row + 2) - at(column + 1, row + 2) * at(column + 2, row + 1))
    );
  });
}

export class Meshes {
  private readonly items = new Map<number, Item[]>();
  private readonly joined = new Map<string, Mesh>();
  private itemCount = 0;

  /** `unit` is the file's, in metres. */
  constructor(private readonly unit: number) {}

  /** The mesh in metres. It goes by content, since web-ifc gives one number to an item however openings cut it. */
  item(vertices: Float32Array, triangles: Uint32Array): Item {
    const scaled = new Float32Array((3 * vertices.length) / VERTEX_STRIDE);
    for (let from = 0, to = 0; to < scaled.length; from += VERTEX_STRIDE) {
      for (let axis = 0; axis < 3; axis++) scaled[to++] = this.unit * vertices[from + axis];
    }
    const { positions, indices } = weld(scaled, triangles);
    const words = new Int32Array(positions.buffer);
    let hash = indices.length;
    let bound = 0;
    for (let i = 0; i < words.length; i++) {
      hash = mixed(hash, words[i]);
      bound = Math.max(bound, Math.abs(positions[i]));
    }
    const alike = this.items.get(hash) ?? [];
    const known = alike.find((item) => areEqual(item.positions, positions) && areEqual(item.indices, indices));
    if (known) return known;
    const item = { positions, indices, bound, key: this.itemCount++ };
    this.items.set(hash, [...alike, item]);
    return item;
  }

  /** web-ifc's matrix, which is in the file's unit and turns z up into y up, without either. */
  matrix(turned: number[]): Float64Array {
    const matrix = new Float64Array(16);
    for (let i = 0; i < 16; i += 4) {
      const scale = i === 12 ? this.unit : 1;
      matrix[i] = scale * turned[i] + 0;
      matrix[i + 1] = 0 - scale * turned[i + 2];
      matrix[i + 2] = scale * turned[i + 1] + 0;
    }
    matrix[15] = 1;
    return matrix;
  }

  /** All the items, in the frame of the first. Each keeps its own vertices, and so stays a closed shell. */
  join(placed: PlacedItem[]): Mesh {
    const [{ item: first, matrix: frame }] = placed;
    if (placed.length === 1) return first;
    const inverse = inverseLinear(frame);
    const parts = placed.map(({ item, matrix }) => {
      // The difference of two nearby translations is exact, however large they are.
      const offset = matrix.map((value, i) => (i >= 12 && i < 15 ? value - frame[i] : value));
      return { ...item, name: "", matrix: new Float64Array(multiply(inverse, offset)) };
    });
    const rounded = ({ matrix, bound }: (typeof parts)[0]): Float64Array =>
      matrix.map((value, i) => Math.round(value / (F32_ROUNDOFF * (i < 12 ? 1 : bound))));
    const key = parts.map((part) => `${part.key} ${rounded(part)}`).join(" ");
    const mesh = this.joined.get(key) ?? mergeParts({ parts, warnings: [] });
    this.joined.set(key, mesh);
    return mesh;
  }
}
