// Finds equal thin-walled sections, such as tubes, channels or I-beams, that are pushed into each other in line. No
// point is deep in both, and their walls are parallel, so none passes through another. Yet a U meets every slightly
// shifted copy of itself, so no short move parts them. A "channel" is such a U, extruded along an axis: half of a tube,
// or two flanges and their web. Nested parts do not count, since their channels differ by a wall's thickness.
// 1. Take each triangle on a thin wall of the source for one leg of a channel, and each of its edges for the axis.
// 2. Cast a ray across to the other leg. The legs must not spread so much that a short move lifts one U off the other.
// 3. Find the offset of the target's channel, by rays to its bottom and to its legs.
// 4. Compare the two cross-sections by a fan of rays, there and at doubling distances along the axis.
// The depth is the least of the length that they share, and the channel's width and height less the offset.
import { lesser } from "../math/scalar";
import { cross, minus, orthogonalize, plus, plusScaled, reversed, Triangle, times, Vec3, vector } from "../math/vector";
import { SIDE_BOTH } from "../memory/records";
import { rewind, scratchMark, take } from "../memory/scratch";
import { Ray, takeRay } from "../mesh/ray";
import { FIND_NEAREST, takeRayQuery } from "../mesh/ray-query";
import { unitNormal } from "../predicates/orientation";
import { DeepestPoint } from "./deepest-point";
import { Patch } from "./patch";
import { SignedDistance } from "./signed-distance";

/** Two cross-sections are equal if they differ by at most this fraction of the thinner wall. */
const MAX_MISMATCH: f64 = 0.25;
/** A fan spans half a turn in this many steps. */
const FAN_STEPS = 8;
/** Step 3 is exact at once for flat walls, and is repeated for round ones. */
const ALIGNMENT_ROUNDS = 3;
/** A channel is tried this fraction of the way from an edge into its triangle, which is near the tip of a flange. */
const INSET: f64 = 1.0 / 8;

/** The distance to the first triangle along a unit direction, or `reach` if that is less. @noinline */
function castUpTo(ray: Ray, origin: Vec3, direction: Vec3, reach: f64): f64 {
  // To start on a triangle would need exact arithmetic.
  const skipped = ray.query.minDistance / 2;
  ray.start(plusScaled(origin, direction, skipped), direction, reach);
  ray.trace();
  return lesser(reach, ray.distance + skipped);
}

function cast(ray: Ray, origin: Vec3, direction: Vec3): f64 {
  return castUpTo(ray, origin, direction, Infinity);
}

@unmanaged
export class InLineQuery {
  source: SignedDistance;
  target: SignedDistance;
  deepest: DeepestPoint;
  sourceRay: Ray;
  targetRay: Ray;
  // The channel that is being tried: unit vectors from its first leg to its second, and to its bottom.
  across: Vec3;
  down: Vec3;
  /** A point midway between the source's legs, and the like point of the target. */
  centre: Vec3;
  targetCentre: Vec3;

  /** Step 3. Returns false if the target has no channel there. */
  align(height: f64): bool {
    const centre = this.targetCentre.copy(this.centre);
    for (let round = 0; round < ALIGNMENT_ROUNDS; round++) {
      const sink = cast(this.targetRay, centre, this.down) - height;
      if (sink === Infinity) return false;
      centre.addScaled(this.down, sink);
      const shift = cast(this.targetRay, centre, this.across) - cast(this.targetRay, centre, reversed(this.across));
      if (!(abs(shift) < Infinity)) return false;
      centre.addScaled(this.across, shift / 2);
    }
    return true;
  }

  /** Whether both cross-sections, `shift` along the axis, are within `slack` of the source's first one. */
  matches(shift: Vec3, slack: f64): bool {
    for (let step = 0, mark = scratchMark(); step <= FAN_STEPS; step++, rewind(mark)) {
      const angle = (Math.PI * step) / FAN_STEPS;
      const direction = times(this.across, Math.cos(angle)).addScaled(this.down, Math.sin(angle));
      const wanted = cast(this.sourceRay, this.centre, direction);
      // A ray that meets a wall at a slant magnifies a mismatch, so that is measured along the wall's normal.
      const allowed = slack / abs(this.normalAtHit().dot(direction));
      if (!(abs(cast(this.targetRay, plus(this.targetCentre, shift), direction) - wanted) <= allowed)) return false;
      if (!(abs(cast(this.sourceRay, plus(this.centre, shift), direction) - wanted) <= allowed)) return false;
    }
    return true;
  }

