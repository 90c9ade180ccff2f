// The exports of the 2D WebAssembly module, which the bindings of `carom/2d` call. Kernels trust their input, never
// allocate, and leave the scratch stack as they found it.

export { moveCharacter } from "../character/move";
export * from "../scene/exports";
export { startBody } from "../shape-2d/shape";
export { classifyPolygon, orient, refit, startShape } from "./build";
export { contacts } from "./contacts";
export { distance } from "./distance";
export { timeOfImpact } from "./first-impact";
export { intersects } from "./pairs";
export { overlappingPixels } from "./pixels";
export { listSweptCandidates, predictImpacts, writeSweptAabbs } from "./predict";
export { boxesOverlap, circlesOverlap, intersectLines, intersectSegments, lineThrough } from "./primitives";
export { pushOut } from "./push-out";
export { raycast, raycastBatch } from "./rays";
export { findOverlapping, noteTileEdit, replacePose, testPairs } from "./world";
