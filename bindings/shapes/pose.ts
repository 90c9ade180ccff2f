// Reads and checks poses: affine, invertible, and of uniform scale for a round shape (one with a radius). Each check
// has a fast path that nearly every matrix passes, and a slow one that decides the rest and words the error.

import { LAST_ENTRY_TOLERANCE, MAX_COORDINATE, UNIFORM_TOLERANCE } from "../../assembly/memory/limits.js";
import { badNumber, isArrayLike, isObject, isWithin, readVector } from "../runtime/check.js";
import { CaromError, invalid } from "../runtime/error.js";
import { checkKeys, wrongKey } from "../runtime/keys.js";
import { determinant, IDENTITY, multiply } from "../runtime/matrix.js";
import type { Numbers, QuatLike, Vec3Like } from "../runtime/types.js";

/**
 * An invertible affine map: 16 numbers in column-major order; position, rotation and scale; or a matrix or a scene node
 * of three.js, Babylon.js or PlayCanvas. A node stands for its world transform at the time of the call. A
 * point's posed x is `m[0] * x + m[4] * y + m[8] * z + m[12]`, in f64 and from left to right. Queries that are called
 * exact are exact for the coordinates so rounded.
 *
 * A node's transform is where its engine would draw it, with its parents and its pivot. A pose is singular, and so
 * INVALID_INPUT, if its determinant is lost in rounding, or if it shrinks something by more than 1e60. Its scale is
 * uniform if its columns are square to each other and equally long, to 1e-5.
 */
export type Pose =
  | Numbers
  | { position?: Vec3Like; quaternion?: QuatLike; scale?: number | Vec3Like }
  | { elements: Numbers }
  | { m: Numbers }
  | { data: Numbers }
  | {
      /** Babylon.js's world transform. */
      computeWorldMatrix(force: boolean): { m: Numbers };
      getScene: unknown;
    }
  | {
      /** PlayCanvas's world transform. */
      getWorldTransform(): { data: Numbers };
      getLocalPosition: unknown;
    };

/** What is read of a three.js `Object3D`. */
interface ThreeNode {
  parent: ThreeNode | null;
  matrix: { elements: Numbers };
  matrixWorld: { elements: Numbers };
  matrixAutoUpdate: boolean;
  matrixWorldAutoUpdate: boolean;
  updateMatrix(): void;
}

/** @internal Sixteen checked numbers. A plain array is several times as quick to make as a typed one. */
export type Matrix = readonly number[];

/** Bounds a determinant's rounding error, relative to the sum of the magnitudes of its six terms. */
const DETERMINANT_ERROR = 4 * Number.EPSILON;
/** Columns whose squared lengths are above this go through the fast paths without underflow. */
const MIN_SQUARED_LENGTH = 1e-60;
const { abs } = Math;
const vectorBuffer = new Float64Array(4);

/** Throws for the first of 16 numbers that cannot be in an affine matrix. */
function checkEntries(name: string, entries: readonly unknown[], first = 0): void {
  entries.forEach((number, i) => {
    if (!isWithin(number, MAX_COORDINATE)) throw badNumber(`${name}[${first + i}]`, number);
    if (i === 15 ? Math.abs(number - 1) > LAST_ENTRY_TOLERANCE : i % 4 === 3 && number !== 0) {
      throw invalid(`${name}[${first + i}]`, `${IDENTITY[i]} in an affine, column-major matrix`, number);
    }
  });
}

function orNaN(value: unknown): number {
  return typeof value === "number" ? value : NaN;
}

function absOrNaN(value: unknown): number {
  return typeof value === "number" ? Math.abs(value) : NaN;
}

/** The fast path of `checkEntries`. It is unrolled, for batches. */
function isClearlyAffine(m: Numbers, at: number): boolean {
  const x = absOrNaN(m[at]) + absOrNaN(m[at + 1]) + absOrNaN(m[at + 2]);
  const y = absOrNaN(m[at + 4]) + absOrNaN(m[at + 5]) + absOrNaN(m[at + 6]);
  const z = absOrNaN(m[at + 8]) + absOrNaN(m[at + 9]) + absOrNaN(m[at + 10]);
  const translation = absOrNaN(m[at + 12]) + absOrNaN(m[at + 13]) + absOrNaN(m[at + 14]);
  return (
    x + y + z + translation <= MAX_COORDINATE &&
    m[at + 3] === 0 &&
    m[at + 7] === 0 &&
    m[at + 11] === 0 &&
    m[at + 15] === 1
  );
}

