import { mergeParts, readModel } from "carom/io";
import { expect, test } from "vitest";
import { sphereMesh } from "../support/meshes.js";
import { repeat } from "../support/vectors.js";
import { fileOf, instancing } from "./gltf-files.js";
import { BINARY_WRITERS, pyramid, TEXT_WRITERS } from "./writers.js";

test("a glTF is in metres with y up, and the formats that do not tell have neither field", async () => {
  expect(await readModel(fileOf(sphereMesh(0)).glb())).toMatchObject({ unit: 1, up: "y" });
  for (const [, write] of [...TEXT_WRITERS, ...BINARY_WRITERS])
    expect(Object.keys(await readModel(write(pyramid("a")))).sort()).toEqual(["parts", "warnings"]);
});

test.each([
  [{ id: "c", GlobalId: "b", guid: "a" }, "a"],
  [{ id: "c", GlobalId: "b", guid: "" }, "b"],
  [{ id: 0, guid: { value: "a" } }, "0"],
  ["id", undefined],
  [null, undefined],
])("a glTF node with the extras %j has the id %s", async (extras, id) => {
  expect((await readModel(fileOf(sphereMesh(0), { extras }).glb())).parts[0].id).toBe(id);
});

test("instanced, flattened and merged parts of a glTF keep their ids and their named ancestors", async () => {
  const file = fileOf(sphereMesh(0), { extras: { id: "flat" }, scale: [1, 0, 1] });
  const extensions = instancing({ TRANSLATION: file.floats([0, 0, 0, 5, 0, 0]) });
  file.node({ mesh: 0, name: "bolt", extras: { id: "many" }, extensions });
  file.node({ children: [0, 1] });
  file.node({ mesh: 0, name: "frame", children: [2] });
  file.node({ name: "storey", children: [3], extras: { id: "outer" } });
  const model = await readModel(file.glb());
  mergeParts(model);
  expect(model.parts.map(({ id, path }) => [id, path])).toEqual([
    [undefined, ["storey"]],
    ...["flat", "many", "many"].map((id) => [id, ["storey", "frame"]]),
  ]);
});

test("the paths of a deep glTF keep the outermost 64 names, in 65 arrays", async () => {
  const file = fileOf(sphereMesh(0));
  for (let i = 1; i <= 2000; i++) file.node({ mesh: 0, name: `${2000 - i}`, children: [i - 1] });
  const paths = (await readModel(file.glb())).parts.map(({ path }) => path);
  expect([paths.at(-1), new Set(paths).size]).toEqual([repeat(64, String), 65]);
});

test("an OBJ group has its object as its path", async () => {
  const triangle = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf -3 -2 -1\n";
  const { parts } = await readModel(["g loose", "o door", "g handle"].map((line) => `${line}\n${triangle}`).join(""));
  expect(parts.map(({ name, path }) => [name, path])).toEqual([
    ["loose", undefined],
    ["door", undefined],
    ["handle", ["door"]],
  ]);
});
