import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readContents } from "../../scripts/site/contents.ts";
import { deadLinks } from "../../scripts/site/dead-links.ts";
import { ROOT, runModule } from "../support/node-process.js";

const topics = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md"));
const pages = ["README.md", ...topics.map((name) => `docs/${name}`)];
const textOf = (page) => readFileSync(join(ROOT, page), "utf8");
const samples = pages.flatMap((page) =>
  [...textOf(page).matchAll(/^```js\n(.*?)^```/gms)].map(([, code], i) => [i + 1, page, code]),
);

// A sample says what it prints in a comment after each `console.log`.
test.each(samples)("sample %d of %s runs, and prints what it says", (_, __, code) => {
  const promised = [...code.matchAll(/console\.log\(.*\); \/\/ (.*)/g)].map(([, line]) => line);
  expect(runModule(code)).toBe(promised.join("\n"));
});

test("the README's table, which is the site's navigation, lists every page under its title", () => {
  const listed = readContents().flatMap((group) => group.pages);
  expect(topics.filter((name) => !listed.some(({ path }) => path === `docs/${name}`))).toEqual([]);
  for (const { title, path } of listed) expect(`# ${title}`).toBe(textOf(path).split("\n")[0]);
});

test.each(pages)("the links of %s lead somewhere", (page) => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  const broken = [...textOf(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)].filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    if (!existsSync(join(ROOT, target))) return true;
    return anchor && ![...textOf(target).matchAll(/^#+ (.*)/gm)].some(([, heading]) => anchorOf(heading) === anchor);
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test("the site's check finds dead links and anchors, absolute paths and resources from other hosts", () => {
  const folder = mkdtempSync(join(tmpdir(), "carom-site-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const good = ["", "#here", "../", "../index.html#top", "../a%20b.css", "https://example.com/"];
  const bad = ["#top", "gone.html", "./", "../index.html#here", "/page.html", "../../"];
  const links = [...good, ...bad].map((address) => `<a class="link" href="${address}">`).join("");
  mkdirSync(join(folder, "docs"));
  writeFileSync(join(folder, "a b.css"), "");
  writeFileSync(join(folder, "index.html"), '<h1 id="top"><img src="data:,">');
  writeFileSync(join(folder, "docs/page.html"), `<h1 id="here">${links}<script src="https://example.com/a.js">`);
  expect(deadLinks(folder)).toEqual([...bad, "https://example.com/a.js"].map((link) => `docs/page.html: ${link}`));
});
