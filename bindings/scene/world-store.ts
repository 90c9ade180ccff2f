// What a world keeps: its record and its bodies in WebAssembly memory, and which id and which shape each of those has.
import { COMPOSITE_BYTES, MAX_BODIES } from "../../assembly/memory/layout.js";
import { invalid, tooLarge } from "../runtime/error.js";
import { type Holdings, STATE } from "../runtime/handle.js";
import type { Scratch } from "../runtime/scratch.js";
import { checkBodyReach } from "../shapes/body.js";
import { MeshStore, sumOfVersions } from "../shapes/mesh-store.js";
import { type Shape, TRAITS } from "../shapes/shape.js";

export interface Settings {
  group: number;
  mask: number;
  fixed: boolean;
}

export interface Member extends Settings {
  id: number;
  slot: number;
  shape: Shape;
  /** The bodies that it is never tested against. */
  ignored?: Set<Member>;
}

/** The bodies that share a shape. */
interface Users {
  members: Set<Member>;
  /** That of its meshes, when the bodies last took them in. */
  version: number;
}

const FIRST_CAPACITY = 16;
/** Ids are 32-bit integers in every result. */
const MAX_ID = 2 ** 31 - 1;

export class WorldStore {
  readonly record: number;
  /** By slot. */
  readonly members: Member[] = [];
  /** Those with a half-space, of which no two can be tested. */
  readonly endless = new Set<Member>();
  /** Counts the changes to the set of meshes, and to any of them. */
  meshVersion = 0;
  /** For each RULE, the `meshVersion` for which the meshes have what `contains` needs. */
  readonly solidVersions = [0, 0];
  readonly #holdings: Holdings;
  readonly #byId = new Map<number, Member>();
  readonly #users = new Map<Shape, Users>();
  #meshes: MeshStore[] | undefined;
  #nextId = 0;
  #block = 0;
  #capacity = 0;
  #updatesSeen = MeshStore.updates;
  #ignoredBlock = 0;
  #ignoredIsStale = false;

  constructor(scratch: Scratch, holdings: Holdings) {
    this.#holdings = holdings;
    this.record = holdings.allocate(COMPOSITE_BYTES);
    scratch.kernels.startWorld(this.record);
  }

  /** An `index` says where in the argument the id was. */
  member(name: string, id: unknown, index?: number): Member {
    const member = this.#byId.get(id as number);
    if (member) return member;
    throw invalid(index === undefined ? name : `${name}[${index}]`, "the id of a body in this world", id);
  }

