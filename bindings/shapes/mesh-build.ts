// From the caller's arrays to a mesh with its tree.
import { MAX_TRIANGLES, MESH_BYTES, NOT_FOUND } from "../../assembly/memory/layout.js";
import { checkRecords, type TypedArray, toTyped, typeName } from "../runtime/check.js";
import { type CaromError, invalid, tooLarge } from "../runtime/error.js";
import type { Holdings } from "../runtime/handle.js";
import { call } from "../runtime/runtime.js";
import type { Numbers } from "../runtime/types.js";
import { attachVertices, type Vertices, vertexBytes } from "./points.js";

export interface Triangles {
  count: number;
  /** Absent if every three vertices are a triangle. */
  indices?: TypedArray;
}

function badIndex(indices: TypedArray, place: number, vertexCount: number): CaromError {
  return invalid(`indices[${place}]`, `the number of one of the ${vertexCount} vertices`, indices[place]);
}

export function readTriangles(indices: Numbers | undefined, vertexCount: number): Triangles {
  if (indices === undefined && vertexCount % 3 !== 0) {
    throw invalid("without indices, the number of vertices in positions", "a multiple of 3", vertexCount);
  }
  const count = indices === undefined ? vertexCount / 3 : checkRecords("indices", indices, 3);
  if (count > MAX_TRIANGLES) throw tooLarge("the mesh", count, MAX_TRIANGLES, "triangles");
  if (indices === undefined) return { count };
  const typed = toTyped("indices", indices);
  // Copying to u32 would hide a fraction or NaN. A negative integer becomes huge, which the kernel finds.
  for (let i = typeName(typed)?.startsWith("Float") ? 0 : typed.length; i < typed.length; i++) {
    if (typed[i] >>> 0 !== typed[i]) throw badIndex(typed, i, vertexCount);
  }
  return { count, indices: typed };
}

/** Returns the address of the mesh's record. */
export function buildMesh(holdings: Holdings, vertices: Vertices, { count, indices }: Triangles): number {
  return call((scratch, kernels) => {
    const mesh = holdings.allocate(MESH_BYTES + Math.ceil(vertices.count / 8));
    const positions = holdings.allocate(vertexBytes(vertices));
    kernels.startMesh(mesh, vertices.count, count, mesh + MESH_BYTES);
    const corners = scratch.reserve(3 * count * Uint32Array.BYTES_PER_ELEMENT);
    if (indices) scratch.heap.u32.set(indices, corners >>> 2);
    else kernels.countUp(corners, 3 * count);
    const bad = kernels.markUsedVertices(mesh, corners);
    if (bad !== NOT_FOUND) throw badIndex(indices as TypedArray, bad, vertices.count);
    attachVertices(scratch, mesh, vertices, positions);

    const workspace = scratch.reserve(kernels.workspaceBytes(count) >>> 0);
    kernels.planTree(mesh, corners, workspace);
    kernels.writeTree(mesh, corners, workspace, holdings.allocate(kernels.treeBytes(mesh) >>> 0));
    return mesh;
  });
}
