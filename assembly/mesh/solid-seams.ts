// The seam filter (seams.ts) for a solid that has neighbours and meets a mesh, such as a floor tile under a chair. The
// filter's piece is then one triangle at a time. It tells the outside of the surface by the piece's centre, and a
// triangle may be wholly sunk, so the centre of the whole mesh stands in for that. The centre of the mesh's AABB may lie
// outside its convex hull, and so under the floor. This uses the centroid of a sample of its triangles instead.
import { ElementSet } from "../bvh/element-set";
import { EMPTY, elementAt, elementInLane, isLeaf, WIDTH } from "../bvh/link";
import { sizeOf } from "../bvh/mesh-instance";
import { LANE_BYTES, LINKS, ROOT_SLOT } from "../bvh/node";
import { ConvexDistance } from "../convex/distance";
import { hashCode } from "../convex/facet";
import { takeMovingPiece } from "../convex/moving-piece";
import { Piece } from "../convex/piece";
import { RigidMotion } from "../math/rigid-motion";
import {
  cross,
  maxAbsDiff,
  minus,
  plus,
  reversed,
  TRIANGLE_BYTES,
  Triangle,
  times,
  Vec3,
  vector,
  vectorAt,
} from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { Body } from "../shape/shape";
import { flatFaceCount } from "./face-cursor";
import { MovingMesh } from "./moving-mesh";
import { Neighbours, noNeighbours } from "./neighbours";
import { FLAT_ANGLE } from "./seam-contact";
import { SeamFilter, takeSeamFilter } from "./seams";

const SAMPLES: u32 = 32;
/** A mesh with more of its sampled corners than this below the bottom of a tile does not lie on that tile. */
const MOST_OVERHANGING = 9;
/** The weight of a triangle without area, beside areas over the square of the mesh's size. */
const LEAST_WEIGHT: f64 = 1e-30;

@unmanaged
export class SolidSeams {
  filter: SeamFilter;
  mesh: MovingMesh;
  /** The corners of SAMPLES triangles, spread over the BVH's order. */
  corners: usize;
  /** Whether the solid has a face that the mesh may lie on, or -1 until that is known. */
  hasTop: i32;

  /** Whether the mesh lies on the side of the solid that a normal faces: few samples are beyond the opposite side. */
  liesOnSide(normal: Vec3, mostBeyond: i32 = 0): bool {
    const back = take<Vec3>();
    this.filter.other.support(-normal.x, -normal.y, -normal.z, back);
    const height = normal.dot(back);
    for (let i: u32 = 0; i < 3 * SAMPLES; i++) {
      if (normal.dot(vectorAt(this.corners, i)) < height && --mostBeyond < 0) return false;
    }
    return true;
  }

  /** An early out for the parts of a compound that rests on a mesh, which spreads beyond them on every side. */
  findTop(gap: ConvexDistance): bool {
    const filter = this.filter;
    filter.loadAtRest(gap, true);
    for (const faces = filter.faces.start(filter.point, filter.point); faces.next() && faces.isOwn; ) {
      if (this.liesOnSide(faces.normal, MOST_OVERHANGING)) return true;
    }
    return false;
  }

  /**
   * Whether a measured contact of the solid and a triangle must take the surface's normal. `filter` then has that, as
   * it pushes the triangle, and the gap along it.
   * If the contact is on an internal edge of the mesh, the triangle's normal competes with the surface's. The surface's
   * wins if the mesh lies on it. Otherwise the mesh is the ground, and the solid a part of what lies on that.
   */
  overrides(gap: ConvexDistance, isActiveOnMesh: bool): bool {
    const filter = this.filter;
    if (this.hasTop < 0) this.hasTop = i32(this.findTop(gap));
    if (!this.hasTop) return false;
    if (!filter.isActiveNormal(gap, 0, true)) return isActiveOnMesh || this.liesOnSide(filter.normal);
    if (isActiveOnMesh) return false;
    filter.normal.copy(reversed(gap.normal));
    filter.gap = gap.distance;
    return this.liesOnSide(filter.normal) && this.isFlushFace(filter.normal);
  }

