// A frame of moving boxes: carom beside box-intersect, and carom's methods beside each other.
import { createRequire } from "node:module";
import { BroadPhase, type BroadPhaseMethod, type PairChanges } from "carom";
import { checkSameLists } from "../harness/agreement.js";
import { formatCount } from "../harness/report.js";
import type { Context, Row, Score } from "../harness/row.js";
import { millisecondsOf, race } from "../harness/timing.js";
import { BOX_SCENES, driftingBoxes, type MovingBoxes } from "../workloads/boxes.js";

const METHODS: BroadPhaseMethod[] = ["auto", "sweep", "tree", "grid", "octree"];
const COUNTS = [1e3, 1e4, 1e5, 1e6];
const SCALED_SCENES = ["uniform", "clustered", "mixed sizes"];

export interface Entrant {
  name: string;
  /** The timed part. */
  frame(): void;
  /** The sorted pairs of the boxes as they are. */
  pairs(): ArrayLike<number>;
  dispose?(): void;
}

export function phaseEntrant(name: string, phase: BroadPhase, boxes: Float64Array): Entrant {
  const out: PairChanges = phase.update(boxes);
  return {
    name,
    frame: () => phase.update(boxes, { out }),
    pairs: () => phase.update(boxes).current.pairs,
    dispose: () => phase.dispose(),
  };
}

/** It wants an array for each box, and gets views that follow the boxes. While it is timed, it only counts. */
function boxIntersect(boxes: Float64Array): Entrant {
  const intersect: (boxes: Float64Array[], visit: (a: number, b: number) => void) => void = createRequire(
    import.meta.url,
  )("box-intersect");
  const views = Array.from({ length: boxes.length / 6 }, (_, id) => boxes.subarray(6 * id, 6 * id + 6));
  return {
    name: "box-intersect",
    frame() {
      let count = 0;
      intersect(views, () => void count++);
      return count;
    },
    pairs() {
      const pairs: number[][] = [];
      intersect(views, (a, b) => void pairs.push(a < b ? [a, b] : [b, a]));
      return pairs.sort((p, q) => p[0] - q[0] || p[1] - q[1]).flat();
    },
  };
}

/** The boxes move once a round, so every entrant sees every frame. The answers are compared before and after. */
export function raceFrames(scene: MovingBoxes, entrants: Entrant[], note: Context["note"]): Score[] {
  const compare = (): number => {
    const answers = entrants.map(({ name, pairs }) => ({ name, value: pairs() }));
    checkSameLists("id", answers, note);
    return answers[0].value.length / 2;
  };
  try {
    note(`${formatCount(compare())} pairs`);
    const scores = race(entrants, (entrant) => {
      if (entrant === entrants[0]) scene.step();
      return millisecondsOf(entrant.frame);
    });
    compare();
    return scores;
  } finally {
    for (const entrant of entrants) entrant.dispose?.();
  }
}

const peerRow: Row = {
  name: "broad phase, 100,000 drifting boxes",
  unit: "ms",
  run({ libraries, note }) {
    const scene = driftingBoxes(100_000, 3);
    const peers = libraries.length > 1 ? [boxIntersect(scene.boxes)] : [];
    return raceFrames(scene, [phaseEntrant("carom", new BroadPhase(), scene.boxes), ...peers], note);
  },
};

export const broadPhaseRows = (): Row[] => [
  peerRow,
  ...Object.entries(BOX_SCENES).flatMap(([name, make]) =>
    (SCALED_SCENES.includes(name) ? COUNTS : [1e5]).map(
      (count): Row => ({
        name: `broad phase methods, ${name}, ${formatCount(count)} boxes`,
        unit: "ms",
        run({ note }) {
          const scene = make(count);
          const entrants = METHODS.map((method) => phaseEntrant(method, new BroadPhase({ method }), scene.boxes));
          return raceFrames(scene, entrants, note);
        },
      }),
    ),
  ),
];
