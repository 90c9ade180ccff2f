import { checkByBruteForce } from "../harness/agreement.js";
import { contest } from "../harness/contest.js";
import { formatCount } from "../harness/report.js";
import type { Row } from "../harness/row.js";
import { ableTo } from "../libraries/library.js";
import { MIXED_SOLIDS, mixedCalls } from "../workloads/mixed-calls.js";

const CALL_COUNT = 10_000;
/** Jolt searches for a depth in f32, and on a cylinder stops up to this far from it. */
const ROUGH_DEPTH = 2e-3;

export const mixedCallRows = (): Row[] => [
  {
    name: `mixed calls, ${formatCount(CALL_COUNT)} rays and contacts`,
    unit: "ms",
    run({ libraries, note }) {
      const calls = mixedCalls(CALL_COUNT);
      return contest(
        ableTo("mixedCalls", libraries),
        (library) => library.mixedCalls(MIXED_SOLIDS, calls),
        // There is no brute force for a cylinder, so the peers are held to carom's answers.
        (answers) => checkByBruteForce("call", answers, (i) => answers[0].value[i], note, { roughly: ROUGH_DEPTH }),
      );
    },
  },
];
