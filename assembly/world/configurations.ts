// The kernels of `World.intersectsBatch`, `firstIntersection` and `distanceBatch`. A configuration is a pose for each of
// the `listed` bodies in `slots`. The world's query filter must exclude those bodies. listed-bodies.ts has the method.

import { add2, dot2, greatest2, high2, low2, max2 } from "../math/lanes";
import { Matrix } from "../math/matrix";
import { maxAbs } from "../math/scalar";
import { vectorAt } from "../math/vector";
import { LAST_ENTRY_TOLERANCE, MAX_COORDINATE, UNIFORM_TOLERANCE } from "../memory/limits";
import { FILTER_BYTES } from "../memory/records";
import { NOT_FOUND } from "../memory/results";
import { rewind, scratchMark } from "../memory/scratch";
import { PairSet, pairSetBytes } from "../scene/pair-set";
import { poseAt, slotAt, World } from "../scene/world";
import { posedCoordinateBound } from "../shape/shape";
import { takeListedBodies } from "./listed-bodies";
import { ANY_PAIR, LOWEST_PAIR, NEAREST_PAIR, NO_PAIR } from "./pair-search";

/** A linear part whose squares sum to between this and its inverse is checked without underflow or overflow. */
const MIN_SQUARED_NORM: f64 = 1e-60;
/** Such a linear part keeps a shape within this size inside half the range of coordinates. */
const MODEST_SIZE: f64 = 1e29;
/** A determinant's terms are below the norm cubed. At over 1e-13 of that, it is far above its rounding. This is squared. */
const MIN_SQUARED_VOLUME: f64 = 1e-26;

/** The sum of the squares of the two numbers at byte `at` of a pose's first three columns. @inline */
function squaresAt(pose: usize, at: usize): v128 {
  const a = v128.load(pose + at);
  const b = v128.load(pose + at, 32);
  const c = v128.load(pose + at, 64);
  return dot2(a, b, c, a, b, c);
}

/** Whether a pose is surely affine, invertible and of modest size. A NaN fails a comparison. @inline */
function isClearlyAffine(pose: Matrix): bool {
  const a = pose.column(0);
  const b = pose.column(1);
  const c = pose.column(2);
  const t = pose.translation;
  const address = changetype<usize>(pose);
  const squares = squaresAt(address, 0);
  const norm = low2(add2(squares, squaresAt(address, 16))) + high2(squares);
  const volume = a.dotXyz(b.y * c.z - b.z * c.y, b.z * c.x - b.x * c.z, b.x * c.y - b.y * c.x);
  // The bits of the last row's first three numbers, less their signs.
  const lastRow = (load<u64>(address, 24) | load<u64>(address, 56) | load<u64>(address, 88)) << 1;
  return (
    lastRow === 0 &&
    abs(pose.at(3, 3) - 1) <= LAST_ENTRY_TOLERANCE &&
    abs(t.x) + abs(t.y) + abs(t.z) <= MAX_COORDINATE / 2 &&
    norm > MIN_SQUARED_NORM &&
    norm < 1 / MIN_SQUARED_NORM &&
    volume * volume > MIN_SQUARED_VOLUME * norm * (norm * norm)
  );
}

/** The bindings' own test, for a pose that `isClearlyAffine`. */
function hasUniformScale(pose: Matrix): bool {
  const a = pose.column(0);
  const b = pose.column(1);
  const c = pose.column(2);
  const tolerance = UNIFORM_TOLERANCE * a.dot(a);
  const inequality = maxAbs(a.dot(a) - b.dot(b), b.dot(b) - c.dot(c), c.dot(c) - a.dot(a));
  return inequality <= 2 * tolerance && maxAbs(a.dot(b), a.dot(c), b.dot(c)) <= tolerance;
}

/**
 * The index of the first pose from `first` up to `end` that may be invalid or take its body out of range, or NOT_FOUND.
 * The bindings decide on it. `rounds` has a byte for each listed body, which is 1 if it needs a uniform scale.
 */
