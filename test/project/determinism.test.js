import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import * as carom3d from "carom";
import * as carom2d from "carom/2d";
import { build } from "esbuild";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { hasNoBrowser, ISOLATION, launchChromium } from "../support/chromium.js";
import { answerOf, everyQuery, hashEveryQuery, oneThread } from "../support/every-query.js";
import { hasNoFirefox, openInFirefox } from "../support/firefox.js";
import { ROOT } from "../support/node-process.js";
import { watched } from "../support/watch.js";

const THREADS = [1, 2, 3, 8];
/** These answer no question about geometry, or cannot be constructed. */
const NO_QUERY = /\.(init|memoryUsage|CaromError|Shape|Placed|Motion|Deformation|dispose|constructor)\b/;

const APP = `
  import { hashEveryQuery } from "./test/support/every-query.js";
  let isShared;
  WebAssembly.Memory = class extends WebAssembly.Memory {
    constructor(settings) {
      super(settings);
      // Only the memory of the 3D kernels is ever shared.
      isShared ||= settings.shared;
    }
  };
  async function run() {
    const hashes = [];
    for (const threads of location.search.slice(1).split(",")) hashes.push(await hashEveryQuery(Number(threads)));
    return { hashes, isShared };
  }
  run()
    .catch((error) => ({ error: error + " " + error.stack }))
    .then((outcome) => fetch("/outcome", { method: "POST", body: JSON.stringify(outcome) }));`;

let expected;
beforeAll(async () => {
  expected = await hashEveryQuery();
});

/** The names of a class's static methods, and its instances' methods with the prototype that has each. */
function membersOf(type) {
  const methodsOf = (holder) =>
    Object.entries(Object.getOwnPropertyDescriptors(holder))
      .filter(([, { value }]) => typeof value === "function")
      .map(([key]) => key);
  const methods = [];
  for (let holder = type.prototype; holder && holder !== Object.prototype; holder = Object.getPrototypeOf(holder)) {
    methods.push(...methodsOf(holder).map((key) => [holder, key]));
  }
  return { statics: methodsOf(type), methods };
}

test("the hashes cover every exported function, class and method, and each query has more to say than a miss", async () => {
  const unused = new Set();
  const spies = new Map();
  onTestFinished(() => vi.restoreAllMocks());
  const [carom, api2d] = Object.entries({ carom3d, carom2d }).map(([entry, module]) => {
    for (const [name, value] of Object.entries(module)) {
      if (name === "CaromError") continue;
      const { statics, methods } = membersOf(value);
      for (const key of [name, ...statics.map((key) => `${name}.${key}`)]) unused.add(`${entry}.${key}`);
      for (const [holder, key] of methods) {
        if (!NO_QUERY.test(`.${key}`)) spies.set(`${entry}.${name}.${key}`, vi.spyOn(holder, key));
      }
    }
    return watched(module, (name) => unused.delete(`${entry}.${name}`));
  });
  for (const [name, query] of Object.entries(everyQuery(carom, api2d))) {
    expect(new Set(await answerOf(query, oneThread(carom))).size, name).toBeGreaterThan(1);
  }
  for (const [name, spy] of spies) if (spy.mock.calls.length === 0) unused.add(name);
  expect([...unused].filter((name) => !NO_QUERY.test(name))).toEqual([]);
});

test.each(THREADS)("a pool of %d gets the same bits as no pool", async (threads) => {
  expect(await hashEveryQuery(threads)).toEqual(expected);
});

async function openInChromium(url) {
  const browser = await launchChromium();
  await (await browser.newPage()).goto(url, { waitUntil: "commit" });
  return () => browser.close();
}

for (const [name, open, isAbsent] of [
  ["Chromium", openInChromium, hasNoBrowser],
  ["Firefox", openInFirefox, hasNoFirefox],
]) {
  describe.skipIf(isAbsent)(`in ${name}`, () => {
    let server;

    beforeAll(async () => {
      const stdin = { contents: APP, resolveDir: ROOT };
      const { outputFiles } = await build({ stdin, bundle: true, minify: true, write: false });
      server = createServer(async (request, response) => {
        const [path] = request.url.split("?");
        if (path === "/outcome") server.emit("outcome", await json(request));
        const type = path === "/app.js" ? "text/javascript" : "text/html";
        response.writeHead(200, { "Content-Type": type, ...(path === "/isolated" && ISOLATION) });
        response.end(path === "/app.js" ? outputFiles[0].text : '<!doctype html><script src="/app.js"></script>');
      });
      await once(server.listen(0, "127.0.0.1"), "listening");
    });

    afterAll(() => server?.close());

    test.each([
      ["/plain", false, [0, 2]],
      ["/isolated", true, [0, ...THREADS]],
    ])("a page at %s, bundled with no settings, gets the same bits as Node", async (path, isShared, threads) => {
      const outcome = once(server, "outcome");
      onTestFinished(await open(`http://127.0.0.1:${server.address().port}${path}?${threads}`));
      expect(await outcome).toEqual([{ hashes: threads.map(() => expected), isShared }]);
    });
  });
}
