// From the import to the first answer, a ray against one triangle, each time in a fresh process.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build, type Plugin } from "esbuild";
import { agree } from "../harness/agreement.js";
import { Disagreement, type Row } from "../harness/row.js";
import { race } from "../harness/timing.js";
import { adapterUrl } from "../libraries/index.js";

const DISTANCE = 0.5;
const PROBE = `
  const mesh = { positions: Float32Array.of(0, 0, 0, 1, 0, 0, 0, 1, 0), indices: Uint32Array.of(0, 1, 2) };
  const ray = Float32Array.of(0.25, 0.25, ${DISTANCE}, 0, 0, -1);
  const start = performance.now();
  const { library } = await import(process.argv[2]);
  const [distance] = library.raycastEach(library.build(mesh, "build"), ray);
  const time = performance.now() - start;
  process.stdout.write(time + " " + distance, () => process.exit());
`;

/** Jolt's SIMD build spends seconds on starting threads, so here it competes with its plain one. */
const QUICKER_TO_START: Record<string, string> = { "jolt-physics/wasm-multithread": "jolt-physics/wasm" };

/** Packages stay out of the bundle, so that Node loads them as it would for a user. */
const installedPackages: Plugin = {
  name: "installed-packages",
  setup(bundler) {
    bundler.onResolve({ filter: /^[^.]/ }, ({ kind, path }) =>
      kind === "entry-point"
        ? undefined
        : { path: import.meta.resolve(QUICKER_TO_START[path] ?? path), external: true },
    );
  },
};

/** Writes the adapter as plain JavaScript, so that no TypeScript loader is timed. */
async function compileAdapter(name: string, outfile: string): Promise<void> {
  const entryPoints = [fileURLToPath(adapterUrl(name))];
  await build({ entryPoints, outfile, bundle: true, format: "esm", plugins: [installedPackages] });
}

export const startUpRows = (): Row[] => [
  {
    name: "start-up, import to first answer",
    unit: "ms",
    async run({ libraries }) {
      const folder = mkdtempSync(join(tmpdir(), "carom-bench-"));
      try {
        const probe = join(folder, "probe.mjs");
        writeFileSync(probe, PROBE);
        for (const { name } of libraries) await compileAdapter(name, join(folder, `${name}.mjs`));
        return race(libraries, ({ name }) => {
          const output = execFileSync(process.execPath, [probe, `./${name}.mjs`], { encoding: "utf8" });
          const [time, distance] = output.split(" ").map(Number);
          if (!agree(distance, DISTANCE)) throw new Disagreement(`${name} gives ${distance} for ${DISTANCE}`);
          return time;
        });
      } finally {
        rmSync(folder, { recursive: true });
      }
    },
  },
];
