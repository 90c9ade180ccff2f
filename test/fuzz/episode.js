// One seeded sequence of calls, and what must hold for every call, good or bad.
import { isDeepStrictEqual, types } from "node:util";
import * as carom from "carom";
import * as carom2d from "carom/2d";
import * as io from "carom/io";
import { seededRandom } from "../support/random.js";
import { applied, Code, sourceOf } from "./source.js";
import { spoiled } from "./spoil.js";
import * as tricks from "./tricks.js";

/** Ends an action whose call was refused. */
export class Refusal extends Error {}

export class Fault extends Error {
  constructor(kind, detail = "") {
    super(detail);
    this.kind = kind;
  }
}

const isRecord = (value) =>
  Array.isArray(value) || (Object(value) === value && Object.getPrototypeOf(value) === Object.prototype);

/** A copy of the plain data in a value, made without running any getter. */
function contentOf(value) {
  if (types.isProxy(value)) return "proxy";
  if (ArrayBuffer.isView(value)) return value.length > 0 ? value.slice() : [];
  return isRecord(value) ? Object.entries(value).map(([key, field]) => [key, contentOf(field)]) : sourceOfLeaf(value);
}
const sourceOfLeaf = (value) => (Object(value) === value ? "object" : value);

const VECTORS_OF_MISSES = ["point", "pointA", "pointB", "normal", "barycentric"];
const UNBOUNDED = ["distance", "time", "min", "max", ""];

function flawOf(value, name, isBatch) {
  if (typeof value === "number") {
    if (Number.isNaN(value)) return !(isBatch && VECTORS_OF_MISSES.includes(name)) && `NaN in ${name}`;
    return !Number.isFinite(value) && !UNBOUNDED.includes(name) && `Infinity in ${name}`;
  }
  if (ArrayBuffer.isView(value)) {
    return (
      flawOf(value.find(Number.isNaN), name, isBatch) ||
      flawOf(
        value.find((x) => Math.abs(x) === Infinity),
        name,
      )
    );
  }
  if (types.isProxy(value) || !isRecord(value)) return false;
  if (/normal$/i.test(name) && Array.isArray(value) && Math.abs(Math.hypot(...value) - 1) > 1e-6) {
    return `a ${name} that is no unit vector`;
  }
  const isNamed = value.constructor === Object;
  for (const key of Object.keys(value)) {
    const flaw = flawOf(value[key], isNamed ? key : name, isBatch);
    if (flaw) return flaw;
  }
  return false;
}

const withoutNames = (callee) => callee.replace(/\b([a-z]+)\d+\b/g, "$1");

function expectSound(callee, result) {
  // A vertex that no triangle uses is kept as it came.
  const flaw = !/toMeshData|^io/.test(callee) && flawOf(result, "", callee.includes("Batch"));
  if (flaw) throw new Fault(`${withoutNames(callee)} gave ${flaw}`, sourceOf(result));
}

export class Episode {
  objects = [];
  /** Earlier calls, for getters to repeat in the middle of later ones. */
  queries = [];
  edits = [];
  /** Whether the oracles still know what every object holds. */
  isTracked = true;
  wasInterrupted = false;
  #scope = { carom, carom2d, io, ...tricks };
  #handles = [];
  #journal;
  #validator;

  constructor(seed, journal, pool, validator) {
    this.#validator = validator;
    this.#scope.pool = pool;
    this.random = seededRandom(seed);
    this.spoilRate = this.random.pick([0, 0.1, 0.5, 0.8]);
    this.#journal = journal;
  }

  /** Whether every object was made from the numbers of the episode's own frame. */
  get isPlain() {
    return this.isTracked && !this.objects.some(({ isDoubtful }) => isDoubtful);
  }

  chance(share) {
    return this.random.between(0, 1) < share;
  }

  /** The value, or as often nothing. */
  maybe(value) {
    return this.chance(0.5) ? value : undefined;
  }

  evaluate(text) {
    return new Function("scope", `with (scope) return ${text}`)(this.#scope);
  }

  note(line) {
    this.#journal.write(line);
  }

  /** All that can be seen of the objects that calls may edit. */
  #state() {
    const views = this.objects.filter(({ view }) => view);
    return views.map(({ view, value }) => {
      try {
        return view(value);
      } catch (error) {
        return error.code;
      }
    });
  }

  faultOf(callee, error) {
    if (error instanceof carom.CaromError || error instanceof tricks.OwnError) return undefined;
    const message = String(error?.message).replace(/\d+/g, "N");
    const stack = String(error?.stack).split("\n").slice(0, 8);
    const place = /at (\S+)/.exec(stack.find((line) => /dist\/|wasm:/.test(line)) ?? "")?.[1] ?? withoutNames(callee);
    return new Fault(`${error?.name} in ${place.replace(/.*\//, "")}: ${message}`, stack.join("\n"));
  }

  /** Has the kernels check every BVH and dynamic tree. */
  validate() {
    for (const handle of this.#handles) {
      try {
        this.#validator(handle);
      } catch (error) {
        throw new Fault(`a tree is invalid: ${error.message}`);
      }
    }
  }

