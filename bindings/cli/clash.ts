// `carom clash`: tests all parts against each other, and reports the clashes as a table, JSON, CSV or HTML.
import { type Assembly, type CommonOptions, loadAssembly, titleOf } from "./assembly.js";
import { CSV_START, csvOf } from "./csv.js";
import { type OutputFile, planOutput, writeOutputs } from "./files.js";
import { type Finding, findClashes, isOverlap, RELATIONS, type Relation, smallerSizeOf, worldOf } from "./findings.js";
import { counted, formatCount, formatLength, formatPoint } from "./format.js";
import { PAGE_START, pageOf } from "./page.js";
import { printDocument, printJson, printLines, printWarnings, tabulate } from "./terminal.js";
import { largestToleranceOf } from "./tolerance.js";

const STANDARD_OUTPUT = "-";
const FORMATS = ["csv", "html"] as const;
type Format = (typeof FORMATS)[number];
const KINDS = {
  csv: { name: "CSV report", start: CSV_START },
  html: { name: "HTML report", start: PAGE_START },
};

interface Options extends CommonOptions, Partial<Record<Format, string>> {
  tolerance?: number;
  clearance: number;
  touching?: boolean;
}

function planOutputs(options: Options, inputs: string[]): [Format, OutputFile][] {
  if (FORMATS.filter((format) => options[format] === STANDARD_OUTPUT).length + Number(options.json ?? 0) > 1) {
    throw new Error("only one of --json, --csv - and --html - can be printed");
  }
  const outputs = FORMATS.flatMap((format): [Format, OutputFile][] => {
    const name = options[format];
    return name === undefined || name === STANDARD_OUTPUT ? [] : [[format, planOutput(name, KINDS[format], inputs)]];
  });
  if (new Set(outputs.map(([, { identity }]) => identity)).size < outputs.length) {
    throw new Error("--csv and --html name the same file");
  }
  return outputs;
}

const hasSurface = ({ a, b }: Finding): boolean => !(a.body.shape.solid && b.body.shape.solid);

function tableOf(findings: Finding[], assembly: Assembly): string[] {
  if (findings.length === 0) return [];
  const rows = findings.map((finding) => [
    finding.relation + (hasSurface(finding) ? "*" : ""),
    isOverlap(finding) ? formatLength(finding.depth, 4) : "",
    isOverlap(finding) ? "" : formatLength(finding.distance, 4),
    titleOf(finding.a, assembly),
    titleOf(finding.b, assembly),
    formatPoint(finding.pointA, smallerSizeOf(finding.a, finding.b)),
  ]);
  const lines = tabulate([["Relation", "Depth", "Gap", "Part A", "Part B", "At"], ...rows], [1, 2]);
  if (findings.some(hasSurface)) lines.push("* One of the two is no solid, and was tested as a surface.");
  return [...lines, ""];
}

/** Returns whether there is a clash: two parts that overlap or are nearer than the clearance. Touching is no clash. */
export async function runClash(files: string[], options: Options): Promise<boolean> {
  const { tolerance, clearance } = options;
  const outputs = planOutputs(options, files);
  const assembly = await loadAssembly(files, options);
  const { parts, warnings } = assembly;
  if (parts.length === 1) warnings.push("there is only one part: carom inspect tells whether it intersects itself");
  const findings = await findClashes(worldOf(parts), assembly, { tolerance, clearance });

  const counts = Object.fromEntries(RELATIONS.map((relation) => [relation, 0])) as Record<Relation, number>;
  for (const { relation } of findings) counts[relation]++;
  const clashCount = findings.length - counts.touching;
  // `findClashes` puts the touching pairs last.
  const listed = options.touching ? findings : findings.slice(0, clashCount);
  const kinds = RELATIONS.filter((relation) => relation !== "touching" && counts[relation] > 0);
  const breakdown = kinds.map((relation) => `${formatCount(counts[relation])} ${relation}`).join(", ");
  const headline = clashCount > 0 ? `${counted(clashCount, "clash", "clashes")} (${breakdown})` : "No clashes";
  const unlisted = listed.length < findings.length ? ", which --touching lists" : "";
  const surfaceCount = parts.filter(({ body }) => !body.shape.solid).length;
  const surfaces = counted(surfaceCount, "part is no solid, so it contains", "parts are no solids, so they contain");
  const summary =
    `${headline} among ${counted(parts.length, "part")}. ${counted(counts.touching, "touching pair")}${unlisted}.` +
    (surfaceCount > 0 ? ` ${surfaces} nothing.` : "");

  const largest = tolerance ?? largestToleranceOf(parts);
  const byDefault = `up to ${formatLength(largest, 2)}, by the parts' size and the files' precision`;
  const settings = `Tolerance ${tolerance ?? byDefault}. Clearance ${clearance}.`;
  const render = (format: Format): string =>
    format === "csv" ? csvOf(listed) : pageOf(assembly, listed, summary, settings, []);
  await writeOutputs(outputs.map(([format, file]) => [file, render(format)]));
  printWarnings(warnings);
  const printed = FORMATS.find((format) => options[format] === STANDARD_OUTPUT);
  if (printed) printDocument(render(printed));
  else if (options.json) {
    const clashes = listed.map(({ relation, depth, distance, a, b, pointA, pointB, open, tolerance }) => {
      return { relation, depth, distance, a: a.id, b: b.id, pointA, pointB, open, tolerance };
    });
    printJson({
      files,
      partCount: parts.length,
      surfaceCount,
      tolerance: largest,
      clearance,
      counts,
      clashes,
      warnings,
    });
  } else printLines([...tableOf(listed, assembly), summary, settings]);
  return clashCount > 0;
}
