// The contacts of two bodies: a manifold for each pair of children within the margin. Spheres and capsules have a
// closed form (convex/round-contact.ts). Other convex pieces use GJK or EPA, and then clipping (convex/manifold.ts).

import { isTriangleSet } from "../bvh/element-set";
import { sizeOf, takeMeshInstance } from "../bvh/mesh-instance";
import { isHeightField } from "../bvh/sources/height-field";
import { ContactList, takeContactList } from "../convex/contact-list";
import { ConvexDistance, takeConvexDistance } from "../convex/distance";
import { addClippedContacts, addManifold } from "../convex/manifold";
import { HEIGHT_ERROR } from "../convex/minkowski";
import { takePiece } from "../convex/piece";
import { addRoundContact, isSphereOrCapsule } from "../convex/round-contact";
import { takeRigidMotion } from "../math/rigid-motion";
import { plusScaled, reversed, Vec3 } from "../math/vector";
import { MAX_CONTACTS } from "../memory/limits";
import { rewind, scratchMark, take } from "../memory/scratch";
import { addMeshContacts } from "../mesh/convex-contacts";
import { addLowestPoint } from "../mesh/lowest-point";
import { takeMovingMesh } from "../mesh/moving-mesh";
import { Neighbours, noNeighbours } from "../mesh/neighbours";
import { takeSeamFilter } from "../mesh/seams";
import { hasSolidSeams, noSolidSeams, takeSolidSeams } from "../mesh/solid-seams";
import { Body } from "../shape/shape";
import { takeBodyPairs, takeSweptBody } from "./body-pairs";
import { findLift, undoLift } from "./field-contacts";
import { addTwoMeshContacts } from "./mesh-contacts";
import { takeNearElements } from "./near-elements";
import { takeOrderedPair } from "./ordered-pair";
import { takeMovedBody } from "./overlaps";
import { addSunkenContacts, hasVoxels } from "./sunken";

/** Contacts within this many rounding errors of each other, or of a line, add nothing to a manifold. */
export const SPACING_ERRORS: f64 = 256;

/** If a measured pair touches on a seam of `body`, adds its contacts with the surface. Returns whether it did. */
function addSeamContacts(
  gap: ConvexDistance,
  body: Body,
  neighbours: Neighbours,
  margin: f64,
  list: ContactList,
): bool {
  if (neighbours === noNeighbours()) return false;
  const isReversed = body === list.first;
  const seams = takeSeamFilter(body, neighbours, takeRigidMotion(body.pose, body.pose), list.origin);
  if (seams.isActiveNormal(gap, 0, isReversed)) return false;
  const normal = isReversed ? reversed(seams.normal) : seams.normal;
  const maxDepth: f64 = gap.distance > gap.roundingError ? 0 : Infinity;
  const deepest = addClippedContacts(gap.a, gap.b, normal, -margin, maxDepth, gap.roundingError, list);
  if (deepest === -Infinity)
    list.add(plusScaled(seams.point, normal, isReversed ? 0 : gap.distance), normal, -gap.distance, 0);
  if (maxDepth > 0 && deepest < -seams.gap - gap.roundingError)
    addLowestPoint(seams, gap, isReversed, take<Vec3>().copy(seams.normal), list);
  return true;
}

function addChildContacts(a: Body, b: Body, margin: f64, list: ContactList, ofA: Neighbours, ofB: Neighbours): void {
  const pair = takeOrderedPair(a, b);
  const ofSecond = pair.isSwapped ? ofA : ofB;
  const start = list.count;
  pair.startContacts(list);
  if (isSphereOrCapsule(a) && isSphereOrCapsule(b) && addRoundContact(pair.first, pair.second, margin, list)) {
    list.finishPair(start, 0);
    return;
  }
  if (hasVoxels(pair) && addSunkenContacts(pair, ofSecond, list)) return;
  const first = pair.loadPiece(pair.first, margin, takePiece());
  let roundingError: f64;
  if (pair.hasSet) {
    const instance = takeMeshInstance(pair.second);
    const mesh = takeMovingMesh(instance, instance, takeRigidMotion(instance.pose, instance.pose), pair.origin);
    const ofFirst = pair.isSwapped ? ofB : ofA;
    const solidSeams =
      ofFirst !== ofSecond && hasSolidSeams(first, ofFirst, mesh)
        ? takeSolidSeams(pair.first, ofFirst, takeRigidMotion(pair.first.pose, pair.first.pose), mesh, 0)
        : noSolidSeams();
    addMeshContacts(first, mesh.joinTo(ofSecond, pair.second), margin, list, solidSeams);
    roundingError = HEIGHT_ERROR * (first.coordinateBound() + instance.coordinateBound / SPACING_ERRORS);
  } else {
    const second = pair.loadPiece(pair.second, margin, takePiece());
    const gap = takeConvexDistance();
    if (gap.measureSigned(first, second, margin) > margin + gap.roundingError) return;
    const isSeam =
      ofA !== ofB &&
      (addSeamContacts(gap, pair.second, ofSecond, margin, list) ||
        addSeamContacts(gap, pair.first, pair.isSwapped ? ofB : ofA, margin, list));
    if (!isSeam) addManifold(gap, margin, list, SPACING_ERRORS * gap.roundingError);
    roundingError = gap.roundingError;
  }
  list.finishPair(start, SPACING_ERRORS * roundingError);
}

