// `carom clash`: tests parts against each other, and reports the clashes as a table, JSON, CSV, HTML or BCF.
import { type Assembly, type CommonOptions, loadAssembly } from "./assembly.js";
import { compareSettings, readBaseline, type Settings } from "./baseline.js";
import { BCF_START, bcfOf, bcfWarningsFor } from "./bcf.js";
import { compareWithBaseline } from "./compare.js";
import { CSV_START, csvOf } from "./csv.js";
import { type Content, type OutputFile, planOutput, printContent, writeOutputs } from "./files.js";
import { findClashes, worldOf } from "./findings.js";
import { jsonOf, type Outcome, settingsLineOf, summaryOf } from "./outcome.js";
import { PAGE_START, pageOf } from "./page.js";
import { tableOf } from "./table.js";
import { printJson, printLines, printWarnings } from "./terminal.js";
import { assignTopics } from "./topics.js";
import type { TypeFlags } from "./type-filter.js";
import { measureVolumes } from "./volumes.js";

const STANDARD_OUTPUT = "-";
const FORMATS = ["csv", "html", "bcf"] as const;
type Format = (typeof FORMATS)[number];
const KINDS = {
  csv: { name: "CSV report", start: CSV_START },
  html: { name: "HTML report", start: PAGE_START },
  bcf: { name: "BCF file", start: BCF_START },
};

interface Options extends CommonOptions, TypeFlags, Partial<Record<Format, string>> {
  tolerance?: number;
  clearance: number;
  touching?: boolean;
  between?: boolean;
  baseline?: string;
}

function planOutputs(options: Options, inputs: string[]): [Format, OutputFile][] {
  if (FORMATS.filter((format) => options[format] === STANDARD_OUTPUT).length + Number(options.json ?? 0) > 1) {
    throw new Error("only one of --json, --csv -, --html - and --bcf - can be printed");
  }
  const outputs: [Format, OutputFile][] = [];
  for (const format of FORMATS) {
    const name = options[format];
    if (name === undefined || name === STANDARD_OUTPUT) continue;
    const file = planOutput(name, KINDS[format], inputs);
    const twin = outputs.find(([, { identity }]) => identity === file.identity);
    if (twin) throw new Error(`--${twin[0]} and --${format} name the same file`);
    outputs.push([format, file]);
  }
  return outputs;
}

/** A warning where "no clashes" would only mean that there are no pairs. */
function warnOfNoPairs({ models, parts, warnings }: Assembly, between: boolean): void {
  if (parts.length === 1) warnings.push("there is only one part: carom inspect tells whether it intersects itself");
  for (const { shortName, parts, source } of models) {
    if (parts.length === 0 && (between || source.length > 0)) warnings.push(`no part of ${shortName} is tested`);
  }
}

function render(format: Format, outcome: Outcome): Content {
  const { assembly, clashes, listed, comparison } = outcome;
  const resolved = comparison?.resolved ?? [];
  if (format === "csv") return csvOf(listed, resolved, assembly.unit);
  if (format === "bcf") return bcfOf(clashes, resolved, assembly);
  const pairs = resolved.map(({ relation, a, b }) => ({ relation, a, b }));
  return pageOf(assembly, listed, summaryOf(outcome), settingsLineOf(outcome), pairs);
}

/** Returns whether there is a clash that the baseline, if any, does not have. Touching is no clash. */
export async function runClash(files: string[], options: Options): Promise<boolean> {
  const { tolerance, clearance, between = false, skipType: skipTypes = [], onlyType: onlyTypes = [] } = options;
  const settings: Settings = { tolerance, clearance, between, skipTypes, onlyTypes };
  if (between && files.length < 2) throw new Error("--between needs two files or more");
  const baseline = options.baseline === undefined ? undefined : await readBaseline(options.baseline);
  const outputs = planOutputs(options, files.concat(options.baseline ?? []));
  const assembly = await loadAssembly(files, options);
  const { parts, frame, warnings } = assembly;
  warnOfNoPairs(assembly, between);
  if (baseline) warnings.push(...compareSettings(baseline, settings, frame));
  if (options.bcf !== undefined) warnings.push(...bcfWarningsFor(frame));

  const pairs = await findClashes(worldOf(parts), assembly, { tolerance, clearance, between });
  const clashes = pairs.filter(({ relation }) => relation !== "touching");
  const listed = options.touching ? pairs : clashes;
  measureVolumes(listed, assembly);
  const comparison = baseline && compareWithBaseline(baseline, clashes, assembly, settings);
  assignTopics(clashes, comparison?.resolved ?? [], assembly);
  const outcome = { assembly, settings, pairs, clashes, listed, comparison };

  await writeOutputs(outputs.map(([format, file]) => [file, render(format, outcome)]));
  printWarnings(warnings);
  const printed = FORMATS.find((format) => options[format] === STANDARD_OUTPUT);
  if (printed) printContent(render(printed, outcome));
  else if (options.json) printJson(jsonOf(outcome));
  else printLines([...tableOf(outcome), summaryOf(outcome), settingsLineOf(outcome)]);
  return clashes.some(({ status }) => status !== "still");
}
