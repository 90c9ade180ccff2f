// `World.detect`, for 2D and 3D. It finds the candidate pairs (broad phase), tests them with the last call's results as
// a cache (narrow phase), and compares the touching pairs with the last call's, to see which began and ended.
import { Space } from "#kernels";
import { CACHED_PAIR_BYTES, PAIR_KEY_BYTES } from "../../assembly/memory/records.js";
import { LIST_ENTRY_BYTES, NOT_FOUND } from "../../assembly/memory/results.js";
import { checkInclude, checkOptionalSize, checkOptions, checkOut } from "../runtime/check.js";
import { type OwnedBlocks, STATE } from "../runtime/handle.js";
import { collectList, fillContacts, type List } from "../runtime/list.js";
import type { Scratch } from "../runtime/scratch.js";
import { type BaseWorld, STORE, useWorld } from "./base-world.js";
import type { BodyStore } from "./body-store.js";
import { ContactColumns, type ContactLayout } from "./contact-columns.js";
import { type ChangesOut, type PairChanges, PairHistory, readChangesOut } from "./pair-changes.js";
import { type BroadPhaseMethod, PairFinder, roomFor } from "./pair-finder.js";

export const AABB_BYTES = 2 * Space.Dimensions * Float64Array.BYTES_PER_ELEMENT;

/** Writes a kernel's record of arguments: its f64 fields, and then its 32-bit fields. */
export function writeArguments(scratch: Scratch, floats: number[], words: number[]): number {
  const address = scratch.reserve(8 * floats.length + 4 * words.length);
  scratch.heap.f64.set(floats, address >>> 3);
  scratch.heap.u32.set(words, (address >>> 2) + 2 * floats.length);
  return address;
}

/** A stable sort of list entries by their keys. */
export function sortList(scratch: Scratch, entries: number, count: number): void {
  scratch.kernels.sortEntries(entries, count, scratch.reserve(count * LIST_ENTRY_BYTES));
}

/** A CachedPair record for each candidate pair, and the contacts if they were asked for. */
interface PairCache {
  pairs: List;
  contacts?: List;
}

/** With this much, a small world keeps its block as its pairs come and go. */
const LEAST_CACHE_BYTES = 32 * CACHED_PAIR_BYTES;

export class PairTracker {
  readonly #world: BaseWorld;
  readonly #layout: ContactLayout;
  readonly #blocks: OwnedBlocks;
  readonly #store: BodyStore;
  readonly #finder: PairFinder;
  /** Up to this many bodies, every pair is tried. */
  readonly #fewBodies: number;
  readonly #touching: PairHistory;
  /** After a `detect`, its pairs and then its contacts lie in one block that the world owns. */
  #last: PairCache = { pairs: { entries: 0, count: 0 } };
  /** The bytes of that block. */
  #capacity = 0;
  #margin = NaN;
  #contactCount = 0;
  /** Whether every body had changed before the last `detect`. */
  #wasAllChanged = false;

  constructor(world: BaseWorld, method: BroadPhaseMethod, layout: ContactLayout) {
    this.#world = world;
    this.#layout = layout;
    this.#blocks = world[STATE].owned;
    this.#store = world[STORE];
    this.#finder = new PairFinder(this.#blocks, method);
    this.#fewBodies = method === "auto" ? 32 : 0;
    this.#touching = new PairHistory(this.#blocks);
  }

