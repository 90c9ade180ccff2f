// Lists the triangles and the pose of each instance of a three.js mesh. A plain mesh counts as one instance.
import { type BatchedMesh, type InstancedMesh, Matrix4, Mesh } from "three";
import { CaromError } from "../runtime/error.js";
import { type Matrix, readPose } from "../shapes/pose.js";
import { isDeformed } from "./deformation.js";
import { drawnRange, rangeBetween } from "./geometry.js";
import type { TriangleSource } from "./tracked-shape.js";

export interface Instance {
  instanceId: number | undefined;
  source: TriangleSource;
  pose: Matrix;
}

const instancePose = new Matrix4();
/** For each InstancedMesh with morph weights per instance: by instance id, a stand-in mesh that holds the weights. */
const morphProxies = new WeakMap<Mesh, Mesh[]>();

/** Undefined if the matrix is singular, as at zero scale. Any other bad matrix throws. */
function readInvertiblePose(matrix: Matrix4): Matrix | undefined {
  const m = matrix.elements;
  const isAffine = m[3] === 0 && m[7] === 0 && m[11] === 0 && m.every(Number.isFinite);
  // Hiding instances by a zero scale is common, and an error for each would be slow.
  if (isAffine && matrix.determinant() === 0) return undefined;
  try {
    return readPose("matrixWorld", m);
  } catch (error) {
    if (isAffine && m[15] === 1 && (error as CaromError).code === "INVALID_INPUT") return undefined;
    throw error;
  }
}

function morphedInstance(mesh: InstancedMesh, id: number, targetCount: number): Mesh {
  const meshes = morphProxies.get(mesh) ?? [];
  morphProxies.set(mesh, meshes);
  if (meshes[id]?.geometry !== mesh.geometry || meshes[id].morphTargetInfluences?.length !== targetCount) {
    meshes[id] = new Mesh(mesh.geometry, mesh.material);
  }
  mesh.getMorphAt(id, meshes[id]);
  return meshes[id];
}

function* listInstancedMesh(mesh: InstancedMesh, source: TriangleSource): Generator<[number, TriangleSource]> {
  const targetCount = mesh.morphTexture ? (mesh.geometry.morphAttributes.position?.length ?? 0) : 0;
  for (let id = 0; id < Math.min(mesh.count, mesh.instanceMatrix.count); id++) {
    yield [id, targetCount ? { ...source, deformer: morphedInstance(mesh, id, targetCount) } : source];
  }
}

/** -1 for an id that is not in use. three.js 0.170 returns -1 itself, and later releases throw. */
export function geometryIdAt(batch: BatchedMesh, id: number): number {
  try {
    return batch.getGeometryIdAt(id);
  } catch {
    return -1;
  }
}

/** three.js has these two members from 0.170 on. */
export function listsInstances(batch: BatchedMesh): boolean {
  return batch.getGeometryRangeAt !== undefined && batch.instanceCount !== undefined;
}

export function batchedSource(batch: BatchedMesh, geometryId: number): TriangleSource {
  const { start = 0, count = 0 } = batch.getGeometryRangeAt(geometryId) ?? {};
  return {
    geometry: batch.geometry,
    ranges: [rangeBetween(start, start + count)],
    deformer: undefined,
    batch,
    geometryId,
  };
}

function* listBatchedMesh(batch: BatchedMesh): Generator<[number, TriangleSource]> {
  if (!listsInstances(batch)) {
    throw new CaromError("UNSUPPORTED", "this release of three.js cannot list a batch's instances: filter it out");
  }
  for (let id = 0, left = batch.instanceCount; left > 0 && id < batch.maxInstanceCount; id++) {
    const geometryId = geometryIdAt(batch, id);
    if (geometryId < 0) continue;
    left--;
    if (batch.getVisibleAt(id)) yield [id, batchedSource(batch, geometryId)];
  }
}

export function isBatched(mesh: Mesh): mesh is BatchedMesh {
  return (mesh as BatchedMesh).isBatchedMesh === true;
}

/** Instances with a singular matrix, as at zero scale, and a batch's hidden instances are left out. */
export function instancesOf(mesh: Mesh): Instance[] {
  const { geometry, matrixWorld } = mesh;
  const source = { geometry, ranges: [drawnRange(geometry)], deformer: isDeformed(mesh) ? mesh : undefined };
  if (!isBatched(mesh) && !(mesh as InstancedMesh).isInstancedMesh) {
    const pose = readInvertiblePose(matrixWorld);
    return pose ? [{ instanceId: undefined, source, pose }] : [];
  }
  const instances: Instance[] = [];
  const listed = isBatched(mesh) ? listBatchedMesh(mesh) : listInstancedMesh(mesh as InstancedMesh, source);
  for (const [instanceId, instanceSource] of listed) {
    (mesh as InstancedMesh).getMatrixAt(instanceId, instancePose);
    const pose = readInvertiblePose(instancePose.premultiply(matrixWorld));
    if (pose) instances.push({ instanceId, source: instanceSource, pose });
  }
  return instances;
}
