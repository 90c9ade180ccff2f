// npm run hosts -- [PROGRAM...]
// Runs the packed package in each given `node`, `deno` or `bun`, or else in those on the PATH. The hashes of every query,
// with and without a pool, carom/io and the command must give what they give in the Node that runs this script.
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { buildSync } from "esbuild";
import { findProgram } from "../support/chromium.js";
import { installTarball } from "../support/install.js";
import { cubeMesh, verticesOf } from "../support/meshes.js";
import { ROOT } from "../support/node-process.js";

const TIMEOUT = 60_000;
const FLAGS = { deno: ["run", "--allow-read", "--allow-write", "--allow-env", "--allow-sys"], bun: ["--no-install"] };
/** Each with its exit status. */
const COMMANDS = [
  ["inspect a.obj --json", 0],
  ["clash a.obj b.obj --threads 2 --html report.html", 1],
  ["sweep a.obj b.obj --by 3,0,0 --json", 1],
  ["inspect missing.obj", 2],
];

function objOf(mesh) {
  const vertices = verticesOf(mesh).map((vertex) => `v ${vertex.join(" ")}\n`);
  const corners = [...mesh.indices].map((index, i) => `${i % 3 ? " " : "\nf "}${index + 1}`);
  return `${vertices.join("")}${corners.join("")}\n`;
}

function run(program, cwd, ...args) {
  const env = { ...process.env, DENO_NO_UPDATE_CHECK: "1", DO_NOT_TRACK: "1" };
  const { status, stdout, stderr, error } = spawnSync(program, args, { cwd, env, encoding: "utf8", timeout: TIMEOUT });
  return { status, stdout, stderr, error: error?.message };
}

function answersOf(program, project) {
  const runScript = (...args) => run(program, project, ...(FLAGS[basename(program, ".exe")] ?? []), ...args);
  const { stdout, ...exit } = runScript("probe.js");
  const answers = { ...JSON.parse(stdout || "{}"), exit };
  const report = join(project, "report.html");
  rmSync(report, { force: true });
  for (const [line] of COMMANDS) answers[line] = runScript("node_modules/carom/dist/cli.js", ...line.split(" "));
  return { ...answers, "the report": existsSync(report) && readFileSync(report, "utf8") };
}

function compare(programs, project) {
  const expected = answersOf(process.execPath, project);
  const statuses = [["exit", 0], ...COMMANDS];
  for (const [name, answer] of Object.entries(expected)) {
    if (!answer || answer.error || statuses.some(([line, status]) => line === name && answer.status !== status)) {
      throw new Error(`"${name}" fails in this Node: ${JSON.stringify(answer)}`);
    }
  }
  for (const program of programs) {
    const answers = answersOf(program, project);
    const wrong = Object.keys(expected).filter((name) => !isDeepStrictEqual(answers[name], expected[name]));
    const [version] = (run(program, project, "--version").stdout ?? "").split("\n");
    console.log(`${program} ${version}: ${wrong.length > 0 ? "DIFFERS" : "the same"}`);
    for (const name of wrong) console.log(`  ${name}: ${JSON.stringify(answers[name] ?? null).slice(0, 600)}`);
    if (wrong.length > 0) process.exitCode = 1;
  }
}

const given = process.argv.slice(2).map((name) => findProgram(name) ?? resolve(process.env.INIT_CWD ?? "", name));
const folder = mkdtempSync(join(tmpdir(), "carom-hosts-"));
try {
  const project = installTarball(folder);
  const entryPoints = [join(ROOT, "test/hosts/probe.js")];
  buildSync({ entryPoints, outdir: project, bundle: true, format: "esm", packages: "external" });
  writeFileSync(join(project, "a.obj"), objOf(cubeMesh(0, 1)));
  writeFileSync(join(project, "b.obj"), objOf(cubeMesh(0.5, 2)));
  compare(given.length > 0 ? given : ["node", "deno", "bun"].flatMap((name) => findProgram(name) ?? []), project);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
