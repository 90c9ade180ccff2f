import { BroadPhase, CaromError, memoryUsage, overlappingPairs } from "carom";
import { expect, test } from "vitest";
import { seededRandom } from "../support/random.js";
import { repeat } from "../support/vectors.js";
import { cubeAt, listOf, METHODS, SCENES } from "./scenes.js";

const rowAt = (...places) => places.flatMap((x) => cubeAt([x, 0, 0], 1));
const ROW = rowAt(0, 1, 5);
const emptyList = () => ({ count: 0, pairs: new Int32Array(0) });
const emptyChanges = () => ({ current: emptyList(), began: emptyList(), ended: emptyList() });
const refusal = (code, words) => expect.objectContaining({ code, message: expect.stringMatching(words) });

/** The job is refused, and the broad phase, its last result and the memory are as they were. */
function expectNoTrace(method, job, code, words) {
  const phase = new BroadPhase({ method });
  const out = phase.update(ROW);
  const before = { out: structuredClone(out), bytes: memoryUsage().usedBytes };
  expect(() => job(phase, out)).toThrow(refusal(code, words));
  expect({ out, bytes: memoryUsage().usedBytes }).toEqual(before);
  expect(Object.values(phase.update(rowAt(0, 4, 5))).map(listOf)).toEqual([
    [1, 2],
    [1, 2],
    [0, 1],
  ]);
  phase.dispose();
}

// biome-ignore format: a case a line
test.each([
  ["no array", undefined, "INVALID_INPUT", /boxes must be an array/],
  ["half a box", [0, 0, 0], "INVALID_INPUT", /multiple of 6/],
  ["a string", ROW.with(7, "0"), "INVALID_INPUT", /boxes\[7\]/],
  ["a NaN in f32", Float32Array.from(ROW.with(17, NaN)), "INVALID_INPUT", /boxes\[17\], in box 2,.* NaN/],
  ["too many boxes", { length: 6 * (2 ** 22 + 1) }, "TOO_LARGE", /4194305 boxes, but the limit is 4194304/],
])("boxes with %s are refused, and change nothing", (_, boxes, code, words) => {
  expectNoTrace("auto", (phase, out) => phase.update(boxes, { out }), code, words);
  expect(() => overlappingPairs(boxes)).toThrow(CaromError);
});

test.each([6, 7, 8, 9, 10, 11])("a bad number at place %d is refused with the id of its box", (place) => {
  const updateWith = (value) => (phase, out) => phase.update(ROW.with(place, value), { out });
  const outwards = place < 9 ? -1 : 1;
  for (const value of [NaN, Infinity, -Infinity]) {
    expectNoTrace("auto", updateWith(value), "INVALID_INPUT", `boxes\\[${place}\\], in box 1, must be a finite`);
  }
  expectNoTrace("auto", updateWith(outwards * 2e60), "TOO_LARGE", `boxes\\[${place}\\], in box 1,`);
  expectNoTrace("auto", updateWith(-outwards * 9), "INVALID_INPUT", `box 1 has its min above.*boxes\\[${place}\\]`);
});

const shared = new Int32Array(8);
// biome-ignore format: a case a line
test.each([
  ["is a number", 3, /out must be an earlier result/],
  ["lacks a list", { ...emptyChanges(), ended: undefined }, /out.ended must be/],
  ["has a plain array", { ...emptyChanges(), began: { count: 0, pairs: [] } }, /out.began.pairs must be an Int32Array/],
  ["has a frozen list", { ...emptyChanges(), ended: Object.freeze(emptyList()) }, /out.ended must be/],
  ["has one list twice", ((list) => ({ current: list, began: list, ended: emptyList() }))(emptyList()), /of their own/],
  ["has arrays that overlap", { current: emptyList(), began: { pairs: shared }, ended: { pairs: shared.subarray(4) } }, /of their own/],
])("an out that %s is refused, and changes nothing", (_, out, words) => {
  expectNoTrace("auto", (phase) => phase.update(rowAt(0, 9, 5), { out }), "INVALID_INPUT", words);
});

test("an unknown method is refused", () => {
  expect(() => new BroadPhase({ method: "quick" })).toThrow(refusal("INVALID_INPUT", /method must be one of/));
  expect(() => overlappingPairs(ROW, { method: 1 })).toThrow(refusal("INVALID_INPUT", /method must be one of/));
});

test.each(METHODS)("%s refuses a billion pairs, and is left as it was", (method) => {
  const heap = new Float64Array(6 * 45_000);
  expectNoTrace(method, (phase, out) => phase.update(heap, { out }), "TOO_LARGE", /more than 33554432 pairs/);
});

test("out is filled again, and grows only when it must", () => {
  const out = emptyList();
  expect(overlappingPairs(rowAt(0, 1, 2), { out })).toBe(out);
  const { pairs } = out;
  expect(listOf(out)).toEqual([0, 1, 1, 2]);
  expect(listOf(overlappingPairs(rowAt(0, 5, 1), { out }))).toEqual([0, 2]);
  expect(out.pairs).toBe(pairs);
});

test.each(METHODS)("with out, %s keeps its arrays and its memory over 10,000 frames", (method) => {
  const random = seededRandom(4);
  const start = memoryUsage().usedBytes;
  const count = method === "auto" ? 130 : 30;
  const frames = repeat(10, () => Float64Array.from(repeat(count, () => SCENES["long rods"](random)).flat()));
  const phase = new BroadPhase({ method });
  const out = emptyChanges();
  const run = (length) => {
    for (let frame = 0; frame < length; frame++) phase.update(frames[Math.floor(frame / 3) % 10], { out });
    return { memory: memoryUsage(), arrays: Object.values(out).map(({ pairs }) => pairs) };
  };
  const [warm, last] = [run(60), run(10_000)];
  expect(last.memory).toEqual(warm.memory);
  expect(last.arrays.map((array, i) => array === warm.arrays[i] && array.length > 0)).toEqual([true, true, true]);
  phase.dispose();
  expect(memoryUsage().usedBytes).toBe(start);
});

test("a broad phase gives memory back when most of its boxes go", () => {
  const phase = new BroadPhase();
  const start = memoryUsage().usedBytes;
  phase.update(rowAt(...Array(5000).keys()));
  expect(memoryUsage().usedBytes).toBeGreaterThan(start + 5e5);
  expect(phase.update(ROW).ended.count).toBe(4998);
  expect(memoryUsage().usedBytes).toBeLessThan(start + 2e4);
  phase.dispose();
});

test("a disposed broad phase throws, even if a getter disposes of it during the call", () => {
  const phase = new BroadPhase();
  const boxes = Object.defineProperty([...ROW], 0, { get: () => phase.dispose() ?? 0 });
  expect(() => phase.update(boxes)).toThrow(refusal("DISPOSED", /broad phase/));
  expect(() => phase.update(ROW)).toThrow(refusal("DISPOSED", /broad phase/));
});
