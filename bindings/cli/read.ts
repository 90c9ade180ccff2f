// Reads a model file of any format. The start of its content tells whether it needs a peer, which only then is loaded.
import { createReadStream } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { createRequire } from "node:module";
import { buffer } from "node:stream/consumers";
import { constants, gunzipSync } from "node:zlib";
import { exchangeEntries, openExchangeFile, SAMPLE_BYTES, startsAsExchangeFile } from "../exchange/open.js";
import { readElements } from "../ifc/read.js";
import { isGzip } from "../io/gzip.js";
import { type Model, readModel, readModelFile } from "../io/index.js";
import { MAX_FILE_BYTES } from "../io/model.js";
import { isZip } from "../io/zip.js";
import { readSolids } from "../step/read.js";

export interface ReadAnyOptions {
  encoding?: string;
  /** Called after each element of an IFC file, and now and then in a text format. The others are read in one step. */
  onProgress?: (done: number, total: number) => void;
}

/** `format` is set where a peer made the meshes. */
export type AnyModel = Model & { format?: "IFC" | "STEP" };

/** `import` parses a CommonJS module three times, and this one has 6 MB. */
export const requireWebIfc = async (): Promise<typeof import("web-ifc")> => createRequire(import.meta.url)("web-ifc");

/** Gunzipped as far as it goes. Damage is left for the reader to report. */
function plainStartOf(bytes: Uint8Array): Uint8Array {
  if (!isGzip(bytes)) return bytes;
  try {
    return gunzipSync(bytes.subarray(0, SAMPLE_BYTES / 16), { finishFlush: constants.Z_SYNC_FLUSH });
  } catch {
    return bytes;
  }
}

/** The content of a file that may be IFC or STEP. Any other, and any that cannot be opened, is for `readModelFile`. */
async function candidateBytes(file: string, encoding: string | undefined): Promise<Uint8Array | undefined> {
  const status = await stat(file);
  // A pipe can be read only once.
  if (status.isFIFO()) return readFile(file);
  if (!status.isFile() || status.size > MAX_FILE_BYTES) return undefined;
  const start = await buffer(createReadStream(file, { end: SAMPLE_BYTES }));
  return isZip(start) || startsAsExchangeFile(plainStartOf(start), encoding) ? readFile(file) : undefined;
}

export async function readAnyModel(file: string, { encoding, onProgress }: ReadAnyOptions = {}): Promise<AnyModel> {
  const bytes = await candidateBytes(file, encoding).catch(() => undefined);
  const options = { encoding, onProgress };
  if (!bytes) return readModelFile(file, options);
  const isExchange = isZip(bytes)
    ? exchangeEntries(bytes).length > 0
    : startsAsExchangeFile(plainStartOf(bytes), encoding);
  if (!isExchange) return readModel(bytes, options);
  const opened = await openExchangeFile(bytes, encoding);
  const model =
    opened.format === "IFC" ? readElements(opened, { load: requireWebIfc, onProgress }) : readSolids(opened);
  return { ...(await model), format: opened.format };
}
