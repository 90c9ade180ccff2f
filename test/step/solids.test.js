import { gzipSync } from "node:zlib";
import { MeshShape } from "carom";
import { readStep } from "carom/step";
import { expect, test } from "vitest";
import { wallFile } from "../ifc/ifc-writer.js";
import {
  bytesOf,
  expectNear,
  expectRefusal,
  extentOf,
  isClosed,
  trianglesOf,
  volumeOf,
} from "../support/exchange-writer.js";
import { blockFile, StepWriter } from "./step-writer.js";

const titlesOf = (parts) => parts.map(({ path, name }) => [...path, name].join("/"));

/** The largest distance from the true surface, over a grid on each triangle. */
function deviationOf(part, distance, origin) {
  let most = 0;
  for (const [a, b, c] of trianglesOf(part, origin)) {
    for (const [u, v] of [
      [0, 0],
      [0.5, 0],
      [0, 0.5],
      [0.5, 0.5],
      [1 / 3, 1 / 3],
    ]) {
      most = Math.max(most, Math.abs(distance(...a.map((x, k) => x + u * (b[k] - x) + v * (c[k] - x)))));
    }
  }
  return most;
}

const toCylinder = (radius, height) => (x, y, z) => Math.max(Math.hypot(x, y) - radius, -z, z - height);

test.each([
  ["inch", 25.4],
  ["metre", 1000],
])("a solid in a file whose unit is the %s comes welded, in millimetres", async (unit, scale) => {
  const { parts, ...rest } = await readStep(gzipSync(`\ufeff/* A comment */\r\n${blockFile(unit).text}`));
  expect(rest).toEqual({ unit: 0.001, warnings: [] });
  expect(parts).toMatchObject([{ name: "Block", path: [] }]);
  expectNear(extentOf(parts[0]), [0, 0, 0, 10 * scale, 20 * scale, 30 * scale], 1e-12 * scale);
  expect([parts[0].positions.length, isClosed(parts[0])]).toEqual([8 * 3, true]);
  expect(volumeOf(parts[0]) / scale ** 3).toBeCloseTo(6000, 6);
});

test("curved surfaces are within the tolerance", async () => {
  const step = new StepWriter();
  step.product("Rod", [step.cylinder(50, 20)]);
  step.product("Ball", [step.sphere(20)]);
  step.product("Ring", [step.torus(20, 8)]);
  const distances = [
    toCylinder(50, 20),
    (x, y, z) => Math.hypot(x, y, z) - 20,
    (x, y, z) => Math.hypot(Math.hypot(x, y) - 20, z) - 8,
  ];
  const { parts, warnings } = await readStep(step.bytes, { tolerance: 0.15 });
  expect([titlesOf(parts), warnings]).toEqual([["Rod", "Ball", "Ring"], []]);
  parts.forEach((part, i) => {
    expect(deviationOf(part, distances[i]), part.name).toBeLessThanOrEqual(0.15);
    expect([isClosed(part), new MeshShape(part).solid], part.name).toEqual([true, true]);
  });
});

test("by default each model is within 1/2000 of its size, whatever that is", async () => {
  const step = new StepWriter();
  const radii = [0.5, 5000];
  for (const radius of radii) step.product("Rod", [step.cylinder(radius, 2 * radius)]);
  const { parts } = await readStep(step.bytes);
  radii.forEach((r, i) => {
    expect(deviationOf(parts[i], toCylinder(r, 2 * r))).toBeLessThanOrEqual((2 * r) / 2000);
    expect(parts[i].indices.length / 3).toBeLessThan(1000);
  });
});

test("each solid of an assembly has its name, its whole path and its place", async () => {
  const step = new StepWriter();
  const bolt = step.product("Bolt \\X2\\00D8\\X0\\8", [step.box([1, 1, 1])]);
  const frame = step.product("Frame", [step.box([2, 2, 2], [0, 0, 0], "Post"), step.box([3, 3, 3], [0, 0, 5])]);
  const joint = step.product(
    "Joint",
    [],
    [
      [bolt, [1, 0, 0]],
      [bolt, [2, 0, 0]],
    ],
  );
  const arm = step.product(
    "Arm",
    [],
    [
      [joint, [10, 0, 0]],
      [frame, [20, 0, 0]],
    ],
  );
  step.product(
    "Robot",
    [],
    [
      [arm, [100, 0, 0]],
      [bolt, [200, 0, 0]],
    ],
  );
  const { parts, warnings } = await readStep(step.bytes);
  expect(titlesOf(parts).map((title, i) => [title, extentOf(parts[i])[0], Math.round(volumeOf(parts[i]))])).toEqual([
    ["Robot/Arm/Joint/Bolt Ø8", 111, 1],
    ["Robot/Arm/Joint/Bolt Ø8", 112, 1],
    ["Robot/Arm/Frame/Post", 120, 8],
    ["Robot/Arm/Frame/Frame", 120, 27],
    ["Robot/Bolt Ø8", 200, 1],
  ]);
  expect(warnings).toEqual([]);
});