/** The two arms are apart because an engine is quick only where a line sees few types of array. */
function copyMatrix(m: Numbers): Matrix {
  return Array.isArray(m)
    ? [m[0], m[1], m[2], m[3], m[4], m[5], m[6], m[7], m[8], m[9], m[10], m[11], m[12], m[13], m[14], m[15]]
    : [m[0], m[1], m[2], m[3], m[4], m[5], m[6], m[7], m[8], m[9], m[10], m[11], m[12], m[13], m[14], m[15]];
}

function readMatrix(name: string, m: unknown): Matrix {
  if (!isArrayLike(m) || m.length !== 16) throw invalid(name, "16 numbers", m);
  const matrix = copyMatrix(m);
  if (!isClearlyAffine(matrix, 0)) checkEntries(name, matrix);
  return matrix;
}

function readRotation(name: string, quaternion: unknown): number[] {
  const q = readVector(name, quaternion, 4, Number.MAX_VALUE, vectorBuffer, ".quaternion");
  const size = Math.max(Math.abs(q[0]), Math.abs(q[1]), Math.abs(q[2]), Math.abs(q[3]));
  if (size === 0) throw new CaromError("INVALID_INPUT", `${name}.quaternion is zero, which is no rotation`);
  const x = q[0] / size;
  const y = q[1] / size;
  const z = q[2] / size;
  const w = q[3] / size;
  // Dividing by |q|² / 2 at the end, and not normalising first, makes rotations by 90° exact.
  const half = (x * x + y * y + z * z + w * w) / 2;
  // biome-ignore format: a column a line
  return [
    1 - (y * y + z * z) / half, (x * y + z * w) / half, (x * z - y * w) / half, 0,
    (x * y - z * w) / half, 1 - (x * x + z * z) / half, (y * z + x * w) / half, 0,
    (x * z + y * w) / half, (y * z - x * w) / half, 1 - (x * x + y * y) / half, 0,
    0, 0, 0, 1,
  ];
}

function readScale(name: string, scale: unknown): Float64Array {
  if (isObject(scale)) return readVector(name, scale, 3, MAX_COORDINATE, vectorBuffer, ".scale");
  if (!isWithin(scale, MAX_COORDINATE)) throw badNumber(`${name}.scale`, scale);
  vectorBuffer[0] = vectorBuffer[1] = vectorBuffer[2] = scale;
  return vectorBuffer;
}

/** Refuses what would otherwise be read as the identity. These four may be getters, which `checkKeys` does not see. */
function checkPartNames(name: string, pose: Record<string, unknown>): void {
  if (pose.position === undefined && pose.translation !== undefined) throw wrongKey(name, "translation", "position");
  if (pose.position === undefined && pose.x !== undefined) throw wrongKey(name, "x", "position");
  if (pose.position === undefined && "matrix" in pose) throw wrongKey(name, "matrix", "elements");
  if (pose.quaternion === undefined && pose.rotation !== undefined) throw wrongKey(name, "rotation", "quaternion");
}

function readParts(name: string, pose: Record<string, unknown>, isRound: boolean): Matrix {
  checkPartNames(name, pose);
  const { position, quaternion, scale } = pose;
  const matrix =
    quaternion === undefined ? [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1] : readRotation(name, quaternion);
  if (scale !== undefined) {
    const factors = readScale(name, scale);
    // Adding 0 turns -0 into 0.
    for (let i = 0; i < 12; i++) matrix[i] = matrix[i] * factors[i >> 2] + 0;
  }
  if (position !== undefined) {
    const translation = readVector(name, position, 3, MAX_COORDINATE, vectorBuffer, ".position");
    matrix[12] = translation[0];
    matrix[13] = translation[1];
    matrix[14] = translation[2];
  }
  // A rotation suits any shape.
  return scale === undefined || isClearlySimilarity(matrix) ? matrix : checkLinearPart(name, matrix, isRound);
}

/**
 * The `matrixWorld` that three.js's next frame would give the node. `updateWorldMatrix` would miss a matrix that was set
 * by hand, and would clear the flags by which the node's other descendants are updated.
 */
function readThreeNode(name: string, node: ThreeNode): Matrix {
  if (node.matrixWorldAutoUpdate === false) return readMatrix(`${name}.matrixWorld`, node.matrixWorld.elements);
  if (node.matrixAutoUpdate) node.updateMatrix();
  const local = readMatrix(`${name}.matrix`, node.matrix.elements);
  return node.parent ? readMatrix(name, multiply(readThreeNode(`${name}.parent`, node.parent), local)) : local;
}

