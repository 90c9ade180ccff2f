// Poses are 16 numbers in column-major order.
import { add, cross, dot, repeat, times, unit } from "./vectors.js";

const matrixOf = ([x, y, z], position = [0, 0, 0]) => [...x, 0, ...y, 0, ...z, 0, ...position, 1];
const columnsOf = (matrix) => repeat(3, (i) => matrix.slice(4 * i, 4 * i + 3));

/** The library's own formula, term for term, since its exact answers are about these very numbers. */
export const transform = (m, [x, y, z]) => [
  m[0] * x + m[4] * y + m[8] * z + m[12],
  m[1] * x + m[5] * y + m[9] * z + m[13],
  m[2] * x + m[6] * y + m[10] * z + m[14],
];

export const scaling = (x, y = x, z = x) =>
  matrixOf([
    [x, 0, 0],
    [0, y, 0],
    [0, 0, z],
  ]);
export const IDENTITY = scaling(1);
/** The pose, and then a shift. */
export const shifted = (matrix, shift) => matrixOf(columnsOf(matrix), add(matrix.slice(12, 15), shift));
export const translation = (shift) => shifted(IDENTITY, shift);

/** First `inner`, then `outer`. */
export function compose(outer, inner) {
  const linear = matrixOf(columnsOf(outer));
  const columns = columnsOf(inner).map((column) => transform(linear, column));
  return matrixOf(columns, transform(outer, inner.slice(12, 15)));
}

export function determinant(matrix) {
  const [x, y, z] = columnsOf(matrix);
  return dot(x, cross(y, z));
}

export function randomRotation(random) {
  const x = random.direction();
  const y = unit(cross(x, random.direction()));
  return matrixOf([x, y, cross(x, y)]);
}

export const randomRigid = (random, extent = 1) => shifted(randomRotation(random), random.point(extent));

/** An invertible map of small whole numbers: it tilts a figure of short coordinates without rounding them. */
export function randomIntegerMap(random) {
  for (;;) {
    const matrix = matrixOf(repeat(3, () => random.gridPoint(2)));
    if (determinant(matrix) !== 0) return matrix;
  }
}

const rigidAfter = (matrix) => (random) => compose(randomRigid(random), matrix);
const scaledBy = (factor) => (random) => compose(scaling(factor), randomRigid(random));

/** Places to put a scene of about unit size, as [name, (random) => pose]. */
export const POSES = Object.entries({
  "at the identity": () => IDENTITY,
  shifted: (random) => translation(random.point(3)),
  rotated: (random) => randomRigid(random),
  "skewed without rounding": randomIntegerMap,
  mirrored: rigidAfter(scaling(1, -1, 1)),
  sheared: rigidAfter(
    matrixOf([
      [1, 0, 0],
      [7.3, 1, 0],
      [-2.1, 4.9, 1],
    ]),
  ),
  "non-uniformly scaled": (random) =>
    compose(randomRigid(random), compose(scaling(1e3, 1, 1e-3), randomRotation(random))),
  "scaled by 2^-90": () => scaling(2 ** -90),
  "scaled by 2^90": () => scaling(2 ** 90),
  "rotated and scaled by 1e-27": scaledBy(1e-27),
  "rotated and scaled by 1e27": scaledBy(1e27),
  "rotated and moved by 500000.123": (random) => shifted(randomRotation(random), times([1, 1, 1], 500000.123)),
  "moved by 2^40": () => translation(times([1, -1, 1], 2 ** 40)),
});
