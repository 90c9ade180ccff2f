// Jolt's CharacterVirtual, with its steps and its snapping, in metres.
import { FRAME_SECONDS, GRAVITY, JUMP_SPEED } from "../workloads/bots.js";
import { CHARACTER, type Walk } from "../workloads/level.js";
import type { Mesh } from "../workloads/meshes.js";
import { create, jolt, world } from "./jolt.js";
import type { Wanderers } from "./wanderers.js";
import type { CharacterController } from "./worlds.js";

function levelShape({ positions, indices }: Mesh): ReturnType<typeof create> {
  const settings = new jolt.MeshShapeSettings();
  for (let at = 0; at < positions.length; at += 3) {
    settings.mTriangleVertices.push_back(new jolt.Float3(positions[at], positions[at + 1], positions[at + 2]));
  }
  for (let at = 0; at < indices.length; at += 3) {
    settings.mIndexedTriangles.push_back(new jolt.IndexedTriangle(indices[at], indices[at + 1], indices[at + 2], 0));
  }
  return create(settings);
}

type Character = InstanceType<typeof jolt.CharacterVirtual>;

interface Level {
  addCharacter(): Character;
  /** Puts the centre of its shape there. */
  put(character: Character, centre: number[]): void;
  /** One frame at this velocity. */
  move(character: Character, x: number, y: number, z: number): void;
  dispose(): void;
}

function openLevel(mesh: Mesh): Level {
  const system = world.GetPhysicsSystem();
  const bodies = system.GetBodyInterface();
  const [place, noRotation] = [new jolt.RVec3(0, 0, 0), new jolt.Quat(0, 0, 0, 1)];
  const level = bodies.CreateBody(
    new jolt.BodyCreationSettings(levelShape(mesh), place, noRotation, jolt.EMotionType_Static, 0),
  );
  bodies.AddBody(level.GetID(), jolt.EActivation_DontActivate);
  system.OptimizeBroadPhase();
  const settings = new jolt.CharacterVirtualSettings();
  settings.mShape = new jolt.CapsuleShape(CHARACTER.halfHeight, CHARACTER.radius);
  settings.mCharacterPadding = CHARACTER.skin;
  settings.mMaxSlopeAngle = CHARACTER.maxSlope;
  const update = new jolt.ExtendedUpdateSettings();
  update.mWalkStairsStepUp.Set(0, CHARACTER.stepHeight, 0);
  update.mStickToFloorStepDown.Set(0, -CHARACTER.snapDistance, 0);
  const [gravity, velocity] = [new jolt.Vec3(0, -GRAVITY, 0), new jolt.Vec3()];
  const [layers, objects] = [new jolt.BroadPhaseLayerFilter(), new jolt.ObjectLayerFilter()];
  const [others, shapes, allocator] = [new jolt.BodyFilter(), new jolt.ShapeFilter(), world.GetTempAllocator()];
  return {
    addCharacter: () => new jolt.CharacterVirtual(settings, place, noRotation, system),
    put(character, [x, y, z]) {
      // It lifts the shape by the padding.
      place.Set(x, y - CHARACTER.skin, z);
      character.SetPosition(place);
    },
    move(character, x, y, z) {
      velocity.Set(x, y, z);
      character.SetLinearVelocity(velocity);
      character.ExtendedUpdate(FRAME_SECONDS, gravity, update, layers, objects, others, shapes, allocator);
    },
    dispose() {
      bodies.RemoveBody(level.GetID());
      bodies.DestroyBody(level.GetID());
    },
  };
}

export function characterController(mesh: Mesh): CharacterController {
  const level = openLevel(mesh);
  const character = level.addCharacter();
  function walkOne({ start, step, frames }: Walk): number[] {
    const [x, y, z] = step.map((length) => length / FRAME_SECONDS);
    level.put(character, start);
    for (let i = 0; i < frames; i++) level.move(character, x, y, z);
    const end = character.GetPosition();
    return [end.GetX(), end.GetY() + CHARACTER.skin, end.GetZ()];
  }
  return {
    name: "Jolt",
    walk: (walks) => walks.flatMap(walkOne),
    dispose() {
      jolt.destroy(character);
      level.dispose();
    },
  };
}

export function wanderers(mesh: Mesh): Wanderers {
  const level = openLevel(mesh);
  const onGround = jolt.EGroundState_OnGround;
  return {
    name: "Jolt",
    wander(bots, track) {
      // A character remembers its contacts, so each run has new ones.
      const states = bots.map(() => ({ character: level.addCharacter(), rise: 0, grounded: false }));
      for (const [i, { start }] of bots.entries()) level.put(states[i].character, start);
      for (let frame = 0, at = 0; frame < bots[0].inputs.length; frame++) {
        for (let i = 0; i < bots.length; i++) {
          const { x, z, jumps } = bots[i].inputs[frame];
          const state = states[i];
          if (state.grounded) state.rise = jumps ? JUMP_SPEED : 0;
          state.rise -= GRAVITY * FRAME_SECONDS;
          level.move(state.character, x, state.rise, z);
          const position = state.character.GetPosition();
          state.grounded = state.character.GetGroundState() === onGround;
          track[at++] = position.GetX();
          track[at++] = position.GetY() + CHARACTER.skin;
          track[at++] = position.GetZ();
          track[at++] = Number(state.grounded);
        }
      }
      for (const { character } of states) jolt.destroy(character);
    },
    dispose: level.dispose,
  };
}
