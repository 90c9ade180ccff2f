// The data of height fields, and the meshes that they must answer as, written from the definition.
import { MeshShape } from "carom";
import { meshOf, soupOf } from "./meshes.js";
import { repeat } from "./vectors.js";

const sizesOf = ({ cellSize = 1 }) => (Array.isArray(cellSize) ? cellSize : [cellSize, cellSize]);

/** `height(column, row)` and `isHole(column, row)` are called in order. */
export function fieldData(columns, rows, height, cellSize, isHole) {
  const grid = (across, down, valueAt) => repeat(across * down, (i) => valueAt(i % across, Math.floor(i / across)));
  const holes = isHole && grid(columns - 1, rows - 1, isHole).map(Number);
  return { columns, rows, heights: grid(columns, rows, height), cellSize, holes };
}

export function samplesOf(data) {
  const [cellX, cellZ] = sizesOf(data);
  return Array.from(data.heights, (y, i) => [(i % data.columns) * cellX, y, Math.floor(i / data.columns) * cellZ]);
}

/** The numbers of the triangles that are in no hole. */
export const triangleIdsOf = ({ columns, rows, holes }) =>
  repeat(2 * (columns - 1) * (rows - 1), (id) => id).filter((id) => !holes?.[id >> 1]);

function cornersOf({ columns }, id) {
  const at = (id >> 1) + Math.floor((id >> 1) / (columns - 1));
  return id % 2 ? [at + 1, at + columns, at + columns + 1] : [at, at + columns, at + 1];
}

export const meshDataOf = (data) =>
  meshOf(
    samplesOf(data),
    triangleIdsOf(data).map((id) => cornersOf(data, id)),
  );

/** The height of the triangle over or under a point, or NaN if there is none. */
export function groundAt(data, x, z) {
  const { columns, rows, heights, holes } = data;
  const [along, down] = [x, z].map((value, i) => value / sizesOf(data)[i]);
  const [column, row] = [along, down].map(Math.floor);
  if (column < 0 || row < 0 || column > columns - 2 || row > rows - 2 || holes?.[row * (columns - 1) + column])
    return NaN;
  const [u, v, at] = [along - column, down - row, row * columns + column];
  if (u + v <= 1) return (1 - u - v) * heights[at] + u * heights[at + 1] + v * heights[at + columns];
  return (u + v - 1) * heights[at + columns + 1] + (1 - v) * heights[at + 1] + (1 - u) * heights[at + columns];
}

/** A call of `setHeights` or `setHole`, and the data that the field then has. */
export function someEdit(random, data, height) {
  if (random.integer(0, 1)) {
    const args = [random.integer(0, data.columns - 2), random.integer(0, data.rows - 2), random.integer(0, 2) > 0];
    const holes = data.holes ?? repeat((data.columns - 1) * (data.rows - 1), () => 0);
    const changed = holes.with(args[1] * (data.columns - 1) + args[0], Number(args[2]));
    return { method: "setHole", args, data: { ...data, holes: changed } };
  }
  const [column, row] = [data.columns, data.rows].map((count) => random.integer(0, count - 1));
  const [columns, rows] = [data.columns - column, data.rows - row].map((most) => random.integer(1, most));
  const patch = { column, row, columns, rows, heights: repeat(columns * rows, height) };
  const heights = Array.from(data.heights);
  for (const [i, value] of patch.heights.entries())
    heights[(row + Math.floor(i / columns)) * data.columns + column + (i % columns)] = value;
  return { method: "setHeights", args: [patch], data: { ...data, heights } };
}

/** Its row of ELEMENT_SETS (element-sets.js). */
export const HEIGHT_FIELD_ROW = {
  data({ random, point, size, count }) {
    const columns = random.integer(2, 2 + Math.min(count, 9));
    const rows = 2 + Math.floor(count / 2 / (columns - 1));
    const height = random.pick([
      () => point()[1],
      () => Math.fround(point()[1]),
      () => random.pick([0, 0, point()[1]]),
    ]);
    const someWidth = () => 2 * size() || someWidth();
    const cellSize = [columns, rows].map((samples) => someWidth() / samples);
    const isHole = count === 0 ? () => true : random.pick([undefined, () => random.integer(0, 3) === 0]);
    return fieldData(columns, rows, height, cellSize, isHole);
  },
  equivalent: (data) => new MeshShape(meshDataOf(data)),
  element: (data, id) => new MeshShape(soupOf([cornersOf(data, id).map((sample) => samplesOf(data)[sample])])).at({}),
  edit: ({ random, point }, data) => someEdit(random, data, () => point()[1]),
  isRound: () => false,
  // height-field.test.js has these, and compares the contacts wherever the mesh's push upward.
  unlike: ["signedDistance", "contacts"],
};
