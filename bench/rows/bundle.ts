import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import type { Row } from "../harness/row.js";
import { adapterUrl, SOURCES } from "../libraries/index.js";

/** Of a page's script, whose imports are looked for beside `url`. */
export function gzippedBytes(contents: string, url: string | URL = import.meta.url): number {
  const { outputFiles } = buildSync({
    stdin: { contents, resolveDir: fileURLToPath(new URL(".", url)) },
    alias: Object.fromEntries(["carom", "carom/2d"].map((name) => [name, fileURLToPath(import.meta.resolve(name))])),
    // Jolt imports these when it finds itself in Node.
    external: ["node:*", "module", "worker_threads"],
    bundle: true,
    minify: true,
    format: "esm",
    write: false,
    logLevel: "error",
  });
  return gzipSync(outputFiles[0].contents, { level: 9 }).length;
}

export const bundleRows = (): Row[] => [
  {
    name: "bundle size",
    unit: "kB",
    run({ libraries, note }) {
      note("minified and gzipped, with the WebAssembly or the parts of three that each needs");
      return libraries.map(({ name }) => ({
        name,
        value: gzippedBytes(SOURCES[name].pageImport, adapterUrl(name)) / 1000,
      }));
    },
  },
];
