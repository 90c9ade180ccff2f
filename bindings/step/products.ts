// Lists the bodies that a STEP file's product structure promises, in the order in which Open CASCADE hands them out.
// occt-import-js tells only the top two levels of an assembly, calls many a solid "SOLID", and drops one that it cannot
// read without a word. This list gives the names and the paths, and shows what is missing.
import { type ExchangeFile, idOf, idsOf, textOf } from "../exchange/file.js";
import { MAX_PARTS } from "../io/model.js";
import { tooLarge } from "../runtime/error.js";

export const SOLID_TYPES = ["MANIFOLD_SOLID_BREP", "BREP_WITH_VOIDS", "FACETED_BREP"];
const DEFINITION_TYPES = ["PRODUCT_DEFINITION", "PRODUCT_DEFINITION_WITH_ASSOCIATED_DOCUMENTS"];
/** Real assemblies are some ten deep. */
const MAX_DEPTH = 256;

/** A solid, or a shell of a surface model, at one place in the assembly. */
export interface Body {
  id: number;
  name: string;
  path: string[];
  isSolid: boolean;
  faceCount: number;
}

function grouped(pairs: [key: number, value: number][]): (key: number) => number[] {
  const groups = new Map<number, number[]>();
  for (const [key, value] of pairs) (groups.get(key) ?? groups.set(key, []).get(key))?.push(value);
  return (key) => groups.get(key) ?? [];
}

const solidsFirst = (bodies: Body[]): Body[] => [
  ...bodies.filter(({ isSolid }) => isSolid),
  ...bodies.filter(({ isSolid }) => !isSolid),
];

function checkedCount(groups: Body[][]): number {
  const count = groups.reduce((sum, { length }) => sum + length, 0);
  if (count > MAX_PARTS) throw tooLarge("the model", count, MAX_PARTS, "parts or more");
  return count;
}

function bodiesOfItem(file: ExchangeFile, id: number): Body[] {
  const { type, values } = file.get(id);
  const bodyOf = (shell: number, isSolid: boolean): Body => {
    const faceCount = idsOf(file.get(shell).values[1]).length;
    return {
      id,
      name: textOf(values[0])
        .trim()
        .replace(/^NONE$/i, ""),
      path: [],
      isSolid,
      faceCount,
    };
  };
  if (SOLID_TYPES.includes(type)) return [bodyOf(idOf(values[1]), true)];
  return type === "SHELL_BASED_SURFACE_MODEL" ? idsOf(values[1]).map((shell) => bodyOf(shell, false)) : [];
}

/** Open CASCADE leaves a component at the origin if its placement is bad. */
function checkPlacements(file: ExchangeFile): void {
  for (const id of file.idsOfType("ITEM_DEFINED_TRANSFORMATION")) {
    const [, , from, to] = file.get(id).values;
    if (idOf(from) === 0 || idOf(to) === 0) throw file.error(id, `the file is damaged: #${id} lacks a placement`);
  }
}

export function promisedBodies(file: ExchangeFile): Body[] {
  checkPlacements(file);
  const uses = file.all("NEXT_ASSEMBLY_USAGE_OCCURRENCE").map((use): [number, number] => [idOf(use[3]), idOf(use[4])]);
  const componentsOf = grouped(uses);
  const shapesOf = grouped(
    file.all("SHAPE_DEFINITION_REPRESENTATION").map(([shape, to]) => [idOf(file.get(idOf(shape)).values[2]), idOf(to)]),
  );
  // A relationship that places a component is a complex instance, and so is not among these.
  const relatedTo = grouped(
    file.all("SHAPE_REPRESENTATION_RELATIONSHIP").flatMap(([, , a, b]): [number, number][] => [
      [idOf(a), idOf(b)],
      [idOf(b), idOf(a)],
    ]),
  );

  const nameOf = (definition: number): string => {
    const formation = file.get(idOf(file.get(definition).values[2]));
    const [number, name] = file.get(idOf(formation.values[2])).values;
    return textOf(name) || textOf(number);
  };
  const known = new Map<number, Body[]>();
  const bodiesOf = (definition: number, depth: number): Body[] => {
    if (depth > MAX_DEPTH) throw file.error(definition, "the file is damaged: an assembly is a part of itself");
    const found = known.get(definition);
    if (found) return found;
    const name = nameOf(definition);
    const own = [...new Set(shapesOf(definition).flatMap((shape) => [shape, ...relatedTo(shape)]))]
      .flatMap((shape) => idsOf(file.get(shape).values[1]))
      .flatMap((item) => bodiesOfItem(file, item));
    const groups = [...componentsOf(definition).map((component) => bodiesOf(component, depth + 1)), own];
    const count = checkedCount(groups);
    // A product that is just one body gives it its name. Any other is a step of the path.
    const bodies =
      count === 1 && own.length === 1
        ? [{ ...own[0], name }]
        : groups
            .flatMap((group) => (depth === 0 ? solidsFirst(group) : group))
            .map((body) => ({ ...body, name: body.name || name, path: [name, ...body.path] }));
    known.set(definition, bodies);
    return bodies;
  };
  const components = new Set(uses.map(([, component]) => component));
  const definitions = file.inOrder(DEFINITION_TYPES.flatMap((type) => file.idsOfType(type)));
  const roots = definitions.filter((id) => !components.has(id)).map((root) => bodiesOf(root, 0));
  checkedCount(roots);
  // A cycle that no root leads to.
  for (const id of components) bodiesOf(id, 1);
  return roots.flat();
}
