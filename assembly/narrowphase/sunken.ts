// Contacts and impacts of a body that has sunk into voxels. A triangle pushes a piece towards the side that its centre
// is on, which for a centre in a solid voxel is further in. Faces all round the centre push against each other, and a
// body that is wholly inside meets none. So a search for a free move (push-out.ts), the "way out", gives the normal and
// the depth. It keeps clear of the voxels' neighbours too, or else it would lead from one chunk of a level into the next.

import { NO_ELEMENT } from "../bvh/link";
import { takeMeshInstance } from "../bvh/mesh-instance";
import { isHeightField } from "../bvh/sources/height-field";
import { isVoxels } from "../bvh/sources/voxels";
import { ContactList } from "../convex/contact-list";
import { addClippedContacts } from "../convex/manifold";
import { HEIGHT_ERROR } from "../convex/minkowski";
import { takePiece } from "../convex/piece";
import { greater, lesser } from "../math/scalar";
import { minus, plus, reversed, Triangle, Vec3, vector } from "../math/vector";
import { MAX_COORDINATE } from "../memory/limits";
import { pairKey } from "../memory/list";
import { KIND_HALF_SPACE } from "../memory/records";
import { REPORT_A, REPORT_B, STATUS_MISS, WHERE_TRIANGLE } from "../memory/results";
import { rewind, scratchMark, take } from "../memory/scratch";
import { takeElementCursor } from "../mesh/element-cursor";
import { hasCentreUnder } from "../mesh/field-side";
import { takeNearestSearch } from "../mesh/nearest";
import { Neighbours, noBody, noNeighbours } from "../mesh/neighbours";
import { ROUGH_ANGLE } from "../mesh/seam-contact";
import { findEnclosure, solidVoxelAt } from "../mesh/voxel-interior";
import { Aabb } from "../shape/aabb";
import { GapReport, Impact, takeReport } from "../shape/report";
import { Body, sizeOfBody, takeBody } from "../shape/shape";
import { findBodyDistance } from "./distance";
import { OrderedPair } from "./ordered-pair";
import { Overlaps, takeMovedBody, takeOverlaps } from "./overlaps";
import { crossesField, findFreeMove, findMoveUp } from "./push-out";

/** A move follows the way out if it ends within this fraction of its length from its end. */
const NEAR_WAY_OUT: f64 = 0.5;
/** At the end of its way out, a body rests on what is within this fraction of its size, or of that way's length. */
const RESTING_GAP: f64 = 0.25;
/** Lengths within this fraction of the way out count as equal. The search for it converges to well within that. */
const SAME_DEPTH: f64 = 1e-7;

/**
 * Whether a body has sunk into `other` after a move: its centre is under a height field that it crosses, or it is convex
 * and has voxels at its centre or near that.
 */
function hasSunkInto(body: Body, other: Body, move: Vec3): bool {
  if (body.shape.kind === KIND_HALF_SPACE || isHeightField(body.shape)) return false;
  if (isHeightField(other.shape)) return hasCentreUnder(body, other, move) && crossesField(body, other);
  if (!isVoxels(other.shape) || !body.shape.isConvex) return false;
  const piece = takePiece().setSolid(body, reversed(move));
  const centre = piece.centre();
  const voxels = takeMeshInstance(other);
  // At most half way to the body's surface, since `inradius` has no more than half of the core's share.
  const reach = piece.inradius() - 0.5 * piece.radius;
  return solidVoxelAt(voxels, centre) !== NO_ELEMENT || takeNearestSearch(voxels).run(centre, reach);
}

/** A copy of a neighbour that a body has sunk into after a move, or null. */
export function findSunkenNeighbour(body: Body, neighbours: Neighbours, move: Vec3): Body | null {
  if (neighbours === noNeighbours()) return null;
  neighbours.start(neighbours, take<Aabb>().setAround(body), vector(0, 0, 0));
  for (const mark = scratchMark(); ; rewind(mark)) {
    const other = neighbours.next(neighbours);
    if (other === noBody()) break;
    if (hasSunkInto(body, other, move)) return takeBody().copy(other);
  }
  return null;
}

/** Replaces a free move that would leave body A under a neighbour, which can only be a height field. */
export function keepAboveNeighbours(initial: Overlaps, move: Vec3): void {
  const field = findSunkenNeighbour(initial.a, initial.neighbours, move);
  if (field !== null) findMoveUp(initial, initial.a, field, 1, field.pose.column(1), true, move);
}

/**
 * Null unless one of the pair has sunk into the other. Otherwise it writes the move that frees the first, and returns
 * the points at which the two then touch. `neighbours` are those of the second.
 */
