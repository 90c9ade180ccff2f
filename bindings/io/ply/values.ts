// The data of a PLY file as a stream of values, from text or from bytes.
import type { CaromError } from "../../runtime/error.js";
import { badFile } from "../model.js";
import { END, isDigit, isLineEnd, POINT, type Scanner, ZERO } from "../scanner.js";
import { type Property, SCALAR_BYTES, Scalar } from "./header.js";

export interface Values {
  /** The byte offset of the value that was read last. */
  readonly lastOffset: number;
  /** An offset as "line 7" or "byte 84", for errors. The default is `lastOffset`. */
  place(at?: number): string;
  /** The fewest bytes that the property can take in the file. */
  minBytes(property: Property): number;
  /** The next value, which need not be finite. */
  number(type: Scalar): number;
  integer(type: Scalar): number;
  skip(type: Scalar, count: number): void;
  endRecord(): void;
  endFile(warnings: string[]): void;
}

export const plyError = (values: Values, problem: string, at?: number): CaromError =>
  badFile("PLY", values.place(at), problem);

/** Each record must be one line. Otherwise one missing value would shift all that follow, unnoticed. */
export class TextValues implements Values {
  /** The byte offset of the first value that the header does not declare, or -1. */
  private firstSurplus = -1;

  constructor(private readonly text: Scanner) {
    text.skipBlankLines();
  }

  get lastOffset(): number {
    return this.text.at;
  }

  place(at = this.lastOffset): string {
    return this.text.lineAt(at);
  }

  minBytes(): number {
    return 1;
  }

  number(): number {
    this.text.skipBlanks();
    return this.text.coordinate();
  }

  integer(): number {
    const { text } = this;
    text.skipBlanks();
    const start = text.at;
    const value = text.integer("a whole number");
    // Scripts that write a table of floats give 3.0.
    if (text.peek() === POINT) for (text.at++; text.peek() === ZERO; ) text.at++;
    if (!text.endsWord(text.at)) throw text.expected("a whole number", start);
    return value;
  }

  skip(_: Scalar, count: number): void {
    const { text } = this;
    for (let i = 0; i < count; i++) {
      if (isLineEnd(text.skipBlanks())) throw text.expected("a value");
      text.skipWord();
    }
  }

  endRecord(): void {
    const { text } = this;
    if (!isLineEnd(text.skipBlanks())) {
      if (this.firstSurplus < 0) this.firstSurplus = text.at;
      text.skipLine();
    }
    text.skipBlankLines();
  }

  endFile(warnings: string[]): void {
    const { text } = this;
    if (isDigit(text.peek())) throw text.error("there are more records than the header counts");
    if (text.peek() !== END) warnings.push(`The text after the last record was left out, from ${this.place()} on.`);
    if (this.firstSurplus >= 0) {
      warnings.push(
        `Values that the header does not declare were left out, first on ${this.place(this.firstSurplus)}.`,
      );
    }
    text.checkCommas(warnings);
  }
}

export class BinaryValues implements Values {
  private readonly view: DataView;
  private readonly length: number;
  lastOffset: number;

  constructor(
    bytes: Uint8Array,
    private at: number,
    private readonly isLittleEndian: boolean,
  ) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.length = bytes.length;
    this.lastOffset = at;
  }

  place(at = this.lastOffset): string {
    return `byte ${at}`;
  }

  minBytes({ type, lengthType }: Property): number {
    return SCALAR_BYTES[lengthType ?? type];
  }

  number(type: Scalar): number {
    const { view, at, isLittleEndian } = this;
    this.skip(type, 1);
    switch (type) {
      case Scalar.Float32:
        return view.getFloat32(at, isLittleEndian);
      case Scalar.Int32:
        return view.getInt32(at, isLittleEndian);
      case Scalar.Uint8:
        return view.getUint8(at);
      case Scalar.Uint32:
        return view.getUint32(at, isLittleEndian);
      case Scalar.Float64:
        return view.getFloat64(at, isLittleEndian);
      case Scalar.Int8:
        return view.getInt8(at);
      case Scalar.Int16:
        return view.getInt16(at, isLittleEndian);
      case Scalar.Uint16:
        return view.getUint16(at, isLittleEndian);
      case Scalar.Int64:
        return Number(view.getBigInt64(at, isLittleEndian));
      case Scalar.Uint64:
        return Number(view.getBigUint64(at, isLittleEndian));
    }
  }

  integer(type: Scalar): number {
    const value = this.number(type);
    if (!Number.isInteger(value)) throw plyError(this, `expected a whole number, but found ${value}`);
    return value;
  }

  skip(type: Scalar, count: number): void {
    this.lastOffset = this.at;
    this.at += count * SCALAR_BYTES[type];
    if (this.at > this.length) throw plyError(this, "the file ends within a record");
  }

  endRecord(): void {}

  endFile(warnings: string[]): void {
    const extra = this.length - this.at;
    // Some exporters end the file with a line end, of one or two bytes.
    if (extra > 2) warnings.push(`The ${extra} bytes after the last record were left out, from byte ${this.at} on.`);
  }
}
