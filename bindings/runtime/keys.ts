// Finds misspelt keys in options, poses and the data of shapes. A key is a mistake if it is a near spelling of a key
// that the call reads but finds absent, or another library's name for it. A key that is valid in any call is never a
// mistake, and all others are passed over, so one object can serve many calls.
import { Space } from "#kernels";
import { CaromError } from "./error.js";

const NAMES_3D = {
  position: ["pos", "translation", "translate", "location", "origin", "center", "centre"],
  quaternion: ["quat", "rot", "rotation", "rotationQuaternion", "orientation", "euler", "eulerAngles"],
  scale: ["scaling", "localScale"],
  elements: ["matrixWorld", "worldMatrix", "transform"],
  minDistance: ["near", "minDist", "tMin", "minThreshold"],
  maxDistance: ["far", "maxDist", "tMax", "maxToi", "maxTimeOfImpact", "maxLength", "maxThreshold"],
  side: ["skipBackfaces", "backfaceCulling", "backFaceMode"],
  mask: [
    "collisionMask",
    "collisionFilterMask",
    "filterMask",
    "filterGroups",
    "filterCollisionMask",
    "collideWith",
    "layerMask",
  ],
  group: ["category", "collisionGroup", "collisionGroups", "collisionFilterGroup", "membership", "objectLayer"],
  exclude: ["ignore", "ignoreBody", "excludeCollider", "filterExcludeCollider", "filterExcludeRigidBody"],
  limit: ["maxHits", "maxResults", "maxCount"],
  tolerance: ["tol", "eps", "epsilon"],
  rule: ["fillRule"],
  up: ["upVector", "upDirection"],
  skin: ["skinWidth", "characterPadding"],
  maxSlope: ["slopeLimit", "maxSlopeAngle", "maxSlopeClimbAngle", "maxSlopeCosine"],
  stepHeight: ["stepOffset", "maxStepHeight", "autostep"],
  snapDistance: ["snapToGround", "snapToGroundDistance"],
  indices: ["index", "indexes", "faces", "triangles", "cells", "triVerts"],
  radius: ["convexRadius", "borderRadius"],
  volume: ["boundingVolume"],
  maxParts: ["maxHulls", "maxConvexHulls"],
  threads: ["workers", "numThreads", "threadCount", "maxWorkers", "concurrency"],
  signal: ["abortSignal"],
  onProgress: ["progress"],
  filter: ["predicate"],
  resolve: ["resolver"],
  encoding: ["charset"],
  fixed: ["static", "isStatic"],
};

/** What other libraries call carom's keys. */
const OTHER_NAMES: Record<string, string[] | undefined> =
  Space.Dimensions < 3 ? { position: ["pos"], maxDistance: ["far"] } : NAMES_3D;

type Words<List extends string> = List extends `${infer First} ${infer Rest}` ? First | Words<Rest> : List;
/** Keys of `T`, separated by spaces. It is `never` if one of them is not in `T`. */
export type KeyList<T, List extends string> = List & (Words<List> extends keyof T ? unknown : never);
/** Only the listed keys, so that no option can be read without being checked. */
export type Listed<T, List extends string> = Partial<Pick<T, Words<List> & keyof T>>;

interface Verdicts {
  /** For each key seen: the key that it may be a mistake for, or "". */
  meant: Map<string, string>;
  /** The sound key that was last seen at each place in an object. Comparing with it is quicker than the map. */
  recent: string[];
}

const MAX_REMEMBERED = 1000;
/** By list of keys. */
const verdicts: Record<string, Verdicts> = {};
/** The verdict on one of `POSE_KEYS` in options, which is a mistake if there are no others. */
const POSE = "(pose)";
const POSE_KEYS = ["position", "translation", "quaternion", "rotation", "scale", "elements", "matrix"];

/** The error for a key that stands in place of another. */
export function wrongKey(name: string, found: string, meant: string): CaromError {
  return new CaromError("INVALID_INPUT", `${name} has \`${found}\` but no \`${meant}\``);
}

/** Throws if a key of `value` is a mistake for one of `keys`. Once it has seen a key, it allocates nothing for it. */
export function checkKeys<T extends object, List extends string>(name: string, value: T, keys: KeyList<T, List>): void {
  // biome-ignore lint/suspicious/noAssignInExpressions: a second look-up would slow every call with options
  const known = (verdicts[keys] ??= { meant: new Map(), recent: [] });
  let place = 0;
  for (const key in value) {
    if (key === known.recent[place++]) continue;
    const meant = known.meant.get(key) ?? judge(keys, key);
    // Objects with ever new keys must not fill the memory.
    if (known.meant.size < MAX_REMEMBERED) known.meant.set(key, meant);
    if (!meant && place < MAX_REMEMBERED) known.recent[place - 1] = key;
    // An instance of a class, such as a three.js `Raycaster`, has its keys for reasons of its own.
    if (meant && value[meant as keyof T] === undefined && (name !== "options" || isPlain(value))) {
      // A number under `index` or `triangles` is a place in a list, or a count. `index: null` is three.js's soup.
      if (Space.Dimensions > 2 && meant === "indices" && Object(value[key]) !== value[key]) continue;
      if (Space.Dimensions < 3 || meant !== POSE) throw wrongKey(name, key, meant);
      if (Object.keys(value).every((other) => POSE_KEYS.includes(other))) checkNoPose(value);
    }
  }
}

function judge(keys: string, key: string): string {
  const isMistakeFor = (known: string): boolean =>
    OTHER_NAMES[known]?.includes(key) ||
    // The two start alike, and differ only in case, or by two neighbouring letters swapped.
    /^(\w+)(.?)(.?)(\w*) \1\3\2\4$/i.test(`${known} ${key}`) ||
    // Or one letter is added, dropped or changed. Short words have neighbours that are words too (mask and mass, fixed
    // and fired), so two of four or of five letters each do not count. Nor do carom's own keys.
    (/^(\w+).?(\w*) \1.?\2$/i.test(`${known} ${key}`) &&
      (known.length + key.length > 10 || known.length + key.length === 9) &&
      key !== "side" &&
      (Space.Dimensions < 3 || (key !== "slide" && key !== "offsets")));
  let meant = (!keys.split(" ").includes(key) && keys.split(" ").find(isMistakeFor)) || "";
  // Poses read `scale`. A body's options have a rule of their own, since they may be its pose too.
  if (Space.Dimensions > 2 && POSE_KEYS.includes(key) && !/scale|group|stride/.test(keys)) meant = POSE;
  return meant;
}

/** Also for an object from another realm, such as an iframe. */
function isPlain(value: object): boolean {
  return value.constructor?.name === "Object";
}

/** Throws if options that would be the only place for a pose hold one. */
export function checkNoPose(options: object): void {
  if (
    Space.Dimensions < 3
      ? "position" in options && isPlain(options)
      : // A model's part has `positions` and a `matrix`.
        "elements" in options ||
        (isPlain(options) && !("positions" in options) && POSE_KEYS.some((key) => key in options))
  ) {
    throw new CaromError("INVALID_INPUT", "options has a pose: use shape.at(pose)");
  }
}
