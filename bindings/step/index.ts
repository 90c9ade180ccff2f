/**
 * Reads STEP, through the optional peer dependency occt-import-js.
 * @module carom/step
 */
import { openExchangeFile } from "../exchange/open.js";
import { checkWasm } from "../exchange/peer.js";
import type { Model } from "../io/model.js";
import { checkOptions, checkPositive } from "../runtime/check.js";
import { invalid } from "../runtime/error.js";
import { readSolids } from "./read.js";

/** In millimetres. Open CASCADE takes points that are 1e-7 apart for one, and refuses a deflection near that. */
const MIN_TOLERANCE = 1e-6;

/** The options of {@link readStep}. */
export interface StepOptions {
  /** How far the triangles may be from the true surface, in millimetres. Default: 1/2000 of the model's size. */
  tolerance?: number;
  /** The URL of occt-import-js.wasm, which a browser needs. A string or a `URL`. */
  wasm?: string | { href: string };
  /** A WHATWG label, such as "windows-1252", for names that are written without escapes. Default "utf-8". */
  encoding?: string;
}

/**
 * Reads STEP AP203, AP214 or AP242, also zipped or gzipped. It gives a part for each solid, in millimetres.
 * @throws CaromError `BAD_FILE` if the content is cut, damaged or no STEP, and `UNSUPPORTED` without occt-import-js.
 */
export async function readStep(content: Uint8Array | ArrayBuffer, options?: StepOptions): Promise<Model> {
  const { tolerance, wasm, encoding } = checkOptions(options, "tolerance wasm encoding");
  if (tolerance !== undefined && checkPositive("tolerance", tolerance) < MIN_TOLERANCE)
    throw invalid("tolerance", `${MIN_TOLERANCE} or more`, tolerance);
  const url = checkWasm(wasm);
  return readSolids(await openExchangeFile(content, encoding, "STEP"), { wasm: url, tolerance });
}
