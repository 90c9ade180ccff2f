// Continuous clash detection: when a moving body first does more than touch.

import { DEFAULT_TOLERANCE } from "../../assembly/memory/records.js";
import { REPORT_SLOTS } from "../../assembly/memory/results.js";
import { checkOptionalSize, checkOptions } from "../runtime/check.js";
import { invalid } from "../runtime/error.js";
import { call } from "../runtime/runtime.js";
import { isSolid } from "../shapes/adjacency.js";
import { shapeOf, writeMovingBody } from "../shapes/body.js";
import { refuseNonMeshes } from "../shapes/element-shape.js";
import type { ElementStore } from "../shapes/element-store.js";
import { EXPOSED } from "../shapes/exposed.js";
import { MeshStore } from "../shapes/mesh-store.js";
import { Motion, TRAITS } from "../shapes/shape.js";
import { prepareThin } from "../shapes/volumes.js";
import { type Filter, readFilter, STORE } from "../shared/base-world.js";
import type { ClashOptions } from "./clash.js";
import { type Impact, readImpact } from "./impacts.js";
import { checkPair, Scene, storesOf, type Target, writeTarget } from "./target.js";

/**
 * When a rigid motion, turning too, first gives more than "touching" by `clash`, or null. So flush parts slide.
 * Overlaps of up to twice the tolerance may pass. The time is never late: as a rule it is when the faces that go on to
 * overlap meet. "initial" means that the two overlap at the start, and a "hit" may be at time 0 too.
 * @throws CaromError UNSUPPORTED for a shape made of elements that is no mesh.
 */
export function timeOfClash(a: Motion, b: Target, options?: Filter & Pick<ClashOptions, "tolerance">): Impact | null {
  return call((scratch, kernels) => {
    const given = checkOptions(options, "tolerance mask exclude");
    const tolerance = checkOptionalSize("tolerance", given.tolerance, DEFAULT_TOLERANCE);
    const filter = readFilter(given);
    const { mask, exclude } = filter;
    if (!(a instanceof Motion)) throw invalid("a", "shape.moving(from, to) in three dimensions", a);
    checkPair(a, b, filter);
    const target = writeTarget(scratch, "b", b, filter);
    const { start, end } = writeMovingBody(scratch, "a", a);
    const prepare = (store: ElementStore): void => {
      if (!(store instanceof MeshStore)) return;
      prepareThin(scratch, store);
      if (isSolid(scratch, store)) store.derive(scratch, EXPOSED);
    };
    refuseNonMeshes("a", a.shape);
    if (b instanceof Scene) {
      for (const { id, group, shape } of b[STORE].members) {
        if (shape[TRAITS].nonMeshKind && group & mask && !exclude.includes(id)) refuseNonMeshes(`body ${id}`, shape);
      }
      b[STORE].prepareStores(EXPOSED, prepare);
    } else {
      refuseNonMeshes("b", shapeOf(b));
      storesOf(b).forEach(prepare);
    }
    storesOf(a).forEach(prepare);
    const report = scratch.reserveSlots(REPORT_SLOTS);
    return readImpact(scratch, kernels.timeOfClash(start, end, target, tolerance, report), report);
  });
}
