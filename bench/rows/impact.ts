// The cubic time-of-impact solve alone, on the pairs that a broad phase would hand it.
import { checkSameLists, checkTotal } from "../harness/agreement.js";
import { contest } from "../harness/contest.js";
import { formatCount } from "../harness/report.js";
import type { Row } from "../harness/row.js";
import { ableTo } from "../libraries/library.js";
import { edgeEdgeCandidates, vertexFaceCandidates } from "../workloads/candidates.js";
import { BENCHMARK_CLOTH, cloth } from "../workloads/cloth.js";

const SIDE = BENCHMARK_CLOTH.side;
const KINDS = [
  { kind: "vertex-face", job: "vertexFaceImpacts", candidatesOf: vertexFaceCandidates, pairs: 76_754 },
  { kind: "edge-edge", job: "edgeEdgeImpacts", candidatesOf: edgeEdgeCandidates, pairs: 251_211 },
] as const;

export const impactRows = (): Row[] =>
  KINDS.map(({ kind, job, candidatesOf, pairs }) => ({
    name: `cubic solve, ${kind}, cloth(${SIDE})`,
    unit: "ms",
    run({ libraries, note }) {
      const hits = BENCHMARK_CLOTH[job];
      const queries = candidatesOf(cloth(SIDE));
      return contest(
        ableTo(job, libraries),
        (library) => library[job](queries),
        (answers) => {
          const times = answers[0].value;
          checkSameLists("pair", answers, note);
          checkTotal("candidate pairs", times.length, pairs);
          checkTotal("impacts", times.filter(Number.isFinite).length, hits);
          note(`${formatCount(hits)} of ${formatCount(pairs)} collide`);
        },
      );
    },
  }));
