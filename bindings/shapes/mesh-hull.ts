// The convex hull of a small mesh, which culls pairs in a World. It changes speed, never answers, so it is built only
// once the mesh has been in enough tests to pay for it.
import { INNER_HULL_BYTES } from "../../assembly/memory/records.js";
import { CaromError } from "../runtime/error.js";
import { call } from "../runtime/runtime.js";
import { isSolid } from "./adjacency.js";
import type { ElementStore } from "./element-store.js";
import { type DerivedData, MeshStore } from "./mesh-store.js";

/** Building a hull of more vertices would be a noticeable pause. */
const MAX_VERTICES = 4096;

/** What `findHull` found for `bytes`, in the scratch space of the call that goes on to `build`. */
let found = 0;
/** What `build` found: how far the hull must shrink to lie within the surface, or 0 if that is too far. */
let innerScale = 0;

const HULL: DerivedData = {
  bytes(scratch, { record, vertexCount }) {
    const { kernels } = scratch;
    const points = scratch.reserveSlots(3 * vertexCount);
    const count = kernels.writeUsedVertices(record, points);
    found = kernels.findHull(points, count, scratch.reserve(kernels.hullWorkspaceBytes(count)));
    return INNER_HULL_BYTES + kernels.hullRecordBytes(found);
  },
  build(scratch, mesh, address) {
    const { kernels } = scratch;
    // All that can fail comes before the record points at the block.
    const indices = mesh.writeIndices(scratch);
    kernels.setMeshHull(mesh.record, found, address + INNER_HULL_BYTES);
    innerScale = kernels.findInnerScale(mesh.record, indices);
  },
};

/** For each mesh, the poses that it has been tested in since its last update. */
const uses = new WeakMap<MeshStore, { version: number; poses: number }>();

/** Notes that a store is about to be tested in so many poses. A hull costs about as much as a test for each vertex. */
export function prepareHull(store: ElementStore, poses: number): void {
  if (!(store instanceof MeshStore) || store.triangleCount === 0 || store.vertexCount > MAX_VERTICES) return;
  let use = uses.get(store);
  if (use?.version !== store.version) {
    use = { version: store.version, poses: 0 };
    uses.set(store, use);
  }
  if (use.poses >= store.vertexCount) return;
  use.poses += poses;
  if (use.poses < store.vertexCount) return;
  try {
    call((scratch, kernels) => {
      store.derive(scratch, HULL);
      if (innerScale === 0 || !isSolid(scratch, store)) return;
      kernels.setInnerHull(store.record, innerScale);
    });
  } catch (error) {
    // Without the memory for it, the BVH alone gives the same results.
    if (!(error instanceof CaromError)) throw error;
  }
}
