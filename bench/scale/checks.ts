// Jobs at and near the stated limits. Each checks its answers against a closed form, and throws if one is wrong.
import { manyParts } from "./command.js";
import { fiftyMillionRays, fullMemory, meshOfSide, mostVertices } from "./meshes.js";
import { largest2dShapes, largestBroadPhase, largestCompound, largestHull, largestWorld } from "./scenes.js";

export const CHECKS: Record<string, () => unknown> = {
  "1 million triangles": () => meshOfSide(708),
  "10 million triangles": () => meshOfSide(2237),
  "50 million rays": fiftyMillionRays,
  "a full memory": fullMemory,
  "the largest mesh": () => meshOfSide(4096),
  "the most vertices": mostVertices,
  "the largest hull": largestHull,
  "the largest compound": largestCompound,
  "the largest world": largestWorld,
  "the largest broad phase": largestBroadPhase,
  "the largest 2D shapes": largest2dShapes,
  "100,000 instanced parts": () => manyParts("glb"),
  "100,000 distinct parts": () => manyParts("obj"),
};
