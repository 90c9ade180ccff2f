// Each of these needs a process in which carom has not been started.
import { expect, test } from "vitest";
import { runModule } from "../support/node-process.js";

const PRELUDE = `
  import { readFileSync } from "node:fs";
  import { init, MeshShape, memoryUsage, raycast } from "carom";
  const url = new URL(import.meta.resolve("carom/carom.wasm"));
  const TRIANGLE = { positions: [0, 0, 2, 1, 0, 2, 0, 1, 2] };
  const distanceTo = (mesh) => raycast(mesh, [0.25, 0.25, 0], [0, 0, 1]).distance;
  const codeOf = async (job) => Promise.resolve().then(job).then(() => "no error", (error) => error.code);

  let kind;
  let maximumPages = Infinity;
  WebAssembly.Memory = class extends WebAssembly.Memory {
    constructor(settings) {
      super({ ...settings, maximum: Math.min(settings.maximum, maximumPages) });
    }
  };
  // The kernels are instantiated after their unpacker.
  WebAssembly.Instance = class extends WebAssembly.Instance {
    constructor(module, imports) {
      super(module, imports);
      kind = imports.env.memory.buffer instanceof ArrayBuffer ? "plain" : "shared";
    }
  };
`;
const run = (source, options) => runModule(PRELUDE + source, options);
const REPORT = "const distance = distanceTo(new MeshShape(TRIANGLE)); console.log(distance, kind);";

test.each([
  ["no set-up", "", "shared"],
  ["init()", "await init();", "shared"],
  ["init with a URL", "await init({ module: url });", "shared"],
  ["init with bytes", "await init({ module: readFileSync(url) });", "shared"],
  ["init with a buffer", "await init({ module: new Uint8Array(readFileSync(url)).buffer });", "shared"],
  ["init with a compiled module", "await init({ module: new WebAssembly.Module(readFileSync(url)) });", "plain"],
  ["a page that is not isolated", "globalThis.crossOriginIsolated = false;", "plain"],
  ["two inits at once", "await Promise.all([init(), init()]);", "shared"],
])("after %s, queries run on the right kind of memory", (_, setUp, kind) => {
  expect(run(setUp + REPORT)).toBe(`2 ${kind}`);
});

test.each([
  ["no set-up", "", "true 1 2 2"],
  ["a page that is not isolated", "globalThis.crossOriginIsolated = false;", "true 1 2 2"],
  ["init()", "await init();", "false 0 2 2"],
])("after %s, the rest of the module is compiled at most once, when it is first needed", (_, setUp, expected) => {
  const source = `
    const sizes = [];
    // The unpacker is tiny.
    const construct = (Module, [bytes]) => (bytes.length > 1e4 && sizes.push(bytes.length), new Module(bytes));
    WebAssembly.Module = new Proxy(WebAssembly.Module, { construct });
    ${setUp}
    const { closestPoint, World } = await import("carom");
    const mesh = new MeshShape(TRIANGLE);
    distanceTo(mesh);
    const isSmall = sizes.splice(0)[0] < readFileSync(url).length / 4;
    const world = new World();
    world.add(mesh);
    const { distance } = closestPoint(world, [0, 0, 0]);
    console.log(isSmall, sizes.length, distance, distanceTo(world));`;
  expect(run(source)).toBe(expected);
});

test("a mesh made while init is at work outlasts it", () => {
  const source = "const ready = init(); const mesh = new MeshShape(TRIANGLE); await ready; await init();";
  expect(run(`${source} console.log(distanceTo(mesh));`)).toBe("2");
});

test("init refuses what is not this version's module, and carom still starts", () => {
  const source = `
    const empty = Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0);
    const modules = [empty, new WebAssembly.Module(empty), readFileSync(url).subarray(0, 999), new URL("none", url), "text"];
    for (const module of modules) console.log(await codeOf(() => init({ module })));`;
  expect(run(source + REPORT).split("\n")).toEqual([...new Array(5).fill("INVALID_INPUT"), "2 shared"]);
});

test("an engine without WebAssembly gets UNSUPPORTED", () => {
  expect(run("delete globalThis.WebAssembly; console.log(await codeOf(() => new MeshShape(TRIANGLE)));")).toBe(
    "UNSUPPORTED",
  );
});

test("running out of memory is TOO_LARGE, and what existed still works", () => {
  const source = `
    maximumPages = 128;
    const mesh = new MeshShape(TRIANGLE);
    const before = memoryUsage().usedBytes;
    const code = await codeOf(() => new MeshShape({ positions: new Float32Array(9e5) }));
    console.log(code, memoryUsage().usedBytes - before, distanceTo(mesh), distanceTo(new MeshShape(TRIANGLE)));`;
  expect(run(source)).toBe("TOO_LARGE 0 2 2");
});

test("garbage collection frees a forgotten mesh, but not one that is still placed", () => {
  const source = `
    const placed = new MeshShape(TRIANGLE).at({});
    const one = memoryUsage().usedBytes;
    (() => { for (let i = 0; i < 100; i++) new MeshShape(TRIANGLE); })();
    const all = memoryUsage().usedBytes;
    for (let round = 0; round < 100 && memoryUsage().usedBytes > one; round++) {
      gc();
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
    console.log(all / one, memoryUsage().usedBytes / one, distanceTo(placed));`;
  expect(run(source, { flags: ["--expose-gc"] })).toBe("101 1 2");
});
