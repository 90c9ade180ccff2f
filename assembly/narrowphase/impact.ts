// The time of impact (TOI) of two children, each convex or an element set (such as a mesh), under any motion. A child
// is a body that has no parts. Time runs from 0 to 1. An impact is where the gap closes to the query's `separation`.
// 1. Two triangle meshes that do not rotate go to the vertex-face and edge-edge solver (mesh-ccd/first-impact.ts).
// 2. Otherwise find candidate pairs of convex pieces, earliest first: by a shape cast through the BVH if a piece moves
//    nearly on a line, and else by conservative advancement on the BVH's boxes (mesh-ccd/rigid-traversal.ts).
// 3. Find each pair's TOI by conservative advancement, and keep the earliest. A sliding query ignores a pair that
//    touches but would not sink in, and a seam of the surface that it slides on.
// 4. Measure the winner at its TOI for the point and the normal, which is corrected on a seam.

import { NO_ELEMENT } from "../bvh/link";
import { takeMeshInstance } from "../bvh/mesh-instance";
import { isVoxels } from "../bvh/sources/voxels";
import { SweptInstance, takeSweptInstance } from "../bvh/swept-aabb";
import { RELATIVE_TOLERANCE } from "../ccd/solver";
import { ConservativeAdvancement, takeConservativeAdvancement } from "../convex/conservative-advancement";
import { takeContactList } from "../convex/contact-list";
import { MovingPiece, takeMovingPiece } from "../convex/moving-piece";
import { gapAlong } from "../convex/piece";
import { greater, lesser } from "../math/scalar";
import { minus, plus, reversed, Triangle, Vec3 } from "../math/vector";
import { pairKey } from "../memory/list";
import { KIND_HALF_SPACE } from "../memory/records";
import { STATUS_MISS } from "../memory/results";
import { rewind, scratchMark, take } from "../memory/scratch";
import { addMeshContacts } from "../mesh/convex-contacts";
import { takeElementCursor } from "../mesh/element-cursor";
import { normalTowards } from "../mesh/face-cursor";
import { MovingMesh, takeMovingMesh } from "../mesh/moving-mesh";
import { noNeighbours } from "../mesh/neighbours";
import { SeamFilter, takeMeshSeamFilter, takeSeamFilter } from "../mesh/seams";
import { hasSolidSeams, takeSolidSeams } from "../mesh/solid-seams";
import { firstMeshImpact } from "../mesh-ccd/first-impact";
import { takeRigidToiTraversal, takeToiOperand } from "../mesh-ccd/rigid-traversal";
import { Impact } from "../shape/report";
import { Body, centreOfBody, sizeOfBody, takeBody } from "../shape/shape";
import { BodyPairs, SweptBody } from "./body-pairs";
import { OrderedPair, takeOrderedPair } from "./ordered-pair";
import { StartContacts, takeStartContacts } from "./start-contacts";
import { ASK_TRIANGLES, hasVoxels, sunkenImpact } from "./sunken";

/** A sliding piece may sink by this many rounding errors a step, which is more than the solver's hit threshold. */
const SINKING_ERRORS: f64 = 4;
/** The least tolerance for sliding. A piece stops at a quarter of the tolerance, and must have room to sink. */
const SLIDING_ERRORS: f64 = 16 * SINKING_ERRORS;
/** A piece that strays from a line by less than this fraction of its coordinate bound is culled by a shape cast. */
const MAX_DEVIATION: f64 = 0.1;

@unmanaged
export class ImpactQuery {
  separation: f64;
  /** Negative for the default. */
  tolerance: f64;
  slides: bool;
  /** A later impact counts as a miss. */
  deadline: f64;
}

@unmanaged
class ToiSearch {
  query: ImpactQuery;
  pair: OrderedPair;
  /** The bodies whose children the pair's first and second are. */
  first: SweptBody;
  second: SweptBody;
  advance: ConservativeAdvancement;
  tolerance: f64;
  /** The pair's first and second child as meshes. Each is valid only if that child is an element set. */
  firstMesh: MovingMesh;
  mesh: MovingMesh;
  /** The least gap to the mesh at the start, or NaN until it is needed. */
  clearance: f64;
  /** Whether a sliding piece was found to start no nearer to the mesh than it may come. */
  startsClear: bool;
  startContacts: StartContacts;
  // The earliest impact so far. The key holds the two element ids, and the lowest wins a tie.
  time: f64;
  key: u64;
  elementA: u32;
  elementB: u32;
  undecided: bool;

