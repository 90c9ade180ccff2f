import { expect, test } from "vitest";
import { hasNoBrowser, openDemo } from "../support/gallery.js";

/** The highest and the rightmost pixel at which the cursor offers to grab. */
function findBodies() {
  const canvas = document.querySelector("canvas");
  const { left, top, right, bottom } = canvas.getBoundingClientRect();
  const spots = [];
  for (let clientY = top; clientY < bottom; clientY += 4) {
    for (let clientX = left; clientX < right; clientX += 4) {
      canvas.dispatchEvent(new PointerEvent("pointermove", { clientX, clientY }));
      if (canvas.style.cursor === "grab") spots.push([clientX, clientY]);
    }
  }
  return { doll: spots[0], vase: spots.reduce((best, spot) => (spot[0] > best[0] ? spot : best)) };
}

test.skipIf(hasNoBrowser)("the page throws the doll, drags it, and pushes the vase", async () => {
  const { page, frames, figure, untilFigure } = await openDemo("rag-doll", { width: 300, height: 520 });
  const HIPS = "Hips above the floor";
  const setSpeed = (value) =>
    page.getByLabel("Speed").evaluate((slider, value) => Object.assign(slider, { value }), value);
  const press = (name) => page.getByRole("button", { name }).dispatchEvent("click");
  await untilFigure(HIPS, /^2\./);
  expect(await figure("Detection, a step")).toMatch(/^\d+\.\d+ ms$/);
  expect(await figure("Vase off its spot")).toMatch(/^0\.0/);

  await setSpeed(0);
  await press("Throw again");
  await untilFigure(HIPS, /^3\.3/);
  const { doll, vase } = await page.evaluate(findBodies);
  await page.mouse.click(...vase);
  await page.mouse.move(...doll);
  await page.mouse.down();
  await page.mouse.move(doll[0], doll[1] - 40);
  await setSpeed(1);
  // Left alone, the doll only falls.
  await untilFigure(HIPS, /^(3\.[5-9]|4\.)/);
  await untilFigure("Vase off its spot", /^\d{3}/);
  await page.mouse.up();

  await setSpeed(0);
  await press("Put the vase back");
  await frames(1);
  expect(await figure("Vase off its spot")).toBe("10.000 mm");
});
