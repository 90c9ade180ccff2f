import { CapsuleShape, type Vec3 } from "carom";
import { Quaternion, Vector3 } from "three";
import { RigidBody } from "./body.js";
import { Joint, type Limits, type Range } from "./joints.js";
import type { Solver } from "./solver.js";

export interface Limb {
  name: string;
  body: RigidBody;
  shape: CapsuleShape;
  /** Where it is while the doll stands at the origin, facing +z. */
  standing: { position: Vector3; quaternion: Quaternion };
}

const LOCKED: Range = [0, 0];
const within = (angle: number): Range => [-angle, angle];

/** Fourteen capsules and their joints, in metres, kilograms and radians. */
export function buildDoll(solver: Solver): { limbs: Limb[]; joints: Joint[] } {
  const limbs: Limb[] = [];
  const joints: Joint[] = [];

  function capsule(name: string, from: Vec3, to: Vec3, radius: number, mass: number): RigidBody {
    const core = new Vector3(...to).sub(new Vector3(...from));
    const shape = new CapsuleShape({ radius, halfHeight: core.length() / 2 });
    const position = new Vector3(...from).addScaledVector(core, 0.5);
    const quaternion = new Quaternion().setFromUnitVectors(new Vector3(0, 1, 0), core.normalize());
    const body = new RigidBody(shape, mass);
    body.place(position, quaternion);
    solver.add(body);
    limbs.push({ name, body, shape, standing: { position, quaternion } });
    return body;
  }

  function join(child: RigidBody, parent: RigidBody, anchor: Vec3, limits: Limits, friction: number): void {
    const joint = new Joint(child, parent, new Vector3(...anchor), limits, friction);
    joints.push(joint);
    solver.constraints.add(joint);
    // Limbs that share a joint always overlap there.
    solver.world.ignorePair(solver.bodies.indexOf(child), solver.bodies.indexOf(parent));
  }

  const pelvis = capsule("pelvis", [-0.06, 0.98, 0], [0.06, 0.98, 0], 0.11, 9);
  const belly = capsule("belly", [-0.035, 1.14, 0], [0.035, 1.14, 0], 0.105, 7);
  const chest = capsule("chest", [-0.06, 1.32, 0], [0.06, 1.32, 0], 0.13, 11);
  const head = capsule("head", [0, 1.57, 0.01], [0, 1.62, 0.01], 0.1, 4);
  const spine: Limits = [[-0.25, 0.55], within(0.3), within(0.25)];
  join(belly, pelvis, [0, 1.06, 0], spine, 2);
  join(chest, belly, [0, 1.22, 0], spine, 2);
  join(head, chest, [0, 1.46, 0.01], [[-0.6, 0.7], within(1), within(0.5)], 1);

  for (const side of [1, -1]) {
    const at = (x: number, y: number, z = 0): Vec3 => [side * x, y, z];
    const sideways = (out: number, inward: number): Range => (side > 0 ? [-out, inward] : [-inward, out]);
    const name = side > 0 ? "left" : "right";
    const thigh = capsule(`${name} thigh`, at(0.095, 0.86), at(0.095, 0.55), 0.075, 6);
    const shin = capsule(`${name} shin`, at(0.095, 0.47), at(0.095, 0.13), 0.058, 4);
    const foot = capsule(`${name} foot`, at(0.095, 0.05), at(0.095, 0.05, 0.14), 0.05, 1.5);
    const arm = capsule(`${name} arm`, at(0.22, 1.37), at(0.38, 1.21), 0.055, 2.5);
    const forearm = capsule(`${name} forearm`, at(0.42, 1.17), at(0.63, 0.96), 0.046, 2);
    join(thigh, pelvis, at(0.095, 0.92), [[-1.8, 0.35], within(0.5), sideways(0.7, 0.3)], 1.5);
    join(shin, thigh, at(0.095, 0.51), [[0, 2.3], LOCKED, LOCKED], 1);
    join(foot, shin, at(0.095, 0.05), [[-0.35, 0.7], within(0.2), within(0.2)], 0.5);
    join(arm, chest, at(0.2, 1.39), [[-2.4, 0.7], within(0.9), sideways(1, 0.7)], 0.6);
    join(forearm, arm, at(0.4, 1.19), [[-2.3, 0], LOCKED, LOCKED], 0.4);
  }
  return { limbs, joints };
}
