import { BroadPhase, overlappingPairs } from "carom";
import { expect, test } from "vitest";
import { seededRandom } from "../support/random.js";
import { repeat } from "../support/vectors.js";
import { bruteForce, cubeAt, holds, listOf, METHODS, SCENES, without } from "./scenes.js";

/** Feeds the same frames to every method. `check` returns the number of pairs. */
function startRun() {
  const runs = METHODS.map((method) => ({ method, phase: new BroadPhase({ method }), out: undefined }));
  let previous = [];
  return {
    check(list, label) {
      const boxes = Float64Array.from(list.flat());
      const current = bruteForce(boxes);
      const expected = Object.entries({
        current,
        began: without(current, previous),
        ended: without(previous, current),
      });
      const faults = runs.flatMap((run) => {
        run.out = run.phase.update(boxes, { out: run.out });
        return expected
          .filter(([name, pairs]) => !holds(run.out[name], pairs))
          .map(([name]) => `${run.method} ${name}`);
      });
      expect(faults, label).toEqual([]);
      previous = current;
      return current.length / 2;
    },
    end() {
      for (const { phase } of runs) phase.dispose();
    },
  };
}

test.each(Object.keys(SCENES))("every method finds the pairs that brute force does among %s", (name) => {
  const random = seededRandom(1);
  for (const count of [0, 1, 2, 13, 130, 700]) {
    const boxes = Float64Array.from(repeat(count, () => SCENES[name](random)).flat());
    const expected = bruteForce(boxes);
    if (count === 700) expect(expected.length).toBeGreaterThan(100);
    const wrong = METHODS.filter((method) => !holds(overlappingPairs(boxes, { method }), expected));
    expect(wrong, `${count} boxes`).toEqual([]);
  }
});

test.each(Object.keys(SCENES))("every method follows %s as they are added, removed, moved and teleported", (name) => {
  const random = seededRandom(2);
  const fresh = () => SCENES[name](random);
  const nudged = (box) => {
    const step = random.point(Math.min(box[3] - box[0], 1e30) / 4);
    return box.map((value, i) => value + step[i % 3]);
  };
  const edits = {
    rest: (boxes) => boxes,
    move: (boxes) => boxes.map(nudged),
    add: (boxes) => [...boxes, ...repeat(random.integer(1, 40), fresh)],
    "remove the last": (boxes) => boxes.slice(0, -random.integer(1, 40)),
    "remove one": (boxes) => boxes.toSpliced(random.integer(0, boxes.length), 1),
    "teleport some": (boxes) => boxes.map((box) => (random.integer(0, 9) ? box : fresh())),
    "teleport all": (boxes) => boxes.map(fresh),
    "swap axes": (boxes) => boxes.map(([x, y, z, X, Y, Z]) => [y, z, x, Y, Z, X]),
  };
  const run = startRun();
  let boxes = repeat(250, fresh);
  for (const edit of ["rest", ...repeat(2, () => random.shuffled(Object.keys(edits))).flat()]) {
    boxes = edits[edit](boxes);
    run.check(boxes, edit);
  }
  run.end();
});

test("every method follows a scene that changes its kind and its size from frame to frame", () => {
  const random = seededRandom(3);
  const run = startRun();
  for (let frame = 0; frame < 60; frame++) {
    const scene = random.pick(Object.values(SCENES));
    const boxes = repeat(random.pick([0, 1, 5, 40, 150, 200, 500]), () => scene(random));
    run.check(boxes, `frame ${frame}`);
  }
  run.end();
});

test("every method follows a queue whose last boxes keep jumping to its head", () => {
  const run = startRun();
  const boxes = repeat(80, () => []).map((_, i) => cubeAt([i, 0, 0], 1));
  for (let head = 80; head < 3000; head += 10) {
    for (let place = head; place < head + 10; place++) boxes[place % 80] = cubeAt([place, 0, 0], 1);
    expect(run.check(boxes, `head ${head}`)).toBe(79);
  }
  run.end();
});

test.each(METHODS)("%s lists every pair in a heap of equal boxes", (method) => {
  const boxes = repeat(400, () => cubeAt([1, 2, 3], 1)).flat();
  expect(holds(overlappingPairs(boxes, { method }), bruteForce(boxes))).toBe(true);
});

test.each(METHODS)("%s finds the 26 neighbours of each of 27,000 cubes, a floor and no outlier", (method) => {
  const side = 30;
  const boxes = new Float64Array(6 * (side ** 3 + 2));
  for (let i = 0; i < side ** 3; i++) {
    boxes.set(cubeAt([i % side, Math.floor(i / side) % side, Math.floor(i / side ** 2)], 1), 6 * i);
  }
  boxes.set([-1e60, -1e60, -1e60, 1e60, 0, 1e60, ...cubeAt([1e12, 1e12, 1e12], 1)], 6 * side ** 3);
  // Along an axis there are 3 * side - 2 ordered pairs of places at most 1 apart.
  expect(overlappingPairs(boxes, { method }).count).toBe(((3 * side - 2) ** 3 - side ** 3) / 2 + side ** 2);
});

test("boxes may come in any kind of array, which is left as it was", () => {
  const numbers = [0, 0, 0, 1, 1, 1, 5, 5, 5, 6, 6, 6, 1, 1, 1, 5, 5, 5];
  for (const type of [Array, Float32Array, Float64Array, Int32Array, Uint8Array]) {
    const boxes = type.from(numbers);
    expect(listOf(overlappingPairs(boxes))).toEqual([0, 2, 1, 2]);
    expect(Array.from(boxes)).toEqual(numbers);
  }
});
