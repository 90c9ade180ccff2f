// Casts a three.js Raycaster's ray against one mesh: culls it by a bounding sphere, brings the mesh's BVH up to date,
// and casts the ray at the mesh or at those of its instances that it comes near.
import { type InstancedMesh, type Intersection, Matrix4, type Mesh, type Raycaster, type SkinnedMesh } from "three";
import { CaromError } from "../runtime/error.js";
import { type MeshShape, meshStoreOf } from "../shapes/mesh.js";
import { BoundingSphere, GeometrySphere } from "./bounding-sphere.js";
import { isDeformed, VertexState } from "./deformation.js";
import { castAt } from "./hit.js";
import { type Bounds, InstanceTree, watchEdits } from "./instance-tree.js";
import { readSides, type SidedSource } from "./sides.js";
import { ShapeCache, Topology, type TrackedShape } from "./tracked-shape.js";
import { AttributeWatcher } from "./update-ranges.js";

const shapes = new ShapeCache();
const worldSphere = new BoundingSphere();
const instancePose = new Matrix4();

const countOf = ({ count, instanceMatrix }: InstancedMesh): number => Math.ceil(Math.min(count, instanceMatrix.count));

/** Keeps the tree over an InstancedMesh's instances in step with their matrices and their shape. */
class Instances {
  readonly tree: InstanceTree;
  readonly #stopWatching: () => void;
  readonly #matrices = new AttributeWatcher();
  #shape: MeshShape | undefined;
  #shapeVersion = -1;
  #bounds: Bounds | undefined;

  constructor(
    private readonly mesh: InstancedMesh,
    shape: MeshShape | undefined,
  ) {
    this.tree = new InstanceTree(mesh, (id) => (id < mesh.instanceMatrix.count ? this.#bounds : undefined));
    this.#stopWatching = watchEdits(mesh, ["setMatrixAt"], (id) => this.tree.edited(id));
    if (!shape) return;
    this.follow(shape);
    this.tree.catchUp(countOf(mesh));
  }

  follow(shape: MeshShape): void {
    const { version } = meshStoreOf("the mesh", shape);
    if (shape !== this.#shape || version !== this.#shapeVersion) {
      this.#shape = shape;
      this.#shapeVersion = version;
      this.#bounds = shape.bounds;
      this.tree.edited();
    }
    const { instanceMatrix } = this.mesh;
    if (this.#matrices.isCurrent(instanceMatrix)) return;
    for (const id of this.#matrices.changes(instanceMatrix, 0, instanceMatrix.count) ?? [undefined])
      this.tree.edited(id);
    this.#matrices.take(instanceMatrix);
  }

  release(): void {
    this.#stopWatching();
    this.tree.clear();
  }
}

export class MeshRaycaster {
  readonly #mesh: Mesh;
  readonly #instances: Instances | undefined;
  /** Whether three.js keeps a bounding sphere on the mesh itself, to cover its instances or its skinned pose. */
  readonly #hasOwnSphere: boolean;
  #sphere: GeometrySphere;
  #tracked: TrackedShape | undefined;
  /** The state of a mesh that carom refused, as for a NaN vertex. No build is tried until this state changes. */
  #refused: { topology: Topology; vertices: VertexState } | undefined;

  constructor(mesh: Mesh) {
    this.#mesh = mesh;
    this.#hasOwnSphere = "isInstancedMesh" in mesh || "isSkinnedMesh" in mesh;
    this.#sphere = GeometrySphere.of(mesh.geometry);
    const tracked = mesh.material && this.#updateShape(readSides(mesh));
    if ("isInstancedMesh" in mesh) this.#instances = new Instances(mesh as InstancedMesh, tracked?.shape);
  }

  release(): void {
    this.#instances?.release();
    this.#releaseShape();
  }

  #releaseShape(): void {
    if (this.#tracked) shapes.release(this.#tracked);
    this.#tracked = undefined;
  }

  /** Returns false, with no hit added, if the caller has to fall back on three.js's `raycast`. */
  cast(raycaster: Raycaster, hits: Intersection[]): boolean {
    const mesh = this.#mesh;
    let sphere: BoundingSphere;
    if (this.#hasOwnSphere) sphere = worldSphere.setFromThree(mesh as InstancedMesh | SkinnedMesh);
    else if (mesh.morphTargetInfluences && isDeformed(mesh)) sphere = worldSphere.setFromThree(mesh.geometry);
    else sphere = this.#geometrySphere();
    worldSphere.setTransformed(sphere, mesh.matrixWorld.elements, 0);
    // three.js tests a mesh's own sphere against the whole ray. If it is stale, near and far would cull hits outside it.
    const near = this.#hasOwnSphere ? 0 : raycaster.near;
    const far = this.#hasOwnSphere ? Infinity : raycaster.far;
    return worldSphere.isMissedBy(raycaster.ray, near, far) || this.#castShape(raycaster, hits);
  }

  #geometrySphere(): BoundingSphere {
    const { geometry } = this.#mesh;
    if (this.#sphere.geometry !== geometry) this.#sphere = GeometrySphere.of(geometry);
    return this.#sphere.current;
  }

  #castShape(raycaster: Raycaster, hits: Intersection[]): boolean {
    const mesh = this.#mesh;
    if (!mesh.material) return false;
    const source = readSides(mesh);
    const tracked = this.#updateShape(source);
    if (!tracked) return false;
    const { length } = hits;
    try {
      if (this.#instances) this.#castInstances(this.#instances, tracked.shape, source, raycaster, hits);
      else castAt(tracked.shape, source, source.side, mesh, mesh.matrixWorld, raycaster, hits);
      return true;
    } catch (error) {
      if (!(error instanceof CaromError)) throw error;
      hits.length = length;
      return false;
    }
  }

  #castInstances(
    instances: Instances,
    shape: MeshShape,
    source: SidedSource,
    raycaster: Raycaster,
    hits: Intersection[],
  ): void {
    const mesh = this.#mesh as InstancedMesh;
    const { matrixWorld } = mesh;
    const { array } = mesh.instanceMatrix;
    const sphere = this.#geometrySphere();
    instances.follow(shape);
    instances.tree.forEachNear(raycaster, countOf(mesh), (id) => {
      worldSphere.setTransformed(sphere, array, 16 * id).setTransformed(worldSphere, matrixWorld.elements, 0);
      if (worldSphere.isMissedBy(raycaster.ray, raycaster.near, raycaster.far)) return;
      const first = hits.length;
      instancePose.fromArray(array, 16 * id).premultiply(matrixWorld);
      castAt(shape, source, source.side, mesh, instancePose, raycaster, hits);
      for (let i = first; i < hits.length; i++) hits[i].instanceId = id;
    });
  }

  /** Rebuilds or refits the shape if the mesh has changed. Returns undefined if carom refuses the mesh. */
  #updateShape(source: SidedSource): TrackedShape | undefined {
    const { geometry, deformer } = source;
    if (this.#refused?.topology.matches(source) && !this.#refused.vertices.update(geometry, deformer)) return undefined;
    this.#refused = undefined;
    try {
      if (!this.#tracked?.follow(source)) {
        this.#releaseShape();
        this.#tracked = shapes.take(source);
      }
      this.#tracked.catchUp();
      return this.#tracked;
    } catch (error) {
      if (!(error instanceof CaromError)) throw error;
      this.#refused = { topology: new Topology(source), vertices: new VertexState() };
      this.#refused.vertices.update(geometry, deformer);
      return undefined;
    }
  }
}
