// Output files. A regular file appears whole or not at all, by way of a temporary file that a signal or error removes.
// It replaces only a file that is empty or is a report of the same kind.
import { randomInt } from "node:crypto";
import * as fs from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { isatty } from "node:tty";
import writeFileAtomic from "write-file-atomic";
import { reasonOf } from "../io/file.js";
import { escapedDocument, printDocument } from "./terminal.js";

/** An output so named is refused: it is most likely an input that a flag took as its value, or a glTF's buffer. */
const MODEL_NAME = /\.(obj|stl|ply|gltf|glb|bin|xyz|pts|ifc|ifczip|step|stp|3mf)(\.gz)?$/i;

/** Enough of a file to tell a report by. */
const START_BYTES = 1024;

export interface ReportKind {
  name: string;
  /** Matches the start of such a report. */
  start: RegExp;
}

export type Content = string | Uint8Array;

export interface OutputFile {
  kind: ReportKind;
  /** The same for all names of one file. */
  identity: string;
  /** Standard output or error, if the name leads there. The shell has opened it, perhaps to append. */
  standard?: NodeJS.WriteStream;
  /** As the user gave it. */
  name: string;
  /** With symbolic links resolved, so that a link's target is replaced and the link stays. */
  path: string;
  /** A device, a pipe or `standard`, which is written to and never replaced. */
  isStream: boolean;
}

/** `action` is "write report.csv" or the like. */
export function cannot(action: string, error: unknown): Error {
  return new Error(`cannot ${action}: ${reasonOf(error)}`);
}

const identityOf = ({ dev, ino }: fs.BigIntStats): string => `${dev}:${ino}`;
const statsOf = (path: string): fs.BigIntStats | undefined =>
  fs.statSync(path, { bigint: true, throwIfNoEntry: false });

/** Follows links, also to a file that is not there yet. Only the system resolves "..", which may come after a link. */
function realPathOf(name: string): string {
  const folder = fs.realpathSync.native(dirname(name));
  const path = join(folder, basename(name));
  if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
  const target = fs.readlinkSync(path);
  return realPathOf(isAbsolute(target) ? target : `${folder}/${target}`);
}

function checkReplaceable(path: string, kind: ReportKind): void {
  if (!statsOf(path)?.size) return;
  const file = fs.openSync(path, "r");
  try {
    const start = Buffer.alloc(START_BYTES);
    if (kind.start.test(start.toString("utf8", 0, fs.readSync(file, start)))) return;
  } finally {
    fs.closeSync(file);
  }
  throw new Error(`it exists, and is no ${kind.name} of carom's. Remove it, or choose another name`);
}

/** Throws now, before the long work, if the file could not or should not be written. It leaves nothing behind. */
export function planOutput(name: string, kind: ReportKind, inputs: string[]): OutputFile {
  try {
    if (name === "") throw new Error("the name is empty");
    // This throws for a loop of links, so `realPathOf` ends.
    const stats = statsOf(name);
    if (stats?.isDirectory() || name.endsWith("/")) throw new Error("it is a folder");
    if (stats?.isBlockDevice()) throw new Error("it is a disk");
    if (stats) {
      const identity = identityOf(stats);
      const isSame = (other?: fs.BigIntStats): boolean => other !== undefined && identityOf(other) === identity;
      if (inputs.some((input) => fs.existsSync(input) && isSame(statsOf(input)))) {
        throw new Error("it is one of the inputs");
      }
      const standard = [process.stdout, process.stderr].find(({ fd }) => isSame(fs.fstatSync(fd, { bigint: true })));
      if (!standard) fs.accessSync(name, fs.constants.W_OK);
      if (standard || !stats.isFile()) return { name, kind, identity, standard, path: name, isStream: true };
    }
    const path = realPathOf(name);
    if (MODEL_NAME.test(path)) throw new Error("it has the name of a model file");
    checkReplaceable(path, kind);
    // Try a name as long as write-file-atomic may give its temporary file: the path, a dot and ten digits.
    const probe = `${path}.${randomInt(1e9, 1e10)}`;
    fs.writeFileSync(probe, "", { flag: "wx" });
    fs.rmSync(probe);
    return { name, kind, identity: stats ? identityOf(stats) : path, path, isStream: false };
  } catch (error) {
    throw cannot(`write ${name}`, error);
  }
}

/** Text is escaped for a terminal. Bytes cannot be, so they are refused. */
function forTerminal(content: Content): string {
  if (typeof content === "string") return escapedDocument(content);
  throw new Error("a terminal cannot show a binary file");
}

export function printContent(content: Content, stream: NodeJS.WriteStream = process.stdout): void {
  if (typeof content === "string") printDocument(content, stream);
  else stream.write(stream.isTTY ? forTerminal(content) : content);
}

/** Each write nests in the one before, so no file is replaced until all temporary files are written. */
async function writeAll([first, ...others]: [OutputFile, Content][]): Promise<void> {
  if (!first) return;
  const [{ name, kind, standard, path, isStream }, content] = first;
  if (standard) {
    printContent(content, standard);
    return writeAll(others);
  }
  try {
    // The file may have appeared or changed during the work.
    if (!isStream) checkReplaceable(path, kind);
  } catch (error) {
    throw cannot(`write ${name}`, error);
  }
  // write-file-atomic writes with one call and ignores the byte count, so a full disk would cut the file short.
  const write = (target: string): Promise<void> => {
    const file = fs.openSync(target, "w");
    try {
      fs.writeFileSync(file, isatty(file) ? forTerminal(content) : content);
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

export async function writeOutputs(outputs: [OutputFile, Content][]): Promise<void> {
  await writeAll(outputs.filter(([{ isStream }]) => !isStream));
  // A pipe may block, so streams wait until write-file-atomic has removed its signal handlers.
  await writeAll(outputs.filter(([{ isStream }]) => isStream));
}
