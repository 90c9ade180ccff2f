// Follows a 3MF's references from the build to the meshes. Each object is visited once, and what it expands to is
// added up, so a small file that would expand to billions of instances is refused before one is made.
import { describe, tooLarge } from "../../runtime/error.js";
import { MAX_PARTS, MAX_TRIANGLES, MAX_VERTICES, type Part } from "../model.js";
import type { ZipEntry } from "../zip.js";
import { ModelFile, type ModelObject, NO_LABELS, type Reference } from "./model-file.js";
import type { Package } from "./package.js";
import { badXml } from "./xml.js";

/** Bounds the recursion. */
const MAX_DEPTH = 256;
/** With every instance counted. Placing takes a product of matrices for each component and item. */
const LIMITS = { parts: MAX_PARTS, triangles: MAX_TRIANGLES, vertices: MAX_VERTICES, components: 8 * MAX_PARTS };
const COUNTED = Object.keys(LIMITS) as (keyof typeof LIMITS)[];

/** An object whose references have been followed. It has `arrays` or `children`, or nothing if it gives no part. */
export interface Node {
  object: ModelObject;
  arrays?: Pick<Part, "positions" | "indices">;
  /** `scale` takes the unit of the child's file to that of this one. */
  children: { reference: Reference; scale: number; node: Node }[];
  counts: typeof LIMITS;
  /** The levels of components below it. */
  height: number;
}

function checkDepth(depth: number): void {
  if (depth > MAX_DEPTH) throw tooLarge("the 3MF", depth, MAX_DEPTH, "levels of components or more");
}

/** The build as a node whose children are its items. Model files are read when a reference first names them. */
export function followBuild(start: ModelFile, items: Reference[], container: Package): Promise<Node> {
  const { warnings } = container;
  const files = new Map<ZipEntry, ModelFile>([[start.entry, start]]);
  /** An object has undefined here while its components are followed. */
  const nodes = new Map<ModelObject, Node | undefined>();

  async function fileOf({ path, line }: Reference, from: ModelFile): Promise<ModelFile> {
    const entry = path ? container.find(path) : from.entry;
    if (!entry) throw badXml(from.entry, line, `the model ${describe(path)} is not in the file`);
    const file = files.get(entry) ?? (await ModelFile.read(entry, container));
    files.set(entry, file);
    return file;
  }

  async function follow(reference: Reference, from: ModelFile, depth: number): Promise<Node["children"][number]> {
    checkDepth(depth);
    const { target, line } = reference;
    const file = await fileOf(reference, from);
    const object = typeof target === "number" ? file.objects.get(target) : target;
    if (!object) throw badXml(from.entry, line, `${describe(file.entry.filename)} has no object ${target}`);
    if (!nodes.has(object)) nodes.set(object, undefined).set(object, await nodeOf(object, file, depth));
    const node = nodes.get(object);
    if (!node) throw badXml(from.entry, line, `object ${target} is a component of itself`);
    checkDepth(depth + node.height);
    return { reference, scale: file.unit / from.unit, node };
  }

  async function nodeOf(object: ModelObject, file: ModelFile, depth: number): Promise<Node> {
    const counts = { parts: 0, triangles: 0, vertices: 0, components: 0 };
    const node: Node = { object, children: [], counts, height: 0 };
    for (const reference of object.components) {
      const child = await follow(reference, file, depth + 1);
      if (child.node.counts.parts === 0) continue;
      node.children.push(child);
      node.height = Math.max(node.height, child.node.height + 1);
      counts.components++;
      for (const key of COUNTED) {
        counts[key] += child.node.counts[key];
        if (counts[key] > LIMITS[key]) throw tooLarge("the 3MF", counts[key], LIMITS[key], `${key} or more`);
      }
    }
    // The type of an object of components does not count.
    if (object.components.length > 0 || object.components === items) return node;
    if (object.type === "other") warnings.add('Objects of the type "other" were left out.');
    else if (!object.mesh?.triangleCount) warnings.add("Objects without triangles were left out.");
    else {
      node.arrays = file.arraysOf(object.mesh);
      const vertices = node.arrays.positions.length / 3;
      Object.assign(counts, { parts: 1, triangles: object.mesh.triangleCount, vertices });
    }
    return node;
  }

  return nodeOf({ ...NO_LABELS, type: "model", components: items }, start, 0);
}
