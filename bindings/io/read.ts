// `readModel`: detects a file's format from its content, and hands it to that format's reader.
import { checkOptions } from "../runtime/check.js";
import { detachedBuffer, invalid, tooLarge } from "../runtime/error.js";
import { fromUtf16, singleByteText } from "./encoding.js";
import { badFile, MAX_FILE_BYTES, type Model } from "./model.js";
import { readObj } from "./obj.js";
import { readPly } from "./ply/index.js";
import { END, Scanner } from "./scanner.js";
import { hasBinaryStlLength, readBinaryStl, readTextStl, startsAsTextStl } from "./stl.js";

/** @inline */
export interface ReadOptions {
  /** Supplies a file that a glTF refers to, given its URI as the glTF spells it. Without it, none is read. */
  resolve?: (uri: string) => Promise<Uint8Array>;
}

const SAMPLE_BYTES = 1024;

/** Signatures of formats that are not read, so that the error can say what the file is. */
const OTHER_FORMATS: [start: string, name: string][] = [
  ["PK\x03\x04", "a ZIP archive, as 3MF and USDZ are"],
  ["ISO-10303-21", "STEP or IFC"],
  ["Kaydara FBX", "FBX"],
  ["; FBX", "FBX"],
  ["BLENDER", "Blender's own format"],
  ["<", "XML or HTML"],
  ["version https://git-lfs", "a Git LFS pointer"],
];

/** Gzip's two magic bytes, then its compression method, 8 for deflate. */
export const isGzip = (bytes: Uint8Array): boolean => bytes[0] === 0x1f && bytes[1] === 0x8b && bytes[2] === 8;

/** Whether the start has bytes below 9 (tab), which text lacks. NULs that pad it after a line end do not count. */
function looksBinary(bytes: Uint8Array): boolean {
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  // Some exporters of OBJ write a name with its terminating NUL, so a vertex line counts as proof of text.
  if (/^v[ \t]+[-+.\d]/m.test(singleByteText(sample))) return false;
  let end = sample.length;
  while (end > 0 && sample[end - 1] === 0) end--;
  const endsLine = end > 0 && (sample[end - 1] === 10 || sample[end - 1] === 13);
  return sample.subarray(0, endsLine ? end : sample.length).some((byte) => byte < 9);
}

function bytesOf(content: unknown): Uint8Array {
  if (typeof content === "string") return new TextEncoder().encode(content);
  try {
    if (ArrayBuffer.isView(content)) return new Uint8Array(content.buffer, content.byteOffset, content.byteLength);
    // `instanceof` would fail for a buffer from another realm, such as an iframe.
    if (/ArrayBuffer]$/.test(Object.prototype.toString.call(content))) return new Uint8Array(content as ArrayBuffer);
  } catch {
    throw detachedBuffer("content");
  }
  throw invalid("content", "a Uint8Array, an ArrayBuffer or a string", content);
}

function readByContent(content: Uint8Array, resolve: ReadOptions["resolve"]): Model | Promise<Model> {
  if (hasBinaryStlLength(content)) return readBinaryStl(content);
  if (isGzip(content)) throw badFile("gzip", "byte 0", "the content must be unzipped first, or read by readModelFile");
  const bytes = fromUtf16(content);
  const text = new Scanner(bytes, "unknown format");
  if (text.skipBlankLines() === END) throw badFile("unknown format", "byte 0", "the file is empty");
  const start = singleByteText(bytes.subarray(text.at, text.at + 32));
  const isBinary = looksBinary(bytes);

  if (start.startsWith("glTF") || (start.startsWith("{") && !isBinary)) {
    // The caller may reuse its bytes while the reader loads. And browsers decode no text from shared memory.
    const copy = bytes.slice(text.at);
    return import("./gltf/index.js").then(({ readGltf }) => readGltf(copy, resolve));
  }
  if (text.takeWord("ply")) return readPly(bytes);
  if (/^solid/i.test(start) && (!isBinary || startsAsTextStl(bytes))) return readTextStl(bytes);
  const other = OTHER_FORMATS.find(([signature]) => start.startsWith(signature));
  if (other) throw badFile("unknown format", "byte 0", `this is ${other[1]}, not OBJ, STL, PLY or glTF`);
  return isBinary ? readBinaryStl(content) : readObj(bytes);
}

/**
 * Reads OBJ, STL, PLY, glTF or GLB, told apart by content.
 * @throws CaromError `BAD_FILE` with the line or byte if the content is cut or malformed, and `TOO_LARGE` past a limit.
 */
export async function readModel(content: Uint8Array | ArrayBuffer | string, options?: ReadOptions): Promise<Model> {
  const { resolve } = checkOptions(options, "resolve");
  if (resolve !== undefined && typeof resolve !== "function") throw invalid("resolve", "a function", resolve);
  const bytes = bytesOf(content);
  if (bytes.length > MAX_FILE_BYTES) throw tooLarge("content", bytes.length, MAX_FILE_BYTES, "bytes");
  const model = await readByContent(bytes, resolve);
  if (model.parts.length === 0) model.warnings.push("The file has no triangles.");
  return model;
}
