import { clash, MeshShape, timeOfClash } from "carom";
import { expect, test } from "vitest";
import { soupOf } from "../support/meshes.js";
import { chunks, repeat } from "../support/vectors.js";

test("a slide that needs too many checks is undecided, at a place that it reaches", () => {
  // The corner of a notch rides on the rims of a row of teeth. No plane supports it there, so each tooth takes checks.
  const soup = (numbers) => new MeshShape(soupOf(chunks(chunks(numbers, 3), 3)));
  const notched = soup([0, 0, 0, 0, 0.1, 1, 0, -0.1, 1, 0, 0, 0, 0, 0, -1, 0, -1, -1]);
  const teeth = soup(repeat(1000, (i) => [i, 0, 0, i + 1, 0, 0, i, 1, 0]).flat());
  const slide = (x) => notched.moving({}, { position: [x, 0, 0] });
  const options = { tolerance: 1e-9 };
  expect(timeOfClash(slide(5), teeth, options)).toBeNull();
  const { status, time, point } = timeOfClash(slide(1000), teeth, options);
  expect(status).toBe("undecided");
  expect(1000 * time).toBeGreaterThan(100);
  expect(Math.hypot(point[0] - 1000 * time, point[1], point[2])).toBeLessThan(1e-8);
  expect(clash(slide(1000).at(time), teeth, options).relation).toBe("touching");
});
