// The time of impact (TOI) of two meshes that may slide on each other or part. Time runs from 0 to 1.
// 1. If they touch or cross at the start, shift A's whole path by the move that just parts them (retraction.ts).
//    If no move does, as for a drawer that fits its slot exactly, shrink or grow one mesh by a rounding error instead.
// 2. Run the plain TOI query, for a gap a little below the one that they start with, or separation - tolerance if that
//    is less, but never below 0. So the shifted A never crosses B, and the true A is never further in than the shift.
// 3. If a pair of triangles stops the step, report the time at which that pair, not shifted, first comes into contact.

import { elementSetOf } from "../bvh/element-set";
import { takeMeshInstance } from "../bvh/mesh-instance";
import { GAP_ERROR, RELATIVE_TOLERANCE } from "../ccd/solver";
import { takeConservativeAdvancement } from "../convex/conservative-advancement";
import { takeMovingPiece } from "../convex/moving-piece";
import { takeRigidMotion } from "../math/rigid-motion";
import { greater, lesser } from "../math/scalar";
import { plus, reversed, Vec3, vector } from "../math/vector";
import { pairKey } from "../memory/list";
import { REPORT_A, REPORT_B, STATUS_MISS, STATUS_UNDECIDED, WHERE_TRIANGLE } from "../memory/results";
import { take } from "../memory/scratch";
import { takeContactPatches } from "../mesh/contact-patches";
import { findMeshDistance } from "../mesh/distance";
import { MovingMesh, takeMovingMesh } from "../mesh/moving-mesh";
import { noNeighbours } from "../mesh/neighbours";
import { takeRigidToiTraversal, takeToiOperand } from "../mesh-ccd/rigid-traversal";
import { GapReport, Impact, takeReport } from "../shape/report";
import { Body, centreOfBody, coordinateBoundOf, sizeOfBody, takeBody } from "../shape/shape";
import { BodyPairs, SweptBody, takeBodyPairs } from "./body-pairs";
import { childImpact, ImpactQuery } from "./impact";
import { takeMovedBody, takeOverlaps } from "./overlaps";
import { retract, retractFromNeighbours } from "./retraction";

/** A gap may shrink by this many rounding errors a step: more than the solvers' hit threshold, which is 2. */
const SINKING_ERRORS: f64 = 4;
/** The gap of a shifted mesh, in rounding errors. A quarter of it is sure, and must leave room to sink. */
const SKIN_ERRORS: f64 = 8 * SINKING_ERRORS;

/** A child of `owner`, or that body itself, as a swept body of its own whose whole path is shifted. */
function takeShiftedChild(child: Body, owner: SweptBody, shift: Vec3): SweptBody {
  const swept = take<SweptBody>();
  const end = takeBody().copy(owner.deforms ? owner.end : child);
  if (owner.start.shape.isComposite) owner.motion.poseAt(child.pose, 1, end.pose);
  else end.pose.copy(owner.end.pose);
  swept.neighbours = noNeighbours();
  swept.start = takeMovedBody(child, shift);
  swept.end = takeMovedBody(end, shift);
  swept.motion = takeRigidMotion(takeMovedBody(owner.start, shift).pose, takeMovedBody(owner.end, shift).pose);
  return swept;
}

/** Scales a body along its own axes, about its centre, so that each side of its bounds moves out by `growth`. */
function takeGrownBody(body: Body, growth: f64): Body {
  const grown = takeBody().copy(body);
  const shape = body.shape;
  for (let axis: u32 = 0; axis < 3; axis++) {
    const column = body.pose.column(axis);
    const half = 0.5 * (shape.max.at(axis) - shape.min.at(axis));
    const stretch = growth / (half * column.length());
    if (!(abs(stretch) < 0.5)) continue;
    grown.pose.column(axis).addScaled(column, stretch);
    grown.pose.translation.addScaled(column, -stretch * (shape.min.at(axis) + half));
  }
  return grown;
}

/** Shrinks or grows one of two jammed meshes by the skin, if that parts them. Otherwise the impact is at time 0. */
function rescaleToFit(a: SweptBody, b: SweptBody, skin: f64): void {
  for (let k = 0; k < 4; k++) {
    const swept = k & 1 ? b : a;
    const growth = k < 2 ? -skin : skin;
    const start = takeGrownBody(swept.start, growth);
    if (takeOverlaps(start, k & 1 ? a.start : b.start, skin, false).find(vector(0, 0, 0), 0)) continue;
    swept.start = start;
    swept.end = takeGrownBody(swept.end, growth);
    return;
  }
}

