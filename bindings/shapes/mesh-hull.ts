// The convex hull of a small mesh, which culls pairs in a World. It changes speed, never answers, so it is built only
// once the mesh has been in enough tests to pay for it.
import { CaromError } from "../runtime/error.js";
import { call } from "../runtime/runtime.js";
import type { ElementStore } from "./element-store.js";
import { type DerivedData, MeshStore } from "./mesh-store.js";

/** Building a hull of more vertices would be a noticeable pause. */
const MAX_VERTICES = 4096;

/** What `findHull` found for `bytes`, in the scratch space of the call that goes on to `build`. */
let found = 0;

const HULL: DerivedData = {
  bytes(scratch, { record, vertexCount }) {
    const { kernels } = scratch;
    const points = scratch.reserveSlots(3 * vertexCount);
    const count = kernels.writeUsedVertices(record, points);
    found = kernels.findHull(points, count, scratch.reserve(kernels.hullWorkspaceBytes(count)));
    return kernels.hullRecordBytes(found);
  },
  build: ({ kernels }, { record }, address) => kernels.setMeshHull(record, found, address),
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
    call((scratch) => store.derive(scratch, HULL));
  } catch (error) {
    // Without the memory for it, the BVH alone gives the same results.
    if (!(error instanceof CaromError)) throw error;
  }
}
