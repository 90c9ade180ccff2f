// Output files. A regular file appears whole or not at all, by way of a temporary file that a signal or error removes.
import { randomInt } from "node:crypto";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { isatty } from "node:tty";
import writeFileAtomic from "write-file-atomic";
import { reasonOf } from "../io/file.js";
import { escapedDocument } from "./terminal.js";

/** An output so named is refused: it is most likely an input that a flag took as its value, or a glTF's buffer. */
const MODEL_NAME = /\.(obj|stl|ply|gltf|glb|bin)(\.gz)?$/i;

export interface OutputFile {
  /** As the user gave it. */
  name: string;
  /** With symbolic links resolved, so that a link's target is replaced and the link stays. */
  path: string;
  /** A device or a pipe, which is written to and never replaced. */
  isStream: boolean;
}

/** `action` is "write report.csv" or the like. */
export function cannot(action: string, error: unknown): Error {
  return new Error(`cannot ${action}: ${reasonOf(error)}`);
}

function isSameFile(stats: fs.BigIntStats, path: string): boolean {
  const other = fs.existsSync(path) ? fs.statSync(path, { bigint: true }) : undefined;
  return other?.dev === stats.dev && other.ino === stats.ino;
}

/** Throws now, before the long work, if the file could not or should not be written. It leaves nothing behind. */
export function planOutput(name: string, inputs: string[]): OutputFile {
  try {
    if (name === "") throw new Error("the name is empty");
    const stats = fs.statSync(name, { bigint: true, throwIfNoEntry: false });
    if (stats?.isDirectory() || name.endsWith("/")) throw new Error("it is a folder");
    if (stats && inputs.some((input) => isSameFile(stats, input))) throw new Error("it is one of the inputs");
    if (stats) fs.accessSync(name, fs.constants.W_OK);
    if (stats && !stats.isFile()) return { name, path: name, isStream: true };
    const path = stats ? fs.realpathSync(name) : join(fs.realpathSync(dirname(name)), basename(name));
    if (MODEL_NAME.test(path)) throw new Error("it has the name of a model file");
    // Try a name as long as write-file-atomic may give its temporary file: the path, a dot and ten digits.
    const probe = `${path}.${randomInt(1e9, 1e10)}`;
    fs.writeFileSync(probe, "", { flag: "wx" });
    fs.rmSync(probe);
    return { name, path, isStream: false };
  } catch (error) {
    throw cannot(`write ${name}`, error);
  }
}

/** Each write nests in the one before, so no file is replaced until all temporary files are written. */
async function writeAll([first, ...others]: [OutputFile, string][]): Promise<void> {
  if (!first) return;
  const [{ name, path, isStream }, content] = first;
  // write-file-atomic writes with one call and ignores the byte count, so a full disk would cut the file short.
  const write = (target: string): Promise<void> => {
    const file = fs.openSync(target, "w");
    try {
      fs.writeFileSync(file, isatty(file) ? escapedDocument(content) : content);
    } finally {
      fs.closeSync(file);
    }
    return writeAll(others);
  };
  try {
    await (isStream ? write(path) : writeFileAtomic(path, "", { tmpfileCreated: write }));
  } catch (error) {
    // An error without an `errno` comes from the nested write of `others`, and names its file already.
    throw (error as NodeJS.ErrnoException).errno ? cannot(`write ${name}`, error) : error;
  }
}

export async function writeOutputs(outputs: [OutputFile, string][]): Promise<void> {
  await writeAll(outputs.filter(([{ isStream }]) => !isStream));
  // A pipe may block, so streams wait until write-file-atomic has removed its signal handlers.
  await writeAll(outputs.filter(([{ isStream }]) => isStream));
}
