// A motion planner's questions: does the arm collide in this configuration, and how far is it from doing so?
import { checkSameLists } from "../harness/agreement.js";
import { formatCount } from "../harness/report.js";
import type { Row } from "../harness/row.js";
import { millisecondsOf, race } from "../harness/timing.js";
import type { ArmChecker } from "../libraries/arm-cull.js";
import {
  byDetect,
  byDistance,
  byDistanceBatch,
  byIntersects,
  byIntersectsBatch,
  hull,
  mesh,
} from "../libraries/arms.js";
import { type ArmJob, armJob } from "../workloads/arm.js";

const CONFIGURATIONS = 20_000;

interface Peer {
  /** The library that it needs. */
  library: string;
  /** It answers for only the first so many configurations, if all would take it over 2 s. */
  count?: number;
  enter(job: ArmJob): ArmChecker | Promise<ArmChecker>;
}

const armRow = (what: string, enter: (job: ArmJob) => ArmChecker, peer: Peer): Row => ({
  name: `arm, ${formatCount(CONFIGURATIONS)} configurations, ${what}`,
  unit: "µs",
  async run({ libraries, note }) {
    const job = await armJob(CONFIGURATIONS);
    const entrants = [{ ...enter(job), count: CONFIGURATIONS }];
    if (libraries.some(({ name }) => name === peer.library))
      entrants.push({ ...(await peer.enter(job)), count: peer.count ?? CONFIGURATIONS });
    try {
      const answers = entrants.map(({ name, check, count }) => ({ name, value: check(count) }));
      const all = answers[0].value;
      const colliding = all.filter((x) => (all instanceof Uint8Array ? x === 1 : x <= 0)).length;
      note(
        `${job.name}, ${job.pairs.length} pairs: ${formatCount(colliding)} collide. Times are for one configuration`,
      );
      const shared = Math.min(...entrants.map(({ count }) => count));
      if (shared < CONFIGURATIONS) note(`${entrants[1].name} takes the first ${formatCount(shared)}`);
      const lists = answers.map(({ name, value }) => ({ name, value: value.subarray(0, shared) }));
      checkSameLists("configuration", lists, note);
      return race(entrants, ({ check, count }) => (1000 * millisecondsOf(() => check(count))) / count);
    } finally {
      for (const entrant of entrants) entrant.dispose();
    }
  },
});

export const armRows = (): Row[] => [
  armRow("intersectsBatch of hulls", (job) => byIntersectsBatch(job, hull), {
    library: "Rapier",
    enter: async (job) => (await import("../libraries/rapier-arm.js")).hullChecker(job),
  }),
  armRow("intersectsBatch of meshes", (job) => byIntersectsBatch(job, mesh), {
    library: "three-mesh-bvh",
    enter: async (job) => (await import("../libraries/three-mesh-bvh-arm.js")).meshChecker(job),
  }),
  armRow("detect of meshes", (job) => byDetect(job, mesh), {
    library: "carom",
    enter: (job) => byIntersects(job, mesh),
  }),
  armRow("distanceBatch of hulls", (job) => byDistanceBatch(job, hull), {
    library: "carom",
    count: 5000,
    enter: (job) => byDistance(job, hull),
  }),
];
