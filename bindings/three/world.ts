// `worldFromObject`: a World that mirrors a three.js scene graph. `sync` first plans and checks every change, and only
// then applies them, so an error leaves the world as it was.
import type { Intersection, LOD, Mesh, Object3D, Raycaster } from "three";
import { MAX_COORDINATE } from "../../assembly/memory/limits.js";
import { BODY_BYTES } from "../../assembly/memory/records.js";
import { checkCallback, checkOptions } from "../runtime/check.js";
import { CaromError, describe, invalid } from "../runtime/error.js";
import { CREATE, DISPOSE, type Handle, recordOf } from "../runtime/handle.js";
import { IDENTITY } from "../runtime/matrix.js";
import { call } from "../runtime/runtime.js";
import type { Shape } from "../shapes/any-shape.js";
import { writeBody, writeBodyOfRecord } from "../shapes/body.js";
import type { Matrix } from "../shapes/pose.js";
import { Placed } from "../shapes/shape.js";
import { World } from "../world/world.js";
import { isSkinned } from "./deformation.js";
import { checkRoot } from "./geometry.js";
import { instancesOf } from "./instances.js";
import { type Mirrored, MirrorRaycaster } from "./mirror-raycaster.js";
import { type Choice, poseOf, readChoice, type StandIn, StandIns } from "./stand-ins.js";
import { type Moved, ShapeCache, type TrackedShape } from "./tracked-shape.js";

export interface WorldOptions {
  /** Whether a mesh gets a body. Every `sync` asks about each mesh, even the child of a rejected one. */
  filter?: (object: Object3D) => boolean;
  /**
   * What stands for a mesh: itself (the default), the solid hull or box round it, or a shape of yours in its frame.
   * Every `sync` asks about each mesh that `filter` accepts. A body keeps its id when the answer changes. The box is
   * along the mesh's own axes, and a hull or a box is made again when the mesh deforms. Your shape stays yours to
   * dispose of, and it is quicker to return the same one each time.
   */
  shapeOf?: (object: Object3D) => "mesh" | "hull" | "box" | Shape | undefined;
}

/**
 * A World that follows a three.js scene, from {@link worldFromObject}. `dispose()` frees the world and its shapes, but
 * none that `shapeOf` gave.
 */
export interface Mirror extends Handle {
  /** Has a body for each mesh and each instance. Bodies that you add yourself are left alone. */
  world: World;
  /**
   * Also for a body that the last `sync` removed. For a batched mesh, `instanceId` is what a hit calls `batchId`. Any
   * other id throws.
   */
  objectOf(body: number): { object: Object3D; instanceId?: number };
  /** The id of a mesh or an instance, if it has a body. */
  bodyOf(object: Object3D, instanceId?: number): number | undefined;
  /**
   * Takes in moved, skinned, morphed, added and removed objects. An object at zero scale has no body. A body keeps its
   * id for as long as it keeps its triangles.
   *
   * - It updates the world matrices first. An edit to an attribute counts once `needsUpdate` is set, and only its
   *   update ranges are refitted.
   * - A wide line, a `Wireframe` and a hidden instance of a batch have no body. An instance is morphed by its own
   *   weights from `setMorphAt`.
   * - A batch's instance keeps its body while the batch grows, shrinks or is optimised, until it gets another geometry
   *   or its geometry gets other indices. Before three.js 0.170 a batch is UNSUPPORTED, so filter it out.
   * - If a pose or a vertex is not finite or out of range, it throws an error that names the object, and the world
   *   stays as it was.
   */
  sync(): void;
  /**
   * three.js's hits on the mirrored meshes as of the last `sync`, nearest first, found through the World's tree. They
   * are on the meshes' own triangles, whatever `shapeOf` gives.
   *
   * It differs from a `Raycaster` as an accelerated one does, and morphs instances as they are drawn. It reads layers,
   * materials and a hit's attributes as they are now. A mesh with a `raycast` of its own is asked by that, if the ray
   * crosses its triangles. Bodies that you added or removed give no hits.
   */
  raycast(raycaster: Raycaster): Intersection[];
}

interface BodyEntry extends Mirrored {
  body: number;
  /** The number of the last `sync` that found this mesh or instance in the scene. */
  syncNumber: number;
}

interface ShapePlan {
  /** The new vertices, if it needs a refit. */
  moved: Moved | undefined;
  /** Its bodies that are new, or get a new pose or new vertices. */
  changed: BodyEntry[];
}

