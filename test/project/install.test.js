import { spawnSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, expect, test } from "vitest";
import { wallFile } from "../ifc/ifc-writer.js";
import { blockFile } from "../step/step-writer.js";
import { INSTALL_TIMEOUT, installInNewProject, installTarball, run } from "../support/install.js";
import { ROOT, runModule } from "../support/node-process.js";

const folder = mkdtempSync(join(tmpdir(), "carom-install-"));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

/** The kernels, which take a minute to compile. `npm ci` compiles them from a fresh clone, by the same script. */
const COMPILED = /^kernels(-2d)?\.(release|debug)\./;

const FIRST_USE = `
  import { MeshShape, raycast } from "carom";
  console.log(raycast(new MeshShape({ positions: [0, 0, 2, 1, 0, 2, 0, 1, 2] }), [0.25, 0.25, 0], [0, 0, 1]).distance);`;

const TYPED_USE = `
  import { intersections, MeshShape, type Placed, raycastBatch, Shape, World } from "carom";
  import * as carom2d from "carom/2d";
  import { readIfc } from "carom/ifc";
  import { createPool } from "carom/parallel";
  import { readStep } from "carom/step";
  export const models = [await readIfc(new ArrayBuffer(0), { wasm: "" }), await readStep(new Uint8Array(), { tolerance: 1 })];
  using mesh = new MeshShape({ positions: new Float32Array(9) });
  export const kind: "mesh" = mesh.kind;
  export const point: Float64Array<ArrayBuffer> = raycastBatch(mesh, [], { include: ["point"] }).point;
  export const segments: Float64Array = intersections(mesh, mesh, { include: ["segments"] }).segments;
  export const pooled: Float64Array = (await (await createPool()).raycastBatch(mesh, [], { include: ["point"] })).point;
  export const depth: Float64Array = new carom2d.World().detect({ include: ["contacts"] }).contacts.depth;
  const world = new World();
  export const again: Float64Array = world.detect({ out: world.detect({ include: ["contacts"] }) }).contacts.depth;
  export const size = (shape: Shape): number => (shape.kind === "sphere" ? shape.radius : shape.bounds.max[0]);
  export const sizeOf = (value: unknown): number => (value instanceof Shape ? size(value) : size(world.get(0).shape));
  export const size2d = ({ shape }: carom2d.Placed): number => (shape.kind === "circle" ? shape.radius : 0);
  // @ts-expect-error: that result has none
  world.detect({ out: world.detect() }).contacts.depth;
  // @ts-expect-error: a mesh is no 2D shape
  carom2d.contains(mesh, [0, 0]);
  // @ts-expect-error: nor is its world a 3D target
  raycastBatch(new carom2d.World(), []);
  // @ts-expect-error: it was not asked for
  export const normal: Float64Array = raycastBatch(mesh, [], { include: ["point"] }).normal;
  // @ts-expect-error: only \`at\` makes one
  export const placed: Placed = { shape: mesh, matrix: [] };`;

/** They are not installed with carom, the message says how to, and then they are found. */
function checkOptionalPeers(project) {
  writeFileSync(join(project, "a.ifc"), wallFile().text);
  writeFileSync(join(project, "a.step"), blockFile().text);
  const source = `
    import { readFileSync } from "node:fs";
    import { readIfc } from "carom/ifc";
    import { readStep } from "carom/step";
    for (const [read, file] of [[readIfc, "a.ifc"], [readStep, "a.step"]]) {
      console.log(await read(readFileSync(file)).then(({ parts }) => parts[0].name, (error) => error.code + error.message));
    }`;
  expect(runModule(source, { cwd: project }).split("\n")).toEqual([
    expect.stringMatching(/^UNSUPPORTED.* is not installed.* "npm install web-ifc"/),
    expect.stringMatching(/^UNSUPPORTED.* is not installed.* "npm install occt-import-js"/),
  ]);
  // npx tells the command of the user's project, which may have the peers while carom is in a cache.
  const inspect = (npm_config_local_prefix) =>
    spawnSync(process.execPath, ["node_modules/carom/dist/cli.js", "inspect", "a.ifc"], {
      cwd: project,
      env: { npm_config_local_prefix },
      encoding: "utf8",
    });
  expect(inspect()).toMatchObject({ status: 2, stderr: expect.stringMatching(/^carom: .*"npm install web-ifc".*\n$/) });
  expect(inspect(ROOT)).toMatchObject({ status: 0, stderr: "" });
  for (const peer of ["web-ifc", "occt-import-js"]) {
    symlinkSync(join(ROOT, "node_modules", peer), join(project, "node_modules", peer), "junction");
  }
  expect(runModule(source, { cwd: project })).toBe("Wall\nBlock");
}

test("the tarball that the README names installs elsewhere, runs, and has declarations that need no others", {
  timeout: INSTALL_TIMEOUT,
}, () => {
  const project = installTarball(folder);
  const sources = [...readFileSync(join(ROOT, "README.md"), "utf8").matchAll(/npm install ([^\s`]+)/g)].map(
    ([, name]) => name,
  );
  const tarball = basename(JSON.parse(readFileSync(join(project, "package.json"), "utf8")).dependencies.carom);
  expect(sources).toEqual([`path/to/carom/${tarball}`, "git+URL"]);
  expect(runModule(FIRST_USE, { cwd: project })).toBe("2");
  writeFileSync(join(project, "use.ts"), TYPED_USE);
  const flags = ["--strict", "--noEmit", "--module", "nodenext", "--target", "es2022", "--lib", "es2022"];
  expect(run(project, process.execPath, join(ROOT, "node_modules/typescript/bin/tsc"), ...flags, "use.ts")).toBe("");
  checkOptionalPeers(project);
});

test.skipIf(!existsSync(join(ROOT, ".git")))(
  "a git URL installs elsewhere and runs",
  { timeout: INSTALL_TIMEOUT },
  () => {
    // A repository of the files as they are now, committed or not.
    const repository = join(folder, "repository");
    for (const file of run(ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")) {
      if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(repository, file));
    }
    // The build reuses these only if their stamps match the sources. It compiles the unpacker, links and bundles.
    for (const file of readdirSync(join(ROOT, "build")).filter((name) => COMPILED.test(name))) {
      cpSync(join(ROOT, "build", file), join(repository, "build", file));
    }
    run(repository, "git", "init");
    run(repository, "git", "add", "--force", ".");
    run(repository, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Snapshot");
    const project = installInNewProject(join(folder, "from-git"), `git+${pathToFileURL(repository)}`);
    expect(runModule(FIRST_USE, { cwd: project })).toBe("2");
  },
);
