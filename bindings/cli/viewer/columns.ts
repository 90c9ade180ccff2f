// The columns that a report needs: what their cells show, and the heads that sort by them.
import { append, find } from "./dom.js";
import { appendFileMark, appendRelation } from "./labels.js";
import { isPresent, type Pair, type Report } from "./report.js";
import { formatMeasure, type Unit, type Units } from "./units.js";

interface SortKey {
  title: string;
  /** Null is an empty cell, which comes last in either direction. */
  value(pair: Pair): number | string | null;
  startsDescending?: boolean;
}

export interface Column {
  className: string;
  keys: SortKey[];
  unit?: Unit;
  fill(cell: HTMLElement, pair: Pair): void;
}

/** A part on one line: its file's number, its name and its type. */
export function appendPart(parent: HTMLElement, report: Report, part: Report["parts"][number], side = ""): void {
  const line = append(parent, "div", "", "part");
  appendFileMark(line, report, part.file, side);
  append(line, "bdi", part.name, "name").title = part.name;
  if (part.type) append(line, "bdi", part.type, "type faint").title = part.type;
}

export function columnsOf(report: Report, units: Units): Column[] {
  const { parts, pairs } = report;
  const numberOf = (pair: Pair): number | null => (isPresent(pair) ? pair.number : null);
  const measure = (title: string, field: "depth" | "gap" | "volume", unit: Unit): Column[] => {
    const value = (pair: Pair): number | null => (isPresent(pair) ? pair[field] : null);
    const fill = (cell: HTMLElement, pair: Pair): void => {
      const measured = value(pair);
      if (measured !== null) cell.textContent = formatMeasure(measured, unit);
    };
    const keys = [{ title, value, startsDescending: field !== "gap" }];
    return pairs.some((pair) => value(pair) !== null) ? [{ className: `measure ${field}`, keys, unit, fill }] : [];
  };
  return [
    {
      className: "number faint",
      keys: [{ title: "#", value: numberOf }],
      fill: (cell, pair) => cell.append(String(numberOf(pair) ?? "")),
    },
    { className: "kind", keys: [{ title: "Relation", value: ({ relation }) => relation }], fill: appendRelation },
    {
      className: "pair",
      keys: [
        { title: "Part A", value: ({ a }) => parts[a].name },
        { title: "Part B", value: ({ b }) => parts[b].name },
      ],
      fill(cell, pair) {
        for (const side of ["a", "b"] as const) appendPart(cell, report, parts[pair[side]], side);
      },
    },
    ...measure("Depth", "depth", units.length),
    ...measure("Gap", "gap", units.length),
    ...measure("Volume", "volume", units.volume),
  ];
}

function sorted(pairs: Pair[], { value }: SortKey, sign: number): Pair[] {
  const collator = new Intl.Collator(undefined, { numeric: true });
  return [...pairs].sort((first, second) => {
    const [x, y] = [value(first), value(second)];
    if (x === null || y === null) return Number(x === null) - Number(y === null);
    return sign * (typeof x === "number" ? x - Number(y) : collator.compare(x, String(y)));
  });
}

/** Returns the function that gives all pairs in the chosen order. */
export function showHeads(report: Report, columns: Column[], onChange: () => void): () => Pair[] {
  let order = { key: columns[0].keys[0], sign: 1, pairs: report.pairs };
  const markers: (() => void)[] = [];
  for (const { className, keys, unit } of columns) {
    const head = append(find("#heads"), "div", "", className);
    head.role = "columnheader";
    const buttons = keys.map((key) => {
      const button = append(head, "button", key.title);
      button.onclick = () => {
        const sign = key === order.key ? -order.sign : key.startsDescending ? -1 : 1;
        order = { key, sign, pairs: sorted(report.pairs, key, sign) };
        for (const mark of markers) mark();
        onChange();
      };
      return button;
    });
    if (unit?.name) append(head, "small", unit.name);
    markers.push(() => {
      head.ariaSort = !keys.includes(order.key) ? "none" : order.sign > 0 ? "ascending" : "descending";
      for (const [i, button] of buttons.entries()) button.classList.toggle("sorts", keys[i] === order.key);
    });
  }
  for (const mark of markers) mark();
  return () => order.pairs;
}
