// Point clouds and lines as elements. Each is stored as a mesh (mesh.ts) of collapsed triangles: a segment is (a, b, b),
// and a point (a, a, a). So they have a mesh's source, builder and refits, and differ in `cornerCount` and `radius`.
//
// A point's id and its three vertex numbers are all one number. Its lane is just that u32, which the shifts of a packed
// triangle read four times over.

import { ELEMENT_SET_RADIUS } from "../../memory/records";
import { U32Array } from "../../memory/u32-array";
import { Mesh } from "./mesh";

/**
 * Makes points or segments of a mesh that has just been started. `indices` has `cornerCount` vertex numbers for each,
 * which become three in place.
 */
export function startPointsOrLines(mesh: Mesh, indices: U32Array, cornerCount: u32, radius: f64): void {
  assert(offsetof<Mesh>("radius") === usize(ELEMENT_SET_RADIUS));
  mesh.cornerCount = u8(cornerCount);
  mesh.radius = radius;
  for (let id = mesh.elementCount; id-- > 0; ) {
    const first = indices.at(cornerCount * id);
    const last = indices.at(cornerCount * id + cornerCount - 1);
    indices.set(3 * id, first);
    indices.set(3 * id + 1, last);
    indices.set(3 * id + 2, last);
  }
  if (cornerCount > 1) return;
  mesh.laneBytes = sizeof<u32>();
  mesh.vertexBits = 0;
  mesh.thirdShift = mesh.idShift = 32;
}
