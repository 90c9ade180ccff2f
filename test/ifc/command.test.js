import { execFileSync } from "node:child_process";
import { gzipSync } from "node:zlib";
import { zipSync } from "fflate";
import { expect, test } from "vitest";
import { COMMAND, workspace } from "../cli/command.js";
import { blockFile } from "../step/step-writer.js";
import { bytesOf } from "../support/exchange-writer.js";
import { wallFile } from "./ifc-writer.js";

const { folder, write, runAll } = workspace();
const ifc = wallFile();
// web-ifc complains of this one.
ifc.element("IFCBEAM", "lost", [ifc.add("IFCSOLIDOFTOMORROW()")]);

const CORE = "http://schemas.microsoft.com/3dmanufacturing";
const THREE_MF = {
  "_rels/.rels": `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">
    <Relationship Id="a" Target="/3D/3dmodel.model" Type="${CORE}/2013/01/3dmodel"/></Relationships>`,
  "3D/3dmodel.model": `<model xmlns="${CORE}/core/2015/02"><resources><object id="1" name="Print"><mesh><vertices>
    <vertex x="0" y="0" z="0"/><vertex x="1" y="0" z="0"/><vertex x="0" y="1" z="0"/></vertices>
    <triangles><triangle v1="0" v2="1" v3="2"/></triangles></mesh></object></resources>
    <build><item objectid="1"/></build></model>`,
  "Metadata/source.step": blockFile().text,
};

test("the command tells IFC by content, zipped or not, and its JSON stays JSON", () => {
  const files = [
    ["Wall", ifc.bytes],
    ["Wall", gzipSync(`\ufeff/* A comment */${ifc.text}`)],
    ["Wall", zipSync({ "a.ifc": ifc.bytes })],
    ["Print", zipSync(Object.fromEntries(Object.entries(THREE_MF).map(([name, text]) => [name, bytesOf(text)])))],
  ];
  const results = runAll(...files.map(([, content], i) => ["inspect", "--json", write(`${i}.obj`, content)]));
  results.forEach(({ stdout, stderr }, i) => {
    expect(JSON.stringify(JSON.parse(stdout || "0")), stderr).toContain(`"name":"${files[i][0]}"`);
  });
});

test.skipIf(process.platform === "win32")("the command reads IFC from a pipe, and the peer prints nothing", () => {
  const script = 'cat "$0" | "$1" "$2" inspect --json /dev/stdin || [ $? = 1 ]';
  const options = { cwd: folder, encoding: "utf8", stdio: "pipe" };
  const stdout = execFileSync("sh", ["-c", script, write("piped.ifc", ifc.bytes), process.execPath, COMMAND], options);
  expect(JSON.stringify(JSON.parse(stdout))).toContain('"name":"Wall"');
});

test("the command warns of map conversions only where they differ", () => {
  const mapped = wallFile();
  mapped.mapConversion([5e5, 54e5, 0]);
  const [a, b] = [write("mapped.ifc", mapped.bytes), write("local.ifc", wallFile().bytes)];
  const [mixed, alike] = runAll(["clash", a, b], ["clash", a, a]);
  expect(mixed.stderr).toMatch(/may not line up.*mapped.ifc has a shift of \(500000, 5400000, 0\).*local.ifc has none/);
  expect(alike.stderr).toBe("");
});

test("a damaged or foreign file gives one line with its name and the cause, and status 2", () => {
  const files = [
    ["cut.ifc", ifc.bytes.subarray(0, 500), /cut short/],
    ["cut.ifc.gz", gzipSync(ifc.bytes).subarray(0, 300), /gzip/],
    ["cut.stpz", zipSync({ "a.stp": blockFile().bytes.subarray(0, 500) }), /STEP, line \d+: .*cut short/],
    ["tail.ifc", ifc.bytes.subarray(300), /its start.* is missing/],
    ["a.ifcxml", '<?xml version="1.0"?><ifcXML/>', /ifcXML/],
    ["two.ifczip", zipSync({ "a.ifc": ifc.bytes, "b.ifc": ifc.bytes }), /2 models/],
    ["none.ifczip", zipSync({ "a.txt": ifc.bytes }), /zip/i],
    ["empty.ifc", "", /empty/],
  ];
  runAll(...files.map(([name, content]) => ["inspect", write(name, content)])).forEach((result, i) => {
    const [name, , cause] = files[i];
    expect(result).toEqual({ status: 2, stdout: "", stderr: expect.stringMatching(`^carom: .*${name}: .*\n$`) });
    expect(result.stderr.replace(name, "")).toMatch(cause);
  });
});
