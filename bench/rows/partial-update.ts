// An update of a few vertices, against a whole update to the same positions.
import { MeshShape, raycastBatch } from "carom";
import { Disagreement, type Row } from "../harness/row.js";
import { millisecondsOf, race } from "../harness/timing.js";
import type { Model, Models } from "../workloads/meshes.js";
import { seededRandom } from "../workloads/random.js";
import { rays } from "../workloads/rays.js";

const MOVED = 500;
const STROKES = 40;
/** The most that a stroke moves a coordinate, for a model about 1 across. */
const STEP = 0.002;

type Choice = (positions: ArrayLike<number>, someVertex: () => number) => number[];

/** The vertices nearest to one of them, in ascending order. */
const underBrush: Choice = (positions, someVertex) => {
  const centre = 3 * someVertex();
  const squares = new Float64Array(positions.length / 3);
  for (let i = 0; i < positions.length; i++)
    squares[Math.floor(i / 3)] += (positions[i] - positions[centre + (i % 3)]) ** 2;
  const limit = squares.slice().sort()[MOVED - 1] ?? Infinity;
  return [...squares.keys()].filter((vertex) => squares[vertex] <= limit);
};

const scattered: Choice = (_, someVertex) => Array.from({ length: MOVED }, someVertex);

const row = (model: Model, where: string, choose: Choice): Row => ({
  name: `update of ${MOVED} vertices ${where}, ${model.name}`,
  unit: "ms",
  run() {
    const mesh = model.load();
    const random = seededRandom(19);
    const someVertex = (): number => Math.floor((random() * mesh.positions.length) / 3);
    const strokes = Array.from({ length: STROKES }, () => Uint32Array.from(choose(mesh.positions, someVertex)));
    const entrants = ["carom", "carom, whole update"].map((name, isWhole) => {
      const shape = new MeshShape(mesh);
      const positions = mesh.positions.slice();
      let round = 0;
      function sculpt(): void {
        const shift = round++ % 2 ? STEP : -STEP;
        for (const vertices of strokes) {
          for (const vertex of vertices) positions[3 * vertex + 1] = mesh.positions[3 * vertex + 1] + shift;
          shape.update(positions, isWhole ? {} : { vertices });
        }
      }
      sculpt();
      return { name, shape, sculpt };
    });
    try {
      const [some, all] = entrants.map(({ shape }) => raycastBatch(shape, rays(2000)).distance.join());
      if (some !== all) throw new Disagreement("rays differ from those after a whole update");
      return race(entrants, ({ sculpt }) => millisecondsOf(sculpt) / STROKES);
    } finally {
      for (const { shape } of entrants) shape.dispose();
    }
  },
});

export const partialUpdateRows = ({ main }: Models): Row[] => [
  row(main, "under a brush", underBrush),
  row(main, "at random", scattered),
];
