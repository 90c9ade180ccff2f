// What a mesh keeps in WebAssembly memory: its record, its vertices, its tree, and whatever queries have derived.
import { MAX_COORDINATE, MESH_BYTES, NOT_FOUND } from "../../assembly/memory/layout.js";
import { badNumber, type FloatArray, isWithin, newArray, type TypedArray } from "../runtime/check.js";
import { CaromError } from "../runtime/error.js";
import type { Holdings } from "../runtime/handle.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Vertices } from "./points.js";
import { badIndex, type Triangles } from "./triangles.js";

/** Data that only some queries need. It is built on first use, and again on the first use after an update. */
export interface Derived {
  bytes(scratch: Scratch, mesh: MeshStore): number;
  build(scratch: Scratch, mesh: MeshStore, address: number): void;
  /** For data that depends on the indices alone. */
  outlastsUpdates?: boolean;
}

/** The kernels read a vertex as 16 bytes, and so past the last one. */
const PADDING_BYTES = 8;
const TRIPLE_BYTES = 3 * Uint32Array.BYTES_PER_ELEMENT;

function vertexBytes({ values }: Vertices): number {
  return values.byteLength + PADDING_BYTES;
}

function typeOf({ values }: Vertices): typeof Float32Array | typeof Float64Array {
  return values.BYTES_PER_ELEMENT === Float32Array.BYTES_PER_ELEMENT ? Float32Array : Float64Array;
}

/** Copies the vertices to `address`, checks those that are used, and makes them the record's. */
function attachVertices(scratch: Scratch, record: number, vertices: Vertices, address: number): void {
  const { name, values, stride, offset } = vertices;
  const type = typeOf(vertices);
  const copy = scratch.view<FloatArray>(type, address, values.length);
  copy.set(values);
  const bad = scratch.kernels.setPositions(record, address, Number(type === Float64Array));
  if (bad === NOT_FOUND) return;
  const axis = copy.subarray(3 * bad, 3 * bad + 3).findIndex((value) => !isWithin(value, MAX_COORDINATE));
  throw badNumber(`${name}[${offset + bad * stride + axis}]`, copy[3 * bad + axis]);
}

function copyRecord(scratch: Scratch, from: number, to: number = scratch.reserve(MESH_BYTES)): number {
  scratch.heap.u32.copyWithin(to >>> 2, from >>> 2, (from + MESH_BYTES) >>> 2);
  return to;
}

/** Every change is made on a copy of the record, which replaces the real one only when nothing can fail any more. */
export class MeshStore {
  readonly record: number;
  readonly vertexCount: number;
  readonly triangleCount: number;
  /** Counts the updates. */
  version = 0;
  readonly #holdings: Holdings;
  readonly #derived = new Map<Derived, number>();
  #type: typeof Float32Array | typeof Float64Array;
  #positions: number;
  #tree: number;

  constructor(scratch: Scratch, holdings: Holdings, vertices: Vertices, { count, indices }: Triangles) {
    const { kernels } = scratch;
    this.#holdings = holdings;
    this.vertexCount = vertices.count;
    this.triangleCount = count;
    this.record = holdings.allocate(MESH_BYTES + Math.ceil(vertices.count / 8));
    this.#positions = holdings.allocate(vertexBytes(vertices));
    this.#type = typeOf(vertices);
    kernels.startMesh(this.record, vertices.count, count, this.record + MESH_BYTES);
    const corners = scratch.reserve(count * TRIPLE_BYTES);
    if (indices) scratch.heap.u32.set(indices, corners >>> 2);
    else kernels.countUp(corners, 3 * count);
    const bad = kernels.markUsedVertices(this.record, corners);
    if (bad !== NOT_FOUND) throw badIndex(indices as TypedArray, bad, vertices.count);
    attachVertices(scratch, this.record, vertices, this.#positions);
    this.#tree = this.#buildTree(scratch, corners);
  }

  #buildTree(scratch: Scratch, indices: number): number {
    const { kernels } = scratch;
    const draft = copyRecord(scratch, this.record);
    const workspace = scratch.reserve(kernels.workspaceBytes(this.triangleCount) >>> 0);
    kernels.planTree(draft, indices, workspace);
    const tree = this.#holdings.allocate(kernels.treeBytes(draft) >>> 0);
    kernels.writeTree(draft, indices, workspace, tree);
    copyRecord(scratch, draft, this.record);
    return tree;
  }

  #rebuildTree(scratch: Scratch): void {
    try {
      const old = this.#tree;
      this.#tree = this.#buildTree(scratch, this.writeIndices(scratch));
      this.#holdings.free(old);
    } catch (error) {
      // Without the memory for a new tree, the refitted one is slower but just as right.
      if (!(error instanceof CaromError)) throw error;
    }
  }

  update(scratch: Scratch, vertices: Vertices): void {
    const draft = copyRecord(scratch, this.record);
    const positions = this.#holdings.allocateFilled(vertexBytes(vertices), (address) =>
      attachVertices(scratch, draft, vertices, address),
    );
    copyRecord(scratch, draft, this.record);
    this.#holdings.free(this.#positions);
    this.#positions = positions;
    this.#type = typeOf(vertices);
    this.version++;
    for (const [kind, address] of this.#derived) {
      if (kind.outlastsUpdates) continue;
      this.#derived.delete(kind);
      this.#holdings.free(address);
    }
    if (scratch.kernels.refitAndJudge(this.record)) this.#rebuildTree(scratch);
  }

  /** The record with other vertices, for the length of the call. It shares the tree, whose boxes do not fit it. */
  withVertices(scratch: Scratch, vertices: Vertices): number {
    const record = copyRecord(scratch, this.record);
    attachVertices(scratch, record, vertices, scratch.reserve(vertexBytes(vertices)));
    return record;
  }

  /** The address of some derived data, which is built if need be. */
  derive(scratch: Scratch, kind: Derived): number {
    let address = this.#derived.get(kind);
    if (address === undefined) {
      address = this.#holdings.allocateFilled(kind.bytes(scratch, this), (block) => kind.build(scratch, this, block));
      this.#derived.set(kind, address);
    }
    return address;
  }

  /** Three u32 for each triangle, in the caller's order. */
  writeIndices(scratch: Scratch, address: number = scratch.reserve(this.triangleCount * TRIPLE_BYTES)): number {
    scratch.kernels.writeIndices(this.record, address);
    return address;
  }

  copyPositions(scratch: Scratch): FloatArray {
    const positions = newArray<FloatArray>(this.#type, 3 * this.vertexCount);
    positions.set(scratch.view<FloatArray>(this.#type, this.#positions, positions.length));
    return positions;
  }

  copyIndices(scratch: Scratch): Uint32Array {
    const indices = newArray(Uint32Array, 3 * this.triangleCount);
    indices.set(scratch.view(Uint32Array, this.writeIndices(scratch), indices.length));
    return indices;
  }
}
