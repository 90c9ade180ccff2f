import { expect, test } from "vitest";
import { Episode } from "./episode.js";
import { Journal } from "./journal.js";
import { fuzz } from "./watchdog.js";

test("a short seeded run finds no fault", async () => {
  const { faults, calls, episodes } = await fuzz({ seed: 1, episodes: 100 });
  expect(faults).toEqual([]);
  expect(episodes).toBe(100);
  expect(calls).toBeGreaterThan(3000);
});

test.each([
  ["(() => null.x)", /^TypeError/],
  ["(() => ({ depth: NaN }))", /gave NaN in depth$/],
  ["(() => ({ normal: [0, 0, 0] }))", /no unit vector$/],
  ["((list) => list.pop())", /changed its arguments$/],
])("%s counts as a fault", (callee, kind) => {
  const episode = new Episode(1, new Journal());
  expect(() => episode.confirm(callee, [1, 2])).toThrow(expect.objectContaining({ kind: expect.stringMatching(kind) }));
});
