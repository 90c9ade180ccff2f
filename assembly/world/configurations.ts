// The kernels of `World.intersectsBatch`, `firstIntersection` and `distanceBatch`. A configuration is a pose for each of
// the `listed` bodies in `slots`. The world's query filter must exclude those bodies. listed-bodies.ts has the method.
import { Matrix } from "../math/matrix";
import { greater, lesser } from "../math/scalar";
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

/** Columns whose squared lengths lie between this and its inverse are checked without underflow or overflow. */
const MIN_SQUARED_LENGTH: f64 = 1e-60;

/** Whether a pose is surely affine and invertible, and if `isRound`, of uniform scale. A NaN fails a sum. @inline */
function isClearlyValid(pose: Matrix, isRound: bool): bool {
  const a = pose.column(0);
  const b = pose.column(1);
  const c = pose.column(2);
  const t = pose.translation;
  const x = a.dot(a);
  const y = b.dot(b);
  const z = c.dot(c);
  const lastRow = abs(pose.at(3, 0)) + abs(pose.at(3, 1)) + abs(pose.at(3, 2));
  if (!(lastRow === 0 && abs(pose.at(3, 3) - 1) <= LAST_ENTRY_TOLERANCE)) return false;
  if (!(x + y + z < 1 / MIN_SQUARED_LENGTH && abs(t.x) + abs(t.y) + abs(t.z) <= MAX_COORDINATE)) return false;
  if (!(lesser(lesser(x, y), z) > MIN_SQUARED_LENGTH)) return false;
  if (!isRound) {
    const volume = a.dotXyz(b.y * c.z - b.z * c.y, b.z * c.x - b.x * c.z, b.x * c.y - b.y * c.x);
    return volume * volume > 1e-12 * x * y * z;
  }
  const tolerance = UNIFORM_TOLERANCE * x;
  if (greater(greater(abs(x - y), abs(y - z)), abs(z - x)) > 2 * tolerance) return false;
  return greater(greater(abs(a.dot(b)), abs(a.dot(c))), abs(b.dot(c))) <= tolerance;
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
    if (!isClearlyValid(pose, load<bool>(rounds + i))) return index;
    if (posedCoordinateBound(world.body(slotAt(slots, i)).shape, pose) > MAX_COORDINATE) return index;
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
