// The tokenizer of the text formats. It reads words and numbers straight from bytes, mostly without making strings.
// Most numbers take Clinger's fast path: their digits as an integer, times or over an exact power of ten. See Rick
// Regan, "Why Powers of Ten Up to 10^22 Are Exact As Doubles". Other numbers go to `Number`.
import { type CaromError, describe } from "../runtime/error.js";
import { decode, type EncodedText, isWellFormed, singleByteText } from "./encoding.js";
import { badFile } from "./model.js";

export const LINE_FEED = 10;
export const CARRIAGE_RETURN = 13;
export const SPACE = 32;
export const HASH = 35;
export const MINUS = 45;
export const BACKSLASH = 92;
/** The bit that makes an ASCII letter lower case. */
const LOWER_CASE = 32;
/** What `peek` gives beyond the last byte. */
export const END = -1;
const PLUS = 43;
export const COMMA = 44;
export const POINT = 46;
export const ZERO = 48;
const LETTER_D = 100;
const LETTER_E = 101;

/** The longest name, number or header line. */
const MAX_TEXT_BYTES = 1 << 16;
const PROGRESS_BYTES = 1 << 18;
/** Of the time that reading takes. The rest goes into making the parts. */
const SCANNING_SHARE = 0.6;
/** 10^0 to 10^22, which an f64 holds exactly. */
const POWERS_OF_TEN = /* @__PURE__ */ Float64Array.from({ length: 23 }, (_, i) => Number(`1e${i}`));

