/**
 * Reads IFC, through the optional peer dependency web-ifc.
 * @module carom/ifc
 */
import { openExchangeFile } from "../exchange/open.js";
import { checkWasm } from "../exchange/peer.js";
import type { Model } from "../io/model.js";
import { checkCallback, checkOptions } from "../runtime/check.js";
import { readElements } from "./read.js";

/** The options of {@link readIfc}. */
export interface IfcOptions {
  /** The URL of web-ifc.wasm, which a browser needs. A string or a `URL`. */
  wasm?: string | { href: string };
  /** A WHATWG label, such as "windows-1252", for names that are written without escapes. Default "utf-8". */
  encoding?: string;
  /** Called after each element. */
  onProgress?: (done: number, total: number) => void;
}

/**
 * Reads IFC2X3, IFC4 or IFC4X3, also zipped or gzipped. It gives a part for each element, in metres and with the file's
 * own axes. Openings and spaces are left out.
 * @throws CaromError `BAD_FILE` if the content is cut, damaged or no IFC, and `UNSUPPORTED` without web-ifc.
 */
export async function readIfc(content: Uint8Array | ArrayBuffer, options?: IfcOptions): Promise<Model> {
  const { wasm, encoding, onProgress } = checkOptions(options, "wasm encoding onProgress");
  const url = checkWasm(wasm);
  checkCallback("onProgress", onProgress);
  const file = await openExchangeFile(content, encoding, "IFC");
  const { mapConversion, ...model } = await readElements(file, { wasm: url, onProgress });
  if (mapConversion) model.warnings.push(`The file's IfcMapConversion, ${mapConversion}, is not applied.`);
  return model;
}
