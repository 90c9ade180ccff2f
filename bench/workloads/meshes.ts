import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { dragon, normalize } from "../../examples/stanford-dragon.js";
import { needles } from "./needles.js";

export interface Mesh {
  positions: Float32Array | Float64Array;
  indices: Uint32Array;
}

/** A mesh that is read only if a chosen row asks for it, and then once. */
export interface Model {
  name: string;
  load(): Mesh;
}

/** The models of a run. Every mesh row takes `main`; some take `large` as well. */
export interface Models {
  main: Model;
  large?: Model;
}

export const triangleCount = (mesh: Mesh): number => mesh.indices.length / 3;

function model(name: string, read: () => Mesh): Model {
  let mesh: Mesh | undefined;
  return { name, load: () => (mesh ??= read()) };
}

/** The model for which some totals are known. */
export const DRAGON = "dragon(2)";

// Marked pure so that a page's bundle leaves out what reads files.
export const DRAGONS = {
  main: /* @__PURE__ */ model(DRAGON, () => dragon(2)),
  large: /* @__PURE__ */ model("dragon(1)", () => dragon(1)),
};

export const NEEDLES = { main: model("needles", () => normalize(needles(5000))) };

/** The same numbers in a Float64Array, so that the libraries which work in f32 still answer the same question. */
export function inDoublePrecision({ main, large }: Models): Models {
  const widened = ({ name, load }: Model): Model =>
    model(`${name} in f64`, () => ({ ...load(), positions: Float64Array.from(load().positions) }));
  return { main: widened(main), large: large && widened(large) };
}

export function readObj(path: string): { positions: Float32Array; indices: Uint32Array } {
  const positions: number[] = [];
  const indices: number[] = [];
  for (const line of readFileSync(path, "utf8").split("\n")) {
    const [keyword, ...fields] = line.split("#")[0].trim().split(/\s+/);
    if (keyword === "v") positions.push(Number(fields[0]), Number(fields[1]), Number(fields[2]));
    if (keyword !== "f") continue;
    // Vertices count from 1, or backwards from the latest.
    const corners = fields
      .map((field) => Number.parseInt(field, 10))
      .map((n) => (n < 0 ? positions.length / 3 + n : n - 1));
    for (let k = 2; k < corners.length; k++) indices.push(corners[0], corners[k - 1], corners[k]);
  }
  const valid = positions.every(Number.isFinite) && indices.every((v) => v >= 0 && 3 * v < positions.length);
  if (!valid || indices.length === 0) throw new Error(`${path} is not a valid OBJ file with at least one face`);
  return { positions: Float32Array.from(positions), indices: Uint32Array.from(indices) };
}

/** Reads the file at once, so that a bad one stops the run before it starts. Polygons are cut into fans. */
export function objModel(path: string): Model {
  const mesh = readObj(path);
  return model(basename(path), () => normalize(mesh));
}

/** Copies of a normalised mesh, stacked in the unit cube until they have at least `triangles` between them. */
export function stacked(mesh: Mesh, triangles: number): Mesh {
  const copies = Math.ceil(triangles / triangleCount(mesh));
  const side = Math.ceil(Math.cbrt(copies));
  const positions = new (mesh.positions instanceof Float64Array ? Float64Array : Float32Array)(
    copies * mesh.positions.length,
  );
  const indices = new Uint32Array(copies * mesh.indices.length);
  for (let copy = 0; copy < copies; copy++) {
    const cell = [1, side, side * side].map((period) => Math.floor(copy / period) % side);
    const first = copy * mesh.positions.length;
    const moved = mesh.positions.map((value, i) => (value + 0.5 + cell[i % 3]) / side - 0.5);
    const renumbered = mesh.indices.map((v) => v + first / 3);
    positions.set(moved, first);
    indices.set(renumbered, copy * mesh.indices.length);
  }
  return { positions, indices };
}
