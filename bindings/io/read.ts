// `readModel`: detects a file's format from its content, and hands it to that format's reader.

import { checkCallback, checkOptions } from "../runtime/check.js";
import { bytesOf } from "./content.js";
import { checkEncoding, decode, encodedText, loadEncodingTables, singleByteText, UTF8 } from "./encoding.js";
import { isGzip, unzip } from "./gzip.js";
import { badFile, type Model, notAModel, readElsewhere } from "./model.js";
import { readObj } from "./obj.js";
import { readPly } from "./ply/index.js";
import { END, Scanner } from "./scanner.js";
import { hasBinaryStlLength, readBinaryStl, readTextStl, startsAsTextStl } from "./stl.js";
import { readXyz } from "./xyz/index.js";
import { isZip } from "./zip.js";

/** The options of {@link readModel}. */
export interface ReadOptions {
  /** Supplies a file that a glTF refers to, given its URI as the glTF spells it. Without it, none is read. */
  resolve?: (uri: string) => Promise<Uint8Array>;
  /** A WHATWG label, such as "windows-1252", for text that has no byte-order mark. Default "utf-8". */
  encoding?: string;
  /** Called now and then while OBJ, XYZ, or a text STL or PLY is read. `done / total` is the fraction read. */
  onProgress?: (done: number, total: number) => void;
}

const SAMPLE_BYTES = 1024;
/** Where the header of a STEP file names its schema. IFC is one such schema. */
const STEP_HEADER_BYTES = 2 ** 16;

