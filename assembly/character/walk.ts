// Moves the character by its displacement, by collide and slide: sweep, clip what is left to the planes that were hit,
// and repeat. Two things are added for a character that is on the ground and not jumping:
// - At a step it is lifted to the tread's height, and goes on from there.
// - At the end it is lowered onto the ground, by what it was lifted and the snap distance.
import { greater, lesser } from "../math/scalar";
import { minus, times, Vec3 } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { Controller } from "./controller";
import { takeLedge } from "./ledge";
import { GRAZING } from "./planes";
import { CharacterSettings } from "./settings";
import { Surface } from "./surface";

/** What is left of a move after this many hits is dropped. It is less than MAX_SURFACES. */
const MAX_HITS = 24;
/** The same for a descent, and for a test of the room on a tread. */
const MAX_SLIDES = 6;
/** A walk without steps may go backwards by this fraction of its length, which allows for rebounds. */
const MAX_RECOIL: f64 = 0.01;
const MAX_STAGES: f64 = 8;

function isJump(settings: CharacterSettings, displacement: Vec3): bool {
  return settings.up.dot(displacement) > GRAZING * displacement.length();
}

/** Lowers the character onto ground, sliding down whatever is too steep to stand on. Returns whether it lands. */
function descend(controller: Controller, distance: f64): bool {
  const settings = controller.settings;
  const desired = times(settings.up, -distance);
  const hit = controller.hit;
  const start = take<Vec3>().copy(controller.position);
  controller.releasePlanes();
  for (let slides = 0; slides < MAX_SLIDES && controller.advance(desired); slides++) {
    if (settings.isWalkable(hit) ? controller.standOn(hit, hit) : controller.tryStandingOnStep(hit)) return true;
    controller.pressOn(hit);
    if (controller.tryStandingInWedge(hit)) return true;
    // A slide down a slope covers only sin² of the height that is asked for, so more is asked for, up to twice as much.
    const rise = hit.dot(settings.up);
    const left = distance + settings.up.dot(minus(controller.position, start));
    desired.copy(times(settings.up, -left / greater(1 - rise * rise, 0.5)));
  }
  return false;
}

/** Whether the character could go a `minTread` in a direction. Rays alone can slip past the end of a wall. */
function hasRoom(controller: Controller, direction: Vec3): bool {
  const minTread = controller.settings.minTread;
  const start = take<Vec3>().copy(controller.position);
  const desired = times(direction, 2 * minTread);
  controller.releasePlanes();
  for (let slides = 0; slides < MAX_SLIDES && controller.advance(desired); slides++) controller.pressOn(controller.hit);
  const progress = direction.dot(minus(controller.position, start));
  controller.position.copy(start);
  controller.releasePlanes();
  return progress >= minTread;
}

/** If the last hit is a step of up to `maxHeight`, lifts the character to its tread. Returns by how much, or else 0. */
function stepUp(controller: Controller, maxHeight: f64): f64 {
  const settings = controller.settings;
  const up = settings.up;
  const hitHeight = up.dot(controller.hit.point);
  const maxRise = controller.groundHeight() + maxHeight - hitHeight;
  const ledge = takeLedge(controller.level, controller.hit);
  const rise = ledge.findTread(maxRise);
  if (!(rise >= 0)) return 0;
  const start = take<Vec3>().copy(controller.position);
  // No higher than the tread at first, so that it fits under a lintel. But a ray cannot find the top of a sheet.
  for (let attempt = 0; attempt < 2; attempt++) {
    const feet = up.dot(controller.position) - settings.footDepth - settings.skin;
    const lift = hitHeight + (attempt ? maxRise : rise) - feet;
    if (lift <= settings.slack) continue;
    controller.sweep(times(up, lift + settings.slack), settings.skin);
    if (hasRoom(controller, ledge.inward)) return up.dot(minus(controller.position, start));
  }
  controller.position.copy(start);
  return 0;
}

@unmanaged
class Walk {
  controller: Controller;
  /** What is left of the displacement. */
  desired: Vec3;
  /** Whether the character has stood on ground in this move, and does not jump. */
  followsGround: bool;
  /** How far steps have lifted it, and may lift it in all. */
  lift: f64;
  maxLift: f64;
  /** How far the ground that it last stood on falls over the rest of the move. */
  slopeDrop: f64;

  /** The ground takes the downward part of the move, so the character does not slip on a walkable slope. */
  land(normal: Vec3): void {
    const settings = this.controller.settings;
    const heading = settings.horizontal(this.desired);
    this.followsGround = true;
    this.slopeDrop = greater(0, normal.dot(heading) / normal.dot(settings.up));
    if (normal.dot(this.desired) < 0) this.desired.copy(heading);
  }

  /** Whether a walkable hit is a round foot's on the edge of a ledge that is too high for it. */
  isHighEdge(): bool {
    const controller = this.controller;
    const settings = controller.settings;
    const height = settings.up.dot(controller.hit.point) - controller.groundHeight();
    return height > settings.stepHeight + settings.slack && !takeLedge(controller.level, controller.hit).isOnRamp();
  }

