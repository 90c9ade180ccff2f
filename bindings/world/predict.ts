// The first impacts of a world's pairs, before a step is taken.
import { LIST_ENTRY_BYTES, NOT_FOUND, REPORT_SLOTS } from "../../assembly/memory/layout.js";
import { type Impact, readImpact } from "../queries/impacts.js";
import { CaromError } from "../runtime/error.js";
import { collect } from "../runtime/list.js";
import type { Scratch } from "../runtime/scratch.js";
import type { PairFinder } from "../scene/pair-finder.js";
import type { WorldStore } from "../scene/world-store.js";
import { BOX_BYTES, checkEndlessPairs } from "./detector.js";
import { type PoseBatch, writePoseBatch } from "./poses.js";

export interface Prediction {
  separation: number;
  tolerance: number;
  slide: boolean;
  limit: number;
}

const REPORT_BYTES = REPORT_SLOTS * Float64Array.BYTES_PER_ELEMENT;

export function predict(
  scratch: Scratch,
  store: WorldStore,
  finder: PairFinder,
  batch: PoseBatch,
  options: Prediction,
): Impact[] {
  const { kernels } = scratch;
  const { record } = store;
  const { separation, tolerance, slide, limit } = options;
  const { slots, poses, count } = writePoseBatch(scratch, store, batch);
  const movers = new Set(batch.ids);
  if (movers.size < count) {
    const twice = [...batch.ids].find((id) => !movers.delete(id));
    throw new CaromError("INVALID_INPUT", `ids has ${twice} twice, but a body can only end at one pose`);
  }
  const unrigid = kernels.findUnrigidPose(record, slots, poses, count);
  if (unrigid !== NOT_FOUND) {
    const body = `body ${batch.ids[unrigid]}`;
    throw new CaromError(
      "INVALID_INPUT",
      `${body} must reach its end by a rigid motion, but changes in scale or shear`,
    );
  }
  checkEndlessPairs(store, ({ id }) => movers.has(id));
  store.writeIgnored(scratch);
  store.settle(scratch);
  const reach = separation + Math.max(tolerance, 0);
  kernels.markMovers(record, slots, count, 1);
  try {
    const boxes = scratch.reserve(count * BOX_BYTES);
    kernels.writeSweptBoxes(record, slots, poses, count, reach, boxes);
    const near = finder.find(scratch, boxes, count);
    const list = collect(scratch, "pairs of bodies that may meet", (entries, capacity) =>
      kernels.listSweptCandidates(record, slots, poses, count, reach, near.address, near.count, entries, capacity),
    );
    const reports = scratch.reserve(list.count * REPORT_BYTES);
    const spare = scratch.reserve(list.count * LIST_ENTRY_BYTES);
    const found = kernels.predictImpacts(
      record,
      poses,
      list.entries,
      list.count,
      separation,
      tolerance,
      Number(slide),
      reports,
      spare,
    );
    return Array.from({ length: Math.min(found, limit) }, (_, i) => {
      const [place, status] = [8, 12].map((offset) => scratch.integer(list.entries + i * LIST_ENTRY_BYTES + offset));
      return readImpact(scratch, status, reports + place * REPORT_BYTES) as Impact;
    });
  } finally {
    kernels.markMovers(record, slots, count, 0);
  }
}
