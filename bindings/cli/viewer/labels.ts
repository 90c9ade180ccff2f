// The small marks that the header, the list and the details share.
import { append } from "./dom.js";
import type { Pair, Report } from "./report.js";

export const STATUS_NAMES = { new: "New", still: "Still there", resolved: "Resolved" };

/** A file's number, or a plain dot if there is only one. `side` gives it the colour of part A or B. */
export function appendFileMark(parent: HTMLElement, { files }: Report, file: number, side = ""): void {
  append(parent, "span", files.length > 1 ? String(file + 1) : "", `mark ${side}`).title = files[file];
}

export function appendRelation(parent: HTMLElement, { relation, status }: Pair): void {
  append(parent, "span", relation, `relation ${relation}`);
  if (status) append(parent, "span", STATUS_NAMES[status], `status ${status}`);
}
