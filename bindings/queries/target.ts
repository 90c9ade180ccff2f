// The target of a query, which is a body or a filtered world: writing it, and refusing pairs that are not supported.
import { CaromError } from "../runtime/error.js";
import { IDENTITY } from "../runtime/matrix.js";
import type { Scratch } from "../runtime/scratch.js";
import { type MovingBody, setEnds, writeBody, writeBodyOfRecord, writeMovingBody } from "../shapes/body.js";
import type { ElementStore } from "../shapes/element-store.js";
import { Deformation } from "../shapes/mesh.js";
import { type Body, Motion, Placed, Shape, TRAITS, type Traits } from "../shapes/shape.js";
import { BaseWorld, type Filter, readFilter, STORE, writeFilteredWorld } from "../shared/base-world.js";
import type { WorldStore } from "./world-store.js";

/** The base class of World, which is all that queries need of it. */
export abstract class Scene extends BaseWorld {
  /** @internal */
  abstract override readonly [STORE]: WorldStore;
  /** Makes the type nominal, so that no other handle type-checks as one. */
  protected abstract readonly isWorld: true;
}

/** What a ray, a point or a body can be tested against: a body or a World. */
export type Target = Body | Scene;

/**
 * Writes a target as a body. Call it before writing other bodies: the filter's getters may dispose of shapes. @internal
 */
export function writeTarget(scratch: Scratch, name: string, target: unknown, filter?: Filter, isExact = false): number {
  if (target instanceof Scene)
    return writeBodyOfRecord(scratch, name, writeFilteredWorld(scratch, name, target, filter), IDENTITY);
  if (filter !== undefined) readFilter(filter);
  return writeBody(scratch, name, target, isExact);
}

/** As `writeTarget`, for something that may move. @internal */
export function writeMovingTarget(
  scratch: Scratch,
  name: string,
  target: unknown,
  filter?: Filter,
  out = { start: 0, end: 0 },
): MovingBody {
  if (target instanceof Scene) return setEnds(out, writeTarget(scratch, name, target, filter));
  readFilter(filter);
  return writeMovingBody(scratch, name, target, out);
}

function traitsOf(value: unknown): Traits | undefined {
  if (value instanceof Placed) return value[TRAITS];
  if (value instanceof Motion) return value.shape[TRAITS];
  if (value instanceof Shape) return value[TRAITS];
  return value instanceof Deformation ? value.mesh[TRAITS] : undefined;
}

/** @internal */
export function storesOf(target: unknown): readonly ElementStore[] {
  return target instanceof Scene ? target[STORE].stores : (traitsOf(target)?.stores ?? []);
}

/** Whether the target has a half-space. For a world: whether a body that the filter admits does. */
function hasHalfSpace(target: unknown, options: Filter | undefined): boolean {
  if (!(target instanceof Scene)) return traitsOf(target)?.hasHalfSpace === true;
  const { mask, exclude } = readFilter(options);
  return [...target[STORE].unbounded].some(
    ({ id, group, shape }) => group & mask && shape[TRAITS].hasHalfSpace && !exclude.includes(id),
  );
}

/** Refuses two half-spaces. This reads the options too, so call it before anything is written. @internal */
export function checkPair(a: unknown, b: unknown, options: Filter | undefined): void {
  if (traitsOf(a)?.hasHalfSpace && hasHalfSpace(b, options)) {
    throw new CaromError("UNSUPPORTED", "both sides have a half-space, and two of those have no bounded answer");
  }
}