  respond(): void {
    const controller = this.controller;
    const settings = controller.settings;
    const hit = controller.hit;
    const mayLand = this.followsGround || settings.up.dot(this.desired) <= 0;
    if (!settings.isWalkable(hit)) {
      const maxHeight = lesser(settings.stepHeight, this.maxLift - this.lift);
      const blocked = take<Surface>().assign(hit);
      const isBlocked = this.followsGround && maxHeight > 0 && hit.dot(settings.horizontal(this.desired)) < 0;
      const lift = isBlocked ? stepUp(controller, maxHeight) : 0;
      this.lift += lift;
      if (lift > 0) {
        this.desired.copy(settings.horizontal(this.desired));
        return;
      }
      controller.pressOn(hit.assign(blocked));
      if (mayLand && !this.followsGround && controller.tryStandingInWedge(hit)) this.land(settings.up);
    } else if (this.followsGround && this.isHighEdge()) {
      controller.pressOn(settings.horizontal(hit).toUnit());
    } else {
      if (mayLand && controller.standOn(hit, hit)) this.land(hit);
      controller.pressOn(hit);
    }
  }

  slide(): void {
    const controller = this.controller;
    const mark = scratchMark();
    for (let hits = 0; hits < MAX_HITS && controller.advance(this.desired); hits++, rewind(mark)) {
      controller.hits.appendNew(controller.hit, controller.settings.slack);
      this.respond();
    }
  }

  /**
   * Finds the contacts and the ground at the end, after lowering the character onto the ground if it follows that.
   * Returns whether it slid sideways on the way down.
   */
  settle(): bool {
    const controller = this.controller;
    const settings = controller.settings;
    const snap = this.followsGround && settings.snapDistance > 0 ? settings.snapDistance + this.slopeDrop : 0;
    controller.isGrounded = false;
    if (this.lift === 0) {
      controller.findContacts();
      const rests = controller.findGround() && controller.ground.gap <= settings.skin + settings.tolerance;
      if (rests || snap === 0) return false;
      controller.isGrounded = false;
    }
    const start = take<Vec3>().copy(controller.position);
    if (!descend(controller, this.lift + snap + settings.slack)) {
      controller.position.copy(start);
      descend(controller, this.lift);
    }
    controller.findContacts();
    controller.findGround();
    return settings.horizontal(minus(controller.position, start)).length() > settings.slack;
  }
}

/**
 * Returns false if the character slid off a step, and so left the ground or gained speed. Likewise if it walked
 * backwards, since the next move would bring it forwards again, and it would jitter.
 */
function tryWalk(controller: Controller, displacement: Vec3, wasCarried: bool, start: Vec3, maxLift: f64): bool {
  const settings = controller.settings;
  const state = take<Walk>();
  const rises = isJump(settings, displacement);
  state.controller = controller;
  state.desired = take<Vec3>().copy(displacement);
  state.followsGround = wasCarried && !rises;
  state.lift = state.slopeDrop = 0;
  state.maxLift = maxLift;
  controller.releasePlanes();
  const isWalk = controller.isGrounded && !rises;
  if (isWalk) {
    state.land(controller.ground);
    // Ground that the character presses into would be the first hit, so it is taken without a sweep.
    if (controller.ground.dot(displacement) < 0) {
      controller.hits.append(controller.ground);
      controller.pressOn(controller.ground);
    }
  }
  state.slide();
  const slidOffStep = state.settle() && state.lift > 0;
  const heading = settings.horizontal(displacement);
  const run = settings.horizontal(minus(controller.position, start));
  const recoil = state.lift > 0 ? 0 : MAX_RECOIL * heading.dot(heading);
  if (isWalk && run.dot(heading) < -recoil) return false;
  return !slidOffStep || (controller.isGrounded && run.length() <= heading.length());
}

function returnTo(controller: Controller, position: Vec3): void {
  controller.position.copy(position);
  controller.isGrounded = false;
  controller.findContacts();
  controller.findGround();
}

/** A walk that goes wrong is made again without steps. If that goes wrong too, the character stays where it is. */
function walkOnce(controller: Controller, displacement: Vec3, wasCarried: bool): void {
  const settings = controller.settings;
  const start = take<Vec3>().copy(controller.position);
  const hitCount = controller.hits.count;
  // A long move may take several steps, but a short one must not run up a ladder of narrow treads.
  const maxLift = greater(settings.stepHeight, 2 * settings.slopeTangent * settings.horizontal(displacement).length());
  for (let attempt = 0; attempt < 2; attempt++) {
    controller.hits.count = hitCount;
    if (tryWalk(controller, displacement, wasCarried, start, attempt ? 0 : maxLift)) return;
    returnTo(controller, start);
  }
}

/** The controller must have found its ground. `wasCarried` means that the character stood on a body that has moved. */
export function walk(controller: Controller, displacement: Vec3, wasCarried: bool): void {
  const settings = controller.settings;
  const start = take<Vec3>().copy(controller.position);
  const wasGrounded = controller.isGrounded;
  walkOnce(controller, displacement, wasCarried);
  if (controller.isGrounded || !wasGrounded || isJump(settings, displacement)) return;
  // A long move can pass several stairs, which together drop by more than the snap distance. So it is tried in stages.
  const stages = lesser(ceil(settings.horizontal(displacement).length() / (2 * settings.minTread)), MAX_STAGES);
  if (!(stages > 1)) return;
  const end = take<Vec3>().copy(controller.position);
  const hitCount = controller.hits.count;
  returnTo(controller, start);
  for (let stage: f64 = 0, mark = scratchMark(); stage < stages && controller.isGrounded; stage++, rewind(mark)) {
    const lowest = controller.groundHeight() - settings.snapDistance - settings.slack;
    walkOnce(controller, times(displacement, 1 / stages), false);
    // A round foot can roll off an edge and down a deeper drop.
    if (controller.groundHeight() < lowest) controller.isGrounded = false;
    controller.hits.count = hitCount;
  }
  if (!controller.isGrounded) returnTo(controller, end);
}
