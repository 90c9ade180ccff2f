// The data of a PLY file as a stream of values, from text or from bytes.
import type { CaromError } from "../../runtime/error.js";
import { badFile } from "../model.js";
import { END, isDigit, isLineEnd, type Scanner } from "../scanner.js";
import { type Property, SCALAR_BYTES, Scalar } from "./header.js";

export interface Values {
  /** Where the latest value is in the file. */
  readonly latest: number;
  /** That offset, or another, as a line or a byte. */
  place(at?: number): string;
  /** The least that the property takes in the file. */
  leastBytes(property: Property): number;
  /** It need not be finite. */
  number(type: Scalar): number;
  integer(type: Scalar): number;
  skip(type: Scalar, count: number): void;
  endRecord(): void;
  endFile(warnings: string[]): void;
}

export const faultIn = (values: Values, fault: string, at?: number): CaromError =>
  badFile("PLY", values.place(at), fault);

const POINT = 46;
const ZERO = 48;

/** A record is a line. If it could run on, one missing value would shift all that follow, unnoticed. */
export class TextValues implements Values {
  constructor(private readonly text: Scanner) {
    text.skipBlankLines();
  }

  get latest(): number {
    return this.text.at;
  }

  place(at = this.latest): string {
    return this.text.lineAt(at);
  }

  leastBytes(): number {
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
    if (!isLineEnd(this.text.skipBlanks())) throw this.text.expected("no more values than the header declares");
    this.text.skipBlankLines();
  }

  endFile(warnings: string[]): void {
    const { text } = this;
    if (isDigit(text.peek())) throw text.fault("there are more records than the header counts");
    if (text.peek() !== END) warnings.push(`The text after the last record was left out, from ${this.place()} on.`);
    text.checkCommas(warnings);
  }
}

export class BinaryValues implements Values {
  private readonly view: DataView;
  private readonly length: number;
  latest: number;

  constructor(
    bytes: Uint8Array,
    private at: number,
    private readonly isLittleEndian: boolean,
  ) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.length = bytes.length;
    this.latest = at;
  }

  place(at = this.latest): string {
    return `byte ${at}`;
  }

  leastBytes({ type, lengthType }: Property): number {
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
    if (!Number.isInteger(value)) throw faultIn(this, `expected a whole number, but found ${value}`);
    return value;
  }

  skip(type: Scalar, count: number): void {
    this.latest = this.at;
    this.at += count * SCALAR_BYTES[type];
    if (this.at > this.length) throw faultIn(this, "the file ends within a record");
  }

  endRecord(): void {}

  endFile(warnings: string[]): void {
    const extra = this.length - this.at;
    // Some exporters end the file with a line end.
    if (extra > 2) warnings.push(`The ${extra} bytes after the last record were left out, from byte ${this.at} on.`);
  }
}
