// What the bindings call. Kernels trust their input, never allocate, and leave the scratch stack as they found it.
export { sortPairKeys, subtractPairKeys } from "./broadphase/keys";
export { buildBsp } from "./bsp/build";
export { bspContains, bspContainsBatch } from "./bsp/contains";
export { bspTrace } from "./bsp/trace";
export { findClash } from "./clash/clash";
export { findHull, hullWorkspaceBytes } from "./hull/faces";
export { hullRecordBytes, hullVertexCount, writeHullMesh, writeHullRecord } from "./hull/record";
export { classifyMotion } from "./math/matrix";
export { blendPoses } from "./math/mover";
export { addToChecksum, startChecksum } from "./memory/checksum";
export { idTableBytes } from "./memory/id-table";
export { sortEntries } from "./memory/list";
export { findBadCoordinate, widenFloats } from "./memory/scan";
export { heapStart, useScratch } from "./memory/scratch";
export { assignOwners, isClosed, weld } from "./mesh/adjacency";
export { buildDipoles, dipoleBytes } from "./mesh/dipoles";
export { sortFeaturePairs } from "./mesh/feature-impacts";
export { gatherInCell, keepInCell, keepSample } from "./modelling/cell";
export { costOfCut, proposeCut } from "./modelling/cuts";
export { provesTight } from "./modelling/excess";
export { startSubject } from "./modelling/subject";
export { planPatches, writePatches } from "./modelling/tessellate";
export { bulkOf, startWrap, writeCore, writeGrown } from "./modelling/wrap";
export { findBodyGap } from "./pair/distance";
export { largestFeature, trackFeatures } from "./pair/tracker";
export { meetTriangle } from "./primitives/segment-triangle";
export { planeBetween } from "./primitives/separation";
export { boxesOverlap, intersectLinePlane, pointPlaneDistance, spheresOverlap } from "./primitives/simple";
export { trianglesMeet } from "./primitives/triangle-triangle";
export { findBadBox, findBoxPairs, pairFinderBytes, pairSearchBytes, startPairFinder } from "./query/broad-phase";
export { findContacts } from "./query/contacts";
export {
  describeFeatureImpacts,
  findFeatureImpacts,
  primitiveImpacts,
  selfTimeOfImpact,
  timeOfImpact,
} from "./query/impacts";
export {
  countLeafPairs,
  findIntersections,
  findSelfIntersections,
  sortPairs,
  writePairs,
  writeSegments,
} from "./query/intersections";
export { closestPointBatch, containsBatch, signedDistanceBatch } from "./query/points";
export { findBadRay, raycast, raycastAll, raycastBatch } from "./query/rays";
export { bodyCount, snapshotBytes, writeSnapshot } from "./query/snapshot";
export { sweepSphereBatch } from "./query/sweeps";
export { trianglesMeetBatch } from "./query/triangles";
export { buildCompound, compoundBytes, refitCompound } from "./scene/compound";
export {
  addBody,
  findFarPose,
  growWorld,
  removeBody,
  reshapeBody,
  setBodyOptions,
  setFilter,
  setIgnored,
  setPoses,
  settleWorld,
  settlingBytes,
  startWorld,
  worldBody,
  worldBytes,
} from "./scene/world";
export { bodyReach } from "./shape/shape";
export { startSolid } from "./shape/solid";
export {
  makeItems,
  nodeBytes,
  noteCost,
  placeTree,
  planBytes,
  planPiece,
  planTree,
  sizeTree,
  treeBytes,
  workspaceBytes,
  writeIndices,
  writePiece,
  writeTree,
} from "./tree/build";
export { fitOrientedBoxes } from "./tree/fit-oriented-boxes";
export { countUp, markUsedVertices, setPositions, startMesh } from "./tree/mesh";
export { orientedBoxBytes } from "./tree/oriented-boxes";
export { checkOutline, outlineBytes, readOutline, writeOutline } from "./tree/outline";
export { refitAndJudge, refitInto } from "./tree/refit";
export { listShares } from "./tree/shares";
export { fitSpheres, sphereBytes } from "./tree/spheres";
export {
  hasChanges,
  listCandidates,
  markMovers,
  needsBroadPhase,
  updateCandidates,
  writeWorldBoxes,
} from "./world/candidates";
export { moveCharacter } from "./world/character";
export { judgeClashes, writeClashBoxes } from "./world/clashes";
export { judgePairs } from "./world/detect";
export { forgetChanges, listTouching, writeContactColumn } from "./world/memo";
export { findOverlapping, writeIds } from "./world/overlapping";
export { findUnrigidPose, listSweptCandidates, predictImpacts, writeSweptBoxes } from "./world/predict";
