// What the rows on wandering bots ask of a library, and carom's answer.
import { BoxShape, CapsuleShape, type CharacterOptions, CylinderShape, MeshShape, moveCharacter } from "carom";
import { type Bot, FRAME_SECONDS, GRAVITY, JUMP_SPEED } from "../workloads/bots.js";
import { CHARACTER } from "../workloads/level.js";
import type { Mesh } from "../workloads/meshes.js";
import type { Vector } from "../workloads/random.js";

export interface Wanderers {
  name: string;
  /** Moves every bot in each frame, as a game does. Writes x, y, z and 1 if it is on the ground, for each move. */
  wander(bots: Bot[], track: Float64Array): void;
  dispose(): void;
}

const { radius, halfHeight, ...OPTIONS } = CHARACTER;

/** All are equally wide and tall. */
const SHAPES = {
  capsule: () => new CapsuleShape({ radius, halfHeight }),
  box: () => new BoxShape({ halfExtents: [radius, halfHeight + radius, radius] }),
  cylinder: () => new CylinderShape({ radius, halfHeight: halfHeight + radius }),
};

export function wanderers(mesh: Mesh, kind: keyof typeof SHAPES, name: string): Wanderers {
  const level = new MeshShape(mesh);
  const shape = SHAPES[kind]();
  const withResult = (start: Vector): CharacterOptions => ({
    ...OPTIONS,
    out: moveCharacter(level, shape, start, [0, 0, 0], OPTIONS),
  });
  return {
    name,
    wander(bots, track) {
      const states = bots.map(({ start }) => ({
        position: start,
        rise: 0,
        grounded: false,
        options: withResult(start),
      }));
      for (let frame = 0, at = 0; frame < bots[0].inputs.length; frame++) {
        for (let i = 0; i < bots.length; i++) {
          const { x, z, jumps } = bots[i].inputs[frame];
          const state = states[i];
          if (state.grounded) state.rise = jumps ? JUMP_SPEED : 0;
          state.rise -= GRAVITY * FRAME_SECONDS;
          const step = [x * FRAME_SECONDS, state.rise * FRAME_SECONDS, z * FRAME_SECONDS];
          const { position, grounded } = moveCharacter(level, shape, state.position, step, state.options);
          state.position = position;
          state.grounded = grounded;
          track[at++] = position[0];
          track[at++] = position[1];
          track[at++] = position[2];
          track[at++] = Number(grounded);
        }
      }
    },
    dispose() {
      level.dispose();
      shape.dispose();
    },
  };
}
