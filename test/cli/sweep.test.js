import { expect, test } from "vitest";
import { baked, boxMesh, cubeMesh, joined, mapFaces, meshOf } from "../support/meshes.js";
import { randomRotation, shifted, transform, translation } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { chunks } from "../support/vectors.js";
import { gltfOf, objOf, stlOf, workspace } from "./command.js";
import { revolved } from "./scenes.js";

const { write, runAll } = workspace();
const revolve = (...numbers) => revolved(chunks(numbers, 2));
/** A hole of radius 1 from z = 0 to 4, and a pin that fills it, with its head on the top. */
const housing = revolve(1, 0, 3, 0, 3, 4, 1, 4);
const pin = revolve(0, 0, 1, 0, 1, 4, 2, 4, 2, 5, 0, 5);
const raised = (mesh, height) => baked(mesh, translation([0, 0, height]));
const sheetAt = (z) => meshOf(chunks([-9, -9, z, 9, -9, z, 0, 9, z], 3), [[0, 1, 2]]);
const fin = meshOf(chunks([0, 0, 0, 1, 0, 0, 0, 0, 1], 3), [[0, 1, 2]]);
const floorAndWall = joined(boxMesh([-9, -9, -1], [9, 9, 0]), boxMesh([5, -9, 0.5], [5.001, 9, 3]));

// The name, the moving and the fixed mesh, the move, the outcome, how far it gets, and whether they touch.
const CASES = [
  ["a pin leaves its hole", pin, housing, [0, 0, 10], "clear", 10, true],
  ["a pin cannot go deeper", pin, housing, [0, 0, -10], "blocked", 0, true],
  ["a pin cannot go sideways", pin, housing, [-1, 0, 0], "blocked", 0, true],
  ["a pin enters until its head rests", raised(pin, 7), housing, [0, 0, -10], "blocked", 7, true],
  ["the same, on a very long move", raised(pin, 7), housing, [0, 0, -1e15], "blocked", 7, true],
  ["a pin enters exactly", raised(pin, 7), housing, [0, 0, -7], "clear", 7, true],
  ["a pin stops short", raised(pin, 7), housing, [0, 0, -2], "clear", 2, false],
  ["a housing leaves its pin", housing, pin, [0, 0, -10], "clear", 10, true],
  ["a fat pin does not enter", revolve(0, 6, 1.01, 6, 1.01, 9, 0, 9), housing, [0, 0, -20], "blocked", 2, true],
  ["a cone seats", revolve(0, 5, 0.5, 5, 1.5, 9, 0, 9), housing, [0, 0, -20], "blocked", 3, true],
  ["an inside-out pin leaves", mapFaces(pin, ([a, b, c]) => [a, c, b]), housing, [0, 0, 10], "clear", 10, true],
  ["a block slides into a thin wall", cubeMesh(0, 1), floorAndWall, [1000, 0, 0], "blocked", 4, true],
  ["a block slides on a sheet", cubeMesh(0, 1), sheetAt(0), [0, -3, 0], "clear", 3, true],
  ["a block does not sink through a sheet", cubeMesh(0, 1), sheetAt(0), [0, 0, -3], "blocked", 0, true],
  ["a sheet does not sink into a block", sheetAt(4), housing, [0, 0, -1], "blocked", 0, true],
  ["a fin slides on a sheet", fin, sheetAt(0), [0, -3, 0], "clear", 3, true],
  ["a fin slides under a sheet", raised(fin, -1), sheetAt(0), [0, -3, 0], "clear", 3, true],
  ["a fin does not cut a sheet", fin, sheetAt(0), [0, 0, -3], "blocked", 0, true],
  ["a pin is in too deep", raised(pin, -0.1), housing, [0, 0, 10], "overlapping", 0, true],
  ["a block is buried", cubeMesh(0, 1), cubeMesh(-5, 5), [1, 0, 0], "overlapping", 0, true],
];
const random = seededRandom(14);
const SETTINGS = [
  ["rotated and rounded to f32", shifted(randomRotation(random), [30, -20, 10]), stlOf],
  ["on the axes, far away", translation([500000.123456789, 4e6, 0]), (mesh) => objOf({ part: mesh })],
];

