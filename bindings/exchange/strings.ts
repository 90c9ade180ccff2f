// Decodes the escapes in a string of ISO 10303-21.
import { decode } from "../io/encoding.js";

const ESCAPE = /''|\\(?:\\|S\\(''?|.)|P([A-I])\\|X\\([\dA-Fa-f]{2})|X([24])\\([\dA-Fa-f]*)\\X0\\)/g;
const HIGH_BIT = 128;

/** A backslash that starts no escape stays, since exporters write paths so. */
export function decodeEscapes(written: string): string {
  // \PA\ to \PI\ choose the part of ISO 8859 for the \S\ that follow.
  let page = 1;
  const replace = (all: string, shifted?: string, letter?: string, byte?: string, width?: string, hex = ""): string => {
    if (shifted) return decode(Uint8Array.of(shifted.charCodeAt(0) | HIGH_BIT), `iso-8859-${page}`);
    if (byte) return String.fromCharCode(Number.parseInt(byte, 16));
    if (letter) page = letter.charCodeAt(0) - "A".charCodeAt(0) + 1;
    else if (!width) return all[0];
    // \X2\ holds UTF-16 code units, whose pairs join by themselves. \X4\ holds code points.
    return hex.replace(width === "2" ? /.{1,4}/g : /.{1,8}/g, (digits) => {
      const code = Number.parseInt(digits, 16);
      return String.fromCodePoint(code <= 0x10ffff ? code : 0xfffd);
    });
  };
  // A writer may break its lines anywhere.
  return written.replace(/[\r\n]/g, "").replace(ESCAPE, replace);
}
