import {
  MAX_COORDINATE,
  STRIDE_GROUND_NORMAL,
  STRIDE_IS_GROUNDED,
  STRIDE_IS_STUCK,
  STRIDE_POSITION,
  STRIDE_SLOTS,
} from "../../assembly/memory/layout.js";
import { type Contact, collectContacts } from "../queries/contacts.js";
import { checkLength, checkOptions, readVector } from "../runtime/check.js";
import { CaromError, invalid } from "../runtime/error.js";
import { call } from "../runtime/runtime.js";
import type { Vec3, Vec3Like } from "../runtime/types.js";
import type { Filter } from "../scene/base-world.js";
import { type Target, writeTarget } from "../scene/target.js";
import { shapeOf, writeBody } from "../shapes/body.js";
import { type Body, TRAITS } from "../shapes/shape.js";

export interface CharacterOptions extends Filter {
  /** Of any length but 0. The default is +y. */
  up?: Vec3Like;
  /** The gap that the character keeps from surfaces. The default is 2% of its least width. */
  skin?: number;
  /** The steepest ground that it stands on, from 0 to π/2 radians. The default is 50°. */
  maxSlope?: number;
  /** The highest ledge that it climbs. The default is 20% of its height. */
  stepHeight?: number;
  /** Unless it is rising, it follows ground that falls away by up to this. The default is 20% of its height. */
  snapDistance?: number;
}

const DEFAULT_UP = [0, 1, 0];
const DEFAULT_SLOPE = (50 * Math.PI) / 180;
/** Asks the kernel for the length that suits the character. */
const DEFAULT_LENGTH = -1;

/** In the order of the kernel's record. */
function readGait(options: CharacterOptions | undefined): number[] {
  const { up = DEFAULT_UP, skin, maxSlope = DEFAULT_SLOPE, stepHeight, snapDistance } = checkOptions(options);
  const [x, y, z] = readVector("up", up, 3, MAX_COORDINATE, new Float64Array(4));
  if (x === 0 && y === 0 && z === 0) throw new CaromError("INVALID_INPUT", "up is zero, but must be a direction");
  if (typeof maxSlope !== "number" || !(maxSlope >= 0 && maxSlope <= Math.PI / 2)) {
    throw invalid("maxSlope", "an angle from 0 to π/2 radians", maxSlope);
  }
  const lengthOf = (name: string, value: unknown): number => checkLength(name, value, DEFAULT_LENGTH);
  return [
    x,
    y,
    z,
    lengthOf("skin", skin),
    maxSlope,
    lengthOf("stepHeight", stepHeight),
    lengthOf("snapDistance", snapDistance),
  ];
}

/**
 * Moves a convex body, posed relative to `position`, as far as it can go: along walls, up slopes and over steps. One
 * that starts in overlap is first pushed out. If that fails it stays put, and is `stuck`. `contacts` are those within
 * the skin at the end, with the character as A.
 */
export function moveCharacter(
  level: Target,
  character: Body,
  position: Vec3Like,
  displacement: Vec3Like,
  options?: CharacterOptions,
): { position: Vec3; grounded: boolean; groundNormal: Vec3 | null; stuck: boolean; contacts: Contact[] } {
  const settings = readGait(options);
  return call((scratch, kernels) => {
    const start = scratch.writeVector("position", position);
    const way = scratch.writeVector("displacement", displacement);
    const target = writeTarget(scratch, "level", level, options);
    const body = writeBody(scratch, "character", character);
    const { meshes, hasHalfSpace } = shapeOf(character)[TRAITS];
    if (meshes.length > 0 || hasHalfSpace) {
      throw new CaromError(
        "UNSUPPORTED",
        `character must be convex and bounded, but has ${hasHalfSpace ? "a half-space" : "a mesh"}`,
      );
    }
    const gait = scratch.writeNumbers("options", settings, settings.length);
    const stride = scratch.reserveSlots(STRIDE_SLOTS);
    const contacts = collectContacts(scratch, (records, capacity) =>
      kernels.moveCharacter(target, body, start, way, gait, stride, records, capacity),
    );
    const grounded = scratch.slot(stride, STRIDE_IS_GROUNDED) !== 0;
    return {
      position: scratch.vector(stride, STRIDE_POSITION),
      grounded,
      groundNormal: grounded ? scratch.vector(stride, STRIDE_GROUND_NORMAL) : null,
      stuck: scratch.slot(stride, STRIDE_IS_STUCK) !== 0,
      contacts,
    };
  });
}
