// carom on a robot arm: the World's calls, and the loops over single calls that they replace.
import { BoxShape, distance, HullShape, intersects, MeshShape, type Shape, type World } from "carom";
import { type Body, createWorld } from "../../examples/arm/robot.js";
import type { ArmJob } from "../workloads/arm.js";
import { type ArmChecker, behindCull } from "./arm-cull.js";

type ShapeOf = (body: Body) => Shape;

export const hull: ShapeOf = ({ positions }) => new HullShape({ positions });
export const mesh: ShapeOf = ({ positions, indices }) => new MeshShape({ positions, indices });

function inWorld(
  { robot, matrices }: ArmJob,
  shapeOf: ShapeOf,
  ask: (world: World, ids: Int32Array, matrices: Float64Array) => Uint8Array | Float64Array,
): ArmChecker {
  const world = createWorld(robot, shapeOf);
  const ids = Int32Array.from(robot.bodies.keys());
  return {
    name: "carom",
    check: (count) => ask(world, ids, matrices.subarray(0, 16 * ids.length * count)),
    dispose: () => world.dispose(),
  };
}

export const byIntersectsBatch = (job: ArmJob, shapeOf: ShapeOf): ArmChecker =>
  inWorld(job, shapeOf, (world, ids, matrices) => world.intersectsBatch(ids, matrices));

export const byDistanceBatch = (job: ArmJob, shapeOf: ShapeOf): ArmChecker =>
  inWorld(job, shapeOf, (world, ids, matrices) => world.distanceBatch(ids, matrices).distance);

export const byDetect = (job: ArmJob, shapeOf: ShapeOf): ArmChecker =>
  inWorld(job, shapeOf, (world, ids, matrices) => {
    const stride = 16 * ids.length;
    const hits = new Uint8Array(matrices.length / stride);
    const options = { out: world.detect() };
    for (let i = 0; i < hits.length; i++) {
      world.setPoseBatch(ids, matrices.subarray(stride * i, stride * (i + 1)));
      hits[i] = world.detect(options).current.count > 0 ? 1 : 0;
    }
    return hits;
  });

/** Each body is placed once for a configuration, and only if it is asked for. */
function looseBodies({ robot, matrices }: ArmJob, shapeOf: ShapeOf) {
  const shapes = robot.bodies.map(shapeOf);
  const boxes = robot.obstacles.map(({ halfExtents }) => new BoxShape({ halfExtents }));
  const placed = [...shapes, ...boxes.map((box, i) => box.at({ position: robot.obstacles[i].position }))];
  const poses = shapes.map(() => -1);
  return {
    get(id: number, firstPose: number) {
      const pose = firstPose + id;
      if (id < shapes.length && poses[id] !== pose) {
        placed[id] = shapes[id].at(matrices.subarray(16 * pose, 16 * pose + 16));
        poses[id] = pose;
      }
      return placed[id];
    },
    dispose(): void {
      for (const shape of [...shapes, ...boxes]) shape.dispose();
    },
  };
}

export function byIntersects(job: ArmJob, shapeOf: ShapeOf): ArmChecker {
  const { get, dispose } = looseBodies(job, shapeOf);
  const check = behindCull(job, (a, b, firstPose) => intersects(get(a, firstPose), get(b, firstPose)));
  return { name: "intersects", check, dispose };
}

export function byDistance(job: ArmJob, shapeOf: ShapeOf): ArmChecker {
  const { get, dispose } = looseBodies(job, shapeOf);
  function check(count: number): Float64Array {
    const gaps = new Float64Array(count).fill(Infinity);
    for (let i = 0; i < count; i++) {
      const firstPose = i * job.robot.bodies.length;
      for (const [a, b] of job.pairs)
        gaps[i] = Math.min(gaps[i], distance(get(a, firstPose), get(b, firstPose))?.distance ?? Infinity);
    }
    return gaps;
  }
  return { name: "distance", check, dispose };
}
