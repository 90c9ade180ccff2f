// Oriented boxes and spheres beside a BVH's AABBs, which cull mesh against mesh further. The option `volume`
// asks for them, and a mesh of long, thin triangles gets oriented boxes unasked. They change speed, never answers.
import { CaromError } from "../runtime/error.js";
import type { Scratch } from "../runtime/scratch.js";
import type { ElementStore } from "./element-store.js";
import { type DerivedData, MeshStore, type Volume } from "./mesh-store.js";

const DERIVED: Record<Exclude<Volume, "aabb">, DerivedData> = {
  obb: {
    bytes: ({ kernels }, { record }) => kernels.orientedBoxBytes(record) >>> 0,
    build: ({ kernels }, { record }, address) => kernels.fitOrientedBoxes(record, address),
  },
  sphere: {
    bytes: ({ kernels }, { record }) => kernels.sphereBytes(record) >>> 0,
    build: ({ kernels }, { record }, address) => kernels.fitSpheres(record, address),
  },
};

/** With fewer triangles, even a query that tries every pair of leaves is quick. */
const MIN_THIN_TRIANGLES = 256;

/** Whether each mesh had thin triangles at a version. */
const thinness = new WeakMap<MeshStore, { version: number; isThin: boolean }>();

function isThin({ kernels }: Scratch, store: ElementStore): store is MeshStore {
  if (!(store instanceof MeshStore) || store.triangleCount < MIN_THIN_TRIANGLES) return false;
  let known = thinness.get(store);
  if (known?.version !== store.version) {
    known = { version: store.version, isThin: kernels.hasThinTriangles(store.record) !== 0 };
    thinness.set(store, known);
  }
  return known.isThin;
}

/** As `derive`, but 0 if there is no memory for the data. The AABBs alone then give the same results. */
export function deriveIfRoom(scratch: Scratch, store: MeshStore, kind: DerivedData): number {
  try {
    return store.derive(scratch, kind);
  } catch (error) {
    if (!(error instanceof CaromError)) throw error;
    return 0;
  }
}

/** Fits oriented boxes to a mesh of thin triangles, and returns whether it is one and has them. */
export function prepareThin(scratch: Scratch, store: ElementStore): boolean {
  return isThin(scratch, store) && deriveIfRoom(scratch, store, DERIVED.obb) !== 0;
}

function volumeOf(store: ElementStore): Volume {
  return store instanceof MeshStore ? store.volume : "aabb";
}

function fitFor(scratch: Scratch, stores: readonly ElementStore[], others: readonly ElementStore[]): void {
  let wanted: Set<Volume> | undefined;
  for (const store of stores) {
    if (!(store instanceof MeshStore) || store.volume === "aabb") continue;
    wanted ??= new Set(others.map(volumeOf));
    if (wanted.has(store.volume)) deriveIfRoom(scratch, store, DERIVED[store.volume]);
  }
}

/** Fits each mesh's volumes if a mesh on the other side has the same `volume`. Kernels find them through the mesh. */
export function prepareVolumes(scratch: Scratch, a: readonly ElementStore[], b: readonly ElementStore[]): void {
  // A fit costs more than most single queries, so it is not made again for a mesh that changes.
  if (a.length === 1 && b.length === 1 && a[0].version + b[0].version === 0 && isThin(scratch, a[0])) {
    if (prepareThin(scratch, b[0])) prepareThin(scratch, a[0]);
  }
  if (a.every((store) => volumeOf(store) === "aabb")) return;
  fitFor(scratch, a, b);
  fitFor(scratch, b, a);
}
