// Contacts on buried faces. Where two boxes stand side by side, the faces between them lie under the surface that their
// tops form. A piece that has sunk into that surface touches them, or their edges, and is pushed sideways.
// 1. List the candidates for the surface: faces that lie between the contact point and the piece's centre, and have
//    the contact's triangle or solid behind them.
// 2. Move the contact point up to a candidate, within the contact plane. It is then on a seam if another face continues
//    the candidate beyond the contact plane.
// 3. If so, and if the piece does lie in that surface, replace the contact's normal by the candidate's.
import { takeConvexDistance } from "../convex/distance";
import { gapAlong } from "../convex/piece";
import { clampToUnit, lesser } from "../math/scalar";
import { cross, lerpPoint, maxAbsDiff, minus, orthogonalize, plusScaled, Vec3 } from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { MAX_CRACK } from "./crack-width";
import { noMesh, SAME_ANGLE } from "./face-cursor";
import { FLAT_ANGLE, SeamContact } from "./seam-contact";

/** Only this many candidates are tried, those nearest to the piece's centre. */
const MAX_CANDIDATES: u32 = 8;

/** A face that may be the surface over a buried contact. As a Vec3, it is its normal. */
@unmanaged
class Candidate extends Vec3 {
  /** The height of its plane above the contact point, and the fraction of the way to the piece's centre. */
  height: f64;
  fraction: f64;
  gap: f64;
  /** Whether it is known to belong with `other`: it is of the same body, or flush with `other`. */
  isJoined: bool;
  /** Whether the way to the centre passes through it, which shows that the piece does. */
  isCrossed: bool;
  /** After `isSeam`: whether the surface goes on in its plane. */
  isFlat: bool;
}
const CANDIDATE_BYTES: u32 = 56;

function candidateAt(candidates: usize, index: u32): Candidate {
  return changetype<Candidate>(candidates + index * CANDIDATE_BYTES);
}

/**
 * Lists the candidates, and returns how many: first those that are crossed, and the nearest
 * to the piece's centre first. It leaves out those within `minAngle` of the normal.
 */
function listCandidates(contact: SeamContact, normal: Vec3, minAngle: f64, candidates: usize): u32 {
  const mark = scratchMark();
  const point = contact.point;
  const centre = contact.faces.centre;
  const top = take<Vec3>();
  let count: u32 = 0;
  for (const faces = contact.faces.start(point, centre); faces.next(); ) {
    if (!faces.findNormal() || cross(faces.normal, normal).maxAbs() <= minAngle) continue;
    const up = faces.normal;
    const height = up.dot(minus(faces.point, point));
    const clearance = up.dot(minus(centre, faces.point));
    if (height < -faces.crack || clearance <= faces.crack || !contact.opposesMotion(up)) continue;
    contact.other.support(up.x, up.y, up.z, top);
    // A rounded face may be tilted by the crack over its own size, and `other` may be much larger.
    const rise = up.dot(minus(top, faces.point));
    const slack = 2 * faces.crack + lesser(MAX_CRACK, faces.crack / faces.faceSize()) * maxAbsDiff(top, point);
    // A solid that is not flush with the face is a body of its own.
    if (rise > slack || (rise < -slack && faces.ownMesh === noMesh())) continue;
    const fraction = height > faces.crack ? height / (height + clearance) : 0;
    const isCrossed = faces.distanceTo(lerpPoint(point, centre, fraction)) <= faces.crack;
    // A piece that overhangs the surface has its centre beside the face that is right over the point.
    if (!isCrossed && !(fraction > 0 && faces.distanceTo(plusScaled(point, up, height)) <= faces.crack)) continue;
    const gap = gapAlong(contact.piece, contact.other, up);
    let at: u32 = 0;
    for (; at < count; at++) {
      const listed = candidateAt(candidates, at);
      if (listed.isCrossed !== isCrossed) {
        if (isCrossed) break;
      } else if (maxAbsDiff(listed, up) <= SAME_ANGLE && abs(listed.height - height) <= faces.crack)
        at = MAX_CANDIDATES;
      else if (fraction > listed.fraction || (fraction === listed.fraction && gap > listed.gap)) break;
    }
    if (at >= MAX_CANDIDATES) continue;
    count = min(count + 1, MAX_CANDIDATES);
    const bytes = (count - 1 - at) * CANDIDATE_BYTES;
    memory.copy(
      changetype<usize>(candidateAt(candidates, at + 1)),
      changetype<usize>(candidateAt(candidates, at)),
      bytes,
    );
    const candidate = candidateAt(candidates, at);
    candidate.copy(up);
    candidate.height = height;
    candidate.fraction = fraction;
    candidate.gap = gap;
    candidate.isCrossed = isCrossed;
    candidate.isFlat = false;
    candidate.isJoined = faces.isOwn || rise >= -slack;
  }
  rewind(mark);
  return count;
}

