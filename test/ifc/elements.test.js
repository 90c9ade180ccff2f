import { readFileSync } from "node:fs";
import { MeshShape } from "carom";
import { readIfc } from "carom/ifc";
import { readModelFile } from "carom/io";
import { expect, test } from "vitest";
import { dataPath, hasData } from "../support/data.js";
import { boxFaces, expectNear, extentOf, isClosed, trianglesOf, volumeOf } from "../support/exchange-writer.js";
import { guidOf, IfcWriter, wallFile } from "./ifc-writer.js";

/** Two roundings to f32, of coordinates up to 4 from an item's centre. */
const F32_ERROR = 4 * 2 ** -23;
const byName = ({ parts }) => Object.fromEntries(parts.map((part) => [part.name, part]));

test.each(["IFC2X3", "IFC4", "IFC4X3_ADD2"])(
  "an element of %s is a welded solid in the file's own axes",
  async (schema) => {
    const ifc = new IfcWriter({ schema });
    const bolt = ifc.element(
      "IFCMECHANICALFASTENER",
      "M16",
      [ifc.box([1, 2, 3])],
      ifc.placement([10, 20, 30], [0, 1, 0]),
    );
    const { parts, ...rest } = await readIfc(ifc.bytes);
    expect(rest).toEqual({ unit: 1, up: "z", warnings: [] });
    expect(parts).toMatchObject([{ name: "M16", id: guidOf(bolt), type: "IfcMechanicalFastener", path: [""] }]);
    expect(extentOf(parts[0])).toEqual([8, 20, 30, 10, 21, 33]);
    expect([parts[0].positions.length, isClosed(parts[0])]).toEqual([8 * 3, true]);
    expect(volumeOf(parts[0])).toBeCloseTo(6, 9);
    expect(new MeshShape(parts[0]).solid).toBe(true);
  },
);

test.each([
  ["millimetres", 0.001, (ifc) => ifc.metre(".MILLI.")],
  ["inches", 0.0254, (ifc) => ifc.converted("INCH", 25.4, ifc.metre(".MILLI."))],
  [
    "feet that are defined by inches",
    0.3048,
    (ifc) => ifc.converted("FOOT", 12, ifc.converted("INCH", 0.0254, ifc.metre())),
  ],
])("a file in %s comes in metres, with rigid matrices", async (_, metres, unit) => {
  const ifc = new IfcWriter({ unit });
  ifc.element("IFCWALL", "", [ifc.box([4, 1, 3])], ifc.placement([100, 0, 0]));
  const [part] = (await readIfc(ifc.bytes)).parts;
  expectNear(
    extentOf(part),
    [100, 0, 0, 104, 1, 3].map((x) => x * metres),
    metres * F32_ERROR,
  );
  expect([...part.matrix.slice(0, 12)]).toEqual([1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0]);
});

test("a file that tells no unit is read in metres, with a warning", async () => {
  const { parts, warnings } = await readIfc(wallFile("", { unit: null }).bytes);
  expect(extentOf(parts[0])).toEqual([0, 0, 0, 4, 0.25, 3]);
  expect(warnings).toEqual([expect.stringContaining("no unit of length")]);
});

test("a path is the storey and then the assemblies, or starts with what else holds the element", async () => {
  const ifc = new IfcWriter();
  const solid = (name) => ifc.element("IFCMEMBER", name, [ifc.box([1, 1, 1])]);
  const [building, storey, room] = [
    ifc.place("IFCBUILDING", "Hall"),
    ifc.place("IFCBUILDINGSTOREY", "Level 1"),
    ifc.place("IFCSPACE", "Room"),
  ];
  const [truss, joint, loose] = ["Truss", "Joint", "Loose"].map((name) => ifc.element("IFCELEMENTASSEMBLY", name, []));
  ifc.aggregate(building, storey);
  ifc.aggregate(storey, room);
  ifc.contain(storey, solid("on the storey"), truss);
  ifc.contain(room, solid("in a room"));
  ifc.contain(building, solid("in the building"));
  ifc.aggregate(truss, joint);
  ifc.aggregate(joint, solid("in a joint"));
  const inCycle = solid("in a cycle");
  ifc.aggregate(loose, inCycle);
  ifc.aggregate(inCycle, loose);
  const { parts, warnings } = await readIfc(ifc.bytes);
  expect(parts.map(({ name, path }) => [name, ...path])).toEqual([
    ["on the storey", "Level 1"],
    ["in a room", "Level 1"],
    ["in the building", "Hall"],
    ["in a joint", "Level 1", "Truss", "Joint"],
    ["in a cycle", "", "Loose"],
  ]);
  expect(warnings).toEqual([]);
});

