// An edit to a World and then one ray. The cost should follow the edit, and not the number of bodies.
import { raycast, SphereShape, World } from "carom";
import { agree } from "../harness/agreement.js";
import { formatCount } from "../harness/report.js";
import { Disagreement, type Row } from "../harness/row.js";
import { millisecondsOf, race } from "../harness/timing.js";
import { seededRandom, type Vector } from "../workloads/random.js";

const SIZES = [2000, 20_000];
/** Each is a removal, an addition and a move, with a ray after each. */
const CYCLES = 2000;
const RADIUS = 0.25;
const DOWN: Vector = [0, -1, 0];

/** Balls in half of the cells of a cubic grid, so that each ray's answer is known. Edits go to any cell. */
function editedWorld(ball: SphereShape, size: number) {
  const random = seededRandom(18);
  const side = Math.ceil(Math.cbrt(2 * size));
  const cells = Array.from({ length: side ** 3 }, (_, i) => ({
    order: random(),
    position: [i % side, Math.floor(i / side) % side, Math.floor(i / side ** 2)],
  }))
    .sort((a, b) => a.order - b.order)
    .map(({ position }) => position);
  const [taken, free] = [cells.slice(0, size), cells.slice(size)];
  const world = new World();
  const ids = taken.map((position) => world.add(ball.at({ position })));

  function changeCell(i: number): { position: number[] } {
    const j = Math.floor(random() * free.length);
    [taken[i], free[j]] = [free[j], taken[i]];
    return { position: taken[i] };
  }
  function look(i: number, isThere: boolean): void {
    const [x, y, z] = taken[i];
    const hit = raycast(world, [x, y + 0.5, z], DOWN);
    const isRight = isThere ? hit?.body === ids[i] && agree(hit.distance, 0.5 - RADIUS) : !hit || hit.distance > 1;
    if (!isRight) throw new Disagreement(`a ray does not see the edit at ${x}, ${y}, ${z}`);
  }
  function edit(): void {
    for (let cycle = 0; cycle < CYCLES; cycle++) {
      const replaced = Math.floor(random() * size);
      world.remove(ids[replaced]);
      look(replaced, false);
      ids[replaced] = world.add(ball.at(changeCell(replaced)));
      look(replaced, true);
      const moved = Math.floor(random() * size);
      world.setPose(ids[moved], changeCell(moved));
      look(moved, true);
    }
  }
  return { name: `${formatCount(size)} bodies`, world, edit };
}

export const editRows = (): Row[] => [
  {
    name: "world edits: add, move or remove one body, then one ray",
    unit: "µs",
    run() {
      const ball = new SphereShape({ radius: RADIUS });
      const entrants = SIZES.map((size) => editedWorld(ball, size));
      try {
        return race(entrants, ({ edit }) => (1000 * millisecondsOf(edit)) / (3 * CYCLES));
      } finally {
        for (const { world } of entrants) world.dispose();
        ball.dispose();
      }
    },
  },
];
