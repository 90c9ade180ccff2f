// The public broad phase on bare AABBs, for 2D and 3D: `overlappingPairs` and `BroadPhase`.
import { Space } from "#kernels";
import { MAX_BOXES, MAX_COORDINATE } from "../../assembly/memory/limits.js";
import { NOT_FOUND } from "../../assembly/memory/results.js";
import { badNumber, checkOptions, countRecords, isWithin, type TypedArray, toTyped } from "../runtime/check.js";
import { CaromError, tooLarge } from "../runtime/error.js";
import { Resource, STATE } from "../runtime/handle.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Numbers } from "../runtime/types.js";
import { type PairChanges, PairHistory, type Pairs, readChangesOut, readPairsOut, toPairs } from "./pair-changes.js";
import { type BroadPhaseMethod, findOnce, PairFinder, readMethod } from "./pair-finder.js";

const AXES = Space.Dimensions;

/** Returns the boxes as a typed array, so that reading them runs none of the caller's code. */
function readBoxes(boxes: Numbers): TypedArray {
  const count = countRecords("boxes", boxes, 2 * AXES);
  if (count > MAX_BOXES) throw tooLarge("boxes", count, MAX_BOXES, "boxes");
  return toTyped("boxes", boxes, 2 * AXES * count);
}

function badBox(boxes: TypedArray, id: number): CaromError {
  const first = 2 * AXES * id;
  for (let i = first; i < first + 2 * AXES; i++) {
    if (!isWithin(boxes[i], MAX_COORDINATE)) return badNumber(`boxes[${i}], in box ${id},`, boxes[i]);
  }
  let low = first;
  while (boxes[low] <= boxes[low + AXES]) low++;
  const order = `boxes[${low}] is ${boxes[low]}, and boxes[${low + AXES}] is ${boxes[low + AXES]}`;
  return new CaromError("INVALID_INPUT", `box ${id} has its min above its max: ${order}`);
}

/** Copies the boxes in as f64, checks them, and returns their address and their count. */
function writeBoxes(scratch: Scratch, boxes: TypedArray): [address: number, count: number] {
  const count = boxes.length / (2 * AXES);
  const address = scratch.writeFloats(boxes);
  const bad = scratch.kernels.findBadBox(address, count);
  if (bad !== NOT_FOUND) throw badBox(boxes, bad);
  return [address, count];
}

/**
 * The pairs of boxes that overlap or touch, exactly. A box is six numbers, its min and then its max, and its id is its
 * place in the array.
 * @throws CaromError naming the box, if one has a number that is not finite or its min above its max.
 */
export function overlappingPairs(boxes: Numbers, options?: { method?: BroadPhaseMethod; out?: Pairs }): Pairs {
  const { method, out } = checkOptions(options, "method out");
  const chosen = readMethod("method", method);
  const target = readPairsOut("out", out);
  const numbers = readBoxes(boxes);
  return call((scratch) => toPairs(scratch, findOnce(scratch, chosen, ...writeBoxes(scratch, numbers)), target));
}

/** {@link overlappingPairs} frame after frame, with the pairs that began and ended. */
export class BroadPhase extends Resource {
  readonly #finder: PairFinder;
  readonly #history: PairHistory;

  constructor(options?: { method?: BroadPhaseMethod }) {
    super();
    const { owned } = this[STATE];
    this.#finder = new PairFinder(owned, readMethod("method", checkOptions(options, "method").method));
    this.#history = new PairHistory(owned);
  }

  /**
   * Takes all the boxes as they are now. Their number may change: if an id is gone, its pairs are reported as ended. A
   * call that throws does not count as a frame, and leaves `out` as it was.
   */
  update(boxes: Numbers, options?: { out?: PairChanges }): PairChanges {
    const target = readChangesOut(checkOptions(options, "out").out);
    const numbers = readBoxes(boxes);
    this[STATE].owned.check("the broad phase");
    return call((scratch) => {
      const keys = this.#finder.find(scratch, ...writeBoxes(scratch, numbers));
      return this.#history.advance(scratch, keys, target);
    });
  }
}
