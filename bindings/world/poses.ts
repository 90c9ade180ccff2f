// The ids and matrices of a batch of a world's bodies, all checked before anything changes.
import { NOT_FOUND } from "../../assembly/memory/layout.js";
import { checkRecords, toTyped } from "../runtime/check.js";
import { invalid } from "../runtime/error.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Numbers } from "../runtime/types.js";
import type { WorldStore } from "../scene/world-store.js";
import { farPose } from "../shapes/body.js";
import { checkMatrixAt } from "../shapes/pose.js";
import { TRAITS } from "../shapes/shape.js";

export interface PoseBatch {
  name: string;
  ids: Numbers & Iterable<number>;
  matrices: Numbers;
}

/** The addresses of a u32 slot and of a matrix for each body. */
export interface WrittenPoses {
  slots: number;
  poses: number;
  count: number;
}

/** After this, reading the batch runs none of the caller's code. */
export function readPoseBatch(name: string, ids: Numbers, matrices: Numbers): PoseBatch {
  const count = checkRecords("ids", ids, 1);
  if (checkRecords(name, matrices, 16) !== count)
    throw invalid(`${name}.length`, `${16 * count}, 16 for each id`, matrices.length);
  const idCopy = toTyped("ids", ids);
  return { name, ids: idCopy, matrices: toTyped(name, matrices) };
}

export function writePoseBatch(scratch: Scratch, store: WorldStore, { name, ids, matrices }: PoseBatch): WrittenPoses {
  const count = ids.length;
  if (matrices.length !== 16 * count) throw invalid(`${name}.length`, `${16 * count}, 16 for each id`, matrices.length);
  const slots = scratch.reserve(count * Uint32Array.BYTES_PER_ELEMENT);
  const poses = scratch.writeFloats(matrices);
  const { u32, f64 } = scratch.heap;
  for (let i = 0; i < count; i++) {
    const { slot, shape } = store.member("ids", ids[i], i);
    u32[(slots >>> 2) + i] = slot;
    checkMatrixAt(name, i, f64, (poses >>> 3) + 16 * i, shape[TRAITS].isRound);
  }
  store.refresh(scratch);
  const far = scratch.kernels.findFarPose(store.record, slots, poses, count);
  if (far !== NOT_FOUND) throw farPose(`body ${ids[far]}`);
  return { slots, poses, count };
}
