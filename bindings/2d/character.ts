// `moveCharacter` in 2D.
import * as layout from "../../assembly/memory/results.js";
import { checkListOut } from "../runtime/check.js";
import { CaromError, invalid } from "../runtime/error.js";
import type { Kernels } from "../runtime/module.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import { filterIn, storeOfWorld } from "../shared/base-world.js";
import {
  type CharacterSettings,
  checkMoveOptions,
  readFilters,
  readMove,
  readMoved,
  writeMove,
  writeRide,
} from "../shared/character.js";
import { checkDistinctIds } from "../shared/pose-batch.js";
import { listContacts } from "./pairs.js";
import type { Contact, Where } from "./results.js";
import { type Body, shapeOf, writeBody } from "./shape.js";
import { Scene, type Target, writeTarget } from "./target.js";
import type { Vec2, Vec2Like } from "./types.js";
import type { World } from "./world.js";

export interface CharacterOptions extends CharacterSettings<Vec2Like, CharacterMove> {}

/** A point of the level, and the unit normal there that pushes the character away. */
export interface CharacterHit extends Where {
  point: Vec2;
  normal: Vec2;
}

export interface CharacterMove {
  position: Vec2;
  /** Whether it ends within its skin of something that it can stand on. */
  grounded: boolean;
  /** The most nearly level such ground, and its normal. */
  ground: CharacterHit | null;
  groundNormal: Vec2 | null;
  /** It could not be pushed out of an overlap, or a body in `moved` has crushed it. The displacement is not made. */
  stuck: boolean;
  /** What stopped or turned it on the way, in order. */
  hits: CharacterHit[];
  /** All that are within about the skin at the end, with the character as A. One surface can have several. */
  contacts: Contact[];
}

/**
 * Moves a body, posed relative to `position`, as far as it can go: along walls, up slopes, over steps, and up through
 * one-way platforms. It keeps a small gap, `options.skin`, from surfaces, and is first pushed out of any that it overlaps.
 * @throws CaromError UNSUPPORTED if the character is a polyline or a tile map.
 */
export function moveCharacter(
  level: Target,
  character: Body,
  position: Vec2Like,
  displacement: Vec2Like,
  options?: CharacterOptions,
): CharacterMove {
  return call(findMove, level, character, position, displacement, options);
}

function findMove(
  scratch: Scratch,
  kernels: Kernels,
  level: Target,
  character: Body,
  position: Vec2Like,
  displacement: Vec2Like,
  options?: CharacterOptions,
): CharacterMove {
  const { kind } = shapeOf("character", character);
  if (kind === "polyline" || kind === "tileMap") {
    throw new CaromError("UNSUPPORTED", `character must be a circle, a box, a capsule or a polygon, but is a ${kind}`);
  }
  const given = checkMoveOptions(options);
  const record = writeMove(scratch, position, displacement, given);
  const moved = readMoved(given);
  const out = checkListOut(given.out);
  let filter = filterIn(given);
  let ride = 0;
  if (moved) {
    if (!(level instanceof Scene)) throw invalid("level", "a World, for the option moved", level);
    const [all, still] = readFilters(filter, moved);
    const poses = storeOfWorld("level", level as World).writePoses(scratch, moved);
    checkDistinctIds(moved);
    ride = writeRide(scratch, writeTarget(scratch, "level", level, still), poses);
    filter = all;
  }
  const target = writeTarget(scratch, "level", level, filter);
  const body = writeBody(scratch, "character", character);
  kernels.moveCharacter(target, body, record, ride, 0, 0);
  // All that a character that is not stuck can overlap is a one-way platform that it is passing through.
  const deepest = scratch.slot(record, layout.MOVE_IS_STUCK)
    ? Infinity
    : 2 * scratch.slot(record, layout.MOVE_TOLERANCE);
  const result = readMove(scratch, record, out);
  const old = Array.isArray(result.contacts) ? result.contacts : [];
  result.contacts = listContacts(scratch, body, target, scratch.slot(record, layout.MOVE_MARGIN), deepest, old);
  return result as unknown as CharacterMove;
}
