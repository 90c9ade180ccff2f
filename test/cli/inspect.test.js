import { expect, test } from "vitest";
import { cubeMesh, gridMesh, joined, soupOf } from "../support/meshes.js";
import { gltfOf, objOf, stlOf, workspace } from "./command.js";

const { write, runAll } = workspace();

test("each flaw is counted in its part, alike on one thread and on two", () => {
  const parts = {
    sound: cubeMesh(0, 1),
    // biome-ignore format: a triangle a line
    slivers: soupOf([
      [[0, 0, 0], [1, 2, 3], [2, 4, 6]],
      [[5, 0, 0], [5, 0, 0], [6, 1, 0]],
      // This one has an area, which f64 products round away.
      [[0, 0, -3], [2 ** 27 + 1, 2 ** 27, -3], [2 ** 27, 2 ** 27 - 1, -3]],
    ]),
    // biome-ignore format: a triangle a line
    pierced: joined(cubeMesh(0, 1), soupOf([
      [[0.7, 0.2, 0.5], [0.7, 0.2, 2], [0.8, 0.2, 2]],
    ])),
  };
  write("parts.obj", objOf(parts));
  const inspect = (...args) => ["inspect", "parts.obj", ...args];
  const [json, pooled, text] = runAll(inspect("--json"), inspect("--json", "--threads", "2"), inspect());
  expect(JSON.parse(json.stdout).files).toMatchObject([
    {
      file: "parts.obj",
      triangles: 28,
      closed: false,
      solid: false,
      degenerateTriangles: 2,
      selfIntersections: 1,
      truncated: false,
      bounds: { min: [0, 0, -3], max: [2 ** 27 + 1, 2 ** 27, 6] },
      parts: [
        {
          index: 0,
          name: "sound",
          triangles: 12,
          closed: true,
          solid: true,
          degenerateTriangles: 0,
          selfIntersections: 0,
        },
        { index: 1, name: "slivers", triangles: 3, closed: false, degenerateTriangles: 2, selfIntersections: 0 },
        { index: 2, name: "pierced", triangles: 13, closed: false, degenerateTriangles: 0, selfIntersections: 1 },
      ],
    },
  ]);
  expect(pooled).toEqual(json);
  expect(text).toMatchObject({ status: 1, stderr: "" });
  expect(text.stdout).toMatch(/\npierced +13 +yes +0 +1\n\nFlaws in 2 parts.\n$/);
});

test("instances are measured where they stand, and a flat or hidden one or an empty file does not stop the run", () => {
  const nodes = [
    { translation: [10, 0, 0], scale: [2, 1, -1] },
    { scale: [0, 0, 0] },
    { scale: [1, 0, 1] },
    { translation: [20, 0, 0], scale: [1, 1e-40, 1] },
  ];
  write("nodes.gltf", gltfOf(cubeMesh(0, 1), nodes));
  write("cube.stl", stlOf(cubeMesh(0, 1)));
  write("empty.stl", "solid nothing\nendsolid nothing\n");
  const [json, sound, clash] = runAll(
    ["inspect", "nodes.gltf", "empty.stl", "--json"],
    ["inspect", "cube.stl"],
    ["clash", "nodes.gltf", "empty.stl", "cube.stl", "--json"],
  );
  const { files, warnings } = JSON.parse(json.stdout);
  expect(files[0].parts.map(({ bounds }) => bounds)).toEqual([
    { min: [10, 0, -1], max: [12, 1, 0] },
    { min: [0, 0, 0], max: [1, 0, 1] },
    { min: [20, 0, 0], max: [21, 1e-40, 1] },
  ]);
  expect(files[1]).toMatchObject({ triangles: 0, bounds: null, parts: [] });
  expect(warnings.join("\n")).toMatch(/part #1 is left out/);
  expect(json.stderr).toBe(warnings.map((warning) => `carom: warning: ${warning}\n`).join(""));
  expect(sound).toMatchObject({ status: 0, stdout: expect.stringMatching(/^cube.stl: 1 part, 12 triangles\n/) });
  expect(JSON.parse(clash.stdout)).toMatchObject({ partCount: 4, counts: { touching: 1 }, clashes: [] });
});

test("a table lines up by the columns that a name takes on a terminal", () => {
  const names = ["墙壁墙壁", "de\u0301cor", "wall"];
  const nodes = names.map((name) => ({ name }));
  const [{ stdout }] = runAll(["inspect", write("wide.gltf", gltfOf(cubeMesh(0, 1), nodes))]);
  expect(stdout.split("\n").slice(3, 7)).toEqual([
    "Part      Triangles  Solid  Degenerate  Self-intersections",
    "墙壁墙壁         12  yes             0                   0",
    "de\u0301cor            12  yes             0                   0",
    "wall             12  yes             0                   0",
  ]);
});

test("a large part is measured to its last vertex and triangle", () => {
  const sliver = soupOf([[0, 1, 2].map((x) => [x, 0, 7])]);
  const [{ stdout }] = runAll(["inspect", write("large.obj", objOf({ all: joined(gridMesh(100), sliver) })), "--json"]);
  expect(JSON.parse(stdout).files).toMatchObject([{ degenerateTriangles: 1, bounds: { max: [100, 100, 7] } }]);
});
