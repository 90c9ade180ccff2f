// A sphere cast that goes on through what it hits.

import { LISTED_IMPACT_SLOTS, LISTED_IMPACT_STATUS } from "../../assembly/memory/results.js";
import { checkSize } from "../runtime/check.js";
import { collectList } from "../runtime/list.js";
import { call } from "../runtime/runtime.js";
import type { Vec3Like } from "../runtime/types.js";
import { shapeOf } from "../shapes/body.js";
import type { Filter } from "../shared/base-world.js";
import { type Impact, readImpact } from "./impacts.js";
import { Scene, type Target, writeTarget } from "./target.js";

const RECORD_BYTES = LISTED_IMPACT_SLOTS * Float64Array.BYTES_PER_ELEMENT;

function compareImpacts({ time, b }: Impact, other: Impact): number {
  return time - other.time || b.body - other.b.body || b.part - other.b.part || b.triangle - other.b.triangle;
}

/**
 * The first contact of a sphere that moves on a line with each body of a World, each part of a compound, or each
 * element of a shape, such as a triangle. The earliest comes first, and ties go to the lowest number.
 */
export function sweepSphereAll(
  target: Target,
  from: Vec3Like,
  to: Vec3Like,
  radius: number,
  options?: Filter,
): Impact[] {
  checkSize("radius", radius);
  return call((scratch, kernels) => {
    const path = scratch.reserveSlots(6);
    scratch.putVector(path, "from", from);
    scratch.putVector(path + 3 * Float64Array.BYTES_PER_ELEMENT, "to", to);
    const body = writeTarget(scratch, "target", target, options);
    const fill = (records: number, capacity: number): number =>
      kernels.sweepSphereAll(body, path, radius, records, capacity);
    const { entries, count } = collectList(scratch, "impacts", fill, RECORD_BYTES);
    const impacts = Array.from({ length: count }, (_, i) => {
      const record = entries + i * RECORD_BYTES;
      return readImpact(scratch, scratch.slot(record, LISTED_IMPACT_STATUS), record) as Impact;
    }).sort(compareImpacts);
    if (target instanceof Scene || shapeOf(target).kind !== "voxels") return impacts;
    // The kernel lists each triangle of a voxel's faces.
    const listed = new Set<number>();
    return impacts.filter(({ b }) => !listed.has(b.triangle) && listed.add(b.triangle));
  });
}
