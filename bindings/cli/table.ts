// The list of clashes for a terminal.
import { type PartId, type PlacedPart, titleOf, titleOfEarlier } from "./assembly.js";
import { areSolids, isOverlap, smallerSizeOf } from "./findings.js";
import { formatLength, formatPoint } from "./format.js";
import { diagonalOf } from "./measure.js";
import type { Outcome } from "./outcome.js";
import { tabulate } from "./terminal.js";

const COLUMNS = [
  "Status",
  "Relation",
  "Depth",
  "Gap",
  "Part A",
  "Part B",
  "At",
  "Volume",
  "Storey",
  "Type A",
  "Type B",
  "Id A",
  "Id B",
] as const;
type Column = (typeof COLUMNS)[number];
type Row = Partial<Record<Column, string | false | null>>;

const ALWAYS: Column[] = ["Depth", "Gap"];
const NUMERIC: Column[] = ["Depth", "Gap", "Volume"];

const identityCells = (a: PartId, b: PartId): Row => ({
  "Type A": a.type,
  "Type B": b.type,
  "Id A": a.id,
  "Id B": b.id,
});

/** New clashes come first, and resolved ones last. A column that is empty is left out, unless it is one of `ALWAYS`. */
export function tableOf({ assembly, listed, comparison }: Outcome): string[] {
  const countStoreys = (parts: PlacedPart[]): number => new Set(parts.flatMap(({ storey }) => storey || [])).size;
  const hasStoreys = countStoreys(assembly.parts) > 1;
  // Some programs put a whole building in one storey, so the file that has more of them tells better.
  const counts = assembly.models.map(({ parts }) => countStoreys(parts));
  const storeyOf = (a: PlacedPart, b: PlacedPart): string | null =>
    counts[b.model] > counts[a.model] ? b.storey || a.storey : a.storey || b.storey;
  const newFirst = [...listed].sort((x, y) => Number(y.status === "new") - Number(x.status === "new"));
  const rows = newFirst.map((finding): Row => {
    const { status, relation, depth, distance, volume, a, b, pointA } = finding;
    const overlaps = isOverlap(finding);
    return {
      Status: status,
      Relation: relation + (areSolids(finding) ? "" : "*"),
      Depth: overlaps && formatLength(depth, 4),
      Gap: !overlaps && formatLength(distance, 4),
      Volume: overlaps && volume !== null && formatLength(volume, 3),
      "Part A": titleOf(a, assembly),
      "Part B": titleOf(b, assembly),
      At: formatPoint(pointA, smallerSizeOf(a, b)),
      Storey: hasStoreys && storeyOf(a, b),
      ...identityCells(a.id, b.id),
    };
  });
  for (const { relation, a, b, pointA, bounds } of comparison?.resolved ?? []) {
    const titles = { "Part A": titleOfEarlier(a, assembly), "Part B": titleOfEarlier(b, assembly) };
    rows.push({
      Status: "resolved",
      Relation: relation,
      ...titles,
      At: formatPoint(pointA, diagonalOf(bounds)),
      ...identityCells(a, b),
    });
  }
  if (rows.length === 0) return [];
  const columns = COLUMNS.filter((column) => ALWAYS.includes(column) || rows.some((row) => row[column]));
  const cells = rows.map((row) => columns.map((column) => row[column] || ""));
  const lines = tabulate(
    [columns, ...cells],
    NUMERIC.map((column) => columns.indexOf(column)),
  );
  if (!listed.every(areSolids)) lines.push("* One of the two is no solid, and was tested as a surface.");
  return [...lines, ""];
}
