import { seededRandom } from "./random.js";

/** Points spread evenly through the cube of side 1.2 round a normalised mesh. */
export function points(count: number): Float32Array {
  const random = seededRandom(2);
  return Float32Array.from({ length: 3 * count }, () => 1.2 * (random() - 0.5));
}
