// Where a line enters a hull without a radius, by portal refinement (Snethen, Game Programming Gems 7, 2008). A portal
// is a triangle of the hull's vertices that the line passes through.
// 1. On a small hull, look for a portal in the face that an f32 scan of the planes suggests. Failing that, look along
//    the line, which is then a point, and find a portal by GJK in 2D, or a direction that separates the two.
// 2. Take the support vertex along the portal's normal, on the side that the line comes from. If it is above the
//    portal, it replaces the corner that leaves the line inside. Repeat until the portal lies in a face.
// The answer stands only if the line clearly misses, or is clearly inside the last portal. One that is within rounding
// of an edge is left to raycast-newton.ts. The exit is found as the entry of the reversed line.
import { Matrix, takeMatrix } from "../math/matrix";
import { lesser, unitScale } from "../math/scalar";
import { cross, faceNormal, minus, perpendicularTo, times, Vec3, vector } from "../math/vector";
import { take } from "../memory/scratch";
import { guessEntryFace, MAX_PLANES } from "../shape/face-planes";
import { Polytope } from "../shape/polytope";
import { PosedSolid } from "./posed-solid";
import { IntervalEnd, RayInterval } from "./ray-interval";

export enum Portal {
  Miss,
  Hit,
  Undecided,
}

/** A hull of a million vertices needs about 25 steps. Rounding can make them cycle. */
const MAX_STEPS = 64;
/** A distance is clear of rounding from this many times the interval's error. Newton's method takes 4 for touching. */
const CLEAR_ERRORS: f64 = 64;
/** At a smaller cosine between the line and a normal, the rounding of a height would move the hit too far. */
const MIN_COSINE: f64 = 1e-4;

/** A vertex in the line's frame, scaled to about 1: the line is the z axis. */
@unmanaged
class PortalCorner extends Vec3 {
  index: u32;
}

/** Twice the signed area between the line and the edge pq, seen along the line. @inline */
function area(p: Vec3, q: Vec3): f64 {
  return p.x * q.y - p.y * q.x;
}

/** Whether the line passes on the left of the edge pq, by more than `margin`. */
function isLeftOf(p: Vec3, q: Vec3, margin: f64): bool {
  return area(p, q) > margin * (abs(q.x - p.x) + abs(q.y - p.y));
}

/** A hull in the line's frame. */
@unmanaged
class HullView {
  polytope: Polytope;
  /** From the hull's own frame to the line's. */
  pose: Matrix;
  hint: u32;

  /** Writes the support vertex along a direction, and returns its height. */
  support(x: f64, y: f64, z: f64, out: PortalCorner): f64 {
    const pose = this.pose;
    const localX = pose.columnDot(0, x, y, z);
    const localY = pose.columnDot(1, x, y, z);
    this.hint = this.polytope.supportVertex(localX, localY, pose.columnDot(2, x, y, z), this.hint);
    return this.load(this.hint, out).dotXyz(x, y, z);
  }

  /** @inline */
  load(index: u32, out: PortalCorner): Vec3 {
    out.index = index;
    return this.pose.transformPoint(out.copy(this.polytope.vertex(index)));
  }

  /** Returns whether the suggested face has a portal, and writes that. `centre` is the hull's, in the line's frame. */
  guessPortal(centre: Vec3, a: PortalCorner, b: PortalCorner, c: PortalCorner): bool {
    const polytope = this.polytope;
    if (polytope.faceCount === 0 || polytope.faceCount > MAX_PLANES) return false;
    const inverse = takeMatrix();
    const isMirrored = inverse.setInverse(this.pose, unitScale(polytope.coordinateBound)) < 0;
    const start = inverse.transformVector(vector(-centre.x, -centre.y, 0));
    const face = guessEntryFace(polytope.facePlanes, polytope.faceCount, start, inverse.column(2));
    const faces = polytope.faces;
    this.load(faces.firstItem(face), a);
    // A face that the line enters is clockwise in its frame, unless the pose mirrors.
    for (let slot = faces.first(face) + 2; slot < faces.first(face + 1); slot++) {
      this.load(faces.item(slot - u32(isMirrored)), b);
      this.load(faces.item(slot - u32(!isMirrored)), c);
      if (lesser(lesser(area(a, b), area(b, c)), area(c, a)) > 0) return true;
    }
    return false;
  }
}

