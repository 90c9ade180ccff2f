import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import type { Row } from "../harness/row.js";
import { adapterUrl, SOURCES } from "../libraries/index.js";

/** Of a page's script, whose imports are looked for beside `url`. */
export function gzippedBytes(contents: string, url: string | URL = import.meta.url, external: string[] = []): number {
  const { outputFiles } = buildSync({
    stdin: { contents, resolveDir: fileURLToPath(new URL(".", url)) },
    alias: Object.fromEntries(
      ["carom", "carom/2d", "carom/three"].map((name) => [name, fileURLToPath(import.meta.resolve(name))]),
    ),
    // Jolt imports these when it finds itself in Node.
    external: ["node:*", "module", "worker_threads", ...external],
    bundle: true,
    minify: true,
    format: "esm",
    write: false,
    logLevel: "error",
  });
  return gzipSync(outputFiles[0].contents, { level: 9 }).length;
}

/** A row for what one kind of program imports from carom, and from three-mesh-bvh. */
function programRow(name: string, remark: string, imports: Record<string, string>, external?: string[]): Row {
  return {
    name: `bundle size, ${name}`,
    unit: "kB",
    run({ libraries, note }) {
      note(`minified and gzipped, ${remark}`);
      return libraries
        .filter((library) => library.name in imports)
        .map((library) => ({
          name: library.name,
          value: gzippedBytes(imports[library.name], undefined, external) / 1000,
        }));
    },
  };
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
  programRow("a mesh and rays", "with the WebAssembly or the parts of three that each needs", {
    carom: 'export { MeshShape, raycast } from "carom"',
    "three-mesh-bvh": SOURCES["three-mesh-bvh"].pageImport,
  }),
  programRow(
    "three.js's Raycaster",
    "without three itself",
    {
      carom: 'export { accelerateRaycast } from "carom/three"',
      "three-mesh-bvh": 'export { acceleratedRaycast, computeBoundsTree } from "three-mesh-bvh"',
    },
    ["three"],
  ),
];
