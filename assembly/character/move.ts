// `moveCharacter`, for 2D and 3D: a kinematic character controller that keeps no state. Every change of position is a
// sweep, so the character cannot tunnel. The geometry is in `#space/level`: level.ts, or 2d/character-level.ts.
// 1. Let the bodies that have moved carry and push it (ride.ts).
// 2. Push it out of whatever it overlaps (push.ts).
// 3. Move it by its displacement, up steps and along the ground (walk.ts).
import { Body, KIND_COMPOSITE } from "#space";
import { takeLevel } from "#space/level";
import { greater, lesser } from "../math/scalar";
import { plusScaled, Vec3, vectorAt } from "../math/vector";
import * as layout from "../memory/results";
import { rewind, scratchMark, take } from "../memory/scratch";
import { setSlot, slotAddress } from "../memory/slots";
import { Composite } from "../scene/composite";
import { Controller } from "./controller";
import { takeContactPlanes } from "./planes";
import { pushOut } from "./push";
import { MovedBodies, takeRide } from "./ride";
import { CharacterSettings } from "./settings";
import { Surface, takeSurfaceList } from "./surface";
import { walk } from "./walk";

/**
 * `move` has the MOVE slots of memory/results.ts, and `moved` is 0 if no bodies have moved. `records` is a workspace for
 * `capacity` contacts. Returns 0, or minus the capacity that it needs.
 */
export function moveCharacter(
  target: Body,
  character: Body,
  move: usize,
  moved: MovedBodies,
  records: usize,
  capacity: u32,
): i32 {
  const mark = scratchMark();
  const settings = changetype<CharacterSettings>(move);
  const displacement = vectorAt(slotAddress(move, layout.MOVE_DISPLACEMENT));
  const position = vectorAt(slotAddress(move, layout.MOVE_POSITION)).copy(
    vectorAt(slotAddress(move, layout.MOVE_START)),
  );
  const level = takeLevel(target, character, settings, position, displacement, records, capacity);
  const controller = take<Controller>();
  assert(offsetof<CharacterSettings>() <= usize(layout.MOVE_START) * sizeof<f64>());
  controller.settings = settings;
  controller.level = level;
  controller.position = position;
  controller.hit = take<Surface>();
  controller.planes = takeContactPlanes(settings);
  controller.contacts = takeSurfaceList(slotAddress(move, layout.MOVE_CONTACTS));
  controller.hits = takeSurfaceList(slotAddress(move, layout.MOVE_HITS));
  controller.ground = changetype<Surface>(slotAddress(move, layout.MOVE_GROUND));
  controller.isGrounded = false;
  const self = target.shape.kind === KIND_COMPOSITE ? level.findSelf(position) : -1;
  if (self >= 0) {
    changetype<Composite>(target.shape).exclude(self);
    if (moved) changetype<Composite>(moved.still.shape).exclude(self);
  }
  const ride = takeRide(controller, moved);
  const up = settings.up;
  const height = up.dot(position);
  let isFree = !moved || ride.run();
  // A lift that catches up with a jump has made that much of it, or else the character would hover above the lift.
  const lifted = ride.isCarried ? 0 : greater(0, lesser(up.dot(position) - height, up.dot(displacement)));
  const start = take<Vec3>().copy(position);
  isFree = isFree && pushOut(controller);
  if (!isFree) {
    position.copy(start);
    controller.findContacts();
  }
  controller.findGround();
  if (isFree) walk(controller, plusScaled(displacement, up, -lifted), ride.isCarried);
  setSlot(move, layout.MOVE_TURN, ride.turn);
  setSlot(move, layout.MOVE_IS_GROUNDED, f64(controller.isGrounded));
  setSlot(move, layout.MOVE_IS_STUCK, f64(!isFree));
  setSlot(move, layout.MOVE_CONTACT_COUNT, controller.contacts.count);
  setSlot(move, layout.MOVE_HIT_COUNT, controller.hits.count);
  const status = level.finish(position);
  rewind(mark);
  return status;
}
