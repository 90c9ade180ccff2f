// Scratch space: a bump allocator whose memory lasts for one call, and the copies of arguments and results through it.
// It allocates from one fixed block, the arena. A "record" is a struct in WebAssembly memory, and a "slot" is one f64
// of a record. Kernels return most results in slots. `address >>> 3` is an index of f64, and `>>> 2` of u32.
import { Space, type Vector } from "#kernels";
import { MAX_COORDINATE } from "../../assembly/memory/limits.js";
import type { ArrayType, TypedArray } from "./check.js";
import { badNumber, isArrayLike, isWithin, newArray, readVector, typeName } from "./check.js";
import { invalid } from "./error.js";
import type { Heap } from "./heap.js";
import type { Kernels } from "./module.js";
import type { Numbers } from "./types.js";

/** What does not fit the arena is taken from the heap for the length of the call. */
export const ARENA_BYTES = 2 << 20;
/** A cache line. */
export const ALIGNMENT = 64;
const vectorBuffer = new Float64Array(4);

export class Scratch {
  readonly heap: Heap;
  readonly kernels: Kernels;
  /** The arena's first free byte. */
  top: number;
  /** The heap blocks of the reservations that did not fit. */
  readonly blocks: number[] = [];
  readonly #end: number;

  constructor(heap: Heap, kernels: Kernels, arenaBytes: number = ARENA_BYTES) {
    this.heap = heap;
    this.kernels = kernels;
    this.top = heap.allocate(arenaBytes);
    this.#end = this.top + arenaBytes;
  }

  /** Aligned to a cache line, and not cleared. */
  reserve(bytes: number): number {
    const address = this.top;
    if (bytes <= this.#end - address) {
      this.top = address + ((bytes + ALIGNMENT - 1) & -ALIGNMENT);
      return address;
    }
    const block = this.heap.allocate(bytes);
    this.blocks.push(block);
    return block;
  }

  reserveSlots(count: number): number {
    return this.reserve(count * Float64Array.BYTES_PER_ELEMENT);
  }

  /** Frees all that was reserved since `top` and `blocks.length` had these values. */
  rewind(top: number, blockCount: number): void {
    this.top = top;
    while (this.blocks.length > blockCount) this.heap.free(this.blocks.pop() as number);
  }

  /** A view of the memory. It is valid until the next allocation, and must never reach the caller. */
  view<T extends TypedArray>(type: ArrayType<T>, address: number, length: number): T {
    return new type(this.heap.buffer, address, length);
  }

  /** A copy of the memory, which the caller may keep. */
  copyOut<T extends TypedArray>(type: ArrayType<T>, address: number, length: number): ReturnType<T["slice"]> {
    return newArray(type, this.view(type, address, length)) as ReturnType<T["slice"]>;
  }

  /** Checks and writes a point or a direction. */
  putVector(address: number, name: string, value: unknown, limit: number = MAX_COORDINATE): number {
    const vector = readVector(name, value, Space.Dimensions, limit, vectorBuffer);
    const { f64 } = this.heap;
    const at = address >>> 3;
    f64[at] = vector[0];
    f64[at + 1] = vector[1];
    if (Space.Dimensions > 2) f64[at + 2] = vector[2];
    return address;
  }

  writeVector(name: string, value: unknown): number {
    return this.putVector(this.reserveSlots(Space.Dimensions), name, value);
  }

  /** Checks and writes a record of a fixed number of coordinates. */
  writeNumbers(name: string, value: unknown, length: number, limit: number = MAX_COORDINATE): number {
    if (!isArrayLike(value) || value.length !== length) throw invalid(name, `${length} numbers`, value);
    const address = this.reserveSlots(length);
    for (let i = 0; i < length; i++) {
      // Read first: a getter may call carom, and so replace the view.
      const number = value[i];
      if (!isWithin(number, limit)) throw badNumber(`${name}[${i}]`, number);
      this.heap.f64[(address >>> 3) + i] = number;
    }
    return address;
  }

  /** Writes a typed array, or an array of the library's own, as f64, unchecked. */
  writeFloats(values: Numbers): number {
    const { length } = values;
    // One spare number, since `widenFloats` converts two at a time.
    const address = this.reserveSlots(length + 1);
    if (typeName(values) === "Float32Array") {
      const narrow = this.reserve((length + 1) * Float32Array.BYTES_PER_ELEMENT);
      this.view(Float32Array, narrow, length).set(values);
      this.kernels.widenFloats(narrow, address, length);
    } else {
      this.heap.f64.set(values, address >>> 3);
    }
    return address;
  }

  /** The addresses and the length are multiples of 4. */
  copy(to: number, from: number, bytes: number): void {
    this.heap.u32.copyWithin(to >>> 2, from >>> 2, (from + bytes) >>> 2);
  }

  slot(record: number, slot: number): number {
    return this.heap.f64[(record >>> 3) + slot];
  }

  /** The i32 at an address. */
  integer(address: number): number {
    return this.heap.u32[address >>> 2] | 0;
  }

  /** Reads a point or a direction. It refills `old` if that is an array, such as an earlier result's. */
  vector(record: number, slot: number, old?: unknown): Vector {
    const { f64 } = this.heap;
    const at = (record >>> 3) + slot;
    if (!Array.isArray(old))
      return (Space.Dimensions > 2 ? [f64[at], f64[at + 1], f64[at + 2]] : [f64[at], f64[at + 1]]) as Vector;
    old[0] = f64[at];
    old[1] = f64[at + 1];
    if (Space.Dimensions > 2) old[2] = f64[at + 2];
    return old as Vector;
  }
}
