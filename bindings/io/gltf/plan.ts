// Works out from the JSON alone which meshes stand where, and which accessors they need.
import { tooLarge } from "../../runtime/error.js";
import { identityMatrix } from "../model.js";
import { checkUnderstood, DRACO, INSTANCING, RESTART } from "./extensions.js";
import { cached, type Entry } from "./json.js";
import { type Accessor, type Request, UNSIGNED } from "./request.js";
import { type Placement, readScene } from "./scene.js";

export const TRIANGLES = 4;
export const STRIP = 5;
const FAN = 6;
const MODES = [0, 1, 2, 3, TRIANGLES, STRIP, FAN];
/** A mesh is gone through again for each skin and set of weights, so a short file could ask for any amount of work. */
const MAX_STEPS = 2 ** 22;

export interface Primitive {
  entry: Entry;
  mode: number;
  /** Whether the largest index that its type can hold begins a new strip or fan. */
  restarts: boolean;
  indices?: Accessor;
}

/** The primitives of a mesh that have the same vertices, as those of one object with several materials often do. */
export interface Surface {
  positions: Accessor;
  morphs: { offsets: Accessor; weight: number }[];
  influences: { joints: Accessor; weights: Accessor }[];
  primitives: Primitive[];
}

export interface Skin {
  entry: Entry;
  joints: Float64Array[];
  inverseBinds?: Accessor;
}

/** A mesh with given morph weights and skin. */
export interface Form {
  surfaces: Surface[];
  skin?: Skin;
}

export interface Instances {
  translation?: Accessor;
  rotation?: Accessor;
  scale?: Accessor;
  count: number;
}

export interface Use extends Placement {
  entry: Entry;
  form: Form;
  instances?: Instances;
}

export class Planner {
  /** How many primitives, morph targets and sets of joints have been gone through. */
  private steps = 0;
  private readonly root: Entry;
  private readonly request: Request;
  private readonly warnings: Set<string>;
  private readonly mayRestart: boolean;
  private readonly forms = new Map<string, Form>();
  private readonly skins = new Map<Entry, Skin>();
  private readonly skinnedMeshes = new Map<Entry, boolean>();
  private readonly meshWeights = new Map<Entry, number[]>();
  private placements = new Map<Entry, Placement>();

  constructor(root: Entry, request: Request, warnings: Set<string>) {
    this.root = root;
    this.request = request;
    this.warnings = warnings;
    this.mayRestart = root.array("extensionsUsed").includes(RESTART);
  }

  plan(): Use[] {
    const { shown, placements } = readScene(this.root, this.warnings);
    this.placements = placements;
    if (placements.size > 0) return [...shown].filter((node) => node.has("mesh")).map((node) => this.useOf(node));
    // A file without nodes is a library of meshes.
    return this.root
      .list("meshes")
      .map((mesh) => ({ entry: mesh, name: mesh.name, matrix: identityMatrix(), form: this.formOf(mesh) }));
  }

  private useOf(node: Entry): Use {
    const mesh = node.link("mesh", "meshes");
    const { matrix, name } = this.placements.get(node) as Placement;
    const instances = this.instancesOf(node);
    const skin = node.has("skin") && this.hasJoints(mesh) ? this.skinOf(node.link("skin", "skins")) : undefined;
    if (skin && instances) this.warnings.add("Skins of instanced nodes were ignored.");
    const form = this.formOf(mesh, node.numbers("weights"), instances ? undefined : skin);
    const placed = form.skin ? identityMatrix() : matrix;
    return { entry: node, name: node.name || mesh.name || name, matrix: placed, form, instances };
  }

  private hasJoints(mesh: Entry): boolean {
    const isJointed = (primitive: Entry): boolean => primitive.object("attributes").has("JOINTS_0");
    return cached(this.skinnedMeshes, mesh, () => mesh.list("primitives").some(isJointed));
  }

