// carom's three bounding volumes against each other. The default comes first, so a ratio under 1 is a win over it.
import { intersections, intersects, type MeshOptions, MeshShape, type Placed } from "carom";
import { checkSameLists } from "../harness/agreement.js";
import { contest } from "../harness/contest.js";
import { formatCount } from "../harness/report.js";
import type { Row } from "../harness/row.js";
import type { Mesh, Model, Models } from "../workloads/meshes.js";
import { type Pose, poses } from "../workloads/poses.js";
import { shell } from "../workloads/shells.js";

const VOLUMES: Required<MeshOptions>["volume"][] = ["aabb", "obb", "sphere"];

interface Query {
  name: string;
  counted: string;
  /** Numbers for each thing found, so that whole answers are compared. */
  ask(a: MeshShape, b: Placed): ArrayLike<number>;
  width: number;
}

const ANY: Query = {
  name: "intersects",
  counted: "collisions",
  width: 1,
  ask: (a, b) => (intersects(a, b) ? [1] : []),
};
const ALL: Query = { name: "intersections", counted: "pairs", width: 2, ask: (a, b) => intersections(a, b).pairs };

function volumeRow(scene: string, query: Query, meshes: () => Mesh[], input: Pose[]): Row {
  return {
    name: `volumes, ${query.name}, ${scene}`,
    unit: "ms",
    run({ note }) {
      const data = meshes();
      const entrants = VOLUMES.map((name) => ({
        name,
        pair: data.map((mesh) => new MeshShape(mesh, { volume: name })),
      }));
      try {
        return contest(
          entrants,
          ({ pair: [a, b = a] }) => input.map(({ matrix }) => query.ask(a, b.at(matrix))),
          (answers) => {
            const total = answers[0].value.reduce((sum, list) => sum + list.length / query.width, 0);
            note(`${formatCount(total)} ${query.counted} in ${input.length} poses`);
            const flat = answers.map(({ name, value }) => ({
              name,
              value: value.flatMap((list) => [list.length, ...Array.from(list)]),
            }));
            checkSameLists("number", flat, note);
          },
        );
      } finally {
        for (const shape of entrants.flatMap(({ pair }) => pair)) shape.dispose();
      }
    },
  };
}

/** What the first query after an update costs, which fits the volumes anew. */
function updateRow(model: Model): Row {
  return {
    name: `volumes, update and intersects, ${model.name}`,
    unit: "ms",
    run({ note }) {
      const mesh = model.load();
      const [{ matrix }] = poses(1, 0.1, 0.1);
      const entrants = VOLUMES.map((name) => ({ name, shape: new MeshShape(mesh, { volume: name }) }));
      try {
        return contest(
          entrants,
          ({ shape }) => {
            shape.update(mesh.positions);
            return [Number(intersects(shape, shape.at(matrix)))];
          },
          (answers) => checkSameLists("pose", answers, note),
        );
      } finally {
        for (const { shape } of entrants) shape.dispose();
      }
    },
  };
}

/** 49,152 triangles each, with edges of about 0.025. */
const nested = (gap: number) => (): Mesh[] => [shell(1, 64), shell(1 - gap, 64)];

export const volumeRows = ({ main, large }: Models): Row[] => [
  ...(large ? [main, large] : [main]).flatMap((model) => [
    volumeRow(model.name, ANY, () => [model.load()], poses(200, 0.1, 0.7)),
    volumeRow(model.name, ALL, () => [model.load()], poses(20, 0.1, 0.7)),
  ]),
  volumeRow("nested shells 0.002 apart", ANY, nested(0.002), poses(5, 0, 0.001)),
  volumeRow("nested shells 0.2 apart", ANY, nested(0.2), poses(20, 0, 0.1)),
  volumeRow("nested shells that graze", ALL, nested(0.002), poses(5, 0.003, 0.006)),
  volumeRow("balls that just miss", ANY, () => [shell(1, 64)], poses(500, 2.001, 2.2)),
  updateRow(main),
];
