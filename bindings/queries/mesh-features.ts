// Which pairs of a mesh's features the cloth queries test: each pair once, and none within one of the `vertexGroups`.
import { input } from "../runtime/batch.js";
import { checkOptions } from "../runtime/check.js";
import { invalid } from "../runtime/error.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Numbers } from "../runtime/types.js";
import { OWNERS, WELDING } from "../shapes/adjacency.js";
import { meshOf } from "../shapes/body.js";
import type { Deformation } from "../shapes/mesh.js";
import type { MeshStore } from "../shapes/mesh-store.js";
import type { Body, Motion } from "../shapes/shape.js";

export interface FeatureFilter {
  /**
   * A number for each vertex: with two meshes, A's and then B's. Two features are not tested if all their vertices have
   * the same one, and it is not 0. Each must be finite. So one mesh can hold a cloth, in group 0, and a body whose own
   * contacts do not matter.
   */
  vertexGroups?: Numbers;
}

/** Returns the address of the groups as f64, or 0 if there are none. Call it before a body is written. @internal */
export function writeVertexGroups(
  scratch: Scratch,
  options: FeatureFilter | undefined,
  a: Deformation | Body,
  b?: Motion | Deformation | Body,
): number {
  const { vertexGroups } = checkOptions(options, "vertexGroups");
  if (vertexGroups === undefined) return 0;
  const groups = input("vertexGroups", vertexGroups, 1);
  const count = meshOf("a", a).vertexCount + (b === undefined ? 0 : meshOf("b", b).vertexCount);
  if (groups.count !== count) {
    throw invalid("vertexGroups.length", `the number of vertices${b ? " of a and b" : ""}, ${count}`, groups.count);
  }
  const address = scratch.writeFloats(groups.values);
  groups.check(scratch, groups, address, 0, count);
  return address;
}

/** Derives what assembly/mesh-ccd/feature-sets.ts reads of a mesh. @internal */
export function deriveFeatures(scratch: Scratch, mesh: MeshStore, isSelf: boolean): void {
  mesh.derive(scratch, OWNERS);
  // The kernel makes the same test, for a mesh whose neighbouring triangles seldom share indices.
  if (isSelf && mesh.vertexCount > mesh.triangleCount) mesh.derive(scratch, WELDING);
}