  /**
   * Whether a pair that starts at the gap g would sink too far. With r the rounding allowance and T the sum of the
   * inradii, the lowest gap allowed is min(g, max(separation - tolerance, 3r - T/2)) - r.
   * - The pair may always come as near as separation - tolerance. If the pair starts nearer, it may keep g.
   * - Where the inscribed spheres' centres coincide the depth is at least T, so -T/2 is at most half way there. If
   *   T = 0, the 3r leaves a limit of 2r, so a point stays on its side of a triangle.
   * - The solver reports a hit up to 2 errors, or r/2, above its target. Less r, a pair that keeps g is never stopped.
   */
  sinks(gap: f64, tolerance: f64): bool {
    const advance = this.advance;
    const rounding = SINKING_ERRORS * advance.roundingError();
    const thickness = advance.a.piece.inradius() + advance.b.piece.inradius();
    const lowestGap =
      greater(lesser(gap, this.query.separation - tolerance), lesser(gap, 3 * rounding - 0.5 * thickness)) - rounding;
    advance.deadline = 1;
    const time = advance.runAgain(lowestGap, 0, 0);
    advance.deadline = lesser(this.time, this.query.deadline);
    return time <= 1;
  }

  /** Forgets what is known of the piece's place at the start. In a set, each element is another piece. */
  forgetPiece(): void {
    this.clearance = NaN;
    this.startsClear = false;
  }

  findClearance(): f64 {
    if (!Number.isNaN(this.clearance)) return this.clearance;
    const list = takeContactList(0, 0);
    const rounding = SLIDING_ERRORS * this.advance.roundingError();
    // A piece may always sink to the separation less the tolerance, so a wider gap than that changes nothing.
    const floor = this.query.separation - this.tolerance;
    const margin = floor > rounding ? floor : this.query.separation + rounding;
    // The seam filter will need the corners of the triangle that is loaded now.
    const corners = this.mesh.corners;
    this.mesh.corners = take<Triangle>();
    addMeshContacts(this.advance.a.setTime(0), this.mesh, margin, list);
    this.mesh.corners = corners;
    this.clearance = -list.deepest;
    return this.clearance;
  }

  /** Whether the first child, if `isReversed`, or else the second, can have seams that the other one meets. */
  hasSeams(isReversed: bool): bool {
    if (this.pair.hasTwoSets) return !isReversed && !this.pair.hasTwoTriangleSets;
    if (this.pair.hasSet) return !isReversed || hasSolidSeams(this.advance.a.piece, this.first.neighbours, this.mesh);
    return (isReversed ? this.first : this.second).neighbours !== noNeighbours();
  }

  takeSeams(isReversed: bool, time: f64): SeamFilter {
    const pair = this.pair;
    const owner = isReversed ? this.first : this.second;
    const body = isReversed ? pair.first : pair.second;
    let seams: SeamFilter;
    if (!pair.hasSet) seams = takeSeamFilter(body, owner.neighbours, owner.motion, pair.origin);
    else if (isReversed) seams = takeSolidSeams(body, owner.neighbours, owner.motion, this.mesh, time).filter;
    else seams = takeMeshSeamFilter(this.mesh);
    seams.mayBeBuried = !this.startsClear;
    return seams;
  }

  /**
   * Whether the loaded pair first touches, at `time`, on a seam of a surface that the piece then sinks no deeper
   * into. The piece's centre is in front of that surface and the other piece behind it, so nothing is passed through.
   */
  crossesSeam(time: f64, tolerance: f64, isReversed: bool): bool {
    if (!this.hasSeams(isReversed)) return false;
    const advance = this.advance;
    const rounding = SLIDING_ERRORS * advance.roundingError();
    // Only a surface that is already nearer than a piece may come can lead it that near to another.
    const maxGap = greater(0, this.query.separation - tolerance) + rounding;
    const isOnMesh = this.pair.hasSet && !isReversed;
    if (isOnMesh && this.mesh.neighbours === noNeighbours())
      this.startsClear = this.startsClear || this.findClearance() > maxGap;
    if (isOnMesh && this.startsClear) return false;
    const seams = this.takeSeams(isReversed, time);
    // The surface is no further above a buried contact than the piece is deep in the mesh.
    if (isOnMesh) seams.faces.radius = greater(0, -this.findClearance());
    advance.cachedGapAt(time, -Infinity);
    const isFlat = seams.isFlatSeam(advance.convexDistance, time, isReversed);
    if (isFlat && this.staysLevel(seams, tolerance, isReversed)) return true;
    if (!seams.applies || !advance.a.translates || !advance.b.translates) return false;
    advance.a.setTime(time);
    advance.b.setTime(time);
    const start = this.startContacts.find(isReversed ? this.pair.second : this.pair.first, seams, maxGap);
    const travel = minus(this.first.motion.velocity, this.second.motion.velocity);
    return start.allowPassing(seams, isReversed ? reversed(travel) : travel, rounding);
  }

