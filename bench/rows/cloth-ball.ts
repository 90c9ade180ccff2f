// One step of a real simulation: 92,230 triangles of cloth on a ball, which move by more than their own size. No peer
// has these queries, so the baseline is a peer's test for self-intersections at the start of the step.
import { join } from "node:path";
import { type Deformation, featureImpacts, MeshShape, selfTimeOfImpact } from "carom";
import { readModelFile } from "carom/io";
import { checkTotal } from "../harness/agreement.js";
import { contest } from "../harness/contest.js";
import { formatCount } from "../harness/report.js";
import { Disagreement, type Row } from "../harness/row.js";
import { ableTo } from "../libraries/library.js";
import { findData } from "../workloads/data.js";

/** `step` checks its own answer, and describes it. */
const clothBallRow = (query: string, step: (deformation: Deformation) => string): Row => ({
  name: `${query}, cloth_ball`,
  unit: "ms",
  async run({ libraries: [{ name }, ...peers], note }) {
    const folder = findData("jobs/cloth");
    if (!folder) {
      note("skipped: jobs/cloth is not in the folder that CAROM_DATA names");
      return [];
    }
    const frame = async (number: number) => (await readModelFile(join(folder, `cloth_ball${number}.ply`))).parts[0];
    const [start, end] = [await frame(92), await frame(93)];
    using shape = new MeshShape(start);
    const baselines = ableTo("countSelfIntersections", peers).map((peer) => {
      const bvh = peer.build(start, "self");
      const run = (): string =>
        `${peer.name} finds ${formatCount(peer.countSelfIntersections(bvh, start))} crossings at rest`;
      return { name: peer.name, run };
    });
    return contest(
      [{ name, run: () => step(shape.deforming(end.positions)) }, ...baselines],
      (entrant) => entrant.run(),
      (answers) => {
        for (const { value } of answers) note(value);
      },
    );
  },
});

function firstImpact(deformation: Deformation): string {
  const impact = selfTimeOfImpact(deformation);
  const found = impact ? `triangles ${impact.a.triangle} and ${impact.b.triangle} at time ${impact.time}` : "none";
  if (found !== "triangles 998 and 6167 at time 0") throw new Disagreement(`another first impact: ${found}`);
  return `the first impact is of ${found}`;
}

function everyImpact(deformation: Deformation): string {
  const { vertexFace, edgeEdge } = featureImpacts(deformation);
  checkTotal("vertex-face impacts", vertexFace.count, 19_032);
  checkTotal("edge-edge impacts", edgeEdge.count, 94_822);
  return `${formatCount(vertexFace.count)} vertex-face and ${formatCount(edgeEdge.count)} edge-edge pairs collide`;
}

export const clothBallRows = (): Row[] => [
  clothBallRow("selfTimeOfImpact", firstImpact),
  clothBallRow("featureImpacts", everyImpact),
];
