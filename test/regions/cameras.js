// Cameras and lassos for the tests of regions. Matrices are column-major.
import { Matrix4 } from "three";
import { repeat } from "../support/vectors.js";

const perspective = (depthScale, depthShift) => [
  1.3,
  0,
  0,
  0,
  0,
  1.7,
  0,
  0,
  0.1,
  0,
  depthScale,
  -1,
  0,
  0,
  depthShift,
  0,
];
const orthographic = (depthScale, depthShift) => [
  1.2,
  0,
  0,
  0,
  0,
  1.4,
  0,
  0,
  0,
  0,
  depthScale,
  0,
  0.1,
  0,
  depthShift,
  1,
];

/** Each looks along -z, and sees from 0.25 to 1.5 away, or without end. */
export const PROJECTIONS = {
  perspective: { matrix: perspective(-1.4, -0.6) },
  "perspective, 0 to 1": { matrix: perspective(-1.2, -0.3), zeroToOne: true },
  orthographic: { matrix: orthographic(-1.6, -1.4) },
  "orthographic, 0 to 1": { matrix: orthographic(-0.8, -0.2), zeroToOne: true },
  "without a far plane": { matrix: perspective(-1, -0.5) },
  "reversed, without a far plane": { matrix: perspective(0, 0.25), zeroToOne: true },
};

export const inverseOf = (matrix) => new Matrix4().fromArray(matrix).invert().elements;

/** The region that a camera sees from a pose. */
export function viewFrom({ matrix, zeroToOne }, pose, polygon) {
  const { elements } = new Matrix4().fromArray(matrix).multiply(new Matrix4().fromArray(inverseOf(pose)));
  return { viewProjection: elements, zeroToOne, polygon };
}

/** A concave polygon about the middle of the screen, which may reach beyond it. */
export const star = (random, count) =>
  repeat(count, (i) => {
    const [angle, radius] = [(2 * Math.PI * i) / count, random.between(0.4, 1.3)];
    return [radius * Math.cos(angle), radius * Math.sin(angle)];
  }).flat();

/** A polygon that crosses itself. */
export const scribble = (random, count) => repeat(2 * count, () => random.between(-1.3, 1.3));
