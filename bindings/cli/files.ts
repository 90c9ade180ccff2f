// Output files, which appear whole or not at all.
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { getSystemErrorMap } from "node:util";

/** An output of such a name is most likely a model, taken for the flag's value or read through a glTF. */
const MODEL_NAME = /\.(obj|stl|ply|gltf|glb|bin)(\.gz)?$/i;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export interface OutputFile {
  /** As the user gave it. */
  name: string;
  /** With links followed, so that a link stays one. */
  path: string;
  /** What is there now. */
  stats?: fs.BigIntStats;
}

/** The cause alone, without the code, the call and the path that Node adds. */
export function reasonOf(error: unknown): string {
  const { errno, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno ?? 0)?.[1] ?? message;
}

function writing<Result>(name: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw new Error(`cannot write ${name}: ${reasonOf(error)}`);
  }
}

const statsOf = (path: string): fs.BigIntStats | undefined =>
  fs.statSync(path, { bigint: true, throwIfNoEntry: false });
const draftOf = (path: string): string => join(dirname(path), `.carom-${randomUUID()}.tmp`);
/** A device or a pipe is written to, never replaced. */
const isStream = ({ stats }: Pick<OutputFile, "stats">): boolean => stats !== undefined && !stats.isFile();

function isSameFile(stats: fs.BigIntStats, path: string): boolean {
  const other = fs.existsSync(path) ? statsOf(path) : undefined;
  return other?.dev === stats.dev && other.ino === stats.ino;
}

/** Throws now, before the long work, if the file could not or should not be written. It leaves nothing behind. */
export function planOutput(name: string, inputs: string[]): OutputFile {
  return writing(name, () => {
    if (name === "") throw new Error("the name is empty");
    const stats = statsOf(name);
    if (stats?.isDirectory() || name.endsWith("/")) throw new Error("it is a folder");
    if (stats && inputs.some((input) => isSameFile(stats, input))) throw new Error("it is one of the inputs");
    if (stats) fs.accessSync(name, fs.constants.W_OK);
    if (isStream({ stats })) return { name, path: name, stats };
    const path = stats ? fs.realpathSync(name) : join(fs.realpathSync(dirname(name)), basename(name));
    if (MODEL_NAME.test(path)) throw new Error("it has the name of a model file");
    const draft = draftOf(path);
    fs.writeFileSync(draft, "", { flag: "wx" });
    fs.rmSync(draft);
    return { name, path, stats };
  });
}

function replaceAll(outputs: [OutputFile, string][]): void {
  const drafts = outputs.map(([{ path }]) => draftOf(path));
  try {
    outputs.forEach(([{ name, stats }, content], i) => {
      const mode = stats && Number(stats.mode) & 0o777;
      writing(name, () => fs.writeFileSync(drafts[i], content, { flag: "wx", flush: true, mode }));
    });
    for (const [i, [{ name, path }]] of outputs.entries()) writing(name, () => fs.renameSync(drafts[i], path));
  } finally {
    for (const draft of drafts) fs.rmSync(draft, { force: true });
  }
}

/** Writes drafts beside the files, and renames them once all are written. A signal waits, so that no draft is left. */
export async function writeOutputs(outputs: [OutputFile, string][]): Promise<void> {
  let held: NodeJS.Signals | undefined;
  const hold = (signal: NodeJS.Signals): void => {
    held = signal;
  };
  for (const signal of SIGNALS) process.on(signal, hold);
  try {
    replaceAll(outputs.filter(([file]) => !isStream(file)));
  } finally {
    // Signals arrive when the event loop polls, which it is sure to do between two of these.
    await setImmediate();
    await setImmediate();
    for (const signal of SIGNALS) process.off(signal, hold);
    if (held) process.kill(process.pid, held);
  }
  for (const [file, content] of outputs) {
    if (isStream(file)) writing(file.name, () => fs.writeFileSync(file.path, content));
  }
}
