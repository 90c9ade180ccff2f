// What a query is asked of: a body, or a world seen through a filter.
import { COMPOSITE_BYTES, COMPOSITE_MASK } from "../../assembly/memory/layout.js";
import { checkBits, checkOptions, checkRecords, toTyped } from "../runtime/check.js";
import { CaromError, invalid } from "../runtime/error.js";
import { Resource, recordOf } from "../runtime/handle.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Numbers } from "../runtime/types.js";
import { type Track, writeBody, writeRecord, writeTrack } from "../shapes/body.js";
import { Deformation } from "../shapes/mesh.js";
import type { MeshStore } from "../shapes/mesh-store.js";
import { IDENTITY } from "../shapes/pose.js";
import { type Body, Motion, Placed, Shape, TRAITS, type Traits } from "../shapes/shape.js";
import type { Member, WorldStore } from "./world-store.js";

/** Which bodies of a World take part in a query. Other targets take no notice of it. */
export interface Filter {
  /** Those whose group has a bit of this. The default is all 32. */
  mask?: number;
  /** Ids to leave out. */
  exclude?: Numbers;
}

/** @internal */
export const STORE: unique symbol = Symbol("world");

/** The side of a World that queries see. */
export abstract class Scene extends Resource {
  /** @internal */
  abstract readonly [STORE]: WorldStore;
  /** Keeps any other handle from passing for one. */
  protected abstract readonly isWorld: true;
}

/** What a ray, a point or a body can be tested against: a body or a World. */
export type Target = Body | Scene;

const NO_IDS = new Int32Array();

function readFilter(options: Filter | undefined): { mask: number; exclude: Int32Array } {
  const { mask, exclude } = checkOptions(options);
  const bits = checkBits("mask", mask, -1);
  if (exclude === undefined) return { mask: bits, exclude: NO_IDS };
  checkRecords("exclude", exclude, 1);
  const ids = toTyped("exclude", exclude);
  const bad = ids.findIndex((id) => (id | 0) !== id);
  if (bad >= 0) throw invalid(`exclude[${bad}]`, "a body's id", ids[bad]);
  return { mask: bits, exclude: Int32Array.from(ids).sort() };
}

/** @internal */
export function storeOfWorld(name: string, world: Scene): WorldStore {
  recordOf(name, world);
  return world[STORE];
}

/**
 * This reads the options, so write it before any other body.
 * @internal
 */
export function writeTarget(scratch: Scratch, name: string, target: unknown, options: Filter | undefined): number {
  if (!(target instanceof Scene)) {
    if (options !== undefined) readFilter(options);
    return writeBody(scratch, name, target);
  }
  const { mask, exclude } = readFilter(options);
  const store = storeOfWorld(name, target);
  store.settle(scratch);
  // The filter goes into a copy of the record, so the world itself stays as it is.
  const view = scratch.reserve(COMPOSITE_BYTES + exclude.byteLength);
  const { u32 } = scratch.heap;
  scratch.copy(view, store.record, COMPOSITE_BYTES);
  if (exclude.length > 0) u32.set(exclude, (view + COMPOSITE_BYTES) >>> 2);
  u32.set([mask, view + COMPOSITE_BYTES, exclude.length], (view + COMPOSITE_MASK) >>> 2);
  return writeRecord(scratch, name, view, IDENTITY);
}

/**
 * The same for something that may move.
 * @internal
 */
export function writeTargetTrack(scratch: Scratch, name: string, target: unknown, options: Filter | undefined): Track {
  if (!(target instanceof Scene)) {
    readFilter(options);
    return writeTrack(scratch, name, target);
  }
  const body = writeTarget(scratch, name, target, options);
  return { start: body, end: body };
}

function traitsOf(value: unknown): Traits | undefined {
  if (value instanceof Placed || value instanceof Motion) return value.shape[TRAITS];
  if (value instanceof Shape) return value[TRAITS];
  return value instanceof Deformation ? value.mesh[TRAITS] : undefined;
}

/** @internal */
export function meshesOf(target: unknown): readonly MeshStore[] {
  return target instanceof Scene ? target[STORE].meshes : (traitsOf(target)?.meshes ?? []);
}

/** Whether anything that the filter lets through passes a test. `suspects` are the only bodies of a world that may. */
function hasAny(
  target: unknown,
  options: Filter | undefined,
  suspects: (store: WorldStore) => Iterable<Member>,
  test: (traits: Traits) => boolean,
): boolean {
  if (!(target instanceof Scene)) {
    const traits = traitsOf(target);
    return traits !== undefined && test(traits);
  }
  const { mask, exclude } = readFilter(options);
  return [...suspects(target[STORE])].some(
    ({ id, group, shape }) => group & mask && test(shape[TRAITS]) && !exclude.includes(id),
  );
}

/**
 * This reads the options too, so it comes before anything is written.
 * @internal
 */
export function checkPair(a: unknown, b: unknown, options: Filter | undefined): void {
  if (
    traitsOf(a)?.hasHalfSpace &&
    hasAny(
      b,
      options,
      (store) => store.endless,
      (traits) => traits.hasHalfSpace,
    )
  ) {
    throw new CaromError("UNSUPPORTED", "both sides have a half-space, and two of those have no bounded answer");
  }
}

/**
 * The same, and that one side is convex.
 * @internal
 */
export function checkContactPair(a: unknown, b: unknown, options: Filter | undefined): void {
  const traits = traitsOf(a);
  if (traits?.hasHalfSpace) checkPair(a, b, options);
  if (
    traits?.meshes.length &&
    hasAny(
      b,
      options,
      (store) => store.members,
      ({ meshes }) => meshes.length > 0,
    )
  ) {
    throw new CaromError("UNSUPPORTED", "contacts needs a convex side, but both a and b have a mesh");
  }
}
