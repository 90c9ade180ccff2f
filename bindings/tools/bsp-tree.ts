// `BspTree`: builds the tree in a workspace that grows as needed, and queries it. assembly/bsp/ has the kernels.
import { MAX_BSP_BYTES } from "../../assembly/memory/limits.js";
import { BSP_OUT_OF_MEMORY, TRACE_NORMAL, TRACE_SLOTS, TRACE_TIME } from "../../assembly/memory/results.js";
import { arrayOutput, input, runPlannedBatch } from "../runtime/batch.js";
import { checkOptions } from "../runtime/check.js";
import { CaromError } from "../runtime/error.js";
import { type OwnedBlocks, Resource, recordOf, STATE } from "../runtime/handle.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Numbers, Vec3, Vec3Like } from "../runtime/types.js";
import { isClosed } from "../shapes/adjacency.js";
import { type MeshShape, meshStoreOf } from "../shapes/mesh.js";
import type { MeshStore } from "../shapes/mesh-store.js";

/** Enough for most meshes. A build that runs out of room starts again with more. */
const FIRST_BYTES_PER_TRIANGLE = 1024;
const MIN_BYTES = 1 << 20;
const GROWTH = 8;

/** Returns the address of the tree, in a block of `owned`. */
function build(scratch: Scratch, owned: OwnedBlocks, mesh: MeshStore): number {
  if (!isClosed(scratch, mesh)) {
    throw new CaromError("OPEN_MESH", "mesh is not closed, so it has no inside: an edge has an odd triangle count");
  }
  // The kernel counts its work here, over all attempts.
  const work = scratch.reserve(Uint32Array.BYTES_PER_ELEMENT);
  scratch.heap.u32[work >>> 2] = 0;
  for (let wanted = Math.max(MIN_BYTES, mesh.triangleCount * FIRST_BYTES_PER_TRIANGLE); ; wanted *= GROWTH) {
    const room = Math.min(wanted, MAX_BSP_BYTES);
    // Each attempt frees its workspace before the next. It returns the tree, or a negative code for why it failed.
    const result = call((temporary, kernels) => {
      const workspace = temporary.reserve(room);
      const bytes = kernels.buildBsp(mesh.record, workspace, room, work);
      if (bytes < 0) return bytes;
      const tree = owned.allocate(bytes);
      temporary.copy(tree, workspace, bytes);
      return tree;
    });
    if (result >= 0) return result;
    if (result === BSP_OUT_OF_MEMORY && room < MAX_BSP_BYTES) continue;
    const cause = result === BSP_OUT_OF_MEMORY ? `more than ${MAX_BSP_BYTES / 2 ** 20} MiB` : "too much work";
    throw new CaromError("TOO_LARGE", `mesh has ${mesh.triangleCount} triangles, and its BSP tree would take ${cause}`);
  }
}

/**
 * A solid-leaf BSP tree of a closed mesh, in the mesh's own coordinates. It is a snapshot, and outlasts the mesh.
 *
 * It grows about in proportion to the mesh, unless many large triangles cross each other. A query is slower, but still
 * exact, in detail finer than about 1e-12 of the mesh's size, and for a trace that starts more than about 1e9 sizes
 * away.
 */
export class BspTree extends Resource {
  /** @throws CaromError OPEN_MESH if the mesh is not closed, and TOO_LARGE if the tree would pass its limits. */
  constructor(mesh: MeshShape) {
    super();
    this[STATE].record = call((scratch) => build(scratch, this[STATE].owned, meshStoreOf("mesh", mesh)));
  }

  /** Whether the point is in the solid or on its surface. It is exact, and ignores which way the triangles face. */
  contains(point: Vec3Like): boolean {
    return call((scratch, kernels) => {
      const address = scratch.writeVector("point", point);
      return kernels.bspContains(recordOf("the tree", this), address) !== 0;
    });
  }

  /** {@link BspTree.contains} for many points, each three numbers: 1 for each that is inside, and 0 for the others. */
  containsBatch(points: Numbers, options?: { out?: Uint8Array }): Uint8Array<ArrayBuffer> {
    const { out } = checkOptions(options, "out");
    const items = input("points", points, 3);
    return runPlannedBatch({
      inputs: [items],
      ...arrayOutput(Uint8Array, items, out),
      write: () => recordOf("the tree", this),
      kernel: (tree, count, [from], [to]) => ["bspContainsBatch", tree, from, count, to],
    });
  }

  /**
   * When, from 0 to 1, a moving point first touches the solid, and the outward unit normal there. If it starts inside
   * or on the surface, the time is 0 and the normal opposes the motion, or is +z if there is no motion.
   *
   * A hit on an edge or a vertex has the normal of a face there that the path comes up against. On a degenerate
   * triangle, or a sheet without volume that is met edge on, the normal opposes the motion.
   */
  trace(from: Vec3Like, to: Vec3Like): { time: number; normal: Vec3 } | null {
    return call((scratch, kernels) => {
      const start = scratch.writeVector("from", from);
      const end = scratch.writeVector("to", to);
      const hit = scratch.reserveSlots(TRACE_SLOTS);
      if (!kernels.bspTrace(recordOf("the tree", this), start, end, hit)) return null;
      return { time: scratch.slot(hit, TRACE_TIME), normal: scratch.vector(hit, TRACE_NORMAL) };
    });
  }
}
