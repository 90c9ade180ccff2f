import { moveCharacter } from "carom";
import { expect, test } from "vitest";
import { rotationAbout } from "../narrowphase/solids.js";
import { IDENTITY } from "../support/poses.js";
import { dot, subtract, unit } from "../support/vectors.js";
import { block, CHARACTERS, FORMS } from "./levels.js";

const DEGREE = Math.PI / 180;

test.each([
  [50.5, -19, 0.3, 0.75],
  [52, -19, -0.3, -0.75],
  [52, 19, -0.3, 0.75],
])("a capsule never slides back off a bank of %d° on a floor of %d°", (angle, tilt, lean, heading) => {
  const floor = block([-9, -1, -9], [9, 0, 9], rotationAbout(unit([lean, 0, 1]), tilt * DEGREE));
  const bank = block([-9, -1, -9], [0.45 / Math.sin(angle * DEGREE), 0, 9], rotationAbout([0, 0, 1], angle * DEGREE));
  const level = FORMS.mesh([floor, bank], IDENTITY);
  const [hero] = CHARACTERS.capsule;
  const way = [0.033 * Math.cos(heading), 0, 0.033 * Math.sin(heading)];
  let { position } = moveCharacter(level, hero, [-0.7, 2, 0], [0, -3, 0]);
  for (let frame = 0; frame < 100; frame++) {
    const before = position;
    ({ position } = moveCharacter(level, hero, before, way.with(1, -0.0027)));
    expect(dot(subtract(position, before), way)).toBeGreaterThan(-1e-6);
  }
});
