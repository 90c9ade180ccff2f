import { spawnSync } from "node:child_process";
import { chmodSync, linkSync, lstatSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cubeMesh } from "../support/meshes.js";
import { COMMAND, gltfOf, objOf, workspace } from "./command.js";
import { BUILDING } from "./scenes.js";

const { folder, read, write, runAll } = workspace();
const building = write("building.obj", objOf(BUILDING));
const pairsOf = ({ stdout }) =>
  JSON.parse(stdout).clashes.map(({ a, relation, b }) => `${a.name} ${relation} ${b.name}`);

test("clashes come worst first, and touching pairs are counted, or listed on request", () => {
  const clash = (...args) => ["clash", building, "--clearance", "0.3", ...args];
  const [plain, all, pooled, tolerant, text] = runAll(
    clash("--json"),
    clash("--json", "--touching"),
    clash("--json", "--touching", "--threads", "2"),
    clash("--json", "--tolerance", "0.05"),
    clash(),
  );
  const { clashes, counts } = JSON.parse(all.stdout);
  const overlaps = ["neighbour crossing duct", "slab same copy", "wall contains sensor", "wall crossing bracket"];
  expect(pairsOf(all).slice(0, 4).sort()).toEqual(overlaps);
  expect(pairsOf(all).slice(3)).toEqual(["wall crossing bracket", "wall near shelf", "wall touching neighbour"]);
  const depths = clashes.map(({ depth }) => depth);
  expect(depths).toEqual(depths.toSorted((a, b) => b - a));
  expect(clashes[4]).toMatchObject({ distance: 0.25, b: { file: building, index: 1 }, open: false });
  expect(counts).toEqual({ crossing: 2, inside: 0, contains: 1, same: 1, near: 1, touching: 1 });
  expect(JSON.parse(plain.stdout)).toMatchObject({ counts, clashes: clashes.slice(0, 5) });
  expect(pooled).toEqual(all);
  expect(JSON.parse(tolerant.stdout)).toMatchObject({ tolerance: 0.05, counts: { crossing: 1, touching: 2 } });
  expect(text).toMatchObject({ status: 1, stderr: "" });
  expect(text.stdout).toMatch(/\nnear +0.25 +wall +shelf .*\n\n5 clashes .* among 8 parts. 1 touching pair/);
});

test("parts of different files are tested against each other, and touching alone is no finding", () => {
  const files = ["wall", "neighbour"].map((name) => write(`${name}.obj`, objOf({ [name]: BUILDING[name] })));
  const [{ status, stdout }] = runAll(["clash", ...files, "--touching"]);
  expect(status).toBe(0);
  expect(stdout).toMatch(/touching +0 +wall.obj: wall +neighbour.obj: neighbour/);
});

