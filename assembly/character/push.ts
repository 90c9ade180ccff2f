// Pushes a character out of what it overlaps: one push that resolves all contacts, made by a sweep, and again if needed.
import { greater } from "../math/scalar";
import { minus, plusScaled, times, Vec3, vector } from "../math/vector";
import { rewind, scratchMark } from "../memory/scratch";
import { Controller } from "./controller";
import { SurfaceList } from "./surface";

export const MAX_PUSHES = 16;
/** The first 4 pushes leave a gap of the whole skin, the last 4 no gap, and each between half the previous gap. */
const STEADY_PUSHES = 4;
/** So many of the first pushes may go straight up. */
const LIFTS = 2;
const PASSES: u32 = 32;
/** Out of steeper ground, the way straight up is over twice as long as the shortest. */
const MIN_LIFT_COSINE: f64 = 0.5;

/** Extends `push` until it opens the gap to each plane to `clearance`, by projected Gauss-Seidel passes. */
export function solvePush(planes: SurfaceList, clearance: f64, push: Vec3): Vec3 {
  const mark = scratchMark();
  for (let step: u32 = 0; step < planes.count * PASSES; step++, rewind(mark)) {
    const plane = planes.at(step % planes.count);
    push.copy(plusScaled(push, plane, greater(0, clearance - plane.gap - plane.dot(push))));
  }
  return push;
}

/**
 * Lifts a character that is sunk in the ground, by the deepest ground alone. Other contacts may be with the faces
 * between tiles, which would push it sideways or hold it fast. Returns false if it is sunk in no ground.
 */
function liftOut(controller: Controller): bool {
  const settings = controller.settings;
  const hit = controller.hit;
  for (let i: u32 = 0; i < controller.contacts.count; i++) {
    const contact = controller.contacts.at(i);
    const rise = contact.dot(settings.up);
    if (contact.gap >= -settings.tolerance || rise < greater(settings.slopeCosine, MIN_LIFT_COSINE)) continue;
    const push = times(settings.up, (settings.skin - contact.gap) / rise);
    const time = controller.sweep(push, settings.skin);
    // A compound's foot may be wholly under a surface that its body crosses, and has to come back through that.
    if (time < 1 && hit.dot(contact) < 0 && contact.dot(minus(hit.point, contact.point)) <= settings.slack) {
      controller.position.copy(plusScaled(controller.position, push, 1 - time));
    }
    return true;
  }
  return false;
}

/** Leaves the controller with its contacts. Returns false if the character is stuck. */
export function pushOut(controller: Controller): bool {
  const settings = controller.settings;
  const contacts = controller.contacts;
  for (let pushes = 0; pushes < MAX_PUSHES; pushes++) {
    controller.findContacts();
    if (contacts.count === 0 || contacts.at(0).gap >= -settings.tolerance) return true;
    if (pushes < LIFTS && liftOut(controller)) continue;
    // The gap shrinks, since the character may fit where its skin does not.
    const halvings = max(0, pushes + 1 - STEADY_PUSHES);
    const clearance = pushes < MAX_PUSHES - STEADY_PUSHES ? settings.skin / f64(1 << halvings) : 0;
    controller.sweep(solvePush(contacts, clearance, vector(0, 0, 0)), clearance);
  }
  return false;
}
