// The names that people are shown for files and parts.
import { basename, normalize, sep } from "node:path";
import type { Part } from "../io/index.js";

/** For each file, as little of the end of its path as tells it from the others. A path that repeats gets a number. */
export function shortNamesOf(files: string[]): string[] {
  const paths = files.map((file) => normalize(file));
  const endOf = (path: string, length: number): string => path.split(sep).slice(-length).join("/");
  return paths.map((path, i) => {
    let length = 1;
    while (paths.some((other) => other !== path && endOf(other, length) === endOf(path, length))) length++;
    const earlier = paths.slice(0, i).filter((other) => other === path).length;
    return endOf(path, length) + (earlier > 0 ? ` (${earlier + 1})` : "");
  });
}

/** An empty or repeated name gets the part's index. A file's only part, if it has no name, gets the file's. */
export function labelsOf(file: string, parts: Part[]): string[] {
  const uses = new Map<string, number>();
  for (const { name } of parts) uses.set(name, (uses.get(name) ?? 0) + 1);
  if (parts.length === 1) return [parts[0].name || basename(file)];
  return parts.map(({ name }, index) => (name && uses.get(name) === 1 ? name : `${name || "part"} #${index}`));
}
