// Has occt-import-js tessellate a STEP file, and makes a part of each solid.
import type { OcctMesh, OcctNode, OcctResult } from "occt-import-js";
import type { ExchangeFile } from "../exchange/file.js";
import { importPeer, notStarted } from "../exchange/peer.js";
import { ModelBuilder } from "../exchange/result.js";
import { weld } from "../exchange/weld.js";
import { badFile, identityMatrix, type Model } from "../io/model.js";
import { describe } from "../runtime/error.js";
import { type Body, promisedBodies, SOLID_TYPES } from "./products.js";

/** Of the mean side of a top-level product's AABB. */
export const DEFAULT_TOLERANCE = 1 / 2000;
/** Open CASCADE bounds the deflection along each direction of a surface, and across a triangle the two add up. */
const DEFLECTION_PER_TOLERANCE = 1 / 2;
/** In radians. A hole that is small against the tolerance still gets some 25 sides. */
export const ANGULAR_DEFLECTION = 0.5;
/** What Open CASCADE calls a shape that has no name. */
const STAND_IN_NAME = /^(SOLID|SHELL|FACE|COMPOUND|COMPSOLID|)$/;

interface Settings {
  wasm?: string;
  tolerance?: number;
  /** In place of `import`. */
  load?: () => Promise<typeof import("occt-import-js")>;
}

/** Each file gets an instance of its own, since a WebAssembly memory is freed only with its instance. */
async function tessellate(
  file: ExchangeFile,
  { wasm, tolerance, load = () => import("occt-import-js") }: Settings,
): Promise<OcctResult> {
  const { default: start } = await importPeer("occt-import-js", "STEP", load);
  const ignore = (): void => {};
  const settings = { print: ignore, printErr: ignore, locateFile: wasm === undefined ? undefined : () => wasm };
  const occt = await start(settings).catch(notStarted("occt-import-js/dist/occt-import-js.wasm", wasm));
  try {
    return occt.ReadStepFile(file.content, {
      linearUnit: "millimeter",
      linearDeflectionType: tolerance === undefined ? "bounding_box_ratio" : "absolute_value",
      linearDeflection: DEFLECTION_PER_TOLERANCE * (tolerance ?? DEFAULT_TOLERANCE),
      angularDeflection: ANGULAR_DEFLECTION,
    });
  } catch (cause) {
    const problem = "Open CASCADE broke down on it: it is damaged, or needs more than 2 GiB at this tolerance";
    throw badFile("STEP", "the data", problem, { cause });
  }
}

interface Found {
  mesh: OcctMesh;
  /** All that occt-import-js tells of its path and its name. */
  names: string[];
}

function meshesUnder(node: OcctNode, meshes: OcctMesh[], above: string[]): Found[] {
  const withName = (names: string[], name: string): string[] =>
    STAND_IN_NAME.test(name) || name === names.at(-1) ? names : [...names, name];
  const names = withName(above, node.name);
  return [
    ...node.meshes.map((i) => ({ mesh: meshes[i], names: withName(names, meshes[i].name) })),
    ...node.children.flatMap((child) => meshesUnder(child, meshes, names)),
  ];
}

/** Whether the names allow it. Those beyond ASCII are not compared, since Open CASCADE knows no `encoding`. */
function canBe({ names }: Found, { name, path }: Body): boolean {
  const own = [...path, name];
  return own.some((text) => /[^ -~]/.test(text)) || names.every((text) => own.includes(text));
}

/** Warns of the bodies that the file has and Open CASCADE did not give. */
function checkComplete(file: ExchangeFile, promised: Body[], found: Found[]): void {
  const placed = new Set(promised.map(({ id }) => id));
  const strays = SOLID_TYPES.flatMap((type) => file.idsOfType(type)).filter((id) => !placed.has(id));
  const total = promised.length + strays.length;
  if (found.length < total)
    file.warnings.push(`Of the file's ${total} solids and shells, Open CASCADE could read only ${found.length}.`);
  const others = file.all("DOCUMENT_FILE").filter(([name]) => /\.(ste?p|p21)$/i.test(String(name)));
  if (others.length > 0)
    file.warnings.push(`Parts that are in other files, such as ${describe(others[0][0])}, are left out.`);
}

export async function readSolids(file: ExchangeFile, settings: Settings): Promise<Model> {
  const promised = promisedBodies(file);
  const result = await tessellate(file, settings);
  if (!result.success) throw badFile("STEP", "the data", "it has no shape that Open CASCADE can read");
  const found = meshesUnder(result.root, result.meshes, []);
  checkComplete(file, promised, found);
  const isAsPromised = found.length === promised.length && found.every((one, i) => canBe(one, promised[i]));

  const model = new ModelBuilder(file);
  found.forEach(({ mesh, names }, i) => {
    const { name, path, faceCount } = isAsPromised
      ? promised[i]
      : { name: names.at(-1) ?? "", path: names.slice(0, -1), faceCount: 0 };
    const { positions, indices } = weld(new Float64Array(mesh.attributes.position.array), mesh.index.array);
    const total = Math.max(faceCount, mesh.brep_faces.length);
    const lost = total - mesh.brep_faces.filter(({ first, last }) => last >= first).length;
    if (indices.length === 0 || !positions.every(Number.isFinite)) {
      model.warn(`${describe(name)} is left out, since Open CASCADE gave no triangles for it.`);
      return;
    }
    if (lost > 0) model.warn(`${describe(name)} is incomplete: Open CASCADE failed on ${lost} of its ${total} faces.`);
    model.add({ name, path: [...path], positions, indices, matrix: identityMatrix() });
  });
  return { ...model.finish(), unit: 0.001 };
}
