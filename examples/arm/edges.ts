// Certifies that a straight line in joint space is free at every instant, and not only at samples. This is the adaptive
// bisection of Schwarzer, Saha and Latombe, "Exact collision checking of robot paths" (2002):
//
// 1. Bound the speed at which any tested pair can close in, as t goes from 0 to 1.
// 2. Measure the least gap at both ends of a span. If that speed cannot use up those gaps, the span is free.
// 3. Halve the other spans. One `distanceBatch` measures all their midpoints.
import { HullShape, type World } from "carom";
import { type Body, bodyMatrices, type Configuration, createWorld, type Robot } from "./robot.js";

export const interpolate = (from: Configuration, to: Configuration, t: number): Configuration =>
  from.map((angle, j) => angle + t * (to[j] - angle));

/**
 * For each angle, how far a point of the body can be from that joint's origin, or 0 if the joint does not move it.
 * Turns keep lengths, so that is at most the farthest vertex from its link's origin, plus the offsets of the joints between.
 */
function leverArms({ joints }: Robot, { link, origin: m, positions }: Body): number[] {
  let reach = 0;
  for (let at = 0; at < positions.length; at += 3) {
    const [x, y, z] = positions.subarray(at, at + 3);
    reach = Math.max(reach, Math.hypot(...[0, 1, 2].map((k) => m[k] * x + m[4 + k] * y + m[8 + k] * z + m[12 + k])));
  }
  const arms: number[] = [];
  let current = link;
  for (const { parent, child, origin, limits } of [...joints].reverse()) {
    if (limits) arms.unshift(child === current ? reach : 0);
    if (child !== current) continue;
    reach += Math.hypot(origin[12], origin[13], origin[14]);
    current = parent;
  }
  return arms;
}

/**
 * Gives a function that bounds how much the gap of any tested pair can change along a line in joint space.
 *
 * A joint that turns by an angle moves a point by at most that angle times its lever arm, and the joints' velocities add up.
 * A gap changes by no more than the points move. A joint that carries both bodies of a pair does not change their gap,
 * and each other joint moves only one of them.
 */
export function motionBound(robot: Robot): (from: Configuration, to: Configuration) => number {
  const toObstacles = robot.bodies.map((body) => leverArms(robot, body));
  const toEachOther = robot.pairs.map(([a, b]) =>
    toObstacles[a].map((arm, j) => (arm > 0 && toObstacles[b][j] > 0 ? 0 : arm + toObstacles[b][j])),
  );
  const all = [...toObstacles, ...toEachOther];
  return (from, to) =>
    Math.max(...all.map((arms) => arms.reduce((sum, arm, j) => sum + arm * Math.abs(to[j] - from[j]), 0)));
}

interface Sample {
  t: number;
  gap: number;
}

/** It tests each body's convex hull, which holds the body. */
export class EdgeChecker {
  /** How many configurations have been measured. */
  samples = 0;
  readonly robot: Robot;
  private readonly clearance: number;
  private readonly world: World;
  private readonly ids: number[];
  private readonly bound: ReturnType<typeof motionBound>;

  /** `clearance` is the gap that every pair keeps. It must be far above the rounding error of a distance. */
  constructor(robot: Robot, clearance: number) {
    if (!(clearance > 0)) throw new RangeError(`clearance must be above 0, not ${clearance}`);
    this.robot = robot;
    this.clearance = clearance;
    this.world = createWorld(robot, ({ positions }) => new HullShape({ positions }));
    this.ids = [...robot.bodies.keys()];
    this.bound = motionBound(robot);
  }

  /**
   * True only if the whole edge keeps the clearance, and false only if it comes within twice that somewhere. The slack
   * ends the bisection: between samples that pass, a span is free once its motion is at most twice the clearance.
   */
  isFree(from: Configuration, to: Configuration): boolean {
    const speed = this.bound(from, to);
    // The gap falls from both ends at that speed at most, so it is nowhere below the crossing of those two lines.
    const leastGap = (start: Sample, end: Sample): number => (start.gap + end.gap - speed * (end.t - start.t)) / 2;

    const ends = this.measure(from, to, [0, 1]);
    if (!ends) return false;
    let spans = [ends];
    for (;;) {
      const open = spans.filter(([start, end]) => leastGap(start, end) < this.clearance);
      if (open.length === 0) return true;
      const times = open.map(([start, end]) => (start.t + end.t) / 2);
      const middles = this.measure(from, to, times);
      if (!middles) return false;
      spans = open.flatMap(([start, end], i) => [
        [start, middles[i]],
        [middles[i], end],
      ]);
    }
  }

  dispose(): void {
    this.world.dispose();
  }

  /** Gives null if any gap is too small. */
  private measure(from: Configuration, to: Configuration, times: number[]): Sample[] | null {
    this.samples += times.length;
    const configurations = times.map((t) => interpolate(from, to, t));
    const { distance } = this.world.distanceBatch(this.ids, bodyMatrices(this.robot, configurations));
    return distance.some((gap) => gap < 2 * this.clearance) ? null : times.map((t, i) => ({ t, gap: distance[i] }));
  }
}
