// The public class of height fields. It checks arguments, and leaves the memory to a HeightFieldStore.

import { MAX_COORDINATE, MAX_TRIANGLES } from "../../assembly/memory/limits.js";
import {
  badNumber,
  checkIntact,
  checkObject,
  checkPositive,
  checkSize,
  isArrayLike,
  newArray,
  type TypedArray,
} from "../runtime/check.js";
import { invalid, tooLarge } from "../runtime/error.js";
import { recordOf } from "../runtime/handle.js";
import { checkKeys } from "../runtime/keys.js";
import { call } from "../runtime/runtime.js";
import type { Numbers } from "../runtime/types.js";
import { startElementShape } from "./element-shape.js";
import { checkWhole, readFlags, readGrid } from "./grid.js";
import { HeightFieldStore, type HeightType } from "./height-field-store.js";
import { Shape } from "./shape.js";

/** Throws for a height that is out of range. Returns the narrowest type that holds them all exactly. */
function checkHeights(values: TypedArray): HeightType {
  let isNarrow = true;
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (!(Math.abs(value) <= MAX_COORDINATE)) throw badNumber(`heights[${i}]`, value);
    isNarrow &&= Math.fround(value) === value;
  }
  return isNarrow ? Float32Array : Float64Array;
}

/**
 * Terrain: a grid of heights. Sample (column, row) lies at (column * cellSize[0], heights[row * columns + column],
 * row * cellSize[1]). Cell (c, r) has the number n = r * (columns - 1) + c, and the upward triangles
 * 2n: (c, r) (c, r + 1) (c + 1, r), and 2n + 1: (c + 1, r) (c, r + 1) (c + 1, r + 1).
 *
 * It answers as the f64 mesh of those triangles does, and so blocks a sweep from below too. But what is below a cell is
 * inside for `contains` and `signedDistance`, and a body that starts out crossing it is pushed out on its upper side.
 *
 * "Up" is the field's own y axis, at any pose. If a convex body starts out crossing it, a sweep's normal points up too,
 * and with `slide` it goes on from there. Holes do not change the triangles' numbers. A triangle takes 13.2 bytes while
 * f32 holds every height exactly, and otherwise 15.2.
 */
export class HeightFieldShape extends Shape {
  readonly kind = "heightField";
  readonly #store: HeightFieldStore;

  /**
   * `columns` and `rows` count the samples along x and z, at least 2 each. The heights are copied, and never rounded.
   * `cellSize` is one number or two, and defaults to 1. `holes` has a number for each cell, and one that is not 0
   * leaves the cell out.
   */
  constructor(data: {
    columns: number;
    rows: number;
    heights: Numbers;
    cellSize?: number | readonly [number, number];
    holes?: Numbers;
  }) {
    super();
    checkKeys("data", checkObject("data", data, "columns, rows and heights"), "cellSize holes");
    const [columns, rows] = [checkWhole("columns", data.columns, 2), checkWhole("rows", data.rows, 2)];
    const cells = (columns - 1) * (rows - 1);
    if (2 * cells > MAX_TRIANGLES) throw tooLarge("the height field", cells, MAX_TRIANGLES / 2, "cells");
    const { cellSize = 1, holes: givenHoles } = data;
    const isPair = isArrayLike(cellSize);
    if (isPair && cellSize.length !== 2) throw invalid("cellSize", "a number, or 2 numbers", cellSize);
    const sizes = [columns, rows].map((count, i) => {
      const size = isPair ? checkPositive(`cellSize[${i}]`, cellSize[i]) : checkPositive("cellSize", cellSize);
      checkSize("a side of the height field", Math.min(size * (count - 1), Number.MAX_VALUE));
      return size;
    });
    const heights = readGrid("heights", data.heights, [columns, rows]);
    const holes = givenHoles === undefined ? undefined : readFlags("holes", givenHoles, [columns - 1, rows - 1]);
    const type = checkHeights(checkIntact("heights", heights, columns * rows));
    const all = { column: 0, row: 0, columns, rows, heights, type };
    this.#store = startElementShape(
      this,
      "heightField",
      (scratch, owned) => new HeightFieldStore(scratch, owned, all, sizes, holes),
    );
  }

  /**
   * Replaces a rectangle of samples, at a cost that follows its size. Compounds and Worlds follow, and `bounds` stays
   * exact. A patch that is out of range or not finite is INVALID_INPUT.
   *
   * Three kinds of edit pass over the whole field, once:
   * - The first while a pool's job is reading it, which copies it.
   * - The first with a height that f32 cannot hold exactly, which widens all heights to f64.
   * - One that takes the heights out of their range by about the field's width or more, or back from there. Moving all
   *   of the terrain towards the height 0 may do so too.
   */
  setHeights(patch: { column: number; row: number; columns: number; rows: number; heights: Numbers }): void {
    const store = this.#store;
    checkObject("patch", patch, "column, row, columns, rows and heights");
    const columns = checkWhole("columns", patch.columns, 0, store.columns);
    const rows = checkWhole("rows", patch.rows, 0, store.rows);
    const column = checkWhole("column", patch.column, 0, store.columns - columns);
    const row = checkWhole("row", patch.row, 0, store.rows - rows);
    const heights = readGrid("heights", patch.heights, [columns, rows]);
    const type = checkHeights(heights);
    recordOf("the shape", this);
    call((scratch) => store.setHeights(scratch, { column, row, columns, rows, heights, type }));
  }

  /** Leaves cell (column, row) out, or puts it back. */
  setHole(column: number, row: number, isHole: boolean): void {
    const store = this.#store;
    checkWhole("column", column, 0, store.columns - 2);
    checkWhole("row", row, 0, store.rows - 2);
    if (typeof isHole !== "boolean") throw invalid("isHole", "true or false", isHole);
    recordOf("the shape", this);
    call((scratch) => store.setHole(scratch, column, row, isHole));
  }

  /** A vertex for each sample, and the triangles in order. Those of holes are left out, so later ones move up. */
  toMeshData(): { positions: Float64Array<ArrayBuffer>; indices: Uint32Array<ArrayBuffer> } {
    const store = this.#store;
    const { columns } = store;
    const [cellX, cellZ] = store.cellSize;
    recordOf("the shape", this);
    return call((scratch) => {
      const [heights, holes] = [store.heights(scratch), store.holes(scratch)];
      const positions = newArray(Float64Array, 3 * heights.length);
      const indices = newArray(Uint32Array, 6 * holes.reduce((count, hole) => count - hole, holes.length));
      for (let sample = 0, end = 0; sample < heights.length; sample++) {
        const column = sample % columns;
        const row = (sample - column) / columns;
        positions[3 * sample] = column * cellX;
        positions[3 * sample + 1] = heights[sample];
        positions[3 * sample + 2] = row * cellZ;
        // The last column starts no cell, and the last row is beyond the end of `holes`.
        if (column === columns - 1 || holes[sample - row] !== 0) continue;
        indices[end] = sample;
        indices[end + 1] = indices[end + 4] = sample + columns;
        indices[end + 2] = indices[end + 3] = sample + 1;
        indices[end + 5] = sample + columns + 1;
        end += 6;
      }
      return { positions, indices };
    });
  }
}
