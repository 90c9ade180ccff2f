import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { readModel } from "carom/io";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { hasNoBrowser, launchChromium } from "../support/chromium.js";
import { sphereMesh } from "../support/meshes.js";
import { ROOT } from "../support/node-process.js";
import { modelOf, objectOf, threeMf } from "./3mf-files.js";
import { fileOf } from "./gltf-files.js";
import { obj, pyramid } from "./writers.js";

test("bundlers are told to keep the chunk that installs the encodings' tables", () => {
  const textOf = (...path) => readFileSync(join(ROOT, ...path), "utf8");
  const chunks = readdirSync(join(ROOT, "dist/chunks")).filter((name) =>
    /^setMultibyte\(/m.test(textOf("dist/chunks", name)),
  );
  expect(chunks).toEqual([expect.stringMatching(/^encoding-.*\.js$/)]);
  expect(JSON.parse(textOf("package.json")).sideEffects).toContain("./dist/chunks/encoding-*.js");
});

const APP = `
  import { readModel } from "carom/io";
  globalThis.read = async ([bytes, encoding]) => {
    const { length } = bytes;
    const results = [];
    for (const buffer of [new SharedArrayBuffer(length), new ArrayBuffer(length, { maxByteLength: 2 * length })]) {
      new Uint8Array(buffer).set(bytes);
      const [{ name, positions }] = (await readModel(buffer, { encoding })).parts;
      results.push([name, [...positions]]);
    }
    return results;
  };`;
/** A page has SharedArrayBuffer only with these. */
const ISOLATED = { "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp" };

test.skipIf(hasNoBrowser)(
  "Chromium reads gzip, zip and any encoding from shared and resizable buffers",
  async (context) => {
    const { outputFiles } = await build({ stdin: { contents: APP, resolveDir: ROOT }, bundle: true, write: false });
    const server = createServer((_, response) =>
      response.writeHead(200, { ...ISOLATED, "Content-Type": "text/html" }).end(),
    );
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    context.onTestFinished(() => server.close());
    const browser = await launchChromium();
    context.onTestFinished(() => browser.close());
    const page = await browser.newPage();
    await page.goto(`http://127.0.0.1:${server.address().port}`);
    await page.addScriptTag({ content: outputFiles[0].text });
    const read = (bytes, encoding) => page.evaluate((file) => globalThis.read(file), [[...bytes], encoding]);

    const text = obj(pyramid("Tür", 0.1 + 0.2));
    for (const [bytes, encoding] of [
      [Buffer.from(text)],
      [gzipSync(text)],
      [Buffer.from(`\ufeff${text}`, "utf16le")],
      [Buffer.from(obj(pyramid("\x95\x5c")), "latin1"), "shift_jis"],
      [fileOf(sphereMesh(1)).glb()],
      [threeMf(modelOf(objectOf(1, pyramid("Tür", 0.1 + 0.2))))],
    ]) {
      const [{ name, positions }] = (await readModel(bytes, { encoding })).parts;
      expect(await read(bytes, encoding)).toEqual(Array(2).fill([name, [...positions]]));
    }
    await expect(read(gzipSync(text).subarray(0, 40))).rejects.toThrow(/gzip, the compressed data/);
  },
);
