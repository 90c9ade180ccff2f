// Draws docs/speed.svg from the tables of docs/benchmarks.md. With --check, it only says whether that is current.
import { readFileSync, writeFileSync } from "node:fs";

/** The label in the chart, by the row's name in its table. */
const LABELS = new Map([
  ["Build", "Build a tree"],
  ["200,000 rays in a batch", "Rays, in a batch"],
  ["200,000 rays, one call each", "Rays, one call each"],
  ["20,000 closest points", "Closest points"],
  ["20,000 sphere sweeps", "Sphere sweeps"],
  ["`intersects`, 200 poses", "Whether two meshes meet"],
  ["`intersections`, 20 poses", "Where two meshes meet"],
  ["`distance`, 20 poses", "Distance of two meshes"],
  ["`selfIntersections`", "Self-intersections"],
  ["`contacts` of 10,000 pairs of boxes", "Contacts of two boxes"],
  ["19,200 moves of capsules that wander and jump in `dungeon.obj`", "Character"],
  ["A World's frame of 10,000 boxes, with contacts", "10,000 bodies with contacts"],
]);
const PATH = "docs/speed.svg";
const [WIDTH, TOP, ROW_HEIGHT] = [760, 62, 26];
/** Where a ratio of 1 is, and how long a factor of 10 is. */
const [LEVEL, DECADE] = [270, 100];

interface Bar {
  label: string;
  peer: string;
  ratio: number;
}

/** Each row against its fastest peer. */
function readBars(page: string): Bar[] {
  const tables = page.split("\n\n").filter((block) => block.startsWith("| Work"));
  const bars = tables.flatMap((table) => {
    const [heads, ...rows] = table.split("\n").map((line) => line.split(/\s*\|\s*/).slice(1, -1));
    return rows.flatMap((cells) => {
      const label = LABELS.get(cells[0]);
      if (!label) return [];
      const peers = heads.map((peer, i) => ({ label, peer, ratio: Number(cells[i].replaceAll(",", "")) })).slice(2);
      const rivals = peers.filter(({ peer, ratio }) => ratio > 0 && peer !== "Pure JS");
      return rivals.sort((a, b) => a.ratio - b.ratio).slice(0, 1);
    });
  });
  if (bars.length !== LABELS.size) throw new Error("a row of the chart is not in docs/benchmarks.md");
  return bars.sort((a, b) => b.ratio - a.ratio);
}

function drawBar({ label, peer, ratio }: Bar, index: number): string {
  const y = TOP + index * ROW_HEIGHT;
  const end = Math.round(LEVEL + DECADE * Math.log10(ratio));
  const colour = ratio < 1 ? "#d9822b" : "#1f8a70";
  return [
    `<text x="200" y="${y + 13}" text-anchor="end">${label}</text>`,
    `<rect x="${Math.min(end, LEVEL)}" y="${y}" width="${Math.abs(end - LEVEL)}" height="17" fill="${colour}"/>`,
    `<text x="${Math.max(end, LEVEL) + 8}" y="${y + 13}"><tspan font-weight="700">${ratio}×</tspan> ${peer}</text>`,
  ].join("");
}

function draw(bars: Bar[]): string {
  const height = TOP + bars.length * ROW_HEIGHT + 10;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" font-family="system-ui, sans-serif" font-size="13" fill="#24292f">`,
    "<title>carom's speed over the fastest peer</title>",
    `<rect width="${WIDTH}" height="${height}" rx="8" fill="#f6f8fa"/>`,
    '<text x="20" y="26" font-size="16" font-weight="700">carom\'s speed over the fastest peer measured</text>',
    '<text x="20" y="45" fill="#57606a">One thread, logarithmic scale. Left of the line, carom is slower.</text>',
    ...bars.map(drawBar),
    `<path d="M${LEVEL} ${TOP - 6}V${height - 12}" stroke="#57606a"/>`,
    "</svg>\n",
  ].join("\n");
}

const chart = draw(readBars(readFileSync("docs/benchmarks.md", "utf8")));
if (!process.argv.includes("--check")) writeFileSync(PATH, chart);
else if (readFileSync(PATH, "utf8") !== chart) throw new Error(`${PATH} is out of date: run "npm run chart"`);
