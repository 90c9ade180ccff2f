// A Raycaster's ray against one mesh.
import { type InstancedMesh, type Intersection, Matrix4, type Mesh, type Raycaster, type SkinnedMesh } from "three";
import { raycast, raycastAll } from "../queries/rays.js";
import { CaromError } from "../runtime/error.js";
import { misses, moveBall, newBall, setBall, stretchOf } from "./ball.js";
import { isDeformed, Stamp } from "./deformation.js";
import { describeHit } from "./hit.js";
import { readSides, type SidedSource } from "./sides.js";
import { type Surface, Surfaces, Topology } from "./surface.js";

const surfaces = new Surfaces();
const localBall = newBall();
const movedBall = newBall();
const instancePose = new Matrix4();

/** What refits or has many instances is first tested against the sphere that three.js keeps for it, as three.js does. */
function missesKeptSphere(mesh: Mesh, raycaster: Raycaster, stretch: number): boolean {
  const hasOwn = (mesh as InstancedMesh).isInstancedMesh || (mesh as SkinnedMesh).isSkinnedMesh;
  if (!hasOwn && !isDeformed(mesh)) return false;
  const keeper = hasOwn ? (mesh as InstancedMesh | SkinnedMesh) : mesh.geometry;
  if (keeper.boundingSphere === null) keeper.computeBoundingSphere();
  const { center, radius } = keeper.boundingSphere as NonNullable<typeof keeper.boundingSphere>;
  setBall(localBall, center.x, center.y, center.z, radius);
  return misses(raycaster, moveBall(localBall, mesh.matrixWorld.elements, 0, stretch, movedBall));
}

export class Caster {
  readonly #mesh: Mesh;
  #surface: Surface | undefined;
  /** What carom has refused, such as a NaN vertex. It is not tried again until it changes. */
  #refused: { topology: Topology; stamp: Stamp } | undefined;

  constructor(mesh: Mesh) {
    this.#mesh = mesh;
    if (mesh.material) this.#follow(readSides(mesh));
  }

  release(): void {
    if (this.#surface) surfaces.release(this.#surface);
    this.#surface = undefined;
  }

  /** Returns false, with no hit added, if three.js has to answer. */
  cast(raycaster: Raycaster, hits: Intersection[]): boolean {
    const mesh = this.#mesh;
    if (!mesh.material) return false;
    const stretch = stretchOf(mesh.matrixWorld.elements, 0);
    if (missesKeptSphere(mesh, raycaster, stretch)) return true;
    const source = readSides(mesh);
    const surface = this.#follow(source);
    if (!surface) return false;
    const { ball } = surface;
    setBall(localBall, ball[0], ball[1], ball[2], ball[3]);
    const { length } = hits;
    try {
      if ((mesh as InstancedMesh).isInstancedMesh) this.#castInstances(surface, source, raycaster, stretch, hits);
      else if (!misses(raycaster, moveBall(localBall, mesh.matrixWorld.elements, 0, stretch, movedBall))) {
        this.#castAt(surface, source, mesh.matrixWorld, raycaster, hits);
      }
      return true;
    } catch (error) {
      if (!(error instanceof CaromError)) throw error;
      hits.length = length;
      return false;
    }
  }

  /** The matrices are read afresh for each ray, so an edit counts even without `needsUpdate`. */
  #castInstances(
    surface: Surface,
    source: SidedSource,
    raycaster: Raycaster,
    stretch: number,
    hits: Intersection[],
  ): void {
    const { count, instanceMatrix, matrixWorld } = this.#mesh as InstancedMesh;
    const { array } = instanceMatrix;
    for (let id = 0, end = Math.min(count, instanceMatrix.count); id < end; id++) {
      moveBall(localBall, array, 16 * id, stretchOf(array, 16 * id), movedBall);
      if (misses(raycaster, moveBall(movedBall, matrixWorld.elements, 0, stretch, movedBall))) continue;
      const first = hits.length;
      this.#castAt(surface, source, instancePose.fromArray(array, 16 * id).premultiply(matrixWorld), raycaster, hits);
      for (let i = first; i < hits.length; i++) hits[i].instanceId = id;
    }
  }

  #castAt(surface: Surface, source: SidedSource, pose: Matrix4, raycaster: Raycaster, hits: Intersection[]): void {
    if (pose.determinant() === 0) return;
    const { origin, direction } = raycaster.ray;
    const body = surface.shape.at(pose.elements);
    const options = { minDistance: Math.max(raycaster.near, 0), maxDistance: raycaster.far, side: source.side };
    const found = (raycaster as { firstHitOnly?: boolean }).firstHitOnly
      ? [raycast(body, origin, direction, options)]
      : raycastAll(body, origin, direction, options);
    for (const hit of found) if (hit) hits.push(describeHit(hit, this.#mesh, source, pose.elements, direction));
  }

  /** The surface, brought up to date. */
  #follow(source: SidedSource): Surface | undefined {
    const { geometry, deformer } = source;
    if (this.#refused?.topology.matches(source) && !this.#refused.stamp.renew(geometry, deformer)) return undefined;
    this.#refused = undefined;
    try {
      if (!this.#surface?.matches(source)) {
        this.release();
        this.#surface = surfaces.take(source);
      }
      const moved = this.#surface.readMoved();
      if (moved) this.#surface.refit(moved);
      return this.#surface;
    } catch (error) {
      if (!(error instanceof CaromError)) throw error;
      this.#refused = { topology: new Topology(source), stamp: new Stamp() };
      this.#refused.stamp.renew(geometry, deformer);
      return undefined;
    }
  }
}
