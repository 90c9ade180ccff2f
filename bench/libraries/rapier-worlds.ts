// Rapier's whole pipeline, for the rows on many bodies.
import {
  ActiveCollisionTypes,
  ColliderDesc,
  init,
  Ray,
  RigidBodyDesc,
  VectorOps,
  World,
} from "@dimforge/rapier3d-simd-compat";
import type { Mesh } from "../workloads/meshes.js";
import type { Pose } from "../workloads/poses.js";
import { eachRay } from "./library.js";
import type { BoxWorld, InstanceWorld } from "./worlds.js";

/** Its margins are absolute, and made for bodies about a unit across. */
const SCALE = 100;

await init();

export function boxWorld(boxes: Float64Array): BoxWorld {
  const world = new World(VectorOps.zeros());
  const centre = VectorOps.zeros();
  const centreOf = (id: number): typeof centre => {
    centre.x = (SCALE * (boxes[6 * id] + boxes[6 * id + 3])) / 2;
    centre.y = (SCALE * (boxes[6 * id + 1] + boxes[6 * id + 4])) / 2;
    centre.z = (SCALE * (boxes[6 * id + 2] + boxes[6 * id + 5])) / 2;
    return centre;
  };
  const bodies = Array.from({ length: boxes.length / 6 }, (_, id) => {
    const [x, y, z] = [0, 1, 2].map((k) => (SCALE * (boxes[6 * id + 3 + k] - boxes[6 * id + k])) / 2);
    const body = world.createRigidBody(RigidBodyDesc.kinematicPositionBased().setUserData(id));
    body.setTranslation(centreOf(id), true);
    world.createCollider(ColliderDesc.cuboid(x, y, z).setActiveCollisionTypes(ActiveCollisionTypes.ALL), body);
    return body;
  });
  world.step();
  return {
    name: "Rapier",
    frame(moves) {
      for (let id = 0; moves && id < bodies.length; id++) bodies[id].setTranslation(centreOf(id), true);
      world.step();
    },
    pairs() {
      const pairs: number[] = [];
      bodies.forEach((body, id) => {
        world.contactPairsWith(body.collider(0), (other) => {
          const otherId = other.parent()?.userData as number;
          let touches = false;
          world.contactPair(body.collider(0), other, (manifold) => {
            for (let i = 0; i < manifold.numContacts(); i++) touches ||= manifold.contactDist(i) <= 0;
          });
          if (touches && id < otherId) pairs.push(id, otherId);
        });
      });
      return pairs;
    },
    dispose: () => world.free(),
  };
}

/** Its JavaScript interface builds the mesh anew for each collider. */
export function instanceWorld({ positions, indices }: Mesh, poses: Pose[]): InstanceWorld {
  const world = new World(VectorOps.zeros());
  for (const { translation, rotation } of poses) {
    const [x, y, z, w] = rotation;
    const description = ColliderDesc.trimesh(new Float32Array(positions), indices);
    world.createCollider(description.setTranslation(...translation).setRotation({ x, y, z, w }));
  }
  world.step();
  const ray = new Ray(VectorOps.zeros(), VectorOps.zeros());
  return {
    name: "Rapier",
    cast: (rays) =>
      eachRay(rays, (at) => {
        ray.origin = { x: rays[at], y: rays[at + 1], z: rays[at + 2] };
        ray.dir = { x: rays[at + 3], y: rays[at + 4], z: rays[at + 5] };
        return world.castRay(ray, Number.MAX_SAFE_INTEGER, false)?.timeOfImpact ?? Infinity;
      }),
    dispose: () => world.free(),
  };
}
