// The list's rows: which groups are open, and which row is chosen. The choice stays in sight as the rows change.
import { counted, formatCount } from "../format.js";
import { appendPart, type Column } from "./columns.js";
import { append, find } from "./dom.js";
import { type Group, type Grouping, type GroupKey, groupsOf } from "./groups.js";
import type { Pair, Report } from "./report.js";
import { Scroller } from "./scroller.js";

/** A pair, perhaps in a group, or without a pair the head of a group. */
export type Row = { pair: Pair; group?: Group } | { pair?: undefined; group: Group };

const isSame = (first?: Row, second?: Row): boolean =>
  first?.pair === second?.pair && first?.group?.key === second?.group?.key;

export class List {
  readonly #report: Report;
  readonly #columns: Column[];
  readonly #onChoose: (row?: Row) => void;
  readonly #element = find("#list");
  readonly #foldButton = find("#fold");
  readonly #scroller = new Scroller((parent, index) => this.#drawRow(parent, index));
  #pairs: Pair[] = [];
  #grouping?: Grouping;
  #groups: Group[] = [];
  #open = new Set<GroupKey>();
  #rows: Row[] = [];
  /** The index of the chosen row, or -1. */
  #at = -1;

  /** `onChoose` is called whenever the rows or the choice may have changed. */
  constructor(report: Report, columns: Column[], onChoose: (row?: Row) => void) {
    this.#report = report;
    this.#columns = columns;
    this.#onChoose = onChoose;
  }

  get #chosen(): Row | undefined {
    return this.#rows[this.#at];
  }

  get rowsInSight(): number {
    return this.#scroller.rowsInSight;
  }

  /** Keeps the choice if it is still listed. Otherwise there is none, and the list starts from its top. */
  show(pairs: Pair[], grouping?: Grouping): void {
    const { pair, group: former } = this.#chosen ?? {};
    if (grouping !== this.#grouping) this.#open.clear();
    this.#pairs = pairs;
    this.#grouping = grouping;
    this.#groups = grouping ? groupsOf(pairs, grouping) : [];
    const holders = this.#groups.filter((group) => !pair || group.pairs.includes(pair));
    const group = holders.find(({ key }) => key === former?.key) ?? (pair && holders[0]);
    if (pair && group) this.#open.add(group.key);
    this.#element.role = grouping ? "treegrid" : "grid";
    this.#layOut(pair ? { pair, group } : group && { group });
  }

  /** Chooses the row that many further down, or the last that there is. */
  step(rows: number): void {
    this.#choose(Math.min(Math.max(this.#at + rows, 0), this.#rows.length - 1));
  }

  clearChoice(): void {
    this.#choose(-1);
  }

  /** Opens or folds the chosen row's group. By default it toggles a head, and leaves a pair's group open. */
  setOpen(isOpen?: boolean): void {
    const { pair, group } = this.#chosen ?? {};
    if (!group || (pair && isOpen !== false)) return;
    if (isOpen ?? !this.#open.has(group.key)) this.#open.add(group.key);
    else this.#open.delete(group.key);
    this.#layOut({ group });
  }

  #layOut(choice?: Row): void {
    const isOpen = ({ key }: Group): boolean => this.#open.has(key);
    this.#rows = this.#grouping ? [] : this.#pairs.map((pair) => ({ pair }));
    for (const group of this.#groups) {
      this.#rows.push({ group });
      if (isOpen(group)) for (const pair of group.pairs) this.#rows.push({ pair, group });
    }
    const areAllOpen = this.#groups.every(isOpen);
    this.#foldButton.hidden = this.#groups.length === 0;
    this.#foldButton.textContent = areAllOpen ? "Fold all" : "Open all";
    this.#foldButton.onclick = () => {
      const chosen = this.#chosen;
      this.#open = new Set(areAllOpen ? [] : this.#groups.map(({ key }) => key));
      this.#layOut(areAllOpen ? chosen?.group && { group: chosen.group } : chosen);
    };
    this.#element.ariaRowCount = String(this.#rows.length + 1);
    const index = choice ? this.#rows.findIndex((row) => isSame(row, choice)) : -1;
    if (index < 0) this.#element.scrollTop = 0;
    this.#choose(index);
  }

  #choose(index: number): void {
    this.#at = index;
    this.#scroller.show(this.#rows.length, index < 0 ? undefined : index);
    if (index < 0) this.#element.removeAttribute("aria-activedescendant");
    else this.#element.setAttribute("aria-activedescendant", `row-${index}`);
    this.#onChoose(this.#chosen);
  }

  #drawRow(parent: HTMLElement, index: number): void {
    const { pair, group } = this.#rows[index];
    const row = append(parent, "div", "", pair ? (pair.status ?? "") : "group");
    Object.assign(row, { id: `row-${index}`, role: "row", ariaRowIndex: String(index + 2) });
    row.ariaSelected = String(index === this.#at);
    if (group) row.ariaLevel = pair ? "2" : "1";
    row.onclick = () => {
      this.#at = index;
      if (pair) this.#choose(index);
      else this.setOpen();
    };
    const appendCell = (className: string, text = ""): HTMLElement =>
      Object.assign(append(row, "div", text, className), { role: "gridcell" });
    if (pair) {
      for (const { className, fill } of this.#columns) fill(appendCell(className), pair);
      return;
    }
    row.ariaExpanded = String(this.#open.has(group.key));
    if (typeof group.key === "string") appendCell("title", group.key).title = group.key;
    else appendPart(appendCell("title"), this.#report, group.key);
    const newCount = group.pairs.filter(({ status }) => status === "new").length;
    if (newCount > 0) appendCell("status new", `${formatCount(newCount)} new`);
    appendCell("total", counted(group.pairs.length, "pair"));
  }
}
