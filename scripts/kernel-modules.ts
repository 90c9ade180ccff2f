// The two WebAssembly modules, which have the lower folders of assembly/ in common.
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
  /** Files whose inner loops read the same fields again and again, and are measurably slower if each read is a load. */
  hotFiles: string[];
  /**
   * Programs that are to download less than all of it. Each adds a part to the module, with the kernels that it reaches
   * and that those before it do not. Each is given by what it imports from files of bindings/.
   */
  programs: Record<string, string>[];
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
    hotFiles: [
      "mesh/ray.ts",
      "mesh/frame-ray.ts",
      "mesh/winding.ts",
      "mesh/self-intersections.ts",
      "bvh/refit.ts",
      "bvh/elements.ts",
      "bvh/mesh-instance.ts",
      "primitives/ray-triangle.ts",
      "hull/lin-canny.ts",
    ].map((file) => `assembly/${file}`),
    programs: [
      { "index.ts": "MeshShape, raycast" },
      {
        "index.ts": `occluded, occludedBatch, raycastAll, raycastBatch,
          BoxShape, CapsuleShape, ConeShape, CylinderShape, HalfSpaceShape, SphereShape`,
        "three/index.ts": "accelerateRaycast, shapeFromGeometry",
      },
      // What is left after this is only for the pool and the command.
      { "index.ts": "*" },
    ],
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
    hotFiles: [],
    programs: [],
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

/** The start of the names under which the compiler exports the functions with that tag. */
export const NOT_FOR_MESHES = "@notForMeshes ";
export const UNPACKER_FILE = "build/unpacker.wasm";

/** Where the compiler's output is kept. The package's module is linked from "shipped", a copy of one of the others. */
export function compiledFile({ name }: KernelModule, target: "release" | "debug" | "shipped"): string {
  return `build/${name}.${target}.wasm`;
}
