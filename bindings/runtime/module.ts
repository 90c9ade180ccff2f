// Compiles and instantiates the kernels, on shared or plain memory. This is the only file that uses the loader.
import { instantiateSync } from "@assemblyscript/loader";
import { ENCODED, type Kernels, MEMORY_FLAGS_OFFSET, Module, Space, VERSION_SECTION } from "#kernels";
import { CaromError, invalid } from "./error.js";
import { createMemory } from "./memory.js";
import { decode } from "./wasm-text.js";

export type { Kernels };

/** A kernel's name and its arguments, for this thread or another to run. */
export type KernelCall = { [Name in keyof Kernels]: [Name, ...Parameters<Kernels[Name]>] }[keyof Kernels];

export function invoke(kernels: Kernels, [name, ...numbers]: KernelCall): number {
  return (kernels[name] as (...numbers: number[]) => number)(...numbers);
}

export interface Instance {
  kernels: Kernels;
  memory: WebAssembly.Memory;
}

/** The flags of the module's memory import: it has a maximum (1), and is shared (2). The build sets only the first. */
const SHARED_MEMORY = 3;

/**
 * Whether workers can share the memory. A page that is not cross-origin isolated may be able to make a shared memory,
 * but not to post it to a worker. 2D has no workers.
 */
function canPostMemory(): boolean {
  return Space.Dimensions > 2 && typeof SharedArrayBuffer === "function" && globalThis.crossOriginIsolated !== false;
}

export function embeddedBytes(): Uint8Array<ArrayBuffer> {
  return decode(ENCODED);
}

/** `checkVersion` for bytes: the build's section comes last. */
function isThisVersion(bytes: Uint8Array): boolean {
  return String.fromCharCode(...bytes.subarray(-VERSION_SECTION.length)) === VERSION_SECTION;
}

/**
 * Makes this version's module import a shared memory wherever workers can use one. The two kinds differ in one byte.
 * Any other module stays as it is, for `checkVersion` to refuse.
 */
export function withMemoryFlag(bytes: Uint8Array<ArrayBuffer>): Uint8Array<ArrayBuffer> {
  if (Space.Dimensions > 2 && canPostMemory() && isThisVersion(bytes)) bytes[MEMORY_FLAGS_OFFSET] = SHARED_MEMORY;
  return bytes;
}

export function cannotCompile(cause: unknown): CaromError {
  const needs = "carom needs WebAssembly with SIMD, and a page's content security policy must allow 'wasm-unsafe-eval'";
  return new CaromError("UNSUPPORTED", `${needs} (${cause})`, { cause });
}

export function compileEmbedded(): WebAssembly.Module {
  try {
    return new WebAssembly.Module(withMemoryFlag(embeddedBytes()));
  } catch (cause) {
    throw cannotCompile(cause);
  }
}

/** The build marks its module with an empty custom section, named after a hash of the sources. */
export function checkVersion(module: WebAssembly.Module): WebAssembly.Module {
  if (WebAssembly.Module.customSections(module, VERSION_SECTION).length > 0) return module;
  throw invalid("module", `the ${Module.File} of this version of carom`, module);
}

function link(module: WebAssembly.Module, shared: boolean): Instance {
  const memory = createMemory(shared);
  // The loader's own wrappers would more than double the cost of a call.
  const { exports } = instantiateSync(module, { env: { memory } }).instance;
  return { kernels: exports as unknown as Kernels, memory };
}

/** A compiled module does not say which kind of memory it asks for, except by refusing the other. */
export function instantiate(module: WebAssembly.Module): Instance {
  if (canPostMemory()) {
    try {
      return link(module, true);
    } catch (error) {
      if (!(error instanceof WebAssembly.LinkError)) throw error;
    }
  }
  return link(module, false);
}
