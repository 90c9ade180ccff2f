// Decodes the accessors of a `DecodeRequest` with the glTF-Transform library, which handles strides, sparse data, Draco
// and meshopt. The two decompressors load only when a file needs them.
import { Document, type GLTF, type JSONDocument, Logger, PlatformIO } from "@gltf-transform/core";
import { EXTMeshoptCompression, KHRDracoMeshCompression } from "@gltf-transform/extensions";
import type { TypedArray } from "../../runtime/check.js";
import { CaromError } from "../../runtime/error.js";
import { DRACO, MESHOPT } from "./extensions.js";
import { badGltf, messageOf } from "./json.js";
import { dracoHeapBytes } from "./limits.js";
import type { DecodeRequest } from "./request.js";

function refuse(): never {
  throw new Error("only what is in memory is read");
}

/** Unlike glTF-Transform's built-in readers, this class has no means to reach a disk or a network. */
class MemoryIO extends PlatformIO {
  protected readURI = refuse;
  protected resolve = refuse;
  protected dirname = refuse;
}

function documentOf(request: DecodeRequest, contents: Uint8Array[], extensionsUsed: string[]): JSONDocument {
  const primitives = [...request.dracoPrimitives].map(([bufferView, { indices, attributes, ids }]) => ({
    indices,
    attributes,
    extensions: { [DRACO]: { bufferView, attributes: ids } },
  }));
  const json: GLTF.IGLTF = {
    asset: { version: "2.0" },
    extensionsUsed,
    buffers: contents.map(({ length }, i) => ({ uri: `${i}.bin`, byteLength: length })),
    bufferViews: request.views,
    accessors: request.definitions,
    meshes: [{ primitives }],
  };
  const resources = Object.fromEntries(contents.map((bytes, i) => [`${i}.bin`, bytes as Uint8Array<ArrayBuffer>]));
  return { json, resources };
}

/** The decompressors are WebAssembly that is compiled when it is first needed, which some hosts and pages forbid. */
async function startDecoder<T>(name: string, start: () => Promise<T>): Promise<T> {
  try {
    if (typeof WebAssembly === "undefined") throw new Error("there is no WebAssembly");
    return await start();
  } catch (cause) {
    if (cause instanceof RangeError)
      throw new CaromError("TOO_LARGE", `there is not enough memory for the ${name} decoder`, { cause });
    const problem = `this glTF is compressed with ${name}, whose decoder has to compile WebAssembly at run time`;
    const remedy = "save the file without compression, or on a page allow 'wasm-unsafe-eval'";
    throw new CaromError("UNSUPPORTED", `${problem}, which failed here: ${remedy} (${messageOf(cause)})`, { cause });
  }
}

async function readDocument(request: DecodeRequest, contents: Uint8Array[], fileBytes: number): Promise<Document> {
  const io = new MemoryIO()
    .setLogger(new Logger(Logger.Verbosity.SILENT))
    .registerExtensions([EXTMeshoptCompression, KHRDracoMeshCompression]);
  const used: string[] = [];
  if (request.dracoPrimitives.size > 0) {
    used.push(DRACO);
    const { createDraco } = await import("./draco.js");
    const decoder = await startDecoder("Draco", () => createDraco(dracoHeapBytes(request, fileBytes)));
    io.registerDependencies({ "draco3d.decoder": decoder });
  }
  if (request.views.some((view) => view.extensions)) {
    used.push(MESHOPT);
    const { MeshoptDecoder } = await import("meshoptimizer/decoder");
    await startDecoder("meshopt", () => MeshoptDecoder.ready);
    io.registerDependencies({ "meshopt.decoder": MeshoptDecoder });
  }
  try {
    return await io.readJSON(documentOf(request, contents, used));
  } catch (cause) {
    if (cause instanceof CaromError) throw cause;
    if (cause instanceof RangeError && /alloc/i.test(cause.message))
      throw new CaromError("TOO_LARGE", "there is not enough memory for the glTF's accessors", { cause });
    throw badGltf(used.join(" or ") || "accessors", `the data cannot be decoded: ${messageOf(cause)}`, { cause });
  } finally {
    // The library keeps its last Draco decoder, heap and all, until it is given another, so give it an empty one.
    new Document().createExtension(KHRDracoMeshCompression).install("draco3d.decoder", {});
  }
}

/** Fills in the values and the true counts of the request's accessors. `contents[i]` is the data of its buffer i. */
export async function decode(request: DecodeRequest, contents: Uint8Array[], fileBytes: number): Promise<void> {
  const decoded = (await readDocument(request, contents, fileBytes)).getRoot().listAccessors();
  for (const accessor of request.accessors) {
    accessor.values = decoded[accessor.index].getArray() as TypedArray;
    accessor.count = accessor.values.length / accessor.width;
    if (!Number.isInteger(accessor.count)) throw accessor.json.error("its type is not that of its Draco attribute");
  }
  for (const [{ count }, { json, values }] of request.sparse)
    for (const index of values) if (index >= count) throw json.error(`refers to element ${index} of only ${count}`);
}
