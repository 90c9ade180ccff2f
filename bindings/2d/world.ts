// The 2D World. What it shares with the 3D one is in shared/.
import { LIST_ENTRY_BYTES } from "../../assembly/memory/results.js";
import { BODY_ANGLE_SLOT, RESULT_BYTES } from "../../assembly/shape-2d/layout.js";
import { checkLimit, checkOptions } from "../runtime/check.js";
import { invalid } from "../runtime/error.js";
import { CREATE, STATE } from "../runtime/handle.js";
import { collectList } from "../runtime/list.js";
import { call } from "../runtime/runtime.js";
import type { Numbers } from "../runtime/types.js";
import {
  type BodyOptions,
  checkBodyOptions,
  type Filter,
  readSettings,
  STORE,
  storeOfWorld,
  useWorld,
} from "../shared/base-world.js";
import { type ImpactOptions, readImpactOptions, readSlide, type Slide } from "../shared/impact-options.js";
import { PairFinder, readMethod } from "../shared/pair-finder.js";
import { PairTracker } from "../shared/pair-tracker.js";
import { checkDistinctIds, readPoseBatch } from "../shared/pose-batch.js";
import { findImpacts } from "../shared/predict.js";
import { Shape } from "./any-shape.js";
import type { BroadPhaseMethod } from "./broad-phase.js";
import { CONTACT_LAYOUT, type Detection, type Impact, readImpact } from "./results.js";
import { type Body, Placed, type Pose, readPose, shapeOf, writeBody, writePosed } from "./shape.js";
import { Scene, writeTarget } from "./target.js";
import { WorldStore } from "./world-store.js";

/** x, y and the angle in radians. */
const POSE_WIDTH = 3;

/**
 * Many bodies, which may share shapes. It is a target for every query, and each query sees every edit at once,
 * `setTile` included. In a pair, A is the lower id.
 *
 * `detect` keeps a pair's answer until one of its bodies, or a fixed one near it, changes. After `setTile` it tests
 * again only the bodies that are near that tile, or buried in a map.
 */
export class World extends Scene {
  /** @internal */
  readonly [STORE]: WorldStore;
  declare protected readonly isFlat: true;
  readonly #pairTracker: PairTracker;
  /** The broad phase of `predict`, over the swept AABBs of the moving bodies. */
  readonly #sweptFinder: PairFinder;

  constructor(options?: { broadPhase?: BroadPhaseMethod }) {
    super();
    const method = readMethod("broadPhase", checkOptions(options, "broadPhase").broadPhase);
    this[STORE] = call((scratch) => new WorldStore(scratch, this[STATE].owned));
    this.#pairTracker = new PairTracker(this, method, CONTACT_LAYOUT);
    this.#sweptFinder = new PairFinder(this[STATE].owned, method);
  }

  /** Returns the body's id. Ids count up from 0, never reused. The world keeps using a shape that is disposed. */
  add(body: Body, options?: BodyOptions): number {
    const settings = readSettings(checkBodyOptions(options, body instanceof Placed));
    const shape = shapeOf("body", body);
    return useWorld(this, (scratch, store) => store.add(scratch, shape, writeBody(scratch, "body", body), settings));
  }

  /** The body's shape, at its pose. */
  get(id: number): Placed {
    return useWorld(this, (scratch, store) => {
      const { shape, slot } = store.member("id", id);
      const body = scratch.kernels.worldBody(store.record, slot);
      const angle = scratch.slot(body, BODY_ANGLE_SLOT);
      return Placed[CREATE](shape, [...scratch.vector(body, 0), angle, ...scratch.vector(body, 2)]);
    });
  }

  /** The whole pose, as in `shape.at`: what is left out takes its default. */
  setPose(id: number, pose: Pose): void {
    const numbers = readPose(storeOfWorld("the world", this).member("id", id).shape, "pose", pose);
    useWorld(this, (scratch, store) => {
      const { shape, slot } = store.member("id", id);
      scratch.kernels.replacePose(store.record, slot, writePosed(scratch, `body ${id}`, shape[STATE].record, numbers));
    });
  }

  /** Gives a body another shape, which must suit its pose. It keeps its id, pose, options and pairs. */
  setShape(id: number, shape: Shape): void {
    if (!(shape instanceof Shape)) throw invalid("shape", "a shape of carom/2d", shape);
    const body = shape.at(this.get(id).pose);
    useWorld(this, (scratch, store) =>
      store.setShape(scratch, store.member("id", id), shape, writeBody(scratch, "shape", body)),
    );
  }

  /** Three numbers for each id: x, y and the angle in radians. The scale stays. If one pose is bad, none changes. */
  setPoseBatch(ids: Numbers, poses: Numbers): void {
    const batch = readPoseBatch("poses", ids, poses, POSE_WIDTH);
    useWorld(this, (scratch, store) => {
      const written = store.writePoses(scratch, batch);
      scratch.kernels.setPoses(store.record, written.slots, written.poses, written.count);
    });
  }

  /** The ids of the bodies that intersect `body`, in ascending order. */
  overlapping(body: Body, options?: Filter): Int32Array<ArrayBuffer> {
    return call((scratch, kernels) => {
      const world = writeTarget(scratch, "the world", this, options);
      const address = writeBody(scratch, "body", body);
      const { entries, count } = collectList(scratch, "overlaps", (room, capacity) =>
        kernels.findOverlapping(address, world, room, capacity),
      );
      return new Int32Array(count).map((_, i) => scratch.integer(entries + i * LIST_ENTRY_BYTES)).sort();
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
    return this.#pairTracker.detect(options);
  }

  /**
   * Each pair's first impact, earliest first, if these bodies moved to `endPoses`, given as in `setPoseBatch`, and the
   * rest stood still. Time runs from 0 to 1. `limit` keeps only that many of the earliest impacts. It moves nothing.
   */
  predict(ids: Numbers, endPoses: Numbers, options?: ImpactOptions & Slide & { limit?: number }): Impact[] {
    const settings = {
      ...readImpactOptions(options),
      slide: readSlide(options),
      limit: checkLimit(checkOptions(options, "limit").limit),
    };
    const batch = readPoseBatch("endPoses", ids, endPoses, POSE_WIDTH);
    return useWorld(this, (scratch, store) => {
      const written = store.writePoses(scratch, batch);
      checkDistinctIds(batch);
      return findImpacts(scratch, store, this.#sweptFinder, written, settings, RESULT_BYTES, readImpact);
    });
  }
}
