// CompoundShape: a flat list of posed children under a dynamic tree. Nested compounds are flattened when it is made.
import { MAX_PARTS } from "../../assembly/memory/limits.js";
import { BODY_BYTES, COMPOSITE_BYTES } from "../../assembly/memory/records.js";
import { LIST_ENTRY_BYTES } from "../../assembly/memory/results.js";
import { invalid, tooLarge } from "../runtime/error.js";
import { STATE } from "../runtime/handle.js";
import { multiply } from "../runtime/matrix.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import { EditLog } from "../shared/edit-log.js";
import { checkCoordinateBound, placedOf, writeBodyOfRecord } from "./body.js";
import { AABB_SLOTS, allEdits, KEPT_PART_EDITS, type PartEdit, type StoreUse, staleUses } from "./element-store.js";
import { checkUniformScale, type Matrix, readPose } from "./pose.js";
import { type Body, freshRecord, type Placed, Shape, TRAITS } from "./shape.js";

/** A shape that is not a compound, its pose in the compound, and the index of the part that it comes from. */
interface Child {
  shape: Shape;
  matrix: Matrix;
  part: number;
}

interface Use extends StoreUse {
  /** The indices of the children that have the store. */
  children: number[];
}

/** For each compound with meshes, the edits that it has been refitted for. @internal */
export const partEdits = new WeakMap<Shape, EditLog<PartEdit>>();

function bodyAt(record: number, child: number): number {
  return record + COMPOSITE_BYTES + child * BODY_BYTES;
}

/** The union of its parts. It follows `update` on any mesh part, and keeps a disposed part alive. */
export class CompoundShape extends Shape {
  readonly kind = "compound";
  readonly parts: readonly Placed[];
  readonly #children: Child[];

  /** A nested compound counts as one part in results. */
  constructor(parts: readonly Body[]) {
    super();
    if (!Array.isArray(parts)) throw invalid("parts", "an array of shapes or shape.at(pose)", parts);
    if (parts.length > MAX_PARTS) throw tooLarge("the compound", parts.length, MAX_PARTS, "parts");
    this.parts = Object.freeze(Array.from(parts, (part, i) => placedOf(`parts[${i}]`, part)));
    const count = this.parts.reduce((sum, { shape }) => sum + (#children in shape ? shape.#children.length : 1), 0);
    if (count > MAX_PARTS) throw tooLarge("the compound", count, MAX_PARTS, "parts, with those of its compounds");
    this.#children = this.parts.flatMap((placed, part) => CompoundShape.#childrenOf(placed, part));
    this[STATE].owned.releaseOnError(() => call((scratch) => this.#build(scratch)));
  }

  static #childrenOf(placed: Placed, part: number): Child[] {
    const { shape } = placed;
    const name = `parts[${part}]`;
    freshRecord(name, shape);
    if (!(#children in shape)) return [{ shape, matrix: placed[STATE], part }];
    return shape.#children.map((child) => {
      const matrix = readPose(name, multiply(placed[STATE], child.matrix));
      if (child.shape[TRAITS].needsUniformScale) checkUniformScale(name, matrix);
      return { shape: child.shape, matrix, part };
    });
  }

  #build(scratch: Scratch): void {
    const { kernels } = scratch;
    const state = this[STATE];
    const traits = this[TRAITS];
    const count = this.#children.length;
    const record = state.owned.allocate(kernels.compoundBytes(count) >>> 0);
    this.#children.forEach(({ shape, matrix, part }, i) => {
      writeBodyOfRecord(scratch, `parts[${part}]`, shape[STATE].record, matrix, false, bodyAt(record, i), part);
    });
    kernels.buildCompound(record, count, scratch.reserve(2 * count * LIST_ENTRY_BYTES));
    state.record = record;
    for (const shape of new Set(this.#children.map((child) => child.shape))) {
      state.owned.keep(shape[STATE].owned);
      traits.needsUniformScale ||= shape[TRAITS].needsUniformScale;
      traits.hasHalfSpace ||= shape[TRAITS].hasHalfSpace;
      traits.nonMeshKind ??= shape[TRAITS].nonMeshKind;
      traits.isConvex &&= shape[TRAITS].isConvex;
    }
    this.#followStores(scratch, record);
  }

  /** Sets the traits by which the compound follows edits of its meshes. */
  #followStores(scratch: Scratch, record: number): void {
    const { kernels } = scratch;
    const uses = new Map<number, Use>();
    this.#children.forEach(({ shape }, i) => {
      for (const store of shape[TRAITS].stores) {
        const use = uses.get(store.record) ?? { store, version: store.version, children: [] };
        uses.set(store.record, use);
        use.children.push(i);
      }
    });
    if (uses.size === 0) return;
    const region = this[STATE].owned.allocate(8 * AABB_SLOTS + kernels.partBoundsBytes(this.#children.length));
    const partBounds = region + 8 * AABB_SLOTS;
    const readAabb = (address: number): Float64Array => scratch.view(Float64Array, address, AABB_SLOTS).slice();
    const edits = new EditLog<PartEdit>(KEPT_PART_EDITS);
    partEdits.set(this, edits);
    kernels.buildPartBounds(record, partBounds);
    let editsSeen = allEdits.count;
    this[TRAITS].stores = Array.from(uses.values(), ({ store }) => store);
    this[TRAITS].refresh = () => {
      if (editsSeen === allEdits.count) return;
      const stale = staleUses(uses, editsSeen);
      const children = stale.flatMap((use) => use.children);
      for (const child of children) checkCoordinateBound(scratch, "a part", bodyAt(record, child));
      for (const child of children) {
        const before = readAabb(record);
        kernels.refitPart(record, partBounds, child, region);
        edits.add(readAabb(record).every((value, i) => value === before[i]) ? readAabb(region) : null);
      }
      for (const use of stale) use.version = use.store.version;
      editsSeen = allEdits.count;
    };
  }
}
