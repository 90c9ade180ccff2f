// Runs the built command in a folder of its own, and writes models for it.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll } from "vitest";
import { trianglesOf, verticesOf } from "../support/meshes.js";
import { ROOT } from "../support/node-process.js";
import { chunks } from "../support/vectors.js";

export const COMMAND = join(ROOT, "dist/cli.js");

export function workspace() {
  const folder = mkdtempSync(join(tmpdir(), "carom-cli-"));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return {
    folder,
    read: (name) => readFileSync(join(folder, name), "utf8"),
    write(name, content) {
      writeFileSync(join(folder, name), content);
      return name;
    },
    /**
     * Many runs in one process, which takes a fraction of the time. Each gets a fresh copy of the command's module. One
     * that ends with ">" and a name saves what it prints, for a later one to read.
     */
    runAll(...runs) {
      const source = `
        import { writeFileSync } from "node:fs";
        class Exit extends Error {}
        for (const emitter of [process, process.stdout, process.stderr]) emitter.setMaxListeners(0);
        const results = [];
        for (const args of ${JSON.stringify(runs)}) {
          const result = { stdout: "", stderr: "" };
          for (const name of ["stdout", "stderr"]) process[name].write = (text) => (result[name] += text);
          process.exit = (status) => { process.exitCode = status; throw new Exit(); };
          const [, saved] = args.at(-2) === ">" ? args.splice(-2) : [];
          process.argv = ["node", "carom", ...args];
          await import("${pathToFileURL(COMMAND)}?" + results.length).catch((error) => { if (!(error instanceof Exit)) throw error; });
          if (saved) writeFileSync(saved, result.stdout);
          results.push({ ...result, status: process.exitCode });
          process.exitCode = 0;
        }
        delete process.stdout.write;
        console.log(JSON.stringify(results));`;
      const options = { cwd: folder, input: source, encoding: "utf8", maxBuffer: Infinity };
      return JSON.parse(spawnSync(process.execPath, ["--input-type=module"], options).stdout);
    },
  };
}

/** From names to meshes. */
export function objOf(parts) {
  let first = 1;
  const lines = Object.entries(parts).flatMap(([name, mesh]) => {
    const faces = chunks(mesh.indices, 3).map((face) => `f ${face.map((vertex) => vertex + first).join(" ")}`);
    first += mesh.positions.length / 3;
    return [`o ${name}`, ...verticesOf(mesh).map((vertex) => `v ${vertex.join(" ")}`), ...faces];
  });
  return `${lines.join("\n")}\n`;
}

/** Binary, so rounded to f32 and with no vertex shared. */
export function stlOf(mesh) {
  const facets = trianglesOf(mesh).map((corners) =>
    Buffer.concat([Buffer.alloc(12), Buffer.from(Float32Array.from(corners.flat()).buffer), Buffer.alloc(2)]),
  );
  return Buffer.concat([Buffer.alloc(80), Buffer.from(Uint32Array.of(facets.length).buffer), ...facets]);
}

/** Each node is an instance of the one mesh. */
export function gltfOf(mesh, nodes) {
  const arrays = [Float32Array.from(mesh.positions), Uint32Array.from(mesh.indices)];
  return JSON.stringify({
    asset: { version: "2.0" },
    scenes: [{ nodes: [...nodes.keys()] }],
    nodes: nodes.map((node) => ({ ...node, mesh: 0 })),
    meshes: [{ primitives: [{ attributes: { POSITION: 0 }, indices: 1 }] }],
    accessors: [
      { bufferView: 0, componentType: 5126, type: "VEC3", count: arrays[0].length / 3 },
      { bufferView: 1, componentType: 5125, type: "SCALAR", count: arrays[1].length },
    ],
    bufferViews: arrays.map(({ byteLength }, buffer) => ({ buffer, byteLength })),
    buffers: arrays.map(({ buffer, byteLength }) => ({
      byteLength,
      uri: `data:application/octet-stream;base64,${Buffer.from(buffer).toString("base64")}`,
    })),
  });
}
