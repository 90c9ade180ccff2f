// MeshShapes that track three.js geometries, and the cache by which meshes with the same triangles share one.
import type { BufferGeometry, Mesh } from "three";
import type { Scratch } from "../runtime/scratch.js";
import type { Numbers } from "../runtime/types.js";
import { MeshShape, meshStoreOf } from "../shapes/mesh.js";
import { readLayout, readVertices } from "../shapes/points.js";
import { readDeformed, VertexState } from "./deformation.js";
import { type Attribute, type IndexRange, readIndices, readPacked, versionOf } from "./geometry.js";
import { AttributeWatcher } from "./update-ranges.js";

export interface TriangleSource {
  geometry: BufferGeometry;
  /** The spans of the geometry's index, or of its vertices if it has none, that hold the triangles. */
  ranges: readonly IndexRange[];
  /** The mesh whose bones or morph targets move the vertices. */
  deformer: Mesh | undefined;
  /** For one of the geometries that a BatchedMesh keeps in its buffer: the batch, and its id there. */
  batch?: Mesh;
  geometryId?: number;
}

function isSameRange(a: IndexRange, b: IndexRange): boolean {
  return a.start === b.start && a.end === b.end && a.isFlipped === b.isFlipped && a.materialIndex === b.materialIndex;
}

/** A snapshot of which triangles a source has. If it no longer matches, a refit will not do: the BVH is rebuilt. */
export class Topology {
  readonly #index: Attribute | null;
  readonly #indexVersion: number;
  readonly #vertexCount: number | undefined;

  constructor(readonly source: TriangleSource) {
    this.#index = source.geometry.index;
    this.#indexVersion = versionOf(this.#index);
    this.#vertexCount = source.geometry.attributes.position?.count;
  }

  matches({ geometry, ranges, deformer }: TriangleSource): boolean {
    const held = this.source;
    if (geometry !== held.geometry || deformer !== held.deformer || ranges.length !== held.ranges.length) return false;
    for (let i = 0; i < ranges.length; i++) if (!isSameRange(ranges[i], held.ranges[i])) return false;
    const { index, attributes } = geometry;
    return (
      index === this.#index &&
      versionOf(index) === this.#indexVersion &&
      attributes.position?.count === this.#vertexCount
    );
  }
}

/** Triangles over a geometry's vertices from `first` to just before `end`. The indices count from `first`. */
interface Slice {
  indices: Uint32Array;
  first: number;
  end: number;
}

/** Of a batch, only the span of vertices in use is kept: it has thousands of geometries in one buffer. */
function readSlice({ geometry, ranges, batch }: TriangleSource): Slice {
  const indices = readIndices(geometry, ranges);
  const count = Math.floor(geometry.attributes.position?.count ?? 0);
  if (!batch) return { indices, first: 0, end: count };
  const first = indices.reduce((least, vertex) => Math.min(least, vertex), count);
  const end = indices.reduce((most, vertex) => Math.max(most, vertex + 1), first);
  for (let i = 0; i < indices.length; i++) indices[i] -= first;
  return { indices, first, end: Math.min(count, end) };
}

/** New vertices for a shape. If `vertices` lists those that have moved, the others in `positions` need not be right. */
export interface Moved {
  positions: Numbers;
  vertices?: number[];
}

/** A shape with fixed triangles. `readMoved` and `refit` keep its vertices in step with the geometry. */
export class TrackedShape {
  readonly shape: MeshShape;
  refCount = 0;
  /** The shape holds the geometry's vertices from `#first` to just before `#end`. */
  #first: number;
  #end: number;
  #topology: Topology;
  /** Only for a batch's geometry: its indices, and the last topology that had others. */
  readonly #indices: Uint32Array | undefined;
  #mismatch: Topology | undefined;
  readonly #vertexState = new VertexState();
  readonly #positions = new AttributeWatcher();
  #isStale = false;
  /** Whether `#positions` alone tells which vertices have moved. */
  #isInPlace = true;

  constructor(source: TriangleSource) {
    const { indices, first, end } = readSlice(source);
    this.#topology = new Topology(source);
    this.#first = first;
    this.#end = end;
    this.#indices = source.batch && indices;
    this.#vertexState.update(source.geometry, source.deformer);
    this.#positions.take(source.geometry.attributes.position);
    this.shape = new MeshShape({ positions: this.readAll(), indices });
  }

