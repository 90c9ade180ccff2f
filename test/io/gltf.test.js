import { MeshShape } from "carom";
import { mergeParts, readModel } from "carom/io";
import { Matrix4, Quaternion, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { describe, expect, test, vi } from "vitest";
import { expectNear } from "../support/expectations.js";
import { cubeMesh, gridMesh, sphereMesh, trianglesOf } from "../support/meshes.js";
import { seededRandom } from "../support/random.js";
import { chunks, cross, distance, dot, magnitudeOf, repeat } from "../support/vectors.js";
import { compressed, fileOf, fileWithEverything, GltfFile, instancing, placedTriangles } from "./gltf-files.js";

const CUBE = cubeMesh(0, 1);
const TRIANGLE = { positions: [0, 0, 0, 1, 0, 0, 0, 1, 0] };
const read = (file) => readModel(file.glb());
const cornersOf = async (file) => placedTriangles(await read(file)).flat(2);
const volumeOf = (model) => trianglesOf(mergeParts(model)).reduce((sum, [a, b, c]) => sum + dot(a, cross(b, c)) / 6, 0);

/** Each expected triangle is there once, with its corners in the same cyclic order. */
function expectSameTriangles(actual, expected, tolerance) {
  expect(actual.length).toBe(expected.length);
  const left = new Set(actual);
  const isSame = (a, b) =>
    [0, 1, 2].some((shift) => a.every((corner, i) => distance(corner, b[(i + shift) % 3]) <= tolerance));
  const missing = expected.filter((triangle) => !left.delete([...left].find((other) => isSame(triangle, other))));
  expect(missing).toEqual([]);
}

async function trianglesByThree(file) {
  const { scene } = await new GLTFLoader().parseAsync(new Uint8Array(file.glb()).buffer, "");
  scene.updateMatrixWorld(true);
  const triangles = [];
  scene.traverse((mesh) => {
    if (!mesh.isMesh) return;
    const { index, attributes } = mesh.geometry;
    for (let copy = 0; copy < (mesh.isInstancedMesh ? mesh.count : 1); copy++) {
      const matrix = new Matrix4();
      if (mesh.isInstancedMesh) mesh.getMatrixAt(copy, matrix);
      matrix.premultiply(mesh.matrixWorld);
      const corner = (i) =>
        mesh
          .getVertexPosition(index?.getX(i) ?? i, new Vector3())
          .applyMatrix4(matrix)
          .toArray();
      triangles.push(...repeat((index ?? attributes.position).count / 3, (t) => repeat(3, (k) => corner(3 * t + k))));
    }
  });
  return triangles;
}

function randomFile(random) {
  const file = new GltfFile();
  const numbers = (count, low = -1, high = 1) => repeat(count, () => random.between(low, high));
  const rotation = () => new Quaternion(...numbers(4)).normalize().toArray();
  const pose = (signs) => ({
    translation: numbers(3),
    rotation: rotation(),
    scale: numbers(3, 0.5, 2).map((size) => size * random.pick(signs)),
  });
  const joints = repeat(3, () => file.node(pose([1])));
  const binds = joints.flatMap(() => new Matrix4().makeTranslation(...numbers(3)).toArray());
  file.json.skins = [{ joints, inverseBindMatrices: file.floats(binds, "MAT4") }];
  file.json.nodes[joints[0]].children = [joints[1]];
  const roots = [joints[0], joints[2]];

  for (let i = 0; i < 6; i++) {
    const kind = random.pick(["plain", "instanced", "morphed", "skinned"]);
    const primitives = repeat(random.integer(1, 2), () => {
      const indices = random.pick([undefined, repeat(6, () => random.integer(0, 8))]);
      const primitive = file.primitive({ positions: numbers(27), indices }, { mode: random.pick([4, 5, 6]) });
      if (kind === "morphed" || kind === "skinned")
        primitive.targets = repeat(2, () => ({ POSITION: file.floats(numbers(27)) }));
      if (kind !== "skinned") return primitive;
      primitive.attributes.JOINTS_0 = file.accessor(Uint8Array.from(numbers(36, 0, 3)), "VEC4");
      primitive.attributes.WEIGHTS_0 = file.floats(numbers(36, 0, 1), "VEC4");
      return primitive;
    });
    const node = { mesh: file.mesh(primitives, { weights: primitives[0].targets && numbers(2) }), ...pose([1, 1, -1]) };
    if (kind === "morphed") node.weights = random.pick([undefined, numbers(2)]);
    if (kind === "skinned") node.skin = 0;
    if (kind === "instanced") {
      const ROTATION = file.floats(repeat(2, rotation).flat(), "VEC4");
      node.extensions = instancing({
        TRANSLATION: file.floats(numbers(6)),
        ROTATION,
        SCALE: file.floats(numbers(6, 1, 2)),
      });
    }
    const parent = random.pick([
      undefined,
      ...file.json.nodes.slice(joints.length).filter(({ extensions }) => !extensions),
    ]);
    if (parent) parent.children = [...(parent.children ?? []), file.node(node)];
    else roots.push(file.node(node));
  }
  Object.assign(file.json, { scenes: [{ nodes: roots }], extensionsUsed: ["EXT_mesh_gpu_instancing"] });
  return file;
}

test("random scenes with strips, fans, instances, morphs and skins have the triangles that three.js shows", async () => {
  const random = seededRandom(7);
  for (let trial = 0; trial < 25; trial++) {
    const file = randomFile(random);
    const expected = await trianglesByThree(file);
    // three.js keeps weights and instances' matrices in f32.
    expectSameTriangles(placedTriangles(await read(file)), expected, 2e-6 * magnitudeOf(expected.flat()));
  }
});

describe("parts", () => {
  test("a node is one part however many materials it has, and uses of a mesh share its arrays", async () => {
    const file = new GltfFile();
    const first = file.primitive({ ...CUBE, indices: CUBE.indices.slice(0, 18) });
    const second = { ...first, indices: file.accessor(Uint8Array.from(CUBE.indices.slice(18)), "SCALAR") };
    const mesh = file.mesh([first, second]);
    file.node({ mesh });
    file.node({ mesh, translation: [2, 0, 0] });
    const { parts, warnings } = await read(file);
    expect([parts.length, warnings]).toEqual([2, []]);
    expect(parts[0].positions).toEqual(Float32Array.from(CUBE.positions));
    expect(parts[0].indices).toEqual(Uint32Array.from(CUBE.indices));
    expect(parts[1].positions).toBe(parts[0].positions);
  });

  test("a part is named after its node, or else its mesh, or else the nearest ancestor with a name", async () => {
    const file = fileOf(TRIANGLE, { name: "Träger 梁", children: [1, 2] });
    file.node({ mesh: file.mesh([file.primitive(TRIANGLE)], { name: "bolt" }) });
    file.node({ mesh: 0 });
    file.node({ mesh: 1, name: "nut" });
    file.node({ mesh: 0 });
    expect((await read(file)).parts.map(({ name }) => name)).toEqual(["Träger 梁", "bolt", "Träger 梁", "nut", ""]);
  });

  test("vertices that no triangle uses are dropped", async () => {
    const [part] = (await read(fileOf({ positions: [NaN, 9, 9, ...TRIANGLE.positions], indices: [1, 2, 3] }))).parts;
    expect([[...part.positions], [...part.indices]]).toEqual([TRIANGLE.positions, [0, 1, 2]]);
  });

  test("the vertices that are left come in the file's order", async () => {
    const indicesOf = async (mesh) => [...(await read(fileOf(mesh))).parts[0].indices];
    expect(await indicesOf({ ...CUBE, indices: [5, 2, 0] })).toEqual([2, 1, 0]);
    expect(await indicesOf({ ...TRIANGLE, indices: [2, 1, 0] })).toEqual([2, 1, 0]);
  });

  test("triangles come in the order of the primitives, however those share accessors", async () => {
    const random = seededRandom(3);
    for (let trial = 0; trial < 20; trial++) {
      const file = new GltfFile();
      // A vertex's x is its number in the whole file.
      const accessors = repeat(3, (a) => file.floats(repeat(200, (i) => [200 * a + i, 0, 0]).flat()));
      const lists = repeat(6, () => [
        random.integer(0, 2),
        repeat(3 * random.integer(1, 4), () => random.integer(0, 199)),
      ]);
      const primitives = lists.map(([a, indices]) => ({
        attributes: { POSITION: accessors[a] },
        indices: file.accessor(Uint8Array.from(indices), "SCALAR"),
      }));
      file.node({ mesh: file.mesh(primitives) });
      const [{ positions, indices }] = (await read(file)).parts;
      const corners = lists.flatMap(([a, indices]) => indices.map((i) => 200 * a + i));
      expect([...indices].map((i) => positions[3 * i])).toEqual(corners);
      const inFile = [...new Set(lists.map(([a]) => a))].flatMap((a) => repeat(200, (i) => 200 * a + i));
      expect([...positions].filter((_, i) => i % 3 === 0)).toEqual(inFile.filter((x) => corners.includes(x)));
    }
  });

  test("CESIUM_RTC moves nodes, instances, skins and meshes without nodes, after their own transforms", async () => {
    const center = [6378137.125, -2e6, 0.5];
    const bare = fileOf(TRIANGLE);
    delete bare.json.nodes;
    for (const file of [fileOf(CUBE, { scale: [2, 3, 4], rotation: [0, 1, 0, 0] }), fileWithEverything(), bare]) {
      const expected = (await cornersOf(file)).map((x, i) => x + center[i % 3]);
      Object.assign(file.json, { extensions: { CESIUM_RTC: { center } }, extensionsRequired: ["CESIUM_RTC"] });
      expect([await cornersOf(file), (await read(file)).warnings]).toEqual([expected, []]);
      file.json.extensions.CESIUM_RTC.center = [1, 2];
      await expect(read(file)).rejects.toThrow(/CESIUM_RTC.center.*3 numbers/);
    }
  });

  test("a mesh that is hidden, also by an ancestor, is kept with a warning", async () => {
    const shown = (visible) => ({ extensions: { KHR_node_visibility: { visible } } });
    for (const [own, parent] of chunks([true, undefined, false, true, true, false], 2)) {
      const file = fileOf(TRIANGLE, shown(own));
      file.node({ children: [0], ...shown(parent) });
      file.node(shown(false));
      file.json.extensionsRequired = ["KHR_node_visibility"];
      const { parts, warnings } = await read(file);
      expect(parts).toHaveLength(1);
      expect(warnings).toEqual(own && parent !== false ? [] : ["Nodes that KHR_node_visibility hides were kept."]);
    }
  });

  test("a sheared matrix is kept to the bit", async () => {
    const matrix = [1, 0.1, 0, 0, 0.7, 1, 0, 0, 0, 0.3, 2, 0, 1e7 + 0.1, 5, 6, 1];
    expect([...(await read(fileOf(CUBE, { matrix }))).parts[0].matrix]).toEqual(matrix);
  });

  test("a cube that a node or a joint mirrors still faces outwards", async () => {
    expect(volumeOf(await read(fileOf(CUBE, { scale: [-2, 1, 1] })))).toBeCloseTo(2, 12);
    const file = fileOf(CUBE, { skin: 0 });
    const attributes = {
      JOINTS_0: file.accessor(new Uint8Array(32), "VEC4"),
      WEIGHTS_0: file.floats(
        repeat(32, () => 1),
        "VEC4",
      ),
    };
    Object.assign(file.json.meshes[0].primitives[0].attributes, attributes);
    file.json.skins = [{ joints: [file.node({ scale: [1, -3, 1] })] }];
    expect(volumeOf(await read(file))).toBeCloseTo(3, 12);
  });

  test("a part with a scale of zero is flat, and can be placed", async () => {
    const model = await read(fileOf(TRIANGLE, { scale: [2, 2, 0], translation: [0, 0, 5] }));
    expect(placedTriangles(model).flat(2)).toEqual([0, 0, 5, 2, 0, 5, 0, 2, 5]);
    expect(model.warnings).toEqual([expect.stringContaining("scale of zero")]);
    expect(() => new MeshShape(model.parts[0]).at(model.parts[0].matrix)).not.toThrow();
  });

  test("only the default scene is read, and only its triangles", async () => {
    const file = fileOf(CUBE);
    file.node({ mesh: file.mesh([file.primitive(TRIANGLE, { mode: 1 }), file.primitive(TRIANGLE)]) });
    Object.assign(file.json, { scene: 1, scenes: [{ nodes: [0] }, { nodes: [1] }] });
    expect(await cornersOf(file)).toEqual(TRIANGLE.positions);
    expect((await read(file)).warnings).toEqual([
      "Of 2 scenes, only scenes[1] was read.",
      "Points and lines were left out.",
    ]);
  });

  test("a file without nodes gives its meshes", async () => {
    const file = fileOf(TRIANGLE);
    delete file.json.nodes;
    expect(await cornersOf(file)).toEqual(TRIANGLE.positions);
  });

  test("a hierarchy may be deeper than the call stack", async () => {
    const file = fileOf(TRIANGLE);
    for (let i = 0; i < 20_000; i++) file.node({ children: [i], translation: [1, 0, 0] });
    expect((await read(file)).parts[0].matrix[12]).toBe(20_000);
  });
});

describe("accessors", () => {
  const cornersFrom = (values, fields, change = () => {}) => {
    const file = new GltfFile();
    file.node({ mesh: file.mesh([{ attributes: { POSITION: file.accessor(values, "VEC3", fields) } }]) });
    change(file, file.json.accessors[0]);
    return cornersOf(file);
  };

  test.each([
    [Int8Array, -128, 127],
    [Uint8Array, 0, 255],
    [Int16Array, -32768, 32767],
    [Uint16Array, 0, 65535],
  ])("quantised positions in a %o are scaled only if they are normalised", async (type, least, most) => {
    const values = type.of(least, most, 1, 0, 0, 0, 2, 3, 4);
    expect(await cornersFrom(values)).toEqual([...values]);
    expect((await cornersFrom(values, { normalized: true })).slice(0, 3)).toEqual([least && -1, 1, 1 / most]);
  });

  test("f64 positions keep their precision", async () => {
    const values = Float64Array.from(TRIANGLE.positions, (value) => value + 1e7 + 0.1);
    expect(await cornersFrom(values)).toEqual([...values]);
  });

  test("interleaved positions are picked out", async () => {
    const values = Float32Array.of(9, 1, 2, 3, 9, 4, 5, 6, 9, 7, 8, 0);
    const corners = cornersFrom(values, { count: 3, byteOffset: 4 }, ({ json }) => {
      json.bufferViews[0].byteStride = 16;
    });
    expect(await corners).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 0]);
  });

  test.each([
    ["stored values at an offset", {}, [1, 1, 1, 5, 6, 7, 1, 1, 1]],
    ["zeros", { bufferView: undefined, byteOffset: undefined }, [0, 0, 0, 5, 6, 7, 0, 0, 0]],
  ])("sparse values replace some of %s", async (_, fields, expected) => {
    const corners = cornersFrom(
      new Float32Array(12).fill(1),
      { count: 3, byteOffset: 12, ...fields },
      (file, accessor) => {
        const indices = { bufferView: file.view(Uint16Array.of(1)), componentType: 5123 };
        accessor.sparse = { count: 1, indices, values: { bufferView: file.view(Float32Array.of(5, 6, 7)) } };
      },
    );
    expect(await corners).toEqual(expected);
  });

  test("the restart index begins a new strip", async () => {
    const file = fileOf({ ...CUBE, indices: [0, 1, 2, 65535, 4, 5, 6, 7] });
    file.json.meshes[0].primitives[0].mode = 5;
    file.json.extensionsUsed = ["KHR_mesh_primitive_restart"];
    expect(await cornersOf(file)).toEqual(trianglesOf({ ...CUBE, indices: [0, 1, 2, 4, 5, 6, 5, 7, 6] }).flat(2));
  });
});

