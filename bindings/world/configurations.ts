// `World.intersectsBatch`, `firstIntersection` and `distanceBatch`. A configuration is a matrix for each listed body.
// A query reads its arguments into a ConfigurationQuery, whose kernel this thread or a pool calls a chunk at a time.
import { BODY_SHAPE } from "../../assembly/memory/records.js";
import { NOT_FOUND } from "../../assembly/memory/results.js";
import { readMaxDistance } from "../queries/points.js";
import { type Scene, writeTarget } from "../queries/target.js";
import { arrayOutput, type BatchOutput, type Fields, fieldOutputs, type Input, input } from "../runtime/batch.js";
import { checkIntact, checkOptionalSize, checkOptions, countRecords, toTyped } from "../runtime/check.js";
import { invalid, poseOutOfRange } from "../runtime/error.js";
import { invoke, type KernelCall } from "../runtime/module.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Numbers } from "../runtime/types.js";
import { MeshShape } from "../shapes/mesh.js";
import { prepareHull } from "../shapes/mesh-hull.js";
import { checkMatrixAt } from "../shapes/pose.js";
import { TRAITS } from "../shapes/shape.js";
import { prepareVolumes } from "../shapes/volumes.js";
import { storeOfWorld } from "../shared/base-world.js";
import { checkDistinctIds } from "../shared/pose-batch.js";

/** A pair of bodies for each configuration. A is the lower id. */
export interface PosePairs {
  /** -1 where there is no pair. */
  bodyA: Int32Array;
  bodyB: Int32Array;
}

/** The nearest pair of each configuration. */
export interface PoseGaps extends PosePairs {
  /** 0 if the two intersect, and Infinity where there is no pair. */
  distance: Float64Array;
  /** Three numbers for each configuration, which are NaN where there is no pair. */
  pointA: Float64Array;
  pointB: Float64Array;
}

/** @inline */
export type FirstIntersection = { index: number; a: number; b: number } | null;

/** @internal */
export interface ConfigurationQuery {
  ids: number[];
  /** An item is one configuration. */
  matrices: Input;
  kernel: "intersectConfigurations" | "findFirstConfiguration" | "measureConfigurations";
  /** The margin, or the greatest distance. */
  limit: number;
}

/** What `writeListedBodies` has written. @internal */
export interface ListedBodies {
  /** A body whose shape is the world, less the listed bodies. */
  target: number;
  workspaceBytes: number;
  /** Copies and checks `count` configurations from `first` on, and returns their address. */
  writePoses(scratch: Scratch, first: number, count: number): number;
  /** The arguments are addresses, but for `count`. */
  callFor(poses: number, count: number, workspace: number, outputs: number[]): KernelCall;
}

const GAP_FIELDS: Fields<keyof PoseGaps> = {
  bodyA: [Int32Array, 1],
  bodyB: [Int32Array, 1],
  distance: [Float64Array, 1],
  pointA: [Float64Array, 3],
  pointB: [Float64Array, 3],
};

/** The numbers in a chunk, which stays in the L2 cache. */
const CHUNK_NUMBERS = 1 << 15;

function readQuery(
  kernel: ConfigurationQuery["kernel"],
  ids: Numbers,
  matrices: Numbers,
  limit: number,
): ConfigurationQuery {
  const count = countRecords("ids", ids, 1);
  if (count === 0) throw invalid("ids.length", "at least 1", count);
  const typed = toTyped("ids", ids, count);
  const list: number[] = [];
  for (let i = 0; i < count; i++) list.push(typed[i]);
  return { ids: list, matrices: input("matrices", matrices, 16 * count), kernel, limit };
}

function readMargin(options: { margin?: number } | undefined): number {
  return checkOptionalSize("margin", checkOptions(options, "margin").margin, 0);
}

/** @internal */
export function planIntersects(
  ids: Numbers,
  matrices: Numbers,
  options?: { margin?: number; out?: Uint8Array },
): ConfigurationQuery & BatchOutput<Uint8Array<ArrayBuffer>> {
  const query = readQuery("intersectConfigurations", ids, matrices, readMargin(options));
  return { ...query, ...arrayOutput(Uint8Array, query.matrices, checkOptions(options, "out").out) };
}

/** @internal */
export function planFirst(ids: Numbers, matrices: Numbers, options?: { margin?: number }): ConfigurationQuery {
  return readQuery("findFirstConfiguration", ids, matrices, readMargin(options));
}

/** @internal */
export function planDistances(
  ids: Numbers,
  matrices: Numbers,
  options?: { maxDistance?: number; out?: PoseGaps },
): ConfigurationQuery & BatchOutput<PoseGaps> {
  const query = readQuery("measureConfigurations", ids, matrices, readMaxDistance(options));
  return { ...query, ...fieldOutputs(GAP_FIELDS, query.matrices, checkOptions(options, "out").out) };
}

