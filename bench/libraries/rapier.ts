// Raw shapes and vectors stay in WebAssembly memory. The methods of Shape would build the mesh again on every call,
// and those of Collider allocate and free each vector.
import { init, RotationOps, TriMesh, VectorOps } from "@dimforge/rapier3d-simd-compat";
import { RAY_REACH } from "../workloads/rays.js";
import { each, eachRay, type Library } from "./library.js";

type RawShape = ReturnType<TriMesh["intoRaw"]>;
type RawVector = ReturnType<typeof VectorOps.intoRaw>;

await init();
const [zero, origin, direction] = [0, 1, 2].map(() => VectorOps.intoRaw(VectorOps.zeros()));
const unturned = RotationOps.intoRaw(RotationOps.identity());
const nearest = new Float32Array(3);

function fill(vector: RawVector, numbers: ArrayLike<number>, at: number): RawVector {
  vector.x = numbers[at];
  vector.y = numbers[at + 1];
  vector.z = numbers[at + 2];
  return vector;
}

function cast(shape: RawShape, rays: Float32Array): Float64Array {
  return eachRay(rays, (at) => {
    const time = shape.castRay(zero, unturned, fill(origin, rays, at), fill(direction, rays, at + 3), RAY_REACH, false);
    return time < 0 ? Infinity : time;
  });
}

/** Node counts WebAssembly memories as external, but not as array buffers. */
function webAssemblyBytes(): number {
  const { external, arrayBuffers } = process.memoryUsage();
  return external - arrayBuffers;
}

export const library: Library<RawShape> = {
  name: "Rapier",
  build: ({ positions, indices }) => new TriMesh(positions, indices).intoRaw(),
  dispose: (shape) => shape.free(),
  bytesHeld(mesh) {
    // Rapier does not say. But once its free space is used up, its memory grows by what each further copy holds.
    const copies: RawShape[] = [];
    const growthPerCopy = (leastGrowth: number): number => {
      const [bytes, count] = [webAssemblyBytes(), copies.length];
      while (webAssemblyBytes() < bytes + leastGrowth) copies.push(library.build(mesh, "memory"));
      return (webAssemblyBytes() - bytes) / (copies.length - count);
    };
    growthPerCopy(2 ** 25);
    const bytes = growthPerCopy(2 ** 27);
    for (const copy of copies) copy.free();
    return bytes;
  },
  raycastBatch: cast,
  raycastEach: cast,
  closestDistances: (shape, points) =>
    each(points, 3, (at) => {
      const projection = shape.projectPoint(zero, unturned, fill(origin, points, at), false);
      projection.point(nearest);
      projection.free();
      return Math.hypot(nearest[0] - points[at], nearest[1] - points[at + 1], nearest[2] - points[at + 2]);
    }),
  intersects(a, b, { rotation: [x, y, z, w], translation }) {
    const turned = RotationOps.intoRaw({ x, y, z, w });
    const touching = a.intersectsShape(zero, unturned, b, fill(origin, translation, 0), turned);
    turned.free();
    return touching;
  },
};
