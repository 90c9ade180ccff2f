// Compiles an entry of assembly/ with a target of asconfig.json.
import asc from "assemblyscript/asc";
import { InliningTags } from "./inlining-tags.js";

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

export async function compileKernels(
  entry: string,
  target: "release" | "debug",
  flags: string[] = [],
): Promise<Compiled> {
  const compiled: Compiled = { binary: new Uint8Array(), signatures: [] };
  const { error } = await asc.main([entry, "--target", target, "--bindings", "raw", ...flags], {
    stderr: process.stderr,
    transforms: [new InliningTags() as unknown as asc.Transform],
    writeFile(name: string, contents: string | Uint8Array): void {
      if (name.endsWith(".wasm")) compiled.binary = contents as Uint8Array;
      else if (name.endsWith(".d.ts")) compiled.signatures = readSignatures(contents as string);
    },
  });
  if (error) throw error;
  return compiled;
}
