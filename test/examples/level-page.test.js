import { expect, test } from "vitest";
import { hasNoBrowser, openDemo } from "../support/gallery.js";

test.skipIf(hasNoBrowser)("the level's page answers to keys, clicks and its switch", async () => {
  const { page, figure, untilFigure } = await openDemo("level", { width: 160, height: 240 });
  const press = (text) => page.getByText(text, { exact: true }).dispatchEvent("click");
  await page.keyboard.down("Space");
  await untilFigure("Height", /^(0\.[1-9]|1)/);
  await page.keyboard.up("Space");

  await page.mouse.click(80, 70);
  await press("Fire at the wall");
  await press("Drive");
  await untilFigure("Car", /stopped/);
  await untilFigure("Bullets stopped", /^2$/);
  expect(await figure("Bullets through the wall")).toBe("0");

  await press("Continuous test");
  await press("Drive");
  await untilFigure("Car", /went through/);
  expect(await figure("Step")).toMatch(/^\d+\.\d+ ms$/);
});
