// Finds where two meshes touch or nearly touch: the local minima of their distance. Each becomes a "patch": a normal,
// and the plane of a face of each mesh, which patch-manifolds.ts then clips against each other.
// 1. Measure each nearby pair of triangles, for its closest points and their normal. Under a wide margin, only the
//    pairs that may hold a minimum are measured (voronoi-pairs.ts).
// 2. Find each mesh's triangles at its point (patch-side.ts). If one of them reaches further towards the other mesh,
//    the normal comes from an internal (flat or concave) edge or is no minimum. Drop it.
// 3. Drop a pair that has another surface between its points.
// 4. Of the triangles at each point, take the one that faces the normal best. Pairs with the same normal on the same
//    two planes are one patch.
// Mesh A may have been "retracted": moved out of B by a short translation. Depths and planes are those before the move.
// Triangles that still cross give their own penetration normal, if it passes step 2.

import { MeshInstance, sizeOf } from "../bvh/mesh-instance";
import { ConvexDistance, takeConvexDistance } from "../convex/distance";
import { gapAlong } from "../convex/piece";
import { greater, lesser } from "../math/scalar";
import { maxAbsDiff, minus, plus, reversed, Vec3 } from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { visitNearPairs } from "./near-pairs";
import { Neighbours, noNeighbours } from "./neighbours";
import {
  COPLANAR_ANGLE,
  crosses,
  FacePlane,
  PatchSide,
  POINT_ERROR,
  shortenedSegment,
  takePatchSide,
} from "./patch-side";
import { visitVoronoiPairs } from "./voronoi-pairs";

/** Beyond this many, a new patch replaces the shallowest. */
const MAX_PATCHES: u32 = 256;
/**
 * The pairs within a distance grow as its fourth power. So a patch is left out if the retraction opens a gap there of
 * more than the margin and this many of the coarser mesh's triangles. The deepest patches have no gap.
 */
const REACH_TRIANGLES: f64 = 2;
/** A search that meets more pairs than MIN_PAIRS, plus this many for each triangle of A, goes on by Voronoi regions. */
const PAIRS_PER_TRIANGLE: f64 = 2;
const MIN_PAIRS: f64 = 1024;
const PLANE_BYTES: u32 = 64;

/** As a Vec3, it is the unit normal that pushes A out of B. The two planes follow its fields. */
@unmanaged
export class ContactPatch extends Vec3 {
  depth: f64;

  get a(): FacePlane {
    return changetype<FacePlane>(changetype<usize>(this) + offsetof<ContactPatch>());
  }

  get b(): FacePlane {
    return changetype<FacePlane>(changetype<usize>(this.a) + PLANE_BYTES);
  }
}
const PATCH_BYTES: u32 = 32 + 2 * PLANE_BYTES;

/** Roughly the width of a triangle, if they are alike and cover the bounds. */
function triangleSize(mesh: MeshInstance): f64 {
  return sizeOf(mesh) / sqrt(f64(mesh.shape.elementCount));
}

@unmanaged
export class ContactPatches {
  margin: f64;
  /** The widest gap, after the retraction, at which patches are looked for. */
  reach: f64;
  origin: Vec3;
  retraction: Vec3;
  a: PatchSide;
  b: PatchSide;
  gap: ConvexDistance;
  records: usize;
  count: u32;
  /** How many more pairs the plain search may visit. */
  pairsLeft: f64;
  /** Whether a patch of triangles that meet has one mesh behind the other's face, by its winding. */
  hasPatchFromBehind: bool;

  patch(index: u32): ContactPatch {
    return changetype<ContactPatch>(this.records + index * PATCH_BYTES);
  }

  /** The patch that the current pair's points lie on, or `count`. */
  findPatch(normal: Vec3): u32 {
    const onA = minus(this.a.face, this.retraction);
    for (let i: u32 = 0; i < this.count; i++) {
      const patch = this.patch(i);
      if (maxAbsDiff(patch, normal) <= COPLANAR_ANGLE && patch.a.contains(onA) && patch.b.contains(this.b.face))
        return i;
    }
    return this.count;
  }

  shallowest(): u32 {
    let index: u32 = 0;
    for (let i: u32 = 1; i < this.count; i++) if (this.patch(i).depth < this.patch(index).depth) index = i;
    return index;
  }

  /** Leaves one patch, without faces: the deepest point, with another normal. */
  keepDeepestPoint(normal: Vec3): void {
    const kept = this.patch(0);
    for (let i: u32 = 1; i < this.count; i++) {
      if (this.patch(i).depth > kept.depth) memory.copy(this.records, changetype<usize>(this.patch(i)), PATCH_BYTES);
    }
    this.count = min(this.count, 1);
    kept.copy(normal);
    kept.a.normal.set(0, 0, 0);
  }