/** The changes that a `sync` is going to apply. */
interface SyncPlan {
  added: BodyEntry[];
  moved: Map<BodyEntry, Matrix>;
  /** Bodies whose old poses may not suit their new vertices or shapes. They go by way of the identity. */
  reset: Set<BodyEntry>;
  /** The bodies that have or get a stand-in, with what `shapeOf` has chosen now. */
  chosen: Map<BodyEntry, Choice>;
  /** The bodies that get another shape. Undefined is their mesh. */
  reshaped: Map<BodyEntry, StandIn | undefined>;
  standIns: StandIns;
  /** Each shape in use. */
  shapes: Map<TrackedShape, ShapePlan>;
}

function withObjectName(error: unknown, { type, name, id }: Object3D): unknown {
  if (!(error instanceof CaromError)) return error;
  return new CaromError(error.code, `in the ${type} ${name ? describe(name) : `with id ${id}`}: ${error.message}`);
}

/** Whether the old and the new poses are far from taking any vertex out of range. It reads only the vertices that move. */
function isSurelyInRange(
  tracked: TrackedShape,
  { positions, vertices = [] }: Moved,
  changed: BodyEntry[],
  plan: SyncPlan,
): boolean {
  const largestOf = (numbers: readonly number[]): number =>
    numbers.reduce((most, value) => Math.max(most, Math.abs(value)), 1);
  const { min, max } = tracked.shape.bounds;
  const reach = largestOf([
    ...min,
    ...max,
    ...vertices.flatMap((vertex) => [0, 1, 2].map((axis) => positions[3 * vertex + axis])),
  ]);
  // A posed coordinate is a sum of four terms.
  const isSafe = (pose: Matrix): boolean => 8 * reach * largestOf(pose) < MAX_COORDINATE;
  return changed.every((entry) => entry.body >= 0 && isSafe(entry.pose) && isSafe(plan.moved.get(entry) ?? entry.pose));
}

/** Checks a shape's new vertices and its bodies' poses, as the refit and the world will when the plan is applied. */
function checkShapePlan(tracked: TrackedShape, { moved, changed }: ShapePlan, plan: SyncPlan): void {
  if (changed.length === 0) return;
  if (moved?.vertices) {
    if (isSurelyInRange(tracked, moved, changed, plan)) return;
    Object.assign(moved, { positions: tracked.readAll(), vertices: undefined });
  }
  const positions = moved?.positions;
  let [current] = changed;
  try {
    call((scratch) => {
      const record = tracked.recordWith(scratch, positions);
      const body = scratch.reserve(BODY_BYTES);
      for (current of changed) {
        const pose = plan.moved.get(current);
        // The world checks the least size only of a body that it adds.
        writeBodyOfRecord(scratch, "its geometry", record, pose ?? current.pose, current.body >= 0, body);
        if (!pose || !positions) continue;
        // A body's record starts with its pose.
        scratch.heap.f64.set(current.pose, body >>> 3);
        if (scratch.kernels.coordinateBoundOf(body) > MAX_COORDINATE) plan.reset.add(current);
      }
    });
  } catch (error) {
    throw withObjectName(error, current.object);
  }
}

/** Wide lines and wireframes are Meshes, but a shader places their triangles on the screen. */
function isSurface(object: Object3D): object is Mesh {
  return (object as Mesh).isMesh && !("isLineSegments2" in object || "isWireframe" in object);
}

/** The levels of an LOD stand for one thing, so only the finest that has an accepted mesh counts. */
function collectMeshes(object: Object3D, filter: ((object: Object3D) => boolean) | undefined, meshes: Mesh[]): void {
  if (isSurface(object) && (!filter || filter(object))) meshes.push(object);
  let { children } = object;
  if ((object as LOD).isLOD) {
    // `addLevel` sorts the levels, but their distances can be edited.
    const levels = [...(object as LOD).levels].sort((a, b) => a.distance - b.distance).map((level) => level.object);
    const { length } = meshes;
    for (const level of levels)
      if (meshes.length === length && level.parent === object) collectMeshes(level, filter, meshes);
    children = children.filter((child) => !levels.includes(child));
  }
  for (const child of children) collectMeshes(child, filter, meshes);
}

/** Also brings the world matrices of the meshes and their bones up to date. */
function findMeshes(root: Object3D, filter?: (object: Object3D) => boolean): Mesh[] {
  const meshes: Mesh[] = [];
  root.updateWorldMatrix(true, false);
  // Unlike `updateWorldMatrix`, this brings a skinned mesh's bind matrix up to date.
  root.updateMatrixWorld(true);
  collectMeshes(root, filter, meshes);
  // Bones can lie outside the root.
  for (const { bones } of new Set(meshes.filter(isSkinned).map(({ skeleton }) => skeleton))) {
    for (const bone of bones) bone?.updateWorldMatrix(true, false);
  }
  return meshes;
}

