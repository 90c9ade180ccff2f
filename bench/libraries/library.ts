// The one interface behind which every library is driven, each in the fastest way found.
import type { Mesh } from "../workloads/meshes.js";
import type { MixedCall, MixedSolid } from "../workloads/mixed-calls.js";
import type { Pose } from "../workloads/poses.js";
import type { Capsule, Move, Solid } from "../workloads/solids.js";

/** What a BVH is built for. A library may use the settings that suit it best. */
export type Purpose =
  "build" | "memory" | "rays" | "intersects" | "intersections" | "points" | "sweeps" | "distance" | "self" | "update";

/** A job that a library cannot do is left out. Distances and times are Infinity for a miss. */
export interface Library<Bvh = unknown> {
  name: string;
  /** The most triangles that it can hold, if that limits any row. */
  capacity?: number;
  build(mesh: Mesh, purpose: Purpose): Bvh;
  dispose?(bvh: Bvh): void;
  /** All that a BVH of this mesh holds on to, vertices included. */
  bytesHeld(mesh: Mesh): number;
  /** Nearest hits on either side of a triangle, by the fastest means. */
  raycastBatch(bvh: Bvh, rays: Float32Array): Float64Array;
  /** The same by one call for each ray. */
  raycastEach?(bvh: Bvh, rays: Float32Array): Float64Array;
  closestDistances?(bvh: Bvh, points: Float32Array): Float64Array;
  /** 1 for a point inside, else 0. */
  insideByParity?(bvh: Bvh, points: Float32Array): Uint8Array | Float64Array;
  insideByWinding?(bvh: Bvh, points: Float32Array): Uint8Array | Float64Array;
  /** When a sphere on each path (from, to) first touches the mesh. */
  sweepTimes?(bvh: Bvh, paths: Float64Array, radius: number): Float64Array;
  /** The same for a capsule that does not rotate. */
  capsuleSweepTimes?(bvh: Bvh, capsule: Capsule, moves: Move[]): Float64Array;
  /** Places two copies of the solid, and gives the depth of their deepest contact, or 0 if they have none. */
  contactDepths?(solid: Solid, pairs: [Pose, Pose][]): Float64Array;
  /** The distance of each ray's hit on a solid at the origin. */
  raycastSolid?(solid: Solid, rays: Float32Array): Float64Array;
  /** For each call, the distance along its ray to its solid, or else the depth of its two solids' deepest contact. */
  mixedCalls?(solids: MixedSolid[], calls: MixedCall[]): Float64Array;
  /** The pose places `b` in the frame of `a`. */
  intersects?(a: Bvh, b: Bvh, pose: Pose): boolean;
  countIntersections?(a: Bvh, b: Bvh, pose: Pose): number;
  distance?(a: Bvh, b: Bvh, pose: Pose): number;
  /** Of the pairs of triangles that share no index. `mesh` is what the BVH was built from. */
  countSelfIntersections?(bvh: Bvh, mesh: Mesh): number;
  update?(bvh: Bvh, positions: Mesh["positions"]): void;
  vertexFaceImpacts?(queries: Float64Array): Float64Array;
  edgeEdgeImpacts?(queries: Float64Array): Float64Array;
}

export type LibraryWith<Job extends keyof Library> = Library & Required<Pick<Library, Job>>;

export function ableTo<Job extends keyof Library>(job: Job, libraries: Library[]): LibraryWith<Job>[] {
  return libraries.filter((library): library is LibraryWith<Job> => library[job] !== undefined);
}

/** Collects `query(offset)` for each record of `stride` numbers. */
export function each(records: ArrayLike<unknown>, stride: number, query: (offset: number) => number): Float64Array {
  const answers = new Float64Array(records.length / stride);
  for (let i = 0; i < answers.length; i++) answers[i] = query(stride * i);
  return answers;
}

export const eachRay = (rays: ArrayLike<number>, cast: (offset: number) => number): Float64Array => each(rays, 6, cast);

export function shareAnIndex(indices: ArrayLike<number>, s: number, t: number): boolean {
  for (let corner = 3 * s; corner < 3 * s + 3; corner++) {
    const v = indices[corner];
    if (v === indices[3 * t] || v === indices[3 * t + 1] || v === indices[3 * t + 2]) return true;
  }
  return false;
}
