import { spawnSync } from "node:child_process";
import { beforeAll, expect, test } from "vitest";
import { guidOf, IfcWriter } from "../ifc/ifc-writer.js";
import { boxMesh, meshOf } from "../support/meshes.js";
import { seededRandom } from "../support/random.js";
import { chunks, repeat } from "../support/vectors.js";
import { COMMAND, objOf, workspace } from "./command.js";

const { folder, read, write, runAll } = workspace();
const clash = (...args) => ["clash", ...args, "--json"];
const jsonOf = ({ stdout }) => JSON.parse(stdout);

test("--between finds the pairs of different files, for any number of files, with the overlaps' volumes", () => {
  const random = seededRandom(20);
  const boxes = repeat(4, (file) =>
    repeat([20, 6, 1, 6][file], (index) => ({ file, index, min: repeat(3, () => random.between(0, 3.5)) })),
  );
  const files = boxes.map((own, i) =>
    write(
      `${i}.obj`,
      objOf({
        ...own.map(({ min }) =>
          boxMesh(
            min,
            min.map((least) => least + 1),
          ),
        ),
      }),
    ),
  );
  const all = boxes.flat();
  const expected = all
    .flatMap((a, i) => all.slice(i + 1).map((b) => ({ a, b, sides: a.min.map((x, k) => 1 - Math.abs(x - b.min[k])) })))
    .filter(({ sides }) => sides.every((side) => side > 0));
  const across = expected.filter(({ a, b }) => a.file !== b.file);
  const within = expected.length - across.length;
  const [between, pooled, both, text, one] = runAll(
    clash(...files, "--between"),
    clash(...files, "--between", "--threads", "2"),
    clash(...files),
    ["clash", ...files],
    ["clash", files[0], "--between"],
  );
  const volumes = new Map(
    jsonOf(between).clashes.map(({ a, b, volume }) => [[a.file, a.index, b.file, b.index].join(), volume]),
  );
  expect([jsonOf(between).clashes.length, within > 0]).toEqual([across.length, true]);
  for (const { a, b, sides } of across) {
    expect(volumes.get([files[a.file], a.index, files[b.file], b.index].join())).toBeCloseTo(
      sides[0] * sides[1] * sides[2],
      12,
    );
  }
  expect(pooled).toEqual(between);
  expect(jsonOf(both).clashes.filter((found) => found.between)).toEqual(jsonOf(between).clashes);
  expect(jsonOf(both)).toMatchObject({
    countsBetween: { crossing: across.length },
    countsWithin: { crossing: within },
  });
  expect(text.stdout).toContain(`33 parts: ${across.length} between files, ${within} within a file.`);
  expect(one).toMatchObject({ status: 2, stderr: "carom: --between needs two files or more\n" });
});

test("a volume that takes too long is left out, and the others are measured", () => {
  const parts = [0, 1, 10, 11.5].map((x) => boxMesh([x, 0, 0], [x + 2, 1, x < 10 ? 1 : 0.5]));
  // The first piece of work under a time limit never ends.
  const hurry = `import { Script } from "node:vm";
    const { runInContext } = Script.prototype;
    Script.prototype.runInContext = function (context) {
      Script.prototype.runInContext = runInContext;
      return new Script("for (;;);").runInContext(context, { timeout: 1 });
    };`;
  const args = ["--import", `./${write("hurry.mjs", hurry)}`, COMMAND, ...clash(write("two.obj", objOf({ ...parts })))];
  const { clashes, warnings } = jsonOf(spawnSync(process.execPath, args, { cwd: folder, encoding: "utf8" }));
  expect(clashes.map(({ volume }) => volume)).toEqual([null, expect.closeTo(0.25, 12)]);
  expect(warnings).toEqual([
    expect.stringContaining("the volume is missing for 1 overlap, first for 0 and 1: it takes over"),
  ]);
});

/** Its parts all cross each other. */
const ifc = new IfcWriter();
const types = ["IFCWALL", "IFCWALLSTANDARDCASE", "IFCPIPESEGMENT", "IFCMECHANICALFASTENER"];
const elements = types.map((type, i) => ifc.element(type, `=${i}`, [ifc.box([1, 1, 1], [i / 8, i / 8, i / 8])]));
ifc.contain(ifc.place("IFCBUILDINGSTOREY", "Ground"), ...elements.slice(0, 2));
ifc.contain(ifc.place("IFCBUILDINGSTOREY", "First"), ...elements.slice(2));
const building = write("building.ifc", ifc.bytes);
const sheet = write(
  "sheet.obj",
  objOf({ sheet: meshOf(chunks([-9, -9, 0.5, 9, -9, 0.5, 0, 9, 0.5], 3), [[0, 1, 2]]) }),
);

