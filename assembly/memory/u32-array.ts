// Arrays of u32 at a bare address, and a bump allocator that cuts them from a block that the caller provides.
import { take } from "./scratch";

/** Marks an empty element. Filling memory with bytes of 0xff writes it. */
export const NO_INDEX: u32 = 0xffffffff;

@unmanaged
export class U32Array {
  /** @inline */
  at(index: u32): u32 {
    return load<u32>(changetype<usize>(this) + index * sizeof<u32>());
  }

  /** @inline */
  set(index: u32, value: u32): void {
    store<u32>(changetype<usize>(this) + index * sizeof<u32>(), value);
  }

  /** The array that starts at one of its elements. @inline */
  from(index: u32): U32Array {
    return changetype<U32Array>(changetype<usize>(this) + index * sizeof<u32>());
  }

  /** Sets the first `count` elements to NO_INDEX. */
  clear(count: u32): U32Array {
    memory.fill(changetype<usize>(this), 0xff, count * sizeof<u32>());
    return this;
  }

  /** @inline */
  zero(count: u32): U32Array {
    memory.fill(changetype<usize>(this), 0, count * sizeof<u32>());
    return this;
  }

  /** Adds 1 to an element, and returns its old value. @inline */
  increment(index: u32): u32 {
    const value = this.at(index);
    this.set(index, value + 1);
    return value;
  }

  /** Replaces each element by the sum of those before it, which turns a counting sort's sizes into starts. @inline */
  prefixSum(count: u32): void {
    for (let i: u32 = 0, sum: u32 = 0; i < count; i++) {
      const size = this.at(i);
      this.set(i, sum);
      sum += size;
    }
  }
}

/** The bump allocator. It has no bounds check: the caller sizes the block. */
@unmanaged
export class Arena {
  top: usize;

  /** Keeps the block's alignment, up to 8. @noinline */
  bytes(count: usize): usize {
    const address = this.top;
    this.top = address + ((count + 7) & ~7);
    return address;
  }

  u32Array(count: u32): U32Array {
    return changetype<U32Array>(this.bytes(count * sizeof<u32>()));
  }
}

export function takeArena(start: usize): Arena {
  const arena = take<Arena>();
  arena.top = start;
  return arena;
}
