// The ids and poses of `World.setPoseBatch` and `World.predict`, all checked before anything changes.
import { NOT_FOUND } from "../../assembly/memory/results.js";
import { checkIntact, countRecords, type TypedArray, toTyped } from "../runtime/check.js";
import { CaromError, invalid, poseOutOfRange } from "../runtime/error.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Numbers } from "../runtime/types.js";
import type { BodyStore } from "./body-store.js";

export interface PoseBatch {
  name: string;
  ids: TypedArray | number[];
  numbers: Numbers;
}

/** The addresses of two arrays: each body's slot (its u32 index in the kernels' arrays), and its pose. */
export interface WrittenPoses {
  slots: number;
  poses: number;
  count: number;
}

/** A pose is `width` numbers. After this, reading the batch runs none of the caller's code. */
export function readPoseBatch(name: string, ids: Numbers, poses: Numbers, width: number): PoseBatch {
  const count = countRecords("ids", ids, 1);
  const length = width * countRecords(name, poses, width);
  if (length !== width * count) throw invalid(`${name}.length`, `${width * count}, ${width} for each id`, length);
  const typedIds = toTyped("ids", ids, count);
  const numbers = toTyped(name, poses, length);
  return { name, ids: checkIntact("ids", typedIds, count), numbers };
}

/** Throws if a pose would take its body out of the range of coordinates. */
export function checkPoseRange(scratch: Scratch, store: BodyStore, ids: Numbers, written: WrittenPoses): WrittenPoses {
  store.refresh(scratch);
  const far = scratch.kernels.findOutOfRangePose(store.record, written.slots, written.poses, written.count);
  if (far !== NOT_FOUND) throw poseOutOfRange(`body ${ids[far]}`);
  return written;
}

/** Throws if an id comes twice. */
export function checkDistinctIds({ ids }: PoseBatch): void {
  const distinct = new Set(ids);
  if (distinct.size === ids.length) return;
  const twice = ids.find((id: number) => !distinct.delete(id));
  throw new CaromError("INVALID_INPUT", `ids has ${twice} twice, but a body can only end at one pose`);
}
