// The ways to group the list, and the menu that chooses one. A pair has two parts, so it may be in two groups.
import { append, find } from "./dom.js";
import type { Pair, Report, ReportPart } from "./report.js";

/** A part, or the title of a group. */
export type GroupKey = ReportPart | string;

export interface Group {
  key: GroupKey;
  pairs: Pair[];
}

export interface Grouping {
  name: string;
  /** Tells why the groups' counts may add up to more than the list's. */
  note: string;
  keysOf(pair: Pair): GroupKey[];
  compare(first: Group, second: Group): number;
}

const largestFirst = (first: Group, second: Group): number => second.pairs.length - first.pairs.length;

function byPart({ parts }: Report): Grouping {
  const note = "Listed under both parts";
  return { name: "part", note, keysOf: ({ a, b }) => [parts[a], parts[b]], compare: largestFirst };
}

/** By the two types together, as in a clash matrix. */
function byType({ parts }: Report): Grouping {
  const keysOf = ({ a, b }: Pair): string[] => [
    [a, b]
      .map((part) => parts[part].type ?? "No type")
      .sort()
      .join(" × "),
  ];
  return { name: "type", note: "", keysOf, compare: largestFirst };
}

/** From the lowest storey up, by the mean height at which its parts start. */
function byStorey({ parts, pairs, bodies, up }: Report): Grouping {
  const heights = new Map<GroupKey, { sum: number; count: number }>();
  for (const { storey, body } of parts) {
    if (storey === null || body < 0) continue;
    const { sum = 0, count = 0 } = heights.get(storey) ?? {};
    heights.set(storey, { sum: sum + bodies[body].min[up === "y" ? 1 : 2], count: count + 1 });
  }
  const heightOf = ({ key }: Group): number => {
    const height = heights.get(key);
    return height ? height.sum / height.count : Number.MAX_VALUE;
  };
  const keysOf = ({ a, b }: Pair): string[] => {
    const [first, second] = [parts[a].storey, parts[b].storey];
    if (first === null || second === null || first === second) return [first ?? second ?? "No storey"];
    return [first, second];
  };
  const note = pairs.some((pair) => keysOf(pair).length > 1) ? "Some are on two storeys" : "";
  return { name: "storey", note, keysOf, compare: (first, second) => heightOf(first) - heightOf(second) };
}

/** Within a group, the pairs keep their order. */
export function groupsOf(pairs: Pair[], { keysOf, compare }: Grouping): Group[] {
  const groups = new Map<GroupKey, Group>();
  for (const pair of pairs) {
    for (const key of keysOf(pair)) {
      const group = groups.get(key);
      if (group) group.pairs.push(pair);
      else groups.set(key, { key, pairs: [pair] });
    }
  }
  return [...groups.values()].sort(compare);
}

/** Returns the function that gives the chosen grouping, if any. */
export function showGroupings(report: Report, onChange: () => void): () => Grouping | undefined {
  const groupings = [byPart(report)];
  if (report.parts.some(({ type }) => type !== null)) groupings.push(byType(report));
  if (report.parts.some(({ storey }) => storey !== null)) groupings.push(byStorey(report));
  const menu = find<HTMLSelectElement>("#grouping");
  append(menu, "option", "No groups");
  for (const { name } of groupings) append(menu, "option", `Group by ${name}`);
  const chosen = (): Grouping | undefined => groupings[menu.selectedIndex - 1];
  let isByPointer = false;
  menu.onpointerdown = menu.onkeydown = (event: Event) => {
    isByPointer = event.type === "pointerdown";
  };
  menu.onchange = () => {
    // Otherwise Down would choose the next grouping, and not the next row.
    if (isByPointer) find("#list").focus();
    find("#grouping-note").textContent = chosen()?.note ?? "";
    onChange();
  };
  return chosen;
}
