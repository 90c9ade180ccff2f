// A program that mixes rays and contacts, five kinds of shape, and every form of vector and pose, in a random order.
// An engine's inline caches then see many types, as they do in a game and do not in a loop over one query.
import type { Pose as GivenPose, Vec3Like } from "carom";
import type { Pose } from "./poses.js";
import { randomVector, seededRandom, type Vector } from "./random.js";
import { posePairs, SOLIDS, type Solid } from "./solids.js";

export type MixedSolid =
  Solid | { kind: "sphere"; radius: number } | { kind: "cylinder"; radius: number; halfHeight: number };

export const MIXED_SOLIDS: MixedSolid[] = [
  ...SOLIDS,
  { kind: "sphere", radius: 0.5 },
  { kind: "cylinder", radius: 0.4, halfHeight: 0.4 },
];

/** From any ray's origin, this is past its solid. */
export const MIXED_RAY_LENGTH = 4;

/** Each input comes twice: in the form that suits the peers, and as `given`, in any form that carom takes. */
interface Side {
  solid: number;
  pose: Pose;
  given: GivenPose;
}

/** A ray at `a` if it has one, and otherwise the contacts of `a` and `b`. */
export interface MixedCall {
  a: Side;
  b: Side;
  ray: { origin: Vector; direction: Vector; givenOrigin: Vec3Like; givenDirection: Vec3Like } | undefined;
}

const VECTOR_FORMS: ((vector: Vector) => Vec3Like)[] = [
  (vector) => vector,
  (vector) => Float32Array.from(vector),
  (vector) => Float64Array.from(vector),
  ([x, y, z]) => ({ x, y, z }),
];

const POSE_FORMS: ((pose: Pose) => GivenPose)[] = [
  ({ matrix }) => matrix,
  ({ matrix }) => Float32Array.from(matrix),
  ({ matrix }) => ({ elements: [...matrix] }),
  ({ translation, rotation }) => ({ position: translation, quaternion: rotation }),
  ({ translation: [x, y, z], rotation: q }) => ({
    position: { x, y, z },
    quaternion: { x: q[0], y: q[1], z: q[2], w: q[3] },
  }),
];

/** Half are rays, from 2 away towards the middle of their solid. */
export function mixedCalls(count: number): MixedCall[] {
  const random = seededRandom(17);
  const below = (limit: number): number => Math.floor(random() * limit);
  const side = (pose: Pose): Side => ({
    solid: below(MIXED_SOLIDS.length),
    pose,
    given: POSE_FORMS[below(POSE_FORMS.length)](pose),
  });
  const inAnyForm = (vector: Vector): Vec3Like => VECTOR_FORMS[below(VECTOR_FORMS.length)](vector);
  return posePairs(count).map(([a, b]) => {
    const away = randomVector(random, 2);
    const origin = away.map((x, axis) => x + a.translation[axis]) as Vector;
    const toward = randomVector(random, 0.6 * random()).map((x, axis) => x - away[axis]);
    const direction = toward.map((x) => x / Math.hypot(...toward)) as Vector;
    const ray = { origin, direction, givenOrigin: inAnyForm(origin), givenDirection: inAnyForm(direction) };
    return { a: side(a), b: side(b), ray: random() < 0.5 ? ray : undefined };
  });
}
