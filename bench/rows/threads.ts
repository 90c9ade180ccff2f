// A pool with a thread for each core, against the same call on one thread. The ratio is the pool's gain.
import { performance } from "node:perf_hooks";
import { isDeepStrictEqual } from "node:util";
import * as carom from "carom";
import { createPool, type Pool } from "carom/parallel";
import { Disagreement, type Row } from "../harness/row.js";
import { BENCHMARK_CLOTH, cloth } from "../workloads/cloth.js";
import type { Mesh, Model, Models } from "../workloads/meshes.js";
import { points } from "../workloads/points.js";
import { poses } from "../workloads/poses.js";
import { paths, rays } from "../workloads/rays.js";

const ROUNDS = 7;
const ONE_THREAD = { ...carom, buildMesh: (data: Mesh) => new carom.MeshShape(data) };

type Job = (api: Pool | typeof ONE_THREAD) => unknown;

/** A mesh stands for its saved form, which has its BVH. */
function comparable(answer: unknown): unknown {
  if (!(answer instanceof carom.MeshShape)) return answer;
  const bytes = answer.serialize();
  answer.dispose();
  return bytes;
}

/** The time that a job takes, and the part of it for which this thread is busy. */
async function measure(job: () => unknown): Promise<{ total: number; busy: number }> {
  const before = performance.eventLoopUtilization();
  const start = performance.now();
  const answer = await job();
  const times = { total: performance.now() - start, busy: performance.eventLoopUtilization(before).active };
  if (answer instanceof carom.MeshShape) answer.dispose();
  return times;
}

function threadRow<Data extends carom.MeshData>(
  name: string,
  load: () => Data,
  prepare: (shape: carom.MeshShape, data: Data) => Job,
): Row {
  return {
    name: `threads, ${name}`,
    unit: "ms",
    async run({ note }) {
      const data = load();
      const shape = new carom.MeshShape(data);
      const pool = await createPool();
      try {
        const job = prepare(shape, data);
        if (!isDeepStrictEqual(comparable(await job(pool)), comparable(job(ONE_THREAD)))) {
          throw new Disagreement("the pool's answer is not that of one thread");
        }
        let [pooled, busy, serial] = [Infinity, Infinity, Infinity];
        for (let round = 0; round < ROUNDS; round++) {
          const times = await measure(() => job(pool));
          pooled = Math.min(pooled, times.total);
          busy = Math.min(busy, times.busy);
          serial = Math.min(serial, (await measure(() => job(ONE_THREAD))).total);
        }
        note(
          `serial fraction: the calling thread works for ${((100 * busy) / serial).toFixed(1)}% of one thread's time`,
        );
        return [
          { name: `${pool.threads} threads`, value: pooled },
          { name: "one thread", value: serial },
        ];
      } finally {
        pool.dispose();
        shape.dispose();
      }
    },
  };
}

function batchRow<Input>(
  name: string,
  model: Model,
  make: () => Input,
  ask: (api: Parameters<Job>[0], shape: carom.MeshShape, input: Input) => unknown,
): Row {
  return threadRow(
    `${name}, ${model.name}`,
    () => model.load(),
    (shape) => {
      const input = make();
      return (api) => ask(api, shape, input);
    },
  );
}

export const threadRows = ({ main, large = main }: Models): Row[] => [
  threadRow(
    `build, ${large.name}`,
    () => large.load(),
    (_, data) => (api) => api.buildMesh(data),
  ),
  batchRow(
    "rays",
    main,
    () => rays(500_000),
    (api, shape, input) => api.raycastBatch(shape, input),
  ),
  batchRow(
    "occlusion",
    main,
    () => rays(500_000),
    (api, shape, input) => api.occludedBatch(shape, input),
  ),
  batchRow(
    "closest points",
    main,
    () => points(200_000),
    (api, shape, input) => api.closestPointBatch(shape, input),
  ),
  batchRow(
    "winding",
    main,
    () => points(100_000),
    (api, shape, input) => api.containsBatch(shape, input, { rule: "winding" }),
  ),
  batchRow(
    "signed distances",
    main,
    () => points(100_000),
    (api, shape, input) => api.signedDistanceBatch(shape, input, { rule: "winding" }),
  ),
  batchRow(
    "sweeps",
    main,
    () => paths(20_000),
    (api, shape, input) => api.sweepSphereBatch(shape, input, 0.01),
  ),
  batchRow(
    "intersections",
    large,
    () => poses(1, 0.1, 0.1)[0].matrix,
    (api, shape, pose) => api.intersections(shape, shape.at(pose)),
  ),
  threadRow(
    `self-intersections, ${large.name}`,
    () => large.load(),
    (shape) => (api) => api.selfIntersections(shape),
  ),
  threadRow(
    "first impact, cloth",
    () => cloth(BENCHMARK_CLOTH.side),
    (shape, { end }) =>
      (api) =>
        api.selfTimeOfImpact(shape.deforming(end)),
  ),
  threadRow(
    "every impact, cloth",
    () => cloth(BENCHMARK_CLOTH.side),
    (shape, { end }) =>
      (api) =>
        api.featureImpacts(shape.deforming(end)),
  ),
];
