// The public Pool. Each method starts a Job, which runs TaskGroups on the pool's WorkerSet.
import type { ClashOptions } from "../queries/clash.js";
import type { EntryOptions } from "../queries/entry-options.js";
import type { FeatureImpacts, FeatureOptions } from "../queries/feature-impacts.js";
import type { Impact, ImpactOptions, Slide } from "../queries/impacts.js";
import type { IntersectionOptions, Intersections } from "../queries/intersections.js";
import type { FeatureFilter } from "../queries/mesh-features.js";
import type { ClosestPoints, PointField, PointFields, PointOptions, SolidOptions } from "../queries/points.js";
import { planClosestPoint, planContains, planSignedDistance } from "../queries/points.js";
import type { RayBatchOptions, RayField, RayFields, RayHits } from "../queries/ray-batches.js";
import { planOccluded, planRaycast } from "../queries/ray-batches.js";
import { planSweeps, type Sweeps } from "../queries/sweeps.js";
import type { Target } from "../queries/target.js";
import { checkCallback, checkCount, checkOptions } from "../runtime/check.js";
import { CaromError, tooLarge } from "../runtime/error.js";
import { DISPOSE, type Handle } from "../runtime/handle.js";
import { init } from "../runtime/init.js";
import { call } from "../runtime/runtime.js";
import type { Numbers } from "../runtime/types.js";
import type { Deformation, MeshData, MeshOptions, MeshShape } from "../shapes/mesh.js";
import type { Body, Motion } from "../shapes/shape.js";
import type { Filter } from "../shared/base-world.js";
import type { Between } from "../world/clashes.js";
import {
  type FirstIntersection,
  type PoseGaps,
  planDistances,
  planFirst,
  planIntersects,
} from "../world/configurations.js";
import type { World } from "../world/world.js";
import { runInChunks } from "./batches.js";
import { buildMesh } from "./build.js";
import { findClashes } from "./clashes.js";
import { findFirstIntersection, testConfigurations } from "./configurations.js";
import { findFeatureImpacts, findSelfImpact } from "./impacts.js";
import { Job } from "./job.js";
import { findIntersections, findSelfIntersections } from "./pairs.js";
import { findPlatform, type WorkerLike } from "./platform.js";
import type { Progress } from "./progress.js";
import { WorkerSet } from "./worker-set.js";

/** @inline */
export interface PoolOptions {
  /** From 1 to 256. The default is the number of cores. Each takes 2.25 MiB. */
  threads?: number;
  /**
   * Starts the script `carom/worker`, for pages whose policy forbids a worker from a `blob:` URL. It imports nothing,
   * and runs as a classic or a module worker.
   */
  createWorker?: () => WorkerLike;
}

/**
 * Worker threads. Each method runs carom's function of the same name in parallel. Its arguments are read at the call,
 * and its result is bit for bit the single-threaded result, except for a list that is cut short. Bad input rejects the
 * promise.
 *
 * - A job copies its input and the bodies of a World or a compound. An `update` copies a mesh while a job is reading
 *   it, and memory that you dispose of is freed when its last job ends.
 * - The calling thread copies and checks the data, sorts lists, runs the broad phase, fits a BVH to a deformation, and
 *   builds what a mesh derives on first use. It also builds a mesh of up to 4,096 triangles.
 * - These are a single task: one convex shape against one mesh, a compound's one large part, and the search of
 *   `featureImpacts` against a mesh that turns. With `slide`, each worker finds the gaps at the start of the step for
 *   itself.
 * - With shared memory, workers go on while the calling thread is busy.
 * - A job whose worker dies, or whose message cannot be read, rejects with WORKER_FAILED. After `dispose()`, pending
 *   and later jobs reject with DISPOSED.
 */
export interface Pool extends Handle {
  readonly threads: number;
  /** `new MeshShape`. */
  buildMesh(data: MeshData, options?: MeshOptions & Progress): Promise<MeshShape>;
  /** {@link carom!raycastBatch}. Progress is in rays. */
  raycastBatch<Field extends RayField = never>(
    target: Target,
    rays: Numbers,
    options?: RayBatchOptions & RayFields<Field> & Progress,
  ): Promise<RayHits & Required<Pick<RayHits, Field>>>;
  /** {@link carom!occludedBatch}. Progress is in rays. */
  occludedBatch(
    target: Target,
    rays: Numbers,
    options?: RayBatchOptions & { out?: Uint8Array } & Progress,
  ): Promise<Uint8Array<ArrayBuffer>>;
  /** {@link carom!closestPointBatch}. Progress is in points. */
  closestPointBatch<Field extends PointField = never>(
    target: Target,
    points: Numbers,
    options?: PointOptions & EntryOptions & PointFields<Field> & Progress,
  ): Promise<ClosestPoints & Required<Pick<ClosestPoints, Field>>>;
  /** {@link carom!containsBatch}. Progress is in points. */
  containsBatch(
    target: Target,
    points: Numbers,
    options?: SolidOptions & EntryOptions & { out?: Uint8Array } & Progress,
  ): Promise<Uint8Array<ArrayBuffer>>;
  /** {@link carom!signedDistanceBatch}. Progress is in points. */
  signedDistanceBatch(
    target: Target,
    points: Numbers,
    options?: SolidOptions & PointOptions & EntryOptions & { out?: Float64Array } & Progress,
  ): Promise<Float64Array<ArrayBuffer>>;
  /** {@link carom!sweepSphereBatch}. Progress is in paths. */
  sweepSphereBatch(
    target: Target,
    paths: Numbers,
    radius: number | Numbers,
    options?: Filter & Slide & EntryOptions & { out?: Sweeps } & Progress,
  ): Promise<Sweeps>;
  /** {@link carom!intersections}. */
  intersections<Field extends "segments" = never>(
    a: Body,
    b: Body,
    options?: IntersectionOptions<Field> & Progress,
  ): Promise<Intersections & Required<Pick<Intersections, Field>>>;
  /** {@link carom!selfIntersections}. */
  selfIntersections<Field extends "segments" = never>(
    mesh: MeshShape,
    options?: IntersectionOptions<Field> & Progress,
  ): Promise<Intersections & Required<Pick<Intersections, Field>>>;
  /** {@link carom!selfTimeOfImpact}. */
  selfTimeOfImpact(
    deformation: Deformation,
    options?: ImpactOptions & Slide & FeatureFilter & Progress,
  ): Promise<Impact | null>;
  /** {@link carom!featureImpacts}. */
  featureImpacts(
    a: Deformation | MeshShape,
    b?: Motion | Deformation | Body,
    options?: FeatureOptions & Progress,
  ): Promise<FeatureImpacts>;
  /** `World.clashes`. Progress is in pairs. */
  clashes(world: World, options?: ClashOptions & Between & Progress): Promise<ReturnType<World["clashes"]>>;
  /** `World.intersectsBatch`. Progress is in configurations. */
  intersectsBatch(
    world: World,
    ids: Numbers,
    matrices: Numbers,
    options?: { margin?: number; out?: Uint8Array } & Progress,
  ): Promise<Uint8Array<ArrayBuffer>>;
  /** `World.firstIntersection`. Progress is in configurations. */
  firstIntersection(
    world: World,
    ids: Numbers,
    matrices: Numbers,
    options?: { margin?: number } & Progress,
  ): Promise<FirstIntersection>;
  /** `World.distanceBatch`. Progress is in configurations. */
  distanceBatch(
    world: World,
    ids: Numbers,
    matrices: Numbers,
    options?: { maxDistance?: number; out?: PoseGaps } & Progress,
  ): Promise<PoseGaps>;
}