  /** The unit normal, to either side, where the last ray hit the source. It is zero after a miss. */
  normalAtHit(): Vec3 {
    const ray = this.sourceRay;
    const triangle = take<Triangle>();
    const normal = vector(0, 0, 0);
    if (ray.distance === Infinity) return normal;
    ray.query.instance.loadTriangle(ray.element, triangle);
    unitNormal(triangle, normal);
    return normal;
  }

  /** Steps 2 to 4, from a point on a leg that has the given thickness. */
  tryChannel(point: Vec3, axis: Vec3, thickness: f64): void {
    const limit = this.deepest.limit;
    const across = this.across;
    const width = cast(this.sourceRay, point, across);
    if (!(width > limit && width < Infinity)) return;
    // Legs that spread at an angle a come free after a move of thickness / sin(a / 2).
    const normal = this.normalAtHit();
    if ((normal.dot(across) < 0 ? -1 : 1) * normal.dot(this.down) > thickness / limit) return;
    const height = cast(this.sourceRay, this.centre.copy(point).addScaled(across, width / 2), this.down);
    if (!(height > limit && height < Infinity) || !this.align(height)) return;
    const room = lesser(width, height) - minus(this.targetCentre, this.centre).length();
    if (room <= limit) return;
    const back = reversed(across);
    const onTarget = plusScaled(this.targetCentre, back, cast(this.targetRay, this.targetCentre, back));
    const slack = MAX_MISMATCH * castUpTo(this.targetRay, onTarget, back, thickness);
    // A bar that fills the channel has the same outline, but no hollow.
    if (!this.matches(vector(0, 0, 0), slack) || this.target.contains(this.targetCentre)) return;
    let shared: f64 = 0;
    for (let length = this.deepest.leastDepth; shared < room && this.matches(times(axis, length), slack); length *= 2) {
      shared = length;
    }
    this.deepest.offer(lesser(shared, room), point, onTarget);
  }

  /** Step 1, for a triangle of a mesh. Each edge is tried at its tail, where a section may end, and at its middle. */
  visit(patch: Patch): bool {
    const normal = take<Vec3>();
    const triangle = patch.fanTriangle(0, take<Triangle>());
    if (!unitNormal(triangle, normal)) return true;
    // Thicker walls have a point that is deep in both.
    const thickest = 2 * this.deepest.tolerance;
    const ahead = castUpTo(this.sourceRay, patch.centre(), normal, thickest);
    const behind = castUpTo(this.sourceRay, patch.centre(), reversed(normal), thickest);
    const thickness = lesser(ahead, behind);
    if (thickness === thickest) return true;
    this.across.copy(ahead > behind ? normal : reversed(normal));
    // What looks like a thin wall beside a hollow may be a thin gap beside a thick wall.
    const width = cast(this.sourceRay, patch.centre(), this.across);
    if (!(width > this.deepest.limit && width < Infinity)) return true;
    if (this.source.contains(plusScaled(patch.centre(), this.across, width / 2))) return true;
    // Three edges, at two places, with the bottom to either side.
    for (let trial: u32 = 0, mark = scratchMark(); trial < 12; trial++, rewind(mark)) {
      const tail = triangle.corner(trial % 3);
      const axis = minus(triangle.corner((trial + 1) % 3), tail);
      const inward = orthogonalize(minus(triangle.corner((trial + 2) % 3), tail), axis);
      const along = trial < 6 ? this.deepest.tolerance / 4 : axis.length() / 2;
      const point = plusScaled(tail, axis.toUnit(), along).addScaled(inward, INSET);
      this.down.copy(times(cross(axis, normal), trial & 1 ? -1 : 1));
      this.tryChannel(point, axis, thickness);
    }
    return true;
  }
}

/** Its rays pass over the triangle that they start on. */
function takeRayOn(mesh: SignedDistance, deepest: DeepestPoint): Ray {
  return takeRay(
    takeRayQuery(mesh.elements.instance, FIND_NEAREST, SIDE_BOTH, deepest.tolerance / 1024 + deepest.rounding),
  );
}

/** For two meshes that are solids. */
export function takeInLineQuery(source: SignedDistance, target: SignedDistance, deepest: DeepestPoint): InLineQuery {
  const query = take<InLineQuery>();
  query.source = source;
  query.target = target;
  query.deepest = deepest;
  query.sourceRay = takeRayOn(source, deepest);
  query.targetRay = takeRayOn(target, deepest);
  query.across = take<Vec3>();
  query.down = take<Vec3>();
  query.centre = take<Vec3>();
  query.targetCentre = take<Vec3>();
  return query;
}
