// From a file's content to an `ExchangeFile`: unzips it, and says what it is if it is none.
import { bytesOf } from "../io/content.js";
import { checkEncoding, encodedText, loadEncodingTables, singleByteText, UTF8 } from "../io/encoding.js";
import { isGzip, unzip } from "../io/gzip.js";
import { badFile } from "../io/model.js";
import { isZip, readEntry, type ZipEntry, zipEntries } from "../io/zip.js";
import { describe } from "../runtime/error.js";
import { ExchangeFile } from "./file.js";

type Format = ExchangeFile["format"];

/** How much of its start tells a file's format. */
export const SAMPLE_BYTES = 2 ** 16;
const ENTRY_NAMES = { IFC: /\.ifc(xml)?$/i, STEP: /\.(ste?p|p21)$/i };
/** The attributes that macOS zips beside each file. */
const APPLE_DOUBLE = /(^|\/)\._[^/]*$/;
const UTF8_MARK = "\xef\xbb\xbf";

/** What a sample of a text is, if it is IFC or STEP in any form. */
function formOf(sample: string): "exchange" | "headless" | "xml" | undefined {
  if (/^\s*(ISO-10303-21|\/\*)/i.test(sample)) return "exchange";
  if (/^\s*</.test(sample)) return /<([\w-]+:)?(ifcXML|iso_10303_28)\b/i.test(sample) ? "xml" : undefined;
  return /^#\d+ ?= ?[A-Z][A-Z\d_]+ ?\(.*\) ?;\s*$/m.test(sample) ? "headless" : undefined;
}

function sampleOf(bytes: Uint8Array): string {
  return singleByteText(bytes.subarray(0, SAMPLE_BYTES)).replace(UTF8_MARK, "   ");
}

/** Whether a file that starts so, once it is gunzipped, is for `openExchangeFile` to read or to refuse. */
export function startsAsExchangeFile(start: Uint8Array, encoding?: string): boolean {
  return formOf(sampleOf(encodedText(start.subarray(0, SAMPLE_BYTES), checkEncoding(encoding)).bytes)) !== undefined;
}

/** The entries of a zip that are named as files of the format, or else of the other one. */
export function exchangeEntries(entries: ZipEntry[], format: Format = "IFC"): ZipEntry[] {
  // Of several with one name the last counts, which an update has appended.
  const latest = [...new Map(entries.map((entry) => [entry.filename, entry])).values()];
  const named = (format: Format): ZipEntry[] =>
    latest.filter(({ filename }) => ENTRY_NAMES[format].test(filename) && !APPLE_DOUBLE.test(filename));
  const wanted = named(format);
  return wanted.length > 0 ? wanted : named(format === "IFC" ? "STEP" : "IFC");
}

function onlyModelOf(entries: ZipEntry[], format: Format | undefined, label: string): Promise<Uint8Array> {
  const models = exchangeEntries(entries, format);
  if (models.length === 1) return readEntry(models[0]);
  if (models.length === 0) throw badFile(label, "the zip", `it holds no ${label} file`);
  const names = models.slice(0, 3).map(({ filename }) => describe(filename));
  const some = names.join(", ") + (models.length > 3 ? ", ..." : "");
  throw badFile(label, "the zip", `it holds ${models.length} models (${some}): unzip it, and read each`);
}

/** Without a `format`, either will do. */
export async function openExchangeFile(content: unknown, option: unknown, format?: Format): Promise<ExchangeFile> {
  const label = format ?? "IFC or STEP";
  const given = checkEncoding(option);
  // A copy, since it is changed, and the caller may reuse its own while the peer loads.
  let unzipped: Uint8Array = bytesOf(content, "a Uint8Array or an ArrayBuffer").slice();
  const fileBytes = unzipped.length;
  if (given !== UTF8) await loadEncodingTables();
  if (isGzip(unzipped)) unzipped = await unzip(unzipped);
  if (isZip(unzipped)) unzipped = await onlyModelOf(await zipEntries(unzipped, fileBytes), format, label);
  const { bytes, encoding } = encodedText(unzipped, given);
  const text = bytes.subarray(singleByteText(bytes.subarray(0, 3)) === UTF8_MARK ? 3 : 0);

  const sample = sampleOf(text);
  const form = formOf(sample);
  if (form !== "exchange") {
    const problems = {
      xml: "this is ifcXML or STEP-XML, which is not read: export it as .ifc or .step",
      headless: "the file is damaged: its start, with ISO-10303-21; and the header, is missing",
      other: sample.trim()
        ? `this is no ${label} file: it starts with ${describe(sample)}, not ISO-10303-21;`
        : "the file is empty",
    };
    throw badFile(label, "byte 0", problems[form ?? "other"]);
  }
  const file = new ExchangeFile(text, encoding, label);
  if (!format || file.format === format) return file;
  const reader = file.format === "IFC" ? "readIfc of carom/ifc" : "readStep of carom/step";
  throw badFile(format, "the header", `this is ${file.format}, of the schema ${describe(file.schema)}: use ${reader}`);
}
