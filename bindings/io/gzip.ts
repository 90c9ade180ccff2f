// Unzips gzip with the platform's DecompressionStream, and stops at a limit.
import { newArray } from "../runtime/check.js";
import { tooLarge } from "../runtime/error.js";
import { badFile, unzippedLimit } from "./model.js";

/** A browser expands all of a piece at once, up to 1,032 times, before the limit can be checked. */
const PIECE_BYTES = 2 ** 16;

/** Gzip's two magic bytes, then its compression method, 8 for deflate. */
export const isGzip = (bytes: Uint8Array): boolean => bytes[0] === 0x1f && bytes[1] === 0x8b && bytes[2] === 8;

function damaged(cause: Error): never {
  throw badFile("gzip", "the compressed data", cause.message || "it is damaged or cut short", { cause });
}

export async function unzip(zipped: Uint8Array): Promise<Uint8Array> {
  const limit = unzippedLimit(zipped.length);
  const pieces = new ReadableStream({
    start(stream) {
      for (let at = 0; at < zipped.length; at += PIECE_BYTES) stream.enqueue(zipped.slice(at, at + PIECE_BYTES));
      stream.close();
    },
  });
  const reader = pieces.pipeThrough<Uint8Array>(new DecompressionStream("gzip")).getReader();
  const chunks: Uint8Array[] = [];
  let length = 0;
  for (;;) {
    const { done, value } = await reader.read().catch(damaged);
    if (done) break;
    chunks.push(value);
    length += value.length;
    if (length <= limit) continue;
    await reader.cancel();
    throw tooLarge("the unzipped file", limit + 1, limit, "bytes or more");
  }
  const bytes = newArray(Uint8Array, length);
  for (let i = 0, at = 0; i < chunks.length; at += chunks[i++].length) bytes.set(chunks[i], at);
  return bytes;
}
