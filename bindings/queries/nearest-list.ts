// The nearest point of each of several bodies, parts or elements.
import { MAX_NEAREST } from "../../assembly/memory/limits.js";
import * as layout from "../../assembly/memory/results.js";
import { checkDistance, checkLimit, checkOptions } from "../runtime/check.js";
import { CaromError, invalid } from "../runtime/error.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Vec3, Vec3Like } from "../runtime/types.js";
import { filterIn } from "../shared/base-world.js";
import type { PointOptions } from "./points.js";
import { type Target, writeTarget } from "./target.js";
import type { Where } from "./where.js";

/** @inline */
export interface NearPoint extends Where {
  distance: number;
  point: Vec3;
}

/** The first guess at the length of the list. It fits the preallocated scratch space. */
const FIRST_CAPACITY = 1 << 14;

/** The children of a nested compound have one number, as have a voxel's triangles. Only the first of those is kept. */
function readList(scratch: Scratch, addresses: number, count: number, limit: number): NearPoint[] {
  const list: NearPoint[] = [];
  const seen = new Set<number>();
  for (let i = 0; i < count && list.length < limit; i++) {
    const record = scratch.integer(addresses + i * Uint32Array.BYTES_PER_ELEMENT) >>> 0;
    const triangle = scratch.integer(record + layout.NEAREST_TRIANGLE);
    const part = scratch.integer(record + layout.NEAREST_PART);
    const body = scratch.integer(record + layout.NEAREST_BODY);
    if (seen.add(body >= 0 ? body : part >= 0 ? part : triangle).size === list.length) continue;
    const point = scratch.vector(record + layout.NEAREST_POINT, 0);
    list.push({ distance: scratch.slot(record, 0), point, triangle, part, body });
  }
  return list;
}

/**
 * The nearest point of each body of a World, each part of a compound, or each element of a shape, such as a mesh's
 * triangles or a cloud's points. The nearest comes first, and ties go to the lowest number. It needs `maxDistance`, or
 * `limit`, which is the most to list, or both. Distances are to each one's own surface, also from inside. A voxel
 * counts by its exposed faces, so a buried one is never listed.
 */
export function closestPointAll(
  target: Target,
  point: Vec3Like,
  options: PointOptions & { limit?: number },
): NearPoint[] {
  const given = checkOptions(options, "maxDistance limit mask exclude");
  const { maxDistance, limit: most } = given;
  if (maxDistance === undefined && most === undefined)
    throw invalid("options", "given a maxDistance or a limit", options);
  const max = checkDistance("maxDistance", maxDistance);
  const limit = checkLimit(most);
  return call((scratch, kernels) => {
    const from = scratch.writeVector("point", point);
    const body = writeTarget(scratch, "target", target, filterIn(given));
    let list: NearPoint[] = [];
    for (let room = Math.min(limit, FIRST_CAPACITY); list.length < limit; room = Math.min(4 * room, MAX_NEAREST + 1)) {
      const addresses = scratch.reserve(room * Uint32Array.BYTES_PER_ELEMENT);
      const records = scratch.reserve((room + 1) * layout.NEAREST_BYTES);
      const isTooSmall = room < limit;
      const count = kernels.listNearest(body, from, max, room, Number(isTooSmall), addresses, records);
      if (count > MAX_NEAREST) throw new CaromError("TOO_LARGE", `there are more than ${MAX_NEAREST} points to list`);
      if (isTooSmall && count === room) continue;
      list = readList(scratch, addresses, count, limit);
      if (count < room) break;
    }
    return list;
  });
}
