// `moveCharacter` in 3D, by collide and slide (see Avian, character_controller/move_and_slide.rs). Every move is a
// sweep, so the character cannot tunnel. The skin is the gap that it keeps from surfaces.
//
// 1. Push the character out of whatever it overlaps.
// 2. Sweep it. At a hit, try to step up, or else clip the rest of the move to the planes that were hit, and repeat.
// 3. If it started on the ground and is not rising, snap it down to the ground.
import { ContactList, takeContactList } from "../convex/contact-list";
import { greater } from "../math/scalar";
import { cross, minus, times, VEC3_BYTES, Vec3, vector, vectorAt } from "../math/vector";
import { CONTACT_POINT_B, MOVE_GROUND_NORMAL, MOVE_IS_GROUNDED, MOVE_IS_STUCK, MOVE_POSITION } from "../memory/results";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { setSlot, slotAddress } from "../memory/slots";
import { Body } from "../shape/shape";
import { CharacterController } from "./controller";
import { CharacterSettings, GRAZING, MAX_HITS, MAX_PUSHES, PUSH_PASSES, REBOUND } from "./settings";

/** The normals of the planes that the character is pressed against. */
@unmanaged
class ContactPlanes {
  normals: usize;
  count: u32;

  /** Adds a normal unless an almost equal one is there. Returns whether it did. */
  add(normal: Vec3): bool {
    for (let i: u32 = 0; i < this.count; i++) if (vectorAt(this.normals, i).dot(normal) > 1 - GRAZING) return false;
    vectorAt(this.normals, this.count++).copy(normal);
    return true;
  }

  allow(motion: Vec3, slack: f64): bool {
    for (let i: u32 = 0; i < this.count; i++) if (vectorAt(this.normals, i).dot(motion) < -slack) return false;
    return true;
  }

  /** The motion nearest to `desired` that enters no plane: itself, along a plane, along the crease of two, or zero. */
  clip(desired: Vec3): Vec3 {
    const slack = GRAZING * desired.length();
    const best = vector(0, 0, 0);
    if (this.allow(desired, slack)) return best.copy(desired);
    const mark = scratchMark();
    for (let i: u32 = 0; i < this.count; i++) {
      for (let j: u32 = 0; j <= i; j++, rewind(mark)) {
        const normal = vectorAt(this.normals, i);
        const crease = cross(normal, vectorAt(this.normals, j));
        const motion = crease.normalize()
          ? times(crease, crease.dot(desired))
          : minus(desired, times(normal, normal.dot(desired)));
        if (motion.length() > best.length() && this.allow(motion, slack)) best.copy(motion);
      }
    }
    return best;
  }
}

/** The part of a vector that is perpendicular to the unit vector `up`. */
function horizontal(motion: Vec3, up: Vec3): Vec3 {
  return minus(motion, times(up, up.dot(motion)));
}

/** Moves down onto ground, if there is any within `maxDistance`. Otherwise the character stays where it is. */
function snapToGround(controller: CharacterController, maxDistance: f64): bool {
  const start = take<Vec3>().copy(controller.position);
  const isHit = controller.sweep(times(controller.up, -maxDistance)) >= 0;
  if (isHit && controller.standsOn(controller.impact.point, controller.impact.normal)) return true;
  controller.position.copy(start);
  return false;
}

/**
 * Tries to continue a horizontal motion by sweeping up, forward and down. `groundGap` is the distance from the
 * character's lowest point to the ground. Returns the fraction of the motion that is left, which is 1 on failure.
 */
function stepUp(controller: CharacterController, motion: Vec3, groundGap: f64): f64 {
  const start = take<Vec3>().copy(controller.position);
  const slack = 4 * controller.tolerance;
  controller.sweep(times(controller.up, controller.stepHeight + controller.skin - groundGap + slack));
  const rise = controller.up.dot(minus(controller.position, start));
  const remaining = greater(0, controller.sweep(motion));
  if ((1 - remaining) * motion.length() > slack) {
    if (controller.sweep(times(controller.up, -rise)) < 0) return remaining;
    const height = controller.heightOf(controller.impact.point, start) + groundGap;
    const isLow = height <= controller.stepHeight + slack;
    if (isLow && controller.standsOn(controller.impact.point, controller.impact.normal)) return remaining;
  }
  controller.position.copy(start);
  return 1;
}

