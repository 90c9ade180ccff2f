// Slicers keep an object's name in a settings file, and there say which of its volumes are not printed. In the model
// itself, a modifier or a support blocker looks like any other mesh. PrusaSlicer's volumes are ranges of one mesh's
// triangles, and those of Bambu Studio and OrcaSlicer are components. Here both become components.
import { IDENTITY } from "../../runtime/matrix.js";
import type { ZipEntry } from "../zip.js";
import { type MeshRange, type ModelFile, type ModelObject, NO_LABELS, type Reference } from "./model-file.js";
import type { Package } from "./package.js";
import { type ChildReader, readXml } from "./xml.js";

const SETTINGS_FILES = ["Metadata/Slic3r_PE_model.config", "Metadata/model_settings.config"];
const NEGATIVE = /^negative/i;
const NOT_PRINTED = /modifier|blocker|enforcer/i;

interface Volume {
  name: string;
  /** Such as "ModelPart", "ParameterModifier" or "normal_part". */
  type: string;
  /** That of the object that its component refers to. */
  id: number;
  /** Its triangles. `last` is included. */
  first: number;
  last: number;
}

interface Settings {
  name: string;
  volumes: Volume[];
}

const readMetadata =
  (of: { name: string; type?: string }): ChildReader =>
  (element) => {
    const key = element.tag.local === "metadata" ? element.text("key") : "";
    if (key === "name") of.name = element.text("value");
    if (key === "volume_type") of.type = element.text("value");
    // Files from before `volume_type` have only this.
    if (key === "modifier" && element.text("value") === "1") of.type ||= "modifier";
  };

async function readSettings(entry: ZipEntry, container: Package): Promise<Map<number, Settings>> {
  const all = new Map<number, Settings>();
  const readObject: ChildReader = (object) => {
    if (object.tag.local !== "object") return undefined;
    container.countRecord();
    const settings: Settings = { name: "", volumes: [] };
    all.set(object.wholeNumber("id"), settings);
    return (element) => {
      if (element.tag.local !== "volume" && element.tag.local !== "part") return readMetadata(settings)(element);
      container.countRecord();
      const [id, first, last] = ["id", "firstid", "lastid"].map((key) => Number.parseInt(element.text(key), 10));
      const volume = { name: "", type: element.text("subtype"), id, first, last };
      settings.volumes.push(volume);
      return readMetadata(volume);
    };
  };
  await readXml(entry, () => readObject);
  return all;
}

/** A component for each volume, or nothing unless the volumes cover the triangles once and in order. */
function splitMesh(mesh: MeshRange, type: string, volumes: Volume[]): Reference[] | undefined {
  const isInOrder = volumes.every(({ first, last }, i) => first === (i ? volumes[i - 1].last + 1 : 0) && last >= first);
  if (!isInOrder || volumes[volumes.length - 1].last !== mesh.triangleCount - 1) return undefined;
  return volumes.map(({ first, last }) => {
    const range = { ...mesh, firstTriangle: mesh.firstTriangle + first, triangleCount: last - first + 1 };
    const target = { ...NO_LABELS, type, mesh: range, components: [] };
    return { ...NO_LABELS, target, path: "", matrix: IDENTITY, line: 0 };
  });
}

function applyVolumes(object: ModelObject, volumes: Volume[], warnings: Set<string>): void {
  if (object.mesh) {
    if (volumes.length === 1 && !NEGATIVE.test(volumes[0].type) && !NOT_PRINTED.test(volumes[0].type)) return;
    const components = splitMesh(object.mesh, object.type, volumes);
    if (!components) return void warnings.add("The slicer's volumes do not match their mesh, which was read whole.");
    Object.assign(object, { mesh: undefined, components });
  }
  const byId = new Map(volumes.map((volume) => [volume.id, volume]));
  object.components = object.components.filter((component, i) => {
    const { target } = component;
    // Several volumes may have the same mesh, so the order counts first.
    const volume = typeof target !== "number" || volumes[i]?.id === target ? volumes[i] : byId.get(target);
    const { name = "", type = "" } = volume ?? {};
    component.name = name;
    if (NEGATIVE.test(type)) warnings.add("Negative volumes were left out, and not cut from their objects.");
    else if (NOT_PRINTED.test(type)) warnings.add("Modifiers, support blockers and support enforcers were left out.");
    else return true;
    return false;
  });
  // A slicer shows an object of one volume by the object's name.
  if (object.components.length === 1 && object.name) object.components[0].name = object.name;
}

/** Names the objects of the start file, and leaves out the volumes that are not printed. */
export async function applySlicerSettings({ objects }: ModelFile, container: Package): Promise<void> {
  for (const entry of SETTINGS_FILES.map((name) => container.find(name))) {
    for (const [id, { name, volumes }] of entry ? await readSettings(entry, container) : []) {
      const object = objects.get(id);
      if (!object) continue;
      object.name = name || object.name;
      if (volumes.length > 0) applyVolumes(object, volumes, container.warnings);
    }
  }
}