describe("compression", () => {
  const sphere = sphereMesh(2);
  // Draco puts positions on a grid of 14 bits.
  const DRACO_ERROR = 2 * 2 ** -13;

  test.each([
    ["edgebreaker", DRACO_ERROR],
    ["sequential", DRACO_ERROR],
    ["meshopt", 1e-7],
  ])("a sphere survives %s", async (method, tolerance) => {
    const file = await compressed(fileOf(sphere), method);
    expect(file.json.extensionsRequired.length).toBe(1);
    expectSameTriangles(placedTriangles(await read(file)), trianglesOf(sphere), tolerance);
  });

  test("meshopt is read under its Khronos name too", async () => {
    const file = await compressed(fileOf(sphere), "meshopt");
    file.json = JSON.parse(JSON.stringify(file.json).replaceAll("EXT_meshopt", "KHR_meshopt"));
    expectSameTriangles(placedTriangles(await read(file)), trianglesOf(sphere), 1e-7);
  });

  test("a Draco primitive needs no accessor for its indices, and its counts may be off", async () => {
    const file = await compressed(fileOf(sphere), "edgebreaker");
    delete file.json.meshes[0].primitives[0].indices;
    for (const accessor of file.json.accessors) accessor.count -= 5;
    expectSameTriangles(placedTriangles(await read(file)), trianglesOf(sphere), DRACO_ERROR);
  });

  test("joints and weights come out of a Draco stream", async () => {
    const file = fileOf(sphere, { skin: 0 });
    const count = sphere.positions.length / 3;
    Object.assign(file.json.meshes[0].primitives[0].attributes, {
      JOINTS_0: file.accessor(Uint8Array.from(repeat(count, () => [0, 1, 0, 0]).flat()), "VEC4"),
      WEIGHTS_0: file.floats(repeat(count, () => [0.5, 0.5, 0, 0]).flat(), "VEC4"),
    });
    file.json.skins = [{ joints: [file.node({}), file.node({ translation: [4, 0, 0] })] }];
    const expected = trianglesOf(sphere, new Matrix4().makeTranslation(2, 0, 0).toArray());
    expectSameTriangles(placedTriangles(await read(await compressed(file, "edgebreaker"))), expected, DRACO_ERROR);
  });

  test("Draco files that are read at once do not mix", async () => {
    const files = [await compressed(fileOf(CUBE), "edgebreaker"), await compressed(fileOf(gridMesh(3)), "sequential")];
    const models = await Promise.all(files.map(read));
    expect(models.map((model) => placedTriangles(model).length)).toEqual([12, 18]);
    expectNear([volumeOf(models[0]), 0, 0], [1, 0, 0], 1e-6);
  });
});