function takeHullView(ray: RayInterval, solid: PosedSolid, sign: f64, scale: f64): HullView {
  const view = take<HullView>();
  const frame = takeMatrix();
  const along = frame.column(2).setScaled(ray.direction, sign / ray.length);
  frame.column(1).copy(cross(along, frame.column(0).copy(perpendicularTo(along))));
  view.polytope = solid.piece.polytope;
  view.hint = 0;
  view.pose = takeMatrix();
  view.pose.translation.setScaled(frame.transposeTimes(ray.start), -scale);
  view.pose.setProduct(frame.transpose(), solid.piece.pose, scale);
  return view;
}

/** Puts an end where the line meets a portal's plane. This works in the world, where an axis-aligned face is exact. */
function placeEnd(ray: RayInterval, solid: PosedSolid, end: IntervalEnd, a: u32, b: u32, c: u32, scale: f64): bool {
  const pose = solid.piece.pose;
  const polytope = solid.piece.polytope;
  const corner = polytope.vertex(a);
  const first = times(pose.transformVector(minus(polytope.vertex(b), corner)), scale);
  const second = times(pose.transformVector(minus(polytope.vertex(c), corner)), scale);
  const normal = faceNormal(vector(0, 0, 0), second, first, take<Vec3>()).toUnit();
  const speed = -end.sign * normal.dot(ray.direction);
  if (!(speed > MIN_COSINE * ray.length)) return false;
  end.time = normal.dot(minus(ray.start, pose.transformVector(corner))) / speed;
  end.normal.copy(normal);
  return true;
}

/** Sets the end for a hit, and otherwise leaves it as it is. Takes scratch space. */
export function refinePortal(ray: RayInterval, solid: PosedSolid, end: IntervalEnd): Portal {
  const scale = unitScale(solid.boundingRadius);
  const error = scale * ray.roundingError;
  const margin = CLEAR_ERRORS * error;
  const view = takeHullView(ray, solid, end.sign, scale);
  let a = take<PortalCorner>();
  let b = take<PortalCorner>();
  let c = take<PortalCorner>();
  let next = take<PortalCorner>();

  // Step 1. The first two corners lie on either side of the line. From then on, the line is on the left of ab.
  const centre = view.pose.transformPoint(take<Vec3>().copy(view.polytope.centre));
  const hasPortal = view.guessPortal(centre, a, b, c);
  let x = centre.x === 0 && centre.y === 0 ? 1 : -centre.x;
  let y = -centre.y;
  for (let step = 0; !hasPortal; step++) {
    const height = view.support(x, y, 0, c);
    if (height < -margin * (abs(x) + abs(y))) return Portal.Miss;
    if (!(height > 0) || step === MAX_STEPS) return Portal.Undecided;
    const found = c;
    if (step === 0) {
      c = a;
      a = found;
      x = -a.x;
      y = -a.y;
      continue;
    }
    if (step === 1 ? area(a, found) >= 0 : area(found, a) < 0) {
      c = b;
      b = found;
    } else if (step === 1) {
      c = b;
      b = a;
      a = found;
    } else if (area(b, found) < 0) {
      c = a;
      a = found;
    } else break;
    x = a.y - b.y;
    y = b.x - a.x;
  }

  // Step 2. The portal abc is counter-clockwise, so the normal of acb faces the line's start.
  const normal = take<Vec3>();
  for (let step = 0; step < MAX_STEPS; step++) {
    faceNormal(a, c, b, normal);
    const rise = view.support(normal.x, normal.y, normal.z, next) - normal.dot(a);
    if (rise <= 0.5 * error * normal.maxAbs()) {
      const isInside = isLeftOf(a, b, margin) && isLeftOf(b, c, margin) && isLeftOf(c, a, margin);
      return isInside && placeEnd(ray, solid, end, a.index, b.index, c.index, scale) ? Portal.Hit : Portal.Undecided;
    }
    // The line is inside (next, p, q) if it is on the left of (next, p) and not of (next, q).
    const leftOfA = u32(area(next, a) >= 0);
    const leftOfB = u32(area(next, b) >= 0);
    const leftOfC = u32(area(next, c) >= 0);
    const keepsAb = leftOfA & ~leftOfB;
    const keepsBc = leftOfB & ~leftOfC;
    const dropped = select(c, select(a, b, keepsBc), keepsAb);
    a = select(next, a, dropped === a);
    b = select(next, b, dropped === b);
    c = select(next, c, dropped === c);
    next = dropped;
  }
  return Portal.Undecided;
}
