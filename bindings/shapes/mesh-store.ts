// What a mesh, a point cloud or lines keep in WebAssembly memory: the record (the struct that kernels read), the
// vertices, the BVH, and the data that queries have derived.
import { MAX_COORDINATE } from "../../assembly/memory/limits.js";
import { MESH_BYTES } from "../../assembly/memory/records.js";
import * as codes from "../../assembly/memory/results.js";
import { badNumber, type FloatArray, isWithin, newArray, type TypedArray } from "../runtime/check.js";
import { CaromError, damaged } from "../runtime/error.js";
import type { OwnedBlocks } from "../runtime/handle.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import { EditLog } from "../shared/edit-log.js";
import { AABB_SLOTS, allEdits, type ElementStore, KEPT_PART_EDITS, type PartEdit } from "./element-store.js";
import { type MovedVertices, writeMovedVertices } from "./moved-vertices.js";
import { badVertex, type VertexLayout, type Vertices } from "./points.js";

export const VOLUMES = ["aabb", "obb", "sphere"] as const;
export type Volume = (typeof VOLUMES)[number];

/** What a mesh is made from. The arrays may be the caller's own, and their values have not been checked. */
export interface MeshSource {
  /** The layout of the positions that `update` and `deforming` will be given. */
  layout: VertexLayout;
  vertices: Vertices;
  triangleCount: number;
  /** Absent if every three vertices are a triangle. */
  indices?: TypedArray;
  volume: Volume;
  /** Present for a saved mesh. `bvh` is its serialized BVH, unless this release lays BVHs out differently. */
  saved?: { bvh?: Uint8Array };
  /** The store only allocates, and a pool copies, checks and builds. The mesh cannot be queried until it has. */
  isPooled?: boolean;
  /** For points and lines, which count as triangles here: how many of the indices each has. */
  cornerCount?: number;
  /** For points and lines: makes the record one of theirs, and spreads the indices at an address to three for each. */
  start?(record: number, indices: number): void;
}

/** Data that only some queries need. It is built on first use, and dropped by an update unless `outlastsUpdates`. */
export interface DerivedData {
  bytes(scratch: Scratch, mesh: MeshStore): number;
  build(scratch: Scratch, mesh: MeshStore, address: number): void;
  /** For data that depends on the indices alone. */
  outlastsUpdates?: boolean;
}

/** The kernels load a vertex with 16-byte SIMD loads, which run past the last one. */
const PADDING_BYTES = 8;
/** Once more than one vertex in this many has moved, a whole refit may be quicker. */
const PARTIAL_REFIT_RATIO = 24;
export const TRIPLE_BYTES = 3 * Uint32Array.BYTES_PER_ELEMENT;

const SAVED_TREE_FAULTS: Record<number, string> = {
  [codes.SAVED_TREE_BAD_COUNTS]: "its tree has too many or too few nodes or triangles",
  [codes.SAVED_TREE_BAD_NODE]: "its tree has a malformed node",
  [codes.SAVED_TREE_TOO_DEEP]: "its tree is too deep",
  [codes.SAVED_TREE_BAD_ORDER]: "its tree does not hold each triangle once",
};

function vertexBytes({ values }: Vertices): number {
  return values.byteLength + PADDING_BYTES;
}

export function typeOf({ values }: Vertices): typeof Float32Array | typeof Float64Array {
  return values.BYTES_PER_ELEMENT === Float32Array.BYTES_PER_ELEMENT ? Float32Array : Float64Array;
}

export function badIndex(value: number, place: number, vertexCount: number): CaromError {
  return badVertex(`indices[${place}]`, vertexCount, value);
}

export function badPosition({ name, stride, offset }: Vertices, copy: FloatArray, vertex: number): CaromError {
  const axis = copy.subarray(3 * vertex, 3 * vertex + 3).findIndex((value) => !isWithin(value, MAX_COORDINATE));
  return badNumber(`${name}[${offset + vertex * stride + axis}]`, copy[3 * vertex + axis]);
}

/** Copies the vertices to `address` and points the record at them. Returns the error if a used vertex is invalid. */
function tryVertices(scratch: Scratch, record: number, vertices: Vertices, address: number): CaromError | undefined {
  const type = typeOf(vertices);
  const copy = scratch.view<FloatArray>(type, address, vertices.values.length);
  copy.set(vertices.values);
  const bad = scratch.kernels.setPositions(record, address, Number(type === Float64Array));
  return bad === codes.NOT_FOUND ? undefined : badPosition(vertices, copy, bad);
}

function copyRecord(scratch: Scratch, from: number, to: number = scratch.reserve(MESH_BYTES)): number {
  scratch.copy(to, from, MESH_BYTES);
  return to;
}

