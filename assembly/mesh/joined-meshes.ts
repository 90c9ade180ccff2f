// Of a mesh's neighbours, the meshes that join it: a vertex of one lies on the other, to rounding. Only those can share
// a seam with it. One that merely crosses it must not change its contacts.

import { MeshInstance, sizeOf, takeMeshInstance } from "../bvh/mesh-instance";
import { greater } from "../math/scalar";
import { Triangle, Vec3, vector } from "../math/vector";
import { BODY_BYTES } from "../memory/records";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { NearestPoint, nearestOnTriangle } from "../primitives/point-triangle";
import { Aabb } from "../shape/aabb";
import { Body } from "../shape/shape";
import { crackWidth } from "./crack-width";
import { visitNearPairs } from "./near-pairs";
import { Neighbours, noBody, noNeighbours } from "./neighbours";

/** A seam with any further mesh counts as an edge. */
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

function areJoined(a: Body, b: Body): bool {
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
  bodies: usize;
  count: u32;
  index: u32;

  body(index: u32): Body {
    return changetype<Body>(this.bodies + index * BODY_BYTES);
  }
}

/** They are few, so it hands out them all. */
function startJoined(self: Neighbours, _bounds: Aabb, _sweep: Vec3): void {
  changetype<JoinedMeshes>(self).index = 0;
}

function nextJoined(self: Neighbours): Body {
  const joined = changetype<JoinedMeshes>(self);
  return joined.index < joined.count ? joined.body(joined.index++) : noBody();
}

/** The meshes that join `mesh` and whose AABBs are within `margin` of `partner`'s, or `noNeighbours()`. */
export function takeJoinedMeshes(mesh: Body, neighbours: Neighbours, partner: Body, margin: f64): Neighbours {
  if (neighbours === noNeighbours()) return neighbours;
  const joined = take<JoinedMeshes>();
  joined.start = startJoined;
  joined.next = nextJoined;
  joined.bodies = takeBytes(MAX_JOINED * BODY_BYTES);
  joined.count = 0;
  neighbours.start(neighbours, take<Aabb>().setAround(partner).grow(margin), vector(0, 0, 0));
  for (const mark = scratchMark(); joined.count < MAX_JOINED; rewind(mark)) {
    const body = neighbours.next(neighbours);
    if (body === noBody()) break;
    if (!body.shape.isElementSet || body.coincidesWith(mesh)) continue;
    if (areJoined(mesh, body)) joined.body(joined.count++).copy(body);
  }
  return joined.count > 0 ? joined : noNeighbours();
}
