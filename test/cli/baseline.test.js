import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { boxMesh, cubeMesh } from "../support/meshes.js";
import { gltfOf, objOf, stlOf, workspace } from "./command.js";

const { folder, write, runAll } = workspace();
const wall = write("wall.obj", objOf({ wall: boxMesh([0, 0, 0.25], [100, 5, 0.5]) }));
/** Unit cubes, each given as [name, x, id]. They cross the wall, unless x is negative. */
const cubes = (file, ...parts) =>
  write(
    file,
    gltfOf(
      cubeMesh(0, 1),
      parts.map(([name, x, id]) => ({ name, translation: [x, 1, 0], extras: { id } })),
    ),
  );
const clash = (...args) => ["clash", ...args, "--json"];
const baseline = "baseline.json";
const saved = (args) => [...args, ">", baseline];
/** The results of the later runs, each with the first as its baseline. */
const since = (first, ...later) =>
  runAll(saved(clash(...first)), ...later.map((args) => clash(...args, "--baseline", baseline))).slice(1);
/** Each pair's status, with the x at which it starts. */
function statusesOf({ stdout }) {
  const { clashes, resolved } = JSON.parse(stdout);
  return [...clashes, ...resolved].map(({ status, bounds }) => `${Math.floor(bounds.min[0] + 0.001)} ${status}`).sort();
}

test("pairs are new, still there or resolved, in every output, and only new ones give status 1", () => {
  runAll(saved(clash(wall, cubes("pipes.gltf", ["a", 10], ["b", 20], ["c", 30], ["d", -9]))));
  cubes("pipes.gltf", ["d", 40], ["b", 25], ["a", -5]);
  const args = [wall, "pipes.gltf", "--baseline", baseline];
  const back = cubes("back.gltf", ["d", 40], ["b", 25], ["a", 10]);
  const [text, csv, json, same, again] = runAll(
    ["clash", ...args],
    ["clash", ...args, "--csv", "-"],
    saved(clash(...args)),
    clash(...args),
    clash(wall, back, "--baseline", baseline),
  );
  expect(json.status).toBe(1);
  expect(statusesOf(json)).toEqual(["10 resolved", "25 still", "30 resolved", "40 new"]);
  expect(JSON.parse(json.stdout).baseline).toEqual({ new: 1, still: 1, resolved: 2, untested: 0 });
  expect(text.stdout).toMatch(/^Status .*\nnew .*: d .*\nstill .*: b .*\nresolved .*: a .*\nresolved .*: c .*\n\n/);
  expect(text.stdout).toContain("1 new, 1 still there, 2 resolved.");
  const [header, ...rows] = csv.stdout
    .trim()
    .split("\r\n")
    .map((row) => row.split(","));
  expect(rows.map((row) => row[header.indexOf("status")]).sort()).toEqual(["new", "resolved", "resolved", "still"]);
  for (const row of rows) expect(row).toHaveLength(header.length);

  // The result is next week's baseline, in which a resolved pair is no longer there.
  expect([same.status, statusesOf(same)]).toEqual([0, ["25 still", "40 still"]]);
  expect([again.status, statusesOf(again)]).toEqual([1, ["10 new", "25 still", "40 still"]]);
});

test("ids count before names, whatever the files are called, in any order, and in another file", () => {
  const first = cubes("v1.gltf", ["a", 10, "A"], ["b", 20, "B"], ["c", 30, "C"]);
  const renamed = cubes("v2.gltf", ["b", 20, "other"], ["renamed", 15, "A"], ["c", 30]);
  const frame = cubes("frame.gltf", ["x", 10, "X"]);
  const merged = cubes("merged.gltf", ["a", 10, "A"], ["x", 10, "X"]);
  const [, result, , inOne] = runAll(
    saved(clash(wall, first)),
    clash(renamed, wall, "--baseline", baseline),
    saved(clash(frame, first)),
    clash(merged, "--baseline", baseline),
  );
  expect(statusesOf(result)).toEqual(["15 still", "20 new", "20 resolved", "30 still"]);
  expect(JSON.parse(result.stdout).resolved[0]).toMatchObject({ b: { file: renamed, id: "B" } });
  expect(statusesOf(inOne)).toEqual(["10 still"]);
});

