// Estimates how coarsely a file's rotations were written, as some writers of 3MF keep only four decimals. A rounded
// rotation is no longer quite orthogonal.
// 1. If its entries all end after four to seven decimals, which explains that, it was rounded there.
// 2. A product of nested matrices hides its decimals. Its distance from orthogonal shows only some of its error, so
//    twice the largest in the file is taken.
import type { Numbers } from "../index.js";
import type { Part } from "../io/index.js";
import { dot, vectorOf } from "./measure.js";

/** With fewer, as in 0.866 and 0.5, the last ones are zeros. More are as good as f32. */
const [MIN_DECIMALS, MAX_DECIMALS] = [4, 7];
/** The deviations that arithmetic in f64 and in f32 can give. The second is allowed for anyway. */
const [F64_DEVIATION, F32_DEVIATION] = [2 ** -48, 2 ** -20];
/** Three nested matrices of four decimals give less. More is a scale or a shear that was meant. */
const MAX_DEVIATION = 3e-4;

/** Of an entry of the linear part, and of one of the translation. */
type MatrixError = [linear: number, translation: number];

const columnsOf = (matrix: Numbers): number[][] => [0, 4, 8].map((at) => vectorOf((row) => matrix[at + row]));

/** Scales along the axes, and quarter turns, were typed and are exact. */
const isOblique = (columns: number[][]): boolean => columns.some((column) => column.filter(Boolean).length > 1);

const endAfter = (values: number[], decimals: number): boolean =>
  values.every((value) => Math.round(value * 10 ** decimals) / 10 ** decimals === value);

function decimalErrorOf(matrix: Numbers): MatrixError {
  const entries = columnsOf(matrix).flat();
  let decimals = MIN_DECIMALS;
  while (decimals <= MAX_DECIMALS && !endAfter(entries, decimals)) decimals++;
  if (decimals > MAX_DECIMALS) return [0, 0];
  const error = 10 ** -decimals / 2;
  const translation = vectorOf((row) => matrix[12 + row]);
  return [error, endAfter(translation, decimals) ? error : 0];
}

/** How far each two columns are from a right angle and from one length, relative to their lengths. */
function deviationsOf(columns: number[][], lengths: number[]): number[] {
  return columns.flatMap((column, i) => {
    const next = (i + 1) % 3;
    const cosine = dot(column, columns[next]) / (lengths[i] * lengths[next]);
    return [Math.abs(cosine), Math.abs(lengths[i] / lengths[next] - 1)];
  });
}

/** For each part whose rotation was rounded more coarsely than to f32. */
export function rotationErrors(parts: Part[]): Map<Part, MatrixError> {
  const errors = new Map<Part, MatrixError>();
  // A matrix that all parts share moves none apart.
  if (parts.length > 1 && parts.every(({ matrix }) => matrix.every((entry, i) => entry === parts[0].matrix[i])))
    return errors;
  const nested: [part: Part, scale: number][] = [];
  let worst = 0;
  for (const part of parts) {
    const columns = columnsOf(part.matrix);
    if (!isOblique(columns)) continue;
    const lengths = columns.map((column) => Math.hypot(...column));
    const deviations = deviationsOf(columns, lengths);
    const largestBelow = (limit: number): number => Math.max(0, ...deviations.filter((value) => value < limit));
    const error = decimalErrorOf(part.matrix);
    const deviation = largestBelow(MAX_DEVIATION);
    // Rounding moves each of two columns by up to √3 times an entry's error.
    if (largestBelow((2 * Math.sqrt(3) * error[0]) / Math.min(...lengths)) > F64_DEVIATION) errors.set(part, error);
    else if (deviation > F32_DEVIATION) nested.push([part, Math.max(...lengths)]);
    worst = Math.max(worst, deviation);
  }
  for (const [part, scale] of nested) errors.set(part, [2 * worst * scale, 0]);
  return errors;
}
