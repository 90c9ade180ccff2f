// Checks the links of a built site.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";

/**
 * Lists, as "page: address", each link to a missing file or anchor, each that would break under another base path, and
 * each resource that comes from another host.
 */
export function deadLinks(folder: string): string[] {
  const pages = new Map(
    readdirSync(folder, { recursive: true, encoding: "utf8" })
      .filter((name) => name.endsWith(".html"))
      .map((name) => [join(folder, name), readFileSync(join(folder, name), "utf8")]),
  );

  function works(page: string, tag: string, address: string): boolean {
    if (/^[a-z]+:/.test(address)) return tag === "a" || address.startsWith("data:");
    const [path, anchor] = address.split("#").map(decodeURIComponent);
    const file = path ? join(dirname(page), path, path.endsWith("/") ? "index.html" : "") : page;
    if (path.startsWith("/") || relative(folder, file).startsWith("..")) return false;
    const html = pages.get(file);
    return html === undefined ? existsSync(file) : !anchor || html.includes(` id="${anchor}"`);
  }

  return [...pages].flatMap(([page, html]) =>
    [...html.matchAll(/<(\w+)[^<>]* (?:href|src)="([^"]*)"/g)]
      .filter(([, tag, address]) => !works(page, tag, address))
      .map(([, , address]) => `${relative(folder, page)}: ${address}`),
  );
}
