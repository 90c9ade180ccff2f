// Works out from a glTF's JSON alone which meshes are in the scene and where, and requests the accessors they need.
import { tooLarge } from "../../runtime/error.js";
import { identityMatrix } from "../model.js";
import { checkSupported, DRACO, INSTANCING, RESTART, VISIBILITY } from "./extensions.js";
import { cached, type JsonObject } from "./json.js";
import { type Accessor, type DecodeRequest, UNSIGNED } from "./request.js";
import { readScene, rootMatrix, type WorldNode } from "./scene.js";

/** Values of a primitive's `mode`. 0 to 3 are points and lines. */
export const TRIANGLES = 4;
export const STRIP = 5;
const FAN = 6;
const MODES = [0, 1, 2, 3, TRIANGLES, STRIP, FAN];
/** Caps `Planner.steps`. A mesh is visited anew for each skin and set of morph weights, even in a short file. */
const MAX_STEPS = 2 ** 22;
/** Where converters from CAD and BIM put an element's identifier in its node's `extras`. */
const ID_KEYS = ["guid", "GlobalId", "id"];

export interface Primitive {
  json: JsonObject;
  /** Its place among the primitives of its mesh. */
  order: number;
  mode: number;
  /** Whether the largest value of the indices' type, such as 65535 for u16, begins a new strip or fan. */
  restarts: boolean;
  indices?: Accessor;
}

/** The primitives of a mesh that have the same vertices, as those of one object with several materials often do. */
export interface PrimitiveGroup {
  positions: Accessor;
  morphs: { offsets: Accessor; weight: number }[];
  /** For skinning, each JOINTS_n attribute with its WEIGHTS_n: a set of four joints per vertex. */
  influences: { joints: Accessor; weights: Accessor }[];
  primitives: Primitive[];
}

export interface Skin {
  json: JsonObject;
  /** Each joint's world matrix. */
  joints: Float64Array[];
  inverseBinds?: Accessor;
}

/** A mesh with given morph weights and skin. Nodes with the same variant share its arrays. */
export interface MeshVariant {
  groups: PrimitiveGroup[];
  skin?: Skin;
}

export interface Instances {
  translation?: Accessor;
  rotation?: Accessor;
  scale?: Accessor;
  count: number;
}

/** A node that has a mesh, or a mesh of a file without nodes. */
export interface MeshUse extends Pick<WorldNode, "matrix" | "name" | "path"> {
  id?: string;
  json: JsonObject;
  variant: MeshVariant;
  instances?: Instances;
}

/** `extras` may be any JSON, so a wrong type is no reason to refuse a file. */
function idOf(node: JsonObject): string | undefined {
  const extras = node.value("extras") as Record<string, unknown> | null | undefined;
  const id = ID_KEYS.map((key) => extras?.[key]).find((id) => typeof id === "number" || (typeof id === "string" && id));
  return id?.toString();
}

export class Planner {
  /** How many primitives, morph targets and sets of joints have been visited. */
  private steps = 0;
  private readonly mayRestart: boolean;
  private readonly variants = new Map<string, MeshVariant>();
  private readonly skins = new Map<JsonObject, Skin>();
  private readonly skinnedMeshes = new Map<JsonObject, boolean>();
  private readonly meshWeights = new Map<JsonObject, number[]>();
  private worldNodes = new Map<JsonObject, WorldNode>();

  constructor(
    private readonly root: JsonObject,
    private readonly request: DecodeRequest,
    private readonly warnings: Set<string>,
  ) {
    this.mayRestart = root.array("extensionsUsed").includes(RESTART);
  }

  plan(): MeshUse[] {
    const { inScene, worldNodes } = readScene(this.root, this.warnings);
    this.worldNodes = worldNodes;
    if (worldNodes.size > 0) return [...inScene].filter((node) => node.has("mesh")).map((node) => this.useOf(node));
    // A file without nodes is a library of meshes.
    return this.root.list("meshes").map((mesh) => ({
      json: mesh,
      name: mesh.name,
      path: [],
      matrix: rootMatrix(this.root),
      variant: this.variantOf(mesh),
    }));
  }

  private useOf(node: JsonObject): MeshUse {
    const mesh = node.reference("mesh", "meshes");
    const { matrix, name, path, isHidden } = this.worldNodes.get(node) as WorldNode;
    if (isHidden) this.warnings.add(`Nodes that ${VISIBILITY} hides were kept.`);
    const instances = this.instancesOf(node);
    const skin = node.has("skin") && this.hasJoints(mesh) ? this.skinOf(node.reference("skin", "skins")) : undefined;
    if (skin && instances) this.warnings.add("Skins of instanced nodes were ignored.");
    const variant = this.variantOf(mesh, node.numbers("weights"), instances ? undefined : skin);
    // A skinned mesh is placed by its joints alone.
    const placed = variant.skin ? identityMatrix() : matrix;
    return {
      json: node,
      name: node.name || mesh.name || name,
      id: idOf(node),
      path,
      matrix: placed,
      variant,
      instances,
    };
  }

