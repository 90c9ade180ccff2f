// Compiles and instantiates the kernels, on shared or plain memory. This is the only file that uses the loader.
//
// The build turns each kernel's name into a number (scripts/link-kernels.ts). `kernels.name` becomes `kernels[number]`.
// A 3D program starts on the module's first parts alone, which are quick to decode. So a later kernel becomes
// `(wholeTable ?? linkWholeTable())[number]`, which starts a second instance, of all parts, on the same memory.
import { instantiateSync } from "@assemblyscript/loader";
import { FIRST_KERNELS, FIRST_PARTS, MEMORY_FLAGS_OFFSET, PARTS, UNPACKER, VERSION_SECTION } from "#embedded";
import { type Kernels, Module, Space } from "#kernels";
import { CaromError, invalid } from "./error.js";
import { createMemory } from "./memory.js";
import { decode } from "./wasm-text.js";

export type { Kernels };

/** A kernel's name and its arguments, for this thread or another to run. */
export type KernelCall = { [Name in keyof Kernels]: [Name, ...Parameters<Kernels[Name]>] }[keyof Kernels];

type Kernel = (...numbers: number[]) => number;

export function invoke(kernels: Kernels, [name, ...numbers]: KernelCall): number {
  return (Space.Dimensions > 2 ? kernelAt(name as unknown as number) : (kernels[name] as Kernel))(...numbers);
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

export function embeddedBytes(parts: string[][] = PARTS): Uint8Array<ArrayBuffer> {
  return decode(compileNow(new Uint8Array(UNPACKER)), parts);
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

function compileNow(bytes: Uint8Array<ArrayBuffer>): WebAssembly.Module {
  try {
    return new WebAssembly.Module(bytes);
  } catch (cause) {
    throw cannotCompile(cause);
  }
}

function compileEmbedded(parts?: string[][]): WebAssembly.Module {
  return compileNow(withMemoryFlag(embeddedBytes(parts)));
}

/** The build marks its module with an empty custom section, named after a hash of the sources and numbers. */
export function checkVersion(module: WebAssembly.Module): WebAssembly.Module {
  if (WebAssembly.Module.customSections(module, VERSION_SECTION).length > 0) return module;
  throw invalid("module", `the ${Module.File} of this version of carom`, module);
}

function link(module: WebAssembly.Module, memory: WebAssembly.Memory): Instance {
  // The loader's own wrappers would more than double the cost of a call.
  const { exports } = instantiateSync(module, { env: { memory } }).instance;
  // An array is quicker to index than the frozen exports.
  return { kernels: Object.values(exports) as unknown as Kernels, memory };
}

/** A compiled module does not say which kind of memory it asks for, except by refusing the other. */
function linkToNewMemory(module: WebAssembly.Module): Instance {
  try {
    const memory = findSharedMemory();
    if (memory) return link(module, memory);
  } catch (error) {
    if (!(error instanceof WebAssembly.LinkError)) throw error;
    sharedMemory = null;
  }
  return link(module, createMemory(false));
}

// These are for 3D only.
let first: Instance;
/** The module with all the kernels that this program has, and its instance, which may be `first`. */
let whole: { module: WebAssembly.Module; kernels: Kernels } | undefined;
let kernelScratch = 0;
/** The kernels that can be called, by number. */
const table: Kernel[] = [];

/** Those that it has already stay, since the engine has optimised them and their callers. */
function addToTable(kernels: Kernels, end?: number): void {
  table.push(...(kernels as unknown as Kernel[]).slice(table.length, end));
}

function instantiateFirst(given?: WebAssembly.Module): Instance {
  const module = given ?? compileEmbedded(PARTS.slice(0, FIRST_PARTS));
  first = linkToNewMemory(module);
  if (given || PARTS.length <= FIRST_PARTS) whole = { module, kernels: first.kernels };
  addToTable(first.kernels, whole ? undefined : FIRST_KERNELS);
  return { kernels: table as unknown as Kernels, memory: first.memory };
}

export function instantiate(given?: WebAssembly.Module): Instance {
  return Space.Dimensions > 2 ? instantiateFirst(given) : link(given ?? compileEmbedded(), createMemory(false));
}

/** Empties the kernels' scratch stack, and puts it at `address`. It is empty between kernels, so instances share it. */
export function resetKernelScratch(kernels: Kernels, address: number): void {
  kernels.useScratch(address);
  if (Space.Dimensions > 2) {
    if (whole) whole.kernels.useScratch(address);
    kernelScratch = address;
  }
}

/** Makes all of this program's kernels available, and returns their module. The runtime must have started. */
export function linkWholeModule(): WebAssembly.Module {
  if (whole) return whole.module;
  const module = compileEmbedded();
  const { kernels } = link(module, first.memory);
  kernels.useScratch(kernelScratch);
  addToTable(kernels);
  whole = { module, kernels };
  return module;
}

/** The table of kernels, once `linkWholeTable` has filled it. */
export let wholeTable: Kernel[] | undefined;

export function linkWholeTable(): Kernel[] {
  linkWholeModule();
  wholeTable = table;
  return table;
}

/** It returns the kernel itself, never a stand-in: a call that has seen two functions stays slow. */
function kernelAt(number: number): Kernel {
  if (number >= table.length) linkWholeModule();
  return table[number];
}