  /** Whether a neighbour near the mesh has a face in the contact plane, which is then that of a face of the solid too. */
  isFlushFace(normal: Vec3): bool {
    const filter = this.filter;
    const faces = filter.faces;
    if (!filter.hasFaceAt(filter.point, normal)) return false;
    const size = 2 * sizeOf(this.mesh.start);
    const diagonal = vector(size, size, size);
    for (faces.start(minus(faces.centre, diagonal), plus(faces.centre, diagonal)); faces.next(); ) {
      if (faces.isOwn || !faces.findNormal() || maxAbsDiff(faces.normal, normal) >= FLAT_ANGLE) continue;
      if (abs(normal.dot(minus(faces.point, filter.point))) <= faces.crack) return true;
    }
    return false;
  }
}

export function noSolidSeams(): SolidSeams {
  return changetype<SolidSeams>(0);
}

export function hasSolidSeams(solid: Piece, neighbours: Neighbours, mesh: MovingMesh): bool {
  const hasFaces = neighbours !== noNeighbours() && !solid.isHalfSpace && flatFaceCount(solid) > 0;
  return hasFaces && mesh.start.shape.elementCount > 0;
}

/** The element in a lane of the leaves. Where those are not stored in a row, the lane seeds a path down the BVH. */
function sampleElement(set: ElementSet, lane: u32): u32 {
  if (set.leaves) return elementInLane(lane);
  let link = load<u32>(set.nodes + ROOT_SLOT, LINKS);
  for (let seed = lane; !isLeaf(link); ) {
    const child = load<u32>(set.nodes + link + (hashCode(++seed) >> 30) * LANE_BYTES, LINKS);
    if (child !== EMPTY) link = child;
  }
  return elementAt(link, lane % WIDTH);
}

/** For contacts at `time`. `motion` is the solid's. */
export function takeSolidSeams(
  solid: Body,
  neighbours: Neighbours,
  motion: RigidMotion,
  mesh: MovingMesh,
  time: f64,
): SolidSeams {
  const seams = take<SolidSeams>();
  const centre = vector(0, 0, 0);
  seams.filter = takeSeamFilter(solid, neighbours, motion, mesh.origin);
  seams.filter.faces.meshCentre = centre;
  seams.mesh = mesh;
  seams.hasTop = -1;
  seams.corners = takeBytes(SAMPLES * TRIANGLE_BYTES);
  const start = scratchMark();
  const moving = takeMovingPiece();
  const loaded = mesh.corners;
  const lanes = u64(mesh.start.shape.leafCount) * WIDTH;
  const scale = 1 / sizeOf(mesh.start);
  let total: f64 = 0;
  mesh.corners = take<Triangle>();
  for (let i: u32 = 0, mark = scratchMark(); i < SAMPLES; i++, rewind(mark)) {
    // One from each equal share. At the same place in each, all would lie in the same corner of their subtrees.
    const lane = u32((lanes * (SAMPLES * i + ((13 * i) % SAMPLES))) / (SAMPLES * SAMPLES));
    const triangle = mesh.loadElement(sampleElement(mesh.start.shape, lane), moving).setTime(time);
    for (let k: u32 = 0; k < 3; k++) vectorAt(seams.corners, 3 * i + k).copy(triangle.corner(k));
    const first = times(minus(triangle.corner(1), triangle.corner(0)), scale);
    const area = cross(first, times(minus(triangle.corner(2), triangle.corner(0)), scale)).length();
    const weight = area > LEAST_WEIGHT ? area : LEAST_WEIGHT;
    total += weight;
    centre.addScaled(minus(triangle.centre(), centre), weight / total);
  }
  mesh.corners = loaded;
  rewind(start);
  return seams;
}
