import { LIST_ENTRY_BYTES } from "../../assembly/memory/layout.js";
import { type Clash, type ClashOptions, readClashOptions } from "../queries/clash.js";
import { type Impact, type ImpactOptions, readImpactOptions, readSlide, type Slide } from "../queries/impacts.js";
import { checkBits, checkFlag, checkInclude, checkLength, checkLimit, checkOptions } from "../runtime/check.js";
import { CaromError } from "../runtime/error.js";
import { STATE } from "../runtime/handle.js";
import { collect } from "../runtime/list.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Numbers } from "../runtime/types.js";
import { readChangesOut } from "../scene/pair-changes.js";
import { type BroadPhaseMethod, PairFinder, readMethod } from "../scene/pair-finder.js";
import { checkPair, type Filter, Scene, STORE, storeOfWorld, writeTarget } from "../scene/target.js";
import { type Settings, WorldStore } from "../scene/world-store.js";
import { shapeOf, writeBody } from "../shapes/body.js";
import { checkEvenScale, type Pose, readPose } from "../shapes/pose.js";
import { type Body, Placed, TRAITS } from "../shapes/shape.js";
import { findClashes } from "./clashes.js";
import { type Detection, Detector, readContactsOut } from "./detector.js";
import { readPoseBatch, writePoseBatch } from "./poses.js";
import { predict } from "./predict.js";

export interface BodyOptions {
  /** Two bodies are tested if each one's group has a bit of the other's mask. The default is 1. */
  group?: number;
  /** The default is all 32 bits. */
  mask?: number;
  /** `detect` and `predict` skip a pair of fixed bodies. A fixed body can still be moved. */
  fixed?: boolean;
}

const DEFAULTS: Settings = { group: 1, mask: -1, fixed: false };

function readSettings({ group, mask, fixed }: BodyOptions, old: Settings): Settings {
  return {
    group: checkBits("group", group, old.group),
    mask: checkBits("mask", mask, old.mask),
    fixed: checkFlag("fixed", fixed, old.fixed),
  };
}

/**
 * Many bodies, which may share shapes. It is a target for every query, and each sees every edit at once, a mesh's
 * `update` included. In a pair, A is the lower id.
 */
export class World extends Scene {
  /** @internal */
  readonly [STORE]: WorldStore;
  protected readonly isWorld = true;
  readonly #detector: Detector;
  /** Among the bodies that move, in a prediction. */
  readonly #sweptFinder: PairFinder;

  constructor(options?: { broadPhase?: BroadPhaseMethod }) {
    super();
    const method = readMethod("broadPhase", checkOptions(options).broadPhase);
    const { holdings } = this[STATE];
    this[STORE] = call((scratch) => new WorldStore(scratch, holdings));
    this.#detector = new Detector(holdings, this[STORE], new PairFinder(holdings, method));
    this.#sweptFinder = new PairFinder(holdings, method);
  }

