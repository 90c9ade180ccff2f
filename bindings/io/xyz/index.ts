// Reads points as a table in text, a row for each: XYZ, CSV and the like. PTS is the same, but each of its scans comes
// after a line with its count of points.
import type { EncodedText } from "../encoding.js";
import { checkVertexCount } from "../faces.js";
import { NumberList } from "../list.js";
import { type Model, notAModel } from "../model.js";
import { pointCloud } from "../points.js";
import { END, isDigit, MINUS, Scanner, ZERO } from "../scanner.js";
import { BLANKS, DELIMITERS, Fields, isNumber, isWhole, startsComment, TAB } from "./fields.js";
import { findLayout, type Layout, nextLine, readHeader } from "./layout.js";

/** The name of a last row that a spreadsheet has computed. */
const SUMMARY = /^(grand )?(totals?|sum|mean|average)\b/i;

class TableReader {
  readonly #text: Scanner;
  readonly #positions = new NumberList<Float64Array>(Float64Array);
  readonly #warnings: string[] = [];
  /** The scan that is being read: what its count says, the byte offset of that, and the points before it. */
  #scan: { count: number; at: number; before: number } | undefined;
  /** The fields in the first row since the last count or header, or 0 before that row. */
  #width = 0;
  /** The byte offsets, or -1, of the first line of text, and of one that has come straight after a row. */
  #firstText = -1;
  #textAfterRow = -1;

  constructor(
    private readonly fields: Fields,
    private readonly layout: Layout,
  ) {
    this.#text = fields.text;
  }

  read(): Model {
    const text = this.#text;
    const { fields, layout } = this;
    for (let line = nextLine(text, 0); line !== END; line = nextLine(text, fields.lineEnd)) {
      const isComment = startsComment(text, text.at);
      if (fields.split(line, layout.delimiter).count === 0 || isComment) continue;
      // Files that were edited by hand have spaces among their tabs.
      if (layout.delimiter === TAB && fields.count !== this.#width) this.#splitMixed(line);
      if (line >= layout.start && this.#isRow()) this.#readRow(line);
      else this.#readOtherLine(line);
    }
    this.#endScan();
    const warnings = this.#warnings;
    if (this.#firstText >= 0) warnings.push(`Lines of text were left out, first on ${text.lineAt(this.#firstText)}.`);
    if (layout.warning) warnings.push(layout.warning);
    text.checkCommas(warnings);
    return pointCloud(this.#positions.view(), warnings);
  }

  /** Splits the line at all blanks if that gives it the width of the rows before it, and otherwise at tabs. */
  #splitMixed(line: number): void {
    if (this.fields.split(line, BLANKS).count !== this.#width) this.fields.split(line, TAB);
  }

  #hasColumns(): boolean {
    const { columns } = this.layout;
    const { fields } = this;
    return (
      fields.firstByte(columns[0]) !== END &&
      fields.firstByte(columns[1]) !== END &&
      fields.firstByte(columns[2]) !== END
    );
  }

  /** Whether the line is meant as a row, so that any fault in it is an error. */
  #isRow(): boolean {
    const { fields } = this;
    const { columns } = this.layout;
    if (fields.count === 1) return false;
    if (fields.firstByte(0) > ZERO + 9 && SUMMARY.test(fields.sample(0))) return false;
    const byte = fields.firstByte(columns[0]);
    return isDigit(byte) || byte === MINUS || columns.filter((column) => isNumber(fields.sample(column))).length > 1;
  }

  #readRow(line: number): void {
    const text = this.#text;
    const { fields } = this;
    const { columns, delimiter } = this.layout;
    if (this.#textAfterRow >= 0) throw text.expected("a point", this.#textAfterRow);
    if (!this.#hasColumns()) {
      const axis = columns.findIndex((column) => fields.firstByte(column) === END);
      throw text.error(`${"xyz"[axis]} is missing from column ${columns[axis] + 1}`, line);
    }
    if (fields.count !== this.#width) {
      // Between blanks, a missing number shifts those after it, unnoticed. Only a description may differ in its words.
      const width = fields.samples().findIndex((field, i) => i > columns[2] && !isNumber(field));
      const numbers = width < 0 ? fields.count : width;
      if (this.#width === 0) this.#width = numbers;
      else if (delimiter === BLANKS && numbers < this.#width) {
        throw text.error(`this line has ${numbers} columns, but those before it have ${this.#width}`, line);
      }
    }
    checkVertexCount(this.#positions.length / 3 + 1);
    for (let axis = 0; axis < 3; axis++) this.#positions.push(fields.coordinate(columns[axis]));
  }

  #readOtherLine(line: number): void {
    const text = this.#text;
    const { fields, layout } = this;
    const first = fields.sample(0);
    if (fields.count === 1 && isWhole(first)) {
      // After rows that had no count, a lone number is what is left of a row.
      if (!this.#scan && this.#positions.length > 0) throw text.error("expected a point, but found one number", line);
      this.#endScan();
      this.#scan = { count: Number(first), at: line, before: this.#positions.length / 3 };
    } else if (this.#isDamagedRow(line))
      throw text.error("expected a point, with x, y and z as in the other rows", line);
    else {
      const header = readHeader(fields, line, layout.delimiter);
      if (!header) {
        if (this.#firstText < 0) this.#firstText = line;
        if (this.#textAfterRow < 0 && this.#width > 0) this.#textAfterRow = line;
        return;
      }
      if (line > layout.start && header.columns.some((column, axis) => column !== layout.columns[axis])) {
        throw text.error("this header has x, y and z in other columns than the rows before it", line);
      }
    }
    this.#width = 0;
    this.#textAfterRow = -1;
  }

  /** Whether the line starts with a number. Above the table it takes two, since a title may start with one. */
  #isDamagedRow(line: number): boolean {
    const numbers = line < this.layout.start ? 2 : 1;
    return DELIMITERS.some((delimiter) => {
      const row = this.fields.split(line, delimiter).samples();
      return isNumber(row[0] ?? "") && row.filter(isNumber).length >= numbers;
    });
  }

  #endScan(): void {
    if (!this.#scan) return;
    const { count, at, before } = this.#scan;
    const found = this.#positions.length / 3 - before;
    if (found < count) throw this.#text.error(`this line counts ${count} points, but only ${found} follow`, at);
    if (found === count || this.#warnings.length > 0) return;
    this.#warnings.push(
      `The count on ${this.#text.lineAt(at)} is ${count}, but ${found} points follow. All were read.`,
    );
  }
}

export function readXyz(source: EncodedText): Model {
  const fields = new Fields(new Scanner(source, "XYZ or PTS"));
  const layout = findLayout(fields);
  if (!layout) throw notAModel("text of some other kind");
  return new TableReader(fields, layout).read();
}
