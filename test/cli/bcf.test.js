import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { unzipSync, zipSync } from "fflate";
import { SaxesParser } from "saxes";
import { expect, test } from "vitest";
import { boxMesh, cubeMesh } from "../support/meshes.js";
import { gltfOf, objOf, workspace } from "./command.js";

const { folder, write, runAll } = workspace();
const bytesOf = (name) => readFileSync(join(folder, name));
const guid = (letter) => `0${letter.repeat(19)}$_`;
/** Unit cubes, each given as [name, x, id]. */
const cubes = (file, ...parts) =>
  write(
    file,
    gltfOf(
      cubeMesh(0, 1),
      parts.map(([name, x, id]) => ({ name, translation: [x, 2, 3], extras: { id } })),
    ),
  );

/** A list of the elements for each tag, with their attributes and text. It throws unless the XML is well formed. */
function elementsOf(bytes) {
  const elements = {};
  const open = [];
  const parser = new SaxesParser();
  parser.on("opentag", ({ name, attributes }) => {
    elements[name] ??= [];
    open.push({ ...attributes, text: "" });
    elements[name].push(open.at(-1));
  });
  parser.on("text", (text) => open.length > 0 && Object.assign(open.at(-1), { text }));
  parser.on("closetag", () => open.pop());
  parser.write(new TextDecoder("utf-8", { fatal: true }).decode(bytes)).close();
  return elements;
}

function topicsOf(name) {
  const entries = unzipSync(bytesOf(name));
  expect(elementsOf(entries["bcf.version"]).Version[0].VersionId).toBe("2.1");
  return Object.keys(entries)
    .filter((path) => path.endsWith("/"))
    .map((path) => {
      const [markup, view] = ["markup.bcf", "viewpoint.bcfv"].map((file) => elementsOf(entries[path + file]));
      expect(`${markup.Topic[0].Guid}/`).toBe(path);
      expect(markup.Viewpoints[0].Guid).toBe(view.VisualizationInfo[0].Guid);
      return { ...markup.Topic[0], markup, view };
    });
}

test("a topic selects and colours its two parts, and looks at their overlap in metres with z up", () => {
  const file = cubes("pair.gltf", ["a", 10, guid("A")], ["b", 10.5, "no IFC GUID"], ["touching", 9]);
  runAll(["clash", file, "--touching", "--bcf", "m.bcf"], ["clash", file, "--unit", `${file}=mm`, "--bcf", "mm.bcf"]);
  for (const [name, scale] of Object.entries({ "m.bcf": 1, "mm.bcf": 0.001 })) {
    const [{ TopicStatus, view }, ...others] = topicsOf(name);
    expect([TopicStatus, others]).toEqual(["Open", []]);
    expect(view.Component.map(({ IfcGuid }) => IfcGuid)).toEqual([guid("A"), undefined, guid("A"), undefined]);
    expect(view.AuthoringToolId[0].text).toBe("no IFC GUID");
    expect(new Set(view.Color.map(({ Color }) => Color)).size).toBe(2);
    const [eye, direction, up] = [0, 1, 2].map((i) => ["X", "Y", "Z"].map((axis) => Number(view[axis][i].text)));
    const toCentre = [10.75, -3.5, 2.5].map((value, axis) => value - eye[axis] / scale);
    const distance = Math.hypot(...toCentre);
    for (const axis of [0, 1, 2]) expect(toCentre[axis] / distance).toBeCloseTo(direction[axis], 2);
    expect(distance).toBeGreaterThan(1.5);
    expect(distance).toBeLessThan(6);
    expect(up[2]).toBeGreaterThan(0);
    expect(up.reduce((sum, value, axis) => sum + value * direction[axis], 0)).toBeCloseTo(0, 12);
  }
});

