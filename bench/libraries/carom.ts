import {
  edgeEdgeImpactBatch,
  intersections,
  intersects,
  MeshShape,
  memoryUsage,
  raycast,
  raycastBatch,
  vertexFaceImpactBatch,
} from "carom";
import { eachRay, type Library } from "./library.js";

const origin = [0, 0, 0];
const direction = [0, 0, 0];

export const library: Library<MeshShape> = {
  name: "carom",
  build: (mesh) => new MeshShape(mesh),
  dispose: (shape) => shape.dispose(),
  bytesHeld(mesh) {
    const before = memoryUsage().usedBytes;
    const shape = new MeshShape(mesh);
    const bytes = memoryUsage().usedBytes - before;
    shape.dispose();
    return bytes;
  },
  raycastBatch: (shape, rays) => raycastBatch(shape, rays).distance,
  raycastEach: (shape, rays) =>
    eachRay(rays, (at) => {
      for (let axis = 0; axis < 3; axis++) {
        origin[axis] = rays[at + axis];
        direction[axis] = rays[at + 3 + axis];
      }
      return raycast(shape, origin, direction)?.distance ?? Infinity;
    }),
  intersects: (a, b, pose) => intersects(a, b.at(pose.matrix)),
  countIntersections: (a, b, pose) => intersections(a, b.at(pose.matrix)).count,
  vertexFaceImpacts: (queries) => vertexFaceImpactBatch(queries),
  edgeEdgeImpacts: (queries) => edgeEdgeImpactBatch(queries),
};
