// Selecting by a lasso, and slicing, beside the same written with three-mesh-bvh's `shapecast`.
import { type Contours, MeshShape, type Selected, section, select } from "carom";
import { Matrix4, PerspectiveCamera } from "three";
import { agree } from "../harness/agreement.js";
import { type Answer, contest } from "../harness/contest.js";
import { formatCount } from "../harness/report.js";
import { Disagreement, type Row, type Score } from "../harness/row.js";
import { library } from "../libraries/three-mesh-bvh.js";
import { cutByPlane, selectByLasso } from "../libraries/three-mesh-bvh-regions.js";
import { type Model, type Models, triangleCount } from "../workloads/meshes.js";
import { randomVector, seededRandom } from "../workloads/random.js";

const LASSOS = 10;
const LASSO_POINTS = 200;
const PLANES = 200;

/** Views of the whole model from all round, each with a wavy loop over a part of it. */
function lassos(): { viewProjection: Matrix4; polygon: number[] }[] {
  const random = seededRandom(19);
  return Array.from({ length: LASSOS }, () => {
    const camera = new PerspectiveCamera(50, 1.5, 0.1, 100);
    camera.position.fromArray(randomVector(random, 2));
    camera.lookAt(0, 0, 0);
    camera.updateMatrixWorld();
    const [x, y] = randomVector(random, 0.1);
    const phase = 7 * random();
    const polygon = Array.from({ length: LASSO_POINTS }, (_, i) => {
      const angle = (2 * Math.PI * i) / LASSO_POINTS;
      const radius = 0.25 + 0.08 * Math.sin(5 * angle + phase) + 0.005 * random();
      return [x + radius * Math.cos(angle), y + radius * Math.sin(angle)];
    }).flat();
    return {
      viewProjection: new Matrix4().multiplyMatrices(camera.projectionMatrix, camera.matrixWorldInverse),
      polygon,
    };
  });
}

/** Layers at a slant, evenly through the model. */
function planes(): number[][] {
  const normal = randomVector(seededRandom(19), 1);
  return Array.from({ length: PLANES }, (_, i) => [...normal, 0.6 * ((i + 0.5) / PLANES - 0.5)]);
}

/** A job gives a list of numbers for each query if it `reports`, which the race leaves out. */
type Job = (reports: boolean) => number[];

function compare(ours: Job, theirs: Job, describe: (total: string) => void): Score[] {
  const entrants = [
    { name: "carom", job: ours },
    { name: library.name, job: theirs },
  ];
  const [found, expected] = entrants.map(({ job }) => job(true));
  const check = (_: Answer<number[]>[]): void => {
    const wrong = found.findIndex((value, i) => !agree(value, expected[i]));
    if (wrong >= 0) throw new Disagreement(`query ${wrong} gives ${found[wrong]}, not ${expected[wrong]}`);
    describe(formatCount(Math.round(found.reduce((sum, value) => sum + value))));
  };
  return contest(entrants, ({ job }) => job(false), check);
}

const lassoRow = (model: Model): Row => ({
  name: `select by a lasso, ${model.name}`,
  unit: "ms",
  run({ note }) {
    const [shape, bvh, regions] = [new MeshShape(model.load()), library.build(model.load(), "memory"), lassos()];
    const out: Selected = select(shape, regions[0]);
    try {
      return compare(
        () => regions.map((region) => select(shape, region, { out }).count),
        () => regions.map(({ viewProjection, polygon }) => selectByLasso(bvh, viewProjection, polygon).length),
        (total) => note(`${LASSOS} lassos of ${LASSO_POINTS} points touch ${total} triangles`),
      );
    } finally {
      shape.dispose();
    }
  },
});

const gap = (points: Float64Array, i: number, j: number): number =>
  Math.hypot(...[0, 1, 2].map((k) => points[3 * i + k] - points[3 * j + k]));

function lengthOf({ count, offsets, points, closed }: Contours): number {
  let length = 0;
  for (let i = 0; i < count; i++) {
    for (let at = offsets[i] + 1; at < offsets[i + 1]; at++) length += gap(points, at - 1, at);
    if (closed[i]) length += gap(points, offsets[i], offsets[i + 1] - 1);
  }
  return length;
}

const sectionRow = (model: Model): Row => ({
  name: `section by ${PLANES} planes, ${model.name}`,
  unit: "ms",
  run({ note }) {
    const [shape, bvh, cuts] = [new MeshShape(model.load()), library.build(model.load(), "memory"), planes()];
    const out = section(shape, cuts[0]);
    const ends = new Float64Array(6 * triangleCount(model.load()) + 3);
    const sumOfSegments = (numbers: number): number =>
      Array.from({ length: numbers / 6 }, (_, i) => gap(ends, 2 * i, 2 * i + 1)).reduce((sum, one) => sum + one, 0);
    try {
      return compare(
        (reports) => cuts.map((cut) => (reports ? lengthOf(section(shape, cut)) : section(shape, cut, { out }).count)),
        (reports) =>
          cuts.map((cut) => (reports ? sumOfSegments(cutByPlane(bvh, cut, ends)) : cutByPlane(bvh, cut, ends))),
        (total) => note(`the cuts are ${total} long in all, and only carom joins their segments`),
      );
    } finally {
      shape.dispose();
    }
  },
});

export const regionRows = ({ main }: Models): Row[] => [lassoRow(main), sectionRow(main)];
