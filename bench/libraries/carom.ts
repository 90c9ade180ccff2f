import {
  BoxShape,
  CapsuleShape,
  CylinderShape,
  closestPointBatch,
  contacts,
  containsBatch,
  distance,
  edgeEdgeImpactBatch,
  HullShape,
  intersections,
  intersects,
  MeshShape,
  memoryUsage,
  type RayHit,
  raycast,
  raycastBatch,
  type Shape,
  SphereShape,
  selfIntersections,
  sweepSphereBatch,
  timeOfImpact,
  vertexFaceImpactBatch,
} from "carom";
import type { MixedSolid } from "../workloads/mixed-calls.js";
import { each, eachRay, type Library, shareAnIndex } from "./library.js";

const origin = [0, 0, 0];
const direction = [0, 0, 0];
const reuse: { out: RayHit | null } = { out: null };

function distanceOf(hit: RayHit | null): number {
  if (!hit) return Infinity;
  reuse.out = hit;
  return hit.distance;
}

function shapeOf(solid: MixedSolid): Shape {
  if (solid.kind === "sphere") return new SphereShape(solid);
  if (solid.kind === "cylinder") return new CylinderShape(solid);
  if (solid.kind === "box") return new BoxShape(solid);
  return solid.kind === "capsule" ? new CapsuleShape(solid) : new HullShape(solid);
}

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
      return distanceOf(raycast(shape, origin, direction, reuse));
    }),
  closestDistances: (shape, points) => closestPointBatch(shape, points).distance,
  insideByParity: (shape, points) => containsBatch(shape, points),
  insideByWinding: (shape, points) => containsBatch(shape, points, { rule: "winding" }),
  sweepTimes: (shape, paths, radius) => sweepSphereBatch(shape, paths, radius).time,
  capsuleSweepTimes(mesh, capsule, moves) {
    const shape = shapeOf(capsule);
    const times = each(
      moves,
      1,
      (i) => timeOfImpact(shape.moving(moves[i][0].matrix, moves[i][1].matrix), mesh)?.time ?? Infinity,
    );
    shape.dispose();
    return times;
  },
  raycastSolid(solid, rays) {
    const shape = shapeOf(solid);
    const { distance } = raycastBatch(shape, rays);
    shape.dispose();
    return distance;
  },
  contactDepths(solid, pairs) {
    const shape = shapeOf(solid);
    const depths = each(
      pairs,
      1,
      (i) => contacts(shape.at(pairs[i][0].matrix), shape.at(pairs[i][1].matrix))[0]?.depth ?? 0,
    );
    shape.dispose();
    return depths;
  },
  mixedCalls(solids, calls) {
    const shapes = solids.map(shapeOf);
    const answers = each(calls, 1, (i) => {
      const { a, b, ray } = calls[i];
      const body = shapes[a.solid].at(a.given);
      if (ray) return distanceOf(raycast(body, ray.givenOrigin, ray.givenDirection, reuse));
      return contacts(body, shapes[b.solid].at(b.given))[0]?.depth ?? 0;
    });
    for (const shape of shapes) shape.dispose();
    return answers;
  },
  intersects: (a, b, pose) => intersects(a, b.at(pose.matrix)),
  countIntersections: (a, b, pose) => intersections(a, b.at(pose.matrix)).count,
  distance: (a, b, pose) => distance(a, b.at(pose.matrix))?.distance ?? Infinity,
  countSelfIntersections(shape, { indices }) {
    const { count, pairs } = selfIntersections(shape);
    let apart = 0;
    for (let i = 0; i < count; i++) if (!shareAnIndex(indices, pairs[2 * i], pairs[2 * i + 1])) apart++;
    return apart;
  },
  update: (shape, positions) => shape.update(positions),
  vertexFaceImpacts: (queries) => vertexFaceImpactBatch(queries),
  edgeEdgeImpacts: (queries) => edgeEdgeImpactBatch(queries),
};
