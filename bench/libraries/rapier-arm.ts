// Rapier's test of two hulls, on raw shapes and vectors that stay in WebAssembly memory.
import { ConvexPolyhedron, Cuboid, init, RotationOps, VectorOps } from "@dimforge/rapier3d-simd-compat";
import { Matrix4, Quaternion } from "three";
import type { ArmJob } from "../workloads/arm.js";
import { type ArmChecker, behindCull } from "./arm-cull.js";

await init();

export function hullChecker(job: ArmJob): ArmChecker {
  const { robot, matrices } = job;
  const { bodies, obstacles } = robot;
  const shapes = [
    ...bodies.map(({ positions }) => new ConvexPolyhedron(Float32Array.from(positions), null).intoRaw()),
    ...obstacles.map(({ halfExtents }) => new Cuboid(...halfExtents).intoRaw()),
  ];
  const places = [...bodies.map(() => [0, 0, 0]), ...obstacles.map(({ position }) => position)].map(([x, y, z]) =>
    VectorOps.intoRaw({ x, y, z }),
  );
  const rotations = shapes.map(() => RotationOps.intoRaw(RotationOps.identity()));

  // Its forward kinematics would give quaternions, so these are made outside the timing.
  const [matrix, rotation] = [new Matrix4(), new Quaternion()];
  const quaternions = new Float64Array(matrices.length / 4);
  for (let at = 0; at < quaternions.length; at += 4)
    rotation.setFromRotationMatrix(matrix.fromArray(matrices, 4 * at)).toArray(quaternions, at);

  const poses = bodies.map(() => -1);
  function place(body: number, pose: number): void {
    if (poses[body] === pose) return;
    poses[body] = pose;
    places[body].x = matrices[16 * pose + 12];
    places[body].y = matrices[16 * pose + 13];
    places[body].z = matrices[16 * pose + 14];
    rotations[body].free();
    rotations[body] = RotationOps.intoRaw(rotation.fromArray(quaternions, 4 * pose));
  }
  return {
    name: "Rapier",
    check: behindCull(job, (a, b, firstPose) => {
      place(a, firstPose + a);
      if (b < bodies.length) place(b, firstPose + b);
      return shapes[a].intersectsShape(places[a], rotations[a], shapes[b], places[b], rotations[b]);
    }),
    dispose(): void {
      for (const raw of [...shapes, ...places, ...rotations]) raw.free();
    },
  };
}
