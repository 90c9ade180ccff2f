// glTF extensions: which are supported, which affect only appearance, and what happens if a file requires another.
import { CaromError, describe } from "../../runtime/error.js";
import type { JsonObject } from "./json.js";

export const DRACO = "KHR_draco_mesh_compression";
export const MESHOPT = "EXT_meshopt_compression";
/** Has the JSON fields of `MESHOPT`, and a newer codec. One decoder reads both. */
export const RATIFIED_MESHOPT = "KHR_meshopt_compression";
export const INSTANCING = "EXT_mesh_gpu_instancing";
export const RESTART = "KHR_mesh_primitive_restart";
export const VISIBILITY = "KHR_node_visibility";
/** "Relative to centre": an offset for the whole file, which keeps its f32 coordinates small. */
export const RTC = "CESIUM_RTC";

/** These only allow more component types, and `DecodeRequest` accepts all of those types. */
const COMPONENT_EXTENSIONS = ["KHR_mesh_quantization", "KHR_accessor_float64"];
const SUPPORTED: unknown[] = [
  DRACO,
  MESHOPT,
  RATIFIED_MESHOPT,
  INSTANCING,
  RESTART,
  VISIBILITY,
  RTC,
  ...COMPONENT_EXTENSIONS,
];
const APPEARANCE_ONLY = /_(materials?|textures?|techniques|lights|animation|audio|xmp)(_|$)/;

/** The required extensions that are not supported and may affect geometry. Each gets a warning. */
export function unknownRequired(root: JsonObject, warnings: Set<string>): Set<unknown> {
  const isHarmless = (name: unknown): boolean =>
    SUPPORTED.includes(name) || (typeof name === "string" && APPEARANCE_ONLY.test(name));
  const names = root.array("extensionsRequired").filter((name) => !isHarmless(name));
  for (const name of names) warnings.add(`The required extension ${describe(name)} is unknown, and was ignored.`);
  return new Set(names);
}

/** Refuses geometry data that carries an unknown required extension, which may change what its bytes mean. */
export function checkSupported(json: JsonObject, unknown: Set<unknown>): void {
  const name = json.extensionNames().find((name) => unknown.has(name));
  if (name) throw new CaromError("UNSUPPORTED", `${json.path} of the glTF needs the extension ${describe(name)}`);
}