  private instancesOf(node: Entry): Instances | undefined {
    const attributes = node.extension(INSTANCING)?.object("attributes");
    const [first] = attributes?.keys() ?? [];
    if (!attributes || first === undefined) return undefined;
    const count = attributes.link(first, "accessors").whole("count");
    const read = (key: string, type: "VEC3" | "VEC4"): Accessor | undefined => {
      if (!attributes.has(key)) return undefined;
      const accessor = this.request.accessor(attributes, key, type);
      if (accessor.count !== count) throw attributes.fault(`${key} has ${accessor.count} elements, not ${count}`);
      return accessor;
    };
    const translation = read("TRANSLATION", "VEC3");
    return { count, translation, rotation: read("ROTATION", "VEC4"), scale: read("SCALE", "VEC3") };
  }

  private skinOf(entry: Entry): Skin {
    return cached(this.skins, entry, () => {
      const joints = entry.links("joints", "nodes").map((node) => (this.placements.get(node) as Placement).matrix);
      if (!entry.has("inverseBindMatrices")) return { entry, joints };
      const inverseBinds = this.request.accessor(entry, "inverseBindMatrices", "MAT4");
      if (inverseBinds.count < joints.length)
        throw entry.fault(`has ${joints.length} joints, but ${inverseBinds.count} inverse bind matrices`);
      return { entry, joints, inverseBinds };
    });
  }

  private formOf(mesh: Entry, nodeWeights?: number[], skin?: Skin): Form {
    return cached(this.forms, `${mesh.path} ${nodeWeights} ${skin?.entry.path}`, () => {
      const weights = nodeWeights ?? cached(this.meshWeights, mesh, () => mesh.numbers("weights") ?? []);
      const surfaces = new Map<string, Surface>();
      for (const entry of mesh.list("primitives")) {
        this.step(1);
        const surface = this.surfaceOf(entry, weights, skin !== undefined);
        if (!surface) continue;
        const morphs = surface.morphs.map(({ offsets, weight }) => [offsets.index, weight]);
        const influences = surface.influences.map(({ joints, weights }) => [joints.index, weights.index]);
        const same = cached(surfaces, `${surface.positions.index} ${morphs} ${influences}`, () => surface);
        if (same !== surface) same.primitives.push(surface.primitives[0]);
      }
      return { skin, surfaces: [...surfaces.values()] };
    });
  }

  private step(count: number): void {
    this.steps += count;
    if (this.steps > MAX_STEPS)
      throw tooLarge("the glTF", this.steps, MAX_STEPS, "primitives, morph targets and sets of joints");
  }

  private surfaceOf(entry: Entry, morphWeights: number[], isSkinned: boolean): Surface | undefined {
    const { request } = this;
    const mode = entry.choice("mode", MODES, TRIANGLES);
    const attributes = entry.object("attributes");
    if (mode < TRIANGLES || !attributes.has("POSITION")) {
      this.warnings.add(`${mode < TRIANGLES ? "Points and lines" : "Primitives without positions"} were left out.`);
      return undefined;
    }
    const draco = entry.extension(DRACO);
    const declared = attributes.link("POSITION", "accessors");
    if (!draco && !declared.has("bufferView")) checkUnderstood(entry, request.unknownExtensions);

    const primitive: Primitive = { entry, mode: draco ? TRIANGLES : mode, restarts: this.mayRestart };
    if (draco) primitive.indices = request.dracoIndices(draco, entry, declared.whole("count"));
    else if (entry.has("indices")) primitive.indices = request.accessor(entry, "indices", "SCALAR", UNSIGNED);
    const read = (key: string, type: "VEC3" | "VEC4"): Accessor =>
      draco?.object("attributes").has(key)
        ? request.dracoAttribute(draco, attributes, key, type)
        : request.accessor(attributes, key, type);

    const surface: Surface = {
      positions: read("POSITION", "VEC3"),
      morphs: [],
      influences: [],
      primitives: [primitive],
    };
    entry.list("targets").forEach((target, i) => {
      const weight = morphWeights[i];
      if (weight && target.has("POSITION"))
        surface.morphs.push({ offsets: request.accessor(target, "POSITION", "VEC3"), weight });
    });
    for (let set = 0; isSkinned && attributes.has(`JOINTS_${set}`); set++)
      surface.influences.push({ joints: read(`JOINTS_${set}`, "VEC4"), weights: read(`WEIGHTS_${set}`, "VEC4") });
    this.step(entry.list("targets").length + surface.influences.length);
    return surface;
  }
}
