// The AABBs, posed vertices and degenerate triangles of a part. The kernels for these are not in the public API.
import type { MeshShape, Numbers, Vec3 } from "../index.js";
import type { Part } from "../io/index.js";
import { arrayOutput, input, runPlannedBatch } from "../runtime/batch.js";
import { IDENTITY } from "../runtime/matrix.js";
import { call } from "../runtime/runtime.js";
import { meshStoreOf } from "../shapes/mesh.js";

export type Geometry = Pick<Part, "positions" | "indices">;
export interface Bounds {
  min: Vec3;
  max: Vec3;
}

/** Vertices or triangles per call of a WebAssembly kernel. A JIT compiler swaps in faster code only between calls. */
const CHUNK = 1 << 13;

export const dot = (a: Numbers, b: Numbers): number => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const vectorOf = (component: (axis: number) => number): Vec3 => [component(0), component(1), component(2)];
export const diagonalOf = ({ min, max }: Bounds): number => Math.hypot(...vectorOf((axis) => max[axis] - min[axis]));
/** The largest absolute coordinate in the box. */
export const coordinateBoundOf = ({ min, max }: Bounds): number => Math.max(...[...min, ...max].map(Math.abs));

export function posedPositions(positions: Numbers, matrix: Numbers): Float64Array {
  // No check of the coordinates: a vertex that no triangle uses may have any value.
  const points = input("positions", positions, 3, () => {});
  return runPlannedBatch({
    inputs: [points],
    ...arrayOutput<Float64Array>(Float64Array, points, undefined, 3),
    write: (scratch) => scratch.writeFloats(matrix),
    kernel: (pose, count, [from], [to]) => ["posePoints", pose, from, count, to],
  });
}

/** The tight AABB of the posed vertices that some triangle uses. */
export function boundsOf(shape: MeshShape, matrix: Numbers = IDENTITY): Bounds {
  const { record, vertexCount } = meshStoreOf("shape", shape);
  return call((scratch, kernels) => {
    const pose = scratch.writeFloats(matrix);
    const aabb = scratch.writeFloats([Infinity, Infinity, Infinity, -Infinity, -Infinity, -Infinity]);
    for (let first = 0; first < vertexCount; first += CHUNK) {
      kernels.addPosedVertices(record, pose, first, Math.min(first + CHUNK, vertexCount), aabb);
    }
    return { min: scratch.vector(aabb, 0), max: scratch.vector(aabb, 3) };
  });
}

export function boundsOfPoints(points: Numbers): Bounds {
  const bounds: Bounds = { min: vectorOf(() => Infinity), max: vectorOf(() => -Infinity) };
  for (let i = 0; i < points.length; i++) {
    bounds.min[i % 3] = Math.min(bounds.min[i % 3], points[i]);
    bounds.max[i % 3] = Math.max(bounds.max[i % 3], points[i]);
  }
  return bounds;
}

export function unionOf(boxes: Bounds[]): Bounds {
  return {
    min: vectorOf((axis) => boxes.reduce((least, { min }) => Math.min(least, min[axis]), Infinity)),
    max: vectorOf((axis) => boxes.reduce((most, { max }) => Math.max(most, max[axis]), -Infinity)),
  };
}

/** The triangles whose area is exactly 0. */
export function countDegenerate(shape: MeshShape): number {
  const store = meshStoreOf("shape", shape);
  return call((scratch, kernels) => {
    const indices = store.writeIndices(scratch);
    let count = 0;
    for (let first = 0; first < store.triangleCount; first += CHUNK) {
      const end = Math.min(first + CHUNK, store.triangleCount);
      count += kernels.countDegenerateTriangles(store.record, indices, first, end);
    }
    return count;
  });
}
