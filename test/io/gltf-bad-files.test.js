import { CaromError } from "carom";
import { readModel } from "carom/io";
import { describe, expect, test } from "vitest";
import { cubeMesh, gridMesh, sphereMesh } from "../support/meshes.js";
import { runModule } from "../support/node-process.js";
import { seededRandom } from "../support/random.js";
import { repeat } from "../support/vectors.js";
import { compressed, fileOf, fileWithEverything, GltfFile, glbOf, instancing } from "./gltf-files.js";

const CUBE = cubeMesh(0, 1);
const refusalOf = (content) =>
  readModel(content).then(
    () => "no error",
    (error) => `${error.code} ${error.message}`,
  );

/** A copy with the value at a dotted path replaced. */
function withValue(json, path, value) {
  const copy = structuredClone(json);
  const keys = path.split(".");
  keys.slice(0, -1).reduce((owner, key) => owner[key], copy)[keys.at(-1)] = value;
  return copy;
}

test.each([
  ["nodes.2.children", [0], /nodes\[0\].*cycle/],
  ["nodes.1.children", [2], /nodes\[2\].*child of both/],
  ["nodes.0.children", [3], /nodes\[0\].children.*3 nodes, but is 3/],
  ["nodes.1.mesh", -1, /nodes\[1\].mesh/],
  ["nodes.2.rotation", [0, 0, null, 1], /rotation\[2\].*finite/],
  ["nodes.2.scale", [1e308, 1, 1], /nodes\[2\].*not finite/],
  ["nodes.0.matrix.3", 0.5, /last row/],
  ["scene", 1, /scene.*1 scenes/],
  ["skins.0.joints", [], /joint 0 of only 0/],
  ["skins.0.joints", [0, 2], /2 joints, but 1 inverse/],
  ["accessors.0.count", 5, /accessors\[0\].*byte 60 of a buffer view of 48/],
  ["accessors.0.count", 2 ** 40, /accessors\[0\].*buffer view of 48/],
  ["accessors.0.count", 3, /4 elements for 3 vertices/],
  ["accessors.0.type", "VEC2", /accessors\[0\].type.*VEC3/],
  ["accessors.1.count", 3, /sparse.indices.*element 3 of only 3/],
  ["accessors.2.componentType", 5126, /accessors\[2\].componentType/],
  ["bufferViews.0.byteStride", 4, /stride of 4/],
  ["bufferViews.0.byteOffset", 1e6, /bufferViews\[0\].*reaches to byte/],
  ["buffers.0.byteLength", 1e9, /buffers\[0\].*claims 1000000000 bytes/],
  ["buffers.0.uri", "data:;base64,@@@", /data URI/],
])("%s set to %j is a BAD_FILE that says where", async (path, value, message) => {
  const { json, binary } = fileWithEverything();
  expect(await refusalOf(glbOf(withValue(json, path, value), binary))).toMatch(
    new RegExp(`^BAD_FILE .*${message.source}`),
  );
});

test("an index out of range and a coordinate that is not finite are BAD_FILE", async () => {
  expect(await refusalOf(fileOf({ ...CUBE, indices: [0, 1, 8] }).glb())).toMatch(/^BAD_FILE .*vertex 8 of only 8/);
  for (const value of [NaN, Infinity])
    expect(await refusalOf(fileOf({ positions: [0, 0, 0, 1, 0, 0, 0, value, 0] }).glb())).toMatch(
      /^BAD_FILE .*not finite/,
    );
});

test("a file that is cut anywhere is BAD_FILE", async () => {
  const file = fileOf(CUBE);
  for (const bytes of [file.glb(), Buffer.from(file.gltf())])
    for (let length = 4; length < bytes.length; length += 7)
      expect(await refusalOf(bytes.subarray(0, length))).toMatch(/^BAD_FILE/);
});

