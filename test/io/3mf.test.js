import { MeshShape, raycast } from "carom";
import { readModel, readModelFile } from "carom/io";
import { describe, expect, test } from "vitest";
import { dataPath, hasData } from "../support/data.js";
import { seededRandom } from "../support/random.js";
import { repeat } from "../support/vectors.js";
import { CORE, componentsOf, modelOf, objectOf, relationshipsOf, START, threeMf } from "./3mf-files.js";
import { expectRefusal, facetsIn, facetsOf, pyramid, readFacets, volumeOf } from "./writers.js";

const PYRAMID = objectOf(1, pyramid("tip"));
const MODEL = modelOf(PYRAMID);
const read = (...model) => readModel(threeMf(modelOf(...model)));
const labelsOf = ({ parts }) => parts.map(({ name, id, path }) => [name, id, path]);

test("a mesh keeps every digit and its order, and loses the vertices that it does not use", async () => {
  const random = seededRandom(3);
  const used = [1e-9, 1, 1e9].map((scale) => random.point(scale));
  const model = await read(objectOf(1, { name: "a &amp; b", vertices: [[9, 9, 9], ...used], faces: [[3, 1, 2]] }));
  const matrix = Float64Array.from(repeat(16, (i) => +(i % 5 === 0)));
  const arrays = { positions: Float64Array.from(used.flat()), indices: Uint32Array.of(2, 0, 1), matrix };
  const part = { name: "a & b", type: "model", path: [], ...arrays };
  expect(model).toStrictEqual({ parts: [part], unit: 0.001, up: "z", warnings: [] });
});

test.each(Object.entries({ micron: 1e-6, centimeter: 0.01, inch: 0.0254, foot: 0.3048, meter: 1 }))(
  "the unit %s is told, and the coordinates stay",
  async (name, metres) => {
    const model = await read(PYRAMID, undefined, `unit="${name}"`);
    expect([model.unit, facetsIn(model)]).toEqual([metres, facetsOf(pyramid())]);
  },
);

test("nested components are placed as the specification's row vectors say, and share their arrays", async () => {
  const random = seededRandom(4);
  // Whole numbers, so that the order of the sums does not matter. The diagonal dominates, so none is singular.
  const transform = () => repeat(12, (i) => (i % 4 === 0 ? random.pick([-5, 5]) : random.integer(-2, 2)));
  const apply = (m, [x, y, z]) => repeat(3, (k) => x * m[k] + y * m[3 + k] + z * m[6 + k] + m[9 + k]);
  const levels = repeat(3, () => repeat(2, transform));
  const references = (i) => levels[i].map((m) => `objectid="${i + 1}" transform=" ${m.join("\n ")} "`);
  const model = await read(componentsOf(3, references(1)) + PYRAMID + componentsOf(2, references(0)), references(2));
  const expected = levels.reduce(
    (solids, level) => level.flatMap((m) => solids.map((points) => points.map((point) => apply(m, point)))),
    [pyramid().vertices],
  );
  const [{ positions, indices }] = model.parts;
  for (const part of model.parts) expect(part.positions === positions && part.indices === indices).toBe(true);
  const placed = ({ matrix: m }) =>
    pyramid().vertices.map(([x, y, z]) => repeat(3, (k) => m[k] * x + m[4 + k] * y + m[8 + k] * z + m[12 + k]));
  expect(model.parts.map(placed)).toEqual(expected);
});

test("a mirrored part keeps its volume, and a part makes a shape", async () => {
  const model = await read(PYRAMID, ['objectid="1" partnumber="7" transform="1 0 0 0 1 0 0 0 -1 0 0 0"']);
  expect(volumeOf(facetsIn(model))).toBeCloseTo((1.5 * 2.25 * 0.125) / 3, 12);
  const [part] = model.parts;
  expect(raycast(new MeshShape(part).at(part.matrix), [1, 1, -2], [0, 0, 1]).distance).toBe(2);
});

