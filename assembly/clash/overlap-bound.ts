// Upper bounds on the overlap of two children, which is no more than the length of any move that parts them. They
// dismiss most pairs that only lie flush. A child is a part of a compound, or else the body itself.
// 1. The penetration depth of their convex hulls, by GJK and EPA.
// 2. For two meshes that interlock, a short move in the direction that parts their hulls.

import { takeMeshInstance } from "../bvh/mesh-instance";
import { ROOT_SLOT } from "../bvh/node";
import { meshOf } from "../bvh/sources/mesh";
import { takeConvexDistance } from "../convex/distance";
import { Piece, takePiece } from "../convex/piece";
import { greater } from "../math/scalar";
import { minus, plus, times, unitAxis, VEC3_BYTES, Vec3 } from "../math/vector";
import { takeList } from "../memory/list";
import { KIND_HULL } from "../memory/records";
import { LIST_ENTRY_BYTES } from "../memory/results";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { findIntersectingPairs } from "../mesh/intersections";
import { encloses } from "../mesh/parity";
import { solidityOf } from "../mesh/solidity";
import { OrderedPair } from "../narrowphase/ordered-pair";
import { Polytope } from "../shape/polytope";
import { Body, centreOfBody, takeBody } from "../shape/shape";

/** A mesh with more distinct vertices is bounded by its box. The points of two meshes must fit the scratch stack. */
const MAX_POINTS: u32 = 1024;
/** An unwelded triangle soup has each vertex about six times. */
const MAX_VERTICES: u32 = 8 * MAX_POINTS;

/** The shape's bounds, as an oriented box in the world. */
export function loadBounds(body: Body, origin: Vec3, out: Piece): Piece {
  const shape = body.shape;
  return out.setBox(body.pose, times(plus(shape.min, shape.max), 0.5), times(minus(shape.max, shape.min), 0.5), origin);
}

/** A convex piece that contains a child. A mesh's hull is never built: support points come from a scan. */
function takeHull(pair: OrderedPair, child: Body): Piece {
  const piece = takePiece();
  if (!child.shape.isElementSet) return pair.loadPiece(child, 0, piece);
  const origin = pair.origin;
  const mesh = meshOf(child);
  const points = take<Polytope>();
  let bound: f64 = 0;
  if (mesh.vertexCount > MAX_VERTICES) return loadBounds(child, origin, piece);
  points.vertices = takeBytes(MAX_POINTS * VEC3_BYTES);
  points.vertexPairs = takeBytes(MAX_POINTS * VEC3_BYTES);
  points.vertexCount = points.gridWidth = 0;
  for (let vertex: u32 = 0; vertex < mesh.vertexCount; vertex++) {
    if (!mesh.isUsed(vertex) || mesh.weldedVertex(vertex) !== vertex) continue;
    if (points.vertexCount === MAX_POINTS) return loadBounds(child, origin, piece);
    const point = points.vertex(points.vertexCount++);
    mesh.loadVertex(vertex, point);
    bound = greater(bound, child.pose.transformPoint(point).addScaled(origin, -1).maxAbs());
  }
  points.writeVertexPairs();
  points.centre = minus(centreOfBody(child), origin);
  piece.kind = KIND_HULL;
  piece.polytope = points;
  piece.radius = 0;
  piece.localBounds.set(bound, bound, bound);
  for (let axis: u32 = 0; axis < 4; axis++) piece.pose.column(axis).copy(unitAxis(axis));
  return piece;
}

/**
 * Step 1, which is negative if the hulls are apart. It writes the direction in which the first is to move.
 * A point in both children is no deeper in either than it is behind a supporting plane
 * of that child, and its depths behind two opposed planes add up to the distance between the planes.
 */
export function overlapBound(pair: OrderedPair, direction: Vec3): f64 {
  const mark = scratchMark();
  const hulls = takeConvexDistance();
  const bound = -hulls.measureSigned(takeHull(pair, pair.first), takeHull(pair, pair.second), 0);
  direction.copy(hulls.normal);
  rewind(mark);
  return bound;
}

/** For meshes whose surfaces do not meet: whether all of the first is surely outside the second. */
function staysOutside(mesh: Body, other: Body): bool {
  if (!meshOf(other).isSolid) return true;
  // One vertex speaks for a whole shell, unless that enters through a hole.
  if (solidityOf(meshOf(mesh)).shellCount > 1 || solidityOf(meshOf(other)).capCount > 0) return false;
  let vertex: u32 = 0;
  while (!meshOf(mesh).isUsed(vertex)) vertex++;
  const point = take<Vec3>();
  meshOf(mesh).loadVertex(vertex, point);
  return !encloses(takeMeshInstance(other), mesh.pose.transformPoint(point));
}

/** Step 2, for two meshes that are not empty: whether they surely have no point in common once the first has moved. */
export function isPartedBy(pair: OrderedPair, move: Vec3): bool {
  const mark = scratchMark();
  const moved = takeBody().copy(pair.first);
  const meetings = takeList(takeBytes(LIST_ENTRY_BYTES), 1);
  moved.pose.translation.addScaled(move, 1);
  findIntersectingPairs(takeMeshInstance(moved), takeMeshInstance(pair.second), meetings, 1, ROOT_SLOT, ROOT_SLOT);
  const isParted = meetings.count === 0 && staysOutside(moved, pair.second) && staysOutside(pair.second, moved);
  rewind(mark);
  return isParted;
}
