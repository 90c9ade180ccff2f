// Checked access to a glTF's JSON, in which any value may be of any type.
import { type CaromError, describe } from "../../runtime/error.js";
import { badFile } from "../model.js";

export const badGltf = (where: string, fault: string, options?: { cause?: unknown }): CaromError =>
  badFile("glTF", where, fault, options);

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** An object of the JSON that knows where it is, so that every error can say so. */
export class Entry {
  readonly path: string;
  private readonly fields: Record<string, unknown>;
  private readonly root: Entry;
  private readonly lists = new Map<string, Entry[]>();

  constructor(value: unknown, path: string, root?: Entry) {
    if (!isRecord(value)) throw badGltf(path, `must be an object, but is ${describe(value)}`);
    this.fields = value;
    this.path = path;
    this.root = root ?? this;
  }

  fault(fault: string, options?: { cause?: unknown }): CaromError {
    return badGltf(this.path, fault, options);
  }

  has(key: string): boolean {
    return this.fields[key] !== undefined && this.fields[key] !== null;
  }

  keys(): string[] {
    return Object.keys(this.fields);
  }

  /** Names are never a reason to refuse a file. */
  get name(): string {
    const { name } = this.fields;
    return typeof name === "string" || typeof name === "number" ? String(name) : "";
  }

  flag(key: string): boolean {
    return this.choice(key, [false, true], false);
  }

  text(key: string): string {
    const value = this.fields[key];
    if (typeof value !== "string") throw this.wrong(key, "a string", value);
    return value;
  }

  /** A count, a size or an offset. */
  whole(key: string, fallback?: number): number {
    const value = this.fields[key] ?? fallback;
    if (!Number.isSafeInteger(value) || (value as number) < 0) throw this.wrong(key, "a whole number", value);
    return value as number;
  }

  choice<T>(key: string, choices: readonly T[], fallback?: T): T {
    const value = (this.fields[key] ?? fallback) as T;
    if (!choices.includes(value)) throw this.wrong(key, choices.join(" or "), value);
    return value;
  }

  array(key: string): unknown[] {
    const value = this.fields[key] ?? [];
    if (!Array.isArray(value)) throw this.wrong(key, "an array", value);
    return value;
  }

  numbers(key: string, length?: number): number[] | undefined {
    if (!this.has(key)) return undefined;
    const values = this.array(key);
    if (length !== undefined && values.length !== length) throw this.wrong(key, `${length} numbers`, values);
    const at = values.findIndex((value) => !Number.isFinite(value));
    if (at >= 0) throw this.wrong(`${key}[${at}]`, "a finite number", values[at]);
    return values as number[];
  }

  object(key: string): Entry {
    return new Entry(this.fields[key], this.pathOf(key), this.root);
  }

  /** The same entries each time, so that they can be keys. */
  list(key: string): Entry[] {
    let entries = this.lists.get(key);
    if (!entries) {
      entries = this.array(key).map((value, i) => new Entry(value, `${this.pathOf(key)}[${i}]`, this.root));
      this.lists.set(key, entries);
    }
    return entries;
  }

  extensionNames(): string[] {
    return isRecord(this.fields.extensions) ? Object.keys(this.fields.extensions) : [];
  }

  extension(name: string): Entry | undefined {
    return this.extensionNames().includes(name) ? this.object("extensions").object(name) : undefined;
  }

  /** The entry of a top-level list whose index stands at `key`. */
  link(key: string, list: string): Entry {
    return this.follow(key, this.fields[key], list);
  }

  links(key: string, list: string): Entry[] {
    return this.array(key).map((index) => this.follow(key, index, list));
  }

  private follow(key: string, index: unknown, list: string): Entry {
    const entries = this.root.list(list);
    const entry = typeof index === "number" ? entries[index] : undefined;
    if (!entry) throw this.wrong(key, `the index of one of the ${entries.length} ${list}`, index);
    return entry;
  }

  private pathOf(key: string): string {
    return this.root === this ? key : `${this.path}.${key}`;
  }

  private wrong(key: string, expected: string, value: unknown): CaromError {
    return badGltf(this.pathOf(key), `must be ${expected}, but is ${describe(value)}`);
  }
}

/** The value at `key`, made the first time that it is asked for. */
export function cached<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  if (!map.has(key)) map.set(key, make());
  return map.get(key) as V;
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
