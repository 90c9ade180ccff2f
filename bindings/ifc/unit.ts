// The unit of length of an IFC file. web-ifc misreads a unit that is defined by another, as a foot by inches.
import { type Entity, type ExchangeFile, idOf, idsOf, textOf } from "../exchange/file.js";

const EXPONENTS: Record<string, number> = {
  "": 0,
  ".KILO.": 3,
  ".HECTO.": 2,
  ".DECA.": 1,
  ".DECI.": -1,
  ".CENTI.": -2,
  ".MILLI.": -3,
  ".MICRO.": -6,
  ".NANO.": -9,
};
/** A mile might be defined by yards, feet and inches. A longer chain is a cycle. */
const MAX_CONVERSIONS = 8;

/** NaN for what is no unit of length. */
export function metresOf(file: ExchangeFile, id: number, depth = 0): number {
  const { type, values } = file.get(id);
  if (type === "IFCSIUNIT") return values[3] === ".METRE." ? Number(`1e${EXPONENTS[textOf(values[2])]}`) : Number.NaN;
  if (depth > MAX_CONVERSIONS) return Number.NaN;
  const [factor, base] = file.get(idOf(values[3])).values;
  return Number((factor as Entity | undefined)?.values?.[0] ?? factor) * metresOf(file, idOf(base), depth + 1);
}

/** In metres. */
export function lengthUnitOf(file: ExchangeFile): number {
  const units = file
    .all("IFCPROJECT")
    .flatMap((project) => idsOf(file.get(idOf(project[8])).values[0]))
    .filter((id) => file.get(id).values[1] === ".LENGTHUNIT.");
  if (units.length === 0) file.warnings.push("The file tells no unit of length, so it is taken to be in metres.");
  const [unit = 1] = units.map((id) => metresOf(file, id));
  if (!(unit > 0 && unit < Infinity)) throw file.error(units[0], "the unit of length cannot be converted to metres");
  const other = units.find((id) => metresOf(file, id) !== unit);
  if (other) throw file.error(other, "the file has two different units of length");
  return unit;
}
