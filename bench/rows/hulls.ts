// Building hulls and following two of them, which are carom alone, and rays against one.
import { distance, FeatureTracker, HullShape, type Pose } from "carom";
import { checkSameLists, checkTotal } from "../harness/agreement.js";
import { contest } from "../harness/contest.js";
import { formatCount } from "../harness/report.js";
import { Disagreement, type Row } from "../harness/row.js";
import { ableTo } from "../libraries/library.js";
import { randomVector, seededRandom, type Vector } from "../workloads/random.js";
import { rays } from "../workloads/rays.js";
import { ellipsoidPoints, type Solid } from "../workloads/solids.js";

const POINT_COUNT = 100_000;
const RAY_COUNT = 20_000;
/** The peers work in f32, and Jolt drops vertices that are nearly in a face. A ray that grazes may differ by more. */
const ROUGH_DISTANCE = 1e-3;
const ALLOWED_WRONG_FRACTION = 0.001;
const FRAMES = 10_000;
/** In radians a frame: about one revolution in ten seconds, at 60 frames a second. */
const SPIN = 0.01;

function cloud(count: number, make: (random: () => number, i: number) => Vector): Float64Array {
  const random = seededRandom(count);
  return Float64Array.from(Array.from({ length: count }, (_, i) => make(random, i)).flat());
}

const onSphere = (random: () => number): Vector => randomVector(random, 1);
const inTiltedPlane = (u: number, v: number): Vector => [u, v, 0.3 * u + 0.7 * v];

/** `corners` is the right count, where that is known. */
const CLOUDS: { name: string; make: (random: () => number, i: number) => Vector; corners?: number }[] = [
  { name: "in a ball", make: (random) => randomVector(random, Math.cbrt(random())) },
  { name: "on a sphere", make: onSphere, corners: POINT_COUNT },
  { name: "on a grid", make: (_, i) => [i % 50, Math.floor(i / 50) % 50, Math.floor(i / 2500)], corners: 8 },
  { name: "in a plane", make: (_, i) => [i % 400, Math.floor(i / 400), i % 400], corners: 4 },
  { name: "on a parabola", make: (_, i) => [i, i * i, 0], corners: POINT_COUNT },
  { name: "nearly in one", make: (random) => inTiltedPlane(random(), random()) },
];

const buildRow: Row = {
  name: `hull build, ${formatCount(POINT_COUNT)} points`,
  unit: "ms",
  run({ note }) {
    const entrants = CLOUDS.map(({ name, make }) => ({ name, positions: cloud(POINT_COUNT, make) }));
    return contest(
      entrants,
      ({ positions }) => {
        const hull = new HullShape({ positions });
        const corners = hull.toMeshData().positions.length / 3;
        hull.dispose();
        return corners;
      },
      (answers) => {
        note(`corners: ${answers.map(({ value }) => formatCount(value)).join("; ")}`);
        CLOUDS.forEach(({ name, corners }, i) => {
          if (corners !== undefined) checkTotal(`corners ${name}`, answers[i].value, corners);
        });
      },
    );
  },
};

function tumbling(frame: number, [x, y, z]: Vector, position: Vector): Pose {
  const sine = Math.sin((SPIN * frame) / 2);
  return { position, quaternion: [sine * x, sine * y, sine * z, Math.cos((SPIN * frame) / 2)] };
}

/** The two tumble while one circles the other. */
function frameAt(frame: number): [Pose, Pose] {
  const angle = 0.37 * SPIN * frame;
  const orbit: Vector = [2.2 * Math.cos(angle), 0.3, 2.2 * Math.sin(angle)];
  return [tumbling(frame, [0.6, 0, 0.8], [0, 0, 0]), tumbling(frame, [0, 0.28, 0.96], orbit)];
}

const trackingRow = (vertexCount: number): Row => ({
  name: `tracking, hulls of ${formatCount(vertexCount)} vertices`,
  unit: "µs",
  run({ note }) {
    const hull = new HullShape({ positions: cloud(vertexCount, onSphere) });
    const tracker = new FeatureTracker(hull, hull);
    const frames = Array.from({ length: FRAMES }, (_, frame) => frameAt(frame));
    const entrants = [
      { name: "FeatureTracker", gap: (a: Pose, b: Pose) => tracker.update(a, b) },
      { name: "distance", gap: (a: Pose, b: Pose) => distance(hull.at(a), hull.at(b)) },
    ];
    try {
      return contest(
        entrants,
        ({ gap }) => frames.map(([a, b]) => gap(a, b)?.distance ?? 0),
        (answers) => checkSameLists("frame", answers, note),
      ).map(({ name, value }) => ({ name, value: (1000 * value) / FRAMES }));
    } finally {
      tracker.dispose();
      hull.dispose();
    }
  },
});

const rayRow = (vertexCount: number): Row => ({
  name: `rays batch, hull of ${vertexCount} vertices`,
  unit: "ms",
  run({ libraries, note }) {
    const solid: Solid = { kind: "hull", positions: ellipsoidPoints(vertexCount, [0.35, 0.3, 0.25]) };
    const input = rays(RAY_COUNT);
    return contest(
      ableTo("raycastSolid", libraries),
      (library) => library.raycastSolid(solid, input),
      ([first, ...others]) => {
        note(`${formatCount(first.value.filter(Number.isFinite).length)} of ${formatCount(RAY_COUNT)} hit`);
        for (const { name, value } of others) {
          const wrong = value.filter(
            (x, i) => x !== first.value[i] && !(Math.abs(x - first.value[i]) <= ROUGH_DISTANCE),
          );
          const text = `${name} differs in ${wrong.length}`;
          if (wrong.length > ALLOWED_WRONG_FRACTION * RAY_COUNT) throw new Disagreement(text);
          note(text);
        }
      },
    );
  },
});

export const hullRows = (): Row[] => [buildRow, ...[20, 200, 2000].map(trackingRow), ...[32, 200].map(rayRow)];
