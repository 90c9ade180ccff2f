import { checkByBruteForce } from "../harness/agreement.js";
import { contestOnTrees } from "../harness/contest.js";
import { sweepJudge, trianglesOf, vectorAt } from "../harness/point-judge.js";
import { formatCount } from "../harness/report.js";
import type { Row } from "../harness/row.js";
import { ableTo } from "../libraries/library.js";
import type { Models } from "../workloads/meshes.js";
import { paths, RAY_REACH } from "../workloads/rays.js";

const SWEEP_COUNT = 20_000;
const RADIUS = 0.01;
/** Jolt iterates towards a contact in f32, and at any setting of its tolerance stops up to this far from it. */
const ROUGH_TRAVEL = 1e-3;

export const sweepRows = ({ main }: Models): Row[] => [
  {
    name: `sphere sweeps, ${main.name}`,
    unit: "ms",
    run({ libraries, note }) {
      const input = paths(SWEEP_COUNT);
      return contestOnTrees(
        ableTo("sweepTimes", libraries),
        main.load(),
        "sweeps",
        (library, tree) => library.sweepTimes(tree, input, RADIUS),
        (answers) => {
          note(`${formatCount(answers[0].value.filter(Number.isFinite).length)} of ${formatCount(SWEEP_COUNT)} hit`);
          const sweepTime = sweepJudge(trianglesOf(main.load()));
          const travels = answers.map(({ name, value }) => ({ name, value: value.map((time) => RAY_REACH * time) }));
          const truth = (i: number): number =>
            RAY_REACH * sweepTime(vectorAt(input, 2 * i), vectorAt(input, 2 * i + 1), RADIUS);
          checkByBruteForce("sweep", travels, truth, note, { roughly: ROUGH_TRAVEL });
        },
      );
    },
  },
];
