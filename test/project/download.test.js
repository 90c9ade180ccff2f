// A bundler keeps only the parts of the WebAssembly module that a program reaches. Each bundle must be small, and give
// the answers that the program gives unbundled.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import * as carom from "carom";
import * as esbuild from "esbuild";
import * as vite from "vite";
import { afterAll, expect, test } from "vitest";
import { ROOT, runModule } from "../support/node-process.js";

// Inside the package, where its name resolves through its own `exports`.
const folder = mkdtempSync(join(ROOT, "build", "download-"));
afterAll(() => rmSync(folder, { recursive: true }));

const BUNDLERS = {
  esbuild: (entry, outdir) =>
    esbuild.build({
      entryPoints: [entry],
      outdir,
      bundle: true,
      splitting: true,
      minify: true,
      format: "esm",
      external: ["three"],
    }),
  Vite: (input, outDir) =>
    vite.build({
      root: folder,
      configFile: false,
      logLevel: "error",
      build: {
        outDir,
        modulePreload: false,
        rolldownOptions: {
          input,
          external: ["three"],
          preserveEntrySignatures: "strict",
          output: { entryFileNames: "[name].js" },
        },
      },
    }),
};

let bundleCount = 0;

/** Returns the path of the bundle. */
async function bundle(bundler, source) {
  const name = `program-${bundleCount++}`;
  writeFileSync(join(folder, `${name}.js`), source);
  await BUNDLERS[bundler](join(folder, `${name}.js`), join(folder, name));
  return join(folder, name, `${name}.js`);
}

const sizeOf = (path) => gzipSync(readFileSync(path), { level: 9 }).length;

/** What `job` returns for the exports of a file, and for those of an entry point, in a new process. */
function answers(job, path, entry) {
  const printed = runModule(`
    for (const source of ${JSON.stringify([pathToFileURL(path), entry])}) {
      console.log(JSON.stringify(await (${job})(await import(source))));
    }`);
  return printed.split("\n").map((line) => JSON.parse(line));
}

/** Every member of a mesh and of what it makes, on meshes that are whole, cracked, holed, thin, in f32 and in f64. */
const USE_MESHES = `async ({ MeshShape, raycast }) => {
  const { sphereMesh } = await import("./test/support/meshes.js");
  const { positions, indices } = sphereMesh(3);
  const cracked = Array.from(indices).flatMap((vertex, i) => [0, 1, 2].map((k) => positions[3 * vertex + k] + i * 1e-12));
  const whole = { positions: Float32Array.from(positions), indices };
  const results = [];
  for (const data of [whole, { positions: cracked }, { positions, indices: indices.slice(300, -3) }, { positions, indices: indices.slice(3) }]) {
    const mesh = new MeshShape(data, { volume: "obb" });
    const motion = mesh.moving({}, { position: [0, 0.5, 0], quaternion: [1, 2, 3, 4] });
    const saved = MeshShape.deserialize(mesh.serialize());
    mesh.deforming(data.positions);
    saved.update(data.positions.map((value, i) => value * (1 + (i % 7))));
    results.push(mesh.closed, mesh.solid, mesh.bounds, saved.toMeshData().indices.length);
    for (const target of [mesh, saved, motion.at(0.3), mesh.at({ scale: [1, -2, 3] })]) {
      for (const options of [undefined, { side: "back", minDistance: 1 }, { mask: 1, exclude: [0] }]) {
        // Through a vertex, which takes exact arithmetic.
        for (const origin of [[0.1, 9, 0.2], [positions[0], 9, positions[2]]]) results.push(raycast(target, origin, [0, -1, 0], options));
      }
    }
    mesh.dispose();
  }
  return results;
}`;

const USE_THREE = `async ({ accelerateRaycast }) => {
  const { InstancedMesh, Mesh, MeshBasicMaterial, Raycaster, Scene, TorusKnotGeometry, Vector3 } = await import("three");
  const parts = [new TorusKnotGeometry(), new MeshBasicMaterial()];
  const scene = new Scene().add(new Mesh(...parts), new InstancedMesh(...parts, 2));
  accelerateRaycast(scene);
  const raycaster = new Raycaster(new Vector3(9, 0.1, 0.1), new Vector3(-1, 0, 0));
  return [false, true].flatMap((firstHitOnly) =>
    Object.assign(raycaster, { firstHitOnly }).intersectObject(scene).map(({ distance }) => distance));
}`;

