// Contacts and impacts of a body that has sunk into voxels. A triangle pushes a piece towards the side that its centre
// is on, which for a centre in a solid voxel is further in, and a body that is wholly inside meets no triangle at all.
// So a search for a free move (push-out.ts) gives the normal and the depth. It keeps clear of the voxels' neighbours
// too, or else the way out of one chunk of a level would lead into the next.

import { isVoxels } from "../bvh/sources/voxels";
import { ContactList } from "../convex/contact-list";
import { minus, reversed, Vec3, vector } from "../math/vector";
import { MAX_COORDINATE } from "../memory/limits";
import { pairKey } from "../memory/list";
import { REPORT_A, REPORT_B, STATUS_MISS, WHERE_TRIANGLE } from "../memory/results";
import { take } from "../memory/scratch";
import { Neighbours, noBody, noNeighbours } from "../mesh/neighbours";
import { ROUGH_ANGLE } from "../mesh/seam-contact";
import { Enclosure, findEnclosure } from "../mesh/voxel-interior";
import { Aabb } from "../shape/aabb";
import { GapReport, Impact, takeReport } from "../shape/report";
import { Body, centreOfBody } from "../shape/shape";
import { findBodyDistance } from "./distance";
import { OrderedPair } from "./ordered-pair";
import { takeMovedBody, takeOverlaps } from "./overlaps";
import { findFreeMove } from "./push-out";

/** A move follows the way out if it ends within this fraction of its length from its end. */
const NEAR_WAY_OUT: f64 = 0.5;

/** Whether a convex body has its centre in the voxels of some neighbour. */
function isInNeighbour(body: Body, neighbours: Neighbours): bool {
  if (neighbours === noNeighbours() || !body.shape.isConvex) return false;
  const centre = centreOfBody(body);
  const enclosure = take<Enclosure>();
  neighbours.start(neighbours, take<Aabb>().set(centre, centre), vector(0, 0, 0));
  for (let other = neighbours.next(neighbours); other !== noBody(); other = neighbours.next(neighbours)) {
    if (enclosure.search(body, other)) return true;
  }
  return false;
}

/**
 * Null unless one of the pair has sunk into the other. Otherwise it writes the move that frees the first, and returns
 * the points at which the two then touch. `neighbours` are those of the second.
 */
function findWayOut(pair: OrderedPair, neighbours: Neighbours, move: Vec3): GapReport | null {
  const first = pair.first;
  const second = pair.second;
  if (findEnclosure(first, second) === null && !isInNeighbour(first, neighbours)) return null;
  const overlaps = takeOverlaps(first, second, 0, false);
  const zero = vector(0, 0, 0);
  if (!overlaps.find(zero, 0)) return null;
  overlaps.neighbours = neighbours;
  overlaps.find(zero, 0);
  if (!findFreeMove(overlaps, MAX_COORDINATE, move)) return null;
  const report = takeReport<GapReport>();
  return findBodyDistance(takeMovedBody(first, move), second, Infinity, true, report) ? report : null;
}

/** @inline */
export function hasVoxels(pair: OrderedPair): bool {
  return isVoxels(pair.second.shape) || isVoxels(pair.first.shape);
}

/** For voxels and a body without triangles: adds one finished contact if it has sunk in, and returns whether it has. */
export function addSunkenContact(pair: OrderedPair, neighbours: Neighbours, list: ContactList): bool {
  const move = take<Vec3>();
  const report = findWayOut(pair, neighbours, move);
  if (report === null) return false;
  list.triangle = i32(report.slot(REPORT_B + WHERE_TRIANGLE));
  const point = minus(minus(report.pointA, pair.origin), move);
  const depth = move.length();
  const start = list.count;
  list.add(point, move.toUnit(), depth, 0);
  list.setFirstElement(start, i32(report.slot(REPORT_A + WHERE_TRIANGLE)));
  list.finishPair(start, 0);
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
