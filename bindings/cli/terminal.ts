// Terminal output: results, errors, tables and the progress bar. Part names and error messages quote model
// files, so they are escaped. Only a progress bar's `stage`, and a document that goes to no terminal, are written raw.
import stringWidth from "string-width";

/** Control characters, which a terminal obeys, and the marks that break a line or change its reading order. */
const UNSAFE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;
const ERASE_LINE = "\r\x1b[K";
const BAR_WIDTH = 24;
const REDRAW_MILLISECONDS = 80;
/** The widest that a column is padded to, in terminal cells, so that one long part name does not widen every row. */
const MAX_PADDED_WIDTH = 48;

/** The progress bar needs stderr to be a terminal that can erase a line. */
const canDrawBar = process.stderr.isTTY && process.env.TERM !== "dumb";
let isBarShown = false;

/** Writes each `UNSAFE` character as \uXXXX. That is JSON's escape, so the output of `printJson` stays valid JSON. */
function escaped(text: string): string {
  return text.replace(UNSAFE, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function clearProgress(): void {
  if (isBarShown) process.stderr.write(ERASE_LINE);
  isBarShown = false;
}

/** Shows a progress bar, and returns the function that moves it. `stage` is a fixed label, such as "Reading". */
export function startProgress(stage: string): (done: number, total: number) => void {
  let drawnAt = -Infinity;
  const draw = (done: number, total: number): void => {
    if (!canDrawBar || performance.now() - drawnAt < REDRAW_MILLISECONDS) return;
    drawnAt = performance.now();
    const fraction = total > 0 ? Math.min(done / total, 1) : 0;
    const bar = "#".repeat(Math.floor(fraction * BAR_WIDTH)).padEnd(BAR_WIDTH, "-");
    // A line that wrapped could not be erased.
    const line = `${stage} [${bar}] ${Math.floor(100 * fraction)}%`.slice(0, (process.stderr.columns || 80) - 1);
    process.stderr.write(ERASE_LINE + line);
    isBarShown = true;
  };
  draw(0, 1);
  return draw;
}

/** A CSV or HTML document as a terminal may be shown it. Both formats keep line breaks out of part names. */
export function escapedDocument(text: string): string {
  return text.split(/\r?\n/).map(escaped).join("\n");
}

/** A file or a pipe gets the document as it is, with part names quoted by its own format's rules. */
export function printDocument(text: string, stream: NodeJS.WriteStream = process.stdout): void {
  clearProgress();
  stream.write(stream.isTTY ? escapedDocument(text) : text);
}

export function printLines(lines: string[]): void {
  clearProgress();
  process.stdout.write(`${lines.map(escaped).join("\n")}\n`);
}

export function printJson(value: unknown): void {
  printLines(JSON.stringify(value, null, 2).split("\n"));
}

export function printError(message: string): void {
  process.stderr.write(`carom: ${escaped(message)}\n`);
}

export function printWarnings(warnings: string[]): void {
  clearProgress();
  for (const warning of warnings) printError(`warning: ${warning}`);
}

/** Lines with the cells in columns. The columns listed in `numeric` are aligned to the right. */
export function tabulate(rows: string[][], numeric: number[]): string[] {
  const cells = rows.map((row) => row.map(escaped));
  const widths = cells[0].map((_, column) =>
    cells.reduce((most, row) => Math.max(most, Math.min(stringWidth(row[column]), MAX_PADDED_WIDTH)), 0),
  );
  const pad = (cell: string, column: number): string => {
    const padding = " ".repeat(Math.max(0, widths[column] - stringWidth(cell)));
    return numeric.includes(column) ? padding + cell : cell + padding;
  };
  return cells.map((row) => row.map(pad).join("  ").trimEnd());
}
