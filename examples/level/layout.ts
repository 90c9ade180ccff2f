// The level, in metres: pieces that are each the convex hull of a few points, hills beside them, and a wall of voxels.
import type { Vec3 } from "carom";

export interface Piece {
  kind: "ground" | "deck" | "stairs" | "ramp" | "steep" | "wall";
  positions: number[];
}

export const DECK_HEIGHT = 2.4;
export const TOWER_HEIGHT = 4;
export const WALL = { x: 6, thickness: 0.04 };
export const TRACK = { start: -15, end: 15, z: 4.5 };
/** It stands beside the tower, and goes up and down again in `period` seconds. */
export const LIFT = { x: 4, z: -2.7, halfExtents: [1.25, 0.1, 1.25] as Vec3, period: 8 };

/** Where the height field's first sample is. Its last row is flush with the far edge of the ground. */
export const HILLS = { position: [-18, 0, -21] as Vec3, columns: 73, rows: 25, cellSize: 0.5 };
export const BRICKS = { position: [-14, 0, -2.5] as Vec3, size: [24, 12, 4] as Vec3, cellSize: 0.25 };

/** Waves that grow from nothing at the ground's edge. */
export function hillHeights(): Float32Array {
  const { columns, rows, cellSize } = HILLS;
  return Float32Array.from({ length: columns * rows }, (_, sample) => {
    const x = (sample % columns) * cellSize;
    const away = (rows - 1 - Math.floor(sample / columns)) * cellSize;
    const waves = 2.2 + Math.sin(0.36 * x + 0.15 * away) + 0.45 * Math.sin(0.8 * x - 0.5 * away);
    return waves * Math.sin(0.17 * away) ** 2;
  });
}

function box(kind: Piece["kind"], min: Vec3, max: Vec3): Piece {
  const corner = (bits: number): number[] => min.map((low, axis) => (bits & (1 << axis) ? max[axis] : low));
  return { kind, positions: [0, 1, 2, 3, 4, 5, 6, 7].flatMap(corner) };
}

/** A wedge that rises along x from `foot` to `head`. */
function ramp(kind: Piece["kind"], foot: number, head: number, [low, high]: number[], sides: number[]): Piece {
  return { kind, positions: sides.flatMap((z) => [foot, low, z, head, low, z, head, high, z]) };
}

const STEPS = 10;
const stairs = Array.from({ length: STEPS }, (_, step) =>
  box("stairs", [-6, 0, 0.5 - 0.45 * (step + 1)], [-3, (DECK_HEIGHT * (step + 1)) / STEPS, 0.5 - 0.45 * step]),
);

export const PIECES: readonly Piece[] = [
  box("ground", [-18, -1, -9], [18, 0, 8.5]),
  box("deck", [-8, 0, -8], [2, DECK_HEIGHT, -4]),
  ...stairs,
  ramp("ramp", -15, -8, [0, DECK_HEIGHT], [-8, -4]),
  ramp("ramp", -2, 2, [DECK_HEIGHT, TOWER_HEIGHT], [-8, -5.5]),
  box("deck", [2, 0, -8], [6, TOWER_HEIGHT, -4]),
  ramp("steep", 8.4, 6, [0, TOWER_HEIGHT], [-8, -4]),
  box("wall", [WALL.x - WALL.thickness / 2, 0, 0], [WALL.x + WALL.thickness / 2, 3.2, 7.5]),
];
