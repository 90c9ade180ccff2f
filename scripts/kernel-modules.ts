// The two WebAssembly modules, which have the lower folders of assembly/ in common.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";

export interface KernelModule {
  /** Of the source file that is generated for it in build/. */
  name: string;
  entry: string;
  /** What the build with assertions exports as well. */
  debugEntry: string;
  /** The folder of assembly/ whose space.ts is `#space`: the types for which the common kernels are compiled. */
  space: string;
  /** The file of assembly/ that is `#space/level`: the queries of the character controller. */
  level: string;
  /** Files that none of its hot paths use, so that inlining their functions would only add bytes. */
  coldFiles: string[];
  file: string;
  dimensions: number;
}

export const KERNEL_MODULES: KernelModule[] = [
  {
    name: "kernels",
    entry: "assembly/index.ts",
    debugEntry: "assembly/debug.ts",
    space: "shape",
    level: "character/level",
    coldFiles: [],
    file: "carom.wasm",
    dimensions: 3,
  },
  {
    name: "kernels-2d",
    entry: "assembly/2d/index.ts",
    debugEntry: "assembly/2d/debug.ts",
    space: "shape-2d",
    level: "2d/character-level",
    coldFiles: ["assembly/math/vector.ts"],
    file: "carom-2d.wasm",
    dimensions: 2,
  },
];

/** The compiler has no aliases, so these become paths here. They are imported only from one folder deep. */
export function readSource({ space, level }: KernelModule, path: string): string {
  return readFileSync(path, "utf8")
    .replace('from "#space"', `from "../${space}/space"`)
    .replace('from "#space/level"', `from "../${level}"`);
}

/** The entries, and every file that they reach. */
export function sourcesOf(module: KernelModule): string[] {
  const paths = new Set([module.entry, module.debugEntry]);
  for (const path of paths) {
    for (const [, imported] of readSource(module, path).matchAll(/from "(\.[^"]*)"/g)) {
      paths.add(join(path, "..", `${imported}.ts`));
    }
  }
  return [...paths];
}

/**
 * The three letters under which the 2D module exports a kernel. The full names, in the module and in the bindings, would
 * be a fiftieth of its download. Two kernels with the same letters fail the build, as a repeated export.
 */
export function shortName(kernel: string): string {
  // Tests reach these in the instance itself.
  if (kernel === "heapStart" || kernel.startsWith("validate")) return kernel;
  const bytes = createHash("sha256").update(kernel).digest().subarray(0, 3);
  return String.fromCharCode(...bytes.map((byte) => 97 + (byte % 26)));
}
