// The readers scan bytes, since a string cannot hold a large file. Any encoding that extends ASCII will do for them.
import { newArray } from "../runtime/check.js";

const CHUNK_BYTES = 1 << 24;
const SAMPLE_BYTES = 512;

/** Text has no NUL, and without a byte-order mark it gives itself away by being mostly ASCII. */
function isUtf16(bytes: Uint8Array, isLittleEndian: boolean): boolean {
  const view = new DataView(bytes.buffer, bytes.byteOffset, Math.min(bytes.length, SAMPLE_BYTES));
  const units = Array.from({ length: view.byteLength >> 1 }, (_, i) => view.getUint16(2 * i, isLittleEndian));
  if (units.includes(0)) return false;
  return units[0] === 0xfeff || 2 * units.filter((unit) => unit >= 9 && unit < 127).length > units.length;
}

function transcoded(bytes: Uint8Array, encoding: string): Uint8Array {
  const decoder = new TextDecoder(encoding);
  const encoder = new TextEncoder();
  const result = newArray(Uint8Array, 3 * Math.ceil(bytes.length / 2));
  let length = 0;
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES) {
    const text = decoder.decode(bytes.subarray(at, at + CHUNK_BYTES), { stream: at + CHUNK_BYTES < bytes.length });
    // Node takes the room in the target for a 32-bit number.
    length += encoder.encodeInto(text, result.subarray(length, length + 3 * text.length)).written;
  }
  return result.subarray(0, length);
}

/** UTF-16 as UTF-8, and anything else as it is. */
export function fromUtf16(bytes: Uint8Array): Uint8Array {
  if (isUtf16(bytes, true)) return transcoded(bytes, "utf-16le");
  return isUtf16(bytes, false) ? transcoded(bytes, "utf-16be") : bytes;
}

const utf8 = /* @__PURE__ */ new TextDecoder();
const windows1252 = /* @__PURE__ */ new TextDecoder("windows-1252");

/** A character for each byte. */
export const singleByteText = (bytes: Uint8Array): string => windows1252.decode(bytes);

/** UTF-8, or else the code page that older Windows programs write in the West. */
export function textOf(bytes: Uint8Array): string {
  const text = utf8.decode(bytes);
  return text.includes("\ufffd") ? singleByteText(bytes) : text;
}
