import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cubeMesh } from "../support/meshes.js";
import { COMMAND, gltfOf, objOf, workspace } from "./command.js";

const { folder, read, write, runAll } = workspace();
const at = (name) => join(folder, name);
const model = write("b.obj", objOf({ a: cubeMesh(0, 2), b: cubeMesh(1, 3) }));
const unixTest = test.skipIf(process.platform === "win32");
const COLUMNS = "relation,depth,distance,file_a,index_a,name_a,file_b,index_b,name_b,x_a,y_a,z_a,x_b,y_b,z_b,open";

unixTest("a file that is no report of that kind is refused by any path, before a model is read", () => {
  const gltf = JSON.parse(gltfOf(cubeMesh(0, 1), [{}]));
  write("geo.dat", Buffer.from(gltf.buffers[0].uri.split(",")[1], "base64"));
  gltf.buffers[0].uri = "geo.dat";
  write("geo.gltf", JSON.stringify(gltf));
  write("b.blend", "BLENDER");
  write("list.csv", `\ufeff${COLUMNS}\r\n`);
  write("notes.csv", `\ufeff${COLUMNS},notes\r\n`);
  write("mine.html", '<!doctype html>\n<html lang="en">\n<title>Clash report</title>\n<style>');
  fs.mkdirSync(at("deep/er"), { recursive: true });
  write("deep/kept", "kept");
  fs.symlinkSync("deep/er", at("down"));
  fs.symlinkSync("b.blend", at("soft"));
  fs.symlinkSync("new", at("dangling"));
  fs.linkSync(at("b.blend"), at("hard"));
  fs.linkSync(at(write("empty", "")), at("twin"));
  const foreign = ["b.blend", "soft", "hard", "down/../kept", "list.csv", "mine.html"];
  const faults = [
    ...foreign.map((name) => [["--html", name, "missing.obj"], "is no HTML report"]),
    [["--csv", "geo.dat", "geo.gltf"], "is no CSV report"],
    [["--csv", "notes.csv", model], "is no CSV report"],
    [["--csv", "empty", "--html", "twin", model], "the same file"],
    [["--csv", "dangling", "--html", "new", model], "the same file"],
    [["--bcf", "b.ifczip", model], "the name of a model file"],
    [[model, "--csv", "--json"], "a file's name"],
  ];
  const state = () => [fs.readdirSync(folder), [...foreign.slice(4), "b.blend", "deep/kept", "geo.dat"].map(read)];
  const before = state();
  for (const [i, result] of runAll(...faults.map(([args]) => ["clash", ...args])).entries()) {
    expect(result).toEqual({ status: 2, stdout: "", stderr: expect.stringContaining(faults[i][1]) });
  }
  expect(state()).toEqual(before);
});

unixTest("an earlier report is replaced, and keeps its mode", () => {
  fs.chmodSync(at(write("r.csv", `\ufeff${COLUMNS}\r\n`)), 0o664);
  const run = (tolerance) => ["clash", model, "--csv", "r.csv", "--html", "r.html", "--tolerance", tolerance];
  for (const result of runAll(run("0.25"), run("0.125"))) expect(result).toMatchObject({ status: 1, stderr: "" });
  expect(read("r.csv")).toMatch(/,open,tolerance,.*\r\n.*,false,0.125,.*\r\n$/);
  expect(read("r.html")).toContain("Tolerance 0.125.");
  expect(fs.statSync(at("r.csv")).mode & 0o777).toBe(0o664);
});

unixTest("/dev/stdout appends to the log that the shell opened", () => {
  const log = fs.openSync(at(write("log.txt", "earlier\n")), "a");
  spawnSync(process.execPath, [COMMAND, "clash", model, "--csv", "/dev/stdout"], { cwd: folder, stdio: [0, log, log] });
  fs.closeSync(log);
  expect(read("log.txt")).toMatch(/^earlier\n\ufeffrelation,.*1 clash/s);
});
