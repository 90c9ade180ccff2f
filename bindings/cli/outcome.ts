// What a run of `carom clash` has found, and its summary and JSON.
import type { Assembly } from "./assembly.js";
import type { Settings } from "./baseline.js";
import type { Comparison } from "./compare.js";
import { type Finding, RELATIONS, type Relation } from "./findings.js";
import { counted, formatCount, formatLength } from "./format.js";
import { describeFrame } from "./frame.js";
import { largestToleranceOf } from "./tolerance.js";

export interface Outcome {
  assembly: Assembly;
  settings: Settings;
  /** The clashes, and then the pairs that touch. */
  pairs: Finding[];
  clashes: Finding[];
  /** Either of the two above, by `--touching`. */
  listed: Finding[];
  /** Undefined without a baseline. */
  comparison?: Comparison;
}

function countsOf(pairs: Finding[]): Record<Relation, number> {
  const counts = Object.fromEntries(RELATIONS.map((relation) => [relation, 0])) as Record<Relation, number>;
  for (const { relation } of pairs) counts[relation]++;
  return counts;
}

function changesOf(clashes: Finding[], { resolved, untested }: Comparison) {
  const still = clashes.filter(({ status }) => status === "still").length;
  return { new: clashes.length - still, still, resolved: resolved.length, untested };
}

const surfaceCountOf = ({ parts }: Assembly): number => parts.filter(({ body }) => !body.shape.solid).length;

export function summaryOf({ assembly, settings, pairs, clashes, listed, comparison }: Outcome): string {
  const counts = countsOf(pairs);
  const kinds = RELATIONS.filter((relation) => relation !== "touching" && counts[relation] > 0);
  const breakdown = kinds.map((relation) => `${formatCount(counts[relation])} ${relation}`).join(", ");
  const headline = clashes.length > 0 ? `${counted(clashes.length, "clash", "clashes")} (${breakdown})` : "No clashes";
  let scope = settings.between ? " between files, among" : " among";
  scope += ` ${counted(assembly.parts.length, "part")}`;
  if (!settings.between && assembly.models.length > 1 && clashes.length > 0) {
    const between = clashes.filter(({ between }) => between).length;
    scope += `: ${formatCount(between)} between files, ${formatCount(clashes.length - between)} within a file`;
  }
  const sentences = [`${headline}${scope}.`];
  if (comparison) {
    const changes = changesOf(clashes, comparison);
    const [fresh, still, resolved, untested] = Object.values(changes).map(formatCount);
    const rest = changes.untested > 0 ? `, ${untested} not tested` : "";
    sentences.push(`Since the baseline: ${fresh} new, ${still} still there, ${resolved} resolved${rest}.`);
  }
  const unlisted = listed.length < pairs.length ? ", which --touching lists" : "";
  sentences.push(`${counted(counts.touching, "touching pair")}${unlisted}.`);
  if (assembly.skippedCount > 0)
    sentences.push(`${counted(assembly.skippedCount, "part is", "parts are")} left out by type.`);
  const surfaces = surfaceCountOf(assembly);
  if (surfaces > 0) {
    sentences.push(
      `${counted(surfaces, "part is no solid, so it contains", "parts are no solids, so they contain")} nothing.`,
    );
  }
  return sentences.join(" ");
}

export function settingsLineOf({ assembly, settings: { tolerance, clearance } }: Outcome): string {
  const byDefault = (): string =>
    `up to ${formatLength(largestToleranceOf(assembly.parts), 2)}, by the parts' size and the files' precision`;
  return [`Tolerance ${tolerance ?? byDefault()}. Clearance ${clearance}.`, ...describeFrame(assembly.frame)].join(" ");
}

export function jsonOf({ assembly, settings, pairs, clashes, listed, comparison }: Outcome): object {
  const { models, parts, frame, skippedCount, warnings } = assembly;
  const { tolerance, clearance, between, skipTypes, onlyTypes } = settings;
  return {
    files: models.map(({ file }) => file),
    partCount: parts.length,
    surfaceCount: surfaceCountOf(assembly),
    skippedCount,
    unit: frame.unit ?? null,
    up: frame.up ?? null,
    tolerance: tolerance ?? largestToleranceOf(parts),
    defaultTolerance: tolerance === undefined,
    clearance,
    between,
    skipTypes,
    onlyTypes,
    counts: countsOf(pairs),
    countsBetween: countsOf(pairs.filter(({ between }) => between)),
    countsWithin: between ? null : countsOf(pairs.filter(({ between }) => !between)),
    baseline: comparison ? changesOf(clashes, comparison) : null,
    // The fields that a reader looks for come first.
    clashes: listed.map(({ relation, depth, distance, a, b, ...rest }) => {
      return { relation, depth, distance, a: a.id, b: b.id, ...rest };
    }),
    resolved: (comparison?.resolved ?? []).map(({ relation, a, b, bounds, topic }) => {
      return { relation, a, b, bounds, status: "resolved", topic };
    }),
    warnings,
  };
}
