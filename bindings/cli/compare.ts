// Matches the baseline's findings with this run's, one to one. Ids and names may repeat, so it takes four steps:
// 1. Pairs that leave no doubt: their ids or names are unique, or neither their indices nor their places have changed.
// 2. Pairs with the same ids or names at about the same place, the nearest first. Indices shift when parts are added.
// 3. Pairs with the same ids or names and the same indices, which have moved.
// 4. Pairs with the same ids in any files, since parts may move to another file.
// What is left of this run's is new. What is left of the baseline's is resolved, if this run tested it.
import { overlappingPairs } from "../index.js";
import type { Assembly, PartId } from "./assembly.js";
import type { Baseline, EarlierFinding, Settings } from "./baseline.js";
import { type Counterpart, counterpartFinder, isSamePart, PLACE_MARGIN } from "./counterparts.js";
import { type Finding, smallerSizeOf } from "./findings.js";
import { convertBounds, convertPoint, type Frame, scaleBetween } from "./frame.js";
import { groupBy } from "./group.js";
import { boundsOfPoints, vectorOf } from "./measure.js";

export interface Comparison {
  /** In this run's frame, and with each part's `file` as it is called now. */
  resolved: EarlierFinding[];
  /** How many of the baseline's findings this run did not look for. */
  untested: number;
}

/** A finding of the baseline, with the counterparts of its two parts. */
type Earlier = EarlierFinding & { sides: (Counterpart | undefined)[] };
type Match = [Earlier, Finding];

function convertBaseline(baseline: Baseline, to: Frame): Baseline {
  const from = baseline.frame;
  const findings = baseline.findings.map((finding) => ({
    ...finding,
    distance: finding.distance * scaleBetween(from, to),
    pointA: convertPoint(finding.pointA, from, to),
    pointB: convertPoint(finding.pointB, from, to),
    bounds: convertBounds(finding.bounds, from, to),
  }));
  return { ...baseline, frame: to, findings };
}

/** The same whichever way round the two are. */
const pairKeyOf = (...sides: unknown[]): string =>
  sides
    .map((side) => JSON.stringify(side))
    .sort()
    .join();

/** How far the middle of the two points has moved. */
const shiftOf = ([before, now]: Match): number =>
  Math.hypot(...vectorOf((i) => before.pointA[i] - now.pointA[i] + (before.pointB[i] - now.pointB[i]))) / 2;

function isSamePair([{ a, b, sides }, now]: Match): boolean {
  const is = (part: PartId, side: number, other: PartId): boolean =>
    sides[side]?.model.file === other.file && isSamePart(part, other);
  return (is(a, 0, now.a.id) && is(b, 1, now.b.id)) || (is(a, 0, now.b.id) && is(b, 1, now.a.id));
}

function matchesByPlace(earlier: Earlier[], findings: Finding[]): Match[] {
  const boxOf = ({ bounds, pointA, pointB }: Earlier | Finding, margin: number): number[] => {
    const { min, max } = boundsOfPoints([...bounds.min, ...bounds.max, ...pointA, ...pointB]);
    return [...min.map((least) => least - margin), ...max.map((most) => most + margin)];
  };
  const { count, pairs } = overlappingPairs([
    ...earlier.flatMap((before) => boxOf(before, 0)),
    ...findings.flatMap((now) => boxOf(now, PLACE_MARGIN * smallerSizeOf(now.a, now.b))),
  ]);
  const matches: Match[] = [];
  for (let i = 0; i < count; i++) {
    const match: Match = [earlier[pairs[2 * i]], findings[pairs[2 * i + 1] - earlier.length]];
    if (match[0] && match[1] && isSamePair(match)) matches.push(match);
  }
  return matches;
}

function wasTested({ a, b, sides, relation, distance }: Earlier, assembly: Assembly, settings: Settings): boolean {
  const [first, second] = sides;
  if (!first || !second || (settings.between && first.model === second.model)) return false;
  if (relation === "near" && distance >= settings.clearance) return false;
  const isKept = ({ type }: PartId, { model, candidates }: Counterpart): boolean =>
    // A baseline may have no types, and a part may have changed its type.
    assembly.isTested(
      candidates.length > 0 && (!type || candidates.length === 1) ? model.source[candidates[0]].type : type,
      assembly.models.indexOf(model),
    );
  return isKept(a, first) && isKept(b, second);
}

/** Sets the `status` of each clash. One that is still there gets the baseline's `topic`. */
export function compareWithBaseline(
  asRead: Baseline,
  clashes: Finding[],
  assembly: Assembly,
  settings: Settings,
): Comparison {
  const baseline = convertBaseline(asRead, assembly.frame);
  const counterpartOf = counterpartFinder(baseline, assembly);
  const unmatched = new Set<Earlier>(
    baseline.findings.map((before) => ({ ...before, sides: [before.a, before.b].map(counterpartOf) })),
  );
  const fresh = new Set(clashes);
  for (const now of clashes) now.status = "new";
  const accept = (matches: Match[]): void => {
    for (const [before, now] of matches.sort((x, y) => shiftOf(x) - shiftOf(y))) {
      if (!unmatched.has(before) || !fresh.delete(now)) continue;
      unmatched.delete(before);
      now.status = "still";
      now.topic = before.topic;
    }
  };

  const byIndices = groupBy(clashes, ({ a, b }) => pairKeyOf([a.id.file, a.id.index], [b.id.file, b.id.index]));
  const likely = [...unmatched].flatMap((before) => {
    const key = pairKeyOf(...before.sides.map((side) => [side?.model.file, side?.index]));
    return (byIndices.get(key) ?? []).map((now): Match => [before, now]);
  });
  const isUnique = ([{ sides }]: Match): boolean => sides.every((side) => side?.candidates.length === 1);
  accept(likely.filter((match) => isUnique(match) || shiftOf(match) <= match[1].tolerance));
  accept(matchesByPlace([...unmatched], [...fresh]));
  accept(likely);
  const byIds = groupBy(fresh, ({ a, b }) => pairKeyOf(a.id.id, b.id.id));
  for (const before of unmatched) {
    const same = before.a.id && before.b.id ? byIds.get(pairKeyOf(before.a.id, before.b.id)) : undefined;
    const hasLeftItsFile = before.sides.some((side) => !side?.candidates.length);
    if (same?.length === 1 && hasLeftItsFile) accept([[before, same[0]]]);
  }

  const tested = [...unmatched].filter((before) => wasTested(before, assembly, settings));
  const resolved = tested.map(({ sides, ...before }) => {
    const [a, b] = [before.a, before.b].map((part, i) => ({ ...part, file: (sides[i] as Counterpart).model.file }));
    return { ...before, a, b };
  });
  return { resolved, untested: unmatched.size - resolved.length };
}
