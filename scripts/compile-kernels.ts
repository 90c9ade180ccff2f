// Compiles a module of assembly/ with a target of asconfig.json.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Module } from "assemblyscript";
import asc from "assemblyscript/asc";
import binaryen from "assemblyscript/binaryen";
import { InliningTags } from "./inlining-tags.js";
import { type KernelModule, readSource, UNPACKER_FILE } from "./kernel-modules.js";

export interface Compiled {
  binary: Uint8Array;
  /** The members of a TypeScript interface for the module's exports. */
  signatures: string[];
}

/** WebAssembly passes numbers, whatever they stand for. A record is its address, and a boolean is 0 or 1. */
function readSignatures(declarations: string): string[] {
  return [...declarations.matchAll(/function (\w+)\((.*)\): (.+);/g)].map(([, name, parameters, result]) => {
    const numbers = parameters.replace(/: [^,]+/g, ": number");
    return `${name}(${numbers}): ${result === "void" ? "void" : "number"};`;
  });
}

/** The compiler exports its allocator for generated bindings. carom's have their own, so these would only add bytes. */
const withoutRuntimeExports = {
  afterCompile(module: binaryen.Module): void {
    for (const name of ["__new", "__pin", "__unpin", "__collect", "__rtti_base"]) module.removeExport(name);
  },
};

/** Of a function with no `@inline` tag and several callers, in the optimiser's nodes. The compiler's own limit is 70. */
const MAX_INLINED_SIZE = 32;

// Inlining larger functions, or those with a loop, adds 1.5% to the download and no speed. The compiler has no flags for
// this, and sets its own values as it starts to optimise.
const { setAllowInliningFunctionsWithLoops, setFlexibleInlineMaxSize } = Module.prototype;
Module.prototype.setAllowInliningFunctionsWithLoops = function (): void {
  setAllowInliningFunctionsWithLoops.call(this, false);
};
Module.prototype.setFlexibleInlineMaxSize = function (): void {
  setFlexibleInlineMaxSize.call(this, MAX_INLINED_SIZE);
};

/** A generic function's name has the files of its types too, so it counts as theirs. */
function withSharedLoads(module: binaryen.Module, hotFiles: string[]): Uint8Array {
  binaryen.clearPassesToSkip();
  for (let i = 0; i < module.getNumFunctions(); i++) {
    const { name } = binaryen.getFunctionInfo(module.getFunctionByIndex(i));
    if (hotFiles.some((file) => name.includes(file.replace(/\.ts$/, "/"))))
      module.runPassesOnFunction(name, ["local-cse"]);
  }
  return module.emitBinary();
}

export async function compileKernels(
  module: KernelModule,
  target: "release" | "debug",
  flags: string[] = [],
): Promise<Compiled> {
  const compiled: Compiled = { binary: new Uint8Array(), signatures: [] };
  const entries = target === "debug" ? [module.entry, module.debugEntry] : [module.entry];
  // Sharing subexpressions and reusing locals make like code unlike, which costs 4% of the download. An engine redoes
  // both, except that it repeats loads. So only `hotFiles` get the sharing, at the end.
  binaryen.clearPassesToSkip();
  binaryen.addPassToSkip("local-cse");
  // Inlining leaves constants to fold into offsets. The linker orders functions by likeness, and else by name.
  const folding = "precompute-propagate,optimize-added-constants-propagate,simplify-locals,vacuum";
  // Only the release is folded, since those passes crash on a module that has not been optimised as far.
  const order = ["--runPasses", `${target === "release" ? `${folding},` : ""}reorder-functions-by-name,ssa-nomerge`];
  // Optimising again until nothing changes saves bytes, but would take too long for the larger module.
  if (module.dimensions === 2 && target === "release") order.push("--converge");
  let optimised: binaryen.Module;
  // The compiler has no hook after it optimises, but writes its files while the module is still alive.
  const keepsModule = {
    afterCompile(compiling: binaryen.Module): void {
      optimised = compiling;
    },
  };
  const hasHotFiles = target === "release" && module.hotFiles.length > 0;
  const { error } = await asc.main([...entries, "--target", target, "--bindings", "raw", ...order, ...flags], {
    stderr: process.stderr,
    transforms: [new InliningTags(module.coldFiles), withoutRuntimeExports, keepsModule] as unknown as asc.Transform[],
    readFile(name: string, folder: string): string | null {
      const path = join(folder, name);
      if (!existsSync(path)) return null;
      return name.endsWith(".ts") ? readSource(module, path) : readFileSync(path, "utf8");
    },
    writeFile(name: string, contents: string | Uint8Array): void {
      if (name.endsWith(".wasm"))
        compiled.binary = hasHotFiles ? withSharedLoads(optimised, module.hotFiles) : (contents as Uint8Array);
      else if (name.endsWith(".d.ts")) compiled.signatures = readSignatures(contents as string);
    },
  });
  if (error) throw error;
  return compiled;
}

export async function compileUnpacker(): Promise<void> {
  binaryen.clearPassesToSkip();
  const flags = ["--target", "unpacker", "--outFile", UNPACKER_FILE];
  const { error } = await asc.main(["assembly/unpack/index.ts", ...flags], { stderr: process.stderr });
  if (error) throw error;
}
