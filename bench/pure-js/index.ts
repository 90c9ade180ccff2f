// The three hot paths in plain JavaScript, to show what WebAssembly and SIMD are worth. It uses carom's algorithms
// over typed arrays, trusts its input, and runs in any engine.
export { buildTree } from "./build.js";
export { edgeEdgeImpacts, vertexFaceImpacts } from "./impact.js";
export { intersections, intersects } from "./mesh-pairs.js";
export { raycastBatch } from "./rays.js";
export type { Tree } from "./tree.js";
