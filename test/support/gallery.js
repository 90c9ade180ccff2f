// Opens the demos in Chromium. The test files of one process share a build, a server and a browser.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { buildGallery, serveGallery } from "../../scripts/build-gallery.ts";
import { launchChromium } from "./chromium.js";

export { hasNoBrowser } from "./chromium.js";

async function start() {
  const folder = mkdtempSync(join(tmpdir(), "carom-gallery-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  const [browser] = await Promise.all([launchChromium(), buildGallery(folder)]);
  // Below the root, where an absolute address would break.
  const { address } = await serveGallery(folder, 0, "/some/path/");
  return { browser, address };
}

/**
 * Runs in the page. No test reads a pixel, and software WebGL is slow, so only the first frame is rasterised. The
 * later ones make the same calls and compile the same shaders.
 */
function rasteriseOneFrame() {
  const { getContext } = HTMLCanvasElement.prototype;
  HTMLCanvasElement.prototype.getContext = function (...args) {
    const context = getContext.apply(this, args);
    if (context instanceof WebGL2RenderingContext) {
      const observer = new MutationObserver(() => context.enable(context.RASTERIZER_DISCARD));
      observer.observe(document.body, { attributeFilter: ["data-frames"] });
    }
    return context;
  };
}

let started;

/** A blank page, which the caller must close, and the gallery's address. */
export async function newPage(viewport) {
  started ??= start();
  const { browser, address } = await started;
  return { page: await browser.newPage({ viewport }), address };
}

/** Call it inside a test. The page closes when the test ends, and the test fails if the page reported an error. */
export async function openDemo(name, viewport = { width: 660, height: 400 }) {
  const { page, address } = await newPage(viewport);
  const errors = [];
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  onTestFinished(async () => {
    await page.close();
    expect(errors).toEqual([]);
  });
  const thrown = new Promise((_, reject) =>
    page.on("pageerror", (error) => {
      errors.push(error.message);
      reject(error);
    }),
  );
  thrown.catch(() => {});
  const until = (condition, argument) =>
    Promise.race([thrown, page.waitForFunction(condition, argument, { timeout: 90_000 })]);
  const frames = async (count) => {
    const now = await page.evaluate(() => Number(document.body.dataset.frames ?? 0));
    await until((goal) => Number(document.body.dataset.frames) >= goal, now + count);
  };
  await page.addInitScript(rasteriseOneFrame);
  await page.goto(`${address}${name}.html`);
  if (name !== "index") await frames(1);
  return {
    page,
    /** Waits until so many more frames are drawn. */
    frames,
    /** The text of one of the panel's figures. */
    figure: (label) => page.locator(`[data-figure="${label}"]`).textContent(),
    /** Waits until a figure matches a regular expression. */
    untilFigure: (label, pattern) =>
      until(
        ([label, pattern]) => pattern.test(document.querySelector(`[data-figure="${label}"]`)?.textContent ?? ""),
        [label, pattern],
      ),
  };
}
