// three-mesh-bvh on a robot arm. An obstacle is a solid box, as it is for carom.
import { Box3, Matrix4, Vector3 } from "three";
import type { ExtendedTriangle } from "three-mesh-bvh";
import type { ArmJob } from "../workloads/arm.js";
import { type ArmChecker, behindCull } from "./arm-cull.js";
import { library } from "./three-mesh-bvh.js";

export function meshChecker(job: ArmJob): ArmChecker {
  const { robot, matrices } = job;
  const bvhs = robot.bodies.map(({ positions, indices }) =>
    library.build({ positions: Float32Array.from(positions), indices }, "intersections"),
  );
  const boxes = robot.obstacles.map(({ position, halfExtents }) =>
    new Box3().setFromCenterAndSize(new Vector3(...position), new Vector3(...halfExtents).multiplyScalar(2)),
  );
  const [toA, poseOfB] = [new Matrix4(), new Matrix4()];
  const callbacks = { intersectsTriangles: (s: ExtendedTriangle, t: ExtendedTriangle) => s.intersectsTriangle(t) };
  return {
    name: library.name,
    check: behindCull(job, (a, b, firstPose) => {
      toA.fromArray(matrices, 16 * (firstPose + a)).invert();
      if (b >= bvhs.length) return bvhs[a].intersectsBox(boxes[b - bvhs.length], toA);
      return bvhs[a].bvhcast(bvhs[b], toA.multiply(poseOfB.fromArray(matrices, 16 * (firstPose + b))), callbacks);
    }),
    dispose() {},
  };
}
