// Writes a zip archive that can be told from its first bytes to be carom's own.
import { type Zippable, zipSync } from "fflate";

/** An extra field of the first entry. Readers pass over it, and a program that saves the archive anew drops it. */
const MARK = { id: 0x6d63, text: "carom" };
const END_RECORD_BYTES = 22;
const [ZIP64_END_RECORD_BYTES, ZIP64_LOCATOR_BYTES] = [56, 20];
/** The end record counts entries in 16 bits, and this value stands for "see the Zip64 record". */
const TOO_MANY_ENTRIES = 0xffff;

/** Matches the start of such an archive, decoded as UTF-8. The header has 30 bytes before the first entry's name. */
export const markedZipStart = (firstName: string): RegExp =>
  new RegExp(`^PK.{1,28}${firstName.replaceAll(".", "\\.")}.{4}${MARK.text}`, "s");

/** fflate lets the count of entries wrap round. The records are in sections 4.3.14 to 4.3.16 of PKWARE's APPNOTE. */
function withZip64Count(zip: Uint8Array, count: number): Uint8Array {
  const at = zip.length - END_RECORD_BYTES;
  const end = Buffer.from(zip.subarray(at));
  end.fill(0xff, 8, 12);
  const record = Buffer.alloc(ZIP64_END_RECORD_BYTES);
  record.write("PK\x06\x06");
  record.writeUInt32LE(ZIP64_END_RECORD_BYTES - 12, 4);
  // Made by, and needs, version 4.5.
  for (const offset of [12, 14]) record.writeUInt16LE(45, offset);
  // The entries on this disk and in all, and the size and offset of the central directory.
  for (const [i, value] of [count, count, end.readUInt32LE(12), end.readUInt32LE(16)].entries()) {
    record.writeUInt32LE(value, 24 + 8 * i);
  }
  const locator = Buffer.alloc(ZIP64_LOCATOR_BYTES);
  locator.write("PK\x06\x07");
  locator.writeUInt32LE(at, 8);
  // The number of disks.
  locator.writeUInt32LE(1, 16);
  return Buffer.concat([zip.subarray(0, at), record, locator, end]);
}

/** From names and texts, in order. A name that ends with a slash is a folder. */
export function markedZipOf(entries: [name: string, text: string][]): Uint8Array {
  const files: Zippable = {};
  for (const [i, [name, text]] of entries.entries()) {
    const extra = i === 0 ? { [MARK.id]: Buffer.from(MARK.text) } : undefined;
    files[name] = [Buffer.from(text), { level: text ? 6 : 0, extra }];
  }
  const zip = zipSync(files);
  return entries.length < TOO_MANY_ENTRIES ? zip : withZip64Count(zip, entries.length);
}
