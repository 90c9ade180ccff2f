// The bodies of a 2D or 3D world. It owns the world's WebAssembly memory, and maps each id to its body.

import { MAX_BODIES, MAX_LIST_LENGTH } from "../../assembly/memory/limits.js";
import { COMPOSITE_BYTES } from "../../assembly/memory/records.js";
import { invalid, tooLarge } from "../runtime/error.js";
import { type OwnedBlocks, type Resource, STATE } from "../runtime/handle.js";
import type { Scratch } from "../runtime/scratch.js";
import type { FilterWriter } from "./pair-finder.js";

export interface Settings {
  group: number;
  mask: number;
  fixed: boolean;
}

/** A body of the world. Its id is permanent, but its slot, an index into the kernels' arrays, changes on removals. */
export interface Member<Shape = Resource> extends Settings {
  id: number;
  slot: number;
  shape: Shape;
  /** The bodies that it is never tested against. */
  ignored?: Set<Member<Shape>>;
}

const FIRST_CAPACITY = 16;
/** Ids are 32-bit integers in every result. */
const MAX_ID = 2 ** 31 - 1;

export abstract class BodyStore<Shape extends Resource = Resource> {
  readonly record: number;
  /** By slot. */
  readonly members: Member<Shape>[] = [];
  readonly #blocks: OwnedBlocks;
  readonly #byId = new Map<number, Member<Shape>>();
  /** The bodies of each shape. */
  protected readonly users = new Map<Shape, Set<Member<Shape>>>();
  protected nextId = 0;
  #arraysBlock = 0;
  #capacity = 0;
  #ignoredBlock = 0;
  #ignoredCount = 0;
  #ignoredCapacity = 0;

  constructor(scratch: Scratch, blocks: OwnedBlocks) {
    this.#blocks = blocks;
    this.record = blocks.allocate(COMPOSITE_BYTES);
    scratch.kernels.startWorld(this.record);
  }

  /** The body with an id. `name` and `index` say where in the arguments the id was, for the error. */
  member(name: string, id: unknown, index?: number): Member<Shape> {
    // Until bodies are removed, an id is its slot, which is quicker to try than the map.
    const guess = typeof id === "number" && id < this.members.length ? this.members[id] : undefined;
    const member = guess?.id === id ? guess : this.#byId.get(id as number);
    if (member) return member;
    throw invalid(index === undefined ? name : `${name}[${index}]`, "the id of a body in this world", id);
  }

  ids(): Int32Array<ArrayBuffer> {
    return Int32Array.from(this.#byId.keys());
  }

  #makeRoom({ kernels }: Scratch): void {
    const count = this.members.length;
    if (count === MAX_BODIES) throw tooLarge("the world", count + 1, MAX_BODIES, "bodies");
    if (this.nextId === MAX_ID) throw tooLarge("the world", MAX_ID + 1, MAX_ID, "ids, old and new");
    if (count < this.#capacity) return;
    const capacity = Math.max(FIRST_CAPACITY, 2 * count);
    const block = this.#blocks.allocate(kernels.worldBytes(capacity) >>> 0);
    kernels.growWorld(this.record, block, capacity);
    if (this.#arraysBlock) this.#blocks.free(this.#arraysBlock);
    this.#arraysBlock = block;
    this.#capacity = capacity;
  }

  /** `body` is the address of the shape's body, as it has been written. */
  add(scratch: Scratch, shape: Shape, body: number, settings: Settings): number {
    this.#makeRoom(scratch);
    const id = this.nextId++;
    const member: Member<Shape> = { id, slot: this.members.length, shape, ...settings, ignored: undefined };
    this.#link(member);
    this.members.push(member);
    this.#byId.set(id, member);
    scratch.kernels.addBody(this.record, body, id);
    scratch.kernels.setBodyOptions(this.record, member.slot, settings.group, settings.mask, Number(settings.fixed));
    return id;
  }

  configure({ kernels }: Scratch, member: Member<Shape>, { group, mask, fixed }: Settings): void {
    if (group === member.group && mask === member.mask && fixed === member.fixed) return;
    Object.assign(member, { group, mask, fixed });
    kernels.setBodyOptions(this.record, member.slot, group, mask, Number(fixed));
  }

  remove(scratch: Scratch, member: Member<Shape>): void {
    const { slot } = member;
    for (const other of member.ignored ?? []) this.#setIgnored(scratch, member, other, false);
    scratch.kernels.removeBody(this.record, slot);
    const last = this.members.pop() as Member<Shape>;
    if (last !== member) this.members[slot] = last;
    last.slot = slot;
    this.#byId.delete(member.id);
    this.#unlink(member);
  }

  /** `body` is the address of the new shape's body, as it has been written at the member's pose. */
  setShape({ kernels }: Scratch, member: Member<Shape>, shape: Shape, body: number): void {
    kernels.setBodyShape(this.record, member.slot, body);
    this.#unlink(member);
    member.shape = shape;
    this.#link(member);
  }

  /** The world keeps a shape alive from its first body to its last. */
  #link(member: Member<Shape>): void {
    const { shape } = member;
    let users = this.users.get(shape);
    if (!users) {
      users = new Set();
      this.users.set(shape, users);
      this.#blocks.keep(shape[STATE].owned);
      this.startUsing(shape);
    }
    users.add(member);
  }

  #unlink(member: Member<Shape>): void {
    const { shape } = member;
    const members = this.users.get(shape) as Set<Member<Shape>>;
    members.delete(member);
    if (members.size > 0) return;
    this.users.delete(shape);
    this.stopUsing(shape);
    this.#blocks.drop(shape[STATE].owned);
  }

