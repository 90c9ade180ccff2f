// The contacts of a body that crosses a height field, and that its triangles would push out on the lower side. A triangle
// has two sides, and pushes a body towards the one that its centre is on.
// 1. Lift the body until it is free, along the field's up or the normal of such a triangle (push-out.ts).
// 2. Find its contacts there, with a margin that is wider by the lift. They are on the upper side, and have no seams.
// 3. Move their points back, and add the lift's height along each normal to its depth. On a plane that is exact.

import { asHeightField, loadTriangle } from "../bvh/sources/height-field";
import { ContactList } from "../convex/contact-list";
import { cross, minus, plusScaled, Triangle, times, Vec3, vector } from "../math/vector";
import { KIND_HALF_SPACE } from "../memory/records";
import {
  CONTACT_A,
  CONTACT_B,
  CONTACT_DEPTH,
  CONTACT_POINT_A,
  CONTACT_POINT_B,
  WHERE_TRIANGLE,
} from "../memory/results";
import { rewind, scratchMark, take } from "../memory/scratch";
import { setSlot } from "../memory/slots";
import { SAME_ANGLE } from "../mesh/face-cursor";
import { crossingDepth, pushesUnder } from "../mesh/field-side";
import { Neighbours } from "../mesh/neighbours";
import { Body } from "../shape/shape";
import { takeOverlaps } from "./overlaps";
import { findMoveUp } from "./push-out";
import { findSunkenNeighbour } from "./sunken";

/** The upward unit normal of a triangle, in the world. */
function faceNormal(field: Body, id: u32): Vec3 {
  const pose = field.pose;
  const corners = take<Triangle>();
  loadTriangle(asHeightField(field.shape), id, corners);
  const first = pose.transformVector(minus(corners.b, corners.a)).toUnit();
  const normal = cross(first, pose.transformVector(minus(corners.c, corners.a))).toUnit();
  return times(normal, normal.dot(pose.column(1)) < 0 ? -1 : 1);
}

/**
 * Step 1, given the pair's finished contacts from `start` on. Returns false if they are to stand. `sign` is 1 if the
 * body is A, and -1 if it is B. A list that has overflowed is filled again, or else only serves a sweep.
 */
export function findLift(
  body: Body,
  field: Body,
  neighbours: Neighbours,
  sign: f64,
  list: ContactList,
  start: u32,
  lift: Vec3,
): bool {
  if (list.needed > list.capacity || body.shape.kind === KIND_HALF_SPACE) return false;
  const least = crossingDepth(body, field);
  for (let i = start, mark = scratchMark(); i < list.count; i++, rewind(mark)) {
    const contact = list.contact(i);
    if (contact.depth <= least) continue;
    const face = faceNormal(field, u32(contact.slot((sign > 0 ? CONTACT_B : CONTACT_A) + WHERE_TRIANGLE)));
    const normal = times(contact.normal, sign);
    // An edge is no way out for a body that has sunk into the ground beyond it.
    const isAtSeam =
      normal.dot(face) < 1 - SAME_ANGLE && findSunkenNeighbour(body, neighbours, vector(0, 0, 0)) !== null;
    if (!isAtSeam && !pushesUnder(body, field, normal, face)) continue;
    const overlaps = takeOverlaps(body, field, 0, false);
    return overlaps.find(vector(0, 0, 0), 0) && findMoveUp(overlaps, body, field, 1, face, false, lift);
  }
  return false;
}

/** Step 3, for the lifted body's finished contacts from `start` on. It drops those that end up beyond the margin. */
export function undoLift(lift: Vec3, sign: f64, margin: f64, list: ContactList, start: u32): void {
  const end = list.count;
  const ofBody = sign > 0 ? CONTACT_POINT_A : CONTACT_POINT_B;
  if (list.needed > list.capacity) return;
  list.count = start;
  list.isSunken = true;
  for (let i = start, mark = scratchMark(); i < end; i++, rewind(mark)) {
    const contact = list.contact(i);
    const depth = contact.depth + sign * contact.normal.dot(lift);
    if (depth < -margin) continue;
    const point = contact.vectorAt(ofBody).addScaled(lift, -1);
    contact.vectorAt(CONTACT_POINT_A + CONTACT_POINT_B - ofBody).copy(plusScaled(point, contact.normal, sign * depth));
    setSlot(changetype<usize>(contact), CONTACT_DEPTH, depth);
    contact.copyTo(changetype<usize>(list.contact(list.count++)));
  }
  if (lift.length() > list.lift.length()) list.lift.setScaled(lift, sign);
}
