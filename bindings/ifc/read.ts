// Makes a part of each element of an IFC file that has a body.
import { type ExchangeFile, idOf, idsOf, textOf } from "../exchange/file.js";
import { ModelBuilder } from "../exchange/result.js";
import type { Model } from "../io/model.js";
import { describe } from "../runtime/error.js";
import { determinant } from "../runtime/matrix.js";
import { Mesher } from "./mesher.js";
import { Meshes, type PlacedItem } from "./meshes.js";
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

function meshElement(mesher: Mesher, meshes: Meshes, id: number): { items: PlacedItem[]; fault: string } {
  const items: PlacedItem[] = [];
  let fault = "";
  const complaint = mesher.mesh(id, (vertices, triangles, turned) => {
    const item = meshes.item(vertices, triangles);
    const matrix = meshes.matrix(turned);
    if (item.indices.length === 0) fault = "an item has no triangles";
    else if (!Number.isFinite(item.bound) || !matrix.every(Number.isFinite)) fault = "a coordinate is not finite";
    else if (determinant(matrix) === 0) fault = "a placement has no volume";
    else items.push({ item, matrix });
  });
  return { items, fault: complaint || fault };
}

export async function readElements(
  file: ExchangeFile,
  wasm?: string,
  onProgress?: (done: number, total: number) => void,
): Promise<Model> {
  const meshes = new Meshes(lengthUnitOf(file));
  const mesher = await Mesher.start(file, wasm);
  const elements = new Set(mesher.idsOf("IFCELEMENT", "IFCPROXY"));
  const structure = new Structure(file, elements);
  const voids = new Set(mesher.idsOf("IFCFEATUREELEMENTSUBTRACTION", "IFCVIRTUALELEMENT"));
  // A site's body is its terrain.
  const ids = file.inOrder([...elements, ...mesher.idsOf("IFCSITE")].filter((id) => !voids.has(id)));
  const model = new ModelBuilder(file);

  const readElement = (id: number): void => {
    const { type: keyword, values } = file.get(id);
    const shape = idOf(values[6]);
    if (shape === 0) return;
    const about = { name: textOf(values[2]), id: textOf(values[0]), type: mesher.spell(keyword) };
    const title = `${about.type} ${describe(about.name)} (${about.id})`;
    const representations = idsOf(file.get(shape).values[2]);
    const bodies = bodiesAmong(file, representations);
    if (bodies.length === 0) {
      if (elements.has(id) && !structure.assemblies.has(id)) model.warn(`${title} is left out, since it has no body.`);
      return;
    }
    let meshed: ReturnType<typeof meshElement>;
    try {
      if (bodies.length < representations.length) mesher.keepRepresentations(shape, bodies);
      meshed = meshElement(mesher, meshes, id);
    } catch (cause) {
      // After a trap its memory cannot be trusted for the other elements.
      throw file.error(id, `web-ifc broke down on ${title}, which may be damaged (${cause})`, { cause });
    }
    const { items, fault } = meshed;
    if (items.length === 0) {
      model.warn(`${title} is left out, since web-ifc gave no triangles for it${fault && ` (${fault})`}.`);
      return;
    }
    if (fault) model.warn(`${title} may be incomplete, since web-ifc failed on some of it (${fault}).`);
    const { positions, indices } = meshes.join(items);
    model.add({ ...about, path: structure.pathOf(id), positions, indices, matrix: items[0].matrix });
  };
  ids.forEach((id, done) => {
    readElement(id);
    onProgress?.(done + 1, ids.length);
  });
  return { ...model.finish(), unit: 1, up: "z" };
}
