// How far parts can move along a line. `timeOfImpact` stops at any touch, and parts from CAD start flush and slide, so
// a pair that touches is swept again with one of the two shrunk. That is still a continuous test, with no steps to skip
// a thin wall. A time is a fraction of the move, from 0 to 1. An overlap up to the tolerance counts as sliding.
import { distance, type Impact, MeshShape, type Numbers, timeOfImpact, type Vec3 } from "../index.js";
import type { Assembly, PlacedPart } from "./assembly.js";
import { findClashes, isOverlap, worldOf } from "./findings.js";
import { coordinateBoundOf, diagonalOf, dot, unionOf, vectorOf } from "./measure.js";
import { type Shrunk, shrink } from "./shrink.js";
import { startProgress } from "./terminal.js";
import { checkPrecision, largestRoundingOf, roundingOf, SIZE_FRACTION } from "./tolerance.js";

/** Relative f64 error, with room for posing and for the band in which `timeOfImpact` may call a near miss a hit. */
const F64_ERROR = 2 ** -40;

type ShrunkPart = Pick<Shrunk, "retreat"> & { shape: MeshShape };
type SlidingTest = (moving: PlacedPart, fixed: PlacedPart, contact: Impact) => Stop | null;

export interface Stop {
  outcome: "blocked" | "overlapping" | "undecided";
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
}

/** `SIZE_FRACTION` of the smaller model, or the files' rounding if that is more. Throws if they are too coarse. */
export function defaultTolerance({ models, parts }: Assembly): number {
  const size = Math.min(...models.map(({ parts }) => diagonalOf(unionOf(parts.map(({ bounds }) => bounds)))));
  // One tolerance serves all pairs, so the coarsest part must suit the smallest.
  checkPrecision(
    parts.reduce((a, b) => (roundingOf(b) > roundingOf(a) ? b : a)),
    parts.reduce((a, b) => (b.size < a.size ? b : a)),
  );
  return Math.max(SIZE_FRACTION * size, largestRoundingOf(parts));
}

function movedBy(matrix: Numbers, by: Vec3): number[] {
  return Array.from(matrix, (entry, i) => (i >= 12 && i < 15 ? entry + by[i - 12] : entry));
}

/**
 * The parts to try shrinking, each with the side that its surface moves to: 1 inwards, -1 outwards. Solids come first,
 * since they have a sure inside, and fewer triangles are quicker. Of two surfaces, the one with more triangles is
 * likelier to enclose something. Either side of a surface may face away from the other part, so both are tried.
 */
function shrinkingOrder(pair: PlacedPart[]): [PlacedPart, number][] {
  pair.sort((a, b) => a.body.shape.triangleCount - b.body.shape.triangleCount);
  const solids = pair.filter(({ body }) => body.shape.solid);
  const surfaces = pair.filter(({ body }) => !body.shape.solid).reverse();
  const towards = (parts: PlacedPart[], side: number): [PlacedPart, number][] => parts.map((part) => [part, side]);
  return [...towards(solids, 1), ...towards(surfaces, 1), ...towards(surfaces, -1)];
}

/** Makes the function that tells where a pair that touches at `contact` goes deeper than `depth`, if anywhere. */
function slidingTest(by: Vec3, depth: number): SlidingTest {
  const cache = [new Map<PlacedPart, ShrunkPart>(), new Map<PlacedPart, ShrunkPart>()];
  const shrunkFor = (part: PlacedPart, side: number): ShrunkPart => {
    const known = cache[Number(side < 0)];
    if (!known.has(part)) {
      const mesh = shrink(part, side * depth);
      known.set(part, { retreat: mesh.retreat, shape: new MeshShape(mesh) });
    }
    return known.get(part) as ShrunkPart;
  };

  return (moving, fixed, contact) => {
    for (const [part, side] of shrinkingOrder([moving, fixed])) {
      const inner = shrunkFor(part, side);
      const [a, b] = [moving, fixed].map((each) => (each === part ? inner.shape.at({}) : each.body));
      // The rim of a surface, or of a hole in a solid, does not move inwards, and may be clear only by rounding.
      if (!part.body.shape.closed && distance(a, b, { maxDistance: depth / 4 })) continue;
      const impact = timeOfImpact(a.shape.moving(a.matrix, movedBy(a.matrix, by)), b, { tolerance: depth / 1024 });
      if (!impact) return null;
      // The shrunk copy touches from the start too, which decides nothing.
      if (impact.status === "initial") continue;
      // The part hits sooner than its shrunk copy: by the retreat (how far the face moved in) over the closing speed.
      const { normal } = impact;
      const away = vectorOf((axis) => -normal[axis]);
      const retreat =
        part === moving ? inner.retreat(impact.a.triangle, normal) : inner.retreat(impact.b.triangle, away);
      const timeAhead = retreat > 0 && dot(by, away) > 0 ? retreat / dot(by, away) : 0;
      const time = Math.max(impact.time - timeAhead, contact.time);
      const point = part === moving ? impact.point : vectorOf((axis) => impact.point[axis] + retreat * normal[axis]);
      if (impact.status === "hit") return { outcome: "blocked", time, moving, fixed, point, normal };
      return { outcome: "undecided", time, moving, fixed, point };
    }
    return { outcome: "undecided", time: contact.time, moving, fixed, point: contact.point };
  };
}

/** Moves the assembly's first model by `move`. The second stands still. */
export async function travel(assembly: Assembly, move: Vec3, minTolerance: number): Promise<Travel> {
  const { parts } = assembly;
  const moving = assembly.models[0].parts;
  const whole = unionOf(parts.map(({ bounds }) => bounds));
  // Cut the move to twice the diagonal: the parts have passed by then, and more could round by more than their size.
  const fraction = Math.min(1, (2 * diagonalOf(whole)) / Math.hypot(...move));
  const by = vectorOf((axis) => fraction * move[axis]);
  const tolerance = Math.max(minTolerance, F64_ERROR * (coordinateBoundOf(whole) + Math.hypot(...by)));
  const world = worldOf(parts, moving.length);
  const overlap = (await findClashes(world, assembly, { tolerance })).find(isOverlap);
  if (overlap) {
    const { a, b, pointB: point, depth } = overlap;
    return { stop: { outcome: "overlapping", time: 0, moving: a, fixed: b, point, depth }, touches: true };
  }

  const draw = startProgress("Sweeping");
  const ends = moving.flatMap(({ body }) => movedBy(body.matrix, by));
  const contacts = world.predict([...moving.keys()], ends, { separation: tolerance });
  // An overlap of up to twice the tolerance may have passed as touching.
  const testSliding = slidingTest(by, 2 * tolerance);
  let stop: Stop | null = null;
  for (const [done, contact] of contacts.entries()) {
    if (stop && contact.time >= stop.time) break;
    const found = testSliding(parts[contact.a.body], parts[contact.b.body], contact);
    if (found && (!stop || found.time < stop.time)) stop = found;
    draw(done + 1, contacts.length);
  }
  return { stop: stop && { ...stop, time: fraction * stop.time }, touches: contacts.length > 0 };
}
