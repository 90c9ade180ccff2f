// Writes glTF files for the tests: by hand, so that they can be malformed, and compressed by the usual encoders.
import { NodeIO } from "@gltf-transform/core";
import { EXTMeshoptCompression, KHRDracoMeshCompression } from "@gltf-transform/extensions";
import draco from "draco3dgltf";
import { MeshoptEncoder } from "meshoptimizer/encoder";
import { trianglesOf } from "../support/meshes.js";
import { boundsOf, chunks } from "../support/vectors.js";

const COMPONENTS = { Int8: 5120, Uint8: 5121, Int16: 5122, Uint16: 5123, Uint32: 5125, Float32: 5126, Float64: 5130 };
const WIDTHS = { SCALAR: 1, VEC2: 2, VEC3: 3, VEC4: 4, MAT4: 16 };
const padded = (bytes, filler) => Buffer.concat([bytes, Buffer.alloc(-bytes.length & 3, filler)]);
const words = (...values) => Buffer.from(Uint32Array.from(values).buffer);

export function glbOf(json, binary) {
  const text = padded(Buffer.from(JSON.stringify(json)), " ");
  const data = padded(binary, 0);
  const header = words(0x46546c67, 2, 28 + text.length + data.length, text.length, 0x4e4f534a);
  return Buffer.concat([header, text, words(data.length, 0x004e4942), data]);
}

export class GltfFile {
  json = {
    asset: { version: "2.0" },
    buffers: [{ byteLength: 0 }],
    bufferViews: [],
    accessors: [],
    meshes: [],
    nodes: [],
  };
  binary = Buffer.alloc(0);

  static from(glb) {
    const bytes = Buffer.from(glb);
    const end = 20 + bytes.readUint32LE(12);
    return Object.assign(new GltfFile(), {
      json: JSON.parse(bytes.subarray(20, end)),
      binary: bytes.subarray(end + 8),
    });
  }

  view(values, fields) {
    const view = { buffer: 0, byteOffset: this.binary.length, byteLength: values.byteLength, ...fields };
    this.binary = padded(Buffer.concat([this.binary, Buffer.from(values.buffer)]), 0);
    this.json.buffers[0].byteLength = this.binary.length;
    return this.json.bufferViews.push(view) - 1;
  }

  accessor(values, type, fields) {
    const componentType = COMPONENTS[values.constructor.name.replace("Array", "")];
    const count = values.length / WIDTHS[type];
    return this.json.accessors.push({ bufferView: this.view(values), componentType, type, count, ...fields }) - 1;
  }

  floats(values, type = "VEC3") {
    const numbers = Float32Array.from(values);
    return this.accessor(numbers, type, type === "VEC3" && boundsOf(chunks(numbers, 3)));
  }

  /** An accessor of zeros, for which the file holds nothing. */
  zeros(count) {
    return this.json.accessors.push({ componentType: 5126, type: "VEC3", count }) - 1;
  }

  primitive({ positions, indices }, fields) {
    const attributes = { POSITION: this.floats(positions) };
    return { attributes, indices: indices && this.accessor(Uint16Array.from(indices), "SCALAR"), ...fields };
  }

  mesh(primitives, fields) {
    return this.json.meshes.push({ primitives, ...fields }) - 1;
  }

  node(fields) {
    return this.json.nodes.push(fields) - 1;
  }

  glb() {
    return glbOf(this.json, this.binary);
  }

  gltf(uri = `data:application/octet-stream;base64,${this.binary.toString("base64")}`) {
    return JSON.stringify({ ...this.json, buffers: [{ ...this.json.buffers[0], uri }] });
  }
}

/** One node with one primitive. */
export function fileOf(mesh, node) {
  const file = new GltfFile();
  file.node({ mesh: file.mesh([file.primitive(mesh)]), ...node });
  return file;
}

export const instancing = (attributes) => ({ EXT_mesh_gpu_instancing: { attributes } });

const encoders = { "draco3d.encoder": await draco.createEncoderModule(), "meshopt.encoder": MeshoptEncoder };
await MeshoptEncoder.ready;

/** `method` is "edgebreaker" or "sequential" for Draco, or "meshopt". */
export async function compressed(file, method) {
  const io = new NodeIO().registerExtensions([KHRDracoMeshCompression, EXTMeshoptCompression]);
  const document = await io.registerDependencies(encoders).readBinary(new Uint8Array(file.glb()));
  if (method === "meshopt") document.createExtension(EXTMeshoptCompression).setRequired(true);
  else {
    const options = { method: KHRDracoMeshCompression.EncoderMethod[method.toUpperCase()] };
    document.createExtension(KHRDracoMeshCompression).setRequired(true).setEncoderOptions(options);
  }
  return GltfFile.from(await io.writeBinary(document));
}

/** A strip and a list with sparse positions, under a skin, a morph target and instancing. */
export function fileWithEverything() {
  const file = new GltfFile();
  const positions = [0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 1];
  const [strip, list] = [file.primitive({ positions }, { mode: 5 }), file.primitive({ positions, indices: [0, 1, 3] })];
  file.json.accessors[list.attributes.POSITION].sparse = {
    count: 1,
    indices: { bufferView: file.view(Uint8Array.of(3)), componentType: 5121 },
    values: { bufferView: file.view(Float32Array.of(5, 6, 7)) },
  };
  strip.targets = [{ POSITION: file.floats(positions) }];
  strip.attributes.JOINTS_0 = file.accessor(new Uint8Array(16), "VEC4");
  strip.attributes.WEIGHTS_0 = file.floats(new Array(16).fill(0.25), "VEC4");
  const identity = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1];
  file.json.skins = [{ joints: [0], inverseBindMatrices: file.floats(identity, "MAT4") }];
  file.node({ children: [1, 2], matrix: identity });
  file.node({ mesh: file.mesh([strip], { weights: [0.5] }), skin: 0 });
  const extensions = instancing({ TRANSLATION: file.floats(positions), SCALE: file.floats(new Array(12).fill(2)) });
  file.node({ mesh: file.mesh([list]), rotation: [0, 0, 0, 1], extensions });
  Object.assign(file.json, { scene: 0, scenes: [{ nodes: [0] }] });
  return file;
}

export const placedTriangles = ({ parts }) => parts.flatMap((part) => trianglesOf(part, part.matrix));