/** For two element sets that are not both of triangles. Each element of the first meets the second as a convex piece. */
function addPieceSetContacts(a: Body, b: Body, margin: f64, list: ContactList, ofA: Neighbours, ofB: Neighbours): void {
  const pair = takeOrderedPair(a, b);
  const start = list.count;
  const near = takeNearElements(pair, margin);
  const instance = near.others.instance;
  const mesh = takeMovingMesh(instance, instance, takeRigidMotion(instance.pose, instance.pose), pair.origin);
  mesh.joinTo(pair.isSwapped ? ofA : ofB, pair.second);
  pair.startContacts(list);
  if (hasVoxels(pair) && addSunkenContacts(pair, mesh.neighbours, list)) return;
  for (const mark = scratchMark(); list.needed <= u32(MAX_CONTACTS) && near.next(); rewind(mark)) {
    const first = list.count;
    addMeshContacts(near.piece, mesh, margin, list);
    list.setFirstElement(first, near.id);
  }
  list.finishPair(start, SPACING_ERRORS * HEIGHT_ERROR * sizeOf(near.instance));
}

function addAnyContacts(a: Body, b: Body, margin: f64, list: ContactList, ofA: Neighbours, ofB: Neighbours): void {
  if (a.shape.isConvex || b.shape.isConvex) addChildContacts(a, b, margin, list, ofA, ofB);
  else if (isTriangleSet(a.shape) && isTriangleSet(b.shape)) addTwoMeshContacts(a, b, margin, list, ofA, ofB);
  else addPieceSetContacts(a, b, margin, list, ofA, ofB);
}

/** If the contacts from `start` on push one body under the other, a height field, replaces them (field-contacts.ts). */
function moveToUpperSide(a: Body, b: Body, margin: f64, list: ContactList, start: u32, ofField: Neighbours): void {
  const sign: f64 = isHeightField(b.shape) ? 1 : -1;
  const lift = take<Vec3>();
  if (!findLift(sign > 0 ? a : b, sign > 0 ? b : a, ofField, sign, list, start, lift)) return;
  list.count = start;
  if (sign > 0) addAnyContacts(takeMovedBody(a, lift), b, margin + lift.length(), list, noNeighbours(), ofField);
  else addAnyContacts(a, takeMovedBody(b, lift), margin + lift.length(), list, ofField, noNeighbours());
  undoLift(lift, sign, margin, list, start);
}

/**
 * Appends to `list`. `aroundA` and `aroundB` are the neighbours that a body has beyond its own parts.
 */
export function addBodyContacts(
  a: Body,
  b: Body,
  margin: f64,
  list: ContactList,
  aroundA: Neighbours = noNeighbours(),
  aroundB: Neighbours = noNeighbours(),
): void {
  const start = scratchMark();
  if (a.shape.isConvex && b.shape.isConvex) {
    addChildContacts(a, b, margin, list, aroundA, aroundB);
  } else {
    const pairs = takeBodyPairs(takeSweptBody(a, a, aroundA), takeSweptBody(b, b, aroundB), margin, 0, false);
    const ofA = pairs.sweptA.neighbours;
    const ofB = pairs.sweptB.neighbours;
    for (const mark = scratchMark(); list.needed <= u32(MAX_CONTACTS) && pairs.next(); rewind(mark)) {
      const first = list.count;
      addAnyContacts(pairs.a, pairs.b, margin, list, ofA, ofB);
      if (isHeightField(pairs.a.shape) !== isHeightField(pairs.b.shape))
        moveToUpperSide(pairs.a, pairs.b, margin, list, first, isHeightField(pairs.a.shape) ? ofA : ofB);
    }
  }
  rewind(start);
}

/** Writes each contact to `records`, as f64 CONTACT fields. Returns their number, or minus the capacity they need. */
export function findContacts(a: Body, b: Body, margin: f64, records: usize, capacity: u32): i32 {
  const mark = scratchMark();
  const list = takeContactList(records, capacity);
  addBodyContacts(a, b, margin, list);
  list.finish(0);
  rewind(mark);
  return list.needed > capacity ? -i32(list.needed) : list.count;
}
