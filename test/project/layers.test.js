import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/node-process.js";

const LAYERS = {
  assembly:
    `memory math predicates primitives broadphase ccd shape shape-2d convex hull bvh mesh mesh-ccd scene compound
    narrowphase queries regions character clash world bsp bezier decompose volume unpack
    index.ts debug.ts 2d`.split(/\s+/),
  bindings: "runtime shared shapes queries world tools parallel index.ts io exchange ifc step three cli 2d".split(" "),
};
/** `#space` is one file in each of the two modules. */
const SPACES = ["assembly/shape/space.ts", "assembly/shape-2d/space.ts"];
const LEVELS = ["assembly/character/level.ts", "assembly/2d/character-level.ts"];
/** All that the bindings may import from outside their folder: the kernels' constants, and generated text. */
const BRIDGES =
  /^(assembly\/(memory\/(limits|records|results)|shape-2d\/layout|unpack\/format)|build\/(worker|viewer))\.ts$/;

/** The files that each file imports, types included. */
function importGraph(top) {
  const files = readdirSync(join(ROOT, top), { recursive: true }).filter((file) => file.endsWith(".ts"));
  return new Map(
    files.map((file) => {
      const path = posix.join(top, file.replaceAll("\\", "/"));
      const names = [...readFileSync(join(ROOT, path), "utf8").matchAll(/(?:from |import\(?)"(\.[^"]*|#space[^"]*)"/g)];
      const resolve = (name) =>
        name === "#space"
          ? SPACES
          : name === "#space/level"
            ? LEVELS
            : `${posix.join(path, "..", name).replace(/\.js$/, "")}.ts`;
      return [path, names.flatMap(([, name]) => resolve(name)).filter((to) => top === "assembly" || !BRIDGES.test(to))];
    }),
  );
}

function upwardImports(graph, top, layers) {
  const layerOf = (path) => (path.startsWith(`${top}/`) ? layers.indexOf(path.split("/")[1]) : -1);
  return [...graph].flatMap(([from, imports]) =>
    imports
      .filter((to) => !LEVELS.includes(to) && (layerOf(to) < 0 || layerOf(to) > layerOf(from)))
      .map((to) => `${from} > ${to}`),
  );
}

/** One cycle for each import that leads back to a file on the path of a depth-first search. */
function cyclesIn(graph) {
  const cycles = [];
  const done = new Set();
  const visit = (file, path) => {
    if (path.includes(file)) cycles.push([...path.slice(path.indexOf(file)), file].join(" > "));
    else if (!done.has(file)) {
      for (const imported of graph.get(file) ?? []) visit(imported, [...path, file]);
      done.add(file);
    }
  };
  for (const file of graph.keys()) visit(file, []);
  return cycles;
}

test.each(Object.entries(LAYERS))("in %s, a folder imports only from itself and those before it", (top, layers) => {
  expect(upwardImports(importGraph(top), top, layers)).toEqual([]);
});

test.each(Object.keys(LAYERS))("in %s, no file imports itself by way of others", (top) => {
  expect(cyclesIn(importGraph(top))).toEqual([]);
});

test("an import that closes a cycle through #space is reported by both checks", () => {
  for (const space of SPACES) {
    const graph = importGraph("assembly");
    graph.get(space).push("assembly/scene/world.ts");
    expect(upwardImports(graph, "assembly", LAYERS.assembly)).toEqual([`${space} > assembly/scene/world.ts`]);
    expect(cyclesIn(graph)).not.toEqual([]);
  }
});
