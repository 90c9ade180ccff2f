import type { Row } from "../harness/row.js";
import type { Models } from "../workloads/meshes.js";
import { rows2d } from "./2d.js";
import { armRows } from "./arm.js";
import { broadPhaseRows } from "./broad-phases.js";
import { buildRows, scalingRows } from "./build.js";
import { bundleRows } from "./bundle.js";
import { clashRows } from "./clashes.js";
import { clothBallRows } from "./cloth-ball.js";
import { cloudRows } from "./clouds.js";
import { contactRows } from "./contacts.js";
import { cylinderRows } from "./cylinders.js";
import { deformingRows } from "./deforming.js";
import { editRows } from "./edits.js";
import { heightFieldRows } from "./height-fields.js";
import { hullRows } from "./hulls.js";
import { impactRows } from "./impact.js";
import { leakRows } from "./leaks.js";
import { levelRayRows } from "./level-rays.js";
import { loadingRows } from "./loading.js";
import { memoryRows } from "./memory.js";
import { meshPairRows } from "./mesh-pairs.js";
import { mixedCallRows } from "./mixed-calls.js";
import { partialUpdateRows } from "./partial-update.js";
import { pointRows } from "./points.js";
import { rayRows } from "./rays.js";
import { readingRows } from "./reading.js";
import { regionRows } from "./regions.js";
import { startUpRows } from "./start-up.js";
import { sweepRows } from "./sweeps.js";
import { threadRows } from "./threads.js";
import { threeRows } from "./three.js";
import { volumeRows } from "./volumes.js";
import { voxelRows } from "./voxels.js";
import { wanderingRows } from "./wandering.js";
import { worldRows } from "./worlds.js";

/** In running order. Scaling stays last: the gigabytes that it leaves behind would disturb the others. */
const SUBJECTS: ((models: Models) => Row[])[] = [
  buildRows,
  loadingRows,
  readingRows,
  rayRows,
  levelRayRows,
  heightFieldRows,
  leakRows,
  threeRows,
  pointRows,
  sweepRows,
  cloudRows,
  contactRows,
  regionRows,
  meshPairRows,
  volumeRows,
  cylinderRows,
  hullRows,
  deformingRows,
  partialUpdateRows,
  clothBallRows,
  impactRows,
  broadPhaseRows,
  worldRows,
  editRows,
  armRows,
  wanderingRows,
  voxelRows,
  rows2d,
  clashRows,
  threadRows,
  mixedCallRows,
  memoryRows,
  bundleRows,
  startUpRows,
  scalingRows,
];

export const allRows = (models: Models): Row[] => SUBJECTS.flatMap((rowsOf) => rowsOf(models));
