// Lets the bodies that have moved in this frame carry and push a character. Time runs from 0, with them at their old
// poses, to 1, with them where the world has them.
// 1. If the character stands on one of them at time 0, it wants to move as the point under its foot does.
// 2. Sweep it on a line against the moving bodies and against the rest. At a hit with the normal n at time t, the
//    surface has the velocity u and the character v. For the gap to close no more, n·v must grow by (1 - t) n·(u - v).
// 3. Solve for a motion that meets all such bounds, and repeat from 2 until nothing is hit. If that fails with the
//    skin and then without it, the character is crushed.
import { Body, moveBody } from "#space";
import { displacementOf, takeCopy, turnOf } from "#space/level";
import { greater } from "../math/scalar";
import { minus, plus, plusScaled, times, Vec3, vector } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { Composite } from "../scene/composite";
import { poseAt, slotAt } from "../scene/world";
import { Controller } from "./controller";
import { MAX_PUSHES, solvePush } from "./push";
import { Surface, takeSurfaceList } from "./surface";

/**
 * A turning body bends away from step 2's linear bound. So a hit on a moving body adds at least this fraction of its
 * speed, doubled in each round.
 */
const MIN_PUSH: f64 = 1e-4;

/** The option `moved`, as the bindings write it. */
@unmanaged
export class MovedBodies {
  /** The world without the bodies that have moved. */
  still: Body;
  /** The slots (indices in the world) of those bodies, and their old poses. */
  slots: usize;
  poses: usize;
  count: u32;
}

@unmanaged
export class Ride {
  moved: MovedBodies;
  controller: Controller;
  world: Composite;
  /** What `load` found: one of the bodies at time 0 and at time 1. */
  from: Body;
  to: Body;
  /** How far the surface that was hit last moves. */
  surfaceMotion: Vec3;
  isCarried: bool;
  /** The angle about `up` by which the ground turns, in radians. */
  turn: f64;

  /** Returns whether the body counts, and may come within `distance` of the character. */
  load(index: u32, distance: f64): bool {
    const controller = this.controller;
    const pose = poseAt(this.moved.poses, index);
    this.to = this.world.body(slotAt(this.moved.slots, index));
    if (!this.world.passesFilter(this.to)) return false;
    this.from = takeCopy(this.to);
    const travel = moveBody(this.from, pose);
    return controller.level.mayReach(
      this.from,
      this.to,
      travel,
      controller.position,
      distance + controller.settings.margin,
    );
  }

  /** Step 1. */
  findCarry(target: Body): Vec3 {
    const controller = this.controller;
    const settings = controller.settings;
    const foot = plusScaled(controller.position, settings.up, -settings.footDepth);
    const carry = vector(0, 0, 0);
    let flattest: f64 = 0;
    for (let i: u32 = 0, mark = scratchMark(); i < this.moved.count; i++, rewind(mark)) {
      if (!this.load(i, 0)) continue;
      controller.level.setTarget(this.from);
      controller.isGrounded = false;
      controller.findContacts();
      // On the edge of a low platform, the floor that makes it a step is another body's.
      if (!controller.findGround()) controller.level.setTarget(target);
      if (!controller.findGround() || controller.ground.dot(settings.up) <= flattest) continue;
      flattest = controller.ground.dot(settings.up);
      carry.copy(displacementOf(foot, this.from, this.to));
      this.turn = turnOf(this.from, this.to, settings.up);
    }
    this.isCarried = flattest > 0;
    return carry;
  }

  /** Step 2's sweep. Returns the earliest time, or Infinity. */
  findHit(motion: Vec3, gap: f64): f64 {
    const controller = this.controller;
    const level = controller.level;
    const hit = take<Surface>();
    const still = this.moved.still;
    const distance = motion.length();
    let earliest =
      distance > 0 ? level.sweepAgainst(still, still, controller.position, motion, gap, controller.hit) : Infinity;
    this.surfaceMotion.set(0, 0, 0);
    for (let i: u32 = 0, mark = scratchMark(); i < this.moved.count; i++, rewind(mark)) {
      if (!this.load(i, distance)) continue;
      const time = level.sweepAgainst(this.from, this.to, controller.position, motion, gap, hit);
      if (time >= earliest) continue;
      earliest = time;
      this.surfaceMotion.copy(displacementOf(controller.hit.assign(hit).point, this.from, this.to));
    }
    return earliest;
  }

  /** Steps 2 and 3. On failure, `furthest` is the longest move that was free, if it is longer than before. */
  tryMoving(carry: Vec3, gap: f64, furthest: Vec3): bool {
    const controller = this.controller;
    const bounds = takeSurfaceList(0);
    const motion = take<Vec3>().copy(carry);
    const hit = controller.hit;
    controller.hits.count = 0;
    for (let round = 0, mark = scratchMark(); round < MAX_PUSHES; round++, rewind(mark)) {
      const time = this.findHit(motion, gap);
      if (time > 1) {
        controller.position.copy(plus(controller.position, motion));
        return true;
      }
      if (time * motion.length() > furthest.length()) furthest.copy(times(motion, time));
      controller.hits.insert(hit, controller.settings.skin);
      const least = MIN_PUSH * f64(1 << round) * this.surfaceMotion.length();
      hit.gap = -hit.dot(motion) - greater((1 - time) * hit.dot(minus(this.surfaceMotion, motion)), least);
      bounds.append(hit);
      solvePush(bounds, 0, motion.copy(carry));
    }
    return false;
  }

  /** Moves the character to time 1. Returns false if it is crushed. */
  run(): bool {
    const controller = this.controller;
    const level = controller.level;
    const target = level.target;
    const furthest = vector(0, 0, 0);
    this.world = changetype<Composite>(target.shape);
    this.surfaceMotion = take<Vec3>();
    const carry = this.findCarry(target);
    level.setTarget(target);
    controller.isGrounded = false;
    const settings = controller.settings;
    if (
      this.tryMoving(carry, settings.skin, furthest) ||
      this.tryMoving(carry, 2 * settings.tolerance, vector(0, 0, 0))
    )
      return true;
    controller.position.copy(plus(controller.position, furthest));
    return false;
  }
}

export function takeRide(controller: Controller, moved: MovedBodies): Ride {
  const ride = take<Ride>();
  ride.controller = controller;
  ride.moved = moved;
  ride.isCarried = false;
  ride.turn = 0;
  return ride;
}
