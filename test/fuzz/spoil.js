// Turns the arguments of a good call into those of a doubtful one.
import { applied, Code, sourceOf } from "./source.js";

const ODD_NUMBERS = [
  ...[NaN, Infinity, -Infinity, 0, -0, -1, 1, 0.5, 3, 255, 65536, 2 ** 31, 2 ** 32, 2 ** 53, -(2 ** 31)],
  ...[Number.MIN_VALUE, -Number.MIN_VALUE, 1e-310, 1e-160, 1e-45, 1e-38, 1e-17, 1e17, 1e29, -1e30, 1e39, 1e59, 1e160],
  Number.MAX_VALUE,
];
const WRONG_TYPES = [
  ...["undefined", "null", "true", '"1"', '""', '"abc"', "1n", "Symbol()", "() => 1", "{}", "[]", "[[]]", "Array(3)"],
  ...["Object.create(null)", "new Number(1)", "new Date(0)", "new Map()", "new ArrayBuffer(24)"],
  ...["new DataView(new ArrayBuffer(24))", "new BigInt64Array(6)", "new Uint8ClampedArray(6)", "new Float64Array(0)"],
  ...["{ length: 3 }", "{ length: -6 }", "{ length: NaN }", "{ length: 1.5 }", "{ length: Infinity }"],
  ...["{ length: 72 * 2 ** 40 }", "{ x: 1, y: 2 }", "{ elements: null }", "{ constructor: { name: Symbol() } }"],
];
const ARRAY_TYPES = [Float32Array, Float64Array, Int32Array, Uint32Array, Int8Array, Uint16Array];

const isList = (value) => Array.isArray(value) || ArrayBuffer.isView(value);
const isContainer = (value) => typeof value === "object" && value !== null && !(value instanceof Code);

function stranger({ random, objects }) {
  if (objects.length > 0 && random.integer(0, 3) === 0) return random.pick(objects);
  return random.integer(0, 2) === 0 ? random.pick(ODD_NUMBERS) : new Code(random.pick(WRONG_TYPES));
}

/** Something for a getter to do in the middle of a call. */
function interruption(episode) {
  const { random, objects, queries } = episode;
  const handles = objects.filter(({ isHandle }) => isHandle).map(({ text }) => `${text}.dispose()`);
  const choices = [
    ["fail()"],
    ["detachAll(args)"],
    handles,
    [`[${[...handles, "scribble()"]}]`],
    queries.slice(-20),
    episode.edits.slice(-20),
  ];
  return random.pick(random.pick(choices.filter((list) => list.length > 0)));
}

function spoiledList(episode, list) {
  const { random } = episode;
  const numbers = [...list].map((item) => (typeof item === "number" ? item : 0));
  const typed = ArrayBuffer.isView(list) ? list : Float64Array.from(numbers);
  return random.pick([
    () => list.slice(0, random.integer(0, list.length)),
    () => [...list, ...list.slice(0, random.integer(1, 6))],
    () => random.pick(ARRAY_TYPES).from(numbers),
    () => numbers.map((number) => number * 2 ** random.integer(-1100, 110)),
    (factor = 2 ** random.integer(-1100, 110)) => numbers.map((number) => number * factor),
    () => numbers.map(() => numbers[0]),
    () => new Code(applied(random.pick(["shared", "resizable", "shifted", "detached"]), typed)),
  ])();
}

function spoiledValue(episode, value) {
  const { random } = episode;
  if (typeof value === "number" && random.integer(0, 3) > 0) return random.pick(ODD_NUMBERS);
  if (!isContainer(value)) return stranger(episode);
  const reads = random.integer(0, random.pick([1, 4, 20]));
  const choice = random.integer(0, 9);
  if (choice === 0)
    return isList(value) || episode.chance(0.5) ? stranger(episode) : new Code(applied("Object.freeze", value));
  if (choice === 1) return new Code(applied("fickle", value, reads, stranger(episode)));
  if (choice < 4) {
    episode.wasInterrupted = true;
    return new Code(`meddling(${sourceOf(value)}, ${reads}, () => ${interruption(episode)})`);
  }
  return choice < 6 && isList(value) ? spoiledList(episode, value) : spoiled(episode, value);
}

/** A copy of a list or a record with one part spoiled. */
export function spoiled(episode, container) {
  const copy = isList(container) ? [...container] : { ...container };
  const keys = Object.keys(copy);
  if (keys.length === 0) return isList(copy) ? [stranger(episode)] : { out: stranger(episode) };
  const key = episode.random.pick(keys);
  copy[key] = spoiledValue(episode, copy[key]);
  return ArrayBuffer.isView(container) && typeof copy[key] === "number" ? container.constructor.from(copy) : copy;
}
