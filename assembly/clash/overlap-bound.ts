// Upper bounds on the overlap of two children, which is no more than the length of any move that parts them. They
// dismiss most pairs that only lie flush. A child is a part of a compound, or else the body itself.
// 1. The penetration depth of their convex hulls, by GJK and EPA.
// 2. For two meshes that interlock, a short move in the direction that parts their hulls, or none, as for a loose bolt.

import { MeshInstance, takeMeshInstance } from "../bvh/mesh-instance";
import { ROOT_SLOT } from "../bvh/node";
import { meshOf } from "../bvh/sources/mesh";
import { takeConvexDistance } from "../convex/distance";
import { Piece, takePiece } from "../convex/piece";
import { Matrix } from "../math/matrix";
import { greater } from "../math/scalar";
import { cross, minus, plus, Triangle, times, unitAxis, VEC3_BYTES, Vec3, vector } from "../math/vector";
import { takeList } from "../memory/list";
import { KIND_HULL } from "../memory/records";
import { LIST_ENTRY_BYTES } from "../memory/results";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { NO_INDEX } from "../memory/u32-array";
import { ElementCursor, takeElementCursor } from "../mesh/element-cursor";
import { findIntersectingPairs } from "../mesh/intersections";
import { solidityOf } from "../mesh/solidity";
import { OrderedPair } from "../narrowphase/ordered-pair";
import { Polytope } from "../shape/polytope";
import { Body, centreOfBody, takeBody } from "../shape/shape";
import { DeepestPoint } from "./deepest-point";
import { capCountOf, isWithinBoundary, loadCap } from "./mesh-boundary";

/** A mesh with more distinct vertices is bounded by its box. The points of two meshes must fit the scratch stack. */
const MAX_POINTS: u32 = 1024;
/** An unwelded triangle soup has each vertex about six times. */
const MAX_VERTICES: u32 = 8 * MAX_POINTS;

/** The shape's bounds, as an oriented box in the world. */
export function loadBounds(body: Body, origin: Vec3, out: Piece): Piece {
  const shape = body.shape;
  return out.setBox(body.pose, times(plus(shape.min, shape.max), 0.5), times(minus(shape.max, shape.min), 0.5), origin);
}

/** The same, as the matrix that takes the cube from -1 to 1 there. @noinline */
export function boxOf(body: Body): Matrix {
  return loadBounds(body, vector(0, 0, 0), takePiece()).pose;
}

/** The unit normal of the two sides of that box that an axis passes through. @noinline */
export function sideNormalOf(body: Body, axis: u32): Vec3 {
  return cross(body.pose.column((axis + 1) % 3), body.pose.column((axis + 2) % 3)).toUnit();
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
function hullOverlap(pair: OrderedPair, direction: Vec3): f64 {
  const mark = scratchMark();
  const hulls = takeConvexDistance();
  const bound = -hulls.measureSigned(takeHull(pair, pair.first), takeHull(pair, pair.second), 0);
  direction.copy(hulls.normal);
  rewind(mark);
  return bound;
}

/** Starts on a mesh's triangles that are within `margin` of another body's bounds. */
export function takeCursorNear(mesh: MeshInstance, other: Body, margin: f64): ElementCursor {
  const origin = vector(0, 0, 0);
  return takeElementCursor(mesh).aroundPiece(loadBounds(other, origin, takePiece()), origin, origin, margin, false);
}

/** For meshes whose surfaces do not meet: whether all of the first is surely outside the second. */
function staysOutside(mesh: Body, other: Body): bool {
  if (!meshOf(other).isSolid) return true;
  const solidity = solidityOf(meshOf(mesh));
  if (solidity.shellCount > 1 && !meshOf(mesh).isSolid) return false;
  const solid = takeMeshInstance(other);
  const cursor = takeCursorNear(takeMeshInstance(mesh), other, 0);
  const corners = take<Triangle>();
  // One vertex speaks for a whole shell, unless that enters through a hole.
  for (let last = NO_INDEX; cursor.next(); ) {
    const shell = solidity.shellCount > 1 ? solidity.shells.at(cursor.id) : 0;
    if (shell === last) continue;
    last = shell;
    cursor.instance.loadTriangle(cursor.element, corners);
    if (isWithinBoundary(solid, corners.a)) return false;
    if (solidity.shellCount === 1) break;
  }
  const met = take<Triangle>();
  for (let cap: u32 = 0; cap < capCountOf(solid); cap++) {
    if (cursor.aroundTriangle(loadCap(solid, cap, corners)).nextIntersecting(corners, met)) return false;
  }
  return true;
}

/** Step 2, for two meshes that are not empty: whether they surely have no point in common once the first has moved. */
function isPartedBy(pair: OrderedPair, move: Vec3): bool {
  const mark = scratchMark();
  const moved = takeBody().copy(pair.first);
  const meetings = takeList(takeBytes(LIST_ENTRY_BYTES), 1);
  moved.pose.translation.addScaled(move, 1);
  findIntersectingPairs(takeMeshInstance(moved), takeMeshInstance(pair.second), meetings, 1, ROOT_SLOT, ROOT_SLOT);
  const isParted = meetings.count === 0 && staysOutside(moved, pair.second) && staysOutside(pair.second, moved);
  rewind(mark);
  return isParted;
}

/** Returns 0 if the overlap is surely within the limit. It reads no mesh's exposed surface. */
export function overlapBound(pair: OrderedPair, deepest: DeepestPoint): f64 {
  const direction = take<Vec3>();
  const bound = hullOverlap(pair, direction);
  if (bound <= deepest.limit) return 0;
  if (!pair.hasTwoSets) return bound;
  if (isPartedBy(pair, times(direction, deepest.limit - deepest.rounding))) return 0;
  // A surface may lie in the crack between two flush shells without meeting either.
  return meshOf(pair.first).isSolid && meshOf(pair.second).isSolid && isPartedBy(pair, vector(0, 0, 0)) ? 0 : bound;
}
