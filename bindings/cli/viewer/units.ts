// Measures for people. Overlaps are small, so a model of known unit has them in millimetres or inches.
import { formatPoint } from "../format.js";

const INCH = 0.0254;
const METRIC = { km: 1e3, m: 1, dm: 0.1, cm: 0.01, mm: 1e-3, µm: 1e-6 };
const IMPERIAL = { in: INCH, ft: 12 * INCH };
const DIGITS = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

export interface Unit {
  /** Empty where the model's unit is not known. */
  name: string;
  /** How many of it make one unit, or cubic unit, of the model. */
  factor: number;
}

export interface Units {
  length: Unit;
  volume: Unit;
  /** The model's own, so that a point can be looked up in the program that made it. */
  position: Unit;
}

export function unitsOf(metres?: number): Units {
  const own = { name: "", factor: 1 };
  if (metres === undefined) return { length: own, volume: own, position: own };
  // A file may give its unit as an f32.
  const nameIn = (units: Record<string, number>): string | undefined =>
    Object.keys(units).find((name) => Math.abs(units[name] / metres - 1) < 1e-6);
  const name = nameIn({ ...METRIC, ...IMPERIAL });
  const position = name ? { name, factor: 1 } : { name: "m", factor: metres };
  const cubic = (unit: string, side: number): Unit => ({ name: `${unit}³`, factor: (metres / side) ** 3 });
  return nameIn(IMPERIAL)
    ? { length: { name: "in", factor: metres / INCH }, volume: cubic("in", INCH), position }
    : { length: { name: "mm", factor: metres / METRIC.mm }, volume: cubic("cm", METRIC.cm), position };
}

/** Three digits, in at most nine characters. */
export function formatMeasure(measure: number, { factor }: Unit): string {
  const value = measure * factor;
  return value === 0 || (value >= 1e-4 && value < 9e6) ? DIGITS.format(value) : value.toExponential(2);
}

export const withUnit = (text: string, { name }: Unit): string => (name ? `${text} ${name}` : text);

/** To about a thousandth of `size`, that of the part that the point is on. */
export function formatPosition(point: readonly number[], size: number, unit: Unit): string {
  const converted = point.map((value) => value * unit.factor);
  return withUnit(`(${formatPoint(converted, 100 * size * unit.factor)})`, unit);
}
