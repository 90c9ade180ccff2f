// The seam filter. Tested against one triangle or one solid at a time, a piece gets normals from edges and faces that
// lie inside the surface which those form together, and catches on them as it slides. Reference: Jolt,
// Physics/Collision/ActiveEdges.h. Jolt flags a mesh's active edges beforehand. Here the faces round each contact are
// found by position (face-cursor.ts), so soups, T-junctions, compounds and worlds work alike.
// A contact's normal is "active" if it can be used as it is. It is not if a face continues the surface above the
// contact plane.
// 1. Internal edges. On an edge of a triangle, look for such a face at the contact point. Replace the normal by the face
//    normal with the widest gap: the triangle's own, or that of such a face if it has the triangle behind it.
// 2. The contact may also be on a buried face, or on the edge of a solid (buried-faces.ts).
// If the piece moves, only normals that oppose the motion can replace one, so there may be no replacement.
import { ConvexDistance } from "../convex/distance";
import { gapAlong } from "../convex/piece";
import { RigidMotion } from "../math/rigid-motion";
import { ROUNDOFF } from "../math/scalar";
import { cross, maxAbsDiff, plus, Vec3, vector } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { Body } from "../shape/shape";
import { isBuried, replaceBuried } from "./buried-faces";
import { noMesh, normalTowards, SAME_ANGLE, takeFaceCursor, triangleRisesAbove } from "./face-cursor";
import { FanCache, takeFanCache } from "./fan-cache";
import { MovingMesh } from "./moving-mesh";
import { Neighbours } from "./neighbours";
import { FLAT_ANGLE, ROUGH_ANGLE, SeamContact } from "./seam-contact";

@unmanaged
export class SeamFilter extends SeamContact {
  /** A caller clears this if the piece is apart from the whole mesh, and so reaches no buried face. */
  mayBeBuried: bool;
  fan: FanCache;
  /** Whether the last search stopped at the limit that `fan` sets. */
  wasCutShort: bool;

  /**
   * `gap` has just been measured at `time`, between a piece and the solid, or the triangle that the mesh loaded last.
   * The solid may be its piece A, if `isReversed`. A normal that is nearly the triangle's is snapped to it.
   */
  isActiveNormal(gap: ConvexDistance, time: f64, isReversed: bool = false): bool {
    const mark = scratchMark();
    const normal = this.load(gap, time, isReversed);
    let isActive: bool = true;
    if (this.applies && this.faces.ownMesh !== noMesh()) {
      isActive = this.isActiveOnTriangle(gap);
    } else if (this.applies) {
      this.locate(gap, isReversed);
      isActive = !replaceBuried(this, normal, SAME_ANGLE);
    }
    rewind(mark);
    return isActive;
  }

  isActiveOnTriangle(gap: ConvexDistance): bool {
    const face = take<Vec3>();
    const hasFace = normalTowards(this.other, this.faces.centre, gap.normal, face);
    const isNearFace = hasFace && maxAbsDiff(face, gap.normal) < ROUGH_ANGLE;
    if (isNearFace && gapAlong(this.piece, this.other, face) >= gap.distance - 4 * this.error) gap.normal.copy(face);
    const isParallel = hasFace && cross(face, gap.normal).maxAbs() <= SAME_ANGLE;
    // Across a gap, the side that the centre is on does not matter.
    let isActive: bool = !isParallel || face.dot(gap.normal) > 0 || gap.distance > this.error;
    if (hasFace && !(isParallel && isActive)) this.offerReplacement(face, 0);
    if (isParallel && !this.mayBeBuried) return isActive;
    this.locate(gap, false);
    const fan = this.fan;
    if (hasFace && fan.hasPlane(this, face) && (isParallel || fan.isClearOfBoundary)) return isParallel && isActive;
    if (!isParallel && fan.hasApex(this, gap.normal)) return fan.answerAtApex(this);
    const faces = this.faces;
    faces.mostFaces = 0;
    faces.maxFaces = fan.faceLimit;
    if (!isParallel) isActive = this.searchEdge(gap.normal);
    const edgeFaces = faces.mostFaces;
    let normal = isActive || this.gap === -Infinity ? gap.normal : this.normal;
    if (this.mayBeBuried && replaceBuried(this, normal, FLAT_ANGLE)) {
      isActive = false;
      normal = this.normal;
    }
    this.wasCutShort = faces.mostFaces > faces.maxFaces;
    fan.countSearch(faces.mostFaces);
    // An edge's normal that could not be checked gives way to a face's.
    if (this.wasCutShort && !isParallel) {
      isActive = false;
      fan.offerBestReplacement(this);
    }
    if (!isActive) fan.noteReplacement(this);
    if (!this.wasCutShort) {
      fan.noteApex(this, gap.normal, isActive, edgeFaces);
      fan.notePlane(this, normal, face);
    }
    faces.maxFaces = u32.MAX_VALUE;
    return isActive;
  }

