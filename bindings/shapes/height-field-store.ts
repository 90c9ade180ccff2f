// What a height field keeps in WebAssembly memory: its record, and one block with its BVH, heights and holes
// (assembly/bvh/sources/height-field.ts). Its arguments have been checked.
import { HEIGHT_FIELD_BYTES } from "../../assembly/memory/records.js";
import type { FloatArray, TypedArray } from "../runtime/check.js";
import type { OwnedBlocks } from "../runtime/handle.js";
import type { Scratch } from "../runtime/scratch.js";
import { GridStore } from "./grid.js";

export type HeightType = typeof Float32Array | typeof Float64Array;

/** A rectangle of samples. `type` is the narrowest that holds its heights exactly. */
export interface Patch {
  column: number;
  row: number;
  columns: number;
  rows: number;
  heights: TypedArray;
  type: HeightType;
}

/** The kernels read four heights at a time, which runs past the last one. */
const PADDING_BYTES = 16;

export class HeightFieldStore extends GridStore {
  readonly isHeightField = true;
  readonly columns: number;
  readonly rows: number;
  readonly cellSize: number[];
  readonly #heightsOffset: number;
  #type: HeightType;

  constructor(scratch: Scratch, owned: OwnedBlocks, all: Patch, cellSize: number[], holes?: TypedArray) {
    super(owned, HEIGHT_FIELD_BYTES);
    const { kernels } = scratch;
    this.columns = all.columns;
    this.rows = all.rows;
    this.cellSize = cellSize;
    this.#type = all.type;
    kernels.startHeightField(this.record, all.columns, all.rows, cellSize[0], cellSize[1]);
    this.#heightsOffset = kernels.heightsOffset(this.record);
    this.#place(scratch, all.type);
    this.heights(scratch).set(all.heights);
    const flags = this.holes(scratch).fill(0);
    for (let cell = 0; holes && cell < flags.length; cell++) flags[cell] = Number(holes[cell] !== 0);
    kernels.buildHeightField(this.record);
  }

  /** Valid until the next allocation, as `holes` is. */
  heights(scratch: Scratch, block = this.block, type = this.#type): FloatArray {
    return scratch.view<FloatArray>(type, block + this.#heightsOffset, this.columns * this.rows);
  }

  holes(scratch: Scratch, block = this.block, type = this.#type): Uint8Array {
    const { columns, rows } = this;
    const start = block + this.#heightsOffset + columns * rows * type.BYTES_PER_ELEMENT;
    return scratch.view(Uint8Array, start, (columns - 1) * (rows - 1));
  }

  #place(scratch: Scratch, type: HeightType): void {
    // There are fewer cells than samples.
    const bytes = this.columns * this.rows * (type.BYTES_PER_ELEMENT + 1);
    this.block = this.owned.allocate(this.#heightsOffset + bytes + PADDING_BYTES);
    this.#type = type;
    scratch.kernels.placeHeightField(this.record, this.block, type.BYTES_PER_ELEMENT);
  }

  /** Moves to a new block if the heights need another type, or if a pool's job is reading this one: copy on write. */
  #beginEdit(scratch: Scratch, type: HeightType): void {
    const [old, oldType] = [this.block, this.#type];
    if (type === oldType && scratch.heap.beginWrite(old)) return;
    this.#place(scratch, type);
    scratch.copy(this.block, old, this.#heightsOffset);
    this.heights(scratch).set(this.heights(scratch, old, oldType));
    this.holes(scratch).set(this.holes(scratch, old, oldType));
    this.owned.free(old);
  }

  /** For the cells from one column and row to another, as far as there are any. */
  #finishEdit(scratch: Scratch, column: number, row: number, lastColumn: number, lastRow: number): void {
    const [lastX, lastZ] = [Math.min(lastColumn, this.columns - 2), Math.min(lastRow, this.rows - 2)];
    const [cellX, cellZ] = this.cellSize;
    const before = this.bounds(scratch);
    scratch.kernels.refitHeightField(this.record, Math.max(column, 0), Math.max(row, 0), lastX, lastZ);
    const region = [column * cellX, before[1], row * cellZ, (lastX + 1) * cellX, before[4], (lastZ + 1) * cellZ];
    this.noteEdit(scratch, before, region);
  }

  setHeights(scratch: Scratch, { column, row, columns, rows, heights, type }: Patch): void {
    if (heights.length === 0) return;
    this.#beginEdit(scratch, type === Float64Array ? type : this.#type);
    const all = this.heights(scratch);
    for (let z = 0; z < rows; z++) {
      for (let x = 0; x < columns; x++) all[(row + z) * this.columns + column + x] = heights[z * columns + x];
    }
    this.#finishEdit(scratch, column - 1, row - 1, column + columns - 1, row + rows - 1);
  }

  setHole(scratch: Scratch, column: number, row: number, isHole: boolean): void {
    if (this.holes(scratch)[row * (this.columns - 1) + column] === Number(isHole)) return;
    this.#beginEdit(scratch, this.#type);
    scratch.kernels.toggleHole(this.record, column, row);
    this.#finishEdit(scratch, column, row, column, row);
  }
}