  /** Whether the piece sinks no deeper into the flat surface that `seams` has found. */
  staysLevel(seams: SeamFilter, tolerance: f64, isReversed: bool): bool {
    const advance = this.advance;
    const rounding = SLIDING_ERRORS * advance.roundingError();
    const time = seams.faces.time;
    const motion = seams.faces.motion;
    let normal = isReversed ? reversed(seams.normal) : seams.normal;
    if (motion.angle > 0) normal = motion.rotationAt(time).transposeTimes(normal);
    if (motion.angle > 0) normal = motion.rotationAt(1).transformVector(normal);
    const lowestGap = lesser(seams.gap, this.query.separation - tolerance) - rounding;
    if (gapAlong(advance.a.setTime(1), advance.b.setTime(1), normal) < lowestGap) return false;
    // Under translation the gap along the normal is linear in time, so its two ends decide.
    return (advance.a.translates && advance.b.translates) || !this.sinks(lowestGap, tolerance);
  }

  /** Whether the loaded pair, which comes into contact at `time`, stops a sliding piece. */
  stops(time: f64, tolerance: f64): bool {
    if (!this.sinksTooFar(tolerance)) return false;
    const undecided = this.advance.undecided;
    const isSeam = this.crossesSeam(time, tolerance, false) || this.crossesSeam(time, tolerance, true);
    this.advance.undecided = undecided;
    return !isSeam;
  }

  sinksTooFar(tolerance: f64): bool {
    const advance = this.advance;
    const gap = advance.cachedGapAt(0, -Infinity);
    if (!this.sinks(gap, tolerance)) return false;
    if (!this.pair.hasSet) return true;
    // Unless the piece comes down onto the triangle's plane, the triangle may continue a surface that the piece
    // rests on. The piece may then sink as deep as it already is in the mesh.
    const piece = advance.a.setTime(0);
    const triangle = advance.b.setTime(0);
    const normal = take<Vec3>();
    const height = normalTowards(triangle, piece.centre(), advance.convexDistance.normal, normal)
      ? gapAlong(piece, triangle, normal)
      : -Infinity;
    if (height > greater(this.query.separation, 0) + tolerance) return true;
    const clearance = this.findClearance();
    return clearance >= gap || this.sinks(clearance, tolerance);
  }

  /** Finds the TOI of the loaded pair, which cannot touch before `start`, and keeps it if it is the earliest. */
  testPair(start: f64, elementA: u32, elementB: u32, key: u64): void {
    if (this.time === 0 && key > this.key) return;
    const advance = this.advance;
    const slides = this.query.slides;
    const tolerance = slides ? greater(this.tolerance, SLIDING_ERRORS * advance.roundingError()) : this.tolerance;
    const time = advance.run(this.query.separation, tolerance, start);
    if (time > advance.deadline || (time === this.time && key > this.key)) return;
    const undecided = advance.undecided;
    const mark = scratchMark();
    const stops = !slides || this.stops(time, tolerance);
    rewind(mark);
    if (!stops) return;
    this.time = advance.deadline = time;
    this.key = key;
    this.elementA = elementA;
    this.elementB = elementB;
    this.undecided = undecided || (slides && advance.undecided);
  }

  /** A cheap early out: whether a translating piece stays clear of the loaded triangle's plane throughout. */
  staysAbove(travel: Vec3): bool {
    const advance = this.advance;
    const mark = scratchMark();
    const piece = advance.a.setTime(0);
    const normal = take<Vec3>();
    const hasFace = advance.a.translates && normalTowards(advance.b.piece, piece.centre(), travel, normal);
    const lowest = hasFace ? gapAlong(piece, advance.b.piece, normal) + lesser(0, normal.dot(travel)) : -Infinity;
    rewind(mark);
    return lowest > this.safeGap();
  }

