// Reads a model file of any format. The start of its content tells whether it needs a peer, which only then is loaded.
import { createReadStream } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { createRequire } from "node:module";
import { buffer } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { constants, gunzipSync } from "node:zlib";
import { exchangeEntries, openExchangeFile, SAMPLE_BYTES, startsAsExchangeFile } from "../exchange/open.js";
import { readElements } from "../ifc/read.js";
import { isGzip } from "../io/gzip.js";
import { type Model, readModel, readModelFile } from "../io/index.js";
import { MAX_FILE_BYTES } from "../io/model.js";
import { isZip, zipEntries } from "../io/zip.js";
import { readSolids } from "../step/read.js";

export interface ReadAnyOptions {
  encoding?: string;
  /** Called after each element of an IFC file, and now and then in a text format. The others are read in one step. */
  onProgress?: (done: number, total: number) => void;
}

/**
 * Looks beside carom, and under npx also in the user's project: npx puts carom in a cache, and no package that the project
 * has. It does not `import`, which would parse web-ifc's 6 MB of CommonJS three times.
 */
function requirePeer(name: string) {
  const require = createRequire(import.meta.url);
  const project = process.env.npm_config_local_prefix;
  const paths = [fileURLToPath(new URL(".", import.meta.url)), ...(project ? [project] : [])];
  return require(require.resolve(name, { paths }));
}

export const requireWebIfc = async (): Promise<typeof import("web-ifc")> => requirePeer("web-ifc");
const requireOcct = async (): Promise<typeof import("occt-import-js")> => ({ default: requirePeer("occt-import-js") });

/** `format` is set where a peer made the meshes. `mapConversion` describes that of an IFC file. */
export type AnyModel = Model & { format?: "IFC" | "STEP"; mapConversion?: string };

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

/** A 3MF may carry the STEP file that it was made from. */
async function holdsExchangeFile(zip: Uint8Array): Promise<boolean> {
  const entries = await zipEntries(zip);
  return exchangeEntries(entries).length > 0 && !entries.some(({ filename }) => /\.model$/i.test(filename));
}

export async function readAnyModel(file: string, { encoding, onProgress }: ReadAnyOptions = {}): Promise<AnyModel> {
  const bytes = await candidateBytes(file, encoding).catch(() => undefined);
  const options = { encoding, onProgress };
  if (!bytes) return readModelFile(file, options);
  const isExchange = isZip(bytes)
    ? await holdsExchangeFile(bytes)
    : startsAsExchangeFile(plainStartOf(bytes), encoding);
  if (!isExchange) return readModel(bytes, options);
  const opened = await openExchangeFile(bytes, encoding);
  const model =
    opened.format === "IFC"
      ? readElements(opened, { load: requireWebIfc, onProgress })
      : readSolids(opened, { load: requireOcct });
  return { ...(await model), format: opened.format };
}
