// `#space/level` in 3D: the geometric queries of the character controller. The level is all that the character collides
// with. While the character keeps its skin, they are answered from the few obstacles near it (obstacles.ts). Where it
// is nearer than that, or among too many, they go to the general narrow phase, which knows of seams and of depths.
import { takeAabbQuery, takeBodyCursor } from "../compound/body-cursor";
import { takeContactList } from "../convex/contact-list";
import { takePiece } from "../convex/piece";
import { takeRigidMotion } from "../math/rigid-motion";
import { greater, lesser, ROUNDOFF } from "../math/scalar";
import {
  cross,
  maxAbsDiff,
  minus,
  perpendicularTo,
  plus,
  reversed,
  VEC3_BYTES,
  Vec3,
  vector,
  vectorAt,
} from "../math/vector";
import { SIDE_BOTH } from "../memory/records";
import * as layout from "../memory/results";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { getSlot, setSlot, slotAddress } from "../memory/slots";
import { FIND_NEAREST } from "../mesh/ray-query";
import { takeSweptBody } from "../narrowphase/body-pairs";
import { addBodyContacts } from "../narrowphase/contacts";
import { firstBodyImpact, takeImpactQuery } from "../narrowphase/first-impact";
import { takeTargetRaycast } from "../queries/raycast-target";
import { Composite } from "../scene/composite";
import { Aabb } from "../shape/aabb";
import { Impact, takeReport } from "../shape/report";
import { Body, takeBody } from "../shape/shape";
import { Obstacles, takeObstacles } from "./obstacles";
import { CharacterSettings } from "./settings";
import { Surface, SurfaceList } from "./surface";

/** A bound on the rounding error of a sweep, relative to the coordinates. */
const SWEEP_ERROR: f64 = 1024 * ROUNDOFF;
/** A lift out of one height field may lead into the next, or bring up another part of the character. */
const MAX_LIFTS = 8;

export function takeCopy(body: Body): Body {
  return takeBody().copy(body);
}

/** How far a point moves, if it is attached to a body that goes from one pose to another. */
export function displacementOf(point: Vec3, from: Body, to: Body): Vec3 {
  const motion = takeRigidMotion(from.pose, to.pose);
  const offset = minus(point, motion.pivot);
  return plus(motion.velocity, minus(motion.offsetAt(offset, 1), offset));
}

/** The twist of a body's rotation about `up`: its quaternion, with the vector part projected onto `up`, as an angle. */
export function turnOf(from: Body, to: Body, up: Vec3): f64 {
  const motion = takeRigidMotion(from.pose, to.pose);
  if (motion.angle === 0) return 0;
  const along = (Math.sin(0.5 * motion.angle) * up.dot(motion.angularVelocity)) / motion.angle;
  return 2 * Math.atan2(along, Math.cos(0.5 * motion.angle));
}

/** `own` and `other` are the addresses of the WHERE slots of the character and of the level. */
function setWhere(surface: Surface, own: usize, other: usize): void {
  surface.triangle = getSlot(other, layout.WHERE_TRIANGLE);
  surface.part = getSlot(other, layout.WHERE_PART);
  surface.body = getSlot(other, layout.WHERE_BODY);
  surface.ownPart = getSlot(own, layout.WHERE_PART);
}

@unmanaged
export class Level {
  settings: CharacterSettings;
  target: Body;
  /** As the caller posed it, relative to its position. */
  character: Body;
  obstacles: Obstacles;
  /** Whether the obstacles gave the last contacts. Sweeps from there on keep the skin, so they can use them too. */
  keepsSkin: bool;
  /** The workspace for contacts, and the largest capacity that it has needed. */
  records: usize;
  capacity: u32;
  needed: u32;

  setTarget(target: Body): void {
    this.target = target;
    this.obstacles.setTarget(target);
  }

  placedAt(position: Vec3): Body {
    const body = takeCopy(this.character);
    body.pose.translation.addScaled(position, 1);
    return body;
  }

  /** Sets the settings that depend on the character's extents, along `up` and two directions across it. */
  measureCharacter(position: Vec3): void {
    const settings = this.settings;
    const axes = takeBytes(3 * VEC3_BYTES);
    const up = settings.up.normalize() ? vectorAt(axes).copy(settings.up) : vectorAt(axes).set(0, 1, 0);
    // The directions turn with the character, so that its skin does not change as it turns. One of the two axes is
    // more than 45° from `up`, unless the pose is sheared or flat.
    const pose = this.character.pose;
    const across = vectorAt(axes, 1).copy(cross(up, pose.column(0)));
    if (across.length() < 0.7 * pose.column(0).length()) across.copy(cross(up, pose.column(2)));
    if (!across.normalize()) across.copy(perpendicularTo(up));
    vectorAt(axes, 2).copy(cross(up, across));
    const low = vector(Infinity, Infinity, Infinity);
    const high = reversed(low);
    const piece = takePiece();
    const point = take<Vec3>();
    const parts = takeBodyCursor(this.character, takeAabbQuery());
    parts.query.set(high, low);
    for (parts.start(); parts.next(); ) {
      piece.setSolid(parts.body, point.set(0, 0, 0));
      for (let k: u32 = 0; k < 3; k++) {
        const axis = vectorAt(axes, k);
        piece.support(axis.x, axis.y, axis.z, point);
        high.setAt(k, greater(high.at(k), axis.dot(point) + piece.radius));
        piece.support(-axis.x, -axis.y, -axis.z, point);
        low.setAt(k, lesser(low.at(k), axis.dot(point) - piece.radius));
      }
    }
    // An empty compound is a point.
    const size = low.x < Infinity ? minus(high, low) : low.set(0, 0, 0);
    const roundingError = SWEEP_ERROR * (position.maxAbs() + size.x);
    settings.footDepth = -low.x;
    settings.resolve(lesser(size.x, lesser(size.y, size.z)), size.x, roundingError, Math.cos(settings.maxSlope));
  }

