// The binding of the kinematic character controller.

import * as layout from "../../assembly/memory/results.js";
import type { Contact } from "../queries/contacts.js";
import { Scene, type Target, writeTarget } from "../queries/target.js";
import type { Where } from "../queries/where.js";
import { checkListOut, isObject } from "../runtime/check.js";
import { CaromError, invalid } from "../runtime/error.js";
import { type ContactFill, FIRST_CONTACTS, fillContacts } from "../runtime/list.js";
import type { Kernels } from "../runtime/module.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Vec3, Vec3Like } from "../runtime/types.js";
import { shapeOf, writeBody } from "../shapes/body.js";
import { refuseNonMeshes } from "../shapes/element-shape.js";
import { type Body, TRAITS } from "../shapes/shape.js";
import { type Filter, filterIn, storeOfWorld } from "../shared/base-world.js";
import {
  type CharacterSettings,
  checkMoveOptions,
  readFilters,
  readMove,
  readMoved,
  readSurfaces,
  readWhere,
  writeMove,
  writeRide,
} from "../shared/character.js";
import type { PoseBatch } from "../shared/pose-batch.js";
import { writeRigidPoses } from "./pose-batch.js";

export interface CharacterOptions extends CharacterSettings<Vec3Like, CharacterMove> {}

/** A point of the level, and the unit normal there that pushes the character away. */
export interface CharacterHit extends Where {
  point: Vec3;
  normal: Vec3;
}

export interface CharacterMove {
  position: Vec3;
  /** Whether it ends within its skin of something that it can stand on. */
  grounded: boolean;
  /** The most nearly level such ground, and its normal. */
  ground: CharacterHit | null;
  groundNormal: Vec3 | null;
  /** It could not be pushed out of an overlap, or a body in `moved` has crushed it. The displacement is not made. */
  stuck: boolean;
  /** What stopped or turned it on the way, in order. */
  hits: CharacterHit[];
  /** One for each surface within about the skin at the end, nearest first, with the character as A. */
  contacts: Contact[];
  /** The angle in radians about `up` by which its ground has turned it. Turning its pose is up to the caller. */
  turn: number;
}

/** Large odd numbers, which hash a contact's three indices to its id. */
const [TRIANGLE_FACTOR, PART_FACTOR] = [0x9e3779b1, 0x85ebca6b];

function readContact(scratch: Scratch, surface: number, old: unknown): Record<string, unknown> {
  const contact: Record<string, unknown> = isObject(old)
    ? old
    : { pointA: null, pointB: null, normal: null, depth: 0, id: 0, a: null, b: null };
  const pointA = scratch.vector(surface, layout.SURFACE_POINT, contact.pointA);
  const normal = scratch.vector(surface, layout.SURFACE_NORMAL, contact.normal);
  const gap = scratch.slot(surface, layout.SURFACE_GAP);
  const a = isObject(contact.a) ? contact.a : {};
  const b = readWhere(scratch, surface, isObject(contact.b) ? contact.b : {}) as unknown as Where;
  const ownPart = scratch.slot(surface, layout.SURFACE_OWN_PART) | 0;
  for (let axis = 0; axis < 3; axis++) pointA[axis] += gap * normal[axis];
  a.triangle = -1;
  a.part = ownPart;
  a.body = -1;
  contact.pointA = pointA;
  contact.pointB = scratch.vector(surface, layout.SURFACE_POINT, contact.pointB);
  contact.normal = normal;
  contact.depth = 0 - gap;
  contact.id = (Math.imul(b.triangle, TRIANGLE_FACTOR) + Math.imul(b.part, PART_FACTOR) + ownPart) & 0x3fffffff;
  contact.a = a;
  contact.b = b;
  return contact;
}

/** Returns the addresses of the level and of its `MovedBodies`. */
function writeMovedLevel(scratch: Scratch, level: Target, options: Filter | undefined, moved: PoseBatch): number[] {
  if (!(level instanceof Scene)) throw invalid("level", "a World, for the option moved", level);
  const [all, still] = readFilters(options, moved);
  const poses = writeRigidPoses(scratch, storeOfWorld("level", level), moved);
  const ride = writeRide(scratch, writeTarget(scratch, "level", level, still), poses);
  return [writeTarget(scratch, "level", level, all), ride];
}

/**
 * Moves a convex body from `position` as far along `displacement` as it can go through `level`: it slides along walls,
 * and climbs slopes and steps. The body stands at its own pose translated by `position`, so that pose can put its feet
 * at `position`. It keeps a small gap, `options.skin`, from surfaces, and is first pushed out of any that it overlaps.
 * @throws CaromError UNSUPPORTED if the character is or has a half-space, or a shape made of elements, such as a mesh.
 */
export function moveCharacter(
  level: Target,
  character: Body,
  position: Vec3Like,
  displacement: Vec3Like,
  options?: CharacterOptions,
): CharacterMove {
  return call(findMove, level, character, position, displacement, options);
}

function findMove(
  scratch: Scratch,
  kernels: Kernels,
  level: Target,
  character: Body,
  position: Vec3Like,
  displacement: Vec3Like,
  options?: CharacterOptions,
): CharacterMove {
  const given = checkMoveOptions(options);
  const record = writeMove(scratch, position, displacement, given);
  const moved = readMoved(given);
  const out = checkListOut(given.out);
  const filter = filterIn(given);
  const riding = moved && writeMovedLevel(scratch, level, filter, moved);
  const target = riding ? riding[0] : writeTarget(scratch, "level", level, filter);
  const ride = riding ? riding[1] : 0;
  const body = writeBody(scratch, "character", character);
  const { isConvex, hasHalfSpace } = shapeOf(character)[TRAITS];
  if (!isConvex || hasHalfSpace) {
    refuseNonMeshes("character", shapeOf(character));
    const found = hasHalfSpace ? "a half-space" : "a mesh";
    throw new CaromError("UNSUPPORTED", `character must be convex and bounded, but has ${found}`);
  }
  const records = scratch.reserve(FIRST_CONTACTS * layout.CONTACT_CAPACITY_BYTES);
  const needed = 0 - kernels.moveCharacter(target, body, record, ride, records, FIRST_CONTACTS);
  if (needed > 0) moveAgain(scratch, target, body, record, ride, needed);
  const result = readMove(scratch, record, out);
  const count = scratch.slot(record, layout.MOVE_CONTACT_COUNT);
  result.contacts = readSurfaces(scratch, record, layout.MOVE_CONTACTS, count, result.contacts, readContact);
  result.turn = scratch.slot(record, layout.MOVE_TURN);
  return result as unknown as CharacterMove;
}

/** With room for more contacts. It is apart so that an ordinary move makes no closure. */
function moveAgain(scratch: Scratch, level: number, body: number, record: number, ride: number, needed: number): void {
  const fill: ContactFill = (records, capacity) =>
    scratch.kernels.moveCharacter(level, body, record, ride, records, capacity);
  fillContacts(scratch, fill, layout.CONTACT_CAPACITY_BYTES, needed);
}