const MAX_THREADS = 256;

function poolOf(workers: WorkerSet): Pool {
  const jobs = new Set<Job>();
  let isDisposed = false;
  const disposed = (): CaromError => new CaromError("DISPOSED", "the pool has been disposed");

  /** Runs `work` as a job. It must read all of the caller's arguments before its first `await`. */
  function submit<Result>(options: Progress | undefined, work: (job: Job) => Promise<unknown>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const job = new Job(workers, options, reject);
      jobs.add(job);
      const run = async (): Promise<unknown> => {
        try {
          if (isDisposed) throw disposed();
          return await call(() => work(job));
        } catch (error) {
          job.fail(error);
        } finally {
          jobs.delete(job);
          await job.close();
        }
      };
      run().then((result) => resolve(result as Result), reject);
    });
  }

  function dispose(): void {
    isDisposed = true;
    for (const job of jobs) job.fail(disposed());
    workers.close();
  }

  return {
    threads: workers.threads,
    buildMesh: (data, options) => submit(options, (job) => buildMesh(job, data, options)),
    raycastBatch: (target, rays, options) =>
      submit(options, (job) => runInChunks(job, target, planRaycast(target, rays, options))),
    occludedBatch: (target, rays, options) =>
      submit(options, (job) => runInChunks(job, target, planOccluded(target, rays, options))),
    closestPointBatch: (target, points, options) =>
      submit(options, (job) => runInChunks(job, target, planClosestPoint(target, points, options))),
    containsBatch: (target, points, options) =>
      submit(options, (job) => runInChunks(job, target, planContains(target, points, options))),
    signedDistanceBatch: (target, points, options) =>
      submit(options, (job) => runInChunks(job, target, planSignedDistance(target, points, options))),
    sweepSphereBatch: (target, paths, radius, options) =>
      submit(options, (job) => runInChunks(job, target, planSweeps(target, paths, radius, options))),
    intersections: (a, b, options) => submit(options, (job) => findIntersections(job, a, b, options)),
    selfIntersections: (mesh, options) => submit(options, (job) => findSelfIntersections(job, mesh, options)),
    selfTimeOfImpact: (deformation, options) => submit(options, (job) => findSelfImpact(job, deformation, options)),
    featureImpacts: (a, b, options) => submit(options, (job) => findFeatureImpacts(job, a, b, options)),
    clashes: (world, options) => submit(options, (job) => findClashes(job, world, options)),
    intersectsBatch: (world, ids, matrices, options) =>
      submit(options, (job) => testConfigurations(job, world, planIntersects(ids, matrices, options))),
    firstIntersection: (world, ids, matrices, options) =>
      submit(options, (job) => findFirstIntersection(job, world, planFirst(ids, matrices, options))),
    distanceBatch: (world, ids, matrices, options) =>
      submit(options, (job) => testConfigurations(job, world, planDistances(ids, matrices, options))),
    dispose,
    [DISPOSE as typeof Symbol.dispose]: dispose,
  } as Pool;
}

/**
 * Starts workers for batches, pair lists and builds. An idle pool does not keep Node alive.
 * @throws CaromError WORKER_FAILED, if a worker cannot be started.
 */
export async function createPool(options?: PoolOptions): Promise<Pool> {
  const { threads: wanted, createWorker } = checkOptions(options, "threads createWorker");
  checkCallback("createWorker", createWorker);
  const platform = await findPlatform();
  const threads = checkCount("threads", wanted, 1, Math.min(platform.cores, MAX_THREADS));
  if (threads > MAX_THREADS) throw tooLarge("the pool", threads, MAX_THREADS, "threads");
  await init();
  const workers = new WorkerSet(threads, createWorker ?? platform.createWorker);
  try {
    await workers.start();
  } catch (error) {
    workers.close();
    throw error;
  }
  return poolOf(workers);
}
