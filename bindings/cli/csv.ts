// The list of clashes for a spreadsheet.
import type { Finding } from "./findings.js";

/** Without this mark, Excel reads UTF-8 as the local code page. */
const BYTE_ORDER_MARK = "\ufeff";
const COLUMNS = "relation,depth,distance,file_a,index_a,name_a,file_b,index_b,name_b,x_a,y_a,z_a,x_b,y_b,z_b,open";
/** How a list starts. Those that earlier versions wrote have no tolerance. */
export const CSV_START = new RegExp(`^${BYTE_ORDER_MARK}${COLUMNS}(,tolerance)?\r\n`);

/**
 * Guards against CSV injection: a spreadsheet evaluates a cell that starts with = + - @ (or their full-width forms),
 * quoted or not, unless an apostrophe comes first. A spreadsheet that splits at semicolons or line breaks ignores
 * quotes in mid-line, so the text after a semicolon is guarded too, and control characters and breaks become spaces.
 */
function textCell(text: string): string {
  const safe = text.replace(/[\p{Cc}\u2028\u2029]/gu, " ").replace(/(^|;)(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'");
  return `"${safe.replaceAll('"', '""')}"`;
}

export function csvOf(findings: Finding[]): string {
  const rows = findings.map(({ relation, depth, distance, a, b, pointA, pointB, open, tolerance }) => {
    const parts = [a.id, b.id].flatMap(({ file, index, name }) => [textCell(file), index, textCell(name)]);
    return [relation, depth, distance, ...parts, ...pointA, ...pointB, open, tolerance].join(",");
  });
  return `${BYTE_ORDER_MARK}${[`${COLUMNS},tolerance`, ...rows].join("\r\n")}\r\n`;
}
