// Discs beside a mesh's BVH (assembly/bvh/discs.ts). They speed up batches of closest points, and change no answer.
import type { Scratch } from "../runtime/scratch.js";
import type { DerivedData, MeshStore } from "./mesh-store.js";
import { deriveIfRoom } from "./volumes.js";

const DISCS: DerivedData = {
  bytes: ({ kernels }, { record }) => kernels.discBytes(record) >>> 0,
  build: ({ kernels }, { record }, address) => kernels.fitDiscs(record, address),
};

/** Fitting the discs of this many triangles takes about as long as they save on one point far from the surface. */
const TRIANGLES_PER_POINT = 12;

/** The points that each mesh has been asked in batches since its last update. */
const asked = new WeakMap<MeshStore, { version: number; points: number }>();

/**
 * Fits a mesh's discs for a batch of `count` points, if earlier batches would have paid for them. Points near the
 * surface gain little, and the mesh may be updated next. So a first batch must be so large that the fit is a small
 * part of it, and have no `maxDistance` to make it cheap.
 */
export function prepareDiscs(scratch: Scratch, mesh: MeshStore, count: number, maxDistance: number): void {
  const { version, triangleCount } = mesh;
  const earlier = asked.get(mesh);
  const points = earlier?.version === version ? earlier.points : 0;
  asked.set(mesh, { version, points: points + count });
  if (points * TRIANGLES_PER_POINT < triangleCount && (2 * count < triangleCount || maxDistance < Infinity)) return;
  deriveIfRoom(scratch, mesh, DISCS);
}
