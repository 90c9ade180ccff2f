// A world's pairs after a step, and what it keeps of them for the next.
import {
  CONTACT_A,
  CONTACT_B,
  CONTACT_DEPTH,
  CONTACT_ID,
  CONTACT_NORMAL,
  CONTACT_POINT_A,
  CONTACT_POINT_B,
  CONTACT_SLOTS,
  LIST_ENTRY_BYTES,
  MEMO_BYTES,
  PAIR_KEY_BYTES,
  WHERE_PART,
  WHERE_TRIANGLE,
} from "../../assembly/memory/layout.js";
import { fillContacts } from "../queries/contacts.js";
import { type ArrayType, checkOut, type TypedArray } from "../runtime/check.js";
import { CaromError } from "../runtime/error.js";
import type { Holdings } from "../runtime/handle.js";
import { collect, type List, listArray } from "../runtime/list.js";
import type { Scratch } from "../runtime/scratch.js";
import { KeyList, roomFor } from "../scene/key-list.js";
import { advancePairs, type ChangesOut, type PairChanges } from "../scene/pair-changes.js";
import type { PairFinder } from "../scene/pair-finder.js";
import type { Member, WorldStore } from "../scene/world-store.js";
import { prepareVolumes } from "../shapes/volumes.js";

export interface Detection extends PairChanges {
  /**
   * Contact k belongs to the current pair i if offsets[i] <= k < offsets[i + 1]. A is the lower id, and two meshes have
   * none. With `out`, the arrays may be longer than they need.
   */
  contacts?: {
    offsets: Uint32Array<ArrayBuffer>;
    pointA: Float64Array<ArrayBuffer>;
    pointB: Float64Array<ArrayBuffer>;
    normal: Float64Array<ArrayBuffer>;
    depth: Float64Array<ArrayBuffer>;
    id: Uint32Array<ArrayBuffer>;
    triangleA: Int32Array<ArrayBuffer>;
    triangleB: Int32Array<ArrayBuffer>;
    partA: Int32Array<ArrayBuffer>;
    partB: Int32Array<ArrayBuffer>;
  };
}

/** @internal */
export const BOX_BYTES = 6 * Float64Array.BYTES_PER_ELEMENT;
const CONTACT_BYTES = CONTACT_SLOTS * Float64Array.BYTES_PER_ELEMENT;

const COLUMNS: [field: string, type: ArrayType, slot: number, width: number][] = [
  ["pointA", Float64Array, CONTACT_POINT_A, 3],
  ["pointB", Float64Array, CONTACT_POINT_B, 3],
  ["normal", Float64Array, CONTACT_NORMAL, 3],
  ["depth", Float64Array, CONTACT_DEPTH, 1],
  ["id", Uint32Array, CONTACT_ID, 1],
  ["triangleA", Int32Array, CONTACT_A + WHERE_TRIANGLE, 1],
  ["triangleB", Int32Array, CONTACT_B + WHERE_TRIANGLE, 1],
  ["partA", Int32Array, CONTACT_A + WHERE_PART, 1],
  ["partB", Int32Array, CONTACT_B + WHERE_PART, 1],
];

/**
 * Where the contacts are to go: the caller's record or a new one, and its arrays, each read once.
 * @internal
 */
export interface ContactsOut {
  result: Record<string, unknown>;
  arrays: Record<string, unknown>;
}

/** @internal */
export function readContactsOut(out: unknown): ContactsOut {
  const result = checkOut(checkOut(out)?.contacts, "out.contacts") ?? {};
  return { result, arrays: { ...result } };
}

/**
 * Throws if two half-spaces would be tested, of which at least one `matters`.
 * @internal
 */
export function checkEndlessPairs(store: WorldStore, matters: (member: Member) => boolean, withFixed = false): void {
  for (const a of store.endless) {
    for (const b of store.endless) {
      if (a === b || !matters(a) || !store.pairs(a, b) || (a.fixed && b.fixed && !withFixed)) continue;
      const advice = `${withFixed ? "" : "make both fixed, or "}have the world ignore the pair`;
      throw new CaromError("UNSUPPORTED", `bodies ${a.id} and ${b.id} both have a half-space: ${advice}`);
    }
  }
}

/** A memo for each candidate pair, and the contacts if they were asked for. */
interface Findings {
  memos: List;
  contacts?: List;
}

/** @internal */
export class Detector {
  readonly #holdings: Holdings;
  readonly #store: WorldStore;
  readonly #finder: PairFinder;
  readonly #touching: KeyList;
  /** Its memos start a block of the world's, once there has been a `detect`. */
  #last: Findings = { memos: { entries: 0, count: 0 } };
  #margin = NaN;
  #meshVersion = 0;

  constructor(holdings: Holdings, store: WorldStore, finder: PairFinder) {
    this.#holdings = holdings;
    this.#store = store;
    this.#finder = finder;
    this.#touching = new KeyList(holdings);
  }

