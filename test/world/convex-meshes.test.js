// A World accepts hits of nearly convex meshes by their inner hulls. `intersects`, which has none, is the oracle.
import { BoxShape, CapsuleShape, intersects, MeshShape, World } from "carom";
import { expect, test } from "vitest";
import { expectBothOutcomes } from "../support/expectations.js";
import { baked, cubeMesh, joined, mapVertices, sphereMesh } from "../support/meshes.js";
import { compose, randomRigid, scaling, shifted } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { add, repeat, times } from "../support/vectors.js";

const ball = sphereMesh(2);
const open = { ...ball, indices: ball.indices.slice(24) };
const MESHES = {
  ball: () => ball,
  cube: () => cubeMesh(-0.8, 0.8),
  "dented ball": (random) => mapVertices(ball, (point) => times(point, random.between(0.98, 1))),
  "ball with a hole": () => open,
  "hollow ball": () => joined(ball, baked(ball, scaling(-0.9))),
  "ball that is off its origin": () => mapVertices(ball, (point) => add(point, [0.3, 0.2, 0])),
};

test.each(Object.keys(MESHES))("a %s is a surface to bodies inside it, across it and round it", (name) => {
  const random = seededRandom(name.length);
  const mesh = new MeshShape(MESHES[name](random));
  const others = [
    mesh,
    new BoxShape({ halfExtents: [1, 0.1, 0.6] }),
    new CapsuleShape({ radius: 0.3, halfHeight: 0.6 }),
  ];
  for (const other of others) {
    for (const [unit, far] of [
      [1, 0],
      [1e-5, 0],
      [1, 1e11],
    ]) {
      const place = shifted(scaling(unit), [far, 0, 0]);
      const own = compose(place, compose(randomRigid(random, 0), scaling(1, 1.2, -0.9)));
      const poses = repeat(170, () => {
        const size = random.pick([0.05, 0.3, 0.8, 1, 1.5, 4]);
        return compose(place, compose(randomRigid(random, random.pick([0.1, 0.8, 1.6])), scaling(size)));
      });
      const world = new World();
      const ids = [world.add(mesh), world.add(other)];
      const expected = poses.map((pose) => intersects(mesh.at(own), other.at(pose)));
      const hits = world.intersectsBatch(
        ids,
        poses.flatMap((pose) => [...own, ...pose]),
      );
      expect([...hits].map(Boolean)).toEqual(expected);
      expectBothOutcomes(expected);
      const detected = poses.slice(0, 20).map((pose) => {
        world.setPoseBatch(ids, [...own, ...pose]);
        return world.detect().current.count > 0;
      });
      expect(detected).toEqual(expected.slice(0, 20));
      world.dispose();
    }
  }
});