/** @internal */
export function writeListedBodies(scratch: Scratch, scene: Scene, query: ConfigurationQuery): ListedBodies {
  const { kernels } = scratch;
  const { ids, matrices, kernel, limit } = query;
  const store = storeOfWorld("the world", scene);
  const listed = ids.length;
  // Two arrays: the slots, and a byte for each body that needs a uniform scale.
  const slots = scratch.reserve(5 * listed);
  const rounds = slots + 4 * listed;
  const members = ids.map((id, i) => store.member("ids", id, i));
  const isAscending = ids.every((id, i) => i === 0 || ids[i - 1] < id);
  if (!isAscending) checkDistinctIds({ name: matrices.name, ids, numbers: matrices.values });
  store.checkHalfSpacePairs(({ id }) => ids.includes(id));
  const target = writeTarget(scratch, "the world", scene, { exclude: ids });
  store.prepareStores(prepareVolumes, (mesh) => prepareVolumes(scratch, [mesh], [mesh]));
  const isRound = scratch.view(Uint8Array, rounds, listed);
  members.forEach(({ slot, shape }, i) => {
    scratch.heap.u32[(slots >>> 2) + i] = slot;
    isRound[i] = Number(shape[TRAITS].needsUniformScale);
  });
  for (const { shape } of members) if (shape instanceof MeshShape) prepareHull(shape[TRAITS].stores[0], matrices.count);
  return {
    target,
    workspaceBytes: kernels.listedBodiesBytes(store.record, listed) >>> 0,
    writePoses(space, first, count) {
      const { name, values, width } = matrices;
      checkIntact(name, values, matrices.count * width);
      const poses = space.writeFloats(values.subarray(first * width, (first + count) * width));
      for (let at = 0; ; at++) {
        at = kernels.findDoubtfulPose(store.record, slots, rounds, listed, poses, at, count * listed);
        if (at === NOT_FOUND) return poses;
        const [index, i] = [first * listed + at, at % listed];
        checkMatrixAt(name, index, space.heap.f64, (poses >>> 3) + 16 * at, members[i].shape[TRAITS].needsUniformScale);
        if (kernels.findOutOfRangePose(store.record, slots + 4 * i, poses + 128 * at, 1) !== NOT_FOUND)
          throw poseOutOfRange(`body ${ids[i]} at matrix ${index} of ${name}`);
      }
    },
    callFor(poses, count, workspace, outputs) {
      const world = scratch.integer(target + BODY_SHAPE) >>> 0;
      return [kernel, world, slots, listed, poses, count, limit, workspace, ...outputs] as KernelCall;
    },
  };
}

/** Copies and checks every chunk, and hands each to `run`. @internal */
export function forEachChunk(
  { matrices }: ConfigurationQuery,
  bodies: ListedBodies,
  run?: (poses: number, first: number, count: number) => void,
): void {
  const chunk = Math.ceil(CHUNK_NUMBERS / matrices.width);
  for (let first = 0; first < matrices.count; first += chunk) {
    const count = Math.min(chunk, matrices.count - first);
    call((scratch) => {
      const poses = bodies.writePoses(scratch, first, count);
      run?.(poses, first, count);
    });
  }
}

/** Results wait in scratch space until the last matrix has been checked, so the input is read only once. @internal */
export function testConfigurations<Result>(scene: Scene, query: ConfigurationQuery & BatchOutput<Result>): Result {
  const { count } = query.matrices;
  const columns = query.outputs.filter((column) => column !== undefined);
  call((scratch, kernels) => {
    const bodies = writeListedBodies(scratch, scene, query);
    const workspace = scratch.reserve(bodies.workspaceBytes);
    const strides = columns.map(({ type, width }) => width * type.BYTES_PER_ELEMENT);
    const starts = strides.map((stride) => scratch.reserve(count * stride));
    forEachChunk(query, bodies, (poses, first, length) => {
      const outputs = starts.map((start, i) => start + first * strides[i]);
      invoke(kernels, bodies.callFor(poses, length, workspace, outputs));
    });
    for (const { values, width } of columns) checkIntact("out", values, count * width);
    for (const [i, { values, type, width }] of columns.entries())
      values.set(scratch.view(type, starts[i], count * width));
  });
  return query.result;
}

/** The matrices after the first hit are still checked, so that an error does not depend on where a chunk ends. @internal */
export function findFirstIntersection(scene: Scene, query: ConfigurationQuery): FirstIntersection {
  return call((scratch, kernels) => {
    const bodies = writeListedBodies(scratch, scene, query);
    const workspace = scratch.reserve(bodies.workspaceBytes);
    const pair = scratch.reserveSlots(1);
    let found: FirstIntersection = null;
    forEachChunk(query, bodies, (poses, first, count) => {
      const index = found ? NOT_FOUND : invoke(kernels, bodies.callFor(poses, count, workspace, [pair]));
      if (index !== NOT_FOUND) found = { index: first + index, a: scratch.integer(pair), b: scratch.integer(pair + 4) };
    });
    return found;
  });
}