test("a part has the nearest name, the id of what holds it alone, and the names of its holders", async () => {
  const objects = [
    objectOf(1, pyramid("bolt"), 'partnumber="M8" p:UUID="u1"'),
    objectOf(2, pyramid(), 'p:UUID="u2"'),
    componentsOf(3, ['objectid="2" p:UUID="c3"'], 'name="plate"'),
    componentsOf(4, ['objectid="1" p:UUID="c4"', 'objectid="3"', 'objectid="2"'], 'name="joint" partnumber="J"'),
    componentsOf(5, ['objectid="4"']),
    componentsOf(6, ['objectid="5"'], 'name="frame"'),
  ];
  const items = ['objectid="6" p:UUID="i"', 'objectid="3" p:UUID="j"', 'objectid="1" partnumber="spare"'];
  expect(labelsOf(await read(objects.join(""), items))).toEqual([
    ["bolt", "M8", ["frame", "joint"]],
    ["plate", "c3", ["frame", "joint"]],
    ["joint", "u2", ["frame", "joint"]],
    ["plate", "j", []],
    ["bolt", "spare", []],
  ]);
});

test("supports have their type, and what gives no solid or surface is left out with a warning", async () => {
  const types = ["support", "solidsupport", "surface", "other"];
  const objects = `${types.map((type, i) => objectOf(i, pyramid(), `type="${type}"`)).join("")}<object id="4"/>`;
  const items = [...repeat(5, (i) => `objectid="${i}"`), 'objectid="1" transform="1 0 0 0 1 0 0 0 0 0 0 0"'];
  const { parts, warnings } = await read(objects + objectOf(9, pyramid("not built")), items);
  expect(parts.map(({ type }) => type)).toEqual(types.slice(0, 3));
  expect(warnings).toEqual(
    [/"other"/, /without triangles/, /scale of zero/].map((text) => expect.stringMatching(text)),
  );
});

test.each(
  Object.entries({
    "a prefix on the core": MODEL.replace(/<(\/?)(?=\w)/g, "<$1c:").replace("xmlns=", "xmlns:c="),
    "the namespace of version 0.93": MODEL.replace("core/2015/02", "2013/01"),
    "a foreign vertex": MODEL.replace("<vertices>", '<vertices><vertex xmlns="urn:x" x="1" y="1" z="1"/>'),
    "a foreign attribute": MODEL.replace("<vertex ", '<vertex xmlns:q="urn:x" q:x="7" '),
    "an undeclared prefix": MODEL.replace("<resources>", '<resources><ms:colors ms:id="3"/>'),
    "comments and CRLF": MODEL.replaceAll("\n", "\r\n<!-- <vertex/> -->"),
    "other spellings of numbers": MODEL.replaceAll('"1.5"', '" +.15E1 "').replaceAll('"4"', "' 04'"),
    "a byte-order mark": `\ufeff${MODEL}`,
    "UTF-16": Buffer.from(`\ufeff${MODEL}`, "utf16le"),
  }),
)("XML with %s is read", async (_, model) => expect(await readFacets(threeMf(model))).toEqual(facetsOf(pyramid())));

test.each([
  ["/3D/T%C3%BCr%201.model", "3D/Tür 1.model"],
  ["/3D/Tür 1.model", "3D/T%C3%BCr%201.model"],
  ["3d/100%.MODEL", "3D\\100%.model"],
])("the start file %s is found as %s", async (target, name) => {
  const file = threeMf("<decoy/>", { "_rels/.rels": relationshipsOf(target), [name]: MODEL });
  expect(await readFacets(file)).toEqual(facetsOf(pyramid()));
});

