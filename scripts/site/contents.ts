// The README's table of pages, which is also the site's navigation.
import { readFileSync } from "node:fs";

export interface Group {
  title: string;
  pages: { title: string; path: string }[];
}

/** A row with a bold first cell starts a group, and one with a link there is a page. */
export function readContents(): Group[] {
  const [, table] = readFileSync("README.md", "utf8").split("\n## Documentation\n");
  const groups: Group[] = [];
  for (const [, group, title, path] of table.matchAll(/^\| (?:\*\*(.+?)\*\*|\[(.+?)\]\((.+?)\))/gm)) {
    if (group) groups.push({ title: group, pages: [] });
    else groups[groups.length - 1].pages.push({ title, path });
  }
  return groups;
}
