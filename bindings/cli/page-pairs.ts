// The pairs that the HTML report lists, and their parts.
import type { Assembly, PartId, PlacedPart } from "./assembly.js";
import { type Finding, isOverlap, type ResolvedPair } from "./findings.js";
import { groupBy } from "./group.js";
import { vectorOf } from "./measure.js";
import type { Report, ReportClash, ReportPart, ReportResolved } from "./viewer/report.js";

const keyOf = ({ file, id, name }: PartId): string => `${file}\0${id ?? name}`;

/** Only the parts that some pair has are listed. A resolved pair's files must be those of the assembly. */
export function packPairs(
  { models, parts: placed }: Assembly,
  findings: Finding[],
  resolved: ResolvedPair[],
): Pick<Report, "parts" | "pairs"> {
  const parts: ReportPart[] = [];
  const indices = new Map<PlacedPart | string, number>();
  const bodies = new Map(placed.map((part, body) => [part, body]));
  const namesakes = groupBy(resolved.length > 0 ? placed : [], ({ id }) => keyOf(id));
  const storeys = new Set(placed.map(({ storey }) => storey));

  function indexOf(key: PlacedPart | string, part: ReportPart): number {
    if (!indices.has(key)) indices.set(key, parts.push(part) - 1);
    return indices.get(key) as number;
  }

  function currentPart(part: PlacedPart): number {
    const { id, type, path } = part.id;
    const { label: name, model: file, storey } = part;
    return indexOf(part, { name, file, id, type, path, storey, body: bodies.get(part) as number });
  }

  /** A part that is still there is listed as it is now, so that all its pairs are in one group. */
  function baselinePart(part: PartId): number {
    const current = namesakes.get(keyOf(part));
    if (current?.length === 1) return currentPart(current[0]);
    const { index, id, type, path } = part;
    const name = part.name && !current ? part.name : `${part.name || "part"} #${index}`;
    const file = models.findIndex((model) => model.file === part.file);
    const storey = path.find((holder) => storeys.has(holder)) ?? null;
    return indexOf(`${file} ${index}`, { name, file, id, type, path, storey, body: -1 });
  }

  const clashes = findings.map((finding, i): ReportClash => {
    const { relation, distance, open, between, status, bounds, pointA, pointB } = finding;
    const [a, b] = [currentPart(finding.a), currentPart(finding.b)];
    const [depth, volume, gap] = isOverlap(finding) ? [finding.depth, finding.volume, null] : [null, null, distance];
    const point = vectorOf((axis) => (pointA[axis] + pointB[axis]) / 2);
    return { number: i + 1, relation, a, b, between, status, depth, gap, volume, open, point, bounds };
  });
  const gone = resolved.map(({ relation, a, b }): ReportResolved => {
    return { relation, a: baselinePart(a), b: baselinePart(b), between: a.file !== b.file, status: "resolved" };
  });
  return { parts, pairs: [...clashes, ...gone] };
}
