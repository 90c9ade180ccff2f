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
  /** What had to be guessed, for want of a header. */
  warning?: string;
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

/** Whether a column holds whole numbers that all differ, and is followed by three numbers that look measured. */
function holdsPointNumbers(rows: string[][], column: number): boolean {
  const hasFraction = (field: number): boolean => rows.some((row) => /[.,]/.test(row[field]));
  const numbers = new Set(
    rows.flatMap((row) => (isWhole(row[column]) && isNumber(row[column + 3] ?? "") ? row[column] : [])),
  );
  return rows.length > 1 && numbers.size === rows.length && hasFraction(column + 1) && hasFraction(column + 3);
}

/** Whether a row between commas could as well be three or more numbers with decimal commas. */
function mayHaveDecimalCommas(row: string[]): boolean {
  return row.length >= 6 && row.slice(0, 6).every((field, i) => isWhole(i % 2 ? field : field.replace(/^[+-]/, "")));
}

/** Step 3. `order` has the places of x, y and z among the three. Returns undefined if the line at `start` is a title. */
function guessLayout(fields: Fields, start: number, delimiter: number, order = [0, 1, 2]): Layout | undefined {
  const rows = sampleRows(fields, start, delimiter, SAMPLE_LINES);
  const endsInText = rows.length < SAMPLE_LINES && fields.text.peek() !== END && !isNumber(fields.sample(0));
  let first = firstCoordinate(rows[0]);
  // A word and three numbers may be a title with a date, or MTL's "Kd 1 0 0". Names of points come in every row.
  const isNamed = rows[0].slice(0, first).some(Boolean);
  if (isNamed && (rows.length < 2 || firstCoordinate(rows[1]) === 0 || endsInText)) return undefined;
  let warning: string | undefined;
  if (holdsPointNumbers(rows, first)) {
    warning = `Column ${++first} was taken for point numbers, and the next three for coordinates`;
  } else if (delimiter === COMMA && rows.every(mayHaveDecimalCommas)) {
    warning = "All commas were taken for delimiters, though some could be decimal commas";
  }
  warning &&= `${warning}. A header that names x, y and z settles that.`;
  return { delimiter, columns: order.map((column) => first + column), start, warning };
}

/** `above` has the offsets of the lines before `start`. Returns undefined if the line at `start` is only a title. */
function layoutFrom(fields: Fields, start: number, delimiter: number, above: number[]): Layout | undefined {
  const { text } = fields;
  const row = fields.split(start, delimiter).samples();
  for (const line of [...above].reverse()) {
    const header = readHeader(fields, line, delimiter);
    if (!header) continue;
    const { columns, count } = header;
    const layout = { delimiter, columns, start };
    if (count === row.length) return columns.every((column) => isNumber(row[column])) ? layout : undefined;
    const mismatch = `the header has ${count} columns, and this line ${row.length}`;
    if (delimiter === COMMA && count + 1 < row.length && mayHaveDecimalCommas(row)) {
      throw text.error(`${mismatch}: commas cannot be both delimiters and decimal points`, start);
    }
    // A comment that does not fit the rows is prose.
    text.at = line;
    text.skipBlanks();
    if (startsComment(text, text.at)) continue;
    // Last columns may be empty, or have no names. But so may a first one of point numbers, and names may have blanks.
    const lowest = Math.min(...columns);
    if (count > row.length ? delimiter !== BLANKS : lowest > 0) return layout;
    const order = columns.map((column) => column - lowest);
    if (Math.max(...order) > 2 && lowest === 0) return layout;
    const guess = Math.max(...order) === 2 && guessLayout(fields, start, delimiter, order);
    if (guess === undefined || (guess && (lowest === 0 || Math.min(...guess.columns) > 0))) return guess;
    throw text.error(`${mismatch}: write each name as one word`, start);
  }
  return guessLayout(fields, start, delimiter);
}

/** A line with numbers straight under a header is the first row even if it is faulty, so that the error can say why. */
function faultyLayout(fields: Fields, above: number, start: number): Layout | undefined {
  if (startsComment(fields.text, above)) return undefined;
  for (const delimiter of DELIMITERS) {
    const columns = readHeader(fields, above, delimiter)?.columns;
    fields.split(start, delimiter);
    if (columns?.some((column) => /^-?\d/.test(fields.sample(column)))) return { delimiter, columns, start };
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