test("a pair keeps its GUID in any order and among other clashes, also where names repeat", () => {
  const slab = write("slab.obj", objOf({ slab: boxMesh([0, 0, 3.25], [99, 9, 3.5]) }));
  const parts = [
    ["a", 10, guid("A")],
    ["b", 20],
    ["bolt", 30],
    ["bolt", 40],
  ];
  const later = [["bolt", 50], ...parts.slice(1).reverse(), ["renamed", 10.25, guid("A")]];
  const results = runAll(
    ["clash", slab, cubes("first.gltf", ...parts), "--json", "--bcf", "first.bcf", ">", "first.json"],
    ["clash", cubes("later.gltf", ...later), slab, "--json"],
    ["clash", slab, cubes("twins.gltf", parts[2], parts[2], parts[2]), "--json"],
    [
      "clash",
      slab,
      cubes("moved.gltf", parts[0], ["b", -5], ["bolt", 31], parts[3]),
      "--baseline",
      "first.json",
      "--bcf",
      "moved.bcf",
    ],
  );
  const [first, second, twins] = results.slice(0, 3).map(({ stdout }) =>
    JSON.parse(stdout)
      .clashes.sort((x, y) => x.pointA[0] - y.pointA[0])
      .map(({ topic }) => topic),
  );
  expect(second.slice(0, 4)).toEqual(first);
  expect([new Set(second).size, new Set(twins).size]).toEqual([5, 6]);
  expect(
    topicsOf("first.bcf")
      .map(({ Guid }) => Guid)
      .sort(),
  ).toEqual(first.toSorted());

  // A baseline hands on the GUID of a bolt that has moved, and a resolved pair's topic is closed.
  const statuses = Object.fromEntries(topicsOf("moved.bcf").map(({ Guid, TopicStatus }) => [Guid, TopicStatus]));
  expect(first.map((topic) => statuses[topic])).toEqual(["Open", "Closed", "Open", "Open"]);
});

test("names stay text, and characters that XML forbids are replaced", () => {
  const markup = `</Title><x a="1">&amp; ']]> 墙 😀`;
  runAll(["clash", cubes("names.gltf", [markup, 0], ["a\0\x1b\ud800\uffffb", 0.5]), "--bcf", "names.bcf"]);
  const [topic] = topicsOf("names.bcf");
  expect(topic.markup.Title[0].text).toBe(`${markup} and a${"\ufffd".repeat(4)}b (crossing)`);
  expect(topic.view.AuthoringToolId[0].text).toBe(markup);
});

test("files of one name are told apart by their numbers, and not by the author's folders", () => {
  const files = ["secret", "private"].map((name, i) => {
    mkdirSync(join(folder, name));
    return cubes(`${name}/model.gltf`, ["a", i / 2], ["b", 10 + i / 2]);
  });
  runAll(["clash", ...files, "--json", ">", "folders.json"]);
  cubes(files[1], ["a", 0.5]);
  runAll(["clash", ...files, "--baseline", "folders.json", "--bcf", "folders.bcf"]);
  const topics = topicsOf("folders.bcf");
  expect(topics.map(({ markup }) => markup.Title[0].text)).toEqual(
    ["a", "b"].map((name) => `model.gltf (file 1): ${name} and model.gltf (file 2): ${name} (crossing)`),
  );
  expect(topics[0].markup.Filename.map(({ text }) => text)).toEqual(["model.gltf", "model.gltf"]);
  expect(JSON.stringify(topics)).not.toMatch(/secret|private/);
});

test("only a BCF file that carom wrote is replaced, and an unknown unit gives a warning", () => {
  const file = write("plain.obj", objOf({ a: cubeMesh(0, 2), b: cubeMesh(1, 3) }));
  const [first, second] = runAll(
    ["clash", file, "--bcf", "own.bcf"],
    ["clash", file, "--bcf", "own.bcf", "--unit", "m", "--up", "z"],
  );
  expect(first.stderr).toMatch(/warning: the BCF's cameras .* give --unit and --up\n/);
  expect(second).toMatchObject({ status: 1, stderr: "" });
  const saved = Buffer.from(zipSync(unzipSync(bytesOf("own.bcf"))));
  const [foreign, twice] = runAll(
    ["clash", file, "--bcf", write("saved.bcf", saved)],
    ["clash", file, "--bcf", "x", "--csv", "x"],
  );
  expect(foreign).toMatchObject({ status: 2, stderr: expect.stringContaining("is no BCF file of carom's") });
  expect(bytesOf("saved.bcf")).toEqual(saved);
  expect(twice.stderr).toContain("--csv and --bcf name the same file");
});