  /** The broad phase, which is incremental if few bodies have changed. The candidates are not sorted yet. */
  #findCandidates(scratch: Scratch, input: number, margin: number): List {
    const { kernels } = scratch;
    const store = this.#store;
    const { record } = store;
    if (margin === this.#margin && !kernels.needsBroadPhase(record)) {
      store.updateTree(scratch);
      const fill = (entries: number, capacity: number): number => kernels.updateCandidates(input, entries, capacity);
      const list = collectList(scratch, "pairs of bodies whose boxes overlap", fill);
      if (list.count !== NOT_FOUND) return list;
    }
    const aabbs = scratch.reserve(store.members.length * AABB_BYTES);
    kernels.writeWorldAabbs(record, margin, aabbs);
    const { length } = store.members;
    if (length <= this.#fewBodies) {
      const entries = scratch.reserve((length * length * LIST_ENTRY_BYTES) / 2);
      return { entries, count: kernels.listAllCandidates(record, aabbs, entries) };
    }
    const { address, count } = this.#finder.find(scratch, aabbs, length, store.filterWriter(scratch));
    const entries = scratch.reserve(count * LIST_ENTRY_BYTES);
    return { entries, count: kernels.listCandidates(record, address, count, 0, entries) };
  }

  /** The narrow phase: the pair cache for the world as it is now, in scratch space. */
  #testPairs(scratch: Scratch, margin: number, wantsContacts: boolean): PairCache {
    const { pairs: old, contacts: oldContacts } = this.#last;
    // The fields of `DetectInput`, in assembly/scene/pair-cache.ts.
    const hasSameMargin = Number(margin === this.#margin);
    const words = [this.#store.record, old.entries, old.count, oldContacts?.entries ?? 0, hasSameMargin];
    const input = writeArguments(scratch, [margin], words);
    const { entries, count } = this.#findCandidates(scratch, input, margin);
    sortList(scratch, entries, count);
    const pairs = { entries: scratch.reserve(count * CACHED_PAIR_BYTES), count };
    const test = (out: number, room: number): number =>
      scratch.kernels.testPairs(input, entries, count, pairs.entries, out, room);
    if (wantsContacts)
      return { pairs, contacts: fillContacts(scratch, test, this.#layout.roomBytes, roomFor(this.#contactCount)) };
    test(0, 0);
    return { pairs };
  }

  /** Copies the cache from scratch space to its own block, once `report`, which can fail too, has succeeded. */
  #keep(scratch: Scratch, { pairs, contacts }: PairCache, report: () => void): void {
    const pairBytes = pairs.count * CACHED_PAIR_BYTES;
    const contactBytes = (contacts?.count ?? 0) * this.#layout.bytes;
    const bytes = pairBytes + contactBytes;
    let block = this.#last.pairs.entries;
    if (block && bytes <= this.#capacity && this.#capacity <= Math.max(2 * bytes, LEAST_CACHE_BYTES)) {
      report();
    } else {
      const capacity = Math.max(bytes, LEAST_CACHE_BYTES);
      const old = block;
      block = this.#blocks.allocateFilled(capacity, report);
      if (old) this.#blocks.free(old);
      this.#capacity = capacity;
    }
    scratch.copy(block, pairs.entries, pairBytes);
    if (contacts) scratch.copy(block + pairBytes, contacts.entries, contactBytes);
    this.#last = {
      pairs: { entries: block, count: pairs.count },
      contacts: contacts && { entries: block + pairBytes, count: contacts.count },
    };
  }

  /** `prepare` runs once the options have been read. */
  detect(
    options: { margin?: unknown; include?: unknown; out?: unknown } | undefined,
    prepare?: (scratch: Scratch) => void,
  ): PairChanges {
    const { margin, include, out } = checkOptions(options, "margin include out");
    const checkedMargin = checkOptionalSize("margin", margin, 0);
    const isAsked = include !== undefined || checkOut(out)?.contacts !== undefined;
    const columns =
      isAsked && checkInclude(include, out, ["contacts"]).length ? new ContactColumns(this.#layout, out) : undefined;
    const changesOut = readChangesOut(out);
    return useWorld(this.#world, (scratch, store) => {
      store.refresh(scratch);
      prepare?.(scratch);
      return this.#detect(scratch, checkedMargin, changesOut, columns);
    });
  }

  /** The cache and the history stay as they are until nothing can fail any more. */
  #detect(scratch: Scratch, margin: number, out: ChangesOut, columns: ContactColumns | undefined): PairChanges {
    const { kernels } = scratch;
    const { record } = this.#store;
    const wantsContacts = Number(columns !== undefined);
    if (kernels.needsTreeForEdits(record, wantsContacts)) this.#store.updateTree(scratch);
    kernels.markNearEdits(record, margin, wantsContacts, this.#last.pairs.entries, this.#last.pairs.count);
    const isUnchanged = margin === this.#margin && !kernels.hasChanges(record) && (this.#last.contacts || !columns);
    const cache = isUnchanged ? this.#last : this.#testPairs(scratch, margin, columns !== undefined);
    const { pairs, contacts } = cache;
    const keys = scratch.reserve(pairs.count * PAIR_KEY_BYTES);
    const offsets = scratch.reserve((pairs.count + 1) * Uint32Array.BYTES_PER_ELEMENT);
    const touching = { address: keys, count: kernels.listTouching(pairs.entries, pairs.count, keys, offsets) };
    const fillColumns = contacts && columns?.prepare(scratch, contacts, offsets, touching.count);
    const report = (): unknown => this.#touching.advance(scratch, touching, out);
    // Kept contacts serve only pairs at rest, so while everything keeps moving they are not worth their copy.
    const isAllChanged = Boolean(kernels.hasChangedThroughout(record));
    if (isUnchanged) report();
    else this.#keep(scratch, isAllChanged && this.#wasAllChanged ? { pairs } : cache, report);
    this.#wasAllChanged = isAllChanged;
    this.#contactCount = contacts?.count ?? 0;
    kernels.clearChanges(record, wantsContacts);
    this.#margin = margin;
    return fillColumns ? Object.assign(out.result, { contacts: fillColumns() }) : out.result;
  }
}
