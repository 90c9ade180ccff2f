// The public 3D World. What it has in common with the 2D one is in BaseWorld.
import { LIST_ENTRY_BYTES, REPORT_SLOTS } from "../../assembly/memory/results.js";
import type { Clash, ClashOptions } from "../queries/clash.js";
import { type Impact, readImpact } from "../queries/impacts.js";
import { checkPair, Scene, writeTarget } from "../queries/target.js";
import { WorldStore } from "../queries/world-store.js";
import { checkLimit, checkOptions } from "../runtime/check.js";
import { invalid } from "../runtime/error.js";
import { CREATE, STATE } from "../runtime/handle.js";
import { collectList } from "../runtime/list.js";
import { call } from "../runtime/runtime.js";
import type { Numbers } from "../runtime/types.js";
import { Shape } from "../shapes/any-shape.js";
import { shapeOf, writeBody } from "../shapes/body.js";
import { prepareHull } from "../shapes/mesh-hull.js";
import { checkUniformScale, type Pose, readPose } from "../shapes/pose.js";
import { type Body, Placed, TRAITS } from "../shapes/shape.js";
import { prepareVolumes } from "../shapes/volumes.js";
import {
  type BodyOptions,
  checkBodyOptions,
  type Filter,
  readSettings,
  STORE,
  useWorld,
} from "../shared/base-world.js";
import { type ImpactOptions, readImpactOptions, readSlide, type Slide } from "../shared/impact-options.js";
import { type BroadPhaseMethod, PairFinder, readMethod } from "../shared/pair-finder.js";
import { PairTracker } from "../shared/pair-tracker.js";
import { readPoseBatch } from "../shared/pose-batch.js";
import { findImpacts } from "../shared/predict.js";
import { type Between, findClashes, readWorldClashOptions } from "./clashes.js";
import {
  type FirstIntersection,
  findFirstIntersection,
  type PoseGaps,
  planDistances,
  planFirst,
  planIntersects,
  testConfigurations,
} from "./configurations.js";
import { CONTACT_LAYOUT, type Detection } from "./contact-layout.js";
import { writePoseBatch, writeRigidPoses } from "./pose-batch.js";

/**
 * A set of bodies, which may share shapes. It can be the target of a query, and queries see every edit at once, a
 * mesh's `update` included. In a pair, A is the body with the lower id.
 *
 * An unknown or removed id is INVALID_INPUT. So is an id that is listed twice for `predict` or a configuration, a
 * configuration with no ids, and an end in `predict` that changes a body's scale or shear.
 *
 * A `detect` that throws does not change the pairs that the next is compared with. Each call passes once over the pairs
 * whose AABBs meet, but measures only those that an edit can have changed, and setting a body's present pose is no
 * edit. After a local edit of a shape, such as `setHeights`, `setVoxel` or `update` with `vertices`, those are the
 * bodies near the edit. If the shape's bounds have changed, or a height field is part of a compound, they are all that
 * are near the shape.
 */
export class World extends Scene {
  /** @internal */
  declare readonly [STORE]: WorldStore;
  declare protected readonly isWorld: true;
  readonly #pairTracker: PairTracker;
  /** The broad phase of `predict`, over the swept AABBs of the moving bodies. */
  readonly #sweptFinder: PairFinder;
  #detections = 0;

  constructor(options?: { broadPhase?: BroadPhaseMethod }) {
    super();
    const method = readMethod("broadPhase", checkOptions(options, "broadPhase").broadPhase);
    const { owned } = this[STATE];
    this[STORE] = call((scratch) => new WorldStore(scratch, owned));
    this.#pairTracker = new PairTracker(this, method, CONTACT_LAYOUT);
    this.#sweptFinder = new PairFinder(owned, method);
  }

  /** Adds a body and returns its id. Ids count up from 0 and are never reused. A disposed shape is kept alive. */
  add(body: Body, options?: BodyOptions): number {
    const settings = readSettings(checkBodyOptions(options, body instanceof Placed));
    return useWorld(this, (scratch, store) => {
      const address = writeBody(scratch, "body", body);
      return store.add(scratch, shapeOf(body), address, settings);
    });
  }

  /** The body's shape, at its pose. */
  get(id: number): Placed {
    return useWorld(this, (scratch, store) => {
      const { shape, slot } = store.member("id", id);
      const body = scratch.kernels.worldBody(store.record, slot) >>> 0;
      return Placed[CREATE](shape, Array.from(scratch.view(Float64Array, body, 16)));
    });
  }

  /** Moves a body. The next query sees it there. */
  setPose(id: number, pose: Pose): void {
    const matrix = readPose("pose", pose);
    useWorld(this, (scratch, store) => {
      if (store.member("id", id).shape[TRAITS].needsUniformScale) checkUniformScale("pose", matrix);
      const { slots, poses } = writePoseBatch(scratch, store, { name: "pose", ids: [id], numbers: matrix });
      scratch.kernels.setPoses(store.record, slots, poses, 1);
    });
  }

  /** Gives a body another shape, which must suit its pose. It keeps its id, pose, options and pairs. */
  setShape(id: number, shape: Shape): void {
    if (!(shape instanceof Shape)) throw invalid("shape", "a shape in three dimensions, without a pose", shape);
    const matrix = this.get(id)[STATE];
    if (shape[TRAITS].needsUniformScale) checkUniformScale(`the pose of body ${id}`, matrix);
    useWorld(this, (scratch, store) => {
      const body = writeBody(scratch, "shape", Placed[CREATE](shape, matrix));
      store.setShape(scratch, store.member("id", id), shape, body);
    });
  }

