// `Mirror.raycast`. The World's tree finds the bodies that a ray crosses, from either side. Each of those is then cast
// against as three.js would: by its layers, groups and material sides.
import { type Intersection, Matrix4, type Mesh, type Raycaster } from "three";
import { raycastAll } from "../queries/rays.js";
import { invalid } from "../runtime/error.js";
import { CREATE } from "../runtime/handle.js";
import { MeshShape } from "../shapes/mesh.js";
import type { Matrix } from "../shapes/pose.js";
import { Placed } from "../shapes/shape.js";
import { World } from "../world/world.js";
import { hasCustomRaycast } from "./accelerate.js";
import { readIndices } from "./geometry.js";
import { castAt } from "./hit.js";
import { readGroups, sideOf } from "./sides.js";
import type { StandIn } from "./stand-ins.js";
import type { TrackedShape, TriangleSource } from "./tracked-shape.js";

/** A mesh or an instance, as of the last `sync`. */
export interface Mirrored {
  object: Mesh;
  instanceId: number | undefined;
  tracked: TrackedShape;
  pose: Matrix;
  /** What its body has in place of `tracked.shape`. */
  standIn: StandIn | undefined;
}

const pose = new Matrix4();

export class MirrorRaycaster {
  /** The meshes whose bodies have other shapes, by their ids in a World of their own. It is made for the first ray. */
  #replaced: { world: World; meshes: Map<number, Mirrored> } | undefined;
  /** For meshes with several materials: shapes of their groups' triangles, by those ranges. Likewise made on use. */
  readonly #grouped = new Map<TrackedShape, Map<string, MeshShape>>();

  constructor(
    private readonly world: World,
    private readonly meshes: ReadonlyMap<number, Mirrored>,
  ) {}

  /** Call it when a mesh that has a stand-in has changed in any way. */
  dropReplaced(): void {
    this.#replaced?.world.dispose();
    this.#replaced = undefined;
  }

  /** Frees what was derived from the shapes that `isKept` rejects. */
  dropGrouped(isKept: (tracked: TrackedShape) => boolean): void {
    for (const [tracked, shapes] of this.#grouped) {
      if (isKept(tracked)) continue;
      for (const shape of shapes.values()) shape.dispose();
      this.#grouped.delete(tracked);
    }
  }

  cast(raycaster: Raycaster): Intersection[] {
    if (!raycaster?.ray || !raycaster.layers) throw invalid("raycaster", "a three.js Raycaster", raycaster);
    const { origin, direction } = raycaster.ray;
    if (direction.x === 0 && direction.y === 0 && direction.z === 0) return [];
    const limits = { minDistance: Math.max(raycaster.near, 0), maxDistance: raycaster.far };
    const crossed = new Set<Mirrored>();
    for (const { body } of raycastAll(this.world, origin, direction, limits)) {
      const mesh = this.meshes.get(body);
      if (mesh && !mesh.standIn) crossed.add(mesh);
    }
    this.#replaced ??= this.#mirrorReplaced();
    const { world, meshes } = this.#replaced;
    for (const { body } of meshes.size > 0 ? raycastAll(world, origin, direction, limits) : []) {
      crossed.add(meshes.get(body) as Mirrored);
    }
    const hits: Intersection[] = [];
    const custom = new Set<Mesh>();
    for (const mesh of crossed) {
      if (!mesh.object.layers.test(raycaster.layers)) continue;
      if (hasCustomRaycast(mesh.object)) custom.add(mesh.object);
      else this.#castAt(mesh, raycaster, hits);
    }
    for (const object of custom) object.raycast(raycaster, hits);
    return hits.sort((a, b) => a.distance - b.distance);
  }

  #mirrorReplaced(): { world: World; meshes: Map<number, Mirrored> } {
    const world = new World();
    const meshes = new Map<number, Mirrored>();
    for (const mesh of this.meshes.values()) {
      if (mesh.standIn) meshes.set(world.add(Placed[CREATE](mesh.tracked.shape, mesh.pose)), mesh);
    }
    return { world, meshes };
  }

  #castAt({ object, instanceId, tracked, pose: matrix }: Mirrored, raycaster: Raycaster, hits: Intersection[]): void {
    const { material } = object;
    const { geometry, deformer, batch } = tracked.source;
    const first = hits.length;
    pose.fromArray(matrix);
    if (!Array.isArray(material)) {
      if (material) castAt(tracked.shape, tracked.source, sideOf(material), object, pose, raycaster, hits);
    } else if (!batch) {
      const source = readGroups(geometry, material, deformer);
      castAt(this.#shapeOfGroups(tracked, source), source, source.side, object, pose, raycaster, hits);
    }
    if (instanceId === undefined) return;
    for (let i = first; i < hits.length; i++) hits[i][batch ? "batchId" : "instanceId"] = instanceId;
  }

  #shapeOfGroups(tracked: TrackedShape, { geometry, ranges }: TriangleSource): MeshShape {
    // Mostly the groups follow each other through the draw range, which gives the triangles that the body has.
    const [drawn] = tracked.source.ranges;
    const end = ranges.reduce((at, { start, end, isFlipped }) => (start === at && !isFlipped ? end : NaN), drawn.start);
    if (end === drawn.end) return tracked.shape;
    const shapes = this.#grouped.get(tracked) ?? new Map<string, MeshShape>();
    const key = JSON.stringify(ranges);
    const shape =
      shapes.get(key) ??
      new MeshShape({ positions: tracked.shape.toMeshData().positions, indices: readIndices(geometry, ranges) });
    this.#grouped.set(tracked, shapes.set(key, shape));
    return shape;
  }
}
