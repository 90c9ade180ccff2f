// Reads zip archives (PKWARE's APPNOTE), with zip64. fflate inflates and computes CRCs. The directory is read here,
// since fflate's own reader checks no CRC, does not notice encryption, and cuts an entry to the size that it claims.
// The limit on expansion is checked on the sum of the claimed sizes, and no entry may then outgrow its claim.
import { Inflate, strFromU8, ZipPassThrough } from "fflate";
import { newArray } from "../runtime/check.js";
import { type CaromError, describe, tooLarge } from "../runtime/error.js";
import { badFile, MAX_PARTS, unzippedLimit } from "./model.js";

// The signatures of the records, and the lengths of their fixed parts.
const LOCAL = { signature: 0x04034b50, bytes: 30 };
const CENTRAL = { signature: 0x02014b50, bytes: 46 };
const END = { signature: 0x06054b50, bytes: 22 };
const END_64 = { signature: 0x06064b50, bytes: 56 };
const LOCATOR_64 = { signature: 0x07064b50, bytes: 20 };

const MAX_COMMENT_BYTES = 0xffff;
/** A size or offset of this value is in the extra field `ZIP64_FIELD` instead. */
const IN_ZIP64_FIELD = 0xffffffff;
const ZIP64_FIELD = 1;
const ENCRYPTED_FLAG = 1;
const STORED = 0;
const DEFLATE = 8;
const OTHER_METHODS: Record<number, string> = { 9: "Deflate64", 12: "bzip2", 14: "LZMA", 93: "Zstandard", 95: "XZ" };
/** Deflate takes at least 2 bits for 258 bytes. */
const MAX_DEFLATE_RATIO = 1032;
/** All of a piece is expanded before its size can be checked: 16 MiB at most. */
const PIECE_BYTES = 2 ** 14;
/** A deflate block gives output within 64 KiB. fflate keeps input that gives none, and copies it for every piece. */
const MAX_IDLE_BYTES = 2 ** 18;

export interface ZipEntry {
  name: string;
  isEncrypted: boolean;
  method: number;
  crc: number;
  /** What the directory claims that `data` expands to. */
  size: number;
  data: Uint8Array;
}

/** Little-endian fields, in records whose place and signature have been checked. */
class Records {
  private readonly view: DataView;

  constructor(readonly bytes: Uint8Array) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  u16 = (at: number): number => this.view.getUint16(at, true);
  u32 = (at: number): number => this.view.getUint32(at, true);
  u64 = (at: number): number => this.u32(at) + 2 ** 32 * this.u32(at + 4);
  /** Decodes a copy, since browsers decode nothing from a shared buffer. */
  text = (at: number, length: number): string => strFromU8(this.bytes.slice(at, at + length));

  has(record: typeof END, at: number): boolean {
    return at >= 0 && at + record.bytes <= this.bytes.length && this.u32(at) === record.signature;
  }
}

const badDirectory = (at: number): CaromError => badFile("zip", `byte ${at}`, "the directory is damaged");

function findDirectory(file: Records): { start: number; end: number; count: number } {
  const { length } = file.bytes;
  let at = length - END.bytes;
  for (const first = Math.max(0, at - MAX_COMMENT_BYTES); !file.has(END, at); at--) {
    if (at <= first) throw badFile("zip", `byte ${length}`, "the file is cut short: it does not end in a directory");
  }
  let [count, size, start] = [file.u16(at + 10), file.u32(at + 12), file.u32(at + 16)];
  if (file.has(LOCATOR_64, at - LOCATOR_64.bytes)) {
    const end64 = file.u64(at - LOCATOR_64.bytes + 8);
    if (!file.has(END_64, end64)) throw badDirectory(at);
    [count, size, start] = [file.u64(end64 + 32), file.u64(end64 + 40), file.u64(end64 + 48)];
  }
  if (start + size > at || count * CENTRAL.bytes > size) throw badDirectory(at);
  if (count > MAX_PARTS) throw tooLarge("the zip", count, MAX_PARTS, "entries");
  return { start, end: start + size, count };
}

/** An entry's size, its compressed size and the offset of its local header, in the order of the zip64 field. */
function extentOf(file: Records, header: number, extraStart: number, extraEnd: number): number[] {
  const values = [24, 20, 42].map((offset) => file.u32(header + offset));
  for (let field = extraStart; field + 4 <= extraEnd; field += 4 + file.u16(field + 2)) {
    if (file.u16(field) !== ZIP64_FIELD) continue;
    for (let i = 0, at = field + 4; i < values.length && at + 8 <= extraEnd; i++) {
      if (values[i] !== IN_ZIP64_FIELD) continue;
      values[i] = file.u64(at);
      at += 8;
    }
  }
  return values;
}

