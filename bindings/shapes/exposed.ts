// The exposed surface of a solid whose shells overlap (assembly/mesh/exposed.ts). It is a mesh of its own, in f64, kept
// in one block: its record, its BVH and its vertices.
import { MAX_TRIANGLES } from "../../assembly/memory/limits.js";
import { BVH_NODE_BYTES, MESH_BYTES } from "../../assembly/memory/records.js";
import { tooLarge } from "../runtime/error.js";
import type { Scratch } from "../runtime/scratch.js";
import { keepBlock } from "./adjacency.js";
import { type DerivedData, type MeshStore, TRIPLE_BYTES } from "./mesh-store.js";

const TRIANGLE_BYTES = 9 * Float64Array.BYTES_PER_ELEMENT;
/** The kernels load a vertex with 16-byte SIMD loads, which run past the last one. */
const PADDING_BYTES = 8;
/** The first guess at the number of pieces is the number of triangles, plus this. */
const SPARE_PIECES = 8192;
/** The BVH follows the record, and is aligned like a node. */
const BVH_OFFSET = Math.ceil(MESH_BYTES / BVH_NODE_BYTES) * BVH_NODE_BYTES;

function keepSoup(scratch: Scratch, mesh: MeshStore, corners: number, count: number): void {
  const { kernels } = scratch;
  const draft = scratch.reserve(MESH_BYTES);
  const indices = scratch.reserve(count * TRIPLE_BYTES);
  const workspace = scratch.reserve(kernels.workspaceBytes(count) >>> 0);
  // The bits for the used vertices are not kept, since only nearest points are asked of this mesh.
  kernels.startMesh(draft, 3 * count, count, scratch.reserve(Math.ceil((3 * count) / 8)));
  kernels.writeSequentialIndices(indices, 3 * count);
  kernels.markUsedVertices(draft, indices, workspace);
  kernels.setPositions(draft, corners, 1);
  kernels.planBvh(draft, indices, workspace);
  const cornersOffset = BVH_OFFSET + (kernels.bvhBytes(draft) >>> 0);
  keepBlock(scratch, mesh, cornersOffset + count * TRIANGLE_BYTES + PADDING_BYTES, (record) => {
    scratch.copy(record, draft, MESH_BYTES);
    scratch.copy(record + cornersOffset, corners, count * TRIANGLE_BYTES);
    kernels.setPositions(record, record + cornersOffset, 1);
    kernels.writeBvh(record, indices, workspace, record + BVH_OFFSET);
    kernels.setExposed(mesh.record, record);
  });
}

/** For a mesh that `isSolid`. Its own block only marks that the search has been made. */
export const EXPOSED: DerivedData = {
  bytes: () => 1,
  build(scratch, mesh) {
    const { kernels } = scratch;
    if (!kernels.mayHaveBuriedFaces(mesh.record)) return;
    const indices = mesh.writeIndices(scratch);
    const workspace = scratch.reserve(kernels.exposedWorkspaceBytes(mesh.record));
    let corners = 0;
    let count = mesh.triangleCount + SPARE_PIECES;
    for (let capacity = 0; count > capacity; ) {
      capacity = count;
      corners = scratch.reserve(capacity * TRIANGLE_BYTES + PADDING_BYTES);
      count = kernels.findExposed(mesh.record, indices, workspace, corners, capacity);
      if (count > MAX_TRIANGLES) throw tooLarge("the surface of the mesh's shells", count, MAX_TRIANGLES, "pieces");
    }
    if (count > 0) keepSoup(scratch, mesh, corners, count);
  },
};