  /** Whether the loaded triangle is a face of voxels that a sliding piece can only come out through. */
  leavesVoxels(travel: Vec3): bool {
    const instance = this.mesh.start;
    if (!this.query.slides || !isVoxels(instance.shape) || !this.advance.a.translates) return false;
    const mark = scratchMark();
    const normal = take<Vec3>();
    const rise = this.advance.b.piece.faceNormal(normal) ? normal.dot(travel) : 0;
    rewind(mark);
    return instance.isMirrored ? rise < 0 : rise > 0;
  }

  /** A triangle whose gap stays above this cannot cause a hit. */
  safeGap(): f64 {
    // A sliding piece may come as near as the separation less the tolerance, but must stay on its side.
    const slack = this.query.slides ? -lesser(this.tolerance, 0.5 * this.query.separation) : this.tolerance;
    return this.query.separation + slack + 2 * SINKING_ERRORS * this.advance.roundingError();
  }

  /** For a piece that moves nearly on a line, relative to the mesh. A margin covers the deviation. */
  castAlongLine(): void {
    const moving = this.advance.a;
    const mesh = this.mesh;
    const travel = minus(moving.motion.velocity, mesh.motion.velocity);
    const margin = this.query.separation + this.tolerance + moving.rotationSpeed + moving.deformationSpeed;
    moving.setTime(0);
    const cursor = takeElementCursor(mesh.start).aroundPiece(moving.piece, mesh.origin, travel, margin, false);
    const culler = cursor.culler;
    for (culler.setDeadline(this.advance.deadline); cursor.next(); culler.setDeadline(this.advance.deadline)) {
      mesh.loadElement(cursor.element, this.advance.b);
      if (this.staysAbove(travel) || this.leavesVoxels(travel)) continue;
      this.testPair(culler.timeBefore(cursor.key), 0, cursor.element, pairKey(NO_ELEMENT, cursor.id));
    }
  }

  /** For any other motion, and for two element sets. */
  traverseMoving(): void {
    const hasTwo = this.pair.hasTwoSets;
    const a = takeToiOperand(this.advance.a);
    const b = takeToiOperand(this.advance.b).forMesh(this.mesh);
    if (hasTwo) a.forMesh(this.firstMesh);
    const traversal = takeRigidToiTraversal(a, b, this.query.separation + this.tolerance);
    const culler = traversal.aabbAdvancement;
    for (culler.deadline = this.advance.deadline; traversal.next(); culler.deadline = this.advance.deadline) {
      this.testPair(traversal.time, hasTwo ? a.element : 0, b.element, pairKey(hasTwo ? a.id : NO_ELEMENT, b.id));
      if (hasTwo) this.forgetPiece();
    }
  }

  /** Loads a convex child of `swept`. The box that stands in for a half-space must span its partner's whole path. */
  loadConvex(child: Body, swept: SweptBody, other: SweptBody, out: MovingPiece): void {
    const pair = this.pair;
    const partner = child === pair.first ? pair.second : pair.first;
    const travel = child.shape.kind === KIND_HALF_SPACE ? this.query.separation + travelOf(partner, other, swept) : 0;
    pair.loadPiece(child, travel, out.piece);
    out.setMotion(swept.motion, pair.origin);
  }

  describe(out: Impact): i32 {
    const advance = this.advance;
    const pair = this.pair;
    const gap = advance.convexDistance;
    if (pair.hasTwoSets) this.firstMesh.loadElement(this.elementA, advance.a);
    if (pair.hasSet) this.mesh.loadElement(this.elementB, advance.b);
    advance.gapAt(this.time, -Infinity);
    gap.findPoints();
    let normal = gap.normal;
    for (let side = 0; side < 2 && normal === gap.normal; side++) {
      const isReversed = side === 1;
      if (!this.hasSeams(isReversed)) continue;
      const seams = this.takeSeams(isReversed, this.time);
      // Without sliding, a later impact is the first touch of the whole mesh, so the piece is not in its surface yet.
      if (this.time > 0 && !this.query.slides && pair.hasSet) seams.mayBeBuried = false;
      if (this.time > 0 || this.query.slides) {
        const velocity = minus(advance.a.velocityOf(gap.pointA), advance.b.velocityOf(gap.pointB));
        seams.relativeVelocity = isReversed ? reversed(velocity) : velocity;
      }
      if (!seams.isActiveNormal(gap, this.time, isReversed) && seams.gap > -Infinity)
        normal = isReversed ? reversed(seams.normal) : seams.normal;
    }
    out.point.copy(plus(pair.isSwapped ? gap.pointA : gap.pointB, pair.origin));
    // Reversing twice turns -0 into 0.
    out.normal.copy(pair.isSwapped ? reversed(normal) : reversed(reversed(normal)));
    return out.finish(this.time, pair.isSwapped ? rotl<u64>(this.key, 32) : this.key, this.undecided);
  }
}

