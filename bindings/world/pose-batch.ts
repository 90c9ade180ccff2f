// Checks and writes poses for a batch of a World's bodies, without applying them.
import { NOT_FOUND } from "../../assembly/memory/results.js";
import type { WorldStore } from "../queries/world-store.js";
import { CaromError } from "../runtime/error.js";
import type { Scratch } from "../runtime/scratch.js";
import { checkMatrixAt, isSimilarityAt } from "../shapes/pose.js";
import { TRAITS } from "../shapes/shape.js";
import { checkDistinctIds, checkPoseRange, type PoseBatch, type WrittenPoses } from "../shared/pose-batch.js";

export function writePoseBatch(scratch: Scratch, store: WorldStore, { name, ids, numbers }: PoseBatch): WrittenPoses {
  const count = ids.length;
  const slots = scratch.reserve(count * Uint32Array.BYTES_PER_ELEMENT);
  const poses = scratch.writeFloats(numbers);
  const checked = scratch.kernels.countSimilarities(poses, count);
  const { u32, f64 } = scratch.heap;
  for (let i = 0; i < count; i++) {
    const slot = store.slotOf("ids", ids[i], i);
    const at = (poses >>> 3) + 16 * i;
    u32[(slots >>> 2) + i] = slot;
    // Most poses have uniform scale and so suit any shape, which saves the cache miss of looking at the shape.
    if (i < checked || isSimilarityAt(f64, at)) continue;
    checkMatrixAt(name, i, f64, at, store.members[slot].shape[TRAITS].needsUniformScale);
  }
  return checkPoseRange(scratch, store, ids, { slots, poses, count });
}

/** As `writePoseBatch`, for one end of a motion whose other end is each body's present pose. */
export function writeRigidPoses(scratch: Scratch, store: WorldStore, batch: PoseBatch): WrittenPoses {
  const written = writePoseBatch(scratch, store, batch);
  checkDistinctIds(batch);
  const bad = scratch.kernels.findNonRigidPose(store.record, written.slots, written.poses, written.count);
  if (bad === NOT_FOUND) return written;
  const message = `body ${batch.ids[bad]} must reach its end by a rigid motion, but changes in scale or shear`;
  throw new CaromError("INVALID_INPUT", message);
}
