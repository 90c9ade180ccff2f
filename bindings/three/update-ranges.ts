// Which items of an attribute have changed since one of its versions, by the ranges that were added to it.
//
// `updateRanges` alone cannot tell. The renderer empties it at each upload, which mostly comes between an edit and the
// next ray, and it may by then hold the ranges of a later edit. So the attribute's `addUpdateRange` and
// `clearUpdateRanges` are wrapped, to log each range with its version. A version without ranges changes everything.
import type { BufferAttribute, InterleavedBuffer } from "three";
import type { Attribute } from "./geometry.js";

type Buffer = BufferAttribute | InterleavedBuffer;

/** Once the log covers more than one number in this many, reading them all is about as quick. */
const MAX_SHARE = 4;

/** Gives an object a method of its own, which `Object.keys` does not list. */
export function defineMethod(object: object, name: string, value: (...values: never[]) => unknown): void {
  Object.defineProperty(object, name, { value, writable: true, configurable: true });
}

class RangeLog {
  /** Triples, oldest first: the version at which a range was added, its start and its end. */
  readonly #ranges: number[] = [];
  /** The sum of their lengths. */
  #length = 0;
  /** The ranges hold all changes since this version. */
  #firstVersion: number;
  #version: number;
  #array: unknown;
  /** Whether a range has been added at `#version`. */
  #hasRange = false;

  constructor(private readonly buffer: Buffer) {
    this.#version = this.#firstVersion = buffer.version;
    this.#array = buffer.array;
    const { addUpdateRange, clearUpdateRanges } = buffer;
    defineMethod(buffer, "addUpdateRange", (start: number, count: number) => {
      this.#add(start, count);
      return addUpdateRange.call(buffer, start, count);
    });
    defineMethod(buffer, "clearUpdateRanges", () => {
      this.#catchUp();
      return clearUpdateRanges.call(buffer);
    });
  }

  #catchUp(): void {
    const { version, updateRanges, array } = this.buffer;
    if (version === this.#version) return;
    const isCovered = this.#hasRange && updateRanges.length > 0 && version === this.#version + 1;
    if (!isCovered || array !== this.#array) this.#forget(version);
    this.#version = version;
    this.#array = array;
    this.#hasRange = false;
  }

  #forget(firstVersion: number): void {
    this.#firstVersion = Math.max(this.#firstVersion, firstVersion);
    this.#ranges.length = this.#length = 0;
  }

  #add(start: number, count: number): void {
    this.#catchUp();
    const ranges = this.#ranges;
    const limit = this.buffer.array?.length / MAX_SHARE;
    if (this.#length + count > limit) {
      // Older versions go first. Whoever has kept up needs only the ranges of this one.
      const kept = ranges.splice(this.#firstAt(this.#version));
      this.#forget(this.#version);
      for (let i = 0; i < kept.length; i += 3) this.#push(kept[i + 1], kept[i + 2]);
    }
    // To WebGL, a count of 0 means the rest of the array.
    if (start >= 0 && count > 0 && this.#length + count <= limit) this.#push(start, start + count);
    else this.#forget(this.#version + 1);
    this.#hasRange = true;
  }

  #push(start: number, end: number): void {
    this.#ranges.push(this.#version, start, end);
    this.#length += end - start;
  }

  /** Where the ranges start that were added at a version or later. */
  #firstAt(version: number): number {
    let at = this.#ranges.length;
    while (at > 0 && this.#ranges[at - 3] >= version) at -= 3;
    return at;
  }

  itemsSince(version: number, first: number, end: number): number[] | undefined {
    this.#catchUp();
    if (version < this.#firstVersion || version > this.#version) return undefined;
    const { buffer } = this;
    const stride = "stride" in buffer ? buffer.stride : buffer.itemSize;
    const ranges = this.#ranges;
    const items: number[] = [];
    for (let at = this.#firstAt(version); at < ranges.length; at += 3) {
      const stop = Math.min(end, Math.ceil(ranges[at + 2] / stride));
      for (let item = Math.max(first, Math.floor(ranges[at + 1] / stride)); item < stop; item++)
        items.push(item - first);
    }
    return items;
  }
}

const logs = new WeakMap<Buffer, RangeLog>();

const bufferOf = (attribute: Attribute): Buffer => ("data" in attribute ? attribute.data : attribute);

/** Follows one attribute at a time, for a reader that keeps something derived from it. */
export class AttributeWatcher {
  #attribute: Attribute | undefined;
  #buffer: Buffer | undefined;
  #version = -1;

  /** Whether this is the attribute that was last taken, and is unchanged since. */
  isCurrent(attribute: Attribute | undefined): boolean {
    return attribute === this.#attribute && (!this.#buffer || this.#buffer.version === this.#version);
  }

  /**
   * The items from `first` to just before `end` that have changed since `take`, counted from `first`. Some may repeat.
   * Undefined if any may have changed.
   */
  changes(attribute: Attribute | undefined, first: number, end: number): number[] | undefined {
    if (attribute !== this.#attribute || !this.#buffer) return undefined;
    return logs.get(this.#buffer)?.itemsSince(this.#version, first, end);
  }

  /** Call this on having read the attribute as it is now. */
  take(attribute: Attribute | undefined): void {
    const buffer = attribute && bufferOf(attribute);
    this.#attribute = attribute;
    this.#buffer = buffer;
    this.#version = buffer?.version ?? -1;
    if (buffer?.updateRanges && Object.isExtensible(buffer) && !logs.has(buffer))
      logs.set(buffer, new RangeLog(buffer));
  }
}