/** Each edit is made on a copy of the record, which replaces the real one only when nothing can fail any more. */
export class VertexStore implements ElementStore {
  readonly record: number;
  readonly recordBytes = MESH_BYTES;
  readonly vertexCount: number;
  readonly triangleCount: number;
  readonly volume: Volume;
  version = 0;
  edits?: EditLog<PartEdit>;
  readonly #owned: OwnedBlocks;
  readonly #derived = new Map<DerivedData, number>();
  #type: typeof Float32Array | typeof Float64Array;
  #positions: number;
  #bvh = 0;
  /** For `updateSome` (assembly/bvh/partial-refit.ts), or 0. No query reads it. */
  #vertexIndex = 0;

  constructor(scratch: Scratch, owned: OwnedBlocks, source: MeshSource) {
    const { kernels } = scratch;
    const { vertices, triangleCount: count, indices, volume, saved, isPooled, cornerCount = 3 } = source;
    this.volume = volume;
    this.#owned = owned;
    this.vertexCount = vertices.count;
    this.triangleCount = count;
    // The record is followed by a bit for each vertex, which says whether a triangle uses it.
    this.record = owned.allocate(MESH_BYTES + Math.ceil(vertices.count / 8));
    this.#positions = owned.allocate(vertexBytes(vertices));
    this.#type = typeOf(vertices);
    kernels.startMesh(this.record, vertices.count, count, this.record + MESH_BYTES);
    if (isPooled) return;
    // The BVH gets its block before the indices get theirs, which would leave a hole under it when they are freed.
    const savedTree = saved?.bvh ? this.#placeSavedBvh(scratch, saved.bvh) : 0;
    const corners = scratch.reserve(count * TRIPLE_BYTES);
    if (indices) scratch.heap.u32.set(indices, corners >>> 2);
    else kernels.writeSequentialIndices(corners, cornerCount * count);
    source.start?.(this.record, corners);
    const bad = kernels.markUsedVertices(this.record, corners, scratch.reserve(vertices.count + 7));
    const place = Math.floor(bad / 3) * cornerCount + (bad % 3);
    const error =
      bad === codes.NOT_FOUND
        ? tryVertices(scratch, this.record, vertices, this.#positions)
        : badIndex((indices as TypedArray)[place], place, vertices.count);
    if (error) throw saved ? damaged(error.message) : error;
    if (savedTree) kernels.readSavedTree(this.record, corners, savedTree, this.#bvh);
    else this.#bvh = this.#buildBvh(scratch, corners);
  }

  get coordinateBytes(): number {
    return this.#type.BYTES_PER_ELEMENT;
  }

  get blocks(): number[] {
    return [this.record, this.#positions, this.#bvh, ...this.#derived.values()].filter(Boolean);
  }

  /** Puts the BVH in a new block, of the size that the record gives. The old block, if any, is copied and freed. */
  moveBvh(scratch: Scratch): number {
    const bytes = scratch.kernels.bvhBytes(this.record) >>> 0;
    const bvh = this.#owned.allocate(bytes);
    if (this.#bvh) {
      scratch.copy(bvh, this.#bvh, bytes);
      this.#owned.free(this.#bvh);
    }
    scratch.kernels.placeBvh(this.record, bvh);
    this.#bvh = bvh;
    return bvh;
  }

  /** Checks a saved BVH and allocates its block. Returns the address of a copy of the saved bytes. */
  #placeSavedBvh(scratch: Scratch, saved: Uint8Array): number {
    const { kernels } = scratch;
    const copy = scratch.reserve(saved.length);
    scratch.view(Uint8Array, copy, saved.length).set(saved);
    const fault = kernels.checkSavedTree(this.record, copy, saved.length, scratch.reserve(this.triangleCount));
    if (fault !== codes.SAVED_TREE_VALID) throw damaged(SAVED_TREE_FAULTS[fault]);
    this.#bvh = this.#owned.allocate(kernels.bvhBytes(this.record) >>> 0);
    return copy;
  }

  #buildBvh(scratch: Scratch, indices: number): number {
    const { kernels } = scratch;
    const draft = copyRecord(scratch, this.record);
    const workspace = scratch.reserve(kernels.workspaceBytes(this.triangleCount) >>> 0);
    kernels.planBvh(draft, indices, workspace);
    const bvh = this.#owned.allocate(kernels.bvhBytes(draft) >>> 0);
    kernels.writeBvh(draft, indices, workspace, bvh);
    copyRecord(scratch, draft, this.record);
    return bvh;
  }

  #rebuildBvh(scratch: Scratch): void {
    try {
      const old = this.#bvh;
      this.#bvh = this.#buildBvh(scratch, this.writeIndices(scratch));
      this.#owned.free(old);
      this.#dropVertexIndex();
    } catch (error) {
      // Without the memory for a new BVH, the refitted one is slower but just as correct.
      if (!(error instanceof CaromError)) throw error;
    }
  }

  update(scratch: Scratch, vertices: Vertices): void {
    // Copy on write: the refit must not change a BVH that a pool's job is reading.
    if (!scratch.heap.beginWrite(this.#bvh)) this.moveBvh(scratch);
    const positions = this.#owned.allocateFilled(vertexBytes(vertices), (address) =>
      copyRecord(scratch, this.withVertices(scratch, vertices, address), this.record),
    );
    this.#owned.free(this.#positions);
    this.#positions = positions;
    this.#type = typeOf(vertices);
    this.#dropVertexIndex();
    this.edits?.add(null);
    this.#finishUpdate(scratch, scratch.kernels.refitAndCheckCost(this.record));
  }

  /** As `update`, in place and at a cost that follows the number of vertices. */
  updateSome(scratch: Scratch, moved: MovedVertices): void {
    const { heap, kernels } = scratch;
    const { record, vertexCount: count } = this;
    const { ids, values, stride, offset } = moved;
    for (let i = 0; i < values.length; i++) {
      if (Math.abs(values[i]) <= MAX_COORDINATE) continue;
      const id = ids[Math.floor(i / 3)];
      const isUsed = (scratch.integer(record + MESH_BYTES + (id >>> 3)) >>> (id % 32)) & 1;
      if (isUsed) throw badNumber(`positions[${offset + id * stride + (i % 3)}]`, values[i]);
    }
    const view = (): FloatArray => scratch.view<FloatArray>(this.#type, this.#positions, 3 * count);
    const type = values instanceof Float64Array ? Float64Array : this.#type;
    if (type !== this.#type || ids.length * PARTIAL_REFIT_RATIO > count) {
      const all = newArray<FloatArray>(type, view());
      writeMovedVertices(moved, all);
      this.update(scratch, { name: "positions", stride, offset, count, values: all });
      return;
    }
    const region = scratch.reserveSlots(AABB_SLOTS);
    const list = scratch.reserve(2 * ids.byteLength);
    heap.u32.set(ids, list >>> 2);
    this.#vertexIndex ||= this.#owned.allocateFilled(kernels.vertexIndexBytes(record) >>> 0, (index) =>
      kernels.buildVertexIndex(record, index),
    );
    if (!heap.beginWrite(this.#bvh)) this.moveBvh(scratch);
    if (!heap.beginWrite(this.#positions)) {
      const bytes = 3 * count * this.coordinateBytes;
      const copy = this.#owned.allocate(bytes + PADDING_BYTES);
      scratch.copy(copy, this.#positions, bytes);
      this.#owned.free(this.#positions);
      this.#positions = copy;
    }
    writeMovedVertices(moved, view());
    // The record starts with the bounds.
    const before = scratch.copyOut(Float64Array, record, AABB_SLOTS);
    const needsRebuild = kernels.refitVertices(record, this.#vertexIndex, this.#positions, list, ids.length, region);
    const changed = scratch.copyOut(Float64Array, region, AABB_SLOTS);
    const keepsBounds = before.every((value, i) => value === scratch.slot(record, i));
    this.edits ??= new EditLog(KEPT_PART_EDITS);
    if (changed[0] <= changed[3]) this.edits.add(keepsBounds ? changed : null);
    this.#finishUpdate(scratch, needsRebuild);
  }

  #dropVertexIndex(): void {
    if (this.#vertexIndex) this.#owned.free(this.#vertexIndex);
    this.#vertexIndex = 0;
  }

  #finishUpdate(scratch: Scratch, needsRebuild: number): void {
    this.version++;
    allEdits.add(this.record);
    for (const [kind, address] of this.#derived) {
      if (kind.outlastsUpdates) continue;
      this.#derived.delete(kind);
      this.#owned.free(address);
    }
    if (needsRebuild) this.#rebuildBvh(scratch);
  }

  /** A scratch copy of the record with other vertices, stored at `address`. It shares the BVH, not yet refitted. */
  withVertices(scratch: Scratch, vertices: Vertices, address: number = scratch.reserve(vertexBytes(vertices))): number {
    const record = copyRecord(scratch, this.record);
    const error = tryVertices(scratch, record, vertices, address);
    if (error) throw error;
    return record;
  }

  /** The address of some derived data, which is built if need be. */
  derive(scratch: Scratch, kind: DerivedData): number {
    let address = this.#derived.get(kind);
    if (address === undefined) {
      address = this.#owned.allocateFilled(kind.bytes(scratch, this), (block) =>
        call((temporary) => kind.build(temporary, this, block)),
      );
      this.#derived.set(kind, address);
    }
    return address;
  }

  /** Three u32 for each triangle, in the caller's order. */
  writeIndices(scratch: Scratch, address: number = scratch.reserve(this.triangleCount * TRIPLE_BYTES)): number {
    scratch.kernels.writeIndices(this.record, address);
    return address;
  }

  /** Valid until the next allocation. */
  viewPositionBytes(scratch: Scratch): Uint8Array {
    return scratch.view(Uint8Array, this.#positions, 3 * this.vertexCount * this.coordinateBytes);
  }

  copyPositions(scratch: Scratch): Float32Array<ArrayBuffer> | Float64Array<ArrayBuffer> {
    return scratch.copyOut<FloatArray>(this.#type, this.#positions, 3 * this.vertexCount);
  }
}

/** The store of a mesh, which alone has triangles for queries to derive data from. */
export class MeshStore extends VertexStore {}
