// The planes that a character is pressed against, and the motion that they leave it. Against walls and ceilings that is
// the orthogonal projection onto one plane, or onto the crease of two. Slopes have rules of their own:
// - On a walkable slope the motion keeps its heading, seen from above.
// - A steeper slope takes away the horizontal part that leads into it, so that walking at it gains no height.
import { lesser, ROUNDOFF } from "../math/scalar";
import { cross, minus, plusScaled, reversed, times, VEC3_BYTES, Vec3, vector, vectorAt } from "../math/vector";
import { MAX_SURFACES } from "../memory/results";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { CharacterSettings } from "./settings";

/** A motion that runs into a plane by less than this fraction of its length is parallel to it. */
export const GRAZING: f64 = 64 * ROUNDOFF;
/** Opposite walls that lean by less than this sine hold nothing up. Rounding tilts a normal by far less. */
const MIN_WEDGE_LEAN: f64 = 1e-4;
/**
 * The crease of two steep slopes is ground if its sine is at most this fraction of that of `maxSlope`. With 1, a
 * character could walk up the inner corner of two slopes that are each too steep.
 */
const CREASE_FRACTION: f64 = 0.5;

@unmanaged
export class ContactPlanes {
  settings: CharacterSettings;
  normals: usize;
  count: u32;

  /** Adds a normal unless an almost equal one is there. Returns whether it did. */
  add(normal: Vec3): bool {
    for (let i: u32 = 0; i < this.count; i++) if (vectorAt(this.normals, i).dot(normal) > 1 - GRAZING) return false;
    vectorAt(this.normals, this.count++).copy(normal);
    return true;
  }

  allows(motion: Vec3, slack: f64): bool {
    for (let i: u32 = 0; i < this.count; i++) if (vectorAt(this.normals, i).dot(motion) < -slack) return false;
    return true;
  }

  alongPlane(normal: Vec3, desired: Vec3): Vec3 {
    const settings = this.settings;
    const rise = normal.dot(settings.up);
    if (settings.isWalkable(normal)) {
      const heading = settings.horizontal(desired);
      const direction = plusScaled(heading, settings.up, -normal.dot(heading) / rise).toUnit();
      return times(direction, direction.dot(desired));
    }
    const outward = settings.horizontal(normal).toUnit();
    const motion = plusScaled(desired, outward, rise > 0 ? -lesser(0, outward.dot(desired)) : 0);
    return plusScaled(motion, normal, -lesser(0, normal.dot(motion)));
  }

  alongCrease(first: Vec3, second: Vec3, desired: Vec3): Vec3 {
    const settings = this.settings;
    const crease = cross(first, second).toUnit();
    const rise = crease.dot(settings.up);
    const isGround =
      settings.isWalkable(first) || settings.isWalkable(second) || abs(rise) <= CREASE_FRACTION * settings.slopeSine;
    const heading = settings.horizontal(desired);
    const isUphill = rise * crease.dot(heading) > 0;
    return times(crease, crease.dot(isUphill && !isGround ? minus(desired, heading) : desired));
  }

  /** The longest motion that enters no plane: `desired` itself, else along one plane, else along a crease, else zero. */
  clip(desired: Vec3, grazing: f64): Vec3 {
    const slack = grazing * desired.length();
    if (this.allows(desired, slack)) return desired;
    const best = vector(0, 0, 0);
    const mark = scratchMark();
    let longest: f64 = -1;
    for (let isCrease = 0; isCrease < 2 && longest < 0; isCrease++) {
      for (let i: u32 = 0; i < this.count; i++) {
        const normal = vectorAt(this.normals, i);
        const partners: u32 = isCrease ? i : 1;
        for (let j: u32 = 0; j < partners; j++, rewind(mark)) {
          const motion = isCrease
            ? this.alongCrease(normal, vectorAt(this.normals, j), desired)
            : this.alongPlane(normal, desired);
          if (motion.length() > longest && this.allows(motion, slack)) longest = best.copy(motion).length();
        }
      }
    }
    return best;
  }

  /** Whether the planes together hold the character up, as two steep slopes in a V do. */
  isWedge(): bool {
    const settings = this.settings;
    if (this.count < 2 || settings.up.maxAbs() === 0) return false;
    return this.clip(reversed(settings.up), MIN_WEDGE_LEAN).length() <= CREASE_FRACTION * settings.slopeSine;
  }
}

/** It has room for MAX_SURFACES normals. */
export function takeContactPlanes(settings: CharacterSettings): ContactPlanes {
  const planes = take<ContactPlanes>();
  planes.settings = settings;
  planes.normals = takeBytes(MAX_SURFACES * VEC3_BYTES);
  planes.count = 0;
  return planes;
}
