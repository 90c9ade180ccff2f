// Makes a part of each element of an IFC file that has a body.
import { type ExchangeFile, idOf, idsOf, textOf } from "../exchange/file.js";
import { ModelBuilder } from "../exchange/result.js";
import type { Model } from "../io/model.js";
import { describe } from "../runtime/error.js";
import { determinant } from "../runtime/matrix.js";
import { describeMapConversion } from "./map-conversion.js";
import { type Meshed, Mesher, type MesherOptions, type RawItem } from "./mesher.js";
import { type Item, Meshes, type PlacedItem } from "./meshes.js";
import { Structure } from "./structure.js";
import { lengthUnitOf } from "./unit.js";

/** The identifiers of representations that show something other than an element's matter. */
const NO_BODY = /^(annotation|axis|box|clearance|cog|footprint|lighting|plan|profile|reference|surveypoints)$/i;

/** The representations to mesh. A file may give one body twice, as "Body" and as "Body-Fallback". */
function bodiesAmong(file: ExchangeFile, representations: number[]): number[] {
  const identifiers = representations.map((id) => textOf(file.get(id).values[1]));
  const bodies = representations.filter((_, i) => /^body$/i.test(identifiers[i]));
  return bodies.length > 0 ? bodies : representations.filter((_, i) => !NO_BODY.test(identifiers[i]));
}

/** Keeps the items that are sound, and says what is wrong with the element, if anything. */
function soundItems(raw: RawItem[], meshes: Meshes): { items: PlacedItem[]; fault: string } {
  const items: PlacedItem[] = [];
  const made = new Map<RawItem["geometry"], Item>();
  let fault = "";
  for (const { geometry, matrix: turned } of raw) {
    const item = made.get(geometry) ?? meshes.item(geometry.vertices, geometry.triangles);
    made.set(geometry, item);
    const matrix = meshes.matrix(turned);
    if (item.indices.length === 0) fault = "an item is empty";
    else if (!Number.isFinite(item.bound) || !matrix.every(Number.isFinite)) fault = "a coordinate is not finite";
    else if (determinant(matrix) === 0) fault = "a placement has no volume";
    else items.push({ item, matrix });
  }
  return { items, fault };
}

export async function readElements(
  file: ExchangeFile,
  options: MesherOptions & { onProgress?: (done: number, total: number) => void },
): Promise<Model & { mapConversion?: string }> {
  const unit = lengthUnitOf(file);
  const meshes = new Meshes(unit);
  const mesher = await Mesher.start(file, options);
  // What has a shape, and is of a class that the file's schema lacks, must not be passed over.
  const products = new Set(mesher.idsOf("IFCPRODUCT"));
  const strangers = file.usersOfType("IFCPRODUCTDEFINITIONSHAPE").filter((id) => !products.has(id));
  const elements = new Set([...mesher.idsOf("IFCELEMENT", "IFCPROXY"), ...strangers]);
  const structure = new Structure(file, elements);
  const voids = new Set(mesher.idsOf("IFCFEATUREELEMENTSUBTRACTION", "IFCVIRTUALELEMENT"));
  // A site's body is its terrain.
  const ids = file.inOrder([...elements, ...mesher.idsOf("IFCSITE")].filter((id) => !voids.has(id)));
  const model = new ModelBuilder(file);

  const keepBodies = (shape: number): number[] => {
    const representations = idsOf(file.get(shape).values[2]);
    const bodies = bodiesAmong(file, representations);
    if (bodies.length > 0 && bodies.length < representations.length) mesher.keepRepresentations(shape, bodies);
    return bodies;
  };
  // Nor may an opening's clearance cut its element.
  for (const id of voids) keepBodies(idOf(file.get(id).values[6]));

  const readElement = (id: number): void => {
    const { type: keyword, values } = file.get(id);
    const shape = idOf(values[6]);
    if (shape === 0) return;
    const about = { name: textOf(values[2]), id: textOf(values[0]), type: mesher.spell(keyword) };
    const title = `${about.type} ${describe(about.name)} (${about.id})`;
    const bodies = keepBodies(shape);
    if (bodies.length === 0) {
      if (elements.has(id) && !structure.assemblies.has(id)) model.warn(`${title} is left out, since it has no body.`);
      return;
    }
    let meshed: Meshed;
    try {
      meshed = mesher.mesh(id, shape, bodies, structure.hasOpenings(id));
    } catch (cause) {
      // After a trap its memory cannot be trusted for the other elements.
      throw file.error(id, `web-ifc broke down on ${title}, which may be damaged (${cause})`, { cause });
    }
    const { items, fault: seen } = soundItems(meshed.items, meshes);
    const fault = meshed.complaint || seen;
    if (items.length === 0) {
      model.warn(`${title} is left out, since web-ifc gave no triangles for it${fault && ` (${fault})`}.`);
      return;
    }
    if (fault) model.warn(`${title} may be incomplete or misplaced, since web-ifc failed on some of it (${fault}).`);
    const { positions, indices } = meshes.join(items);
    model.add({ ...about, path: structure.pathOf(id), positions, indices, matrix: items[0].matrix });
  };
  ids.forEach((id, done) => {
    readElement(id);
    options.onProgress?.(done + 1, ids.length);
  });
  return { ...model.finish(), unit: 1, up: "z", mapConversion: describeMapConversion(file, unit) };
}
