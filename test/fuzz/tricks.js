// Awkward arguments. The calls that the fuzzer prints use these names.
import { MeshShape } from "carom";
import { PolylineShape } from "carom/2d";

export { equivalentOf } from "../support/element-sets.js";

/** What a caller's own getter throws. It is the one exception besides CaromError that may come out. */
export class OwnError extends Error {}

export function fail() {
  throw new OwnError();
}

/** A signal that aborts after so many turns of the promise queue. */
export function abortedAfter(turns) {
  const controller = new AbortController();
  const wait = (left) => (left > 0 ? queueMicrotask(() => wait(left - 1)) : controller.abort(new OwnError()));
  wait(turns);
  return controller.signal;
}

/** Writes over memory that has been freed, so that a later use of it shows. */
export function scribble() {
  const junk = [3, 3, 12, 12, 60, 300].flatMap((count) => {
    const positions = Float64Array.from({ length: 6 * count }, (_, i) => -1e50 / (i + 1));
    return [new MeshShape({ positions, indices: [] }), new PolylineShape({ positions })];
  });
  for (const shape of junk) shape.dispose();
}

function copiedInto(buffer, array, offset = 0) {
  const copy = new array.constructor(buffer, offset);
  copy.set(array);
  return copy;
}

export const shared = (array) => copiedInto(new SharedArrayBuffer(array.byteLength), array);
export const resizable = (array) =>
  copiedInto(new ArrayBuffer(array.byteLength, { maxByteLength: 2 * array.byteLength }), array);
export const shifted = (array) =>
  copiedInto(new ArrayBuffer(array.byteLength + array.BYTES_PER_ELEMENT), array, array.BYTES_PER_ELEMENT);

export function detached(array) {
  if (array.buffer.resizable) array.buffer.resize(0);
  else if (array.buffer instanceof ArrayBuffer && array.length > 0) {
    structuredClone(array.buffer, { transfer: [array.buffer] });
  }
  return array;
}

/** Takes the buffers from under all the typed arrays in a value. */
export function detachAll(value) {
  if (ArrayBuffer.isView(value)) detached(value);
  else if (Array.isArray(value) || value?.constructor === Object) Object.values(value).forEach(detachAll);
}

/** Stands for `value`, and runs `action` on the read of a property that has `reads` others before it. */
export function meddling(value, reads, action) {
  let left = reads;
  return new Proxy(value, {
    get(target, key) {
      if (left-- === 0) action();
      return target[key];
    },
  });
}

/** Stands for `value`, but gives `other` in place of a property on the read that has `reads` others before it. */
export function fickle(value, reads, other) {
  let left = reads;
  // No true array can lie about its length.
  return new Proxy({}, { get: (_, key) => (left-- === 0 ? other : value[key]) });
}
