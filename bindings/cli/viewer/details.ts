// The panel below the view, which tells all that is known of the chosen row.
import { counted } from "../format.js";
import { append, find } from "./dom.js";
import { appendFileMark, appendRelation } from "./labels.js";
import type { Row } from "./list.js";
import { isPresent, type Report, type ReportClash, type ReportPart } from "./report.js";
import { formatMeasure, formatPosition, type Unit, type Units, withUnit } from "./units.js";

function showPart(report: Report, { name, file, id, type, path }: ReportPart, side: "a" | "b"): void {
  const card = append(find("#parts"), "section", "", side);
  const title = append(card, "h2");
  appendFileMark(title, report, file, side);
  append(title, "bdi", name);
  const fields = append(card, "dl");
  const fileName = report.files.length > 1 && report.files[file];
  for (const [term, value] of Object.entries({ Id: id, Type: type, Path: path.join(" › "), File: fileName })) {
    if (!value) continue;
    const field = append(fields, "div", "", term.toLowerCase());
    append(field, "dt", term, "faint");
    append(field, "dd", value);
  }
}

function measuresOf({ parts, bodies }: Report, clash: ReportClash, units: Units): string[] {
  const measure = (name: string, value: number | null, unit: Unit): string[] =>
    value === null ? [] : [`${name} ${withUnit(formatMeasure(value, unit), unit)}`];
  const sizes = [clash.a, clash.b].map((part) => {
    const { min, max } = bodies[parts[part].body];
    return Math.hypot(...max.map((end, axis) => end - min[axis]));
  });
  return [
    ...measure("depth", clash.depth, units.length),
    ...measure("gap", clash.gap, units.length),
    ...measure("volume", clash.volume, units.volume),
    `at ${formatPosition(clash.point, Math.min(...sizes), units.position)}`,
    ...(clash.open ? ["One of the two is not closed."] : []),
  ];
}

export function showDetails(report: Report, units: Units, row?: Row): void {
  const line = find("#measure");
  line.replaceChildren();
  find("#parts").replaceChildren();
  find("#help").hidden = row?.pair !== undefined;
  if (!row) {
    line.append("Choose a row to see it here.");
  } else if (row.pair) {
    const { pair } = row;
    if (isPresent(pair)) append(line, "b", `#${pair.number}`);
    appendRelation(line, pair);
    const texts = isPresent(pair) ? measuresOf(report, pair, units) : ["Only the baseline has it, so it is not drawn."];
    for (const text of texts) append(line, "span", text);
    for (const side of ["a", "b"] as const) showPart(report, report.parts[pair[side]], side);
  } else {
    const { key, pairs } = row.group;
    if (typeof key === "string") append(line, "b", key);
    else showPart(report, key, "a");
    line.append(counted(pairs.length, "pair"));
  }
}
