// Tells a step from a wall or a cliff, by rays into the level round a contact that is too steep to walk on. A step has
// a floor before it, and a tread behind it that is at most `stepHeight` higher. What lies between may be a square
// edge, a rounded nose or a leaning face. The rays do not depend on the character's speed, so neither does the answer.
//
//        2 ------------->|
//           3|    3|     |       1. Down, before the contact, for the floor.
//    1|  1|  v_____v_____|       2. Inwards at the greatest height, for how much room there is.
//     |   | /                    3. Down, a `minTread` apart, until two rays find about the same height.
//   __v___v/  <- contact
import { Level } from "#space/level";
import { greater, lesser } from "../math/scalar";
import { plusScaled, reversed, Vec3 } from "../math/vector";
import { take } from "../memory/scratch";
import { Surface } from "./surface";

@unmanaged
export class Ledge {
  level: Level;
  point: Vec3;
  /** The horizontal unit vector from the character into the ledge. */
  inward: Vec3;
  /** Of what the last ray hit, and of the tread that was found. */
  normal: Vec3;
  treadNormal: Vec3;

  /** The height of the first surface under a point, down to `bottom`, or -Infinity. All are relative to the contact. */
  heightAt(inward: f64, top: f64, bottom: f64): f64 {
    const up = this.level.settings.up;
    const origin = plusScaled(plusScaled(this.point, this.inward, inward), up, top);
    return top - this.level.castRay(origin, reversed(up), top - bottom, this.normal);
  }

  /** How far inwards a face that is too steep to walk on can reach while it rises by `height`, and two treads more. */
  runOf(height: f64): f64 {
    const settings = this.level.settings;
    return lesser(height / settings.slopeTangent, settings.width) + 2 * settings.minTread;
  }

  /** Whether walkable ground leads right up to the contact, as on a ramp and unlike on an edge. */
  isOnRamp(): bool {
    const settings = this.level.settings;
    const drop = settings.probeOffset * settings.slopeTangent + settings.slack;
    return this.heightAt(-settings.probeOffset, settings.slack, -drop) > -Infinity && settings.isWalkable(this.normal);
  }

  /** Step 1. Returns how far the floor lies below the contact, or Infinity. */
  findFloor(): f64 {
    const settings = this.level.settings;
    const run = this.runOf(settings.stepHeight);
    for (let before = settings.probeOffset; before <= run; before = greater(2 * before, settings.minTread)) {
      const height = this.heightAt(-before, settings.slack, -settings.stepHeight - settings.slack);
      if (height > -Infinity && settings.isWalkable(this.normal)) return -height;
    }
    return Infinity;
  }

  /** Steps 2 and 3. Returns how far the tread lies above the contact, up to `maxRise`, or NaN if there is none. */
  findTread(maxRise: f64): f64 {
    const settings = this.level.settings;
    const offset = settings.probeOffset;
    const top = maxRise + settings.slack;
    if (!(top > 0)) return NaN;
    const start = plusScaled(plusScaled(this.point, this.inward, -offset), settings.up, top);
    const run = 2 * offset + this.runOf(top);
    const room = lesser(run, this.level.castRay(start, this.inward, run, this.normal)) - offset;
    let last: f64 = NaN;
    for (let inward = offset; inward < room && offset + settings.minTread < room; inward += settings.minTread) {
      // Behind a thin rail there is nothing, and then its top is the tread.
      const height = this.heightAt(inward, top, -offset * settings.slopeTangent);
      if (greater(height, 0) - last <= settings.minTread * settings.slopeTangent) return greater(height, last);
      last = greater(height, 0);
      this.treadNormal.copy(height > -Infinity && settings.isWalkable(this.normal) ? this.normal : settings.up);
    }
    return NaN;
  }
}

export function takeLedge(level: Level, contact: Surface): Ledge {
  const ledge = take<Ledge>();
  ledge.level = level;
  ledge.point = contact.point;
  ledge.inward = reversed(level.settings.horizontal(contact)).toUnit();
  ledge.normal = take<Vec3>();
  ledge.treadNormal = take<Vec3>();
  return ledge;
}
