// `section`: the contours in which a plane cuts a target.
//
// Each vertex is below the plane or not, by an exact sign, so a triangle has two crossed edges or none, and all its
// neighbours agree. crossings.ts joins the segments, and convex-section.ts cuts the convex shapes.
//
// Where a mesh has cracks, the plane can pass between two vertices that count as one. So if ends stay loose, and a
// vertex is just below the plane, the mesh is cut again with such vertices in the plane. That stands if fewer do.

import { CORNER_A, CORNER_B, CORNER_C } from "../bvh/element-set";
import { elementId, gatherByCall } from "../bvh/elements";
import { elementAt, usedLanes, WIDTH } from "../bvh/link";
import { LANE_BYTES, LINKS, leafSlots, MAX_DEPTH, ROW_BYTES } from "../bvh/node";
import { abs4, loadSplat, max4, min4 } from "../math/lanes";
import { nextMod3 } from "../math/scalar";
import { vec3x4At } from "../math/vec3x4";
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
import { VEC3X4_BYTES } from "./lasso";
import { HEIGHT_ERROR, PLANE_BYTES, planeAt } from "./polyhedron";
import { TEST_PLANES, takeRegion } from "./region";
import { heightsOver, loadAabbs, MARGIN, RegionTraversal, reachOver } from "./traversal";

/** The links of 64 leaves. */
const BATCH_BYTES: u32 = 256;

/** Appends to a list of u32 those of four `values` that are among `lanes`. Returns its new end. @inline */
function appendLanes(end: usize, values: v128, lanes: u32): usize {
  v128.store32_lane(end, values, 0);
  end += (lanes & 1) * LANE_BYTES;
  v128.store32_lane(end, values, 1);
  end += ((lanes >> 1) & 1) * LANE_BYTES;
  v128.store32_lane(end, values, 2);
  end += ((lanes >> 2) & 1) * LANE_BYTES;
  v128.store32_lane(end, values, 3);
  return end + (lanes >> 3) * LANE_BYTES;
}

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

  /** Adds the two crossings of a triangle, if it has any. @inline */
  cutTriangle(element: u32): void {
    const plane = planeAt(this.region.planes, 0);
    const corners = this.corners;
    const heights = this.heights;
    const crossings = this.crossings;
    this.instance.loadCorners(element, corners);
    let below: u32 = 0;
    for (let k: u32 = 0; k < 3; k++) {
      let height = plane.dot(corners.corner(k)) - plane.w;
      if (abs(height) <= this.crackWidth) height = this.closeHeight(corners.corner(k), height);
      heights.setAt(k, height);
      below |= u32(height < 0) << k;
    }
    if (below === 0 || below === 7) return;
    const id = elementId(this.instance.shape, element);
    // The contour enters by the edge that goes down, and leaves by the one that goes up. A mirror swaps the two.
    const headsBelow = (below >> 1) | (below << 2);
    for (let goesUp: u32 = 0; goesUp < 2; goesUp++) {
      const tail = ctz((below ^ headsBelow) & (goesUp ? below : ~below));
      const high = goesUp ? nextMod3(tail) : tail;
      const low = goesUp ? tail : nextMod3(tail);
      const fraction = heights.at(high) / (heights.at(high) - heights.at(low));
      const index = crossings.count + (goesUp ^ u32(this.instance.isMirrored));
      crossings.set(index, corners.corner(high), corners.corner(low), fraction, id);
    }
    crossings.count += 2;
  }

  /** Nodes, leaves and triangles each have a list and a loop of their own, so that no branch depends on a test. */
  cutBvh(): void {
    const set = this.instance.shape;
    const plane = this.framePlanes + 3 * PLANE_BYTES;
    const halves = this.halves;
    const points = changetype<usize>(halves) + VEC3X4_BYTES;
    const stack = takeBytes((MAX_DEPTH + 2) * ROW_BYTES);
    const leaves = takeBytes(BATCH_BYTES + ROW_BYTES);
    const elements = takeBytes(WIDTH * (BATCH_BYTES + ROW_BYTES));
    store<u32>(stack, 0);
    for (let top = stack + LANE_BYTES; top > stack; ) {
      let leavesEnd = leaves;
      while (top > stack && leavesEnd < leaves + BATCH_BYTES) {
        top -= LANE_BYTES;
        const node = set.nodes + load<u32>(top);
        loadAabbs(node, vec3x4At(points), halves);
        // An empty slot's centre is NaN.
        const isCut = f32x4.le(abs4(heightsOver(plane, vec3x4At(points))), reachOver(plane, halves));
        top = appendLanes(top, v128.load(node, LINKS), i32x4.bitmask(v128.andnot(isCut, leafSlots(node))));
        leavesEnd = appendLanes(leavesEnd, v128.load(node, LINKS), i32x4.bitmask(v128.and(isCut, leafSlots(node))));
      }
      let end = elements;
      for (let at = leaves; at < leavesEnd; at += LANE_BYTES) {
        const link = load<u32>(at);
        gatherByCall(set, link, points);
        const a = heightsOver(plane, vec3x4At(points + CORNER_A));
        const b = heightsOver(plane, vec3x4At(points + CORNER_B));
        const c = heightsOver(plane, vec3x4At(points + CORNER_C));
        const gap = max4(min4(min4(a, b), c), f32x4.neg(max4(max4(a, b), c)));
        const lanes = i32x4.bitmask(f32x4.le(gap, loadSplat(plane + MARGIN))) & usedLanes(link);
        end = appendLanes(end, v128.or(i32x4.splat(elementAt(link, 0)), i32x4(0, 1, 2, 3)), lanes);
      }
      for (let at = elements; at < end; at += LANE_BYTES) this.cutTriangle(load<u32>(at));
    }
    rewind(stack);
  }

  /** Vertices down to `depth` are in the plane. Returns how many ends are loose before cracks are closed. @noinline */
  cut(depth: f64): u32 {
    const crossings = this.crossings;
    this.instance.radius = depth;
    crossings.count = 0;
    this.mapPlanes(TEST_PLANES);
    this.cutBvh();
    this.mostCrossings = max(this.mostCrossings, crossings.count);
    if (crossings.count > crossings.capacity) crossings.count = 0;
    crossings.joinByEdges();
    const looseCount = crossings.looseCount;
    crossings.joinAcrossCracks(this.crackWidth, planeAt(this.region.planes, 0));
    return looseCount;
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
