import { expect, test } from "vitest";
import { IfcWriter } from "../ifc/ifc-writer.js";
import { modelOf, objectOf, threeMf } from "../io/3mf-files.js";
import { StepWriter } from "../step/step-writer.js";
import { boxFaces, expectNear, real } from "../support/exchange-writer.js";
import { boxMesh } from "../support/meshes.js";
import { repeat } from "../support/vectors.js";
import { gltfOf, objOf, stlOf, workspace } from "./command.js";

const { write, runAll } = workspace();
const clashes = (...runs) =>
  runAll(...runs.map((args) => ["clash", ...args, "--json"])).map(({ stdout }) => JSON.parse(stdout));
const extentOf = ({ bounds }) => [...bounds.min, ...bounds.max];

/** A box in a 3MF file. */
function printed(file, unit, size, at) {
  const faces = repeat(6, (face) => repeat(4, (corner) => 4 * face + corner));
  const object = objectOf(1, { name: "block", vertices: boxFaces(size, at).flat(), faces });
  return write(file, threeMf(modelOf(object, undefined, `unit="${unit}"`)));
}

/** From (1, -6, 2) to (2, -3, 4) in metres with z up. */
const tower = write("tower.gltf", gltfOf(boxMesh([1, 2, 3], [2, 4, 6]), [{ name: "tower" }]));
const block = printed("block.3mf", "millimeter", [1000, 1000, 1000], [1500, -3250, 3000]);

test("files are brought to the first one's unit and upward axis, by every command", () => {
  const [first, second, , again, inspect, sweep] = runAll(
    ["clash", tower, block, "--json"],
    ["clash", block, tower, "--json"],
    ["clash", tower, block, "--tolerance", "0.002", "--json", ">", "m.json"],
    ["clash", block, tower, "--tolerance", "2", "--baseline", "m.json"],
    ["inspect", block, tower],
    ["sweep", block, tower, "--by", "1,0,0", "--json"],
  );
  const [metres, millimetres] = [first, second].map(({ stdout }) => JSON.parse(stdout));
  expect(metres).toMatchObject({ unit: 1, up: "y", warnings: [] });
  expectNear(extentOf(metres.clashes[0]), [1.5, 3, 3, 2, 4, 3.25], 1e-4);
  expect(metres.clashes[0].volume).toBeCloseTo(0.125, 12);
  expect(millimetres).toMatchObject({ unit: 0.001, up: "z", warnings: [] });
  expectNear(extentOf(millimetres.clashes[0]), [1500, -3250, 3000, 2000, -3000, 4000], 0.1);
  expect(millimetres.clashes[0].volume / 1e9).toBeCloseTo(0.125, 12);
  expect(millimetres.tolerance / metres.tolerance).toBeCloseTo(1000, 6);
  expect(millimetres.clashes[0].topic).toBe(metres.clashes[0].topic);

  expect(inspect.stdout).toMatch(/\(1000, -6000, 2000\) to \(2000, -3000, 4000\).*in millimetres, with z up\.\n$/s);
  expect(JSON.parse(sweep.stdout).outcome).toBe("overlapping");
  expect(again).toMatchObject({ status: 0, stderr: "" });
});

test("a file that tells nothing is left as it is with a warning, or converted by flags", () => {
  const beside = write("beside.stl", stlOf(boxMesh([1.5, 3, 3], [9, 9, 9])));
  const inches = write("inches.obj", objOf({ rod: boxMesh([50, -150, 0], [60, -140, 100]) }));
  const [plain, flagged, each, overruled, idle] = clashes(
    [beside, tower],
    [tower, inches, "--unit", "in", "--up", "Z"],
    [tower, beside, inches, "--unit", "m", "--unit", `./${inches}=in`, "--up", `${inches}=z`, "--up", "y"],
    [tower, block, "--up", `${tower}=z`],
    [tower, block, "--unit", "mm"],
  );
  expectNear(extentOf(plain.clashes[0]), [1.5, 3, 3, 2, 4, 6], 1e-4);
  expect(plain.warnings).toEqual([
    "beside.stl does not tell its unit, so that of tower.gltf is taken: metres. If that is wrong, give --unit",
    "beside.stl does not tell its upward axis, so that of tower.gltf is taken: y. If that is wrong, give --up",
  ]);
  expectNear(extentOf(flagged.clashes[0]), [1.27, 2, 3.556, 1.524, 2.54, 3.81], 1e-4);
  expect([flagged.warnings, each.warnings, each.clashes.length, overruled.clashes]).toEqual([[], [], 2, []]);
  expect(idle.warnings).toEqual([expect.stringContaining("--unit changes nothing")]);
  const faults = runAll(...["yards", "other.stl=mm"].map((unit) => ["inspect", tower, "--unit", unit]));
  expect(faults.map(({ stderr }) => stderr).join("")).toMatch(
    /one of um, mm.*\n.*other.stl, which is none of the files/,
  );
});

