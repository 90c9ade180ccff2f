import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/node-process.js";

const LAYERS = {
  assembly: [
    "memory",
    "math",
    "broadphase",
    "predicates",
    "primitives",
    "impact",
    "shape",
    "convex",
    "hull",
    "tree",
    "mesh",
    "bsp",
    "scene",
    "pair",
    "clash",
    "modelling",
    "query",
    "world",
    "index.ts",
    "plane",
  ],
  bindings: ["runtime", "shapes", "scene", "queries", "world", "parallel", "index.ts", "io", "three", "cli", "plane"],
};
/** All that the bindings may know of the kernels. */
const BRIDGES = [
  join("assembly", "memory", "layout.js"),
  join("assembly", "plane", "layout.js"),
  join("build", "worker.js"),
  join("build", "viewer.js"),
];

function importsIn(folder) {
  const files = readdirSync(join(ROOT, folder), { recursive: true }).filter((file) => file.endsWith(".ts"));
  return files.flatMap((file) => {
    const path = join(ROOT, folder, file);
    const targets = [...readFileSync(path, "utf8").matchAll(/from "(\.[^"]*)"/g)];
    return targets.map(([, target]) => ({
      from: relative(ROOT, path),
      to: relative(ROOT, join(dirname(path), target)),
    }));
  });
}

test.each(Object.entries(LAYERS))("in %s, a folder imports only from itself and those before it", (top, layers) => {
  const layerOf = (path) =>
    path.startsWith(top + sep) ? layers.indexOf(path.split(sep)[1].replace(/\.js$/, ".ts")) : -1;
  const imports = importsIn(top).filter(({ to }) => top === "assembly" || !BRIDGES.includes(to));
  expect(imports.length).toBeGreaterThan(20);
  expect(imports.filter(({ from, to }) => layerOf(to) < 0 || layerOf(to) > layerOf(from))).toEqual([]);
});
