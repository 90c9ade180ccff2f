// `section`: the contours in which a plane cuts a target.
//
// Each vertex is below the plane or not, by an exact sign, so a triangle has two crossed edges or none, and all its
// neighbours agree. crossings.ts joins the segments, and convex-section.ts cuts the convex shapes.
//
// Where a mesh has cracks, the plane can pass between two vertices that count as one. So if ends stay loose, and a
// vertex is just below the plane, the mesh is cut again with such vertices in the plane. That stands if fewer do.

import { elementId } from "../bvh/elements";
import { elementAt } from "../bvh/link";
import { nextMod3 } from "../math/scalar";
import { Vec3 } from "../math/vector";
import { sortEntriesFully } from "../memory/list";
import { KIND_HALF_SPACE } from "../memory/records";
import { CONTOUR_POINT_BYTES, CROSSING_BYTES, LIST_ENTRY_BYTES } from "../memory/results";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { roundingOf } from "../mesh/solidity";
import { UNDERFLOW_ERROR } from "../predicates/orientation";
import { pointPlaneDistance, Vec4 } from "../primitives/sphere-aabb-plane";
import { Body } from "../shape/shape";
import { Contours } from "./contours";
import { addConvexSection } from "./convex-section";
import { Crossings } from "./crossings";
import { HEIGHT_ERROR, PLANE_BYTES, planeAt } from "./polyhedron";
import { OUTSIDE, TEST_PLANES, takeRegion } from "./region";
import { RegionTraversal } from "./traversal";

@unmanaged
class Section extends RegionTraversal {
  /** As the caller gave it. The region's plane is the same, with a unit normal. */
  plane: Vec4;
  crossings: Crossings;
  contours: Contours;
  /** The most crossings that any body has had. */
  mostCrossings: u32;
  /** The heights of a triangle's corners. */
  heights: Vec3;
  /** The widest crack that the current mesh can have. It is above the error of any height. */
  crackWidth: f64;
  heightError: f64;
  /** Whether a vertex was below the plane by less than that. */
  hasCloseVertex: bool;

  /** For a vertex close to the plane. The instance's radius is the depth to which one counts as in it. @noinline */
  closeHeight(vertex: Vec3, estimate: f64): f64 {
    const height = abs(estimate) > this.heightError ? estimate : pointPlaneDistance(vertex, this.plane);
    if (height >= 0) return height;
    this.hasCloseVertex = true;
    return height < -this.instance.radius ? height : 0;
  }

  /** Vertices down to `depth` are in the plane. Returns how many ends are loose before cracks are closed. @noinline */
  cut(depth: f64): u32 {
    const crossings = this.crossings;
    this.instance.radius = depth;
    crossings.count = 0;
    this.visitElements(TEST_PLANES);
    this.mostCrossings = max(this.mostCrossings, crossings.count);
    if (crossings.count > crossings.capacity) crossings.count = 0;
    crossings.joinByEdges();
    const looseCount = crossings.looseCount;
    crossings.joinAcrossCracks(this.crackWidth, planeAt(this.region.planes, 0));
    return looseCount;
  }
}

function cutLeaf(traversal: RegionTraversal, link: u32, lanes: u32, _states: u32): void {
  const self = changetype<Section>(traversal);
  const plane = planeAt(self.region.planes, 0);
  const corners = self.corners;
  const heights = self.heights;
  const crossings = self.crossings;
  for (; lanes; lanes &= lanes - 1) {
    const element = elementAt(link, ctz(lanes));
    self.instance.loadCorners(element, corners);
    let below: u32 = 0;
    for (let k: u32 = 0; k < 3; k++) {
      let height = plane.dot(corners.corner(k)) - plane.w;
      if (abs(height) <= self.crackWidth) height = self.closeHeight(corners.corner(k), height);
      heights.setAt(k, height);
      below |= u32(height < 0) << k;
    }
    if (below === 0 || below === 7) continue;
    const id = elementId(self.instance.shape, element);
    // The contour enters by the edge that goes down, and leaves by the one that goes up. A mirror swaps the two.
    const headsBelow = (below >> 1) | (below << 2);
    for (let goesUp: u32 = 0; goesUp < 2; goesUp++) {
      const tail = ctz((below ^ headsBelow) & (goesUp ? below : ~below));
      const high = goesUp ? nextMod3(tail) : tail;
      const low = goesUp ? tail : nextMod3(tail);
      const fraction = heights.at(high) / (heights.at(high) - heights.at(low));
      const index = crossings.count + (goesUp ^ u32(self.instance.isMirrored));
      crossings.set(index, corners.corner(high), corners.corner(low), fraction, id);
    }
    crossings.count += 2;
  }
}

function cutBody(traversal: RegionTraversal, body: Body, _state: u32): void {
  const self = changetype<Section>(traversal);
  if (body.shape.isComposite) self.visitChildren(body, TEST_PLANES);
  else if (body.shape.isConvex) {
    if (body.shape.kind !== KIND_HALF_SPACE) addConvexSection(body, self.plane, self.contours);
  } else {
    const instance = self.startElements(body);
    if (!instance.shape.hasTriangles) return;
    self.heightError = HEIGHT_ERROR * instance.coordinateBound + UNDERFLOW_ERROR;
    // Two vertices that count as one may each be a rounding from a third.
    self.crackWidth = 2 * roundingOf(instance.shape) * body.pose.coordinateBound(1, 1, 1) + self.heightError;
    self.hasCloseVertex = false;
    const looseCount = self.cut(0);
    if (looseCount > 0 && self.hasCloseVertex) {
      self.cut(self.crackWidth);
      if (self.crossings.looseCount >= looseCount) self.cut(0);
    }
    self.crossings.writeContours(body.rank, self.contours);
  }
}

/**
 * `room` has SECTION_BYTES for each of `capacity`. It gets the list of contours, sorted, and after `capacity` entries
 * their points (contours.ts). Returns the number of contours, or minus a greater capacity to try.
 */
export function findSection(target: Body, plane: Vec4, room: usize, capacity: u32): i32 {
  const mark = scratchMark();
  const region = takeRegion(takeBytes(PLANE_BYTES));
  region.addPlane(plane, plane.w);
  region.isFlat = true;
  const contours = take<Contours>();
  contours.entries = room;
  contours.points = room + capacity * LIST_ENTRY_BYTES;
  contours.capacity = capacity;
  contours.count = contours.pointCount = contours.start = 0;
  const crossings = take<Crossings>();
  crossings.records = contours.points + capacity * CONTOUR_POINT_BYTES;
  crossings.workspace = crossings.records + capacity * CROSSING_BYTES;
  crossings.capacity = capacity;
  const section = take<Section>();
  section.region = region;
  section.framePlanes = takeBytes(4 * PLANE_BYTES);
  section.onBody = cutBody;
  section.onLeaf = cutLeaf;
  section.skipped = OUTSIDE;
  section.plane = plane;
  section.crossings = crossings;
  section.contours = contours;
  section.mostCrossings = 0;
  section.heights = take<Vec3>();
  section.visitBody(target, TEST_PLANES);
  sortEntriesFully(room, contours.count, crossings.workspace);
  const needed = max(section.mostCrossings, contours.pointCount);
  const result = needed < capacity ? contours.count : -max(needed + 1, 2 * capacity);
  rewind(mark);
  return result;
}
