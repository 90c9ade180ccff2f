// What is done about a 3MF extension, by its namespace. Only the production extension is read.
import { CaromError, describe } from "../../runtime/error.js";

export const PRODUCTION = "http://schemas.microsoft.com/3dmanufacturing/production/2015/06";
export const SECURE_CONTENT = "secure content";

/** Without these, the meshes are not the shape. */
const SHAPING = new Map([
  ["beamlattice", "beam lattice"],
  ["booleanoperations", "boolean operations"],
  ["displacement", "displacement"],
  ["implicit", "implicit"],
  ["mirroring", "mirroring"],
  ["securecontent", SECURE_CONTENT],
  ["volumetric", "volumetric"],
]);
/** These leave the shape as it is. */
const HARMLESS = ["core", "material", "production", "trianglesets"];

/** The word that the namespaces of an extension's versions have in common. */
const familyOf = (namespace: string): string => /\/3dmanufacturing\/(\w+)/.exec(namespace)?.[1] ?? "";

export const unsupported = (name: string): CaromError =>
  new CaromError("UNSUPPORTED", `the 3MF needs the ${name} extension, which is not read: export it as plain meshes`);

/** For a namespace that `requiredextensions` lists. */
export function checkRequired(namespace: string, warnings: Set<string>): void {
  const family = familyOf(namespace);
  const name = SHAPING.get(family);
  if (name) throw unsupported(name);
  if (family === "slice") warnings.add("The slice extension was ignored. The meshes may be coarser than the slices.");
  else if (!HARMLESS.includes(family)) {
    // `describe` keeps the start of a string, which most namespaces have in common.
    warnings.add(`The required extension ${describe(namespace.replace(/^.*\/3dmanufacturing\//, ""))} was ignored.`);
  }
}

/** For the namespace of an element in an object, which a file may use without requiring it. */
export function warnIfShaping(namespace: string, warnings: Set<string>): void {
  const name = SHAPING.get(familyOf(namespace));
  if (name) warnings.add(`What the ${name} extension adds to the meshes was left out.`);
}
