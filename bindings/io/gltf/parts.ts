// Builds a glTF's parts from its decoded accessors: one mesh per `MeshVariant` (a glTF mesh with given morph weights
// and skin), and one part per node or instance that uses the variant.
import type { FloatArray } from "../../runtime/check.js";
import { compactVertices } from "../compact.js";
import { identityMatrix, type Part } from "../model.js";
import { cached } from "./json.js";
import { VERTEX_BYTES } from "./limits.js";
import { addTransformedPoint, compose, handednessOf, toWorld } from "./matrix.js";
import type { MeshUse, MeshVariant, PrimitiveGroup, Skin } from "./plan.js";
import type { Accessor } from "./request.js";
import { type Span, trianglesOf } from "./triangles.js";
import { checkFinite, type Joint, jointsOf, morphedPositions, numbersOf, skinnedPositions } from "./vertices.js";

type Mesh = Pick<Part, "positions" | "indices">;

type GroupMesh = Mesh & { spans: Span[] };

/** Each group's vertices come once. The triangles come in the order of the primitives, which may alternate groups. */
function concatMeshes(meshes: GroupMesh[]): Mesh {
  if (meshes.length === 1) return { positions: meshes[0].positions, indices: meshes[0].indices };
  const lengthOf = (key: keyof Mesh): number => meshes.reduce((sum, mesh) => sum + mesh[key].length, 0);
  const isF32 = meshes.every(({ positions }) => positions instanceof Float32Array);
  const positions = new (isF32 ? Float32Array : Float64Array)(lengthOf("positions"));
  const indices = new Uint32Array(lengthOf("indices"));
  const pieces: { span: Span; from: Uint32Array; firstVertex: number }[] = [];
  let firstVertex = 0;
  for (const mesh of meshes) {
    positions.set(mesh.positions, 3 * firstVertex);
    for (const span of mesh.spans) pieces.push({ span, from: mesh.indices, firstVertex });
    firstVertex += mesh.positions.length / 3;
  }
  let at = 0;
  for (const { span, from, firstVertex } of pieces.sort((a, b) => a.span.order - b.span.order))
    for (let i = span.start, { end } = span; i < end; i++) indices[at++] = firstVertex + from[i];
  return { positions, indices };
}

function matricesOf({ matrix, instances }: MeshUse): Float64Array[] {
  if (!instances) return [matrix];
  const { count, translation, rotation, scale } = instances;
  const element = (accessor: Accessor | undefined, i: number): FloatArray | undefined =>
    accessor && numbersOf(accessor, [i]);
  return Array.from({ length: count }, (_, i) =>
    toWorld(matrix, compose(element(translation, i), element(rotation, i), element(scale, i))),
  );
}

/** A `Pose` must be invertible, so a singular matrix is applied to a copy of the vertices instead. */
function bakeMatrix(part: Part, { json }: MeshUse): void {
  const positions = new Float64Array(part.positions.length);
  for (let at = 0; at < positions.length; at += 3) addTransformedPoint(part.matrix, 1, part.positions, positions, at);
  part.positions = checkFinite(positions, json, "a placed vertex");
  part.matrix = identityMatrix();
}

/** `checkExtraBytes` is given the size of the copies that `bakeMatrix` needs, before they are made. */
export function buildParts(uses: MeshUse[], warnings: Set<string>, checkExtraBytes: (bytes: number) => void): Part[] {
  const marksOf = new Map<Accessor, Uint32Array>();
  const skins = new Map<Skin, Joint[]>();
  const meshes = new Map<MeshVariant, Mesh>();

  function meshOf(group: PrimitiveGroup, skin?: Skin): GroupMesh {
    const { indices, spans } = trianglesOf(group, warnings);
    const marks = cached(marksOf, group.positions, () => new Uint32Array(group.positions.count));
    const used = compactVertices(indices, marks);
    // `used` is undefined if this mesh uses every vertex. Otherwise keep `marks`, for meshes that use the others.
    if (!used) marksOf.delete(group.positions);
    const unskinned = morphedPositions(group, used);
    if (!skin) return { positions: unskinned, indices, spans };
    const joints = cached(skins, skin, () => jointsOf(skin));
    const { positions, isMirrored } = skinnedPositions(unskinned, group, joints, used);
    // A skinned part has the identity matrix, so `mergeParts` cannot see the mirroring: reverse the winding here.
    if (isMirrored)
      for (let i = 0; i < indices.length; i += 3) [indices[i], indices[i + 1]] = [indices[i + 1], indices[i]];
    return { positions, indices, spans };
  }

  const parts: Part[] = [];
  const singular: [Part, MeshUse][] = [];
  for (const use of uses) {
    const { variant, name, id, path, json } = use;
    const { groups, skin } = variant;
    const mesh = cached(meshes, variant, () => concatMeshes(groups.map((group) => meshOf(group, skin))));
    if (mesh.indices.length === 0) continue;
    for (const matrix of matricesOf(use)) {
      const part = { name, ...(id ? { id } : {}), path, ...mesh, matrix: checkFinite(matrix, json, "its matrix") };
      parts.push(part);
      if (handednessOf(matrix) === 0) singular.push([part, use]);
    }
  }
  checkExtraBytes(singular.reduce((sum, [{ positions }]) => sum + (VERTEX_BYTES * positions.length) / 3, 0));
  for (const [part, use] of singular) bakeMatrix(part, use);
  if (singular.length > 0) warnings.add("Parts with a scale of zero were flattened, and are in world space.");
  return parts;
}