  ignore(scratch: Scratch, a: Member<Shape>, b: Member<Shape>, isIgnored: boolean): void {
    if (isIgnored === (a.ignored?.has(b) ?? false)) return;
    if (isIgnored) this.#makeRoomToIgnore(scratch);
    this.#setIgnored(scratch, a, b, isIgnored);
    scratch.kernels.notePairChange(this.record, a.slot, b.slot);
  }

  /** The kernels' hash table must stay at most half full. */
  #makeRoomToIgnore({ kernels }: Scratch): void {
    if (2 * this.#ignoredCount < this.#ignoredCapacity) return;
    if (this.#ignoredCount === MAX_LIST_LENGTH)
      throw tooLarge("the world", MAX_LIST_LENGTH + 1, MAX_LIST_LENGTH, "ignored pairs");
    const capacity = Math.max(FIRST_CAPACITY, 2 * this.#ignoredCapacity);
    const block = this.#blocks.allocate(kernels.pairSetBytes(capacity));
    kernels.growIgnored(this.record, block, capacity);
    if (this.#ignoredBlock) this.#blocks.free(this.#ignoredBlock);
    this.#ignoredBlock = block;
    this.#ignoredCapacity = capacity;
  }

  #setIgnored({ kernels }: Scratch, a: Member<Shape>, b: Member<Shape>, isIgnored: boolean): void {
    for (const one of [a, b]) {
      one.ignored ??= new Set();
      if (isIgnored) one.ignored.add(one === a ? b : a);
      else one.ignored.delete(one === a ? b : a);
    }
    this.#ignoredCount += isIgnored ? 1 : -1;
    kernels.setIgnored(this.record, a.slot, b.slot, Number(isIgnored));
  }

  /** Writes the filters of all bodies, by slot. */
  filterWriter({ kernels }: Scratch): FilterWriter {
    return (out) => kernels.writeFilters(this.record, 0, this.members.length, 0, out);
  }

  /** Called when a shape gets its first body in the world. */
  protected abstract startUsing(shape: Shape): void;

  /** Called when a shape has lost its last body. */
  protected abstract stopUsing(shape: Shape): void;

  /** Updates the bodies whose shapes have been edited. */
  abstract refresh(scratch: Scratch): void;

  /** `refresh`, and then brings the dynamic tree up to date. */
  updateTree(scratch: Scratch): void {
    this.refresh(scratch);
    scratch.kernels.updateWorldTree(this.record, scratch.reserve(scratch.kernels.treeUpdateBytes(this.record) >>> 0));
  }
}
