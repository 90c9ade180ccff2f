import { contestOnBvhs } from "../harness/contest.js";
import { checkRays } from "../harness/ray-oracle.js";
import { formatCount } from "../harness/report.js";
import type { Context, Row, Score } from "../harness/row.js";
import { ableTo } from "../libraries/library.js";
import type { Mesh, Model, Models } from "../workloads/meshes.js";
import { rays } from "../workloads/rays.js";

export const RAY_COUNT = 200_000;

type RayJob = "raycastBatch" | "raycastEach";

export function rayContest(job: RayJob, mesh: Mesh, input: Float32Array, { libraries, note }: Context): Score[] {
  return contestOnBvhs(
    ableTo(job, libraries),
    mesh,
    "rays",
    (library, bvh) => library[job](bvh, input),
    (answers) => {
      note(`${formatCount(answers[0].value.filter(Number.isFinite).length)} of ${formatCount(RAY_COUNT)} hit`);
      checkRays(mesh, input, answers, note);
    },
  );
}

const rayRow = (manner: string, job: RayJob, model: Model): Row => ({
  name: `rays ${manner}, ${model.name}`,
  unit: "ms",
  run: (context) => rayContest(job, model.load(), rays(RAY_COUNT), context),
});

export const rayRows = ({ main, large }: Models): Row[] => [
  rayRow("batch", "raycastBatch", main),
  ...(large ? [rayRow("batch", "raycastBatch", large)] : []),
  rayRow("one by one", "raycastEach", main),
];
