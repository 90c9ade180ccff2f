// Casts a three.js Raycaster's ray against one mesh: culls it by a bounding sphere, brings the mesh's BVH up to date,
// and casts the ray at the mesh or at each of its instances.
import { type InstancedMesh, type Intersection, Matrix4, type Mesh, type Raycaster, type SkinnedMesh } from "three";
import { CaromError } from "../runtime/error.js";
import { BoundingSphere, GeometrySphere } from "./bounding-sphere.js";
import { isDeformed, VertexState } from "./deformation.js";
import { toIntersection } from "./hit.js";
import { raycastShape } from "./kernel-raycast.js";
import { readSides, type SidedSource } from "./sides.js";
import { ShapeCache, Topology, type TrackedShape } from "./tracked-shape.js";

const shapes = new ShapeCache();
const worldSphere = new BoundingSphere();
const instancePose = new Matrix4();

export class MeshRaycaster {
  readonly #mesh: Mesh;
  readonly #isInstanced: boolean;
  /** Whether three.js keeps a bounding sphere on the mesh itself, to cover its instances or its skinned pose. */
  readonly #hasOwnSphere: boolean;
  #sphere: GeometrySphere;
  #tracked: TrackedShape | undefined;
  /** The state of a mesh that carom refused, as for a NaN vertex. No build is tried until this state changes. */
  #refused: { topology: Topology; vertices: VertexState } | undefined;

  constructor(mesh: Mesh) {
    this.#mesh = mesh;
    this.#isInstanced = "isInstancedMesh" in mesh;
    this.#hasOwnSphere = this.#isInstanced || "isSkinnedMesh" in mesh;
    this.#sphere = GeometrySphere.of(mesh.geometry);
    if (mesh.material) this.#updateShape(readSides(mesh));
  }

  release(): void {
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
      if (this.#isInstanced) this.#castInstances(tracked, source, raycaster, hits);
      else this.#castAt(tracked, source, mesh.matrixWorld, raycaster, hits);
      return true;
    } catch (error) {
      if (!(error instanceof CaromError)) throw error;
      hits.length = length;
      return false;
    }
  }

  /** The matrices are read afresh for each ray, so an edit counts even without `needsUpdate`. */
  #castInstances(tracked: TrackedShape, source: SidedSource, raycaster: Raycaster, hits: Intersection[]): void {
    const { count, instanceMatrix, matrixWorld } = this.#mesh as InstancedMesh;
    const { array } = instanceMatrix;
    const sphere = this.#geometrySphere();
    for (let id = 0, end = Math.min(count, instanceMatrix.count); id < end; id++) {
      worldSphere.setTransformed(sphere, array, 16 * id).setTransformed(worldSphere, matrixWorld.elements, 0);
      if (worldSphere.isMissedBy(raycaster.ray, raycaster.near, raycaster.far)) continue;
      const first = hits.length;
      this.#castAt(tracked, source, instancePose.fromArray(array, 16 * id).premultiply(matrixWorld), raycaster, hits);
      for (let i = first; i < hits.length; i++) hits[i].instanceId = id;
    }
  }

  #castAt(tracked: TrackedShape, source: SidedSource, pose: Matrix4, raycaster: Raycaster, hits: Intersection[]): void {
    if (pose.determinant() === 0) return;
    for (const hit of raycastShape(tracked.shape, pose.elements, raycaster, source.side)) {
      hits.push(toIntersection(hit, this.#mesh, source, pose.elements, raycaster.ray.direction));
    }
  }

  /** Rebuilds or refits the shape if the mesh has changed. Returns undefined if carom refuses the mesh. */
  #updateShape(source: SidedSource): TrackedShape | undefined {
    const { geometry, deformer } = source;
    if (this.#refused?.topology.matches(source) && !this.#refused.vertices.update(geometry, deformer)) return undefined;
    this.#refused = undefined;
    try {
      if (!this.#tracked?.follow(source)) {
        this.release();
        this.#tracked = shapes.take(source);
      }
      const moved = this.#tracked.readMoved();
      if (moved) this.#tracked.refit(moved);
      return this.#tracked;
    } catch (error) {
      if (!(error instanceof CaromError)) throw error;
      this.#refused = { topology: new Topology(source), vertices: new VertexState() };
      this.#refused.vertices.update(geometry, deformer);
      return undefined;
    }
  }
}