test("flush IFC elements touch, and a hundredth of a millimetre shows, however far the site is", () => {
  const ifc = new IfcWriter({ unit: (ifc) => ifc.metre(".MILLI.") });
  ifc.element("IFCBUILDINGELEMENTPROXY", "marker", [ifc.box([100, 100, 100])]);
  const site = ifc.placement([500_000_123.4, 5_400_000_567.8, 0], [0.6, 0.8, 0]);
  const put = (name, x, items) => ifc.element("IFCWALL", name, items, ifc.placement([x, 0, 0], undefined, site));
  put("long", 0, [ifc.box([3000.7, 100, 100]), ifc.box([3000.7, 100, 100], [3000.7, 0, 0])]);
  put("flush", 6001.4, [ifc.box([10.1, 10.1, 10.1])]);
  put("sunk", -10.09, [ifc.box([10.1, 10.1, 10.1])]);
  const file = write("site.ifc", ifc.bytes);
  const [{ clashes: found, counts }] = clashes([printed("inches.3mf", "inch", [1, 1, 1], [-9, 0, 0]), file]);
  expect([found.map(({ b }) => b.name), counts.touching]).toEqual([["sunk"], 1]);
  expect((found[0].volume * 25.4 ** 3) / (0.01 * 10.1 ** 2)).toBeCloseTo(1, 1);
});

/** Standing on the origin. Its seam is at `turn`, so that its facets do not line up with a pin's. */
function bush(step, inner, outer, height, turn) {
  const x = [Math.cos(turn), Math.sin(turn), 0];
  const axes = (z, up = 1) => step.axes([0, 0, z], [0, 0, up], x);
  const [hole, rim] = [inner, outer].map((radius) => {
    const [low, high] = [0, height].map((z) => {
      const vertex = step.vertex([radius * x[0], radius * x[1], z]);
      return step.add(`EDGE_CURVE('',${vertex},${vertex},${step.add(`CIRCLE('',${axes(z)},${real(radius)})`)},.T.)`);
    });
    const isRim = radius === outer;
    const side = step.face(step.add(`CYLINDRICAL_SURFACE('',${axes(0)},${real(radius)})`), [
      step.loop([low, isRim]),
      step.loop([high, !isRim]),
    ]);
    if (!isRim) step.lines.push(step.lines.pop().replace(".T.", ".F."));
    return { low, high, side };
  });
  const bottom = step.face(step.add(`PLANE('',${axes(0, -1)})`), [
    step.loop([rim.low, false]),
    step.loop([hole.low, true]),
  ]);
  const top = step.face(step.add(`PLANE('',${axes(height)})`), [
    step.loop([rim.high, true]),
    step.loop([hole.high, false]),
  ]);
  return step.solid("", [rim.side, hole.side, bottom, top]);
}

test("a STEP pin that fills its hole touches despite the facets, and flat parts keep their fine tolerance", () => {
  const step = new StepWriter();
  step.product("bush", [bush(step, 10, 14, 30, 0.07)]);
  step.product("pin", [step.cylinder(10, 10)]);
  step.product("thick pin", [step.cylinder(10.3, 10, [0, 0, 15])]);
  step.product("block", [step.box([20.125, 20, 20], [100, 0, 0])]);
  step.product("sunk", [step.box([20, 20, 20], [120.124, 0, 0])]);
  const file = write("fit.step", step.bytes);
  const [{ clashes: found, counts, unit }] = clashes([printed("feet.3mf", "foot", [1, 1, 1], [-9, 0, 0]), file]);
  expect(found.map(({ a, b }) => `${a.name}, ${b.name}`)).toEqual(["bush, thick pin", "block, sunk"]);
  expect([counts.touching, unit]).toEqual([1, 0.3048]);
});
