// Checks the syntax of an ISO 10303-21 exchange file, the text form of both IFC and STEP, and lists its instances.
// The peers do not check it: they hang on an open string, and give part of a model for a file that is cut.
// It also blanks comments and puts keywords in upper case, in place, so that no later reader meets either.
import { NumberList } from "../io/list.js";
import { badFile } from "../io/model.js";
import { type CaromError, describe } from "../runtime/error.js";

const [NEWLINE, SPACE, QUOTE, DOUBLE_QUOTE, HASH, DOLLAR, STAR, SLASH, BACKSLASH, OPEN, CLOSE, COMMA] = Array.from(
  "\n '\"#$*/\\(),",
  (mark) => mark.charCodeAt(0),
);
const [SEMICOLON, EQUALS, PLUS, MINUS, POINT, UNDERSCORE, BANG, ZERO, NINE, A, E, S, Z] = Array.from(
  ";=+-._!09AESZ",
  (mark) => mark.charCodeAt(0),
);
const LOWER_CASE_BIT = 32;
/** Both peers keep an instance's number in 32 bits, and one of them with a sign. */
const MAX_ID = 2 ** 31 - 1;
/** The schemas nest lists and typed values some four deep. Parsers recurse on them. */
const MAX_DEPTH = 64;

const isDigit = (byte: number): boolean => byte >= ZERO && byte <= NINE;
const isLetter = (byte: number): boolean => (byte & ~LOWER_CASE_BIT) >= A && (byte & ~LOWER_CASE_BIT) <= Z;

export function lineAt(bytes: Uint8Array, position: number): string {
  let line = 1;
  for (let at = bytes.indexOf(NEWLINE); at >= 0 && at < position; at = bytes.indexOf(NEWLINE, at + 1)) line++;
  return `line ${line}`;
}

/** The position of the quote that ends the string whose text starts at `at`, or -1. */
export function endOfString(bytes: Uint8Array, at: number): number {
  for (; at < bytes.length; at++) {
    if (bytes[at] !== QUOTE) continue;
    // \S\' is a section sign.
    if (bytes[at - 1] === BACKSLASH && bytes[at - 2] === S && bytes[at - 3] === BACKSLASH) continue;
    if (bytes[at + 1] !== QUOTE) return at;
    at++;
  }
  return -1;
}

export class Syntax {
  // For each instance: its number, where its keyword starts, and where its references end in `references`.
  readonly ids = new NumberList(Uint32Array);
  readonly starts = new NumberList(Uint32Array);
  readonly referenceEnds = new NumberList(Uint32Array);
  readonly references = new NumberList(Uint32Array);
  /** Where the header's FILE_SCHEMA starts. */
  schemaStart = -1;
  /** The start of the first statement, and the end of the last. */
  start = 0;
  end = 0;
  private at = 0;

  /** `format` is what errors call the file. */
  constructor(
    private readonly bytes: Uint8Array,
    private readonly format: string,
  ) {
    this.peek();
    this.start = this.at;
    this.statement("ISO-10303-21");
    this.statement("HEADER");
    for (let start = this.at, name = this.statement(); name !== "ENDSEC"; start = this.at, name = this.statement()) {
      if (name === "FILE_SCHEMA") this.schemaStart = start;
    }
    for (let name = this.statement("DATA"); name === "DATA"; name = this.statement("DATA", "END-ISO-10303-21")) {
      while (this.peek() === HASH) this.instance();
      this.statement("ENDSEC");
    }
    this.end = this.at;
    // Padding and a digital signature may follow.
    while (this.peek() < SPACE) this.at++;
    if (this.at < bytes.length && this.text(this.at, this.at + 9) !== "SIGNATURE") this.fail("the end of the file");
  }

  private text(start: number, end: number): string {
    return String.fromCharCode(...this.bytes.subarray(start, Math.min(end, start + 40)));
  }

  private error(problem: string): CaromError {
    return badFile(this.format, lineAt(this.bytes, this.at), problem);
  }

  private fail(expected: string): never {
    if (this.at >= this.bytes.length) throw this.error("the file is cut short: it does not end in END-ISO-10303-21;");
    const found = this.text(this.at, this.at + 24).split(/[\r\n]/)[0];
    throw this.error(`the file is damaged: ${expected} should come here, but ${describe(found)} does`);
  }

  /** Skips white space and comments. At the end it gives undefined, which fails every comparison. */
  private peek(): number {
    const { bytes } = this;
    for (;;) {
      const byte = bytes[this.at];
      if (byte > SLASH) return byte;
      if (byte === SPACE || (byte >= 9 && byte <= 13)) this.at++;
      else if (byte === SLASH && bytes[this.at + 1] === STAR) this.blankComment();
      else return byte;
    }
  }

