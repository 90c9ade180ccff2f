// `carom inspect`: what is in a file, and what is wrong with it.
import { type MeshShape, selfIntersections } from "../index.js";
import { type CommonOptions, loadAssembly, type ModelFile, type PartId } from "./assembly.js";
import { counted, formatCount, formatPoint } from "./format.js";
import { describeFrame } from "./frame.js";
import { type Bounds, countDegenerate, diagonalOf, type Geometry, unionOf } from "./measure.js";
import { printJson, printLines, printWarnings, tabulate } from "./terminal.js";
import { mapWithProgress } from "./workers.js";

/** Counting stops here for each part, since n copies of one triangle make n² / 2 intersecting pairs. */
const MAX_SELF_INTERSECTIONS = 1_000_000;

interface MeshCheck {
  triangles: number;
  closed: boolean;
  solid: boolean;
  degenerateTriangles: number;
  selfIntersections: number;
  /** There are more self-intersections than were counted. */
  truncated: boolean;
}

interface FileReport extends MeshCheck {
  file: string;
  /** Those of a point cloud. It is 0 for any other file. */
  points: number;
  bounds: Bounds | null;
  parts: (MeshCheck & Omit<PartId, "file"> & { bounds: Bounds })[];
}

function isFlawed({ solid, degenerateTriangles, selfIntersections }: MeshCheck): boolean {
  return !solid || degenerateTriangles > 0 || selfIntersections > 0;
}

function reportOn(model: ModelFile, checks: Map<Geometry, MeshCheck>): FileReport {
  const parts = model.parts.map(({ id: { file: _, ...identity }, geometry, bounds }) => ({
    ...identity,
    ...(checks.get(geometry) as MeshCheck),
    bounds,
  }));
  const sum = (field: keyof MeshCheck): number => parts.reduce((total, part) => total + Number(part[field]), 0);
  return {
    file: model.file,
    points: model.cloud?.count ?? 0,
    triangles: sum("triangles"),
    closed: !model.cloud && sum("closed") === parts.length,
    solid: !model.cloud && sum("solid") === parts.length,
    degenerateTriangles: sum("degenerateTriangles"),
    selfIntersections: sum("selfIntersections"),
    truncated: sum("truncated") > 0,
    bounds: parts.length > 0 ? unionOf(parts.map(({ bounds }) => bounds)) : (model.cloud?.bounds ?? null),
    parts,
  };
}

function describe({ file, points, triangles, bounds, parts }: FileReport, model: ModelFile): string[] {
  const title = `${file}: ${counted(parts.length, "part")}, ${counted(triangles, "triangle")}`;
  if (!bounds) return [title];
  const [min, max] = [bounds.min, bounds.max].map((corner) => formatPoint(corner, diagonalOf(bounds)));
  const span = `Bounds: (${min}) to (${max})`;
  if (points > 0) {
    const size = formatPoint(
      bounds.max.map((most, axis) => most - bounds.min[axis]),
      diagonalOf(bounds),
    );
    return [`${file}: a cloud of ${counted(points, "point")}`, span, `Size: (${size})`];
  }
  const rows = parts.map((part, i) => [
    model.parts[i].label,
    formatCount(part.triangles),
    part.solid ? "yes" : "no",
    formatCount(part.degenerateTriangles),
    formatCount(part.selfIntersections) + (part.truncated ? "+" : ""),
  ]);
  const flawed = parts.filter(isFlawed).length;
  return [
    title,
    span,
    "",
    ...tabulate([["Part", "Triangles", "Solid", "Degenerate", "Self-intersections"], ...rows], [1, 3, 4]),
    "",
    flawed > 0 ? `Flaws in ${counted(flawed, "part")}.` : "No flaws.",
  ];
}

export async function runInspect(files: string[], options: CommonOptions): Promise<boolean> {
  const { models, parts, frame, warnings, pool } = await loadAssembly(files, options, true);
  const shapes = new Map(parts.map(({ geometry, body }) => [geometry, body.shape]));
  const checks = await mapWithProgress("Inspecting", pool, [...shapes.keys()], async (geometry, onProgress) => {
    const shape = shapes.get(geometry) as MeshShape;
    const limit = MAX_SELF_INTERSECTIONS;
    const search = pool?.selfIntersections(shape, { limit, onProgress }) ?? selfIntersections(shape, { limit });
    const { triangleCount: triangles, closed, solid } = shape;
    const degenerateTriangles = countDegenerate(shape);
    const { count, truncated } = await search;
    return { triangles, closed, solid, degenerateTriangles, selfIntersections: count, truncated };
  });

  const reports = models.map((model) => reportOn(model, checks));
  printWarnings(warnings);
  if (options.json) printJson({ files: reports, unit: frame.unit ?? null, up: frame.up ?? null, warnings });
  else
    printLines([
      ...reports.flatMap((report, i) => ["", ...describe(report, models[i])]).slice(1),
      ...describeFrame(frame),
    ]);
  return reports.some(({ parts }) => parts.some(isFlawed));
}
