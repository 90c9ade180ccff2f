// Vertex positions of a glTF mesh. Morph targets add weighted offsets first ("Applying Morph Data" in the glTF 2.0
// specification). Linear blend skinning then takes the weighted mean of each vertex as its joints transform it.
// `used` lists the vertices that are wanted, and is undefined for all of them.
import type { FloatArray } from "../../runtime/check.js";
import type { JsonObject } from "./json.js";
import { addTransformedPoint, handednessOf, toWorld } from "./matrix.js";
import type { PrimitiveGroup, Skin } from "./plan.js";
import type { Accessor } from "./request.js";

export interface Joint {
  matrix: Float64Array;
  /** 1, or -1 if the matrix mirrors, or 0 if it is singular. */
  handedness: number;
}

/** The chosen elements of an accessor, or all of them, as floats. They are f32 only if that loses nothing. */
export function numbersOf({ values, width, divisor, count }: Accessor, chosen?: ArrayLike<number>): FloatArray {
  if (!chosen && (values instanceof Float32Array || values instanceof Float64Array)) return values;
  const isF32 = values instanceof Float32Array || (divisor === 1 && values.BYTES_PER_ELEMENT < 4);
  const length = chosen?.length ?? count;
  const numbers = new (isF32 ? Float32Array : Float64Array)(length * width);
  if (chosen && width === 3 && divisor === 1) {
    // The usual case, the positions that a mesh uses, is a plain copy.
    for (let i = 0, to = 0; i < length; i++, to += 3) {
      const from = 3 * chosen[i];
      numbers[to] = values[from];
      numbers[to + 1] = values[from + 1];
      numbers[to + 2] = values[from + 2];
    }
    return numbers;
  }
  // Normalised integers are divided by `divisor` and clamped at -1: for i8, both -128 and -127 stand for -1.
  const lowest = divisor === 1 ? -Infinity : -1;
  for (let i = 0, to = 0; i < length; i++) {
    const from = (chosen ? chosen[i] : i) * width;
    for (let k = 0; k < width; k++) numbers[to++] = Math.max(values[from + k] / divisor, lowest);
  }
  return numbers;
}

export function checkFinite<T extends FloatArray>(numbers: T, owner: JsonObject, what: string): T {
  for (let i = 0; i < numbers.length; i++)
    if (!Number.isFinite(numbers[i])) throw owner.error(`${what} is not finite: it holds ${numbers[i]}`);
  return numbers;
}

export function jointsOf({ joints, inverseBinds }: Skin): Joint[] {
  return joints.map((world, i) => {
    const matrix = inverseBinds ? toWorld(world, numbersOf(inverseBinds, [i])) : world;
    return { matrix, handedness: handednessOf(matrix) };
  });
}

function attributeOf(accessor: Accessor, { positions }: PrimitiveGroup, used?: Uint32Array): FloatArray {
  if (accessor.count !== positions.count)
    throw accessor.json.error(`has ${accessor.count} elements for ${positions.count} vertices`);
  return checkFinite(numbersOf(accessor, used), accessor.json, "an element");
}

export function morphedPositions(group: PrimitiveGroup, used?: Uint32Array): FloatArray {
  const base = attributeOf(group.positions, group, used);
  if (group.morphs.length === 0) return base;
  const positions = new Float64Array(base);
  for (const { offsets, weight } of group.morphs) {
    const deltas = attributeOf(offsets, group, used);
    for (let i = 0; i < positions.length; i++) positions[i] += weight * deltas[i];
  }
  return checkFinite(positions, group.primitives[0].json, "a morphed vertex");
}

/**
 * Skins the positions `rest`. Each vertex has four joints in each set of `influences`, and its weights are scaled to
 * sum to 1. If they sum to 0, it follows its first joint. Without influences, nothing moves.
 */
export function skinnedPositions(
  rest: FloatArray,
  group: PrimitiveGroup,
  joints: Joint[],
  used?: Uint32Array,
): { positions: Float64Array; isMirrored: boolean } {
  if (group.influences.length === 0) return { positions: new Float64Array(rest), isMirrored: false };
  const { json } = group.primitives[0];
  const sets = group.influences.map((set) => ({
    indices: attributeOf(set.joints, group, used),
    weights: attributeOf(set.weights, group, used),
  }));
  const positions = new Float64Array(rest.length);
  // The mesh counts as mirrored if mirroring joints carry most of the weight.
  let handedness = 0;
  const addJoint = (vertex: number, index: number, weight: number): void => {
    const joint = joints[index];
    if (!joint) throw json.error(`refers to joint ${index} of only ${joints.length}`);
    addTransformedPoint(joint.matrix, weight, rest, positions, 3 * vertex);
    handedness += weight * joint.handedness;
  };
  for (let vertex = 0, at = 0; 3 * vertex < rest.length; vertex++, at += 4) {
    let total = 0;
    for (const { weights } of sets) total += weights[at] + weights[at + 1] + weights[at + 2] + weights[at + 3];
    if (total === 0) addJoint(vertex, sets[0].indices[at], 1);
    else
      for (const { indices, weights } of sets)
        for (let i = at; i < at + 4; i++) if (weights[i] !== 0) addJoint(vertex, indices[i], weights[i] / total);
  }
  return { positions: checkFinite(positions, json, "a skinned vertex"), isMirrored: handedness < 0 };
}
