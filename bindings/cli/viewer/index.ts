// The script of the HTML report. The build bundles it, and its style sheet, into strings for the command.
import { columnsOf, showHeads } from "./columns.js";
import { showDetails } from "./details.js";
import { find } from "./dom.js";
import { showFilters } from "./filters.js";
import { showGroupings } from "./groups.js";
import { showHeader } from "./header.js";
import { bindKeys } from "./keys.js";
import { List, type Row } from "./list.js";
import type { Pair, Report } from "./report.js";
import { unitsOf } from "./units.js";
import { createView } from "./view.js";

const report: Report = JSON.parse(find("#report").textContent as string);
const units = unitsOf(report.unit);
const columns = columnsOf(report, units);
const sortedPairs = showHeads(report, columns, refresh);
const filtered = showFilters(report, refresh);
const grouping = showGroupings(report, refresh);
const list = new List(report, columns, choose);
let view: ReturnType<typeof createView> | undefined;
let shown: Pair[] = [];
let chosen: Row | undefined;

function refresh(): void {
  shown = filtered(sortedPairs());
  find("#empty").hidden = shown.length > 0;
  list.show(shown, grouping());
}

function choose(row?: Row): void {
  chosen = row;
  showDetails(report, units, row);
  view?.show(shown, row);
}

function startView(): void {
  try {
    view = createView(report);
    view.show(shown, chosen);
  } catch (error) {
    find("#hint").textContent = `There is no 3D view, which needs WebGL 2: ${(error as Error).message}`;
    find("#view").className = "failed";
  }
}

showHeader(report);
document.body.classList.toggle("no-pairs", report.pairs.length === 0);
refresh();
bindKeys(list);
find("#previous").onclick = () => list.step(-1);
find("#next").onclick = () => list.step(1);
find("#overview").onclick = () => {
  list.clearChoice();
  view?.fly();
};
// On a phone the view is below the list.
find("#rows").onclick = () => find("main").scrollIntoView({ block: "nearest" });
// A large model takes a while to prepare, so the list is painted first.
requestAnimationFrame(() => setTimeout(startView));