test.each([
  ["names", undefined],
  ["ids", "same"],
])("where %s repeat, the place tells the pairs apart, and then the index", (_, id) => {
  const bolts = (file, ...xs) => cubes(file, ...xs.map((x) => ["bolt", x, id]));
  const variants = [
    [[20, 30], "10 resolved,20 still,30 still"],
    [[50, 10, 20.25, 30], "10 still,20 still,30 still,50 new"],
    [[30, 20, -5, 60], "10 resolved,20 still,30 still,60 new"],
    [[10, 70, 30], "10 still,30 still,70 still"],
    [[30], "10 resolved,20 resolved,30 still"],
  ];
  const results = since(
    [wall, bolts("bolts.gltf", 10, 20, 30)],
    ...variants.map(([xs], i) => [bolts(`bolts-${i}.gltf`, ...xs), wall]),
  );
  expect(results.map((result) => statusesOf(result).join())).toEqual(variants.map(([, expected]) => expected));
});

test("files without names for their parts are known by their own name, or else by the place", () => {
  const pin = (file, x) => write(file, stlOf(boxMesh([x, 1, 0], [x + 1, 2, 1])));
  mkdirSync(join(folder, "later"));
  const [result] = since(
    [wall, pin("one.stl", 10), pin("two.stl", 20)],
    [pin("other.stl", 50), pin("2.stl", 20), pin("later/one.stl", -5), wall],
  );
  expect(statusesOf(result)).toEqual(["10 resolved", "20 still", "50 new"]);
});

test("a pair that is not tested is not resolved, and other settings give a warning", () => {
  const files = [wall, cubes("ducts.gltf", ["a", -9], ["b", -8.5], ["c", -1.25]), cubes("trays.gltf", ["t", 50])];
  const runs = [
    [wall, files[1], "--clearance", "0.5"],
    [wall, files[1], cubes("lamps.gltf", ["lamp", -50]), "--clearance", "0.5"],
    [...files, "--clearance", "0.5", "--between"],
    [...files, "--tolerance", "0.01"],
  ];
  const results = since([...files, "--clearance", "0.5"], ...runs);
  for (const { stdout } of results)
    expect(JSON.parse(stdout).baseline).toEqual({ new: 0, still: 2, resolved: 0, untested: 1 });
  expect(results[0].stderr).not.toContain("settings");
  expect(results[2].stderr).toContain("other settings: --between was off and is on\n");
  expect(results[3].stderr).toContain("--tolerance was the default and is 0.01, --clearance was 0.5 and is 0\n");
});

test("a baseline may be of the last release, have touching pairs, or be saved by PowerShell", () => {
  const files = [wall, cubes("Tür.gltf", ["Tür", 10, "A"], ["flush", -1], ["gone", 30])];
  const text = runAll(clash(...files, "--touching"))[0].stdout;
  const { clashes, counts } = JSON.parse(text);
  const partOf = ({ file, index, name }) => ({ file: `C:\\jobs\\${file}`, index, name });
  const released = {
    ...{
      files: files.map((file) => `C:\\jobs\\${file}`),
      partCount: 4,
      tolerance: null,
      clearance: 0,
      counts,
      warnings: [],
    },
    clashes: clashes.map(({ relation, depth, distance, a, b, pointA, pointB, open }) => {
      return { relation, depth, distance, a: partOf(a), b: partOf(b), pointA, pointB, open };
    }),
  };
  const marked = `\ufeff${text.replaceAll("\n", "\r\n")}`;
  const forms = [
    text,
    JSON.stringify(released),
    marked,
    Buffer.from(marked, "utf16le"),
    Buffer.from(marked, "utf16le").swap16(),
  ];
  cubes("Tür.gltf", ["Tür".normalize("NFD"), 10, "A"], ["flush", -0.5]);
  for (const { stdout, stderr } of runAll(
    ...forms.map((form, i) => clash(...files, "--baseline", write(`${i}.json`, form))),
  )) {
    expect(JSON.parse(stdout).baseline).toEqual({ new: 1, still: 1, resolved: 1, untested: 0 });
    expect(stderr).not.toContain("settings");
  }
});

test("a baseline that is empty, damaged or foreign is refused in one line, before the models are read", () => {
  const faults = [
    ["", "it is empty. If the output is redirected to it"],
    ['{"clashes": [', "it is no JSON, or is cut short"],
    ["null", "clashes is missing"],
    ['{"files": [], "warnings": []}', "clashes is missing"],
    ['{"clashes": [{"relation": "same", "a": {"file": 1}}]}', "clashes[0].a.file is wrong"],
  ];
  const results = runAll(
    ...faults.map(([text], i) => clash("missing.obj", "--baseline", write(`bad-${i}.json`, text))),
  );
  for (const [i, result] of results.entries()) {
    expect(result).toEqual({ status: 2, stdout: "", stderr: expect.stringMatching(/^carom: .+\n$/) });
    expect(result.stderr).toContain(`baseline bad-${i}.json: `);
    expect(result.stderr).toContain(faults[i][1]);
  }
});