/** Step 2. `startGap` is the distance to the ground, or NaN in the air. `contacts` are those at the start. */
function slide(controller: CharacterController, displacement: Vec3, startGap: f64, contacts: ContactList): void {
  const up = controller.up;
  const desired = take<Vec3>().copy(displacement);
  const motion = take<Vec3>().copy(displacement);
  const normal = take<Vec3>();
  const planes = take<ContactPlanes>();
  planes.normals = takeBytes(2 * MAX_HITS * VEC3_BYTES);
  planes.count = 0;
  let groundGap = startGap;
  // Ground that the character rests on and presses into would be the first hit, so clip to it without a sweep.
  for (let i: u32 = 0; groundGap >= 0 && planes.count === 0 && i < contacts.count; i++) {
    normal.copy(contacts.contact(i).normal);
    if (controller.restsAt(-contacts.contact(i).depth) && controller.isWalkable(normal) && normal.dot(desired) < 0) {
      planes.add(normal);
      motion.copy(planes.clip(desired.copy(horizontal(desired, up))));
    }
  }
  const mark = scratchMark();
  for (let hits = 0; hits < MAX_HITS && motion.maxAbs() > 0; hits++, rewind(mark)) {
    const remaining = controller.sweep(motion);
    if (remaining < 0) return;
    // After a move longer than the skin, the earlier planes no longer apply.
    if ((1 - remaining) * motion.length() > controller.skin) planes.count = 0;
    desired.copy(times(desired, remaining));
    normal.copy(controller.impact.normal);
    if (up.dot(desired) <= 0 && controller.standsOn(controller.impact.point, normal)) {
      // The ground absorbs the downward part, so the character does not slide down a walkable slope.
      desired.copy(horizontal(desired, up));
      if (Number.isNaN(groundGap)) groundGap = controller.skin;
    }
    if (!controller.isWalkable(normal)) {
      const isBlocked = groundGap >= 0 && controller.stepHeight > 0 && normal.dot(horizontal(desired, up)) < 0;
      const afterStep = isBlocked ? stepUp(controller, horizontal(desired, up), groundGap) : 1;
      if (afterStep < 1) {
        motion.copy(desired.copy(times(horizontal(desired, up), afterStep)));
        planes.count = 0;
        groundGap = controller.skin;
        continue;
      }
    }
    const isNew = planes.add(normal);
    // A slope that is too steep is a wall too, so that running at it gains no height.
    const wallNormal = horizontal(normal, up);
    if (!controller.isWalkable(normal) && normal.dot(up) > 0 && wallNormal.normalize()) planes.add(wallNormal);
    motion.copy(planes.clip(desired));
    if (!isNew && hits > 0) motion.copy(times(motion, 1 - REBOUND).addScaled(normal, REBOUND * motion.length()));
  }
}

/** Step 1: pushes the character out to the skin. Fills the list, and returns false if the character is stuck. */
function pushOut(controller: CharacterController, list: ContactList): bool {
  const mark = scratchMark();
  for (let pushes = 0; pushes < MAX_PUSHES; pushes++, rewind(mark)) {
    controller.findContacts(list);
    if (list.count === 0 || list.needed > list.capacity || list.contact(0).depth <= controller.tolerance) return true;
    const clearance = controller.clearanceAfter(pushes);
    const push = vector(0, 0, 0);
    for (let step: u32 = 0; step < list.count * PUSH_PASSES; step++) {
      const contact = list.contact(step % list.count);
      push.addScaled(contact.normal, greater(0, contact.depth + clearance - contact.normal.dot(push)));
    }
    controller.sweepWithin(push, clearance);
  }
  return false;
}

/** Sets `normal` to that of the flattest ground, and returns the gap to that ground, or NaN if there is none. */
function findGround(controller: CharacterController, list: ContactList, normal: Vec3): f64 {
  let gap: f64 = NaN;
  for (let i: u32 = 0; i < list.count && list.needed <= list.capacity; i++) {
    const contact = list.contact(i);
    if (!controller.standsOn(contact.vectorAt(CONTACT_POINT_B), contact.normal)) continue;
    if (gap >= 0 && controller.ground.dot(controller.up) <= normal.dot(controller.up)) continue;
    gap = greater(0, -contact.depth);
    normal.copy(controller.ground);
  }
  return gap;
}

/** Fills `out` at the MOVE_ indices and `records` with contacts. Returns their count, negated if over `capacity`. */
export function moveCharacter(
  level: Body,
  character: Body,
  start: Vec3,
  displacement: Vec3,
  settings: CharacterSettings,
  out: usize,
  records: usize,
  capacity: u32,
): i32 {
  const mark = scratchMark();
  const position = vectorAt(slotAddress(out, MOVE_POSITION)).copy(start);
  const controller = take<CharacterController>();
  memory.copy(changetype<usize>(controller), changetype<usize>(settings), offsetof<CharacterSettings>("tolerance"));
  controller.start(level, character, position);
  const list = takeContactList(records, capacity);
  const ground = vectorAt(slotAddress(out, MOVE_GROUND_NORMAL));
  const isStuck = !pushOut(controller, list);
  const isRising = controller.up.dot(displacement) > GRAZING * displacement.length();
  const groundGap = isStuck || isRising ? NaN : findGround(controller, list, ground);
  if (isStuck) controller.position.copy(start);
  else slide(controller, displacement, groundGap, list);
  controller.findContacts(list);
  let gap = findGround(controller, list, ground);
  const mayLand = groundGap >= 0 && controller.snapDistance > 0 && !controller.restsAt(gap);
  if (mayLand && snapToGround(controller, controller.snapDistance + 4 * controller.tolerance)) {
    controller.findContacts(list);
    gap = findGround(controller, list, ground);
  }
  setSlot(out, MOVE_IS_GROUNDED, f64(gap >= 0));
  setSlot(out, MOVE_IS_STUCK, f64(isStuck));
  rewind(mark);
  return list.needed > capacity ? -i32(list.needed) : list.count;
}
