// A point cloud against three-mesh-bvh's PointsBVH. That has no nearest point, and its own ray takes the first centre,
// not the first touch. So it answers both through `shapecast`, with callbacks that allocate nothing.
import { closestPointBatch, PointCloudShape, sweepSphereBatch } from "carom";
import { Box3, BufferAttribute, BufferGeometry, Ray, Vector3 } from "three";
import type { PointsBVH } from "three-mesh-bvh";
import { checkSameLists } from "../harness/agreement.js";
import { contest } from "../harness/contest.js";
import { formatCount } from "../harness/report.js";
import type { Context, Row } from "../harness/row.js";
import { race } from "../harness/timing.js";
import type { Model, Models } from "../workloads/meshes.js";
import { points } from "../workloads/points.js";
import { paths, RAY_LENGTH } from "../workloads/rays.js";
import { scan } from "../workloads/scan.js";

const POINT_COUNT = 2_000_000;
const QUERY_COUNT = 5000;
/** About a pixel, where the model fills a screen. */
const RADIUS = 0.001;

interface Cloud {
  /** How far along each path a sphere of RADIUS first touches a point. */
  pick(paths: Float64Array): ArrayLike<number>;
  nearest(points: Float32Array): ArrayLike<number>;
  dispose?(): void;
}

interface Entrant {
  name: string;
  build(positions: Float32Array): Cloud;
}

function caromCloud(positions: Float32Array): Cloud {
  const shape = new PointCloudShape({ positions });
  return {
    pick: (input) => sweepSphereBatch(shape, input, RADIUS).time.map((time) => time * RAY_LENGTH),
    nearest: (input) => closestPointBatch(shape, input).distance,
    dispose: () => shape.dispose(),
  };
}

function peerCloud(bvh: PointsBVH): Cloud {
  const [ray, grown, offset] = [new Ray(), new Box3(), new Vector3()];
  const { origin, direction } = ray;
  let best = Infinity;
  function entry(box: Box3): number {
    if (grown.copy(box).expandByScalar(RADIUS).containsPoint(origin)) return 0;
    return ray.intersectBox(grown, offset)?.distanceTo(origin) ?? Infinity;
  }
  function touch(point: Vector3): void {
    const ahead = offset.subVectors(point, origin).dot(direction);
    const halfChordSquared = RADIUS ** 2 - offset.addScaledVector(direction, -ahead).lengthSq();
    if (halfChordSquared >= 0) best = Math.min(best, ahead - Math.sqrt(halfChordSquared));
  }
  function approach(point: Vector3): void {
    best = Math.min(best, point.distanceToSquared(origin));
  }
  function search(boundsTraverseOrder: (box: Box3) => number, intersectsPoint: (point: Vector3) => void): number {
    best = Infinity;
    const intersectsBounds = (_: Box3, __: boolean, score = 0): boolean => score < best;
    bvh.shapecast({ boundsTraverseOrder, intersectsBounds, intersectsPoint });
    return best;
  }
  const squaredDistance = (box: Box3): number => box.clampPoint(origin, offset).distanceToSquared(origin);
  return {
    pick: (input) =>
      Float64Array.from({ length: input.length / 6 }, (_, i) => {
        origin.fromArray(input, 6 * i);
        direction.fromArray(input, 6 * i + 3);
        direction.sub(origin).normalize();
        return search(entry, touch);
      }),
    nearest: (input) =>
      Float64Array.from({ length: input.length / 3 }, (_, i) => {
        origin.fromArray(input, 3 * i);
        return Math.sqrt(search(squaredDistance, approach));
      }),
  };
}

async function entrantsOf({ libraries }: Context): Promise<Entrant[]> {
  const entrants = [{ name: libraries[0].name, build: caromCloud }];
  const name = "three-mesh-bvh";
  if (!libraries.some((library) => library.name === name)) return entrants;
  const { PointsBVH } = await import("three-mesh-bvh");
  const build = (positions: Float32Array): Cloud =>
    peerCloud(new PointsBVH(new BufferGeometry().setAttribute("position", new BufferAttribute(positions, 3))));
  return [...entrants, { name, build }];
}

function buildRow(model: Model): Row {
  return {
    name: `point cloud build, 2 million points on ${model.name}`,
    unit: "ms",
    async run(context) {
      const positions = scan(model.load(), POINT_COUNT);
      const answers = new Map<string, ArrayLike<number>>();
      const scores = race(await entrantsOf(context), ({ name, build }) => {
        const start = performance.now();
        const cloud = build(positions);
        const time = performance.now() - start;
        answers.set(name, cloud.nearest(points(100)));
        cloud.dispose?.();
        return time;
      });
      checkSameLists(
        "point",
        Array.from(answers, ([name, value]) => ({ name, value })),
        context.note,
      );
      return scores;
    },
  };
}

function queryRow(model: Model, item: string, prepare: () => (cloud: Cloud) => ArrayLike<number>): Row {
  return {
    name: `point cloud ${item}s, 2 million points on ${model.name}`,
    unit: "ms",
    async run(context) {
      const positions = scan(model.load(), POINT_COUNT);
      const clouds = (await entrantsOf(context)).map(({ name, build }) => ({ name, ...build(positions) }));
      context.note(`${formatCount(QUERY_COUNT)} ${item}s`);
      try {
        return contest(clouds, prepare(), (answers) => checkSameLists(item, answers, context.note));
      } finally {
        for (const cloud of clouds) cloud.dispose?.();
      }
    },
  };
}

export const cloudRows = ({ main }: Models): Row[] => [
  buildRow(main),
  queryRow(
    main,
    "thick ray",
    (input = paths(QUERY_COUNT)) =>
      (cloud) =>
        cloud.pick(input),
  ),
  queryRow(
    main,
    "nearest point",
    (input = points(QUERY_COUNT)) =>
      (cloud) =>
        cloud.nearest(input),
  ),
];
