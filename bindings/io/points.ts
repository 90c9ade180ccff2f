// The model of a file that has vertices and no faces.
import { type FloatArray, newArray } from "../runtime/check.js";
import type { Model } from "./model.js";

/** Drops the points that are not finite, which 3D scanners write where they measured nothing. It may change `positions`. */
export function pointCloud(positions: FloatArray, warnings: string[]): Model {
  let length = 0;
  for (let i = 0; i < positions.length; i += 3) {
    // A finite number times 0 is 0, and any other gives NaN.
    if (0 * positions[i] + 0 * positions[i + 1] + 0 * positions[i + 2] !== 0) continue;
    for (let axis = 0; axis < 3; axis++) positions[length++] = positions[i + axis];
  }
  const dropped = (positions.length - length) / 3;
  if (dropped > 0) warnings.push(`Points that are not finite were left out, ${dropped} in all.`);
  if (length === 0) return { parts: [], warnings };
  if (length * positions.BYTES_PER_ELEMENT === positions.buffer.byteLength)
    return { parts: [], points: positions, warnings };
  const points = newArray<FloatArray>(positions instanceof Float32Array ? Float32Array : Float64Array, length);
  points.set(positions.subarray(0, length));
  return { parts: [], points, warnings };
}
