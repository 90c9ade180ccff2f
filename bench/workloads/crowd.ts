import { driftingBoxes } from "./boxes.js";
import { seededRandom } from "./random.js";

export interface Crowd {
  /** A circle's radius, or a convex polygon's counter-clockwise corners. */
  shapes: (number | number[])[];
  /** x, y and the angle of each. */
  poses: Float64Array;
  step(): void;
}

/** Bodies are then about a unit across, which Rapier's absolute margins are made for. */
const SCALE = 200;

/** Circles and polygons of three to eight corners, by turns, that drift as `driftingBoxes` do, and spin. */
export function crowd(count: number): Crowd {
  const random = seededRandom(9);
  const { boxes, step: drift } = driftingBoxes(count, 2);
  const shapes = Array.from({ length: count }, (_, id) => {
    const radius = 0.6 * SCALE * (boxes[4 * id + 2] - boxes[4 * id]);
    const corners = 3 + Math.floor(6 * random());
    const angles = Array.from({ length: corners }, (_, k) => (2 * Math.PI * (k + 0.4 * random())) / corners);
    return id % 2 ? angles.flatMap((angle) => [radius * Math.cos(angle), radius * Math.sin(angle)]) : radius;
  });
  const spins = shapes.map((shape) => (typeof shape === "number" ? 0 : 0.1 * (random() - 0.5)));
  const poses = new Float64Array(3 * count);
  const step = (): void => {
    drift();
    for (let id = 0; id < count; id++) {
      poses.set([SCALE * boxes[4 * id], SCALE * boxes[4 * id + 1], poses[3 * id + 2] + spins[id]], 3 * id);
    }
  };
  step();
  return { shapes, poses, step };
}