  /** Read the arguments first: the caller's getters could edit the world, or dispose of it. */
  #use<T>(job: (scratch: Scratch, store: WorldStore) => T): T {
    return call((scratch) => job(scratch, storeOfWorld("the world", this)));
  }

  /** Returns the body's id. Ids count up from 0, and are never reused. The world keeps the shape, even once it is disposed. */
  add(body: Body, options?: BodyOptions): number {
    const settings = readSettings(checkOptions(options), DEFAULTS);
    return this.#use((scratch, store) => {
      const address = writeBody(scratch, "body", body);
      return store.add(scratch, shapeOf(body), address, settings);
    });
  }

  remove(id: number): void {
    this.#use((scratch, store) => store.remove(scratch, store.member("id", id)));
  }

  /** The body's shape, at its pose. */
  get(id: number): Placed {
    return this.#use((scratch, store) => {
      const { shape, slot } = store.member("id", id);
      const body = scratch.kernels.worldBody(store.record, slot) >>> 0;
      return Placed.create(shape, Array.from(scratch.view(Float64Array, body, 16)));
    });
  }

  /** In ascending order. */
  ids(): Int32Array<ArrayBuffer> {
    return storeOfWorld("the world", this).ids();
  }

  setPose(id: number, pose: Pose): void {
    const matrix = readPose("pose", pose);
    this.#use((scratch, store) => {
      if (store.member("id", id).shape[TRAITS].isRound) checkEvenScale("pose", matrix);
      const { slots, poses } = writePoseBatch(scratch, store, { name: "pose", ids: [id], matrices: matrix });
      scratch.kernels.setPoses(store.record, slots, poses, 1);
    });
  }

  /** Sixteen numbers for each id, in column-major order. If one pose is bad, none changes. */
  setPoseBatch(ids: Numbers, matrices: Numbers): void {
    const batch = readPoseBatch("matrices", ids, matrices);
    this.#use((scratch, store) => {
      const { slots, poses, count } = writePoseBatch(scratch, store, batch);
      scratch.kernels.setPoses(store.record, slots, poses, count);
    });
  }

  /** An option that is left out stays as it is. */
  setOptions(id: number, options: BodyOptions): void {
    const { group, mask, fixed } = checkOptions(options);
    this.#use((scratch, store) => {
      const member = store.member("id", id);
      store.configure(scratch, member, readSettings({ group, mask, fixed }, member));
    });
  }

  /** Never tests these two against each other, such as limbs that share a joint. `false` undoes it. */
  ignorePair(a: number, b: number, ignore?: boolean): void {
    const isIgnored = checkFlag("ignore", ignore, true);
    this.#use((scratch, store) => {
      const [first, second] = [store.member("a", a), store.member("b", b)];
      if (a === b) throw new CaromError("INVALID_INPUT", `a and b are both ${a}, but a pair needs two bodies`);
      store.ignore(scratch, first, second, isIgnored);
    });
  }

  /** The ids of the bodies that intersect `body`, in ascending order. */
  overlapping(body: Body, options?: Filter): Int32Array<ArrayBuffer> {
    checkPair(body, this, options);
    return call((scratch, kernels) => {
      const world = writeTarget(scratch, "the world", this, options);
      const address = writeBody(scratch, "body", body);
      const found = collect(scratch, "overlaps", (entries, capacity) =>
        kernels.findOverlapping(address, world, entries, capacity),
      );
      const space = scratch.reserve(found.count * LIST_ENTRY_BYTES);
      const count = kernels.sortPairs(found.entries, found.count, space);
      kernels.writeIds(found.entries, count, space);
      return scratch.view(Int32Array, space, count).slice() as Int32Array<ArrayBuffer>;
    });
  }

  /** The pairs with a gap of at most `margin`, and the changes since the last call. A removed body's pairs end. */
  detect<Field extends "contacts" = never>(options?: {
    margin?: number;
    include?: readonly Field[];
    /** An earlier result, to fill again. Its arrays grow when they must. */
    out?: Detection;
  }): Detection & Required<Pick<Detection, Field>> {
    const { margin, include, out } = checkOptions(options);
    const reach = checkLength("margin", margin, 0);
    const contactsOut = checkInclude(include, out, ["contacts"]).length > 0 ? readContactsOut(out) : undefined;
    const changesOut = readChangesOut(out);
    const result = this.#use((scratch) => this.#detector.detect(scratch, reach, changesOut, contactsOut));
    return result as Detection & Required<Pick<Detection, Field>>;
  }

  /**
   * Each pair's first impact, earliest first, if these bodies moved rigidly to `endMatrices` and the rest stood still.
   * `limit` keeps the earliest. It moves nothing. Two meshes do not slide.
   */
  predict(ids: Numbers, endMatrices: Numbers, options?: ImpactOptions & Slide & { limit?: number }): Impact[] {
    const settings = { ...readImpactOptions(options), slide: readSlide(options), limit: checkLimit(options?.limit) };
    const batch = readPoseBatch("endMatrices", ids, endMatrices);
    return this.#use((scratch, store) => predict(scratch, store, this.#sweptFinder, batch, settings));
  }

  /** Every pair that is not "apart", in the order of its ids. It honours groups and `ignorePair`, but not `fixed`. */
  clashes(options?: ClashOptions): (Clash & { a: number; b: number })[] {
    const settings = readClashOptions(options);
    return this.#use((scratch, store) => findClashes(scratch, store, settings));
  }
}