test("names stay text on a terminal and in a spreadsheet, and whole in JSON", () => {
  const names = ['=1+2,"x"', "\t@sum", "-3;+4\n=5", "\x1b[2J\x9b\u202eÖl"];
  const nodes = names.map((name, i) => ({ name, translation: [0, 0, [0, 0.5, 9, 9.9][i]] }));
  write("names.gltf", gltfOf(cubeMesh(0, 1), nodes));
  const clash = (...args) => ["clash", "names.gltf", ...args];
  const [text, json, printed] = runAll(clash("--csv", "names.csv"), clash("--json"), clash("--csv", "-"));
  expect(text.stdout).toContain("\\u001b[2J\\u009b\\u202eÖl");
  for (const { stdout } of [text, json]) expect(stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
  expect(JSON.parse(json.stdout).clashes.flatMap(({ a, b }) => [a.name, b.name])).toEqual(names);
  const rows = read("names.csv").split("\r\n");
  expect(rows).toHaveLength(4);
  expect(rows[0]).toMatch(/^\ufeffrelation,depth,distance,file_a,index_a,name_a,file_b,index_b,name_b,x_a,/);
  expect(rows[1]).toContain(`,0,"names.gltf",0,"'=1+2,""x""","names.gltf",1,"' @sum",`);
  expect(rows[2]).toContain(`"'-3;'+4 =5"`);
  expect(printed.stdout).toBe(read("names.csv"));
});

test("an error is one line with status 2, and leaves every file as it was", () => {
  write("old.csv", "");
  write("cut.obj", "v 0 0 0\nv 1 0 0\nf 1 2 9\n");
  mkdirSync(join(folder, "sub"));
  linkSync(join(folder, building), join(folder, "alias.csv"));
  const faults = [
    [[], "name a command"],
    [["clsh"], "unknown command 'clsh' (Did you mean clash?)"],
    [["inspect"], "missing required argument"],
    [["inspect", "no\nsuch.stl"], "no\\u000asuch.stl"],
    [["inspect", "sub"], "sub"],
    [["clash", building, "cut.obj", "--csv", "old.csv", "--html", "new.html"], "cut.obj: OBJ, line 3"],
    [["clash", building, "--tolerance", "-1"], "a length of 0 or more"],
    [["clash", building, "--clearance", "0,5"], "a length of 0 or more"],
    [["clash", building, "--threads", "1.5"], "a whole number"],
    // The output is refused before the input is read.
    [["clash", "cut.obj", "--csv", "nowhere/out.csv"], "cannot write nowhere/out.csv: no such file or directory"],
    [["clash", "cut.obj", "--csv", "x".repeat(256)], "name too long"],
    [["clash", "cut.obj", "--html", "sub"], "it is a folder"],
    [["clash", building, "--csv", "alias.csv"], "it is one of the inputs"],
    [["clash", "--html", "cut.obj", building], "the name of a model file"],
    [["clash", building, "--csv", "out", "--html", "sub/../out"], "the same file"],
    [["clash", building, "--csv", "-", "--json"], "only one of"],
    [["sweep", building, building], "--by"],
    [["sweep", building, building, "--by", "1,,0"], "three numbers"],
    [["sweep", building, building, "--by", "0,0,0"], "no move"],
  ];
  const before = readdirSync(folder);
  for (const [i, result] of runAll(...faults.map(([args]) => args)).entries()) {
    expect(result).toEqual({ status: 2, stdout: "", stderr: expect.stringMatching(/^carom: .+\n$/) });
    expect(result.stderr).toContain(faults[i][1]);
  }
  expect(readdirSync(folder)).toEqual(before);
  expect(read("old.csv")).toBe("");
  expect(read(building)).toBe(objOf(BUILDING));
});

test.skipIf(process.platform === "win32")(
  "an output replaces the file behind a link, and leaves no temporary file",
  () => {
    symlinkSync(write("target.csv", ""), join(folder, "link.csv"));
    chmodSync(join(folder, "target.csv"), 0o600);
    const before = readdirSync(folder);
    runAll(["clash", building, "--csv", "link.csv"]);
    expect(read("target.csv")).toContain('"bracket"');
    expect(lstatSync(join(folder, "link.csv")).isSymbolicLink()).toBe(true);
    expect(lstatSync(join(folder, "target.csv")).mode & 0o777).toBe(0o600);
    expect(readdirSync(folder)).toEqual(before);
  },
);

test.skipIf(process.platform === "win32")("when the room runs out in one output, both stay as they were", () => {
  const outputs = ["--csv", write("kept.csv", ""), "--html", write("kept.html", "")];
  const before = readdirSync(folder);
  // The limit on a file's size lets the CSV through, and cuts the page short as a full disk would.
  const limited = ["-c", 'ulimit -f 64 && exec "$@"', "sh", process.execPath, COMMAND, "clash", building, ...outputs];
  const { status, stderr } = spawnSync("sh", limited, { cwd: folder, encoding: "utf8" });
  expect({ status, stderr }).toEqual({ status: 2, stderr: "carom: cannot write kept.html: file too large\n" });
  expect([read("kept.csv"), read("kept.html")]).toEqual(["", ""]);
  expect(readdirSync(folder)).toEqual(before);
});