function findWayOut(pair: OrderedPair, neighbours: Neighbours, move: Vec3): GapReport | null {
  const first = pair.first;
  const second = pair.second;
  const zero = vector(0, 0, 0);
  const isSunken =
    first.shape.kind < KIND_HALF_SPACE ? hasSunkInto(first, second, zero) : findEnclosure(first, second) !== null;
  if (!isSunken && findSunkenNeighbour(first, neighbours, zero) === null) return null;
  const overlaps = takeOverlaps(first, second, 0, false);
  if (!overlaps.find(zero, 0)) return null;
  overlaps.neighbours = neighbours;
  overlaps.find(zero, 0);
  if (!findFreeMove(overlaps, MAX_COORDINATE, move)) return null;
  keepAboveNeighbours(overlaps, move);
  const report = takeReport<GapReport>();
  return findBodyDistance(takeMovedBody(first, move), second, Infinity, true, report) ? report : null;
}

/** @inline */
export function hasVoxels(pair: OrderedPair): bool {
  return isVoxels(pair.second.shape) || isVoxels(pair.first.shape);
}

/**
 * Clips a convex body along its way out against the faces that it ends up resting on. Returns whether that gave a point
 * as deep as the way is long.
 */
function addRestingPoints(pair: OrderedPair, move: Vec3, normal: Vec3, list: ContactList): bool {
  const depth = move.length();
  const reach = RESTING_GAP * lesser(depth, sizeOfBody(pair.first));
  const piece = pair.loadPiece(pair.first, 0, takePiece());
  const voxels = takeMeshInstance(pair.second);
  const cursor = takeElementCursor(voxels).aroundPiece(piece, plus(pair.origin, move), vector(0, 0, 0), reach, false);
  const error = HEIGHT_ERROR * voxels.coordinateBound;
  let deepest: f64 = 0;
  for (const mark = scratchMark(); cursor.next(); rewind(mark)) {
    const face = voxels.loadPiece(cursor.element, pair.origin, take<Triangle>(), takePiece());
    list.triangle = cursor.id;
    deepest = greater(deepest, addClippedContacts(piece, face, normal, depth - reach, depth + error, error, list));
  }
  return deepest >= (1 - SAME_DEPTH) * depth;
}

/** For voxels and a body without triangles: adds its finished contacts if it has sunk in, and returns whether it has. */
export function addSunkenContacts(pair: OrderedPair, neighbours: Neighbours, list: ContactList): bool {
  const move = take<Vec3>();
  const report = findWayOut(pair, neighbours, move);
  if (report === null) return false;
  const normal = take<Vec3>().copy(move).toUnit();
  const start = list.count;
  if (pair.hasTwoSets || !addRestingPoints(pair, move, normal, list)) {
    list.triangle = i32(report.slot(REPORT_B + WHERE_TRIANGLE));
    list.add(minus(minus(report.pointA, pair.origin), move), normal, move.length(), 0);
    list.setFirstElement(start, i32(report.slot(REPORT_A + WHERE_TRIANGLE)));
  }
  list.finishPair(start, SAME_DEPTH * move.length());
  list.isSunken = true;
  return true;
}

/** What `sunkenImpact` returns if the triangles must decide. It is no STATUS. */
export const ASK_TRIANGLES = -1;

/**
 * An impact at time 0 if one of the pair has sunk into the other, unless it `slides` and goes no deeper. `travel` is
 * that of the first, relative to the second. Returns a STATUS, or ASK_TRIANGLES.
 */
export function sunkenImpact(pair: OrderedPair, neighbours: Neighbours, travel: Vec3, slides: bool, out: Impact): i32 {
  const move = take<Vec3>();
  const report = findWayOut(pair, neighbours, move);
  if (report === null) return ASK_TRIANGLES;
  const normal = take<Vec3>().copy(move).toUnit();
  // A slide along the way out, as a character's push is, must pass whatever other voxels that leads through.
  if (slides && minus(travel, move).length() <= NEAR_WAY_OUT * move.length()) return STATUS_MISS;
  if (slides && normal.dot(travel) >= -ROUGH_ANGLE * travel.length()) return ASK_TRIANGLES;
  const key = pairKey(i32(report.slot(REPORT_A + WHERE_TRIANGLE)), i32(report.slot(REPORT_B + WHERE_TRIANGLE)));
  out.point.copy(pair.isSwapped ? minus(report.pointA, move) : report.pointB);
  // Reversing twice turns -0 into 0.
  out.normal.copy(reversed(pair.isSwapped ? normal : reversed(normal)));
  return out.finish(0, pair.isSwapped ? rotl<u64>(key, 32) : key, false);
}