test("openings cut their elements, and they, spaces and what is no body give no triangles", async () => {
  const ifc = new IfcWriter();
  const map = ifc.map([ifc.box([4, 0.25, 3])]);
  const [, cut] = ["whole", "cut", "whole again"].map((name) => ifc.element("IFCWALL", name, [ifc.mapped(map)]));
  ifc.cut(cut, ifc.element("IFCOPENINGELEMENT", "opening", [ifc.box([1, 1, 1], [1, -0.5, 1])]));
  ifc.element("IFCSPACE", "space", [ifc.box([5, 5, 5])]);
  const others = ["Clearance", "Body-Fallback"].map((name) => ifc.representation([ifc.box([2, 2, 2])], name));
  ifc.element("IFCDOOR", "door", [ifc.box([1, 0.5, 2])], undefined, others);
  const { parts, warnings } = await readIfc(ifc.bytes);
  expect(parts.map(({ name }) => name)).toEqual(["whole", "cut", "whole again", "door"]);
  expectNear(
    parts.map((part) => volumeOf(part)),
    [3, 2.75, 3, 1],
    1e-6,
  );
  expect(parts.map((part) => new MeshShape(part).solid)).toEqual([true, true, true, true]);
  expect(warnings).toEqual([]);
});

test("an element of several items is one part, and instances share their arrays, mirrored or far away", async () => {
  const ifc = new IfcWriter();
  const one = ifc.map([ifc.box([1, 2, 3])]);
  const two = ifc.map([ifc.box([1, 2, 3]), ifc.box([0.5, 0.5, 0.5], [2.1, 0.3, 0.7])]);
  const far = [500000.123, 5400000.456, 7];
  for (const [name, map] of Object.entries({ one, two })) {
    ifc.element("IFCBEAM", name, [ifc.mapped(map)]);
    ifc.element("IFCBEAM", `${name} far`, [ifc.mapped(map)], ifc.placement(far, [0.6, 0.8, 0]));
    ifc.element("IFCBEAM", `${name} mirrored`, [ifc.mapped(map, [0, 0, 0], true)]);
  }
  ifc.element("IFCBEAM", "pair", [ifc.mapped(one), ifc.mapped(one, [-1, 0, 0], true)]);
  ifc.element("IFCBEAM", "mirrored twice", [ifc.mapped(one, [0, 0, 0], true), ifc.mapped(one, [2, 0, 0], true)]);
  ifc.element("IFCBEAM", "wider pair", [ifc.mapped(one), ifc.mapped(one, [-1.0001, 0, 0], true)]);
  const parts = byName(await readIfc(ifc.bytes));
  for (const [name, volume] of Object.entries({ one: 6, two: 6.125 })) {
    for (const other of ["far", "mirrored"]) {
      expect(parts[`${name} ${other}`].positions).toBe(parts[name].positions);
      expect(parts[`${name} ${other}`].indices).toBe(parts[name].indices);
    }
    expectNear([volumeOf(parts[`${name} far`], far), volumeOf(parts[`${name} mirrored`])], [volume, volume], 1e-6);
  }
  expectNear(extentOf(parts["two mirrored"]), [-2.6, 0, 0, 0, 2, 3], F32_ERROR);
  expectNear([...extentOf(parts.pair), volumeOf(parts.pair)], [-2, 0, 0, 1, 2, 3, 12], F32_ERROR);
  expect(volumeOf(parts["mirrored twice"])).toBeCloseTo(12, 6);
  expectNear(extentOf(parts["wider pair"]), [-2.0001, 0, 0, 1, 2, 3], F32_ERROR);
});

