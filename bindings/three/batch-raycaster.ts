// Casts a three.js Raycaster's ray against a BatchedMesh: a tree over its instances, and a BVH for each geometry.
import { type BatchedMesh, type Intersection, Matrix4, type Raycaster, type Texture } from "three";
import { CaromError } from "../runtime/error.js";
import { BoundingSphere } from "./bounding-sphere.js";
import { type Attribute, versionOf } from "./geometry.js";
import { castAt } from "./hit.js";
import { type Bounds, InstanceTree, watchEdits } from "./instance-tree.js";
import { batchedSource, geometryIdAt } from "./instances.js";
import { sideOf } from "./sides.js";
import { ShapeCache, type TrackedShape } from "./tracked-shape.js";

const EDITS = ["setGeometryAt", "setMatrixAt", "addInstance", "deleteInstance", "setGeometryIdAt"];

const shapes = new ShapeCache();
const worldSphere = new BoundingSphere();
const pose = new Matrix4();

/** One of a batch's geometries. */
interface Entry {
  /** Undefined if carom refuses it, as for a NaN vertex. */
  tracked: TrackedShape | undefined;
  bounds: Bounds;
  sphere: BoundingSphere;
  /** The value of `#edition` for which it is up to date. */
  edition: number;
}

/** The counter of a batch's matrices. It is private, and only tells of edits that went past the batch's methods. */
const matrixVersionOf = (batch: object): number | undefined =>
  (batch as { _matricesTexture?: Texture })._matricesTexture?.version;

/** Versions only go up, so their sum changes if either does. */
const geometryVersionOf = ({ geometry }: BatchedMesh): number =>
  versionOf(geometry.index) + versionOf(geometry.attributes.position);

export class BatchRaycaster {
  readonly #batch: BatchedMesh;
  readonly #instances: InstanceTree;
  readonly #stopWatching: () => void;
  readonly #entries = new Map<number, Entry>();
  /** For each instance its geometry's id, or -1. To ask the batch about an id that is not in use costs an exception. */
  #geometryIds: number[] = [];
  /** Goes up whenever the batch's vertices or indices have changed, other than by `setGeometryAt`. */
  #edition = 0;
  #position: Attribute | undefined;
  #geometryVersion = NaN;
  #matrixVersion: number | undefined;
  #instanceCount = 0;

  constructor(batch: BatchedMesh) {
    this.#batch = batch;
    this.#instances = new InstanceTree(batch, (id) => this.#entryOf(id)?.bounds);
    this.#stopWatching = watchEdits(
      batch,
      EDITS,
      (id, name) => this.#noteEdit(id, name),
      () => this.#follow(),
    );
    this.#follow();
    for (let id = 0; id < this.#geometryIds.length; id++) this.#entryOf(id);
    this.#instances.catchUp(this.#geometryIds.length);
  }

