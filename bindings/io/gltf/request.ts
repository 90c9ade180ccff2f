// Gathers the accessors that the geometry needs into a small glTF of their own. glTF-Transform trusts what it is given,
// so every range is checked here, and it never sees a texture, an animation or an attribute that is of no use.
import type { GLTF } from "@gltf-transform/core";
import type { TypedArray } from "../../runtime/check.js";
import { checkUnderstood, MESHOPT, RATIFIED_MESHOPT } from "./extensions.js";
import { cached, type Entry } from "./json.js";

const WIDTHS = { SCALAR: 1, VEC3: 3, VEC4: 4, MAT4: 16 };
const UNSIGNED_INT = 5125;
const COMPONENT_BYTES: Record<number, number> = { 5120: 1, 5121: 1, 5122: 2, 5123: 2, 5125: 4, 5126: 4, 5130: 8 };
/** What stands for 1 in a normalised accessor. */
const UNITS: Record<number, number> = { 5120: 127, 5121: 255, 5122: 32767, 5123: 65535, 5125: 2 ** 32 - 1 };
const ANY_COMPONENT = Object.keys(COMPONENT_BYTES).map(Number);
export const UNSIGNED: number[] = [5121, 5123, UNSIGNED_INT];
const MESHOPT_STRIDES = {
  ATTRIBUTES: Array.from({ length: 64 }, (_, i) => 4 * i + 4),
  TRIANGLES: [2, 4],
  INDICES: [2, 4],
};
const FILTER_STRIDES: Record<string, number[]> = { OCTAHEDRAL: [4, 8], QUATERNION: [8], COLOR: [4, 8] };
const NO_VALUES = new Uint8Array();

type Type = keyof typeof WIDTHS;

export interface Accessor {
  readonly entry: Entry;
  /** Its place in the request. */
  readonly index: number;
  readonly width: number;
  /** What its values are to be divided by. */
  readonly unit: number;
  /** What the file claims, until it has been decoded. */
  count: number;
  /** Empty until it has been decoded. */
  values: TypedArray;
}

interface DracoPrimitive {
  indices: number;
  attributes: Record<string, number>;
  /** The same keys, with the attributes' numbers within the stream. */
  ids: Record<string, number>;
}

export class Request {
  readonly buffers: Entry[] = [];
  readonly views: GLTF.IBufferView[] = [];
  readonly definitions: GLTF.IAccessor[] = [];
  readonly accessors: Accessor[] = [];
  /** By the index of the view that holds the stream. */
  readonly dracoPrimitives = new Map<number, DracoPrimitive>();
  /** Pairs of an accessor and the indices of its sparse values. */
  readonly sparse: [Accessor, Accessor][] = [];
  /** The bytes that decoding will take, by the file's claims. */
  decodedBytes = 0;
  private readonly bufferIndices = new Map<Entry, number>();
  private readonly viewIndices = new Map<Entry, number>();
  private readonly known = new Map<Entry, Accessor>();
  readonly unknownExtensions: Set<unknown>;

  constructor(unknownExtensions: Set<unknown>) {
    this.unknownExtensions = unknownExtensions;
  }

  /** The accessor whose index stands at `key` of `owner`. */
  accessor(owner: Entry, key: string, type: Type, components = ANY_COMPONENT): Accessor {
    const entry = owner.link(key, "accessors");
    const layout = this.layoutOf(entry, type, components);
    return cached(this.known, entry, () => {
      checkUnderstood(entry, this.unknownExtensions);
      const definition: GLTF.IAccessor = entry.has("bufferView") ? { ...layout, ...this.place(entry, layout) } : layout;
      const accessor = this.add(entry, definition);
      if (entry.has("sparse")) definition.sparse = this.addSparse(accessor, layout);
      return accessor;
    });
  }

  /** The triangles of a Draco stream. A primitive need not have an accessor for them. */
  dracoIndices(draco: Entry, primitive: Entry, vertexCount: number): Accessor {
    const { indices } = cached(this.dracoPrimitives, this.view(draco), () => {
      const count = primitive.has("indices") ? primitive.link("indices", "accessors").whole("count") : vertexCount;
      const { index } = this.add(draco, { type: "SCALAR", componentType: UNSIGNED_INT, count });
      return { indices: index, attributes: {}, ids: {} };
    });
    return this.accessors[indices];
  }

  /** To be called after `dracoIndices`. */
  dracoAttribute(draco: Entry, owner: Entry, key: string, type: Type, components = ANY_COMPONENT): Accessor {
    const entry = owner.link(key, "accessors");
    const layout = this.layoutOf(entry, type, components);
    const { attributes, ids } = this.dracoPrimitives.get(this.view(draco)) as DracoPrimitive;
    const id = draco.object("attributes").whole(key);
    const name = `${id} ${type} ${layout.componentType} ${layout.normalized}`;
    ids[name] = id;
    attributes[name] ??= this.add(entry, layout).index;
    return this.accessors[attributes[name]];
  }