test.each(SETTINGS)("parts that fit slide, and stop where the closed form says: %s", (_, pose, encode) => {
  const rotation = [...pose.slice(0, 12), 0, 0, 0, 1];
  const runs = CASES.map(([, moving, fixed, by], i) => {
    const files = [moving, fixed].map((mesh, side) => write(`${i}-${side}`, encode(baked(mesh, pose))));
    return ["sweep", ...files, "--by", transform(rotation, by).join(), "--json"];
  });
  for (const [i, { stdout, stderr, status }] of runAll(...runs).entries()) {
    const [name, , , , outcome, distance, touches] = CASES[i];
    expect(stderr, name).toBe("");
    const result = JSON.parse(stdout);
    expect({ ...result, status }, name).toMatchObject({ outcome, touches, status: Number(outcome !== "clear") });
    // The cone's wall closes in on the hole's edge at a quarter of its speed.
    expect(Math.abs(result.distance - distance), name).toBeLessThan(4 * result.tolerance);
    // Of each two, the smaller has an AABB less than 15 across.
    expect(result.tolerance, name).toBeLessThan(15e-5);
  }
});

test("the first of several parts to hit is named, with the place and the normal", () => {
  const nodes = [
    { name: "rear", translation: [3, 0, 0] },
    { name: "front", translation: [1, 0, 0], scale: [-1, 1, 1] },
  ];
  write("cart.gltf", gltfOf(cubeMesh(0, 1), nodes));
  write("room.obj", objOf({ floor: boxMesh([-9, -9, -1], [9, 9, 0]), wall: boxMesh([-3, -9, 0], [-2.5, 9, 9]) }));
  const sweep = (...args) => ["sweep", "cart.gltf", "room.obj", ...args];
  const [json, blocked, clear] = runAll(
    sweep("--by", "-10,0,0", "--json"),
    sweep("--by=-10,0,0"),
    sweep("--by", "0,1,0"),
  );
  const { time, hit } = JSON.parse(json.stdout);
  expect(time).toBeCloseTo(0.25, 8);
  expect(hit.moving).toMatchObject({ file: "cart.gltf", index: 1, name: "front" });
  expect(hit.fixed).toMatchObject({ file: "room.obj", index: 1, name: "wall" });
  expect(hit.point[0]).toBeCloseTo(-2.5, 7);
  expect(hit.normal[0]).toBeCloseTo(1, 7);
  expect(blocked.stdout).toMatch(/^Blocked after 2.5 of 10.\ncart.gltf: front hits room.obj: wall at \(-2.5, /);
  expect(clear.stdout).toBe(
    "Clear: cart.gltf can travel the whole 1, touching on the way.\nTolerance 0.000042.\nLengths are in metres, with y up.\n",
  );
});

test("a press fit slides once the tolerance covers it, and an exact fit with none", () => {
  write("tight.obj", objOf({ pin: revolve(0, 0, 1.01, 0, 1.01, 4, 0, 4) }));
  write("pin.obj", objOf({ pin }));
  write("housing.obj", objOf({ housing }));
  const sweep = (file, ...args) => ["sweep", file, "housing.obj", "--by", "0,0,9", ...args];
  const [strict, ...loose] = runAll(
    sweep("tight.obj"),
    sweep("tight.obj", "--tolerance", "0.02"),
    sweep("pin.obj", "--tolerance", "0"),
  );
  expect(strict.stdout).toMatch(/^Overlapping at the start.*\n.*raise --tolerance/);
  for (const { stdout } of loose) expect(stdout).toMatch(/^Clear/);
});

test("surfaces that touch on both of their sides are undecided, which is a finding", () => {
  write("fins.obj", objOf({ fins: joined(fin, baked(fin, translation([0, 2, -1]))) }));
  write("sheet.obj", objOf({ sheet: sheetAt(0) }));
  const [result] = runAll(["sweep", "fins.obj", "sheet.obj", "--by", "1,0,0"]);
  expect(result).toMatchObject({ status: 1, stdout: expect.stringMatching(/^Undecided after 0 of 1.\n/) });
});
