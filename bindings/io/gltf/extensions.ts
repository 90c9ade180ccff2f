// Which extensions are read, which make no difference to geometry, and what becomes of the others.
import { CaromError, describe } from "../../runtime/error.js";
import type { Entry } from "./json.js";

export const DRACO = "KHR_draco_mesh_compression";
export const MESHOPT = "EXT_meshopt_compression";
/** The same layout as its forerunner, with a newer codec that the same decoder reads. */
export const RATIFIED_MESHOPT = "KHR_meshopt_compression";
export const INSTANCING = "EXT_mesh_gpu_instancing";
export const RESTART = "KHR_mesh_primitive_restart";

const READ = [DRACO, MESHOPT, RATIFIED_MESHOPT, INSTANCING, RESTART, "KHR_mesh_quantization", "KHR_accessor_float64"];
const ABOUT_LOOKS = /_(materials?|textures?|techniques|lights|animation|audio|xmp)(_|$)/;

export const unknownRequired = (root: Entry): Set<unknown> =>
  new Set(root.array("extensionsRequired").filter((name) => !READ.includes(name as string)));

export function warnOfExtensions(unknown: Set<unknown>, warnings: Set<string>): void {
  for (const name of unknown)
    if (typeof name !== "string" || !ABOUT_LOOKS.test(name))
      warnings.add(`The required extension ${describe(name)} is unknown, and was ignored.`);
}

/** An unknown extension that the file cannot do without, on the very data that is needed, changes what its bytes mean. */
export function checkUnderstood(entry: Entry, unknown: Set<unknown>): void {
  const name = entry.extensionNames().find((name) => unknown.has(name) && !ABOUT_LOOKS.test(name));
  if (name) throw new CaromError("UNSUPPORTED", `${entry.path} of the glTF needs the extension ${describe(name)}`);
}
