// The top of the page: the files, the command's summary and its warnings.
import { counted } from "../format.js";
import { append, find } from "./dom.js";
import { appendFileMark } from "./labels.js";
import type { Report } from "./report.js";

export function showHeader(report: Report): void {
  const { files, warnings } = report;
  document.title = `Clash report: ${files.join(", ")}`;
  for (const [i, name] of files.entries()) {
    const item = append(find("#files"), "li");
    if (files.length > 1) appendFileMark(item, report, i);
    append(item, "bdi", name);
  }
  for (const field of ["summary", "settings"] as const) find(`#${field}`).textContent = report[field];
  find("#warnings").hidden = warnings.length === 0;
  find("#warnings summary").textContent = counted(warnings.length, "warning");
  const list = find("#warnings ul");
  for (const warning of warnings) append(list, "li", warning);
}