test.each([
  [1, "$"],
  [1000, ".MILLI."],
])(
  "a distant site keeps its precision, by placements or in its own coordinates, at %d to the metre",
  async (scale, prefix) => {
    const ifc = new IfcWriter({ unit: (ifc) => ifc.metre(prefix) });
    const far = [500000.1234, 5400000.5678, 312.9];
    const [at, size] = [far, [4.001, 0.203, 3.007]].map((vector) => vector.map((x) => x * scale));
    ifc.element("IFCWALL", "placed", [ifc.box(size)], ifc.placement([0, 0, 0], undefined, ifc.placement(at)));
    ifc.element("IFCWALL", "extrusion", [ifc.box(size, at)]);
    ifc.element("IFCWALL", "brep", [ifc.brep(boxFaces(size, at))]);
    ifc.element("IFCWALL", "face set", [ifc.faceSet(boxFaces(size, at))]);
    const cut = ifc.element("IFCWALL", "cut", [ifc.brep(boxFaces(size, at))]);
    const hole = ifc.box([scale, scale, scale], [scale, -scale / 2, scale]);
    ifc.cut(cut, ifc.element("IFCOPENINGELEMENT", "", [hole], ifc.placement(at)));
    const { parts, warnings } = await readIfc(ifc.bytes);
    expect([parts.length, warnings]).toEqual([5, []]);
    for (const part of parts) {
      expectNear(extentOf(part, far), [0, 0, 0, 4.001, 0.203, 3.007], F32_ERROR);
      expectNear([volumeOf(part, far)], [0.203 * (4.001 * 3.007 - (part.name === "cut"))], 1e-5);
      expect(new MeshShape(part).solid).toBe(true);
    }
  },
);

test("an element that web-ifc fails on, wholly or in part, is named in a warning", async () => {
  const ifc = new IfcWriter();
  const unknown = () => ifc.add(`IFCSOLIDOFTOMORROW(${ifc.axes()})`);
  const lost = ifc.element("IFCBEAM", "lost", [unknown()]);
  const partial = ifc.element("IFCBEAM", "partial", [ifc.box([1, 1, 1]), unknown()]);
  const axis = ifc.representation([ifc.add(`IFCPOLYLINE((${ifc.point([0, 0])},${ifc.point([1, 0])}))`)], "Axis");
  const line = ifc.element("IFCBEAM", "line", [], undefined, [axis]);
  ifc.element("IFCBEAM", "sound", [ifc.box([1, 1, 1])], undefined, [axis]);
  const steps = [];
  const { parts, warnings } = await readIfc(ifc.bytes, { onProgress: (...step) => steps.push(step.join("/")) });
  expect(parts.map(({ name }) => name)).toEqual(["partial", "sound"]);
  expect(warnings).toEqual([
    expect.stringContaining(`IfcBeam "lost" (${guidOf(lost)}) is left out`),
    expect.stringContaining(`IfcBeam "partial" (${guidOf(partial)}) may be incomplete`),
    `IfcBeam "line" (${guidOf(line)}) is left out, since it has no body.`,
  ]);
  expect(steps).toEqual(["1/4", "2/4", "3/4", "4/4"]);
});

test("an element of a class that the schema lacks is read, or else named in a warning", async () => {
  const ifc = new IfcWriter({ schema: "IFC2X3" });
  for (const type of ["IFCCHIMNEY", "IFCSPACELIFT"]) ifc.element(type, "", [ifc.box([1, 1, 1])]);
  const { parts, warnings } = await readIfc(ifc.bytes);
  expect(parts.map(({ type }) => type)).toEqual(["IfcChimney"]);
  expect(warnings).toEqual([expect.stringMatching(/^IFCSPACELIFT .* is left out/)]);
});

test("an opening cuts only the use of an item that it meets, through nested maps and wholes", async () => {
  const ifc = new IfcWriter();
  const map = ifc.map([ifc.box([1, 2, 3])]);
  const twins = () => [ifc.mapped(map), ifc.mapped(map, [6, 0, 0], true)];
  const opening = (size, at) => ifc.element("IFCOPENINGELEMENT", "", [ifc.box(size, at)]);
  const slot = () => opening([3, 1, 1], [-1, 0.5, 1]);
  ifc.cut(ifc.element("IFCBEAM", "twins", twins()), slot());
  ifc.cut(ifc.element("IFCBEAM", "one gone", twins()), opening([3, 4, 5], [-1, -1, -1]));
  const pair = ifc.map(twins());
  ifc.cut(ifc.element("IFCBEAM", "nested", [ifc.mapped(pair), ifc.mapped(pair, [0, 9, 0])]), slot());
  const whole = ifc.element("IFCWALL", "whole", []);
  ifc.aggregate(whole, ifc.element("IFCBUILDINGELEMENTPART", "layer", twins()));
  ifc.cut(whole, slot());
  ifc.element("IFCBEAM", "uncut", [ifc.mapped(pair)]);
  const { parts, warnings } = await readIfc(ifc.bytes);
  expectNear(
    parts.map((part) => volumeOf(part)),
    [11, 6, 23, 11, 12],
    1e-5,
  );
  expectNear(extentOf(parts[1]), [5, 0, 0, 6, 2, 3], F32_ERROR);
  expect(warnings.filter((warning) => !warning.includes("one gone"))).toEqual([]);
});