describe("references", () => {
  test("GLB, a data URI and a separate buffer give the same model, also from unaligned bytes", async () => {
    const file = fileWithEverything();
    const expected = await read(file);
    const unaligned = (bytes) => Buffer.concat([Buffer.of(0), bytes]).subarray(1);
    expect(expected.parts.length).toBe(5);
    expect(await readModel(unaligned(file.glb()))).toEqual(expected);
    expect(await readModel(file.gltf())).toEqual(expected);
    expect(await readModel(file.gltf(`data:,${file.binary.toString("hex").replace(/../g, "%$&")}`))).toEqual(expected);
    expect(await readModel(file.gltf("a.bin"), { resolve: async () => unaligned(file.binary) })).toEqual(expected);
  });

  test("the JSON may have a byte-order mark, any line ends and any spacing", async () => {
    const file = fileWithEverything();
    const expected = await read(file);
    const pretty = JSON.stringify(JSON.parse(file.gltf()), null, "\t");
    for (const mark of ["", "\ufeff"]) {
      for (const end of ["\n", "\r\n", "\r", "  \r\n\r\n"]) {
        const text = mark + `\n \t${pretty}\n`.replaceAll("\n", end).replaceAll('":', '" :');
        expect(await readModel(Buffer.from(text))).toEqual(expected);
        if (mark) expect(await readModel(Buffer.from(text, "utf16le"))).toEqual(expected);
      }
    }
  });

  test("resolve is asked for geometry alone, and extensions about appearance are no obstacle", async () => {
    const { json, binary } = fileOf(TRIANGLE);
    json.buffers = [
      { uri: "my%20part.bin", byteLength: binary.length },
      { uri: "animation.bin", byteLength: 4 },
    ];
    json.images = [{ uri: "missing.png" }, { bufferView: 99 }];
    json.materials = [{ normalTexture: { index: 7 } }];
    json.extensionsRequired = ["KHR_texture_basisu", "KHR_materials_variants", "ACME_price"];
    Object.assign(json.meshes[0].primitives[0], { material: 0, extensions: { ACME_price: { euros: 3 } } });
    const resolve = vi.fn(async () => binary);
    const model = await readModel(JSON.stringify(json), { resolve });
    expect(placedTriangles(model).flat(2)).toEqual(TRIANGLE.positions);
    expect(model.warnings).toEqual(['The required extension "ACME_price" is unknown, and was ignored.']);
    expect(resolve.mock.calls).toEqual([["my%20part.bin"]]);
  });

  test("without resolve a URL is refused, not fetched", async ({ onTestFinished }) => {
    const fetch = vi.spyOn(globalThis, "fetch").mockRejectedValue(new Error("fetched"));
    onTestFinished(() => fetch.mockRestore());
    await expect(readModel(fileOf(TRIANGLE).gltf("https://models.invalid/a.bin"))).rejects.toThrow(/no resolve/);
    expect(fetch).not.toHaveBeenCalled();
  });

  test("a failure of resolve is the cause of a BAD_FILE", async () => {
    const cause = new Error("gone");
    const reading = readModel(fileOf(TRIANGLE).gltf("a.bin"), { resolve: () => Promise.reject(cause) });
    await expect(reading).rejects.toMatchObject({ code: "BAD_FILE", cause, message: expect.stringContaining("a.bin") });
  });
});
