// A mesh's convex hull, as derived data. Bodies whose hulls are apart are apart, and GJK shows that far sooner than a
// traversal of the BVHs. The bindings call `findHull` between these two kernels.
import { Mesh } from "../bvh/sources/mesh";
import { Hull } from "../hull/faces";
import { writeHullRecord } from "../hull/record";
import { vectorAt } from "../math/vector";
import { Solid } from "../shape/solid";

/** Writes the vertices that some triangle has, in f64, and returns how many. */
export function writeUsedVertices(mesh: Mesh, out: usize): u32 {
  let count: u32 = 0;
  for (let vertex: u32 = 0; vertex < mesh.vertexCount; vertex++) {
    if (mesh.isUsed(vertex)) mesh.loadVertex(vertex, vectorAt(out, count++));
  }
  return count;
}

/** `record` is a block of `hullRecordBytes`. */
export function setMeshHull(mesh: Mesh, hull: Hull, record: Solid): void {
  writeHullRecord(record, hull, 0);
  mesh.hull = record;
}
