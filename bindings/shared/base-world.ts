// What the 2D and the 3D World have in common, and how a query sees a world through a filter.

import { COMPOSITE_BYTES } from "../../assembly/memory/records.js";
import { checkBits, checkFlag, checkOptions, countRecords, toTyped } from "../runtime/check.js";
import { CaromError, invalid } from "../runtime/error.js";
import { Resource, recordOf } from "../runtime/handle.js";
import { checkNoPose } from "../runtime/keys.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Numbers } from "../runtime/types.js";
import type { BodyStore, Settings } from "./body-store.js";

/** Which bodies of a World take part in a query. Other targets take no notice of it. */
export interface Filter {
  /** Only bodies whose `group` shares a bit with this mask take part. The default is all 32 bits. */
  mask?: number;
  /** Ids to leave out. */
  exclude?: Numbers;
}

/** @internal */
export const STORE: unique symbol = Symbol("world");

export interface BodyOptions {
  /** Two bodies are tested if each one's group has a bit of the other's mask. The default is 1. */
  group?: number;
  /**
   * The default is all 32 bits. Time and memory follow the pairs that the filters allow. In a crowd with more than 128
   * different filters, the time may also grow with the overlaps among the rarest.
   */
  mask?: number;
  /** `detect` and `predict` skip a pair of fixed bodies. A fixed body can still be moved. */
  fixed?: boolean;
}

const DEFAULTS: Settings = { group: 1, mask: -1, fixed: false };

/**
 * Refuses a pose given as options, unless it `mayHavePose`: one object may well hold both a body's pose and its options.
 * @internal
 */
export function checkBodyOptions(options: BodyOptions | undefined, mayHavePose: boolean): BodyOptions {
  const given = checkOptions(options, "group mask fixed");
  if (options && !mayHavePose) checkNoPose(given);
  return given;
}

/** @internal */
export function readSettings({ group, mask, fixed }: BodyOptions, old: Settings = DEFAULTS): Settings {
  return {
    group: checkBits("group", group, old.group),
    mask: checkBits("mask", mask, old.mask),
    fixed: checkFlag("fixed", fixed, old.fixed),
  };
}

/** The methods of a World that concern no geometry. */
export abstract class BaseWorld extends Resource {
  /** @internal */
  abstract readonly [STORE]: BodyStore;

  /** Removes a body. The next `detect` reports its pairs as ended. */
  remove(id: number): void {
    useWorld(this, (scratch, store) => store.remove(scratch, store.member("id", id)));
  }

  /** The ids of all bodies, in ascending order. */
  ids(): Int32Array<ArrayBuffer> {
    return storeOfWorld("the world", this).ids();
  }

  /** Changes a body's options. An option that is left out stays as it is. */
  setOptions(id: number, options: BodyOptions): void {
    const { group, mask, fixed } = checkOptions(options, "group mask fixed");
    if (options && (group ?? mask ?? fixed) === undefined) checkNoPose(options);
    useWorld(this, (scratch, store) => {
      const member = store.member("id", id);
      store.configure(scratch, member, readSettings({ group, mask, fixed }, member));
    });
  }

  /** Never tests these two against each other, such as limbs that share a joint. `false` undoes it. */
  ignorePair(a: number, b: number, ignore?: boolean): void {
    const isIgnored = checkFlag("ignore", ignore, true);
    useWorld(this, (scratch, store) => {
      const [first, second] = [store.member("a", a), store.member("b", b)];
      if (a === b) throw new CaromError("INVALID_INPUT", `a and b are both ${a}, but a pair needs two bodies`);
      store.ignore(scratch, first, second, isIgnored);
    });
  }
}

/** @internal */
export function storeOfWorld<World extends BaseWorld>(name: string, world: World): World[typeof STORE] {
  recordOf(name, world);
  return world[STORE];
}

/**
 * Runs `job` on the world's bodies. Read arguments first: the caller's getters could edit or dispose of the world.
 * @internal
 */
export function useWorld<World extends BaseWorld, T>(
  world: World,
  job: (scratch: Scratch, store: World[typeof STORE]) => T,
): T {
  return call((scratch) => job(scratch, storeOfWorld("the world", world)));
}

const NO_IDS = new Int32Array();
const NO_FILTER = { mask: -1, exclude: NO_IDS };

/** Options whose keys have been checked, as a filter. Most have none, and then need no second look. @internal */
export function filterIn(options: Filter): Filter | undefined {
  return options.mask === undefined && options.exclude === undefined ? undefined : options;
}

/** @internal */
export function readFilter(options: Filter | undefined): { mask: number; exclude: Int32Array } {
  if (options === undefined) return NO_FILTER;
  const { mask, exclude } = checkOptions(options, "mask exclude");
  const bits = checkBits("mask", mask, -1);
  if (exclude === undefined) return { mask: bits, exclude: NO_IDS };
  const ids = toTyped("exclude", exclude, countRecords("exclude", exclude, 1));
  const sorted = new Int32Array(ids.length);
  for (let i = 0; i < sorted.length; i++) {
    sorted[i] = ids[i];
    if (sorted[i] !== ids[i]) throw invalid(`exclude[${i}]`, "a body's id", ids[i]);
  }
  return { mask: bits, exclude: sorted.length > 1 ? sorted.sort() : sorted };
}

/**
 * Brings the world's tree up to date, and returns a copy of its record with the query's filter, which leaves the world
 * as it is.
 * @internal
 */
export function writeFilteredWorld(scratch: Scratch, name: string, world: BaseWorld, options?: Filter): number {
  const { mask, exclude } = readFilter(options);
  const store = storeOfWorld(name, world);
  store.updateTree(scratch);
  // With room for one more id, by which a character leaves itself out.
  const view = scratch.reserve(COMPOSITE_BYTES + exclude.byteLength + Int32Array.BYTES_PER_ELEMENT);
  for (let i = 0; i < exclude.length; i++) scratch.heap.u32[((view + COMPOSITE_BYTES) >>> 2) + i] = exclude[i];
  scratch.kernels.filterWorld(view, store.record, mask, exclude.length);
  return view;
}