  /** Step 3. */
  isHidden(): bool {
    const from = plus(this.a.face, this.origin);
    const to = plus(this.b.face, this.origin);
    // The segment stops short of its own two triangles.
    const end = (POINT_ERROR * (this.a.mesh.coordinateBound + this.b.mesh.coordinateBound)) / maxAbsDiff(from, to);
    if (!(end < 0.5)) return false;
    const segment = shortenedSegment(from, to, end);
    return crosses(this.a.cursor, segment) || crosses(this.b.cursor, segment) || this.b.isUnderNeighbour(to, from);
  }

  isRefuted(normal: Vec3): bool {
    return this.a.isKnownToRise(reversed(normal)) || this.b.isKnownToRise(normal);
  }

  areExtreme(normal: Vec3, isApart: bool): bool {
    if (!isApart && this.isRefuted(normal)) return false;
    // B first, since the Voronoi regions have already filtered for A.
    return this.b.isExtreme(normal, this.origin, isApart) && this.a.isExtreme(reversed(normal), this.origin, isApart);
  }

  /** Steps 2 to 4, for the measured pair and a normal along which its gap is its distance. */
  offer(normal: Vec3, isApart: bool): bool {
    const error = this.gap.roundingError;
    const depth = normal.dot(this.retraction) - gapAlong(this.a.piece, this.b.piece, normal);
    if (depth < -this.margin - error) return false;
    let index = this.findPatch(normal);
    if (index === MAX_PATCHES) index = this.shallowest();
    if (index < this.count && depth <= this.patch(index).depth + error) return true;
    // Where two flat faces coincide, either side would do, so the rims of the common area must decide.
    if (!isApart && (this.isRefuted(normal) || this.areExtreme(reversed(normal), false))) return false;
    if (!this.areExtreme(normal, isApart) || (isApart && this.isHidden())) return false;
    const patch = this.patch(index);
    if (index === this.count) this.count++;
    patch.copy(normal);
    patch.depth = depth;
    patch.a.assign(this.a.face);
    patch.a.addScaled(this.retraction, -1);
    patch.b.assign(this.b.face);
    if (!isApart && (this.a.isFromBehind || this.b.isFromBehind)) this.hasPatchFromBehind = true;
    return true;
  }

  visitPair(elementA: u32, elementB: u32): bool {
    this.measurePair(elementA, elementB);
    return --this.pairsLeft > 0;
  }

  /** Step 1. */
  measurePair(elementA: u32, elementB: u32): void {
    const gap = this.gap;
    const a = this.a.load(elementA, this.origin);
    const b = this.b.load(elementB, this.origin);
    if (gap.measureSigned(a, b, this.reach) > this.reach + gap.roundingError) return;
    const isApart = gap.distance > 4 * gap.roundingError;
    gap.findPoints();
    this.a.setPoint(gap.pointA, this.origin);
    this.b.setPoint(gap.pointB, this.origin);
    a.faceNormal(this.a.normal);
    b.faceNormal(this.b.normal);
    // A face normal that does as well is more accurate. Triangles that only touch have many normals, so try each.
    for (let k = 0; k < 4; k++) {
      const face = k < 2 ? this.b.normal : this.a.normal;
      const normal = k & 1 ? reversed(face) : face;
      if (normal.maxAbs() === 0 || gapAlong(a, b, normal) < gap.distance - 4 * gap.roundingError) continue;
      if (isApart && normal.dot(gap.normal) < 0.5) continue;
      if (this.offer(normal, isApart) || isApart) return;
    }
    this.offer(gap.normal, isApart);
  }

  /** Finds the patches with a gap of up to `margin`. Mesh `a` has been moved by `retraction`. `neighbours` are B's. */
  find(a: MeshInstance, b: MeshInstance, neighbours: Neighbours, retraction: Vec3, margin: f64): void {
    const mark = scratchMark();
    const rounding = POINT_ERROR * (a.coordinateBound + b.coordinateBound);
    this.a = takePatchSide(a, noNeighbours());
    this.b = takePatchSide(b, neighbours);
    this.retraction = retraction;
    this.margin = margin;
    this.reach = margin + lesser(retraction.length(), REACH_TRIANGLES * greater(triangleSize(a), triangleSize(b)));
    this.count = 0;
    this.hasPatchFromBehind = false;
    // Within the width of a triangle, those regions leave out little.
    this.pairsLeft =
      this.reach > triangleSize(b) ? MIN_PAIRS + PAIRS_PER_TRIANGLE * f64(a.shape.elementCount) : Infinity;
    visitNearPairs<ContactPatches>(this, a, b, this.reach + rounding);
    if (this.pairsLeft <= 0) visitVoronoiPairs<ContactPatches>(this, a, b, this.reach + rounding);
    rewind(mark);
  }
}

export function takeContactPatches(origin: Vec3): ContactPatches {
  const patches = take<ContactPatches>();
  patches.origin = origin;
  patches.gap = takeConvexDistance();
  patches.records = takeBytes(MAX_PATCHES * PATCH_BYTES);
  patches.count = 0;
  return patches;
}