/** Sizes and CRCs come from the directory. The local headers lack them where data descriptors follow the data. */
function readDirectory(bytes: Uint8Array): ZipEntry[] {
  const file = new Records(bytes);
  const { start, end, count } = findDirectory(file);
  const entries: ZipEntry[] = [];
  let at = start;
  let zippedTotal = 0;
  while (entries.length < count) {
    if (!file.has(CENTRAL, at)) throw badDirectory(at);
    const nameBytes = file.u16(at + 28);
    const extraStart = at + CENTRAL.bytes + nameBytes;
    const extraEnd = extraStart + file.u16(at + 30);
    if (extraEnd > end) throw badDirectory(at);
    const name = file.text(at + CENTRAL.bytes, nameBytes);
    const method = file.u16(at + 10);
    const [size, zippedSize, local] = extentOf(file, at, extraStart, extraEnd);
    // No CRC covers a name, but it is written twice.
    if (!file.has(LOCAL, local) || file.text(local + LOCAL.bytes, file.u16(local + 26)) !== name)
      throw badFile("zip", `byte ${at}`, `the directory and the header of ${describe(name)} differ: one is damaged`);
    const dataStart = local + LOCAL.bytes + nameBytes + file.u16(local + 28);
    // Entries that share their data would have it inflated many times.
    zippedTotal += zippedSize;
    if (dataStart + zippedSize > start || zippedTotal > start) throw badDirectory(at);
    if (method <= DEFLATE && size > MAX_DEFLATE_RATIO * zippedSize) throw badDirectory(at);
    const isEncrypted = (file.u16(at + 8) & ENCRYPTED_FLAG) !== 0;
    const data = bytes.subarray(dataStart, dataStart + zippedSize);
    entries.push({ name, isEncrypted, method, crc: file.u32(at + 16), size, data });
    at = extraEnd + file.u16(at + 32);
  }
  if (at < end && file.has(CENTRAL, at)) throw badDirectory(at);
  return entries;
}

/** Whether it starts with an entry, or is an empty archive. */
export function isZip(bytes: Uint8Array): boolean {
  const [p, k, third, fourth] = bytes;
  return p === 0x50 && k === 0x4b && (third === 3 || third === 5) && fourth === third + 1;
}

/** The entries, which together are within the limit on expansion for a file of `fileBytes`. None is expanded yet. */
export function zipEntries(bytes: Uint8Array, fileBytes = bytes.length): ZipEntry[] {
  const entries = readDirectory(bytes);
  const total = entries.reduce((sum, { size }) => sum + size, 0);
  const limit = unzippedLimit(fileBytes);
  if (total > limit) throw tooLarge("the unzipped file", total, limit, "bytes");
  return entries;
}

/** An entry's content, piece by piece. Its CRC is checked after the last piece, so trust none before that. */
export function* unzipPieces({ name, isEncrypted, method, crc, size, data }: ZipEntry): Generator<Uint8Array, void> {
  const bad = (problem: string, options?: { cause: unknown }): CaromError =>
    badFile("zip", `the entry ${describe(name)}`, problem, options);
  if (isEncrypted) throw bad("it is encrypted: save it without a password");
  if (method !== STORED && method !== DEFLATE)
    throw bad(`it is compressed with ${OTHER_METHODS[method] ?? `method ${method}`}, and only deflate is read`);

  let output: Uint8Array[] = [];
  const inflate = new Inflate((piece) => output.push(piece));
  // fflate's writer of stored entries is its only export that gives a CRC.
  const seen = new ZipPassThrough(name);
  seen.ondata = () => {};
  for (let at = 0, idleSince = 0; at < data.length; at += PIECE_BYTES) {
    const input = data.slice(at, at + PIECE_BYTES);
    output = method === STORED ? [input] : [];
    try {
      if (method === DEFLATE) inflate.push(input, at + PIECE_BYTES >= data.length);
    } catch (cause) {
      throw bad(`it is damaged: ${(cause as Error).message}`, { cause });
    }
    for (const piece of output) {
      if (piece.length === 0) continue;
      if (seen.size + piece.length > size) throw bad(`it is damaged: it holds more than its stated ${size} bytes`);
      idleSince = at;
      seen.push(piece);
      yield piece;
    }
    if (at - idleSince > MAX_IDLE_BYTES) throw bad("it is damaged: its compressed data expands to nothing");
  }
  seen.push(new Uint8Array(), true);
  if (seen.size < size) throw bad(`it is damaged: it holds ${seen.size} of its stated ${size} bytes`);
  if (seen.crc >>> 0 !== crc) throw bad("it is damaged: its CRC is wrong");
}

/** In the order of the directory. A folder's name ends in a slash. */
export const zipEntryNames = (bytes: Uint8Array): string[] => zipEntries(bytes).map(({ name }) => name);

/** The whole content of an entry. Of several with that name it is the last, which an update has appended. */
export function readZipEntry(bytes: Uint8Array, name: string): Uint8Array {
  const entry = zipEntries(bytes)
    .reverse()
    .find((entry) => entry.name === name);
  if (!entry) throw badFile("zip", "the directory", `it has no entry ${describe(name)}`);
  const content = newArray(Uint8Array, entry.size);
  let at = 0;
  for (const piece of unzipPieces(entry)) {
    content.set(piece, at);
    at += piece.length;
  }
  return content;
}