  private hasJoints(mesh: JsonObject): boolean {
    const isJointed = (primitive: JsonObject): boolean => primitive.object("attributes").has("JOINTS_0");
    return cached(this.skinnedMeshes, mesh, () => mesh.list("primitives").some(isJointed));
  }

  private instancesOf(node: JsonObject): Instances | undefined {
    const attributes = node.extension(INSTANCING)?.object("attributes");
    const [first] = attributes?.keys() ?? [];
    if (!attributes || first === undefined) return undefined;
    const count = attributes.reference(first, "accessors").wholeNumber("count");
    const read = (key: string, type: "VEC3" | "VEC4"): Accessor | undefined => {
      if (!attributes.has(key)) return undefined;
      const accessor = this.request.accessor(attributes, key, type);
      if (accessor.count !== count) throw attributes.error(`${key} has ${accessor.count} elements, not ${count}`);
      return accessor;
    };
    const translation = read("TRANSLATION", "VEC3");
    return { count, translation, rotation: read("ROTATION", "VEC4"), scale: read("SCALE", "VEC3") };
  }

  private skinOf(json: JsonObject): Skin {
    return cached(this.skins, json, () => {
      const joints = json.references("joints", "nodes").map((node) => (this.worldNodes.get(node) as WorldNode).matrix);
      if (!json.has("inverseBindMatrices")) return { json, joints };
      const inverseBinds = this.request.accessor(json, "inverseBindMatrices", "MAT4");
      if (inverseBinds.count < joints.length)
        throw json.error(`has ${joints.length} joints, but ${inverseBinds.count} inverse bind matrices`);
      return { json, joints, inverseBinds };
    });
  }

  private variantOf(mesh: JsonObject, nodeWeights?: number[], skin?: Skin): MeshVariant {
    return cached(this.variants, `${mesh.path} ${nodeWeights} ${skin?.json.path}`, () => {
      const weights = nodeWeights ?? cached(this.meshWeights, mesh, () => mesh.numbers("weights") ?? []);
      const groups = new Map<string, PrimitiveGroup>();
      for (const [order, json] of mesh.list("primitives").entries()) {
        this.countSteps(1);
        const group = this.groupOf(json, order, weights, skin !== undefined);
        if (!group) continue;
        const morphs = group.morphs.map(({ offsets, weight }) => [offsets.index, weight]);
        const influences = group.influences.map(({ joints, weights }) => [joints.index, weights.index]);
        const same = cached(groups, `${group.positions.index} ${morphs} ${influences}`, () => group);
        if (same !== group) same.primitives.push(group.primitives[0]);
      }
      return { skin, groups: [...groups.values()] };
    });
  }

  private countSteps(count: number): void {
    this.steps += count;
    if (this.steps > MAX_STEPS)
      throw tooLarge("the glTF", this.steps, MAX_STEPS, "primitives, morph targets and sets of joints");
  }

  private groupOf(
    json: JsonObject,
    order: number,
    morphWeights: number[],
    isSkinned: boolean,
  ): PrimitiveGroup | undefined {
    const { request } = this;
    const mode = json.choice("mode", MODES, TRIANGLES);
    const attributes = json.object("attributes");
    if (mode < TRIANGLES || !attributes.has("POSITION")) {
      this.warnings.add(`${mode < TRIANGLES ? "Points and lines" : "Primitives without positions"} were left out.`);
      return undefined;
    }
    const draco = json.extension(DRACO);
    const declared = attributes.reference("POSITION", "accessors");
    if (!draco && !declared.has("bufferView")) checkSupported(json, request.unknownExtensions);

    const primitive: Primitive = { json, order, mode: draco ? TRIANGLES : mode, restarts: this.mayRestart };
    if (draco) primitive.indices = request.dracoIndices(draco, json, declared.wholeNumber("count"));
    else if (json.has("indices")) primitive.indices = request.accessor(json, "indices", "SCALAR", UNSIGNED);
    const read = (key: string, type: "VEC3" | "VEC4"): Accessor =>
      draco?.object("attributes").has(key)
        ? request.dracoAttribute(draco, attributes, key, type)
        : request.accessor(attributes, key, type);

    const positions = read("POSITION", "VEC3");
    const group: PrimitiveGroup = { positions, morphs: [], influences: [], primitives: [primitive] };
    json.list("targets").forEach((target, i) => {
      const weight = morphWeights[i];
      if (weight && target.has("POSITION"))
        group.morphs.push({ offsets: request.accessor(target, "POSITION", "VEC3"), weight });
    });
    for (let set = 0; isSkinned && attributes.has(`JOINTS_${set}`); set++)
      group.influences.push({ joints: read(`JOINTS_${set}`, "VEC4"), weights: read(`WEIGHTS_${set}`, "VEC4") });
    this.countSteps(json.list("targets").length + group.influences.length);
    return group;
  }
}
