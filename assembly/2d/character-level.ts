// `#space/level` in 2D: the geometric queries of the character controller in character/. The level is all that the
// character collides with. The controller's vectors are 3D, with z = 0.
import { CharacterSettings } from "../character/settings";
import { Surface, SurfaceList } from "../character/surface";
import { lesser } from "../math/scalar";
import { Vec3 } from "../math/vector";
import { STATUS_MISS } from "../memory/results";
import { take, takeBytes } from "../memory/scratch";
import { Body, boundBody, ROUNDING_ERROR } from "../shape-2d/shape";
import { add, cosSin, isZero, length, maxLane, neg, rightOf, sub, times, vec, xOf, yOf } from "../shape-2d/vector";
import { QueryResult, reportNearest } from "./distance-convex";
import { isEmbedded, nextContact, SLIDING_ERRORS, sweep, takeInitialPairs } from "./first-impact";
import { takeBodiesNear } from "./pairs";
import { minProjection } from "./piece";
import { takePieceCursor } from "./piece-cursor";
import { raycast } from "./rays";
import { takeRigidMotion, takeSweptPairs } from "./rigid-motion";

/** @inline */
function flat(a: Vec3): v128 {
  return v128.load(changetype<usize>(a));
}

/** @noinline */
function setFlat(out: Vec3, a: v128): Vec3 {
  return out.set(xOf(a), yOf(a), 0);
}

/** @noinline */
function setSurface(out: Surface, result: QueryResult, normal: v128, gap: f64): Surface {
  setFlat(out, normal);
  setFlat(out.point, result.pointB);
  out.gap = gap;
  out.triangle = -1;
  out.part = result.partB;
  out.body = result.bodyB;
  out.ownPart = result.partA;
  return out;
}

/** How far a body extends from the origin, opposite to a unit direction. @noinline */
function extentBehind(body: Body, direction: v128): f64 {
  const cursor = takePieceCursor();
  let least = Infinity;
  boundBody(body, cursor);
  for (cursor.start(body, cursor.low, cursor.high, 0); cursor.next(); ) {
    least = lesser(least, minProjection(cursor.piece, direction, vec(0, 0)));
  }
  return -least;
}

export function takeCopy(body: Body): Body {
  return take<Body>().copy(body);
}

/** How far a point moves, if it is attached to a body that goes from one pose to another. */
export function displacementOf(point: Vec3, from: Body, to: Body): Vec3 {
  const offset = sub(flat(point), from.position);
  const rotation = cosSin(to.angle - from.angle);
  const turn = sub(times(offset, xOf(rotation) - 1), times(rightOf(offset), yOf(rotation)));
  return setFlat(take<Vec3>(), add(sub(to.position, from.position), turn));
}

/** Nothing turns about `up` in the plane. */
export function turnOf(_from: Body, _to: Body, _up: Vec3): f64 {
  return 0;
}

@unmanaged
export class Level {
  settings: CharacterSettings;
  target: Body;
  /** As the caller posed it, relative to its position. */
  character: Body;

  setTarget(target: Body): void {
    this.target = target;
  }

  /** @noinline */
  placedAt(position: Vec3): Body {
    const body = takeCopy(this.character);
    body.position = add(body.position, flat(position));
    return body;
  }

  /** The id of the world's body that has the character's shape and stands where it does, or -1. */
  findSelf(position: Vec3): i32 {
    const own = this.placedAt(position);
    for (const bodies = takeBodiesNear(own, this.target, 0); bodies.next(); ) {
      const isHere = maxLane(f64x2.abs(sub(bodies.body.position, own.position))) <= this.settings.probeOffset;
      if (bodies.body.shape === own.shape && isHere) return bodies.body.id;
    }
    return -1;
  }

  /** False only if the character at `position` stays further than `distance` from a moving body, by bounding circles. */
  mayReach(from: Body, to: Body, _travel: f64, position: Vec3, distance: f64): bool {
    const motion = takeRigidMotion(from, to);
    motion.setBody(from);
    const reach = distance + motion.radius + length(motion.velocity) + 2 * this.character.coordinateBound();
    return length(sub(from.position, flat(position))) <= reach;
  }