  /** Step 1. Returns whether the normal is active. */
  searchEdge(normal: Vec3): bool {
    const mark = scratchMark();
    const point = this.point;
    const slack = this.error + 8 * ROUNDOFF * this.faces.ownMesh.start.coordinateBound;
    let isActive = true;
    for (const faces = this.faces.start(point, point); faces.next(); ) {
      // The face's distance only adds to the slack, so try without it first.
      if (!faces.risesAbove(point, normal, slack)) continue;
      const distance = faces.distanceTo(point);
      if (distance > faces.crack || !faces.risesAbove(point, normal, distance + slack)) continue;
      isActive = false;
      if (faces.findNormal() && !triangleRisesAbove(this.other, point, faces.normal, distance + slack))
        this.offerReplacement(faces.normal, this.error);
    }
    rewind(mark);
    return isActive;
  }

  /** After `loadAtRest`: whether the surface goes on above the contact of the same piece with a patch of it. */
  continuesBeyond(patch: ConvexDistance): bool {
    const mark = scratchMark();
    const point = this.point.copy(patch.pointB);
    const normal = this.load(patch, 0, false);
    this.faces.startAnchor = plus(point, this.faces.origin);
    let rises = isBuried(this, normal);
    for (const faces = this.faces.start(point, point); !rises && faces.next(); ) {
      const slack = faces.crack + ROUGH_ANGLE * faces.piece.coordinateBound();
      rises = faces.risesAbove(point, normal, slack) && faces.distanceTo(point) <= faces.crack;
    }
    rewind(mark);
    return rises;
  }

  /**
   * As `isActiveNormal`: whether the contact is on a seam of a flat surface, whose normal is then the replacement. It
   * leaves the contact located, in scratch space that the caller frees.
   */
  isFlatSeam(gap: ConvexDistance, time: f64, isReversed: bool): bool {
    const normal = this.load(gap, time, isReversed);
    if (!this.applies) return false;
    this.locate(gap, isReversed);
    return replaceBuried(this, normal, SAME_ANGLE) && this.isFlat;
  }
}

/** For a solid, which has no seams without neighbours. */
export function takeSeamFilter(body: Body, neighbours: Neighbours, motion: RigidMotion, origin: Vec3): SeamFilter {
  const filter = take<SeamFilter>();
  filter.faces = takeFaceCursor(body, neighbours, motion, origin);
  filter.relativeVelocity = vector(0, 0, 0);
  filter.normal = take<Vec3>();
  filter.point = filter.faces.anchor = take<Vec3>();
  filter.mayBeBuried = true;
  filter.wasCutShort = false;
  filter.fan = takeFanCache();
  return filter;
}

export function takeMeshSeamFilter(mesh: MovingMesh): SeamFilter {
  const filter = takeSeamFilter(mesh.body, mesh.neighbours, mesh.motion, mesh.origin);
  filter.faces.ownMesh = mesh;
  return filter;
}
