// What lies inside solid voxels. Their BVH has only their surface, so a query on it misses a body that is wholly inside.
// - A point is looked up in the grid. If rounding leaves it between a solid voxel and an empty one, the exact parity of
//   a ray's crossings decides, so the answer agrees with the posed triangles.
// - A convex shape or an element that does not meet the surface is wholly on one side, and any point of it tells which.

import { listElementsIn } from "../bvh/aabb-query";
import { elementId } from "../bvh/elements";
import { EMPTY, elementAt, isLeaf, NO_ELEMENT, WIDTH } from "../bvh/link";
import { MAPPING_ERROR, MeshInstance, takeMeshInstance } from "../bvh/mesh-instance";
import { LANE_BYTES, LINKS, ROOT_SLOT } from "../bvh/node";
import { asVoxels, isSolidVoxel, isVoxels } from "../bvh/sources/voxels";
import { takePiece } from "../convex/piece";
import { clampSymmetric } from "../math/scalar";
import { minus, plus, Triangle, Vec3, vector } from "../math/vector";
import { MAX_VOXELS_ALONG_AXIS } from "../memory/limits";
import { pairKey } from "../memory/list";
import { KIND_HALF_SPACE, SIDE_BOTH } from "../memory/records";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { Aabb } from "../shape/aabb";
import { Body } from "../shape/shape";
import { takeNearestSearch } from "./nearest";
import { countsAsInside } from "./parity";
import { FIND_PARITY, takeRayQuery } from "./ray-query";

/** The number of a solid voxel that has a point in it or on its surface, or NO_ELEMENT. */
export function solidVoxelAt(instance: MeshInstance, point: Vec3): u32 {
  const mark = scratchMark();
  const set = asVoxels(instance.shape);
  const low = instance.mapPoint(point, take<Vec3>());
  const high = take<Vec3>();
  // As for a ray's origin (ray.ts), and doubled, since `frameError` holds only within the bounds.
  const error = 2 * (instance.frameError + MAPPING_ERROR * instance.gain * (point.maxAbs() + instance.coordinateBound));
  for (let axis: u32 = 0; axis < 3; axis++) {
    const cell = set.cell.at(axis) * set.scale;
    high.setAt(axis, floor(clampSymmetric((low.at(axis) + error) / cell, MAX_VOXELS_ALONG_AXIS)));
    low.setAt(axis, floor(clampSymmetric((low.at(axis) - error) / cell, MAX_VOXELS_ALONG_AXIS)));
  }
  let id = NO_ELEMENT;
  let hasEmpty = false;
  // The corners of the range, which is mostly one voxel, and the lowest number last.
  for (let corner = low.equals(high) ? 0 : 7; corner >= 0; corner--) {
    const x = i32((corner & 1 ? high : low).x);
    const y = i32((corner & 2 ? high : low).y);
    const z = i32((corner & 4 ? high : low).z);
    if (isSolidVoxel(set, x, y, z)) id = set.numberOf(x, y, z);
    else hasEmpty = true;
  }
  if ((hasEmpty && id !== NO_ELEMENT) || !(minus(high, low).maxAbs() <= 1)) {
    const search = takeNearestSearch(instance);
    if (countsAsInside(takeRayQuery(instance, FIND_PARITY, SIDE_BOTH, 0), point)) search.run(point, Infinity);
    id = search.id;
  }
  rewind(mark);
  return id;
}

/** As a Vec3, it is a point of one body that is in a solid voxel of another. */
@unmanaged
export class Enclosure extends Vec3 {
  /** The ids of the element that has the point, or NO_ELEMENT for a convex shape, and of the voxel. */
  innerId: u32;
  voxel: u32;
  /** Whether the voxels are body A. */
  isInA: bool;

  /** A's id and B's. */
  get key(): u64 {
    return this.isInA ? pairKey(this.voxel, this.innerId) : pairKey(this.innerId, this.voxel);
  }

  /** Tests the elements below a slot of `inner`. If no face of the voxels is near its AABB, one stands for all. */
  searchSlot(inner: MeshInstance, slot: u32, voxels: MeshInstance): bool {
    const mark = scratchMark();
    const link = load<u32>(inner.shape.nodes + slot, LINKS);
    const corners = take<Triangle>();
    inner.shape.loadSlotAabb(slot, corners.a, corners.b);
    const local = take<Aabb>().set(minus(corners.a, corners.b), plus(corners.a, corners.b));
    const isNear = listElementsIn(voxels, take<Aabb>().setPosed(local, inner.pose), takeBytes(sizeof<u32>()), 1) > 0;
    for (let lane: u32 = 0; lane < WIDTH && this.voxel === NO_ELEMENT; lane++) {
      if (isLeaf(link)) {
        inner.loadCorners(elementAt(link, lane), corners);
        this.innerId = elementId(inner.shape, elementAt(link, lane));
        this.voxel = solidVoxelAt(voxels, this.copy(corners.a));
      } else {
        if (load<u32>(inner.shape.nodes + link + lane * LANE_BYTES, LINKS) === EMPTY) continue;
        this.searchSlot(inner, link + lane * LANE_BYTES, voxels);
      }
      if (!isNear) break;
    }
    rewind(mark);
    return this.voxel !== NO_ELEMENT;
  }

  /** Returns whether `outer` is voxels, and has a point of `inner` in it. A half-space always meets their surface. */
  search(inner: Body, outer: Body): bool {
    if (!isVoxels(outer.shape) || inner.shape.kind === KIND_HALF_SPACE) return false;
    const mark = scratchMark();
    const voxels = takeMeshInstance(outer);
    this.innerId = this.voxel = NO_ELEMENT;
    if (inner.shape.isConvex) {
      this.voxel = solidVoxelAt(
        voxels,
        this.copy(
          takePiece()
            .setSolid(inner, vector(0, 0, 0))
            .centre(),
        ),
      );
    } else {
      const instance = takeMeshInstance(inner);
      if (instance.shape.elementCount > 0) this.searchSlot(instance, ROOT_SLOT, voxels);
    }
    rewind(mark);
    return this.voxel !== NO_ELEMENT;
  }
}

/** @noinline */
function searchBothWays(a: Body, b: Body): Enclosure | null {
  const enclosure = take<Enclosure>();
  enclosure.isInA = !enclosure.search(a, b);
  return !enclosure.isInA || enclosure.search(b, a) ? enclosure : null;
}

/**
 * For two bodies without parts: a point of one in a solid voxel of the other, or null. If they overlap, and yet their
 * surfaces do not meet, there is one. For a convex shape, it is its centre.
 * @inline
 */
export function findEnclosure(a: Body, b: Body): Enclosure | null {
  return isVoxels(a.shape) || isVoxels(b.shape) ? searchBothWays(a, b) : null;
}
