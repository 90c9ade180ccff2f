// The options of one move of a character, with the defaults and the lengths that follow from its size. The skin is the
// gap that it keeps from surfaces. Vectors are 3D in both modules, with z = 0 in 2D.
import { greater, lesser } from "../math/scalar";
import { plusScaled, Vec3, vectorAt } from "../math/vector";

/** The default skin, as a fraction of the character's least width. */
const SKIN_FRACTION: f64 = 0.02;
/** The default step height and snap distance, as a fraction of the character's height. */
const STEP_FRACTION: f64 = 0.2;
/** A sweep's tolerance, as a fraction of the width. Also a slack on cosines, so that `maxSlope` itself is walkable. */
const TOLERANCE_FRACTION: f64 = 1e-7;
/** The shallowest tread that makes a ledge a step, as a fraction of the width. */
const TREAD_FRACTION: f64 = 0.125;
/** How far beside an edge a ray looks for the surface there, as a fraction of the width. */
const PROBE_FRACTION: f64 = 0.01;
/** Surfaces count as contacts up to this fraction of the skin beyond it. */
export const MARGIN_FRACTION: f64 = 0.02;

/** The bindings write the fields up to `snapDistance`, where a negative length asks for the default. */
@unmanaged
export class CharacterSettings {
  upX: f64;
  upY: f64;
  upZ: f64;
  skin: f64;
  /** The steepest walkable slope, in radians from 0 to π/2. */
  maxSlope: f64;
  stepHeight: f64;
  snapDistance: f64;
  tolerance: f64;
  /** Surfaces within this distance are contacts. */
  margin: f64;
  /** Of `maxSlope`. The tangent is capped at 10. */
  slopeCosine: f64;
  slopeSine: f64;
  slopeTangent: f64;
  width: f64;
  minTread: f64;
  probeOffset: f64;
  /** How far the character's lowest point is below its position. */
  footDepth: f64;

  /** A unit vector, or zero for a character without ground. No slope is then walkable, and all motion is horizontal. */
  get up(): Vec3 {
    return vectorAt(changetype<usize>(this));
  }

  /** `roundingError` is a length. It matters for a character without width, or far from the origin. */
  resolve(width: f64, height: f64, roundingError: f64, slopeCosine: f64): void {
    this.tolerance = greater(TOLERANCE_FRACTION * width, roundingError);
    // A sweep may sink by the tolerance, which must not take it into a wall.
    this.skin = greater(this.skin < 0 ? SKIN_FRACTION * width : this.skin, 2 * this.tolerance);
    this.margin = (1 + MARGIN_FRACTION) * this.skin + this.slack;
    if (this.stepHeight < 0) this.stepHeight = STEP_FRACTION * height;
    if (this.snapDistance < 0) this.snapDistance = STEP_FRACTION * height;
    this.slopeCosine = greater(slopeCosine - TOLERANCE_FRACTION, TOLERANCE_FRACTION);
    this.slopeSine = sqrt(1 - this.slopeCosine * this.slopeCosine);
    this.slopeTangent = lesser(this.slopeSine / this.slopeCosine, 10);
    this.width = width;
    this.probeOffset = greater(PROBE_FRACTION * width, this.slack);
    this.minTread = greater(TREAD_FRACTION * width, this.probeOffset);
  }

  /** Covers the difference between two heights that sweeps have found, each to within ± the tolerance. */
  get slack(): f64 {
    return 4 * this.tolerance;
  }

  isWalkable(normal: Vec3): bool {
    return normal.dot(this.up) >= this.slopeCosine;
  }

  /** The part of a vector that is perpendicular to `up`. @noinline */
  horizontal(motion: Vec3): Vec3 {
    return plusScaled(motion, this.up, -this.up.dot(motion));
  }
}
