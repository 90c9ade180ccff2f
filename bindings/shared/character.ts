// The options and the result of `moveCharacter`, for 2D and 3D.
import { Space } from "#kernels";
import * as layout from "../../assembly/memory/results.js";
import { checkObject, checkOptionalSize, checkOptions, isObject } from "../runtime/check.js";
import { CaromError, invalid } from "../runtime/error.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Numbers } from "../runtime/types.js";
import { type Filter, readFilter } from "./base-world.js";
import { writeArguments } from "./pair-tracker.js";
import { type PoseBatch, readPoseBatch, type WrittenPoses } from "./pose-batch.js";

export interface CharacterSettings<Direction, Result> extends Filter {
  /**
   * The upward direction, of any length but 0. The default is +y. With `null` there is no ground, and the character
   * slides alike along everything, as in a top-down game. It does not turn the character.
   */
  up?: Direction | null;
  /**
   * The gap that the character keeps from surfaces. The default is 2% of its least width. A skin of 0 is raised to a
   * few ten-millionths of that width, or more where the coordinates round more coarsely.
   */
  skin?: number;
  /** The steepest ground that the character stands on, from 0 to π/2 radians. The default is 50°, about 0.87. */
  maxSlope?: number;
  /** The highest ledge that it climbs. The default is 20% of its height. 0 turns steps off. */
  stepHeight?: number;
  /**
   * Unless rising, the character follows ground that drops by up to this distance. The default is 20% of its height.
   * 0 turns snapping off.
   */
  snapDistance?: number;
  /**
   * The bodies of the World that have moved in this frame, and the poses that they came from, as for `setPoseBatch`.
   * `position` is where the character stood among those poses. The body that it stood on carries it, and any that runs
   * into it pushes it. They move as in `predict`.
   */
  moved?: { ids: Numbers; from: Numbers };
  /** An earlier result, to fill again and return. */
  out?: Result;
}

const DEFAULT_UP = { x: 0, y: 1, z: 0 };
const NO_UP = { x: 0, y: 0, z: 0 };
const DEFAULT_SLOPE = (50 * Math.PI) / 180;
/** Asks the kernel for the length that suits the character. */
const DEFAULT_LENGTH = -1;
const SLOT_BYTES = Float64Array.BYTES_PER_ELEMENT;

type Fields = Record<string, unknown>;

type Settings = CharacterSettings<unknown, unknown>;

/** @internal */
export function checkMoveOptions(options: Settings | undefined): Settings {
  return checkOptions(options, "up skin maxSlope stepHeight snapDistance moved mask exclude out");
}

/** Checks and writes the vectors and the lengths of a move. Returns the address of its MOVE slots. @internal */
export function writeMove(scratch: Scratch, position: unknown, displacement: unknown, given: Settings): number {
  const { up = DEFAULT_UP, maxSlope = DEFAULT_SLOPE } = given;
  const skin = checkOptionalSize("skin", given.skin, DEFAULT_LENGTH);
  const stepHeight = checkOptionalSize("stepHeight", given.stepHeight, DEFAULT_LENGTH);
  const snapDistance = checkOptionalSize("snapDistance", given.snapDistance, DEFAULT_LENGTH);
  if (typeof maxSlope !== "number" || !(maxSlope >= 0 && maxSlope <= Math.PI / 2)) {
    throw invalid("maxSlope", "an angle from 0 to π/2 radians", maxSlope);
  }
  const record = scratch.reserveSlots(layout.MOVE_SLOTS);
  scratch.putVector(record, "up", up ?? NO_UP);
  scratch.putVector(record + layout.MOVE_START * SLOT_BYTES, "position", position);
  scratch.putVector(record + layout.MOVE_DISPLACEMENT * SLOT_BYTES, "displacement", displacement);
  const { f64 } = scratch.heap;
  const at = record >>> 3;
  if (Space.Dimensions < 3) f64[at + 2] = f64[at + layout.MOVE_START + 2] = f64[at + layout.MOVE_DISPLACEMENT + 2] = 0;
  if (up && !(f64[at] || f64[at + 1] || f64[at + 2]))
    throw new CaromError("INVALID_INPUT", "up is zero, but must be a direction or null");
  // In the order of `CharacterSettings`, in assembly/character/settings.ts.
  f64[at + 3] = skin;
  f64[at + 4] = maxSlope;
  f64[at + 5] = stepHeight;
  f64[at + 6] = snapDistance;
  return record;
}

