// Checks the bytes that a caller gives to a reader.
import { detachedBuffer, invalid, tooLarge } from "../runtime/error.js";
import { MAX_FILE_BYTES } from "./model.js";

function viewOf(content: unknown, expected: string): Uint8Array {
  try {
    if (ArrayBuffer.isView(content)) return new Uint8Array(content.buffer, content.byteOffset, content.byteLength);
    // `instanceof` would fail for a buffer from another realm, such as an iframe.
    if (/ArrayBuffer]$/.test(Object.prototype.toString.call(content))) return new Uint8Array(content as ArrayBuffer);
  } catch {
    throw detachedBuffer("content");
  }
  throw invalid("content", expected, content);
}

/** A view of the caller's own bytes, not a copy. `expected` tells the error what the reader takes. */
export function bytesOf(content: unknown, expected: string): Uint8Array {
  const bytes = viewOf(content, expected);
  if (bytes.length > MAX_FILE_BYTES) throw tooLarge("content", bytes.length, MAX_FILE_BYTES, "bytes");
  return bytes;
}