  /** They are not sorted yet. */
  #findCandidates(scratch: Scratch, margin: number): List {
    const { kernels } = scratch;
    const store = this.#store;
    const { record } = store;
    if (margin === this.#margin && !kernels.needsBroadPhase(record)) {
      store.settle(scratch);
      const fill = (entries: number, capacity: number): number =>
        kernels.updateCandidates(record, this.#last.memos.entries, this.#last.memos.count, margin, entries, capacity);
      return collect(scratch, "pairs of bodies whose boxes meet", fill);
    }
    const boxes = scratch.reserve(store.members.length * BOX_BYTES);
    kernels.writeWorldBoxes(record, margin, boxes);
    const { address, count } = this.#finder.find(scratch, boxes, store.members.length);
    const entries = scratch.reserve(count * LIST_ENTRY_BYTES);
    return { entries, count: kernels.listCandidates(record, address, count, 0, entries) };
  }

  #prepare(scratch: Scratch): void {
    const store = this.#store;
    checkEndlessPairs(store, () => true);
    store.refresh(scratch);
    store.writeIgnored(scratch);
    if (this.#meshVersion !== store.meshVersion) prepareVolumes(scratch, store.meshes, store.meshes);
    this.#meshVersion = store.meshVersion;
  }

  /** The memos and the contacts for the world as it is now, in scratch space. */
  #judge(scratch: Scratch, margin: number, wantsContacts: boolean): Findings {
    const { kernels } = scratch;
    const { entries, count } = this.#findCandidates(scratch, margin);
    kernels.sortEntries(entries, count, scratch.reserve(count * LIST_ENTRY_BYTES));
    const memos = scratch.reserve(count * MEMO_BYTES);
    const { memos: old, contacts: oldContacts } = this.#last;
    const isSame = Number(margin === this.#margin);
    const judge = (records: number, capacity: number): number =>
      kernels.judgePairs(
        this.#store.record,
        entries,
        count,
        margin,
        isSame,
        old.entries,
        old.count,
        oldContacts?.entries ?? 0,
        memos,
        records,
        capacity,
      );
    if (wantsContacts)
      return {
        memos: { entries: memos, count },
        contacts: fillContacts(scratch, judge, roomFor(oldContacts?.count ?? 0)),
      };
    judge(0, 0);
    return { memos: { entries: memos, count } };
  }

  /** Moves findings to a block of their own, once `report`, which can fail too, has succeeded. */
  #remember(scratch: Scratch, { memos, contacts }: Findings, report: () => void): void {
    const memoBytes = memos.count * MEMO_BYTES;
    const block = this.#holdings.allocateFilled(memoBytes + (contacts?.count ?? 0) * CONTACT_BYTES, report);
    scratch.copy(block, memos.entries, memoBytes);
    if (contacts) scratch.copy(block + memoBytes, contacts.entries, contacts.count * CONTACT_BYTES);
    if (this.#last.memos.entries) this.#holdings.free(this.#last.memos.entries);
    this.#last = {
      memos: { entries: block, count: memos.count },
      contacts: contacts && { entries: block + memoBytes, count: contacts.count },
    };
    scratch.kernels.forgetChanges(this.#store.record);
  }

  /** Nothing is remembered until nothing can fail any more. */
  detect(scratch: Scratch, margin: number, out: ChangesOut, contactsOut: ContactsOut | undefined): Detection {
    const { kernels } = scratch;
    this.#prepare(scratch);
    const isAtRest =
      margin === this.#margin && !kernels.hasChanges(this.#store.record) && (this.#last.contacts || !contactsOut);
    const findings = isAtRest ? this.#last : this.#judge(scratch, margin, contactsOut !== undefined);
    const { memos, contacts } = findings;
    const keys = scratch.reserve(memos.count * PAIR_KEY_BYTES);
    const offsets = scratch.reserve((memos.count + 1) * Uint32Array.BYTES_PER_ELEMENT);
    const touching = { address: keys, count: kernels.listTouching(memos.entries, memos.count, keys, offsets) };
    const fillColumns =
      contacts && contactsOut && prepareColumns(scratch, contacts, offsets, touching.count, contactsOut);
    const report = (): unknown => advancePairs(scratch, this.#touching, touching, out);
    if (isAtRest) report();
    else this.#remember(scratch, findings, report);
    this.#margin = margin;
    return fillColumns ? Object.assign(out.result, { contacts: fillColumns() }) : out.result;
  }
}

/** Finds the arrays, which can fail, and returns what fills them, which cannot. */
function prepareColumns(
  scratch: Scratch,
  contacts: List,
  offsets: number,
  pairCount: number,
  out: ContactsOut,
): () => Detection["contacts"] {
  const arrayFor = (field: string, type: ArrayType, length: number): TypedArray =>
    listArray(`out.contacts.${field}`, type, length, out.arrays[field]);
  const starts = arrayFor("offsets", Uint32Array, pairCount + 1);
  const arrays = COLUMNS.map(([field, type, , width]) => arrayFor(field, type, width * contacts.count));
  const space = scratch.reserveSlots(3 * contacts.count);
  return () => {
    starts.set(scratch.view(Uint32Array, offsets, pairCount + 1));
    out.result.offsets = starts;
    COLUMNS.forEach(([field, type, slot, width], i) => {
      scratch.kernels.writeContactColumn(
        contacts.entries,
        contacts.count,
        slot,
        width,
        Number(type !== Float64Array),
        space,
      );
      arrays[i].set(scratch.view(type, space, width * contacts.count));
      out.result[field] = arrays[i];
    });
    return out.result as Detection["contacts"];
  };
}
