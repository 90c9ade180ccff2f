// The kernels that the 2D and the 3D module both export, for bindings/runtime/ and bindings/shared/.
export { sortPairKeys, subtractPairKeys } from "../broadphase/keys";
export { findBadCoordinate, widenFloats } from "../memory/bulk-input";
export { sortEntries } from "../memory/list";
export { heapStart, useScratch } from "../memory/scratch";
export {
  findBadBox,
  findBoxPairs,
  findFilteredPairs,
  pairFinderBytes,
  pairSearchBytes,
  startPairFinder,
} from "./broad-phase";
export {
  hasChangedThroughout,
  hasChanges,
  listAllCandidates,
  listCandidates,
  markMovingBodies,
  needsBroadPhase,
  updateCandidates,
  writeFilters,
  writeWorldAabbs,
} from "./candidates";
export { markNearEdits, needsTreeForEdits } from "./nearby-edits";
export { clearChanges, listTouching, writeContactColumn } from "./pair-cache";
export { pairSetBytes } from "./pair-set";
export { writeAllSweptAabbs } from "./predict";
export {
  addBody,
  filterWorld,
  findOutOfRangePose,
  growIgnored,
  growWorld,
  notePairChange,
  noteShapeChange,
  removeBody,
  setBodyOptions,
  setBodyShape,
  setIgnored,
  setPoses,
  startWorld,
  treeUpdateBytes,
  updateWorldTree,
  worldBody,
  worldBytes,
} from "./world";
