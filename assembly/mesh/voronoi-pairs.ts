// Visits the pairs of triangles of two meshes that may hold a local minimum of their distance. There, B's closest point
// lies in the Voronoi region of the corner, edge or face of A that has A's: no edge of A leads from that feature towards
// it. Reference: Mirtich, "V-Clip", 1998. A triangle of B lies in only a few such regions, however far the search goes.
// For each triangle of A in turn:
// 1. Bound the regions of its seven features by planes, from the triangles that have a corner at the same position. A
//    plane that is left out only widens a region. A shared feature belongs to the triangle that the BVH stores first.
// 2. Descend B's BVH. A region is ruled out for a box or a triangle that is wholly outside one of its planes.

import { loadCornersByCall } from "../bvh/elements";
import { EMPTY, elementAt, isLeaf, leafSize, WIDTH } from "../bvh/link";
import { MeshInstance, sizeOf } from "../bvh/mesh-instance";
import { LANE_BYTES, LINKS, ROOT_SLOT } from "../bvh/node";
import { trapIfStopped } from "../bvh/stop-flag";
import { takePiece } from "../convex/piece";
import { greater, lesser, nextMod3 } from "../math/scalar";
import { maxAbsDiff, minus, orthogonalize, plus, reversed, Triangle, times, Vec3, vector } from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { hasCorner } from "../primitives/triangle-triangle";
import { F64_CRACK } from "./crack-width";
import { ElementCursor, takeElementCursor } from "./element-cursor";
import { NearPairVisitor } from "./near-pairs";

const MAX_PLANES: u32 = 128;
/** Regions are widened by this angle, in radians, which is well above the error of a normal between closest points. */
const ANGLE_ERROR: f64 = 1e-5;
// A bit for each region. Corner k, and the edge from it to the next corner, have these shifted left by k.
const CORNER: u32 = 1;
const EDGE: u32 = 8;
const FACE: u32 = 64;
const ALL_REGIONS: u32 = 127;

/** As a Vec3, it is the outward normal in B's own coordinates. A point x is outside if normal · x > limit. */
@unmanaged
class RegionPlane extends Vec3 {
  limit: f64;
  region: u32;
}
const PLANE_BYTES: u32 = 40;

/** Half the length of a box with these half sizes, along a direction. */
function radiusAlong(direction: Vec3, half: Vec3): f64 {
  return abs(direction.x) * half.x + abs(direction.y) * half.y + abs(direction.z) * half.z;
}

@unmanaged
class VoronoiSearch<V extends NearPairVisitor> {
  visitor: V;
  b: MeshInstance;
  /** A's triangle, in the world, and how far from its first corner a point within reach of it can be. */
  element: u32;
  triangle: Triangle;
  radius: f64;
  /** How far outside a plane a point may be, and still count as in the region. */
  slack: f64;
  planes: usize;
  count: u32;

  plane(index: u32): RegionPlane {
    return changetype<RegionPlane>(this.planes + index * PLANE_BYTES);
  }

  addPlane(region: u32, point: Vec3, outward: Vec3): void {
    if (this.count === MAX_PLANES || !outward.normalize()) return;
    const pose = this.b.pose;
    const plane = this.plane(this.count++);
    plane.copy(pose.transposeTimes(outward));
    plane.limit = outward.dot(minus(point, pose.translation)) + this.slack;
    plane.region = region;
  }

  /** Step 1, for corner `k` and its edge. Returns those of their two regions that belong to another triangle. */
  addPlanesAt(k: u32, inA: ElementCursor): u32 {
    const corner = this.triangle.corner(k);
    const next = this.triangle.corner(nextMod3(k));
    const along = minus(next, corner);
    const other = take<Triangle>();
    let shared: u32 = 0;
    along.normalize();
    this.addPlane(EDGE << k, next, along);
    this.addPlane(EDGE << k, corner, reversed(along));
    inA.aroundPoint(corner, F64_CRACK * inA.instance.coordinateBound);
    for (const mark = scratchMark(); this.count < MAX_PLANES && inA.next(); rewind(mark)) {
      inA.instance.loadTriangle(inA.element, other);
      if (!hasCorner(other, corner)) continue;
      const hasEdge = hasCorner(other, next);
      if (inA.element < this.element) shared |= (hasEdge ? CORNER | EDGE : CORNER) << k;
      for (let j: u32 = 0; j < 3; j++) {
        const edge = minus(other.corner(j), corner);
        if (!edge.normalize()) continue;
        if (!(shared & (CORNER << k))) this.addPlane(CORNER << k, corner, edge);
        // In a sliver, the direction from the edge into the triangle is lost to rounding.
        const inward = orthogonalize(edge, along);
        if (!hasEdge || inward.maxAbs() < ANGLE_ERROR) continue;
        this.addPlane(EDGE << k, corner, inward);
        if (inA.element === this.element) this.addPlane(FACE, corner, reversed(inward));
      }
    }
    return shared;
  }

