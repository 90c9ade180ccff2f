import { closestPointBatch, MeshShape, memoryUsage } from "carom";
import { checkByBruteForce } from "../harness/agreement.js";
import { contestOnBvhs } from "../harness/contest.js";
import { distanceToMesh, trianglesOf, vectorAt, windingNumber } from "../harness/point-oracle.js";
import { formatCount } from "../harness/report.js";
import type { Row } from "../harness/row.js";
import { millisecondsOf } from "../harness/timing.js";
import { ableTo } from "../libraries/library.js";
import { type Mesh, type Model, type Models, triangleCount } from "../workloads/meshes.js";
import { points } from "../workloads/points.js";
import { capped } from "../workloads/variants.js";

const POINT_COUNT = 20_000;

/** The race finds carom's discs fitted. This says what the batches before that take, and what the discs do. */
function describeDiscs(mesh: Mesh, input: Float32Array): string {
  const shape = new MeshShape(mesh);
  const { usedBytes } = memoryUsage();
  const times = [1, 2, 3].map(() => millisecondsOf(() => closestPointBatch(shape, input)).toFixed(0));
  const bytes = (memoryUsage().usedBytes - usedBytes) / triangleCount(mesh);
  shape.dispose();
  return `carom's first batches take ${times.join(", ")} ms, and fit discs of ${bytes.toFixed(1)} bytes a triangle`;
}

const closestRow = (model: Model): Row => ({
  name: `closest points, ${model.name}`,
  unit: "ms",
  run({ libraries, note }) {
    const input = points(POINT_COUNT);
    return contestOnBvhs(
      ableTo("closestDistances", libraries),
      model.load(),
      "points",
      (library, bvh) => library.closestDistances(bvh, input),
      (answers) => {
        note(`${formatCount(POINT_COUNT)} points`);
        note(describeDiscs(model.load(), input));
        const triangles = trianglesOf(model.load());
        checkByBruteForce("point", answers, (i) => distanceToMesh(triangles, vectorAt(input, i)), note);
      },
    );
  },
});

const RULES = {
  parity: { job: "insideByParity", isInside: (winding: number) => Math.round(winding) % 2 !== 0 },
  winding: { job: "insideByWinding", isInside: (winding: number) => Math.abs(winding) >= 0.5 },
} as const;

/** Few points fall inside a model, so it takes this many to be sure of checking some that do. */
const INSIDE_SPOT_CHECKS = 50;

function containsRow(rule: keyof typeof RULES, model: Model): Row {
  const { job, isInside } = RULES[rule];
  return {
    name: `contains by ${rule}, ${model.name}${rule === "parity" ? " with its holes capped" : ""}`,
    unit: "ms",
    run({ libraries, note }) {
      const mesh = rule === "parity" ? capped(model.load()) : model.load();
      const input = points(POINT_COUNT);
      return contestOnBvhs(
        ableTo(job, libraries),
        mesh,
        "rays",
        (library, bvh) => library[job](bvh, input),
        (answers) => {
          note(`${formatCount(answers[0].value.filter(Boolean).length)} of ${formatCount(POINT_COUNT)} are inside`);
          const triangles = trianglesOf(mesh);
          const truth = (i: number): number => Number(isInside(windingNumber(triangles, vectorAt(input, i))));
          checkByBruteForce("point", answers, truth, note, { spotChecks: INSIDE_SPOT_CHECKS });
        },
      );
    },
  };
}

export const pointRows = ({ main }: Models): Row[] => [
  closestRow(main),
  containsRow("parity", main),
  containsRow("winding", main),
];