function takeMeshOf(swept: SweptBody, origin: Vec3): MovingMesh {
  const start = takeMeshInstance(swept.start);
  return takeMovingMesh(start, swept.deforms ? takeMeshInstance(swept.end) : start, swept.motion, origin);
}

/** Step 3. Returns the STATUS. An impact stays as it is if its pair does not come into contact by then. */
function moveToFirstContact(
  a: SweptBody,
  b: SweptBody,
  separation: f64,
  tolerance: f64,
  status: i32,
  out: Impact,
): i32 {
  const origin = centreOfBody(a.start);
  const idA = u32(out.slot(REPORT_A + WHERE_TRIANGLE));
  const idB = u32(out.slot(REPORT_B + WHERE_TRIANGLE));
  const advance = takeConservativeAdvancement(takeMovingPiece(), takeMovingPiece(), origin);
  const sideA = takeToiOperand(advance.a).forMesh(takeMeshOf(a, origin));
  const sideB = takeToiOperand(advance.b).forMesh(takeMeshOf(b, origin));
  const traversal = takeRigidToiTraversal(sideA, sideB, separation + tolerance);
  traversal.aabbAdvancement.deadline = advance.deadline = out.value;
  while (traversal.next()) {
    if (sideA.id !== idA || sideB.id !== idB) continue;
    const time = advance.run(separation, tolerance, 0);
    if (time > out.value) break;
    advance.gapAt(time, -Infinity);
    advance.convexDistance.findPoints();
    out.point.copy(plus(advance.convexDistance.pointB, origin));
    return out.finish(time, pairKey(idA, idB), advance.undecided || status === STATUS_UNDECIDED);
  }
  return status;
}

/** As `childImpact`, for a sliding query whose current children are both meshes. */
export function slidingMeshImpact(pairs: BodyPairs, query: ImpactQuery, out: Impact): i32 {
  if (elementSetOf(pairs.a).elementCount === 0 || elementSetOf(pairs.b).elementCount === 0) return STATUS_MISS;
  const shift = vector(0, 0, 0);
  const a = takeShiftedChild(pairs.a, pairs.sweptA, shift);
  const b = takeShiftedChild(pairs.b, pairs.sweptB, shift);
  const size = lesser(sizeOfBody(a.start), sizeOfBody(b.start));
  const tolerance = query.tolerance < 0 ? RELATIVE_TOLERANCE * size : query.tolerance;
  const boundA = greater(coordinateBoundOf(a.start), coordinateBoundOf(a.end));
  const rounding = GAP_ERROR * (boundA + greater(coordinateBoundOf(b.start), coordinateBoundOf(b.end)));
  const skin = SKIN_ERRORS * rounding;
  const nearest = takeReport<GapReport>();
  const lowestGap = query.separation - tolerance;
  const isNear = findMeshDistance(
    takeMeshInstance(a.start),
    takeMeshInstance(b.start),
    lowestGap + skin,
    true,
    nearest,
  );
  const gap = isNear ? lesser(nearest.value, lowestGap) : lowestGap;
  const isFree = retract(a.start, b.start, skin, takeContactPatches(centreOfBody(a.start)), shift);
  // What rests on one tile of a floor must slide on to the next.
  if (isFree && !retractFromNeighbours(a.start, b.start, pairs.sweptB.neighbours, skin, shift)) {
    const ofB = reversed(shift);
    if (retractFromNeighbours(b.start, a.start, pairs.sweptA.neighbours, skin, ofB)) shift.copy(reversed(ofB));
  }
  const shiftedA = takeShiftedChild(pairs.a, pairs.sweptA, shift);
  const shiftedB = takeShiftedChild(pairs.b, pairs.sweptB, vector(0, 0, 0));
  if (!isFree) rescaleToFit(shiftedA, shiftedB, skin);
  const plain = take<ImpactQuery>();
  memory.copy(changetype<usize>(plain), changetype<usize>(query), offsetof<ImpactQuery>());
  plain.separation = greater(0, gap - SINKING_ERRORS * rounding);
  plain.tolerance = rounding;
  plain.slides = false;
  // Step 3 may bring a later impact before the deadline.
  plain.deadline = 1;
  const shifted = takeBodyPairs(shiftedA, shiftedB, plain.separation, 1, false);
  let status = shifted.next() ? childImpact(shifted, plain, out) : STATUS_MISS;
  if (status === STATUS_MISS) return status;
  status = moveToFirstContact(a, b, query.separation, greater(tolerance, skin), status, out);
  return out.value <= query.deadline ? status : STATUS_MISS;
}
