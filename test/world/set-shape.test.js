// `World.setShape`, in 3D and 2D, against a World that is built afresh with the same bodies.
import * as carom from "carom";
import * as flat from "carom/2d";
import { createPool } from "carom/parallel";
import { describe, expect, test } from "vitest";
import { cubeMesh } from "../support/meshes.js";
import { seededRandom } from "../support/random.js";
import { repeat } from "../support/vectors.js";
import { METHODS, pairsIn } from "./scenes.js";

const refusal = (code) => expect.objectContaining({ name: "CaromError", code });
const newGround = () => new carom.HalfSpaceShape({ plane: [0, 1, 0, 0] });

const SPACES = {
  "3D": {
    api: carom,
    axes: 3,
    methods: METHODS,
    newBall: (radius) => new carom.SphereShape({ radius }),
    newOthers() {
      const data = cubeMesh(-0.5, 0.5);
      const mesh = new carom.MeshShape(data);
      const compound = new carom.CompoundShape([
        mesh,
        new carom.SphereShape({ radius: 0.4 }).at({ position: [1, 0, 0] }),
      ]);
      return { shapes: [mesh, compound], edit: (size) => mesh.update(data.positions.map((x) => x * size)) };
    },
  },
  "2D": {
    api: flat,
    axes: 2,
    methods: ["auto", "sweep", "tree", "grid"],
    newBall: (radius) => new flat.CircleShape({ radius }),
    newOthers() {
      const map = new flat.TileMapShape({ columns: 2, rows: 2, tiles: [1, 1, 0, 1], tileSize: 0.5 });
      return { shapes: [map], edit: (size) => map.setTile(0, 1, Number(size > 1)) };
    },
  },
};

describe.each(Object.keys(SPACES))("in %s", (space) => {
  const { api, axes, methods, newBall, newOthers } = SPACES[space];
  const vector = (...values) => values.slice(0, axes);
  const newBox = (half) => new api.BoxShape({ halfExtents: vector(half, half, half) });

  test.each(methods)("a world answers as a fresh one after each change of shape, by %s", (broadPhase) => {
    const random = seededRandom(16);
    const { shapes: others, edit } = newOthers();
    const shapes = [newBall(0.3), newBall(0.9), newBox(0.5), newBox(0.5), newBox(0.2), ...others];
    const ground = axes === 3 ? newGround() : newBox(3);
    // The fixed bodies are a row of flush tiles, so that a change of one alters the seams of its neighbours.
    const bodies = repeat(20, (i) => ({
      shape: i < 6 ? shapes[2] : random.pick(shapes),
      pose: { position: i < 6 ? vector(i, 0, 0) : vector(random.between(0, 5), random.between(0.6, 2), 0.1) },
      options: { fixed: i < 6, group: random.pick([1, 2, 3]), mask: random.pick([-1, -1, 1]) },
    }));
    function build() {
      const made = new api.World({ broadPhase });
      for (const { shape, pose, options } of bodies) made.add(shape.at(pose), options);
      for (let id = 6; id < 12; id++) made.ignorePair(id, id + 1);
      return made;
    }
    const world = build();
    let before = [];
    for (let round = 0; round < 25; round++) {
      if (round % 3 === 0) edit(random.between(0.6, 1.4));
      // Few changes update the tree leaf by leaf, and many in bulk.
      for (const id of repeat(random.pick([1, 1, 2, 8]), () =>
        random.pick([0, random.integer(0, 19), random.integer(0, 19)]),
      )) {
        bodies[id].shape = id === 0 && bodies[0].shape !== ground ? ground : random.pick(shapes);
        world.setShape(id, bodies[id].shape);
        expect(world.get(id).shape).toBe(bodies[id].shape);
      }
      const fresh = build();
      const origins = repeat(6, () => vector(random.between(-9, 9), 9, 0.05));
      const ask = (target) => [
        origins.map((origin) => api.raycast(target, origin, vector(0, -1, 0), { mask: 2 })),
        target.overlapping(shapes[1].at({ position: vector(2, 1, 0) })),
      ];
      expect(ask(world)).toEqual(ask(fresh));
      const [found, expected] = [world, fresh].map((target) => target.detect({ include: ["contacts"] }));
      const now = pairsIn(expected.current);
      expect(pairsIn(found.current)).toEqual(now);
      expect(found.contacts).toEqual(expected.contacts);
      expect(pairsIn(found.began)).toEqual(now.filter((pair) => !before.includes(pair)));
      expect(pairsIn(found.ended)).toEqual(before.filter((pair) => !now.includes(pair)));
      before = now;
      fresh.dispose();
    }
  });

  test("what is refused changes nothing", () => {
    const [box, world, gone] = [newBox(1), new api.World(), newBox(1)];
    gone.dispose();
    world.add(box.at({ scale: vector(1, 2, 1) }));
    world.add(box.at({ scale: 1e60 / 100 }));
    world.detect();
    const alien = SPACES[axes === 3 ? "2D" : "3D"].newBall(1);
    for (const [id, shape] of [
      [0, newBall(1)],
      [2, box],
      [0, box.at({})],
      [0, null],
      [0, alien],
    ]) {
      expect(() => world.setShape(id, shape)).toThrow(refusal("INVALID_INPUT"));
    }
    expect(() => world.setShape(1, newBox(1000))).toThrow(refusal("TOO_LARGE"));
    expect(() => world.setShape(0, gone)).toThrow(refusal("DISPOSED"));
    expect([0, 1].map((id) => world.get(id).shape === box)).toEqual([true, true]);
    expect(api.raycast(world, vector(0, 5, 0), vector(0, -1, 0), { exclude: [1] }).distance).toBe(3);
  });

  test("the world frees the old shape, and keeps the new one alive", () => {
    const [world, old, next] = [new api.World(), newBall(1), newBall(2)];
    const id = world.add(old);
    const used = () => api.memoryUsage().usedBytes;
    old.dispose();
    const withBoth = used();
    world.setShape(id, next);
    world.setShape(id, next);
    const withOne = used();
    next.dispose();
    expect(withOne).toBeLessThan(withBoth);
    expect(used()).toBe(withOne);
    expect(api.raycast(world, vector(0, 5, 0), vector(0, -1, 0)).distance).toBe(3);
    world.remove(id);
    expect(used()).toBeLessThan(withOne);
  });
});

test("two half-spaces are refused for as long as both bodies have one", () => {
  const [world, ball] = [new carom.World(), new carom.SphereShape({ radius: 1 })];
  world.add(newGround());
  const id = world.add(ball);
  world.setShape(id, newGround());
  expect(() => world.detect()).toThrow(refusal("UNSUPPORTED"));
  world.setShape(id, ball);
  expect(world.detect().current.count).toBe(1);
});

test("a pool's job sees the shape that was there at its call", async () => {
  const pool = await createPool({ threads: 1 });
  const [world, mesh] = [new carom.World(), new carom.MeshShape(cubeMesh(-0.5, 0.5))];
  const id = world.add(mesh);
  mesh.dispose();
  const ray = [0.1, 9, 0.2, 0, -1, 0];
  const expected = carom.raycastBatch(world, ray).distance;
  const first = pool.raycastBatch(world, ray);
  world.setShape(id, new carom.BoxShape({ halfExtents: [4, 4, 4] }));
  const results = await Promise.all([first, pool.raycastBatch(world, ray)]);
  pool.dispose();
  expect(results.map(({ distance }) => distance[0])).toEqual([expected[0], 5]);
});
