// The queries of the 3D kinematic character controller: sweeps, contacts, and what counts as ground. move.ts has the
// algorithm. The level is what the character collides with, and the skin is the gap that it keeps from surfaces.

import { takeBodyCursor, takeDistanceQuery } from "../compound/body-cursor";
import { ContactList } from "../convex/contact-list";
import { takePiece } from "../convex/piece";
import { greater, lesser, ROUNDOFF } from "../math/scalar";
import { cross, minus, perpendicularTo, plus, reversed, Vec3, vector } from "../math/vector";
import { KIND_SPHERE } from "../memory/records";
import { STATUS_MISS } from "../memory/results";
import { rewind, scratchMark, take } from "../memory/scratch";
import { SweptBody, takeSweptBody } from "../narrowphase/body-pairs";
import { addBodyContacts } from "../narrowphase/contacts";
import { firstBodyImpact, takeImpactQuery } from "../narrowphase/first-impact";
import { Impact, takeReport } from "../shape/report";
import { Body, takeBody, takeBodyAtOrigin } from "../shape/shape";
import { Solid, startSolid } from "../shape/solid";
import { CharacterSettings, TOLERANCE_FRACTION } from "./settings";

/** The support function: the largest dot product of a unit direction with a point of the posed body. */
function supportDistance(body: Body, direction: Vec3): f64 {
  const mark = scratchMark();
  const piece = takePiece();
  const point = take<Vec3>();
  const bodies = takeBodyCursor(body, takeDistanceQuery(Infinity));
  bodies.query.set(body.pose.translation, body.pose.translation);
  let distance: f64 = -Infinity;
  for (bodies.start(); bodies.next(); ) {
    piece.setSolid(bodies.body, vector(0, 0, 0)).support(direction.x, direction.y, direction.z, point);
    distance = greater(distance, direction.dot(point) + piece.radius);
  }
  rewind(mark);
  return distance > -Infinity ? distance : 0;
}

function widthAlong(body: Body, direction: Vec3): f64 {
  return supportDistance(body, direction) + supportDistance(body, reversed(direction));
}

@unmanaged
export class CharacterController extends CharacterSettings {
  level: SweptBody;
  /** As the caller posed it, relative to `position`. */
  character: Body;
  position: Vec3;
  up: Vec3;
  /** What the last sweep hit. */
  impact: Impact;
  /** The normal of the ground that `standsOn` last found. */
  ground: Vec3;

  /** The caller's settings must be written first. Sweeps will update `position` itself. */
  start(level: Body, character: Body, position: Vec3): void {
    // The record starts with upX, upY and upZ.
    const up = changetype<Vec3>(this);
    up.normalize();
    const sideways = perpendicularTo(up);
    this.footDepth = supportDistance(character, reversed(up));
    const height = supportDistance(character, up) + this.footDepth;
    const width = lesser(height, lesser(widthAlong(character, sideways), widthAlong(character, cross(up, sideways))));
    this.resolve(width, height, 1024 * ROUNDOFF * (position.maxAbs() + height), Math.cos(this.maxSlope));
    this.level = takeSweptBody(level, level);
    this.character = character;
    this.position = position;
    this.up = up;
    this.impact = takeReport<Impact>();
    this.ground = take<Vec3>();
  }

  placedAt(position: Vec3): Body {
    const body = takeBody().copy(this.character);
    body.pose.translation.addScaled(position, 1);
    return body;
  }

  /** Moves as far as the skin allows. Returns the fraction of the displacement that is left, or -1 if nothing is hit. */
  sweep(displacement: Vec3): f64 {
    return this.sweepWithin(displacement, this.skin);
  }

  sweepWithin(displacement: Vec3, skin: f64): f64 {
    const mark = scratchMark();
    const swept = takeSweptBody(this.placedAt(this.position), this.placedAt(plus(this.position, displacement)));
    const query = takeImpactQuery(skin, this.tolerance, true);
    const isClear = firstBodyImpact(swept, this.level, query, this.impact) === STATUS_MISS;
    this.position.addScaled(displacement, isClear ? 1 : this.impact.value);
    rewind(mark);
    return isClear ? -1 : 1 - this.impact.value;
  }

  /** Replaces the list's contacts by the character's contacts with the level, within `margin`. */
  findContacts(list: ContactList): void {
    const mark = scratchMark();
    list.count = 0;
    addBodyContacts(this.placedAt(this.position), this.level.start, this.margin, list);
    list.finish(0);
    rewind(mark);
  }

  /** Whether a gap is so narrow that a sweep towards it would stop at once. */
  restsAt(gap: f64): bool {
    return gap <= this.skin + this.tolerance;
  }

  isWalkable(normal: Vec3): bool {
    return normal.dot(this.up) >= this.minCosine;
  }

  /** The height of a point above the character's lowest point, with the character at `position`. */
  heightOf(point: Vec3, position: Vec3): f64 {
    return this.up.dot(minus(point, position)) + this.footDepth;
  }

  /** Whether there is walkable ground just beyond a contact on an edge. A point is cast down there to find out. */
  hasLedge(point: Vec3, normal: Vec3): bool {
    const inward = reversed(normal).addScaled(this.up, normal.dot(this.up));
    if (!inward.normalize()) return false;
    const probe = take<Solid>();
    const from = takeBodyAtOrigin(probe);
    const to = takeBodyAtOrigin(probe);
    const impact = takeReport<Impact>();
    startSolid(probe, KIND_SPHERE, 0, 0, 0, 0);
    from.pose.translation.copy(point).addScaled(inward, this.probeOffset);
    to.pose.translation.copy(from.pose.translation).addScaled(this.up, -this.probeSpan);
    from.pose.translation.addScaled(this.up, this.probeSpan);
    const status = firstBodyImpact(takeSweptBody(from, to), this.level, takeImpactQuery(0, 0, false), impact);
    this.ground.copy(impact.normal);
    return status !== STATUS_MISS && impact.value > 0 && this.isWalkable(impact.normal);
  }

  /** Whether a contact is ground. A round foot's normal is steep on a step's edge, but a low step counts. */
  standsOn(point: Vec3, normal: Vec3): bool {
    this.ground.copy(normal);
    if (this.isWalkable(normal)) return true;
    const mark = scratchMark();
    const isLow = normal.dot(this.up) > TOLERANCE_FRACTION && this.heightOf(point, this.position) <= this.stepHeight;
    const stands = isLow && this.hasLedge(point, normal);
    rewind(mark);
    return stands;
  }
}
