// Hosts that lack something, each mocked in a process of its own. `npm run hosts` runs the real ones.
import { expect, test } from "vitest";
import { runModule } from "../support/node-process.js";

const ENTRIES = `[["carom", "SphereShape", "carom.wasm"], ["carom/2d", "CircleShape", "carom-2d.wasm"]]`;

test("where compiling is banned, the error names init({ module }), which then works", () => {
  const printed = runModule(`
    import { readFileSync } from "node:fs";
    const { Module } = WebAssembly;
    const ban = () => { throw new WebAssembly.CompileError("disallowed by embedder"); };
    WebAssembly.Module = new Proxy(Module, { construct: ban });
    WebAssembly.compile = async () => ban();
    for (const [entry, name, file] of ${ENTRIES}) {
      const { init, intersects, [name]: Round } = await import(entry);
      const bytes = readFileSync("dist/" + file);
      for (const first of [async () => new Round({ radius: 1 }), init, () => init({ module: bytes })]) {
        await first().catch(({ name, code, message }) => console.log(name, code, message));
      }
      await init({ module: new Module(bytes) });
      console.log(intersects(new Round({ radius: 1 }), new Round({ radius: 2 })));
    }`);
  const refusal = expect.stringMatching(/^CaromError UNSUPPORTED .*init\(\{ module }\).*disallowed by embedder/);
  const lines = [refusal, refusal, refusal, "true"];
  expect(printed.split("\n")).toEqual([...lines, ...lines]);
});

test("without FinalizationRegistry and WeakRef, shapes work and dispose frees them", () => {
  const printed = runModule(`
    delete globalThis.FinalizationRegistry;
    delete globalThis.WeakRef;
    for (const entry of ["io", "parallel"]) await import("carom/" + entry);
    for (const [entry, name] of ${ENTRIES}) {
      const { intersects, memoryUsage, [name]: Round } = await import(entry);
      const shape = new Round({ radius: 1 });
      console.log(intersects(shape, shape), memoryUsage().usedBytes > 0);
      shape.dispose();
      console.log(memoryUsage().usedBytes);
    }`);
  expect(printed).toBe("true true\n0\ntrue true\n0");
});

test.each([
  ["a first call", ""],
  ["init", "await init();"],
  ["a compiled module", 'await init({ module: new WebAssembly.Module(readFileSync("dist/carom.wasm")) });'],
])("where shared memory is refused, %s takes plain memory, and a pool works", (_, start) => {
  const printed = runModule(`
    import { readFileSync } from "node:fs";
    import { init, SphereShape } from "carom";
    import { createPool } from "carom/parallel";
    WebAssembly.Memory = class extends WebAssembly.Memory {
      constructor(settings) {
        if (settings.shared) throw new RangeError("could not allocate memory");
        super(settings);
      }
    };
    ${start}
    const ball = new SphereShape({ radius: 1 });
    const pool = await createPool({ threads: 1 });
    console.log((await pool.raycastBatch(ball, [0, 5, 0, 0, -1, 0, 0, 5, 0, 0, 1, 0])).distance.join());`);
  expect(printed).toBe("4,Infinity");
});