  /** Inserts the surfaces within the margin into an empty list. */
  findContacts(position: Vec3, out: SurfaceList): void {
    const settings = this.settings;
    const slack = settings.margin - settings.skin;
    const body = this.placedAt(position);
    const result = take<QueryResult>();
    const surface = take<Surface>();
    for (const bodies = takeBodiesNear(body, this.target, 0); bodies.next(); ) {
      if (isEmbedded(body, bodies.body, result))
        out.insert(setSurface(surface, result, result.normal, -result.value), slack);
    }
    const initial = takeInitialPairs(body, this.target, settings.margin);
    initial.pairs.up = changetype<usize>(settings.up);
    while (nextContact(initial, settings.tolerance)) {
      reportNearest(initial.a, initial.b, initial.normal, result);
      // A replaced normal can give a depth where the pieces only touch.
      const gap = initial.rawDistance < -settings.tolerance ? initial.distance : initial.rawDistance;
      out.insert(setSurface(surface, result, initial.normal, gap), slack);
    }
  }

  /** The time from 0 to 1 at which the gap to the level closes to `gap`, or Infinity. What it slides along is no hit. */
  sweep(position: Vec3, displacement: Vec3, gap: f64, hit: Surface): f64 {
    return this.sweepAgainst(this.target, this.target, position, displacement, gap, hit);
  }

  /** As `sweep`, against a body that moves from one pose to another meanwhile. @noinline */
  sweepAgainst(from: Body, to: Body, position: Vec3, displacement: Vec3, gap: f64, hit: Surface): f64 {
    const tolerance = this.settings.tolerance;
    const impact = take<QueryResult>();
    const end = this.placedAt(position);
    end.position = add(end.position, flat(displacement));
    const pairs = takeSweptPairs(this.placedAt(position), end, from, to, gap + tolerance);
    pairs.up = changetype<usize>(this.settings.up);
    if (sweep(pairs, gap, tolerance, true, impact) === STATUS_MISS) return Infinity;
    setSurface(hit, impact, impact.normal, gap);
    return impact.value;
  }

  /** The distance to the level along a unit direction, up to `limit`, or Infinity. @noinline */
  castRay(origin: Vec3, direction: Vec3, limit: f64, normal: Vec3): f64 {
    const ray = takeBytes(32);
    const hit = take<QueryResult>();
    v128.store(ray, flat(origin));
    v128.store(ray, flat(direction), 16);
    if (isZero(flat(direction)) || !raycast(this.target, ray, limit, hit)) return Infinity;
    setFlat(normal, hit.normal);
    return hit.value;
  }

  /** Leaves the character's body at its end, where the bindings list its contacts. Returns 0. */
  finish(position: Vec3): i32 {
    this.character.position = add(this.character.position, flat(position));
    return 0;
  }
}

/** It completes the settings too. 2D needs no workspace. */
export function takeLevel(
  target: Body,
  character: Body,
  settings: CharacterSettings,
  position: Vec3,
  _displacement: Vec3,
  _records: usize,
  _capacity: u32,
): Level {
  const level = take<Level>();
  const up = settings.up.normalize() ? flat(settings.up) : vec(0, 1);
  const below = extentBehind(character, up);
  const height = below + extentBehind(character, neg(up));
  const width = lesser(height, extentBehind(character, rightOf(up)) + extentBehind(character, neg(rightOf(up))));
  const coordinateBound = maxLane(f64x2.abs(flat(position))) + character.coordinateBound();
  settings.resolve(
    width,
    height,
    2 * SLIDING_ERRORS * ROUNDING_ERROR * coordinateBound,
    xOf(cosSin(settings.maxSlope)),
  );
  settings.footDepth = below;
  level.settings = settings;
  level.target = target;
  level.character = character;
  return level;
}
