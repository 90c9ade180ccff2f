// HullShape: the kernels build the convex hull in scratch space, and then write it to a record of the exact size.

import { MAX_HULL_POINTS } from "../../assembly/memory/limits.js";
import { NOT_FOUND } from "../../assembly/memory/results.js";
import { badNumber, checkObject, checkOptionalSize } from "../runtime/check.js";
import { invalid } from "../runtime/error.js";
import { recordOf, STATE } from "../runtime/handle.js";
import { checkKeys } from "../runtime/keys.js";
import { call } from "../runtime/runtime.js";
import { type Points, readLayout, readVertices } from "./points.js";
import { Shape, TRAITS } from "./shape.js";

/**
 * The convex hull of some points, grown by `radius`. One point, a segment or a flat polygon is fine. No points is an
 * error. A point inside a face or an edge is left out, and of duplicates the first counts.
 *
 * Building borrows about 220 bytes a point, and the hull keeps about 290 bytes a corner. The time goes mostly by the
 * number of corners, and is longest where thousands crowd into a speck, as at the cut tip of a cone.
 */
export class HullShape extends Shape {
  readonly kind = "hull";
  readonly radius: number;

  constructor(data: Points & { radius?: number }) {
    super();
    const { positions, radius } = checkObject("data", data, "positions");
    checkKeys("data", data, "radius stride offset");
    this.radius = checkOptionalSize("radius", radius, 0);
    const { values, count, stride, offset } = readVertices("positions", positions, readLayout(data), MAX_HULL_POINTS);
    if (count === 0) throw invalid("positions.length", "enough for one point", 0);
    const state = this[STATE];
    call((scratch, kernels) => {
      const points = scratch.writeFloats(values);
      const bad = kernels.findBadCoordinate(points, 3 * count);
      if (bad !== NOT_FOUND) {
        throw badNumber(`positions[${offset + stride * Math.floor(bad / 3) + (bad % 3)}]`, values[bad]);
      }
      const hull = kernels.findHull(points, count, scratch.reserve(kernels.hullWorkspaceBytes(count)));
      state.record = state.owned.allocate(kernels.hullRecordBytes(hull));
      kernels.writeHullRecord(state.record, hull, this.radius);
    });
    this[TRAITS].needsUniformScale = this.radius > 0;
  }

  /**
   * The hull without its radius, as a closed mesh: its vertices, in the order of your points, and outward-facing
   * triangles. A flat hull has both its sides, and a point or a segment has no triangles. Otherwise n corners give
   * 2n - 4 triangles.
   */
  toMeshData(): { positions: Float64Array<ArrayBuffer>; indices: Uint32Array<ArrayBuffer> } {
    const record = recordOf("the shape", this);
    return call((scratch, kernels) => {
      const count = kernels.hullVertexCount(record);
      const positions = scratch.reserveSlots(3 * count);
      // A hull has fewer than two triangles for each vertex.
      const indices = scratch.reserve(6 * count * Uint32Array.BYTES_PER_ELEMENT);
      const triangleCount = kernels.writeHullMesh(record, positions, indices);
      return {
        positions: scratch.copyOut(Float64Array, positions, 3 * count),
        indices: scratch.copyOut(Uint32Array, indices, 3 * triangleCount),
      };
    });
  }
}
