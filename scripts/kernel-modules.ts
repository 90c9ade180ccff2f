// The two WebAssembly modules, which have the lower folders of assembly/ in common.
import { readFileSync } from "node:fs";
import { join } from "node:path";

export interface KernelModule {
  /** Of the source file that is generated for it in build/. */
  name: string;
  entry: string;
  file: string;
  dimensions: number;
}

export const KERNEL_MODULES: KernelModule[] = [
  { name: "kernels", entry: "assembly/index.ts", file: "carom.wasm", dimensions: 3 },
  { name: "kernels-2d", entry: "assembly/plane/index.ts", file: "carom-2d.wasm", dimensions: 2 },
];

/** The entry, and every file that it reaches. */
export function sourcesOf(entry: string): string[] {
  const paths = new Set([entry]);
  for (const path of paths) {
    for (const [, imported] of readFileSync(path, "utf8").matchAll(/from "(\.[^"]*)"/g)) {
      paths.add(join(path, "..", `${imported}.ts`));
    }
  }
  return [...paths];
}