export function findDoubtfulPose(
  world: World,
  slots: usize,
  rounds: usize,
  listed: u32,
  poses: usize,
  first: u32,
  end: u32,
): i32 {
  for (let index = first, i = first % listed; index < end; index++, i = i + 1 < listed ? i + 1 : 0) {
    const pose = poseAt(poses, index);
    if (!isClearlyAffine(pose) || (load<bool>(rounds + i) && !hasUniformScale(pose))) return index;
    const shape = world.body(slotAt(slots, i)).shape;
    const bounds = changetype<usize>(shape);
    const sizes = max2(
      max2(f64x2.abs(v128.load(bounds)), f64x2.abs(v128.load(bounds, 16))),
      f64x2.abs(v128.load(bounds, 32)),
    );
    if (greatest2(sizes) > MODEST_SIZE && posedCoordinateBound(shape, pose) > MAX_COORDINATE) return index;
  }
  return NOT_FOUND;
}

/** Writes a byte for each configuration. */
export function intersectConfigurations(
  world: World,
  slots: usize,
  listed: u32,
  poses: usize,
  count: u32,
  margin: f64,
  workspace: usize,
  out: usize,
): void {
  const mark = scratchMark();
  const bodies = takeListedBodies(world, slots, listed, workspace);
  for (let i: u32 = 0; i < count; i++) store<bool>(out + i, bodies.find(poses, i, ANY_PAIR, margin) !== NO_PAIR);
  rewind(mark);
}

/** Returns the first configuration with a pair, or NOT_FOUND, and writes the ids of its lowest pair as two i32. */
export function findFirstConfiguration(
  world: World,
  slots: usize,
  listed: u32,
  poses: usize,
  count: u32,
  margin: f64,
  workspace: usize,
  out: usize,
): i32 {
  const mark = scratchMark();
  const bodies = takeListedBodies(world, slots, listed, workspace);
  let key = NO_PAIR;
  let index: u32 = 0;
  while (index < count && key === NO_PAIR) key = bodies.find(poses, index++, LOWEST_PAIR, margin);
  store<u64>(out, rotl<u64>(key, 32));
  rewind(mark);
  return key === NO_PAIR ? NOT_FOUND : index - 1;
}

/** Writes each configuration's nearest pair. One with none gets the ids -1, an infinite distance and NaN points. */
export function measureConfigurations(
  world: World,
  slots: usize,
  listed: u32,
  poses: usize,
  count: u32,
  maxDistance: f64,
  workspace: usize,
  bodyA: usize,
  bodyB: usize,
  distances: usize,
  pointsA: usize,
  pointsB: usize,
): void {
  const mark = scratchMark();
  const bodies = takeListedBodies(world, slots, listed, workspace);
  for (let i: u32 = 0; i < count; i++) {
    const key = bodies.find(poses, i, NEAREST_PAIR, maxDistance);
    store<u32>(bodyA + i * sizeof<u32>(), u32(key >> 32));
    store<u32>(bodyB + i * sizeof<u32>(), u32(key));
    store<f64>(distances + i * sizeof<f64>(), key === NO_PAIR ? Infinity : bodies.search.limit);
    if (key === NO_PAIR) {
      vectorAt(pointsB, i).copy(vectorAt(pointsA, i).set(NaN, NaN, NaN));
      continue;
    }
    const report = bodies.search.finishReport();
    vectorAt(pointsA, i).copy(report.pointA);
    vectorAt(pointsB, i).copy(report.pointB);
  }
  rewind(mark);
}

/** The filters of all nodes that have been used. */
function usedFilterBytes(world: World): u32 {
  return min(2 * world.capacity, max(2 * world.count, world.unusedNode)) * FILTER_BYTES;
}

export function pairRuleBytes(world: World): u32 {
  return usedFilterBytes(world) + (world.ignoredCount > 0 ? pairSetBytes(u32(world.ignored.capacity)) : 0);
}

/** Gives a snapshot of a world its own filters and ignored pairs, in a block of `pairRuleBytes`. */
export function copyPairRules(world: World, block: usize): void {
  const bytes = usedFilterBytes(world);
  memory.copy(block, world.filters, bytes);
  memory.copy(block + bytes, changetype<usize>(world.ignored), pairRuleBytes(world) - bytes);
  world.filters = block;
  world.ignored = changetype<PairSet>(block + bytes);
}
