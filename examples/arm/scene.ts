// An arm with six joints, in front of two shelves. Lengths are in metres, and z is up.
import { type Body, type Configuration, type Robot, translation } from "./robot.js";

const SIDES = 16;

/** A closed, tapered tube from `from` to `to` along x or z of its link. */
function tube(link: number, axis: "x" | "z", from: number, to: number, radius: number, endRadius = radius): Body {
  const [positions, indices]: number[][] = [[], []];
  for (let side = 0; side < SIDES; side++) {
    const angle = (2 * Math.PI * side) / SIDES;
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    positions.push(radius * cos, radius * sin, from, endRadius * cos, endRadius * sin, to);
    const [here, next] = [2 * side, 2 * ((side + 1) % SIDES)];
    indices.push(here, next, next + 1, here, next + 1, here + 1);
    if (here > 0 && next > 0) indices.push(0, next, here, 1, here + 1, next + 1);
  }
  const origin = axis === "z" ? translation(0, 0, 0) : zAlongX(0);
  return { link, origin, positions: Float32Array.from(positions), indices: Uint32Array.from(indices) };
}

const zAlongX = (x: number): number[] => [0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, x, 0, 0, 1];
const xAlongZ = (z: number): number[] => [0, 0, 1, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, z, 1];

/** With all angles 0 it points straight up. */
export const ARM: Robot = {
  joints: [
    { parent: 0, child: 1, origin: translation(0, 0, 0.15), limits: [-3, 3] },
    { parent: 1, child: 2, origin: xAlongZ(0.2), limits: [-1.9, 1.9] },
    { parent: 2, child: 3, origin: translation(0.35, 0, 0), limits: [-2.8, 2.8] },
    { parent: 3, child: 4, origin: zAlongX(0.15), limits: [-3, 3] },
    { parent: 4, child: 5, origin: xAlongZ(0.15), limits: [-2, 2] },
    { parent: 5, child: 6, origin: zAlongX(0.08), limits: [-3, 3] },
  ],
  bodies: [
    tube(0, "z", 0, 0.15, 0.1, 0.07),
    tube(1, "z", 0, 0.22, 0.06),
    tube(2, "x", -0.03, 0.37, 0.05, 0.04),
    tube(3, "x", -0.02, 0.15, 0.04),
    tube(4, "z", 0, 0.16, 0.035, 0.03),
    tube(5, "x", -0.01, 0.08, 0.03),
    { ...tube(6, "x", -0.05, 0.05, 0.02), origin: [0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0.02, 1] },
  ],
  pairs: [0, 1, 2].flatMap((a) => [4, 5, 6].map((b): [number, number] => [a, b])),
  obstacles: [
    { position: [0.6, 0, 0.2], halfExtents: [0.2, 0.4, 0.01] },
    { position: [0.6, 0, 0.5], halfExtents: [0.2, 0.4, 0.01] },
    { position: [0.6, 0, 0.8], halfExtents: [0.2, 0.4, 0.01] },
    { position: [0.6, 0.4, 0.4], halfExtents: [0.2, 0.01, 0.4] },
    { position: [0.6, -0.4, 0.4], halfExtents: [0.2, 0.01, 0.4] },
    { position: [0, 0, -0.05], halfExtents: [1, 1, 0.05] },
  ],
};

/** The hand is over the lower shelf, and then over the upper one. */
export const START: Configuration = [0.3, 1.35, 0.4, 0, -0.2, 0];
export const GOAL: Configuration = [-0.3, 0.5, 1.1, 0, 0, 1.5];
