import { createServer } from "node:http";
import { build } from "esbuild";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { hasNoBrowser, ISOLATION, launchChromium } from "../support/chromium.js";
import { answerEveryQuery } from "../support/every-query.js";
import { ROOT } from "../support/node-process.js";
import { seededRandom } from "../support/random.js";

const APP = `
  import { answerEveryQuery } from "./test/support/every-query.js";
  let isShared;
  WebAssembly.Memory = class extends WebAssembly.Memory {
    constructor(settings) {
      super(settings);
      // The first memory is that of three dimensions. The plane never shares its own.
      isShared ??= settings.shared;
    }
  };
  globalThis.outcome = fetch("/input")
    .then((response) => response.arrayBuffer())
    .then((input) => ({ answers: answerEveryQuery(input), isShared }));`;

describe.skipIf(hasNoBrowser)("in Chromium", () => {
  const random = seededRandom(5);
  const input = Float64Array.from({ length: 15_000 }, () => random.between(-1, 1));
  let browser;
  let server;

  beforeAll(async () => {
    const { outputFiles } = await build({
      stdin: { contents: APP, resolveDir: ROOT },
      bundle: true,
      minify: true,
      write: false,
    });
    const files = {
      "/app.js": ["text/javascript", outputFiles[0].text],
      "/input": ["application/octet-stream", Buffer.from(input.buffer)],
    };
    server = createServer(({ url }, response) => {
      const [type, body] = files[url] ?? ["text/html", '<!doctype html><script src="/app.js"></script>'];
      response.writeHead(200, { "Content-Type": type, ...(url === "/isolated" && ISOLATION) }).end(body);
    });
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    browser = await launchChromium();
  }, 120_000);

  afterAll(async () => {
    await browser?.close();
    server?.close();
  });

  test.each([
    ["/plain", false],
    ["/isolated", true],
  ])("a page at %s, bundled with no settings, gets the same bits as Node", async (path, isShared) => {
    const page = await browser.newPage();
    await page.goto(`http://127.0.0.1:${server.address().port}${path}`);
    const answers = answerEveryQuery(input.buffer);
    expect(await page.evaluate(() => globalThis.outcome)).toEqual({ answers, isShared });
    // Each query had more to say than a miss.
    for (const [name, bits] of Object.entries(answers)) expect(new Set(bits.split(",")).size, name).toBeGreaterThan(1);
  });
});
