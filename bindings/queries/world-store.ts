// What a 3D world tracks beyond its bodies: their element stores (the data of meshes, which can be edited), and their
// half-spaces.
import { CaromError } from "../runtime/error.js";
import type { Scratch } from "../runtime/scratch.js";
import { checkCoordinateBound } from "../shapes/body.js";
import { partEdits } from "../shapes/compound.js";
import { allEdits, type ElementStore, type StoreUse, staleUses } from "../shapes/element-store.js";
import { type Shape, TRAITS } from "../shapes/shape.js";
import { type Member as AnyMember, BodyStore, type Settings } from "../shared/body-store.js";

type Member = AnyMember<Shape>;

interface Use extends StoreUse {
  /** The shapes that have the store: its mesh, and compounds. */
  shapes: Set<Shape>;
  /** The store's place in `stores`. */
  index: number;
}

/** Where a compound or an element set has been edited. */
function editsOf(shape: Shape): ElementStore["edits"] {
  return partEdits.get(shape) ?? shape[TRAITS].stores[0]?.edits;
}

export class WorldStore extends BodyStore<Shape> {
  /** The bodies with a half-space. No two of them can be tested against each other. */
  readonly unbounded = new Set<Member>();
  /** Each element store in any body, once. */
  readonly stores: ElementStore[] = [];
  /** By the store's record. */
  readonly #uses = new Map<number, Use>();
  /** For each key of `prepareStores`, the stores that are new or edited since. */
  readonly #unprepared = new Map<unknown, Set<ElementStore>>();
  /** For each shape with a log, how many of its edits the bodies have been updated for. */
  readonly #partEditsSeen = new Map<Shape, number>();
  /** The shapes that are or have a height field. */
  readonly #withFields = new Set<Shape>();
  #editsSeen = allEdits.count;

  /** Each shape of any body, once. */
  get shapes(): Shape[] {
    return [...this.users.keys()];
  }

  /** Tells the world, as it has been written for a query, which of its bodies have a height field. */
  listFields(scratch: Scratch, target: number): void {
    if (this.#withFields.size === 0) return;
    const slots: number[] = [];
    for (const shape of this.#withFields) for (const { slot } of this.users.get(shape) as Set<Member>) slots.push(slot);
    const list = scratch.reserve(slots.length * Uint32Array.BYTES_PER_ELEMENT);
    scratch.heap.u32.set(slots, list >>> 2);
    scratch.kernels.listWorldFields(target, list, slots.length);
  }

  /** As `member`. Until a body has been removed, an id is its slot, which saves the cache miss of looking at it. */
  slotOf(name: string, id: number, index: number): number {
    const { length } = this.members;
    return length === this.nextId && id >>> 0 === id && id < length ? id : this.member(name, id, index).slot;
  }

  /** Calls `prepare` for each store that it has not had, as the store is now, under this key. `refresh` first. */
  prepareStores(key: unknown, prepare: (store: ElementStore) => void): void {
    const stores = this.#unprepared.get(key) ?? new Set(this.stores);
    this.#unprepared.set(key, stores);
    if (stores.size === 0) return;
    for (const store of stores) {
      prepare(store);
      stores.delete(store);
    }
  }

  #noteUnprepared(store: ElementStore): void {
    for (const stores of this.#unprepared.values()) stores.add(store);
  }

  protected startUsing(shape: Shape): void {
    const edits = editsOf(shape);
    if (edits) this.#partEditsSeen.set(shape, edits.count);
    for (const store of shape[TRAITS].stores) {
      let use = this.#uses.get(store.record);
      if (!use) {
        use = { store, version: store.version, shapes: new Set(), index: this.stores.push(store) - 1 };
        this.#uses.set(store.record, use);
        this.#noteUnprepared(store);
      }
      use.shapes.add(shape);
      if (store.isHeightField) this.#withFields.add(shape);
    }
  }

  protected stopUsing(shape: Shape): void {
    this.#partEditsSeen.delete(shape);
    this.#withFields.delete(shape);
    for (const store of shape[TRAITS].stores) {
      const { shapes, index } = this.#uses.get(store.record) as Use;
      shapes.delete(shape);
      if (shapes.size > 0) continue;
      const last = this.stores.pop() as ElementStore;
      if (last !== store) this.stores[index] = last;
      (this.#uses.get(last.record) as Use).index = index;
      this.#uses.delete(store.record);
      for (const stores of this.#unprepared.values()) stores.delete(store);
    }
  }

  override add(scratch: Scratch, shape: Shape, body: number, settings: Settings): number {
    const id = super.add(scratch, shape, body, settings);
    if (shape[TRAITS].hasHalfSpace) this.unbounded.add(this.member("id", id));
    return id;
  }

  override setShape(scratch: Scratch, member: Member, shape: Shape, body: number): void {
    super.setShape(scratch, member, shape, body);
    if (shape[TRAITS].hasHalfSpace) this.unbounded.add(member);
    else this.unbounded.delete(member);
  }

  override remove(scratch: Scratch, member: Member): void {
    super.remove(scratch, member);
    this.unbounded.delete(member);
  }

  /**
   * Throws if two bodies with half-spaces would be tested, and `matters` holds for them in either order. It filters
   * pairs as the kernels do. `withFixed` includes pairs of fixed bodies.
   */
  checkHalfSpacePairs(matters: (a: Member, b: Member) => unknown, withFixed = false): void {
    for (const a of this.unbounded) {
      for (const b of this.unbounded) {
        const passesFilter = (a.group & b.mask) !== 0 && (b.group & a.mask) !== 0 && !a.ignored?.has(b);
        if (a === b || !matters(a, b) || !passesFilter || (a.fixed && b.fixed && !withFixed)) continue;
        const advice = `${withFixed ? "" : "make both fixed, or "}have the world ignore the pair`;
        throw new CaromError("UNSUPPORTED", `bodies ${a.id} and ${b.id} both have a half-space: ${advice}`);
      }
    }
  }

  /** A shape that keeps its bounds changes only the pairs near its edits. */
  #updateBodies(scratch: Scratch, shape: Shape): void {
    const { kernels } = scratch;
    shape[TRAITS].refresh?.();
    const log = editsOf(shape);
    const edits = log?.since(this.#partEditsSeen.get(shape) ?? -Infinity, this.members.length);
    const regions = edits?.every((edit) => edit !== null) ? edits.map((edit) => scratch.writeFloats(edit)) : undefined;
    for (const { id, slot } of this.users.get(shape) as Set<Member>) {
      checkCoordinateBound(scratch, `body ${id}`, kernels.worldBody(this.record, slot));
      if (regions) for (const region of regions) kernels.notePartEdit(this.record, slot, region);
      else kernels.noteShapeChange(this.record, slot);
    }
    if (log) this.#partEditsSeen.set(shape, log.count);
  }

  /** Updates the bodies whose stores have been edited. */
  refresh(scratch: Scratch): void {
    if (this.#editsSeen === allEdits.count) return;
    const stale = staleUses(this.#uses, this.#editsSeen);
    for (const shape of new Set(stale.flatMap(({ shapes }) => [...shapes]))) this.#updateBodies(scratch, shape);
    for (const use of stale) {
      use.version = use.store.version;
      this.#noteUnprepared(use.store);
    }
    this.#editsSeen = allEdits.count;
  }
}