  ids(): Int32Array<ArrayBuffer> {
    return Int32Array.from(this.#byId.keys());
  }

  /** Each mesh of any body. */
  get meshes(): readonly MeshStore[] {
    this.#meshes ??= [...new Set([...this.#users.keys()].flatMap((shape) => shape[TRAITS].meshes))];
    return this.#meshes;
  }

  #makeRoom({ kernels }: Scratch): void {
    const count = this.members.length;
    if (count === MAX_BODIES) throw tooLarge("the world", count + 1, MAX_BODIES, "bodies");
    if (this.#nextId === MAX_ID) throw tooLarge("the world", MAX_ID + 1, MAX_ID, "ids, old and new");
    if (count < this.#capacity) return;
    const capacity = Math.max(FIRST_CAPACITY, 2 * count);
    const block = this.#holdings.allocate(kernels.worldBytes(capacity) >>> 0);
    kernels.growWorld(this.record, block, capacity);
    if (this.#block) this.#holdings.free(this.#block);
    this.#block = block;
    this.#capacity = capacity;
  }

  #noteMeshes(shape: Shape): void {
    if (shape[TRAITS].meshes.length === 0) return;
    this.#meshes = undefined;
    this.meshVersion++;
  }

  /** `body` is the address of the shape's body, as it has been written. */
  add(scratch: Scratch, shape: Shape, body: number, settings: Settings): number {
    this.#makeRoom(scratch);
    const member: Member = { id: this.#nextId++, slot: this.members.length, shape, ...settings, ignored: undefined };
    let users = this.#users.get(shape);
    if (!users) {
      users = { members: new Set(), version: sumOfVersions(shape[TRAITS].meshes) };
      this.#users.set(shape, users);
      this.#holdings.keep(shape[STATE].holdings);
      this.#noteMeshes(shape);
    }
    users.members.add(member);
    this.members.push(member);
    this.#byId.set(member.id, member);
    if (shape[TRAITS].hasHalfSpace) this.endless.add(member);
    scratch.kernels.addBody(this.record, body, member.id);
    this.configure(scratch, member, settings);
    return member.id;
  }

  configure({ kernels }: Scratch, member: Member, { group, mask, fixed }: Settings): void {
    Object.assign(member, { group, mask, fixed });
    kernels.setBodyOptions(this.record, member.slot, group, mask, Number(fixed));
  }

  remove(scratch: Scratch, member: Member): void {
    const { shape, slot } = member;
    for (const other of member.ignored ?? []) this.ignore(scratch, member, other, false);
    scratch.kernels.removeBody(this.record, slot);
    const last = this.members.pop() as Member;
    if (last !== member) this.members[slot] = last;
    last.slot = slot;
    this.#byId.delete(member.id);
    this.endless.delete(member);
    const { members } = this.#users.get(shape) as Users;
    members.delete(member);
    if (members.size > 0) return;
    this.#users.delete(shape);
    this.#holdings.drop(shape[STATE].holdings);
    this.#noteMeshes(shape);
  }

  ignore(scratch: Scratch, a: Member, b: Member, isIgnored: boolean): void {
    for (const [one, other] of [
      [a, b],
      [b, a],
    ]) {
      one.ignored ??= new Set();
      if (isIgnored) one.ignored.add(other);
      else one.ignored.delete(other);
      this.configure(scratch, one, one);
    }
    this.#ignoredIsStale = true;
  }

  /** Whether two bodies are to be tested against each other, fixed or not. The kernels judge alike. */
  pairs(a: Member, b: Member): boolean {
    return (a.group & b.mask) !== 0 && (b.group & a.mask) !== 0 && !a.ignored?.has(b);
  }

  /** Hands the kernels the pairs that are ignored, if those have changed. */
  writeIgnored(scratch: Scratch): void {
    if (!this.#ignoredIsStale) return;
    // The high half of a key, which is the lower id, comes second in memory.
    const halves = [...this.#byId.values()].flatMap(({ id, ignored = [] }) =>
      Array.from(ignored, (other) => other.id)
        .filter((other) => other > id)
        .sort((x, y) => x - y)
        .flatMap((other) => [other, id]),
    );
    const block = this.#holdings.allocate(halves.length * Uint32Array.BYTES_PER_ELEMENT);
    scratch.heap.u32.set(halves, block >>> 2);
    scratch.kernels.setIgnored(this.record, block, halves.length / 2);
    if (this.#ignoredBlock) this.#holdings.free(this.#ignoredBlock);
    this.#ignoredBlock = block;
    this.#ignoredIsStale = false;
  }

  /** Takes in the meshes that have been updated. */
  refresh(scratch: Scratch): void {
    if (this.#updatesSeen === MeshStore.updates) return;
    for (const [shape, users] of this.meshes.length > 0 ? this.#users : []) {
      const version = sumOfVersions(shape[TRAITS].meshes);
      if (version === users.version) continue;
      shape[TRAITS].refresh?.();
      for (const { id, slot } of users.members) {
        checkBodyReach(scratch, `body ${id}`, scratch.kernels.worldBody(this.record, slot));
        scratch.kernels.reshapeBody(this.record, slot);
      }
      users.version = version;
      this.meshVersion++;
    }
    this.#updatesSeen = MeshStore.updates;
  }

  /** The same, and brings the tree up to date. */
  settle(scratch: Scratch): void {
    this.refresh(scratch);
    scratch.kernels.settleWorld(this.record, scratch.reserve(scratch.kernels.settlingBytes(this.record) >>> 0));
  }
}
