// Of a mesh's neighbours, the bodies that join it, to rounding: meshes, if a vertex of one lies on the other, and solids
// that touch a triangle without crossing it. Only those can share a seam with it. One that merely crosses it must not
// change its contacts.

import { isTriangleSet } from "../bvh/element-set";
import { MeshInstance, sizeOf, takeMeshInstance } from "../bvh/mesh-instance";
import { takeConvexDistance } from "../convex/distance";
import { takePiece } from "../convex/piece";
import { greater } from "../math/scalar";
import { Triangle, Vec3, vector } from "../math/vector";
import { BODY_BYTES, KIND_HALF_SPACE } from "../memory/records";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { NearestPoint, nearestOnTriangle } from "../primitives/point-triangle";
import { Aabb } from "../shape/aabb";
import { Body, centreOfBody, coordinateBoundOf, sizeOfBody } from "../shape/shape";
import { crackWidth } from "./crack-width";
import { takeElementCursor } from "./element-cursor";
import { flatFaceCount } from "./face-cursor";
import { visitNearPairs } from "./near-pairs";
import { Neighbours, noBody, noNeighbours } from "./neighbours";

/** Up to this many joined bodies are listed. If there are more, each search tests the neighbours anew. */
const MAX_JOINED: u32 = 32;

/** How wide a crack the rounding of a mesh's vertices may open. `size` is that of the part of it in question. */
export function crackOf(mesh: MeshInstance, size: f64): f64 {
  return crackWidth(mesh.coordinateBound, size, mesh.shape.isF64);
}

@unmanaged
class JoinTest {
  a: MeshInstance;
  b: MeshInstance;
  crack: f64;
  isJoined: bool;

  visitPair(elementA: u32, elementB: u32): bool {
    const a = take<Triangle>();
    const b = take<Triangle>();
    const nearest = take<NearestPoint>();
    this.a.loadTriangle(elementA, a);
    this.b.loadTriangle(elementB, b);
    for (let k: u32 = 0; k < 6 && !this.isJoined; k++) {
      nearestOnTriangle((k < 3 ? a : b).corner(k % 3), k < 3 ? b : a, nearest);
      this.isJoined = nearest.distance <= this.crack;
    }
    return !this.isJoined;
  }
}

/**
 * Whether a neighbour can be part of a surface that `partner` lies on. An element set must be of triangles. A solid
 * must have flat faces, and must not surround the partner's centre, as a trigger does.
 */
export function mayBeSurface(body: Body, partner: Body): bool {
  if (!body.shape.isConvex) return isTriangleSet(body.shape);
  if (body.shape.kind === KIND_HALF_SPACE) return false;
  const centre = centreOfBody(partner);
  const solid = takePiece().setSolid(body, centre);
  if (flatFaceCount(solid) === 0) return false;
  const corners = take<Triangle>();
  for (let k: u32 = 0; k < 3; k++) corners.corner(k).copy(centre);
  return takeConvexDistance().measure(takePiece().setCorners(corners, 1, centre), solid, 0) > 0;
}

function touchesSolid(mesh: MeshInstance, body: Body): bool {
  const origin = centreOfBody(body);
  const solid = takePiece().setSolid(body, origin);
  const crack = greater(crackOf(mesh, sizeOf(mesh)), crackWidth(coordinateBoundOf(body), sizeOfBody(body), false));
  const cursor = takeElementCursor(mesh).aroundPiece(solid, origin, vector(0, 0, 0), crack, false);
  const gap = takeConvexDistance();
  for (const mark = scratchMark(); cursor.next(); rewind(mark)) {
    const triangle = mesh.loadPiece(cursor.element, origin, take<Triangle>(), takePiece());
    if (abs(gap.measureSigned(triangle, solid, crack)) <= crack) return true;
  }
  return false;
}

function areJoined(a: Body, b: Body): bool {
  if (b.shape.isConvex) return touchesSolid(takeMeshInstance(a), b);
  const test = take<JoinTest>();
  test.a = takeMeshInstance(a);
  test.b = takeMeshInstance(b);
  test.crack = greater(crackOf(test.a, sizeOf(test.a)), crackOf(test.b, sizeOf(test.b)));
  test.isJoined = false;
  visitNearPairs<JoinTest>(test, test.a, test.b, test.crack);
  return test.isJoined;
}

@unmanaged
class JoinedMeshes extends Neighbours {
  mesh: Body;
  partner: Body;
  all: Neighbours;
  bodies: usize;
  count: u32;
  index: u32;

  body(index: u32): Body {
    return changetype<Body>(this.bodies + index * BODY_BYTES);
  }
}

function startListed(self: Neighbours, _bounds: Aabb, _sweep: Vec3): void {
  changetype<JoinedMeshes>(self).index = 0;
}

function nextListed(self: Neighbours): Body {
  const joined = changetype<JoinedMeshes>(self);
  return joined.index < joined.count ? joined.body(joined.index++) : noBody();
}

function startTested(self: Neighbours, bounds: Aabb, sweep: Vec3): void {
  const all = changetype<JoinedMeshes>(self).all;
  all.start(all, bounds, sweep);
}

function nextTested(self: Neighbours): Body {
  const joined = changetype<JoinedMeshes>(self);
  const mesh = joined.mesh;
  const all = joined.all;
  for (let body = all.next(all); body !== noBody(); body = all.next(all)) {
    if (body.coincidesWith(mesh)) continue;
    const mark = scratchMark();
    const isJoined = mayBeSurface(body, joined.partner) && areJoined(mesh, body);
    rewind(mark);
    if (isJoined) return body;
  }
  return noBody();
}

/** The bodies that join `mesh` and whose AABBs are within `margin` of `partner`'s, or `noNeighbours()`. */
export function takeJoinedMeshes(mesh: Body, neighbours: Neighbours, partner: Body, margin: f64): Neighbours {
  if (neighbours === noNeighbours()) return neighbours;
  const joined = take<JoinedMeshes>();
  joined.start = startTested;
  joined.next = nextTested;
  joined.mesh = mesh;
  joined.partner = partner;
  joined.all = neighbours;
  joined.bodies = takeBytes(MAX_JOINED * BODY_BYTES);
  joined.count = 0;
  startTested(joined, take<Aabb>().setAround(partner).grow(margin), vector(0, 0, 0));
  for (let body = nextTested(joined); body !== noBody(); body = nextTested(joined)) {
    if (joined.count === MAX_JOINED) return joined;
    joined.body(joined.count++).copy(body);
  }
  joined.start = startListed;
  joined.next = nextListed;
  return joined.count > 0 ? joined : noNeighbours();
}
