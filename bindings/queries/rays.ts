// Single rays: the nearest hit, all hits, or any hit.
import { SIDE_BACK, SIDE_BOTH, SIDE_FRONT } from "../../assembly/memory/records.js";
import * as layout from "../../assembly/memory/results.js";
import { checkChoice, checkDistance, checkOptions, checkSingleOut, newResult } from "../runtime/check.js";
import { CaromError } from "../runtime/error.js";
import { collectList } from "../runtime/list.js";
import type { Kernels } from "../runtime/module.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Out, Vec3, Vec3Like } from "../runtime/types.js";
import { keepBody } from "../shapes/body.js";
import { Placed, Shape } from "../shapes/shape.js";
import { type Filter, filterIn } from "../shared/base-world.js";
import { type Target, writeTarget } from "./target.js";
import { fillWhere, type Where } from "./where.js";

export interface RayOptions extends Filter {
  /** Hits nearer than this are left out. One at exactly this distance counts. */
  minDistance?: number;
  /** Hits further than this are left out. One at exactly this distance counts. */
  maxDistance?: number;
  /**
   * The default is "both". A triangle's front is counter-clockwise, and stays the outside under a mirroring pose. A ray
   * enters a solid by its front, and leaves by its back.
   */
  side?: "both" | "front" | "back";
}

export interface RayHit extends Where {
  /** In world units, whatever the length of the direction. */
  distance: number;
  point: Vec3;
  /** The unit normal of the front side, whichever side was hit. On a solid it points outward. */
  normal: Vec3;
  /** The weights of the triangle's second and third vertex. They are 0 for a shape that is not a mesh. */
  barycentric: [number, number];
}

const SIDES = { both: SIDE_BOTH, front: SIDE_FRONT, back: SIDE_BACK };
const SIDE_NAMES = ["both", "front", "back"] as const;

/** @internal */
export function readSide(side: unknown): number {
  return side === undefined ? SIDE_BOTH : SIDES[checkChoice("side", side, SIDE_NAMES)];
}

function writeRay(scratch: Scratch, origin: Vec3Like, direction: Vec3Like): number {
  const ray = scratch.putVector(scratch.reserveSlots(6), "origin", origin);
  scratch.putVector(ray + 3 * Float64Array.BYTES_PER_ELEMENT, "direction", direction, Number.MAX_VALUE);
  if (scratch.slot(ray, 3) === 0 && scratch.slot(ray, 4) === 0 && scratch.slot(ray, 5) === 0) {
    throw new CaromError("INVALID_INPUT", "direction is zero, but a ray needs one");
  }
  return ray;
}

/** Writes the nearest hit at the address `hit`. If that is 0, any hit will do. */
function castRay(scratch: Scratch, target: Target, ray: number, given: RayOptions, hit: number): boolean {
  const min = checkDistance("minDistance", given.minDistance, 0);
  const max = checkDistance("maxDistance", given.maxDistance);
  const side = readSide(given.side);
  const filter = filterIn(given);
  if (filter === undefined && (target instanceof Shape || target instanceof Placed)) {
    return scratch.kernels.raycastKept(keepBody(scratch, "target", target), ray, min, max, side, hit) !== 0;
  }
  return scratch.kernels.raycast(writeTarget(scratch, "target", target, filter), ray, min, max, side, hit) !== 0;
}

/** As `checkSingleOut`, but an earlier hit shows that it is not frozen by taking a write, which is far quicker. */
function checkHitOut(out: RayHit | null | undefined): RayHit | undefined {
  try {
    if (out && typeof out.distance === "number") {
      out.distance *= 1;
      return out;
    }
  } catch {}
  return checkSingleOut(out);
}

function readHit(scratch: Scratch, record: number, hit: RayHit = newResult()): RayHit {
  hit.distance = scratch.slot(record, layout.HIT_DISTANCE);
  hit.point = scratch.vector(record, layout.HIT_POINT, hit.point);
  hit.normal = scratch.vector(record, layout.HIT_NORMAL, hit.normal);
  if (!Array.isArray(hit.barycentric)) hit.barycentric = [NaN, NaN];
  hit.barycentric[0] = scratch.slot(record, layout.HIT_BARYCENTRIC);
  hit.barycentric[1] = scratch.slot(record, layout.HIT_BARYCENTRIC + 1);
  return fillWhere(scratch, record, layout.HIT_WHERE, hit);
}

