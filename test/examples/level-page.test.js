import { expect, test } from "vitest";
import { hasNoBrowser, openDemo } from "../support/gallery.js";

test.skipIf(hasNoBrowser)("the level's page answers to keys, clicks and its switch", async () => {
  const { page, figure, untilFigure } = await openDemo("level", { width: 160, height: 240 });
  const press = (text) => page.getByText(text, { exact: true }).dispatchEvent("click");
  await press("Fire at the bricks");
  await untilFigure("Voxels dug", /^[1-9]/);

  await page.keyboard.down("KeyW");
  await untilFigure("Height", /^(0\.[2-9]|[12])/);
  await page.keyboard.up("KeyW");

  await page.mouse.click(80, 72);
  await press("Fire at the wall");
  await press("Drive");
  await untilFigure("Car", /stopped/);
  await untilFigure("Bullets stopped", /^3$/);
  expect(await figure("Bullets through")).toBe("0");

  await press("Continuous test");
  await press("Drive");
  await untilFigure("Car", /went through/);
  expect(await figure("Step")).toMatch(/^\d+\.\d+ ms$/);
});
