// Runs the built command in a folder of its own, and writes models for it.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { MessageChannel, receiveMessageOnPort, Worker } from "node:worker_threads";
import { afterAll } from "vitest";
import { trianglesOf, verticesOf } from "../support/meshes.js";
import { ROOT } from "../support/node-process.js";
import { chunks } from "../support/vectors.js";

export const COMMAND = join(ROOT, "dist/cli.js");
const TIMEOUT_MILLISECONDS = 120_000;

let relay;

function startRelay() {
  const { port1: port, port2 } = new MessageChannel();
  const hasReplied = new Int32Array(new SharedArrayBuffer(4));
  const options = { workerData: { port: port2, hasReplied }, transferList: [port2], execArgv: [] };
  new Worker(new URL("command-relay.js", import.meta.url), options).unref();
  return { port, hasReplied };
}

/** Starting Node, the kernels and the peers takes longer than most runs, so all go to one process. */
function ask(request) {
  relay ??= startRelay();
  const { port, hasReplied } = relay;
  Atomics.store(hasReplied, 0, 0);
  port.postMessage(request);
  Atomics.wait(hasReplied, 0, 0, TIMEOUT_MILLISECONDS);
  const results = receiveMessageOnPort(port)?.message;
  if (results) return results;
  relay = undefined;
  port.close();
  throw new Error(`the command crashed or hung in ${JSON.stringify(request.runs)}`);
}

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
    /** A run that ends with ">" and a name saves what it prints, for a later one to read. */
    runAll: (...runs) => ask({ command: COMMAND, folder, runs }),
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
