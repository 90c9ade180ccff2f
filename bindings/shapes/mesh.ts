// The public classes of triangle meshes. They check arguments, and leave the memory to a MeshStore.

import { MAX_TRIANGLES } from "../../assembly/memory/limits.js";
import {
  checkChoice,
  checkIntact,
  checkObject,
  checkOptions,
  countRecords,
  toTyped,
  typeName,
} from "../runtime/check.js";
import { type CaromError, invalid, tooLarge } from "../runtime/error.js";
import { CREATE, checkCreation, recordOf, STATE } from "../runtime/handle.js";
import { checkKeys } from "../runtime/keys.js";
import { call } from "../runtime/runtime.js";
import type { Numbers } from "../runtime/types.js";
import { hasInside, isClosed } from "./adjacency.js";
import { refuseNonMeshes } from "./element-shape.js";
import { readMeshFile, writeMeshFile } from "./mesh-file.js";
import { badIndex, type MeshSource, MeshStore, type VertexStore, VOLUMES } from "./mesh-store.js";
import { readMovedVertices, type UpdateOptions } from "./moved-vertices.js";
import { checkVertexCount, type Points, readLayout, readVertices, type VertexLayout, type Vertices } from "./points.js";
import { Shape, TRAITS } from "./shape.js";

export interface MeshData extends Points {
  /**
   * Three for each triangle. Without them, every three vertices are a triangle. Unused vertices take no part, and may
   * even be NaN.
   */
  indices?: Numbers;
}

export interface MeshOptions {
  /**
   * The bounding volume for `intersects` and `intersections` between two meshes with the same setting:
   * axis-aligned boxes (the default), oriented boxes or spheres. It changes speed, never results.
   *
   * - The first query that uses the volumes fits them, and so does the first after each `update`. For oriented boxes
   *   that takes longer than building the mesh, and for spheres about half as long.
   * - Oriented boxes take twice the memory of the BVH's nodes, and spheres half. If there is no room, or if the two
   *   meshes ask for different volumes, axis-aligned boxes prune.
   * - A mesh of long, thin triangles that lie side by side, such as a CAD cylinder, gets oriented boxes whatever this
   *   says. `selfIntersections`, `clash` and a rotating `timeOfImpact` against another mesh fit them. So do
   *   `intersects` and `intersections` of two such meshes, and a World's queries on its own pairs, for meshes that have
   *   never been updated.
   */
  volume?: "aabb" | "obb" | "sphere";
}

const STORE: unique symbol = Symbol("mesh");

/** The MeshSources that `meshFrom` passes through the public constructor, in place of MeshData. */
const parsedSources = new WeakSet<object>();

/** Triangles, segments or points, with `width` vertices each. @internal */
export function readElements(
  given: Numbers | undefined,
  vertexCount: number,
  width = 3,
): Pick<MeshSource, "triangleCount" | "indices"> {
  if (given === undefined && vertexCount % width !== 0) {
    throw invalid("without indices, the number of vertices in positions", `a multiple of ${width}`, vertexCount);
  }
  const triangleCount = given === undefined ? vertexCount / width : countRecords("indices", given, width);
  const [name, things] = width === 3 ? ["the mesh", "triangles"] : ["the shape", "segments"];
  if (triangleCount > MAX_TRIANGLES) throw tooLarge(name, triangleCount, MAX_TRIANGLES, things);
  if (given === undefined) return { triangleCount };
  const indices = toTyped("indices", given, width * triangleCount);
  // Copying to u32 would hide a fraction or NaN. A negative integer becomes huge, which the kernel's range check finds.
  for (let i = typeName(indices)?.startsWith("Float") ? 0 : indices.length; i < indices.length; i++) {
    if (indices[i] >>> 0 !== indices[i]) throw badIndex(indices[i], i, vertexCount);
  }
  return { triangleCount, indices };
}

/** @internal */
export function readSource(data: MeshData, options: MeshOptions | undefined): MeshSource {
  checkKeys("data", checkObject("data", data, "positions"), "indices stride offset");
  const { volume = "aabb" } = checkOptions(options, "volume");
  checkChoice("volume", volume, VOLUMES);
  const layout = readLayout(data);
  const vertices = readVertices("positions", data.positions, layout);
  const triangles = readElements(data.indices, vertices.count);
  checkIntact("positions", vertices.values, 3 * vertices.count);
  return { layout, vertices, ...triangles, volume };
}

/** `meshStoreOf` without its check of the class, which a program that has only meshes need not download. */
function ownStore(mesh: MeshShape): MeshStore {
  recordOf("the mesh", mesh);
  return mesh[STORE];
}

/** A two-sided surface of triangles, with a BVH over them. It keeps a copy of the data, which may be empty. */
export class MeshShape extends Shape {
  readonly kind = "mesh";
  readonly triangleCount: number;
  readonly vertexCount: number;
  /** @internal */
  readonly [STORE]: MeshStore;
  readonly #layout: VertexLayout;

  constructor(data: MeshData, options?: MeshOptions) {
    super();
    const source = parsedSources.has(data) ? (data as unknown as MeshSource) : readSource(data, options);
    this.#layout = source.layout;
    this.vertexCount = source.vertices.count;
    this.triangleCount = source.triangleCount;
    const state = this[STATE];
    const { owned } = state;
    this[STORE] = owned.releaseOnError(() => call((scratch) => new MeshStore(scratch, owned, source)));
    state.record = this[STORE].record;
    this[TRAITS].isConvex = false;
    this[TRAITS].stores = [this[STORE]];
  }

  /** Whether every edge has an even number of triangles. Vertices at one position count as one. */
  get closed(): boolean {
    return call((scratch) => isClosed(scratch, ownStore(this)));
  }