class SceneMirror {
  readonly world = new World();
  readonly #shapes = new ShapeCache();
  readonly #byBody = new Map<number, BodyEntry>();
  readonly #byObject = new Map<Object3D, Map<number | undefined, BodyEntry>>();
  /** The bodies that the last `sync` removed, which `World.detect` still names in the pairs that have ended. */
  readonly #removed = new Map<number, Pick<BodyEntry, "object" | "instanceId">>();
  readonly #raycaster = new MirrorRaycaster(this.world, this.#byBody);
  #standIns = new StandIns();
  #syncNumber = 0;

  constructor(
    private readonly listMeshes: () => Mesh[],
    private readonly shapeOf: WorldOptions["shapeOf"],
  ) {}

  raycast(raycaster: Raycaster): Intersection[] {
    recordOf("the world", this.world);
    return this.#raycaster.cast(raycaster);
  }

  objectOf(body: number): { object: Object3D; instanceId?: number } {
    recordOf("the world", this.world);
    const entry = this.#byBody.get(body) ?? this.#removed.get(body);
    if (!entry) throw invalid("body", "the id of a body that stands for an object", body);
    const { object, instanceId } = entry;
    return instanceId === undefined ? { object } : { object, instanceId };
  }

  bodyOf(object: Object3D, instanceId?: number): number | undefined {
    recordOf("the world", this.world);
    return this.#byObject.get(object)?.get(instanceId)?.body;
  }

