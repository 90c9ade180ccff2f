// The loop that a planner writes round a library of pair tests: cull by AABBs, and stop at the first pair that hits.
import type { ArmJob } from "../workloads/arm.js";

/** Answers for the first `count` configurations: 1 for a collision and 0 for none, or the least gap. */
export interface ArmChecker {
  name: string;
  check(count: number): Uint8Array | Float64Array;
  dispose(): void;
}

/** A centre, and then half extents. */
function localBox(positions: ArrayLike<number>): Float64Array {
  const box = new Float64Array(6);
  for (let k = 0; k < 3; k++) {
    let [min, max] = [Infinity, -Infinity];
    for (let at = k; at < positions.length; at += 3) {
      min = Math.min(min, positions[at]);
      max = Math.max(max, positions[at]);
    }
    box[k] = (min + max) / 2;
    box[3 + k] = (max - min) / 2;
  }
  return box;
}

/** `touches` gets two ids, and the number of the configuration's first pose. Only `b` may be an obstacle. */
export function behindCull(
  { robot, pairs, matrices: m }: ArmJob,
  touches: (a: number, b: number, firstPose: number) => boolean,
): ArmChecker["check"] {
  const locals = robot.bodies.map(({ positions }) => localBox(positions));
  const boxes = new Float64Array(6 * (locals.length + robot.obstacles.length));
  boxes.set(
    robot.obstacles.flatMap(({ position, halfExtents }) => [...position, ...halfExtents]),
    6 * locals.length,
  );
  const ids = Int32Array.from(pairs.flat());

  function place(body: number, pose: number): void {
    const box = locals[body];
    for (let k = 0, at = 16 * pose; k < 3; k++, at++) {
      boxes[6 * body + k] = m[at] * box[0] + m[at + 4] * box[1] + m[at + 8] * box[2] + m[at + 12];
      boxes[6 * body + 3 + k] = Math.abs(m[at]) * box[3] + Math.abs(m[at + 4]) * box[4] + Math.abs(m[at + 8]) * box[5];
    }
  }
  const meet = (a: number, b: number): boolean => Math.abs(boxes[a] - boxes[b]) <= boxes[a + 3] + boxes[b + 3];

  return (count) => {
    const hits = new Uint8Array(count);
    for (let i = 0; i < count; i++) {
      const firstPose = i * locals.length;
      for (let body = 0; body < locals.length; body++) place(body, firstPose + body);
      for (let at = 0; at < ids.length && !hits[i]; at += 2) {
        const a = ids[at];
        const b = ids[at + 1];
        if (meet(6 * a, 6 * b) && meet(6 * a + 1, 6 * b + 1) && meet(6 * a + 2, 6 * b + 2) && touches(a, b, firstPose))
          hits[i] = 1;
      }
    }
    return hits;
  };
}
