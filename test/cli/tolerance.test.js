import { expect, test } from "vitest";
import { componentsOf, modelOf, objectOf, threeMf } from "../io/3mf-files.js";
import { baked, boxMesh, cubeMesh, mapVertices, meshOf } from "../support/meshes.js";
import { randomRotation, shifted, transform, translation } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { chunks, repeat } from "../support/vectors.js";
import { gltfOf, objOf, stlOf, workspace } from "./command.js";

const { write, runAll } = workspace();
const rotation = randomRotation(seededRandom(15));
/** The corners of 40 flush bricks, and of one more that is sunk into the first by 1% of its size. */
const cornersOf = (size) =>
  [...repeat(40, (i) => [i % 4, Math.floor(i / 4) % 5, Math.floor(i / 20)]), [-0.99, 0, 0]].map((corner) =>
    corner.map((value) => value * size),
  );

function bricks(size, offset, round) {
  const pose = shifted(rotation, [offset, offset, offset]);
  const meshes = cornersOf(size).map((corner) => baked(baked(cubeMesh(0, size), translation(corner)), pose));
  return objOf({ ...meshes.map((mesh) => mapVertices(mesh, (point) => point.map(round))) });
}

function nodes(size, offset, round) {
  const pose = shifted(rotation, [offset, offset, offset]);
  const matrices = cornersOf(size).map((corner) => [...pose.slice(0, 12), ...transform(pose, corner), 1].map(round));
  return gltfOf(
    cubeMesh(0, size),
    matrices.map((matrix) => ({ matrix })),
  );
}

test("rounding gives no clash between flush bricks, and hides no real one", () => {
  const decimals = (value) => Number(value.toFixed(6));
  const files = [
    bricks(0.02, 0, decimals),
    bricks(0.002, 0, decimals),
    bricks(200, 5000, (value) => Number(value.toPrecision(6))),
    bricks(1, 3000, Math.fround),
    bricks(1, 3000, (value) => decimals(Math.fround(value))),
    bricks(1, 5e6, (value) => value),
    nodes(1, 3000, Math.fround),
  ];
  for (const [i, { stdout }] of runAll(...files.map((text, i) => ["clash", write(`${i}`, text), "--json"])).entries()) {
    const { clashes, tolerance } = JSON.parse(stdout);
    expect(
      clashes.map(({ a, b }) => [a.index, b.index]),
      `file ${i}`,
    ).toEqual([[0, 40]]);
    expect(clashes[0].tolerance).toBeLessThanOrEqual(tolerance);
  }
});

test("3MF transforms of few decimals give no clash between flush bricks, and hide no real one", () => {
  const random = seededRandom(20);
  const fileOf = (size, decimals, isNested) => {
    const [outer, inner] = repeat(2, () => randomRotation(random));
    const attributeOf = (pose) =>
      `transform="${pose.flatMap((entry, i) => (i % 4 === 3 ? [] : entry.toFixed(decimals))).join(" ")}"`;
    const { positions, indices } = cubeMesh(0, size);
    const cube = objectOf(1, { name: "", vertices: chunks(positions, 3), faces: chunks(indices, 3) });
    const poses = cornersOf(size).map((corner) => [...inner.slice(0, 12), ...transform(inner, corner), 1]);
    const uses = poses.map((pose) => `objectid="1" ${attributeOf(pose)}`);
    const nested = modelOf(cube + componentsOf(2, uses), [`objectid="2" ${attributeOf(outer)}`]);
    return threeMf(isNested ? nested : modelOf(cube, uses));
  };
  const files = [fileOf(20, 4), fileOf(0.5, 4), fileOf(300, 5), fileOf(20, 4, true), fileOf(300, 4, true)];
  runAll(...files.map((zip, i) => ["clash", write(`${i}.3mf`, zip), "--json"])).forEach(({ stdout }, i) => {
    expect(
      JSON.parse(stdout).clashes.map(({ a, b }) => [a.index, b.index]),
      `file ${i}`,
    ).toEqual([[0, 40]]);
  });
});

test("a rotation that is exact in few decimals hides nothing, also under a small scale", () => {
  const nodes = [0, 0.9999].map((z) => ({ matrix: [6e-4, 8e-4, 0, 0, -8e-4, 6e-4, 0, 0, 0, 0, 1e-3, 0, 0, 0, z, 1] }));
  expect(runAll(["clash", write("exact.gltf", gltfOf(cubeMesh(0, 1000), nodes))])[0].stdout).toContain("1 clash");
});

test("coordinates too coarse for their parts are an error, unless a tolerance is given", () => {
  const boxes = [0, 9].map((x) => boxMesh([5e5 + x, 0, 54e5 + 1], [5e5 + x + 10, 10, 54e5 + 11]));
  const files = boxes.map((box, i) => write(`${i}.stl`, stlOf(box)));
  const [clash, sweep, given, whole] = runAll(
    ["clash", ...files],
    ["sweep", ...files, "--by", "1,0,0"],
    ["clash", ...files, "--tolerance", "0.1"],
    ["clash", write("whole.obj", objOf({ ...boxes }))],
  );
  for (const result of [clash, sweep]) {
    expect(result).toEqual({ status: 2, stdout: "", stderr: expect.stringMatching(/too coarse.*--tolerance/) });
  }
  expect(given.stdout).toMatch(/1 clash .*\nTolerance 0.1\./);
  expect(whole.stdout).toMatch(/1 clash .*\nTolerance up to 0.0001,/);
});

test("round numbers are exact, however far the ground reaches", () => {
  const parts = { ground: boxMesh([-1e5, -1e5, -1], [1e5, 1e5, 0]), die: cubeMesh(-0.001, 0.1) };
  expect(runAll(["clash", write("ground.obj", objOf(parts))])[0].stdout).toContain("1 clash");
});

test("the summary counts the parts that are no solids", () => {
  const sheet = meshOf(chunks([0, 0, 5, 1, 0, 5, 0, 1, 5], 3), [[0, 1, 2]]);
  const file = write("sheet.obj", objOf({ sheet, cube: cubeMesh(0, 1) }));
  const [text, json] = runAll(["clash", file], ["clash", file, "--json"]);
  expect(text.stdout).toMatch(/^No clashes .* 1 part is no solid, so it contains nothing\./);
  expect(JSON.parse(json.stdout).surfaceCount).toBe(1);
});

test("every command reads names in the encoding given, and warns without it", () => {
  const file = write("door.obj", Buffer.from(objOf({ Tür: cubeMesh(0, 2), b: cubeMesh(0, 2) }), "latin1"));
  const runs = [
    ["inspect", file],
    ["clash", file],
    ["sweep", file, file, "--by", "1,0,0"],
  ];
  const results = runAll(...runs.flatMap((args) => [args, [...args, "--encoding", "windows-1252"]]));
  for (const [plain, decoded] of chunks(results, 2)) {
    expect(plain.stderr).toMatch(/warning: door.obj: .*encoding/);
    expect(decoded).toMatchObject({ stderr: "", stdout: expect.stringContaining("Tür") });
  }
});
