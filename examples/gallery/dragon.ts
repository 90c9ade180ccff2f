import type { Mesh } from "../stanford-dragon.js";

/**
 * Fetches the Stanford dragon, centred on the origin with a longest side of 1. Levels 2 to 4 have 202,520, 47,794 and
 * 11,102 triangles. The build writes each as the count of coordinates, the coordinates, and then the indices.
 */
export async function fetchDragon(level: 2 | 3 | 4): Promise<Mesh> {
  const response = await fetch(`models/dragon-${level}.bin`);
  if (!response.ok) throw new Error(`${response.url} answered with ${response.status}`);
  const bytes = await response.arrayBuffer();
  const [count] = new Uint32Array(bytes, 0, 1);
  return { positions: new Float32Array(bytes, 4, count), indices: new Uint32Array(bytes, 4 + 4 * count) };
}