function hasOnlyParts(pose: object): boolean {
  for (const key in pose) if (key !== "position" && key !== "quaternion" && key !== "scale") return false;
  return true;
}

/** The matrix of another engine's node or matrix, if the pose is one. */
function readEngineObject(name: string, pose: Record<string, unknown>): Matrix | undefined {
  if (pose.isObject3D && typeof pose.updateMatrix === "function")
    return readThreeNode(name, pose as unknown as ThreeNode);
  // Babylon.js. Unless forced, it keeps the matrix that it first computed in this frame.
  if (typeof pose.computeWorldMatrix === "function" && "getScene" in pose)
    return readMatrix(name, pose.computeWorldMatrix(true)?.m);
  // PlayCanvas.
  if (typeof pose.getWorldTransform === "function" && "getLocalPosition" in pose)
    return readMatrix(name, pose.getWorldTransform()?.data);
  // Beside a part, `m` and `data` are the caller's own. A Babylon.js matrix has a method `scale`.
  if (
    pose.position === undefined &&
    pose.quaternion === undefined &&
    (pose.scale === undefined || typeof pose.scale === "function")
  ) {
    const key = isArrayLike(pose.m) ? "m" : "data";
    if (isArrayLike(pose[key])) return readMatrix(`${name}.${key}`, pose[key]);
  }
  return undefined;
}

/** A pose that is no array, has no `elements`, and has other keys than its parts. */
function readObject(name: string, pose: Record<string, unknown>, isRound: boolean): Matrix {
  const matrix = readEngineObject(name, pose);
  if (matrix) return isClearlySimilarity(matrix) ? matrix : checkLinearPart(name, matrix, isRound);
  checkKeys(name, pose, pose.position === undefined ? "position quaternion scale elements" : "quaternion scale");
  return readParts(name, pose, isRound);
}

function dotColumns(m: Numbers, i: number, j: number): number {
  return m[i] * m[j] + m[i + 1] * m[j + 1] + m[i + 2] * m[j + 2];
}

/** The fast path: the determinant exceeds 1e-6 of the product of the columns' lengths, and no column is tiny. */
function isClearlyInvertible(m: Numbers, at: number): boolean {
  const x = dotColumns(m, at, at);
  const y = dotColumns(m, at + 4, at + 4);
  const z = dotColumns(m, at + 8, at + 8);
  const volume = determinant(m, at);
  return Math.min(x, y, z) > MIN_SQUARED_LENGTH && volume * volume > 1e-12 * x * y * z;
}

function checkInvertible(name: string, m: Matrix): Matrix {
  if (isClearlyInvertible(m, 0)) return m;
  let termSizes = 0;
  let largestCofactor = 0;
  for (let column = 0; column < 3; column++) {
    const next = 4 * ((column + 1) % 3);
    const last = 4 * ((column + 2) % 3);
    for (let row = 0; row < 3; row++) {
      const forward = m[next + ((row + 1) % 3)] * m[last + ((row + 2) % 3)];
      const backward = m[next + ((row + 2) % 3)] * m[last + ((row + 1) % 3)];
      largestCofactor = Math.max(largestCofactor, Math.abs(forward - backward));
      if (column === 0) termSizes += Math.abs(m[row]) * (Math.abs(forward) + Math.abs(backward));
    }
  }
  const volume = determinant(m);
  const size = Math.abs(volume);
  // An entry of the inverse is a cofactor over the determinant, so the second test bounds the inverse.
  if (size > DETERMINANT_ERROR * termSizes && largestCofactor <= MAX_COORDINATE * size) return m;
  throw new CaromError("INVALID_INPUT", `${name} is singular: it flattens the shape (its determinant is ${volume})`);
}

/**
 * The fast path for nearly every pose: a rotation, a uniform scale and a translation, all well within the limits. The
 * sum is stricter than `hasUniformScale`, and the square `size` bounds every entry of the linear part.
 */
function isClearlySimilarity(m: Matrix): boolean {
  // biome-ignore format: a column a line
  const ax = orNaN(m[0]), ay = orNaN(m[1]), az = orNaN(m[2]),
    bx = orNaN(m[4]), by = orNaN(m[5]), bz = orNaN(m[6]),
    cx = orNaN(m[8]), cy = orNaN(m[9]), cz = orNaN(m[10]);
  const size = ax * ax + ay * ay + az * az;
  const stretch = abs(bx * bx + by * by + bz * bz - size) + abs(cx * cx + cy * cy + cz * cz - size);
  const shear = abs(ax * bx + ay * by + az * bz) + abs(ax * cx + ay * cy + az * cz) + abs(bx * cx + by * cy + bz * cz);
  return stretch + shear <= UNIFORM_TOLERANCE * size && size > MIN_SQUARED_LENGTH && size < MAX_COORDINATE;
}

