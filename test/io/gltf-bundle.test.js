import { readFileSync } from "node:fs";
import { join } from "node:path";
import { readModel } from "carom/io";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { hasNoBrowser, launchChromium } from "../support/chromium.js";
import { sphereMesh } from "../support/meshes.js";
import { ROOT } from "../support/node-process.js";
import { modelOf, objectOf, threeMf } from "./3mf-files.js";
import { compressed, fileOf } from "./gltf-files.js";
import { pyramid } from "./writers.js";

/** The text of a file of dist/, and of all that importing it loads at once. */
function loadedWith(path, seen = new Set()) {
  if (seen.has(path)) return "";
  seen.add(path);
  const text = readFileSync(join(ROOT, "dist", path), "utf8");
  const imports = [...text.matchAll(/^(?:import|.* from) "(\.[^"]*)";$/gm)];
  return text + imports.map(([, target]) => loadedWith(join(path, "..", target), seen)).join("");
}
const librariesIn = (text) => [...new Set(text.match(/(?<=^\/\/ .*node_modules\/)(@[^/]+\/)?[^/]+/gm))];

test("carom loads no bundled library, and carom/io none for glTF or 3MF until it meets one", () => {
  expect(loadedWith("index.js")).toContain("class extends Error");
  expect(librariesIn(loadedWith("index.js"))).toEqual([]);
  expect(librariesIn(loadedWith("io.js")).sort()).toEqual(["@exodus/bytes", "earcut"]);
  for (const entry of ["ifc.js", "step.js", "cli.js"])
    expect(librariesIn(loadedWith(entry))).not.toContain("@zip.js/zip.js");
  expect(loadedWith("io.js")).not.toContain("multi-byte.encodings");
});

test("the bundled libraries' licences are in the package", () => {
  const text = readFileSync(join(ROOT, "dist/THIRD-PARTY-LICENSES.txt"), "utf8");
  for (const name of [
    "@gltf-transform/core",
    "property-graph",
    "draco3dgltf",
    "meshoptimizer",
    "earcut",
    "@exodus/bytes",
    "@zip.js/zip.js",
    "fflate",
    "saxes",
    "xmlchars",
  ])
    expect(text).toMatch(new RegExp(`==== ${name} .* ====\n[^=]*(Permission|Redistribution|Apache License)`));
});

const APP = `
  import { readModel } from "carom/io";
  globalThis.read = async (bytes) => {
    const [{ positions, indices }] = (await readModel(Uint8Array.from(bytes))).parts;
    return [[...positions], [...indices]];
  };`;

test.skipIf(hasNoBrowser)(
  "an app bundled with no settings reads Draco, meshopt and 3MF in Chromium, offline",
  async (context) => {
    const { outputFiles, warnings } = await build({
      stdin: { contents: APP, resolveDir: ROOT },
      bundle: true,
      write: false,
    });
    expect(warnings).toEqual([]);
    const browser = await launchChromium();
    context.onTestFinished(() => browser.close());
    const page = await browser.newPage({ offline: true });
    const requests = [];
    page.on("request", (request) => requests.push(request.url()));
    await page.addScriptTag({ content: outputFiles[0].text });
    for (const method of ["edgebreaker", "meshopt"]) {
      const glb = (await compressed(fileOf(sphereMesh(2)), method)).glb();
      const [{ positions, indices }] = (await readModel(glb)).parts;
      expect(indices.length).toBe(sphereMesh(2).indices.length);
      expect(await page.evaluate((bytes) => globalThis.read(bytes), [...glb])).toEqual([[...positions], [...indices]]);
    }
    const model = modelOf(objectOf(1, pyramid()));
    const readInPage = (zip) => page.evaluate((bytes) => globalThis.read(bytes), [...zip]);
    expect((await readInPage(threeMf(model)))[0]).toEqual(pyramid().vertices.flat());
    await expect(readInPage(threeMf(model, {}, { crc: 1 }))).rejects.toThrow(/the entry .* it is damaged/);
    expect(requests).toEqual([]);
  },
);