test("the production extension's other files have their own ids and units, and their builds do not count", async () => {
  const other = modelOf(
    objectOf(1, pyramid("far")) + componentsOf(2, ['objectid="1"']),
    undefined,
    'unit="centimeter"',
  );
  const items = ['objectid="1"', 'objectid="2"', 'objectid="2" p:path="/3D/b.model" p:UUID="i"'];
  const moved = 'objectid="1" p:path="/3D/b.model" transform="1 0 0 0 1 0 0 0 1 3 0 0"';
  const start = modelOf(PYRAMID + componentsOf(2, [moved]), items, 'requiredextensions="p"');
  const renamed = start.replace(/(?<=xmlns:|")p\b|\bp(?=:[pU])/g, "make");
  const model = await readModel(threeMf(renamed, { "3D/b.model": other }));
  expect(model.parts.map(({ name, id, matrix }) => [name, id, matrix[0], matrix[12]])).toEqual([
    ["tip", undefined, 1, 0],
    ["far", undefined, 10, 3],
    ["far", "i", 10, 0],
  ]);
  expect(model.parts[1].positions).toBe(model.parts[2].positions);
  expect(model.warnings).toEqual([]);
});

describe("a slicer's project", () => {
  const solids = repeat(4, (i) => pyramid("", 2 * i));
  const names = ["body", "dense", "lid", "hole"];
  const metadata = (key, value) => `<metadata key="${key}" value="${value}"/>`;
  const settingsOf = (volumes) =>
    `<config><object id="9">${metadata("name", "box")}${volumes.join("")}</object></config>`;
  const prusa = (types, step = 6) => {
    const faces = solids.flatMap(({ faces }, i) => faces.map((face) => face.map((vertex) => 5 * i + vertex)));
    const mesh = objectOf(9, { name: "", vertices: solids.flatMap(({ vertices }) => vertices), faces });
    const volumes = types.map(
      (type, i) =>
        `<volume firstid="${step * i}" lastid="${step * i + step - 1}"><slic3rpe:text text="a"/>
        ${metadata("name", names[i])}${metadata("volume_type", type)}</volume>`,
    );
    return threeMf(modelOf(mesh, ['objectid="9"']), { "Metadata/Slic3r_PE_model.config": settingsOf(volumes) });
  };
  const bambu = (types) => {
    const components = repeat(4, (i) => `p:path="/3D/Objects/box 1.model" objectid="${i + 1}"`);
    const volumes = types.map(
      (type, i) => `<part id="${i + 1}" subtype="${type}">${metadata("name", names[i])}</part>`,
    );
    return threeMf(modelOf(componentsOf(9, components), ['objectid="9"']), {
      "3D/Objects/box 1.model": modelOf(solids.map((solid, i) => objectOf(i + 1, solid)).join(""), []),
      "Metadata/model_settings.config": settingsOf(volumes.reverse()),
    });
  };

  test.each([
    ["PrusaSlicer", prusa, ["ModelPart", "ParameterModifier", "SupportBlocker", "NegativeVolume"]],
    ["Bambu Studio", bambu, ["normal_part", "modifier_part", "support_enforcer", "negative_part"]],
  ])("from %s has a named part for each printed volume", async (_, write, [part, modifier, support, negative]) => {
    const model = await readModel(write([part, modifier, part, negative]));
    expect(labelsOf(model)).toEqual(["body", "lid"].map((name) => [name, undefined, ["box"]]));
    expect(facetsIn(model)).toEqual([solids[0], solids[2]].flatMap(facetsOf));
    expect(model.parts.map(({ positions }) => positions.length)).toEqual([15, 15]);
    expect(model.warnings).toEqual([expect.stringMatching(/^Modifiers/), expect.stringMatching(/^Negative/)]);
    expect(labelsOf(await readModel(write([part, modifier, support, support])))).toEqual([["box", undefined, []]]);
  });

  test("whose volumes do not match its mesh is read whole, with a warning", async () => {
    const model = await readModel(prusa(["ModelPart", "ParameterModifier"], 20));
    expect([facetsIn(model), model.warnings]).toEqual([solids.flatMap(facetsOf), [expect.stringMatching(/whole/)]]);
  });
});

describe("an extension", () => {
  const requiring = (name) =>
    read(PYRAMID, undefined, `xmlns:e="${CORE.replace("core", name)}" requiredextensions=" p  e"`);

  test.each([
    ["beamlattice", /beam lattice/],
    ["booleanoperations", /boolean/],
    ["displacement", /displacement/],
    ["securecontent", /secure content/],
  ])("%s is refused by name if it is required", (name, message) =>
    expectRefusal(requiring(name), message, "UNSUPPORTED"),
  );

  test("that leaves a mesh to read gives a warning, unless it is about materials", async () => {
    expect((await requiring("slice")).warnings).toEqual([expect.stringMatching(/slice extension/)]);
    expect((await requiring("future")).warnings).toEqual([expect.stringMatching(/"future\/2015\/02" was ignored/)]);
    expect((await requiring("material")).warnings).toEqual([]);
    const beams = PYRAMID.replace("</mesh>", `<beamlattice xmlns="${CORE.replace("core", "beamlattice")}"/></mesh>`);
    expect((await read(beams)).warnings).toEqual([expect.stringMatching(/beam lattice/)]);
  });

  test("that encrypts the start file is refused by name", () => {
    const file = threeMf("%3McF", { "_rels/.rels": relationshipsOf("/Secure/keys.xml", "2019/07/keystore") });
    return expectRefusal(readModel(file), /secure content/, "UNSUPPORTED");
  });
});

test.each([
  ['x="1.5"', 'x="1,5"', /line 6 of "3D\/3dmodel.model": x of <vertex> must be a finite number .* "1,5"/],
  ['x="1.5"', 'x=""', /x of <vertex>/],
  ['x="1.5"', 'x="0x10"', /x of <vertex>/],
  ['x="1.5"', 'x="1e999"', /x of <vertex>/],
  ['x="1.5"', "", /x of <vertex> .* missing/],
  ["<vertex ", "<vertx ", /expected <vertex>, but found "vertx"/],
  ['v3="4"', 'v3="5"', /v3 of <triangle> must be a vertex number below 5/],
  ['v3="4"', 'v3="-1"', /v3 of <triangle> must be a whole number/],
  ["<model ", '<model unit="yard" ', /unit of <model> .* "yard"/],
  ["</resources>", '<object id="1"/></resources>', /two objects have the id 1/],
  ["</mesh>", "</mesh><mesh/>", /more than one mesh/],
  ['objectid="1"', 'objectid="2"', /has no object 2/],
  ['objectid="1"', 'objectid="1" p:path="/3D/b.model"', /"\/3D\/b.model" is not in the file/],
  ['objectid="1"', 'objectid="1" transform="1 0 0 0 1 0 0 0 1"', /transform of <item> must be 12/],
  [/<build>.*<\/build>/, "", /no <build>/],
  ["</model>", "", /malformed: unclosed tag: model/],
  ["<model ", '<!DOCTYPE model [<!ENTITY a "b">]><model ', /DOCTYPE/],
  ['name="tip"', 'name="&a;"', /undefined entity/],
])("a model with %s changed to %s is refused", (from, to, message) =>
  expectRefusal(readModel(threeMf(MODEL.replace(from, to))), message),
);

test("a start file that is missing is named", () =>
  expectRefusal(readModel(threeMf(MODEL, { "_rels/.rels": relationshipsOf("/b.model") })), /"\/b.model" is not in/));

test("a cycle of components is refused, also across files", async () => {
  await expectRefusal(read(componentsOf(1, ['objectid="1"'])), /object 1 is a component of itself/);
  const pointingAt = (path) => modelOf(componentsOf(1, [`objectid="1" p:path="/${path}"`]));
  await expectRefusal(readModel(threeMf(pointingAt("b.model"), { "b.model": pointingAt(START) })), /of itself/);
});

describe("a small file", () => {
  /** Objects from 2 up, each with as many of the one before as `widths` says. The build has the objects `built`. */
  const nested = (widths, first = PYRAMID, built = [widths.length + 1]) => {
    const holders = widths.map((width, i) => componentsOf(i + 2, Array(width).fill(`objectid="${i + 1}"`), 'name="a"'));
    const items = built.map((id) => `objectid="${id}"`);
    return read(first + holders.join(""), items);
  };
  const expectTooLarge = (reading, message) => expectRefusal(reading, message, "TOO_LARGE");

  test("that expands too far is refused from its counts", async () => {
    await expectTooLarge(nested(Array(200).fill(10)), /parts or more, but the limit is 1048576/);
    await expectTooLarge(nested([...Array(200).fill(1), 1000, 1000]), /components or more/);
    const large = objectOf(1, { ...pyramid(), faces: Array(300).fill([0, 1, 2]) });
    await expectTooLarge(nested([1000, 1000], large), /triangles or more/);
    expect((await nested(Array(200).fill(10), '<object id="1"/>')).parts).toEqual([]);
  });

  test("may nest 256 deep, in whatever order it is built, and a path keeps 64 names", async () => {
    expect(labelsOf(await nested(Array(255).fill(1)))).toEqual([["tip", undefined, Array(64).fill("a")]]);
    await expectTooLarge(nested(Array(256).fill(1)), /levels of components/);
    await expectTooLarge(nested(Array(300).fill(1), PYRAMID, [150, 300]), /levels of components/);
  });

  test("cannot make the XML parser hold or search much", async () => {
    await expectTooLarge(read("<a>".repeat(100)), /levels of XML/);
    await expectTooLarge(read(`<!--${"x".repeat(2 ** 24 + 2 ** 10)}`), /between two tags/);
  });
});

test.skipIf(!hasData("jobs/cad/cube_gears.3mf"))("the 3MF Consortium's samples are read", async () => {
  const gears = await readModelFile(dataPath("jobs/cad/cube_gears.3mf"));
  expect([gears.parts.length, gears.parts[0].name, facetsIn(gears).length]).toEqual([17, "gear 1", 25692]);
  const { parts } = await readModelFile(dataPath("jobs/cad/multiple_cylinders.3mf"));
  expect(parts.map(({ matrix }) => matrix[12])).toEqual([0, 21, 42, 0, 21, 42]);
});
