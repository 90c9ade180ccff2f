// `readModelFile`: reading from disk. Node's modules load on use, so that `carom/io` can be bundled for a browser.
import { checkOptions } from "../runtime/check.js";
import { CaromError, describe, invalid, tooLarge } from "../runtime/error.js";
import { badFile, MAX_FILE_BYTES, type Model } from "./model.js";
import { type ReadOptions, readModel } from "./read.js";

// `loadNodeModules` sets these.
let files: typeof import("node:fs/promises");
let paths: typeof import("node:path");
let urls: typeof import("node:url");

async function loadNodeModules(): Promise<void> {
  if (!globalThis.process?.versions?.node) {
    throw new CaromError("UNSUPPORTED", "readModelFile needs Node: in a browser, pass the file's bytes to readModel");
  }
  // The module names are computed, so that bundlers leave them alone.
  [files, paths, urls] = await Promise.all(
    ["fs/promises", "path", "url"]
      .map((name) => `node:${name}`)
      .map((name) => import(/* @vite-ignore */ /* webpackIgnore: true */ name)),
  );
}

/** @internal A system error's description, without the code, the call and the path that Node puts in its message. */
export function reasonOf(error: unknown): string {
  const { message } = error as Error;
  // Deno and Bun word it as Node does, but may lack Node's table of the descriptions.
  return /^E[A-Z\d]+: ([^,]+),/.exec(message)?.[1] ?? message;
}

async function readWhole(path: string): Promise<Uint8Array> {
  const status = await files.stat(path);
  if (status.isCharacterDevice() || status.isBlockDevice()) throw new Error("it is a device");
  if (status.size > MAX_FILE_BYTES) throw tooLarge(path, status.size, MAX_FILE_BYTES, "bytes");
  return files.readFile(path);
}

/** The real path of a regular file in `folder` or below. A name that leads outside is refused before any look-up. */
async function findInFolder(folder: string, name: string): Promise<string> {
  const checkInside = (path: string): string => {
    const relative = paths.relative(folder, path);
    if (relative.split(paths.sep)[0] !== ".." && !paths.isAbsolute(relative)) return path;
    throw new Error("it is outside the model's folder");
  };
  if (/^([a-z][a-z\d+.-]*:|[\\/])/i.test(name)) throw new Error("it is outside the model's folder");
  const path = checkInside(await files.realpath(checkInside(paths.resolve(folder, name.replaceAll("\\", "/")))));
  // Reading a pipe could wait for ever.
  if (!(await files.stat(path)).isFile()) throw new Error("it is not a regular file");
  return path;
}

/** Reads a file that the glTF at `modelPath` refers to. */
async function readReference(modelPath: string, uri: string): Promise<Uint8Array> {
  try {
    // Only the escapes are decoded: not all exporters escape their URIs, so "100%.bin" may be a file's name.
    const name = uri.replace(/(%[\da-f]{2})+/gi, decodeURIComponent);
    const folder = await files.realpath(paths.dirname(modelPath));
    return await readWhole(await findInFolder(folder, name));
  } catch (cause) {
    if (cause instanceof CaromError) throw cause;
    throw badFile("glTF", `the reference ${describe(uri)}`, reasonOf(cause), { cause });
  }
}

/**
 * Node only. Reads a file as `readModel` does. A glTF's other files must be in its folder or below.
 * `path` is a string or a `file:` URL.
 * @throws CaromError `INVALID_INPUT` if the file cannot be opened, and what `readModel` throws.
 */
export async function readModelFile(
  path: string | { href: string; protocol: string },
  options?: Pick<ReadOptions, "encoding" | "onProgress">,
): Promise<Model> {
  const { encoding, onProgress } = checkOptions(options, "encoding onProgress");
  await loadNodeModules();
  if (typeof path !== "string" && path?.protocol !== "file:") throw invalid("path", "a string or a file: URL", path);
  let name = String(path);
  let bytes: Uint8Array;
  try {
    name = typeof path === "string" ? path : urls.fileURLToPath(path.href);
    bytes = await readWhole(name);
  } catch (cause) {
    if (cause instanceof CaromError) throw cause;
    throw new CaromError("INVALID_INPUT", `${name} could not be read: ${reasonOf(cause)}`, { cause });
  }
  const absolute = paths.resolve(name);
  return readModel(bytes, {
    encoding,
    onProgress,
    resolve: (uri) => readReference(absolute, uri),
  });
}
