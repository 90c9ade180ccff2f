// Finds how a table of points is laid out. XYZ has no standard, so this goes by the first lines:
// 1. The first row is the first line in which some delimiter gives three numbers in succession.
// 2. A header above it that names x, y and z gives their columns.
// 3. Without one, they are the first three numbers, unless a column of point numbers comes before them.
import { COMMA, END, isLineEnd, type Scanner } from "../scanner.js";
import { BLANKS, DELIMITERS, type Fields, isNumber, isWhole, startsComment } from "./fields.js";

/** The lines that may come before the first row, besides comments. Also the rows that are looked at in step 3. */
const SAMPLE_LINES = 100;
/** As in "X", "//X", "x [m]", "Position X", "x_coord", "Easting", and ParaView's "Points:0". */
const AXIS_NAMES = [
  "x|e|east(ing)?|points[:_]0",
  "y|n|north(ing)?|points[:_]1",
  "z|h|elev(ation)?|height|points[:_]2",
].map(
  (names) => new RegExp(`^((pos(ition)?|points?|coord(inate)?)[ _.]?)?(${names})([ _-](m|mm|cm|ft|coord(inate)?))?$`),
);

export interface Layout {
  delimiter: number;
  /** The fields that hold x, y and z. */
  columns: number[];
  /** The byte offset of the first row. */
  start: number;
  /** Whether a column of point numbers was passed over, with no header to confirm it. */
  isNumbered: boolean;
}

/** Moves to the start of the next line that is not blank, and returns its offset, or END. A leading tab may be a field. */
export function nextLine(text: Scanner, from: number): number {
  text.at = from;
  if (text.skipBlankLines() === END) return END;
  let { at } = text;
  while (at > from && !isLineEnd(text.bytes[at - 1])) at--;
  return at;
}

/** The first of three numbers in succession, or -1. Names may come before them. */
function firstCoordinate(row: string[]): number {
  const first = row.findIndex((_, i) => i + 2 < row.length && row.slice(i, i + 3).every(isNumber));
  // A name that holds a delimiter shows that the line was split at the wrong one.
  return row.slice(0, Math.max(first, 0)).some((name) => /\d[,;]|[,;]\d/.test(name)) ? -1 : first;
}