  private layoutOf(entry: Entry, type: Type, components: number[]): GLTF.IAccessor {
    return {
      type: entry.choice("type", [type]),
      componentType: entry.choice("componentType", components) as GLTF.AccessorComponentType,
      count: entry.whole("count"),
      normalized: entry.flag("normalized"),
    };
  }

  private add(entry: Entry, definition: GLTF.IAccessor): Accessor {
    const { type, componentType, count, normalized } = definition;
    const width = WIDTHS[type as Type];
    const unit = (normalized && UNITS[componentType]) || 1;
    const accessor = { entry, index: this.definitions.push(definition) - 1, width, unit, count, values: NO_VALUES };
    this.accessors.push(accessor);
    this.decodedBytes += count * width * COMPONENT_BYTES[componentType];
    return accessor;
  }

  private addSparse(accessor: Accessor, layout: GLTF.IAccessor): GLTF.IAccessorSparse {
    const sparse = accessor.entry.object("sparse");
    const count = sparse.whole("count");
    if (count > layout.count) throw sparse.fault(`replaces ${count} of only ${layout.count} elements`);
    const entry = sparse.object("indices");
    const componentType = entry.choice("componentType", UNSIGNED) as GLTF.AccessorComponentType;
    const indexLayout: GLTF.IAccessor = { type: "SCALAR", componentType, count };
    const indices = { ...indexLayout, ...this.place(entry, indexLayout) };
    this.sparse.push([accessor, this.add(entry, indices)]);
    return { count, indices, values: this.place(sparse.object("values"), { ...layout, count }) };
  }

  private place(entry: Entry, layout: GLTF.IAccessor): { bufferView: number; byteOffset: number } {
    const bufferView = this.view(entry);
    const byteOffset = entry.whole("byteOffset", 0);
    const size = WIDTHS[layout.type as Type] * COMPONENT_BYTES[layout.componentType];
    const { byteLength, byteStride = size } = this.views[bufferView];
    if (byteStride < size) throw entry.fault(`has elements of ${size} bytes, but a stride of ${byteStride}`);
    const end = byteOffset + (layout.count > 0 ? (layout.count - 1) * byteStride + size : 0);
    if (end > byteLength) throw entry.fault(`reaches to byte ${end} of a buffer view of ${byteLength} bytes`);
    return { bufferView, byteOffset };
  }

  private view(owner: Entry): number {
    const entry = owner.link("bufferView", "bufferViews");
    return cached(this.viewIndices, entry, () => {
      checkUnderstood(entry, this.unknownExtensions);
      const meshopt = entry.extension(MESHOPT) ?? entry.extension(RATIFIED_MESHOPT);
      const view = meshopt ? this.meshoptView(meshopt) : this.range(entry);
      // Old exporters write 0 for no stride.
      return this.views.push({ ...view, byteStride: entry.whole("byteStride", 0) || undefined }) - 1;
    });
  }

  /** The fallback buffer is never loaded. The decoder is built without its own checks of these numbers. */
  private meshoptView(entry: Entry): GLTF.IBufferView {
    const mode = entry.choice("mode", ["ATTRIBUTES", "TRIANGLES", "INDICES"] as const);
    const filters = mode === "ATTRIBUTES" ? ["NONE", "EXPONENTIAL", ...Object.keys(FILTER_STRIDES)] : ["NONE"];
    const filter = entry.choice("filter", filters, "NONE");
    const byteStride = entry.whole("byteStride");
    if (!(FILTER_STRIDES[filter] ?? MESHOPT_STRIDES[mode]).includes(byteStride))
      throw entry.fault(`a stride of ${byteStride} does not suit the mode ${mode} with the filter ${filter}`);
    const count = entry.whole("count");
    if (mode === "TRIANGLES" && count % 3 !== 0) throw entry.fault(`${count} indices do not make whole triangles`);
    const range = this.range(entry);
    this.decodedBytes += count * byteStride;
    const extensions = { [MESHOPT]: { ...range, mode, filter, byteStride, count } };
    return { buffer: range.buffer, byteLength: count * byteStride, extensions };
  }

  private range(entry: Entry): GLTF.IBufferView {
    const buffer = entry.link("buffer", "buffers");
    checkUnderstood(buffer, this.unknownExtensions);
    const byteOffset = entry.whole("byteOffset", 0);
    const byteLength = entry.whole("byteLength");
    const available = buffer.whole("byteLength");
    if (byteOffset + byteLength > available)
      throw entry.fault(`reaches to byte ${byteOffset + byteLength} of a buffer of ${available} bytes`);
    return { buffer: cached(this.bufferIndices, buffer, () => this.buffers.push(buffer) - 1), byteOffset, byteLength };
  }
}