/** How programs print what is not finite. Older C libraries write 1.#INF00 and -1.#IND. */
export const NOT_FINITE = /^[+-]?(nan(\(\w*\))?|inf(inity)?|1\.#(inf|ind|[qs]nan)0*)$/i;

export const isDigit = (byte: number): boolean => byte >= ZERO && byte <= ZERO + 9;
export const isLineEnd = (byte: number): boolean => byte === LINE_FEED || byte === CARRIAGE_RETURN || byte === END;

/** Blanks separate words: spaces, and bytes below 32 other than line ends. `at` is the offset of the next byte. */
export class Scanner {
  at = 0;
  private hasDecimalPoint = false;
  /** The byte offset of the first number with a comma, or -1. */
  private firstComma = -1;
  /** Whether some comma cannot be a thousands separator. */
  private isCommaDecimal = false;
  /** The bytes from `windowStart` on as a string, so that `parseWithNumber` decodes once for many numbers. */
  private window = "";
  private windowStart = 0;
  /** The byte offset of the first name that is not valid in the encoding, or -1. */
  private firstBadName = -1;
  readonly bytes: Uint8Array;
  private readonly encoding: string;
  private readonly onProgress: EncodedText["onProgress"];
  private reportedAt = 0;

  constructor(
    { bytes, encoding, onProgress }: EncodedText,
    private readonly format: string,
  ) {
    this.bytes = bytes;
    this.encoding = encoding;
    this.onProgress = onProgress;
  }

  /** For what follows the scanning. */
  readonly reportRest = (fraction: number): void =>
    this.onProgress?.(SCANNING_SHARE + (1 - SCANNING_SHARE) * fraction, 1);

  /** Lines are counted only when one has to be named. */
  lineAt(at: number): string {
    const { bytes } = this;
    let line = 1;
    for (let i = 0, end = Math.min(at, bytes.length - 1); i < end; i++) {
      if (bytes[i] === LINE_FEED || (bytes[i] === CARRIAGE_RETURN && bytes[i + 1] !== LINE_FEED)) line++;
    }
    return `line ${line}`;
  }

  error(problem: string, at = this.at): CaromError {
    return badFile(this.format, this.lineAt(at), problem);
  }

  expected(what: string, at = this.at): CaromError {
    const byte = this.peek(at);
    if (isLineEnd(byte)) return this.error(`expected ${what}, but the ${byte === END ? "file" : "line"} ends`, at);
    return this.error(`expected ${what}, but found ${this.quote(at)}`, at);
  }

  private quote(at: number): string {
    return describe(decode(this.bytes.subarray(at, Math.min(this.wordEnd(at), at + MAX_TEXT_BYTES)), this.encoding));
  }

  peek(at = this.at): number {
    return at < this.bytes.length ? this.bytes[at] : END;
  }

  /** The length of a no-break space (C2 A0) or byte-order mark (EF BB BF) at `at`, or 0. Joined files repeat marks. */
  unicodeBlankBytes(at: number): number {
    const byte = this.peek(at);
    if (byte === 0xc2) return this.peek(at + 1) === 0xa0 ? 2 : 0;
    return byte === 0xef && this.peek(at + 1) === 0xbb && this.peek(at + 2) === 0xbf ? 3 : 0;
  }

  endsWord(at: number): boolean {
    const byte = this.peek(at);
    return byte <= SPACE || (byte > 127 && this.unicodeBlankBytes(at) > 0);
  }

  wordEnd(start: number): number {
    const { bytes } = this;
    let at = start;
    while (at < bytes.length && bytes[at] > SPACE && (bytes[at] < 128 || this.unicodeBlankBytes(at) === 0)) at++;
    return at;
  }

  /** Moves to the next word or the end of the line, and returns the byte there. */
  skipBlanks(): number {
    for (let { at } = this; ; at++) {
      const byte = this.peek(at);
      if (byte > 127 && this.unicodeBlankBytes(at) > 0) at += this.unicodeBlankBytes(at) - 1;
      else if (byte > SPACE || isLineEnd(byte)) {
        this.at = at;
        return byte;
      }
    }
  }

  /** Moves to the next word on any line, and returns the byte there. */
  skipBlankLines(): number {
    const { bytes } = this;
    if (this.at - this.reportedAt > PROGRESS_BYTES) {
      this.reportedAt = this.at;
      this.onProgress?.((SCANNING_SHARE * this.at) / bytes.length, 1);
    }
    for (let { at } = this; ; ) {
      while (at < bytes.length && bytes[at] <= SPACE) at++;
      const byte = this.peek(at);
      this.at = at;
      if (byte < 128 || this.unicodeBlankBytes(at) === 0) return byte;
      at += this.unicodeBlankBytes(at);
    }
  }

  skipWord(): void {
    this.at = this.wordEnd(this.at);
  }

  /** Stops before the line end. */
  skipLine(): void {
    let { at } = this;
    while (!isLineEnd(this.peek(at))) at++;
    this.at = at;
  }

  /** Consumes these lower-case letters, if they come next in upper or lower case. */
  takeLetters(letters: string): boolean {
    const { at } = this;
    for (let i = 0; i < letters.length; i++) {
      if ((this.peek(at + i) | LOWER_CASE) !== letters.charCodeAt(i)) return false;
    }
    this.at += letters.length;
    return true;
  }

  takeWord(word: string): boolean {
    return this.endsWord(this.at + word.length) && this.takeLetters(word);
  }

  checkTextLength(start: number): void {
    if (this.at - start <= MAX_TEXT_BYTES) return;
    throw this.error(`a name, a number or a line of a header is longer than ${MAX_TEXT_BYTES} bytes`, start);
  }

  /** The text from `start` to the current position, without the blanks around it. */
  trimmedFrom(start: number): string {
    this.checkTextLength(start);
    return decode(this.bytes.subarray(start, this.at), this.encoding).replaceAll("\0", " ").trim();
  }

  /** Call this with each part's name, just read from `start` on. Returns a key that tells it from other names. */
  noteName(name: string, start: number): string {
    if (!name.includes("\ufffd")) return name;
    const bytes = this.bytes.subarray(start, this.at);
    if (this.firstBadName < 0 && !isWellFormed(bytes, this.encoding)) this.firstBadName = start;
    // All bad bytes decode alike, so the bytes are the key. No name has a NUL.
    return `\0${bytes.filter((byte) => byte > SPACE).join()}${name}`;
  }

  checkNames(warnings: string[]): void {
    if (this.firstBadName < 0) return;
    const problem = `Names are garbled, first on ${this.lineAt(this.firstBadName)}, since they are not ${this.encoding}`;
    warnings.push(`${problem}: set the option encoding to the file's, such as "windows-1252" or "shift_jis".`);
  }

  word(): string {
    const start = this.at;
    this.skipWord();
    return this.trimmedFrom(start);
  }

  restOfLine(): string {
    const start = this.at;
    this.skipLine();
    return this.trimmedFrom(start);
  }

  /** Reads a sign and digits, and stops at whatever follows them. */
  integer(what: string): number {
    let { at } = this;
    const sign = this.peek(at);
    if (sign === MINUS || sign === PLUS) at++;
    let byte = this.peek(at);
    if (!isDigit(byte)) throw this.expected(what);
    let value = 0;
    for (; isDigit(byte); byte = this.peek(++at)) value = 10 * value + (byte - ZERO);
    this.at = at;
    return sign === MINUS ? 0 - value : value;
  }

  /** The f64 nearest to the decimal number here, or NaN for a word such as "nan" or "inf". `stop` may end it too. */
  coordinate(stop = END): number {
    const start = this.at;
    const sign = this.peek(start);
    const first = sign === MINUS || sign === PLUS ? start + 1 : start;
    let at = first;
    let byte = this.peek(at);
    let digits = 0;
    for (; isDigit(byte); byte = this.peek(++at)) digits = 10 * digits + (byte - ZERO);
    const separatorAt = at;
    const separator = byte;
    const isComma = separator === COMMA && stop !== COMMA && isDigit(this.peek(at + 1));
    let decimals = 0;
    if (separator === POINT || isComma) {
      for (byte = this.peek(++at); isDigit(byte); byte = this.peek(++at)) digits = 10 * digits + (byte - ZERO);
      decimals = at - separatorAt - 1;
    }
    if (separatorAt === first && decimals === 0) return this.readNotFinite(start, stop);
    let exponent = -decimals;
    const letter = byte | LOWER_CASE;
    // Fortran writes D for E.
    if (byte > SPACE && (letter === LETTER_E || letter === LETTER_D)) {
      this.at = at + 1;
      exponent += this.integer("an exponent");
      at = this.at;
    }
    const next = this.peek(at);
    if (!this.endsWord(at) && next !== stop && next !== HASH && next !== BACKSLASH) throw this.badNumber(start, at);
    // A "#" straight after the point starts no comment: it is 1.#INF or the like.
    if (next === HASH && at === separatorAt + 1) return this.readNotFinite(start, stop);
    this.at = at;
    if (separator === POINT) this.hasDecimalPoint = true;
    else if (isComma) this.noteComma(start, first, separatorAt);

    // The fast path. `digits` and the power of ten are exact, so the one operation rounds correctly.
    if (digits < 2 ** 53 && exponent >= -22 && exponent <= 22) {
      const magnitude = exponent < 0 ? digits / POWERS_OF_TEN[-exponent] : digits * POWERS_OF_TEN[exponent];
      return sign === MINUS ? -magnitude : magnitude;
    }
    return this.parseWithNumber(start, isComma || letter === LETTER_D);
  }

  private readNotFinite(start: number, stop: number): number {
    for (this.at = start; !this.endsWord(this.at) && this.peek() !== stop; ) this.at++;
    if (!NOT_FINITE.test(this.trimmedFrom(start))) throw this.expected("a finite number", start);
    return NaN;
  }

  private badNumber(start: number, stop: number): CaromError {
    if (this.peek(stop) !== COMMA && this.bytes.subarray(start, stop).indexOf(COMMA) < 0) {
      return this.expected("a finite number", start);
    }
    return this.error(`${this.quote(start)} is no number: a comma may only stand for the decimal point`, start);
  }

  private parseWithNumber(start: number, needsRespelling: boolean): number {
    this.checkTextLength(start);
    if (this.at > this.windowStart + this.window.length) {
      this.windowStart = start;
      this.window = singleByteText(this.bytes.subarray(start, start + MAX_TEXT_BYTES));
    }
    const text = this.window.slice(start - this.windowStart, this.at - this.windowStart);
    const value = Number(needsRespelling ? text.replace(",", ".").replace(/d/i, "e") : text);
    if (!Number.isFinite(value)) throw this.expected("a finite number", start);
    return value;
  }

  /** A thousands separator has three digits after it, and one to three before it that do not start with 0. */
  private noteComma(start: number, firstDigit: number, comma: number): void {
    if (this.firstComma < 0) this.firstComma = start;
    const before = comma - firstDigit;
    if (this.at - comma !== 4 || before < 1 || before > 3 || this.bytes[firstDigit] === ZERO)
      this.isCommaDecimal = true;
  }

  /** Commas were read as decimal points. Call this at the end: only the whole file tells if that was right. */
  checkCommas(warnings: string[]): void {
    const at = this.firstComma;
    if (at < 0) return;
    if (this.hasDecimalPoint) {
      throw this.error(`${this.quote(at)} has a comma, but other coordinates have a decimal point`, at);
    }
    if (!this.isCommaDecimal) {
      throw this.error(`${this.quote(at)} may have a decimal comma or one between thousands: write decimal points`, at);
    }
    warnings.push(`Commas were read as decimal points, first on ${this.lineAt(at)}.`);
  }
}
