import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

const built = (name) => fileURLToPath(new URL(`dist/${name}.js`, import.meta.url));
/** All but gallery.js, which imports TypeScript, and the set-up file. */
const HELPERS = /\/test\/[\w-]+\/(?!gallery|use-debug-kernels)[\w-]+\.js$/;

/** The slowest files run only in the first project. With the second after it, none of them is left to end alone. */
class ProjectsInOrder extends BaseSequencer {
  async sort(files) {
    const placeOf = ({ project }) => this.ctx.projects.indexOf(project);
    return (await super.sort(files)).sort((a, b) => placeOf(a) - placeOf(b));
  }
}

export default defineConfig({
  resolve: {
    alias: [
      { find: /^carom$/, replacement: built("index") },
      { find: /^carom\/(parallel|io|ifc|step|three|2d)$/, replacement: built("$1") },
    ],
  },
  test: {
    // A file runs in the process of the one before, which has its kernels compiled and its oracles warm.
    isolate: false,
    maxWorkers: "100%",
    testTimeout: 120_000,
    sequence: { sequencer: ProjectsInOrder },
    // Node loads these itself: the built bundle, so that it runs as users get it, and the tests' helpers, since the
    // runner's transform makes each use of an import a call of a getter.
    server: { deps: { external: [/\/dist\/.*\.js$/, HELPERS] } },
    projects: [
      { extends: true, test: { name: "release, shared memory", include: ["test/**/*.test.js"] } },
      {
        extends: true,
        test: {
          name: "assertions, plain memory",
          include: ["test/**/*.test.js"],
          // Those that spend most of their time in their oracles run once, on the kernels that are released.
          exclude: [
            "test/{project,io,ifc,step,cli,three,examples}/**",
            "test/primitives/triangles.test.js",
            "test/decompose/decompose.test.js",
            "test/clash/{buildings,undecided}.test.js",
            "test/2d/{entry,primitives}.test.js",
            "test/narrowphase/gaps.test.js",
            "test/fuzz/short-run.test.js",
            "test/rays/{exactness,watertight}.test.js",
            "test/{bsp,broadphase}/handle.test.js",
          ],
          setupFiles: ["test/support/use-debug-kernels.js"],
        },
      },
    ],
  },
});
