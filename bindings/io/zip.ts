// Reads zip archives through zip.js, which inflates with the platform's DecompressionStream. The limit on expansion is
// checked on the sum of the stated sizes, and zip.js stops an entry that outgrows its own.
import type { FileEntry } from "@zip.js/zip.js";
import { newArray } from "../runtime/check.js";
import { CaromError, describe, tooLarge } from "../runtime/error.js";
import { badFile, unzippedLimit } from "./model.js";

/** zip.js keeps some kilobytes for each. A 3MF has at most one for each object. */
const MAX_ENTRIES = 2 ** 16;
const STORED = 0;
const DEFLATE = 8;
const OTHER_METHODS: Record<number, string> = { 9: "Deflate64", 12: "bzip2", 14: "LZMA", 93: "Zstandard", 95: "XZ" };
const OPTIONS = {
  checkCrc32: true,
  // No CRC covers a name, but it is written twice.
  checkLocalFilename: true,
  // No entry is written to disk, so any name will do.
  filenameValidation: "tolerant",
} as const;

export type ZipEntry = FileEntry;

/** Whether it starts with an entry, or is an empty archive. */
export function isZip([p, k, third, fourth]: Uint8Array): boolean {
  return p === 0x50 && k === 0x4b && (third === 3 || third === 5) && fourth === third + 1;
}

function damaged(where: string, cause: unknown): CaromError {
  const { message, reason = message } = cause as Error & { reason?: string };
  return badFile("zip", where, `it is damaged (${reason})`, { cause });
}

/** The entries, which together are within the limit on expansion for a file of `fileBytes`. None is expanded yet. */
export async function zipEntries(bytes: Uint8Array, fileBytes = bytes.length): Promise<ZipEntry[]> {
  const zip = await import("@zip.js/zip.js/lib/zip-core-custom.js");
  const reader = new zip.ZipReader(new zip.Uint8ArrayReader(bytes), OPTIONS);
  const entries: ZipEntry[] = [];
  let count = 0;
  const onprogress = (_: number, total: number): undefined => {
    count = total;
  };
  try {
    // A folder is an empty file here, since no CRC covers the attribute that marks it.
    for await (const entry of reader.getEntriesGenerator({ onprogress }) as AsyncIterable<ZipEntry>) {
      // A count beyond the file's length is damage, which zip.js goes on to find.
      if (count > MAX_ENTRIES && count < bytes.length) throw tooLarge("the zip", count, MAX_ENTRIES, "entries");
      // Also for an entry that is never read, since damage to its name would hide it.
      await entry.getData(new WritableStream(), { checkOverlappingEntryOnly: true, passThrough: true });
      entries.push(entry);
    }
    const unlisted = reader.warnings?.find(({ reason }) => reason === zip.WARNING_TRAILING_CENTRAL_DIRECTORY_DATA);
    if (unlisted) throw new Error(unlisted.reason);
  } catch (cause) {
    if (cause instanceof CaromError) throw cause;
    if (![zip.ERR_EOCDR_NOT_FOUND, zip.ERR_BAD_FORMAT].includes((cause as Error).message))
      throw damaged("the directory", cause);
    throw badFile("zip", `byte ${bytes.length}`, "the file is cut short: it does not end in a directory", { cause });
  }
  const total = entries.reduce((sum, { uncompressedSize }) => sum + uncompressedSize, 0);
  const limit = unzippedLimit(fileBytes);
  if (total > limit) throw tooLarge("the unzipped file", total, limit, "bytes");
  return entries;
}

/**
 * Hands an entry's content to `take`, piece by piece. The CRC is checked after the last piece, so an error of `take` is
 * held back until then: damage to the zip may be its cause.
 */
export async function streamEntry(entry: ZipEntry, take: (piece: Uint8Array) => void): Promise<void> {
  const { filename, encrypted, compressionMethod: method } = entry;
  const where = `the entry ${describe(filename)}`;
  if (encrypted) throw badFile("zip", where, "it is encrypted: save it without a password");
  if (method !== STORED && method !== DEFLATE) {
    const name = OTHER_METHODS[method] ?? `method ${method}`;
    throw badFile("zip", where, `it is compressed with ${name}, and only deflate is read`);
  }
  let failure: unknown;
  const write = (piece: Uint8Array): void => {
    try {
      if (!failure) take(piece);
    } catch (error) {
      failure = error;
    }
  };
  await entry.getData(new WritableStream({ write })).catch((cause) => {
    throw damaged(where, cause);
  });
  if (failure) throw failure;
}

export async function readEntry(entry: ZipEntry): Promise<Uint8Array> {
  const content = newArray(Uint8Array, entry.uncompressedSize);
  let at = 0;
  await streamEntry(entry, (piece) => {
    content.set(piece, at);
    at += piece.length;
  });
  return content;
}
