// How far parts can move along a line: the earliest `timeOfClash` of any pair of a moving and a fixed part. It goes
// pair by pair, since the default tolerance depends on the digits of the two files. A time is a fraction of the move.
import { HullShape, select, timeOfClash, timeOfImpact, type Vec3, type World } from "../index.js";
import type { Assembly, PlacedPart } from "./assembly.js";
import { findClashes, isOverlap, worldOf } from "./findings.js";
import { diagonalOf, unionOf, vectorOf } from "./measure.js";
import { startProgress } from "./terminal.js";
import { checkPrecision, largestRoundingOf, pairToleranceOf, sizeToleranceOf } from "./tolerance.js";

const OUTCOMES = { hit: "blocked", initial: "overlapping", undecided: "undecided" } as const;

export interface Stop {
  outcome: (typeof OUTCOMES)[keyof typeof OUTCOMES];
  /** The fraction of the move that is free. */
  time: number;
  moving: PlacedPart;
  fixed: PlacedPart;
  point: Vec3;
  /** Pushes the moving part back. Only for "blocked". */
  normal?: Vec3;
  /** Only for "overlapping". */
  depth?: number;
}

export interface Travel {
  stop: Stop | null;
  /** The two models come within the tolerance somewhere along the path. */
  touches: boolean;
  /** That of the pair that stops it, or else the largest of any pair. */
  tolerance: number;
}

/** The largest default of any pair of a moving and a fixed part. */
function largestDefault({ models, parts }: Assembly): number {
  const bySize = models.map((model) => model.parts.reduce((most, part) => Math.max(most, sizeToleranceOf(part)), 0));
  return Math.max(Math.min(...bySize), largestRoundingOf(parts));
}

/** The bodies that a part's AABB may come within `radius` of on its way. */
function bodiesOnPath(world: World, { bounds: { min, max } }: PlacedPart, by: Vec3, radius: number): Int32Array {
  // Bits 0 to 2 choose a corner, and bit 3 an end of the path.
  const corners = Array.from({ length: 16 }, (_, i) =>
    vectorOf((k) => ((i >> k) & 1 ? max : min)[k] + (i >> 3) * by[k]),
  );
  const path = new HullShape({ positions: corners.flat(), radius });
  const { ids, count } = select(world, path, { mode: "bounds" });
  path.dispose();
  return ids.subarray(0, count);
}

/** Moves the assembly's first model by `move`. The second stands still. */
export async function travel(assembly: Assembly, move: Vec3, given: number | undefined): Promise<Travel> {
  const { parts, models } = assembly;
  const [movingParts, fixedParts] = models.map((model) => model.parts);
  const start = worldOf(parts, movingParts.length);
  const overlap = (await findClashes(start, assembly, { tolerance: given })).find(isOverlap);
  if (overlap) {
    const { a, b, pointB: point, depth, tolerance } = overlap;
    return { stop: { outcome: "overlapping", time: 0, moving: a, fixed: b, point, depth }, touches: true, tolerance };
  }

  // Cut the move to twice the diagonal: the parts have passed by then, and more could round by more than their size.
  const fraction = Math.min(1, (2 * diagonalOf(unionOf(parts.map(({ bounds }) => bounds)))) / Math.hypot(...move));
  const by = vectorOf((axis) => fraction * move[axis]);
  const largest = given ?? largestDefault(assembly);
  const world = worldOf(fixedParts);
  const draw = startProgress("Sweeping");
  const result: Travel = { stop: null, touches: false, tolerance: largest };
  for (const [done, moving] of movingParts.entries()) {
    const { shape, matrix } = moving.body;
    const end = Array.from(matrix, (entry, i) => (i >= 12 && i < 15 ? entry + by[i - 12] : entry));
    const motion = shape.moving(matrix, end);
    const ids = bodiesOnPath(world, moving, by, largest);
    for (const [k, id] of ids.entries()) {
      draw(done + k / ids.length, movingParts.length);
      const fixed = fixedParts[id];
      const tolerance = given ?? pairToleranceOf(moving, fixed);
      const contact = timeOfImpact(motion, fixed.body, { separation: tolerance });
      const soonest = result.stop?.time ?? Infinity;
      // A part can get into a solid through a hole without touching a triangle.
      if (shape.closed && fixed.body.shape.closed && !(contact && fraction * contact.time < soonest)) continue;
      const found = timeOfClash(motion, fixed.body, { tolerance });
      if (contact || found) result.touches = true;
      if (contact && !found && given === undefined) {
        checkPrecision(moving, fixed);
        checkPrecision(fixed, moving);
      }
      if (!found || fraction * found.time >= soonest) continue;
      const outcome = OUTCOMES[found.status];
      const details = { blocked: { normal: found.normal }, overlapping: { depth: tolerance }, undecided: {} }[outcome];
      result.stop = { outcome, time: fraction * found.time, moving, fixed, point: found.point, ...details };
      result.tolerance = tolerance;
    }
  }
  return result;
}
