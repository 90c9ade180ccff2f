// `accelerateRaycast`: gives three.js objects a `raycast` method that uses carom's BVH, and takes it off again.
import {
  BatchedMesh,
  InstancedMesh,
  type Intersection,
  Line,
  Mesh,
  Object3D,
  Points,
  type Raycaster,
  SkinnedMesh,
} from "three";
import { BatchRaycaster } from "./batch-raycaster.js";
import { checkRoot } from "./geometry.js";
import { isBatched, listsInstances } from "./instances.js";
import { MeshRaycaster } from "./mesh-raycaster.js";
import { ElementRaycaster } from "./points-and-lines.js";

declare module "three" {
  interface Raycaster {
    /** With `accelerateRaycast` or `Mirror.raycast`, each object or instance gives only its nearest hit, which is quicker. */
    firstHitOnly?: boolean;
  }
}

type ObjectRaycaster = MeshRaycaster | BatchRaycaster | ElementRaycaster;

interface Acceleration {
  caster: ObjectRaycaster;
  raycast: Object3D["raycast"];
  /** The calls of `accelerateRaycast` that have not been undone. */
  refCount: number;
}

const accelerated = new WeakMap<Object3D, Acceleration>();

const BUILT_IN_CLASSES: readonly { prototype: object }[] = [
  Mesh,
  InstancedMesh,
  SkinnedMesh,
  BatchedMesh,
  Points,
  Line,
];
/** A second copy of three.js has other prototypes. Each is recognised by which of these its class introduces. */
const SIGNATURE_METHODS = ["updateMorphTargets", "setColorAt", "applyBoneTransform", "setGeometryAt"];
/** An object that overrides one of these may not consist of what its geometry holds. */
const GEOMETRY_METHODS = ["raycast", "getVertexPosition", "getVertexAttribute", "applyBoneTransform", "getMatrixAt"];

/** Whether the object has three.js's version of the method, or none. `owner` is the object that defines it. */
function isBuiltIn(object: Object3D, method: string): boolean {
  let owner: object | null = object;
  while (owner && !Object.hasOwn(owner, method)) owner = Object.getPrototypeOf(owner);
  if (!owner || BUILT_IN_CLASSES.some(({ prototype }) => prototype === owner)) return true;
  if (owner === object || owner instanceof Object3D) return false;
  const parent = Object.getPrototypeOf(owner);
  return SIGNATURE_METHODS.some((name) => Object.hasOwn(owner, name) && !(name in parent));
}

/** Whether the object's hits may be other than those that three.js finds on its geometry. @internal */
export function hasCustomRaycast(object: Object3D): boolean {
  const isOurs = accelerated.get(object)?.raycast === object.raycast;
  return !isOurs && !GEOMETRY_METHODS.every((method) => isBuiltIn(object, method));
}

/** Undefined for an object that has to keep its `raycast`. */
function casterFor(object: Object3D): ObjectRaycaster | undefined {
  const mesh = object as Mesh;
  if (!(mesh.isMesh || (object as Points).isPoints || (object as Line).isLine) || hasCustomRaycast(object))
    return undefined;
  if (!mesh.isMesh) return new ElementRaycaster(object as Points | Line);
  if (!isBatched(mesh)) return new MeshRaycaster(mesh);
  return listsInstances(mesh) ? new BatchRaycaster(mesh) : undefined;
}

/** Each object gets its own closure, since a look-up in `accelerated` would cost more than most rays do. */
function accelerate(object: Object3D): boolean {
  const caster = casterFor(object);
  if (!caster) return false;
  const entry: Acceleration = { caster, raycast, refCount: 1 };
  function raycast(this: Object3D, raycaster: Raycaster, hits: Intersection[]): void {
    if (this === object && entry.refCount > 0 && entry.caster.cast(raycaster, hits)) return;
    Object.getPrototypeOf(this).raycast.call(this, raycaster, hits);
  }
  object.raycast = raycast;
  accelerated.set(object, entry);
  return true;
}

function detach(object: Object3D): void {
  const entry = accelerated.get(object);
  if (!entry || --entry.refCount > 0) return;
  entry.caster.release();
  accelerated.delete(object);
  if (object.raycast === entry.raycast) Reflect.deleteProperty(object, "raycast");
}

/**
 * Makes `Raycaster` use carom for the meshes, batches, points and lines that are now under `root`, and returns the undo,
 * which frees their BVHs. Hits have three.js's fields, and respect material sides, thresholds, near and far, but a ray
 * through a shared edge is one hit. An edit to an attribute counts once `needsUpdate` is set. Objects that override
 * `raycast`, or how their vertices are read, stay as they are.
 *
 * - Hits have `distance`, `point`, `object`, `face`, `faceIndex`, `barycoord`, `uv`, `uv1`, `normal`, `instanceId`,
 *   `batchId`, `index` and `distanceToRay`. Groups, draw ranges and layers count, and points and lines are not morphed,
 *   all as in three.js.
 * - The `boundingSphere` and `boundingBox` of a plain mesh, a batch, points or lines are not read, so a stale one loses
 *   no hit.
 * - Objects that draw the same elements of a geometry share a BVH, but each skinned or morphed mesh has its own.
 * - Calls stack: an object is accelerated until every call that reached it has been undone. An undo is safe to repeat.
 * - `setMatrixAt` and a batch's other editing methods are wrapped on the object until the undo. Instances, points and
 *   segments that all move between any two rays are tried one by one, and never refitted.
 * - Only the update ranges of positions or of an `instanceMatrix` are refitted, unless they cover over a quarter of the
 *   array, or there are bones or morph targets. The renderer clears them at each upload, so the attribute's
 *   `addUpdateRange` and `clearUpdateRanges` are wrapped to note them. These two stay after the undo.
 * - An object keeps its own `raycast` if it or its subclass overrides that, `getVertexPosition`, `getVertexAttribute`,
 *   `applyBoneTransform` or `getMatrixAt`. A mesh that carom refuses does so until it is mended.
 */
export function accelerateRaycast(root: Object3D): () => void {
  checkRoot(root);
  const objects: Object3D[] = [];
  const undo = (): void => objects.splice(0).forEach(detach);
  try {
    root.traverse((object) => {
      const entry = accelerated.get(object);
      if (entry) entry.refCount++;
      if (entry || accelerate(object)) objects.push(object);
    });
  } catch (error) {
    undo();
    throw error;
  }
  return undo;
}
