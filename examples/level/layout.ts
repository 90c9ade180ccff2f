// The level, in metres: each piece is the convex hull of a few points.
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
