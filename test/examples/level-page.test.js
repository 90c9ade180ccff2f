import { expect, test } from "vitest";
import { hasNoBrowser, openDemo } from "../support/gallery.js";

test.skipIf(hasNoBrowser)("the level's page answers to keys, clicks and its switch", async () => {
  const { page, figure, untilFigure } = await openDemo("level", { width: 160, height: 240 });
  const press = (text) => page.getByText(text, { exact: true }).dispatchEvent("click");
  await press("Fire at the bricks");
  await untilFigure("Voxels dug", /^[1-9]/);

  const slider = page.getByLabel("Car speed");
  await slider.focus();
  await page.keyboard.press("End");
  await page.keyboard.press("ArrowLeft");
  expect(await slider.inputValue()).toBe("600");
  await slider.fill("360");
  await page.keyboard.down("ArrowUp");
  await untilFigure("Height", /^(0\.[2-9]|[12])/);
  await page.keyboard.up("ArrowUp");
  expect(await slider.inputValue()).toBe("360");

  await page.mouse.click(80, 72);
  await press("Fire at the wall");
  await press("Drive");
  await untilFigure("Car", /stopped/);
  await untilFigure("Bullets stopped", /^3$/);
  expect(await figure("Bullets through")).toBe("0");

  // After a click on the switch's label, the space bar jumps and leaves the switch alone.
  await page.getByText("Continuous test", { exact: true }).click({ position: { x: 5, y: 5 }, force: true });
  await page.keyboard.press("Space");
  expect(await page.getByRole("switch").isChecked()).toBe(false);
  await press("Drive");
  await untilFigure("Car", /went through/);
  expect(await figure("Step")).toMatch(/^\d+\.\d+ ms$/);
});
