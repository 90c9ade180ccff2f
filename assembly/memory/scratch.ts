// The scratch stack, which holds the kernels' temporary records. Any function named `take...` allocates on it, and a
// caller frees with `scratchMark` and `rewind`. Globals are per WebAssembly instance, so threads that share a memory
// each have their own stack. Every use is bounded by a cap on depth or size, far below KERNEL_SCRATCH_BYTES.
import { KERNEL_SCRATCH_BYTES } from "./limits";

let top: usize = 0;
let end: usize = 0;

/** Empties the stack and puts it at `address`. */
export function useScratch(address: usize): void {
  top = address;
  end = address + KERNEL_SCRATCH_BYTES;
}

export function scratchMark(): usize {
  return top;
}

export function scratchLeft(): u32 {
  return u32(end - top);
}

/** Frees all that was taken since `mark`. */
export function rewind(mark: usize): void {
  top = mark;
}

/** Aligned to 16 bytes, and not cleared. @inline */
export function takeBytes(bytes: usize): usize {
  const address = top;
  top = address + ((bytes + 15) & ~15);
  assert(top <= end, "the kernel scratch space overflowed");
  return address;
}

/** @inline */
export function take<T>(): T {
  return changetype<T>(takeBytes(offsetof<T>()));
}

/** Where the module's static data ends, and the bindings' allocator may start. */
export function heapStart(): usize {
  return __heap_base;
}
