// Finds the clashes among an assembly's parts with `World.clashes`, and ranks them.
import { type Clash, type ClashOptions, clash, type Vec3, World } from "../index.js";
import type { Assembly, PartId, PlacedPart } from "./assembly.js";
import type { Bounds } from "./measure.js";
import { startProgress } from "./terminal.js";
import { checkPrecision, largestRoundingOf, pairToleranceOf, sizeToleranceOf } from "./tolerance.js";
import { clashesOf, prepareClashes } from "./workers.js";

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
  /** The GUID of its BCF topic. Null for a pair that only touches. */
  topic: string | null;
}

interface FindingOptions extends ClashOptions {
  /** Test only pairs of parts from different files. */
  between?: boolean;
}

/** A clash of the baseline that is gone. The parts are as the baseline names them. */
export interface ResolvedPair {
  relation: Relation;
  a: PartId;
  b: PartId;
}

export const isOverlap = ({ relation }: Finding): boolean => relation !== "near" && relation !== "touching";
export const areSolids = ({ a, b }: Finding): boolean => a.body.shape.solid && b.body.shape.solid;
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

/** The `between` of each search. Each file's parts against those of all later files covers each pair once. */
function roundsOf({ models, parts }: Assembly, isBetweenFiles?: boolean): ([Int32Array, Int32Array] | undefined)[] {
  if (!isBetweenFiles) return [undefined];
  const ids = Int32Array.from(parts.keys());
  let end = 0;
  return models.slice(0, -1).map(({ parts: own }) => {
    end += own.length;
    return [ids.subarray(end - own.length, end), ids.subarray(end)];
  });
}

async function testPairs(world: World, assembly: Assembly, options: FindingOptions): Promise<Finding[]> {
  const { parts, pool } = assembly;
  const { tolerance, clearance } = options;
  const rounds = [...roundsOf(assembly, options.between)];
  prepareClashes(parts.map(({ body }) => body.shape));
  const draw = startProgress("Finding clashes");
  const findings: Finding[] = [];
  for (const [round, between] of rounds.entries()) {
    const onProgress = (done: number, total: number): void => draw(round + done / (total || 1), rounds.length);
    const query = { tolerance, clearance, between };
    for (const found of await clashesOf(world, pool, query, onProgress)) {
      const [a, b] = [parts[found.a], parts[found.b]];
      const added = { tolerance: tolerance ?? pairToleranceOf(a, b), between: a.model !== b.model };
      // V8 gives each object that starts with a spread and then grows a hidden class of its own, of 400 bytes.
      findings.push({ volume: null, status: null, topic: null, ...found, a, b, ...added } as Finding);
    }
    onProgress(1, 1);
  }
  return findings;
}

/**
 * `World.clashes` has a default for each pair, but knows nothing of the files' digits. Where those raise it, a gap is
 * judged again by its width, and an overlap is tested again. What touches does so under a higher tolerance too.
 */
async function testPairsByDefault(world: World, assembly: Assembly, options: FindingOptions): Promise<Finding[]> {
  const { clearance = 0, between } = options;
  for (const part of assembly.parts) checkPrecision(part, part);
  const found = await testPairs(world, assembly, {
    between,
    clearance: Math.max(clearance, largestRoundingOf(assembly.parts)),
  });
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
export async function findClashes(world: World, assembly: Assembly, options: FindingOptions): Promise<Finding[]> {
  const findings = await (options.tolerance === undefined
    ? testPairsByDefault(world, assembly, options)
    : testPairs(world, assembly, options));
  return [
    ...findings.filter(isOverlap).sort((x, y) => y.depth - x.depth),
    ...findings.filter(({ relation }) => relation === "near").sort((x, y) => x.distance - y.distance),
    ...findings.filter(({ relation }) => relation === "touching"),
  ];
}