  release(): void {
    this.#stopWatching();
    this.#instances.clear();
    for (const id of this.#entries.keys()) this.#drop(id);
  }

  /** Returns false, with no hit added, if the caller has to fall back on three.js's `raycast`. */
  cast(raycaster: Raycaster, hits: Intersection[]): boolean {
    const batch = this.#batch;
    const { material, matrixWorld } = batch;
    if (!material || Array.isArray(material)) return false;
    const { length } = hits;
    let isRefused = false;
    try {
      this.#follow();
      this.#instances.forEachNear(raycaster, this.#geometryIds.length, (id) => {
        const entry = this.#entryOf(id);
        if (!entry || !batch.getVisibleAt(id)) return;
        batch.getMatrixAt(id, pose).premultiply(matrixWorld);
        worldSphere.setTransformed(entry.sphere, pose.elements, 0);
        if (worldSphere.isMissedBy(raycaster.ray, raycaster.near, raycaster.far)) return;
        const { tracked } = entry;
        const first = hits.length;
        if (tracked) castAt(tracked.shape, tracked.source, sideOf(material), batch, pose, raycaster, hits);
        else isRefused = true;
        for (let i = first; i < hits.length; i++) hits[i].batchId = id;
      });
    } catch (error) {
      if (!(error instanceof CaromError)) throw error;
      isRefused = true;
    }
    if (isRefused) hits.length = length;
    return !isRefused;
  }

  /** `#follow` has run before the edit, so the versions have gone up for it alone. */
  #noteEdit(id: number, method: string): void {
    const batch = this.#batch;
    this.#matrixVersion = matrixVersionOf(batch);
    this.#geometryVersion = geometryVersionOf(batch);
    this.#instanceCount = batch.instanceCount;
    if (method === "setGeometryAt") {
      const entry = this.#entries.get(id);
      if (!entry) return;
      entry.edition = -1;
      this.#instances.edited();
    } else {
      while (this.#geometryIds.length <= id) this.#geometryIds.push(-1);
      this.#geometryIds[id] = method === "deleteInstance" ? -1 : geometryIdAt(batch, id);
      this.#instances.edited(id);
    }
  }

  /** Takes in what has changed other than by `EDITS`. */
  #follow(): void {
    const batch = this.#batch;
    const { attributes } = batch.geometry;
    const version = geometryVersionOf(batch);
    const isReshaped = attributes.position !== this.#position || version !== this.#geometryVersion;
    const isReplaced = attributes.position !== this.#position || batch.instanceCount !== this.#instanceCount;
    if (isReplaced) {
      this.#geometryIds = [];
      this.#instanceCount = batch.instanceCount;
      for (let id = 0, left = batch.instanceCount; left > 0 && id < batch.maxInstanceCount; id++) {
        this.#geometryIds.push(geometryIdAt(batch, id));
        if (this.#geometryIds[id] >= 0) left--;
      }
    }
    if (isReshaped) {
      this.#edition++;
      const used = new Set(this.#geometryIds);
      for (const id of this.#entries.keys()) if (!used.has(id)) this.#drop(id);
    }
    if (isReshaped || isReplaced || matrixVersionOf(batch) !== this.#matrixVersion) this.#instances.edited();
    this.#position = attributes.position;
    this.#geometryVersion = version;
    this.#matrixVersion = matrixVersionOf(batch);
  }

  #drop(geometryId: number): void {
    const tracked = this.#entries.get(geometryId)?.tracked;
    if (tracked) shapes.release(tracked);
    this.#entries.delete(geometryId);
  }

  /** An instance's geometry, brought up to date. Undefined for an id that is not in use. */
  #entryOf(id: number): Entry | undefined {
    const geometryId = this.#geometryIds[id] ?? -1;
    const entry = this.#entries.get(geometryId);
    if (geometryId < 0 || entry?.edition === this.#edition) return entry;
    const source = batchedSource(this.#batch, geometryId);
    let tracked = entry?.tracked;
    try {
      if (!tracked?.follow(source)) {
        this.#drop(geometryId);
        tracked = undefined;
        tracked = shapes.take(source);
      }
      tracked.catchUp();
    } catch (error) {
      if (!(error instanceof CaromError)) throw error;
      if (tracked) shapes.release(tracked);
      tracked = undefined;
    }
    // With bounds of NaN, no instance of the geometry is culled.
    const bounds: Bounds = tracked?.shape.bounds ?? { min: [NaN, NaN, NaN], max: [NaN, NaN, NaN] };
    const [x, y, z] = bounds.min.map((low, axis) => 0.5 * (low + bounds.max[axis]));
    const radius = 0.5 * Math.hypot(...bounds.max.map((high, axis) => high - bounds.min[axis]));
    const updated = { tracked, bounds, sphere: new BoundingSphere().set(x, y, z, radius), edition: this.#edition };
    this.#entries.set(geometryId, updated);
    return updated;
  }
}