test("malformed JSON is refused in the parser's words, on one line and without the file's control characters", async () => {
  expect(await refusalOf('{"asset":1,}')).toMatch(/^BAD_FILE glTF, the JSON: .* at position 11\b/);
  const refusal = await refusalOf('{"a":\n\x1b[2J\x9b\u202e\u2028}');
  expect(refusal).toMatch(/^BAD_FILE glTF, the JSON: [ -~]*\[2J[ -~]*$/);
});

test("glTF 1 and an unknown compression are UNSUPPORTED", async () => {
  const { json, binary } = fileOf(CUBE);
  expect(await refusalOf(glbOf({ ...json, asset: { version: "1.0" } }, binary))).toMatch(/^UNSUPPORTED .*glTF 1/);
  json.extensionsRequired = ["ACME_zip"];
  json.bufferViews[0].extensions = { ACME_zip: {} };
  expect(await refusalOf(glbOf(json, binary))).toMatch(/^UNSUPPORTED .*ACME_zip/);
});

describe("small files that expand", () => {
  const instanced = (mesh, count) => {
    const file = fileOf(mesh);
    file.json.nodes[0].extensions = instancing({ TRANSLATION: file.zeros(count) });
    return file;
  };

  async function bombs() {
    const zeros = new GltfFile();
    zeros.node({ mesh: zeros.mesh([{ attributes: { POSITION: zeros.zeros(9e7) } }]) });
    const morphed = new GltfFile();
    const POSITION = morphed.zeros(3e6);
    const mesh = morphed.mesh([{ attributes: { POSITION }, targets: [{ POSITION }] }]);
    repeat(50, (i) => morphed.node({ mesh, weights: [i] }));
    const flattened = instanced(gridMesh(20), 5e4);
    flattened.json.nodes[0].scale = [1, 1, 0];
    const meshopt = await compressed(fileOf(CUBE), "meshopt");
    for (const { extensions } of meshopt.json.bufferViews) extensions.EXT_meshopt_compression.count = 9e7;
    const honest = await compressed(fileOf(CUBE), "edgebreaker");
    for (const accessor of honest.json.accessors) accessor.count = 2e8;
    // After the 11 bytes of a sequential stream's header come its counts of faces and points, as varints.
    const lying = await compressed(fileOf(CUBE), "sequential");
    lying.binary.set([0x80, 0x80, 0x80, 0x20], lying.binary.indexOf("DRACO") + 12);
    return [
      [instanced(CUBE, 2 ** 20 + 1), /^TOO_LARGE .*1048577 parts/],
      [instanced(gridMesh(20), 2 ** 20), /^TOO_LARGE .*triangles/],
      [zeros, /^TOO_LARGE .*decoded/],
      [morphed, /^TOO_LARGE .*built/],
      [flattened, /^TOO_LARGE .*built/],
      [meshopt, /^TOO_LARGE .*decoded/],
      [honest, /^TOO_LARGE .*decoded/],
      [lying, /^BAD_FILE .*draco/],
    ];
  }

  test("are refused before their memory is taken", async () => {
    const cases = await bombs();
    const source = `
      import { readModel } from "carom/io";
      const before = process.memoryUsage().rss;
      let peak = 0;
      for (const text of ${JSON.stringify(cases.map(([file]) => file.glb().toString("base64")))}) {
        console.log(await readModel(Buffer.from(text, "base64")).then(() => "read", (error) => error.code + " " + error.message));
        peak = Math.max(peak, process.memoryUsage().rss - before);
      }
      console.log(peak);`;
    const lines = runModule(source).split("\n");
    expect(Number(lines.pop())).toBeLessThan(150e6);
    expect(lines).toEqual(cases.map(([, refusal]) => expect.stringMatching(refusal)));
  });
});

describe("seeded mutations give a sound model or a CaromError", () => {
  const TRIALS = Number(process.env.CAROM_FUZZ_TRIALS ?? 60);
  const VALUES = [
    null,
    undefined,
    -1,
    0,
    1,
    2,
    3,
    5,
    0.5,
    255,
    5121,
    2 ** 31,
    2 ** 53,
    1e308,
    "",
    "VEC4",
    true,
    [],
    [0],
    {},
  ];
  const pathsIn = (value, prefix = "") =>
    Object.entries(value).flatMap(([key, inner]) => [
      prefix + key,
      ...(inner && typeof inner === "object" ? pathsIn(inner, `${prefix}${key}.`) : []),
    ]);
  const isSound = ({ positions, indices, matrix }) =>
    indices.length > 0 &&
    indices.length % 3 === 0 &&
    indices.every((index) => 3 * index < positions.length) &&
    [positions, matrix].every((numbers) => numbers.every(Number.isFinite));

  test.each(["plain", "edgebreaker", "sequential", "meshopt"])("%s", async (method) => {
    const file = method === "plain" ? fileWithEverything() : await compressed(fileOf(sphereMesh(1)), method);
    const random = seededRandom(11);
    const paths = pathsIn(file.json);
    const scrambled = (original) => {
      const bytes = Buffer.from(original);
      for (let left = random.integer(1, 3); left > 0; left--)
        bytes[random.integer(0, bytes.length - 1)] = random.integer(0, 255);
      return bytes;
    };
    const mutations = [
      () => glbOf(withValue(file.json, random.pick(paths), random.pick(VALUES)), file.binary),
      () => glbOf(file.json, scrambled(file.binary)),
      () => scrambled(file.glb()),
    ];
    const outcomes = new Set();
    for (let trial = 0; trial < (method === "plain" ? 5 : 1) * TRIALS; trial++) {
      const outcome = await readModel(mutations[trial % 3]()).then(
        ({ parts }) => (parts.every(isSound) ? "sound" : `trial ${trial} is unsound`),
        (error) => (error instanceof CaromError ? error.code : `trial ${trial}: ${error.stack}`),
      );
      if (outcome !== "TOO_LARGE" && outcome !== "UNSUPPORTED") outcomes.add(outcome);
    }
    expect([...outcomes].sort()).toEqual(["BAD_FILE", "sound"]);
  });
});

test.each([
  [{ version: 1 }, /^UNSUPPORTED this is glTF 1/],
  [{ version: 1.1 }, /^UNSUPPORTED this is glTF 1/],
  [{ version: 2 }, /^no error/],
  [{ version: "2.9" }, /^no error/],
  [{ version: "2.9", minVersion: "2.0" }, /^no error/],
  [{ version: "2.9", minVersion: "2.9" }, /^UNSUPPORTED .*minVersion.*2\.9/],
  [{ version: "2.10", minVersion: "2.10" }, /^UNSUPPORTED .*minVersion/],
  [{ version: "2.0", minVersion: 3 }, /^UNSUPPORTED .*minVersion/],
  [{ version: "2.0", minVersion: "new" }, /^BAD_FILE .*minVersion/],
])("the asset %j gives %s", async (asset, outcome) => {
  const { json, binary } = fileOf(CUBE);
  expect(await refusalOf(glbOf({ ...json, asset }, binary))).toMatch(outcome);
});

test.each([
  [
    "may not be compiled",
    `for (const name of ["compile", "instantiate"])
      WebAssembly[name] = () => Promise.reject(new WebAssembly.CompileError("disallowed by embedder"));`,
  ],
  ["is missing", "delete globalThis.WebAssembly;"],
])("where WebAssembly %s, only compressed files are refused, and with the cause", async (_, ban) => {
  const files = [
    await compressed(fileOf(CUBE), "edgebreaker"),
    await compressed(fileOf(CUBE), "meshopt"),
    fileOf(CUBE),
  ];
  const lines = runModule(`
    import { CaromError } from "carom";
    import { readModel } from "carom/io";
    ${ban}
    for (const file of ${JSON.stringify(files.map((file) => file.glb().toString("base64")))}) {
      await readModel(Buffer.from(file, "base64")).then(
        ({ parts }) => console.log(parts.length),
        (error) => console.log(error instanceof CaromError, error.code, error.message),
      );
    }`).split("\n");
  const refusal = (name) => expect.stringMatching(`^true UNSUPPORTED .*${name}.*compile WebAssembly at run time`);
  expect(lines).toEqual([refusal("Draco"), refusal("meshopt"), "1"]);
});
