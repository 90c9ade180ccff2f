// A landscape of voxels, as in a block game: hills, with caves under them.
import { seededRandom, type Vector } from "./random.js";

export interface Grid {
  size: Vector;
  voxels: Uint8Array;
}

/** The ground is about half way up. Caves are chains of balls, one for every 2^17 voxels. */
export function landscape(side: number, seed = 19): Grid {
  const random = seededRandom(seed);
  const voxels = new Uint8Array(side ** 3);
  const waves = [64, 32, 16, 8].map((length) => ({ length, x: 7 * random(), z: 7 * random() }));
  for (let z = 0; z < side; z++) {
    for (let x = 0; x < side; x++) {
      let height = side / 2;
      for (const { length, ...phase } of waves)
        height += (length / 8) * Math.sin((3 * x) / length + phase.x) * Math.sin((3 * z) / length + phase.z);
      for (let y = 0; y < height; y++) voxels[x + side * (y + side * z)] = 1;
    }
  }
  for (let cave = 0; cave < voxels.length / 2 ** 17; cave++) {
    const centre = [random() * side, (random() * side) / 3, random() * side];
    const heading = [random() - 0.5, (random() - 0.5) / 4, random() - 0.5];
    for (let step = 0; step < 60; step++) {
      for (let axis = 0; axis < 3; axis++) centre[axis] += 3 * heading[axis] + random() - 0.5;
      for (let i = 0; i < 7 ** 3; i++) {
        const offset = [(i % 7) - 3, (Math.floor(i / 7) % 7) - 3, Math.floor(i / 49) - 3];
        const [x, y, z] = offset.map((value, axis) => Math.round(centre[axis]) + value);
        if (Math.hypot(...offset) <= 3 && Math.min(x, y, z) >= 0 && Math.max(x, y, z) < side)
          voxels[x + side * (y + side * z)] = 0;
      }
    }
  }
  return { size: [side, side, side], voxels };
}
