// The HTML report: one page that needs no other file and may fetch none.
import { createHash } from "node:crypto";
import { basename } from "node:path";
import { VIEWER_SCRIPT, VIEWER_STYLE } from "../../build/viewer.js";
import { type Assembly, type PlacedPart, titleOf } from "./assembly.js";
import type { Finding, ResolvedPair } from "./findings.js";
import { counted } from "./format.js";
import { boundsOf, type Geometry, posedPositions, vectorOf } from "./measure.js";
import type { Report, ReportGeometry, ReportPart } from "./viewer/report.js";

/** Counted before base64. A browser still opens such a page, which is far below JavaScript's limit on a string. */
const MAX_GEOMETRY_BYTES = 96 * 2 ** 20;

/** How a page starts, in every version. */
export const PAGE_START =
  /^<!doctype html>\n<html lang="en">\n(<meta .*\n)*<meta .*default-src 'none'; script-src 'sha256-.*\n(<meta .*\n)*<title>Clash report<\/title>\n<style>/;

const BODY = `<header>
  <h1>Clash report <span id="title" class="faint"></span></h1>
  <p id="summary"></p>
  <p id="settings" class="faint"></p>
  <details id="warnings" hidden><summary></summary><ul></ul></details>
  <input id="filter" type="search" placeholder="Filter by part or relation" aria-label="Filter by part or relation">
</header>
<section id="list" tabindex="0" aria-label="Clashes. The arrow keys choose one.">
  <table><thead><tr></tr></thead><tbody></tbody></table>
  <p id="empty" class="faint" hidden>Nothing to list.</p>
</section>
<main id="view">
  <canvas></canvas>
  <nav>
    <button id="overview">Whole model</button>
    <button id="others" aria-pressed="true">Other parts</button>
    <button id="up"></button>
  </nav>
  <aside id="chosen" hidden><b id="part-a"></b><br><b id="part-b"></b><br><span id="measure" class="faint"></span></aside>
  <p id="hint" class="faint">Drag to rotate, scroll to zoom, right-drag to pan</p>
</main>
<noscript>This report needs JavaScript.</noscript>`;

function base64Of(array: Float32Array | Uint32Array): string {
  return Buffer.from(array.buffer, array.byteOffset, array.byteLength).toString("base64");
}

/** Encodes the geometries, worst clashes first. A part that does not fit `MAX_GEOMETRY_BYTES` is drawn as a box. */
function packParts(assembly: Assembly, findings: Finding[]): Pick<Report, "geometries" | "parts"> {
  const geometries: ReportGeometry[] = [];
  const packed = new Map<Geometry, { index: number; centre: number[] }>();
  let bytesLeft = MAX_GEOMETRY_BYTES;
  for (const { geometry, body } of [...findings.flatMap(({ a, b }) => [a, b]), ...assembly.parts]) {
    const { positions, indices } = geometry;
    const bytes = 4 * (positions.length + indices.length);
    if (packed.has(geometry) || bytes > bytesLeft) continue;
    bytesLeft -= bytes;
    const { min, max } = boundsOf(body.shape);
    const centre = vectorOf((axis) => (min[axis] + max[axis]) / 2);
    const centred = new Float32Array(positions.length).map((_, i) => positions[i] - centre[i % 3]);
    packed.set(geometry, { index: geometries.length, centre });
    geometries.push({ positions: base64Of(centred), indices: base64Of(indices) });
  }
  const parts = assembly.parts.map((part): ReportPart => {
    const { index = -1, centre = [0, 0, 0] } = packed.get(part.geometry) ?? {};
    const matrix = Array.from(part.body.matrix);
    // The positions are measured from `centre`, so the translation (entries 12 to 14) becomes the posed centre.
    matrix.splice(12, 3, ...posedPositions(centre, matrix));
    return { title: titleOf(part, assembly), ...part.bounds, geometry: index, matrix };
  });
  return { geometries, parts };
}

export function pageOf(
  assembly: Assembly,
  findings: Finding[],
  summary: string,
  settings: string,
  _resolved: ResolvedPair[],
): string {
  const partIndices = new Map(assembly.parts.map((part, i) => [part, i]));
  const indexOf = (part: PlacedPart): number => partIndices.get(part) as number;
  const { geometries, parts } = packParts(assembly, findings);
  const boxCount = parts.filter(({ geometry }) => geometry < 0).length;
  const report: Report = {
    title: assembly.models.map(({ file }) => basename(file)).join(", "),
    summary,
    settings,
    warnings: assembly.warnings.concat(
      boxCount ? `To keep the page small, boxes stand for ${counted(boxCount, "part")}.` : [],
    ),
    up: assembly.up,
    geometries,
    parts,
    clashes: findings.map(({ a, b, ...rest }) => ({ ...rest, a: indexOf(a), b: indexOf(b) })),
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
