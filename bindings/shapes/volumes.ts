// The volumes that can prune mesh against mesh in place of the tree's own boxes.
import { CaromError } from "../runtime/error.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Derived, MeshStore } from "./mesh-store.js";

export const VOLUMES = ["aabb", "obb", "sphere"] as const;
export type Volume = (typeof VOLUMES)[number];

const DERIVED: Record<Exclude<Volume, "aabb">, Derived> = {
  obb: {
    bytes: ({ kernels }, { record }) => kernels.orientedBoxBytes(record) >>> 0,
    build: ({ kernels }, { record }, address) => kernels.fitOrientedBoxes(record, address),
  },
  sphere: {
    bytes: ({ kernels }, { record }) => kernels.sphereBytes(record) >>> 0,
    build: ({ kernels }, { record }, address) => kernels.fitSpheres(record, address),
  },
};

/** Gives two meshes their volumes, if they ask for the same kind. The kernels find them in the meshes' records. */
export function prepareVolumes(scratch: Scratch, a: MeshStore, b: MeshStore): void {
  if (a.volume === "aabb" || a.volume !== b.volume) return;
  try {
    a.derive(scratch, DERIVED[a.volume]);
    b.derive(scratch, DERIVED[a.volume]);
  } catch (error) {
    // Without the memory for them, the tree's own boxes give the same answers.
    if (!(error instanceof CaromError)) throw error;
  }
}