  #attempt(callee, args, name, isSpoiled) {
    const text = applied(callee, ...args);
    const needsArguments = text.includes("detachAll");
    const line = needsArguments ? `${callee}(...(args = ${sourceOf(args)}))` : text;
    this.note(`${name ? `${name} = ` : ""}${line};`);
    const values = this.evaluate(sourceOf(args));
    this.#scope.args = values;
    const before = contentOf(values);
    const outcome = {};
    try {
      outcome.result = this.evaluate(`${callee}(...args)`);
    } catch (error) {
      outcome.error = error;
      const fault = this.faultOf(callee, error);
      if (fault) throw fault;
    }
    this.own(outcome.result);
    const mayWrite = needsArguments || this.wasInterrupted || (!outcome.error && text.includes("out: "));
    if (!mayWrite && !isDeepStrictEqual(before, contentOf(values))) {
      throw new Fault(`${withoutNames(callee)} changed its arguments`);
    }
    // A spoiled `out` keeps its junk beyond the count.
    const isJunk = isSpoiled && text.includes("out: ");
    // A bad entry's signed distance is NaN.
    const mayBeNaN = callee.endsWith("signedDistanceBatch") && text.includes('invalid: "miss"');
    if (!isJunk && !mayBeNaN) expectSound(callee, outcome.result);
    return outcome;
  }

  /** Makes the call with spoiled arguments. It may work, but if it does not, nothing may have changed. */
  #abuse(callee, args, isEdit, name) {
    let doubtful = spoiled(this, args);
    while (this.chance(0.25)) doubtful = spoiled(this, doubtful);
    const before = isEdit && this.#state();
    const outcome = this.#attempt(callee, doubtful, name, true);
    if (isEdit || name) this.validate();
    if (this.wasInterrupted || (isEdit && !outcome.error)) this.isTracked = false;
    else if (isEdit && !isDeepStrictEqual(before, this.#state())) {
      throw new Fault(`${withoutNames(callee)} failed, yet changed something`);
    }
    this.wasInterrupted = false;
    return outcome;
  }

  #run(callee, args, isEdit, name) {
    const { result, error } = this.#attempt(callee, args, name);
    if (isEdit || name) this.validate();
    if (error) throw new Refusal(`${withoutNames(callee)}: ${error.code}`, { cause: error });
    if (!name) (isEdit ? this.edits : this.queries).push(applied(callee, ...args));
    return result;
  }

  /** Calls a function that changes nothing. Abuse comes first, so that the checked answer shows any harm. */
  ask(callee, ...args) {
    if (this.chance(this.spoilRate)) this.#abuse(callee, args, false);
    return this.#run(callee, args, false);
  }

  /** As `ask`, with no abuse in between: for the second of two answers that must agree. */
  confirm(callee, ...args) {
    return this.#run(callee, args, false);
  }

  edit(callee, ...args) {
    if (this.chance(this.spoilRate / 2)) this.#abuse(callee, args, true);
    return this.#run(callee, args, true);
  }

  /** Calls a function, and keeps its result under a name, with `facts` for the oracles. */
  make(role, facts, callee, ...args) {
    const text = `${role}${this.objects.length}`;
    const doubtful = this.chance(this.spoilRate / 2) && this.#abuse(callee, args, false, text).result;
    const value = doubtful || this.#run(callee, args, false, text);
    this.#scope[text] = value;
    const object = new Code(text, { ...facts, role, value, isHandle: !!value.dispose, isDoubtful: !!doubtful });
    this.objects.push(object);
    return object;
  }

  /** As `confirm`, for a function that returns a promise. */
  async later(callee, args) {
    try {
      const result = await this.#run(callee, args, false, "promise");
      this.own(result);
      expectSound(callee, result);
      return result;
    } catch (error) {
      if (error instanceof Fault || error instanceof Refusal) throw error;
      if (error.code === "WORKER_FAILED") throw new Fault(`${callee} made a worker fail`, error.message);
      throw this.faultOf(callee, error) ?? new Refusal();
    }
  }

  async abuseLater(callee, args) {
    if (!this.chance(this.spoilRate)) return;
    try {
      await this.later(callee, spoiled(this, args));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    }
    if (this.wasInterrupted) this.isTracked = false;
    this.wasInterrupted = false;
  }

  /** Has a handle disposed at the end. */
  own(value) {
    if (!types.isProxy(value) && value?.dispose) this.#handles.push(value);
  }

  all(role) {
    return this.objects.filter((object) => object.role === role);
  }

  expect(holds, kind, ...evidence) {
    if (!holds) throw new Fault(kind, evidence.map(sourceOf).join("\n"));
  }

  expectSame(actual, expected, kind) {
    this.expect(isDeepStrictEqual(actual, expected), kind, actual, expected);
  }

  disposeAll() {
    for (const handle of this.random.shuffled(this.#handles)) handle.dispose();
  }
}
