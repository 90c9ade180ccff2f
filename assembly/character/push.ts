// Pushes a character out of what it overlaps: one push that resolves all contacts, made by a sweep, and again if needed.
import { greater } from "../math/scalar";
import { plusScaled, Vec3, vector } from "../math/vector";
import { rewind, scratchMark } from "../memory/scratch";
import { Controller } from "./controller";
import { SurfaceList } from "./surface";

export const MAX_PUSHES = 16;
/** The first 4 pushes leave a gap of the whole skin, the last 4 no gap, and each between half the previous gap. */
const STEADY_PUSHES = 4;
const PASSES: u32 = 32;

/** Extends `push` until it opens the gap to each plane to `clearance`, by projected Gauss-Seidel passes. */
export function solvePush(planes: SurfaceList, clearance: f64, push: Vec3): Vec3 {
  const mark = scratchMark();
  for (let step: u32 = 0; step < planes.count * PASSES; step++, rewind(mark)) {
    const plane = planes.at(step % planes.count);
    push.copy(plusScaled(push, plane, greater(0, clearance - plane.gap - plane.dot(push))));
  }
  return push;
}

/** Leaves the controller with its contacts. Returns false if the character is stuck. */
export function pushOut(controller: Controller): bool {
  const settings = controller.settings;
  const contacts = controller.contacts;
  for (let pushes = 0; pushes < MAX_PUSHES; pushes++) {
    controller.findContacts();
    if (contacts.count === 0 || contacts.at(0).gap >= -settings.tolerance) return true;
    // The gap shrinks, since the character may fit where its skin does not.
    const halvings = max(0, pushes + 1 - STEADY_PUSHES);
    const clearance = pushes < MAX_PUSHES - STEADY_PUSHES ? settings.skin / f64(1 << halvings) : 0;
    controller.sweep(solvePush(contacts, clearance, vector(0, 0, 0)), clearance);
  }
  return false;
}
