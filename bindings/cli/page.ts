// The HTML report: one page that needs no other file and may fetch none.
import { createHash } from "node:crypto";
import { basename } from "node:path";
import { VIEWER_SCRIPT, VIEWER_STYLE } from "../../build/viewer.js";
import { type Assembly, withoutFolders } from "./assembly.js";
import type { Finding, ResolvedPair } from "./findings.js";
import { counted } from "./format.js";
import { packGeometry } from "./page-geometry.js";
import { packPairs } from "./page-pairs.js";
import type { Report } from "./viewer/report.js";

/** How a page starts, in every version. */
export const PAGE_START =
  /^<!doctype html>\n<html lang="en">\n(<meta .*\n)*<meta .*default-src 'none'; script-src 'sha256-.*\n(<meta .*\n)*<title>Clash report<\/title>\n<style>/;

const BODY = `<header>
  <div><h1>Clash report</h1><ul id="files"></ul></div>
  <p><span id="summary"></span> <span id="settings" class="faint"></span></p>
  <details id="warnings" hidden><summary></summary><ul></ul></details>
</header>
<section id="controls">
  <div>
    <input id="filter" type="search" placeholder="Filter by name, id, type or path" aria-label="Filter">
    <select id="grouping" aria-label="Grouping"></select>
  </div>
  <div id="facets"></div>
  <div>
    <span id="count" role="status"></span>
    <span id="grouping-note" class="faint"></span>
    <button id="fold" hidden></button>
  </div>
</section>
<section id="list" role="grid" tabindex="0" aria-label="Clashes" aria-describedby="help">
  <div id="heads" role="row" aria-rowindex="1"></div>
  <div id="extent" role="presentation"><div id="rows" role="rowgroup"></div></div>
  <p id="empty" class="faint" hidden>Nothing passes the filters.</p>
</section>
<main>
  <div id="view">
    <canvas></canvas>
    <div id="steps">
      <button id="previous" aria-label="Previous row">↑</button>
      <button id="next" aria-label="Next row">↓</button>
    </div>
    <nav>
      <button id="others" aria-pressed="true" hidden>Other parts</button>
      <button id="overview">Whole model</button>
      <button id="up"></button>
    </nav>
    <p id="hint" class="faint">Drag to rotate, scroll to zoom, right-drag to pan</p>
  </div>
  <aside>
    <p id="measure" aria-live="polite"></p>
    <div id="parts"></div>
    <p id="help" class="faint"><kbd>↓</kbd> <kbd>↑</kbd> step through the list, <kbd>→</kbd> <kbd>←</kbd> open and fold a
      group, <kbd>/</kbd> goes to the filter, and <kbd>Esc</kbd> back to the whole model.</p>
  </aside>
</main>
<noscript>This report needs JavaScript.</noscript>`;

/** Warnings have the files' short names, which keep a folder if nothing else tells two files apart. */
function warningsOf({ models, warnings }: Assembly): string[] {
  const renames = withoutFolders(models)
    .map(({ shortName }, i) => [models[i].shortName, shortName])
    // The longest first, since one may be the end of another.
    .sort(([x], [y]) => y.length - x.length);
  return warnings.map((warning) => renames.reduce((text, [from, to]) => text.split(from).join(to), warning));
}

export function pageOf(
  assembly: Assembly,
  findings: Finding[],
  summary: string,
  settings: string,
  resolved: ResolvedPair[],
): string {
  const { geometries, bodies } = packGeometry(assembly, findings);
  const boxCount = bodies.filter(({ geometry }) => geometry < 0).length;
  const report: Report = {
    files: assembly.models.map(({ file }) => basename(file)),
    summary,
    settings,
    warnings: warningsOf(assembly).concat(
      boxCount ? `To keep the page small, boxes stand for ${counted(boxCount, "part")}.` : [],
    ),
    up: assembly.up,
    isUpGuessed: assembly.frame.up === undefined,
    unit: assembly.unit,
    ...packPairs(assembly, findings, resolved),
    geometries,
    bodies,
  };
  const cspHash = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  // File and part names occur only in the JSON, where an escaped "<" can open no tag. The script shows them as text.
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${cspHash(VIEWER_SCRIPT)}; style-src ${cspHash(VIEWER_STYLE)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Clash report</title>
<style>${VIEWER_STYLE}</style>
${BODY}
<script id="report" type="application/json">${JSON.stringify(report).replaceAll("<", "\\u003c")}</script>
<script>${VIEWER_SCRIPT}</script>
</html>
`;
}
