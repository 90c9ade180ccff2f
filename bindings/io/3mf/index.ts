// Reads 3MF, with its production extension. The terms (object, component, build, item) are those of the 3MF
// Consortium's core specification. Each mesh that the build places is a part, also within an object of components:
// that is how CAD programs write an assembly, whose members may clash.
// 1. Find the start file in the zip (package.ts), and read its XML (model-file.ts) and a slicer's settings (slicers.ts).
// 2. Follow the references, and check what they expand to (graph.ts).
// 3. Make a part for each way from the build to a mesh.
import { describe } from "../../runtime/error.js";
import { handednessOf, toWorld } from "../gltf/matrix.js";
import { badFile, identityMatrix, type Model, type Part, pathBelow } from "../model.js";
import { zipEntries } from "../zip.js";
import { followBuild, type Node } from "./graph.js";
import { type Labels, ModelFile, NO_LABELS } from "./model-file.js";
import { Package } from "./package.js";
import { applySlicerSettings } from "./slicers.js";

/** What a node takes from those that hold it. */
interface Placement extends Labels {
  matrix: Float64Array;
  path: string[];
}

function partsOf(build: Node, warnings: Set<string>): Part[] {
  const parts: Part[] = [];

  function place({ object, arrays, children }: Node, { name, partNumber, uuid, matrix, path }: Placement): void {
    if (arrays) {
      if (!matrix.every(Number.isFinite)) throw badFile("3MF", `the object ${describe(name)}`, "its matrix overflows");
      const id = partNumber || uuid;
      // A `Pose` must be invertible.
      if (handednessOf(matrix) === 0) warnings.add("Objects with a scale of zero were left out.");
      else parts.push({ name, ...(id ? { id } : {}), type: object.type, path, ...arrays, matrix });
      return;
    }
    const childPath = pathBelow(path, object.name && name);
    // The number or UUID of an assembly is not that of each of its members.
    const outer = children.length === 1 ? { partNumber, uuid } : undefined;
    for (const { reference, scale, node } of children) {
      const local =
        scale === 1 ? reference.matrix : reference.matrix.map((entry, i) => (i < 12 ? scale * entry : entry));
      const childName = reference.name || node.object.name || name;
      place(node, {
        name: childName,
        partNumber: outer?.partNumber || reference.partNumber || node.object.partNumber,
        uuid: outer?.uuid || reference.uuid || node.object.uuid,
        matrix: toWorld(matrix, local),
        // An object that only wraps a mesh, and names it, is that part and no holder of it.
        path: outer && node.arrays && childName === name ? path : childPath,
      });
    }
  }

  place(build, { ...NO_LABELS, matrix: identityMatrix(), path: [] });
  return parts;
}

/** `fileBytes` sets the limit on expansion. It is less than the length of `bytes` if the file was gzipped. */
export async function read3mf(bytes: Uint8Array, fileBytes: number): Promise<Model> {
  const container = new Package(await zipEntries(bytes, fileBytes));
  const start = await ModelFile.read(await container.startEntry(), container);
  if (!start.build) throw badFile("3MF", describe(start.entry.filename), "it has no <build>");
  await applySlicerSettings(start, container);
  const parts = partsOf(await followBuild(start, start.build, container), container.warnings);
  return { parts, unit: start.unit, up: "z", warnings: [...container.warnings] };
}
