/**
 * Collision detection in 2D, in a small module of its own.
 * @module carom/2d
 */

export { CaromError } from "../runtime/error.js";
export type { Handle } from "../runtime/handle.js";
export { init, memoryUsage } from "../runtime/init.js";
export type { Numbers } from "../runtime/types.js";
export type { BodyOptions } from "../shared/base-world.js";
export type { ImpactOptions, Slide } from "../shared/impact-options.js";
export type { PairChanges, Pairs } from "../shared/pair-changes.js";
export { type Body, Shape } from "./any-shape.js";
export { BroadPhase, type BroadPhaseMethod, overlappingPairs } from "./broad-phase.js";
export { type CharacterHit, type CharacterMove, type CharacterOptions, moveCharacter } from "./character.js";
export { timeOfImpact } from "./impacts.js";
export { closestPoint, contacts, contains, distance, intersects, pushOut } from "./pairs.js";
export { overlappingPixels, PixelMask } from "./pixels.js";
export { boxesOverlap, circlesOverlap, intersectLines, intersectSegments, lineThrough } from "./primitives.js";
export { type RayHits, raycast, raycastBatch } from "./rays.js";
export type { Contact, Detection, Impact, Where } from "./results.js";
export { Motion, Placed, type Pose } from "./shape.js";
export { BoxShape, CapsuleShape, CircleShape, PolygonShape, PolylineShape, TileMapShape } from "./shapes.js";
export type { Filter, Target } from "./target.js";
export type { Vec2, Vec2Like } from "./types.js";
export { World } from "./world.js";