  /**
   * Whether the rule "auto" gives it an inside. Clashes and `decompose` go by this.
   *
   * Vertices that agree to rounding count as one, and T-junctions are allowed for. To rounding means within 2^-20 of
   * the mesh's size, plus four roundings of its largest coordinate in f32 or 16 in f64, and never over 2^-10 of its
   * size. Then the first of these that fits applies:
   * - If each edge has as many triangles along it as against it, a point is inside where a ray's signed crossings do
   *   not sum to 0.
   * - If the mesh is closed but its triangles face either way, parity decides.
   * - If it faces outward, and its holes together have less area than its volume over its diameter, the winding number
   *   decides.
   * - Any other mesh is a surface, and not solid.
   */
  get solid(): boolean {
    return call((scratch) => hasInside(scratch, ownStore(this)));
  }

  /**
   * Moves the vertices to `positions`, in the constructor's layout. The BVH is refitted, and rebuilt once refits have
   * made it too slow. As in the constructor, the type of the array decides between f32 and f64. With
   * `vertices`, the cost follows their number.
   */
  update(positions: Numbers, options?: UpdateOptions): void {
    updateShape("the mesh", this, this[STORE], this.#layout, positions, options);
  }

  /** The mesh over time 0 to 1, while each vertex moves on a line to `endPositions`, in the constructor's layout. */
  deforming(endPositions: Numbers): Deformation {
    const end = readMoved("endPositions", endPositions, this.#layout, this.vertexCount);
    if (end.values === endPositions) end.values = end.values.slice();
    const store = ownStore(this);
    // Only for its checks of the coordinates.
    call((scratch) => store.withVertices(scratch, end));
    return Deformation[CREATE](this, { end, version: store.version });
  }

  /**
   * A copy of the positions, as they were last updated, and of the indices. The positions are packed, in the precision
   * that they are stored in, and include unused vertices. There are indices also for a mesh that was built without any.
   */
  toMeshData(): {
    positions: Float32Array<ArrayBuffer> | Float64Array<ArrayBuffer>;
    indices: Uint32Array<ArrayBuffer>;
  } {
    const store = ownStore(this);
    return call((scratch) => ({
      positions: store.copyPositions(scratch),
      indices: scratch.copyOut(Uint32Array, store.writeIndices(scratch), 3 * store.triangleCount),
    }));
  }

  /**
   * Saves the mesh as it is now, with its BVH, layout and options. Every later release can open these bytes. In one
   * release, the same data, options and updates give the same bytes.
   */
  serialize(): Uint8Array<ArrayBuffer> {
    const store = ownStore(this);
    return call((scratch) => writeMeshFile(scratch, store, this.#layout));
  }

  /**
   * The mesh that `serialize` saved, in a fraction of the time that building it takes. The bytes are not kept.
   *
   * It has the saved `volume`, `stride` and `offset`, so `update` and `deforming` take the same arrays as before. The
   * bytes may be shared, or part of a larger buffer. Sizes are checked against their length before any memory is taken,
   * and the BVH's boxes are computed afresh.
   * @throws CaromError BAD_FILE, if they are truncated, altered, not a saved mesh, or in the format of a later release.
   */
  static deserialize(bytes: Uint8Array | ArrayBuffer): MeshShape {
    return meshFrom(call((scratch) => readMeshFile(scratch, bytes)));
  }
}

function readMoved(name: string, positions: Numbers, layout: VertexLayout, count: number): Vertices {
  const vertices = readVertices(name, positions, layout);
  checkVertexCount(name, vertices.count, count);
  return vertices;
}

/** `update`, for a mesh, a point cloud or lines. @internal */
export function updateShape(
  name: string,
  shape: Shape,
  store: VertexStore,
  layout: VertexLayout,
  positions: Numbers,
  options: UpdateOptions | undefined,
): void {
  const { vertices } = checkOptions(options, "vertices");
  const moved =
    vertices === undefined
      ? readMoved("positions", positions, layout, store.vertexCount)
      : readMovedVertices(positions, layout, store.vertexCount, vertices);
  recordOf(name, shape);
  call((scratch) => ("ids" in moved ? store.updateSome(scratch, moved) : store.update(scratch, moved)));
}

/** @internal */
export function meshFrom(source: MeshSource): MeshShape {
  parsedSources.add(source);
  return new MeshShape(source as unknown as MeshData);
}

/** The error for a value that is no mesh. For another element set, this throws UNSUPPORTED instead. @internal */
export function notAMesh(name: string, expected: string, value: unknown): CaromError {
  if (value instanceof Shape) refuseNonMeshes(name, value);
  return invalid(name, expected, value);
}

/** @internal */
export function meshStoreOf(name: string, mesh: unknown): MeshStore {
  if (!(mesh instanceof MeshShape)) throw notAMesh(name, "a MeshShape", mesh);
  recordOf(name, mesh);
  return mesh[STORE];
}

interface DeformationEnd {
  end: Vertices;
  /** The mesh's version when `deforming` was called. */
  version: number;
}

/**
 * A mesh whose vertices move over a step, from {@link MeshShape.deforming}. It keeps a copy of where they end, and is
 * out of date once its mesh has been updated.
 */
export class Deformation {
  readonly mesh: MeshShape;
  readonly #step: DeformationEnd;

  private constructor(mesh: MeshShape, step: DeformationEnd, key: symbol) {
    checkCreation(key, "mesh.deforming(endPositions)");
    this.mesh = mesh;
    this.#step = step;
  }

  /** @internal */
  static [CREATE](mesh: MeshShape, step: DeformationEnd): Deformation {
    return new Deformation(mesh, step, CREATE);
  }

  /** @internal */
  get [STATE](): DeformationEnd {
    return this.#step;
  }
}
