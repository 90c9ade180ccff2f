// The pairs that the HTML report lists, with their parts and files. The page is passed on, so it names no folder.
import { win32 } from "node:path";
import type { Assembly, PartId, PlacedPart } from "./assembly.js";
import { type Finding, isOverlap, type ResolvedPair } from "./findings.js";
import { vectorOf } from "./measure.js";
import type { Report, ReportClash, ReportFile, ReportPart, ReportResolved } from "./viewer/report.js";

/** Splits at either slash, since a baseline may have been written on another system. */
const fileNameOf = (path: string): string => win32.basename(path);

/** Files of the same name are told apart by their numbers in the page's list of files. */
function nameInText(path: string, paths: string[]): string {
  const isShared = paths.some((other) => other !== path && fileNameOf(other) === fileNameOf(path));
  return fileNameOf(path) + (isShared ? ` (file ${paths.indexOf(path) + 1})` : "");
}

export function withoutFolders(texts: string[], { models }: Assembly): string[] {
  const paths = models.map(({ file }) => file);
  // The longest first, since one path may be the end of another.
  const inFolders = paths.filter((path) => path !== fileNameOf(path)).sort((x, y) => y.length - x.length);
  const names = inFolders.map((path) => nameInText(path, paths));
  return texts.map((text) => inFolders.reduce((rest, path, i) => rest.split(path).join(names[i]), text));
}

/** Only the parts that some pair has are listed. */
export function packPairs(
  { models, parts: placed }: Assembly,
  findings: Finding[],
  resolved: ResolvedPair[],
): Pick<Report, "files" | "parts" | "pairs"> {
  const paths = models.map(({ file }) => file);
  const files = paths.map((path): ReportFile => ({ name: fileNameOf(path), isOfBaseline: false }));
  const parts: ReportPart[] = [];
  const indices = new Map<PlacedPart | string, number>();
  const bodies = new Map(placed.map((part, body) => [part, body]));

  function indexOf(key: PlacedPart | string, describe: () => ReportPart): number {
    if (!indices.has(key)) indices.set(key, parts.push(describe()) - 1);
    return indices.get(key) as number;
  }

  function currentPart(part: PlacedPart): number {
    const { id, type, path } = part.id;
    const { label: name, model: file, storey } = part;
    return indexOf(part, () => ({ name, file, id, type, path, storey, body: bodies.get(part) as number }));
  }

  /** The file at that path, or else the only one of that name, or else one more in the list. */
  function baselineFile(path: string): number {
    if (paths.includes(path)) return paths.indexOf(path);
    const name = fileNameOf(path);
    const namesakes = [...models.keys()].filter((i) => files[i].name === name);
    if (namesakes.length === 1) return namesakes[0];
    files.push({ name, isOfBaseline: true });
    return paths.push(path) - 1;
  }

  // A part of the baseline that is still there is listed as that part, so that all its pairs are in one group.
  const keyOf = (file: number, { id, name }: PartId): string => `${file} ${id ?? name}`;
  const unique = new Map<string, PlacedPart | null>();
  for (const part of resolved.length > 0 ? placed : []) {
    const key = keyOf(part.model, part.id);
    unique.set(key, unique.has(key) ? null : part);
  }

  function baselinePart(part: PartId): number {
    const { index, name, id, type, path } = part;
    const file = baselineFile(part.file);
    const current = unique.get(keyOf(file, part));
    if (current) return currentPart(current);
    const describe = (): ReportPart => ({
      name: name || `part #${index}`,
      file,
      id,
      type,
      path,
      storey: null,
      body: -1,
    });
    return indexOf(`${file} ${index}`, describe);
  }

  const clashes = findings.map((finding, i): ReportClash => {
    const { relation, depth, distance, volume, open, between, status, bounds, pointA, pointB } = finding;
    const [a, b] = [currentPart(finding.a), currentPart(finding.b)];
    const point = vectorOf((axis) => (pointA[axis] + pointB[axis]) / 2);
    const measures = isOverlap(finding) ? { depth, gap: null } : { depth: null, gap: distance };
    return { number: i + 1, relation, a, b, between, status, ...measures, volume, open, point, bounds };
  });
  const gone = resolved.map(({ relation, a, b }): ReportResolved => {
    return { relation, a: baselinePart(a), b: baselinePart(b), between: a.file !== b.file, status: "resolved" };
  });
  return { files, parts, pairs: [...clashes, ...gone] };
}