function isClearlyTranslation(m: Matrix): boolean {
  const isLastRow = m[3] === 0 && m[7] === 0 && m[11] === 0 && m[15] === 1;
  return isLastRow && absOrNaN(m[12]) + absOrNaN(m[13]) + absOrNaN(m[14]) <= MAX_COORDINATE;
}

/** @internal Checks a `Pose`, and returns its matrix. `isRound`, for a shape with a radius, demands uniform scale. */
export function readPose(name: string, pose: unknown, isRound = false): Matrix {
  if (!isObject(pose)) throw invalid(name, "16 numbers, { elements } or { position, quaternion, scale }", pose);
  const { length } = pose;
  const numbers = typeof length === "number" ? pose : pose.elements;
  if (numbers === undefined)
    return hasOnlyParts(pose) ? readParts(name, pose, isRound) : readObject(name, pose, isRound);
  if (!(numbers === pose ? length === 16 : isObject(numbers) && numbers.length === 16))
    throw invalid(numbers === pose ? name : `${name}.elements`, "16 numbers", numbers);
  const matrix = copyMatrix(numbers as Numbers);
  if (isClearlySimilarity(matrix) && isClearlyTranslation(matrix)) return matrix;
  if (!isClearlyAffine(matrix, 0)) checkEntries(numbers === pose ? name : `${name}.elements`, matrix);
  return checkLinearPart(name, matrix, isRound);
}

function checkLinearPart(name: string, matrix: Matrix, isRound: boolean): Matrix {
  checkInvertible(name, matrix);
  if (isRound) checkUniformScale(name, matrix);
  return matrix;
}

/** Whether the scale is uniform, with a square of at least `least`. That proves most poses invertible too. */
function hasUniformScale(m: Numbers, at: number, least: number): boolean {
  // biome-ignore format: a column a line
  const ax = m[at], ay = m[at + 1], az = m[at + 2],
    bx = m[at + 4], by = m[at + 5], bz = m[at + 6],
    cx = m[at + 8], cy = m[at + 9], cz = m[at + 10];
  const x = ax * ax + ay * ay + az * az;
  const y = bx * bx + by * by + bz * bz;
  const z = cx * cx + cy * cy + cz * cz;
  const tolerance = UNIFORM_TOLERANCE * x;
  // A relative error of e in a length is one of 2e in its square.
  const isEqual =
    Math.abs(x - y) <= 2 * tolerance && Math.abs(y - z) <= 2 * tolerance && Math.abs(z - x) <= 2 * tolerance;
  const isOrthogonal =
    Math.abs(ax * bx + ay * by + az * bz) <= tolerance && Math.abs(ax * cx + ay * cy + az * cz) <= tolerance;
  return isEqual && isOrthogonal && Math.abs(bx * cx + by * cy + bz * cz) <= tolerance && x >= least;
}

/** @internal */
export function checkUniformScale(name: string, m: Matrix): void {
  if (hasUniformScale(m, 0, 0)) return;
  const lengths = [0, 4, 8].map((column) => Math.sqrt(dotColumns(m, column, column)));
  const fault =
    Math.max(...lengths) > (1 + UNIFORM_TOLERANCE) * Math.min(...lengths)
      ? `scales by ${lengths.join(", ")}`
      : "shears";
  throw new CaromError("INVALID_INPUT", `a round shape needs uniform scale, but ${name} ${fault}`);
}

/** @internal Whether the matrix at `numbers[at]` passes the fast paths for any shape: affine, and of uniform scale. */
export function isSimilarityAt(numbers: Float64Array, at: number): boolean {
  return isClearlyAffine(numbers, at) && hasUniformScale(numbers, at, MIN_SQUARED_LENGTH);
}

/** @internal Checks matrix `index` of a batch, at `numbers[at]`, without copying it on the fast path. */
export function checkMatrixAt(name: string, index: number, numbers: Float64Array, at: number, isRound: boolean): void {
  if (!isRound && isClearlyAffine(numbers, at) && isClearlyInvertible(numbers, at)) return;
  const matrix = Array.from(numbers.subarray(at, at + 16));
  checkEntries(name, matrix, 16 * index);
  checkInvertible(`matrix ${index} of ${name}`, matrix);
  if (isRound) checkUniformScale(`matrix ${index} of ${name}`, matrix);
}
