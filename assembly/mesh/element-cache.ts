// Caches a mesh's elements (such as triangles) around a convex piece that is about to make many small translations, as
// a character does. Each element keeps a plane that separates it from the piece, so one dot product bounds the gap
// after any displacement, and most queries skip the BVH and GJK.

import { MeshInstance } from "../bvh/mesh-instance";
import { GAP_ERROR } from "../ccd/solver";
import { takeConvexDistance } from "../convex/distance";
import { Piece, takePiece } from "../convex/piece";
import { greater, lesser } from "../math/scalar";
import { plusScaled, Triangle, Vec3, vector } from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { Body, takeBody } from "../shape/shape";
import { takeElementCursor } from "./element-cursor";

/** As a Triangle, it is the element's corners in the world. */
@unmanaged
export class CachedElement extends Triangle {
  normalX: f64;
  normalY: f64;
  normalZ: f64;
  /** Along the normal, before any displacement, less the rounding error. -Infinity if the two cores meet. */
  gap: f64;
  element: u32;
  id: u32;

  get normal(): Vec3 {
    return changetype<Vec3>(changetype<usize>(this) + offsetof<CachedElement>("normalX"));
  }

  /** A lower bound on the gap once the piece has moved by `displacement`. @inline */
  gapAfter(displacement: Vec3): f64 {
    return this.gap + this.normal.dot(displacement);
  }

  /** Whether the element's AABB comes within `margin` of a point. */
  isNearPoint(point: Vec3, margin: f64): bool {
    let gap: f64 = 0;
    for (let axis: u32 = 0; axis < 3; axis++) {
      const a = this.a.at(axis) - point.at(axis);
      const b = this.b.at(axis) - point.at(axis);
      const c = this.c.at(axis) - point.at(axis);
      gap = greater(gap, greater(lesser(lesser(a, b), c), -greater(greater(a, b), c)));
    }
    return gap <= margin;
  }
}

/** With more elements than this, the BVH is quicker. */
const MAX_ENTRIES: u32 = 48;

@unmanaged
export class ElementCache {
  entries: usize;
  count: u32;
  /** The cache has every element within this distance of where the piece began. Negative if there were too many. */
  margin: f64;
  /** The point that the piece was relative to when the elements were gathered, and that point's displacement since. */
  origin: Vec3;
  displacement: Vec3;
  /** The cache serves the first pair of bodies that asks. Ids cannot tell them apart: a nested compound is one part. */
  isClaimed: bool;
  pieceBody: Body;
  meshBody: Body;

  entryAt(index: u32): CachedElement {
    return changetype<CachedElement>(this.entries + index * offsetof<CachedElement>());
  }

  gather(piece: Piece, instance: MeshInstance): void {
    const mark = scratchMark();
    const rounding = GAP_ERROR * (piece.coordinateBound() + this.origin.maxAbs() + this.margin);
    const cursor = takeElementCursor(instance);
    cursor.aroundPiece(piece, this.origin, vector(0, 0, 0), this.margin + rounding, false);
    for (; cursor.next(); this.count++) {
      if (this.count === MAX_ENTRIES) {
        this.margin = -1;
        this.count = 0;
        break;
      }
      this.entryAt(this.count).element = cursor.element;
      this.entryAt(this.count).id = cursor.id;
    }
    const gap = takeConvexDistance();
    const other = takePiece();
    for (let i: u32 = 0; i < this.count; i++) {
      const entry = this.entryAt(i);
      gap.measure(piece, instance.loadPiece(entry.element, this.origin, entry, other));
      entry.gap = gap.coresApart ? gap.distance - 4 * gap.roundingError - rounding : -Infinity;
      entry.normal.copy(gap.normal);
    }
    rewind(mark);
  }

  /** Whether every element within `margin` of the piece is cached, after a further `fraction` of `travel`. */
  covers(travel: Vec3, fraction: f64, margin: f64): bool {
    const mark = scratchMark();
    const distance = plusScaled(this.displacement, travel, fraction).length();
    rewind(mark);
    return distance + margin <= this.margin;
  }

  /** Whether no element is within `gap` of the piece where it is now. */
  isClear(gap: f64): bool {
    for (let i: u32 = 0; i < this.count; i++) if (this.entryAt(i).gapAfter(this.displacement) <= gap) return false;
    return true;
  }

  /** Whether the cache is for these bodies and covers `margin` around `piece`. The first call claims and fills it. */
  serves(first: Body, second: Body, piece: Piece, instance: MeshInstance, origin: Vec3, margin: f64): bool {
    if (!this.isClaimed) {
      this.isClaimed = true;
      this.pieceBody.copy(first);
      this.meshBody.copy(second);
      this.origin.copy(origin);
      this.gather(piece, instance);
    }
    if (!first.isTranslateOf(this.pieceBody) || !second.coincidesWith(this.meshBody)) return false;
    return this.displacement.copy(origin).addScaled(this.origin, -1).length() + margin <= this.margin;
  }
}

export function noElementCache(): ElementCache {
  return changetype<ElementCache>(0);
}

/** For a level at rest and one bounded body that only translates. */
export function takeElementCache(margin: f64): ElementCache {
  const cache = take<ElementCache>();
  cache.entries = takeBytes(MAX_ENTRIES * offsetof<CachedElement>());
  cache.count = 0;
  cache.margin = margin;
  cache.origin = take<Vec3>();
  cache.displacement = take<Vec3>();
  cache.isClaimed = false;
  cache.pieceBody = takeBody();
  cache.meshBody = takeBody();
  return cache;
}
