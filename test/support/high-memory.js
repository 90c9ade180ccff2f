import { kernelNumbersOf } from "./kernel-numbers.js";

/**
 * Makes the next instances of the kernels claim that their constants reach to `address`, so that every block lies
 * above it. Filling the memory up to there would do the same for most blocks, but takes seconds and gigabytes.
 */
export function startHeapAt(address) {
  WebAssembly.Instance = class extends WebAssembly.Instance {
    get exports() {
      const exports = super.exports;
      return { ...exports, [kernelNumbersOf(exports).heapStart]: () => address };
    }
  };
}
