import { type Pose, poses, rigidPose } from "./poses.js";
import { randomVector, seededRandom, type Vector } from "./random.js";
import { paths } from "./rays.js";

/** Along y. `halfHeight` is half the length of the inner segment. */
export interface Capsule {
  kind: "capsule";
  radius: number;
  halfHeight: number;
}
export type Solid = Capsule | { kind: "box"; halfExtents: Vector } | { kind: "hull"; positions: Float32Array };

/** A rigid body that goes from one pose to another. */
export type Move = [from: Pose, to: Pose];

/** Points of an ellipsoid, in opposite pairs: Jolt poses a hull by its centre of mass, which is then the origin. */
export function ellipsoidPoints(count: number, semiAxes: Vector): Float32Array {
  const random = seededRandom(11);
  const half = Array.from({ length: count / 2 }, () => randomVector(random, 1).map((x, axis) => x * semiAxes[axis]));
  return Float32Array.from([...half.flat(), ...half.flat().map((x) => -x)]);
}

export const SOLIDS: Solid[] = [
  { kind: "box", halfExtents: [0.5, 0.4, 0.3] },
  { kind: "capsule", radius: 0.35, halfHeight: 0.4 },
  { kind: "hull", positions: ellipsoidPoints(32, [0.7, 0.6, 0.5]) },
];

/** Two poses each, at which the solids are near enough for a broad phase to pair them. Most overlap. */
export function posePairs(count: number): [Pose, Pose][] {
  const all = poses(2 * count, 0.7, 1.1);
  return Array.from({ length: count }, (_, i) => {
    const [a, { rotation, translation }] = [all[2 * i], all[2 * i + 1]];
    return [a, rigidPose(rotation, translation.map((x, axis) => x + a.translation[axis]) as Vector)];
  });
}

/** The paths of the sphere sweeps, each with an orientation of its own that it keeps. */
export function moves(count: number): Move[] {
  const ends = paths(count);
  const endAt = (at: number): Vector => [ends[at], ends[at + 1], ends[at + 2]];
  return poses(count, 0, 0).map(({ rotation }, i) => [
    rigidPose(rotation, endAt(6 * i)),
    rigidPose(rotation, endAt(6 * i + 3)),
  ]);
}
