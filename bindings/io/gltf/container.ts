// The JSON and the buffers of a .gltf or .glb file. A GLB is a header (magic, version, length) and then chunks (length,
// type, data): the JSON first, and perhaps a binary chunk. Other buffers are data URIs or separate files.
import { CaromError, describe, invalid, tooLarge } from "../../runtime/error.js";
import { MAX_FILE_BYTES } from "../model.js";
import { fromBase64 } from "./base64.js";
import { badGltf, cached, JsonObject, messageOf } from "./json.js";

export type Resolve = (uri: string) => Promise<Uint8Array>;

// The ASCII of "glTF", "JSON" and "BIN\0", each read as a little-endian u32.
const GLB_MAGIC = 0x46546c67;
const JSON_CHUNK = 0x4e4f534a;
const BINARY_CHUNK = 0x004e4942;
const GLB_HEADER_BYTES = 12;
const CHUNK_HEADER_BYTES = 8;
/** V8's longest string. */
const MAX_JSON_BYTES = 2 ** 29 - 24;
const CONCURRENT_LOADS = 8;

const oldVersion = (): CaromError => new CaromError("UNSUPPORTED", "this is glTF 1, and only glTF 2 is read");

function splitGlb(bytes: Uint8Array): { text: Uint8Array; binary?: Uint8Array } {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  if (bytes.length < 4 || view.getUint32(0, true) !== GLB_MAGIC) return { text: bytes };
  if (bytes.length < GLB_HEADER_BYTES) throw badGltf(`byte ${bytes.length}`, "the file ends within its header");
  const version = view.getUint32(4, true);
  if (version !== 2) throw version === 1 ? oldVersion() : badGltf("byte 4", `there is no version ${version}`);
  const end = view.getUint32(8, true);
  if (end > bytes.length) throw badGltf(`byte ${bytes.length}`, `the file ends, but its header claims ${end} bytes`);

  const chunks = new Map<number, Uint8Array>();
  for (let at = GLB_HEADER_BYTES; at + CHUNK_HEADER_BYTES <= end && !chunks.has(BINARY_CHUNK); ) {
    const type = view.getUint32(at + 4, true);
    const length = view.getUint32(at, true);
    const start = at + CHUNK_HEADER_BYTES;
    if (length > end - start) throw badGltf(`byte ${at}`, `a chunk claims ${length} bytes, but ${end - start} follow`);
    if (type === (at === GLB_HEADER_BYTES ? JSON_CHUNK : BINARY_CHUNK))
      chunks.set(type, bytes.subarray(start, start + length));
    at = start + length;
  }
  const text = chunks.get(JSON_CHUNK);
  if (!text) throw badGltf(`byte ${GLB_HEADER_BYTES}`, "the JSON chunk is missing");
  return { text, binary: chunks.get(BINARY_CHUNK) };
}

function parseJson(text: Uint8Array): unknown {
  // Some exporters pad the JSON with zeros instead of spaces.
  let end = text.length;
  while (text[end - 1] === 0) end--;
  if (end > MAX_JSON_BYTES) throw tooLarge("the glTF's JSON", end, MAX_JSON_BYTES, "bytes");
  const source = new TextDecoder().decode(text.subarray(0, end));
  try {
    return JSON.parse(source);
  } catch (cause) {
    // The parser's message quotes the file, so line breaks and control characters are blanked.
    throw badGltf("the JSON", messageOf(cause).replace(/[\s\p{C}]+/gu, " "), { cause });
  }
}

/** A later 2.x can be read as 2.0, unless its `minVersion` says otherwise. */
function checkVersion(asset: JsonObject): void {
  // Early exporters write versions as numbers.
  const versionAt = (key: string): string =>
    typeof asset.value(key) === "number" ? String(asset.value(key)) : asset.text(key);
  const version = versionAt("version");
  if (/^1(\.|$)/.test(version)) throw oldVersion();
  if (!/^2(\.|$)/.test(version)) throw asset.error(`there is no version ${describe(version)}`);
  if (!asset.has("minVersion")) return;
  const least = versionAt("minVersion");
  if (!/^\d+(\.\d+)*$/.test(least)) throw asset.error(`its minVersion ${describe(least)} is no version`);
  if (Number.parseFloat(least) > 2)
    throw new CaromError("UNSUPPORTED", `asset.minVersion asks for glTF ${describe(least)}, and only 2.0 is read`);
}

function readDataUri(buffer: JsonObject, uri: string): Uint8Array {
  const start = uri.indexOf(",") + 1;
  if (start === 0) throw buffer.error("its data URI has no comma");
  const text = uri.slice(start).replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  try {
    return fromBase64(/;base64,$/i.test(uri.slice(0, start)) ? text : btoa(text));
  } catch (cause) {
    throw buffer.error("its data URI is badly encoded", { cause });
  }
}

export class Container {
  readonly root: JsonObject;
  /** The size of the file, plus that of the buffer files that have been loaded so far. */
  byteCount: number;
  private readonly binary?: Uint8Array;
  private readonly resolve?: Resolve;
  private readonly files = new Map<string, Promise<Uint8Array>>();

  constructor(bytes: Uint8Array, resolve?: Resolve) {
    const { text, binary } = splitGlb(bytes);
    this.root = new JsonObject(parseJson(text), "the JSON");
    this.byteCount = bytes.length;
    this.binary = binary;
    this.resolve = resolve;
    checkVersion(this.root.object("asset"));
  }

  async loadBuffers(buffers: JsonObject[]): Promise<Uint8Array[]> {
    const contents: Uint8Array[] = [];
    for (let first = 0; first < buffers.length; first += CONCURRENT_LOADS) {
      const group = buffers.slice(first, first + CONCURRENT_LOADS);
      contents.push(...(await Promise.all(group.map((buffer) => this.loadBuffer(buffer)))));
    }
    return contents;
  }

  private async loadBuffer(buffer: JsonObject): Promise<Uint8Array> {
    let bytes = this.binary;
    if (buffer.has("uri")) {
      const uri = buffer.text("uri");
      bytes = /^data:/i.test(uri)
        ? readDataUri(buffer, uri)
        : await cached(this.files, uri, () => this.loadFile(buffer, uri));
    } else if (!bytes || buffer !== this.root.list("buffers")[0]) {
      throw buffer.error("has no uri, and no binary chunk belongs to it");
    }
    const claimed = buffer.wholeNumber("byteLength");
    if (claimed > bytes.length)
      throw buffer.error(`claims ${claimed} bytes, but its data ends at byte ${bytes.length}`);
    return bytes;
  }

  private async loadFile(buffer: JsonObject, uri: string): Promise<Uint8Array> {
    const { resolve } = this;
    if (!resolve) throw buffer.error(`is in another file, ${describe(uri)}, and there is no resolve to supply it`);
    let content: unknown;
    try {
      content = await resolve(uri);
    } catch (cause) {
      if (cause instanceof CaromError) throw cause;
      throw buffer.error(`${describe(uri)} could not be read: ${messageOf(cause)}`, { cause });
    }
    if (content instanceof ArrayBuffer) content = new Uint8Array(content);
    if (!ArrayBuffer.isView(content)) throw invalid(`what resolve gave for ${describe(uri)}`, "a Uint8Array", content);
    this.byteCount += content.byteLength;
    if (this.byteCount > MAX_FILE_BYTES)
      throw tooLarge("the glTF with its buffers", this.byteCount, MAX_FILE_BYTES, "bytes");
    return new Uint8Array(content.buffer, content.byteOffset, content.byteLength);
  }
}
