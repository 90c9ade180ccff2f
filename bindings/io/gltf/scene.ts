// A glTF's node hierarchy, and each node's world matrix. It is read from the JSON, since the glTF-Transform library
// splits a matrix into translation, rotation and scale, which loses shear and fails at zero scale.
import type { Numbers } from "../../runtime/types.js";
import { pathBelow } from "../model.js";
import { RTC, VISIBILITY } from "./extensions.js";
import type { JsonObject } from "./json.js";
import { compose, toWorld } from "./matrix.js";

/** Exporters that invert matrices in f32 leave rounding error in the last row. */
const LAST_ROW_TOLERANCE = 1e-4;

export interface WorldNode {
  matrix: Float64Array;
  /** The node's name, or else that of its nearest ancestor that has one. */
  name: string;
  /** The names of its ancestors. */
  path: string[];
  /** The `path` of its children, who share the array. */
  childPath: string[];
  /** Whether it or an ancestor is marked as not visible. */
  isHidden: boolean;
}

/** The matrix above the root nodes. */
export function rootMatrix(root: JsonObject): Float64Array {
  return Float64Array.from(compose(root.extension(RTC)?.numbers("center", 3)));
}

function localMatrix(node: JsonObject): Numbers {
  const matrix = node.numbers("matrix", 16);
  if (!matrix) return compose(node.numbers("translation", 3), node.numbers("rotation", 4), node.numbers("scale", 3));
  if (Math.hypot(matrix[3], matrix[7], matrix[11], matrix[15] - 1) > LAST_ROW_TOLERANCE)
    throw node.error("the last row of its matrix is not 0, 0, 0, 1");
  return matrix;
}

/** Each node once, before its children. There is no recursion, so a deep tree cannot overflow the stack. */
function preorder(roots: JsonObject[]): Set<JsonObject> {
  const reached = new Set<JsonObject>();
  const stack = [...roots].reverse();
  for (let node = stack.pop(); node; node = stack.pop()) {
    if (reached.has(node)) continue;
    reached.add(node);
    for (const child of node.references("children", "nodes").reverse()) stack.push(child);
  }
  return reached;
}

/** `worldNodes` has every node of the file, since a joint need not be in the scene. */
export function readScene(
  root: JsonObject,
  warnings: Set<string>,
): { inScene: Set<JsonObject>; worldNodes: Map<JsonObject, WorldNode> } {
  const nodes = root.list("nodes");
  const parents = new Map<JsonObject, JsonObject>();
  for (const node of nodes) {
    for (const child of node.references("children", "nodes")) {
      const other = parents.get(child) ?? node;
      if (other !== node) throw child.error(`is a child of both ${other.path} and ${node.path}`);
      parents.set(child, node);
    }
  }

  const all = preorder(nodes.filter((node) => !parents.has(node)));
  // With one parent each, only a cycle can keep a node from every root.
  const unreached = nodes.find((node) => !all.has(node));
  if (unreached) throw unreached.error("its ancestors form a cycle");

  const worldNodes = new Map<JsonObject, WorldNode>();
  const world = { matrix: rootMatrix(root), name: "", childPath: [], isHidden: false };
  for (const node of all) {
    const parent = worldNodes.get(parents.get(node) as JsonObject) ?? world;
    worldNodes.set(node, {
      matrix: toWorld(parent.matrix, localMatrix(node)),
      name: node.name || parent.name,
      path: parent.childPath,
      childPath: pathBelow(parent.childPath, node.has("children") ? node.name : ""),
      isHidden: parent.isHidden || node.extension(VISIBILITY)?.value("visible") === false,
    });
  }

  const scenes = root.list("scenes");
  if (scenes.length === 0) return { inScene: all, worldNodes };
  const scene = root.has("scene") ? root.reference("scene", "scenes") : scenes[0];
  if (scenes.length > 1) warnings.add(`Of ${scenes.length} scenes, only ${scene.path} was read.`);
  return { inScene: preorder(scene.references("nodes", "nodes")), worldNodes };
}
