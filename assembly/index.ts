// The exports of the 3D WebAssembly module, which are the kernels that the bindings call.
// Kernels trust their input, never allocate, and leave the scratch stack as they found it.
// A file that is exported whole holds no exports but kernels.

export { planPatches, writePatches } from "./bezier/tessellate";
export { buildBsp } from "./bsp/build";
export { bspContains, bspContainsBatch } from "./bsp/contains";
export { bspTrace } from "./bsp/trace";
export {
  bvhBytes,
  leafBytes,
  nodeBytes,
  placeBvh,
  planBvh,
  planBytes,
  planSubtreeTask,
  recordCost,
  setBvhCounts,
  workspaceBytes,
  writeBuildPrimitives,
  writeBvh,
  writeIndices,
  writeSubtreeTask,
} from "./bvh/build";
export { discBytes, fitDiscs } from "./bvh/discs";
export { fitOrientedBoxes, hasThinTriangles } from "./bvh/fit-oriented-boxes";
export { orientedBoxBytes } from "./bvh/oriented-boxes";
export { buildVertexIndex, refitVertices, vertexIndexBytes } from "./bvh/partial-refit";
export { refitAndCheckCost, refitInto } from "./bvh/refit";
export { continueRootSplit, partitionStripe, startRootSplit } from "./bvh/root-split";
export { checkSavedTree, readSavedTree, savedTreeBytes, writeSavedTree } from "./bvh/serialize";
export {
  buildHeightField,
  heightsOffset,
  placeHeightField,
  refitHeightField,
  startHeightField,
  toggleHole,
} from "./bvh/sources/height-field";
export { startMesh, writeSequentialIndices } from "./bvh/sources/mesh";
export {
  boundFlaggedVertices,
  flagVertices,
  joinBounds,
  markUsedVertices,
  placePositions,
  setPositions,
} from "./bvh/sources/mesh-input";
export { startPointsOrLines } from "./bvh/sources/points-and-lines";
export * from "./bvh/sources/voxel-tree";
export { isSolidVoxel } from "./bvh/sources/voxels";
export { fitSpheres, sphereBytes } from "./bvh/spheres";
export { useStopFlag } from "./bvh/stop-flag";
export { listSubtrees } from "./bvh/subtree-tasks";
export { moveCharacter } from "./character/move";
export { findClash, needsSearch } from "./clash/clash";
export { isSolidAsGiven } from "./clash/mesh-boundary";
export { timeOfClash } from "./clash/time-of-clash";
export { bodyCount, buildCompound, compoundBytes, snapshotBytes, writeSnapshot } from "./compound/compound";
export { writeEntryView } from "./compound/entry-view";
export { listWorldFields } from "./compound/height-fields";
export * from "./compound/refit-part";
export { gatherPartPoints, partBytes, startPart } from "./decompose/cell";
export { continueCutSearch, cutSearchBytes, startCutSearch, writeCutSide } from "./decompose/cuts";
export { isOverBudget } from "./decompose/input";
export { buildPartHull, entersCore, partHullBytes, writeCore, writeGrown } from "./decompose/part-hull";
export { classifyPart, nextPartToCut, partSearchBytes, startPartSearch } from "./decompose/search";
export { findHull, hullWorkspaceBytes } from "./hull/faces";
export { hullRecordBytes, hullVertexCount, writeHullMesh, writeHullRecord } from "./hull/record";
export { classifyMotion } from "./math/matrix";
export { blendPoses } from "./math/rigid-motion";
export { addToChecksum, startChecksum } from "./memory/checksum";
export { idTableBytes } from "./memory/id-table";
export { assignOwners, isClosed, weld } from "./mesh/adjacency";
export * from "./mesh/classify";
export * from "./mesh/convex-hull";
export { buildDipoles, dipoleBytes } from "./mesh/dipoles";
export { exposedWorkspaceBytes, findExposed, mayHaveBuriedFaces, setExposed } from "./mesh/exposed";
export { facingWorkspaceBytes, findFacings } from "./mesh/facing";
export { fitFans } from "./mesh/fan-bounds";
export { solidityBytes } from "./mesh/solidity";
export { sortFeaturePairs } from "./mesh-ccd/feature-impacts";
export { findContacts } from "./narrowphase/contacts";
export { findBodyDistance } from "./narrowphase/distance";
export { pushOut } from "./narrowphase/push-out";
export { largestFeature, trackFeatures } from "./narrowphase/tracker";
export { intersectSegmentTriangle } from "./primitives/segment-triangle";
export { planeBetween } from "./primitives/separation";
export { boxesOverlap, intersectLinePlane, pointPlaneDistance, spheresOverlap } from "./primitives/sphere-aabb-plane";
export { trianglesIntersect } from "./primitives/triangle-triangle";
export * from "./queries/impacts";
export * from "./queries/intersections";
export * from "./queries/measure";
export * from "./queries/near-ray";
export * from "./queries/nearest-list";
export * from "./queries/points";
export * from "./queries/rays";
export * from "./queries/sweep-all";
export * from "./queries/sweeps";
export { findSection } from "./regions/section";
export { selectInRegion, selectionMarkBytes } from "./regions/select";
export { writeWireframe } from "./regions/wireframe";
export * from "./scene/exports";
export { coordinateBoundOf } from "./shape/shape";
export { startSolid } from "./shape/solid";
export { startBody } from "./shape/start-body";
export { findMassProperties } from "./volume/mass";
export { findOverlapVolume } from "./volume/overlap";
export { classifyClashes, writeClashAabbs } from "./world/clashes";
export * from "./world/configurations";
export { testPairs } from "./world/detect";
export { findInnerScale, setInnerHull } from "./world/inner-hulls";
export { listedBodiesBytes } from "./world/listed-bodies";
export { findOverlapping, writeIds } from "./world/overlapping";
export { findNonRigidPose, listSweptCandidates, predictImpacts, writeSweptAabbs } from "./world/predict";
export { countSimilarities } from "./world/similarities";
