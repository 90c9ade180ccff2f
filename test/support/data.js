// Public data sets, which the repository may not hold. Tests that need them are skipped where they are absent.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { fan, meshOf } from "./meshes.js";

const root = process.env.CAROM_DATA ?? fileURLToPath(new URL("../../../shared/data", import.meta.url));

export const hasData = (path) => existsSync(join(root, path));

/** The `v` and `f` lines of an OBJ file, with each polygon fanned from its first corner. */
export function readObj(path) {
  const vertices = [];
  const faces = [];
  for (const line of readFileSync(join(root, path), "utf8").split("\n")) {
    const [keyword, ...fields] = line.trim().split(/\s+/);
    if (keyword === "v") vertices.push(fields.slice(0, 3).map(Number));
    if (keyword === "f") faces.push(...fan(fields.map((field) => Number.parseInt(field, 10) - 1)));
  }
  return meshOf(vertices, faces);
}

/** The content of every gzipped JSON file in the folder whose name ends so. */
export const readGzippedJson = (folder, ending) =>
  readdirSync(join(root, folder))
    .filter((name) => name.endsWith(ending))
    .map((name) => JSON.parse(gunzipSync(readFileSync(join(root, folder, name)))));

export const readJson = (path) => JSON.parse(readFileSync(join(root, path), "utf8"));

export const dataPath = (path) => join(root, path);
