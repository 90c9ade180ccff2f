// The list of clashes for a spreadsheet.
import type { PartId } from "./assembly.js";
import type { EarlierFinding } from "./baseline.js";
import type { Finding } from "./findings.js";

/** Without this mark, Excel reads UTF-8 as the local code page. */
const BYTE_ORDER_MARK = "\ufeff";
const FIRST_COLUMNS =
  "relation,depth,distance,file_a,index_a,name_a,file_b,index_b,name_b,x_a,y_a,z_a,x_b,y_b,z_b,open";
const LATER_COLUMNS =
  "id_a,type_a,path_a,id_b,type_b,path_b,min_x,min_y,min_z,max_x,max_y,max_z,volume,metres_per_unit,between,status,topic";
/** How a list starts. Those that earlier versions wrote have fewer columns. */
export const CSV_START = new RegExp(`^${BYTE_ORDER_MARK}${FIRST_COLUMNS}(,tolerance)?(,${LATER_COLUMNS})?\r\n`);

/** Null and undefined are written as an empty cell. */
type Cell = string | number | boolean | null | undefined;
const NO_POINT = [null, null, null];

/**
 * Guards against CSV injection: a spreadsheet evaluates a cell that starts with = + - @ (or their full-width forms),
 * quoted or not, unless an apostrophe comes first. A spreadsheet that splits at semicolons or line breaks ignores
 * quotes in mid-line, so the text after a semicolon is guarded too, and control characters and breaks become spaces.
 */
function textCell(text: string): string {
  const safe = text.replace(/[\p{Cc}\u2028\u2029]/gu, " ").replace(/(^|;)(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'");
  return `"${safe.replaceAll('"', '""')}"`;
}

const nameCells = ({ file, index, name }: PartId): Cell[] => [textCell(file), index, textCell(name)];
const identityCells = ({ id, type, path }: PartId): Cell[] =>
  [id, type, path.join(" / ")].map((text) => text && textCell(text));

/** Resolved pairs come last, and have no measures. `unit` is in metres. */
export function csvOf(findings: Finding[], resolved: EarlierFinding[], unit: number | undefined): string {
  const rowOf = (
    pair: Pick<Finding, "relation" | "bounds" | "topic">,
    a: PartId,
    b: PartId,
    status: Cell,
    found?: Finding,
  ): string => {
    const {
      depth,
      distance,
      pointA = NO_POINT,
      pointB = NO_POINT,
      open,
      tolerance,
      volume,
      between = a.file !== b.file,
    } = found ?? {};
    const { relation, bounds, topic } = pair;
    return [
      ...[relation, depth, distance, ...nameCells(a), ...nameCells(b), ...pointA, ...pointB, open, tolerance],
      ...[...identityCells(a), ...identityCells(b), ...bounds.min, ...bounds.max, volume, unit, between, status, topic],
    ].join(",");
  };
  const rows = [
    `${FIRST_COLUMNS},tolerance,${LATER_COLUMNS}`,
    ...findings.map((found) => rowOf(found, found.a.id, found.b.id, found.status, found)),
    ...resolved.map((pair) => rowOf(pair, pair.a, pair.b, "resolved")),
  ];
  return `${BYTE_ORDER_MARK}${rows.join("\r\n")}\r\n`;
}
