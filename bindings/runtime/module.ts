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
 * but not to post it to a worker.
 */
function canPostMemory(): boolean {
  return typeof SharedArrayBuffer === "function" && globalThis.crossOriginIsolated !== false;
}

/** Null if there is to be none. The only way to know whether a host grants one is to ask, so the answer is kept. */
let sharedMemory: WebAssembly.Memory | null | undefined;

function findSharedMemory(): WebAssembly.Memory | null {
  try {
    if (sharedMemory === undefined) sharedMemory = canPostMemory() ? createMemory(true) : null;
  } catch {
    // A shared memory cannot move, so its whole maximum is reserved at once. Some phones refuse that.
    sharedMemory = null;
  }
  return sharedMemory;
}

export function embeddedBytes(): Uint8Array<ArrayBuffer> {
  return decode(ENCODED);
}

/** `checkVersion` for bytes: the build's section comes last. */
export function isThisVersion(bytes: Uint8Array): boolean {
  return String.fromCharCode(...bytes.subarray(-VERSION_SECTION.length)) === VERSION_SECTION;
}

/**
 * Makes this version's module import a shared memory wherever workers can use one. The two kinds differ in one byte.
 * Any other module stays as it is, for `checkVersion` to refuse. 2D has no workers.
 */
export function withMemoryFlag(bytes: Uint8Array<ArrayBuffer>): Uint8Array<ArrayBuffer> {
  if (Space.Dimensions > 2 && isThisVersion(bytes) && findSharedMemory()) bytes[MEMORY_FLAGS_OFFSET] = SHARED_MEMORY;
  return bytes;
}

export function cannotCompile(cause: unknown): CaromError {
  const needs = "carom needs WebAssembly with SIMD, and 'wasm-unsafe-eval' on a page";
  const remedy = "If the host bans compiling, give init({ module }) a WebAssembly.Module";
  return new CaromError("UNSUPPORTED", `${needs}. ${remedy} (${cause})`, { cause });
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

function link(module: WebAssembly.Module, memory: WebAssembly.Memory): Instance {
  // The loader's own wrappers would more than double the cost of a call.
  const { exports } = instantiateSync(module, { env: { memory } }).instance;
  return { kernels: exports as unknown as Kernels, memory };
}

/** A compiled module does not say which kind of memory it asks for, except by refusing the other. */
export function instantiate(module: WebAssembly.Module): Instance {
  if (Space.Dimensions > 2) {
    try {
      const memory = findSharedMemory();
      if (memory) return link(module, memory);
    } catch (error) {
      if (!(error instanceof WebAssembly.LinkError)) throw error;
      sharedMemory = null;
    }
  }
  return link(module, createMemory(false));
}