/** Signatures of formats that are not read, so that the error can say what the file is. */
const OTHER_FORMATS: [start: RegExp, name: string][] = [
  [/^(Kaydara|;) FBX/, "FBX"],
  [/^LASF/, "LAS or LAZ"],
  [/^ASTM-E57/, "E57"],
  // The rows of these would pass for points.
  [/^(# \.PCD|VERSION 0?\.\d\s+FIELDS)/, "PCD"],
  [/^(ST)?C?N?OFF[\s\d]/, "OFF"],
  [/^# vtk DataFile/, "VTK"],
  [/^#(VRML|X3D|Inventor)/, "VRML"],
  [/^\$MeshFormat/, "a Gmsh mesh"],
  [/^ncols\s+\d/i, "an Esri grid of heights"],
  [/^BLENDER[-_\d]/, "Blender's own format"],
  [/^version https:\/\/git-lfs/, "a Git LFS pointer"],
  [/^\x89PNG/, "a PNG image"],
  [/^\xff\xd8\xff/, "a JPEG image"],
  [/^GIF8[79]a/, "a GIF image"],
  [/^RIFF.{4}WEBP/s, "a WebP image"],
  [/^%PDF-/, "a PDF document"],
];
const QUOTE = 34;

/** Only for the error: UTF-16 that is mostly ASCII has a NUL in every second byte, and never three in a row. */
function refuseUnmarkedUtf16(bytes: Uint8Array): void {
  const sample = singleByteText(bytes.subarray(0, SAMPLE_BYTES));
  if (sample.includes("\0\0\0") || 4 * (sample.match(/[\t-~]\0/g)?.length ?? 0) <= sample.length) return;
  const label = sample.search(/[\t-~]\0[\t-~]\0/) % 2 ? "utf-16be" : "utf-16le";
  const advice = `save it as UTF-8, or set the option encoding to "${label}"`;
  throw badFile("unknown format", "byte 0", `this looks like UTF-16 text without a byte-order mark: ${advice}`);
}

/** Whether the JSON is well formed, and lacks the one key that every glTF has. */
function isOtherJson(bytes: Uint8Array): boolean {
  const key = new TextEncoder().encode('"asset"');
  for (let at = bytes.indexOf(QUOTE); at >= 0; at = bytes.indexOf(QUOTE, at + 1)) {
    if (key.every((byte, i) => bytes[at + i] === byte)) return false;
  }
  try {
    return Boolean(JSON.parse(decode(bytes, UTF8)));
  } catch {
    return false;
  }
}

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

/** `fileBytes` is the length of the content before any gzip was expanded. */
function readByContent(
  content: Uint8Array,
  fileBytes: number,
  option: string,
  { resolve, onProgress }: ReadOptions,
): Model | Promise<Model> {
  if (hasBinaryStlLength(content)) return readBinaryStl(content);
  if (isZip(content)) {
    // The caller may reuse its bytes while the reader loads.
    const copy = content.slice();
    return import("./3mf/index.js").then(({ read3mf }) => read3mf(copy, fileBytes));
  }
  // GLB and PLY may go on in binary, so no option may convert them.
  const isUnconverted = /^(glTF|ply)/i.test(singleByteText(content.subarray(0, 4)));
  const source = { ...encodedText(content, isUnconverted ? UTF8 : option), onProgress };
  const { bytes } = source;
  const text = new Scanner(source, "unknown format");
  if (text.skipBlankLines() === END) throw badFile("unknown format", "byte 0", "the file is empty");
  const start = singleByteText(bytes.subarray(text.at, text.at + 32));
  const isBinary = looksBinary(bytes);

  if (start.startsWith("glTF") || (start.startsWith("{") && !isBinary)) {
    if (start.startsWith("{") && isOtherJson(bytes)) throw notAModel("JSON that is no glTF");
    // The caller may reuse its bytes while the reader loads. And browsers decode no text from shared memory.
    const copy = bytes.slice(text.at);
    return import("./gltf/index.js").then(({ readGltf }) => readGltf(copy, resolve));
  }
  if (text.takeWord("ply")) return readPly(source);
  if (/^solid/i.test(start) && (!isBinary || startsAsTextStl(source))) return readTextStl(source);
  if (start.startsWith("ISO-10303-21")) {
    const header = singleByteText(bytes.subarray(0, STEP_HEADER_BYTES));
    throw readElsewhere(/FILE_SCHEMA[\s(]*'IFC/i.test(header) ? "IFC" : "STEP");
  }
  const other = OTHER_FORMATS.find(([pattern]) => pattern.test(start));
  if (other) throw notAModel(other[1]);
  if (!isBinary && start.startsWith("<")) throw notAModel("XML or HTML");
  if (!isBinary) return readObj(source) ?? readXyz(source);
  refuseUnmarkedUtf16(bytes);
  return readBinaryStl(content);
}

/**
 * Reads OBJ, STL, PLY, glTF, GLB, 3MF, XYZ or PTS, also gzipped, told apart by content.
 * @throws CaromError `BAD_FILE` with the line or byte if the content is cut or malformed, and `TOO_LARGE` past a limit.
 */
export async function readModel(content: Uint8Array | ArrayBuffer | string, options?: ReadOptions): Promise<Model> {
  const { resolve, encoding: label, onProgress } = checkOptions(options, "resolve encoding onProgress");
  const encoding = checkEncoding(label);
  checkCallback("resolve", resolve);
  checkCallback("onProgress", onProgress);
  const given = typeof content === "string" ? new TextEncoder().encode(content) : content;
  let bytes = bytesOf(given, "a Uint8Array, an ArrayBuffer or a string");
  if (encoding !== UTF8) {
    // The caller may reuse its bytes while the tables load.
    bytes = bytes.slice();
    await loadEncodingTables();
  }
  const fileBytes = bytes.length;
  if (isGzip(bytes) && !hasBinaryStlLength(bytes)) bytes = await unzip(bytes);
  const model = await readByContent(bytes, fileBytes, typeof content === "string" ? UTF8 : encoding, {
    resolve,
    onProgress,
  });
  if (model.parts.length === 0) model.warnings.push(`The file has no triangles${model.points ? ", only points" : ""}.`);
  return model;
}