  /** The id of the world's body that has the character's shape and stands where it does, or -1. */
  findSelf(position: Vec3): i32 {
    const world = changetype<Composite>(this.target.shape);
    if (!world.isWorld) return -1;
    const own = this.placedAt(position);
    const bodies = takeBodyCursor(this.target, takeAabbQuery());
    bodies.query.setAround(own);
    for (bodies.start(); bodies.nextChild(); ) {
      const body = world.body(bodies.index);
      const isHere = maxAbsDiff(body.pose.translation, own.pose.translation) <= this.settings.probeOffset;
      if (body.shape === own.shape && isHere) return body.id;
    }
    return -1;
  }

  /** False only if the character at `position` is further than `distance` from a body whose points move by `travel`. */
  mayReach(_from: Body, to: Body, travel: f64, position: Vec3, distance: f64): bool {
    const query = takeAabbQuery();
    query.setAround(this.placedAt(position)).grow(distance + travel);
    return query.keyOf(take<Aabb>().setAround(to)) === 0;
  }

  /** Inserts the surfaces within the margin into an empty list. It first lifts a position that is in a height field. */
  findContacts(position: Vec3, out: SurfaceList): void {
    this.keepsSkin = this.obstacles.findContacts(position, out);
    if (this.keepsSkin) return;
    const list = takeContactList(this.records, this.capacity);
    const surface = take<Surface>();
    addBodyContacts(this.placedAt(position), this.target, this.settings.margin, list);
    // No sweep could take the character there, since a field blocks those from below.
    for (let lifts = 0; list.lift.maxAbs() > 0 && lifts < MAX_LIFTS; lifts++) {
      position.addScaled(list.lift, 1);
      list.lift.set(0, 0, 0);
      list.count = 0;
      addBodyContacts(this.placedAt(position), this.target, this.settings.margin, list);
    }
    this.needed = max(this.needed, list.needed);
    out.count = 0;
    for (let i: u32 = 0; i < list.count && list.needed <= list.capacity; i++) {
      const contact = list.contact(i);
      const record = changetype<usize>(contact);
      surface.copy(contact.normal);
      surface.point.copy(contact.vectorAt(layout.CONTACT_POINT_B));
      surface.gap = -contact.depth;
      setWhere(surface, slotAddress(record, layout.CONTACT_A), slotAddress(record, layout.CONTACT_B));
      out.insert(surface, this.settings.margin - this.settings.skin);
    }
  }

  /** The time from 0 to 1 at which the gap to the level closes to `gap`, or Infinity. What it slides along is no hit. */
  sweep(position: Vec3, displacement: Vec3, gap: f64, hit: Surface): f64 {
    const time = this.keepsSkin ? this.obstacles.sweep(position, displacement, hit) : NaN;
    return time >= 0 ? time : this.sweepAgainst(this.target, this.target, position, displacement, gap, hit);
  }

  /** As `sweep`, against a body that moves from one pose to another meanwhile. */
  sweepAgainst(from: Body, to: Body, position: Vec3, displacement: Vec3, gap: f64, hit: Surface): f64 {
    const swept = takeSweptBody(this.placedAt(position), this.placedAt(plus(position, displacement)));
    const query = takeImpactQuery(gap, this.settings.tolerance, true);
    const impact = takeReport<Impact>();
    const record = changetype<usize>(impact);
    if (firstBodyImpact(swept, takeSweptBody(from, to), query, impact) === layout.STATUS_MISS) return Infinity;
    hit.copy(impact.normal);
    hit.point.copy(impact.point);
    hit.gap = gap;
    setWhere(hit, slotAddress(record, layout.REPORT_A), slotAddress(record, layout.REPORT_B));
    return impact.value;
  }

  /** The distance to the level along a unit direction, up to `limit`, or Infinity. The normal faces the ray. */
  castRay(origin: Vec3, direction: Vec3, limit: f64, normal: Vec3): f64 {
    const mark = scratchMark();
    const ray = takeBytes(2 * VEC3_BYTES);
    const hit = takeBytes(layout.HIT_SLOTS * sizeof<f64>());
    vectorAt(ray, 0).copy(origin);
    vectorAt(ray, 1).copy(direction);
    setSlot(hit, layout.HIT_DISTANCE, Infinity);
    if (takeTargetRaycast(this.target, FIND_NEAREST, SIDE_BOTH, 0, hit).run(ray, limit)) {
      const found = vectorAt(slotAddress(hit, layout.HIT_NORMAL));
      normal.copy(found.dot(direction) > 0 ? reversed(found) : found);
    }
    rewind(mark);
    return getSlot(hit, layout.HIT_DISTANCE);
  }

  /** Returns 0, or minus the capacity that the workspace needs for the move to be right. */
  finish(_position: Vec3): i32 {
    return this.needed > this.capacity ? -i32(this.needed) : 0;
  }
}

/** It completes the settings too. */
export function takeLevel(
  target: Body,
  character: Body,
  settings: CharacterSettings,
  position: Vec3,
  displacement: Vec3,
  records: usize,
  capacity: u32,
): Level {
  const level = take<Level>();
  const mark = scratchMark();
  level.settings = settings;
  level.character = character;
  level.records = records;
  level.capacity = capacity;
  level.needed = 0;
  level.measureCharacter(position);
  rewind(mark);
  level.obstacles = takeObstacles(character, settings, position, displacement);
  level.setTarget(target);
  return level;
}
