// Splits the lines of a table into fields, at a delimiter or at blanks. A field may be in double quotes, as in CSV.
import { singleByteText } from "../encoding.js";
import { COMMA, END, HASH, isLineEnd, NOT_FINITE, type Scanner, SPACE } from "../scanner.js";

export const TAB = 9;
/** In place of a delimiter: any run of blanks. */
export const BLANKS = END;
/** In the order in which to try them. The comma is last, since it may be a decimal one. */
export const DELIMITERS = [59 /* ; */, 124 /* | */, TAB, BLANKS, COMMA];
const QUOTE = 34;
const SLASH = 47;
const PERCENT = 37;

/** A decimal comma has digits on both sides. In "1, 2, 3" and "1 ,2 ,3", the commas are delimiters. */
const DECIMAL = /^[+-]?(\d+(\.\d*|,\d+)?|\.\d+)([ed][+-]?\d+)?$/i;
/** Later fields are counted, and not kept. */
const MAX_FIELDS = 1024;
/** A field is cut to this when it is only looked at to tell what it is. */
const SAMPLE_BYTES = 64;

export function startsComment({ bytes }: Scanner, at: number): boolean {
  return bytes[at] === HASH || bytes[at] === PERCENT || (bytes[at] === SLASH && bytes[at + 1] === SLASH);
}

/** The fields of one line at a time. */
export class Fields {
  /** Without the empty fields at the line's end. */
  count = 0;
  lineEnd = 0;
  readonly #starts = new Int32Array(MAX_FIELDS);
  readonly #ends = new Int32Array(MAX_FIELDS);
  #delimiter = BLANKS;

  constructor(readonly text: Scanner) {}

  /** Reads from `at` to the line's end, or between blanks, to a "#". Between delimiters that may be a spreadsheet's error. */
  split(at: number, delimiter: number): this {
    const { text } = this;
    const { bytes } = text;
    this.#delimiter = delimiter;
    this.count = 0;
    for (let field = 0; ; field++) {
      let byte = text.peek(at);
      while (byte !== delimiter && !isLineEnd(byte) && text.endsWord(at)) {
        at += text.unicodeBlankBytes(at) || 1;
        byte = text.peek(at);
      }
      if (isLineEnd(byte) || (byte === HASH && delimiter === BLANKS)) break;
      const isQuoted = byte === QUOTE;
      const start = isQuoted ? ++at : at;
      if (!isQuoted && delimiter === BLANKS) at = text.wordEnd(at);
      else at = this.#find(at, isQuoted ? QUOTE : delimiter);
      let end = at;
      while (end > start && bytes[end - 1] <= SPACE) end--;
      if (isQuoted && delimiter !== BLANKS) at = this.#find(at, delimiter);
      else if (isQuoted) at = text.wordEnd(at);
      if (bytes[at] === delimiter) at++;
      if (end > start) this.count = field + 1;
      if (field >= MAX_FIELDS) continue;
      this.#starts[field] = start;
      this.#ends[field] = end;
    }
    this.lineEnd = this.#find(at, END);
    return this;
  }

  /** The offset of the next such byte, or of the line's end. */
  #find(at: number, wanted: number): number {
    const { text } = this;
    for (let byte = text.peek(at); byte !== wanted && !isLineEnd(byte); ) byte = text.peek(++at);
    return at;
  }

  /** The start of a field's text. It is empty beyond the last field. */
  sample(field: number): string {
    if (field >= Math.min(this.count, MAX_FIELDS)) return "";
    const start = this.#starts[field];
    return singleByteText(this.text.bytes.subarray(start, Math.min(this.#ends[field], start + SAMPLE_BYTES)));
  }

  samples(): string[] {
    return Array.from({ length: Math.min(this.count, MAX_FIELDS) }, (_, field) => this.sample(field));
  }

  /** The field's first byte, or END if it is empty or missing. */
  firstByte(field: number): number {
    return field < this.count && this.#ends[field] > this.#starts[field] ? this.text.bytes[this.#starts[field]] : END;
  }

  coordinate(field: number): number {
    const { text } = this;
    const start = this.#starts[field];
    const end = this.#ends[field];
    text.at = start;
    const value = text.coordinate(text.bytes[start - 1] === QUOTE ? QUOTE : this.#delimiter);
    if (text.at < end && text.skipBlanks() !== HASH && text.at < end) throw text.expected("one number in a field");
    return value;
  }
}

export const isNumber = (text: string): boolean => DECIMAL.test(text) || NOT_FINITE.test(text);
export const isWhole = (text: string): boolean => /^\d+$/.test(text);
