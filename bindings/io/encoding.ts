// Text is decoded as WHATWG's "decode" has it: by its byte-order mark, else by the option `encoding`, else as UTF-8.
// The readers scan bytes and decode only names, since a string cannot hold a large file. That works for any encoding
// that extends ASCII, so only UTF-16 is converted as a whole.
import {
  getBOMEncoding,
  isomorphicDecode,
  legacyHookDecode,
  normalizeEncoding,
  TextDecoder,
} from "@exodus/bytes/encoding-lite.js";
import { invalid, tooLarge } from "../runtime/error.js";

export const UTF8 = "utf-8";
/** Two for each code unit of V8's longest string. */
const MAX_UTF16_BYTES = 2 ** 30 - 48;

/** Bytes in an encoding that extends ASCII. */
export interface EncodedText {
  bytes: Uint8Array;
  encoding: string;
  /** Told now and then how far the reading is. */
  onProgress?: (done: number, total: number) => void;
}

/** The standard name for the label. */
export function checkEncoding(label: unknown = UTF8): string {
  const name = typeof label === "string" && normalizeEncoding(label);
  // "replacement" stands for encodings that the standard declines to decode.
  if (name && name !== "replacement") return name;
  throw invalid("encoding", 'the name of a text encoding, such as "windows-1252", "shift_jis" or "utf-16le"', label);
}

/**
 * Gives the library its tables for Chinese, Japanese and Korean, which are too large to load for every file. That is a
 * side effect of the chunk, so package.json lists it: otherwise Vite leaves the tables out.
 */
export const loadEncodingTables = (): Promise<unknown> => import("@exodus/bytes/encoding.js");

// Both decode a copy, since browsers decode nothing from a shared or resizable buffer.
export const decode = (bytes: Uint8Array, encoding: string): string => legacyHookDecode(bytes.slice(), encoding);
/** A character for each byte, for signatures and numbers. */
export const singleByteText = (bytes: Uint8Array): string => isomorphicDecode(bytes.slice());

/** Tells a U+FFFD that was written from one that stands for bad bytes. */
export function isWellFormed(bytes: Uint8Array, encoding: string): boolean {
  try {
    new TextDecoder(encoding, { fatal: true }).decode(bytes.slice());
    return true;
  } catch {
    return false;
  }
}

export function encodedText(bytes: Uint8Array, option: string): EncodedText {
  const encoding = getBOMEncoding(bytes) ?? option;
  if (!encoding.startsWith("utf-16")) return { bytes, encoding };
  if (bytes.length > MAX_UTF16_BYTES) throw tooLarge("UTF-16 text", bytes.length, MAX_UTF16_BYTES, "bytes");
  return { bytes: new TextEncoder().encode(decode(bytes, encoding)), encoding: UTF8 };
}
