// How the cost of a query grows with the facets of a CAD cylinder. A ratio of 10 is linear, and one of 100 quadratic.
import { clash, MeshShape, selfIntersections, timeOfImpact } from "carom";
import { contest } from "../harness/contest.js";
import { formatCount } from "../harness/report.js";
import { Disagreement, type Row } from "../harness/row.js";
import { tube } from "../workloads/lathe.js";
import type { Mesh } from "../workloads/meshes.js";

/** Building the meshes, and what the query derives from them, is part of the work. */
function cylinderRow(
  what: string,
  fewest: number,
  meshesOf: (facets: number) => Mesh[],
  isRight: (...shapes: MeshShape[]) => boolean,
): Row {
  return {
    name: `cylinders, ${what}`,
    unit: "ms",
    run: () =>
      contest(
        [fewest, 10 * fewest].map((facets) => ({ name: `${formatCount(facets)} facets`, meshes: meshesOf(facets) })),
        ({ meshes }) => {
          const shapes = meshes.map((mesh) => new MeshShape(mesh));
          const answer = isRight(...shapes);
          for (const shape of shapes) shape.dispose();
          return answer;
        },
        (answers) => {
          for (const { name, value } of answers) if (!value) throw new Disagreement(`a wrong answer with ${name}`);
        },
      ),
  };
}

const drum = (facets: number): Mesh[] => [tube(facets, 0, 1, 1)];
const TURNED = { quaternion: [0, Math.sin(0.75), 0, Math.cos(0.75)] };

export const cylinderRows = (): Row[] => [
  cylinderRow("clash of a drum with itself", 500, drum, (shape) => clash(shape, shape).relation === "same"),
  cylinderRow("selfIntersections of a drum", 500, drum, (shape) => selfIntersections(shape).count === 0),
  cylinderRow(
    "a shaft turns 86° in a bearing with 1% of play",
    32,
    (facets) => [tube(facets, 0, 0.099, 0.5), tube(facets, 0.1, 0.2, 0.3)],
    (shaft, bearing) => timeOfImpact(shaft.moving({}, TURNED), bearing) === null,
  ),
];