const HIT_BYTES = layout.HIT_SLOTS * Float64Array.BYTES_PER_ELEMENT;
/** What the kernel needs for each hit: its record and a list entry. */
const LISTED_HIT_BYTES = HIT_BYTES + layout.LIST_ENTRY_BYTES;

function compareHits(a: RayHit, b: RayHit): number {
  return a.distance - b.distance || a.body - b.body || a.part - b.part || a.triangle - b.triangle;
}

/**
 * The nearest hit, or null. It is watertight: no ray slips between triangles, or past an edge that it touches. A ray in
 * a triangle's plane misses it, and one that starts inside a solid hits its far side. The direction may have any length
 * but 0.
 *
 * On a convex shape:
 * - The point is as accurate from a million sizes away as from nearby. A hull's size is measured from its own origin.
 * - At an edge or a corner, the normal is that of some plane which touches the shape there.
 * - If the scale is not quite uniform, cylinders and cones follow it. The radius of a sphere, a capsule or a hull is
 *   multiplied by the mean of the three scales.
 */
export function raycast(
  target: Target,
  origin: Vec3Like,
  direction: Vec3Like,
  options?: RayOptions & Out<RayHit>,
): RayHit | null {
  return call(findNearestHit, target, origin, direction, options);
}

function findNearestHit(
  scratch: Scratch,
  _: Kernels,
  target: Target,
  origin: Vec3Like,
  direction: Vec3Like,
  options?: RayOptions & Out<RayHit>,
): RayHit | null {
  const given = checkOptions(options, "minDistance maxDistance side mask exclude out");
  const out = checkHitOut(given.out);
  const hit = scratch.reserve(HIT_BYTES);
  return castRay(scratch, target, writeRay(scratch, origin, direction), given, hit) ? readHit(scratch, hit, out) : null;
}

/**
 * Every hit, nearest first. A crossing through a shared edge or vertex is one hit, on the lowest-numbered triangle.
 * Sharing goes by position, not by index, so it covers triangle soups and T-junctions. A solid gives its entry and its
 * exit, or one hit for a graze.
 *
 * A ray that runs along a solid's face or straight side hits where it joins that, unless it starts on it, and where it
 * parts. One that crosses a flat solid has one hit, and one that runs in a half-space's plane has one at distance 0.
 */
export function raycastAll(target: Target, origin: Vec3Like, direction: Vec3Like, options?: RayOptions): RayHit[] {
  return call((scratch, kernels) => {
    const given = checkOptions(options, "minDistance maxDistance side mask exclude");
    const ray = writeRay(scratch, origin, direction);
    const min = checkDistance("minDistance", given.minDistance, 0);
    const max = checkDistance("maxDistance", given.maxDistance);
    const side = readSide(given.side);
    const body = writeTarget(scratch, "target", target, filterIn(given));
    const fill = (hits: number, capacity: number): number =>
      kernels.raycastAll(body, ray, min, max, side, hits, capacity);
    const { entries, count } = collectList(scratch, "hits", fill, LISTED_HIT_BYTES);
    const hits: RayHit[] = [];
    for (let i = 0; i < count; i++) hits.push(readHit(scratch, entries + i * HIT_BYTES));
    return hits.sort(compareHits);
  });
}

/** Whether {@link raycast} would find a hit. It is quicker, since any hit will do. */
export function occluded(target: Target, origin: Vec3Like, direction: Vec3Like, options?: RayOptions): boolean {
  return call(findAnyHit, target, origin, direction, options);
}

function findAnyHit(
  scratch: Scratch,
  _: Kernels,
  target: Target,
  origin: Vec3Like,
  direction: Vec3Like,
  options?: RayOptions,
): boolean {
  const given = checkOptions(options, "minDistance maxDistance side mask exclude");
  return castRay(scratch, target, writeRay(scratch, origin, direction), given, 0);
}
