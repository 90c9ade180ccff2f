// The contacts of two meshes.
// 1. If they touch or cross, retract the first: move it just out of the second (retraction.ts).
// 2. There, find the local minima of their distance, each with a normal and two faces (mesh/contact-patches.ts).
// 3. Clip each pair of faces where the meshes really are (mesh/patch-manifolds.ts).
// If the second is a tile of a larger surface, the first is retracted from all of that, so no seam gives a normal.

import { elementSetOf } from "../bvh/element-set";
import { takeMeshInstance } from "../bvh/mesh-instance";
import { isMesh, meshOf } from "../bvh/sources/mesh";
import { GAP_ERROR } from "../ccd/solver";
import { ContactList } from "../convex/contact-list";
import { lesser } from "../math/scalar";
import { Vec3 } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { takeContactPatches } from "../mesh/contact-patches";
import { takeJoinedMeshes } from "../mesh/joined-meshes";
import { Neighbours, noNeighbours } from "../mesh/neighbours";
import { addPatchManifold } from "../mesh/patch-manifolds";
import { findEnclosure } from "../mesh/voxel-interior";
import { Body, centreOfBody, coordinateBoundOf, sizeOfBody } from "../shape/shape";
import { takeMovedBody } from "./overlaps";
import { retract, retractFromNeighbours } from "./retraction";

/** The gap of a retracted mesh, over the smaller one's size. A normal across it errs by about 2^-53 over this. */
const SKIN: f64 = 1e-7;

/**
 * A canonical order, which makes the answer the same to the bit when A and B are swapped. The smaller mesh is first.
 * Poses decide last, so that the order of two different meshes does not change as they move.
 */
function belongsAfter(a: Body, b: Body): bool {
  const setA = elementSetOf(a);
  const setB = elementSetOf(b);
  const sizeA = sizeOfBody(a);
  const sizeB = sizeOfBody(b);
  if (sizeA > 2 * sizeB || sizeB > 2 * sizeA) return sizeA > sizeB;
  if (setA.elementCount !== setB.elementCount) return setA.elementCount > setB.elementCount;
  if (!setA.min.equals(setB.min)) return setB.min.precedes(setA.min);
  if (!setA.max.equals(setB.max)) return setB.max.precedes(setA.max);
  for (let column = 3; column >= 0; column--) {
    if (!a.pose.column(column).equals(b.pose.column(column)))
      return b.pose.column(column).precedes(a.pose.column(column));
  }
  if (!isMesh(setA) || !isMesh(setB)) return setA.source > setB.source;
  const meshA = meshOf(a);
  const meshB = meshOf(b);
  if (meshA.vertexCount !== meshB.vertexCount) return meshA.vertexCount > meshB.vertexCount;
  const vertexA = take<Vec3>();
  const vertexB = take<Vec3>();
  for (let vertex: u32 = 0; vertex < meshA.vertexCount; vertex++) {
    meshA.loadVertex(vertex, vertexA);
    meshB.loadVertex(vertex, vertexB);
    if (!vertexA.equals(vertexB)) return vertexB.precedes(vertexA);
  }
  return false;
}

/** Appends the finished contacts of two bodies that are meshes. `aroundA` and `aroundB` are their neighbours. */
export function addTwoMeshContacts(
  a: Body,
  b: Body,
  margin: f64,
  list: ContactList,
  aroundA: Neighbours,
  aroundB: Neighbours,
): void {
  const mark = scratchMark();
  const ofA = takeJoinedMeshes(a, aroundA, b, margin);
  const ofB = takeJoinedMeshes(b, aroundB, a, margin);
  // Only the second mesh's neighbours count, so a mesh that alone has some comes second.
  const isSwapped = (ofA === noNeighbours()) === (ofB === noNeighbours()) ? belongsAfter(a, b) : ofB === noNeighbours();
  const neighbours = isSwapped ? ofA : ofB;
  const first = isSwapped ? b : a;
  const second = isSwapped ? a : b;
  list.first = first;
  list.second = second;
  list.isSwapped = isSwapped;
  list.origin = centreOfBody(first);
  list.triangle = -1;
  const skin = SKIN * lesser(sizeOfBody(a), sizeOfBody(b)) + GAP_ERROR * (coordinateBoundOf(a) + coordinateBoundOf(b));
  const patches = takeContactPatches(list.origin);
  const retraction = take<Vec3>();
  const isSunken = findEnclosure(a, b) !== null;
  if (isSunken) list.isSunken = true;
  const firstMesh = takeMeshInstance(first);
  const secondMesh = takeMeshInstance(second);
  const isFree = retract(first, second, skin, patches, retraction);
  const overlaps = !isFree || retraction.length() > 2 * skin;
  const shared = take<Vec3>().copy(retraction);
  // The deepest point may be in a body that only joins a joined one, so try to clear all the neighbours first.
  // The way out of voxels may lead into one that is far off.
  const isShared =
    (isSunken || neighbours !== noNeighbours()) &&
    (retractFromNeighbours(first, second, isSwapped ? aroundA : aroundB, skin, shared) ||
      retractFromNeighbours(first, second, neighbours, skin, shared));
  patches.find(takeMeshInstance(takeMovedBody(first, shared)), secondMesh, neighbours, shared, margin);
  // Neighbours may change the normal of an overlap, but must not hide it. A mere touch on a seam is no contact.
  if (overlaps && patches.count === 0 && (isShared || neighbours !== noNeighbours())) {
    patches.find(takeMeshInstance(takeMovedBody(first, retraction)), secondMesh, noNeighbours(), retraction, margin);
    if (isShared && shared.normalize()) patches.keepDeepestPoint(shared);
  }
  for (let i: u32 = 0; i < patches.count; i++) addPatchManifold(firstMesh, secondMesh, patches.patch(i), margin, list);
  rewind(mark);
}
