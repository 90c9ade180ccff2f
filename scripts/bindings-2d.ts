// `carom/2d` is built from the same runtime as `carom`, with other kernels behind `#kernels`. So each file that it reaches
// is bundled a second time, with a state of its own. Only the errors are one module for both.
import { posix } from "node:path";
import type { Plugin } from "esbuild";
import type { Linked } from "./link-kernels.js";

export const ENTRY_2D = "#2d";
const INDEX = "bindings/2d/index.ts";
const ERRORS = "bindings/runtime/error.ts";
const STAND_INS: Record<string, string> = {
  "#index": INDEX,
  "#kernels": "build/kernels-2d.ts",
  "@assemblyscript/loader": "bindings/2d/loader.ts",
};
const namespace = "2d";

export function bindings2d({ embedded, sourceOf }: Linked): Plugin {
  // This cycle puts the module's text after the script instead of in its middle, which saves gzip a kilobyte.
  const generated: Record<string, string> = {
    [ENTRY_2D]: 'import "#embedded"; export * from "#index";',
    "#embedded": `import "#index"; ${embedded}`,
  };
  return {
    name: "bindings-2d",
    setup(host) {
      host.onResolve({ filter: /#2d$/ }, () => ({ path: ENTRY_2D, namespace }));
      host.onResolve({ filter: /^[#@]/, namespace }, ({ path }) => ({ path: STAND_INS[path] ?? path, namespace }));
      host.onResolve({ filter: /^\./, namespace }, ({ importer, path: imported }) => {
        const path = posix.join(importer, "..", imported.replace(/\.js$/, ".ts"));
        if (path !== ERRORS) return { path, namespace, sideEffects: false };
        return host.resolve(`./${path}`, { kind: "import-statement", resolveDir: process.cwd() });
      });
      host.onLoad({ filter: /./, namespace }, ({ path }) => ({
        contents: generated[path] ?? sourceOf(path),
        loader: "ts",
      }));
    },
  };
}