  /** Those of the `regions` that the box in a slot of B's BVH may meet within reach. */
  regionsOfBox(slot: u32, regions: u32): u32 {
    const set = this.b.shape;
    const centre = take<Vec3>();
    const half = take<Vec3>();
    set.loadSlotAabb(slot, centre, half);
    for (let i: u32 = 0; i < this.count && regions; i++) {
      const plane = this.plane(i);
      if (regions & plane.region && plane.dot(centre) - radiusAlong(plane, half) > plane.limit)
        regions &= ~plane.region;
    }
    if (!regions) return 0;
    const offset = minus(this.b.pose.transformPoint(centre), this.triangle.a);
    const distance = offset.length();
    if (distance <= this.radius) return regions;
    return distance - radiusAlong(this.b.pose.transposeTimes(offset.toUnit()), half) > this.radius ? 0 : regions;
  }

  meetsTriangle(element: u32, regions: u32): bool {
    const corners = take<Triangle>();
    loadCornersByCall(this.b.shape, element, corners);
    for (let i: u32 = 0; i < this.count && regions; i++) {
      const plane = this.plane(i);
      if (!(regions & plane.region)) continue;
      const lowest = lesser(lesser(plane.dot(corners.a), plane.dot(corners.b)), plane.dot(corners.c));
      if (lowest > plane.limit) regions &= ~plane.region;
    }
    return regions !== 0;
  }

  /** Step 2. The recursion is as deep as the BVH. */
  descend(slot: u32, outer: u32): void {
    const link = load<u32>(this.b.shape.nodes + slot, LINKS);
    if (link === EMPTY) return;
    const mark = scratchMark();
    const regions = this.regionsOfBox(slot, outer);
    for (let lane: u32 = 0; regions && lane < (isLeaf(link) ? leafSize(link) : WIDTH); lane++) {
      if (!isLeaf(link)) this.descend(link + lane * LANE_BYTES, regions);
      else if (this.meetsTriangle(elementAt(link, lane), regions))
        this.visitor.visitPair(this.element, elementAt(link, lane));
    }
    rewind(mark);
  }
}

/** As `visitNearPairs`, but it leaves out most pairs without a local minimum, and never stops early. */
export function visitVoronoiPairs<V extends NearPairVisitor>(
  visitor: V,
  a: MeshInstance,
  b: MeshInstance,
  reach: f64,
): void {
  const zero = vector(0, 0, 0);
  const half = times(minus(b.shape.max, b.shape.min), 0.5);
  const boxOfB = takePiece().setBox(b.pose, plus(b.shape.min, half), half, zero);
  const nearB = takeElementCursor(a).aroundPiece(boxOfB, zero, zero, reach, false);
  const inA = takeElementCursor(a);
  const triangle = take<Triangle>();
  const search = take<VoronoiSearch<V>>();
  search.visitor = visitor;
  search.b = b;
  search.triangle = triangle;
  search.planes = takeBytes(MAX_PLANES * PLANE_BYTES);
  for (const mark = scratchMark(); nearB.next(); rewind(mark)) {
    trapIfStopped();
    a.loadTriangle(nearB.element, triangle);
    const size = greater(minus(triangle.b, triangle.a).length(), minus(triangle.c, triangle.a).length());
    // No chord of B is longer than the three sides of its bounds together.
    const farthest = lesser(reach, 2 * maxAbsDiff(boxOfB.pose.translation, triangle.a) + 3 * sizeOf(b)) + size;
    search.element = nearB.element;
    search.slack = ANGLE_ERROR * farthest + F64_CRACK * (a.coordinateBound + b.coordinateBound);
    search.radius = reach + size + search.slack;
    search.count = 0;
    let regions = ALL_REGIONS;
    for (let k: u32 = 0; k < 3; k++) regions &= ~search.addPlanesAt(k, inA);
    search.descend(ROOT_SLOT, regions);
  }
}
