// What a mesh's triangles have in common, found when a query first needs it.
import type { Scratch } from "../runtime/scratch.js";
import type { Derived, MeshStore } from "./mesh-store.js";

function reserveTable(scratch: Scratch, count: number): number {
  return scratch.reserve(scratch.kernels.idTableBytes(count) >>> 0);
}

/** The lowest vertex at each vertex's position. */
export const WELDING: Derived = {
  bytes: (_, mesh) => mesh.vertexCount * Uint32Array.BYTES_PER_ELEMENT,
  build: (scratch, mesh, address) =>
    scratch.kernels.weld(mesh.record, reserveTable(scratch, mesh.vertexCount), address),
};

/** The triangle that stands for each vertex, edge and face. */
export const OWNERS: Derived = {
  outlastsUpdates: true,
  bytes: (_, mesh) => mesh.triangleCount,
  build(scratch, mesh, address) {
    const table = reserveTable(scratch, 3 * mesh.triangleCount);
    const isTaken = scratch.reserve(mesh.vertexCount);
    scratch.kernels.assignOwners(mesh.record, mesh.writeIndices(scratch), table, isTaken, address);
  },
};

const CLOSEDNESS: Derived = {
  bytes: () => Uint32Array.BYTES_PER_ELEMENT,
  build(scratch, mesh, address) {
    mesh.derive(scratch, WELDING);
    const table = reserveTable(scratch, 3 * mesh.triangleCount);
    const parities = scratch.reserve(3 * mesh.triangleCount);
    const closed = scratch.kernels.isClosed(mesh.record, mesh.writeIndices(scratch), table, parities);
    scratch.heap.u32[address >>> 2] = closed;
  },
};

export function isClosed(scratch: Scratch, mesh: MeshStore): boolean {
  const address = mesh.derive(scratch, CLOSEDNESS);
  return scratch.heap.u32[address >>> 2] !== 0;
}
