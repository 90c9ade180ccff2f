// The surface of a box, a hull's core or a solid mesh, as triangles in the shape's own coordinates. That of a mesh
// includes its caps, the triangles that span its holes.

import { ElementSet } from "../bvh/element-set";
import { EMPTY, elementAt, isLeaf, leafSize, NO_ELEMENT, WIDTH } from "../bvh/link";
import { AXIS_BYTES, LANE_BYTES, LINKS, MAX_X, MIN_X, ROOT_SLOT } from "../bvh/node";
import { asMesh, Mesh, TRIPLE_BYTES } from "../bvh/sources/mesh";
import { nextMod3 } from "../math/scalar";
import { plus, Triangle, times, Vec3 } from "../math/vector";
import { KIND_BOX, KIND_HULL } from "../memory/records";
import { rewind, scratchMark, take } from "../memory/scratch";
import { solidityOf } from "../mesh/solidity";
import { Aabb } from "../shape/aabb";
import { Polytope } from "../shape/polytope";
import { Shape } from "../shape/shape";
import { Solid } from "../shape/solid";

/** `visitBoundary` is compiled anew for each class that has these members. */
export interface BoundaryVisitor {
  /** Whether triangles within this AABB matter. It may be given others all the same. */
  wants(aabb: Aabb): bool;
  /** A mesh's own triangle has its id, and faces as it was given. Any other has NO_ELEMENT, and faces outward. */
  add(triangle: Triangle, id: u32): void;
}

/** The centre of the bounds. */
export function localCentre(shape: Shape): Vec3 {
  return times(plus(shape.min, shape.max), 0.5);
}

function visitBox<V extends BoundaryVisitor>(half: Vec3, visitor: V, triangle: Triangle): void {
  for (let index: u32 = 0; index < 12; index++) {
    const axis = index >> 2;
    const u = nextMod3(axis);
    const v = nextMod3(u);
    // A side's second triangle is its first turned by 180°, and the opposite side is mirrored on two axes.
    const side: f64 = index & 2 ? -1 : 1;
    const turn: f64 = index & 1 ? -1 : 1;
    for (let k: u32 = 0; k < 3; k++) {
      triangle.corner(k).setAt(axis, side * half.at(axis));
      triangle.corner(k).setAt(u, (k === 0 ? -side : side) * turn * half.at(u));
      triangle.corner(k).setAt(v, (k === 2 ? turn : -turn) * half.at(v));
    }
    visitor.add(triangle, NO_ELEMENT);
  }
}

function visitPolytope<V extends BoundaryVisitor>(polytope: Polytope, visitor: V, triangle: Triangle): void {
  const faces = polytope.faces;
  for (let face: u32 = 0; face < polytope.faceCount; face++) {
    triangle.a.copy(polytope.vertex(faces.firstItem(face)));
    for (let slot = faces.first(face) + 2; slot < faces.first(face + 1); slot++) {
      triangle.b.copy(polytope.vertex(faces.item(slot - 1)));
      triangle.c.copy(polytope.vertex(faces.item(slot)));
      visitor.add(triangle, NO_ELEMENT);
    }
  }
}

function visitSlot<V extends BoundaryVisitor>(
  mesh: Mesh,
  slot: usize,
  visitor: V,
  aabb: Aabb,
  triangle: Triangle,
): void {
  const link = load<u32>(slot, LINKS);
  if (link === EMPTY) return;
  for (let axis: u32 = 0; axis < 3; axis++) {
    aabb.min.setAt(axis, mesh.origin.at(axis) + f64(load<f32>(slot + axis * AXIS_BYTES, MIN_X)) / mesh.scale);
    aabb.max.setAt(axis, mesh.origin.at(axis) + f64(load<f32>(slot + axis * AXIS_BYTES, MAX_X)) / mesh.scale);
  }
  if (!visitor.wants(aabb)) return;
  if (!isLeaf(link)) {
    for (let lane: u32 = 0; lane < WIDTH; lane++) {
      visitSlot<V>(mesh, mesh.nodes + link + lane * LANE_BYTES, visitor, aabb, triangle);
    }
    return;
  }
  for (let lane: u32 = 0; lane < leafSize(link); lane++) {
    mesh.loadElement(elementAt(link, lane), triangle);
    visitor.add(triangle, mesh.triangleId(elementAt(link, lane)));
  }
}

function visitCaps<V extends BoundaryVisitor>(mesh: Mesh, visitor: V, triangle: Triangle): void {
  const solidity = solidityOf(mesh);
  for (let cap: u32 = 0; cap < solidity.capCount; cap++) {
    mesh.loadTriangle(changetype<usize>(solidity.caps) + cap * TRIPLE_BYTES, triangle);
    visitor.add(triangle, NO_ELEMENT);
  }
}

export function visitBoundary<V extends BoundaryVisitor>(shape: Shape, visitor: V): void {
  const mark = scratchMark();
  const triangle = take<Triangle>();
  if (shape.kind === KIND_BOX) {
    visitBox<V>(changetype<Solid>(shape).size, visitor, triangle);
  } else if (shape.kind === KIND_HULL) {
    visitPolytope<V>(changetype<Solid>(shape).polytope, visitor, triangle);
  } else {
    assert(shape.isElementSet);
    const mesh = asMesh(changetype<ElementSet>(shape));
    visitSlot<V>(mesh, mesh.nodes + ROOT_SLOT, visitor, take<Aabb>(), triangle);
    visitCaps<V>(mesh, visitor, triangle);
  }
  rewind(mark);
}