  private blankComment(): void {
    const { bytes } = this;
    let end = this.at + 2;
    do end = bytes.indexOf(SLASH, end + 1);
    while (end >= 0 && bytes[end - 1] !== STAR);
    if (end < 0) throw this.error("the file is cut short or damaged: a comment never ends");
    for (; this.at <= end; this.at++) if (bytes[this.at] !== NEWLINE) bytes[this.at] = SPACE;
  }

  private take(mark: number): void {
    if (this.peek() !== mark) this.fail(`"${String.fromCharCode(mark)}"`);
    this.at++;
  }

  private keyword(): void {
    const { bytes } = this;
    let { at } = this;
    for (let byte = bytes[at]; ; byte = bytes[++at]) {
      if (isLetter(byte)) bytes[at] = byte & ~LOWER_CASE_BIT;
      else if (!isDigit(byte) && byte !== UNDERSCORE && byte !== MINUS && byte !== BANG) break;
    }
    if (at === this.at) this.fail("a keyword");
    this.at = at;
  }

  /** A keyword, perhaps a list, and a semicolon. If `names` are given, the keyword must be one of them. */
  private statement(...names: string[]): string {
    this.peek();
    const start = this.at;
    if (isLetter(this.bytes[start]) || names.length === 0) this.keyword();
    const name = this.text(start, this.at);
    if (names.length > 0 && !names.includes(name)) {
      if (this.at < this.bytes.length) this.at = start;
      this.fail(names[0] === "ENDSEC" ? "an instance or ENDSEC" : names.join(" or "));
    }
    if (this.peek() === OPEN) this.list(1);
    this.take(SEMICOLON);
    return name;
  }

  private digits(): number {
    const { bytes } = this;
    let { at } = this;
    let value = 0;
    for (; isDigit(bytes[at]); at++) value = 10 * value + bytes[at] - ZERO;
    if (at === this.at) this.fail("a digit");
    this.at = at;
    return value;
  }

  private id(): number {
    this.at++;
    const id = this.digits();
    if (id > MAX_ID) throw this.error(`the instance number ${id} is above the limit of ${MAX_ID}`);
    return id;
  }

  private number(): void {
    const { bytes } = this;
    if (bytes[this.at] === PLUS || bytes[this.at] === MINUS) this.at++;
    this.digits();
    if (bytes[this.at] === POINT && isDigit(bytes[++this.at])) this.digits();
    if ((bytes[this.at] & ~LOWER_CASE_BIT) !== E) return;
    bytes[this.at++] = E;
    if (bytes[this.at] === PLUS || bytes[this.at] === MINUS) this.at++;
    this.digits();
  }

  private value(depth: number): void {
    const byte = this.peek();
    if (byte === HASH) this.references.push(this.id());
    else if (isDigit(byte) || byte === MINUS || byte === PLUS) this.number();
    else if (byte === DOLLAR || byte === STAR) this.at++;
    else if (byte === OPEN) this.list(depth + 1);
    else if (byte === QUOTE) {
      const end = endOfString(this.bytes, this.at + 1);
      if (end < 0) throw this.error("the file is cut short or damaged: a string never ends");
      this.at = end + 1;
    } else if (byte === POINT || byte === DOUBLE_QUOTE) {
      this.at++;
      this.keyword();
      this.take(byte);
    } else if (isLetter(byte)) {
      this.keyword();
      this.list(depth + 1);
    } else this.fail("a value");
  }

  private list(depth: number): void {
    if (depth > MAX_DEPTH) throw this.error(`lists are nested more than ${MAX_DEPTH} deep`);
    this.take(OPEN);
    if (this.peek() !== CLOSE) for (this.value(depth); this.peek() === COMMA; this.value(depth)) this.at++;
    if (this.peek() !== CLOSE) this.fail('"," or ")"');
    this.at++;
  }

  /** `#1 = A(...);`, or a complex instance, `#1 = (A(...) B(...));`. */
  private instance(): void {
    this.ids.push(this.id());
    this.take(EQUALS);
    const isComplex = this.peek() === OPEN;
    this.starts.push(this.at);
    if (isComplex) this.at++;
    do {
      this.peek();
      this.keyword();
      this.list(1);
    } while (isComplex && this.peek() !== CLOSE);
    if (isComplex) this.at++;
    this.take(SEMICOLON);
    this.referenceEnds.push(this.references.length);
  }
}
