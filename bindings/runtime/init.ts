// The public calls for start-up and memory statistics.
import { KERNEL_SCRATCH_BYTES } from "../../assembly/memory/limits.js";
import { checkOptions, isObject } from "./check.js";
import { CaromError, invalid } from "./error.js";
import { cannotCompile, checkVersion, embeddedBytes, isThisVersion, withMemoryFlag } from "./module.js";
import { isRunning, start } from "./runtime.js";
import { ARENA_BYTES } from "./scratch.js";

/** @inline */
export interface InitOptions {
  /**
   * This version's `carom/carom.wasm`, or `carom/carom-2d.wasm` for `carom/2d`, as a `WebAssembly.Module`, its bytes or
   * its `URL`. (It is typed `object`, since a project without the DOM's declarations lacks those types.)
   */
  module?: object;
}

async function readUrl(url: URL): Promise<Uint8Array<ArrayBuffer>> {
  try {
    if (url.protocol === "file:") {
      // In a variable, so that bundlers leave it alone.
      const files = "node:fs/promises";
      return new Uint8Array(await (await import(/* @vite-ignore */ /* webpackIgnore: true */ files)).readFile(url));
    }
    const response = await fetch(url);
    if (!response.ok) throw new Error(`status ${response.status}`);
    return new Uint8Array(await response.arrayBuffer());
  } catch (cause) {
    throw new CaromError("INVALID_INPUT", `module could not be read from ${url} (${cause})`, { cause });
  }
}

/** Returns a copy, since `withMemoryFlag` is about to change the bytes. */
async function bytesOf(source: unknown): Promise<Uint8Array<ArrayBuffer>> {
  if (source instanceof URL) return readUrl(source);
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength).slice();
  if (isObject(source) && "byteLength" in source) return new Uint8Array(source as unknown as ArrayBuffer).slice();
  throw invalid("module", "a WebAssembly.Module, its bytes or a URL", source);
}

async function compile(source: unknown): Promise<WebAssembly.Module> {
  const bytes = withMemoryFlag(source === undefined ? embeddedBytes() : await bytesOf(source));
  try {
    return await WebAssembly.compile(bytes);
  } catch (cause) {
    if (isThisVersion(bytes)) throw cannotCompile(cause);
    throw new CaromError("INVALID_INPUT", `module could not be compiled (${cause})`, { cause });
  }
}

/**
 * Optional. Before first use, it compiles the kernels off the main thread, or takes them from `module`. After first
 * use it changes nothing.
 *
 * Without it, the first use compiles the code for meshes and rays, and the first use of anything else compiles the
 * rest. The memory is shared wherever it could be posted to a worker, but a module that you compiled yourself gets the
 * plain memory that it asks for. The answers are the same on both.
 */
export async function init(options?: InitOptions): Promise<void> {
  const { module } = checkOptions(options, "module");
  if (module === undefined && isRunning()) return;
  const isCompiled = typeof WebAssembly === "object" && module instanceof WebAssembly.Module;
  start(checkVersion(isCompiled ? module : await compile(module)));
}

/** `usedBytes` is what live objects hold, less scratch space. `reservedBytes`, the memory's size, only grows. */
export function memoryUsage(): { usedBytes: number; reservedBytes: number } {
  if (!isRunning()) return { usedBytes: 0, reservedBytes: 0 };
  const { heap } = start();
  return { usedBytes: heap.usedBytes - ARENA_BYTES - KERNEL_SCRATCH_BYTES, reservedBytes: heap.buffer.byteLength };
}
