// Bots in a game's level: a capsule beside Jolt's, and other shapes beside carom's own capsule.
import { type Answer, contest } from "../harness/contest.js";
import { formatCount } from "../harness/report.js";
import { type Context, Disagreement, type Row } from "../harness/row.js";
import { type Wanderers, wanderers } from "../libraries/wanderers.js";
import { bots, dungeon } from "../workloads/bots.js";
import type { Mesh } from "../workloads/meshes.js";

const [BOTS, FRAMES] = [64, 300];
const MOVES = BOTS * FRAMES;
/** How far the distance walked, and the number of moves that end on the ground, may be from the first entrant's. */
const ALLOWED_FRACTION = 0.1;

function summarize(track: Float64Array, bottom: number): { fallen: number; walked: number; grounded: number } {
  let [fallen, walked, grounded] = [0, 0, 0];
  for (let move = 0; move < MOVES; move++) {
    const [at, before] = [4 * move, 4 * (move - BOTS)];
    if (move >= BOTS) walked += Math.hypot(track[at] - track[before], track[at + 2] - track[before + 2]);
    if (move >= MOVES - BOTS && !(track[at + 1] >= bottom)) fallen++;
    grounded += track[at + 3];
  }
  return { fallen, walked, grounded };
}

/** Paths part at the first corner, so only their totals can be compared. */
function checkTracks(answers: Answer<Float64Array>[], { positions }: Mesh, note: Context["note"]): void {
  let bottom = Infinity;
  for (let at = 1; at < positions.length; at += 3) bottom = Math.min(bottom, positions[at]);
  const first = summarize(answers[0].value, bottom);
  const isNear = (value: number, other: number): boolean => Math.abs(value / other - 1) <= ALLOWED_FRACTION;
  for (const { name, value } of answers) {
    const { fallen, walked, grounded } = summarize(value, bottom);
    const share = ((100 * grounded) / MOVES).toFixed(1);
    const text = `${name}: ${walked.toFixed(0)} m walked, ${share}% on the ground, ${fallen} fell out`;
    if (fallen > 0 || !isNear(walked, first.walked) || !isNear(grounded, first.grounded)) throw new Disagreement(text);
    note(text);
  }
}

const wanderingRow = (what: string, enter: (mesh: Mesh, context: Context) => Promise<Wanderers[]>): Row => ({
  name: `character, ${formatCount(MOVES)} moves in dungeon.obj, ${what}`,
  unit: "ms",
  async run(context) {
    const mesh = dungeon();
    if (!mesh) {
      context.note("skipped: jobs/level/dungeon.obj is not in the folder that CAROM_DATA names");
      return [];
    }
    const input = bots(mesh, BOTS, FRAMES);
    const entrants = await enter(mesh, context);
    const job = (entrant: Wanderers): Float64Array => {
      const track = new Float64Array(4 * MOVES);
      entrant.wander(input, track);
      return track;
    };
    try {
      return contest(entrants, job, (answers) => checkTracks(answers, mesh, context.note));
    } finally {
      for (const entrant of entrants) entrant.dispose();
    }
  },
});

export const wanderingRows = (): Row[] => [
  wanderingRow("capsules", async (mesh, { libraries }) => {
    const hasJolt = libraries.some(({ name }) => name === "Jolt");
    const peers = hasJolt ? [(await import("../libraries/jolt-character.js")).wanderers(mesh)] : [];
    return [wanderers(mesh, "capsule", "carom"), ...peers];
  }),
  wanderingRow("by shape", async (mesh) =>
    (["capsule", "box", "cylinder"] as const).map((kind) => wanderers(mesh, kind, `carom ${kind}`)),
  ),
];