/** A child of `swept`, or that body itself, at the start and the end of the step. */
function sweptInstanceOf(child: Body, swept: SweptBody): SweptInstance {
  if (child === swept.start) return takeSweptInstance(child, swept.end);
  const end = takeBody().copy(child);
  swept.motion.poseAt(child.pose, 1, end.pose);
  return takeSweptInstance(child, end);
}

function movingMeshOf(child: Body, swept: SweptBody, origin: Vec3): MovingMesh {
  const start = takeMeshInstance(child);
  const end = swept.deforms ? takeMeshInstance(swept.end) : start;
  return takeMovingMesh(start, end, swept.motion, origin).joinTo(swept.neighbours, child);
}

/** A bound on how far a child of `swept` moves during the step, relative to `other`. */
export function travelOf(child: Body, swept: SweptBody, other: SweptBody): f64 {
  const centre = centreOfBody(child);
  const size = 2 * sizeOfBody(child);
  const shift = minus(swept.motion.velocity, other.motion.velocity).length();
  const own = swept.deforms
    ? minus(centreOfBody(swept.end), centre).length() + 2 * sizeOfBody(swept.end)
    : swept.motion.displacementPerRadius * (minus(centre, swept.motion.pivot).length() + size);
  const radius = minus(centre, other.motion.pivot).length() + size + shift + own;
  return shift + own + other.motion.displacementPerRadius * radius;
}

/** For the current pair of children. Returns a STATUS. It reports the element ids, but not the parts or bodies. */
export function childImpact(pairs: BodyPairs, query: ImpactQuery, out: Impact): i32 {
  const a = pairs.a;
  const b = pairs.b;
  const pair = takeOrderedPair(a, b);
  const first = pair.isSwapped ? pairs.sweptB : pairs.sweptA;
  const second = pair.isSwapped ? pairs.sweptA : pairs.sweptB;
  if (hasVoxels(pair)) {
    const travel = minus(first.motion.velocity, second.motion.velocity);
    const status = sunkenImpact(pair, second.neighbours, travel, query.slides, out);
    if (status !== ASK_TRIANGLES) return status;
  }
  if (pair.hasTwoTriangleSets && first.motion.angle === 0 && second.motion.angle === 0) {
    const instanceA = sweptInstanceOf(a, pairs.sweptA);
    const instanceB = sweptInstanceOf(b, pairs.sweptB);
    return firstMeshImpact(instanceA, instanceB, query.separation, query.tolerance, query.deadline, out);
  }
  const search = take<ToiSearch>();
  const advance = takeConservativeAdvancement(takeMovingPiece(), takeMovingPiece(), pair.origin);
  advance.deadline = query.deadline;
  search.query = query;
  search.pair = pair;
  search.first = first;
  search.second = second;
  search.advance = advance;
  search.tolerance = query.tolerance < 0 ? RELATIVE_TOLERANCE * lesser(sizeOfBody(a), sizeOfBody(b)) : query.tolerance;
  search.forgetPiece();
  search.startContacts = takeStartContacts();
  search.time = Infinity;
  if (pair.hasTwoSets) search.firstMesh = movingMeshOf(pair.first, first, pair.origin);
  else search.loadConvex(pair.first, first, second, advance.a);
  if (pair.hasSet) {
    search.mesh = movingMeshOf(pair.second, second, pair.origin);
    const isLinear = !pair.hasTwoSets && second.motion.isLinear && !second.deforms;
    const deviation = advance.a.rotationSpeed + advance.a.deformationSpeed;
    if (isLinear && deviation <= MAX_DEVIATION * advance.a.piece.coordinateBound()) search.castAlongLine();
    else search.traverseMoving();
  } else {
    search.loadConvex(pair.second, second, first, advance.b);
    search.testPair(0, 0, 0, pairKey(NO_ELEMENT, NO_ELEMENT));
  }
  return search.time <= 1 ? search.describe(out) : STATUS_MISS;
}