  sync(): void {
    // The caller may have removed bodies.
    const present = new Set(this.world.ids());
    const plan: SyncPlan = {
      added: [],
      moved: new Map(),
      reset: new Set(),
      chosen: new Map(),
      reshaped: new Map(),
      standIns: new StandIns(),
      shapes: new Map(),
    };
    this.#syncNumber++;
    try {
      for (const mesh of this.listMeshes()) this.#planMesh(mesh, present, plan);
      for (const [tracked, shapePlan] of plan.shapes) checkShapePlan(tracked, shapePlan, plan);
      for (const [entry, choice] of plan.chosen) this.#planStandIn(entry, choice, plan);
    } catch (error) {
      plan.standIns.dispose(this.#standIns);
      for (const { tracked } of plan.added) this.#shapes.release(tracked);
      throw error;
    }
    this.#removed.clear();
    for (const entry of this.#byBody.values()) {
      if (entry.syncNumber !== this.#syncNumber) this.#remove(entry, present.has(entry.body));
    }
    if (plan.reset.size > 0) this.#setPoses([...plan.reset], () => IDENTITY);
    for (const [tracked, { moved }] of plan.shapes) if (moved) tracked.refit(moved);
    for (const [entry, standIn] of plan.reshaped) {
      entry.standIn = standIn;
      if (entry.body >= 0) this.world.setShape(entry.body, standIn?.shape ?? entry.tracked.shape);
    }
    for (const entry of plan.added) this.#add(entry);
    for (const [entry, pose] of plan.moved) entry.pose = pose;
    this.#setPoses([...plan.moved.keys()], ({ standIn, pose }) => poseOf(standIn, pose));
    this.#standIns.dispose(plan.standIns);
    this.#standIns = plan.standIns;
    this.#raycaster.dropGrouped((tracked) => plan.shapes.has(tracked) && !plan.shapes.get(tracked)?.moved);
    const hasChanged = (entry: BodyEntry): boolean => plan.reshaped.has(entry) || plan.moved.has(entry);
    if ([...plan.chosen.keys()].some(hasChanged)) this.#raycaster.dropReplaced();
  }

  dispose(): void {
    this.world.dispose();
    this.#raycaster.dropReplaced();
    this.#raycaster.dropGrouped(() => false);
    this.#standIns.dispose();
    for (const { tracked } of this.#byBody.values()) this.#shapes.release(tracked);
    for (const map of [this.#byBody, this.#byObject, this.#removed]) map.clear();
  }

  /** Adds a mesh's changes to the plan. It checks the geometry and the matrices, and does not touch the world. */
  #planMesh(object: Mesh, present: Set<number>, plan: SyncPlan): void {
    const entries = this.#byObject.get(object);
    try {
      const choice = readChoice(object, this.shapeOf);
      for (const { instanceId, source, pose } of instancesOf(object)) {
        let entry = entries?.get(instanceId);
        if (entry && present.has(entry.body) && entry.tracked.follow(source)) {
          entry.syncNumber = this.#syncNumber;
          if (entry.pose.some((number, i) => number !== pose[i])) plan.moved.set(entry, pose);
        } else {
          const tracked = this.#shapes.take(source);
          entry = { object, instanceId, tracked, pose, standIn: undefined, body: -1, syncNumber: this.#syncNumber };
          plan.added.push(entry);
        }
        const shapePlan = plan.shapes.get(entry.tracked) ?? { moved: entry.tracked.readMoved(), changed: [] };
        plan.shapes.set(entry.tracked, shapePlan);
        if (choice || entry.standIn) plan.chosen.set(entry, choice);
        if (shapePlan.moved || entry.body < 0 || plan.moved.has(entry)) shapePlan.changed.push(entry);
      }
    } catch (error) {
      throw withObjectName(error, object);
    }
  }

  /** Makes a body's stand-in, and checks it as the world will. */
  #planStandIn(entry: BodyEntry, choice: Choice, plan: SyncPlan): void {
    const { tracked, pose, body } = entry;
    try {
      const standIn = plan.standIns.get(choice, tracked, Boolean(plan.shapes.get(tracked)?.moved), this.#standIns);
      const isReshaped = standIn?.shape !== entry.standIn?.shape;
      if (!isReshaped && !plan.moved.has(entry)) return;
      const shape = standIn?.shape ?? tracked.shape;
      const placed = shape.at(poseOf(standIn, plan.moved.get(entry) ?? pose));
      call((scratch) => writeBody(scratch, "its shape", placed));
      if (!isReshaped) return;
      plan.reshaped.set(entry, standIn);
      if (body < 0) return;
      call((scratch) => writeBody(scratch, "its shape", shape));
      plan.reset.add(entry);
      if (!plan.moved.has(entry)) plan.moved.set(entry, pose);
    } catch (error) {
      throw withObjectName(error, entry.object);
    }
  }

  #add(entry: BodyEntry): void {
    const { object, instanceId, tracked, pose, standIn } = entry;
    entry.body = this.world.add(Placed[CREATE](standIn?.shape ?? tracked.shape, poseOf(standIn, pose)));
    this.#byBody.set(entry.body, entry);
    this.#byObject.set(object, (this.#byObject.get(object) ?? new Map()).set(instanceId, entry));
  }

  #remove({ object, instanceId, tracked, standIn, body }: BodyEntry, isPresent: boolean): void {
    if (standIn) this.#raycaster.dropReplaced();
    if (isPresent) this.world.remove(body);
    this.#shapes.release(tracked);
    this.#byBody.delete(body);
    this.#removed.set(body, { object, instanceId });
    const entries = this.#byObject.get(object);
    entries?.delete(instanceId);
    if (entries?.size === 0) this.#byObject.delete(object);
  }

  #setPoses(entries: BodyEntry[], poseOfBody: (entry: BodyEntry) => Matrix): void {
    const ids = new Int32Array(entries.length);
    const matrices = new Float64Array(16 * entries.length);
    for (let i = 0; i < entries.length; i++) {
      ids[i] = entries[i].body;
      matrices.set(poseOfBody(entries[i]), 16 * i);
    }
    this.world.setPoseBatch(ids, matrices);
  }
}

/**
 * A World with a body for each mesh and each instance under `root`, as it is posed, skinned and morphed now. Meshes
 * with one geometry share a shape. Of an LOD, only the finest level that has an accepted mesh counts.
 */
export function worldFromObject(root: Object3D, options?: WorldOptions): Mirror {
  checkRoot(root);
  const { filter, shapeOf } = checkOptions(options, "filter shapeOf");
  checkCallback("filter", filter);
  checkCallback("shapeOf", shapeOf);
  const mirror = new SceneMirror(() => findMeshes(root, filter), shapeOf);
  const dispose = (): void => mirror.dispose();
  try {
    mirror.sync();
  } catch (error) {
    dispose();
    throw error;
  }
  return {
    world: mirror.world,
    objectOf: (body) => mirror.objectOf(body),
    bodyOf: (object, instanceId) => mirror.bodyOf(object, instanceId),
    sync: () => mirror.sync(),
    raycast: (raycaster) => mirror.raycast(raycaster),
    dispose,
    [DISPOSE]: dispose,
  };
}
