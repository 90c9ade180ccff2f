// Serves the rows and the adapters to a page in Chromium, and prints what it prints.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { fileURLToPath } from "node:url";
import { build, type Plugin } from "esbuild";
import { ISOLATION, launchChromium } from "../../test/support/chromium.js";
import { printSetting } from "../harness/setting.js";
import { adapterUrl } from "../libraries/index.js";
import type { Options } from "../options.js";
import type { Order } from "./page.js";

const TYPES: Record<string, string> = { html: "text/html", js: "text/javascript", wasm: "application/wasm" };
/** Jolt finds its kernels and starts its workers by its own file's address, so it is served as it is. */
const JOLT = "jolt-physics.multithread.wasm";
const pathOf = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));

const forBrowser: Plugin = {
  name: "for the browser",
  setup({ onResolve }) {
    onResolve({ filter: /^carom$/ }, () => ({ path: pathOf("../../dist/index.js") }));
    onResolve({ filter: /^jolt-physics\// }, () => ({ path: `/${JOLT}.js`, external: true }));
    onResolve({ filter: /^node:/ }, () => ({ external: true, sideEffects: false }));
  },
};

async function bundle(libraries: string[]): Promise<Uint8Array> {
  const imports = libraries.map(
    (name, i) => `import { library as library${i} } from ${JSON.stringify(fileURLToPath(adapterUrl(name)))};`,
  );
  const contents = `${imports.join("")}
    import { runOrder } from "./page.js";
    export const run = (order) => runOrder(order, [${libraries.map((_, i) => `library${i}`)}]);`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: pathOf(".") },
    bundle: true,
    format: "esm",
    write: false,
    plugins: [forBrowser],
  });
  return outputFiles[0].contents;
}

/** Returns the names of the rows whose answers disagree. */
export async function runInChromium({ rows, models, alone }: Options, libraries: string[]): Promise<string[]> {
  const { main } = models;
  const large = rows.some(({ name }) => models.large && name.includes(models.large.name)) ? models.large : undefined;
  const files = new Map<string, Uint8Array | string>([
    ["/index.html", '<!doctype html><link rel="icon" href="data:,">'],
    ["/page.js", await bundle(libraries)],
  ]);
  for (const file of [`${JOLT}.js`, `${JOLT}.wasm`]) {
    files.set(`/${file}`, readFileSync(pathOf(`../node_modules/jolt-physics/dist/${file}`)));
  }
  for (const [role, model] of Object.entries({ main, large })) {
    for (const [field, { buffer, byteOffset, byteLength }] of Object.entries(model?.load() ?? {})) {
      files.set(`/${role}/${field}`, new Uint8Array(buffer, byteOffset, byteLength));
    }
  }
  // Isolation gives the page a fine clock, and Jolt its shared memory.
  const server = createServer(({ url = "" }, response) => {
    const type = TYPES[url.split(".").at(-1) ?? ""] ?? "application/octet-stream";
    response.writeHead(files.has(url) ? 200 : 404, { "Content-Type": type, ...ISOLATION }).end(files.get(url));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const browser = await launchChromium();
  try {
    printSetting(!alone, `Chromium ${browser.version()}`);
    const page = await browser.newPage();
    page.on("console", (message) => console.log(message.text()));
    await page.goto(`http://127.0.0.1:${(server.address() as AddressInfo).port}/index.html`);
    const order: Order = {
      rows: rows.map(({ name }) => name),
      main: main.name,
      large: large?.name,
      isDouble: main.load().positions instanceof Float64Array,
    };
    return await page.evaluate(`import("/page.js").then(({ run }) => run(${JSON.stringify(order)}))`);
  } finally {
    await browser.close();
    server.close();
  }
}
