// Finds the clashes among an assembly's parts with `World.clashes`, and ranks them.
import { type Clash, type ClashOptions, clash, type Vec3, World } from "../index.js";
import type { Assembly, PartId, PlacedPart } from "./assembly.js";
import { type Bounds, boundsOfPoints } from "./measure.js";
import { startProgress } from "./terminal.js";
import { checkPrecision, largestRoundingOf, pairToleranceOf, sizeToleranceOf } from "./tolerance.js";

/** The first four are overlaps. "near" is a gap below the clearance, "touching" a gap or overlap within tolerance. */
export const RELATIONS = ["crossing", "inside", "contains", "same", "near", "touching"] as const;
export type Relation = (typeof RELATIONS)[number];

export interface Finding extends Pick<Clash, "depth" | "distance" | "open"> {
  relation: Relation;
  a: PlacedPart;
  b: PlacedPart;
  pointA: Vec3;
  pointB: Vec3;
  /** The one that this pair was tested with. */
  tolerance: number;
  /** A box round the place to look at. */
  bounds: Bounds;
  /** Of the overlap, where both parts are solids. */
  volume: number | null;
  /** The parts are of different files. */
  between: boolean;
  /** Whether the baseline has this clash. Null without a baseline, and for a pair that only touches. */
  status: "new" | "still" | null;
}

/** A clash of the baseline that is gone. The parts are as the baseline names them. */
export interface ResolvedPair {
  relation: Relation;
  a: PartId;
  b: PartId;
}

export const isOverlap = ({ relation }: Finding): boolean => relation !== "near" && relation !== "touching";
export const smallerSizeOf = (a: PlacedPart, b: PlacedPart): number => Math.min(a.size, b.size);

/** A body's id is its index in `parts`. If the first `movingCount` parts move, only moving-fixed pairs are tested. */
export function worldOf(parts: PlacedPart[], movingCount?: number): World {
  const world = new World();
  for (const [id, { body }] of parts.entries()) {
    if (movingCount === undefined) world.add(body);
    else world.add(body, id < movingCount ? { group: 1, mask: 2 } : { group: 2, mask: 1 });
  }
  return world;
}

async function testPairs(world: World, { parts, pool }: Assembly, options: ClashOptions): Promise<Finding[]> {
  const onProgress = startProgress("Finding clashes");
  const clashes = await (pool?.clashes(world, { ...options, onProgress }) ?? world.clashes(options));
  return clashes.map((found) => {
    const [a, b] = [parts[found.a], parts[found.b]];
    const tolerance = options.tolerance ?? pairToleranceOf(a, b);
    const bounds = boundsOfPoints([found.pointA, found.pointB].flat() as number[]);
    return { ...found, a, b, tolerance, bounds, volume: null, between: a.model !== b.model, status: null } as Finding;
  });
}

/**
 * `World.clashes` has a default for each pair, but knows nothing of the files' digits. Where those raise it, a gap is
 * judged again by its width, and an overlap is tested again. What touches does so under a higher tolerance too.
 */
async function testPairsByDefault(world: World, assembly: Assembly, clearance: number): Promise<Finding[]> {
  for (const part of assembly.parts) checkPrecision(part, part);
  const found = await testPairs(world, assembly, { clearance: Math.max(clearance, largestRoundingOf(assembly.parts)) });
  const draw = startProgress("Allowing for rounding");
  return found.flatMap((first, done): Finding[] => {
    const { a, b, tolerance, distance } = first;
    let finding = first;
    if (first.relation === "near") {
      if (distance > tolerance) return distance < clearance ? [first] : [];
      finding = { ...first, relation: "touching" };
    } else if (isOverlap(first) && tolerance > Math.min(sizeToleranceOf(a), sizeToleranceOf(b))) {
      finding = { ...first, ...clash(a.body, b.body, { tolerance }) } as Finding;
      draw(done + 1, found.length);
    }
    // A large part's rounding may hide all of a small one.
    if (finding.relation === "touching") {
      checkPrecision(a, b);
      checkPrecision(b, a);
    }
    return [finding];
  });
}

/** Overlaps from the deepest, then near pairs from the nearest, then touching ones. Ties keep the files' order. */
export async function findClashes(world: World, assembly: Assembly, options: ClashOptions): Promise<Finding[]> {
  const findings = await (options.tolerance === undefined
    ? testPairsByDefault(world, assembly, options.clearance ?? 0)
    : testPairs(world, assembly, options));
  return [
    ...findings.filter(isOverlap).sort((x, y) => y.depth - x.depth),
    ...findings.filter(({ relation }) => relation === "near").sort((x, y) => x.distance - y.distance),
    ...findings.filter(({ relation }) => relation === "touching"),
  ];
}