/** Whether the surface goes on above the contact plane where that meets a candidate, and the piece lies in it. */
function isSeam(contact: SeamContact, normal: Vec3, candidate: Candidate): bool {
  const along = cross(normal, candidate).toUnit();
  const upward = cross(along, normal);
  const onSeam = plusScaled(
    contact.point,
    upward,
    candidate.fraction > 0 ? candidate.height / upward.dot(candidate) : 0,
  );
  const gap = takeConvexDistance();
  const mark = scratchMark();
  let goesOn = false;
  let isJoined = candidate.isJoined;
  let liesIn = candidate.gap >= lesser(0, contact.distance) - contact.faces.ownCrack;
  for (const faces = contact.faces.start(onSeam, onSeam); !(candidate.isFlat && liesIn && isJoined) && faces.next(); ) {
    if ((faces.isOwn && faces.ownMesh === noMesh()) || !faces.findNormal()) continue;
    // The face must share the seam with the candidate, and be more like it than like the contact plane. A floor
    // that meets the corner of a wall in one point does not continue the wall.
    const isFlat = maxAbsDiff(faces.normal, candidate) < FLAT_ANGLE;
    const isCrease = abs(faces.normal.dot(along)) < FLAT_ANGLE && faces.normal.dot(minus(candidate, normal)) > 0;
    if (!(isFlat || (isCrease && faces.normal.dot(candidate) > FLAT_ANGLE))) continue;
    if (faces.distanceTo(onSeam) > faces.crack) continue;
    isJoined = isJoined || (faces.isOwn && isFlat);
    if (!faces.risesAbove(onSeam, normal, faces.crack)) continue;
    goesOn = true;
    candidate.isFlat = candidate.isFlat || isFlat;
    liesIn = liesIn || gap.measureSigned(contact.piece, faces.piece) <= candidate.gap + faces.crack;
  }
  rewind(mark);
  if (!goesOn || !isJoined) return false;
  if (liesIn || !candidate.isCrossed) return liesIn;
  // Beside a kerb, a piece is deep below the kerb's top and yet not in it. In small tiles it is less deep in each one
  // than in all. Only there does the surface go on towards its centre for as far as it is deep.
  const inward = orthogonalize(minus(contact.faces.centre, onSeam), candidate);
  return contact.hasFaceAt(plusScaled(onSeam, inward, clampToUnit(-candidate.gap / inward.length())), candidate);
}

/** Whether a normal at the contact point is that of a buried face or edge. */
export function isBuried(contact: SeamContact, normal: Vec3): bool {
  const candidates = takeBytes(MAX_CANDIDATES * CANDIDATE_BYTES);
  const count = listCandidates(contact, normal, FLAT_ANGLE, candidates);
  for (let i: u32 = 0; i < count; i++) if (isSeam(contact, normal, candidateAt(candidates, i))) return true;
  return false;
}

/**
 * Returns whether it replaced the normal. Where seams cross, a candidate may be buried in turn, so it takes the first
 * that is not, or else the first.
 */
export function replaceBuried(contact: SeamContact, start: Vec3, minAngle: f64): bool {
  const normal = take<Vec3>().copy(start);
  const candidates = takeBytes(MAX_CANDIDATES * CANDIDATE_BYTES);
  const count = listCandidates(contact, normal, minAngle, candidates);
  const mark = scratchMark();
  let isReplaced = false;
  for (let i: u32 = 0, isExposed = false; i < count && !isExposed; i++, rewind(mark)) {
    const candidate = candidateAt(candidates, i);
    if (!isSeam(contact, normal, candidate)) continue;
    isExposed = !isBuried(contact, candidate);
    if (isReplaced && !isExposed) continue;
    isReplaced = true;
    contact.isFlat = candidate.isFlat;
    contact.normal.copy(candidate);
    contact.gap = candidate.gap;
  }
  return isReplaced;
}