let ifcRuns;
beforeAll(() => {
  const args = ["clash", building, sheet, "--skip-type", "IfcWall"];
  const onlyTypes = ["--only-type", "ifcwall", "--only-type", "IFCFLOWSEGMENT"];
  const runs = {
    json: [...args, "--json", ">", "baseline.json"],
    text: [...args, "--csv", "list.csv"],
    only: clash(building, sheet, ...onlyTypes, "--skip-type", "IfcWallStandardCase"),
    skipped: clash(
      building,
      sheet,
      "--skip-type",
      "IfcFastener",
      "--skip-type",
      "IfcPipeSegment",
      "--baseline",
      "baseline.json",
    ),
    none: clash(building, "--only-type", "Wall"),
  };
  const results = runAll(...Object.values(runs));
  ifcRuns = Object.fromEntries(Object.keys(runs).map((name, i) => [name, results[i]]));
});

test("every output has the parts' ids and types, and a surface has no volume", () => {
  const { json, text } = ifcRuns;
  const { clashes, ...rest } = jsonOf(json);
  expect(rest).toMatchObject({ partCount: 3, skippedCount: 2, unit: 1, up: "z" });
  const [pipe, bolt] = [2, 3].map((i) => guidOf(elements[i]));
  const a = { file: building, index: 2, name: "=2", id: pipe, type: "IfcPipeSegment", path: ["First"] };
  const solid = clashes.findIndex(({ between }) => !between);
  expect(clashes[solid]).toMatchObject({ a, b: { id: bolt }, volume: expect.closeTo(0.875 ** 3, 9), status: null });
  expect(clashes.find(({ between }) => between)).toMatchObject({ b: { id: null, type: null, path: [] }, volume: null });
  const [header, ...rows] = read("list.csv")
    .trim()
    .split("\r\n")
    .map((row) => row.split(","));
  expect(Object.fromEntries(header.map((column, i) => [column, rows[solid][i]]))).toMatchObject({
    ...{ name_a: `"'=2"`, id_a: `"${pipe}"`, type_b: '"IfcMechanicalFastener"', path_b: '"First"', between: "false" },
    ...{ max_y: `${clashes[solid].bounds.max[1]}`, volume: `${clashes[solid].volume}`, metres_per_unit: "1" },
  });
  expect(text.stdout).toMatch(
    /building.ifc: =2 +building.ifc: =3 .* 0\.67 +IfcPipeSegment +IfcMechanicalFastener +0+\d+ +0+\d+\n/,
  );
  expect(text.stdout).toMatch(/2 parts are left out by type.*\n.*Lengths are in metres, with z up\.\n$/);
});

test("the table takes the storey from the file that has more of them, in either order", () => {
  const flat = new IfcWriter();
  flat.contain(flat.place("IFCBUILDINGSTOREY", "Undefined"), flat.element("IFCBEAM", "beam", [flat.box([2, 2, 2])]));
  const files = [write("flat.ifc", flat.bytes), building];
  for (const { stdout } of runAll(...[files, files.toReversed()].map((order) => ["clash", ...order, "--between"]))) {
    expect(stdout.match(/Ground|First|Undefined/g).sort()).toEqual(["First", "First", "Ground", "Ground"]);
  }
});

test("a type matches in any case and with its subtypes, and one that matches nothing is told", () => {
  const { only, skipped, none } = ifcRuns;
  const namesOf = (result) => [...new Set(jsonOf(result).clashes.flatMap(({ a, b }) => [a.name, b.name]))].sort();
  expect(namesOf(only)).toEqual(["=0", "=2", "sheet"]);
  expect(only.stderr).toContain("sheet.obj has no types, so --only-type keeps all its parts");
  expect(namesOf(skipped)).toEqual(["=0", "=1", "=3", "sheet"]);
  expect(jsonOf(skipped).baseline).toEqual({ new: 5, still: 1, resolved: 0, untested: 2 });
  const present =
    "matches no part. The types are IfcMechanicalFastener, IfcPipeSegment, IfcWall, IfcWallStandardCase\n";
  expect(skipped.stderr).toContain(`warning: --skip-type IfcFastener ${present}`);
  expect(none).toEqual({ status: 2, stdout: "", stderr: `carom: --only-type Wall ${present}` });
});

test("a damaged or foreign file gives one line that names it, in every command", () => {
  const files = [
    write("e", ifc.text.slice(0, -200)),
    write("cut.3mf", "PK\x03\x04 and no more"),
    write("doc.ifc", "%PDF-1.7\n"),
  ];
  const results = runAll(
    ["clash", sheet, files[0]],
    ["inspect", files[1]],
    ["sweep", sheet, files[2], "--by", "1,0,0"],
  );
  for (const [i, result] of results.entries()) {
    expect(result).toEqual({
      status: 2,
      stdout: "",
      stderr: expect.stringMatching(`^carom: cannot read ${files[i]}: .+\n$`),
    });
  }
  expect(results[2].stderr).toMatch(/formats that are read: .*IFC, STEP/);
});
