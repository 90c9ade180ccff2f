// Checked access to a glTF's JSON, in which any value may be of any type.
import { type CaromError, describe } from "../../runtime/error.js";
import { badFile } from "../model.js";

export const badGltf = (where: string, problem: string, options?: { cause?: unknown }): CaromError =>
  badFile("glTF", where, problem, options);

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** An object of the JSON with its path, such as "accessors[3]", so that every error can say where it is. */
export class JsonObject {
  readonly path: string;
  private readonly fields: Record<string, unknown>;
  private readonly root: JsonObject;
  private readonly lists = new Map<string, JsonObject[]>();

  constructor(value: unknown, path: string, root?: JsonObject) {
    if (!isRecord(value)) throw badGltf(path, `must be an object, but is ${describe(value)}`);
    this.fields = value;
    this.path = path;
    this.root = root ?? this;
  }

  error(problem: string, options?: { cause?: unknown }): CaromError {
    return badGltf(this.path, problem, options);
  }

  has(key: string): boolean {
    return this.fields[key] !== undefined && this.fields[key] !== null;
  }

  keys(): string[] {
    return Object.keys(this.fields);
  }

  /** Empty if `name` is missing or of a wrong type, which is no reason to refuse a file. */
  get name(): string {
    const { name } = this.fields;
    return typeof name === "string" || typeof name === "number" ? String(name) : "";
  }

  /** Unchecked, for a field of which a wrong type is no reason to refuse a file. */
  value(key: string): unknown {
    return this.fields[key];
  }

  flag(key: string): boolean {
    return this.choice(key, [false, true], false);
  }

  text(key: string): string {
    const value = this.fields[key];
    if (typeof value !== "string") throw this.badField(key, "a string", value);
    return value;
  }

  /** A count, a size or an offset. */
  wholeNumber(key: string, fallback?: number): number {
    const value = this.fields[key] ?? fallback;
    if (!Number.isSafeInteger(value) || (value as number) < 0) throw this.badField(key, "a whole number", value);
    return value as number;
  }

  choice<T>(key: string, choices: readonly T[], fallback?: T): T {
    const value = (this.fields[key] ?? fallback) as T;
    if (!choices.includes(value)) throw this.badField(key, choices.join(" or "), value);
    return value;
  }

  array(key: string): unknown[] {
    const value = this.fields[key] ?? [];
    if (!Array.isArray(value)) throw this.badField(key, "an array", value);
    return value;
  }

  numbers(key: string, length?: number): number[] | undefined {
    if (!this.has(key)) return undefined;
    const values = this.array(key);
    if (length !== undefined && values.length !== length) throw this.badField(key, `${length} numbers`, values);
    const at = values.findIndex((value) => !Number.isFinite(value));
    if (at >= 0) throw this.badField(`${key}[${at}]`, "a finite number", values[at]);
    return values as number[];
  }

  object(key: string): JsonObject {
    return new JsonObject(this.fields[key], this.pathOf(key), this.root);
  }

  /** An array of objects. Each call returns the same `JsonObject`s, so that they can be the keys of maps. */
  list(key: string): JsonObject[] {
    return cached(this.lists, key, () =>
      this.array(key).map((value, i) => new JsonObject(value, `${this.pathOf(key)}[${i}]`, this.root)),
    );
  }

  extensionNames(): string[] {
    return isRecord(this.fields.extensions) ? Object.keys(this.fields.extensions) : [];
  }

  extension(name: string): JsonObject | undefined {
    return this.extensionNames().includes(name) ? this.object("extensions").object(name) : undefined;
  }

  /** Follows the index in the field `key` into a top-level array, such as "accessors". */
  reference(key: string, list: string): JsonObject {
    return this.follow(key, this.fields[key], list);
  }

  references(key: string, list: string): JsonObject[] {
    return this.array(key).map((index) => this.follow(key, index, list));
  }

  private follow(key: string, index: unknown, list: string): JsonObject {
    const objects = this.root.list(list);
    const json = typeof index === "number" ? objects[index] : undefined;
    if (!json) throw this.badField(key, `the index of one of the ${objects.length} ${list}`, index);
    return json;
  }

  private pathOf(key: string): string {
    return this.root === this ? key : `${this.path}.${key}`;
  }

  private badField(key: string, expected: string, value: unknown): CaromError {
    return badGltf(this.pathOf(key), `must be ${expected}, but is ${describe(value)}`);
  }
}

/** The value at `key`, made the first time that it is asked for. */
export function cached<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  if (!map.has(key)) map.set(key, make());
  return map.get(key) as V;
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