  get source(): TriangleSource {
    return this.#topology.source;
  }

  /**
   * Whether the shape has the triangles of `source`. A batch rewrites, moves or replaces its buffer when any of its
   * geometries changes, so there the indices are compared, and the shape reads its vertices from their new place.
   */
  follow(source: TriangleSource): boolean {
    if (source.batch !== this.source.batch || source.geometryId !== this.source.geometryId) return false;
    if (this.#topology.matches(source)) return true;
    const held = this.#indices;
    if (!held || this.#mismatch?.matches(source)) return false;
    const { indices, first, end } = readSlice(source);
    const isSameSize = indices.length === held.length && end - first === this.#end - this.#first;
    if (!isSameSize || indices.some((vertex, i) => vertex !== held[i])) {
      this.#mismatch = new Topology(source);
      return false;
    }
    this.#topology = new Topology(source);
    this.#isInPlace &&= first === this.#first;
    this.#first = first;
    this.#end = end;
    this.#isStale = true;
    return true;
  }

  /** The vertices, if they have moved since the last `refit`. */
  readMoved(): Moved | undefined {
    if (this.#vertexState.update(this.source.geometry, this.source.deformer)) this.#isStale = true;
    if (!this.#isStale) return undefined;
    const { geometry, deformer } = this.source;
    const isRanged = this.#isInPlace && !deformer;
    const vertices = isRanged
      ? this.#positions.changes(geometry.attributes.position, this.#first, this.#end)
      : undefined;
    if (!vertices) return { positions: this.readAll() };
    if (vertices.length > 0) return { positions: readPacked(geometry, this.#first, this.#end, vertices), vertices };
    this.#noteFitted();
    return undefined;
  }

  /** The address of the shape's record, or of a scratch copy as `refit(positions)` would leave its bounds. */
  recordWith(scratch: Scratch, positions: Numbers | undefined): number {
    const store = meshStoreOf("the mesh", this.shape);
    if (!positions) return store.record;
    return store.withVertices(scratch, readVertices("positions", positions, readLayout({ positions })));
  }

  refit({ positions, vertices }: Moved): void {
    this.shape.update(positions, { vertices });
    this.#noteFitted();
  }

  #noteFitted(): void {
    this.#positions.take(this.source.geometry.attributes.position);
    this.#isStale = false;
    this.#isInPlace = true;
  }

  /** Refits the shape if its vertices have moved. */
  catchUp(): void {
    const moved = this.readMoved();
    if (moved) this.refit(moved);
  }

  /** x, y, z of all its vertices, as they are now in the geometry. */
  readAll(): Numbers {
    const { geometry, deformer } = this.source;
    return deformer ? readDeformed(deformer, this.#first, this.#end) : readPacked(geometry, this.#first, this.#end);
  }

  /** As `readAll`, but only those that a triangle has. */
  readUsedVertices(): Numbers {
    const positions = this.readAll() as Float64Array;
    const isUsed = new Uint8Array(positions.length / 3);
    for (const vertex of readSlice(this.source).indices) isUsed[vertex] = 1;
    return positions.filter((_, i) => isUsed[Math.floor(i / 3)]);
  }
}

const keyOf = ({ geometryId, ranges }: TriangleSource): string => JSON.stringify(geometryId ?? ranges);

/** Counts references, and disposes of a shape when its last user releases it. */
export class ShapeCache {
  readonly #shared = new WeakMap<object, Map<string, TrackedShape>>();

  take(source: TriangleSource): TrackedShape {
    const entries = this.#entriesOf(source);
    const key = keyOf(source);
    let tracked = entries.get(key);
    if (!tracked?.follow(source)) {
      tracked = new TrackedShape(source);
      entries.set(key, tracked);
    }
    tracked.refCount++;
    return tracked;
  }

  release(tracked: TrackedShape): void {
    if (--tracked.refCount > 0) return;
    tracked.shape.dispose();
    const entries = this.#entriesOf(tracked.source);
    const key = keyOf(tracked.source);
    if (entries.get(key) === tracked) entries.delete(key);
  }

  #entriesOf({ geometry, deformer, batch }: TriangleSource): Map<string, TrackedShape> {
    const owner = batch ?? deformer ?? geometry;
    const entries = this.#shared.get(owner) ?? new Map<string, TrackedShape>();
    this.#shared.set(owner, entries);
    return entries;
  }
}
