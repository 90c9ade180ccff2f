// Reading from disk. Node's modules are loaded on use, so that the rest of `carom/io` can be bundled for a browser.
import { newArray } from "../runtime/check.js";
import { CaromError, describe, invalid, tooLarge } from "../runtime/error.js";
import { badFile, MAX_FILE_BYTES, type Model } from "./model.js";
import { isGzip, readModel } from "./read.js";

interface NodeModules {
  files: typeof import("node:fs/promises");
  paths: typeof import("node:path");
  urls: typeof import("node:url");
  zlib: typeof import("node:zlib");
}

/** Gzip may expand to this size, or by this factor if that is more. Meshes shrink to a third or a tenth. */
const UNZIPPED_BYTES = 2 ** 28;
const UNZIPPED_FACTOR = 100;
/** Beyond this, data is unzipped twice: once to measure it, and once to keep it. */
const UNMEASURED_BYTES = 2 ** 25;

async function loadNodeModules(): Promise<NodeModules> {
  if (!globalThis.process?.versions?.node) {
    throw new CaromError("UNSUPPORTED", "readModelFile needs Node: in a browser, pass the file's bytes to readModel");
  }
  // The names are in a variable, so that bundlers leave them alone.
  const [files, paths, urls, zlib] = await Promise.all(
    ["fs/promises", "path", "url", "zlib"]
      .map((name) => `node:${name}`)
      .map((name) => import(/* @vite-ignore */ /* webpackIgnore: true */ name)),
  );
  return { files, paths, urls, zlib };
}

function reasonOf(error: unknown): string {
  const { code, message } = error as { code?: string; message: string };
  const reasons: Record<string, string> = {
    ENOENT: "there is no such file",
    EISDIR: "it is a folder",
    EACCES: "permission is denied",
  };
  return reasons[code ?? ""] ?? message;
}

async function readWhole({ files }: NodeModules, path: string): Promise<Uint8Array> {
  const status = await files.stat(path);
  if (status.isCharacterDevice() || status.isBlockDevice()) throw new Error("it is a device");
  if (status.size > MAX_FILE_BYTES) throw tooLarge(path, status.size, MAX_FILE_BYTES, "bytes");
  return files.readFile(path);
}

async function unzip({ zlib }: NodeModules, zipped: Uint8Array): Promise<Uint8Array> {
  const limit = Math.min(MAX_FILE_BYTES, Math.max(UNZIPPED_BYTES, UNZIPPED_FACTOR * zipped.length));
  const eachChunk = async (use: (chunk: Uint8Array, at: number) => void): Promise<number> => {
    const stream = zlib.createGunzip({ chunkSize: 2 ** 18 }).end(zipped);
    let size = 0;
    try {
      for await (const chunk of stream) {
        use(chunk, size);
        size += chunk.length;
        if (size > limit) break;
      }
    } catch (cause) {
      throw badFile("gzip", `byte ${stream.bytesWritten}`, reasonOf(cause), { cause });
    }
    return size;
  };
  const chunks: Uint8Array[] = [];
  const size = await eachChunk((chunk, at) => at < UNMEASURED_BYTES && chunks.push(chunk));
  if (size > limit) throw tooLarge("the unzipped file", size, limit, "bytes or more");
  if (size <= UNMEASURED_BYTES) return Buffer.concat(chunks);
  const bytes = newArray(Uint8Array, size);
  await eachChunk((chunk, at) => bytes.set(chunk, at));
  return bytes;
}

/** Exporters do not all escape their URIs, so "100%.bin" and "a%20b.bin" may be the files' very names. */
function spellingsOf(uri: string): string[] {
  try {
    return [decodeURIComponent(uri), uri];
  } catch {
    return [uri];
  }
}

/** The real path of a regular file in `folder` or below. Whether a path outside exists is not given away. */
async function findInFolder({ files, paths }: NodeModules, folder: string, name: string): Promise<string> {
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

async function readReference(node: NodeModules, modelPath: string, uri: string): Promise<Uint8Array> {
  let cause: unknown;
  for (const name of spellingsOf(uri)) {
    try {
      const folder = await node.files.realpath(node.paths.dirname(modelPath));
      return await readWhole(node, await findInFolder(node, folder, name));
    } catch (error) {
      if (error instanceof CaromError) throw error;
      cause ??= error;
    }
  }
  throw badFile("glTF", `the reference ${describe(uri)}`, reasonOf(cause), { cause });
}

/**
 * Node only. Reads a file as `readModel` does, also a gzipped one. A glTF's other files must be in its folder or below.
 * `path` is a string or a `file:` URL.
 * @throws CaromError `INVALID_INPUT` if the file cannot be opened, and what `readModel` throws.
 */
export async function readModelFile(path: string | { href: string; protocol: string }): Promise<Model> {
  const node = await loadNodeModules();
  if (typeof path !== "string" && path?.protocol !== "file:") throw invalid("path", "a string or a file: URL", path);
  let name = String(path);
  let bytes: Uint8Array;
  try {
    name = typeof path === "string" ? path : node.urls.fileURLToPath(path.href);
    bytes = await readWhole(node, name);
  } catch (cause) {
    if (cause instanceof CaromError) throw cause;
    throw new CaromError("INVALID_INPUT", `${name} could not be read: ${reasonOf(cause)}`, { cause });
  }
  const absolute = node.paths.resolve(name);
  if (isGzip(bytes)) bytes = await unzip(node, bytes);
  return readModel(bytes, { resolve: (uri) => readReference(node, absolute, uri) });
}