/** The names in a line, in lower case and without units or the marks of a comment. */
function namesIn(fields: Fields, line: number, delimiter: number): string[] {
  const { text } = fields;
  text.at = line;
  text.skipBlanks();
  let { at } = text;
  if (!startsComment(text, at)) at = line;
  else while ("#%/".includes(String.fromCharCode(text.peek(at)))) at++;
  const names = fields.split(at, delimiter).samples();
  const bare = names.map((name) => name.toLowerCase().replace(/\s*[[(].*/, ""));
  return delimiter === BLANKS ? bare.filter((name, i) => name || !names[i]) : bare;
}

const columnsOf = (names: string[]): number[] =>
  AXIS_NAMES.map((pattern, axis) => {
    const plain = names.indexOf("xyz"[axis]);
    return plain >= 0 ? plain : names.findIndex((name) => pattern.test(name));
  });

/** The columns of x, y and z, and the number of names, if the line is a header. */
export function readHeader(
  fields: Fields,
  line: number,
  delimiter: number,
): { columns: number[]; count: number } | undefined {
  const names = namesIn(fields, line, delimiter);
  const columns = columnsOf(names);
  return columns.includes(-1) ? undefined : { columns, count: names.length };
}

/** The lines from `start` on that are neither comments nor empty rows, up to the first that has no point. */
function sampleRows(fields: Fields, start: number, delimiter: number, limit: number): string[][] {
  const { text } = fields;
  const rows: string[][] = [];
  for (let line = nextLine(text, start); line !== END && rows.length < limit; line = nextLine(text, fields.lineEnd)) {
    const isComment = startsComment(text, text.at);
    if (fields.split(line, delimiter).count === 0 || isComment) continue;
    const row = fields.samples();
    if (firstCoordinate(row) < 0) break;
    rows.push(row);
  }
  return rows;
}

/** Whether a column counts upward in whole numbers, and is followed by three numbers that look measured. */
function holdsPointNumbers(rows: string[][], column: number): boolean {
  const hasFraction = (field: number): boolean => rows.some((row) => /[.,]/.test(row[field]));
  const isInOrder = (row: string[], i: number): boolean =>
    isWhole(row[column]) && isNumber(row[column + 3] ?? "") && (i === 0 || +row[column] > +rows[i - 1][column]);
  return rows.length > 1 && rows.every(isInOrder) && hasFraction(column + 1) && hasFraction(column + 3);
}

/** `above` has the offsets of the lines before `start`. Returns undefined if the line at `start` is only a title. */
function layoutFrom(fields: Fields, start: number, delimiter: number, above: number[]): Layout | undefined {
  const { text } = fields;
  const [row, next] = sampleRows(fields, start, delimiter, 2);
  let first = firstCoordinate(row);
  let order = [0, 1, 2];
  for (const line of [...above].reverse()) {
    const header = readHeader(fields, line, delimiter);
    if (!header) continue;
    const { columns, count } = header;
    if (!columns.every((column) => isNumber(row[column] ?? "")) && count === row.length) return undefined;
    if (delimiter === COMMA && count + 1 < row.length && row.every((field) => /^[+-]?\d+$/.test(field))) {
      const problem = `the header has ${count} columns, and this line ${row.length}`;
      throw text.error(`${problem}: commas cannot be both delimiters and decimal points`, start);
    }
    if (count === row.length || (count > row.length && delimiter !== BLANKS && !startsComment(text, line))) {
      return { delimiter, columns, start, isNumbered: false };
    }
    // Names with blanks in them, or a column without a name, leave only the order of the three known.
    const lowest = Math.min(...columns);
    if (Math.max(...columns) > lowest + 2 || startsComment(text, line)) continue;
    order = columns.map((column) => column - lowest);
    break;
  }
  // Words and then three numbers may be a title with a date. In a table, the next line is alike.
  if (row.slice(0, first).some(Boolean) && !(next && firstCoordinate(next) > 0)) return undefined;
  // Many formats have lines of a keyword and three numbers, such as MTL's "Kd 1 0 0". Names of points come in every row.
  const rows = sampleRows(fields, start, delimiter, SAMPLE_LINES);
  if (row[0] && first > 0 && rows.length < SAMPLE_LINES && text.peek() !== END && !isNumber(fields.sample(0)))
    return undefined;
  const isNumbered = holdsPointNumbers(rows, first);
  if (isNumbered) first++;
  return { delimiter, columns: order.map((column) => first + column), start, isNumbered };
}

/** A line with numbers straight under a header is the first row even if it is faulty, so that the error can say why. */
function faultyLayout(fields: Fields, above: number, start: number): Layout | undefined {
  if (startsComment(fields.text, above)) return undefined;
  for (const delimiter of DELIMITERS) {
    const columns = readHeader(fields, above, delimiter)?.columns;
    fields.split(start, delimiter);
    if (columns?.some((column) => /^-?\d/.test(fields.sample(column))))
      return { delimiter, columns, start, isNumbered: false };
  }
  return undefined;
}

/** Returns undefined if the text does not start as a table of points. */
export function findLayout(fields: Fields): Layout | undefined {
  const { text } = fields;
  let above: number[] = [];
  for (let line = nextLine(text, 0), titles = 0; line !== END && titles <= SAMPLE_LINES; ) {
    if (!startsComment(text, text.at)) {
      const delimiter = DELIMITERS.find((byte) => firstCoordinate(fields.split(line, byte).samples()) >= 0);
      const layout = delimiter !== undefined && layoutFrom(fields, line, delimiter, above);
      if (layout) return layout;
      const faulty = above.length > 0 && faultyLayout(fields, above[above.length - 1], line);
      if (faulty) return faulty;
      titles++;
    }
    if (above.push(line) > 2 * SAMPLE_LINES) above = above.slice(SAMPLE_LINES);
    line = nextLine(text, fields.split(line, BLANKS).lineEnd);
  }
  return undefined;
}
