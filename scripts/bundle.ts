// Runs esbuild, and keeps track of the libraries that end up in the output, whose licences must go with them.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type BuildOptions, build, type Plugin } from "esbuild";

const libraryFolders = new Set<string>();

/** Returns the text of the first output file if `write` is false. */
export async function bundle(options: BuildOptions): Promise<string> {
  const { metafile, outputFiles } = await build({ bundle: true, target: "es2022", ...options, metafile: true });
  for (const [path, { bytesInOutput }] of Object.values(metafile.outputs).flatMap(({ inputs }) =>
    Object.entries(inputs),
  )) {
    const folder = /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0];
    if (folder && bytesInOutput > 0) libraryFolders.add(folder);
  }
  return outputFiles?.[0].text ?? "";
}

/**
 * Turns a CommonJS library into an ES module beforehand. Left to the main build, its wrappers would go into the chunk
 * that every entry loads.
 */
function asModule(name: string, filter: RegExp, options: BuildOptions): Plugin {
  const convert = (path: string): Promise<string> =>
    bundle({ entryPoints: [path], format: "esm", platform: "node", write: false, ...options });
  return { name, setup: (host) => host.onLoad({ filter }, async ({ path }) => ({ contents: await convert(path) })) };
}

/** glTF-Transform's list of its extensions is built with a spread, which would keep them all in the bundle. */
const dropUnusedExtensions: Plugin = {
  name: "gltf-extensions",
  setup: (host) =>
    host.onLoad({ filter: /@gltf-transform[\\/]extensions[\\/]dist[\\/]index\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replace(
        /(?<=const ALL_EXTENSIONS = )\[[^\]]*]/,
        "/* @__PURE__ */ (() => $&)()",
      ),
    })),
};

/** The smallest entry of zip.js that reads an array also has the writer, and an `import.meta` that bundlers warn of. */
const onlyZipReader: Plugin = {
  name: "zip-reader",
  setup: (host) =>
    host.onLoad({ filter: /zip\.js[\\/]lib[\\/]zip-core-base\.js$/ }, () => ({
      contents: 'export * from "./zip-core-reader.js"; export { Uint8ArrayReader } from "./core/io.js";',
    })),
};

/** For a library that requires Node's own modules. */
const NODE_REQUIRE = 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);';

export const LIBRARY_PLUGINS: Plugin[] = [
  dropUnusedExtensions,
  onlyZipReader,
  asModule("commander", /commander[\\/]esm\.mjs$/, { banner: { js: NODE_REQUIRE } }),
  asModule("saxes", /saxes[\\/]saxes\.js$/, {}),
  asModule("encoding-tables", /multi-byte\.encodings\.cjs$/, {}),
  // It only hashes `__filename`, for the name of its temporary file.
  asModule("write-file-atomic", /write-file-atomic[\\/]lib[\\/]index\.js$/, {
    banner: { js: NODE_REQUIRE },
    define: { __filename: "import.meta.url" },
  }),
  // It is handed its WebAssembly, so it need not know that it is in Node, and users' bundlers meet no `require`.
  asModule("draco", /draco_decoder_gltf_nodejs\.js$/, {
    define: { "globalThis.process": "undefined", require: "undefined", __filename: '""', __dirname: '""' },
  }),
];

function noticeOf(folder: string): string {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  // Draco's package names its licence, but has no copy of it.
  const text = file
    ? readFileSync(join(folder, file), "utf8")
    : `By ${author}.\n${readFileSync(`scripts/licences/${license}.txt`, "utf8")}`;
  return `==== ${name} ${version} (${license}) ====\n\n${text.trim()}\n`;
}

/** The licences of all that `bundle` has taken in so far. */
export function thirdPartyLicences(): string {
  return ["These libraries are bundled into carom.\n", ...[...libraryFolders].map(noticeOf).sort()].join("\n");
}
