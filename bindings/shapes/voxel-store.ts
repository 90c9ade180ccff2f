// What voxels keep in WebAssembly memory: their record, and one block with a bit for each voxel and then the BVH's nodes.
// assembly/bvh/sources/voxel-tree.ts has the steps of an edit.

import { MAX_VOXEL_NODES } from "../../assembly/memory/limits.js";
import { BVH_NODE_BYTES, VOXELS_BYTES } from "../../assembly/memory/records.js";
import { CaromError } from "../runtime/error.js";
import type { OwnedBlocks } from "../runtime/handle.js";
import { ALIGNMENT, type Scratch } from "../runtime/scratch.js";
import type { Vec3 } from "../runtime/types.js";
import { GridStore } from "./grid.js";

/** The kernel reads eight values at a time. */
const PADDING_BYTES = 8;
/** A block has room for this many times the nodes that it needs, so that few edits have to move it. */
const GROWTH = 1.125;

export class VoxelStore extends GridStore {
  readonly #cellSize: Vec3;
  readonly #gridBytes: number;
  /** In nodes. */
  #capacity = 0;

  /** No voxel is solid yet. */
  constructor(scratch: Scratch, owned: OwnedBlocks, size: Vec3, cellSize: Vec3) {
    super(owned, VOXELS_BYTES);
    this.#cellSize = cellSize;
    this.#gridBytes = Math.ceil((Math.ceil(size[0] / 8) * size[1] * size[2]) / ALIGNMENT) * ALIGNMENT;
    scratch.kernels.startVoxels(this.record, ...size, ...cellSize);
    this.#move(scratch, 1);
    scratch.view(Uint8Array, this.block, this.#gridBytes + BVH_NODE_BYTES).fill(0);
    scratch.kernels.buildBricks(this.record);
  }

  #move(scratch: Scratch, capacity: number): void {
    const block = this.owned.allocate(this.#gridBytes + capacity * BVH_NODE_BYTES);
    if (this.block) {
      scratch.copy(block, this.block, this.#gridBytes + this.#capacity * BVH_NODE_BYTES);
      this.owned.free(this.block);
    }
    scratch.kernels.placeVoxels(this.record, block, block + this.#gridBytes);
    this.block = block;
    this.#capacity = capacity;
  }

  /** Replaces the voxels from `min` up to `end`. If that throws, they are as they were. */
  set(scratch: Scratch, min: Vec3, end: Vec3, voxels: Uint8Array): void {
    const { kernels } = scratch;
    const { record } = this;
    const values = scratch.reserve(voxels.length + PADDING_BYTES);
    scratch.view(Uint8Array, values, voxels.length).set(voxels);
    // Copy on write: a pool's job may be reading the block.
    if (!scratch.heap.beginWrite(this.block)) this.#move(scratch, this.#capacity);
    if (!kernels.flipVoxels(record, ...min, ...end, values, 0)) return;
    const before = this.bounds(scratch);
    try {
      const nodes = kernels.clearBricks(record);
      if (nodes > MAX_VOXEL_NODES) {
        const limit = `${MAX_VOXEL_NODES * BVH_NODE_BYTES} bytes`;
        throw new CaromError("TOO_LARGE", `the voxels have so many exposed faces that their BVH would pass ${limit}`);
      }
      if (nodes > this.#capacity) this.#move(scratch, Math.ceil(nodes * GROWTH));
    } catch (error) {
      kernels.flipVoxels(record, ...min, ...end, values, 1);
      throw error;
    } finally {
      kernels.buildBricks(record);
    }
    const region = [...min, ...end].map((place, i) => place * this.#cellSize[i % 3]);
    this.noteEdit(scratch, before, region);
  }
}
