// What the bindings of `carom/2d` call. Kernels trust their input, never allocate, and leave the scratch stack as they
// found it.
export { findBadCoordinate, widenFloats } from "../memory/scan";
export { heapStart, useScratch } from "../memory/scratch";
export { refit, settlePolygon, startShape } from "./build";
export { startBody } from "./shape";
