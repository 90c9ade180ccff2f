import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import type { Row } from "../harness/row.js";
import { adapterUrl, SOURCES } from "../libraries/index.js";

function gzippedBytes(name: string): number {
  const { outputFiles } = buildSync({
    stdin: { contents: SOURCES[name].pageImport, resolveDir: fileURLToPath(new URL(".", adapterUrl(name))) },
    alias: { carom: fileURLToPath(import.meta.resolve("carom")) },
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
      return libraries.map(({ name }) => ({ name, value: gzippedBytes(name) / 1000 }));
    },
  },
];
