// Single rays: the nearest hit, all hits, or any hit.
import { SIDE_BACK, SIDE_BOTH, SIDE_FRONT } from "../../assembly/memory/records.js";
import * as layout from "../../assembly/memory/results.js";
import { checkChoice, checkDistance, checkOptions } from "../runtime/check.js";
import { CaromError } from "../runtime/error.js";
import { collectList } from "../runtime/list.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Vec3, Vec3Like } from "../runtime/types.js";
import type { Filter } from "../shared/base-world.js";
import { type Target, writeTarget } from "./target.js";
import { readWhere, type Where } from "./where.js";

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

interface RayArguments {
  body: number;
  ray: number;
  min: number;
  max: number;
  side: number;
}

function writeRay(
  scratch: Scratch,
  target: Target,
  origin: Vec3Like,
  direction: Vec3Like,
  options?: RayOptions,
): RayArguments {
  const { minDistance, maxDistance, side } = checkOptions(options, "minDistance maxDistance side");
  const ray = scratch.reserveSlots(6);
  scratch.putVector(ray, "origin", origin);
  scratch.putVector(ray + 3 * Float64Array.BYTES_PER_ELEMENT, "direction", direction, Number.MAX_VALUE);
  if (scratch.slot(ray, 3) === 0 && scratch.slot(ray, 4) === 0 && scratch.slot(ray, 5) === 0) {
    throw new CaromError("INVALID_INPUT", "direction is zero, but a ray needs one");
  }
  return {
    ray,
    min: checkDistance("minDistance", minDistance, 0),
    max: checkDistance("maxDistance", maxDistance, Infinity),
    side: readSide(side),
    body: writeTarget(scratch, "target", target, options),
  };
}

function readHit(scratch: Scratch, hits: number, first: number): RayHit {
  const { triangle, part, body } = readWhere(scratch, hits, first + layout.HIT_WHERE);
  const weights = first + layout.HIT_BARYCENTRIC;
  return {
    distance: scratch.slot(hits, first + layout.HIT_DISTANCE),
    point: scratch.vector(hits, first + layout.HIT_POINT),
    normal: scratch.vector(hits, first + layout.HIT_NORMAL),
    barycentric: [scratch.slot(hits, weights), scratch.slot(hits, weights + 1)],
    triangle,
    part,
    body,
  };
}

/** What the kernel needs for each hit: its record and a list entry. */
const LISTED_HIT_BYTES = layout.HIT_SLOTS * Float64Array.BYTES_PER_ELEMENT + layout.LIST_ENTRY_BYTES;

function compareHits(a: RayHit, b: RayHit): number {
  return a.distance - b.distance || a.body - b.body || a.part - b.part || a.triangle - b.triangle;
}

/**
 * The nearest hit, or null. It is watertight: no ray slips between triangles, or past an edge that it touches. A ray in
 * a triangle's plane misses it, and one that starts inside a solid hits its far side. The direction may have any length
 * but 0.
 */
export function raycast(target: Target, origin: Vec3Like, direction: Vec3Like, options?: RayOptions): RayHit | null {
  return call((scratch, kernels) => {
    const { body, ray, min, max, side } = writeRay(scratch, target, origin, direction, options);
    const hit = scratch.reserveSlots(layout.HIT_SLOTS);
    return kernels.raycast(body, ray, min, max, side, hit) ? readHit(scratch, hit, 0) : null;
  });
}

/**
 * Every hit, nearest first. A crossing through a shared edge or vertex is one hit, on the lowest-numbered triangle.
 * Sharing goes by position, not by index, so it covers triangle soups and T-junctions. A solid gives its entry and its
 * exit, or one hit for a graze.
 */
export function raycastAll(target: Target, origin: Vec3Like, direction: Vec3Like, options?: RayOptions): RayHit[] {
  return call((scratch, kernels) => {
    const { body, ray, min, max, side } = writeRay(scratch, target, origin, direction, options);
    const fill = (hits: number, capacity: number): number =>
      kernels.raycastAll(body, ray, min, max, side, hits, capacity);
    const { entries, count } = collectList(scratch, "hits", fill, LISTED_HIT_BYTES);
    const hits: RayHit[] = [];
    for (let i = 0; i < count; i++) hits.push(readHit(scratch, entries, i * layout.HIT_SLOTS));
    return hits.sort(compareHits);
  });
}

/** Whether {@link raycast} would find a hit. It is quicker, since any hit will do. */
export function occluded(target: Target, origin: Vec3Like, direction: Vec3Like, options?: RayOptions): boolean {
  return call((scratch, kernels) => {
    const { body, ray, min, max, side } = writeRay(scratch, target, origin, direction, options);
    return kernels.raycast(body, ray, min, max, side, 0) !== 0;
  });
}
