/**
 * Collision detection in three dimensions.
 * @module carom
 */

export { type Clash, type ClashOptions, clash } from "./queries/clash.js";
export { type Contact, contacts } from "./queries/contacts.js";
export { debugLines } from "./queries/debug-lines.js";
export { distance, type Gap } from "./queries/distance.js";
export type { EntryOptions } from "./queries/entry-options.js";
export { type FeatureImpacts, type FeaturePairs, featureImpacts } from "./queries/feature-impacts.js";
export { type Feature, FeatureTracker } from "./queries/feature-tracker.js";
export { type Impact, type ImpactOptions, type Slide, selfTimeOfImpact, timeOfImpact } from "./queries/impacts.js";
export {
  type IntersectionOptions,
  type Intersections,
  intersections,
  intersects,
  selfIntersections,
} from "./queries/intersections.js";
export type { FeatureFilter } from "./queries/mesh-features.js";
export { closestPointAll } from "./queries/nearest-list.js";
export {
  type ClosestPoint,
  type ClosestPoints,
  closestPoint,
  closestPointBatch,
  contains,
  containsBatch,
  type PointOptions,
  type SolidOptions,
  signedDistance,
  signedDistanceBatch,
} from "./queries/points.js";
export * from "./queries/primitive-impacts.js";
export * from "./queries/primitives.js";
export { pushOut } from "./queries/push-out.js";
export {
  occludedBatch,
  type RayBatchOptions,
  type RayFields,
  type RayHits,
  raycastBatch,
} from "./queries/ray-batches.js";
export { occluded, type RayHit, type RayOptions, raycast, raycastAll } from "./queries/rays.js";
export { type Contours, section } from "./queries/section.js";
export { type Region, type Selected, select } from "./queries/select.js";
export { sweepSphereAll } from "./queries/sweep-all.js";
export { type Sweeps, sweepSphere, sweepSphereBatch } from "./queries/sweeps.js";
export type { Target } from "./queries/target.js";
export { timeOfClash } from "./queries/time-of-clash.js";
export { type MassProperties, massProperties, overlapVolume } from "./queries/volumes.js";
export type { Where } from "./queries/where.js";
export { CaromError } from "./runtime/error.js";
export type { Handle } from "./runtime/handle.js";
export { init, memoryUsage } from "./runtime/init.js";
export type { Numbers, PlaneLike, QuatLike, Vec3, Vec3Like } from "./runtime/types.js";
export { type Body, Shape } from "./shapes/any-shape.js";
export { CompoundShape } from "./shapes/compound.js";
export { BoxShape, CapsuleShape, ConeShape, CylinderShape, HalfSpaceShape, SphereShape } from "./shapes/convex.js";
export { HeightFieldShape } from "./shapes/height-field.js";
export { HullShape } from "./shapes/hull.js";
export { Deformation, type MeshData, type MeshOptions, MeshShape } from "./shapes/mesh.js";
export type { Points } from "./shapes/points.js";
export { LinesShape, PointCloudShape } from "./shapes/points-and-lines.js";
export type { Pose } from "./shapes/pose.js";
export { Motion, Placed } from "./shapes/shape.js";
export { VoxelShape } from "./shapes/voxels.js";
export type { BodyOptions, Filter } from "./shared/base-world.js";
export { BroadPhase, overlappingPairs } from "./shared/broad-phase.js";
export type { PairChanges, Pairs } from "./shared/pair-changes.js";
export type { BroadPhaseMethod } from "./shared/pair-finder.js";
export { BspTree } from "./tools/bsp-tree.js";
export { decompose } from "./tools/decompose.js";
export { tessellate } from "./tools/tessellate.js";
export { type CharacterHit, type CharacterMove, type CharacterOptions, moveCharacter } from "./world/character.js";
export type { PoseGaps, PosePairs } from "./world/configurations.js";
export type { Detection } from "./world/contact-layout.js";
export { World } from "./world/world.js";
