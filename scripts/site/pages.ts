// Makes a page of everything that the README links to, directly or not: Markdown, source files and their folders.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, extname, join, posix, relative, sep } from "node:path";
import {
  Comment,
  type Converter,
  DocumentReflection,
  type IndexEvent,
  MinimalSourceFile,
  type NormalizedPath,
  type ProjectReflection,
} from "typedoc";
import { DEMOS } from "../../examples/gallery/demos.js";
import { linkToApi } from "./api-links.js";
import { DEMO_FOLDER } from "./theme.js";

const PICTURE = /\.(jpg|png|svg|webp)$/;
const HEADING = /^#+ (.*)/m;

const listing = (file: string): string =>
  `\`\`\`\`${extname(file).slice(1) || "text"}\n${readFileSync(file, "utf8")}\`\`\`\`\n`;

function sourcePage(path: string): string {
  if (!statSync(path).isDirectory()) return `# ${path}\n\n${listing(path)}`;
  const isDemo = DEMOS.some(({ name }) => path === `examples/${name}`);
  const demo = posix.relative(posix.dirname(path), `${DEMO_FOLDER}/${basename(path)}.html`);
  const files = readdirSync(path).filter((file) => file.endsWith(".ts"));
  const listings = files.map((file) => `## ${file}\n\n${listing(join(path, file))}`);
  return [`# ${path}`, isDemo ? `[Run this demo](${demo})` : "", ...listings].join("\n\n");
}

function addPage(converter: Converter, project: ProjectReflection, file: NormalizedPath): void {
  const path = relative(".", file).replaceAll(sep, "/");
  const isProse = path.endsWith(".md");
  // TypeDoc would leave a heading's code out of its anchor, and out of the page's contents.
  const text = isProse
    ? readFileSync(path, "utf8").replace(/^#+ .*/gm, (heading) => heading.replaceAll("`", ""))
    : sourcePage(path);
  const title = text.match(HEADING)?.[1] ?? path;
  const page = new DocumentReflection(title, project, [{ kind: "text", text }], { path });
  project.addChild(page);
  project.registerReflection(page, undefined, file);
  if (!isProse) return;

  const { content } = converter.parseRawComment(new MinimalSourceFile(text, file), project.files);
  page.content = linkToApi(content, project, title);
  // Each section is a document too, so that search leads to it.
  for (const part of text.split(/^(?=##+ )/m).slice(1)) {
    const section = new DocumentReflection(part.match(HEADING)?.[1] ?? "", page, [{ kind: "text", text: part }], {});
    page.addChild(section);
    project.registerReflection(section, undefined, undefined);
  }
}

export function addPages(converter: Converter, project: ProjectReflection): void {
  // TypeDoc lists a linked file as media until it has a page.
  const next = () => [...project.files.getMediaPaths()].find((file) => !PICTURE.test(file));
  for (let file = next(); file; file = next()) addPage(converter, project, file);
}

/** A page is found by what comes before its first section, and a source file by its name. */
export function indexPages(event: IndexEvent): void {
  for (const [i, result] of [...event.searchResults.entries()].reverse()) {
    // TypeDoc's name for an anonymous type, which has no anchor.
    if (result.name === "__type") event.removeResult(i);
    else if (result.isDocument() && result.parent?.isProject()) {
      [event.searchFields[i].document] = Comment.combineDisplayParts(result.content).split(/^(?:## |````)/m);
    }
  }
}
