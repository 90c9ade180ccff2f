// `carom clash` on a large model, as a process of its own, whose peak memory is measured.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { formatCount } from "../harness/report.js";
import { BEAM_TRIANGLES, BEAMS_PER_LAYER, relationsOf, writeGlb, writeObj } from "../workloads/grillage.js";

const COMMAND = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));
const LAYERS = 80;
const MAX_MIB = 4096;
/** Makes the command write what it has used to its file descriptor 3. */
const REPORT_USAGE = `import { writeSync } from "node:fs";
  import { isMainThread } from "node:worker_threads";
  if (isMainThread) process.on("exit", () => writeSync(3, JSON.stringify(process.resourceUsage())));`;

function runClash(file: string, flags: string[]): void {
  const start = performance.now();
  const { status, output } = spawnSync(
    process.execPath,
    [
      "--import",
      `data:text/javascript,${encodeURIComponent(REPORT_USAGE)}`,
      COMMAND,
      "clash",
      file,
      "--json",
      ...flags,
    ],
    { stdio: ["ignore", "pipe", "inherit", "pipe"], maxBuffer: Infinity },
  );
  const seconds = (performance.now() - start) / 1000;
  assert.equal(status, 1);
  const { counts } = JSON.parse(String(output[1]));
  const mib = Math.round(JSON.parse(String(output[3])).maxRSS / 1024);
  console.log(`  ${flags.join(" ").padEnd(44)}${seconds.toFixed(2).padStart(7)} s${formatCount(mib).padStart(10)} MiB`);
  assert.deepEqual(counts, { inside: 0, contains: 0, same: 0, near: 0, ...relationsOf(LAYERS) });
  assert.ok(mib <= MAX_MIB, `it took more than ${MAX_MIB} MiB`);
}

export async function manyParts(format: "glb" | "obj"): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "carom-"));
  try {
    const file = join(folder, `grillage.${format}`);
    await (format === "glb" ? writeGlb : writeObj)(file, LAYERS);
    console.log(`  ${formatCount(LAYERS * BEAMS_PER_LAYER)} beams of ${BEAM_TRIANGLES} triangles`);
    for (const threads of ["1", "4"]) {
      for (const tolerance of [[], ["--tolerance", "0.002"]]) runClash(file, ["--threads", threads, ...tolerance]);
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
}
