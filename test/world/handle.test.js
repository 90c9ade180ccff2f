import { BoxShape, CompoundShape, HalfSpaceShape, MeshShape, memoryUsage, raycast, SphereShape, World } from "carom";
import { expect, test } from "vitest";
import { cubeMesh } from "../support/meshes.js";
import { IDENTITY, scaling, translation } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { repeat } from "../support/vectors.js";
import { pairsIn } from "./scenes.js";

const ball = new SphereShape({ radius: 1 });
const refusal = (code) => expect.objectContaining({ name: "CaromError", code });

function rowOfBalls(count, spacing) {
  const world = new World();
  repeat(count, (i) => world.add(ball.at({ position: [spacing * i, 0, 0] })));
  return world;
}

test("ids count up and are never reused, and get gives the shape at its pose", () => {
  const world = rowOfBalls(3, 5);
  world.remove(0);
  expect(world.add(ball)).toBe(3);
  expect(world.ids()).toEqual(Int32Array.of(1, 2, 3));
  expect(world.get(2).shape).toBe(ball);
  expect([...world.get(2).matrix]).toEqual(translation([10, 0, 0]));
});

test("setOptions keeps the options that it is not given", () => {
  const world = new World();
  for (const group of [2, 4]) world.add(ball, { group, mask: 6, fixed: true });
  const counts = [{ mask: 4 }, { fixed: false }, { group: 1 }].map((options) => {
    world.setOptions(0, options);
    return world.detect().current.count;
  });
  expect(counts).toEqual([0, 1, 0]);
});

test("with out, frames keep their arrays, and memory is flat over 10,000 of them", () => {
  const world = rowOfBalls(4, 1);
  world.add(new BoxShape({ halfExtents: [1, 1, 1] }));
  const out = world.detect({ include: ["contacts"] });
  const arrays = () => [out.current.pairs, out.began.pairs, out.ended.pairs, ...Object.values(out.contacts)];
  const run = (frames) => {
    for (let frame = 0; frame < frames; frame++) {
      world.setPoseBatch([0], translation([-(frame % 5), 0, 0]));
      if (world.detect({ out }) !== out) throw new Error("out was not returned");
    }
  };
  run(10);
  const [kept, memory] = [arrays(), memoryUsage()];
  run(10_000);
  expect(arrays().filter((array, i) => array !== kept[i])).toEqual([]);
  expect(memoryUsage()).toEqual(memory);
});

test("an unknown or removed id, or one bad pose in a batch, changes nothing", () => {
  const world = rowOfBalls(4, 1.5);
  world.remove(3);
  world.detect();
  const far = translation([0, 50, 0]);
  const badPoses = [far.with(12, NaN), scaling(0), scaling(1, 2, 1), far.with(3, 1)];
  const calls = [
    ...[3, 4, -1, 0.5, NaN, "0", undefined].flatMap((id) => [
      () => world.remove(id),
      () => world.get(id),
      () => world.setPose(id, far),
      () => world.setOptions(id, { group: 0 }),
      () => world.ignorePair(1, id),
      () => world.setPoseBatch([1, id], [...far, ...far]),
      () => world.predict([1, id], [...far, ...far]),
    ]),
    ...badPoses.flatMap((pose) => [() => world.setPoseBatch([1, 2], [...far, ...pose]), () => world.setPose(1, pose)]),
    () => world.setOptions(1, { group: 0, fixed: "yes" }),
    () => world.add(ball, { mask: 0.5 }),
  ];
  for (const call of calls) expect(call, String(call)).toThrow(refusal("INVALID_INPUT"));
  const beyond = scaling(9e59).with(12, 9e59);
  expect(() => world.setPoseBatch([1, 2], [...far, ...beyond])).toThrow(refusal("TOO_LARGE"));
  const { current, began, ended } = world.detect();
  expect([current, began, ended].map(pairsIn)).toEqual([["0 1", "1 2"], [], []]);
  expect(world.add(ball)).toBe(4);
});

test("too many pairs are TOO_LARGE, and the World works on from its last answer", () => {
  const world = rowOfBalls(2, 1);
  world.detect();
  const crowd = repeat(8300, () => world.add(ball));
  expect(() => world.detect()).toThrow(refusal("TOO_LARGE"));
  for (const id of crowd.slice(1)) world.remove(id);
  const { current, began } = world.detect();
  expect([current, began].map(pairsIn)).toEqual([
    ["0 1", "0 2", "1 2"],
    ["0 2", "1 2"],
  ]);
});

test("two half-spaces are UNSUPPORTED only if they would be tested", () => {
  const ground = new HalfSpaceShape({ plane: [0, 1, 0, 0] });
  const world = new World();
  for (const body of [ground, new CompoundShape([ground]), ball]) world.add(body);
  for (const call of [() => world.detect(), () => world.predict([1], IDENTITY), () => world.overlapping(ground)]) {
    expect(call).toThrow(refusal("UNSUPPORTED"));
  }
  expect(world.predict([2], IDENTITY)).toHaveLength(2);
  expect([...world.overlapping(ground, { exclude: [0, 1] })]).toEqual([2]);
  world.ignorePair(0, 1);
  expect(pairsIn(world.detect().current)).toEqual(["0 2", "1 2"]);
  world.ignorePair(0, 1, false);
  for (const id of [0, 1]) world.setOptions(id, { fixed: true });
  expect(pairsIn(world.detect().current)).toEqual(["0 2", "1 2"]);
});

test("Worlds keep their shapes, and disposal in any order gives back every byte", () => {
  const random = seededRandom(1);
  const before = memoryUsage().usedBytes;
  for (let round = 0; round < 30; round++) {
    const mesh = new MeshShape(cubeMesh(-1, 1));
    const box = new BoxShape({ halfExtents: [1, 1, 1] });
    const shapes = [mesh, box, new CompoundShape([mesh, box])];
    const worlds = new Set([new World(), new World({ broadPhase: "tree" })]);
    for (const world of worlds) {
      for (const shape of [...shapes, ...shapes]) world.add(shape);
      world.ignorePair(0, 1);
      world.remove(random.integer(0, 5));
    }
    for (const handle of random.shuffled([...shapes, ...worlds])) {
      handle.dispose();
      worlds.delete(handle);
      for (const world of worlds) {
        expect(raycast(world, [0.5, 0.25, 5], [0, 0, -1]).distance).toBe(4);
        expect(world.detect({ include: ["contacts"] }).current.count).toBeGreaterThan(8);
        expect(world.predict([world.ids()[0]], IDENTITY).length).toBeGreaterThan(2);
      }
    }
    expect(memoryUsage().usedBytes).toBe(before);
  }
});

test("every use of a disposed World is DISPOSED", () => {
  const world = rowOfBalls(2, 1);
  world.dispose();
  world.dispose();
  const calls = [
    () => world.add(ball),
    () => world.remove(0),
    () => world.get(0),
    () => world.ids(),
    () => world.setPose(0, {}),
    () => world.setPoseBatch([], []),
    () => world.setOptions(0, {}),
    () => world.ignorePair(0, 1),
    () => world.overlapping(ball),
    () => world.detect(),
    () => world.predict([], []),
    () => raycast(world, [0, 0, 0], [0, 0, 1]),
  ];
  for (const call of calls) expect(call, String(call)).toThrow(refusal("DISPOSED"));
});
