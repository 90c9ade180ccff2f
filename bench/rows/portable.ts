import type { Row } from "../harness/row.js";
import type { Models } from "../workloads/meshes.js";
import { buildRows } from "./build.js";
import { contactRows } from "./contacts.js";
import { deformingRows } from "./deforming.js";
import { impactRows } from "./impact.js";
import { meshPairRows } from "./mesh-pairs.js";
import { mixedCallRows } from "./mixed-calls.js";
import { pointRows } from "./points.js";
import { rayRows } from "./rays.js";
import { sweepRows } from "./sweeps.js";

const SUBJECTS: ((models: Models) => Row[])[] = [
  buildRows,
  rayRows,
  pointRows,
  sweepRows,
  contactRows,
  meshPairRows,
  deformingRows,
  impactRows,
  mixedCallRows,
];

/** The rows that also run in a browser. */
export const portableRows = (models: Models): Row[] => SUBJECTS.flatMap((rowsOf) => rowsOf(models));
