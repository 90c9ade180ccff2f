// The public class of voxels. It checks arguments, and leaves the memory to a VoxelStore.

import { MAX_COORDINATE, MAX_VOXELS, MAX_VOXELS_ALONG_AXIS } from "../../assembly/memory/limits.js";
import { badNumber, checkObject, checkPositive, readVector } from "../runtime/check.js";
import { checkPosedSize, invalid, tooLarge } from "../runtime/error.js";
import { recordOf } from "../runtime/handle.js";
import { checkKeys } from "../runtime/keys.js";
import { call } from "../runtime/runtime.js";
import type { Numbers, Vec3, Vec3Like } from "../runtime/types.js";
import { startElementShape } from "./element-shape.js";
import { checkWhole, readFlags } from "./grid.js";
import { Shape } from "./shape.js";
import { VoxelStore } from "./voxel-store.js";

const AXES = ["x", "y", "z"];

function readTriple(name: string, value: unknown): Vec3 {
  const [x, y, z] = readVector(name, value, 3, MAX_COORDINATE, new Float64Array(4));
  return [x, y, z];
}

/**
 * The union of the solid cells of a grid. Voxel (x, y, z) covers [x, x + 1] by [y, y + 1] by [z, z + 1] times
 * `cellSize`. Its number, which results give as `triangle`, is x + size[0] * (y + size[1] * z). A face between two
 * solid voxels is no surface. It keeps only whether each voxel is solid.
 *
 * - `bounds` are those of the solid voxels. A face is two triangles, and `barycentric` is of the one that was hit.
 * - `intersections` and `sweepSphereAll` list each voxel once, if the body meets one of its exposed faces.
 * - A convex shape counts as buried once voxels reach its centre or come near it: within half its radius for a sphere
 *   or a capsule. Its contacts are then where it would rest at the end of its way out, all with that normal. Points and
 *   lines of which any is inside get one contact. With `slide`, a buried body hits only if it goes deeper.
 * - It takes a bit for each voxel and about 25 bytes for each exposed face, and keeps the room of the largest surface
 *   that it has had.
 */
export class VoxelShape extends Shape {
  readonly kind = "voxels";
  readonly #size: Vec3;
  readonly #store: VoxelStore;

  /** `voxels` has a value for each, in the order of their numbers. It is solid unless 0. `cellSize` defaults to 1. */
  constructor(data: { size: Vec3Like; voxels: Numbers; cellSize?: number | Vec3Like }) {
    super();
    checkKeys("data", checkObject("data", data, "size and voxels"), "cellSize");
    const { cellSize = 1 } = data;
    const size = readTriple("size", data.size);
    const cell = readTriple("cellSize", typeof cellSize === "number" ? AXES.map(() => cellSize) : cellSize);
    AXES.forEach((axis, i) => {
      checkWhole(`size[${i}]`, size[i], 1);
      if (size[i] > MAX_VOXELS_ALONG_AXIS)
        throw tooLarge("the grid", size[i], MAX_VOXELS_ALONG_AXIS, `voxels along ${axis}`);
      checkPosedSize("a cell", checkPositive("cellSize", cell[i]), 1);
      if (size[i] * cell[i] > MAX_COORDINATE) throw badNumber(`the grid's length along ${axis}`, size[i] * cell[i]);
    });
    const count = size[0] * size[1] * size[2];
    if (count > MAX_VOXELS) throw tooLarge("the grid", count, MAX_VOXELS, "voxels");
    const voxels = readFlags("voxels", data.voxels, size);
    this.#size = size;
    this.#store = startElementShape(this, "voxels", (scratch, owned) => {
      const store = new VoxelStore(scratch, owned, size, cell);
      store.set(scratch, [0, 0, 0], size, voxels);
      return store;
    });
  }

  /** The coordinates are whole numbers. Beyond the grid, nothing is solid. */
  isSolid(x: number, y: number, z: number): boolean {
    const record = recordOf("the shape", this);
    const isInGrid = [x, y, z].map((value, i) => {
      if (!Number.isInteger(value)) throw invalid(AXES[i], "a whole number", value);
      return value >= 0 && value < this.#size[i];
    });
    return !isInGrid.includes(false) && call((_, kernels) => kernels.isSolidVoxel(record, x, y, z) !== 0);
  }

  /** Makes a voxel of the grid empty if `value` is 0, and otherwise solid. */
  setVoxel(x: number, y: number, z: number, value: number): void {
    const min: Vec3 = [x, y, z];
    for (let i = 0; i < 3; i++) checkWhole(AXES[i], min[i], 0, this.#size[i] - 1);
    if (!Number.isFinite(value)) throw badNumber("value", value);
    this.#set(min, [x + 1, y + 1, z + 1], Uint8Array.of(Number(value !== 0)));
  }

  /**
   * Replaces a block within the grid, at a cost that follows its size. `voxels` is laid out as a grid of that size.
   *
   * An edit costs as much as the bricks of 8 × 8 × 8 voxels that it touches, and compounds and Worlds follow it. It
   * copies the shape when the surface has grown by an eighth, or while a pool's job is reading it.
   */
  setVoxels(patch: { min: Vec3Like; size: Vec3Like; voxels: Numbers }): void {
    checkObject("patch", patch, "min, size and voxels");
    const min = readTriple("min", patch.min);
    const size = readTriple("size", patch.size);
    const end = this.#size.map(
      (most, i) => checkWhole(`min[${i}]`, min[i], 0, most) + checkWhole(`size[${i}]`, size[i], 0, most - min[i]),
    );
    this.#set(min, end as Vec3, readFlags("voxels", patch.voxels, size));
  }

  #set(min: Vec3, end: Vec3, voxels: Uint8Array): void {
    recordOf("the shape", this);
    call((scratch) => this.#store.set(scratch, min, end, voxels));
  }
}
