// Bots that wander through a game's level: they walk, turn and jump by a script that takes no notice of where they are.
import { BoxShape, intersects, MeshShape, raycast } from "carom";
import { findData } from "./data.js";
import { CHARACTER } from "./level.js";
import { type Mesh, readObj } from "./meshes.js";
import { randomVector, seededRandom, type Vector } from "./random.js";

export const FRAME_SECONDS = 1 / 60;
export const GRAVITY = 9.81;
export const JUMP_SPEED = 4.5;

export interface Bot {
  /** Of its centre. */
  start: Vector;
  /** For each frame, the velocity that it wants, and whether it jumps if it is on the ground. */
  inputs: { x: number; z: number; jumps: boolean }[];
}

/** Recast's sample level, in metres, or nothing if the data sets are absent. */
export function dungeon(): ReturnType<typeof readObj> | undefined {
  const path = findData("jobs/level/dungeon.obj");
  return path ? readObj(path) : undefined;
}

/** A place just above a level floor, with room for a body of any shape, and floor all round it. */
function findStart(level: MeshShape, room: BoxShape, random: () => number): Vector {
  const { min, max } = level.bounds;
  for (;;) {
    const [x, y, z] = [0, 1, 2].map((k) => min[k] + random() * (max[k] - min[k]));
    const floor = raycast(level, [x, y, z], [0, -1, 0]);
    if (!floor || floor.normal[1] < 0.95) continue;
    const position: Vector = [x, floor.point[1] + CHARACTER.halfHeight + CHARACTER.radius + 0.1, z];
    const hasFloor = (dx: number, dz: number): boolean =>
      (raycast(level, [x + dx, position[1], z + dz], [0, -1, 0])?.distance ?? Infinity) < 1.5;
    const isWide = hasFloor(1, 0) && hasFloor(-1, 0) && hasFloor(0, 1) && hasFloor(0, -1);
    if (isWide && !intersects(level, room.at({ position }))) return position;
  }
}

/** Each goes at 2 to 6 m/s, turns about once a second, and jumps about every four seconds. */
export function bots(mesh: Mesh, count: number, frames: number): Bot[] {
  const random = seededRandom(16);
  const { radius, halfHeight } = CHARACTER;
  const level = new MeshShape(mesh);
  const room = new BoxShape({ halfExtents: [2 * radius, halfHeight + radius, 2 * radius] });
  const made = Array.from({ length: count }, () => {
    const speed = 2 + 4 * random();
    let heading = 2 * Math.PI * random();
    const inputs = Array.from({ length: frames }, () => {
      if (random() < FRAME_SECONDS) heading = 2 * Math.PI * random();
      return { x: speed * Math.cos(heading), z: speed * Math.sin(heading), jumps: random() < FRAME_SECONDS / 4 };
    });
    return { start: findStart(level, room, random), inputs };
  });
  level.dispose();
  room.dispose();
  return made;
}

/** Rays (origin, unit direction) in all directions, each from a hundredth of a normalised level above one of its floors. */
export function sightLines(mesh: Mesh, count: number): Float32Array {
  const random = seededRandom(18);
  const level = new MeshShape(mesh);
  const { min, max } = level.bounds;
  const numbers = new Float32Array(6 * count);
  for (let ray = 0; ray < count; ) {
    const floor = raycast(
      level,
      [0, 1, 2].map((k) => min[k] + random() * (max[k] - min[k])),
      [0, -1, 0],
    );
    if (!floor || floor.normal[1] < 0.95) continue;
    const [x, y, z] = floor.point;
    numbers.set([x, y + 0.01, z, ...randomVector(random, 1)], 6 * ray++);
  }
  level.dispose();
  return numbers;
}
