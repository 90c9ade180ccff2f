import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { boxMesh, verticesOf } from "../support/meshes.js";
import { chunks, repeat } from "../support/vectors.js";

const COMMAND = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));
/** Standard error is a terminal, and a second passes between any two looks at the clock, so every move is drawn. */
const SETUP = "data:text/javascript,process.stderr.isTTY = true; let t = 0; performance.now = () => (t += 1000);";

test("the bar moves through each stage on one thread", () => {
  const folder = mkdtempSync(join(tmpdir(), "carom-"));
  const file = join(folder, "row.obj");
  const parts = repeat(300, (i) => {
    const box = boxMesh([i, 0, 0], [i + 1, 1, 1]);
    const vertices = verticesOf(box).map((point) => `v ${point.join(" ")}\n`);
    const faces = chunks(box.indices, 3).map((face) => `f ${face.map((index) => index - vertices.length).join(" ")}\n`);
    return `o box ${i}\n${vertices.join("")}${faces.join("")}`;
  });
  writeFileSync(file, parts.join(""));
  const { status, stderr } = spawnSync(
    process.execPath,
    ["--import", SETUP, COMMAND, "clash", file, "--threads", "1"],
    {
      encoding: "utf8",
      env: { ...process.env, TERM: "xterm" },
    },
  );
  rmSync(folder, { recursive: true });
  expect(status).toBe(0);
  for (const stage of ["Building", "Finding solids", "Finding clashes"]) {
    const shown = [...stderr.matchAll(new RegExp(`${stage} \\[[#-]+\\] (\\d+)%`, "g"))].map((match) =>
      Number(match[1]),
    );
    expect(shown, stage).toEqual(shown.toSorted((a, b) => a - b));
    expect(new Set(shown).size, stage).toBeGreaterThan(4);
    expect(shown.at(-1), stage).toBe(100);
  }
});
