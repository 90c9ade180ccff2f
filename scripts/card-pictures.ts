// Turns screenshots of the demos, 1200 by 750, into small pictures for the gallery's cards. Chromium encodes them.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DEMOS } from "../examples/gallery/demos.js";
import { launchChromium } from "../test/support/chromium.js";
import { PICTURES } from "./build-gallery.js";

const MOST_BYTES = 20_000;

/** Runs in the page. It keeps the middle of the stage, and leaves out the panel. */
async function shrink([png, quality]: readonly [string, number]): Promise<string> {
  const image = Object.assign(new Image(), { src: `data:image/png;base64,${png}` });
  await image.decode();
  const canvas = Object.assign(document.createElement("canvas"), { width: 560, height: 350 });
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  const width = image.width * (920 / 1200);
  const height = (width * canvas.height) / canvas.width;
  pen.imageSmoothingQuality = "high";
  pen.drawImage(image, 0, (image.height - height) / 2, width, height, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL("image/webp", quality).split(",")[1];
}

export async function makeCardPictures(folder: string): Promise<void> {
  const names = DEMOS.map(({ name }) => name).filter((name) => existsSync(join(folder, `${name}.png`)));
  if (names.length === 0) throw new Error(`${folder} has no screenshot named after a demo, such as billiards.png`);
  mkdirSync(PICTURES, { recursive: true });
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    for (const name of names) {
      const png = readFileSync(join(folder, `${name}.png`), "base64");
      let picture: Buffer;
      let percent = 90;
      do {
        picture = Buffer.from(await page.evaluate(shrink, [png, percent / 100] as const), "base64");
        percent -= 10;
      } while (picture.length > MOST_BYTES && percent >= 0);
      writeFileSync(join(PICTURES, `${name}.webp`), picture);
    }
  } finally {
    await browser.close();
  }
}
