// Vectors are arrays of three. The first group works on BigInts too, for which exact-vectors.js exports it.

export const add = (a, b) => [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
export const subtract = (a, b) => [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
export const times = (a, factor) => [a[0] * factor, a[1] * factor, a[2] * factor];
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
export const isZero = (a) => !(a[0] || a[1] || a[2]);
export const lerp = (a, b, t) => add(a, times(subtract(b, a), t));
export const weightedSum = (points, weights) => points.map((point, i) => times(point, weights[i])).reduce(add);
/** Points to the side from which the corners run counter-clockwise. Its length is twice the area. */
export const normalOf = ([a, b, c]) => cross(subtract(b, a), subtract(c, a));

export const length = (a) => Math.hypot(a[0], a[1], a[2]);
export const distance = (a, b) => length(subtract(a, b));
export function unit(a) {
  const size = length(a);
  return a.map((value) => value / size);
}
/** The largest absolute coordinate, which sets the size of rounding errors. */
export const magnitudeOf = (points) => points.reduce((most, point) => Math.max(most, ...point.map(Math.abs)), 0);

export function boundsOf(points) {
  const [min, max] = [[...points[0]], [...points[0]]];
  for (const point of points) {
    for (let axis = 0; axis < 3; axis++) {
      min[axis] = Math.min(min[axis], point[axis]);
      max[axis] = Math.max(max[axis], point[axis]);
    }
  }
  return { min, max };
}

/** The diagonal of the bounding box. */
export function sizeOf(points) {
  const { min, max } = boundsOf(points);
  return distance(min, max);
}

export function repeat(count, make) {
  const items = [];
  for (let i = 0; i < count; i++) items.push(make(i));
  return items;
}

/** Cuts an array into plain arrays of `size` items. */
export const chunks = (items, size) => repeat(items.length / size, (i) => repeat(size, (k) => items[i * size + k]));
