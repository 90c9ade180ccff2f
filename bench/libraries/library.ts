// The one interface behind which every library is driven, each in the fastest way found.
import type { Mesh } from "../workloads/meshes.js";
import type { Pose } from "../workloads/poses.js";

/** What a tree is built for. A library may use the settings that suit it best. */
export type Purpose = "build" | "memory" | "rays" | "intersects" | "intersections";

/** A job that a library cannot do is left out. Distances and times are Infinity for a miss. */
export interface Library<Tree = unknown> {
  name: string;
  /** The most triangles that it can hold, if that limits any row. */
  capacity?: number;
  build(mesh: Mesh, purpose: Purpose): Tree;
  dispose?(tree: Tree): void;
  /** All that a tree of this mesh holds on to, vertices included. */
  bytesHeld(mesh: Mesh): number;
  /** Nearest hits on either side of a triangle, by the fastest means. */
  raycastBatch(tree: Tree, rays: Float32Array): Float64Array;
  /** The same by one call for each ray. */
  raycastEach?(tree: Tree, rays: Float32Array): Float64Array;
  /** The pose places `b` in the frame of `a`. */
  intersects?(a: Tree, b: Tree, pose: Pose): boolean;
  countIntersections?(a: Tree, b: Tree, pose: Pose): number;
  vertexFaceImpacts?(queries: Float64Array): Float64Array;
  edgeEdgeImpacts?(queries: Float64Array): Float64Array;
}

export type LibraryWith<Job extends keyof Library> = Library & Required<Pick<Library, Job>>;

export function ableTo<Job extends keyof Library>(job: Job, libraries: Library[]): LibraryWith<Job>[] {
  return libraries.filter((library): library is LibraryWith<Job> => library[job] !== undefined);
}

/** Collects `cast(offset)` for each ray of six numbers. */
export function eachRay(rays: Float32Array, cast: (offset: number) => number): Float64Array {
  const distances = new Float64Array(rays.length / 6);
  for (let ray = 0; ray < distances.length; ray++) distances[ray] = cast(6 * ray);
  return distances;
}
