import { expect, test } from "vitest";
import { runModule } from "../support/node-process.js";

test.each([
  ["carom", "SphereShape"],
  ["carom/2d", "CircleShape"],
])("disposed shapes of %s leave nothing on the JavaScript heap, though the program never yields", (entry, name) => {
  const source = `
    import { ${name} as Round } from "${entry}";
    const heapAfter = (count) => {
      for (let i = 0; i < count; i++) new Round({ radius: 1 }).dispose();
      gc();
      return process.memoryUsage().heapUsed;
    };
    const before = heapAfter(3000);
    console.log((heapAfter(30_000) - before) / 30_000);`;
  expect(Number(runModule(source, { flags: ["--expose-gc"] }))).toBeLessThan(10);
});

test("large meshes that are forgotten do not pile up", () => {
  // Vertices that no triangle uses make a mesh of 24 MB that is quick to build. Together they take 960 MB.
  const source = `
    import { MeshShape, memoryUsage } from "carom";
    const positions = new Float64Array(3e6);
    for (let i = 0; i < 40; i++) {
      new MeshShape({ positions, indices: [0, 1, 2] });
      await new Promise((resolve) => setTimeout(resolve));
    }
    console.log(memoryUsage().reservedBytes);`;
  expect(Number(runModule(source))).toBeLessThan(500e6);
});

test.each([
  ["carom", "SphereShape", 3],
  ["carom/2d", "CircleShape", 2],
])("single calls of %s with `out` leave no objects to collect", (entry, name, dimensions) => {
  const source = `
    import * as carom from "${entry}";
    const vector = (x, y) => [x, y, 0.01].slice(0, ${dimensions});
    const [ball, floor] = [new carom.${name}({ radius: 0.3 }), new carom.BoxShape({ halfExtents: vector(1.1, 1.1) })];
    const [above, resting, step] = [vector(0.1, 5.5), vector(0.1, 1.41), vector(0.01, -0.02)];
    const [placed, falling] = [ball.at({ position: above }), ball.moving({ position: above }, {})];
    const down = vector(0.01, -900.5);
    // A batch's result has the same names for arrays as a single one has for numbers.
    carom.raycastBatch(floor, [...above, ...down]);
    const calls = [
      (options) => carom.raycast(floor, resting, down, options),
      (options) => carom.closestPoint(floor, above, options),
      (options) => carom.distance(placed, floor, options),
      (options) => carom.timeOfImpact(falling, floor, options),
      (options) => carom.moveCharacter(floor, ball, resting, step, options),
    ];
    const bytes = calls.map((call) => {
      const options = { out: call({}) };
      let least = Infinity;
      for (let round = 0; round < 20 && least > 1; round++) {
        const before = process.memoryUsage().heapUsed;
        for (let i = 0; i < 1000; i++) call(options);
        const grown = (process.memoryUsage().heapUsed - before) / 1000;
        if (grown >= 0) least = Math.min(least, grown);
      }
      return least;
    });
    console.log(Math.max(...bytes));`;
  // The engine may still box a number or two, of 16 bytes each, that pass between functions.
  const flags = ["--no-concurrent-recompilation", "--min-semi-space-size=16"];
  expect(Number(runModule(source, { flags }))).toBeLessThan(40);
});