  /** Moves many bodies: a column-major matrix of 16 numbers for each id. If one pose is invalid, none changes. */
  setPoseBatch(ids: Numbers, matrices: Numbers): void {
    const batch = readPoseBatch("matrices", ids, matrices, 16);
    useWorld(this, (scratch, store) => {
      const { slots, poses, count } = writePoseBatch(scratch, store, batch);
      scratch.kernels.setPoses(store.record, slots, poses, count);
    });
  }

  /** The ids of the bodies that intersect `body`, in ascending order. */
  overlapping(body: Body, options?: Filter): Int32Array<ArrayBuffer> {
    checkPair(body, this, options);
    return call((scratch, kernels) => {
      const world = writeTarget(scratch, "the world", this, options);
      const address = writeBody(scratch, "body", body);
      const found = collectList(scratch, "overlaps", (entries, capacity) =>
        kernels.findOverlapping(address, world, entries, capacity),
      );
      const space = scratch.reserve(found.count * LIST_ENTRY_BYTES);
      const count = kernels.sortPairs(found.entries, found.count, space);
      kernels.writeIds(found.entries, count, space);
      return scratch.view(Int32Array, space, count).slice() as Int32Array<ArrayBuffer>;
    });
  }

  /** The pairs with a gap of at most `margin`, and the changes since the last call. A removed body's pairs end. */
  detect(options: { margin?: number; include?: readonly "contacts"[]; out: Required<Detection> }): Required<Detection>;
  /** As above. The result has `contacts` if `include` asks for them, or if `out` has them. */
  detect<Field extends "contacts" = never>(options?: {
    margin?: number;
    include?: readonly Field[];
    /** An earlier result, to fill again. Its arrays grow when they must. */
    out?: Detection;
  }): Detection & Required<Pick<Detection, NoInfer<Field>>>;
  detect(options?: { margin?: number; include?: readonly "contacts"[]; out?: Detection }): Detection {
    return this.#pairTracker.detect(options, (scratch) => {
      const store = this[STORE];
      store.checkHalfSpacePairs(() => true);
      store.prepareStores(prepareVolumes, (mesh) => prepareVolumes(scratch, [mesh], [mesh]));
      // Each call counts for one mesh, so it builds at most one hull, and a world of very many meshes builds few.
      if (store.stores.length > 0) prepareHull(store.stores[this.#detections++ % store.stores.length], 1);
    });
  }

  /**
   * For each configuration, 1 if `detect` would find a pair with a listed body in it, if those bodies stood so. A
   * configuration is a column-major matrix of 16 numbers for each of `ids`. It moves nothing. Every matrix is checked,
   * here and by `firstIntersection` and `distanceBatch`, also after the first hit. A bad one is named by its index, and
   * `out` is left as it was.
   */
  intersectsBatch(
    ids: Numbers,
    matrices: Numbers,
    options?: { margin?: number; out?: Uint8Array },
  ): Uint8Array<ArrayBuffer> {
    return testConfigurations(this, planIntersects(ids, matrices, options));
  }

  /** The first configuration for which `intersectsBatch` gives 1, and its lowest pair. It tests none after that. */
  firstIntersection(ids: Numbers, matrices: Numbers, options?: { margin?: number }): FirstIntersection {
    return findFirstIntersection(this, planFirst(ids, matrices, options));
  }

  /**
   * For each configuration, the nearest of the pairs that `intersectsBatch` tests. Ties go to the lowest pair. Its
   * numbers are those that `distance` gives.
   */
  distanceBatch(ids: Numbers, matrices: Numbers, options?: { maxDistance?: number; out?: PoseGaps }): PoseGaps {
    return testConfigurations(this, planDistances(ids, matrices, options));
  }

  /**
   * Each pair's first impact, earliest first, if the bodies `ids` moved rigidly to `endMatrices` over time 0 to 1 and
   * the rest stood still. It moves nothing. `limit` keeps only the earliest impacts.
   */
  predict(ids: Numbers, endMatrices: Numbers, options?: ImpactOptions & Slide & { limit?: number }): Impact[] {
    const settings = {
      ...readImpactOptions(options),
      slide: readSlide(options),
      limit: checkLimit(checkOptions(options, "limit").limit),
    };
    const batch = readPoseBatch("endMatrices", ids, endMatrices, 16);
    return useWorld(this, (scratch, store) => {
      const written = writeRigidPoses(scratch, store, batch);
      store.checkHalfSpacePairs(({ id }) => batch.ids.includes(id));
      store.prepareStores(prepareVolumes, (mesh) => prepareVolumes(scratch, [mesh], [mesh]));
      return findImpacts(scratch, store, this.#sweptFinder, written, settings, 8 * REPORT_SLOTS, readImpact);
    });
  }

  /** `clash` for every pair that is not "apart", sorted by id. It honours groups and `ignorePair`, not `fixed`. */
  clashes(options?: ClashOptions & Between): (Clash & { a: number; b: number })[] {
    const settings = readWorldClashOptions(options);
    return useWorld(this, (scratch, store) => findClashes(scratch, store, settings));
  }
}