test("a distant model keeps its precision, by a placement or in its own coordinates", async () => {
  const step = new StepWriter();
  const far = [500000123.4, 5400000567.8, 312900];
  step.product("Site", [], [[step.product("Placed", [step.cylinder(50, 20)]), far]]);
  step.product("Own", [step.cylinder(50, 20, far)]);
  const { parts, warnings } = await readStep(step.bytes, { tolerance: 0.05 });
  expect([titlesOf(parts).sort(), warnings]).toEqual([["Own", "Site/Placed"], []]);
  for (const part of parts) {
    expect(deviationOf(part, toCylinder(50, 20), far)).toBeLessThanOrEqual(0.05);
    for (const corner of trianglesOf(part, far).flat())
      expect(Math.abs(toCylinder(50, 20)(...corner))).toBeLessThan(1e-5);
    expect(isClosed(part), part.name).toBe(true);
  }
});

test("a face or a solid that Open CASCADE fails on brings a warning", async () => {
  const step = new StepWriter();
  const [sound, spoilt] = ["Sound", "Spoilt"].map((name) => step.product(name, [step.box([1, 2, 3])]));
  step.product(
    "Pair",
    [],
    [
      [sound, [0, 0, 0]],
      [spoilt, [5, 0, 0]],
    ],
  );
  const withUnknownLast = (type) =>
    readStep(bytesOf(step.text.replace(new RegExp(`(.*=)${type}\\(`, "s"), "$1UNKNOWN(")));
  expect((await withUnknownLast("PLANE")).warnings).toEqual([
    expect.stringMatching(/"Spoilt" is incomplete.* 1 of its 6 faces/),
  ]);
  const { parts, warnings } = await withUnknownLast("CLOSED_SHELL");
  expect([titlesOf(parts), warnings]).toEqual([["Pair/Sound"], [expect.stringMatching(/2 solids.* only 1/)]]);
});

test("a cut, foreign or circular file, and a bad option, are refused with the cause", async () => {
  const { bytes } = blockFile();
  await expectRefusal(readStep(bytes.subarray(0, 3000)), "BAD_FILE", /^STEP, line \d+: the file is cut short/);
  await expectRefusal(readStep(wallFile().bytes), "BAD_FILE", /this is IFC, .*use readIfc/);
  await expectRefusal(readStep(new StepWriter().bytes), "BAD_FILE", /no shape/);
  const step = new StepWriter();
  const { definition } = step.product("Ring", [step.box([1, 1, 1])]);
  step.add(`NEXT_ASSEMBLY_USAGE_OCCURRENCE('','','',${definition},${definition},$)`);
  await expectRefusal(readStep(step.bytes), "BAD_FILE", /an assembly is a part of itself/);
  step.add("ITEM_DEFINED_TRANSFORMATION('','',$,#1)");
  await expectRefusal(readStep(step.bytes), "BAD_FILE", /lacks a placement/);
  for (const tolerance of [0, 1e-9, Number.NaN, "1"]) {
    await expectRefusal(readStep(bytes, { tolerance }), "INVALID_INPUT", /^tolerance must be/);
  }
  const wasm = new URL("absent.wasm", import.meta.url);
  await expectRefusal(readStep(bytes, { wasm }), "INVALID_INPUT", /could not be loaded from .*absent.wasm/);
});

test("the limit on parts is for all top-level products together", () => {
  const step = new StepWriter();
  const holding = (product, count) => step.product("", [], Array(count).fill([product]));
  const quarter = holding(holding(step.product("", [step.box([1, 1, 1])]), 512), 512);
  for (let i = 0; i < 5; i++) holding(quarter, 1);
  return expectRefusal(readStep(step.bytes), "TOO_LARGE", /1310720 parts/);
});
