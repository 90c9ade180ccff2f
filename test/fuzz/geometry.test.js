// Good arguments that once led to a hang, a NaN or answers that disagreed.
import * as carom from "carom";
import { expect, test } from "vitest";

test("round shapes that all but coincide are told apart without a walk over their sides", () => {
  const capsule = new carom.CapsuleShape({ radius: 1, halfHeight: 1e-10 });
  const relationAt = (x) => carom.clash(capsule, capsule.at({ position: [x, 0, 0] }), { tolerance: 1e-12 }).relation;
  expect([3e-10, -3e-10, 1e-13].map(relationAt)).toEqual(["crossing", "crossing", "same"]);
});