/** @internal */
export function readMoved({ moved }: Settings): PoseBatch | undefined {
  if (moved === undefined) return moved;
  const { ids, from } = checkObject("moved", moved, "ids and from");
  return readPoseBatch("moved.from", ids, from, Space.Dimensions < 3 ? 3 : 16);
}

/** The filter, and the same without the bodies that have moved. Reading these runs none of the caller's code. @internal */
export function readFilters(options: Filter | undefined, { ids }: PoseBatch): [all: Filter, still: Filter] {
  const { mask, exclude } = readFilter(options);
  return [
    { mask, exclude },
    { mask, exclude: [...exclude, ...ids] },
  ];
}

/** Writes a `MovedBodies`, of assembly/character/ride.ts. `still` is the address of the level without those bodies. @internal */
export function writeRide(scratch: Scratch, still: number, { slots, poses, count }: WrittenPoses): number {
  return writeArguments(scratch, [], [still, slots, poses, count]);
}

/** An object that starts with all its fields is made in one piece. */
function newHit(): Fields {
  return Space.Dimensions > 2
    ? { point: null, normal: null, triangle: 0, part: 0, body: 0 }
    : { point: null, normal: null, part: 0, body: 0 };
}

function readHit(scratch: Scratch, surface: number, old: unknown): Fields {
  const hit = isObject(old) ? old : newHit();
  hit.point = scratch.vector(surface, layout.SURFACE_POINT, hit.point);
  hit.normal = scratch.vector(surface, layout.SURFACE_NORMAL, hit.normal);
  return readWhere(scratch, surface, hit);
}

/** @internal */
export function readWhere(scratch: Scratch, surface: number, where: Fields): Fields {
  if (Space.Dimensions > 2) where.triangle = scratch.slot(surface, layout.SURFACE_TRIANGLE) | 0;
  where.part = scratch.slot(surface, layout.SURFACE_PART) | 0;
  where.body = scratch.slot(surface, layout.SURFACE_BODY) | 0;
  return where;
}

/** Reads the list of surfaces that starts at the slot `first`, into an old array and its entries. @internal */
export function readSurfaces(
  scratch: Scratch,
  record: number,
  first: number,
  count: number,
  old: unknown,
  read: (scratch: Scratch, surface: number, old: unknown) => Fields,
): Fields[] {
  const list = Array.isArray(old) ? old : [];
  for (let i = 0; i < count; i++)
    list[i] = read(scratch, record + (first + i * layout.SURFACE_SLOTS) * SLOT_BYTES, list[i]);
  if (list.length > count) list.length = count;
  return list;
}

/** Reads all of the result but `contacts` and `turn`. @internal */
export function readMove(scratch: Scratch, record: number, result: Fields = {}): Fields {
  const grounded = scratch.slot(record, layout.MOVE_IS_GROUNDED) !== 0;
  const ground = record + layout.MOVE_GROUND * SLOT_BYTES;
  const hitCount = scratch.slot(record, layout.MOVE_HIT_COUNT);
  result.position = scratch.vector(record, layout.MOVE_POSITION, result.position);
  result.grounded = grounded;
  result.groundNormal = grounded ? scratch.vector(ground, layout.SURFACE_NORMAL, result.groundNormal) : null;
  result.ground = grounded ? readHit(scratch, ground, result.ground) : null;
  result.stuck = scratch.slot(record, layout.MOVE_IS_STUCK) !== 0;
  result.hits = readSurfaces(scratch, record, layout.MOVE_HITS, hitCount, result.hits, readHit);
  return result;
}
