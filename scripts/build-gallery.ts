// Builds the demos of examples/ into a static folder, and serves such a folder.
import { cpSync, existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { type PreviewServer, preview } from "vite";
import { DEMOS } from "../examples/gallery/demos.js";
import { demoPage, indexPage } from "../examples/gallery/pages.js";
import { dragon } from "../examples/stanford-dragon.js";

export const PICTURES = "examples/gallery/pictures";

/** A demo's main.ts, and any file whose name ends in worker.ts, becomes NAME/FILE.js. */
const entriesOf = (name: string): string[] =>
  readdirSync(`examples/${name}`)
    .filter((file) => /^main\.ts$|worker\.ts$/.test(file))
    .map((file) => `examples/${name}/${file}`);

function writeDragons(folder: string): void {
  mkdirSync(folder, { recursive: true });
  for (const level of [2, 3, 4] as const) {
    const { positions, indices } = dragon(level);
    const parts = [Uint32Array.of(positions.length), positions, indices].map(({ buffer }) => Buffer.from(buffer));
    writeFileSync(join(folder, `dragon-${level}.bin`), Buffer.concat(parts));
  }
}

/** `manual` is the address of the documentation, if it is beside the gallery. */
export async function buildGallery(folder: string, manual?: string): Promise<void> {
  await build({
    entryPoints: DEMOS.flatMap(({ name }) => entriesOf(name)),
    outbase: "examples",
    outdir: folder,
    chunkNames: "chunks/[hash]",
    bundle: true,
    splitting: true,
    minify: true,
    format: "esm",
    target: "es2022",
  });
  writeDragons(join(folder, "models"));
  cpSync("examples/gallery/style.css", join(folder, "style.css"));
  if (existsSync(PICTURES)) cpSync(PICTURES, join(folder, "pictures"), { recursive: true });
  for (const demo of DEMOS) writeFileSync(join(folder, `${demo.name}.html`), demoPage(demo));
  const hasPicture = (name: string): boolean => existsSync(`${PICTURES}/${name}.webp`);
  writeFileSync(join(folder, "index.html"), indexPage(DEMOS, hasPicture, manual));
}

/** Listens on this machine only, on the first free port from `port`. The headers let threads share memory. */
export async function serveGallery(folder: string, port: number, base = "/") {
  const headers = { "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp" };
  const server: PreviewServer = await preview({
    configFile: false,
    appType: "mpa",
    logLevel: "error",
    base,
    build: { outDir: folder },
    preview: { host: "127.0.0.1", port, headers },
  });
  return { address: server.resolvedUrls?.local[0] as string, close: () => server.close() };
}
