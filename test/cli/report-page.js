// Reads the HTML report as a user sees it, through Playwright.
import { pathToFileURL } from "node:url";

/** One tab, which records what goes wrong and what is fetched. */
export async function reportTab(browser) {
  const page = await browser.newPage({ viewport: { width: 800, height: 600 }, reducedMotion: "reduce" });
  const [complaints, requests] = [[], []];
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
  page.on("request", (request) => requests.push(request.url()));
  const texts = (selector) => page.locator(selector).allTextContents();
  const click = (selector) => page.dispatchEvent(selector, "click");
  return {
    page,
    complaints,
    requests,
    texts,
    click,
    open: (path) => page.goto(pathToFileURL(path).href),
    sortBy: (title) => click(`#heads button:text-is("${title}")`),
    toggle: (kind) => click(`label:has-text("${kind}") input`),
    count: () => page.textContent("#count"),
    /** The names in the details. */
    chosen: () => texts("#parts bdi"),
    async press(...keys) {
      for (const key of keys) await page.keyboard.press(key);
    },
    /** "C1 + B1" for a pair, and "title: 2 pairs" for a group. */
    rows: () =>
      page.$$eval("#rows > *", (rows) =>
        rows.map((row) => {
          const names = [...row.querySelectorAll(".name")].map((name) => name.textContent).join(" + ");
          const total = row.querySelector(".total")?.textContent;
          return total ? `${names || row.querySelector(".title").textContent}: ${total}` : names;
        }),
      ),
    /** Nothing lies over the middle of the element, and it is not scrolled away. */
    isInSight: (selector) =>
      page.$eval(selector, (element) => {
        const { x, y, width, height } = element.getBoundingClientRect();
        return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
      }),
    /** For the two parts, the white box and the dots: the mean place of their pixels and their share, from 0 to 1. */
    async colours() {
      await page.waitForSelector("canvas[aria-busy=false]");
      return page.evaluate(async () => {
        // A WebGL canvas can be read only in the frame that drew it. Two clicks ask for a frame, and change nothing.
        for (const _ of [0, 1]) document.querySelector("#others").click();
        await new Promise(requestAnimationFrame);
        const canvas = document.querySelector("canvas");
        const { width, height } = canvas;
        const pen = new OffscreenCanvas(width, height).getContext("2d");
        pen.drawImage(canvas, 0, 0);
        const { data } = pen.getImageData(0, 0, width, height);
        const dotColours = [
          [255, 84, 112],
          [217, 197, 138],
        ];
        const where = (isOfColour) => {
          let [x, y, count] = [0, 0, 0];
          for (let i = 0; i < width * height; i++) {
            if (data[4 * i + 3] < 90 || !isOfColour(data[4 * i], data[4 * i + 1], data[4 * i + 2])) continue;
            x += i % width;
            y += i / width;
            count++;
          }
          return { x: x / count / width, y: y / count / height, share: count / (width * height) };
        };
        return {
          orange: where((red, green, blue) => red - blue > 70 && green > blue),
          blue: where((red, _, blue) => blue - red > 70),
          white: where((red, green, blue) => Math.min(red, green, blue) > 215),
          dots: where((...rgb) =>
            dotColours.some((colour) => colour.every((value, i) => Math.abs(value - rgb[i]) < 20)),
          ),
        };
      });
    },
  };
}
