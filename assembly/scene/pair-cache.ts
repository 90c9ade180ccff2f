// The pair cache: what a world keeps of each candidate pair from one `detect` to the next, sorted by key (the two body
// ids in a u64). It lets the narrow phase skip pairs that have not moved. 2D and 3D share this part of `detect`.
import { Aabb } from "#space";
import { axesOf } from "../broadphase/aabb";
import { Vec3 } from "../math/vector";
import { Entry } from "../memory/list";
import { CACHED_PAIR_BYTES } from "../memory/records";
import { slotAt, World } from "./world";

@unmanaged
export class CachedPair extends Vec3 {
  // In 3D the inherited vector is the last separating axis of two convex bodies, or zero.
  key: u64;
  /** In 3D, a lower bound on the distance, unless they are touching. */
  gap: f64;
  /** The two bodies' slots, which are their indices in the world's arrays. */
  first: u32;
  second: u32;
  firstContact: u32;
  contactCount: u32;
  isTouching: bool;
  /** Whether it was a candidate in the last `detect` too. If not, its state starts as zeros. */
  isKnown: bool;
  /** `isBuried` in 3D. */
  isSunken: bool;

  /** Whether one body is so deep in tiles or voxels that its contacts may depend on any. 2D keeps this in the vector. */
  get isBuried(): bool {
    return axesOf<Aabb>() === 2 ? this.x !== 0 : this.isSunken;
  }

  set isBuried(value: bool) {
    this.x = f64(value);
  }
}

export function cachedPairAt(pairs: usize, index: u32): CachedPair {
  return changetype<CachedPair>(pairs + index * CACHED_PAIR_BYTES);
}

/** The arguments of one `detect`, as bindings/shared/pair-tracker.ts writes them. */
@unmanaged
export class DetectInput {
  margin: f64;
  world: World;
  /** The cache of the last `detect`. `oldContacts` is 0 unless that `detect` kept contacts. */
  oldPairs: usize;
  oldCount: u32;
  oldContacts: usize;
  hasSameMargin: bool;

  /**
   * Starts a candidate's record from its old one. The candidates and the old cache are both sorted by key, so one merge
   * pass matches them: the search starts at the address `old`, and returns where the next search is to start. @inline
   */
  startPair(pair: CachedPair, candidate: Entry, old: usize): usize {
    const end = this.oldPairs + this.oldCount * CACHED_PAIR_BYTES;
    while (old < end && changetype<CachedPair>(old).key < candidate.key) old += CACHED_PAIR_BYTES;
    const isKnown = old < end && changetype<CachedPair>(old).key === candidate.key;
    for (let at: u32 = 0; at < u32(CACHED_PAIR_BYTES); at += 16) {
      v128.store(changetype<usize>(pair) + at, isKnown ? v128.load(old + at) : i32x4.splat(0));
    }
    pair.key = candidate.key;
    pair.first = candidate.first;
    pair.second = candidate.second;
    pair.isKnown = isKnown;
    return old;
  }
}

/** Writes the key of each pair that is touching, and where its contacts end. Returns how many. */
export function listTouching(pairs: usize, count: u32, keys: usize, offsets: usize): u32 {
  let touching: u32 = 0;
  store<u32>(offsets, 0);
  for (let i: u32 = 0; i < count; i++) {
    const pair = cachedPairAt(pairs, i);
    if (!pair.isTouching) continue;
    store<u64>(keys + touching++ * sizeof<u64>(), pair.key);
    store<u32>(offsets + touching * sizeof<u32>(), pair.firstContact + pair.contactCount);
  }
  return touching;
}

/** Forgets the edits, once the pair cache reflects them. */
export function clearChanges(world: World, hasContacts: bool): void {
  for (let i: u32 = 0; i < world.changedCount; i++) {
    const state = world.state(slotAt(world.changed, i));
    state.isChanged = state.isEdited = false;
    state.travel = 0;
  }
  world.changedCount = world.regionCount = 0;
  world.hasPartEdits = false;
  if (hasContacts) world.hasFixedEdits = false;
}

/** Packs a field of `count` contacts, the first at `at`, into an array: 1 to 3 f64, or one as a 32-bit integer. */
export function writeContactColumn(at: usize, count: u32, stride: u32, width: u32, isInteger: bool, out: usize): void {
  const end = at + count * stride;
  if (isInteger) {
    // Adding 1.5 × 2^52 leaves an integer in the low bits, which is quicker than a conversion.
    for (let from = at, to = out; from < end; from += stride, to += 4)
      store<u32>(to, u32(reinterpret<u64>(load<f64>(from) + 6755399441055744)));
  } else if (width === 1) {
    for (let from = at, to = out; from < end; from += stride, to += 8) store<f64>(to, load<f64>(from));
  } else {
    // The first f64 and the last two cover a width of 2 or 3.
    const last = 8 * width - 16;
    for (let from = at, to = out; from < end; from += stride, to += 8 * width) {
      store<f64>(to, load<f64>(from));
      v128.store(to + last, v128.load(from + last));
    }
  }
}