const useWorld = (halfExtents) => `({ BoxShape, World }) => {
  const world = new World();
  const box = new BoxShape({ halfExtents: ${halfExtents} });
  for (const body of [box, box.at({ scale: 2 })]) world.add(body);
  return [...world.detect({ include: ["contacts"] }).contacts.depth];
}`;

test.each([
  ["MeshShape and raycast", "esbuild", 45, "carom", "{ MeshShape, raycast }", USE_MESHES],
  ["MeshShape and raycast", "Vite", 45, "carom", "{ MeshShape, raycast }", USE_MESHES],
  ["accelerateRaycast", "esbuild", 70, "carom/three", "{ accelerateRaycast }", USE_THREE],
  ["accelerateRaycast", "Vite", 70, "carom/three", "{ accelerateRaycast }", USE_THREE],
  ["all of carom", "esbuild", 190, "carom", "*", useWorld("[1, 2, 3]")],
  ["all of carom/2d", "esbuild", 42, "carom/2d", "*", useWorld("[1, 2]")],
])(
  "%s, bundled by %s, minified and gzipped, is at most %d kB, and works",
  async (_, bundler, limit, entry, names, job) => {
    const path = await bundle(bundler, `export ${names} from "${entry}";`);
    expect(sizeOf(path)).toBeLessThanOrEqual(1000 * limit);
    const [bundled, unbundled] = answers(job, path, entry);
    expect(bundled.filter(Boolean).length).toBeGreaterThan(1);
    expect(bundled).toEqual(unbundled);
  },
);

test("every target but a mesh brings the module's second part, which has what is tagged @notForMeshes", async () => {
  const isTarget = (type) => type === carom.World || type.prototype instanceof carom.Shape;
  const names = Object.entries(carom).flatMap(([name, type]) => (isTarget(type) ? [name] : []));
  const hasSecondPart = async (name) => {
    const stdin = { contents: `export { ${name} } from "carom";`, resolveDir: folder };
    const { outputFiles } = await esbuild.build({ stdin, bundle: true, format: "esm", write: false });
    return /\bPART_1 = /.test(outputFiles[0].text);
  };
  const flags = await Promise.all(names.map(hasSecondPart));
  expect(names.filter((_, i) => !flags[i])).toEqual(["MeshShape"]);
});

test.each(Object.keys(BUNDLERS))(
  "with %s, code that is loaded after the first ray has its kernels",
  async (bundler) => {
    writeFileSync(join(folder, "late.js"), 'export { BoxShape, distance } from "carom";');
    const path = await bundle(
      bundler,
      'export { MeshShape, raycast } from "carom"; export const load = () => import("./late.js");',
    );
    const printed = runModule(`
    const { MeshShape, raycast, load } = await import(${JSON.stringify(pathToFileURL(path))});
    const mesh = new MeshShape({ positions: [0, 0, 3, 1, 0, 3, 0, 1, 3] });
    console.log(raycast(mesh, [0.25, 0.25, 0], [0, 0, 1]).distance);
    const { BoxShape, distance } = await load();
    const box = new BoxShape({ halfExtents: [1, 1, 1] });
    console.log(distance(box, mesh).distance, raycast(box, [0, 0, 5], [0, 0, -1]).distance);`);
    expect(printed).toBe("3\n2 4");
  },
);

test("a small bundle starts by init, and from the whole carom.wasm where compiling is banned", async () => {
  const path = await bundle("esbuild", 'export { init, MeshShape, raycast } from "carom";');
  const printed = runModule(`
    import { readFileSync } from "node:fs";
    const module = new WebAssembly.Module(readFileSync("dist/carom.wasm"));
    for (const options of [undefined, { module }]) {
      const { init, MeshShape, raycast } = await import(${JSON.stringify(`${pathToFileURL(path)}?`)} + !options);
      await init(options);
      console.log(raycast(new MeshShape({ positions: [0, 0, 3, 1, 0, 3, 0, 1, 3] }), [0.25, 0.25, 0], [0, 0, 1]).distance);
      const ban = () => { throw new WebAssembly.CompileError("disallowed by embedder"); };
      WebAssembly.Module = new Proxy(WebAssembly.Module, { construct: ban });
      WebAssembly.compile = ban;
    }`);
  expect(printed).toBe("3\n3");
});
