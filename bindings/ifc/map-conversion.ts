// Where an IFC file puts its own coordinates on the map. That is told of, and not applied: exporters disagree on its
// unit and scale, and the trades' models of one building mostly share their own coordinates.
import { type ExchangeFile, idOf } from "../exchange/file.js";
import { metresOf } from "./unit.js";

const TYPES = ["IFCMAPCONVERSION", "IFCMAPCONVERSIONSCALED"];
/** The place of the attribute in an IfcProjectedCRS. */
const MAP_UNIT = 6;

/** In words, to a millimetre and a microdegree, or undefined if it moves nothing. `unit` is the file's, in metres. */
export function describeMapConversion(file: ExchangeFile, unit: number): string | undefined {
  const [conversion] = TYPES.flatMap((type) => file.all(type));
  if (!conversion) return undefined;
  const metres = metresOf(file, idOf(file.get(idOf(conversion[1])).values[MAP_UNIT])) || unit;
  const [east, north, height, cosine, sine] = [2, 3, 4, 5, 6].map((place) => Number(conversion[place]) || 0);
  const offset = [east, north, height].map((length) => Number((metres * length).toFixed(3)));
  const degrees = Number(((Math.atan2(sine, cosine) * 180) / Math.PI).toFixed(6));
  if (degrees === 0 && offset.every((length) => length === 0)) return undefined;
  return `a shift of (${offset.join(", ")}) m and a turn of ${degrees} degrees`;
}