test("only the body of an opening cuts", async () => {
  const ifc = new IfcWriter();
  const clearance = ifc.representation([ifc.box([2, 3, 2], [0.5, -1, 0.5])], "Clearance");
  const opening = ifc.element("IFCOPENINGELEMENT", "", [ifc.box([1, 3, 1], [1, -1, 1])], undefined, [clearance]);
  ifc.cut(ifc.element("IFCWALL", "", [ifc.box([4, 1, 3])]), opening);
  expect(volumeOf((await readIfc(ifc.bytes)).parts[0])).toBeCloseTo(11, 5);
});

test("every element that uses a faulty map is named in a warning", async () => {
  const ifc = new IfcWriter();
  const map = ifc.map([ifc.box([1, 1, 1]), ifc.add("IFCSOLIDOFTOMORROW()")]);
  for (const name of "abc") ifc.element("IFCBEAM", name, [ifc.mapped(map)]);
  const { warnings } = await readIfc(ifc.bytes);
  expect(warnings).toEqual([..."abc"].map((name) => expect.stringMatching(`"${name}" .* may be incomplete`)));
});

test("an axis without a scale of its own has that of the first", async () => {
  const ifc = new IfcWriter();
  const map = ifc.map([ifc.box([1, 1, 1])]);
  for (const scales of ["2.5,$,$,$", "1.2345678,$,3.25,$", "$,$,$,4."]) {
    const operator = ifc.add(`IFCCARTESIANTRANSFORMATIONOPERATOR3DNONUNIFORM($,$,${ifc.point([0, 0, 0])},${scales})`);
    ifc.element("IFCBEAM", "", [ifc.add(`IFCMAPPEDITEM(${map},${operator})`)]);
  }
  const sizes = (await readIfc(ifc.bytes)).parts.flatMap((part) => extentOf(part).slice(3));
  expectNear(sizes, [2.5, 2.5, 2.5, 1.2345678, 3.25, 1.2345678, 1, 1, 4], 1e-12);
});

test("a map conversion that moves the model is told of", async () => {
  const [moved, still] = [wallFile(), wallFile()];
  moved.mapConversion([5e8, 54e8, 7000], [0, 1], moved.metre(".MILLI."));
  still.mapConversion([0, 0, 0]);
  const { parts, ...rest } = await readIfc(moved.bytes);
  expect(extentOf(parts[0])).toEqual([0, 0, 0, 4, 0.25, 3]);
  const warnings = [expect.stringMatching(/IfcMapConversion.*\(500000, 5400000, 7\) m .* 90 degrees, is not applied/)];
  expect(rest).toEqual({ unit: 1, up: "z", warnings });
  expect((await readIfc(still.bytes)).warnings).toEqual([]);
});

test("a round column is within 0.9% of its radius", async () => {
  const ifc = new IfcWriter();
  ifc.element("IFCCOLUMN", "", [ifc.cylinder(0.5, 3)]);
  const [part] = (await readIfc(ifc.bytes)).parts;
  expectNear(extentOf(part), [-0.5, -0.5, 0, 0.5, 0.5, 3], F32_ERROR);
  for (const [a, b] of trianglesOf(part).filter(([a, b]) => a[2] !== b[2])) {
    expect(Math.hypot(a[0] + b[0], a[1] + b[1]) / 2).toBeGreaterThan(0.991 * 0.5);
  }
});

test.skipIf(!hasData("jobs/building"))(
  "a real steel frame has the elements of its twin in OBJ, which is y up",
  async () => {
    const { parts } = await readIfc(readFileSync(dataPath("jobs/building/steel-design.ifczip")));
    const twins = byName(await readModelFile(dataPath("jobs/building/steel-design.obj.gz")));
    expect(parts).toHaveLength(78);
    for (const part of parts) {
      const [x0, y0, z0, x1, y1, z1] = extentOf(twins[part.id]);
      expectNear(extentOf(part), [x0, -z1, y0, x1, -z0, y1], 1e-6);
    }
  },
);
