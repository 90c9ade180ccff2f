// The options of `moveCharacter`, for 2D and 3D.
import { Space } from "#kernels";
import { MAX_COORDINATE } from "../../assembly/memory/limits.js";
import { checkOptionalSize, checkOptions, readVector } from "../runtime/check.js";
import { CaromError, invalid } from "../runtime/error.js";
import type { Filter } from "./base-world.js";

export interface CharacterSettings<Direction> extends Filter {
  /** The upward direction, of any length but 0. The default is +y. */
  up?: Direction;
  /** The gap that the character keeps from surfaces. The default is 2% of its least width. */
  skin?: number;
  /** The steepest ground that the character stands on, from 0 to π/2 radians. The default is 50°, about 0.87. */
  maxSlope?: number;
  /** The highest ledge that it climbs. The default is 20% of its height. */
  stepHeight?: number;
  /**
   * Unless rising, the character follows ground that drops by up to this distance. The default is 20% of its height.
   */
  snapDistance?: number;
}

const DEFAULT_UP = { x: 0, y: 1, z: 0 };
const upBuffer = new Float64Array(4);
const DEFAULT_SLOPE = (50 * Math.PI) / 180;
/** Asks the kernel for the length that suits the character. */
const DEFAULT_LENGTH = -1;

/**
 * Checks the options, and returns them in the order of `CharacterSettings`, in assembly/character/settings.ts.
 * @internal
 */
export function readCharacterSettings(options: CharacterSettings<unknown> | undefined): number[] {
  const {
    up = DEFAULT_UP,
    skin,
    maxSlope = DEFAULT_SLOPE,
    stepHeight,
    snapDistance,
  } = checkOptions(options, "up skin maxSlope stepHeight snapDistance");
  const [x, y, z] = readVector("up", up, Space.Dimensions, MAX_COORDINATE, upBuffer);
  if (x === 0 && y === 0 && z === 0) throw new CaromError("INVALID_INPUT", "up is zero, but must be a direction");
  if (typeof maxSlope !== "number" || !(maxSlope >= 0 && maxSlope <= Math.PI / 2)) {
    throw invalid("maxSlope", "an angle from 0 to π/2 radians", maxSlope);
  }
  const lengthOf = (name: string, value: unknown): number => checkOptionalSize(name, value, DEFAULT_LENGTH);
  const gap = lengthOf("skin", skin);
  return [x, y, z, gap, maxSlope, lengthOf("stepHeight", stepHeight), lengthOf("snapDistance", snapDistance)];
}
