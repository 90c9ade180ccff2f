// A VoxelShape beside what it replaces: a World with a fixed box for each voxel.
import { BoxShape, CapsuleShape, memoryUsage, moveCharacter, raycast, VoxelShape, World } from "carom";
import { contest } from "../harness/contest.js";
import { Disagreement, type Row } from "../harness/row.js";
import { seededRandom, type Vector } from "../workloads/random.js";
import { type Grid, landscape } from "../workloads/voxels.js";

const SIDE = 256;
const [BOTS, FRAMES] = [32, 200];
/** The bots stay within a square of this side. */
const FIELD = 96;
/** How far the distances walked may differ. Paths part at the first corner, so only their totals can be compared. */
const ALLOWED_FRACTION = 0.05;

/** Boxes for only the top three voxels of each column of the field, which is all that the bots can reach. */
function worldOfBoxes({ voxels }: Grid, box: BoxShape): World {
  const world = new World();
  for (let column = 0; column < FIELD ** 2; column++) {
    const [x, z] = [column % FIELD, Math.floor(column / FIELD)];
    for (let y = SIDE - 1, left = 3; y >= 0 && left > 0; y--) {
      if (!voxels[x + SIDE * (y + SIDE * z)]) continue;
      world.add(box.at({ position: [x + 0.5, y + 0.5, z + 0.5] }), { fixed: true });
      left--;
    }
  }
  return world;
}

/** Each bot walks for a little over three seconds, and climbs a voxel as a step. Returns how far they got in all. */
function wander(level: VoxelShape | World, hero: CapsuleShape): number {
  const random = seededRandom(7);
  let walked = 0;
  for (let bot = 0; bot < BOTS; bot++) {
    const [x, z, angle] = [24 + (FIELD - 48) * random(), 24 + (FIELD - 48) * random(), 2 * Math.PI * random()];
    const ground = raycast(level, [x, SIDE, z], [0, -1, 0])?.point[1] ?? 0;
    const step: Vector = [0.08 * Math.cos(angle), -0.1, 0.08 * Math.sin(angle)];
    let position: Vector = [x, ground + 3, z];
    for (let frame = 0; frame < FRAMES; frame++)
      ({ position } = moveCharacter(level, hero, position, step, { stepHeight: 1.1 }));
    walked += Math.hypot(position[0] - x, position[2] - z);
  }
  return walked;
}

export const voxelRows = (): Row[] => [
  {
    name: `memory a voxel, ${SIDE}³ of hills and caves`,
    unit: "bytes",
    run() {
      const before = memoryUsage().usedBytes;
      const shape = new VoxelShape(landscape(SIDE));
      const value = (memoryUsage().usedBytes - before) / SIDE ** 3;
      shape.dispose();
      return [{ name: "carom", value }];
    },
  },
  {
    name: `character, ${BOTS * FRAMES} moves on ${SIDE}³ voxels`,
    unit: "ms",
    run({ note }) {
      const grid = landscape(SIDE);
      const box = new BoxShape({ halfExtents: [0.5, 0.5, 0.5] });
      const hero = new CapsuleShape({ radius: 0.3, halfHeight: 0.6 });
      const entrants = [
        { name: "carom", level: new VoxelShape(grid) },
        { name: "carom, World of boxes", level: worldOfBoxes(grid, box) },
      ];
      try {
        return contest(
          entrants,
          ({ level }) => wander(level, hero),
          (answers) => {
            const text = answers.map(({ name, value }) => `${name}: ${value.toFixed(0)} m walked`).join("; ");
            if (!(Math.abs(answers[0].value / answers[1].value - 1) <= ALLOWED_FRACTION)) throw new Disagreement(text);
            note(text);
          },
        );
      } finally {
        for (const handle of [box, hero, ...entrants.map(({ level }) => level)]) handle.dispose();
      }
    },
  },
];
